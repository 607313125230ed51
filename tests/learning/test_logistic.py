import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from ibplane._learning import Logistic, blend, calibrate, fit_probe, smoothed_prior, tallies
from ibplane._learning._products import Factors, Multiplier
from ibplane._samples import Target


@pytest.mark.parametrize("n_classes", [2, 4, 20])
def test_logistic_regression_equals_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    features = sparse.random(400, 12, 0.3, "csr", np.float32, rng)
    labels = (features @ rng.normal(size=(12, n_classes)) + rng.gumbel(size=(400, n_classes))).argmax(axis=1)
    ours = Logistic(features, tallies(labels, n_classes), tolerance=1e-10).fit(0.5)
    theirs = LogisticRegression(C=2, tol=1e-10, max_iter=1000).fit(features.astype(float), labels)
    assert softmax(ours.logits(features), axis=1) == pytest.approx(theirs.predict_proba(features), abs=1e-3)


def test_calibration_undoes_overconfidence_and_ignores_noise():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(20_000, 3))
    labels = (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)
    found = calibrate([4 * truth, rng.normal(size=truth.shape)], labels, np.full(3, 1 / 3), hedge=0)
    assert found.weights == pytest.approx([0.25, 0], abs=0.02)


def test_rows_that_share_features_may_share_a_row_of_counts():
    rng = np.random.default_rng(0)
    features, rows, labels = rng.normal(size=(9, 4)), rng.integers(9, size=300), rng.integers(3, size=300)
    apart = Logistic(features[rows], tallies(labels, 3), tolerance=1e-9).fit(1)
    merged = Logistic(features, tallies(labels, 3, rows), tolerance=1e-9).fit(1)
    assert merged.logits(features) == pytest.approx(apart.logits(features), abs=2e-3)


def test_a_blend_keeps_the_models_that_add_something():
    rng = np.random.default_rng(0)
    first, noise, second = rng.normal(size=(3, 3000, 3))
    labels = (2 * first + second + rng.gumbel(size=first.shape)).argmax(axis=1)
    kept, found = blend([noise, second, first], labels, np.full(3, 1 / 3), hedge=0)
    assert kept == [1, 2]
    assert found.weights == pytest.approx([1, 2], abs=0.15)
    assert found.log_likelihood == pytest.approx(
        np.log(found.probabilities([second, first])[np.arange(len(labels)), labels]).sum()
    )


FORMS = {
    "plain": lambda values, rng: values.astype(np.float32),
    "badly scaled": lambda values, rng: values * 10.0 ** rng.uniform(-5, 5, values.shape[1]) + 1000,
    "tiny": lambda values, rng: values * 1e-30,
    "low rank": lambda values, rng: values @ np.linalg.qr(rng.normal(size=(200, values.shape[1])))[0].T,
    "constant columns": lambda values, rng: np.pad(values, ((0, 0), (3, 0)), constant_values=0.1),
    "sparse": lambda values, rng: sparse.csr_matrix(np.pad(values, ((0, 0), (0, 300)))),
    "sparse and badly scaled": lambda values, rng: sparse.csr_array(
        np.pad(values * 10.0 ** rng.uniform(-5, 5, values.shape[1]), ((0, 0), (0, 300)))
    ),
}


@pytest.fixture(scope="module", params=[2, 5])
def tuned(request):
    """Features, labels, and the test loss of scikit-learn's cross-validated logistic regression."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 30)) * (rng.random((4000, 30)) < 0.5)
    logits = values @ rng.normal(size=(30, request.param)) / 2
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    models = [LogisticRegression(C=c).fit(values[:1500], labels[:1500]) for c in (0.01, 0.1, 1, 10)]
    return values, labels, min(log_loss(labels[2000:], one.predict_proba(values[2000:])) for one in models)


@pytest.mark.parametrize("form", FORMS)
def test_the_probe_is_as_good_as_a_tuned_logistic_regression(tuned, form):
    values, labels, best = tuned
    values, n_classes = FORMS[form](values, np.random.default_rng(1)), labels.max() + 1
    probe = fit_probe(values, Target(np.arange(n_classes), labels[:2000]), 1500)
    prior = smoothed_prior(labels[:2000], n_classes)
    calibration = calibrate([probe.logits(values[1500:2000])], labels[1500:2000], prior, hedge=0)
    assert log_loss(labels[2000:], calibration.probabilities([probe.logits(values[2000:])])) < best + 0.012


@pytest.mark.parametrize("shape", [(300, 3), (300, 40), (9000, 300)], ids=["narrow", "wide", "tiled"])
@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize("density", [0, 0.03])
def test_sparse_products_equal_scipys(shape, form, density):
    rng = np.random.default_rng(0)
    matrix = sparse.random(50, shape[0], density, form, np.float32, rng)[:, rng.permutation(shape[0])]
    table, out = rng.random(shape, np.float32), np.ones((50, shape[1]), np.float32)
    Multiplier(matrix, shape[1])(table, out)
    np.testing.assert_allclose(out, matrix @ table, rtol=1e-5)


def test_features_given_as_factors_fit_as_their_product_does():
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(200, 6)).astype(np.float32), rng.normal(size=(6, 4)).astype(np.float32)
    counts = tallies(rng.integers(3, size=200), 3)
    factors = Factors(left, right, np.square(left @ right).mean(axis=0))
    apart, together = (Logistic(own, counts, tolerance=1e-9).fit(1) for own in (factors, left @ right))
    np.testing.assert_allclose(apart.logits(factors), together.logits(left @ right), atol=1e-3)
