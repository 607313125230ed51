"""A folder of the parts of one table, as Spark and Arrow write them, perhaps partitioned by a column."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from ibplane._samples import Cells
from ibplane.datasets._clues import split_of
from ibplane.datasets._layouts._opener import Opener, Tables
from ibplane.datasets._tree import TABLES, Folder, files_in, suffix
from ibplane.datasets._words import option

_PART = re.compile(r"part[-.]([mr]-)?\d|.*\d+-of-\d+")


def are_parts(folder: Folder) -> bool:
    if all(isinstance(entry, dict) and "=" in key for key, entry in folder.items()):
        names = [place.rpartition("/")[2] for place, _ in files_in("", folder)]
        return bool(names) and all(_PART.match(name) or suffix(name) in TABLES for name in names)
    parts = all(_PART.match(key) and not isinstance(entry, dict) for key, entry in folder.items())
    return parts and len(set(map(split_of, folder))) == 1


def read_parts(opener: Opener, name: str, folder: Folder) -> Tables:
    """Folders such as label=spam/ give their rows a column. The last of them that varies may be the label."""
    files = dict(files_in("", folder))
    values = {place: dict(re.findall(r"/([^/=]+)=([^/]*)(?=/)", place)) for place in files}
    varying = [
        key for key in next(iter(values.values())) if len({own.get(key) for own in values.values()}) > 1
    ]
    varying = [key for key in varying if not split_of(next(iter(values.values()))[key])]
    header: bool | None = opener.options.header
    for place, content in files.items():
        changes: dict[str, Any] = {"header": header}
        by_folder = varying and not opener.brings_labels(place, content)
        if varying:  # A part may then have a single column.
            lines = by_folder and suffix(place) in ("", ".txt")
            changes |= {"labelled": False, "format": opener.options.format or ("lines" if lines else None)}
        for table in opener.tables(name + place, content, **changes):
            if len(table) and not any(table.names):  # A later part is too short to show that again.
                header = False
            given = {
                key: Cells(
                    unquote(key), [unquote(value.removeprefix("__HIVE_DEFAULT_PARTITION__"))] * len(table)
                )
                for key, value in values[place].items()
                if key not in table.names
            }
            stated = {"label": given[varying[-1]]} if by_folder and varying[-1] in given else {}
            if varying and not (by_folder or any(table.names) or opener.options.label_column):
                raise ValueError(
                    f"{name}: {varying[-1]!r} or a column could be the labels; give {option('label_column')}"
                )
            yield replace(table, columns=[*given.values(), *table.columns], stated=stated | table.stated)
