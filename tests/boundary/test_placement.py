import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from ibplane.boundary import gaussian_boundary, ib_boundary

# Two rows share a posterior, and one never occurs.
JOINT = np.array([[40, 2, 3], [25, 8, 1], [50, 16, 2], [0, 0, 0], [6, 19, 9], [1, 30, 4], [2, 3, 30]])
CURVE = ib_boundary(JOINT)


def information(joint):
    return sum(stats.entropy(joint.sum(axis), base=2) for axis in (0, 1)) - stats.entropy(
        joint.ravel(), base=2
    )


@given(st.integers(0, 999), st.integers(1, 9))
def test_any_encoder_has_its_exact_point_and_the_best_beta(seed, codes):
    q = np.random.default_rng(seed).dirichlet(np.full(codes, 0.2), len(JOINT))
    point = CURVE.place(q)
    x, y = information(JOINT.sum(1)[:, None] * q), information(q.T @ JOINT)
    assert (point.complexity, point.relevance) == pytest.approx((x, y), abs=1e-9)
    assert point.gap == pytest.approx(np.interp(x, CURVE.complexity, CURVE.relevance) - y, abs=1e-8)
    betas = np.append(point.beta, np.geomspace(1, 1000, 3000))
    excess = x - betas * y - (CURVE.complexity - betas[:, None] * CURVE.relevance).min(axis=1)
    assert point.beta >= 1
    assert excess[0] <= excess.min() + 1e-7
    assert point.inefficiency == pytest.approx(excess[0] / point.beta, abs=1e-8)
    assert CURVE.place(sparse.csr_matrix(q)) == point


def test_a_code_for_each_row_may_be_any_name():
    words = ["red", "red", "pink", None, "blue", "blue", "green"]
    x, y = np.nonzero(JOINT)
    said, labels = np.repeat(np.array(words)[x], JOINT[x, y]), np.repeat(y, JOINT[x, y])
    expected = np.array([mutual_info_score(said, said), mutual_info_score(said, labels)]) / np.log(2)
    for codes in (words, np.array([7, 7, -1, 0, 3, 3, 1000])):
        point = CURVE.place(codes)
        assert (point.complexity, point.relevance) == pytest.approx(expected)


@pytest.mark.parametrize(
    "joint",
    [JOINT, np.random.default_rng(0).dirichlet([1, 1], 400), np.ones((3, 2))],
    ids=["small", "in cells", "independent"],
)
def test_the_boundarys_own_encoders_have_no_gap(joint):
    curve = ib_boundary(joint)
    for index in range(len(curve.beta)):
        point = curve.place(curve.encoder(index))
        assert (point.gap, point.inefficiency) == pytest.approx((0, 0), abs=1e-7)
        assert point.complexity == pytest.approx(curve.complexity[index], abs=1e-7)


def test_the_beta_of_a_noisy_bit_is_the_inverse_slope_of_the_closed_form():
    flip, noise = 0.1, 0.15
    both = flip * (1 - noise) + noise * (1 - flip)
    slope = (1 - 2 * flip) * np.log((1 - both) / both) / np.log((1 - noise) / noise)
    point = ib_boundary([[1 - flip, flip], [flip, 1 - flip]]).place([[1 - noise, noise], [noise, 1 - noise]])
    assert point.beta == pytest.approx(1 / slope, rel=0.02)
    assert abs(point.gap) < 2e-4


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (np.full((2, 7), 0.5), "transposing"),
        (np.ones((7, 2)), "row 1 of the encoder sums to 2"),
        (np.tile([2, -1], (7, 1)), "negative"),
        (np.full((7, 2), np.nan), "NaN"),
        ([0, 1], "the joint has 7 rows"),
    ],
)
def test_a_bad_encoder_is_refused(encoder, message):
    with pytest.raises(ValueError, match=message):
        CURVE.place(encoder)


@pytest.mark.parametrize("r", [0.05, -0.6, 0.999])
def test_one_gaussian_pair(r):
    curve = gaussian_boundary([[4, 6 * r], [6 * r, 9]], 1)
    x = np.linspace(0, 30, 5000)
    shortfall = -np.log2(1 - r**2 * (1 - 4.0**-x)) / 2 - np.interp(x, curve.complexity, curve.relevance)
    assert -1e-12 <= shortfall.min() <= shortfall.max() <= curve.bound <= 1e-4
    assert curve.information == pytest.approx(-np.log2(1 - r**2) / 2)


def test_gaussian_pairs_share_the_bits_in_the_best_way_in_any_coordinates():
    r, rng = np.array([0.9, 0.6]), np.random.default_rng(0)
    mixing = np.zeros((5, 4))
    mixing[:3, :2], mixing[3:, 2:] = rng.normal(size=(3, 2)), 1e4 * rng.normal(size=(2, 2))
    curve = gaussian_boundary(
        mixing @ np.block([[np.eye(2), np.diag(r)], [np.diag(r), np.eye(2)]]) @ mixing.T, 3
    )
    for total in (0.3, 1.5, 4):
        shares = np.linspace([0, total], [total, 0], 2001)
        best = (-np.log2(1 - r**2 * (1 - 4**-shares)) / 2).sum(axis=1).max()
        assert np.interp(total, curve.complexity, curve.relevance) == pytest.approx(best, abs=1e-4)
    assert gaussian_boundary(np.eye(3), 1).relevance.tolist() == [0]


def test_the_solver_on_a_fine_grid_finds_the_gaussian_curve():
    covariance, grid = [[1, 0.8], [0.8, 1]], np.linspace(-4.5, 4.5, 60)
    solved = ib_boundary(stats.multivariate_normal(cov=covariance).pdf(np.dstack(np.meshgrid(grid, grid))))
    exact = gaussian_boundary(covariance, 1)
    x = np.linspace(0, 3, 100)
    on = [np.interp(x, one.complexity, one.relevance) for one in (solved, exact)]
    assert on[0] == pytest.approx(on[1], abs=0.002)


@pytest.mark.parametrize(
    ("covariance", "n_x", "message"),
    [
        (np.ones((5, 2)), 1, "square"),
        (np.eye(2), 2, "n_x must be"),
        ([[1, 2], [2, 1]], 1, "no covariance"),
        ([[1, 0.5], [0, 1]], 1, "symmetric"),
        (np.ones((2, 2)), 1, "infinite"),
    ],
)
def test_a_bad_covariance_is_refused(covariance, n_x, message):
    with pytest.raises(ValueError, match=message):
        gaussian_boundary(covariance, n_x)
