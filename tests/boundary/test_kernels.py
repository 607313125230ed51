"""The compiled loops against plain NumPy."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from ibplane.boundary import _kernels
from ibplane.boundary._blocks import Blocks
from ibplane.boundary._source import Source
from tests.boundary.oracles import random_joint, textbook_update

CASES = [(3, 2, 1.5), (50, 5, 20.0), (300, 9, 2000.0)]


@pytest.mark.parametrize(("n_rows", "n_classes", "beta"), CASES)
def test_step_is_the_textbook_update(n_rows, n_classes, beta):
    joint, rng = random_joint(n_rows, n_classes), np.random.default_rng(0)
    source = Source.from_joint(joint)
    blocks = Blocks(source)
    before = softmax(30 * rng.normal(size=(7, n_classes)) @ source.posterior.T, axis=0).T + 1e-9
    log_weight, tilt = _kernels.parameters(blocks.widen(before.T @ joint), beta)
    clusters, squares, log_z, value = blocks.step(log_weight, tilt)

    after = textbook_update(joint, before, beta)
    expected = logsumexp(log_weight + source.posterior @ tilt[:, :n_classes].T, axis=1)
    assert clusters[:, :n_classes] == pytest.approx(after.T @ joint, abs=1e-11)
    assert squares == pytest.approx(source.mass @ after**2, abs=1e-11)
    assert log_z.ravel()[:n_rows] == pytest.approx(expected, abs=1e-10)
    assert value == pytest.approx(source.mass @ expected, abs=1e-10)


@pytest.mark.parametrize(("n_rows", "n_classes", "beta"), CASES)
def test_demand_is_a_log_sum_and_its_mean(n_rows, n_classes, beta):
    source = Source.from_joint(random_joint(n_rows, n_classes))
    blocks = Blocks(source)
    tilt = beta * np.log(np.random.default_rng(0).dirichlet([1] * n_classes, 6))
    log_c, centres = _kernels.demand(blocks.rows, blocks.log_mass, blocks.widen(tilt))

    terms = np.log(source.mass) + tilt @ source.posterior.T
    centres = centres[:, :n_classes] / centres.sum(axis=1, keepdims=True)
    assert log_c == pytest.approx(logsumexp(terms, axis=1), abs=1e-10)
    assert centres == pytest.approx(softmax(terms, axis=1) @ source.posterior, abs=1e-10)


def test_exp_is_accurate():
    x = -np.geomspace(1e-9, 1000, 500)
    assert [_kernels._exp(value) for value in x] == pytest.approx(np.exp(x), abs=1e-13)


def test_thin_merges_close_clusters_and_drops_dying_ones():
    clusters = np.array([[0.3, 0.1], [0.1, 0.299], [0.0005, 0.0005], [0.151, 0.049]])
    previous, weight = 2 * clusters, clusters.sum(axis=1)
    expected = np.array([clusters[0] + clusters[3], clusters[1]])
    before = weight * [1, 1, 1.5, 1]
    assert _kernels.thin(clusters, previous, np.log(before), weight**2, 0.001) == 2
    assert clusters[:2] == pytest.approx(expected)
    assert previous[:2] == pytest.approx(2 * expected)


def test_extrapolation_continues_the_ratio():
    rng = np.random.default_rng(0)
    old = rng.random((5, 4))
    new = old * rng.uniform(0.9, 1.1, old.shape)
    assert _kernels.extrapolate(new, old, 0.7) == pytest.approx(new * (new / old) ** 0.7, rel=1e-4)
