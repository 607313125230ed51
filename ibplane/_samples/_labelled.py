"""Samples with their labels, and the rows that must never be parted."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ibplane._samples._protocol import Samples
from ibplane._samples._target import Target, sorted_ids
from ibplane._samples._texts import Texts
from ibplane._types import Floats, Longs

_LARGEST_CHAIN = 0.1  # of the rows; groups that shared samples chain into more would leave nothing to deal


def numbered(values: Iterable[Hashable]) -> Longs:
    """Equal for equal values, from 0 in order of first appearance."""
    index: dict[Hashable, int] = {}
    return np.array([index.setdefault(value, len(index)) for value in values], np.int64)


@dataclass(frozen=True, eq=False)
class Labelled:
    samples: Samples
    target: Target
    identities: Longs  # equal for rows that count as one sample
    groups: Longs | None = None  # an author, a patient
    split: NDArray[np.str_] | None = None  # "train", "dev" or "test"

    @classmethod
    def of(
        cls,
        samples: Samples,
        labels: Sequence[str],
        groups: Sequence[Hashable] | None = None,
        split: Sequence[str] | None = None,
    ) -> Self:
        return cls(
            samples,
            Target(*sorted_ids(np.array(labels, object), "labels")),
            numbered(samples.keys()),
            None if groups is None else numbered(groups),
            None if split is None else np.array(split),
        )

    def __len__(self) -> int:
        return len(self.target)

    @property
    def labels(self) -> Longs:
        return self.target.labels

    @property
    def classes(self) -> list[str]:
        return self.target.classes.tolist()

    @cached_property
    def units(self) -> Longs:
        """Equal for rows that are dealt and drawn together: copies, and the groups that they join.

        Where a text such as "ok" would chain many groups into one, the groups are the units, and a fold
        leaves the copies of its scored samples out of its training rows instead.
        """
        if self.groups is None:
            return self.identities
        n = len(self)
        links = sparse.coo_matrix((np.ones(n, bool), (self.groups, n + self.identities)), (2 * n, 2 * n))
        chains = numbered(connected_components(links, directed=False)[1][self.groups].tolist())
        longest = max(_LARGEST_CHAIN * n, np.bincount(self.groups).max())
        return chains if np.bincount(chains).max() <= longest else self.groups

    def weights(self, rows: Longs) -> Floats:
        """Equal samples among these rows share one unit of weight."""
        return 1 / np.bincount(self.identities[rows])[self.identities[rows]]

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the samples, labels, split and groups."""
        digest, names = hashlib.sha256(), self.target.classes[self.labels]
        for column in (self.samples, Texts(names), Texts(() if self.split is None else self.split.tolist())):
            for part in column.content():
                digest.update(part)
        digest.update(b"" if self.groups is None else self.groups.tobytes())
        return digest.hexdigest()
