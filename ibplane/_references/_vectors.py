"""The reference models of vectors, and their space."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._learning import (
    LandmarkFeatures,
    RankScores,
    boost,
    discriminants,
    fit_probe,
    principal_axes,
    smoothed_prior,
)
from ibplane._references._protocol import COMPONENTS, SPACE_ROWS, Learner, Model, Views
from ibplane._samples import Target, Vectors
from ibplane._types import Floats

Features = Callable[[Any], Any]

_TREE_COLUMNS = 128  # more than this are an embedding, whose single coordinates seldom mean much
_TREE_CLASSES = 20
_GAUSSIAN_COLUMNS = 64
_RATE = 0.1  # of boosting; scikit-learn's default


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


def _gaussians(values: Any, target: Target) -> Learner:
    def learn(rows: int) -> Model:
        prior = smoothed_prior(target.labels, target.n_classes)
        *_, model = None, *discriminants(values[:rows], target.labels[:rows], prior, None)
        return lambda other: (
            model.logits(other["vectors"]) if model else np.log([prior] * len(other["vectors"]))
        )

    return learn


def _unchanged(values: Any) -> Any:
    return values


class VectorModels:
    """Probes of the values, their ranks and their similarities, Gaussians and trees.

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
        if ranked:
            learners.append(_probe(values, target, lambda _: tamed))
        if flexible and dense and not target.ordered and values.shape[1] <= _GAUSSIAN_COLUMNS:
            learners.append(_gaussians(values, target))
        if dense and (
            flexible or (values.shape[1] <= _TREE_COLUMNS and target.coarse(2).n_classes <= _TREE_CLASSES)
        ):
            learners.append(_trees(values, target))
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
