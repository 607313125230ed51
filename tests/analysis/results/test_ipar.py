import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from ibplane import ib_boundary, ipar

LEVEL = ([0, 1], [1, 1])
DIAGONAL = ([0.5, 1], [0.5, 1])


def test_is_the_ratio_of_areas_and_not_the_integral_of_eq_12():
    ratio = ipar(LEVEL, DIAGONAL, method="exact")
    assert (ratio, ratio.attained, ratio.standard_error) == pytest.approx((1 / 3, 0.75, 0))


def test_monte_carlo_agrees_within_the_error_that_it_reports():
    estimates = [ipar(LEVEL, DIAGONAL, samples=5000, rng=seed) for seed in range(200)]
    scores = np.array([(one - 1 / 3) / one.standard_error for one in estimates])
    assert np.abs(scores).max() < 4
    assert 0.85 < scores.std() < 1.15
    assert ipar(LEVEL, DIAGONAL, rng=3) == ipar(LEVEL, DIAGONAL, rng=3)


@given(st.integers(0, 999), st.sampled_from([None, 2.0, 8.0]))
def test_equals_a_fine_riemann_sum(seed, budget):
    rng = np.random.default_rng(seed)
    fx, fy = np.append(0, np.sort(rng.uniform(0, 3, 4))), np.append(0, np.sort(rng.random(4)))
    gx, gy = np.sort(rng.uniform(0, 5, 6)), rng.uniform(0.05, 1, 6)
    x = np.linspace(*((gx[0], gx[-1]) if budget is None else (0, budget)), 200_001)
    g, order = np.interp(x, np.append(0, gx), np.append(0, gy)), rng.permutation(6)
    expected = np.maximum(np.interp(x, fx, fy) - g, 0).sum() / g.sum()
    assert ipar((fx, fy), (gx[order], gy[order]), "exact", budget=budget) == pytest.approx(
        expected, rel=1e-3, abs=1e-4
    )


@pytest.mark.parametrize(
    ("trajectory", "budget", "expected"),
    [
        (([0, 1], [0, 2]), None, 0.25),  # the stretch above the boundary adds nothing to Region I
        (([1], [0.5]), 2, 1.25 / 0.75),  # from the origin, then level
        (([1, 2], [-3, 1]), 2, 1.5 / 0.5),  # a negative estimate counts as 0
        (([0, 1, 1, 2], [0, 0, 1, 1]), None, 1),  # a jump
    ],
)
def test_hand_calculations(trajectory, budget, expected):
    assert ipar(LEVEL, trajectory, "exact", budget=budget) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["exact", "monte-carlo"])
@pytest.mark.parametrize("trajectory", [([1, 2], [0, 0]), ([1, 2], [1e-17, 2e-16]), ([1], [0.5])])
def test_is_undefined_without_an_area_below(trajectory, method):
    assert math.isnan(ipar(LEVEL, trajectory, method))


def test_takes_a_solvers_curve():
    assert ipar(ib_boundary(np.eye(2)), ([0, 2], [0, 1]), "exact") == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("trajectory", [([0, 1], [0]), ([0, np.nan], [0, 1]), ([], []), 3])
def test_a_malformed_curve_is_named(trajectory):
    with pytest.raises(ValueError, match="the trajectory must be"):
        ipar(LEVEL, trajectory)
