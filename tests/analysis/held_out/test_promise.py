"""The promise is about the next rows: floods, surveys, drift, uneven and rare classes, and opaque codes."""

import zlib

import numpy as np
import pytest
from scipy import stats

from benchmarks.corpora import generate
from benchmarks.decisions import judged
from ibplane import compare
from ibplane.schemes import Code


def held_out(X, y, schemes="words-chi2", **options):
    result = compare(X, y, schemes, **{"sizes": [16], "folds": 3, "n_jobs": 1, **options})
    return result.planes["held-out"], " ".join(result.warnings + result.notes)


@pytest.fixture(scope="module")
def clean():
    corpus = generate(700, words=6)
    return corpus, held_out(corpus.texts, corpus.labels, sizes=[32])[0]


@pytest.mark.parametrize("flood", ["", "the same words again"])
def test_a_flood_weighs_as_its_rows_do_and_hides_nothing(clean, flood):
    corpus, before = clean
    first, second = sorted(set(corpus.labels))
    labels = corpus.labels + [first] * 180 + [second] * 120
    plane, said = held_out(corpus.texts + [flood] * 300, labels, sizes=[32])
    expected = 0.7 * before.schemes["words-chi2"].accuracy[0] + 0.3 * 0.6
    assert plane.schemes["words-chi2"].accuracy[0] == pytest.approx(expected, abs=0.025)
    assert plane.majority == labels.count(first) / 1000
    assert "300 rows repeat samples that will come again" in said


class FirstColumn:
    name, sizes = "first", (1,)

    def fit(self, X, labels):
        pass

    def encode(self, X, size):
        return X[:, 0]


def noisy_channel(rng, n):
    """One bit, of which 11% are flipped, holds half a bit."""
    X = rng.integers(2, size=(n, 1))
    return X, X[:, 0] ^ (rng.random(n) < 0.11)


def test_rows_that_agree_by_chance_measure_a_noisy_channel():
    plane, _ = held_out(*noisy_channel(np.random.default_rng(0), 2000), FirstColumn())
    path = plane.schemes["first"]
    assert path.complexity[0] == pytest.approx(1, abs=0.01)
    assert [path.relevance[0], plane.reference.relevance] == pytest.approx([0.5, 0.5], abs=0.05)
    assert (path.beats_majority, path.recalls) == ([True], None)


def test_drifting_columns_tell_nothing_of_an_unrelated_drifting_label():
    """One of these walks happens to follow the label's through all the periods."""
    walks = np.random.default_rng(1).normal(size=(600, 5)).cumsum(axis=0)
    X, y = walks[:, :4], walks[:, 4] > np.median(walks[:, 4])
    undated, _ = held_out(X, y, "scalar")
    dated, said = held_out(X, y, "scalar", times=np.arange(600))
    assert undated.reference.accuracy > 0.8
    assert (dated.reference.informative, dated.recommendations) == (False, {})
    assert "periods of time are held out" in said


def test_uneven_classes_get_recalls_and_an_idle_accuracy_is_marked():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(3000, 1))
    y = np.where(rng.random(3000) < 0.08 * X[:, 0], "fraud", "fine")
    path = held_out(X, y, FirstColumn())[0].schemes["first"]
    assert path.relevance_low[0] > 0
    assert (path.recalls, path.beats_majority) == ([{"fine": 1.0, "fraud": 0.0}], [False])


@pytest.mark.parametrize("with_vectors", [False, True])
def test_compressed_files_are_ranked_only_with_their_vectors(with_vectors):
    class Zipped(FirstColumn):
        def encode(self, X, size):
            files = [zlib.compress(str(row).encode()) for row in X.tolist()]
            return Code(files, vectors=X) if with_vectors else files

    X = np.random.default_rng(0).normal(size=(200, 8)).round(2)
    plane, said = held_out(X, X[:, 0] > 0, Zipped(), folds=2)
    assert plane.schemes["first"].undecoded != with_vectors
    assert ("cannot be decoded without `vectors`" in said) != with_vectors
    assert bool(plane.ranking) == bool(plane.recommendations) == with_vectors


def test_rare_classes_keep_their_rows_and_get_one_warning(clean):
    corpus, before = clean
    rare = [f"rare {kind}" for kind in range(20) for _ in range(1 + kind % 4)]
    texts = corpus.texts + [f"odd {label} {row}" for row, label in enumerate(rare)]
    plane, said = held_out(texts, corpus.labels + rare)
    assert plane.documents == 750
    assert plane.reference.relevance > before.reference.relevance
    assert said.count("20 rare class") == 1


def test_a_class_only_in_the_test_rows_neither_adds_nor_takes_away(clean):
    corpus, _ = clean
    split = ["train"] * 400 + ["test"] * 300
    known, _ = held_out(corpus.texts, corpus.labels, split=split)
    texts = corpus.texts + [f"new {row}" for row in range(100)]
    plane, said = held_out(texts, corpus.labels + ["z"] * 100, split=split + ["test"] * 100)
    assert plane.documents == 400
    assert plane.reference.relevance == pytest.approx(0.75 * known.reference.relevance, abs=0.02)
    assert said.count("'z'") == 1


@pytest.mark.slow
@pytest.mark.parametrize("n_groups", [None, 12])
def test_the_95_percent_intervals_cover_the_truth(n_groups):
    """With groups, each has its own rate of flips, and the mean rate is the same."""
    truth, repeats, covered = 1 - stats.entropy([0.11, 0.89], base=2), 80, 0
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        X, y = noisy_channel(rng, 600)
        groups = None if n_groups is None else np.arange(600) % n_groups
        if n_groups:
            y = X[:, 0] ^ (rng.random(600) < rng.uniform(0, 0.22, n_groups)[groups])
        path = held_out(X, y, FirstColumn(), groups=groups, rng=seed)[0].schemes["first"]
        covered += path.relevance_low[0] <= truth <= path.relevance_high[0]
    assert covered >= stats.binom.ppf(0.01, repeats, 0.95)


@pytest.mark.slow
def test_the_commands_keep_the_promise_among_authors():
    assert judged("texts beside hashes, under a vague name", 0)[-1] == "holds"
