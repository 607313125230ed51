"""Rows of numbers as samples: embeddings or features, dense or sparse."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy

from ibplane._samples._near_copies import families_of, vector_families
from ibplane._samples._protocol import Samples
from ibplane._samples._scales import unlike_scale_warnings
from ibplane._samples._shifts import shifted_columns
from ibplane._types import Longs


class Vectors(Samples):
    """`values` is a finite array or CSR matrix of shape (n, d). It may be the caller's: never write to it."""

    kind = "vectors"
    noun = "vector"
    variable = "X"
    numeric = True

    def __init__(self, values: Any) -> None:
        self.values = values

    @classmethod
    def accepts(cls, given: Any) -> bool:
        return True

    @classmethod
    def of(cls, given: Any) -> "Vectors":
        return as_vectors(given)

    @classmethod
    def joined(cls, parts: Sequence["Vectors"]) -> "Vectors":
        blocks = [part.values for part in parts]
        return cls(
            scipy.sparse.vstack(blocks, "csr")
            if any(map(scipy.sparse.issparse, blocks))
            else np.vstack(blocks)
        )

    @property
    def dimensions(self) -> int:
        return self.values.shape[1]

    def __len__(self) -> int:
        return self.values.shape[0]

    def take(self, rows: Longs) -> "Vectors":
        return Vectors(self.values[rows])

    def plain(self) -> Any:
        return self.values

    def _rows(self) -> Iterator[bytes]:
        """The same bytes for the same numbers, whatever their type; adding 0 turns -0.0 into 0.0."""
        if not scipy.sparse.issparse(self.values):
            return ((row.astype(np.float64) + 0.0).tobytes() for row in self.values)
        columns, entries = self.values.indices.astype(np.int64), self.values.data.astype(np.float64)
        return (columns[a:b].tobytes() + entries[a:b].tobytes() for a, b in pairwise(self.values.indptr))

    def keys(self) -> list[bytes]:
        return self.shared("keys", lambda: [hashlib.sha256(row).digest()[:16] for row in self._rows()])

    def near_copies(self) -> Longs:
        values = self.values
        return families_of(
            self, lambda rows: vector_families(values if len(rows) == len(self) else values[rows])
        )

    def warnings(self) -> Iterator[str]:
        if not scipy.sparse.issparse(self.values):  # counts and their like have long tails and one unit
            yield from unlike_scale_warnings(self.values)

    def shift(self, later: Self) -> str | None:
        return shifted_columns(self.values, later.values)

    def content(self) -> Iterator[bytes]:
        yield f"{self.values.shape} {self.values.dtype}".encode()
        yield from self.keys()


def as_array(given: Any) -> Any:
    """A tensor, a frame or nested lists as a NumPy array of any shape."""
    if hasattr(given, "detach"):  # a tensor, which may track gradients or have a type that NumPy lacks
        given = given.detach().cpu()
        return (given.float() if "bfloat" in str(given.dtype) else given).numpy()
    array = np.asarray(given if hasattr(given, "__array__") else list(given))
    # Objects are a column of lists, or a frame whose columns differ in type.
    return np.array(array.tolist()) if array.dtype.kind == "O" else array


def as_vectors(given: Any) -> Vectors:
    """Check a caller's numbers: an array, a sparse matrix, a tensor, a data frame or a column of lists."""
    if isinstance(given, Vectors):
        return given
    if scipy.sparse.issparse(given):
        values = scipy.sparse.csr_matrix(given, copy=True)
        values.sum_duplicates()
        values.eliminate_zeros()
    else:
        try:
            values = as_array(given)
        except (TypeError, ValueError):
            raise ValueError(
                "the vectors must be rows of numbers, all of one length, with none missing"
            ) from None
    if values.dtype.kind not in "biuf":
        raise ValueError(
            "the vectors hold text or missing values; give numeric columns alone, or one column of texts"
        )
    if values.ndim != 2 or 0 in values.shape:
        raise ValueError(
            f"the vectors have shape {values.shape}; give a row of numbers for each sample, of shape (n, d), "
            "as by X.reshape(len(X), -1)"
        )
    if values.dtype.kind == "f":
        values = values.astype(np.float32) if values.dtype == np.float16 else values
        finite = (
            np.isfinite(values.data) if scipy.sparse.issparse(values) else np.isfinite(values).all(axis=1)
        )
        if not finite.all():
            row = values.tocoo().row[finite.argmin()] if scipy.sparse.issparse(values) else finite.argmin()
            raise ValueError(f"row {row + 1} of the vectors holds NaN or infinity; drop it or fill it in")
    return Vectors(values)
