"""Linear decoders of a binary code: the paper's SVM, and one that weighs atoms and normalises length."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from ibplane._kernels import kernel
from ibplane._text import Bits, Indices, class_rows, inverse_frequency
from ibplane._threads import thread_map
from ibplane._types import Floats, Ints, Longs, Singles

_SMOOTHING = 0.5  # documents added to each count of an average class
_FLOOR = 0.5  # the weight of an atom that says nothing alone, in units of the log ratio
_INTERCEPT = 0.3  # the square of the constant feature
_BASE_ATOMS = 3  # average atoms added to every code's length
_PASSES = 1000
_ONE, _TWO, _THREE, _FOUR = map(np.uint64, range(1, 5))  # so that indices stay unsigned
_MANY_CLASSES = 6
_MOST_WEIGHTS = 1_500_000  # atoms times classes; past it, each class keeps its most influential


@dataclass(frozen=True)
class Weighting:
    """How a bit is scaled: IDF to a power, an emphasis, and perhaps the atom's bias towards the class."""

    biased: bool
    rarity: float
    emphasis: tuple[float, float, float]  # for characters, a word, a phrase
    cost: float  # the SVM's own C when the caller's is 1


BIASED = Weighting(biased=True, rarity=1.0, emphasis=(1.0, 2.0, 1.2), cost=0.7)
PLAIN = Weighting(biased=False, rarity=0.5, emphasis=(1.0, 2.0, 1.0), cost=2.1)


def weightings(n_classes: int) -> tuple[Weighting, ...]:
    """Those worth trying.

    The bias finds a few telling words among many idle ones. But with many small classes nearly every atom
    leans to some class by chance, which drowns the common words by which short requests differ.
    """
    return (BIASED, PLAIN) if n_classes >= _MANY_CLASSES else (BIASED,)


class Linear:
    """score = intercepts + (sum of the atoms' weights) / sqrt(base + sum of the atoms' squares).

    `weights` has a row for each atom. With two classes it has one column, for the second against the first.
    `squares` is empty where length plays no part.
    """

    def __init__(self, weights: Any, intercepts: Singles, squares: Singles, base: Singles) -> None:
        self.weights = sparse.csr_matrix(weights, dtype=np.float64)
        self.intercepts, self.squares, self.base = intercepts, squares, base
        n_entries = self.weights.shape[0] * self.weights.shape[1]
        self._table = self.weights.toarray() if n_entries <= 4 * _MOST_WEIGHTS else self.weights
        n_weights = self.weights.nnz if n_entries > _MOST_WEIGHTS else n_entries
        self.n_parameters = n_weights + intercepts.size + squares.size

    def _lengths(self, codes: Bits) -> Floats:
        squares = codes.sums(self.squares) if self.squares.size else np.zeros(len(codes))
        return np.sqrt(self.base + squares)[:, None]

    def scores(self, codes: Bits) -> Floats:
        """Of shape (n_texts, n_classes)."""
        sums = codes.matrix() @ self._table
        sums = sums.toarray() if sparse.issparse(sums) else sums
        return _by_class(sums / self._lengths(codes) + self.intercepts)

    def parts(self, code: Bits) -> Floats:
        """What each atom of one code adds to each class's score."""
        return self.effects(code.columns) / self._lengths(code)

    def effects(self, atoms: slice | Indices) -> Floats:
        """What each of these atoms adds to each class's score in a text of average length."""
        return _by_class(self.weights[atoms].toarray())

    def shift(self, scores: Floats) -> None:
        """Add to each class's score."""
        self.intercepts += np.diff(scores) if len(scores) == 2 else scores


def _by_class(scores: Floats) -> Floats:
    return scores * [-0.5, 0.5] if scores.shape[1] == 1 else scores


def fit_svm(codes: Bits, rows: Longs, labels: Longs, cost: float | Floats) -> Linear:
    """The paper's linear SVM on the bits as they are. `cost` is one number, or one for each text."""
    svm = LinearSVC(dual=False, tol=1e-3, random_state=0)
    svm.fit(codes.take(rows).matrix(), labels[rows], np.broadcast_to(cost, len(labels))[rows])
    weights, intercepts = svm.coef_.T.astype(np.float32), svm.intercept_.astype(np.float32)
    return Linear(weights, intercepts, np.zeros(0, np.float32), np.ones(1, np.float32))


@kernel
def _sum(values: Singles, columns: Indices, first: Any, stop: Any) -> float:
    """Add in four separate sums, which the processor works on at once. Vector gathers are slower."""
    a = b = c = d = np.float32(0)
    while first + _THREE < stop:
        a += values[columns[first]]
        b += values[columns[first + _ONE]]
        c += values[columns[first + _TWO]]
        d += values[columns[first + _THREE]]
        first += _FOUR
    for entry in range(first, stop):
        a += values[columns[entry]]
    return float(a + b + c + d)


@kernel
def _descend(
    ends: Longs,
    columns: Indices,
    order: Longs,
    signs: Floats,
    shrink: Floats,
    squares: Singles,
    ridges: Floats,
    duals: Floats,
    curvatures: Floats,
    weights: Singles,
) -> tuple[int, float]:
    """One pass of coordinate descent on the dual of the squared hinge loss (Hsieh et al., 2008).

    Feature j of row i is `shrink[i] * sqrt(squares[j])`, and `weights[j]` includes that root. The last
    weight is the intercept. Moves the rows near or inside the margin to the front of `order`, and
    returns their number and the sum of the squared projected gradients.
    """
    near, residual = 0, 0.0
    for row in order:
        first, stop = np.uint64(ends[row]), np.uint64(ends[row + 1])
        total = _sum(weights, columns, first, stop)
        gradient = signs[row] * (total * shrink[row] + weights[-1]) - 1 + ridges[row] * duals[row]
        if duals[row] > 0 or gradient < 0.3:
            order[near] = row
            near += 1
        if duals[row] > 0 or gradient < 0:
            if curvatures[row] == 0:
                total = _sum(squares, columns, first, stop)
                curvatures[row] = total * shrink[row] ** 2 + _INTERCEPT + ridges[row]
            residual += gradient * gradient
            change = max(-gradient / curvatures[row], -duals[row])
            duals[row] += change
            weights[-1] += change * signs[row] * _INTERCEPT
            step = np.float32(change * signs[row] * shrink[row])
            for entry in range(first, stop):
                weights[columns[entry]] += step * squares[columns[entry]]
    return near, residual


def solve(
    codes: Bits,
    rows: Longs,
    signs: Floats,
    shrink: Floats,
    squares: Singles,
    costs: Floats,
    seed: int,
    tolerance: float = 0.04,
    *,
    screened: bool = False,
) -> Singles:
    """The weights of one class against the rest, then its intercept.

    Most rows are far from a small class's margin. If `screened`, a rough fit on the class and a sample of
    the rest is followed by one pass over all rows, and only those that it finds near are seen again.
    """
    rng, ridges = np.random.default_rng(seed), 0.5 / costs
    weights, (duals, curvatures) = np.zeros(codes.width + 1, np.float32), np.zeros((2, len(codes)))

    def descend(order: Longs, slack: float = 1.0) -> tuple[Longs, bool]:
        near, residual = _descend(
            codes.ends, codes.columns, order, signs, shrink, squares, ridges, duals, curvatures, weights
        )
        return order[:near], residual <= (slack * tolerance) ** 2 * near

    def settle(active: Longs, slack: float) -> None:
        for _ in range(_PASSES):
            active, settled = descend(rng.permutation(active), slack)
            if settled:
                break

    inside = rows[signs[rows] > 0]
    drawn = 4 * len(inside) + 100
    if screened and 2 * drawn < len(rows):
        outside = rows[signs[rows] < 0]
        settle(np.append(inside, rng.choice(outside, drawn, replace=False)), 4)
        settle(np.append(inside, descend(outside)[0]), 1.5)  # in order, which reads memory faster
        return weights
    active = rows
    for done in range(_PASSES):
        near, settled = descend(rng.permutation(active))
        if settled and len(active) == len(rows):
            break
        active = rows if settled or done == 0 else near  # only a pass over all rows can end it
    return weights


class _Scales:
    """The square of each bit's scale, for each class in turn, since all at once could fill the memory."""

    def __init__(
        self, codes: Bits, rows: Longs, labels: Longs, n_classes: int, words: Ints, weighting: Weighting
    ) -> None:
        self.documents, self.n_classes = codes.counts(rows).astype(np.float32), n_classes
        rarity = inverse_frequency(self.documents, len(rows)) ** weighting.rarity
        self.plain = (rarity * np.array(weighting.emphasis)[np.minimum(words, 2)]).astype(np.float32) ** 2
        groups = class_rows(labels, rows) if weighting.biased else []
        self.tallies = dict(zip((labels[own[0]] for own in groups), codes.tally(groups), strict=True))
        self.total = self.documents.sum(dtype=np.float64)

    def of(self, label: int) -> Singles:
        """IDF times how far the atom's rate in the class is from its rate elsewhere."""
        if label not in self.tallies:
            return self.plain * np.float32(_FLOOR**2)
        (atoms, counts), inside = self.tallies[label], np.zeros_like(self.documents)
        inside[atoms] = counts
        share, added = float((counts.sum() + 1) / (self.total + self.n_classes)), _SMOOTHING * self.n_classes
        ratio = (inside / share + added) / ((self.documents - inside) / (1 - share) + added)
        return self.plain * (_FLOOR + np.abs(np.log(ratio))) ** 2


def fit_weighted_svm(
    codes: Bits,
    rows: Longs,
    labels: Longs,
    costs: Floats,
    words: Ints,
    weighting: Weighting,
    seed: int,
    n_jobs: int | None,
    only: Longs | None = None,
) -> Linear:
    """A linear SVM on bits scaled as in NBSVM (Wang and Manning, 2012) and divided by the code's length.

    Given `only` some of many classes, it scores just those, as the whole model would.
    """
    n_classes = int(labels.max()) + 1
    scales = _Scales(codes, rows, labels, n_classes, words, weighting)
    fitted = range(n_classes) if n_classes > 2 else [1]
    squares = reduce(np.maximum, map(scales.of, fitted))
    sums = codes.sums(squares)
    mean = max(sums[rows].mean(), 1e-6)
    # A code of few bits would otherwise be blown up to the length of a full one.
    base = _BASE_ATOMS * mean / max(np.diff(codes.ends)[rows].mean(), 1e-6)
    unit = np.float32(mean + base)
    shrink, costs = np.sqrt(unit / (base + sums)), weighting.cost * costs
    spread, most = np.sqrt(scales.documents), _MOST_WEIGHTS // len(fitted)

    def against_rest(label: int) -> tuple[Longs, Singles, float]:
        signs, many = np.where(labels == label, 1.0, -1.0), n_classes >= _MANY_CLASSES
        weights = solve(codes, rows, signs, shrink, scales.of(label) / unit, costs, seed, screened=many)
        kept = np.flatnonzero(weights[:-1] != 0)
        if len(kept) > most:
            kept = np.sort(kept[np.argpartition(np.abs(weights[kept]) * spread[kept], -most)[-most:]])
        return kept, weights[kept], weights[-1]

    solved = thread_map(against_rest, fitted if only is None else only, n_jobs)
    atoms, weights, intercepts = zip(*solved, strict=True)
    columns = np.concatenate(weights), np.concatenate(atoms), np.cumsum([0, *map(len, atoms)])
    table = sparse.csc_matrix(columns, (codes.width, len(solved)))
    return Linear(table, np.array(intercepts), squares / unit, np.array([base / unit], np.float32))
