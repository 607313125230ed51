import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from ibplane._samples import Target
from ibplane.estimators import Code, estimate_held_out, held_out_information


def h(p):
    return stats.entropy([p, 1 - p], base=2)


def estimate(codes, labels):
    return held_out_information(codes, labels, n_fit=len(labels) // 2, n_validation=len(labels) // 10)


def test_complexity_of_a_markov_chain_goes_past_log2_n():
    rng = np.random.default_rng(0)
    codes = np.cumsum(rng.random((8000, 60)) < 0.1, axis=1) % 2
    assert estimate(codes, rng.integers(2, size=8000)).complexity == pytest.approx(60 * h(0.1), abs=0.5)


def test_codes_never_seen_pay_for_their_alphabet():
    rng = np.random.default_rng(0)
    assert estimate(rng.integers(2**30, size=2000), np.arange(2000) % 2).complexity == pytest.approx(
        30, abs=0.01
    )


@pytest.mark.parametrize(
    "rule", [lambda bits: bits[:, 0], lambda bits: bits[:, 0] ^ bits[:, 1]], ids=["linear", "xor"]
)
def test_relevance_through_a_noisy_channel(rule):
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=(40_000, 4))
    found = estimate(bits, rule(bits) ^ (rng.random(40_000) < 0.1))
    assert found.relevance == pytest.approx(1 - h(0.1), abs=0.02)
    assert found.correct.mean() == pytest.approx(0.9, abs=0.01)
    assert found.complexity == pytest.approx(4, abs=0.01)


def test_unique_codes_hold_nothing_about_random_labels():
    rng = np.random.default_rng(0)
    assert abs(estimate(rng.integers(2, size=(4000, 200)), rng.integers(2, size=4000)).relevance) < 0.01


def test_a_tie_is_half_right():
    found = estimate(np.zeros(400), np.arange(400) % 2)
    assert (found.correct == 0.5).all()
    assert (found.relevance, found.complexity) == pytest.approx((0, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("labels", "n_fit", "message"), [([0] * 6, 2, "one class"), ([0, 1] * 3, 4, "leave some")]
)
def test_bad_input_is_named(labels, n_fit, message):
    with pytest.raises(ValueError, match=message):
        held_out_information(range(6), labels, n_fit=n_fit, n_validation=2)


def on_6000(codes, labels):
    return held_out_information(codes, labels, n_fit=4000, n_validation=700)


def tuned_relevance(features, labels):
    """The test relevance of the scikit-learn logistic regression that is best on the validation rows."""
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    models = [LogisticRegression(C=c).fit(features[:4000], labels[:4000]) for c in (0.01, 0.1, 1)]
    best = min(models, key=lambda one: log_loss(labels[4000:4700], one.predict_proba(features[4000:4700])))
    loss = log_loss(labels[4700:], best.predict_proba(features[4700:])) / np.log(2)
    return stats.entropy(np.bincount(labels[4700:]), base=2) - loss


@pytest.mark.parametrize(
    ("kind", "scale", "n_classes"),
    [(np.int8, 30, 2), (np.int8, 1, 5), (np.int16, 3000, 2), (np.float32, 7, 3)],
)
def test_ordered_levels_are_decoded_as_by_a_tuned_logistic_regression(kind, scale, n_classes):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6000, 64 if kind is np.int8 else 16))
    noisy = values.sum(axis=1) / np.sqrt(values.shape[1]) + rng.normal(size=6000) / 2
    labels = np.digitize(noisy, np.quantile(noisy, np.arange(1, n_classes) / n_classes))
    levels = np.round(values.clip(-4, 4) * scale).astype(kind)
    assert on_6000(levels, labels).relevance > tuned_relevance(levels.astype(float), labels) - 0.02


def test_categories_in_no_order_are_decoded():
    rng = np.random.default_rng(0)
    codes = rng.integers(16, size=(6000, 8))
    labels = rng.normal(size=(8, 16))[np.arange(8), codes].sum(axis=1) + rng.logistic(size=6000) > 0
    assert (
        on_6000(codes, labels).relevance > tuned_relevance(np.eye(16)[codes].reshape(6000, -1), labels) - 0.02
    )


@pytest.mark.parametrize(("width", "most"), [(64, 32), (512, 115)])
def test_signs_of_projections_cost_little_more_than_their_cells(width, most):
    rng = np.random.default_rng(0)
    signs = rng.normal(size=(6000, 8)) @ rng.normal(size=(8, width)) > 0
    assert on_6000(signs, signs[:, 0]).complexity < most


def test_correlated_levels_cost_their_gaussian_entropy():
    rng = np.random.default_rng(0)
    mixing = 8 * np.vstack([rng.normal(size=(4, 32)), 0.3 * np.eye(32)])
    levels = np.round(rng.normal(size=(6000, 36)) @ mixing)
    truth = stats.multivariate_normal(cov=mixing.T @ mixing + np.eye(32) / 12).entropy() / np.log(2)
    assert on_6000(levels, np.arange(6000) % 2).complexity == pytest.approx(truth, rel=0.015)


def test_a_code_is_decoded_from_its_vectors_or_its_columns_whichever_tell_more():
    rng = np.random.default_rng(0)
    centres, codes = rng.normal(size=(4, 256, 3)), rng.integers(256, size=(6000, 4))
    vectors = centres[np.arange(4), codes].reshape(6000, -1)
    labels = vectors.sum(axis=1) + rng.logistic(size=6000) > 0
    assert on_6000(Code(codes, vectors), labels).relevance > tuned_relevance(vectors, labels) - 0.01
    assert on_6000(Code(codes, vectors), codes[:, 0] > 127).relevance > 0.9


@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from([2, 3, 256]), st.integers(6, 300))
@settings(max_examples=40, deadline=None)
def test_complexity_never_exceeds_the_stored_bits(seed, width, levels, n):
    rng = np.random.default_rng(seed)
    stored, labels = width * np.log2(levels), rng.integers(3, size=n)
    code = Code(rng.integers(levels, size=(n, width)), stored_bits=stored)
    for found in estimate_held_out(code, Target.of(labels), n // 2, n // 6):
        assert 0 <= found.complexity <= stored
        assert np.isfinite(found.relevance)


def test_stored_bits_leave_a_shorter_code_alone():
    codes = np.random.default_rng(0).random((6000, 10)) < 0.1
    assert on_6000(Code(codes, stored_bits=10), codes[:, 0]).complexity == pytest.approx(10 * h(0.1), abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"stored_bits": -1}, "stored_bits"),
        ({"stored_bits": np.nan}, "stored_bits"),
        ({"stored_bits": [8] * 6}, "stored_bits"),
        ({"vectors": np.ones((5, 2))}, "5 vectors for 6 codes"),
        ({"vectors": np.full((6, 2), np.inf)}, "NaN or infinity"),
        ({"vectors": ["a"] * 6}, "must be numbers"),
    ],
)
def test_a_faulty_code_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        held_out_information(Code(range(6), **arguments), [0, 1] * 3, n_fit=2, n_validation=2)


@pytest.mark.parametrize("shares", [[0.7, 0.3], [0.5, 0.5], [0.25] * 4, [0.01] * 100], ids=len)
def test_rows_sorted_by_class_are_refused(shares):
    labels = np.repeat(np.arange(len(shares)), np.multiply(shares, 6000).astype(int))
    with pytest.raises(ValueError, match=r"sorted by class.*shuffle"):
        on_6000(labels, labels)


def test_parts_with_other_classes_get_a_warning():
    labels = np.random.default_rng(0).random(6000) < np.linspace(0.1, 0.9, 6000)
    with pytest.warns(UserWarning, match="sorted or grouped by class"):
        on_6000(labels, labels)


def test_a_rare_class_that_only_the_test_rows_have_costs_little():
    labels = np.random.default_rng(0).integers(2, size=6000)
    labels[-3:] = 2
    assert on_6000(labels % 2, labels).relevance == pytest.approx(1, abs=0.02)


def test_continuous_labels_are_refused():
    with pytest.raises(ValueError, match="continuous"):
        on_6000(np.arange(6000) % 4, np.random.default_rng(0).normal(size=6000))


@pytest.mark.parametrize(("n_fit", "n_validation"), [(1, 1), (2, 1), (5, 2), (30, 1)])
@pytest.mark.parametrize("n_classes", [2, 20])
def test_a_handful_of_rows_gives_finite_estimates(n_fit, n_validation, n_classes):
    rng = np.random.default_rng(0)
    labels, values = rng.integers(n_classes, size=34), rng.normal(size=(34, 40))
    counts = sparse.csr_matrix(np.round(values).clip(1) - 1)
    words = [rng.bytes(rng.integers(4)) for _ in labels]
    forms = [
        values > 0,
        values > 1.3,
        (values * 30).astype(np.int8),
        counts,
        words,
        [b""] * 34,
        np.zeros((34, 0)),
    ]
    for code in [*forms, np.full(34, 200), Code(values > 0, values), Code(np.zeros(34), np.zeros((34, 3)))]:
        for found in estimate_held_out(code, Target.of(labels), n_fit, n_validation):
            assert np.isfinite([found.complexity, found.relevance]).all()


def test_rows_sorted_within_each_part_give_the_same_estimates():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6000, 4)) @ rng.normal(size=(4, 96))
    codes, labels = np.packbits(values > 0, axis=1), (values[:, 0] + rng.normal(size=6000) > 0).astype(int)
    order = np.lexsort([labels, np.digitize(np.arange(6000), [4000, 4700])])
    mixed, ordered = (
        estimate_held_out(codes[rows], Target.of(labels[rows]), 4000, 700)[0] for rows in (np.s_[:], order)
    )
    assert ordered.complexity == pytest.approx(mixed.complexity, rel=0.02)
    assert ordered.relevance == pytest.approx(mixed.relevance, abs=0.005)
