"""What every layout needs: its files opened within the limits, and a glance at what they hold."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from ibplane._samples import ends_with, is_prose
from ibplane.datasets._bytes import File
from ibplane.datasets._clues import LABEL_NAMES, are_labels
from ibplane.datasets._formats import read_tables
from ibplane.datasets._limits import BYTES, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Log, Table
from ibplane.datasets._tree import TABLES, Entry, suffix
from ibplane.datasets._words import about

Tables = Iterator[Table]


def begun(tables: Tables) -> tuple[Table, Tables]:
    """The first table, and all of them."""
    first = next(tables)
    return first, chain([first], tables)


class Opener:
    def __init__(self, options: Options, log: Log) -> None:
        self.options, self.log = options, log
        self._size = 0  # bytes read so far
        self.mapping: dict[str, str] = {}  # the names of numbered classes, from the nearest file of them

    def file(self, name: str, content: Entry) -> File:
        assert not isinstance(content, dict)
        with about(name):
            file = File(name, content)
            if not self.options.streamed:
                self._size += file.size
                check_limit(BYTES, self._size)
        return file

    def tables(self, name: str, content: Entry | File, **changes: Any) -> Tables:
        """The pieces of a file's table, read with these changes to the options."""
        file = content if isinstance(content, File) else self.file(name, content)
        with about(name):
            for table in read_tables(file, replace(self.options, **changes)):
                table.name = name
                yield table

    def glance(self, name: str, content: Entry) -> Table:
        """The start of a file, split into columns only on good evidence; an empty table if unreadable."""
        assert not isinstance(content, dict)
        try:
            return next(self.tables(name, File(name, content), labelled=False, streamed=True))
        except ValueError:
            return Table(numbers=[])

    def brings_labels(self, name: str, content: Entry) -> bool:
        """Whether a file evidently has labels of its own."""
        table = self.glance(name, content)
        if len(table.columns) + bool(table.samples) < 2:
            return False
        if any(ends_with(name, LABEL_NAMES) for name in table.names):
            return True
        classes = [
            cells for cells in table.columns if len(set(cells.sample)) > 1 and are_labels(cells.sample)
        ]
        unnamed = suffix(name) not in TABLES or not any(table.names)
        return unnamed and bool(classes) and any(is_prose(c) for c in table.columns if c not in classes)
