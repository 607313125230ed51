"""Vectors in a table: which columns hold them, and their numbers as one compact array."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane.datasets._clues import (
    ID_NAMES,
    VECTOR_NAMES,
    filled,
    has_word,
    is_named,
    is_number,
    name_words,
)
from ibplane.datasets._table import RawTable, cell_text, column_of
from ibplane.datasets._words import option

_EVIDENT_DIMENSIONS = 8  # fewer numbers beside a text are taken for an embedding only if they are named so
_TOKENS = {"token", "id", "mask", "offset", "indices", "position", "tag", "span", "label"}
_CHANCES = {"p", "prob", "proba", "probability", "probabilities", "logit", "score", "pred", "prediction"}
_BOOKKEEPING = ID_NAMES | {"fold", "group", "level"}
_TRUTH = {"true": "1", "false": "0"}
# Also numbers as accounts spell them, so that they are refused by their row, and not taken for texts.
_NUMBER_LIKE = re.compile(r"[-+−(]?(?=\.?\d)[\d,]*\.?\d*(e[-+]?\d+)?[-)%]?", re.IGNORECASE)
_BRACKETED = re.compile(
    r"\s*(?:array\(|tensor\()?[\[({]+\s*([-+\d.][^\[\](){}]*)[\])}]+(?:,\s*dtype=\w+)?\)?\s*"
)


def as_vector(cell: Any) -> NDArray[Any] | None:
    """A list of numbers, also as a CSV file spells it; None for anything else."""
    if isinstance(cell, np.ndarray):
        return cell
    if isinstance(cell, str):
        match = _BRACKETED.fullmatch(cell)
        cell = match and match[1].replace(",", " ").split()
    try:
        return np.array(cell, np.float64).ravel() if isinstance(cell, list) and cell else None
    except (ValueError, TypeError):
        return None


def _some_vectors(table: RawTable, column: int) -> list[NDArray[Any] | None]:
    return [as_vector(cell) for cell in column_of(table.sampled_rows[:50], column)]


def holds_lists(table: RawTable, column: int) -> bool:
    """Whether a column's cells are lists of numbers, or such lists that were cut short by "..."."""
    cells = column_of(table.sampled_rows[:50], column)
    cut = sum(isinstance(cell, str) and "..." in cell and bool(_BRACKETED.fullmatch(cell)) for cell in cells)
    return 2 * (cut + sum(vector is not None and len(vector) > 1 for vector in map(as_vector, cells))) > len(
        cells
    )


def _are_chances(rows: NDArray[Any]) -> bool:
    return bool((rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=0.02))


def _is_embedding(name: str, rows: NDArray[Any], beside_text: bool) -> bool:
    if has_word(name, VECTOR_NAMES - {"x"}) and not has_word(name, {"id", "indices"}):
        return True
    if has_word(name, _TOKENS | _CHANCES) or _are_chances(rows):
        return False
    return not beside_text or (rows.shape[1] >= _EVIDENT_DIMENSIONS and bool((rows % 1).any()))


def is_embedding(table: RawTable, column: int, beside_text: bool) -> bool:
    """Whether a column of lists is an embedding, unlike token ids or probabilities."""
    vectors, name = _some_vectors(table, column), table.names[column]
    whole = [vector for vector in vectors if vector is not None and np.isfinite(vector).all()]
    if len(whole) < len(vectors) or len(set(map(len, whole))) > 1:
        return not beside_text and not has_word(name, _TOKENS)  # Reading it will name the faulty row.
    return _is_embedding(name, np.array(whole), beside_text)


def numbered_block(table: RawTable, columns: list[int]) -> list[int]:
    """Of these numeric columns, those such as e0, e1, ... that evidently hold a text's embedding."""
    blocks = defaultdict(list)
    for column in columns:
        if match := re.fullmatch(r"(\D*)\d+|", table.names[column]):
            blocks[match[1] or ""].append(column)
    found = []
    for stem, block in blocks.items():
        cells = [table.samples[column][:50] for column in block]
        if len(block) > 1 and all(is_number(cell) for own in cells for cell in own):
            rows = np.char.replace(cells, ",", ".").astype(float).T
            named = has_word(stem, {"emb", "embed", "embedding", "vec", "vector"})
            if (named or len(block) >= _EVIDENT_DIMENSIONS) and _is_embedding(stem, rows, True):
                found.append(block)
    return found[0] if len(found) == 1 else []


def numeric_columns(table: RawTable, columns: Sequence[int]) -> list[int]:
    """Those that hold numbers or truth values, and do not merely tell the rows apart."""
    found = []
    for column in columns:
        cells = filled(table.samples[column])
        numeric = 2 * sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in cells) > len(cells)
        truths = cells and set(map(str.lower, cells)) <= _TRUTH.keys()
        if truths or (numeric and not _counts_rows(table, column)):
            found.append(column)
    return found


def _counts_rows(table: RawTable, column: int) -> bool:
    cells, name = filled(table.samples[column]), table.names[column]
    words = name_words(name)
    if words and (words[-1] in ("id", "idx") or words in (["timestamp"], ["time"])):
        return True
    if not all(re.fullmatch(r"-?\d+(\.0+)?", cell) for cell in cells):
        return False
    if (
        is_named(name, _BOOKKEEPING)
        or words[:1] in (["unnamed"], ["index"])
        or (not name and not column and table.header)
    ):
        return True
    if len(set(cells)) < len(cells):
        return False
    start = [cell_text(cell) or "" for cell in column_of(table.rows[:100], column)]
    steps = np.diff([float(cell) for cell in start if is_number(cell)])
    counting = len(steps) > 2 and bool((steps == 1).all())
    return counting or bool(_BOOKKEEPING.intersection(words)) or (not column and len(cells) >= 30)


def _compact(values: NDArray[np.float64]) -> NDArray[Any]:
    """The same numbers in the smallest usual type that holds them exactly."""
    for kind in np.int8, np.uint8, np.float32:
        with np.errstate(invalid="ignore", over="ignore"):
            if np.array_equal(smaller := values.astype(kind), values):
                return smaller
    return values


def vectors_in(table: RawTable, columns: list[int], rows: Sequence[int]) -> NDArray[Any]:
    """These rows' vectors, from one column of lists or from columns of numbers."""
    if len(columns) == 1 and holds_lists(table, columns[0]):
        return stacked(table, columns[0], rows)
    take = itemgetter(*columns)
    try:
        values = np.array([take(table.rows[row]) for row in rows], np.float64).reshape(
            len(rows), len(columns)
        )
    except (ValueError, TypeError, IndexError):
        values = np.array([[_number(table, row, column) for column in columns] for row in rows])
    return _compact(values)


def stacked(table: RawTable, column: int, rows: Sequence[int]) -> NDArray[Any]:
    cells = column_of(table.rows, column)
    vectors: list[NDArray[Any]] = []
    for row in rows:
        if (vector := as_vector(cells[row])) is None:
            cut = isinstance(cells[row], str) and "..." in cells[row]
            fault = "was cut short by '...' when it was printed" if cut else "is no list of numbers"
            raise ValueError(
                f"{table.title(column)} {fault} in {table.place(row)}; save every row's whole vector"
            )
        if vectors and len(vector) != len(vectors[0]):
            raise ValueError(
                f"{table.title(column)} has {len(vector):,} numbers in {table.place(row)} but "
                f"{len(vectors[0]):,} in {table.place(rows[0])}; give all vectors one length"
            )
        vectors.append(vector)
    values = np.array(vectors)
    return _compact(values) if values.dtype == np.float64 else values


def _number(table: RawTable, row: int, column: int) -> float:
    [cell] = column_of([table.rows[row]], column)
    text = unicodedata.normalize("NFKC", cell_text(cell) or "").strip().lower().replace("−", "-")
    if not is_number(text := _TRUTH.get(text, text)):
        raise ValueError(
            f"{table.title(column)} is {f'{cell!r:.40}' if text else 'empty'} in {table.place(row)}; fill in "
            f"a number, or choose other columns with {option('vector_column')}"
        )
    return float(text.replace(",", "."))


def check_finite(vectors: Any, table: RawTable, rows: Sequence[int]) -> None:
    if vectors.dtype.kind == "f":
        # A row's sum is finite only if its numbers are, and needs no array of the matrix's size.
        with np.errstate(invalid="ignore"):
            sums = np.ravel(vectors.sum(axis=1, dtype=np.float64))
        if not (finite := np.isfinite(sums)).all():
            place = table.place(rows[int(finite.argmin())])
            raise ValueError(f"the vector of {place} holds NaN or infinity; drop that row or fill it in")
