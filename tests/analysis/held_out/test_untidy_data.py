"""Floods of one text, rare classes, and repeats that are the distribution."""

import numpy as np
import pytest

from benchmarks.corpora import generate
from ibplane import analyze
from ibplane.datasets import load_corpus


def held_out(texts, labels, schemes="words-chi2", **options):
    result = analyze(texts, labels, schemes, "held-out", **{"sizes": [16], "folds": 3, **options})
    return result.planes["held-out"], result.warnings


@pytest.fixture(scope="module")
def clean():
    corpus = generate(900, words=6)
    return corpus, held_out(corpus.texts, corpus.labels)[0]


@pytest.mark.parametrize("empty", [False, True])
def test_a_flood_of_one_mislabelled_text_counts_once(clean, empty):
    corpus, before = clean
    other = next(label for label in corpus.labels if label != corpus.labels[0])
    text = "" if empty else corpus.texts[0] + " again"
    plane, warnings = held_out(corpus.texts + [text] * 300, corpus.labels + [other] * 300)
    assert plane.reference.relevance == pytest.approx(before.reference.relevance, rel=0.1)
    assert plane.label_entropy == pytest.approx(before.label_entropy, abs=0.005)
    assert any("300 copies" in text and "draws" in text for text in warnings)


@pytest.mark.slow
def test_a_flood_among_real_tweets(real_data):
    corpus = load_corpus(real_data / "us-airline.csv.gz")
    rows = np.random.default_rng(0).permutation(len(corpus.texts))[:2000]
    texts, labels = [corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows]
    flood = texts + ["Thank you so much, what a great flight!"] * 150, labels + ["negative"] * 150
    before, after = (held_out(*data, folds=5)[0].reference.relevance for data in ((texts, labels), flood))
    assert after == pytest.approx(before, rel=0.15)


def test_rare_classes_keep_their_rows_and_get_one_warning(clean):
    corpus, before = clean
    rare = [f"rare {kind}" for kind in range(20) for _ in range(1 + kind % 4)]
    texts = corpus.texts + [f"odd {label} {row}" for row, label in enumerate(rare)]
    plane, warnings = held_out(texts, corpus.labels + rare, ["words-chi2", "lzw-greedy"])
    assert plane.documents == 950
    assert len(plane.schemes) == 2
    assert plane.reference.relevance > before.reference.relevance
    assert [text[:17] for text in warnings if "rare" in text] == ["20 rare class(es)"]


def test_a_class_only_in_the_test_rows_neither_adds_nor_takes_away(clean):
    corpus, _ = clean
    split = ["train"] * 600 + ["test"] * 300
    known, _ = held_out(corpus.texts, corpus.labels, split=split)
    texts = corpus.texts + [f"new {row}" for row in range(100)]
    plane, warnings = held_out(texts, corpus.labels + ["z"] * 100, split=split + ["test"] * 100)
    assert plane.documents == 400
    assert plane.reference.relevance == pytest.approx(0.75 * known.reference.relevance, abs=0.02)
    assert sum("'z'" in text for text in warnings) == 1


def test_repeats_as_draws_measure_a_noisy_channel_of_one_bit():
    class Bit:
        name, sizes = "bit", (1,)

        def fit(self, X, labels):
            pass

        def encode(self, X, size):
            return X[:, 0]

    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 1))
    y = X[:, 0] ^ (rng.random(2000) < 0.11)  # 1 - h(0.11) is half a bit
    with pytest.raises(ValueError, match="draws"):
        held_out(X, y, Bit())
    plane, _ = held_out(X, y, Bit(), repeats="draws")
    assert plane.schemes["bit"].complexity[0] == pytest.approx(1, abs=0.01)
    assert [plane.schemes["bit"].relevance[0], plane.reference.relevance] == pytest.approx(
        [0.5, 0.5], abs=0.05
    )
