import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.random_projection import GaussianRandomProjection

from ibplane import analyze_search, load_result
from ibplane.analysis import result_json
from ibplane.analysis.search._scanning import SchemeSearcher
from ibplane.schemes import Code, Encoder, PrecomputedScheme, TransformerScheme

DOCUMENTS, QUERIES = np.split(
    np.random.default_rng(0).normal(size=(700, 16)) / np.sqrt(np.arange(1, 17)), [600]
)
GRADES = (QUERIES @ DOCUMENTS.T > 1.5).astype(int)


def run(**options):
    return analyze_search(**{"vectors": DOCUMENTS, "schemes": ["pca", "sign"], "sizes": [8, 16], **options})


@pytest.fixture(scope="module")
def found():
    return analyze_search(DOCUMENTS, QUERIES)


def test_by_default_every_quantiser_is_compared_and_trellis_lies_between_pca_and_the_limit(found):
    assert list(found.schemes) == ["trellis", "sign", "scalar", "prefix", "pca", "pq", "rq"]
    curves = found.schemes["pca"], found.schemes["trellis"], found.limit
    pca, trellis, limit = (curve.recall[curve.stored_bits.index(32)] for curve in curves)
    assert pca < trellis < limit


def test_the_answer_is_the_fewest_bytes_that_keep_enough_or_the_best_within_a_budget(found):
    points = [
        (bits / 8, one)
        for c in found.schemes.values()
        for bits, one in zip(c.stored_bits, c.recall, strict=True)
    ]
    for keep in 0.5, 0.95:
        assert found.recommend(keep=keep).stored_bytes == min(n for n, one in points if one >= keep)
    assert found.recommendation == found.recommend(keep=0.95)
    best = found.recommend(max_bytes=4)
    assert best.recall == max(one for n, one in points if n <= 4)
    assert found.recommend(max_bytes=4, keep=0.99) == best


def test_the_answer_is_refined_and_leads_only_a_rival_of_its_size():
    vectors = np.random.default_rng(1).normal(size=(700, 48))
    found = analyze_search(vectors, schemes=["trellis", "pca", "scalar"], keep=0.86)
    best, tried = found.recommendation, found.schemes["trellis"].stored_bytes
    assert [count for count in tried if count >= 16] == [16, 18, 20, 22, 24, 32]
    assert 16 < best.stored_bytes < 24
    assert (best.lead.scheme, best.lead.stored_bits) == ("pca", best.stored_bits)
    assert found.schemes["scalar"].leads[-1] is None  # no other code takes 48 bytes


def test_a_budget_is_itself_tried():
    assert run(schemes="trellis", sizes=None, max_bytes=5).recommendation.stored_bits == 40


def test_no_vector_is_coded_by_a_fit_that_saw_it_or_a_query():
    class Spy:
        name, sizes, fitted, coded = "spy", (1,), set(), set()

        def fit(self, vectors, labels):
            self.seen = set(map(bytes, vectors))
            self.fitted.update(self.seen)

        def encode(self, vectors, size):
            self.coded.update(new := set(map(bytes, vectors)) - self.seen)
            return Code(np.zeros(len(vectors), int), vectors * [[bytes(row) in new] for row in vectors], 8)

    result = run(vectors=np.vstack([DOCUMENTS, DOCUMENTS]), schemes=Spy())
    assert result.schemes["spy"].recall == [1]  # a vector that it had seen would have decoded to 0
    assert len(Spy.fitted) == len(Spy.coded) == 600 - result.dataset["queries"] == 480


def test_transformers_and_encoders_are_decoded_and_pay_for_what_they_store():
    sized = TransformerScheme(PCA(), name="sized", size_parameter="n_components", sizes=[4, 16])
    result = run(vectors=DOCUMENTS.astype(np.float32), schemes=[sized, Encoder("pca", 16), "pca"], sizes=[16])
    assert result.schemes["sized"].stored_bits == [128, 512]
    assert result.schemes["sized"].recall[1] == 1
    assert result.schemes["Encoder"].stored_bits == [16]
    assert result.schemes["Encoder"].recall == pytest.approx(result.schemes["pca"].recall)
    assert (lead := result.schemes["pca"].leads[0]).low == lead.high == 0  # paired, and so without doubt


def test_a_scheme_that_cannot_decode_fails_alone():
    class Plain(GaussianRandomProjection):
        inverse_transform = property()

    result = run(schemes=["pca", Plain(4)])
    assert list(result.schemes) == ["pca"]
    assert "no inverse_transform" in result.failures["Plain"]


def test_judgments_mean_the_same_in_every_form(tmp_path):
    pairs = np.argwhere(GRADES)
    (path := tmp_path / "qrels").write_text("".join(f"{query} 0 {row} 1\n" for query, row in pairs))
    lists = {query: np.flatnonzero(own) for query, own in enumerate(GRADES)}
    frame = pd.DataFrame(pairs, dtype=float).assign(grade=1)
    forms = GRADES, sparse.csr_matrix(GRADES), pairs, frame, lists, path
    assert len({result_json(run(queries=QUERIES, judgments=one, schemes="sign")) for one in forms}) == 1


def test_sparse_rows_and_frames_are_vectors_too_and_the_callers_array_stays():
    given = DOCUMENTS.copy()
    expected = run(vectors=given, queries=QUERIES).schemes["pca"].recall
    assert np.array_equal(given, DOCUMENTS)
    assert np.array_equal(run(vectors=pd.DataFrame(given), queries=QUERIES).schemes["pca"].recall, expected)
    assert run(vectors=sparse.csr_matrix(given), queries=QUERIES).schemes["pca"].recall == pytest.approx(
        expected, abs=0.04
    )


def test_jobs_resuming_and_saving_change_nothing(tmp_path, monkeypatch):
    options = {"queries": QUERIES, "judgments": GRADES}
    expected = result_json(whole := run(**options, n_jobs=1))

    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(**options, n_jobs=1, checkpoints=tmp_path / "kept", progress=stop)
    monkeypatch.setattr(SchemeSearcher, "rankings", None)  # the schemes are not run again
    assert result_json(run(**options, n_jobs=2, checkpoints=tmp_path / "kept")) == expected
    whole.save(tmp_path / "result.json")
    assert result_json(load_result(tmp_path / "result.json")) == expected


@pytest.mark.slow
def test_dask_gives_the_same_numbers():
    import distributed

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        here, there = (
            run(schemes=["trellis", PCA(4)], scheduler=address)
            for address in (None, cluster.scheduler_address)
        )
    assert result_json(here) == result_json(there)


def test_no_array_of_queries_by_documents_is_held():
    vectors = np.random.default_rng(1).standard_normal((31_000, 4), np.float32)
    tracemalloc.start()
    run(vectors=vectors, schemes="sign", sizes=[4], n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 30_000 * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vectors": DOCUMENTS[:9], "queries": QUERIES}, "only 9 documents; recall@10 needs at least 10"),
        ({"vectors": DOCUMENTS[:3].repeat(9, axis=0)}, "27 documents, of which 3 are distinct"),
        ({"vectors": DOCUMENTS[:10]}, "none can be held out"),
        ({"queries": QUERIES[:, :5]}, "queries have 5 coordinates and the documents 16"),
        ({"vectors": np.insert(DOCUMENTS, 4, 0, axis=0)}, "row 5 of the documents is a zero vector"),
        ({"queries": 0 * QUERIES, "metric": "dot"}, "row 1 of the queries is a zero vector, as are 99 more"),
        ({"queries": np.nan * QUERIES}, "the queries cannot be used: row 1"),
        ({"vectors": ["a text"] * 20}, "name a model to embed them"),
        ({"vectors": pd.DataFrame(DOCUMENTS).assign(kind="a")}, "give the coordinates alone"),
        ({"judgments": GRADES}, "give the queries too"),
        ({"queries": QUERIES, "judgments": {0: [600]}}, "number each document from 1"),
        ({"queries": QUERIES, "judgments": {0: [700]}}, r"1 unknown document id \('700'\).*from 0 to 599"),
        ({"queries": QUERIES, "judgments": {"q7": [1]}}, r"unknown query id \('q7'\)"),
        ({"queries": QUERIES, "judgments": [(0, 1, 1), (0, 1, 2)]}, "judged twice"),
        ({"queries": QUERIES, "judgments": [(0, 1, "high")]}, "is not a judgment"),
        ({"queries": QUERIES, "judgments": {0: {1: 0}}}, "no document relevant"),
        ({"queries": QUERIES, "judgments": {0: [1]}, "document_ids": [1] * 600}, "more than one row"),
        ({"queries": QUERIES, "judgments": {0: [1]}, "query_ids": [0]}, "1 query ids for 100 rows"),
        ({"schemes": "posterior"}, "do not decode to vectors"),
        ({"schemes": PrecomputedScheme(DOCUMENTS, DOCUMENTS)}, "do not decode to vectors"),
        ({"metric": "manhattan"}, "cosine, dot"),
        ({"engine": "milvus"}, "faiss, qdrant, pgvector"),
        ({"engine": "pgvector"}, "pgvector cannot read the codes of pca"),
        ({"schemes": "pgvector:int8"}, "choose from pgvector:bit"),
        ({"corpus_size": 100}, "at least the 600 documents"),
        ({"rescore": 5}, "from 10 to"),
        ({"keep": 95}, "at most 1"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        run(**options)


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"corpus_size": 10**6}, "Measure on a tenth"),
        ({"queries": QUERIES[:5]}, "only 5 queries"),
        ({"queries": QUERIES, "judgments": {0: [(DOCUMENTS @ QUERIES[0]).argmin()]}}, "goes by recall"),
    ],
)
def test_doubtful_figures_get_a_warning(options, warning):
    assert any(warning in text for text in run(**options).warnings)
