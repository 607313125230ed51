"""The reference models of vectors, and their space."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, Self

import numpy as np
from scipy import sparse, special

from ibplane._learning import (
    Binning,
    Counts,
    LandmarkFeatures,
    RankScores,
    association,
    boost,
    boost_unrepeated,
    discriminants,
    fit_probe,
    fit_shape,
    principal_axes,
    smoothed_prior,
    tallies,
)
from ibplane._references._protocol import COMPONENTS, FALSE_FINDS, SPACE_ROWS, Learner, Model, Views
from ibplane._samples import COARSE_CLASSES, Target, Vectors
from ibplane._types import Floats, Longs

Features = Callable[[Any], Any]

_TREE_COLUMNS = 128  # more than this are an embedding, whose single coordinates seldom mean much
_TREE_CLASSES = 20
_GAUSSIAN_COLUMNS = 64
_FEW_ROWS_A_COLUMN = 10  # the usual rule of thumb for when a regression on all columns overfits
_SCREENED_ROWS = 4000  # in which the best column is sought
_CLEAR_NATS = 2.0  # on all validation rows; luck seldom gains as much
_RATE = 0.1  # of boosting; scikit-learn's default
_VECTORS = itemgetter("vectors")


def _probe(values: Any, target: Target, features_of: Callable[[Any], Features]) -> Learner:
    ridge = None

    def learn(rows: int) -> Model:
        nonlocal ridge
        features = features_of(values[:rows])
        probe = fit_probe(features(values), target, rows, ridge)
        ridge = probe.ridge
        return lambda other: probe.logits(features(other["vectors"]))

    return learn


def _trees(values: Any, target: Target) -> Learner:
    count = None

    def learn(rows: int) -> Model:
        nonlocal count
        trees = boost(values, target, rows, rate=_RATE, count=count)
        count = len(trees.links)
        return lambda other: trees.logits(other["vectors"])

    return learn


def _model(fitted: Any, otherwise: Floats, features: Features = _VECTORS) -> Model:
    """Where nothing could be fitted, every row gets the logits `otherwise`."""
    if fitted is None:
        return lambda other: np.tile(otherwise, (features(other).shape[0], 1))
    return lambda other: fitted.logits(features(other))


def once(fit: Callable[[int], Any], otherwise: Floats, features: Features = _VECTORS) -> Learner:
    """For a model that needs validation rows, so that its first fit must serve for all rows too."""
    model = None

    def learn(rows: int) -> Model:
        nonlocal model
        model = model or _model(fit(rows), otherwise, features)
        return model

    return learn


@dataclass(frozen=True, eq=False)
class _BestColumn:
    """The label's counts by the bins of one column, so that the reference is never below a single column."""

    binning: Binning
    counts: Counts

    @classmethod
    def fit(cls, values: Any, target: Target, n_fit: int) -> Self | None:
        """None unless that column clearly tells something of the validation rows."""
        rows = np.arange(0, n_fit, n_fit // _SCREENED_ROWS + 1)
        sample, strengths = target.take(rows), []
        for column in values[rows].T:
            binning = Binning.fit(column, None)
            strengths.append(association(binning, binning(column), sample))
        best = int(np.argmax(strengths))
        binning = Binning.fit(values[:n_fit, best], None)
        counts = Counts.fit({best: binning}, {best: binning(values[:, best])}, target, n_fit)
        return cls(binning, counts) if counts.gain > _CLEAR_NATS else None

    def logits(self, values: Any) -> Floats:
        return self.counts.logits({best: self.binning(values[:, best]) for best in self.counts.columns})


def _gaussians(values: Any, labels: Longs, prior: Floats, rows: int) -> Model:
    fitted = [None, *discriminants(values[:rows], labels[:rows], prior, None)]
    return _model(fitted[-1], np.log(prior))


def _telling_columns(values: Any, labels: Longs) -> Features:
    """Keeps the columns whose class means differ, by an F-test and Bonferroni's rule; or else the best one.

    With few rows, a probe of all columns drowns the few that tell the label in the noise of the others.
    """
    (n, width), labels = values.shape, np.unique(labels, return_inverse=True)[1]
    scaled = values / np.maximum(np.abs(values).max(axis=0), np.float64(1e-300))
    scaled -= scaled.mean(axis=0)
    sizes = np.bincount(labels)
    between = (1 / sizes) @ np.square(tallies(labels, len(sizes)).T @ scaled)
    explained = between / np.maximum(np.square(scaled).sum(axis=0), 1e-300)
    # By chance alone, the share of the variance that the classes explain has this beta distribution.
    chance = special.betainc(
        max(n - len(sizes), 1) / 2, max(len(sizes) - 1, 1) / 2, 1 - explained.clip(max=1)
    )
    kept = np.flatnonzero((chance < FALSE_FINDS / width) | (np.arange(width) == explained.argmax()))
    return lambda other: other[:, kept]


def _unchanged(values: Any) -> Any:
    return values


class VectorModels:
    """Probes of the values, of the telling columns, of ranks and of similarities; Gaussians; and trees.

    The space of the KDE is the first principal components.
    """

    name = "probes of the vectors"

    def views(self, vectors: Vectors) -> Views:
        values = vectors.values
        narrow = sparse.issparse(values) and values.shape[1] <= _TREE_COLUMNS
        return {"vectors": values.toarray() if narrow else values}

    def learners(
        self, views: Views, target: Target, rng: np.random.Generator, flexible: bool
    ) -> list[Learner]:
        values, dense = views["vectors"], not sparse.issparse(views["vectors"])
        ranked = RankScores.of(values) if flexible and dense else None
        tamed: Features = ranked or _unchanged

        def similarities(fitting: Any) -> Features:
            features = LandmarkFeatures.of(tamed(fitting[rng.permutation(fitting.shape[0])[:SPACE_ROWS]]))
            return lambda other: features(tamed(other))

        learners = [_probe(values, target, lambda _: _unchanged), _probe(values, target, similarities)]
        if dense and len(values) < _FEW_ROWS_A_COLUMN * values.shape[1]:
            labels = target.coarse(COARSE_CLASSES).labels
            scored: Features = ranked or RankScores.of(values) or _unchanged  # a wild cell hides its column

            def telling(fitting: Any) -> Features:
                keep = _telling_columns(scored(fitting), labels[: len(fitting)])
                return lambda other: keep(scored(other))

            learners.append(_probe(values, target, telling))
        if ranked:
            learners.append(_probe(values, target, lambda _: tamed))
        prior = smoothed_prior(target.labels, target.n_classes)
        if flexible and dense and not target.ordered and values.shape[1] <= _GAUSSIAN_COLUMNS:
            learners.append(partial(_gaussians, values, target.labels, prior))
        if dense and (
            flexible or (values.shape[1] <= _TREE_COLUMNS and target.coarse(2).n_classes <= _TREE_CLASSES)
        ):
            learners.append(_trees(values, target))
        if dense:
            learners.append(once(partial(_BestColumn.fit, values, target), np.log(prior)))
        if dense and target.ordered:
            learners.append(once(partial(fit_shape, values, target), np.log(prior)))
            learners.append(once(partial(boost_unrepeated, values, target, rate=_RATE), np.zeros(1)))
        return learners

    def space(self, vectors: Vectors, rng: np.random.Generator) -> Floats:
        values = self.views(vectors)["vectors"]
        if values.shape[1] <= COMPONENTS:
            return values.astype(np.float64)
        sample = values[np.sort(rng.permutation(len(vectors))[:SPACE_ROWS])].astype(np.float64)
        centred = sample if sparse.issparse(sample) else sample - sample.mean(axis=0)
        basis, _ = principal_axes(centred, COMPONENTS, rng)
        blocks = (values[first : first + SPACE_ROWS] for first in range(0, len(vectors), SPACE_ROWS))
        return np.vstack([block @ basis for block in blocks])
