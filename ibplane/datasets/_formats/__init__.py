"""Tell a file's format from its content, and read it as a table.

Each format is a module with `NAMES`, the values of `format` that ask for it; `recognises`; and `read`, which
gives the table in one piece or more.
"""

from collections.abc import Iterator
from typing import Any

from ibplane.datasets._bytes import File
from ibplane.datasets._formats import _arff, _arrow, _json, _numpy, _plain, _svmlight, _xlsx, _yaml
from ibplane.datasets._formats._arrays import load_arrays, recognises as is_numpy
from ibplane.datasets._formats._svmlight import indexed_columns
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table

__all__ = ["indexed_columns", "is_binary_table", "is_numpy", "load_arrays", "read_tables"]

_BINARY: tuple[Any, ...] = (_arrow, _numpy, _xlsx)  # these read a `File`
_TEXTUAL: tuple[Any, ...] = (_json, _arff, _yaml, _svmlight, _plain)  # these read its `Text`


def is_binary_table(file: File) -> bool:
    return any(form.recognises(file, file.suffix) for form in _BINARY)


def read_tables(file: File, options: Options) -> Iterator[Table]:
    names = sorted(name for form in (*_TEXTUAL, *_BINARY) for name in form.NAMES)
    if options.format not in (None, *names):
        raise ValueError(f"unknown format {options.format!r}; choose from {', '.join(names)}")

    def chosen(forms: tuple[Any, ...], content: Any, name: str | None) -> Any:
        return next(
            (f for f in forms if (name in f.NAMES if name else f.recognises(content, file.suffix))), None
        )

    if binary := chosen(_BINARY, file, options.format):
        tables, notes = binary.read(file, file.suffix, options), []
    else:
        text = file.text(options)
        form = chosen(_TEXTUAL, text, options.format or ("csv" if options.separator else None))
        tables, notes = (
            form.read(text, file.suffix, options),
            [] if text.encoding.startswith(("utf", "ascii")) else [text.encoding],
        )
    rows = cells = 0
    for table in tables:
        rows += len(table)
        cells += sum(len(table) * getattr(own.values[0], "size", 1) for own in table.columns if len(table))
        if not options.streamed:
            check_limit("rows", rows)
            check_limit("cells", cells)
        table.notes = table.notes + notes
        yield table
