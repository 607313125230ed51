"""The compiled loops against plain NumPy, and that against the textbook."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from ibplane.boundary import _kernels
from ibplane.boundary._blocks import BlockSteps
from ibplane.boundary._encoders import RowLinks
from ibplane.boundary._rows import RowSteps, Step
from ibplane.boundary._source import Source
from tests.boundary.oracles import random_joint, textbook_update

CASES = [(3, 2, 1.5), (50, 5, 20.0), (300, 9, 2000.0)]
both = pytest.mark.parametrize("kind", [RowSteps, BlockSteps])


@both
@pytest.mark.parametrize(("n_rows", "n_classes", "beta"), CASES)
def test_step_is_the_textbook_update(kind, n_rows, n_classes, beta):
    joint, rng = random_joint(n_rows, n_classes), np.random.default_rng(0)
    source = Source.from_joint(joint)
    before = softmax(30 * rng.normal(size=(7, n_classes)) @ source.posterior.T, axis=0).T + 1e-9
    step = kind(source).step(before.T @ joint, beta)

    after = textbook_update(joint, before, beta)
    expected = logsumexp(step.log_weight + source.posterior @ step.tilt.T, axis=1)
    assert step.clusters == pytest.approx(after.T @ joint, abs=1e-9)
    assert step.squares == pytest.approx(source.mass @ after**2, abs=1e-9)
    assert step.log_z == pytest.approx(expected, abs=1e-9)
    assert step.value == pytest.approx(source.mass @ expected, abs=1e-9)


@pytest.mark.parametrize("beta", [3.0, 50.0, 2000.0])
def test_a_rough_step_keeps_to_its_leeway_and_its_links_make_an_exact_encoder(beta):
    joint = random_joint(300, 4)
    source, clusters, leeway = Source.from_joint(joint), joint[::3] + 1e-6, 3e-4 * beta
    blocks = BlockSteps(source, tolerance=3e-4)
    rough = blocks.step(clusters, beta, leeway=leeway)
    assert rough.value == pytest.approx(RowSteps(source).step(clusters, beta).value, abs=leeway / 30)
    assert (rough.links.linked.mean() > 0.9) == (beta == 3.0)

    thinned, _, links = blocks.thin(
        rough._replace(clusters=rough.clusters * (np.arange(100) % 7 > 0)[:, None]), clusters, True, 0.01
    )
    exact = blocks.step(thinned, beta, links)
    assert len(exact.clusters) < 85
    assert exact.clusters == pytest.approx(
        blocks.point(exact, beta).encoder.table(source).T @ joint, abs=1e-9
    )


def test_a_block_keeps_its_links_through_a_merger():
    linked = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]], bool)
    merged = _kernels.merged_links(linked, np.array([0, 1, 0], np.int32), 2)
    assert merged.tolist() == [[True, False, True], [False, True, False]]


def test_a_linked_step_is_the_update_among_the_links_and_counts_a_repeat_once():
    joint, rng = random_joint(50, 5), np.random.default_rng(0)
    source, targets = Source.from_joint(joint), rng.integers(7, size=(50, 4), dtype=np.int32)
    step = BlockSteps(source).step(
        rng.random((7, 5)), 3.0, RowLinks(np.full(50, 4, np.int32), targets.ravel())
    )

    linked = np.eye(7)[targets].any(axis=1)
    scores = np.where(linked, step.log_weight + source.posterior @ step.tilt.T, -np.inf)
    assert step.log_z == pytest.approx(logsumexp(scores, axis=1), abs=1e-9)
    assert step.clusters == pytest.approx(softmax(scores, axis=1).T @ joint, abs=1e-9)
    assert step.squares == pytest.approx(source.mass @ softmax(scores, axis=1) ** 2, abs=1e-9)


@pytest.mark.parametrize("most", [5, 100])
def test_links_are_the_best_clusters_within_reach(most):
    rng = np.random.default_rng(0)
    scores, log_weight = -20 * rng.random((30, 100), np.float32), -rng.random(100, np.float32)
    total = scores + log_weight
    within = (total >= total.max(axis=1, keepdims=True) - 3).sum(axis=1)
    counts, targets = _kernels.near(scores, log_weight, 3.0, most)
    assert ((counts == within) | ((within > most) & (counts > 0) & (counts <= most))).all()
    for row, own in zip(total, np.split(targets, counts.cumsum()[:-1]), strict=True):
        assert set(own) == set(np.argsort(-row)[: len(own)])


@pytest.mark.parametrize("in_order", [True, False])
def test_a_step_among_shortlisted_clusters_is_as_good_as_among_all(in_order):
    rng, beta, allowed = np.random.default_rng(0), 4.0, 0.004
    likeliest = np.sort(rng.integers(40, size=1200)) if in_order else rng.integers(40, size=1200)
    posteriors = softmax(3 * (3 * np.eye(40)[likeliest] + rng.normal(size=(1200, 40))), axis=1)
    source = Source.from_joint(posteriors * rng.exponential(size=(1200, 1)))
    rows, plain = BlockSteps(source), RowSteps(source).step(source.joint, beta)
    step = rows.step(source.joint, beta, rows.link(source.joint, beta, allowed))
    assert plain.value - allowed < step.value <= plain.value + 1e-9


@both
@pytest.mark.parametrize(("n_rows", "n_classes", "beta"), [*CASES, (100, 40, 3.0)])
def test_demand_is_a_log_sum_and_its_mean(kind, n_rows, n_classes, beta):
    source = Source.from_joint(random_joint(n_rows, n_classes))
    tilt = beta * np.log(np.random.default_rng(0).dirichlet([1] * n_classes, 6))
    log_c, centres = kind(source).demand(np.log(source.mass), tilt)

    terms, error = np.log(source.mass) + tilt @ source.posterior.T, 1e-5 if n_classes == 40 else 1e-9
    centres /= centres.sum(axis=1, keepdims=True)
    assert log_c == pytest.approx(logsumexp(terms, axis=1), abs=error)
    assert centres == pytest.approx(softmax(terms, axis=1) @ source.posterior, abs=error)


@pytest.mark.parametrize("beta", [1.5, 2000.0])
def test_demand_in_single_precision_is_out_by_far_less_than_the_tolerance(beta):
    source = Source.from_joint(random_joint(300, 4))
    given = np.log(source.mass), beta * np.log(np.random.default_rng(0).dirichlet([1] * 4, 6))
    assert BlockSteps(source, 3e-4).demand(*given)[0] == pytest.approx(
        RowSteps(source).demand(*given)[0], abs=3e-6 * beta
    )


def test_log_is_accurate():
    x = np.concatenate([np.geomspace(1e-300, 1e300, 500), np.linspace(0.5, 2, 500)])
    assert [_kernels._log(value) for value in x] == pytest.approx(np.log(x), rel=1e-14)


@both
def test_thin_merges_close_clusters_and_drops_the_dead(kind):
    clusters = np.array([[0.1, 0.299], [0.3, 0.1], [0.0005, 0.0005], [0.151, 0.049]])
    step = Step(
        np.log([0.3, 0.3, 0.3, 0.1]), None, None, clusters, np.zeros(4), None, 0.0
    )  # the third shrinks
    thinned, previous, _ = kind(Source.from_joint(clusters)).thin(step, 2 * clusters, False, 0.001)
    assert thinned == pytest.approx(np.array([clusters[0], clusters[1] + clusters[3]]))
    assert previous == pytest.approx(2 * thinned)


def test_merging_joins_each_cluster_to_the_nearest_earlier_leader():
    clusters, leaders, expected = random_joint(300, 4), [], []
    roots = np.sqrt(clusters / clusters.sum(axis=1, keepdims=True))
    for root in roots:
        distances = [((root - leader) ** 2).sum() for leader in leaders]
        expected.append(np.argmin([*distances, 0.03]))
        leaders += [root] * int(expected[-1] == len(leaders))
    assert (
        _kernels.merge(clusters, clusters, np.zeros(300), np.zeros(300), True, 0.03)[2].tolist() == expected
    )


@both
def test_extrapolation_continues_the_ratio(kind):
    rng = np.random.default_rng(0)
    old = rng.random((5, 4))
    new = old * rng.uniform(0.9, 1.1, old.shape)
    ahead = kind(Source.from_joint(old)).extrapolate(new, old, 0.7)
    assert ahead == pytest.approx(new * (new / old) ** 0.7, rel=1e-4)


@both
@pytest.mark.parametrize(("spare", "expected"), [(False, [1, 0, 1, 0]), (True, [1, 1, 1, 0])])
def test_a_cluster_dies_if_it_is_weightless_or_shrinks_with_no_rows_of_its_own(kind, spare, expected):
    clusters = np.array([[0.2, 0.2], [0.1, 0.1], [0.3, 0.1], [1e-40, 0]])
    before, overlap = np.array([0.3, 0.25, 0.45, 1e-50]), np.array([0.01, 0.01, 0.06, 1])
    step = Step(np.log(before), None, None, clusters, overlap * clusters.sum(axis=1), None, 0.0)
    kept = kind(Source.from_joint(clusters)).thin(step, clusters, spare, 0.0)[0]
    assert kept.sum(axis=0) == pytest.approx(np.array(expected) @ clusters)
    assert (kept > 1e-9).all()


@pytest.mark.parametrize("size", [7, 250])  # whose sums are kept by lane, and not
def test_a_row_whose_own_score_is_highest_joins_no_cluster(size):
    joint, rng = random_joint(300, 4), np.random.default_rng(0)
    source, clusters = Source.from_joint(joint), rng.random((size, 4))
    plain = RowSteps(source).step(clusters, 3.0)
    alone = rng.random(300) < 0.3
    own = plain.log_z + np.where(alone, 1, -1)
    step = BlockSteps(source).step(clusters, 3.0, own=own)

    shares = softmax(step.log_weight + source.posterior @ step.tilt.T, axis=1) * ~alone[:, None]
    assert step.log_z == pytest.approx(np.maximum(own, plain.log_z), abs=1e-9)
    assert step.value == pytest.approx(source.mass @ step.log_z, abs=1e-9)
    assert step.clusters == pytest.approx(shares.T @ joint, abs=1e-9)
    assert step.squares == pytest.approx(source.mass @ shares**2, abs=1e-9)
