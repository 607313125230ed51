"""The built-in reference: the models of each form of the samples, blended on the validation rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ibplane._learning import blend, calibrate, fit_probe, smoothed_prior
from ibplane._references._protocol import Models, Views
from ibplane._references._texts import TextModels
from ibplane._references._vectors import VectorModels
from ibplane._samples import CROSS_FIT_SAMPLES, Fold, Kind, Labelled, Samples
from ibplane._types import Floats, Longs

MODELS: dict[Kind, Models] = {"texts": TextModels(), "vectors": VectorModels()}

MAX_FIT_ROWS = 32_000
_MAX_VALIDATION_ROWS = 8_000
_BLOCK_ROWS = 8_000


def _views(samples: Samples) -> Views:
    return {
        name: view
        for kind, form in samples.views().items()
        for name, view in MODELS[kind].views(form).items()
    }


def _viewer(samples: Samples) -> Callable[[Longs], Views]:
    """Views use no labels and no other rows, so the folds of small data share them."""
    if len(samples) > CROSS_FIT_SAMPLES:
        return lambda rows: _views(samples.take(rows))
    shared = samples.shared("views", lambda: _views(samples.take(np.arange(len(samples)))))
    return lambda rows: {name: view[rows] for name, view in shared.items()}


def _training_rows(fold: Fold, rng: np.random.Generator) -> tuple[Longs, Longs]:
    """The fitting rows, and the same with the validation rows after them."""
    few = fold.thinned(MAX_FIT_ROWS, _MAX_VALIDATION_ROWS, rng)
    return few.fit, np.concatenate([few.fit, few.validation])


def reference_name(samples: Samples, encoder: str | None) -> str:
    return " and ".join(
        encoder if kind == "vectors" and encoder else MODELS[kind].name for kind in samples.views()
    )


def whole_vectors(samples: Samples) -> Any:
    """The unquantised vectors, which their codes are compared with; None if the samples have none."""
    vectors = samples.views().get("vectors")
    return None if vectors is None else vectors.plain()


def probe_posteriors(data: Labelled, fold: Fold, rng: np.random.Generator) -> Floats:
    """p(y|x) of the fold's test rows by a linear probe of the whole vectors, fitted as a decoder is."""
    values, (fit, train) = whole_vectors(data.samples), _training_rows(fold, rng)
    labels, n_classes = data.labels[train], len(data.classes)
    probe = fit_probe(values[train], labels, n_classes, len(fit))
    logits, prior = [probe.logits(values[train[len(fit) :]])], smoothed_prior(labels, n_classes)
    calibration = calibrate(logits, labels[len(fit) :], prior, hedge=1 / len(fit))
    return calibration.probabilities([probe.logits(values[fold.test])])


def built_in_posteriors(data: Labelled, fold: Fold, rng: np.random.Generator) -> Floats:
    """The calibrated p(y|x) of the fold's test rows."""
    fit, train = _training_rows(fold, rng)
    views_of = _viewer(data.samples)
    labels, views, n_classes = data.labels[train], views_of(train), len(data.classes)
    learners = [
        learner
        for kind in data.samples.views()
        for learner in MODELS[kind].learners(views, labels, n_classes, rng)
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
