import numpy as np
import pytest
from scipy import stats
from sklearn.kernel_approximation import Nystroem

from ibplane._learning import LandmarkFeatures, RankScores, without_wild_cells

Z = np.random.default_rng(0).normal(size=(3000, 3))


def test_only_heavy_tails_are_replaced_and_by_the_normal_scores_of_their_ranks():
    values = np.c_[Z[:, 0], np.exp(2 * Z[:, 1]), Z[:, 2] > 2.5]
    assert RankScores.of(Z) is None
    scored = RankScores.of(values)(values)
    assert np.array_equal(scored[:, [0, 2]], values[:, [0, 2]])
    expected = stats.norm.ppf((stats.rankdata(values[:, 1]) - 0.5) / 3000)
    assert np.abs(scored[:, 1] - expected).mean() < 0.01


def test_only_wild_cells_are_moved_and_the_callers_array_stays():
    assert without_wild_cells(Z) is Z
    (values := Z.copy())[7, 1] = -9999
    tamed = without_wild_cells(values)
    assert (np.argwhere(tamed != values).tolist(), values[7, 1]) == ([[7, 1]], -9999)
    assert stats.norm.cdf(tamed[7, 1]) == pytest.approx(0.01, abs=0.015)


def test_landmark_features_are_nystroms():
    sample = Z[:40] * [1, 10, 1000]
    standard = (sample - sample.mean(axis=0)) / sample.std(axis=0)
    expected = Nystroem(gamma=0.5 / 3, n_components=40, random_state=0).fit_transform(standard)
    assert LandmarkFeatures.of(sample)(sample) == pytest.approx(expected, abs=1e-4)
