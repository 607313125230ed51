import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression

from benchmarks.corpora import generate
from ibplane._samples import Texts
from ibplane._text import _greedy
from ibplane._text._dictionary import dpm_dictionary
from ibplane._text._greedy import MIXED_VIEWS, GreedySearch, greedy_dictionary


def problem(seed, n=60, atoms=4, classes=3):
    rng = np.random.default_rng(seed)
    bits = rng.random((n, atoms)) < 0.4
    bits[0] = True
    columns, belief = sparse.csc_matrix(bits), rng.dirichlet(np.ones(classes), n)
    layout = columns.indptr.astype(np.int64), columns.indices, np.arange(atoms)
    return bits, layout, rng.integers(classes, size=n), np.column_stack([belief, 1 - (belief**2).sum(axis=1)])


@given(st.integers(0, 999))
def test_gains_equal_their_slow_twin(seed):
    bits, layout, labels, belief = problem(seed)
    total, gains = belief[:, -1].sum(), np.empty(4)
    _greedy._gains(*layout, labels, belief, total, gains)
    for rows, gain in zip(bits.T, gains, strict=True):
        seen, expected, variance = (
            np.bincount(labels[rows], minlength=3),
            belief[rows, :3].sum(axis=0),
            belief[rows, 3].sum(),
        )
        g = stats.power_divergence(seen, expected, lambda_="log-likelihood").statistic / 2
        pooled = (expected * (1 - expected / rows.sum())).sum()
        assert gain == pytest.approx(g * pooled / (variance * (1 - variance / total) + 1), abs=1e-8)


def test_refitting_converges_to_ridge_logistic_regression():
    bits, layout, labels, belief = problem(0)
    belief[:, :3], weights = 1 / 3, np.zeros((4, 3))
    for _ in range(300):
        _greedy._refit(*layout, labels, belief, weights, 2.0)
    model = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(bits, labels)
    assert belief[:, :3] == pytest.approx(model.predict_proba(bits), abs=1e-5)


def test_takes_each_cue_once_where_dpm_takes_its_pieces():
    rng = np.random.default_rng(0)
    cues = rng.choice(["wonderful", "superb", "meh"], 600, p=[0.4, 0.1, 0.5])
    texts = Texts(f"{rng.integers(999)} {cue} {rng.integers(999)}" for cue in cues)
    labels = np.where(cues == "meh", 0, np.where(cues == "superb", 1, 2))

    def distinct_columns(dictionary):
        return np.unique(dictionary.presence(texts).toarray(), axis=1).shape[1]

    assert distinct_columns(dpm_dictionary(texts, labels, "char", 3)) < 3
    assert distinct_columns(greedy_dictionary(texts, labels, ["char"], 3)) == 3


def test_a_smaller_dictionary_is_a_prefix_of_a_larger():
    corpus = generate(200)
    texts, labels = Texts(corpus.texts), np.unique(corpus.labels, return_inverse=True)[1]
    resumed = GreedySearch(texts, labels, MIXED_VIEWS, per_bit=True)
    small, large = resumed.first(37), GreedySearch(texts, labels, MIXED_VIEWS, per_bit=True).first(90)
    assert small.atoms == large.atoms[:37]
    assert resumed.first(90).atoms == large.atoms
    assert len(set(zip(large.atoms, large.views, strict=True))) == 90


@pytest.mark.parametrize(("texts", "atoms"), [(["", ""], set()), (["ax", "bx"], {"a", "b", "ax", "bx"})])
def test_stops_when_the_atoms_run_out(texts, atoms):
    assert (
        set(greedy_dictionary(Texts(texts), np.array([0, 1]), ["char"], 50, keep_unique=True).atoms) == atoms
    )
