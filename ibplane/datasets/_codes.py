"""Files with one row of numbers for each sample: codes, embeddings or class probabilities."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ibplane._samples import Cells, ColumnType, decimal_marks, is_named, name_key
from ibplane.datasets._bytes import File
from ibplane.datasets._clues import LABEL_NAMES, filled
from ibplane.datasets._corpus import Corpus, source_rows
from ibplane.datasets._formats import binary_format, load_arrays
from ibplane.datasets._layouts import PathReader
from ibplane.datasets._options import Options
from ibplane.datasets._table import Log, of_kind, only
from ibplane.datasets._words import spelling


def load_codes(path: Path, corpus: Corpus) -> Any:
    """One array, or from an .npz whose arrays are named by whole numbers, a mapping from sizes to codes."""
    with _reading(path) as arrays:
        if arrays and all(map(str.isdecimal, arrays)):
            return {int(name): _aligned(values, corpus) for name, values in arrays.items()}
        if arrays:
            return _only_array(arrays, corpus)
        columns = _columns(path, corpus)
        if lists := of_kind(columns, "vector"):
            return _vectors(lists)
        for cells in columns:
            if len(columns) > 1 and is_named(cells.name, LABEL_NAMES - {"y", "topic", "tag"}):
                raise ValueError(f"its column {cells.name!r} seems to hold the labels; remove or rename it")
        return np.column_stack(_numbers(columns))


def load_probabilities(path: Path, corpus: Corpus) -> Any:
    """An array, or a mapping from the header's names to its columns of numbers."""
    with _reading(path) as arrays:
        if arrays:
            return _only_array(arrays, corpus)
        columns, classes = _columns(path, corpus), set(corpus.labels)
        if lists := of_kind(columns, "vector"):
            return _vectors([cells for cells in lists if _vectors([cells]).shape[1] == len(classes)] or lists)
        if not columns[0].name:
            return np.column_stack(_numbers(columns))
        numeric = [cells for cells in columns if cells.kind == "number" or cells.floats is not None]
        # A nested key of JSON or Parquet, such as "scores.spam", names its class last.
        names = [own.name if own.name in classes else own.name.split(".", 1)[-1] for own in numeric]
        return dict(zip(names, _numbers(numeric), strict=True))


@contextmanager
def _reading(path: Path) -> Iterator[dict[str, Any]]:
    """The file's arrays, if it is a file of arrays. Errors inside the block name the file."""
    if not path.exists():
        raise FileNotFoundError(f"{path} is not a file; give an array or a table of numbers")
    try:
        with spelling("none"):  # The options of the data do not reach this file.
            file = File(path.name, path) if path.is_file() else None
            yield load_arrays(file, mapped=True) if file and binary_format(file) == "numpy" else {}
    except ValueError as error:
        raise ValueError(f"cannot read {path} as numbers: {error}") from None


def _wanted_rows(count: int, corpus: Corpus) -> list[int]:
    """A file may have a row for each sample, or for each row of the data, those left out included."""
    if count not in (len(corpus.labels), source_rows(corpus)):
        raise ValueError(f"it has {count:,} rows; it needs {source_rows(corpus):,} rows, in the data's order")
    return list(range(count) if count == len(corpus.labels) else corpus.positions or ())


def _aligned(values: Any, corpus: Corpus) -> Any:
    if values is None:
        raise ValueError("it holds a pickle, which is never loaded; save an array of numbers")
    return values[_wanted_rows(values.shape[0] if values.ndim else 0, corpus)]


def _only_array(arrays: dict[str, Any], corpus: Corpus) -> Any:
    if len(arrays) > 1 and "X" not in arrays:
        raise ValueError(f"it holds {len(arrays)} arrays; keep one, or name codes by their size, as 2, 4, 8")
    return _aligned(arrays.get("X", next(iter(arrays.values()))), corpus)


def _columns(path: Path, corpus: Corpus, header: bool | None = None) -> list[Cells]:
    """Each column's cells for the corpus's samples, without the row index and the texts."""
    reader = PathReader(Options(labelled=False, numbers=True, header=header, streamed=True), Log())
    positions, held, pieces, count = set(corpus.positions or ()), [], [], 0
    for table in filter(None, reader.path(path)):
        # Only the rows that may be wanted are held, since the data may be a sample of a very long file.
        rows = [
            row for row in range(len(table)) if count + row < len(corpus.labels) or count + row in positions
        ]
        held += [count + row for row in rows]
        pieces.append(list(map(_compacted, table.take(rows).columns)))
        count += len(table)
    if not pieces:
        raise ValueError("it is empty")
    # The names of classes, and those that pandas gives to columns, can be numbers.
    top = filled(cells.take([0]).texts[0] for cells in pieces[0])
    are_names = set(corpus.labels) <= set(top) or top == list(map(str, range(len(top))))
    if header is None and are_names and count - 1 in (len(corpus.labels), source_rows(corpus)):
        return _columns(path, corpus, header=True)
    wanted = _wanted_rows(count, corpus)
    columns = [
        Cells(own[0].name, np.concatenate([cells.values for cells in own])).take(
            np.searchsorted(held, wanted)
        )
        for own in zip(*pieces, strict=True)
    ]
    kept = [
        cells
        for cells in columns
        if cells.sample and not _names_the_rows(cells, cells is columns[0], wanted, corpus)
    ]
    return kept if len(columns) > 1 and kept else columns


def _compacted(cells: Cells) -> Cells:
    """A float would lose the last bits of a hash."""
    if cells.floats is None:
        return Cells(cells.name, np.fromiter(cells.values, object))
    are_hashes = np.nanmax(cells.floats, initial=0) > 2**53 and all(map(str.isdecimal, cells.texts))
    return Cells(cells.name, np.array(list(map(int, cells.texts)), np.uint64) if are_hashes else cells.floats)


def _names_the_rows(cells: Cells, first: bool, rows: list[int], corpus: Corpus) -> bool:
    """Whether a column is an index or the texts. Raises if it shows the rows to be in another order."""
    known = [corpus.texts] if cells.floats is None and cells.kind != "vector" else []
    if cells.floats is not None and (first or cells.name == "__index_level_0__"):
        known = [[str(row + start) for row in rows] for start in (0, 1)]
    for expected in known:
        if filled(cells.texts) == filled(expected):
            return True
        if sorted(cells.texts) == sorted(expected):
            raise ValueError(
                f"its column {cells.name or 1!r} shows the rows in another order than the data's; sort them, "
                "or remove that column if they do match"
            )
    ids = re.fullmatch(r"(\w+ )?id|idx|index( level 0)?|row|unnamed 0", name_key(cells.name))
    return bool(ids) and cells.name not in corpus.labels


def _vectors(lists: list[Cells]) -> Any:
    return ColumnType("vector").read(only(lists, "vectors", "a file with just one")).values


def _numbers(columns: list[Cells]) -> list[Any]:
    found = []
    for cells, mark in zip(columns, decimal_marks(columns, ","), strict=True):
        found.append(cells.values if cells.values.dtype == np.uint64 else cells.numbers(mark))
        for row in np.flatnonzero(~np.isfinite(found[-1])):
            raise ValueError(
                f"row {row + 1} is {cells.texts[row]!r:.40} in {cells.name or 'a column'}; keep only numbers"
            )
    return found
