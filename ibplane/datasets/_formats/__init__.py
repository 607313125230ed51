"""Tell a file's format from its content, and read it as a table.

Each format is a module with `recognises`, and `read`, which gives the table in one piece or more. `_plain`
reads any text that no other format recognises.
"""

from collections.abc import Iterator
from typing import Any

from ibplane.datasets._bytes import File
from ibplane.datasets._formats import _arff, _arrow, _json, _numpy, _plain, _svmlight, _xlsx, _yaml
from ibplane.datasets._formats._arrays import load_arrays
from ibplane.datasets._formats._svmlight import indexed_columns
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table

__all__ = ["binary_format", "indexed_columns", "load_arrays", "read_tables"]

_BINARY = {"arrow": _arrow, "parquet": _arrow, "numpy": _numpy, "xlsx": _xlsx}  # these read a `File`
_TEXTUAL = {"json": _json, "arff": _arff, "yaml": _yaml, "svmlight": _svmlight}  # these read its `Text`


def binary_format(file: File) -> str | None:
    return next((name for name, form in _BINARY.items() if form.recognises(file)), None)


def read_tables(file: File, options: Options) -> Iterator[Table]:
    name, cells = options.format or binary_format(file), 0
    for table in _BINARY[name].read(file, options) if name in _BINARY else _text_tables(file, options):
        if table and not options.streamed:
            cells += len(table) * sum(getattr(own.values[0], "size", 1) for own in table.columns)
            check_limit("cells", cells)
        yield table


def _text_tables(file: File, options: Options) -> Iterator[Table]:
    text, form = file.text(options), _TEXTUAL.get(options.format or "", _plain)
    if not (options.format or options.separator):
        form = next((own for own in _TEXTUAL.values() if own.recognises(text)), _plain)
    for table in form.read(text, options):
        if not text.encoding.startswith(("utf", "ascii")):
            table.notes = [*table.notes, text.encoding]
        yield table
