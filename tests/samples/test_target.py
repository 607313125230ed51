import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.metrics import r2_score

from ibplane._samples import Target

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (np.tile([0.5, 1.0, 1.5], 100), "classes"),
        (np.tile(np.arange(1, 6), 60), "classes"),
        (np.tile(np.arange(150), 10), "classes"),
        ([f"{code:05}" for code in RNG.integers(9999, size=40)] * 5, "classes"),
        (RNG.normal(size=300), "number"),
        (np.rint(np.exp(RNG.normal(10, 1, size=300))), "number"),
    ],
)
def test_the_kind_is_found_from_the_labels(labels, kind):
    assert Target.of(labels, None).kind == kind


@given(st.integers(0, 99), st.integers(10, 3000), st.floats(0, 0.9))
def test_bins_are_in_order_hold_equal_values_together_and_ignore_a_rising_function(seed, rows, zeros):
    rng = np.random.default_rng(seed)
    values = np.append(rng.exponential(size=rows).round(2) * (rng.random(rows) > zeros), [0, 9])
    target = Target.of(values, "number")
    order = np.argsort(values)
    steps = np.diff(target.labels[order])
    assert 2 <= target.n_classes <= 32
    assert set(steps) <= {0, 1}
    assert not steps[np.diff(values[order]) == 0].any()
    assert np.array_equal(Target.of(np.exp(values), "number").labels, target.labels)
    assert target.scores @ target.shares == pytest.approx(0, abs=1e-9)


def test_distinct_values_fill_the_bins_evenly():
    assert set(np.bincount(Target.of(RNG.normal(size=3200), "number").labels)) == {100}


def test_r2_is_scikit_learns_and_the_scored_rows_do_not_teach():
    values = RNG.lognormal(size=1000)
    target = Target.of(values, "number").fitted_on(np.s_[:700])
    test, posteriors = target.take(np.s_[700:]), np.eye(target.n_classes)[target.labels[700:]]
    expected = [values[:700][target.labels[:700] == label].mean() for label in test.labels]
    assert test.predict(posteriors) == pytest.approx(expected)
    assert test.quality(test.credit(posteriors).mean())["r2"] == pytest.approx(
        r2_score(values[700:], expected)
    )


@pytest.mark.parametrize("wrong", ["n/a", float("inf")])
def test_a_label_that_is_no_number_is_named(wrong):
    with pytest.raises(ValueError, match=f"one is .?{wrong}"):
        Target.of(np.array([1.5, 2.5, wrong], object), "number")
