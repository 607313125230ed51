"""Discrete codes in one form, whatever array they came in."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._samples import is_missing
from ibplane._slices import slices
from ibplane._types import Longs
from ibplane.estimators.codes._spelling import spell

Hashes = NDArray[np.uint64]

_BLOCK_CELLS = 2**18
_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@dataclass(frozen=True, eq=False)
class Code:
    """What a scheme's `encode` may return in place of a bare array, to say more of its code.

    Parameters
    ----------
    values : array of shape (n,), or dense or sparse whole numbers of shape (n, k)
        The code itself: categories, ordered levels, packed bits, bytes or strings.
    vectors : array of shape (n, d), optional
        What each code decodes to, such as a quantiser's reconstruction. It must depend on the code alone.
    stored_bits : float, optional
        The bits that one code takes on disk, which cap its complexity.

    Examples
    --------
    >>> signs = np.array([[0, 1], [1, 1]])
    >>> Code(signs, vectors=2.0 * signs - 1, stored_bits=2).stored_bits
    2
    """

    values: Any
    vectors: Any = None
    stored_bits: float | None = None

    def __post_init__(self) -> None:
        bits = self.stored_bits
        if bits is not None and not (isinstance(bits, Real) and 0 <= float(bits) < math.inf):
            raise ValueError(
                f"stored_bits must be one number, 0 or more: the bits of a code, not {bits!r:.60}"
            )
        rows = _row_count(self.values, "values")
        if self.vectors is not None and (given := _row_count(self.vectors, "vectors")) != rows:
            raise ValueError(f"there are {given} vectors for {rows} codes; give one for each")


@dataclass(frozen=True, eq=False)
class Codes:
    """Codes as the estimators read them."""

    values: Any  # whole numbers of shape (n, k): an array, or CSR without stored zeros
    hashes: Hashes  # equal exactly where the codes are
    strings: list[bytes] | None = None  # the distinct codes, if they are strings of unequal lengths
    vectors: Any = None
    stored_bits: float | None = None
    ordered: bool = False  # each column is known to be a level, so no other reading is tried

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def ids(self) -> Longs:
        """From 0 in the order of first appearance, equal exactly where the codes are."""
        return ids_of(self.hashes)

    def take(self, rows: Longs | slice) -> "Codes":
        vectors = None if self.vectors is None else self.vectors[rows]
        taken = Codes(self.values[rows], self.hashes[rows], None, vectors, self.stored_bits, self.ordered)
        if isinstance(rows, slice) and rows.start is rows.step is None and "ids" in vars(self):
            vars(taken)["ids"] = self.ids[rows]  # the first rows keep their numbers
        return taken


def _row_count(rows: Any, name: str) -> int:
    shape = getattr(rows, "shape", None)
    if shape == () or isinstance(rows, str | bytes) or not (shape or hasattr(rows, "__len__")):
        raise ValueError(
            f"a code's {name} must have one entry for each sample, not be a {type(rows).__name__}"
        )
    return shape[0] if shape else len(rows)


def whole_numbers(values: NDArray[Any]) -> bool:
    if values.dtype.kind != "f":
        return values.dtype.kind in "biu"
    return bool(((np.abs(values) < np.float64(2**53)) & (values == np.round(values))).all())


def _scrambled(words: Hashes) -> Hashes:
    """SplitMix64's output function, in place."""
    for shift, odd in zip((30, 27), _ODD[1:], strict=True):
        words ^= words >> np.uint64(shift)
        words *= odd
    words ^= words >> np.uint64(31)
    return words


def row_hashes(values: Any) -> Hashes:
    """A number for each row of whole numbers, equal for equal rows whatever the type or format of the array.

    Sparse input must be CSR. The hash is a sum with a random factor for each column, so that two rows of
    bits share it with probability about 2**-63.
    """
    values = values[:, None] if values.ndim == 1 else values
    (n, width), hashes = values.shape, np.empty(values.shape[0], np.uint64)
    keys = _scrambled(np.arange(1, width + 1, dtype=np.uint64) * _ODD[0]) | np.uint64(1)
    for rows in slices(n, _BLOCK_CELLS * n // max(values.size, 1) + 1):
        if sparse.issparse(values):
            starts = values.indptr[rows.start : rows.stop + 1]
            cells = np.s_[starts[0] : starts[-1]]
            sums = np.cumsum(_words(values.data[cells]) * keys[values.indices[cells]])
            hashes[rows] = np.diff(np.append(np.uint64(0), sums)[starts - starts[0]])
        else:
            hashes[rows] = np.einsum("nk,k->n", _words(values[rows]), keys)
    return hashes


def _words(numbers: NDArray[Any]) -> Hashes:
    """0 stays 0. Large numbers are scrambled, or their factors of 2 could make sums collide."""
    words = numbers.astype(np.int64).view(np.uint64)
    if numbers.itemsize > 2 and (wide := words + np.uint64(2**16) > 2**17).any():
        words[wide] = _scrambled(words[wide])
    return words


def ids_of(hashes: Hashes) -> Longs:
    """Number equal values alike, from 0 in the order of first appearance."""
    distinct, ids = np.unique(hashes, return_inverse=True)
    firsts = np.full(len(distinct), len(ids))
    np.minimum.at(firsts, ids, np.arange(len(ids)))
    return (np.cumsum(np.bincount(firsts))[firsts] - 1)[ids]


def _integers(values: NDArray[Any]) -> NDArray[Any]:
    if whole_numbers(values):
        if values.dtype.kind != "f":
            return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder())
        return values.astype(np.int16 if np.abs(values).max(initial=0) < 2**15 else np.int64)
    if values.dtype.kind == "f" and np.isfinite(values).all() and (values == np.round(values)).all():
        raise ValueError("codes beyond 2**53 have lost digits as floats; give them as integers or bytes")
    raise ValueError("codes must be whole numbers, without NaN; quantise continuous vectors first")


def _of_objects(objects: list[Any]) -> Codes:
    index: dict[Any, int] = {}
    try:
        ids = np.array([index.setdefault(_hashable(one), len(index)) for one in objects], np.int64)
    except TypeError as error:
        raise ValueError(f"codes must be numbers, strings or other hashable values ({error})") from None
    cells = [cell for one in index for cell in (one if isinstance(one, tuple) else (one,))]
    if any(map(is_missing, index)):
        raise ValueError("codes hold NaN or None; drop those rows")
    if all(isinstance(cell, Real) for cell in cells):
        _integers(np.array([cell for cell in cells if isinstance(cell, float | np.floating)]))
    rows, strings = spell(list(index), lambda rows: ids_of(row_hashes(rows))[-1] == len(index) - 1)
    return Codes(rows[ids], ids.astype(np.uint64), strings)


def _hashable(code: Any) -> Any:
    if isinstance(code, list | np.ndarray):
        return tuple(code.tolist() if isinstance(code, np.ndarray) else code)
    return bytes(code) if isinstance(code, bytearray | memoryview) else code


def _as_array(codes: Any) -> NDArray[Any]:
    """NumPy would drop a string's trailing zero bytes, and round a mix of large integers to floats."""
    if hasattr(codes, "dtype") or hasattr(codes, "__array__") or not hasattr(codes, "__len__"):
        return np.asarray(codes)
    if not isinstance(next(iter(codes), None), str | bytes):
        try:
            array = np.asarray(codes)
            if array.ndim == 0 or array.dtype.kind in "biu" or whole_numbers(array):
                return array
        except ValueError:  # rows of unequal lengths
            pass
    return np.asarray(codes) if isinstance(codes, str | bytes) else np.fromiter(codes, object, len(codes))


def _checked_vectors(vectors: Any) -> Any:
    values = sparse.csr_matrix(vectors) if sparse.issparse(vectors) else np.asarray(vectors)
    values = values[:, None] if values.ndim == 1 else values
    cells: Any = values.data if sparse.issparse(values) else values
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise ValueError(
            f"a code's vectors must be numbers of shape (n, d), not {values.dtype} {values.shape}"
        )
    if not np.isfinite([cells.min(initial=0), cells.max(initial=0)]).all():
        raise ValueError("a code's vectors hold NaN or infinity; replace those values")
    return values


def as_codes(codes: Any) -> Codes:
    """Read a `Code`, one value for each sample, or a dense or sparse row of whole numbers for each."""
    if isinstance(codes, Codes):
        return codes
    if isinstance(codes, Code):
        vectors = None if codes.vectors is None else _checked_vectors(codes.vectors)
        return replace(as_codes(codes.values), vectors=vectors, stored_bits=codes.stored_bits)
    values = codes if sparse.issparse(codes) else _as_array(codes)
    if values.ndim not in (1, 2):
        raise ValueError(f"codes must be one value or one row a sample, not an array of shape {values.shape}")
    if values.shape[0] == 0:
        raise ValueError("there are no codes")
    if values.dtype.kind in "OSUTV":
        return _of_objects(values.tolist())
    values = values.astype(np.int64) if values.dtype.kind in "mM" else values
    values = values.reshape(-1, 1) if values.ndim == 1 else values
    if sparse.issparse(values):
        values = sparse.csr_matrix(values)
        if not (values.has_canonical_format and values.data.all()):
            values = values.copy()
            values.sum_duplicates()
            values.eliminate_zeros()
        # This rebinds our own matrix's array, and leaves the caller's alone.
        values.data = np.ones(values.nnz, bool) if (values.data == 1).all() else _integers(values.data)
    else:
        values = _integers(values)
    return Codes(values, row_hashes(values))
