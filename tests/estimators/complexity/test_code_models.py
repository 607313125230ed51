from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import mutual_info_score

from ibplane._samples import Target
from ibplane.estimators import estimate_held_out
from ibplane.estimators.codes._readings import indicators
from ibplane.estimators.complexity._autoregression import _regressions, autoregressive_log_probability
from ibplane.estimators.complexity._chow_liu import _parents, _together, forest_log_probability


def chained(rng, n, width, levels):
    """Each variable copies the one before it more often than not."""
    values = rng.integers(levels, size=(n, width))
    for column in range(1, width):
        values[:, column] = np.where(rng.random(n) < 0.6, values[:, column - 1], values[:, column])
    return values


def with_every_level(seed, width, levels):
    values = chained(np.random.default_rng(seed), 150, width, levels)
    return np.vstack([values, np.arange(levels)[:, None].repeat(width, 1)])


def parents_of(values):
    categories = indicators(values)
    together = _together(categories.bits, len(values))
    return _parents(together, categories.owner, (values == 0).sum(axis=0), len(values))


@pytest.mark.parametrize(("width", "density"), [(5, 0.5), (60, 0.03), (60, 0.5)])
def test_pair_counts_equal_a_matrix_product(width, density):
    bits = sparse.random(5000, width, density, "csr", np.float32, 0, np.ones)
    assert np.array_equal(_together(bits, 4500), (bits[:4500].T @ bits[:4500]).toarray())


@given(st.integers(0, 99), st.integers(2, 6), st.integers(2, 3))
@settings(max_examples=15)
def test_the_forest_is_the_best_spanning_forest_of_the_pair_counts(seed, width, levels):
    values = with_every_level(seed, width, levels)
    n, gains = len(values), np.zeros((width, width))
    for a, b in combinations(range(width), 2):
        price = (levels - 1) ** 2 * np.log(n) / 2
        gains[a, b] = max(n * mutual_info_score(values[:, a], values[:, b]) - price, 0)
    edges = [(child, parent) for child, parent in enumerate(parents_of(values)) if parent >= 0]
    assert sum((gains + gains.T)[edge] for edge in edges) == pytest.approx(
        -minimum_spanning_tree(-gains).sum()
    )


@given(st.integers(0, 99), st.integers(2, 6), st.integers(2, 4))
@settings(max_examples=15)
def test_the_forest_equals_its_slow_twin(seed, width, levels):
    values = with_every_level(seed, width, levels)
    expected = np.zeros(10)
    for child, parent in enumerate(parents_of(values)):
        for at, row in enumerate(values[:10]):
            same, given = values[:, child] == row[child], values[:, parent] == row[parent]
            conditional = ((same & given).sum() + levels / 2 * same.mean()) / (given.sum() + levels / 2)
            expected[at] += np.log(conditional if parent >= 0 else same.mean())
    assert forest_log_probability(np.vstack([values, values[:10]]), len(values)) == pytest.approx(expected)


def test_one_factorisation_holds_each_columns_ridge_regression():
    scores = np.random.default_rng(0).normal(size=(200, 6)).cumsum(axis=1)
    correlations = np.corrcoef(scores.T)
    slopes, _ = _regressions(correlations, 200, 0.1)
    for j in range(1, 6):
        expected = np.linalg.solve(correlations[:j, :j] + 0.1 * np.eye(j), correlations[:j, j])
        assert slopes[j] == pytest.approx(np.pad(expected, (0, 6 - j)), abs=1e-3)


@given(st.integers(0, 99), st.integers(1, 4), st.integers(2, 4), st.integers(1, 60))
@settings(max_examples=40)
def test_code_lengths_meet_krafts_inequality_with_equality(seed, width, levels, n_fit):
    every_code = np.array(list(product(range(levels), repeat=width)))
    values = np.vstack([chained(np.random.default_rng(seed), n_fit + 5, width, levels), every_code])
    values = values.astype(np.uint8)
    assert np.exp(forest_log_probability(values, n_fit)[5:]).sum() == pytest.approx(1)
    assert np.exp(autoregressive_log_probability(values, n_fit, 5)[5:]).sum() == pytest.approx(1, abs=1e-5)
    test, _ = estimate_held_out(values, Target.of(np.arange(len(values)) % 2), n_fit, 5)
    assert np.exp2(-test.code_length).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("levels", [2, 50])
def test_copies_of_a_column_cost_little(levels):
    values = np.random.default_rng(0).integers(levels, size=(3000, 3)).repeat(60, axis=1)
    test, _ = estimate_held_out(values, Target.of(np.arange(3000) % 2), 2000, 400)
    assert test.complexity < 0.15 * 180 * np.log2(levels)
