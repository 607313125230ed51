"""Files with one row of numbers for each sample: codes, embeddings or class probabilities."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._samples import Cells, ColumnType, decimal_marks, ends_with, is_named, kind_of_cells
from ibplane.datasets._bytes import File
from ibplane.datasets._clues import LABEL_NAMES, filled
from ibplane.datasets._corpus import Corpus, source_rows
from ibplane.datasets._formats import is_binary_table, is_numpy, load_arrays, read_tables
from ibplane.datasets._options import Options
from ibplane.datasets._table import titles
from ibplane.datasets._tree import archive_folder, entry_at, files_in
from ibplane.datasets._words import spelling


def load_codes(path: Path, corpus: Corpus) -> Any:
    """One array, or from an .npz whose arrays are named by whole numbers, a mapping from sizes to codes."""
    with _reading(path) as files:
        if (arrays := _arrays(files, corpus)) is None:
            columns = _columns(files, corpus)
            if lists := [cells for cells in columns if kind_of_cells(cells) == "vector"]:
                return _only_lists(lists)
            for cells in columns:
                if len(columns) > 1 and is_named(cells.name, LABEL_NAMES - {"y", "topic", "tag"}):
                    raise ValueError(
                        f"its column {cells.name!r} seems to hold the labels; remove or rename it"
                    )
            return np.column_stack(_numbers(columns))
        if arrays and all(name.isdecimal() for name in arrays):
            return {int(name): _aligned(values, corpus) for name, values in arrays.items()}
        if len(arrays) != 1 and "X" not in arrays:
            raise ValueError(f"it holds {len(arrays)} arrays; keep one, or name each by its size, as 2, 4, 8")
        return _aligned(arrays.get("X", next(iter(arrays.values()))), corpus)


def load_probabilities(path: Path, corpus: Corpus) -> Any:
    """An array, or a mapping from the header's names to its columns of numbers."""
    with _reading(path) as files:
        if (arrays := _arrays(files, corpus)) is not None:
            if len(arrays) != 1:
                raise ValueError(f"it holds {len(arrays)} arrays; keep the one of probabilities")
            return _aligned(arrays.popitem()[1], corpus)
        kinds, classes = (
            {cells: kind_of_cells(cells) for cells in _columns(files, corpus)},
            set(corpus.labels),
        )
        if lists := [cells for cells, kind in kinds.items() if kind == "vector"]:
            return _only_lists([one for one in lists if _only_lists([one]).shape[1] == len(classes)] or lists)
        if not any(cells.name for cells in kinds):
            return np.column_stack(_numbers(list(kinds)))
        numeric = [cells for cells, kind in kinds.items() if kind == "number" or cells.floats is not None]
        # A nested key of JSON or Parquet, such as "scores.spam", names its class last.
        names = [
            c.name.partition(".")[2]
            if c.name not in classes and c.name.partition(".")[2] in classes
            else c.name
            for c in numeric
        ]
        return dict(zip(names, _numbers(numeric), strict=True))


@contextmanager
def _reading(path: Path) -> Iterator[list[File]]:
    """The file, or the parts of a table in a folder or an archive."""
    if not (path.is_file() or path.is_dir()):
        raise FileNotFoundError(f"{path} is not a file; give an array or a table of numbers")
    try:
        files = [File(*file) for file in files_in(path.name, entry_at(path))]
        if len(files) == 1 and not is_binary_table(files[0]) and (members := files[0].unpacked()):
            files = [File(*file) for file in files_in(path.name, archive_folder(members))]
        with spelling("none"):  # The options of the data do not reach this file.
            yield files
    except ValueError as error:
        raise ValueError(f"cannot read {path} as numbers: {error}") from None


def _arrays(files: list[File], corpus: Corpus) -> dict[str, Any] | None:
    if len(files) != 1 or not is_numpy(files[0], files[0].suffix):
        return None
    arrays = load_arrays(files[0], mapped=corpus.positions is not None)
    if any(array is None for array in arrays.values()):
        raise ValueError("it holds a pickle, which is never loaded; save an array of numbers")
    return arrays


def _wanted_rows(count: int, corpus: Corpus) -> list[int]:
    """A file may have a row for each sample, or for each row of the data, those left out included."""
    if count not in (len(corpus.labels), source_rows(corpus)):
        raise ValueError(f"it has {count:,} rows; it needs {source_rows(corpus):,} rows, in the data's order")
    return list(range(count)) if count == len(corpus.labels) else list(corpus.positions or ())


def _aligned(values: Any, corpus: Corpus) -> Any:
    rows = _wanted_rows(values.shape[0] if values.ndim else 0, corpus)
    return values[rows] if len(rows) < values.shape[0] or isinstance(values, np.memmap) else values


def _columns(files: list[File], corpus: Corpus, header: bool | None = None) -> list[Cells]:
    """Each column's cells for the corpus's samples, without the row index and the texts."""
    options = Options(labelled=False, numbers=True, header=header, streamed=True)
    positions, held, pieces, count = set(corpus.positions or ()), {}, [], 0
    for table in (table for file in files for table in read_tables(file, options) if len(table)):
        # Only the rows that may be wanted are held, since the data may be a sample of a very long file.
        rows = [
            row for row in range(len(table)) if count + row < len(corpus.labels) or count + row in positions
        ]
        held |= {count + row: at for at, row in enumerate(rows, len(held))}
        pieces.append(
            [
                Cells(c.name, c.values if c.floats is None or _are_hashes(c) else c.floats)
                for c in table.take(rows).columns
            ]
        )
        count += len(table)
    if not pieces:
        raise ValueError("it is empty")
    top = filled(cells.take([0]).texts[0] for cells in pieces[0] if len(cells.values))
    # The names of classes, and those that pandas gives to columns, can be numbers.
    are_names = set(corpus.labels) <= set(top) or top == list(map(str, range(len(top))))
    if header is None and are_names and count - 1 in (len(corpus.labels), source_rows(corpus)):
        return _columns(files, corpus, header=True)
    wanted = _wanted_rows(count, corpus)
    columns = [
        Cells(own[0].name, [cell for cells in own for cell in cells.values]).take(
            [held[row] for row in wanted]
        )
        for own in zip(*pieces, strict=True)
    ]
    if len(columns) > 1:
        columns = [
            c for at, c in enumerate(columns) if c.sample and not _names_the_rows(c, at, wanted, corpus)
        ]
    if not columns:
        raise ValueError("it has no numbers")
    return columns


def _names_the_rows(cells: Cells, index: int, rows: list[int], corpus: Corpus) -> bool:
    """Whether a column is an index or the texts. Raises if it shows the rows to be in another order."""
    known = [[text.strip() for text in corpus.texts]] if cells.floats is None else []
    if index == 0 or cells.name == "__index_level_0__":
        known += [[str(row + first) for row in rows] for first in (0, 1)]
    for expected in known if np.ndim(cells.values[0]) == 0 else ():
        found = [text.strip() for text in cells.texts]
        if found == expected:
            return True
        if sorted(found) == sorted(expected):
            raise ValueError(
                f"its column {cells.name or 1!r} shows the rows in another order than the data's; sort them, "
                "or remove that column if they do match"
            )
    ids = ends_with(cells.name, {"id", "idx", "index", "row"}) or is_named(
        cells.name, {"unnamed 0", "index level 0"}
    )
    return ids and cells.name not in corpus.labels


def _only_lists(columns: list[Cells]) -> NDArray[Any]:
    if len(columns) > 1:
        raise ValueError(f"several columns hold lists ({titles(columns)}); keep one")
    return ColumnType("vector").read(columns[0]).values


def _are_hashes(cells: Cells) -> bool:
    """Whether a column has whole numbers whose last bits a float would lose."""
    return (
        cells.floats is not None
        and np.nanmax(cells.floats, initial=0) > 2**53
        and all(map(str.isdecimal, cells.texts))
    )


def _numbers(columns: list[Cells]) -> list[NDArray[Any]]:
    found = []
    for cells, mark in zip(columns, decimal_marks(columns, ","), strict=True):
        found.append(
            np.array(list(map(int, cells.texts)), np.uint64) if _are_hashes(cells) else cells.numbers(mark)
        )
        for row in np.flatnonzero(~np.isfinite(found[-1]))[:1]:
            where = f" of column {cells.name!r}" if cells.name else ""
            raise ValueError(
                f"row {row + 1}{where} is {cells.texts[row]!r:.40}; keep only columns of numbers"
            )
    return found
