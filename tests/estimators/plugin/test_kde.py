import tracemalloc

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from ibplane.estimators import entropy, estimate_kde, kde_information


def slow_kde(points, codes, bandwidth):
    kernel = np.exp(-cdist(points, points, "sqeuclidean") / (2 * bandwidth**2))
    return np.mean(
        [np.log2(row[codes == code].mean() / row.mean()) for row, code in zip(kernel, codes, strict=True)]
    )


@pytest.fixture
def cloud():
    points = np.random.default_rng(0).normal(size=(300, 3))
    return points, (points[:, 0] > 0) + 2 * (points[:, 1] > 1)


@given(st.integers(2, 60), st.integers(1, 30), st.floats(0.05, 5), st.integers(0, 99))
def test_equals_its_slow_twin(n, distinct, bandwidth, seed):
    rng = np.random.default_rng(seed)
    points, codes = rng.normal(size=(n, 2)).round(1), [rng.integers(k, size=n) for k in (2, distinct)]
    expected = [slow_kde(points, one, bandwidth) for one in codes]
    assert kde_information(points, codes, bandwidth=bandwidth).information == pytest.approx(
        expected, abs=1e-5
    )


def test_tends_to_the_code_entropy_and_to_zero(cloud):
    points, codes = cloud
    for bandwidth, limit in [(1e-200, entropy(codes)), (1e-6, entropy(codes)), (1e6, 0)]:
        assert kde_information(points, [codes], bandwidth=bandwidth).information[0] == pytest.approx(
            limit, abs=1e-6
        )


def test_does_not_depend_on_scale_or_offset(cloud):
    points, codes = cloud
    plain, scaled = kde_information(points, [codes]), kde_information(1000 * points + 1e6, [codes])
    assert scaled.information == pytest.approx(plain.information, abs=1e-4)
    assert scaled.bandwidth == pytest.approx(1000 * plain.bandwidth, rel=1e-3)


def test_the_bandwidth_is_the_likeliest_with_duplicates_left_out(cloud):
    points, codes = cloud
    distances = cdist(points, points, "sqeuclidean") + np.diag(np.full(300, np.inf))
    grid = np.linspace(0.2, 0.8, 61)
    best = grid[np.argmax([logsumexp(-distances / (2 * h**2), axis=1).mean() - 3 * np.log(h) for h in grid])]
    assert kde_information(np.tile(points, (3, 1)), [np.tile(codes, 3)]).bandwidth == pytest.approx(
        best, abs=0.01
    )


def test_a_sample_reports_an_error_that_covers_the_whole(cloud):
    points, codes = cloud
    whole = kde_information(points, [codes], bandwidth=0.4)
    samples = [
        kde_information(points, [codes], bandwidth=0.4, max_queries=100, rng=seed) for seed in range(100)
    ]
    scores = [(one.information[0] - whole.information[0]) / one.standard_error[0] for one in samples]
    assert whole.standard_error[0] == 0
    assert 0.8 < np.sqrt(np.mean(np.square(scores))) < 1.25


def test_memory_does_not_grow_with_the_square(cloud):
    kde_information(cloud[0], [cloud[1]])  # compiles
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    tracemalloc.start()
    kde_information(points, [points[:, 0] > 0], max_queries=None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 2  # under half a byte for each pair


def test_identical_points_hold_nothing():
    assert kde_information(np.ones((8, 2)), [np.zeros(8)]).information[0] == 0


@pytest.mark.parametrize(
    ("points", "codes", "bandwidth", "message"),
    [
        ([0, np.nan], [[0, 1]], 1, "finite"),
        ([0, 1], [0, 1], 1, "list of arrays"),
        ([0, 1], [[0, 1]], 0, "positive"),
    ],
)
def test_bad_input_is_named(points, codes, bandwidth, message):
    with pytest.raises(ValueError, match=message):
        kde_information(points, codes, bandwidth=bandwidth)


@pytest.mark.parametrize("distance", [50, 1e4, 1e12, 1e200])
@pytest.mark.parametrize("count", [1, 3])
def test_far_outliers_change_nothing(distance, count):
    points = np.random.default_rng(0).normal(size=(1000, 2))
    codes, spoilt = points[:, 0] > 0, points.copy()
    spoilt[:count] = distance * np.array([[1, 1], [-1, 1], [1, -1]])[:count]
    clean = kde_information(points, [codes]).information
    assert kde_information(spoilt, [codes]).information == pytest.approx(clean, abs=0.02)


@pytest.mark.parametrize("count", [2, 5, 40])
def test_a_few_repeated_points_get_a_warning(count):
    codes = np.arange(800) % count
    points = np.random.default_rng(0).normal(size=(count, 2))[codes]
    with pytest.warns(UserWarning, match=f"bandwidth .* decides .* {count} distinct points"):
        kde_information(points, [codes])
    assert kde_information(points, [codes], bandwidth=1e-4).information == pytest.approx(np.log2(count))


@pytest.mark.parametrize("dimensions", [8, 100, 1000])
def test_noise_in_many_dimensions_gets_a_warning(dimensions):
    rng = np.random.default_rng(0)
    points, codes = rng.normal(size=(500, dimensions)), [rng.integers(2, size=500)]
    with pytest.warns(UserWarning, match=f"bandwidth .* decides .* {dimensions} dimensions"):
        found = kde_information(points, codes)
    assert estimate_kde(points, codes, bandwidth=None, max_queries=None, rng=0).doubts == found.doubts


def test_clusters_in_many_dimensions_and_noise_in_few_get_none():
    rng = np.random.default_rng(0)
    codes = np.arange(600) % 2
    apart = kde_information(rng.normal(size=(600, 40)) + 3 * codes[:, None], [codes])
    assert apart.information == pytest.approx(1, abs=1e-3)
    assert kde_information(rng.normal(size=(600, 2)), [codes]).information < 0.06
