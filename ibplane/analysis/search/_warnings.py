"""What in a collection makes its figures less sure than they look."""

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
            f"an earlier vector is repeated by {copies:,} of the documents. Recall counts each vector once"
            + ("" if whole.ndcg is None else "; in nDCG, copies take a place each and share their mean grade")
        )
    if collection.queries_among_documents:
        yield (
            f"{collection.queries_among_documents:,} of the queries are documents too, and each finds "
            "itself, which raises recall; give other queries, or none to have some documents held out"
        )
    if n_queries < _FEW_QUERIES:
        yield f"there are only {n_queries} queries, so the figures and their intervals are rough; give more"
    if (shown := rescore or TOP) * _FEW_DOCUMENTS > n * TOP:
        yield (
            f"each query takes the best {min(shown, n):,} of only {n:,} documents, so even a useless code "
            f"has a recall of {min(shown / n, 1):.2f}; a larger collection would score lower"
        )
    if n < _ROWS_PER_COORDINATE * min(width, 4096):
        yield (
            f"{n:,} documents are few to fit a code of {width:,} coordinates on, so the schemes and the "
            "limit score lower than they would if fitted on more"
        )
    if whole.ndcg == 0:
        yield (
            f"exact search has no relevant document among any query's first {TOP}, so the answer goes by "
            "recall; check that the judgments' ids are those of these rows"
        )
