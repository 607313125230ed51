import numpy as np
import pytest
from scipy import stats

from benchmarks.corpora import generate
from ibplane import analyze
from ibplane.analysis import result_json
from ibplane.datasets import load_corpus, make_demo


def paper(texts, labels=None, **options):
    result = analyze(texts, labels, protocol="paper", **options)
    return result.planes["paper"], " ".join(result.warnings)


def test_distinct_documents_give_the_ceiling_and_reward_memorising():
    corpus = generate(400)
    labels = np.random.default_rng(0).permutation(corpus.labels)
    plane, warnings = paper(corpus.texts, labels)
    path, x = plane.schemes["lzw-dpm"], np.linspace(0, 3, 50)
    assert plane.label_entropy == pytest.approx(
        stats.entropy(np.unique(labels, return_counts=True)[1], base=2)
    )
    height = np.interp(x, plane.boundary.complexity, plane.boundary.relevance)
    assert height == pytest.approx(np.minimum(x, plane.label_entropy), abs=0.005)
    assert (path.sizes[0], path.sizes[-1]) == (2, 1024)
    assert path.relevance[-1] == pytest.approx(plane.label_entropy)
    assert path.complexity.max() <= np.log2(400) + 1e-6
    assert path.ipar == pytest.approx(path.ipar_exact, abs=4 * path.ipar_error)
    assert "shuffled labels score about as well as the real ones for lzw-dpm" in warnings


def test_a_label_that_one_word_gives_away_beats_its_twin():
    corpus = generate(400)
    texts = [
        f"{text} {'yes' if label.endswith('0') else 'no'}"
        for text, label in zip(corpus.texts, corpus.labels, strict=True)
    ]
    plane, warnings = paper(texts, corpus.labels, schemes="lzw-dpm-word")
    path = plane.schemes["lzw-dpm-word"]
    assert path.ipar < path.shuffled.ipar
    assert "shuffled" not in warnings


def test_the_bandwidth_can_be_set_and_is_in_the_result():
    narrow, _ = paper(make_demo(100), sizes=[256], bandwidth=1e-9)
    wide, warnings = paper(make_demo(100), sizes=[256], bandwidth=1e6)
    assert (narrow.method["bandwidth"], wide.method["bandwidth"]) == (1e-9, 1e6)
    assert narrow.schemes["lzw-dpm"].complexity[0] == pytest.approx(np.log2(100), abs=0.05)
    assert wide.schemes["lzw-dpm"].complexity[0] == pytest.approx(0, abs=1e-4)
    assert "Try a smaller bandwidth" in warnings


def test_identical_texts_hold_no_bits():
    plane, _ = paper(["the same"] * 20, [0, 1] * 10)
    assert plane.schemes["lzw-dpm"].relevance.max() == plane.boundary.relevance.max() == 0
    assert plane.schemes["lzw-dpm"].ipar is None


@pytest.mark.slow
def test_real_trajectories_stay_under_their_boundary(real_data):
    plane, _ = paper(load_corpus(real_data / "apple-twitter.csv.gz"), schemes=["lzw-dpm", "lzw-dpm-word"])
    for path in plane.schemes.values():
        assert (path.relevance <= np.minimum(path.complexity, plane.label_entropy) + 0.01).all()
        assert path.above_boundary <= 0.01


def test_blocks_of_rows_change_no_number(monkeypatch):
    options = {"schemes": ["lzw-dpm", "word-clusters"], "protocol": "paper", "sizes": [2, 32]}
    whole = result_json(analyze(make_demo(100), **options, n_jobs=1))
    monkeypatch.setattr("ibplane.analysis.paper._run._BLOCK_ROWS", 30)
    assert result_json(analyze(make_demo(100), **options, n_jobs=2)) == whole


def test_miller_and_madow_take_their_term_off_the_count():
    texts, labels = [f"{'ab'[row % 2]} {row}" for row in range(40)], [row // 2 % 2 for row in range(40)]
    plane, _ = paper(texts, labels, schemes="words-frequent", sizes=[1], correction="miller-madow")
    # The count is 0, and the term is (2 - 1)(2 - 1) / 2n nats.
    assert plane.schemes["words-frequent"].relevance == pytest.approx([-1 / 80 / np.log(2)])
