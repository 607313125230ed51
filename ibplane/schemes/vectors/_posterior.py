"""A linear probe's quantised probabilities."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._files import Archive
from ibplane._learning import Probe, calibrate, fit_probe, smoothed_prior, softmax, without_wild_cells
from ibplane._samples import Target, Vectors, deal
from ibplane._types import Floats, Longs
from ibplane.schemes._posterior import FOLDS, Posterior


class ProbePosterior(Posterior):
    name = family = "posterior"
    takes = "vectors"
    most_rows = 50_000

    def spellings(self, samples: Vectors) -> Iterator[bytes]:
        """The columns that are not 0, then their values."""
        values = samples.values
        entries: Iterable[tuple[Any, Any]]
        if sparse.issparse(values):
            entries = ((values.indices[a:b], values.data[a:b]) for a, b in pairwise(values.indptr))
        else:
            entries = ((np.flatnonzero(row), row[row != 0]) for row in values)
        return (at.astype("<i4").tobytes() + numbers.astype("<f8").tobytes() for at, numbers in entries)

    def cross_fit(self, samples: Vectors, labels: Longs) -> Floats:
        values, n_classes, ridge = without_wild_cells(samples.values), int(labels.max()) + 1, None
        parts = deal(samples.near_copies(), labels, FOLDS, np.random.default_rng(0))
        target, logits = Target(np.arange(n_classes), labels), np.zeros((len(labels), n_classes))
        for part in np.unique(parts) if parts.any() else ():  # the first one also chooses the ridge
            order, n_fit = np.argsort(parts == part, kind="stable"), int((parts != part).sum())
            probe = fit_probe(values[order], target.take(order), n_fit, ridge)
            logits[order[n_fit:]], ridge = probe.logits(values[order[n_fit:]]), probe.ridge
        prior = smoothed_prior(labels, n_classes)
        (trust,) = calibrate([logits], labels, prior, hedge=0.0).weights
        probe, rest = fit_probe(values, target, len(labels), ridge), (1 - trust) * np.log(prior)
        self.probe = Probe(np.array(trust * probe.weights, np.float64), trust * probe.intercepts + rest, 0.0)
        return softmax(trust * logits + rest)

    def probabilities(self, samples: Vectors) -> Floats:
        return softmax(self.probe.logits(samples.values))

    def suits(self, size: int, width: Any) -> bool:
        return len(self.probe.weights) == width

    def state(self, size: int) -> Archive:
        probe = {"weights": self.probe.weights, "intercepts": self.probe.intercepts}
        return Archive({}, {**super().state(size).arrays, **probe})

    def restore(self, state: Archive, size: int) -> None:
        super().restore(state, size)
        n_classes = self.centres[size].shape[1]
        weights = state.array("weights", np.float64, None, n_classes)
        self.probe = Probe(weights, state.array("intercepts", np.float64, n_classes), 0.0)
