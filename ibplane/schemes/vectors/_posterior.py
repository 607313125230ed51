"""The quantised probabilities of a linear probe, or of the model of tables where a probe is not enough."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse, special

from ibplane._files import Archive, require
from ibplane._learning import (
    Probe,
    as_archive,
    calibrate,
    fit_probe,
    from_archive,
    smoothed_prior,
    softmax,
    without_wild_cells,
)
from ibplane._samples import DataTable, NumberTarget, TableVectors, Target, Vectors, deal
from ibplane._types import Floats, Longs, Singles
from ibplane.estimators import fit_whole
from ibplane.schemes._posterior import FOLDS, Posterior
from ibplane.schemes.tables._classifier import TableClassifier
from ibplane.schemes.vectors._projection import dense

_LEAST_VARIANCE = 1e-3  # of a label's normal score; rounding to its bins alone leaves more
_TREE_COLUMNS = 128  # more than this are an embedding, whose single coordinates seldom mean much
_LEAST_ROWS = 100  # fewer cannot show that a probe is not enough


def _target(labels: Longs, ordered: bool) -> Target:
    counts = np.bincount(labels)
    classes = np.arange(len(counts))
    if not ordered:
        return Target(classes, labels)
    values, means = labels.astype(float), classes.astype(float)  # a range's index stands for its value
    return NumberTarget(classes.astype(str), labels, values, means, counts / len(labels), 1.0)


def _calibrated(outputs: Floats, target: Target) -> Probe:
    """The linear map from a probe's outputs, on rows that it was not fitted on, to logits of the classes."""
    prior, scores = smoothed_prior(target.labels, target.n_classes), target.scores
    if scores is None:
        (trust,) = calibrate([outputs], target.labels, prior, hedge=0.0).weights
        return Probe(trust * np.eye(len(prior)), (1 - trust) * np.log(prior), 0.0)
    # With Gaussian errors around the predicted score m, a bin of score s has p(s) exp(s²/2 - (s - m)²/2v).
    variance = max(float(np.square(scores[target.labels] - outputs[:, 0]).mean()), _LEAST_VARIANCE)
    return Probe(scores[None] / variance, np.log(prior) + scores**2 * (1 - 1 / variance) / 2, 0.0)


def _cross_fitted_probe(vectors: Vectors, target: Target, rng: np.random.Generator) -> tuple[Probe, Floats]:
    values, ridge = without_wild_cells(vectors.values), None
    parts = deal(vectors.near_copies(), target.labels, FOLDS, rng)
    outputs = np.zeros((len(target), 1 if target.ordered else target.n_classes))
    for part in np.unique(parts) if parts.any() else ():  # The first part also chooses the ridge.
        order, n_fit = np.argsort(parts == part, kind="stable"), int((parts != part).sum())
        probe = fit_probe(values[order], target.take(order), n_fit, ridge)
        outputs[order[n_fit:]], ridge = probe.logits(values[order[n_fit:]]), probe.ridge
    probe, calibrated = fit_probe(values, target, len(target), ridge), _calibrated(outputs, target)
    whole = Probe(probe.weights @ calibrated.weights, calibrated.logits(probe.intercepts[None])[0], 0.0)
    return whole, softmax(calibrated.logits(outputs))


def _table_of(samples: Vectors) -> DataTable:
    """The table that these vectors were made of, or else one with a column for each coordinate."""
    if isinstance(samples, TableVectors):
        return samples.table
    n, width = samples.values.shape
    return DataTable(
        [*map(str, range(width))], [None] * width, dense(samples.values), np.empty((n, 0), np.int8)
    )


def _probe_falls_short(vectors: Vectors, target: Target, rng: np.random.Generator) -> bool:
    """By the test that gives the codes of these vectors their non-linear decoders."""
    if vectors.dimensions > _TREE_COLUMNS or len(target) < _LEAST_ROWS:
        return False
    order = rng.permutation(len(target))
    return fit_whole(vectors.values[order], target.take(order), len(order) * (FOLDS - 1) // FOLDS).flexible


class ProbePosterior(Posterior):
    """Encoders of formats 1 and 2 have a probe even for a table, and treat a number's ranges as classes."""

    name = family = "posterior"
    takes = "vectors"
    label_ranges = 32
    most_rows = 50_000
    classifier: Probe | TableClassifier

    def fit(self, samples: Any, labels: Longs) -> None:
        self.reads_table = isinstance(samples, TableVectors)
        super().fit(samples, labels)

    def spellings(self, samples: Any) -> Iterator[bytes]:
        """The columns that are not 0, then their values. A table's missing value is infinite."""
        values: Any = (
            np.nan_to_num(np.asarray(_table_of(samples)), nan=np.inf) if self.reads_table else samples.values
        )
        entries: Iterable[tuple[Any, Any]]
        if sparse.issparse(values):
            entries = ((values.indices[a:b], values.data[a:b]) for a, b in pairwise(values.indptr))
        else:
            entries = ((np.flatnonzero(row), row[row != 0]) for row in values)
        return (at.astype("<i4").tobytes() + numbers.astype("<f8").tobytes() for at, numbers in entries)

    def cross_fit(self, samples: Any, labels: Longs) -> Floats:
        target, rng = _target(labels, self.ordered_labels), np.random.default_rng(self.seed)
        fits: list[tuple[Probe | TableClassifier, Floats]] = []
        if not self.reads_table:
            fits.append(_cross_fitted_probe(samples, target, rng))
        if self.reads_table or _probe_falls_short(samples, target, rng):
            fits.append(TableClassifier.cross_fit(_table_of(samples), target, rng))
        self.classifier, probabilities = min(fits, key=lambda fit: target.loss(fit[1] + 1e-9).mean())
        return probabilities

    def probabilities(self, samples: Any) -> Floats:
        if isinstance(self.classifier, Probe):
            return softmax(self.classifier.logits(samples.values))
        return self.classifier.probabilities(_table_of(samples))

    def cell_vectors(self, size: int) -> Singles:
        """For a number, the mean and the log variance of the label's normal score in each cell."""
        if not self.ordered_labels:
            return super().cell_vectors(size)
        beliefs = self.beliefs(size)
        scores = special.ndtri((np.arange(beliefs.shape[1]) + 0.5) / beliefs.shape[1])
        means = beliefs @ scores
        variances = beliefs @ scores**2 - means**2
        return np.column_stack([means, np.log(variances + _LEAST_VARIANCE)]).astype(np.float32)

    def suits(self, size: int, width: Any) -> bool:
        return not isinstance(self.classifier, Probe) or len(self.classifier.weights) == width

    def state(self, size: int) -> Archive:
        header, cells = {"ordered": self.ordered_labels}, super().state(size).arrays
        if isinstance(self.classifier, Probe):
            probe = {"weights": self.classifier.weights, "intercepts": self.classifier.intercepts}
            return Archive(header, {**cells, **probe})
        stored = as_archive(self.classifier, "classifier")
        return Archive(header | {"classifier": stored.header}, {**cells, **stored.arrays})

    def restore(self, state: Archive, size: int) -> None:
        super().restore(state, size)
        self.ordered_labels, n_classes = bool(state.header.get("ordered")), self.centres[size].shape[1]
        self.reads_table = "classifier" in state.header
        if self.reads_table:
            self.classifier = from_archive(Archive(state.header["classifier"], state.arrays), TableClassifier)
            width = len(self.classifier.models[0].features.columns)
            trial = self.classifier.probabilities(_table_of(Vectors(np.full((1, width), np.nan))))
            require(trial.shape == (1, n_classes), "the classifier")
        else:
            weights = state.array("weights", np.float64, None, n_classes)
            self.classifier = Probe(weights, state.array("intercepts", np.float64, n_classes), 0.0)
