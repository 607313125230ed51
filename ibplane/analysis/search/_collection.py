"""What is searched: the distinct documents in a random order, and the queries."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Floats, Longs
from ibplane.analysis.search._metric import Metric, doubles
from ibplane.schemes import MetricName, Products, lengths_of

TOP = 10  # the results of a query that are scored
_HELD_OUT_QUERIES = 1000  # at most; with this many, a recall's 95% interval is about 0.01 either way
# With this many, the change that is predicted for 10 times the documents is within 0.015.
_TREND_QUERIES = 4000
_SAMPLE_ROWS = 1000  # enough to find the centre and the spread of the documents
_HELD_OUT_SHARE = 0.2
_FIT_ROWS = 20_000  # as many as the built-in schemes use
# Below this many documents there are five folds and not two, as half of them are too few to fit a scheme on.
_FEW_DOCUMENTS = 8000
_UNIT_TOLERANCE = 1e-3  # a unit vector that was stored in half precision has a length this close to 1
_BLOCK_CELLS = 2**20


def _lengths(values: Any) -> Floats:
    step = _BLOCK_CELLS // values.shape[1] + 1
    starts = range(0, values.shape[0], step)
    return np.concatenate([lengths_of(doubles(values[first : first + step])) for first in starts])


def _refuse_zeros(lengths: Floats, what: str, cause: str, remedy: str) -> None:
    if len(zeros := np.flatnonzero(lengths == 0)):
        more = f", as are {len(zeros) - 1:,} more" if len(zeros) > 1 else ""
        raise ValueError(f"row {zeros[0] + 1:,} of the {what} is a zero vector{more}, and {cause}; {remedy}")


def _keys(vectors: Vectors) -> Any:
    """A hash of each row. A `Vectors` object caches its hashes, so a temporary one saves memory."""
    return np.array(Vectors(vectors.values).keys(), "S16")


def _check_counts(n_documents: int, n_distinct: int, has_queries: bool) -> None:
    count = f"{n_documents:,} documents"
    if n_distinct < n_documents:
        count += f", of which {n_distinct:,} are distinct"
    if n_distinct < TOP:
        raise ValueError(f"there are only {count}; recall@{TOP} needs at least {TOP} documents, so give more")
    if n_distinct == TOP and not has_queries:
        raise ValueError(
            f"there are only {count}, so none can be held out as a query; give queries, or more documents"
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Collection:
    """The distinct documents and the queries.

    Equal vectors count as one document. Otherwise copies could fill a query's ten results, and a scheme could
    be fitted on one copy and scored on another.

    The documents are numbered in a random order, which depends only on their content and the seed. That
    order assigns them to folds, and breaks ties between equal scores.
    """

    values: Any  # the caller's array, which may be too large to copy
    rows: Longs  # the row of `values` that holds each document
    document_of: Longs  # the document in each row of `values`; negative if it is held out as a query
    metric: Metric
    normalize: bool  # whether the vectors are scaled to unit length before they are coded
    queries: Floats  # those that were asked, which have `query_groups`, and then any for the trend
    query_groups: Longs  # equal queries share a group, which the bootstrap draws as one
    equal_documents: Longs  # for each query, the document with the same vector or text, or -1
    digest: str  # identifies the documents and queries, for resuming

    @classmethod
    def of(
        cls,
        documents: Vectors,
        queries: Vectors | None,
        metric: MetricName,
        rng: np.random.Generator,
        equal_rows: Longs | None,
    ) -> Self:
        """`equal_rows` has, for each query, a row of the documents that was made of the same text, or -1."""
        if queries is not None and queries.dimensions != documents.dimensions:
            raise ValueError(
                f"the queries have {queries.dimensions:,} coordinates and the documents "
                f"{documents.dimensions:,}; embed both with the same model"
            )
        lengths = _lengths(documents.values)
        if metric == "cosine":
            _refuse_zeros(
                lengths,
                "documents",
                "the cosine with such a vector is not defined",
                "remove such rows, or choose another metric",
            )
        if queries is not None and metric != "euclidean":
            _refuse_zeros(
                _lengths(queries.values), "queries", "all documents tie for such a query", "remove such rows"
            )
        keys, first_rows, key_of = np.unique(_keys(documents), return_index=True, return_inverse=True)
        _check_counts(len(documents), len(keys), queries is not None)
        order, held_out = rng.permutation(len(keys)), 0
        if queries is None:
            held_out = min(_HELD_OUT_QUERIES, int(_HELD_OUT_SHARE * len(keys)), len(keys) - TOP)
            queries = documents.take(first_rows[order[:held_out]])
        rows, query_keys = first_rows[order[held_out:]], _keys(queries)
        unit_vectors = bool(np.abs(lengths - 1).max() < _UNIT_TOLERANCE)
        fitted = Metric.fitted(metric, documents.values[rows[:_SAMPLE_ROWS]], unit_vectors)
        document_of_key = np.argsort(order) - held_out
        places = np.searchsorted(keys, query_keys) % len(keys)
        equal = np.where(keys[places] == query_keys, document_of_key[places], -1).clip(min=-1)
        if equal_rows is not None:
            equal = np.where(equal_rows >= 0, document_of_key[key_of[equal_rows]], equal)
        return cls(
            values=documents.values,
            rows=rows,
            document_of=document_of_key[key_of],
            metric=fitted,
            normalize=metric == "cosine" and not unit_vectors,
            queries=doubles(queries.values),
            query_groups=np.unique(query_keys, return_inverse=True)[1],
            equal_documents=equal,
            digest=hashlib.sha256(keys[key_of].tobytes() + b"/" + query_keys.tobytes()).hexdigest(),
        )

    def with_trend_queries(self) -> Self:
        """Let documents serve as further queries, if they are as near to the others as the queries are."""
        count = len(self.queries) * (min(_TREND_QUERIES, len(self) // 2) // len(self.queries) - 1)
        if count < 1:
            return self
        extra, others = len(self) - 1 - np.arange(count), np.arange(min(_SAMPLE_ROWS, len(self) // 2))
        both = replace(
            self,
            queries=np.vstack([self.queries, doubles(self.originals(extra))]),
            equal_documents=np.append(self.equal_documents, extra),
        )
        scores = self.metric.queries(both.queries) @ self.metric.documents(self.originals(others)).T
        nearest = np.where(both.equal_documents[:, None] == others, -np.inf, scores).max(axis=1)
        asked, added = np.split(nearest, [len(self.queries)])
        error = nearest.std() * np.sqrt(1 / len(asked) + 1 / len(added))
        return both if abs(asked.mean() - added.mean()) <= 3 * error else self

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def dimensions(self) -> int:
        return self.values.shape[1]

    @property
    def sample(self) -> Any:
        return self.values[self.rows[:_SAMPLE_ROWS]]

    def originals(self, documents: Longs) -> Any:
        return self.values[self.rows[documents]]

    def take(self, documents: Longs) -> Vectors:
        """The vectors of these documents, as a scheme is given them."""
        values = self.originals(documents)
        if self.normalize:
            from sklearn.preprocessing import normalize  # as `Encoder` does; late, as it is slow to load

            values = normalize(values)
        return Vectors(values)

    def products(self, projection: Any) -> Products:
        """What scores coordinates in this projection. Unit vectors are scaled back to unit length."""
        metric = "cosine" if self.metric.to_unit_length else self.metric.name
        return Products(projection, self.queries, metric, self.metric.spread)

    def blocks(self, documents: Longs) -> Iterator[Longs]:
        step = _BLOCK_CELLS // self.dimensions + 1
        return (documents[first : first + step] for first in range(0, len(documents), step))

    @cached_property
    def folds(self) -> list[tuple[Vectors, Longs]]:
        """Pairs of vectors to fit a scheme on and other documents to encode. Each is encoded once, in order.

        The vectors are kept, so that all schemes share the work of finding their principal axes.
        """
        every, count = np.arange(len(self)), 5 if len(self) < _FEW_DOCUMENTS else 2
        return [
            (self.take(np.concatenate([every[stop:], every[:start]])[:_FIT_ROWS]), every[start:stop])
            for start, stop in pairwise(np.arange(count + 1) * len(self) // count)
        ]
