"""Greedy selection: take the atom that adds most to a logistic model of those already chosen."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from ibplane._kernels import kernel
from ibplane._samples import Texts
from ibplane._text._association import association, best_first, class_rows
from ibplane._text._dictionary import Dictionary
from ibplane._text._lzw import lzw_scan
from ibplane._text._recurring import recurring
from ibplane._text._symbols import View, by_word
from ibplane._types import Floats, Ints, Longs

MIXED_VIEWS: tuple[View, ...] = ("folded-word", "folded-char", "char")
_CANDIDATES_PER_VIEW = 4096
_SHORTLIST = 16  # candidates kept for each pick of a round
_RESCORED = 24  # at a time
_GAIN_RIDGE = 1.0
_RIDGE = 16.0  # strong, or the model would explain its training rows by luck and leave nothing to gain

# The best of many candidates is partly luck, so a gain of about this many nats is halved. There are
# few words, more phrases, and very many strings of characters.
_LUCK_WORD, _LUCK_PHRASE, _LUCK_CHARACTERS = 2.5, 7.0, 20.0
# A very rare atom costs almost no bits, so a lucky one, such as a ticket number, would beat common words that
# tell far more. Each atom is therefore charged as if this many more texts had it. The number was chosen on
# the training rows of sst2 and ag-news, and on apple-twitter-crowdflower.
_EXTRA_TEXTS = 30


@kernel
def _gains(
    starts: Longs,
    rows: Ints,
    atoms: Longs,
    labels: Longs,
    belief: Floats,
    total: float,
    gains: Floats,
) -> None:
    """Approximate the log-likelihood, in nats, that each atom would add.

    It is the G statistic of the labels seen with the atom against those the model expects, which is
    exact while the model believes the same of every document. Where beliefs differ, their variance is
    lower and a surprise counts for more. The last column of `belief` holds that variance, 1 - sum p^2,
    and `total` is its sum.
    """
    n_classes = belief.shape[1] - 1
    seen, expected = np.empty(n_classes + 1), np.empty(n_classes + 1)
    for at in range(atoms.size):
        first, stop = starts[atoms[at]], starts[atoms[at] + 1]
        for label in range(n_classes + 1):
            seen[label] = expected[label] = 0.0
        if n_classes == 2:  # sums that stay in registers are three times as fast
            ones, zero, one, spread = 0, 0.0, 0.0, 0.0
            for entry in range(first, stop):
                row = np.uint32(rows[np.uint64(entry)])
                ones += labels[row]
                zero, one, spread = zero + belief[row, 0], one + belief[row, 1], spread + belief[row, 2]
            seen[0], seen[1], expected[0], expected[1], expected[2] = (
                stop - first - ones,
                ones,
                zero,
                one,
                spread,
            )
        else:
            for entry in range(first, stop):
                row = np.uint32(rows[np.uint64(entry)])
                seen[np.uint64(labels[row])] += 1.0
                for label in range(n_classes + 1):
                    expected[label] += belief[row, label]
        statistic, pooled = 0.0, 0.0
        for label in range(n_classes):
            if seen[label] > 0:
                statistic += seen[label] * np.log(seen[label] / (expected[label] + 1e-12))
            pooled += expected[label] * (1 - expected[label] / (stop - first))
        # The intercept moves too, which absorbs the share variance / total.
        variance = expected[n_classes] * (1 - expected[n_classes] / (total + 1e-12))
        gains[at] = max(statistic, 0.0) * max(pooled, 0.0) / (variance + _GAIN_RIDGE)


@kernel
def _refit(
    starts: Longs,
    rows: Ints,
    atoms: Longs,
    labels: Longs,
    belief: Floats,
    weights: Floats,
    ridge: float,
) -> None:
    """For each atom in turn, take one damped Newton step on its weights and update its documents' beliefs."""
    n_classes = weights.shape[1]
    step, curvature = np.empty(n_classes), np.empty(n_classes)
    for atom in atoms:
        for label in range(n_classes):
            step[label], curvature[label] = -ridge * weights[atom, label], ridge
        for row in rows[starts[atom] : starts[atom + 1]]:
            step[labels[row]] += 1.0
            for label in range(n_classes):
                step[label] -= belief[row, label]
                # Twice the diagonal bounds the softmax Hessian.
                curvature[label] += 2 * belief[row, label] * (1 - belief[row, label])
        for label in range(n_classes):
            change = min(1.0, max(-1.0, step[label] / curvature[label]))
            weights[atom, label] += change
            step[label] = np.exp(change)
        for row in rows[starts[atom] : starts[atom + 1]]:
            norm, squares = 0.0, 0.0
            for label in range(n_classes):
                norm += belief[row, label] * step[label]
            for label in range(n_classes):
                belief[row, label] *= step[label] / norm
                squares += belief[row, label] ** 2
            belief[row, n_classes] = 1 - squares


def _candidates(texts: Texts, labels: Longs, views: Sequence[View], per_view: int) -> Dictionary:
    """The atoms of each view that say most about the label alone."""
    atoms: list[str] = []
    kinds: list[View] = []
    for view in views:
        scan = lzw_scan(texts, view)
        scores = association(scan.tallies(texts, class_rows(labels)), len(scan))
        useful = (scores.documents >= min(2, len(texts) // 8 + 1)) & (scores.documents < len(texts))
        best = np.flatnonzero(useful)
        best = best[best_first(scores.information[best], per_view)]
        atoms += scan.spell(best)
        kinds += [view] * len(best)
    return Dictionary(atoms, kinds)


def _luck(atom: str, view: View) -> float:
    if not by_word(view):
        return _LUCK_CHARACTERS
    return _LUCK_PHRASE if " " in atom else _LUCK_WORD


class GreedySearch:
    """A logistic model that grows by one atom at a time.

    With `per_bit`, an atom's gain is divided by the entropy of its bit, which is the most that it adds
    to the code length.
    """

    def __init__(
        self,
        texts: Texts,
        labels: Longs,
        views: Sequence[View],
        *,
        per_view: int = _CANDIDATES_PER_VIEW,
        per_bit: bool = False,
        keep_unique: bool = False,
    ) -> None:
        self.pool = _candidates(texts, labels, views, per_view)
        presence = self.pool.presence(texts).tocsc()
        if not keep_unique:
            allowed = recurring(presence, texts)
            self.pool, presence = self.pool.take(allowed), presence[:, allowed]
        self.starts, self.rows = presence.indptr.astype(np.int64), presence.indices.astype(np.int32)
        self.labels = np.unique(labels, return_inverse=True)[1]
        prior = np.bincount(self.labels) / len(labels)
        self.belief = np.tile([*prior, 1 - (prior**2).sum()], (len(labels), 1))
        counts = np.diff(self.starts)
        share = np.minimum((np.minimum(counts, len(texts) - counts) + _EXTRA_TEXTS) / len(texts), 0.5)
        self.cost = entr(share) + entr(1 - share) if per_bit else np.ones(len(share))
        self.luck = np.array([*map(_luck, self.pool.atoms, self.pool.views)], np.float64)
        self.weights = np.zeros((len(share), len(prior)))
        self.chosen: list[int] = []

    def first(self, size: int) -> Dictionary:
        """The first `size` atoms, which do not depend on how many are asked for."""
        while len(self.chosen) < min(size, len(self.pool)):
            left = len(self.pool) - len(self.chosen)
            self._add(min(max(1, len(self.chosen) // 8), left))
        return self.pool.take(np.array(self.chosen[:size], np.int64))

    def _merits(self, atoms: Longs, total: float) -> Floats:
        gains = np.empty(len(atoms))
        _gains(self.starts, self.rows, atoms, self.labels, self.belief, total, gains)
        return gains**3 / (gains**2 + self.luck[atoms] ** 2) / self.cost[atoms]

    def _refit(self, atoms: list[int]) -> None:
        _refit(self.starts, self.rows, np.array(atoms), self.labels, self.belief, self.weights, _RIDGE)

    def _add(self, picks: int) -> None:
        """Score every candidate, then take `picks` of them, rescoring the leaders before each is taken."""
        n, total = len(self.labels), self.belief[:, -1].sum()
        free = np.delete(np.arange(len(self.pool)), self.chosen)
        merits = self._merits(free, total)
        order = best_first(merits, _SHORTLIST * picks)
        shortlist, merits, fresh = free[order], merits[order], np.ones(len(order), bool)
        for _ in range(picks):
            while not fresh[best := merits.argmax()]:
                stale = np.where(fresh, -1.0, merits)
                leaders = np.flatnonzero(stale >= max(np.sort(stale)[-_RESCORED:][0], 0))
                merits[leaders], fresh[leaders] = self._merits(shortlist[leaders], total), True
            self.chosen.append(int(shortlist[best]))
            self._refit(self.chosen[-1:] * 3)
            merits[best], fresh[:] = -1.0, False
        intercept = np.array([0, n]), np.arange(n, dtype=np.int32), np.zeros(1, np.int64)
        for _ in range(3 if picks == 1 else 1):
            self._refit(self.chosen)
            _refit(*intercept, self.labels, self.belief, np.zeros_like(self.weights[:1]), 1e-9)


def greedy_dictionary(
    texts: Texts, labels: Longs, views: Sequence[View], size: int, *, keep_unique: bool = False
) -> Dictionary:
    """Choose up to `size` LZW atoms of the given views, each for what it adds to those before it."""
    per_view = max(size, _CANDIDATES_PER_VIEW)
    return GreedySearch(texts, labels, views, per_view=per_view, keep_unique=keep_unique).first(size)
