"""The nearest documents, found from their packed codes a block at a time."""

import numbers
from typing import Any

import numpy as np

from ibplane._types import Floats, Longs
from ibplane.schemes._packing import unpack
from ibplane.schemes.vectors._nearest import Nearest
from ibplane.schemes.vectors._products import MetricName, Products, check_metric, lengths_of
from ibplane.schemes.vectors._projection import Projection, dense
from ibplane.schemes.vectors._quantisers import Bytes, Projected, VectorScheme
from ibplane.schemes.vectors._trellis import TrellisTable
from ibplane.schemes.vectors._trellis_scan import shortlist

_BLOCK_CELLS = 2**19  # the most decoded coordinates that are in memory at once
_SCAN_ROWS = 2**18
# With more queries or fewer documents, decoding every code costs less than making a shortlist for each query.
_FEW_QUERIES, _FEW_DOCUMENTS = 16, 2000


def search_packed(
    scheme: VectorScheme, size: int, packed: Bytes, queries: Any, k: int, metric: MetricName
) -> tuple[Floats, Longs]:
    """What `Encoder.search` gives, for checked codes and a matrix of queries."""
    check_metric(metric)
    if not isinstance(k, numbers.Integral) or k < 1:
        raise ValueError(f"k must be a whole number of at least 1, not {k!r}")
    if not len(packed):
        raise ValueError("there are no codes to search; give those that pack made of the documents")
    queries = np.asarray(dense(queries), np.float64)
    projection, quantiser = Projection(np.zeros(queries.shape[1]), 1.0), None
    if isinstance(scheme, Projected):
        projection, quantiser = scheme.plans[size]
    products = Products(projection, queries, metric, projection.unit)
    listed = None
    if isinstance(quantiser, TrellisTable) and len(queries) <= _FEW_QUERIES and len(packed) > _FEW_DOCUMENTS:
        lists = [
            first + shortlist(quantiser, packed[first : first + _SCAN_ROWS], products, query, k)
            for first in range(0, len(packed), _SCAN_ROWS)
            for query in products.queries
        ]
        listed = np.unique(np.concatenate(lists))
        packed = packed[listed]
    nearest = Nearest(len(queries), min(k, len(packed)))
    bits, step = scheme.field_bits(size), _BLOCK_CELLS // projection.width + 1
    for first in range(0, len(packed), step):
        codes = unpack(packed[first : first + step], bits)
        if quantiser is None:
            coordinates = scheme.reconstruct(codes, size, projection.width)
        else:
            coordinates = quantiser.decode(codes, projection.width)
        nearest.add(products.queries, products.documents(coordinates))
    scores, rows = nearest.ranking()
    rows = rows if listed is None else listed[rows]
    if metric == "euclidean":
        return np.sqrt(-2.0 * scores.clip(max=0), dtype=np.float64) * projection.unit, rows
    if metric == "dot":
        return scores * lengths_of(queries)[:, None] * projection.unit, rows
    return scores.astype(np.float64), rows
