"""Embeddings in a table: a column of lists of numbers, or numbered columns beside a text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane.datasets._clues import (
    VECTOR_NAMES,
    has_word,
    is_named,
    is_number,
)
from ibplane.datasets._table import RawTable, column_of

_EVIDENT_DIMENSIONS = 8  # fewer numbers beside a text are taken for an embedding only if they are named so
_TOKENS = {"token", "id", "mask", "offset", "indices", "position", "tag", "span", "label"}
_CHANCES = {"p", "prob", "proba", "probability", "probabilities", "logit", "score", "pred", "prediction"}
_BRACKETED = re.compile(
    r"\s*(?:array\(|tensor\()?[\[({]+\s*([-+\d.][^\[\](){}]*)[\])}]+(?:,\s*\w+=[\w.:'<>]+)*\)?\s*"
)
_TYPED = re.compile(r"(?:np\.|numpy\.|tensor|Decimal)\w*\('?([-+\w.]+)'?\)")  # as np.float32(0.5)
_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_BARE = re.compile(rf"\s*({_NUMBER}(?:[\s,;]++{_NUMBER}){{3,}}+)\s*")
_MOST_TOKENS = 16  # so few whole numbers may be a text of numbered tokens, or a row's labels


def as_vector(cell: Any) -> NDArray[Any] | None:
    """A list of numbers, also as a CSV file spells it; None for anything else."""
    if isinstance(cell, np.ndarray):
        return cell
    if isinstance(cell, str):
        match = _BRACKETED.fullmatch(_TYPED.sub(r"\1", cell) if "(" in cell else cell)
        if (
            not match
            and (match := _BARE.fullmatch(cell))
            and "." not in cell
            and len(cell.split()) <= _MOST_TOKENS
        ):
            return None
        cell = match and re.sub("[,;]", " ", match[1]).split()
    try:
        return np.array(cell, np.float64).ravel() if isinstance(cell, list) and cell else None
    except (ValueError, TypeError):
        return None


def _some_vectors(table: RawTable, column: int) -> list[NDArray[Any] | None]:
    return [as_vector(cell) for cell in column_of(table.sampled_rows[:50], column)]


def holds_lists(table: RawTable, column: int) -> bool:
    """Whether a column's cells are lists of numbers, or such lists that were cut short by "..."."""
    cells = column_of(table.sampled_rows[:50], column)
    bare = [
        len(cell.replace(",", " ").split())
        for cell in cells
        if isinstance(cell, str) and _BARE.fullmatch(cell)
    ]
    if bare and (len(set(bare)) > 2 or is_named(table.names[column], {"text"})):
        return False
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


def stacked(table: RawTable, column: int, rows: Sequence[int]) -> NDArray[Any]:
    from ibplane._samples import compact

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
    return compact(values) if values.dtype == np.float64 else values
