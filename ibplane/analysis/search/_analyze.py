"""`analyze_search`: check the documents, queries and judgments, then measure each scheme on them."""

import numbers
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from ibplane._files import Store
from ibplane._samples import Samples, Vectors, as_samples, seed_of
from ibplane._threads import check_jobs
from ibplane.analysis._running import versions
from ibplane.analysis.running._study import check_suited, checked_sizes
from ibplane.analysis.running._tasks import Progress, Runner
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._embedding import embed_both
from ibplane.analysis.search._grades import judged_queries
from ibplane.analysis.search._measuring import SearchStudy
from ibplane.analysis.search._metric import MetricName
from ibplane.analysis.search._quality import Gains
from ibplane.analysis.search._result import SearchResult, check_needs
from ibplane.analysis.search._run import run_search
from ibplane.analysis.search._schemes import search_schemes
from ibplane.analysis.search._warnings import search_warnings
from ibplane.schemes import MAX_SIZE

_MOST_RESCORED = 10_000  # each query keeps this many candidates in memory, for each size of a scheme


def analyze_search(
    vectors: Any,
    queries: Any = None,
    judgments: Any = None,
    schemes: Any = None,
    sizes: Sequence[int] | None = None,
    *,
    metric: MetricName = "cosine",
    rescore: int | None = None,
    keep: float | None = None,
    max_bytes: float | None = None,
    document_ids: Iterable[Any] | None = None,
    query_ids: Iterable[Any] | None = None,
    embed: str | os.PathLike[str] | None = None,
    embed_prefix: str | None = None,
    query_prefix: str | None = None,
    rng: int | np.random.Generator | None = 0,
    n_jobs: int = -1,
    scheduler: str | None = None,
    checkpoints: str | os.PathLike[str] | Store | None = None,
    progress: Progress | None = None,
) -> SearchResult:
    """Measure how well vectors can be searched once compressed: recall@10 and nDCG@10 by stored bytes.

    Each document is compressed by an encoder that was fitted on other documents. Queries are never
    compressed. No index is built and no latency is measured.

    Parameters
    ----------
    vectors
        The documents: numbers of shape (n, d), or texts if `embed` names a model.
    queries
        Vectors or texts, as for the documents. By default a fifth of the documents, and at most 1,000, are
        held out to serve as queries.
    judgments
        Which documents are relevant to which query. With them, nDCG is measured too. Give
        ``{query: {document: grade}}``, rows of (query, document, grade), a matrix of queries by documents, or
        the path of a TREC or BEIR qrels file. Queries without any judgment are left out.
    schemes
        Names of built-in schemes, "faiss:FACTORY", transformers with `inverse_transform`, or `Scheme` objects
        whose `encode` gives a `Code` with its vectors. By default every built-in quantiser.
    sizes
        The sizes at which to try the built-in schemes. A size is a number of stored bits, except that it
        counts coordinates for `prefix`, and bits per coordinate for `scalar`. By default they are round
        numbers of bytes, up to nearly one byte per coordinate.
    metric
        "cosine", "dot" for the inner product, or "euclidean".
    rescore
        Take this many of each query's best documents by the codes, and re-rank them by the original vectors.
    keep, max_bytes
        The share of exact search's quality to keep, and the most bytes that a code may take. They choose the
        recommended code, as in `SearchResult.recommend`.
    document_ids, query_ids
        The id by which the judgments name each row. By default it is the row's number, from 0.
    embed, embed_prefix, query_prefix
        A sentence-transformers model, and what its card asks to put before a document and before a query. By
        default queries get the documents' prefix; E5 models get "passage: " and "query: ".
    rng, n_jobs, scheduler, checkpoints, progress
        As in `analyze`.

    Returns
    -------
    SearchResult

    Examples
    --------
    >>> vectors = np.random.default_rng(0).normal(size=(500, 16))
    >>> found = analyze_search(vectors, schemes=["pca"], sizes=[16, 128], keep=0.9)
    >>> found.recommendation.stored_bytes, bool(found.schemes["pca"].recall[1] > 0.9)
    (16, True)
    """
    check_needs(max_bytes, keep)
    check_jobs(n_jobs)
    sizes, rescore, seed = (
        None if sizes is None else checked_sizes(sizes),
        _checked_rescore(rescore),
        seed_of(rng),
    )
    settings = {
        "sizes": sizes,
        "engine": None,
        "metric": metric,
        "rescore": rescore,
        "keep": None if keep is None else float(keep),
        "max_bytes": None if max_bytes is None else float(max_bytes),
        "seed": seed,
    }
    _check_settings(settings)
    if embed is None and (embed_prefix, query_prefix) != (None, None):
        raise ValueError(
            "a prefix was given, but no model to embed the texts with; name one (embed=, --embed)"
        )
    documents, query_samples = (
        _samples(vectors, "documents"),
        None if queries is None else _samples(queries, "queries"),
    )
    grades, n_given_queries = None, None if query_samples is None else len(query_samples)
    if judgments is not None:
        if query_samples is None:
            raise ValueError("there are judgments but no queries; give the queries too (queries=, --queries)")
        judged, grades = judged_queries(
            judgments, (len(query_samples), len(documents)), query_ids, document_ids
        )
        query_samples = query_samples.take(judged)
    warnings: list[str] = []
    if embed is not None:
        made = embed_both(documents, query_samples, os.fspath(embed), embed_prefix, query_prefix, progress)
        documents, query_samples, warnings = made.documents, made.queries, made.warnings
        settings |= made.settings
    collection = Collection.of(
        _vectors(documents, "documents"),
        None if query_samples is None else _vectors(query_samples, "queries"),
        metric,
        np.random.default_rng([seed, *b"order"]),
    )
    chosen = search_schemes(schemes, sizes, collection.values.shape[1], max_bytes)
    check_suited(chosen, Vectors(collection.values))
    with Runner.resuming(n_jobs, scheduler, checkpoints, progress) as runner:
        measured = run_search(
            SearchStudy(collection=collection, schemes=chosen, rescore=rescore, seed=seed),
            None if grades is None else Gains.of(grades, collection.document_of),
            runner,
        )
    result = SearchResult(
        dataset={
            "name": "data",
            "documents": len(documents),
            "searched": len(collection),
            "dimensions": collection.values.shape[1],
            "queries": len(collection.queries),
            "queries_given": n_given_queries,
            "judgments": None if grades is None else grades.nnz,
            "normalized": collection.normalize,
            "unit_length": collection.metric.to_unit_length,
            "corpus_size": None,
            "most_rescored": 0,
            "queries_left_out_of_results": 0,
            "sha256": collection.digest,
        },
        schemes=measured.schemes,
        limit=measured.limit,
        whole=measured.whole,
        warnings=[*warnings, *search_warnings(collection, measured.whole, rescore), *measured.warnings],
        failures=measured.failures,
        settings={"schemes": None if schemes is None else list(measured.schemes), **settings},
        versions=versions(),
    )
    return replace(result, recommendation=result.recommend(max_bytes=max_bytes, keep=keep))


def _checked_rescore(rescore: Any) -> int | None:
    if rescore is None:
        return None
    if not isinstance(rescore, numbers.Integral) or not TOP <= int(rescore) <= _MOST_RESCORED:
        raise ValueError(
            f"the number of documents to rescore must be from {TOP} to {_MOST_RESCORED:,}, not {rescore!r}"
        )
    return int(rescore)


def _check_settings(settings: dict[str, Any]) -> None:
    if settings["metric"] not in get_args(MetricName):
        raise ValueError(
            f"the metric must be cosine, dot (the inner product) or euclidean, not {settings['metric']!r}"
        )
    if (largest := max(settings["sizes"] or [1])) > MAX_SIZE:
        raise ValueError(f"the largest size may be {MAX_SIZE:,}, not {largest:,}")
    if settings["seed"] < 0:
        raise ValueError(f"the seed must not be negative, but is {settings['seed']}")


def _samples(given: Any, what: str) -> Samples:
    try:
        samples = as_samples(given)
    except ValueError as error:
        raise ValueError(f"the {what} cannot be used: {error}") from None
    if samples.kind not in ("texts", "vectors"):
        raise ValueError(
            f"the {what} are a table with categories, missing values or columns in different units, so the "
            "distance between two rows is not defined; give the coordinates alone (--vector-column), with "
            "no value missing"
        )
    return samples


def _vectors(samples: Samples, what: str) -> Vectors:
    if not isinstance(vectors := samples.views().get("vectors"), Vectors):
        raise ValueError(
            f"the {what} are {samples.kind}, and search needs vectors; name a model to embed them "
            "(embed=, --embed)"
        )
    return vectors
