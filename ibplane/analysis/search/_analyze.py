"""`analyze_search`: check the documents, queries and judgments, then measure each scheme on them."""

import numbers
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ibplane._files import Store
from ibplane._options import SUFFICIENT_SHARE, Options
from ibplane._samples import Samples, Vectors, as_samples, seed_of
from ibplane.analysis._running import versions
from ibplane.analysis.running._study import checked_options
from ibplane.analysis.running._tasks import Progress, Runner
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._embedding import Embedded, embed_both
from ibplane.analysis.search._judgments import read_judgments
from ibplane.analysis.search._measuring import SearchStudy
from ibplane.analysis.search._result import SearchResult
from ibplane.analysis.search._run import run_search
from ibplane.analysis.search._schemes import listed_schemes, searchers_of
from ibplane.analysis.search._scoring import SearchScorer
from ibplane.analysis.search._warnings import search_warnings
from ibplane.schemes import MetricName, check_metric

_MOST_RESCORED = 10_000  # each query keeps this many candidates in memory, for each size of a scheme
_FEWEST_FOR_A_TREND = 200


def analyze_search(
    vectors: Any,
    queries: Any = None,
    judgments: Any = None,
    schemes: Any = None,
    sizes: Sequence[int] | None = None,
    *,
    engine: str | None = None,
    corpus_size: int | None = None,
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

    A scheme compresses each document by a fit on other documents, and leaves the queries as they are. An
    engine's code is fitted and searched as that engine does it. No approximate index is built, and no
    latency is measured.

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
        Names of built-in schemes or of an engine's codes, such as "faiss:PQ16" or "pgvector:bit";
        transformers with `inverse_transform`; or `Scheme` objects whose `encode` gives a `Code` with its
        vectors. By default every built-in quantiser.
    sizes
        The sizes at which to try the built-in schemes. A size is a number of stored bits, except that it
        counts coordinates for `prefix`, and bits per coordinate for `scalar`. By default they are round
        numbers of bytes, with finer steps near the answer.
    engine
        "faiss", "qdrant" or "pgvector", to compare only the codes that this engine offers.
    corpus_size
        The number of documents to give the figures for, if `vectors` are a random sample of them.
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
        A sentence-transformers model, and what to put before a document and before a query. By default
        these are the model's own prompts, and for E5 "passage: " and "query: ". An empty prefix means none.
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
    options = checked_options(
        Options(
            seed=seed_of(rng),
            sizes=sizes,
            max_bytes=max_bytes,
            keep=SUFFICIENT_SHARE if keep is None else keep,
        )
    )
    runner = Runner(n_jobs, scheduler, checkpoints, progress)
    check_metric(metric)
    listed, rescore = listed_schemes(schemes, engine), _checked_rescore(rescore)
    if embed is None and (embed_prefix, query_prefix) != (None, None):
        raise ValueError(
            "a prefix was given, but no model to embed the texts with; name one (embed=, --embed)"
        )
    documents = _samples(vectors, "documents")
    corpus_size = _checked_corpus_size(corpus_size, len(documents), queries is not None)
    asked = None if queries is None else _samples(queries, "queries")
    ids = {"document_ids": document_ids, "query_ids": query_ids}
    dataset = {
        "name": "data",
        "documents": len(documents),
        "corpus_size": corpus_size,
        "ids_given": [name for name, given in ids.items() if given is not None],
        "queries_given": None if asked is None else len(asked),
        "judgments": None,
    }
    judged, warnings = None, []
    if judgments is not None:
        if asked is None:
            raise ValueError("there are judgments but no queries; give the queries too (queries=, --queries)")
        judged = read_judgments(judgments, (len(asked), len(documents)), query_ids, document_ids)
        asked, warnings, dataset["judgments"] = asked.take(judged.queries), judged.warnings, judged.grades.nnz
    made = Embedded(documents, asked, {}, [])
    if embed is not None:
        made = embed_both(documents, asked, os.fspath(embed), embed_prefix, query_prefix, progress)
    collection = Collection.of(
        _vectors(made.documents, "documents"),
        None if made.queries is None else _vectors(made.queries, "queries"),
        metric,
        options.generator("order"),
        made.equal_rows,
    )
    if corpus_size and judged is None:
        collection = collection.with_trend_queries()
    searchers = searchers_of(listed, engine, options.sizes, collection, max_bytes)
    study = SearchStudy(
        collection=collection,
        settings=options,
        rescore=rescore,
        growth=corpus_size / np.count_nonzero(collection.document_of >= 0) if corpus_size else 1,
        reach=TOP if corpus_size and judged else 1,  # a trend of nDCG ranks candidates in each tenth
    )
    refine = sizes is None and (keep is not None or max_bytes is None)
    judge, points, limit, failures = run_search(study, searchers, judged, runner, refine=refine)
    scorer = SearchScorer(collection, judge, options.generator("bootstrap"))
    result = SearchResult(
        dataset={
            **dataset,
            "searched": len(collection),
            "dimensions": collection.dimensions,
            "queries": judge.n_asked,
            "queries_left_out_of_results": int(np.count_nonzero(judge.own[: judge.n_asked] >= 0)),
            "most_rescored": study.most_rescored,
            "normalized": collection.normalize,
            "unit_length": collection.metric.to_unit_length,
            "sha256": collection.digest,
        },
        schemes={
            name: scorer.curve(
                own, built_in=own[0]["built_in"], leads=[scorer.lead(name, one, points) for one in own]
            )
            for name, own in points.items()
        },
        limit=scorer.curve(limit),
        whole=scorer.whole(),
        warnings=[
            *made.warnings,
            *warnings,
            *search_warnings(collection, scorer.whole(), study.growth, fitted=engine != "pgvector"),
            *(f"{name} failed and is left out: {why}" for name, why in failures.items()),
            *(text for own in points.values() for text in own[0]["warnings"]),
        ],
        failures=failures,
        settings={
            "schemes": None if schemes is None else list(points),
            "sizes": options.sizes,
            "engine": engine,
            "corpus_size": corpus_size,
            "metric": metric,
            "rescore": rescore,
            "keep": None if keep is None else options.keep,
            "max_bytes": options.max_bytes,
            "seed": options.seed,
            **made.settings,
        },
        versions=versions(),
    )
    return replace(result, recommendation=result.recommend(max_bytes=max_bytes, keep=keep))


def _checked_corpus_size(corpus_size: Any, n_documents: int, has_queries: bool) -> int | None:
    """None where the figures are those that are measured. Without queries, fewer documents are searched."""
    if corpus_size is None:
        return None
    if corpus_size == n_documents and (has_queries or n_documents < _FEWEST_FOR_A_TREND):
        return None
    if not isinstance(corpus_size, numbers.Integral) or int(corpus_size) < n_documents:
        raise ValueError(
            f"the size of the collection must be a whole number of at least the {n_documents:,} documents "
            f"that are measured, not {corpus_size!r}; for a smaller one, give fewer documents"
        )
    if n_documents < _FEWEST_FOR_A_TREND:
        raise ValueError(
            f"{n_documents:,} documents are too few to tell how a larger collection would do; give at least "
            f"{_FEWEST_FOR_A_TREND:,}"
        )
    return int(corpus_size)


def _checked_rescore(rescore: Any) -> int | None:
    if rescore is None:
        return None
    if not isinstance(rescore, numbers.Integral) or not TOP <= int(rescore) <= _MOST_RESCORED:
        raise ValueError(
            f"the number of documents to rescore must be from {TOP} to {_MOST_RESCORED:,}, not {rescore!r}"
        )
    return int(rescore)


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
