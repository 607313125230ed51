"""The built-in reference: the models of each form of the samples, blended on the validation rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._learning import blend, smoothed_prior
from ibplane._references._protocol import Models, Views
from ibplane._references._tables import TableModels
from ibplane._references._texts import TextModels
from ibplane._references._vectors import VectorModels
from ibplane._samples import CROSS_FIT_SAMPLES, DataTable, Fold, Kind, Labelled, Samples
from ibplane._types import Floats, Longs
from ibplane.estimators import DECODER_ROWS

MODELS: dict[Kind, Models] = {"texts": TextModels(), "tables": TableModels(), "vectors": VectorModels()}

_MOST_ROWS = 32_000, 8_000  # to fit and to validate
_BLOCK_ROWS = 8_000
_HASHED_COLUMNS = 2**20


def _forms(samples: Samples) -> Mapping[Kind, Samples]:
    """Those that the reference models. A table's models see all that is in its vectors, and more."""
    return {samples.kind: samples} if isinstance(samples, DataTable) else samples.views()


def _views(samples: Samples) -> Views:
    return {
        name: view
        for kind, form in _forms(samples).items()
        for name, view in MODELS[kind].views(form).items()
    }


def _without_empty_columns(view: Any) -> Any:
    """Hashed n-grams leave most columns empty, and each fold would pass over all of them."""
    if not sparse.issparse(view) or view.shape[1] < _HASHED_COLUMNS or not view.nnz:
        return view
    used = np.bincount(view.indices) > 0
    renamed = np.cumsum(used, dtype=np.int32) - 1
    return sparse.csr_matrix((view.data, renamed[view.indices], view.indptr), (view.shape[0], used.sum()))


def _viewer(samples: Samples) -> Callable[[Longs], Views]:
    """Views use no labels and no other rows, so the folds of small data share them."""
    if len(samples) > CROSS_FIT_SAMPLES:
        return lambda rows: _views(samples.take(rows))

    def of_all_rows() -> Views:
        views = _views(samples.take(np.arange(len(samples))))
        return {name: _without_empty_columns(view) for name, view in views.items()}

    shared = samples.shared("views", of_all_rows)
    return lambda rows: {name: view[rows] for name, view in shared.items()}


def reference_rows(samples: Samples, flexible: bool) -> tuple[int, int]:
    """The most fitting and validation rows. Flexible models gain from all that the decoders have."""
    return DECODER_ROWS if flexible and samples.numeric else _MOST_ROWS


def reference_name(samples: Samples, encoder: str | None) -> str:
    return " and ".join(
        encoder if kind == "vectors" and encoder else MODELS[kind].name for kind in _forms(samples)
    )


def built_in_posteriors(data: Labelled, fold: Fold, rng: np.random.Generator, flexible: bool) -> Floats:
    """The calibrated p(y|x) of the fold's test rows."""
    few = fold.thinned(*reference_rows(data.samples, flexible), rng)
    fit, train, views_of = few.fit, np.concatenate([few.fit, few.validation]), _viewer(data.samples)
    labels, views, n_classes = data.labels[train], views_of(train), len(data.classes)
    learners = [
        learner
        for kind in _forms(data.samples)
        for learner in MODELS[kind].learners(views, data.target.take(train), rng, flexible)
    ]
    unseen = {name: view[len(fit) :] for name, view in views.items()}
    logits = [learn(len(fit))(unseen) for learn in learners]
    kept, calibration = blend(
        logits, labels[len(fit) :], smoothed_prior(labels, n_classes), hedge=1 / len(train)
    )
    models = [learners[member](len(train)) for member in kept]  # with the blend fixed, all rows can teach
    posteriors = []
    for first in range(0, len(fold.test), _BLOCK_ROWS):
        block = views_of(fold.test[first : first + _BLOCK_ROWS])
        posteriors.append(calibration.probabilities([model(block) for model in models]))
    return np.vstack(posteriors)


def kde_space(samples: Samples, rng: np.random.Generator) -> Floats:
    """The points between which the paper protocol's kernel measures distance."""
    return MODELS[samples.kind].space(samples, rng)
