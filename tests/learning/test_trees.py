from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from ibplane._learning import boost, softmax
from ibplane._learning._tree_kernels import CHANNELS, add_leaves, grow
from ibplane._samples import Target


def plain_leaves(bins, slopes, n_splits, ridge, least):
    """The slow twin of `grow`: each leaf's rows, after trying every split of every leaf at each step."""

    def worth(rows):
        return np.square(slopes[rows, 1:].sum(axis=0)).sum() / (slopes[rows, 0].sum() + ridge)

    leaves = [np.arange(len(bins))]
    for _ in range(n_splits):
        options = []
        for (at, rows), column, last in product(enumerate(leaves), range(bins.shape[1]), range(bins.max())):
            sides = rows[bins[rows, column] <= last], rows[bins[rows, column] > last]
            if min(slopes[side, 0].sum() for side in sides) >= least:
                options.append((worth(sides[0]) + worth(sides[1]) - worth(rows), at, sides))
        gain, at, sides = max(options, key=lambda option: option[0], default=(0, 0, ()))
        if gain > 1e-6:
            leaves[at : at + 1] = sides
    return {frozenset(rows.tolist()) for rows in leaves}


@given(st.integers(0, 999), st.integers(1, 6), st.booleans())
@settings(max_examples=25)
def test_a_tree_equals_its_slow_twin_and_rows_follow_it_to_their_leaves(seed, n_splits, wide):
    rng = np.random.default_rng(seed)
    bins, starts = rng.integers(5, size=(80, 3), dtype=np.uint8), np.arange(4) * 5
    slopes = np.c_[rng.uniform(0.1, 0.3, 80), rng.normal(size=(80, 3)) * [1, wide, wide]].astype(np.float32)
    links, last_bins = np.tile(np.array([0, -1, -1], np.int32), (n_splits, 1)), np.zeros(n_splits, np.int32)
    leaf_of, sums = np.empty(80, np.int32), np.empty((n_splits + 1, CHANNELS * 15), np.float32)
    grow(bins, starts, slopes, wide, 1.0, 1.0, links, last_bins, leaf_of, sums)
    found = {frozenset(np.flatnonzero(leaf_of == leaf).tolist()) for leaf in set(leaf_of)}
    assert found == plain_leaves(bins, slopes.astype(float), n_splits, 1.0, 1.0)
    reached, numbers = np.zeros((80, 1), np.float32), np.arange(n_splits + 1, dtype=np.float32)
    add_leaves(bins.astype(float), links[None], last_bins[None] + 0.5, numbers[None, :, None], reached)
    assert np.array_equal(reached[:, 0], leaf_of)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_boosting_is_level_with_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 5))
    signal = np.sin(2 * X[:, 0]) + (X[:, 1] > 0.5) * X[:, 2] + 0.4 * rng.normal(size=4000)
    y = np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)
    ours = softmax(boost(X[:3000], Target.of(y[:3000]), 2700, rate=0.1).logits(X[3000:]))
    peer = HistGradientBoostingClassifier(early_stopping=True, random_state=0).fit(X[:3000], y[:3000])
    assert log_loss(y[3000:], ours) < log_loss(y[3000:], peer.predict_proba(X[3000:])) + 0.02


def test_a_product_of_two_among_many_columns_is_found():
    X = np.random.default_rng(0).normal(size=(2000, 200))
    y = X[:, 17] * X[:, 120] > 0
    trees = boost(X[:1500], Target.of(y[:1500]), 1300, rate=0.3)
    assert (trees.logits(X[1500:]).argmax(axis=1) == y[1500:]).mean() > 0.95


@pytest.mark.parametrize(("place", "value"), [(0, 99), (0, -1), (1, 0), (2, 99), (1, -99)])
def test_links_that_lead_nowhere_are_refused(place, value):
    X = np.random.default_rng(0).normal(size=(200, 2))
    trees = boost(X, Target.of(X[:, 0] > 0), 150, rate=0.3)
    (links := trees.links.copy())[0, 0, place] = value
    with pytest.raises(ValueError, match="the trees"):
        replace(trees, links=links).logits(X)
