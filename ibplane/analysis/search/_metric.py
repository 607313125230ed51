"""Each metric rewritten as a dot product, which is accurate in single precision."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ibplane._types import Floats, Singles
from ibplane.schemes import MetricName, lengths_of, unit_rows

_LARGEST = 1e15  # of a coordinate, so that no score overflows


def doubles(values: Any) -> Floats:
    """A dense copy."""
    return np.array(values.toarray() if sparse.issparse(values) else values, np.float64)


@dataclass(frozen=True, eq=False)
class Metric:
    """`queries(q) @ documents(x).T` ranks the documents as the metric does.

    Moving or scaling all documents alike changes no ranking. They are therefore centred and scaled, so that
    rounding does not hide their differences. The nearest document by Euclidean distance is the one with the
    largest q.x - |x|²/2, which is a dot product with one more column.
    """

    name: MetricName
    to_unit_length: bool  # whether every document, original or decoded, is first scaled to length 1
    centre: Floats
    spread: float

    @classmethod
    def fitted(cls, name: MetricName, sample: Any, unit_vectors: bool) -> Self:
        """The median keeps an outlier from setting the scale."""
        rows, to_unit_length = doubles(sample), name == "cosine" or unit_vectors
        if to_unit_length:
            rows = unit_rows(rows)
        centre = np.median(rows, axis=0)
        return cls(name, to_unit_length, centre, float(np.median(lengths_of(rows - centre))) or 1.0)

    def _centred(self, rows: Floats) -> Floats:
        rows -= self.centre
        rows /= self.spread
        return rows.clip(-_LARGEST, _LARGEST, out=rows)

    def documents(self, values: Any) -> Singles:
        rows = doubles(values)
        if self.to_unit_length:
            rows = unit_rows(rows)
        rows = self._centred(rows)
        if self.name == "euclidean":
            rows = np.column_stack([rows, -(lengths_of(rows) ** 2) / 2])
        return rows.astype(np.float32)

    def queries(self, values: Any) -> Singles:
        """Queries are scaled to unit length, so that one tolerance for ties suits the scores of all."""
        rows = doubles(values)
        if self.name == "euclidean":
            rows = np.column_stack([self._centred(rows), np.ones(len(rows))])
        return unit_rows(rows).astype(np.float32)
