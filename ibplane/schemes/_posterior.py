"""A classifier's quantised probabilities: the best code there is for one label, and for no other."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._files import Archive, require
from ibplane._samples import Target, as_samples
from ibplane._types import Floats, Longs, Singles
from ibplane.estimators import Code
from ibplane.schemes._kmeans import k_means, nearest
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes.tables._outcomes import Outcomes

FOLDS = 3
_CLUSTERED_ROWS = 20_000
_FLOOR = 1e-4  # of a probability, so that its logarithm is no outlier


class Posterior(BuiltIn):
    """The cell that a sample's probabilities fall in.

    Cells come from k-means on the square roots of probabilities, where squared distance is locally in
    proportion to the KL divergence. A classifier is too sure of its own training samples, which would mislead
    whatever is fitted on their codes. So each of those keeps the cell that a model without it gave it.
    """

    size_unit = "cells"
    default_sizes = (2, 3, 4, 6, 8, 16, 64, 256)
    most_rows: int  # that the classifier is fitted on

    def spellings(self, samples: Any) -> Iterator[bytes]:
        """Each sample as bytes, by which a saved encoder knows its training samples."""
        raise NotImplementedError

    def _fingerprints(self, samples: Any) -> NDArray[np.uint64]:
        return np.frombuffer(
            b"".join(hashlib.sha256(one).digest()[:8] for one in self.spellings(samples)), "<u8"
        )

    def cross_fit(self, samples: Any, labels: Longs) -> Floats:
        """Fit the classifier, and give each row's probabilities by a model that did not see it."""
        raise NotImplementedError

    def probabilities(self, samples: Any) -> Floats:
        raise NotImplementedError

    def fit(self, samples: Any, labels: Longs) -> None:
        samples, order = as_samples(samples), np.random.default_rng(self.seed).permutation(len(labels))
        if len(labels) > self.most_rows:
            _, one_of_each = np.unique(labels, return_index=True)
            rows = np.union1d(order[: self.most_rows], one_of_each)
            samples, labels = samples.take(rows), labels[rows]
        self.seen, firsts = np.unique(self._fingerprints(samples), return_index=True)
        labels = np.unique(labels, return_inverse=True)[1]
        roots = np.sqrt(self.cross_fit(samples, labels)[firsts]).astype(np.float32)
        # The probabilities of two classes lie on a line, and those of a number's bins near one.
        self.end_at(32 if roots.shape[1] == 2 else 256 if self.ordered_labels else 1024, len(roots))
        self.centres: dict[int, Singles] = {}
        self.seen_cells: dict[int, NDArray[np.uint16]] = {}
        for size in self.sizes:
            centres = k_means(roots[:_CLUSTERED_ROWS], size, rounds=8 if size <= 64 else 2)
            self.centres[size] = centres[np.lexsort((-centres.max(axis=1), centres.argmax(axis=1)))]
            self.seen_cells[size] = nearest(roots, self.centres[size]).astype(np.uint16)

    def encode(self, samples: Any, size: int) -> Code:
        samples = as_samples(samples)

        def classify() -> tuple[Longs, Longs, Singles]:
            prints = self._fingerprints(samples)
            places = np.searchsorted(self.seen, prints).clip(max=len(self.seen) - 1)
            new = np.flatnonzero(self.seen[places] != prints)
            found = self.probabilities(samples.take(new)) if len(new) else self.centres[size][:0]
            return places, new, np.sqrt(found).astype(np.float32)

        places, new, roots = samples.shared(self, classify)
        cells = self.seen_cells[size][places]
        cells[new] = nearest(roots, self.centres[size])
        return self.code_of(cells, size)

    def code_of(self, numbers: Any, size: int) -> Code:
        if (cells := numbers.ravel()).max(initial=0) >= len(self.centres[size]):
            raise ValueError(f"there is no cell {cells.max()}, so these codes are not from this encoder")
        return Code(cells, self.cell_vectors(size)[cells], self.field_bits(size)[0])

    def cell_vectors(self, size: int) -> Singles:
        """What each cell decodes to, from which a decoder can learn the label of cells that have few rows."""
        return np.log(self.beliefs(size) + _FLOOR)

    def field_bits(self, size: int) -> list[int]:
        """The whole bits that the number of a cell takes, and at least one."""
        return [max(len(self.centres[size]) - 1, 1).bit_length()]

    def beliefs(self, size: int) -> Singles:
        """The probabilities that each cell stands for."""
        squares = np.square(self.centres[size])
        return squares / squares.sum(axis=1, keepdims=True)

    def columns(self, size: int) -> list[str]:
        return [f"cell {cell}" for cell in range(len(self.centres[size]))]

    def rule_lines(
        self, size: int, samples: Any, target: Target, posteriors: Floats | None = None
    ) -> list[str]:
        """A line for each cell, with what it predicts of these rows."""
        cells = self.columns(size)
        return Outcomes.of(self.encode(samples, size).values, len(cells), target, posteriors).listed(cells)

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
