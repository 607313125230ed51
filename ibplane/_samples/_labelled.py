"""Samples with their labels, and which rows must stay in one fold."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._near_copies import linked
from ibplane._samples._protocol import Samples, numbered
from ibplane._samples._recurring import will_recur
from ibplane._samples._shifts import matched_rows, shifted_shares
from ibplane._samples._target import COARSE_CLASSES, Target, sorted_ids
from ibplane._samples._texts import Texts
from ibplane._samples._time import may_be_coincidence, samples_drift, time_blocks
from ibplane._types import Floats, Longs

# Groups that share a sample are joined. Joined groups with more than this share of the rows would make the
# folds too uneven.
_LARGEST_CHAIN = 0.1
_FEWEST_COMPARED = 10  # rows of each part of a split, to show that the samples shift


@dataclass(frozen=True, eq=False)
class Labelled:
    samples: Samples
    target: Target
    identities: Longs  # equal for rows that count as one sample
    groups: Longs | None = None  # an author, a patient
    split: NDArray[np.str_] | None = None  # "train", "dev" or "test"
    families: Longs | None = None  # equal for near copies too, where some were found
    times: Floats | None = None  # in any unit; NaN where a row has none
    recurring: int = 0  # rows that repeat a sample, and yet count separately since it will come again

    @classmethod
    def of(
        cls,
        samples: Samples,
        labels: Sequence[str],
        groups: Sequence[Hashable] | None = None,
        split: Sequence[str] | None = None,
        target: str = "classes",
        times: Sequence[float] | Floats | None = None,
    ) -> Self:
        return cls(
            samples,
            Target.of(np.array(labels, float), target)
            if target == "number"
            else Target(*sorted_ids(np.array(labels, object), "labels")),
            numbered(samples.keys()),
            None if groups is None else numbered(groups),
            None if split is None else np.array(split),
            times=None if times is None else np.array(times, float),
        )

    def __len__(self) -> int:
        return len(self.target)

    @property
    def labels(self) -> Longs:
        return self.target.labels

    @property
    def classes(self) -> list[str]:
        return self.target.classes.tolist()

    def counting(self, repeats: str) -> Self:
        """These data as a held-out measure counts them.

        With "draws" each row is its own draw. With "shared" copies and near copies stay together, except
        those of a sample that will come again.
        """
        rows = np.arange(len(self))
        if repeats == "draws":
            return replace(self, identities=rows, families=None)
        if repeats != "shared":
            raise ValueError(f"repeats must be 'shared' or 'draws', not {repeats!r}")
        near = self.samples.near_copies()
        recurs = will_recur(self.samples, near)
        identities, families = (
            numbered(np.where(recurs, -1 - rows, own).tolist()) for own in (self.identities, near)
        )
        return replace(
            self,
            identities=identities,
            families=families if families.max() < identities.max() else None,
            recurring=int(np.sum(recurs & (np.bincount(near)[near] > 1))),
        )

    @property
    def copies(self) -> Longs:
        """Equal for rows that are copies or near copies of each other."""
        return self.identities if self.families is None else self.families

    @cached_property
    def units(self) -> Longs:
        """Equal for rows that share a fold and a bootstrap draw: copies, and the groups that hold them.

        A text such as "ok" may occur in so many groups that it would join them all. Then each group is its
        own unit, and a fold leaves the copies of its test rows out of its training rows instead.
        """
        if self.groups is None:
            return self.copies
        n = len(self)
        chains = numbered(linked(2 * n, self.groups, n + self.copies)[self.groups].tolist())
        longest = max(_LARGEST_CHAIN * n, np.bincount(self.groups).max())
        return chains if np.bincount(chains).max() <= longest else self.groups

    @cached_property
    def _samples_drift(self) -> bool:
        return self.times is not None and samples_drift(self.samples, self.labels, self.times)

    def blocks(self, rows: Longs) -> Longs | None:
        """The block of time of each of these rows, if they are dated and resemble their neighbours."""
        if self.times is None:
            return None
        blocks = time_blocks(
            self.times[rows], self.target.coarse(COARSE_CLASSES).labels[rows], self.units[rows]
        )
        return blocks if blocks is not None and self._samples_drift else None

    def independent(self, rows: Longs) -> Longs:
        """Equal for those of these rows whose errors are alike, so that an interval counts them as one."""
        blocks = self.blocks(rows)
        return self.units[rows] if blocks is None else blocks

    def may_drift_alike(self, rows: Longs, posteriors: Floats) -> bool:
        """Whether the posteriors of these rows may owe their score to a drift that is shared by chance."""
        blocks = self.blocks(rows)
        if self.times is None or blocks is None:
            return False
        truth = self.labels[rows, None] == np.arange(self.target.n_classes)
        if self.target.ordered:  # "at most this bin" changes less erratically than "in this bin"
            truth, posteriors = truth.cumsum(axis=1), posteriors.cumsum(axis=1)
        return may_be_coincidence(self.times[rows], blocks, truth, posteriors)

    def shifts(self, earlier: Longs, later: Longs) -> list[str]:
        """How the scored rows of a given split differ from its training rows, as clauses."""
        target = self.target.coarse(COARSE_CLASSES)
        distinct = [rows[np.unique(self.units[rows], return_index=True)[1]] for rows in (earlier, later)]
        counts = [np.bincount(target.labels[rows], minlength=target.n_classes) for rows in distinct]
        found = [shifted_shares(target.classes.tolist(), *counts)]
        before, after = matched_rows(target.labels, *distinct)
        if len(before) >= _FEWEST_COMPARED:
            found.append(self.samples.take(before).shift(self.samples.take(after)))
        return [clause for clause in found if clause]

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the samples, labels, split, groups and times."""
        digest, names = hashlib.sha256(), map(str, self.target.given.tolist())
        for column in (self.samples, Texts(names), Texts(() if self.split is None else self.split.tolist())):
            for part in column.content():
                digest.update(part)
        for numbers in (self.groups, self.times):
            digest.update(b"" if numbers is None else numbers.tobytes())
        return digest.hexdigest()
