"""A folder of the parts of one table, as Spark and Arrow write them, perhaps partitioned by a column."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from ibplane.datasets._clues import split_name, split_of
from ibplane.datasets._corpus import remarks
from ibplane.datasets._documents import NoRowsError
from ibplane.datasets._formats import read_tables
from ibplane.datasets._label_column import named_labels
from ibplane.datasets._layouts._opener import Opener, Parts, about
from ibplane.datasets._table import RawTable, Row
from ibplane.datasets._tree import TABLES, Entry, Folder, files_in, suffix
from ibplane.datasets._words import counted, option

_PART = re.compile(r"part[-.]([mr]-)?\d|.*\d+-of-\d+")


def are_parts(folder: Folder) -> bool:
    if all(isinstance(entry, dict) and "=" in key for key, entry in folder.items()):
        names = [place.rpartition("/")[2] for place, _ in files_in("", folder)]
        return bool(names) and all(_PART.match(name) or suffix(name) in TABLES for name in names)
    parts = all(_PART.match(key) and not isinstance(entry, dict) for key, entry in folder.items())
    return parts and len(set(map(split_of, folder))) == 1


def read_parts(opener: Opener, name: str, folder: Folder) -> Parts:
    files, found = list(_partitions(name, folder, {})), False
    keys = [key for key in files[0][2] if len({values.get(key) for *_, values in files}) > 1]
    label = next((key for key in reversed(keys) if not split_name(files[0][2][key])), None)
    offered = label if opener.options.labelled and not opener.options.label_column else None
    for place, content, values in files:
        options = opener.options
        if label and suffix(place) in ("", ".txt") and not opener.brings_labels(place, content):
            options = replace(options, format=options.format or "lines")
        elif label:
            options = replace(options, labelled=False)  # A part may have a single column.
        if found and not any((opener.documents.names or [])[len(values) :]):
            options = replace(options, header=False)
        tables = read_tables(opener.file(place, content), options)
        try:
            with about(place):
                for part in opener.documents.of(place, (_with_values(t, values, offered) for t in tables)):
                    yield replace(part, notes=[]) if found else part
        except NoRowsError:  # Spark writes empty parts.
            continue
        found = True
    if not found:
        raise ValueError(f"{name} has no rows of data; check that it is the right folder")
    if len(files) > 1:
        yield remarks([f"{name}: the rows of {counted(len(files), 'part')}, in the order of their names"])


def _partitions(
    name: str, entry: Entry, values: dict[str, str]
) -> Iterator[tuple[str, Entry, dict[str, str]]]:
    """Each file, with the values that folders such as label=spam/ give its rows."""
    if not isinstance(entry, dict):
        yield name, entry, values
        return
    for key, inner in entry.items():
        column, equals, value = map(unquote, key.replace("__HIVE_DEFAULT_PARTITION__", "").partition("="))
        own = {column: value} if equals and isinstance(inner, dict) else {}
        yield from _partitions(f"{name}/{key}", inner, values | own)


def _with_values(table: RawTable, values: dict[str, str], label: str | None) -> RawTable:
    """The table with the columns that its folders name. That of `label` serves if it has no other."""
    if not (own := {key: value for key, value in values.items() if key not in table.names}):
        return table
    rows: list[Row] = [(*own.values(), *row) for row in table.rows]
    table = replace(table, names=[*own, *table.names], rows=rows, header=None, lines={})
    if label and not named_labels(table, range(len(table.names))):
        if others := [index for index in range(len(table.names)) if table.has_classes(index)]:
            table.only([table.names.index(label), *others], "labels", option("label_column"))
        table.stated = {"label_column": label} | table.stated
    return table
