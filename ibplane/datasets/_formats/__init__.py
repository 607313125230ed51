"""Tell a file's format from its content, and read it as a table. Each format is one module."""

from collections.abc import Iterator
from itertools import chain
from typing import Protocol, TypeVar

from ibplane.datasets._bytes import File, Text
from ibplane.datasets._formats import _arff, _arrow, _json, _numpy, _plain, _svmlight, _xlsx, _yaml
from ibplane.datasets._formats._grid import extent as extent
from ibplane.datasets._formats._numpy import load_arrays as load_arrays
from ibplane.datasets._formats._svmlight import IndexedColumns as IndexedColumns
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable

Content = TypeVar("Content", File, Text, contravariant=True)


class Format(Protocol[Content]):
    """A module that reads one format, from bytes or from text."""

    NAMES: tuple[str, ...]  # the values of `format` that ask for it

    def recognises(self, content: Content, suffix: str, /) -> bool: ...

    def read(self, content: Content, suffix: str, options: Options, /) -> Iterator[RawTable]:
        """The table in pieces, at least one. Later pieces keep the columns of earlier ones."""


_BINARY: tuple[Format[File], ...] = (_arrow, _numpy, _xlsx)
_TEXTUAL: tuple[Format[Text], ...] = (_json, _arff, _yaml, _svmlight, _plain)
is_numpy = _numpy.recognises


def is_binary_table(file: File) -> bool:
    return any(form.recognises(file, file.suffix) for form in _BINARY)


def read_tables(file: File, options: Options) -> Iterator[RawTable]:
    names = sorted(chain(*(form.NAMES for form in _TEXTUAL), *(form.NAMES for form in _BINARY)))
    if options.format not in (None, *names):
        raise ValueError(f"unknown format {options.format!r}; choose from {', '.join(names)}")
    binary = _choose(_BINARY, file, file.suffix, options.format)
    rows = cells = 0
    for table in binary.read(file, file.suffix, options) if binary else _read_text(file, options):
        if not options.streamed:
            check_limit("rows", rows := rows + len(table.rows))
            check_limit("cells", cells := cells + len(table.rows) * len(table.names))
        yield table


def _choose(
    forms: tuple[Format[Content], ...], content: Content, suffix: str, name: str | None
) -> Format[Content] | None:
    return next((f for f in forms if (name in f.NAMES if name else f.recognises(content, suffix))), None)


def _read_text(file: File, options: Options) -> Iterator[RawTable]:
    text = file.text(options)
    form = _choose(_TEXTUAL, text, file.suffix, options.format or ("csv" if options.separator else None))
    assert form, "plain text recognises everything"
    for index, table in enumerate(form.read(text, file.suffix, options)):
        if not index:
            table.notes.insert(1, f"encoding {text.encoding}")
            table.warnings += [] if options.encoding else text.guess_warning()
        yield table
