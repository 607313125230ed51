import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import integrate, sparse, special, stats
from sklearn.metrics import mutual_info_score

from ibplane.estimators import counted_information, entropy
from ibplane.estimators.codes._codes import as_codes

matrices = arrays(np.int64, st.tuples(st.integers(1, 30), st.integers(0, 5)), elements=st.integers(-1, 2))


def test_hand_calculation():
    assert counted_information([0, 0, 1], [0, 1, 1]) == pytest.approx(0.25163, abs=5e-6)


@given(matrices, st.sampled_from([np.asarray, sparse.csr_matrix, sparse.coo_array]))
def test_ids_are_equal_exactly_where_rows_are(matrix, form):
    ids = as_codes(form(matrix)).ids
    assert np.array_equal(ids[:, None] == ids, (matrix[:, None] == matrix).all(axis=2))


@given(matrices, st.integers(0, 99))
def test_agrees_with_scikit_learn_and_stays_under_both_entropies(matrix, seed):
    labels = np.random.default_rng(seed).integers(3, size=len(matrix))
    information = counted_information(matrix, labels)
    rows = [str(row) for row in matrix.tolist()]
    assert information == pytest.approx(mutual_info_score(rows, labels) / np.log(2), abs=1e-9)
    assert 0 <= information <= min(entropy(matrix), entropy(labels)) + 1e-12


def test_a_rare_class_among_identical_rows_stays_under_the_label_entropy():
    labels = np.arange(1000) < 3
    codes = np.where(np.arange(1000) < 10, np.arange(1000) + 1, 0)
    assert counted_information(codes, labels) == pytest.approx(stats.entropy([3, 997], base=2))


def test_large_int32_counts_do_not_overflow():
    cells = np.repeat(np.arange(4, dtype=np.int32), [90_000, 60_000, 60_000, 90_000])
    assert counted_information(cells // 2, cells % 2) == pytest.approx(1 - stats.entropy([0.6, 0.4], base=2))


def test_objects_are_one_code_when_equal_however_they_print():
    assert entropy([frozenset([0, 8]), frozenset([8, 0])]) == 0
    assert entropy(np.array([1, "1"], object)) == 1


def test_the_callers_matrix_is_left_as_it_was():
    codes = sparse.csc_matrix(([1, 0, 1], [2, 1, 0], [0, 3]), shape=(3, 1))
    entropy(codes)
    assert (codes.data.tolist(), codes.indices.tolist()) == ([1, 0, 1], [2, 1, 0])


@pytest.mark.parametrize(
    ("codes", "labels", "message"),
    [
        ([0.5, 1.0], [0, 1], "whole numbers"),
        ([np.nan, 1], [0, 1], "NaN"),
        ([0, 1], [0, None], "NaN or None"),
        ([0, 1, 1], [0, 1], "3 codes for 2 labels"),
        ([], [], "no codes"),
        ([{"a"}, {"b"}], [0, 1], "hashable"),
    ],
)
def test_bad_input_is_named(codes, labels, message):
    with pytest.raises(ValueError, match=message):
        counted_information(codes, labels)


@pytest.mark.parametrize(
    ("correction", "bits", "information"),
    [("miller-madow", 2.70423933, 0.17919861), ("chao-shen", 2.89473263, 0.12452165)],
)
def test_corrections_give_what_infomeasure_0_6_3_does(correction, bits, information):
    codes = np.repeat(np.arange(8), [9, 5, 3, 2, 1, 1, 1, 1])
    assert entropy(codes, correction=correction) == pytest.approx(bits)
    assert counted_information(codes, np.arange(23) % 3 % 2, correction=correction) == pytest.approx(
        information
    )


@pytest.mark.parametrize("counts", [[9, 5, 3, 2, 1, 1, 1, 1], [30, 1], [4, 4, 4], [1] * 6])
def test_nsb_equals_its_integral_over_the_priors_entropy(counts):
    counts, size, n = np.array(counts), len(counts), sum(counts)

    def weight(beta):
        evidence = special.poch(beta, counts).prod() / special.poch(size * beta, n)
        return evidence * (size * special.polygamma(1, size * beta + 1) - special.polygamma(1, beta + 1))

    def mean(beta):
        shares = (counts + beta) / (n + size * beta)
        return special.digamma(n + size * beta + 1) - shares @ special.digamma(counts + beta + 1)

    betas = np.geomspace(1e-6, 1e6, 600)
    weights, means = np.array([[weight(beta) * beta, mean(beta)] for beta in betas]).T
    expected = integrate.simpson(weights * means) / integrate.simpson(weights) / np.log(2)
    assert entropy(np.repeat(np.arange(size), counts), correction="nsb") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("correction", ["miller-madow", "chao-shen", "nsb"])
def test_corrections_lessen_the_bias_and_vanish_on_large_samples(correction):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(100))
    few, many = (rng.choice(100, n, p=shares) for n in (300, 300_000))
    truth, labels = stats.entropy(shares, base=2), rng.integers(2, size=300)
    assert abs(entropy(few, correction=correction) - truth) < truth - entropy(few)
    assert abs(counted_information(few, labels, correction=correction)) < counted_information(few, labels)
    assert entropy(many, correction=correction) == pytest.approx(entropy(many), abs=1e-3)
    assert entropy([7, 7, 7], correction=correction) == 0


def test_an_unknown_correction_is_refused():
    with pytest.raises(ValueError, match="miller-madow, chao-shen, nsb"):
        entropy([0, 1], correction="miller_madow")


@pytest.mark.parametrize(
    "form", [np.asarray, list, lambda values: values.astype(str), lambda v: v.astype(object)]
)
def test_continuous_labels_are_refused(form):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="continuous"):
        counted_information(rng.integers(4, size=500), form(rng.normal(size=500)))


def test_rounded_measurements_as_labels_get_a_warning_and_ratings_do_not():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=500)
    for labels in (rng.normal(size=500).round(1), rng.integers(10**6, size=500)):
        with pytest.warns(UserWarning, match="continuous"):
            counted_information(codes, labels)
    assert counted_information(codes, codes / 2) == pytest.approx(entropy(codes))
    assert counted_information(codes, np.arange(500)) == pytest.approx(entropy(codes))
