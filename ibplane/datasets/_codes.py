"""Files with one row of numbers for each document: codes, embeddings or class probabilities."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Longs
from ibplane.datasets._bytes import File
from ibplane.datasets._clues import LABEL_NAMES, filled, is_named, is_number, name_key
from ibplane.datasets._corpus import Corpus, source_rows
from ibplane.datasets._formats import is_binary_table, is_numpy, load_arrays, read_tables
from ibplane.datasets._lists import holds_lists, stacked
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, Row, cell_text, column_of
from ibplane.datasets._tree import archive_folder, entry_at, files_in
from ibplane.datasets._words import listing, spelling


class _Column(NamedTuple):
    name: str | None  # None in a table without a header
    values: NDArray[Any]  # numbers, rows of numbers, or strings as objects


def load_codes(path: Path, corpus: Corpus) -> Any:
    """One array, or from an .npz whose arrays are named by whole numbers, a mapping from sizes to codes."""
    with _reading(path) as files:
        if (arrays := _arrays(files, corpus)) is None:
            columns = _columns(files, corpus)
            if lists := [column for column in columns if column.values.ndim > 1]:
                return _only_lists(lists)
            for name, _ in columns if len(columns) > 1 else ():
                if name and is_named(name, LABEL_NAMES - {"y", "topic", "tag"}):
                    raise ValueError(f"its column {name!r} seems to hold the labels; remove it, or rename it")
            return np.column_stack([_numbers(column) for column in columns])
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
        columns = _columns(files, corpus)
        if lists := [column for column in columns if column.values.ndim > 1]:
            return _only_lists(
                [one for one in lists if one.values.shape[1] == len(set(corpus.labels))] or lists
            )
        if columns[0].name is None:
            return np.column_stack([_numbers(column) for column in columns])
        return {
            _class_of(str(column.name), corpus): _numbers(column)
            for column in columns
            if column.values.dtype != object or 2 * sum(map(is_number, column.values)) > len(column.values)
        }


def _class_of(name: str, corpus: Corpus) -> str:
    """A nested key of JSON or Parquet, such as "scores.spam", names its class last."""
    return (
        last
        if (last := name.partition(".")[2]) and name not in corpus.labels and last in corpus.labels
        else name
    )


def _only_lists(columns: list[_Column]) -> NDArray[Any]:
    if len(columns) > 1:
        raise ValueError(f"several columns hold lists ({listing(repr(c.name) for c in columns)}); keep one")
    return columns[0].values


@contextmanager
def _reading(path: Path) -> Iterator[list[File]]:
    """The file, or the parts of a table in a folder or an archive."""
    if not (path.is_file() or path.is_dir()):
        raise FileNotFoundError(f"{path} is not a file; give an array or a table of numbers")
    try:
        files = [File(*file) for file in files_in(path.name, entry_at(path))]
        if len(files) == 1 and not is_binary_table(files[0]) and (members := files[0].unpacked()):
            files = [File(*file) for file in files_in(path.name, archive_folder(members))]
        if not files:
            raise ValueError("it is empty")
        with spelling("none"):  # The options of the data do not reach this file.
            yield files
    except ValueError as error:
        raise ValueError(f"cannot read {path} as numbers: {error}") from None


def _arrays(files: list[File], corpus: Corpus) -> dict[str, Any] | None:
    if len(files) > 1 or not is_numpy(files[0]):
        return None
    arrays = load_arrays(files[0], mapped=corpus.positions is not None)
    if any(array is None for array in arrays.values()):
        raise ValueError("it holds a pickle, which is never loaded; save an array of numbers")
    return arrays


def _wanted_rows(count: int, corpus: Corpus, shape: tuple[int, ...]) -> Longs:
    """A file may have a row for each document, or for each row of the data, those left out included."""
    if count == len(corpus.labels):
        return np.arange(count)
    if count != source_rows(corpus):
        raise ValueError(f"its shape is {shape}; it needs {source_rows(corpus):,} rows, in the data's order")
    return np.array(corpus.positions)


def _aligned(values: Any, corpus: Corpus) -> Any:
    rows = _wanted_rows(values.shape[0] if values.ndim else 0, corpus, values.shape)
    return values[rows] if len(rows) < values.shape[0] or isinstance(values, np.memmap) else values


def _columns(files: list[File], corpus: Corpus) -> list[_Column]:
    """Each column's values for the corpus's documents, without the row index and the texts."""
    options = Options(labelled=False, numbers=True, header=False, streamed=True)
    tables = (table for file in files for table in read_tables(file, options) if table.rows)
    if (first := next(tables, None)) is None:
        raise ValueError("it is empty")
    bare = not any(first.names)
    header = _take_header(first) if bare else first.names
    lists = [holds_lists(first, column) for column in range(len(first.names))]
    # Only rows that may be wanted are held. A first row of numbers may yet prove to be the header.
    positions = np.array(corpus.positions or [], np.int64)
    pieces, held, count = [], [], 0
    for table in chain([first], tables):
        if bare:
            table.rows = [row for row in table.rows if any(row) and row != header]
            if any(
                len(filled(row)) > len(lists) or len(row) < len(lists) for row in table.rows if "" not in row
            ):
                raise ValueError("its rows differ in length; give each the same columns")
        rows = np.arange(count, count := count + len(table.rows))
        wanted = (rows <= len(corpus.labels)) | np.isin(rows, positions) | np.isin(rows - 1, positions)
        if own := np.flatnonzero(wanted).tolist():
            held.append(rows[wanted])
            pieces.append([_values(table, column, own, is_list) for column, is_list in enumerate(lists)])
    rows, top = np.concatenate(held), [cell_text(cell) or "" for cell in first.rows[0]]
    if (
        bare
        and header is None
        and count - 1 in (len(corpus.labels), source_rows(corpus))
        and _are_names(top, corpus)
    ):
        header, rows, count = top, rows - 1, count - 1
    wanted_rows = _wanted_rows(count, corpus, (count, len(lists)))
    columns = []
    for index, values in enumerate(map(_joined, zip(*pieces, strict=True))):
        name = (header[index] if index < len(header) else "") if header else None
        column = _Column(name, values[np.searchsorted(rows, wanted_rows)])
        empty = values.dtype == object and not any(column.values)
        if not (empty or (len(lists) > 1 and _names_the_rows(column, index, wanted_rows, corpus))):
            columns.append(column)
    if not columns:
        raise ValueError("it has no numbers")
    return columns


def _take_header(table: RawTable) -> Row | None:
    """Remove the rows above the numbers: titles, and last the header, if there is one."""
    rows = [[cell_text(cell) or "" for cell in row] for row in table.rows if any(row)]
    last = rows[-1] if rows else []

    def is_data(row: Row) -> bool:
        pairs = zip(row, last, strict=False)
        return len(row) == len(last) and all(is_number(a) or not is_number(b) for a, b in pairs)

    start = next((index for index, row in enumerate(rows) if is_data(row)), 0)
    if not start and len(rows) > 1 and any(cell[:1] == "[" for cell in last) and "[" not in "".join(rows[0]):
        start = 1  # above a column of lists
    offset = [index for index, row in enumerate(table.rows) if any(row)][start] if rows else 0
    table.rows, table.numbers, table.names = table.rows[offset:], table.numbers[offset:], [""] * len(last)
    above = [cell.strip() for cell in rows[start - 1]] if start else []
    if len(above) == len(last) - 1 > 1:  # R gives no name to the row names
        above = ["", *above]
    return (
        tuple(above)
        if len(above) == len(last) and (len(filled(above)) > 1 or len(filled(last)) <= 2)
        else None
    )


def _are_names(row: list[str], corpus: Corpus) -> bool:
    """Class names, and the names that pandas gives to columns, can be numbers too."""
    names = filled(row)
    return set(corpus.labels) <= set(names) or names == [str(index) for index in range(len(names))]


def _values(table: RawTable, column: int, rows: list[int], is_list: bool) -> NDArray[Any]:
    if is_list:
        return stacked(table, column, rows)
    cells = column_of((table.rows[row] for row in rows), column)
    for spelt in (lambda: cells), lambda: [str(cell).replace(",", ".") for cell in cells]:
        with suppress(ValueError, TypeError, OverflowError):
            values = np.array(spelt(), np.float64)
            if (np.abs(values) > 2**53).any() and all(str(cell).isdecimal() for cell in cells):
                return np.array(list(map(int, cells)), np.uint64)  # A float would lose a hash's last bits.
            if values.ndim == 1 and None not in cells:
                return values
    return np.array([cell_text(cell) or "" for cell in cells], object)


def _joined(pieces: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    if any(piece.dtype == object for piece in pieces):
        return np.array([cell_text(cell) for piece in pieces for cell in piece.tolist()], object)
    return np.concatenate(pieces)


def _names_the_rows(column: _Column, index: int, rows: Longs, corpus: Corpus) -> bool:
    """Whether a column is an index or the texts. Raises if it shows the rows to be in another order."""
    name, values = column
    if values.ndim > 1:
        return False
    cells: list[Any] = [cell.strip() for cell in values] if values.dtype == object else values.tolist()
    known: list[list[Any]] = [[text.strip() for text in corpus.texts]] if values.dtype == object else []
    if index == 0 or name == "__index_level_0__":
        known += [(rows + first).tolist() for first in (0, 1)] if values.dtype != object else []
    for expected in known:
        if cells == expected:
            return True
        if sorted(cells) == sorted(expected):
            raise ValueError(
                f"its column {name or 1!r} shows the rows in another order than the data's; sort them, "
                "or remove that column if they do match"
            )
    if name is None or name in corpus.labels:
        return False
    return (not name and not index) or bool(
        re.fullmatch(r"(\w+ )?id|idx|index( level 0)?|row|unnamed 0", name_key(name))
    )


def _numbers(column: _Column) -> NDArray[Any]:
    name, values = column
    if values.dtype != object:
        return values
    if wrong := next(((row, cell) for row, cell in enumerate(values, 1) if not is_number(cell)), None):
        where = f"row {wrong[0]}" + (f" of column {name!r}" if name else "")
        raise ValueError(f"{where} is {wrong[1]!r:.40}; keep only columns of numbers")
    return np.array([cell.replace(",", ".") for cell in values], np.float64)
