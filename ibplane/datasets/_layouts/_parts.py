"""A folder of the parts of one table, as Spark and Arrow write them, perhaps partitioned by a column."""

import re
from collections import Counter
from dataclasses import replace
from urllib.parse import unquote

from ibplane._samples import Cells
from ibplane.datasets._clues import split_of
from ibplane.datasets._layouts._opener import Opener, Tables
from ibplane.datasets._tree import TABLES, Folder, files_in, suffix

_PART = re.compile(r"part[-.]([mr]-)?\d|.*\d+-of-\d+")
_PARTITION = re.compile(r"/([^/=]+)=(?:__HIVE_DEFAULT_PARTITION__)?([^/]*)(?=/)")


def are_parts(folder: Folder) -> bool:
    if all(isinstance(entry, dict) and "=" in key for key, entry in folder.items()):
        return all(_PART.search(place) or suffix(place) in TABLES for place, _ in files_in("", folder))
    parts = all(_PART.match(key) and not isinstance(entry, dict) for key, entry in folder.items())
    return parts and len(set(map(split_of, folder))) == 1


def read_parts(opener: Opener, name: str, folder: Folder) -> Tables:
    """Folders such as label=spam/ give their rows a column, if its value is not the same in all."""
    files, options = dict(files_in("", folder)), opener.options
    pairs = {pair for place in files for pair in _PARTITION.findall(place)}
    varying = {key for key, count in Counter(key for key, _ in pairs).items() if count > 1}
    header = options.header
    for place, content in files.items():
        # A part of a partition may have a single column.
        lines = varying and suffix(place) in ("", ".txt") and not opener.brings_labels(place, content)
        form, labelled = options.format or ("lines" if lines else None), options.labelled and not varying
        for table in opener.tables(name + place, content, header=header, format=form, labelled=labelled):
            if table and not any(table.names):  # A later part may be too short to show that.
                header = False
            given = [
                Cells(unquote(key), [unquote(value)] * len(table), declared=True)
                for key, value in _PARTITION.findall(place)
                if key in varying and key not in table.names
            ]
            yield replace(table, columns=table.columns + given)
