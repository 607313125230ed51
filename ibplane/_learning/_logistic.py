"""Ridge logistic regression by L-BFGS in single precision, on dense or sparse features.

Two classes share one logit; more have one each. Ordered classes get least squares on their scores instead.
"""

from collections import deque
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._learning._products import Factors, Multiplier
from ibplane._slices import slices
from ibplane._types import Floats, Longs, Singles

_MEMORY = 5
_MAX_STEPS = 200
_BLOCK_CELLS = 2**16  # logits at a time, few enough to stay in cache
_LOWEST, _HIGHEST = np.float32(-30), np.float32(60)  # keep exp clear of subnormal numbers and of overflow
_SQUARES_WEIGHT = 0.5  # a normal score is about half a logit, so one ridge then suits both losses

Pair = tuple[Singles, Singles, float]  # a move, the gradient's change over it, and their product


def tallies(labels: Longs, n_classes: int, rows: Longs | None = None) -> sparse.coo_matrix:
    """The counts of `Logistic`, where each label has a row of its own or belongs to one of `rows`."""
    counts: Any
    if rows is None:
        rows, counts = np.arange(len(labels)), np.ones(len(labels), np.float32)
    else:
        cells, counts = np.unique(rows * n_classes + labels, return_counts=True)
        rows, labels = np.divmod(cells, n_classes)
    return sparse.coo_matrix((counts, (rows, labels)), (rows[-1] + 1, n_classes))


def _descent(gradient: Singles, scale: Singles, history: deque[Pair]) -> Singles:
    """The two-loop recursion, with the diagonal `scale` as the first guess of the inverse Hessian."""
    direction, factors, spare = -gradient, [], np.empty_like(gradient)
    for move, turn, bend in reversed(history):
        factors.append(float(move.dot(direction)) / bend)
        direction -= np.multiply(turn, factors[-1], out=spare)
    direction *= scale
    if history:
        _, turn, bend = history[-1]
        direction *= bend / float(turn.dot(np.multiply(turn, scale, out=spare)))
    for move, turn, bend in history:
        direction += np.multiply(move, factors.pop() - float(turn.dot(direction)) / bend, out=spare)
    return direction


class _Likelihood:
    """The negative log-likelihood of counts, as a function of each row's logits."""

    def __init__(self, counts: sparse.coo_matrix, start: Singles) -> None:
        rows, n, width = counts.row.astype(np.int64), counts.shape[0], len(start)
        self.seen = np.bincount(rows, counts.data, n).astype(np.float32)
        self.logits, self.residuals = np.tile(start, (n, 1)), np.empty((n, width), np.float32)
        if width == 1:
            self._counts = np.bincount(rows, counts.data * counts.col, n).astype(np.float32)
        else:
            self._counts, self._cells = counts.data.astype(np.float32), rows * width + counts.col
            self._rows, self._anchors = rows, np.arange(n) * width
            self._anchors[rows] = self._cells

    def __call__(self) -> float:
        """Also sets `residuals`, the gradient in the logits."""
        (n, width), seen = self.logits.shape, self.seen
        if width == 1:
            logit = np.minimum(self.logits[:, 0], _HIGHEST)
            odds = np.exp(np.maximum(logit, _LOWEST))
            norm = odds + 1
            np.subtract(seen * odds / norm, self._counts, out=self.residuals[:, 0])
            return float(seen.dot(np.log(norm))) - float(self._counts.dot(logit))
        # Measured from a class that the row has, a row's powers sum to at least 1.
        origin, norm, ones = (
            self.logits.take(self._anchors),
            np.zeros(n, np.float32),
            np.ones(width, np.float32),
        )
        for rows in slices(n, _BLOCK_CELLS // width + 1):
            powers = np.subtract(self.logits[rows], origin[rows, None], out=self.residuals[rows])
            np.exp(powers.clip(_LOWEST, _HIGHEST, out=powers), out=powers)
            powers *= (seen[rows] / np.matmul(powers, ones, out=norm[rows]))[:, None]
        self.residuals.ravel()[self._cells] -= self._counts
        observed = self._counts.dot(self.logits.take(self._cells) - origin[self._rows])
        return float(seen.dot(np.log(norm))) - float(observed)

    @staticmethod
    def as_logits(table: Singles) -> Floats:
        """A column for each class, with mean 0 in each row."""
        width = table.shape[1]
        if width == 1:
            return table @ np.array([[-0.5, 0.5]])
        return np.subtract(table, (table @ np.full(width, 1 / width, np.float32))[:, None], dtype=np.float64)


class _Squares:
    """As `_Likelihood`, for the squared error of each row's predicted score, less a constant."""

    def __init__(self, counts: sparse.coo_matrix, scores: Floats, start: Singles) -> None:
        n = counts.shape[0]
        self.seen = np.bincount(counts.row, counts.data, n).astype(np.float32)
        self._means = (np.bincount(counts.row, counts.data * scores[counts.col], n) / self.seen).astype(
            np.float32
        )
        self.logits, self.residuals = np.tile(start, (n, 1)), np.empty((n, 1), np.float32)

    def __call__(self) -> float:
        errors = self.logits[:, 0] - self._means
        np.multiply(errors, _SQUARES_WEIGHT * self.seen, out=self.residuals[:, 0])
        return float(errors.dot(self.residuals[:, 0])) / 2

    @staticmethod
    def as_logits(table: Singles) -> Floats:
        return table.astype(np.float64)


class Logistic:
    """A model of `counts`, the number of times each row of `features` came with each class.

    Each call of `fit` starts from the last one's weights. With a score for each class,
    it predicts that score, as one column in place of logits.
    """

    def __init__(
        self,
        features: Any,
        counts: sparse.coo_matrix,
        scores: Floats | None = None,
        *,
        tolerance: float = 1e-4,
    ) -> None:
        features = _single(features)
        totals = np.bincount(counts.col, counts.data, counts.shape[1]) + 0.5
        prior, width = totals / totals.sum(), 1 if len(totals) == 2 or scores is not None else len(totals)
        self._tolerance = float(tolerance * totals.sum() * np.log2(max(width, 2)))  # nats a step must gain
        # The last row is the logits at the features' mean, so that it moves apart from the weights.
        self._table = np.zeros((features.shape[1] + 1, width), np.float32)
        self._likelihood: _Likelihood | _Squares
        if scores is None:
            self._table[-1] = np.log(prior[1:] / prior[0] if width == 1 else prior)
            self._likelihood, bends = _Likelihood(counts, self._table[-1]), (prior * (1 - prior))[-width:] / 2
        else:
            self._table[-1] = prior @ scores
            self._likelihood, bends = _Squares(counts, scores, self._table[-1]), _SQUARES_WEIGHT
        transposed = features.transpose()
        self._times, self._transposed_times = Multiplier(features, width), Multiplier(transposed, width)

        share = self._likelihood.seen / self._likelihood.seen.sum()
        self._mean, self._ones = transposed @ share, np.ones_like(share)
        if sparse.issparse(features):
            squared = transposed.data**2, transposed.indices, transposed.indptr
            squares = sparse.csc_matrix(squared, transposed.shape) @ share
        elif isinstance(features, Factors):
            squares = features.mean_squares
        else:
            squares = np.einsum("nd,nd,n->d", features, features, share)
        spread = np.append(np.maximum(squares - self._mean**2, 0), 1) * totals.sum()
        self._curvature = np.outer(spread, bends).astype(np.float32).ravel()
        self._loss, self._gradient = self._likelihood(), self._backward()

    def _forward(self, times: Multiplier, table: Singles, out: Singles) -> Singles:
        times(table[:-1], out)
        out += table[-1] - self._mean @ table[:-1]
        return out

    def _backward(self) -> Singles:
        gradient, residuals = np.zeros_like(self._table), self._likelihood.residuals
        gradient[-1] = self._ones @ residuals
        self._transposed_times(residuals, gradient[:-1])
        gradient[:-1] -= self._mean[:, None] * gradient[-1]
        return gradient.ravel()

    def fit(self, ridge: float) -> "Logistic":
        """Minimise the negative log-likelihood plus ridge / 2 times the squared weights."""
        ridge, weights, free = float(ridge), self._table.ravel(), self._table[:-1].size
        likelihood, penalty = self._likelihood, np.zeros_like(weights)
        penalty[:free] = ridge
        scale, gradient, idle = (
            np.reciprocal(self._curvature + penalty),
            self._gradient + penalty * weights,
            0,
        )
        history: deque[Pair] = deque(maxlen=_MEMORY)
        change = np.zeros_like(likelihood.logits)
        for _ in range(_MAX_STEPS):
            move = _descent(gradient, scale, history)
            slope = float(gradient.dot(move))
            if slope > -1e-3 * self._tolerance:
                break
            likelihood.logits += self._forward(self._times, move.reshape(self._table.shape), change)
            cross, square = float(weights[:free].dot(move[:free])), float(move[:free].dot(move[:free]))
            step = 1.0
            while True:  # the line search needs no pass over the features
                loss = likelihood()
                fall = self._loss - loss - ridge * step * (cross + step * square / 2)
                if fall >= -0.01 * step * slope or step < 1e-6:
                    break
                shorter = step * max(0.1, step * slope / (2 * (fall + step * slope)))  # a parabola's minimum
                likelihood.logits += (shorter - step) * change
                step = shorter
            move *= step
            weights += move
            self._loss, self._gradient = loss, self._backward()
            previous, gradient = gradient, self._gradient + penalty * weights
            turn = np.subtract(gradient, previous, out=previous)
            bend, idle = float(move.dot(turn)), idle + 1 if fall < self._tolerance else 0
            if idle == 2 or bend <= 0 or fall <= 0:
                break
            history.append((move, turn, bend))
        return self

    def coefficients(self) -> tuple[Floats, Floats]:
        """The weights, of shape (d, n_classes), and the intercepts."""
        table = self._likelihood.as_logits(self._table)
        return table[:-1], table[-1] - self._mean @ table[:-1]

    def logits(self, features: Any) -> Floats:
        """One column for each class, with mean 0 in each row."""
        out = np.zeros((features.shape[0], self._table.shape[1]), np.float32)
        return self._likelihood.as_logits(
            self._forward(Multiplier(_single(features), out.shape[1]), self._table, out)
        )


def _single(features: Any) -> Any:
    features = features.tocsr() if sparse.issparse(features) else features
    return features if isinstance(features, Factors) else features.astype(np.float32, copy=False)
