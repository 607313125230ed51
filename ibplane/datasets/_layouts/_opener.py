"""What every layout needs: its files opened within the limits, and a glance at what they hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from ibplane.datasets._bytes import File
from ibplane.datasets._clues import are_labels, are_prose
from ibplane.datasets._corpus import Corpus
from ibplane.datasets._documents import Documents, NoRowsError
from ibplane.datasets._formats import read_tables
from ibplane.datasets._label_column import NoLabelsError, named_labels
from ibplane.datasets._limits import BYTES, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable
from ibplane.datasets._tree import TABLES, Entry, suffix

Item = TypeVar("Item")
Parts = Iterator[Corpus]


@contextmanager
def about(name: str) -> Iterator[None]:
    """Name the file in an error's message."""
    try:
        yield
    except ValueError as error:
        kind = type(error) if isinstance(error, NoLabelsError | NoRowsError) else ValueError
        raise kind(f"{name}: {error}") from None


def begun(items: Iterator[Item]) -> tuple[Item, Iterator[Item]]:
    """The first item, and all of them."""
    first = next(items)
    return first, chain(iter([first]), items)


class Opener:
    def __init__(self, options: Options) -> None:
        self.options, self.documents = options, Documents(options)
        self._size = 0  # bytes read so far

    def file(self, name: str, content: Entry) -> File:
        assert not isinstance(content, dict)
        with about(name):
            file = File(name, content)
            if not self.options.streamed:
                self._size += file.size
                check_limit(BYTES, self._size)
        return file

    def glance(self, name: str, content: Entry) -> RawTable:
        """The start of a file, split into columns only on good evidence; an empty table if unreadable."""
        assert not isinstance(content, dict)
        options = replace(self.options, labelled=False, streamed=True)
        try:
            return next(read_tables(File(name, content), options))
        except ValueError:
            return RawTable(names=[], rows=[], numbers=[], unit="row")

    def brings_labels(self, name: str, content: Entry) -> bool:
        """Whether a file evidently has labels of its own."""
        table = self.glance(name, content)
        columns = range(len(table.names))
        if named_labels(table, columns) and (len(columns) > 1 or table.vectors is not None):
            return True
        unnamed = suffix(name) not in TABLES or not any(table.names)
        prose = any(are_prose(cells) and not are_labels(cells) for cells in table.samples)
        return unnamed and prose and any(map(table.has_classes, columns))
