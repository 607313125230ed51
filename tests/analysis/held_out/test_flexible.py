"""Scores hold where a linear decoder is not enough, and a curve or a size that misleads is named."""

import numpy as np
import pytest
from sklearn.feature_selection import SelectFwe

from ibplane import analyze
from ibplane._references._vectors import _telling_columns
from ibplane.estimators import Code, held_out_information
from ibplane.schemes import Predictor

Z = np.random.default_rng(0).normal(size=(3000, 8))
SPLIT = np.repeat(["train", "test"], [2000, 1000])


def plane(X, y, scheme="prefix", sizes=(3,)):
    return analyze(X, y, scheme, "held-out", split=SPLIT, sizes=sizes).planes["held-out"]


def test_the_sign_of_a_product_is_found_and_shipped():
    y = Z[:, 0] * Z[:, 1] > 0
    found = plane(Z, y)
    assert min(found.reference.relevance, found.whole.relevance, *found.schemes["prefix"].relevance) > 0.9
    shipped = Predictor("prefix", 3).fit(Z, y, split=SPLIT)
    assert shipped.score(Z[2000:], y[2000:]) == pytest.approx(found.schemes["prefix"].accuracy[0])


def test_a_rising_function_of_the_columns_or_a_wild_cell_changes_little():
    y = Z[:, 0] + Z[:, 1] - Z[:, 2] > 0
    (wild := Z.copy())[5, 0] = -9999
    clean, skewed, spoilt = (plane(X, y) for X in (Z, np.exp(2 * Z), wild))
    for other in skewed, spoilt:
        assert other.reference.relevance == pytest.approx(clean.reference.relevance, abs=0.05)
        assert other.whole.relevance == pytest.approx(clean.whole.relevance, abs=0.05)
    assert spoilt.schemes["prefix"].relevance == pytest.approx(clean.schemes["prefix"].relevance, abs=0.05)


@pytest.mark.parametrize(("sizes", "warned"), [([1, 2], True), ([1, 2, 8], False)])
def test_a_curve_that_stops_while_rising_is_named_with_its_sizes(sizes, warned):
    result = analyze(Z, Z.sum(axis=1) > 0, "prefix", "held-out", split=SPLIT, sizes=sizes)
    assert ("still rising at the last size of prefix" in " ".join(result.warnings)) == warned


class Understated:
    name, sizes = "understated", (1,)

    def fit(self, X, labels):
        pass

    def encode(self, X, size):
        return Code((X[:, :4] > 0) @ [1, 2, 4, 8], stored_bits=0.5)


def test_an_impossible_stored_size_is_named_and_not_used():
    result = analyze(Z, Z[:, 0] > 0, Understated(), "held-out", split=SPLIT)
    path = result.planes["held-out"].schemes["understated"]
    assert (path.stored_bits, path.complexity[0]) == (None, pytest.approx(4, abs=0.05))
    assert any("understated" in text and "0.5 bits" in text for text in result.warnings)


def test_codes_that_never_repeat_cannot_be_short():
    bits = np.random.default_rng(0).integers(2, size=(3000, 64))
    with pytest.warns(UserWarning, match="cannot be stored in the 14 bits"):
        found = held_out_information(Code(bits, stored_bits=14), bits[:, 0], n_fit=2000, n_validation=500)
    assert found.complexity == pytest.approx(64, abs=0.5)


def test_the_references_telling_columns_are_those_of_scikit_learns_f_test():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=150)
    X = rng.normal(size=(150, 300)) + y[:, None] * np.linspace(0, 0.8, 300) ** 2
    expected = SelectFwe(alpha=0.05).fit_transform(X, y)
    assert 10 < expected.shape[1] < 200
    np.testing.assert_array_equal(_telling_columns(X, y)(X), expected)


def test_a_wild_cell_does_not_hide_a_telling_column_among_many():
    X = np.random.default_rng(0).normal(size=(400, 120))
    y, wild = X[:, 0] + X[:, 1] > 0, X.copy()
    wild[7, 0] = -9999
    results = (analyze(own, y, "prefix", "held-out", sizes=[2], folds=3, n_jobs=1) for own in (X, wild))
    clean, spoilt = (result.planes["held-out"].reference.relevance for result in results)
    assert spoilt == pytest.approx(clean, abs=0.05)
