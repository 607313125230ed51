"""The reference models of vectors, and their space."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._learning import fit_probe, principal_axes
from ibplane._references._protocol import COMPONENTS, SPACE_ROWS, Learner, Model, Views
from ibplane._samples import Vectors
from ibplane._types import Floats, Longs

Features = Callable[[Any], Any]

_LANDMARKS = 512
_TREE_COLUMNS = 128  # more than this are an embedding, whose single coordinates mean little
_TREE_CLASSES = 20  # each class has its own trees


def _kernel_features(values: Any, rng: np.random.Generator) -> Features:
    """Gaussian similarities to some fitting rows, whitened as in Nyström's method."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    values = values[rng.permutation(values.shape[0])[:SPACE_ROWS]].astype(np.float64)
    dense = not sparse.issparse(values)
    variance = values.shape[1] if dense else StandardScaler(with_mean=False).fit(values).var_.sum() or 1.0
    kernel = Nystroem(gamma=0.5 / variance, n_components=min(_LANDMARKS, values.shape[0]), random_state=0)
    pipeline = make_pipeline(StandardScaler(with_mean=dense, with_std=dense), kernel).fit(values)
    return lambda other: pipeline.transform(other.astype(np.float64)).astype(np.float32)


def _probe(values: Any, labels: Longs, n_classes: int, features_of: Callable[[Any], Features]) -> Learner:
    ridge = None

    def learn(rows: int) -> Model:
        nonlocal ridge
        features = features_of(values[:rows])
        probe = fit_probe(features(values), labels, n_classes, rows, ridge)
        ridge = probe.ridge
        return lambda other: probe.logits(features(other["vectors"]))

    return learn


def _trees(values: Any, labels: Longs, n_classes: int) -> Learner:
    """Boosted trees, for features that matter by thresholds or in pairs."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import ThreadpoolController

    openmp = ThreadpoolController().select(user_api="openmp")  # tasks fill the cores already

    def learn(rows: int) -> Model:
        model = HistGradientBoostingClassifier(
            learning_rate=0.2,
            max_iter=120 // max(n_classes // 2, 2),
            max_leaf_nodes=12,
            l2_regularization=1.0,
            max_bins=63,
            early_stopping=False,
            random_state=0,
        )
        with openmp.limit(limits=1):
            model.fit(values[:rows], labels[:rows])

        def logits(other: Views) -> Floats:
            belief = np.full((len(other["vectors"]), n_classes), 1e-6)
            with openmp.limit(limits=1):
                belief[:, model.classes_] += model.predict_proba(other["vectors"])[:, : len(model.classes_)]
            return np.log(belief)

        return logits

    return learn


class VectorModels:
    """A linear probe, a kernel probe and trees; and for the KDE, the first principal components."""

    name = "probes of the vectors"

    def views(self, vectors: Vectors) -> Views:
        values = vectors.values
        narrow = sparse.issparse(values) and values.shape[1] <= _TREE_COLUMNS
        return {"vectors": values.toarray() if narrow else values}

    def learners(
        self, views: Views, labels: Longs, n_classes: int, rng: np.random.Generator
    ) -> list[Learner]:
        values = views["vectors"]
        learners = [
            _probe(values, labels, n_classes, lambda _: lambda same: same),
            _probe(values, labels, n_classes, lambda fitting: _kernel_features(fitting, rng)),
        ]
        if values.shape[1] <= _TREE_COLUMNS and n_classes <= _TREE_CLASSES:
            learners.append(_trees(values, labels, n_classes))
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
