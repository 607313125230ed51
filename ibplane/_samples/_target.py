"""What a label is, how it is stratified, and what its loss and its accuracy are."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from ibplane._samples._amounts import check_classes, finite_numbers, seem_amounts
from ibplane._types import Floats, Longs

# For a numeric label. Where a Gaussian label has 2 bits of information, 32 bins lose only 0.06 of them.
_MOST_BINS, _ROWS_PER_BIN = 32, 25
# A model that ignores order gets a numeric label as this many classes. More would each have too few rows.
COARSE_CLASSES = 4
_TIE = 1e-12  # probabilities this close differ only by rounding


def is_missing(value: Any) -> bool:
    """None, or a value that is not plainly equal to itself, as NaN and pandas' NA are not."""
    same = value == value
    return value is None or (same is not True and same is not np.True_)


def sorted_ids(values: Any, name: str) -> tuple[NDArray[Any], Longs]:
    """The distinct values of a column in sorted order, and each entry's index among them."""
    array = np.asarray(values)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be a non-empty array of one dimension, not of shape {array.shape}")
    if array.dtype.kind == "O":
        try:  # by equality, since equal objects can print differently
            listed = sorted(dict.fromkeys(array.tolist()), key=str)
        except TypeError as error:
            raise ValueError(f"{name} must be numbers, strings or other hashable values ({error})") from None
        index = {value: at for at, value in enumerate(listed)}
        distinct = np.fromiter(listed, object, len(listed))
        ids = np.array([index[value] for value in array.tolist()], np.int64)
    else:
        distinct, ids = np.unique(array, return_inverse=True)
    if array.dtype.kind in "fO" and any(map(is_missing, distinct)):
        raise ValueError(f"{name} hold NaN or None; drop those rows")
    return distinct, ids


@dataclass(frozen=True, eq=False)
class Target:
    """The labels of some rows, as classes. Folds are stratified by `labels`.

    `posteriors` is p(y|.) with a row for each of these rows and a column for each class.
    """

    kind: ClassVar[str] = "classes"
    ordered: ClassVar[bool] = False

    classes: NDArray[Any]  # sorted, in the caller's own type
    labels: Longs  # indices into `classes`

    @staticmethod
    def of(values: Any, kind: str | None = "classes") -> "Target":
        """Check a caller's labels, as "classes" or as a "number"; if None, as whichever they seem to be."""
        if kind not in (None, "classes", "number"):
            raise ValueError(f"target must be 'classes' or 'number', not {kind!r}")
        classes, labels = sorted_ids(values, "labels")
        if kind == "number" or (kind is None and seem_amounts(classes.tolist(), np.bincount(labels))):
            return NumberTarget.binned(finite_numbers(classes.tolist())[labels])
        check_classes(classes.tolist(), len(labels))
        return Target(classes, labels)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def take(self, rows: Longs | slice) -> Self:
        """These rows. The classes stay, so a rare one may have no row."""
        return replace(self, labels=self.labels[rows])

    def fitted_on(self, rows: Longs | slice) -> Self:
        """The same labels, where whatever `predict` needs is learnt from these rows alone."""
        return self

    def coarse(self, most: int) -> "Target":
        """For a model that ignores order: the classes themselves, or at most `most` ranges of a number."""
        return self

    @property
    def scores(self) -> Floats | None:
        """Where the classes are ordered, the number that a model regresses on for each."""
        return None

    @property
    def given(self) -> NDArray[Any]:
        """Each row's label, as `predict` would give it."""
        return self.classes[self.labels]

    def spelt(self, labels: NDArray[Any]) -> list[str]:
        """Values from `given` or `predict`, as text to print."""
        return [*map(str, labels.tolist())]

    def like(self, values: NDArray[Any]) -> Self:
        """Other rows' labels, to score with these classes. One that is not among them is -1."""
        index = {label: at for at, label in enumerate(self.classes.tolist())}
        return replace(self, labels=np.array([index.get(label, -1) for label in values.tolist()], np.int64))

    def require_variety(self) -> None:
        if self.n_classes < 2:
            raise ValueError(
                f"every row has the label {self.classes.tolist()[0]!r:.40}; one class carries no "
                "information, so check the labels"
            )

    def predict(self, posteriors: Floats) -> NDArray[Any]:
        """The likeliest class, for any rows."""
        return self.classes[posteriors.argmax(axis=1)]

    def loss(self, posteriors: Floats) -> Floats:
        """-log2 p(y|.) of each row."""
        return -np.log2(posteriors[np.arange(len(self)), self.labels])

    def credit(self, posteriors: Floats) -> Floats:
        """1 for each row that is predicted correctly, else 0. A tie of k classes with the label gets 1/k."""
        rows = np.arange(len(self))
        tied = posteriors >= posteriors[rows, posteriors.argmax(axis=1), None] - _TIE
        return tied[rows, self.labels] * (self.labels >= 0) / np.einsum("nc->n", tied, dtype=float)

    def quality(self, credit: Any, weights: Floats | None = None) -> dict[str, Any]:
        """The fields `accuracy` and `r2` of a result, from the mean credit of these rows."""
        return {"accuracy": credit, "r2": None}

    def baseline(self, weights: Floats) -> float:
        """The quality of the best prediction that ignores the sample."""
        return float(np.bincount(self.labels, weights).max() / weights.sum())


@dataclass(frozen=True, eq=False)
class NumberTarget(Target):
    """A number, cut into ordered bins of equal count, which are its classes.

    I(bin;T) is a lower bound on I(Y;T), and no rising function of the number changes it.
    """

    kind: ClassVar[str] = "number"
    ordered: ClassVar[bool] = True

    values: Floats
    means: Floats  # of each bin
    shares: Floats  # of the rows that the bins were cut on
    unit: float  # keeps squared errors from overflowing

    @classmethod
    def binned(cls, values: Floats, most: int = _MOST_BINS) -> Self:
        distinct, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(distinct) > (most := min(most, max(len(values) // _ROWS_PER_BIN, 2))):
            # Equal values share a bin, and one that would fill several counts as one.
            sizes = counts.astype(np.float64)
            for _ in range(most):
                sizes = np.minimum(counts, sizes.sum() / most)
            places = (np.cumsum(sizes) - sizes / 2) * most // sizes.sum()
            bins = np.unique(places, return_inverse=True)[1]
        else:
            bins = np.arange(len(distinct))
        ends = np.flatnonzero(np.diff(bins, append=len(bins)))
        ranges = zip(distinct[np.append(0, ends[:-1] + 1)].tolist(), distinct[ends].tolist(), strict=True)
        names = [f"{low:.6g}" if low == high else f"{low:.6g} to {high:.6g}" for low, high in ranges]
        labels, unit = bins[ranks], float(np.abs(distinct).max()) or 1.0
        target = cls(
            np.array(names, object), labels, values, distinct[ends], np.bincount(labels) / len(labels), unit
        )
        return target.fitted_on(np.s_[:])

    @classmethod
    def of_means(cls, classes: NDArray[Any], means: Any) -> Self:
        """No rows, and only what `predict` needs."""
        values, none = finite_numbers(list(means)).reshape(len(classes)), np.zeros(0)
        return cls(classes, none.astype(np.int64), none, values, none, float(np.abs(values).max()) or 1.0)

    def take(self, rows: Longs | slice) -> Self:
        return replace(self, labels=self.labels[rows], values=self.values[rows])

    def fitted_on(self, rows: Longs | slice) -> Self:
        counts = np.bincount(self.labels[rows], minlength=self.n_classes)
        sums = np.bincount(self.labels[rows], self.values[rows] / self.unit, self.n_classes)
        filled = np.flatnonzero(counts)  # a bin without a row gets a value between its neighbours'
        return replace(
            self,
            means=self.unit * np.interp(np.arange(self.n_classes), filled, sums[filled] / counts[filled]),
        )

    def coarse(self, most: int) -> Target:
        if self.n_classes <= most:
            return Target(self.classes, self.labels)
        middles = np.cumsum(self.shares) - self.shares / 2
        _, firsts, ranges = np.unique(middles * most // 1, return_index=True, return_inverse=True)
        lasts = np.append(firsts[1:], self.n_classes) - 1
        ends = zip(self.classes[firsts], self.classes[lasts], strict=True)
        names = [f"{first.split()[0]} to {last.split()[-1]}" for first, last in ends]
        return Target(np.array(names, object), ranges[self.labels])

    @property
    def scores(self) -> Floats:
        """The mean of a standard normal variable within each bin."""
        edges = scipy.special.ndtri(np.cumsum(self.shares)[:-1])
        return -np.diff(np.exp(-(edges**2) / 2), prepend=0, append=0) / np.sqrt(2 * np.pi) / self.shares

    @property
    def given(self) -> Floats:
        return self.values

    def spelt(self, labels: NDArray[Any]) -> list[str]:
        return [f"{value:.7g}" for value in labels.tolist()]

    def like(self, values: NDArray[Any]) -> Self:
        """Enough for `credit` and `quality`, which need no bins."""
        return replace(self, labels=np.full(len(values), -1), values=finite_numbers(values.tolist()))

    def predict(self, posteriors: Floats) -> Floats:
        """The expected value, for any rows."""
        return posteriors @ self.means

    def credit(self, posteriors: Floats) -> Floats:
        """Minus each row's squared error."""
        return -np.square(self.values / self.unit - self.predict(posteriors) / self.unit)

    def quality(self, credit: Any, weights: Floats | None = None) -> dict[str, Any]:
        scaled = self.values / self.unit
        variance = np.average(np.square(scaled - np.average(scaled, weights=weights)), weights=weights)
        return {"accuracy": None, "r2": 1 + credit / max(float(variance), 1e-300)}

    def baseline(self, weights: Floats) -> float:
        return 0.0
