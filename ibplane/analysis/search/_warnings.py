"""Warnings about figures that only more data can make sure."""

from collections.abc import Iterator

from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._result import ExactSearch

_FEW_QUERIES = 50
_ROWS_PER_COORDINATE = 2  # with fewer, principal axes miss much of a new vector
_FAR_GROWTH = 30  # the trend was checked at 10 times the documents


def search_warnings(
    collection: Collection, whole: ExactSearch, growth: float, *, fitted: bool
) -> Iterator[str]:
    n, width, n_queries = len(collection), collection.dimensions, len(collection.query_groups)
    if n_queries < _FEW_QUERIES:
        count = "is only 1 query" if n_queries == 1 else f"are only {n_queries} queries"
        yield f"there {count}, so the figures and their intervals are rough. Use at least {_FEW_QUERIES}."
    if fitted and n < _ROWS_PER_COORDINATE * min(width, 4096):
        yield f"{n:,} documents are few to fit a code of {width:,} coordinates on. Use more if you have them."
    if growth > _FAR_GROWTH:
        yield (
            f"the figures are for {growth:,.0f} times the documents that were measured, and may be off by "
            "more than their intervals. Measure on a tenth of the collection if you can."
        )
    if whole.ndcg == 0:
        yield (
            f"even exact search finds no relevant document among any query's first {TOP}, so its nDCG is 0 "
            "and the recommendation goes by recall. Check that the ids in the judgments match these rows."
        )
