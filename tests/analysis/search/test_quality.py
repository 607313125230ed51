"""The measures, against other libraries and plain twins."""

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, strategies as st
from scipy.spatial.distance import cdist

from ibplane import analyze_search
from ibplane.analysis.search._quality import recall
from ibplane.schemes import Code, Nearest

RNG = np.random.default_rng(0)
DOCUMENTS, QUERIES = (RNG.normal(size=(n, 8)) * RNG.uniform(0.5, 2, (n, 1)) + 0.3 for n in (400, 60))
SCORES = {
    "cosine": lambda queries, documents: -cdist(queries, documents, "cosine"),
    "dot": lambda queries, documents: queries @ documents.T,
    "euclidean": lambda queries, documents: -cdist(queries, documents),
}


class Fixed:
    """A code that learns nothing, so that a test can decode the same vectors."""

    sizes = (1,)

    def __init__(self, decode, name="fixed"):
        self.decode, self.name = decode, name

    def fit(self, vectors, labels):
        pass

    def encode(self, vectors, size):
        return Code(np.zeros(len(vectors), int), self.decode(vectors), 16)


def rounded(vectors):
    """Distinct vectors stay apart, so that nothing ties."""
    return np.round(3 * vectors) / 3 + 0.01 * vectors


def coded(metric):
    return rounded(
        DOCUMENTS / (np.linalg.norm(DOCUMENTS, axis=1, keepdims=True) if metric == "cosine" else 1)
    )


def first(scores, count=10):
    return np.argsort(-scores, axis=1, kind="stable")[:, :count]


def shared(one, other):
    return np.mean([len(set(a) & set(b)) / 10 for a, b in zip(one, other, strict=True)])


@given(st.integers(0, 99), st.integers(1, 30), st.integers(1, 50))
def test_keeping_the_best_equals_a_stable_sort(seed, count, step):
    documents, queries = np.split(
        np.random.default_rng(seed).integers(-2, 3, size=(64, 3)).astype(np.float32), [60]
    )
    search = Nearest(len(queries), count)
    for start in range(0, 60, step):
        search.add(queries, documents[start : start + step])
    scores, rows = search.ranking()
    assert np.array_equal(rows, first(queries @ documents.T, count))
    assert np.array_equal(scores, np.take_along_axis(queries @ documents.T, rows, axis=1))


@pytest.mark.parametrize("metric", SCORES)
@pytest.mark.parametrize("rescore", [None, 11])
def test_recall_equals_that_of_sorting_all_scores(metric, rescore):
    exact, found = (
        SCORES[metric](QUERIES, DOCUMENTS),
        first(SCORES[metric](QUERIES, coded(metric)), rescore or 10),
    )
    found = np.take_along_axis(found, first(np.take_along_axis(exact, found, axis=1)), axis=1)
    curve = analyze_search(DOCUMENTS, QUERIES, None, Fixed(rounded), metric=metric, rescore=rescore).schemes[
        "fixed"
    ]
    assert curve.recall == pytest.approx([shared(found, first(exact))])
    assert curve.recall_low[0] < curve.recall[0] < 1


def test_ndcg_equals_trec_evals():
    exact, rng = SCORES["cosine"](QUERIES, DOCUMENTS), np.random.default_rng(1)
    judgments = {
        f"q{query}": {
            f"d{row}": int(rng.integers(4)) for row in rng.choice(near, 1 + query % 20, replace=False)
        }
        for query, near in enumerate(first(exact, 25)[:50])  # the last ten queries are not judged
    }
    judgments["q2"]["withdrawn"], judgments["q99"] = 3, {"d0": 1}
    judgments["q0"], judgments["q1"] = {"d0": 0}, {f"d{first(exact)[1, 0]}": -1, f"d{first(exact)[1, 1]}": 2}

    def by_trec_eval(scores):
        run = {
            f"q{query}": {f"d{row}": one for row, one in enumerate(own)} for query, own in enumerate(scores)
        }
        found = pytrec_eval.RelevanceEvaluator(judgments, {"ndcg_cut_10"}).evaluate(run)
        return np.mean([one["ndcg_cut_10"] for one in found.values()])

    ids = {"query_ids": [f"q{row}" for row in range(60)], "document_ids": [f"d{row}" for row in range(400)]}
    found = analyze_search(DOCUMENTS, QUERIES, judgments, [Fixed(rounded), Fixed(np.copy, "whole")], **ids)
    assert found.whole.ndcg == pytest.approx(by_trec_eval(exact), abs=1e-12)
    assert found.schemes["fixed"].ndcg == pytest.approx(
        [by_trec_eval(SCORES["cosine"](QUERIES, coded("cosine")))]
    )
    # Paired with exact search, a code that loses nothing has no doubt about it.
    assert np.concatenate(found.schemes["whole"].measured("ndcg")) == pytest.approx([found.whole.ndcg] * 3)


def test_a_tie_with_the_tenth_stands_in_only_for_a_tied_document():
    nearest = np.array([[9.0, 8, 7, 6, 5, 4, 3, 2, 1, 1]])
    assert recall(np.ones((1, 10)), nearest) == [0.2]
    assert recall(np.array([[9.0, 8, 7, 6, 5, 4, 3, 1, 1, 1]]), nearest) == [0.9]


@pytest.mark.parametrize("metric", SCORES)
def test_a_code_that_loses_nothing_is_perfect_among_ties(metric):
    bits = np.random.default_rng(2).choice([-1, 1], size=(600, 8))
    assert analyze_search(bits, schemes=Fixed(np.copy), metric=metric).schemes["fixed"].recall == [1]


def test_a_code_that_keeps_nothing_scores_chance_though_the_nearest_come_first():
    query = DOCUMENTS[:1] + 0.01
    documents, queries = DOCUMENTS[first(SCORES["cosine"](query, DOCUMENTS), 400)[0]], query + 0.01 * QUERIES
    recalls = [
        analyze_search(documents, queries, None, Fixed(np.ones_like), rng=seed).schemes["fixed"].recall
        for seed in range(8)
    ]
    assert np.mean(recalls) == pytest.approx(10 / 400, abs=0.04)


def test_copies_and_the_order_of_rows_change_no_recall():
    untidy = np.random.default_rng(3).permutation(np.vstack([DOCUMENTS, DOCUMENTS[:50].repeat(12, axis=0)]))
    clean, copied = (analyze_search(one, schemes="pca", sizes=[8, 16]) for one in (DOCUMENTS, untidy))
    assert np.array_equal(clean.schemes["pca"].recall, copied.schemes["pca"].recall)


def test_copies_take_a_place_each_in_ndcg_and_share_their_grade():
    documents = np.vstack([QUERIES[[0, 0, 0]], QUERIES[:1] + 0.01, DOCUMENTS])
    found = analyze_search(documents, QUERIES, {0: {1: 3, 3: 1}}, Fixed(np.copy))
    discounts = 1 / np.log2([2, 3, 4, 5])
    assert found.whole.ndcg == pytest.approx(discounts.sum() / (3 + discounts[1]))


@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1e20, 0), (1, 1e7)])
def test_euclidean_recall_depends_on_no_unit_or_origin(scale, offset):
    scheme = Fixed(lambda vectors: rounded((vectors - offset) / scale) * scale + offset)
    found = analyze_search(
        DOCUMENTS * scale + offset, QUERIES * scale + offset, None, scheme, metric="euclidean"
    )
    expected = shared(*(first(-cdist(QUERIES, one)) for one in (DOCUMENTS, rounded(DOCUMENTS))))
    assert found.schemes["fixed"].recall == pytest.approx([expected])


@pytest.mark.parametrize("keep", [0.9, 0.99])
@pytest.mark.parametrize("judged", [False, True])
def test_the_candidates_to_rescore_are_the_fewest_that_keep_enough(keep, judged):
    judgments = dict(enumerate(first(SCORES["cosine"](QUERIES, DOCUMENTS), 5))) if judged else None

    def run(**options):
        return analyze_search(DOCUMENTS, QUERIES, judgments, "pgvector:bit", keep=keep, **options)

    (needed,) = run().schemes["pgvector:bit"].rescore_needed
    assert run(rescore=needed - 1).recommendation.share < keep <= run(rescore=needed).recommendation.share


@pytest.mark.parametrize("rescore", [None, 15, 400])
def test_a_query_that_is_a_document_does_not_find_itself(rescore):
    exact, found = (SCORES["cosine"](DOCUMENTS[:60], one) for one in (DOCUMENTS, coded("cosine")))
    for scores in exact, found:
        np.fill_diagonal(scores, -np.inf)
    best = first(found, rescore or 10)
    best = np.take_along_axis(best, first(np.take_along_axis(exact, best, axis=1)), axis=1)
    result = analyze_search(DOCUMENTS, DOCUMENTS[:60], None, Fixed(rounded), rescore=rescore)
    assert result.schemes["fixed"].recall == pytest.approx([shared(best, first(exact))])


SECOND = first(SCORES["cosine"](DOCUMENTS[:60], DOCUMENTS))[:, 1]
IDS = {"query_ids": range(60), "document_ids": range(400)}


@pytest.mark.parametrize(
    ("queries", "relevant", "ids"),
    [
        pytest.param(DOCUMENTS[:60], SECOND, IDS, id="the same ids and vectors"),
        pytest.param(DOCUMENTS[:60], SECOND, {}, id="the same vectors"),
        pytest.param(DOCUMENTS[:60] + 1e-6, SECOND, IDS, id="the same ids, embedded with another prompt"),
        pytest.param(DOCUMENTS[:60], range(60), IDS, id="each query is judged to be after its namesake"),
        pytest.param(QUERIES, first(SCORES["cosine"](QUERIES, DOCUMENTS))[:, 0], IDS, id="ids coincide"),
    ],
)
def test_only_a_query_itself_is_left_out_of_its_results(queries, relevant, ids):
    judgments = {query: [row] for query, row in enumerate(relevant)}
    assert analyze_search(DOCUMENTS, queries, judgments, Fixed(np.copy), **ids).whole.ndcg == 1


def test_a_copy_of_a_query_can_be_found():
    judgments = {query: [400 + query] for query in range(60)}
    documents, ids = np.vstack([DOCUMENTS, DOCUMENTS[:60]]), IDS | {"document_ids": range(460)}
    assert analyze_search(documents, DOCUMENTS[:60], judgments, Fixed(np.copy), **ids).whole.ndcg == 1


@pytest.mark.parametrize(("query_shift", "row_shift", "noun"), [(0, 1, "document"), (1, 0, "query")])
def test_numbers_from_one_are_refused_though_none_is_past_the_end(query_shift, row_shift, noun):
    nearest = first(SCORES["cosine"](QUERIES[:50], DOCUMENTS[:399]), 3)
    judgments = {query + query_shift: own + row_shift for query, own in enumerate(nearest)}
    with pytest.raises(ValueError, match=f"number each {noun} from 1"):
        analyze_search(DOCUMENTS, QUERIES, judgments, Fixed(np.copy))


def test_the_promise_for_a_larger_collection_holds_for_it():
    queries, documents = np.split(np.random.default_rng(4).normal(size=(8500, 24)), [500])
    small, promised, large = (
        analyze_search(
            documents[:count], queries, None, "pgvector:bit", rescore=40, corpus_size=size
        ).recommendation
        for count, size in [(1000, None), (1000, 8000), (8000, None)]
    )
    assert small.recall - large.recall > 0.15
    assert promised.recall == pytest.approx(large.recall, abs=0.05)


def test_the_candidates_that_ndcg_needs_grow_with_the_collection():
    rng = np.random.default_rng(5)
    documents = rng.normal(size=(5000, 64))
    queries, judgments = (
        documents[:150] + 1.1 * rng.normal(size=(150, 64)),
        {row: [row] for row in range(150)},
    )
    promised, needed = (
        analyze_search(
            documents[:count], queries, judgments, "pgvector:bit", corpus_size=5000
        ).recommendation.rescore_needed
        for count in (500, 5000)
    )
    assert needed / 2 < promised < 2 * needed


def test_numbers_from_one_are_refused_for_a_sample_of_the_rows():
    nearest, rows = first(SCORES["cosine"](QUERIES[:50], DOCUMENTS), 3), np.arange(400) * 3 // 2 + 5
    sample = {"schemes": Fixed(np.copy), "document_ids": rows}
    assert analyze_search(DOCUMENTS, QUERIES, dict(enumerate(rows[nearest])), **sample).whole.ndcg == 1
    followed = {query: [row + 1 for row in own if row + 1 in rows] for query, own in enumerate(rows[nearest])}
    with pytest.raises(ValueError, match="number each document from 1"):
        analyze_search(DOCUMENTS, QUERIES, followed, **sample)


def test_the_size_of_the_whole_file_counts_the_documents_that_served_as_queries():
    documents = np.random.default_rng(6).normal(size=(1500, 24))
    as_measured, whole = (
        analyze_search(documents, schemes="pgvector:bit", corpus_size=size) for size in (None, 1500)
    )
    assert (as_measured.corpus_size, whole.corpus_size) == (1200, 1500)
    assert whole.schemes["pgvector:bit"].recall[-1] < as_measured.schemes["pgvector:bit"].recall[-1]
