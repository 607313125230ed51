"""The proven bound for two classes."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.special import expit, logsumexp, xlogy

from ibplane.boundary import ib_boundary
from ibplane.boundary._cells import spread
from ibplane.boundary._certificate import LineSearch
from ibplane.boundary._rows import RowSteps
from ibplane.boundary._source import Source
from tests.boundary import oracles
from tests.boundary.oracles import random_joint, shortfall

EARLY_STOPS = [{"max_iter": 1}, {"max_iter": 3}, {"tolerance": 0.02}, {"max_iter": 1, "tolerance": 0.005}]


@pytest.mark.parametrize("options", [{}, *EARLY_STOPS])
@pytest.mark.parametrize("flip", [0.01, 0.2, 0.45])
def test_bound_covers_the_closed_form(flip, options):
    curve = ib_boundary(oracles.symmetric_channel(flip), **options)
    assert curve.rigorous
    assert 0 < shortfall(curve, *oracles.symmetric_curve(flip)[:2]) <= curve.bound
    assert options or curve.bound < 0.001


@pytest.fixture(scope="module")
def uneven():
    """A two-class joint, and points on its curve from a plain solver and from a fine run."""
    joint = random_joint(40, 2, seed=1)
    fine = ib_boundary(joint, tolerance=1e-5)
    plain = oracles.textbook_points(joint, [2, 2.5, 3, 5, 10])
    return joint, np.hstack([plain, [fine.complexity, fine.relevance]])


@pytest.mark.parametrize("options", [*EARLY_STOPS, {"max_cells": 2}, {"max_cells": 5}, {"max_cells": 12}])
def test_bound_covers_a_solver_that_is_stopped_early_or_given_few_cells(uneven, options):
    joint, points = uneven
    curve = ib_boundary(joint, **options)
    assert 1e-4 < shortfall(curve, *points) <= curve.bound


@pytest.mark.parametrize(("mean", "sharpness"), [(0, 0.05), (0, 1), (0, 12), (-6, 3)])
def test_bound_is_small_on_many_posteriors(mean, sharpness):
    p = expit(np.random.default_rng(0).normal(mean, sharpness, 3000))
    curve = ib_boundary(np.column_stack([1 - p, p]))
    assert curve.rigorous
    assert 0 < curve.cell_loss <= curve.bound < min(0.001, curve.information / 100)


@given(st.integers(0, 1000), st.sampled_from([1.1, 5.0, 300.0, 1e5]), st.sampled_from([0.02, 0.5, 50.0]))
def test_line_search_is_above_a_dense_search_for_any_z(seed, beta, concentration):
    source = Source.from_joint(random_joint(5, 2, seed, concentration))
    log_z = np.random.default_rng(seed).normal(size=5) - beta * source.row_entropy
    p, r = source.posterior[:, 1], np.append(np.linspace(0, 1, 5001), source.posterior[:, 1])[:, None]
    log_c = logsumexp(np.log(source.mass) - log_z + beta * (xlogy(p, r) + xlogy(1 - p, 1 - r)), axis=1)
    ceiling = LineSearch(RowSteps(source))(SimpleNamespace(log_z=log_z), beta).ceiling
    assert log_c.max() <= ceiling < log_c.max() + beta * 2e-4


def test_spreading_is_an_upgrade_in_the_convex_order():
    source = Source.from_joint(random_joint(500, 2))
    grid = spread(source, 9)
    assert grid.prior == pytest.approx(source.prior)
    knots = np.linspace(0, 1, 200)[:, None]
    before, after = (np.abs(s.posterior[:, 1] - knots) @ s.mass for s in (source, grid))
    assert (after >= before - 1e-12).all()
