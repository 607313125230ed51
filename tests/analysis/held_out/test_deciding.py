"""The envelope, the budget and the recommendations, with codes whose worth is known."""

import itertools
import zlib

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.metrics import roc_auc_score

from ibplane import analyze, load_result
from ibplane.analysis.results._ipar import envelope_of
from ibplane.datasets import load_corpus, make_demo
from ibplane.schemes import Code

# Two fair bits make the label, of 2 bits; the rest of a text is its number.
TEXTS = [f"{'ab'[row % 2]} {'cd'[row // 2 % 2]} {row}" for row in range(800)]
LABELS = [text[:3] for text in TEXTS]


def noise(text, bits):
    return np.random.default_rng(zlib.crc32(text.encode())).integers(2, size=bits).tolist()


class Made:
    """At size k, the first `keep[k][0]` bits of the label and `keep[k][1]` bits of noise."""

    def __init__(self, name, keep, **facts):
        self.name, self.keep, self.sizes = name, keep, list(keep)
        vars(self).update(facts)

    def fit(self, texts, labels):
        pass

    def encode(self, texts, size):
        true, idle = self.keep[size]
        bits = [[text[0] == "a", text[2] == "c"][:true] + noise(text, idle) for text in texts]
        return Code(np.array(bits, int), stored_bits=true + idle)


def run(*schemes, **options):
    return analyze(TEXTS, LABELS, schemes, "held-out", folds=2, **options)


@given(st.lists(st.tuples(st.integers(1, 20), st.integers(-3, 20)), min_size=1, max_size=8))
def test_the_envelope_is_the_best_mixture_of_two_points(points):
    x, y = np.array(points, float).T
    corners = envelope_of(x, y)
    for at in np.arange(0.5, 22):
        pairs = itertools.product([(0, 0), *points], repeat=2)
        mixtures = [
            b + (d - b) * min(1, (at - a) / max(c - a, 1e-9)) for (a, b), (c, d) in pairs if a <= min(at, c)
        ]
        assert np.interp(at, [0, *x[corners]], [0, *y[corners]]) == pytest.approx(max(mixtures))


def test_a_worse_size_costs_nothing_and_is_still_stored():
    paths = run(Made("alone", {1: (2, 0)}), Made("spoilt", {1: (2, 0), 2: (0, 4)})).planes["held-out"].schemes
    assert paths["spoilt"].attained == pytest.approx(paths["alone"].attained)
    assert paths["alone"].attained > 0.99
    assert (paths["spoilt"].envelope, paths["spoilt"].stored_bits) == ([0], [2, 4])
    assert paths["spoilt"].relevance[1] < 0.01
    assert paths["spoilt"].uses_labels is paths["spoilt"].encoder_bytes is None


@pytest.mark.parametrize("seed", [None, 0])
def test_an_encoder_that_tosses_coins_is_named(seed):
    class Coins(Made):
        def encode(self, texts, size):
            return np.random.default_rng(seed).integers(16, size=len(texts))

    result = run(Coins("coins", {1: None}), Made("steady", {1: (1, 3)}))
    assert [text.split()[0] for text in result.warnings if "random encoder" in text] == ["coins"]


def test_a_schemes_score_does_not_depend_on_one_that_starts_beyond_the_budget():
    early, late = Made("early", {1: (1, 3)}), Made("late", {1: (2, 40), 2: (2, 100)})
    alone, both = (run(*schemes).planes["held-out"] for schemes in ([early], [early, late]))
    assert (alone.budget, both.budget) == (32, 32)
    assert both.schemes["early"].attained == alone.schemes["early"].attained
    assert "128" in run(late, budget=128).planes["held-out"].ranking[0].relevance_at


def test_each_need_gets_its_smallest_sufficient_code(tmp_path):
    result = run(
        Made("tight", {1: (2, 1), 2: (2, 6)}, uses_labels=True, readable=False),
        Made("plain", {1: (1, 0), 2: (2, 4)}, uses_labels=True, readable=True),
        Made("blind", {1: (0, 2), 2: (2, 9)}, uses_labels=False, readable=False),
    )
    result.save(tmp_path / "result.json")
    plane, loaded = result.planes["held-out"], load_result(tmp_path / "result.json")

    def choices(**limit):
        return {need: (best.scheme, best.size) for need, best in loaded.recommend(**limit).items()}

    assert choices() == {"smallest": ("tight", 1), "readable": ("plain", 2), "label-free": ("blind", 2)}
    assert choices(max_bits=2.5) == {"smallest": ("plain", 1), "readable": ("plain", 1)}
    assert loaded.recommend() == plane.recommendations
    best = plane.recommendations["smallest"]
    assert (best.complexity, best.relevance, best.accuracy, plane.majority) == pytest.approx(
        (3, 2, 1, 0.25), abs=0.03
    )
    # 1 + (x - 1) / 5 meets 2 x / 3 at 12 / 7.
    assert [leader.scheme for leader in plane.leaders] == ["plain", "tight"]
    assert plane.leaders[1].from_bits == pytest.approx(12 / 7, abs=0.1)


def test_nothing_is_recommended_for_shuffled_labels():
    labels = np.random.default_rng(0).permutation(LABELS)
    assert analyze(TEXTS, labels, "hashing", "held-out", folds=2, sizes=[4, 8]).recommend() == {}


def test_pointwise_information_averages_to_the_references_relevance():
    corpus = make_demo(300)
    result = analyze(corpus, None, "hashing", "held-out", sizes=[2])
    rows, reference = result.documents, result.planes["held-out"].reference
    assert (rows.label, rows.text[0]) == (corpus.labels, corpus.texts[0][:200])
    assert rows.information.mean() == pytest.approx(reference.relevance)
    assert np.mean(np.array(rows.label) == rows.prediction) == pytest.approx(reference.accuracy)


@pytest.mark.slow
def test_flipped_labels_are_found(real_data):
    corpus = load_corpus(real_data / "sms-spam.csv.gz")
    flipped = np.random.default_rng(0).random(len(corpus.texts)) < 0.03
    labels = (np.array(corpus.labels) == "spam") ^ flipped
    rows = analyze(corpus.texts, labels, "hashing", "held-out", sizes=[2]).documents
    assert roc_auc_score(flipped, -rows.information) > 0.97
