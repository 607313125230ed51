"""What is searched: the distinct documents in a random order, and the queries."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Floats, Longs, Singles
from ibplane.analysis.search._metric import Metric, MetricName, doubles, lengths_of

TOP = 10  # the results of a query that are scored
_HELD_OUT_QUERIES = 1000  # at most; they give a recall to about a point either way
_HELD_OUT_SHARE = 0.2
_FIT_ROWS = 20_000  # as many as the built-in schemes use
_FEW_DOCUMENTS = 8000  # with fewer, half of them would fit a scheme clearly worse than all do
_UNIT_TOLERANCE = 1e-3  # of a length; half precision stays within it
_BLOCK_CELLS = 2**20


def _lengths(values: Any) -> Floats:
    step = _BLOCK_CELLS // values.shape[1] + 1
    starts = range(0, values.shape[0], step)
    return np.concatenate([lengths_of(doubles(values[first : first + step])) for first in starts])


def _refuse_zeros(lengths: Floats, what: str, cause: str, remedy: str) -> None:
    if len(zeros := np.flatnonzero(lengths == 0)):
        more = f", as are {len(zeros) - 1:,} more" * (len(zeros) > 1)
        raise ValueError(f"row {zeros[0] + 1:,} of the {what} is a zero vector{more}; {cause}, so {remedy}")


def _keys(vectors: Vectors) -> Any:
    return np.array(Vectors(vectors.values).keys(), "S16")  # a new object, which does not hold on to them


def _check_counts(n_documents: int, n_distinct: int, has_queries: bool) -> None:
    count = f"{n_documents:,} documents" + f", of which {n_distinct:,} are distinct" * (
        n_distinct < n_documents
    )
    if n_distinct < TOP:
        raise ValueError(f"there are only {count}; recall@{TOP} needs at least {TOP} documents, so give more")
    if n_distinct == TOP and not has_queries:
        raise ValueError(f"there are only {count}, so none can be held out as a query; give queries, or more")


@dataclass(frozen=True, kw_only=True, eq=False)
class Collection:
    """Equal vectors are one document here, so that copies neither fill a query's results nor cross folds.

    The documents' order depends on their content and the seed alone. It deals the folds and breaks ties.
    """

    values: Any  # the caller's array, which may be too large to copy
    rows: Longs  # where each document is in it
    document_of: Longs  # for each of its rows; negative for those held out as queries
    metric: Metric
    normalize: bool  # whether the vectors are scaled to unit length before they are coded
    queries: Singles  # as the metric takes them
    query_units: Longs  # equal for equal queries
    queries_among_documents: int
    digest: str

    @classmethod
    def of(
        cls, documents: Vectors, queries: Vectors | None, metric: MetricName, rng: np.random.Generator
    ) -> Self:
        if queries is not None and queries.dimensions != documents.dimensions:
            raise ValueError(
                f"the queries have {queries.dimensions:,} coordinates and the documents "
                f"{documents.dimensions:,}; embed both with the same model"
            )
        lengths = _lengths(documents.values)
        if metric == "cosine":
            _refuse_zeros(lengths, "documents", "it has no cosine", "drop it or choose another metric")
        if queries is not None and metric != "euclidean":
            _refuse_zeros(_lengths(queries.values), "queries", "all documents tie for it", "drop it")
        keys, first_rows, key_of = np.unique(_keys(documents), return_index=True, return_inverse=True)
        _check_counts(len(documents), len(keys), queries is not None)
        order, held_out = rng.permutation(len(keys)), 0
        if queries is None:
            held_out = min(_HELD_OUT_QUERIES, int(_HELD_OUT_SHARE * len(keys)), len(keys) - TOP)
            queries = documents.take(first_rows[order[:held_out]])
        rows, query_keys = first_rows[order[held_out:]], _keys(queries)
        unit_vectors = bool(np.abs(lengths - 1).max() < _UNIT_TOLERANCE)
        fitted = Metric.fitted(metric, documents.values[rows[:_HELD_OUT_QUERIES]], unit_vectors)
        return cls(
            values=documents.values,
            rows=rows,
            document_of=(np.argsort(order) - held_out)[key_of],
            metric=fitted,
            normalize=metric == "cosine" and not unit_vectors,
            queries=fitted.queries(queries.values),
            query_units=np.unique(query_keys, return_inverse=True)[1],
            queries_among_documents=0 if held_out else int(np.isin(query_keys, keys).sum()),
            digest=hashlib.sha256(keys[key_of].tobytes() + b"/" + query_keys.tobytes()).hexdigest(),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def distinct(self) -> int:
        """With those held out as queries."""
        return int(np.ptp(self.document_of)) + 1

    def take(self, documents: Longs) -> Vectors:
        """As a scheme gets them."""
        values = self.values[self.rows[documents]]
        if self.normalize:
            from sklearn.preprocessing import normalize  # as `Encoder` does; late, as it is slow to load

            values = normalize(values)
        return Vectors(values)

    def exact(self, documents: Longs) -> Singles:
        """As the metric takes them."""
        return self.metric.documents(self.values[self.rows[documents]])

    def blocks(self, documents: Longs) -> Iterator[Longs]:
        step = _BLOCK_CELLS // self.values.shape[1] + 1
        return (documents[first : first + step] for first in range(0, len(documents), step))

    def folds(self) -> Iterator[tuple[Longs, Longs]]:
        """Documents to fit a scheme on, and others for it to code. Those run through all, in order."""
        every, count = np.arange(len(self)), 5 if len(self) < _FEW_DOCUMENTS else 2
        for start, stop in pairwise(np.arange(count + 1) * len(self) // count):
            yield np.concatenate([every[stop:], every[:start]])[:_FIT_ROWS], every[start:stop]

    def exact_scores(self, documents: Longs) -> Floats:
        """Of some documents for each query, by the original vectors."""
        flat, scores = documents.ravel(), []
        for pairs in self.blocks(np.arange(len(flat))):
            queries = self.queries[pairs // documents.shape[1]]
            scores.append(np.einsum("ij,ij->i", queries, self.exact(flat[pairs]), dtype=np.float64))
        return np.concatenate(scores).reshape(documents.shape)
