"""Warnings about a collection whose figures could mislead."""

from collections.abc import Iterator

from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._result import ExactSearch

_FEW_QUERIES = 50
_FEW_DOCUMENTS = 100  # chance alone then finds a tenth of the nearest ten
_ROWS_PER_COORDINATE = 2  # with fewer, principal axes miss much of a new vector


def search_warnings(collection: Collection, whole: ExactSearch, rescore: int | None) -> Iterator[str]:
    n, width, n_queries = len(collection), collection.values.shape[1], len(collection.queries)
    if (copies := len(collection.document_of) - collection.distinct) > 0:
        yield (
            f"{copies:,} of the documents {'is a duplicate' if copies == 1 else 'are duplicates'}, with the "
            "same vector as an earlier one. "
            "Recall counts each distinct vector once, so the copies do not change it."
            + ("" if whole.ndcg is None else " In nDCG each copy takes a place, with the copies' mean grade.")
        )
    if collection.queries_among_documents:
        yield (
            f"{collection.queries_among_documents:,} of the queries are documents too. Each easily finds "
            "itself, so recall is too high. Give other queries, or give none and some documents will be "
            "held out as queries."
        )
    if n_queries < _FEW_QUERIES:
        yield (
            f"there {'is only 1 query' if n_queries == 1 else f'are only {n_queries} queries'}, so the "
            f"figures and their intervals are rough. Use at least {_FEW_QUERIES}."
        )
    if (shown := rescore or TOP) * _FEW_DOCUMENTS > n * TOP:
        yield (
            f"each query takes the best {min(shown, n):,} of only {n:,} documents, so even a useless code "
            f"has a recall of {min(shown / n, 1):.2f}. A larger collection would score lower, so measure "
            "on as many documents as you will search."
        )
    if n < _ROWS_PER_COORDINATE * min(width, 4096):
        yield (
            f"{n:,} documents are few to fit a code of {width:,} coordinates on, so the schemes and the "
            "Gaussian limit score lower than they could. Use more documents if you have them."
        )
    if whole.ndcg == 0:
        yield (
            f"even exact search finds no relevant document among any query's first {TOP}, so its nDCG is 0 "
            "and the recommendation goes by recall. Check that the ids in the judgments match these rows."
        )
