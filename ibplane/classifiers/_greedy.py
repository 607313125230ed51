"""Greedy selection: take the atom that adds most to a logistic model of those already chosen."""

import heapq
from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr

from ibplane.classifiers._dictionary import Dictionary
from ibplane.classifiers._lzw import best_first, lzw_scan, score_atoms
from ibplane.classifiers._texts import Texts, View, by_word

Floats = NDArray[np.float64]

MIXED_VIEWS: tuple[View, ...] = ("folded-word", "folded-char", "char")
_CANDIDATES_PER_VIEW = 16384
_RIDGE = 1.0
_BIT_POWER = 1.0
_DOUBT_WORD = 2.0
_DOUBT_CHAR = 8.0


@numba.njit(cache=True, nogil=True)
def _gains(
    starts: NDArray[np.int64],
    rows: NDArray[np.int32],
    labels: NDArray[np.int64],
    belief: Floats,
    total: float,
    ridge: float,
    gains: Floats,
) -> None:
    """Approximate the log-likelihood, in nats, that each atom would add.

    It is the G statistic of the labels seen with the atom against those the model expects, which is
    exact while the model believes the same of every document. Where beliefs differ, their variance is
    lower and a surprise counts for more. The last column of `belief` holds that variance, 1 - sum p^2,
    and `total` is its sum.
    """
    n_classes = belief.shape[1] - 1
    seen, expected = np.empty(n_classes), np.empty(n_classes + 1)
    for atom in range(starts.size - 1):
        seen[:] = 0.0
        expected[:] = 0.0
        for entry in range(starts[atom], starts[atom + 1]):
            row = rows[entry]
            seen[labels[row]] += 1.0
            for label in range(n_classes + 1):
                expected[label] += belief[row, label]
        statistic, pooled = 0.0, 0.0
        for label in range(n_classes):
            if seen[label] > 0:
                statistic += seen[label] * np.log(seen[label] / (expected[label] + 1e-12))
            pooled += expected[label] * (1 - expected[label] / (starts[atom + 1] - starts[atom]))
        variance = expected[n_classes]
        # The intercept moves too, which absorbs the share variance / total.
        gains[atom] = max(statistic, 0.0) * pooled / (variance * (1 - variance / (total + 1e-12)) + ridge)


@numba.njit(cache=True, nogil=True)
def _refit(
    rows: NDArray[np.int32], labels: NDArray[np.int64], belief: Floats, weights: Floats, ridge: float
) -> None:
    """Take one damped Newton step on an atom's weights, and update the beliefs of its documents."""
    n_classes = weights.size
    step, curvature = np.zeros(n_classes), np.zeros(n_classes)
    for row in rows:
        step[labels[row]] += 1.0
        for label in range(n_classes):
            step[label] -= belief[row, label]
            curvature[label] += belief[row, label] * (1 - belief[row, label])
    for label in range(n_classes):
        # Twice the diagonal bounds the softmax Hessian.
        change = (step[label] - ridge * weights[label]) / (2 * curvature[label] + ridge)
        change = min(1.0, max(-1.0, change))
        weights[label] += change
        step[label] = np.exp(change)
    for row in rows:
        norm, squares = 0.0, 0.0
        for label in range(n_classes):
            norm += belief[row, label] * step[label]
        for label in range(n_classes):
            belief[row, label] *= step[label] / norm
            squares += belief[row, label] ** 2
        belief[row, n_classes] = 1 - squares


class _Search:
    """A logistic model that grows by one column of a presence matrix at a time."""

    def __init__(
        self, presence: sparse.csc_matrix, labels: NDArray[np.integer], doubt: Floats, cost: Floats
    ) -> None:
        self.starts, self.rows = presence.indptr.astype(np.int64), presence.indices.astype(np.int32)
        self.labels = np.unique(labels, return_inverse=True)[1].astype(np.int64)
        prior = np.bincount(self.labels) / len(labels)
        self.belief = np.tile([*prior, 1 - (prior**2).sum()], (len(labels), 1))
        self.doubt, self.cost = doubt, cost
        self.weights: dict[int, Floats] = {}

    def _merit(self, first: int, stop: int, total: float) -> Floats:
        gains = np.empty(stop - first)
        _gains(self.starts[first : stop + 1], self.rows, self.labels, self.belief, total, _RIDGE, gains)
        # The best of many candidates is partly luck, so gains that chance could give are shrunk.
        return gains**2 / (gains + self.doubt[first:stop]) / self.cost[first:stop]

    def _fit(self, atom: int) -> None:
        rows = self.rows[self.starts[atom] : self.starts[atom + 1]]
        _refit(rows, self.labels, self.belief, self.weights[atom], _RIDGE)

    def add(self, picks: int) -> None:
        """Score every candidate, then take `picks` of them, rescoring each before it is taken."""
        n_classes, total = self.belief.shape[1] - 1, self.belief[:, -1].sum()
        merit = self._merit(0, len(self.cost), total)
        merit[list(self.weights)] = -1.0
        shortlist = best_first(merit, min(32 * picks, len(merit) - len(self.weights)))
        queue = [(-merit[atom], atom, len(self.weights)) for atom in shortlist.tolist()]
        heapq.heapify(queue)
        goal = len(self.weights) + picks
        while len(self.weights) < goal:
            _, atom, scored_at = heapq.heappop(queue)
            if scored_at < len(self.weights):
                heapq.heappush(queue, (-self._merit(atom, atom + 1, total)[0], atom, len(self.weights)))
                continue
            self.weights[atom] = np.zeros(n_classes)
            for _ in range(3):
                self._fit(atom)
        everyone = np.arange(len(self.labels), dtype=np.int32)
        for _ in range(3 if picks == 1 else 1):
            for atom in self.weights:
                self._fit(atom)
            _refit(everyone, self.labels, self.belief, np.zeros(n_classes), 1e-9)  # the intercept


def greedy_dictionary(
    texts: Texts, labels: NDArray[np.integer], views: Sequence[View], size: int, *, per_bit: bool = False
) -> Dictionary:
    """Choose up to `size` LZW atoms of the given views, each for what it adds to those before it.

    With `per_bit`, an atom's gain is divided by the entropy of its bit, which is what it adds to the
    code length at most.
    """
    atoms: list[str] = []
    kinds: list[View] = []
    for view in views:
        scores = score_atoms(texts, labels, view)
        useful = (scores.documents >= min(2, len(texts) // 8 + 1)) & (scores.documents < len(texts))
        wanted = min(max(_CANDIDATES_PER_VIEW, size), int(useful.sum()))
        if wanted:
            atoms += lzw_scan(texts, view).spell(best_first(np.where(useful, scores.information, -1), wanted))
            kinds += [view] * wanted
    pool = Dictionary(atoms, kinds)
    presence = pool.presence(texts).tocsc()
    share = np.diff(presence.indptr) / len(texts)
    cost = (entr(share) + entr(1 - share)) ** _BIT_POWER if per_bit else np.ones(len(pool))
    doubt = np.array([_DOUBT_WORD if by_word(kind) else _DOUBT_CHAR for kind in kinds])
    search = _Search(presence, labels, doubt, cost)
    size = min(size, len(pool))
    while (chosen := len(search.weights)) < size:
        search.add(min(max(1, chosen // 8), size - chosen))
    return pool.take(np.array(list(search.weights), np.int64))
