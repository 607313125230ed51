"""`mutual_information` against values that are known from theory."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse, stats

from benchmarks.information_sources import SOURCES
from ibplane import mutual_information
from ibplane._learning import Mixture
from ibplane.estimators._critics import Critic

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(2, 400))
Y, BITS = X + NOISE / 2, np.log2(5) / 2
KINDS = RNG.integers(3, size=400)
WORDS = np.array(["red", "green", "blue"])[KINDS]
QUICK = "random sign", "zero in a fifth", "poisson counts", "missing values", "turned by a class"


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in SOURCES]
)
def test_most_of_the_truth_is_found_and_no_more(name):
    x, y, truth = SOURCES[name](np.random.default_rng(2), 1000 if name in QUICK else 2000)
    low, high = mutual_information(x, y).interval
    assert low < truth
    assert high > (0.6 if name == "checkerboard" else 0.8) * truth  # Gaussians fit sharp edges poorly


def test_it_is_a_float_that_the_seed_fixes_and_that_says_what_it_is():
    bits = mutual_information(X, Y)
    assert isinstance(bits, float)
    assert bits.interval[0] < BITS < bits.interval[1]
    assert bits == mutual_information(X, Y) != mutual_information(X, Y, rng=1)
    assert repr(bits).startswith(f"<at least {bits:.3f} bits")
    assert float(str(bits)) == bits
    assert pickle.loads(pickle.dumps(bits)).interval == bits.interval


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.exp(5 * X), Y**3),
        (1e300 * X, 1e12 + Y),
        (Y, X),
        (X.tolist(), pd.Series(Y)),
        (np.column_stack([X, np.ones(400), np.full(400, np.nan)]), pd.DataFrame({"y": Y})),
    ],
)
def test_neither_a_rising_function_nor_the_spelling_matters(x, y):
    assert mutual_information(x, y) == pytest.approx(mutual_information(X, Y), abs=0.05)


@pytest.mark.parametrize(
    ("x", "y", "more"),
    [
        (WORDS, KINDS, 0),
        (
            pd.DataFrame(
                {"text": [f"lot {row} of ours is {word}" for row, word in enumerate(WORDS)], "x": X}
            ),
            KINDS,
            0,
        ),
        ([None if word == "red" else word for word in WORDS], KINDS, 0),
        (sparse.csr_matrix(np.eye(3)[KINDS]), np.eye(3)[KINDS], 0),
        ([f"sample {row} of this lot is {word}" for row, word in enumerate(WORDS)], KINDS, 0),
        (pd.DataFrame({"x": X, "colour": WORDS}), np.array([Y, WORDS], object).T, BITS),
    ],
)
def test_classes_that_both_sides_hold_count_with_their_entropy(x, y, more):
    assert mutual_information(x, y) == pytest.approx(np.log2(3) + more, rel=0.07)


def test_a_constant_tells_nothing():
    bits = mutual_information(np.ones((400, 2)), Y)
    assert (bits, bits.interval) == (0, (0, 0))


def test_groups_and_copies_are_not_learnt_by_heart():
    groups = np.arange(400) // 20
    x, y = RNG.normal(size=(2, 20))[:, groups] + RNG.normal(size=(2, 400)) / 20
    assert mutual_information(x, y) > 1
    assert mutual_information(x, y, groups).interval[0] <= 0
    assert mutual_information(X, Y, groups) == pytest.approx(BITS, abs=0.2)
    assert mutual_information(np.repeat(X[:60], 5), np.repeat(NOISE[:60], 5)).interval[0] <= 0


def test_an_estimate_near_its_ceiling_says_so():
    with pytest.warns(UserWarning, match="near the ceiling"):
        bits = mutual_information(X, np.exp(X))
    assert bits.ceiling - 0.2 < bits <= bits.ceiling == np.log2(400 / 5)


@pytest.mark.slow
def test_independent_arrays_seldom_have_an_interval_above_zero():
    above = []
    for seed, widths in enumerate([(1, 1), (4, 2), (30, 30), (500, 500), (200, 1)] * 4):
        rng = np.random.default_rng(seed)
        above.append(mutual_information(*(rng.normal(size=(150, width)) for width in widths)).interval[0] > 0)
    assert np.mean(above) <= 0.05


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, Y[1:]), "x has 400 rows and y has 399"),
        ((X, Y, KINDS[:5]), "groups has 5"),
        ((X, np.append(Y[1:], np.inf)), "y: row 400 is infinite"),
        ((X[:9], Y[:9]), "9 rows, too few"),
        ((X, Y, KINDS), "3 groups, too few"),
        ((X.reshape(100, 2, 2), Y[:100]), "x: .*shape"),
        (([f"a long and wordy text about {value}" for value in X], np.column_stack([X, Y])), "texts"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        mutual_information(*arguments)


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(1, 3), st.integers(1, 3), st.integers(1, 4), st.integers(2, 70))
def test_a_critic_gives_the_ratios_of_scipys_densities(seed, x_width, y_width, count, block):
    rng, width = np.random.default_rng(seed), x_width + y_width
    roots = rng.normal(size=(count, width, width)) / 2
    mixture = Mixture(
        rng.dirichlet([5] * count), rng.normal(size=(count, width)), roots @ roots.mT + np.eye(width)
    )
    x, y = np.split(rng.normal(size=(2 * block, width)), [x_width], axis=1)

    def density(points, columns):
        parts = zip(
            mixture.weights, mixture.means[:, columns], mixture.covariances[:, columns, columns], strict=True
        )
        return sum(
            weight * stats.multivariate_normal(mean, spread).pdf(points) for weight, mean, spread in parts
        )

    expected = []
    for own_x, own_y in zip(np.split(x, 2), np.split(y, 2), strict=True):
        pairs = np.hstack([np.repeat(own_x, block, axis=0), np.tile(own_y, (block, 1))])
        scores = density(pairs, np.s_[:]).reshape(block, block) / density(own_y, np.s_[x_width:])
        expected += list(scores.diagonal() / scores.mean(axis=1))
    assert Critic(x, y, mixture).ratios(np.s_[:], block) == pytest.approx(expected, rel=5e-3)


def test_copies_of_rows_with_coin_flip_labels_tell_nothing():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 2)).repeat(10, axis=0), rng.integers(2, size=100).repeat(10)
    assert mutual_information(x, y).interval[0] <= 0


def test_masked_values_are_missing():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=300), rng.integers(2, size=300)
    assert mutual_information(np.ma.masked_where(y == 1, x), y) == pytest.approx(1, abs=0.1)
