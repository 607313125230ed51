"""Parquet and Arrow files, with the class names that Hugging Face's `datasets` keeps in them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ibplane.datasets._bytes import File, refusing_damage
from ibplane.datasets._limits import BYTES, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import NoLabel, RawTable, Row

NAMES: tuple[str, ...] = ("parquet", "arrow")

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1\x15", b"ARROW1", b"\xff\xff\xff\xff"
_BATCH_ROWS = 512
_HIDDEN = NoLabel("no label (-1)")


def recognises(file: File, suffix: str) -> bool:
    return file.start.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM))


def read(file: File, suffix: str, options: Options) -> Iterator[RawTable]:
    import pyarrow as pa

    kind = "Arrow" if file.start.startswith((_ARROW_FILE, _ARROW_STREAM)) else "Parquet"
    content = file.seekable()
    source = pa.OSFile(str(content)) if isinstance(content, Path) else pa.BufferReader(content.getvalue())
    with refusing_damage(f"{kind} file"), source:
        schema, batches = _parquet(source, options) if kind == "Parquet" else _arrow(source, file)
        names = pa.Table.from_batches([], schema).flatten().column_names
        classes = _class_names(schema)
        stated = {"label_column": next(iter(classes))} if len(classes) == 1 and "label" not in names else {}
        coded = {field.name for field in schema if pa.types.is_dictionary(field.type)}
        done, notes = 0, [kind, *(f"class names of {name!r} from the metadata" for name in classes)]
        for rows in _pieces(batches, classes, options):
            numbers = range(done + 1, (done := done + len(rows)) + 1)
            yield RawTable(
                names=names,
                rows=rows,
                numbers=numbers,
                unit="row",
                stated=stated,
                categorical=coded,
                notes=notes,
            )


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


def _pieces(batches: Iterator[Any], classes: dict[str, list[str]], options: Options) -> Iterator[list[Row]]:
    import pyarrow as pa

    rows: list[Row] = []
    size = 0
    for batch in batches:
        if not options.streamed:  # The stated size counts a repeated value once, so measure the batches too.
            check_limit(BYTES, size := size + batch.nbytes)
        flat = pa.Table.from_batches([batch]).flatten()
        columns = [
            [_named(code, classes[name]) for code in column.to_pylist()]
            if name in classes
            else _cells(column)
            for name, column in zip(flat.column_names, flat.columns, strict=True)
        ]
        numeric = len(columns) > 50 or any(
            hasattr(cell, "shape") for column in columns for cell in column[:1]
        )
        if len(rows) >= options.rows_at_once(
            batch.nbytes / (len(batch) or 1) + 30 * len(columns), numeric, len(columns)
        ):
            yield rows
            rows = []
        rows += zip(*columns, strict=True)
    yield rows


def _named(code: Any, names: list[str]) -> Any:
    if isinstance(code, list):
        return [_named(one, names) for one in code]
    return _HIDDEN if code == -1 else names[code] if type(code) is int and 0 <= code < len(names) else code


def _cells(column: Any) -> list[Any]:
    """Python values, except that lists of numbers are rows of one array, of the file's type."""
    import pyarrow as pa

    array, inner = column.combine_chunks(), getattr(column.type, "value_type", pa.null())
    numeric = pa.types.is_floating(inner) or pa.types.is_integer(inner)
    if numeric and hasattr(array, "value_lengths") and not array.null_count:
        values, lengths = array.flatten(), array.value_lengths().unique()
        if len(lengths) == 1 and len(values) and not values.null_count:
            return list(values.to_numpy().reshape(len(array), -1))
    if pa.types.is_floating(array.type) and not array.null_count:
        return array.to_numpy().tolist()  # several times faster
    # Python has no nanoseconds, and pyarrow needs pandas for them.
    if pa.types.is_duration(array.type):
        return [f"{n} {array.type.unit}" if n is not None else n for n in array.cast(pa.int64()).to_pylist()]
    if pa.types.is_timestamp(array.type) or pa.types.is_time64(array.type):
        return array.cast(pa.string()).to_pylist()
    return [None] * len(array) if "[ns" in str(array.type) else array.to_pylist()
