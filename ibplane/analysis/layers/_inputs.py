"""A network's inputs, whose code length caps every layer's: I(X;T) <= H(X)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._samples import Samples, Texts, Vectors, as_array
from ibplane._types import Longs
from ibplane.estimators import Code, as_codes, ids_of, whole_numbers

_LONE_SHARE = 0.1  # of a column's values; if more than these occur only once, new values would keep coming
_MOST_STEPS = 2**16  # of an even grid; single precision cannot show that a finer one is even
_OFF_GRID = 0.02  # of a step, which is what rounding to single precision can add on the finest grid


def _matrix(given: Any) -> NDArray[Any]:
    """A row of numbers for each sample. Several arguments of a model stand side by side."""
    parts = list(given.values()) if isinstance(given, Mapping) else given
    if isinstance(given, Mapping) or (isinstance(given, tuple) and getattr(given[0], "ndim", 0) > 1):
        return np.hstack([_matrix(part) for part in parts])
    values = as_array(given)
    rows = values.reshape(len(values), -1)
    return rows if rows.dtype.kind in "biuf" else as_codes(rows if values.ndim > 1 else list(given)).values


def as_inputs(given: Any, rows: int) -> Samples:
    """Check a caller's inputs."""
    try:
        if sparse.issparse(given):
            samples: Samples = Vectors.of(given)
        else:
            samples = (
                Texts.of(given)
                if Texts.accepts(given) and not isinstance(given, Mapping)
                else Vectors.of(_matrix(given))
            )
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(
            f"cannot read the inputs ({error}); give texts, or an array with a row for each sample"
        ) from None
    if len(samples) != rows:
        raise ValueError(f"there are {len(samples)} inputs for {rows} labels; give one for each sample")
    return samples


def _levels(column: NDArray[Any], counted: Longs) -> Longs | None:
    """Whole numbers for values that recur in the counted rows or lie on an even grid, and otherwise None."""
    values, ranks = np.unique(column, return_inverse=True)
    if len(values) <= 2 or np.mean(np.bincount(ranks[counted]) == 1) <= _LONE_SHARE:
        return ranks
    offsets = values.astype(np.float64) - values[0]
    gaps = np.diff(offsets)
    if not 0 < offsets[-1] <= _MOST_STEPS * gaps.min():
        return None
    steps = np.append(0, np.cumsum(np.rint(gaps / gaps.min())))
    even = np.abs(offsets / offsets[-1] * steps[-1] - steps).max() < _OFF_GRID
    return steps.astype(np.int64)[ranks] if even else None


def _code_of_numbers(values: NDArray[Any], counted: Longs) -> Code | None:
    columns, bits = {}, 0.0
    for column in values.T:
        levels = _levels(column, counted)
        if levels is None and not whole_numbers(column):
            return None
        levels = column.astype(np.int64) if levels is None else levels
        # A column that only renames an earlier one, as the second of a one-hot pair does, adds nothing.
        if (pattern := ids_of(levels.view(np.uint64)).tobytes()) not in columns:
            columns[pattern] = levels
            bits += np.log2(float(levels.max()) - float(levels.min()) + 1)
    return Code(np.column_stack(list(columns.values())), None, float(bits))


def input_code(inputs: Samples, counted: Longs) -> Code | None:
    """The inputs as a discrete code, or None if they are continuous and so have no finite entropy.

    `counted` has one row of each sample, since a copy of a measurement does not make its value discrete.
    """
    values = inputs.plain()
    if sparse.issparse(values):
        if not whole_numbers(values.data):
            return None
        lows, highs = values.min(axis=0).toarray(), values.max(axis=0).toarray()
        return Code(values, None, float(np.log2(highs.astype(np.float64) - lows + 1).sum()))
    if isinstance(inputs, Texts):
        texts = np.array(values, object)
        if (codes := as_codes(texts)).strings is not None:
            return Code(texts)
        values = codes.values
    return _code_of_numbers(values, counted)
