import numpy as np
import pytest
from scipy import stats
from sklearn.mixture import GaussianMixture

from ibplane._learning import fit_shape, mixtures
from ibplane._samples import Target


def test_a_mixture_is_scikit_learns():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(size=(1500, 2)) @ [[1, 0.8], [0, 0.5]], rng.normal([6, -3], 1, (500, 2))])
    ours, _ = list(mixtures(points, 2, rng, lambda _: np.ones(1)))[-1]
    theirs = GaussianMixture(2, random_state=0).fit(points)
    order, their_order = np.argsort(ours.weights), np.argsort(theirs.weights_)
    for name in ("weights", "means", "covariances"):
        assert getattr(ours, name)[order] == pytest.approx(getattr(theirs, f"{name}_")[their_order], abs=0.01)


def test_the_bins_of_a_gaussian_label_get_its_probabilities():
    x, noise = np.random.default_rng(0).normal(size=(2, 10_000))
    y = 0.8 * x + 0.6 * noise
    shape = fit_shape(x[:, None], Target.of(y, "number"), 8000)
    below = np.exp(shape.logits(np.array([[-1.0], [0.5]]))).cumsum(axis=1)
    edges = np.quantile(y, np.arange(1, 33) / 32)
    assert below == pytest.approx(stats.norm.cdf(edges, [[-0.8], [0.4]], 0.6), abs=0.03)
