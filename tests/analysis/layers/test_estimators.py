import tracemalloc

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from ibplane import analyze_layers, load_result
from ibplane.reporting import summary
from tests.analysis.layers.twins import entropy, gaussian_information, plain_count, plain_pairwise


def place(activity, y, estimator, **options):
    found = analyze_layers([(0, {"h": activity})], y, estimator, n_jobs=1, **options)
    low = () if found.complexity_low is None else (found.complexity_low.item(),)
    return found.complexity.item(), *low, found.relevance.item()


def draw(seed, n, width, classes):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % classes
    return rng.normal(size=(n, width)) + 0.3 * y[:, None], y


cases = st.tuples(st.integers(0, 99), st.integers(6, 150), st.integers(1, 20), st.integers(2, 5))


@given(cases, st.sampled_from([2, 3, 30, 300]))
def test_binned_is_a_plain_count(case, bins):
    activity, y = draw(*case)
    expected = plain_count(activity, y, activity.min(axis=0), activity.max(axis=0), bins)
    assert place(activity, y, "binned", bins=bins) == pytest.approx(expected, abs=1e-9)


def test_binned_counts_saturated_tanh_in_a_stated_range():
    activity, y = draw(0, 900, 4, 3)
    activity = np.tanh(8 * activity).astype(np.float32)
    assert activity.max() == 1
    expected = plain_count(activity, y, -1, 1)
    assert place(activity, y, "binned", bin_range=(-1, 1)) == pytest.approx(expected, abs=1e-9)


def test_a_value_on_an_edge_goes_to_the_bin_above():
    values = np.arange(49.0)
    found = place(values, values % 2, "binned", bins=49, bin_range=(0, 49))
    assert found[0] == pytest.approx(np.log2(49))


@pytest.mark.parametrize("form", [list, iter, dict])
def test_the_range_is_that_of_every_step(form):
    activity, y = draw(1, 400, 2, 2)
    steps = [np.maximum(activity, 0) * gain for gain in (1e-4, 3, 23, 5)]
    found = analyze_layers(form([(at, {"relu": one}) for at, one in enumerate(steps)]), y, "binned")
    expected = np.array([plain_count(one, y, 0, steps[2].max(axis=0)) for one in steps]).T
    assert np.vstack([found.complexity, found.relevance]) == pytest.approx(expected, abs=1e-9)
    assert found.complexity[0, 0] == 0
    assert "layer 'relu' is narrower than a bin at 1 step(s) from 0 to 0" in found.warnings[0]


@pytest.mark.parametrize("estimator", ["binned", "held-out"])
def test_activity_outside_a_stated_range_is_reported(estimator):
    activity, y = draw(2, 60, 2, 2)
    snapshots = [(step, {"a": np.tanh(activity), "b": np.tanh(activity) * step}) for step in (1, 7)]
    with pytest.warns(UserWarning, match="layer 'b' leaves bin_range from step 7 on") as caught:
        found = analyze_layers(snapshots, y, estimator, bin_range=(-1, 1))
    assert [str(one.message) for one in caught] == found.warnings[:1]
    analyze_layers(snapshots, y, estimator, bin_range={"a": (-1, 1), "b": (-7, 7)})


@given(cases, st.sampled_from([1e-3, 0.1, 3.0, 1e4]))
def test_kde_is_a_plain_pairwise_sum(case, variance):
    activity, y = draw(*case)
    upper, lower, relevance = found = place(activity, y, "kde", noise_variance=variance)
    assert found == pytest.approx(plain_pairwise(activity, y, variance), abs=1e-6)
    assert 0 <= lower <= upper <= np.log2(len(y))
    assert relevance <= entropy(y) + 1e-9


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e7), (1e3, 0), (1e9, 0)])
def test_kde_across_tiles_with_copies_at_any_scale(scale, shift):
    activity, y = draw(3, 1100, 3, 3)
    activity = np.maximum(activity, 0) * scale + shift
    assert place(activity, y, "kde") == pytest.approx(plain_pairwise(activity, y, 0.1), abs=1e-6)


def test_kde_holds_no_square_array():
    activity, y = draw(4, 6000, 4, 2)
    place(activity[:20], y[:20], "kde")
    tracemalloc.start()
    place(activity, y, "kde")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 / 8


@pytest.mark.parametrize("estimator", ["binned", "kde", "held-out"])
def test_a_dead_layer_holds_nothing(estimator):
    found = place(np.zeros((200, 3)), np.arange(200) % 2, estimator)
    assert found == pytest.approx([0] * len(found), abs=0.01)


@pytest.mark.parametrize(("width", "distance"), [(1, 1.0), (4, 0.5), (10, 1.0), (10, 2.0), (32, 1.5)])
def test_held_out_finds_what_gaussian_layers_hold(width, distance):
    rng = np.random.default_rng(width)
    y = rng.permutation(2000) % 2
    activity = rng.normal(size=(2000, width)) + (2 * y[:, None] - 1) * distance / np.sqrt(width)
    assert place(activity, y, "held-out")[1] == pytest.approx(gaussian_information(distance), abs=0.05)


def test_only_held_out_finds_nothing_in_noise():
    rng = np.random.default_rng(5)
    noise, y = rng.normal(size=(2000, 10)), np.arange(2000) % 2
    complexity, relevance = place(noise, y, "held-out")
    assert abs(relevance) < 0.02
    assert complexity > np.log2(2000)
    for estimator in ("binned", "kde"):
        found = analyze_layers([(0, {"noise": noise})], y, estimator)
        assert found.relevance.item() > 0.95
        assert "stalls at log2 N = 11.0 bits in 'noise'" in found.warnings[0]


def test_copies_and_groups_stay_in_one_fold():
    rng = np.random.default_rng(6)
    group = np.arange(900) // 3
    copies, y = rng.normal(size=(300, 6))[group], rng.integers(2, size=300)[group]
    found = analyze_layers([(0, {"h": copies})], y)
    assert found.relevance.item() < 0.02
    assert place(copies, y, "held-out", repeats="draws")[1] > 0.2
    views = copies + 1e-6 * rng.normal(size=copies.shape)
    assert place(views, y, "held-out", groups=[f"image {at}" for at in group])[1] < 0.02


@pytest.mark.parametrize("gain", [1, 0.3])
def test_the_few_states_of_a_layer_are_no_copies(gain):
    bits = np.random.default_rng(7).integers(2, size=(1000, 2))
    complexity, relevance = place(bits * gain, bits[:, 0] ^ bits[:, 1], "held-out")
    assert (complexity, relevance) == pytest.approx((2, 1), abs=0.05)


def test_samples_that_leave_a_relu_dead_keep_their_weight():
    rng = np.random.default_rng(8)
    y = np.arange(1000) % 2
    assert place(y * rng.uniform(1, 2, 1000), y, "held-out")[1] == pytest.approx(1, abs=0.05)


def test_held_out_sees_classes_that_differ_only_in_spread_or_correlation():
    rng = np.random.default_rng(9)
    y = rng.permutation(2000) % 2
    for other in (4 * np.eye(3), np.full((3, 3), 0.9) + 0.1 * np.eye(3)):
        classes = [stats.multivariate_normal(cov=one, seed=rng) for one in (np.eye(3), other)]
        activity = np.where(y[:, None], classes[1].rvs(2000), classes[0].rvs(2000))
        densities = np.array([one.pdf(activity) for one in classes])
        by_bayes = np.log2(densities[y, np.arange(2000)] / densities.mean(axis=0)).mean()
        assert place(activity, y, "held-out")[1] == pytest.approx(by_bayes, abs=0.05)


@pytest.mark.parametrize(("n", "width", "classes"), [(10, 1, 2), (12, 40, 3), (60, 600, 2), (90, 5, 30)])
def test_held_out_on_few_samples_of_wide_layers_and_rare_classes(n, width, classes):
    activity, y = draw(0, n, width, classes)
    y[0] = classes
    complexity, relevance = place(activity, y, "held-out")
    assert 0 < complexity <= width * np.log2(30) + 1e-9
    assert -2 < relevance <= entropy(y)


def test_an_outlier_that_stretches_the_bins_is_warned_of():
    activity, y = draw(1, 2000, 2, 2)
    activity[7] = 1000
    assert "any outlier" in analyze_layers([(0, {"h": activity})], y, "binned").warnings[0]


def test_a_number_as_the_label_gives_r2_and_classes_give_accuracy(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 3))
    price, snapshots = 50 + 8 * x[:, 0] + 6 * rng.normal(size=1000), [(0, {"with": x, "without": x[:, 1:]})]
    found = analyze_layers(snapshots, price)
    # Of a Gaussian pair, R² is the squared correlation, and the information is -log2(1 - R²) / 2.
    square = np.corrcoef(x[:, 0], price)[0, 1] ** 2
    assert found.r2.ravel() == pytest.approx([square, 0], abs=0.02)
    assert found.relevance.ravel() == pytest.approx([-np.log2(1 - square) / 2, 0], abs=0.06)
    assert (found.accuracy, found.settings["target"]) == (None, "number")
    assert f"{found.r2[0, 0]:.3f}" in summary(found).partition("R²")[2]
    found.save(tmp_path / "layers.json")
    assert load_result(tmp_path / "layers.json").r2.tolist() == found.r2.tolist()
    classes = analyze_layers(snapshots, price > 50)
    assert classes.accuracy.ravel() == pytest.approx([1 - np.arccos(0.8) / np.pi, 0.5], abs=0.04)
    assert classes.r2 is None
    assert analyze_layers(snapshots, price // 20, target="number").r2[0, 0] > 0.3


@pytest.mark.parametrize("n", [1000, 4096])  # five folds, and two
def test_on_xor_relevance_does_not_rise_with_depth(n):
    x = np.random.default_rng(0).uniform(-1, 1, size=(n, 8))
    y, sums = x[:, 0] * x[:, 1] > 0, np.abs(x[:, :2] @ [[1, 1], [1, -1]])
    layers = {"input": x, "hidden": sums, "output": np.tanh(20 * (sums[:, 0] - sums[:, 1]))}
    first, *later = analyze_layers(
        [(0, layers)], y, bin_range={"input": (-1, 1), "hidden": (0, 2), "output": (-1, 1)}
    ).relevance.ravel()
    assert first > max(0.95, max(later) - 0.03)


def test_neither_scale_nor_outliers_move_the_held_out_estimate():
    y = np.arange(2000) % 2
    activity = np.random.default_rng(0).normal(size=(2000, 2)) + np.outer(3.2 * y, [1, 0])
    one_wild, many_wild = activity.copy(), activity.copy()
    one_wild[7], many_wild[::97] = 1e6, -1e4
    steps = [activity, 10 * activity, 100 * activity + 5, one_wild, many_wild]
    found = analyze_layers(((step, {"h": one}) for step, one in enumerate(steps)), y)
    # By Bayes' rule, the log-odds of class 1 are 3.2 x - 3.2² / 2.
    odds = (3.2 * activity[:, 0] - 3.2**2 / 2) * (2 * y - 1)
    losses = np.tile(np.log2(1 + np.exp(-odds)), (5, 1))
    losses[3, 7] = losses[4, ::97] = 1  # A wild row tells nothing.
    assert found.relevance[0] == pytest.approx(1 - losses.mean(axis=1), abs=0.04)
    assert found.complexity[0, :3] == pytest.approx(found.complexity[0, 0], abs=1e-6)
    assert not [text for text in found.warnings if "bin" in text]
