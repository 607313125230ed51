"""Boosted trees, for features that matter by thresholds or together.

They are our own since a comparison fits them hundreds of times on small codes, and stores them as arrays. One
tree serves all classes, with a value for each in its leaves (Iosipoi and Vakhrushev, 2022).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from ibplane._files import require
from ibplane._learning._calibration import smoothed_prior
from ibplane._learning._tree_kernels import CHANNELS, Bins, add_leaves, grow
from ibplane._samples import Target
from ibplane._slices import slices
from ibplane._types import Floats, Ints, Longs, Singles

_MOST_CELLS = 2**23  # of the fitting rows, beyond the first _LEAST_ROWS
_LEAST_ROWS = 4000
_BLOCK_CELLS = 2**21
_EDGE_ROWS = 20_000
_ALL_EDGES, _FEWEST_EDGES = 8192, 15  # thresholds that the columns share, and the fewest that each may have
_MOST_LEAVES = 31  # scikit-learn's default, doubled where one tree serves several classes
_ROWS_PER_LEAF = 150
_RIDGE, _LEAST_CURVATURE = 1.0, 1.0  # XGBoost's defaults
_MOST_TREES = 400
# Boosting stops when so many trees in a row gain nothing on the validation rows: more where they are cheap.
_IDLE_TREES, _IDLE_CELLS = (4, 20), 2**19
_PROGRESS = 1e-3  # nats a row, for a step of 1; less is no gain
_LUCK = 2.0  # nats on all validation rows
_PAIRS, _PAIR_COLUMNS, _PAIR_CELLS = 4, 1024, 2**20
_FALSE_PAIRS = 0.01  # the chance of finding a pair in noise


def _with_pairs(values: Any, pairs: Longs, medians: Floats) -> Floats:
    """The values, and for each pair of columns whether just one of the two is above its median."""
    above = values[:, pairs] > medians
    return np.ascontiguousarray(np.hstack([values, above[:, :, 0] ^ above[:, :, 1]]), np.float64)


@dataclass(frozen=True, eq=False)
class Trees:
    start: Floats  # the logits before any tree
    pairs: Longs
    medians: Floats
    links: Ints  # as in `_tree_kernels`, for each tree
    thresholds: Floats
    leaves: Singles

    def __post_init__(self) -> None:
        """The kernel checks no bounds, and these may come from a file."""
        (n_trees, n_splits, three), children = self.links.shape, self.links[:, :, 1:]
        shapes = three, self.thresholds.shape, self.leaves.shape
        require(
            n_splits and shapes == (3, (n_trees, n_splits), (n_trees, n_splits + 1, len(self.start))),
            "the trees",
        )
        later = (children > np.arange(n_splits)[:, None]) & (children < n_splits)
        require((later | ((children < 0) & (~children <= n_splits))).all(), "the trees")

    def logits(self, values: Any) -> Floats:
        columns = self.links[:, :, 0]
        require(((columns >= 0) & (columns < values.shape[1] + len(self.pairs))).all(), "the trees' columns")
        out = np.zeros((len(values), len(self.start)), np.float32)
        for rows in slices(len(values), _BLOCK_CELLS // values.shape[1] + 1):
            block = _with_pairs(values[rows], self.pairs, self.medians)
            add_leaves(block, self.links, self.thresholds, self.leaves, out[rows])
        return out + self.start


def last_of_bins(ordered: Floats, most: int) -> Longs:
    """At most so many places at which to cut sorted values: each is the last before a larger one."""
    ends = np.flatnonzero(ordered[1:] > ordered[:-1])
    if len(ends) > max(most, 0.99 * len(ordered)):
        ends = ends[np.arange(1, most + 1) * len(ends) // (most + 1)]
    elif len(ends) > most:  # The bins get equal rows, but a value that would fill many counts as one.
        rows = np.cumsum(np.diff(ends, prepend=-1).clip(max=len(ordered) // most + 1))
        ends = np.unique(ends[np.searchsorted(rows, np.arange(1, most + 1) * rows[-1] / (most + 1))])
    return ends


def _binned(values: Floats) -> tuple[Bins, list[Floats]]:
    columns, bins = np.ascontiguousarray(values.T), np.empty(values.shape[::-1], np.uint8)
    ordered = np.sort(columns[:, :: len(values) // _EDGE_ROWS + 1], axis=1)
    n_measured = np.count_nonzero(np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) > _FEWEST_EDGES)
    most = int(np.clip(_ALL_EDGES // max(int(n_measured), 1), _FEWEST_EDGES, 255))
    edges = []
    for own, column, rising in zip(bins, columns, ordered, strict=True):
        ends = last_of_bins(rising, most)
        edges.append(rising[ends] / 2 + rising[ends + 1] / 2)  # midway between neighbouring values
        own[:] = np.searchsorted(edges[-1], column)
    return np.ascontiguousarray(bins.T), edges


def _telling_pairs(values: Any, slopes: Singles) -> tuple[Longs, Floats]:
    """Pairs of columns whose signs tell more together than apart, with their medians.

    No single split gains from such a pair, so among many columns a greedy tree would find it only by luck.
    """
    step = values[:, :_PAIR_COLUMNS].size // _PAIR_CELLS + 1
    values, slopes = values[::step, :_PAIR_COLUMNS], slopes[::step]
    medians = np.median(values, axis=0).astype(np.float64)
    signs = (values > medians).astype(np.float32)
    signs -= signs.mean(axis=0)
    spread, scores = np.sqrt(np.square(signs).mean(axis=0)) + 1e-3, np.zeros((len(medians),) * 2, np.float32)
    signs /= spread
    for slope in (slopes - slopes.mean(axis=0)).T:  # Of useless pairs, a score is about standard normal.
        scores = np.maximum(scores, np.abs((signs.T * slope) @ signs) / (np.linalg.norm(slope) + 1e-9))
    even = spread > 0.4  # Rarer signs give a score with heavy tails, and trees find them anyway.
    scores = np.triu(scores * even * even[:, None], 1).ravel()
    found = np.flatnonzero(scores > -special.ndtri(_FALSE_PAIRS / len(scores) / slopes.shape[1]))
    pairs = np.column_stack(
        np.divmod(found[np.argsort(-scores[found], kind="stable")[:_PAIRS]], len(medians))
    )
    return pairs, medians[pairs]


class _ClassLoss:
    """The log loss of some rows. Two classes share one output, their log odds."""

    def __init__(self, target: Target, logits: Floats) -> None:
        self.labels, self.binary = target.labels, target.n_classes == 2
        self.outputs = np.array(np.diff(logits) if self.binary else logits, np.float32, order="C")
        self.truth = self.labels[:, None] == (1 if self.binary else np.arange(target.n_classes))

    def _chances(self) -> Singles:
        if self.binary:
            return special.expit(self.outputs)
        powers = np.exp((self.outputs - self.outputs.max(axis=1, keepdims=True)).clip(min=-30))
        return powers / np.einsum("nc->n", powers)[:, None]

    def mean(self) -> float:
        chances = self._chances()
        own = (
            np.abs(chances[:, 0] + self.labels - 1)
            if self.binary
            else chances[np.arange(len(chances)), self.labels]
        )
        return -float(np.log(own + 1 / len(own) ** 2).mean())

    def derivatives(self) -> tuple[Singles, Singles]:
        """Minus the slope, and the curvature, in each output."""
        chances = self._chances()
        return self.truth - chances, chances * (1 - chances)


class _SquaredLoss:
    """As `_ClassLoss`, for the normal score of a number."""

    def __init__(self, target: Target, predictions: Floats) -> None:
        self.scores = np.asarray(target.scores, np.float32)[target.labels, None]
        self.outputs = np.array(predictions, np.float32, order="C")

    def mean(self) -> float:
        """In nats, less a constant, if the errors are Gaussian."""
        return float(np.log(np.square(self.scores - self.outputs).mean() + 1e-6)) / 2

    def derivatives(self) -> tuple[Singles, Singles]:
        """Scaled so that the least curvature of a leaf is that of ten rows."""
        return (self.scores - self.outputs) / 10, np.full_like(self.outputs, 0.1)


def _directions(slopes: Singles, rng: np.random.Generator) -> Singles:
    """The slopes in the few directions by which splits are chosen: with many classes, random ones."""
    if (width := slopes.shape[1]) < CHANNELS:
        return slopes
    random = rng.standard_normal((width, CHANNELS - 1), np.float32)
    return slopes @ np.linalg.qr(random - random.mean(axis=0))[0]


def boost(
    values: Any,
    target: Target,
    n_fit: int,
    *,
    rate: float,
    base: Floats | None = None,
    count: int | None = None,
    idle: int | None = None,
) -> Trees:
    """Fit on the first `n_fit` rows. Unless the `count` of trees is given, the rows after them choose it.

    With `base`, another model's logits of all rows, the trees learn only what it misses. It stops once `idle`
    trees in a row have gained nothing; by default, more of them where they are cheap.
    """
    rng, prior = np.random.default_rng(0), smoothed_prior(target.labels, target.n_classes)
    make_loss, start = (_ClassLoss, np.log(prior)) if not target.ordered else (_SquaredLoss, np.zeros(1))
    most_rows = max(_LEAST_ROWS, _MOST_CELLS // max(values.shape[1], len(start)))
    rows, others = np.sort(rng.permutation(n_fit)[:most_rows]), np.arange(n_fit, len(target))
    base = np.broadcast_to(start, (len(target), len(start))) if base is None else base
    loss, validation = (make_loss(target.take(own), base[own]) for own in (rows, others))
    pairs, medians = _telling_pairs(values[rows], _directions(loss.derivatives()[0], rng))
    bins, edges = _binned(_with_pairs(values[rows], pairs, medians))
    unseen = _with_pairs(values[others], pairs, medians)
    starts = np.cumsum([0, *(len(own) + 1 for own in edges)])
    every_edge = np.concatenate([[*own, 0] for own in edges])

    n_outputs, most = loss.outputs.shape[1], _MOST_TREES if count is None else count
    n_leaves = int(np.clip(len(rows) // _ROWS_PER_LEAF, 6, _MOST_LEAVES * min(n_outputs, 2)))
    links = np.tile(np.array([0, -1, -1], np.int32), (most, n_leaves - 1, 1))
    thresholds = np.zeros((most, n_leaves - 1))
    leaves = np.zeros((most, n_leaves, n_outputs), np.float32)
    channels = np.zeros((len(rows), CHANNELS), np.float32)
    sums = np.empty((n_leaves, CHANNELS * starts[-1]), np.float32)
    last_bins, leaf_of = np.zeros(n_leaves - 1, np.int32), np.empty(len(rows), np.int32)
    members = sparse.csc_matrix(
        (np.ones(len(rows), np.float32), np.zeros_like(leaf_of), np.arange(len(rows) + 1)),
        (n_leaves, len(rows)),
    )
    idle = idle or int(np.clip(_IDLE_CELLS // (bins.size + loss.outputs.size), *_IDLE_TREES))
    losses = [validation.mean()] if count is None else []
    for tree in range(most):
        slopes, curvatures = loss.derivatives()
        directed = _directions(slopes, rng)
        channels[:, 0], channels[:, 1 : 1 + directed.shape[1]] = np.einsum("nc->n", curvatures), directed
        n_splits = grow(
            bins,
            starts,
            channels,
            directed.shape[1] > 1,
            _RIDGE,
            _LEAST_CURVATURE,
            links[tree],
            last_bins,
            leaf_of,
            sums,
        )
        thresholds[tree, :n_splits] = every_edge[starts[links[tree, :n_splits, 0]] + last_bins[:n_splits]]
        members.indices[:] = leaf_of
        leaves[tree] = rate * (members @ slopes) / (members @ curvatures + _RIDGE)
        loss.outputs += leaves[tree].take(leaf_of, axis=0)
        if count is None:
            add_leaves(
                unseen, links[tree, None], thresholds[tree, None], leaves[tree, None], validation.outputs
            )
            losses.append(validation.mean())
            if tree + 1 >= idle and min(losses[-idle:]) > min(losses[:-idle]) - _PROGRESS * rate:
                break
    if count is None:  # The best of many counts gains a little by luck.
        most = int(np.argmin(losses)) if (losses[0] - min(losses)) * len(others) > _LUCK else 0
    leaves = leaves[:most]
    if n_outputs < len(start):  # from log odds to a logit for each of two classes
        leaves = leaves * np.array([-0.5, 0.5], np.float32)
    return Trees(start, pairs, medians, links[:most], thresholds[:most], leaves)
