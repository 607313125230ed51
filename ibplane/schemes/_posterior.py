"""A classifier's quantised probabilities: the best code there is for one label, and for no other."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._files import Archive, require
from ibplane._learning import Probe, calibrate, fit_probe, smoothed_prior, softmax
from ibplane._samples import Texts, Vectors, as_samples, deal
from ibplane._types import Floats, Longs, Singles
from ibplane.estimators import Code
from ibplane.schemes._kmeans import k_means, nearest
from ibplane.schemes._protocol import BuiltIn

_FOLDS = 3
_CLUSTERED_ROWS = 20_000
_FLOOR = 1e-4  # of a probability, so that its logarithm is no outlier


def _spellings(samples: Texts | Vectors) -> Iterator[bytes]:
    """A text's UTF-8; a vector's columns that are not 0, then their values."""
    if isinstance(samples, Texts):
        return (text.encode(errors="surrogatepass") for text in samples)
    values = samples.values
    entries: Iterable[tuple[Any, Any]]
    if sparse.issparse(values):
        entries = ((values.indices[a:b], values.data[a:b]) for a, b in pairwise(values.indptr))
    else:
        entries = ((np.flatnonzero(row), row[row != 0]) for row in values)
    return (columns.astype("<i4").tobytes() + numbers.astype("<f8").tobytes() for columns, numbers in entries)


def _fingerprints(samples: Texts | Vectors) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(hashlib.sha256(one).digest()[:8] for one in _spellings(samples)), "<u8")


class Posterior(BuiltIn):
    """The cell that a sample's probabilities fall in.

    Cells come from k-means on the square roots of probabilities, where squared distance is locally in
    proportion to the KL divergence. A classifier is too sure of its own training samples, which would mislead
    whatever is fitted on their codes. So each of those keeps the cell that a model without it gave it.
    """

    size_unit = "cells"
    default_sizes = (2, 3, 4, 6, 8, 16, 64, 256)
    most_rows: int  # that the classifier is fitted on

    def cross_fit(self, samples: Any, labels: Longs, identities: Longs) -> Floats:
        """Fit the classifier, and give each row's probabilities by a model that did not see it."""
        raise NotImplementedError

    def probabilities(self, samples: Any) -> Floats:
        raise NotImplementedError

    def fit(self, samples: Any, labels: Longs) -> None:
        samples, order = as_samples(samples), np.random.default_rng(0).permutation(len(labels))
        if len(labels) > self.most_rows:
            _, one_of_each = np.unique(labels, return_index=True)
            rows = np.union1d(order[: self.most_rows], one_of_each)
            samples, labels = samples.take(rows), labels[rows]
        self.seen, firsts, identities = np.unique(
            _fingerprints(samples), return_index=True, return_inverse=True
        )
        labels = np.unique(labels, return_inverse=True)[1]
        roots = np.sqrt(self.cross_fit(samples, labels, identities)[firsts]).astype(np.float32)
        self.end_at(32 if roots.shape[1] == 2 else 1024, len(roots))
        self.centres: dict[int, Singles] = {}
        self.seen_cells: dict[int, NDArray[np.uint16]] = {}
        for size in self.sizes:
            centres = k_means(roots[:_CLUSTERED_ROWS], size, rounds=8 if size <= 64 else 2)
            self.centres[size] = centres[np.lexsort((-centres.max(axis=1), centres.argmax(axis=1)))]
            self.seen_cells[size] = nearest(roots, self.centres[size]).astype(np.uint16)

    def encode(self, samples: Any, size: int) -> Code:
        samples = as_samples(samples)

        def classify() -> tuple[Longs, Longs, Singles]:
            prints = _fingerprints(samples)
            places = np.searchsorted(self.seen, prints).clip(max=len(self.seen) - 1)
            new = np.flatnonzero(self.seen[places] != prints)
            found = self.probabilities(samples.take(new)) if len(new) else self.centres[size][:0]
            return places, new, np.sqrt(found).astype(np.float32)

        places, new, roots = samples.shared(self, classify)
        cells = self.seen_cells[size][places]
        cells[new] = nearest(roots, self.centres[size])
        # At least a bit, and whole bits, are what a store would set aside.
        bits = max(len(self.centres[size]) - 1, 1).bit_length()
        return Code(cells, np.log(self.beliefs(size) + _FLOOR)[cells], bits)

    def beliefs(self, size: int) -> Singles:
        """The probabilities that each cell stands for."""
        squares = np.square(self.centres[size])
        return squares / squares.sum(axis=1, keepdims=True)

    def columns(self, size: int) -> list[str]:
        return [f"cell {cell}" for cell in range(len(self.centres[size]))]

    def state(self, size: int) -> Archive:
        return Archive(
            {}, {"centres": self.centres[size], "seen": self.seen, "seen_cells": self.seen_cells[size]}
        )

    def restore(self, state: Archive, size: int) -> None:
        self.centres = {size: state.array("centres", np.float32, None, None)}
        self.seen = state.array("seen", np.uint64, None)
        self.seen_cells = {size: state.array("seen_cells", np.uint16, len(self.seen))}
        require(self.seen_cells[size].max() < len(self.centres[size]) <= size, "the cells")
        require(
            (self.centres[size].max(axis=1) > 0).all() and (self.seen[1:] > self.seen[:-1]).all(), "the cells"
        )


class LzwPosterior(Posterior):
    """Of the dictionary classifier."""

    name = family = "lzw-posterior"
    most_rows = 200_000

    def cross_fit(self, samples: Texts, labels: Longs, identities: Longs) -> Floats:
        from ibplane.classifiers import cross_fit, model_state

        self.model: Any
        self.model, probabilities = cross_fit(samples, labels, _FOLDS)
        self.model_state = model_state(self.model)
        return probabilities

    def probabilities(self, samples: Texts) -> Floats:
        return self.model.predict_proba(samples)

    def state(self, size: int) -> Archive:
        nested = {f"model_{name}": array for name, array in self.model_state.arrays.items()}
        return Archive({"model": self.model_state.header}, {**super().state(size).arrays, **nested})

    def restore(self, state: Archive, size: int) -> None:
        from ibplane.classifiers import restore_model

        super().restore(state, size)
        nested = {name[6:]: array for name, array in state.arrays.items() if name.startswith("model_")}
        self.model_state = Archive(state.header["model"], nested)
        self.model = restore_model(self.model_state)
        require(len(self.model.classes_) == self.centres[size].shape[1], "centres")


class ProbePosterior(Posterior):
    """Of a linear probe on vectors."""

    name = family = "posterior"
    takes = "vectors"
    most_rows = 50_000

    def cross_fit(self, samples: Vectors, labels: Longs, identities: Longs) -> Floats:
        values, n_classes, ridge = samples.values, int(labels.max()) + 1, None
        parts = deal(identities, labels, _FOLDS, np.random.default_rng(0))
        logits = np.zeros((len(labels), n_classes))
        for part in np.unique(parts) if parts.any() else ():  # the first one also chooses the ridge
            order, n_fit = np.argsort(parts == part, kind="stable"), int((parts != part).sum())
            probe = fit_probe(values[order], labels[order], n_classes, n_fit, ridge)
            logits[order[n_fit:]], ridge = probe.logits(values[order[n_fit:]]), probe.ridge
        prior = smoothed_prior(labels, n_classes)
        (trust,) = calibrate([logits], labels, prior, hedge=0.0).weights
        probe, rest = fit_probe(values, labels, n_classes, len(labels), ridge), (1 - trust) * np.log(prior)
        self.probe = Probe(np.array(trust * probe.weights, np.float64), trust * probe.intercepts + rest, 0.0)
        return softmax(trust * logits + rest)

    def probabilities(self, samples: Vectors) -> Floats:
        return softmax(self.probe.logits(samples.values))

    def state(self, size: int) -> Archive:
        probe = {"weights": self.probe.weights, "intercepts": self.probe.intercepts}
        return Archive({}, {**super().state(size).arrays, **probe})

    def restore(self, state: Archive, size: int) -> None:
        super().restore(state, size)
        n_classes = self.centres[size].shape[1]
        weights = state.array("weights", np.float64, None, n_classes)
        self.probe = Probe(weights, state.array("intercepts", np.float64, n_classes), 0.0)
