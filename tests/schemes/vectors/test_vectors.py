import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse, stats
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from ibplane import analyze
from ibplane._samples import Vectors, as_vectors
from ibplane.schemes import Encoder, built_in, schemes_for
from ibplane.schemes._kmeans import k_means, nearest
from ibplane.schemes.vectors._pca import VARIANCE_POWER, allot
from ibplane.schemes.vectors._projection import dense, principal

QUANTISERS = [name for name in schemes_for(["vectors"]) if name != "posterior"]

_NORMAL = np.random.default_rng(0).normal(size=(60, 5))
SHAPES = {
    "one column": _NORMAL[:, :1],
    "two columns": _NORMAL[:, :2].astype(np.float32),
    "few rows": _NORMAL[:3],
    "wider than long": _NORMAL.T[:, :20],
    "int8": np.rint(40 * _NORMAL).astype(np.int8),
    "bits": _NORMAL > 0,
    "constant": np.full((20, 3), 0.1),
    "huge": 1e30 * _NORMAL,
    "far from 0": 1e9 + _NORMAL,
    "sparse": sparse.csr_matrix(_NORMAL * (_NORMAL > 1)),
    "sparse and wide": sparse.random(12, 5000, 0.01, "csr", random_state=0),
}


def fitted(name, X, sizes=None, labels=None):
    scheme = built_in(name, sizes)
    scheme.fit(as_vectors(X), np.arange(X.shape[0]) % 2 if labels is None else labels)
    return scheme


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", schemes_for(["vectors"]))
def test_any_array_gets_codes_that_fit_their_bits_whatever_the_batch(name, shape):
    X = SHAPES[shape]
    scheme = fitted(name, X, [1, 7, 40])
    for size in scheme.sizes:
        code = scheme.encode(as_vectors(X), size)
        codes = code.values.reshape(X.shape[0], -1)
        assert np.ceil(np.log2(codes.max(axis=0) + 1.0)).sum() <= code.stored_bits
        assert np.isfinite(code.vectors).all()
        assert len(np.unique(np.c_[codes, code.vectors], axis=0)) == len(np.unique(codes, axis=0))
    alone = [scheme.encode(as_vectors(X[row : row + 1]), size).values for row in range(3)]
    assert np.array_equal(np.concatenate(alone), code.values[:3])


@pytest.mark.parametrize("name", QUANTISERS)
def test_the_error_falls_with_size_and_stays_above_the_gaussian_bound(name):
    train, test = np.random.default_rng(0).normal(size=(2, 1000, 8)) + 3
    scheme, errors = fitted(name, train), []
    for size in scheme.sizes:
        code = scheme.encode(Vectors(test), size)
        errors.append(np.mean((test - scheme.reconstruct(code.values, size, 8)) ** 2))
        assert errors[-1] > 0.95 * 2 ** (-2 * code.stored_bits / 8)
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < (1.05 * (1 - 2 / np.pi) if name == "sign" else 0.015)


@pytest.mark.parametrize("name", ["pca", "pq", "rq"])
def test_every_stored_bit_is_used_in_many_dimensions(name):
    train, test = np.random.default_rng(0).standard_t(5, size=(2, 1500, 128))
    code = fitted(name, train, [48]).encode(Vectors(test), 48)
    assert code.stored_bits == 48
    assert sum(stats.entropy(np.bincount(column), base=2) for column in code.values.T) > 44


@pytest.mark.parametrize("name", schemes_for(["vectors"]))
def test_a_size_does_not_depend_on_the_others_and_a_scheme_can_be_sent(name):
    sent = pickle.loads(pickle.dumps(fitted(name, _NORMAL, [1, 2, 3, 5])))
    alone = fitted(name, _NORMAL, [5])
    assert np.array_equal(*(one.encode(Vectors(-_NORMAL), 5).values for one in (sent, alone)))


def test_an_outlier_does_not_flatten_the_levels():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    X[0] = 1e6
    assert len(np.unique(Encoder("scalar", 4).fit_transform(X))) == 16


@given(st.lists(st.floats(0.1, 3), min_size=1, max_size=3), st.integers(1, 8))
def test_no_other_allotment_has_less_weighted_error(variances, total):
    variances = np.sort(variances)[::-1]

    def error(bits):
        return (variances**VARIANCE_POWER / 4.0 ** np.pad(bits, (0, len(variances) - len(bits)))).sum()

    others = [bits for bits in itertools.product(range(9), repeat=len(variances)) if sum(bits) == total]
    assert error(allot(variances, total)) == pytest.approx(min(map(error, others)))


def test_k_means_is_as_good_as_scikit_learns():
    points = load_digits().data.astype(np.float32)
    centres = k_means(points, 16)
    distances = ((points[:, None] - centres) ** 2).sum(axis=2)
    assert np.array_equal(nearest(points, centres), distances.argmin(axis=1))
    assert distances.min(axis=1).sum() < 1.05 * KMeans(16, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("shape", ["int8", "wider than long", "sparse and wide"])
def test_principal_coordinates_have_the_singular_values(shape):
    X = dense(SHAPES[shape])
    space, sample = principal(as_vectors(SHAPES[shape]))
    expected = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[:4]
    assert np.linalg.norm(sample, axis=0)[:4] * space.unit == pytest.approx(expected, rel=1e-4)


def test_a_posterior_keeps_the_label_and_its_training_codes_do_not_flatter_it():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(600, 200)), rng.integers(2, size=600)
    cells = fitted("posterior", X, [2], 4 * noise).encode(Vectors(X), 2).values
    assert abs(np.mean(cells == noise) - 0.5) < 0.08
    y = np.digitize(X[:, 0], [-0.5, 0.5])
    cells = fitted("posterior", X[:400, :5], [3], y[:400]).encode(Vectors(X[400:, :5]), 3).values
    assert np.mean(cells == y[400:]) > 0.9


@pytest.mark.slow
def test_digits():
    plane = analyze(*load_digits(return_X_y=True), ["rq", "posterior"], "held-out").planes["held-out"]
    assert plane.schemes["rq"].relevance[np.array(plane.schemes["rq"].sizes) <= 32].max() > 2.5
    assert plane.schemes["posterior"].attained > 0.9


@pytest.mark.parametrize("name", ["pq", "rq"])
def test_each_stage_takes_the_centre_nearest_to_what_is_left(name):
    X = np.random.default_rng(0).normal(size=(300, 20))
    projection, books = fitted(name, X, [22]).plans[22]
    left = projection(X)
    codes, decoded = books.encode(left.copy()), np.zeros_like(left)
    for chosen, (columns, centres) in zip(codes.T, books.stages, strict=True):
        distances = np.square(left[:, None, columns] - centres).sum(axis=2)
        np.testing.assert_array_equal(chosen, distances.argmin(axis=1))
        left[:, columns] -= centres[chosen]
        decoded[:, columns] += centres[chosen]
    np.testing.assert_array_equal(books.decode(codes, projection.width), decoded)
