"""What the rows of each leaf, level or cell say of the label, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ibplane._learning import sums_by_bin
from ibplane._samples import Target
from ibplane._types import Floats, Longs


def _percent(share: float) -> str:
    """With a decimal near either end, where whole percents would hide how rare a class is."""
    return f"{share:.0%}" if 0.095 <= share <= 0.99 or share in (0, 1) else f"{share:.1%}"


def _amount(value: float, spread: float) -> str:
    """To three digits of the `spread` between the values that stand beside it."""
    scale = spread or abs(value) or 1.0
    if not 1e-4 < scale < 1e15:
        return f"{value:.4g}"
    decimals = 2 - int(np.floor(np.log10(scale)))
    return f"{round(value, decimals):z,.{max(decimals, 0)}f}"


@dataclass(frozen=True, eq=False)
class Outcomes:
    """For each part of some rows, its number of rows, and its mean label or the share of each class."""

    counts: Longs
    means: Floats  # a row for each part, and a column for each class; or one column, of a numeric label
    classes: list[str] | None
    deviations: Floats  # the standard deviation over all rows, for each column of `means`

    @classmethod
    def of(cls, parts: Any, n_parts: int, target: Target, posteriors: Floats | None) -> Self:
        """Of the rows' own labels, or of a model's `posteriors` for those rows if they are given."""
        parts = np.ravel(parts).astype(np.int64)
        if target.ordered:
            values = target.given if posteriors is None else target.predict(posteriors)
            sums = sums_by_bin(parts, values[:, None], n_parts)
        elif posteriors is None:
            cells = parts * target.n_classes + target.labels
            sums = np.bincount(cells, minlength=n_parts * target.n_classes).reshape(n_parts, -1).astype(float)
        else:
            sums = sums_by_bin(parts, posteriors, n_parts)
        counts = np.bincount(parts, minlength=n_parts)
        classes = None if target.ordered else target.spelt(target.classes)
        shares = sums.sum(axis=0) / len(parts)
        deviations = np.array([values.std()]) if target.ordered else np.sqrt(shares * (1 - shares).clip(0))
        return cls(counts, sums / np.maximum(counts, 1)[:, None], classes, deviations)

    @property
    def _overall(self) -> Floats:
        return self.counts @ self.means / self.counts.sum()

    def _spelt(self, value: float) -> str:
        return _percent(value) if self.classes else _amount(value, np.ptp(self.means[self.counts > 0]))

    def listed(self, names: Sequence[str]) -> list[str]:
        """A line for each part that has rows: by falling value, or class by class and the surest first."""
        likeliest, highest = self.means.argmax(axis=1), self.means.max(axis=1)
        lines = []
        for part in np.lexsort((-highest, likeliest)):
            if count := self.counts[part]:
                value = self._spelt(highest[part])
                outcome = f"{self.classes[likeliest[part]]} {value}" if self.classes else f"mean {value}"
                lines.append(f"{outcome} in {count:,} row{'' if count == 1 else 's'}: {names[part]}")
        return lines

    def heading(self) -> str:
        """What the figures of `moves` are."""
        overall = self._overall
        if self.classes is None:
            return f"Beside each level is its mean label. That of all rows is {self._spelt(overall[0])}."
        if len(self.classes) > 2:
            return (
                "Beside each level is the class that it makes likelier by most, and that class's probability."
            )
        name, share = self.classes[overall.argmin()], _percent(overall.min())
        return f"Beside each level is its probability of {name}. That of all rows is {share}."

    def moves(self) -> list[str]:
        """For each part, how its label differs from that of all rows, if by more than two standard errors."""
        overall, found = self._overall, []
        for count, means in zip(self.counts, self.means, strict=True):
            many = self.classes is not None and len(self.classes) > 2
            at = (means - overall).argmax() if many else overall.argmin()
            by_chance = abs(means[at] - overall[at]) * np.sqrt(count) <= 2 * self.deviations[at]
            way = "as usual" if by_chance else "higher" if means[at] > overall[at] else "lower"
            name = f"{self.classes[at]} " if self.classes and many else ""
            found.append(f"{name}{self._spelt(means[at])}, {way}" if count else "no rows")
        return found
