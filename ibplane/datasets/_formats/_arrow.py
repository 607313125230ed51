"""Parquet and Arrow files, with the class names that Hugging Face's `datasets` keeps in them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ibplane._samples import Cells
from ibplane.datasets._bytes import File, refusing_damage
from ibplane.datasets._limits import BYTES, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1\x15", b"ARROW1", b"\xff\xff\xff\xff"
_BATCH_ROWS = 512


def recognises(file: File) -> bool:
    return file.start.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM))


def read(file: File, options: Options) -> Iterator[Table]:
    import pyarrow as pa

    kind = "Arrow" if file.start.startswith((_ARROW_FILE, _ARROW_STREAM)) else "Parquet"
    content = file.seekable()
    source = pa.OSFile(str(content)) if isinstance(content, Path) else pa.BufferReader(content.getvalue())
    with refusing_damage(f"{kind} file"), source:
        schema, batches = _parquet(source, options) if kind == "Parquet" else _arrow(source, file)
        classes, done = _class_names(schema), 0
        for piece in _pieces(schema, batches, options):
            columns = [
                _cells(name, own, classes)
                for name, own in zip(piece.column_names, piece.columns, strict=True)
            ]
            named = [cells for cells in columns if cells.name in classes]
            stated = {"label": named[0]} if len(named) == 1 and "label" not in piece.column_names else {}
            yield Table(
                columns=columns, numbers=range(done + 1, done + len(piece) + 1), stated=stated, notes=[kind]
            )
            done += len(piece)


def _parquet(source: Any, options: Options) -> tuple[Any, Iterator[Any]]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(source, buffer_size=1 << 16, pre_buffer=False)
    if not options.streamed:
        about = file.metadata
        check_limit("rows", about.num_rows)
        check_limit("cells", about.num_rows * about.num_columns)
        check_limit(BYTES, sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    return file.schema_arrow, file.iter_batches(_BATCH_ROWS, use_threads=False)


def _arrow(source: Any, file: File) -> tuple[Any, Iterator[Any]]:
    from pyarrow import ipc

    if file.start.startswith(_ARROW_FILE):
        reader = ipc.open_file(source)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = reader = ipc.open_stream(source)
    return reader.schema, (b.slice(i, _BATCH_ROWS) for b in batches for i in range(0, len(b), _BATCH_ROWS))


def _class_names(schema: Any) -> dict[str, list[str]]:
    """The names of each `ClassLabel` column, or column of lists of them."""
    found = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        for column, feature in json.loads(schema.metadata[b"huggingface"])["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                found[column] = [*map(str, inner["names"])]
    return found


def _pieces(schema: Any, batches: Iterator[Any], options: Options) -> Iterator[Any]:
    import pyarrow as pa

    held: list[Any] = []
    size = 0
    for batch in batches:
        size += batch.nbytes
        if not options.streamed:  # The stated size counts a repeated value once, so measure the batches too.
            check_limit(BYTES, size)
        row_bytes = batch.nbytes / (len(batch) or 1) + 30 * len(schema)
        if len(held) * _BATCH_ROWS >= options.rows_at_once(row_bytes, row_bytes / 10):
            yield pa.Table.from_batches(held, schema).flatten()
            held = []
        held.append(batch)
    yield pa.Table.from_batches(held, schema).flatten()


def _cells(name: str, column: Any, classes: dict[str, list[str]]) -> Cells:
    if name in classes:
        return Cells(name, [_named(code, classes[name]) for code in column.to_pylist()], declared=True)
    if hasattr(column.type, "value_field") and len(column) and not column.null_count:
        lists = column.combine_chunks()
        if len(lists.value_lengths().unique()) == 1:  # They are the rows of one array, of the file's type.
            return Cells.of(name, np.asarray(lists.flatten()).reshape(len(lists), -1))
    # Python has no nanoseconds, and pyarrow needs pandas for them.
    return Cells.of(name, column.cast("string") if str(column.type).startswith("time") else column)


def _named(code: Any, names: list[str]) -> Any:
    """Hugging Face hides a test row's label as -1."""
    if isinstance(code, list):
        return [_named(one, names) for one in code]
    return None if code == -1 else names[code] if type(code) is int and 0 <= code < len(names) else code
