"""From predictions of a number to the probabilities of its ordered bins, by ordinal regression."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ibplane._types import Floats, Longs

_END = 1e6  # stands for the infinite outer edges
_WILDEST = 50.0  # of a predicted normal score
_OFFSET_ROWS, _WEIGHT_ROWS = 50.0, 1.0  # the validation rows that the usual offset and weights are worth
_PRICE = 1.5  # nats that heavier tails must gain on the validation rows
_REPEATED = 2.5  # times the rows of the median bin
_STRAY_SHARES = 0, 0.5, 0.95  # of the rows of a repeated value


def _logistic_density(x: Floats) -> Floats:
    return (chance := special.expit(x)) * (1 - chance)


# The errors' distribution function and density, from light tails to heavy: normal, logistic, and t with 2
# degrees of freedom.
_SHAPES: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "normal": (special.ndtr, lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi)),
    "logistic": (special.expit, _logistic_density),
    "t": (lambda x: 0.5 + 0.5 * x / np.sqrt(2 + x * x), lambda x: (2 + x * x) ** -1.5),
}


def _edges(prior: Floats) -> Floats:
    """The normal scores between the bins, and beyond both ends."""
    return np.array([-_END, *special.ndtri(np.cumsum(prior)[:-1]), _END])


@dataclass(frozen=True, eq=False)
class Spread:
    """The label's normal score is a weighted sum of predictions, plus an error of a fitted size and shape.

    Some rows may stray from that rule, and take a repeated value such as 0. This has the members of
    `Calibration`, and takes the place of one where the label is a number.
    """

    log_prior: Floats
    weights: Floats
    offset: float
    sharpness: float  # 1 / the errors' scale
    shape: str
    hedge: float
    log_likelihood: float
    strays: Floats | None = None  # the chance of each bin that holds whatever the prediction is

    def logits(self, predictions: list[Floats]) -> Floats:
        """The blended prediction, as one column."""
        return np.tensordot(self.weights, np.clip(predictions, -_WILDEST, _WILDEST), 1) + self.offset

    def probabilities(self, predictions: list[Floats]) -> Floats:
        prior = np.exp(self.log_prior)
        below = _SHAPES[self.shape][0](self.sharpness * (_edges(prior) - self.logits(predictions)))
        floor = self.hedge * prior + (0 if self.strays is None else (1 - self.hedge) * self.strays)
        return (1 - floor.sum()) * np.maximum(np.diff(below, axis=1), 0) + floor

    def log_probabilities(self, predictions: list[Floats]) -> Floats:
        return np.log(self.probabilities(predictions) + 1e-12)


def _fitted(
    shape: str, upper: Floats, lower: Floats, floor: Floats, start: Floats, penalty: Floats
) -> tuple[float, Floats]:
    """Maximise sum ln(F(upper @ p) - F(lower @ p) + floor) - p @ penalty @ p / 2, by Fisher scoring."""
    cumulative, density = _SHAPES[shape]

    def evaluate(parameters: Floats) -> tuple[float, Floats]:
        chances = np.maximum(cumulative(upper @ parameters) - cumulative(lower @ parameters), 0) + floor
        return np.log(chances).sum() - parameters @ penalty @ parameters / 2, chances

    parameters, (merit, chances) = start, evaluate(start)
    for _ in range(30):
        slopes = density(upper @ parameters)[:, None] * upper - density(lower @ parameters)[:, None] * lower
        slopes /= chances[:, None]
        gradient = slopes.sum(axis=0) - penalty @ parameters
        step = np.linalg.solve(slopes.T @ slopes + penalty + 1e-3 * np.eye(len(start)), gradient)
        if step @ gradient < 0.05:
            break
        for _ in range(12):
            if (trial := parameters + step)[0] > 0 and (outcome := evaluate(trial))[0] > merit:
                break
            step /= 2
        else:
            break
        parameters, (merit, chances) = trial, outcome
    return float(np.log(chances).sum()), parameters


def repeated_bins(prior: Floats) -> NDArray[np.bool_]:
    """The bins that one value fills, such as 0. Bins of equal count are never so uneven otherwise."""
    return prior > _REPEATED * np.median(prior)


def _scores(prior: Floats) -> Floats:
    return special.ndtri(np.cumsum(prior) - prior / 2)


def _terms(predictions: list[Floats]) -> tuple[Floats, Floats, Floats]:
    """A column of ones and the predictions; their usual factors; and the rows that those are worth."""
    size = len(predictions)
    terms = np.column_stack([np.ones(len(predictions[0])), *np.clip(predictions, -_WILDEST, _WILDEST)])
    return terms, np.array([0, *[1 / size] * size]), np.diag([_OFFSET_ROWS, *[_WEIGHT_ROWS] * size])


def least_squares(predictions: list[Floats], labels: Longs, prior: Floats, *, hedge: float) -> Spread:
    """Good enough to compare and weigh models by. Its likelihood is that of normal errors, less a constant.

    Each prediction is one column. Where the rows are few, the offset stays near 0 and the weights near equal.
    """
    (terms, usual, firmness), scores, n = _terms(predictions), _scores(prior)[labels], len(labels)
    line: Any = np.linalg.solve(terms.T @ terms + firmness, terms.T @ scores + firmness @ usual)
    sharpness = float(np.sqrt((n + 1) / (np.square(scores - terms @ line).sum() + 1)))
    return Spread(np.log(prior), line[1:], float(line[0]), sharpness, "normal", hedge, n * np.log(sharpness))


def likeliest(start: Spread, predictions: list[Floats], labels: Longs) -> Spread:
    """Refit by maximum likelihood, which also chooses the errors' shape and how many rows stray."""
    prior, n, size = np.exp(start.log_prior), len(labels), len(predictions)
    (terms, usual, firmness), edges, repeated = _terms(predictions), _edges(prior), repeated_bins(prior)
    upper, lower = (np.column_stack([edges[labels + side], -terms]) for side in (1, 0))
    fits = []
    for share in _STRAY_SHARES if repeated.any() else [0]:
        strays = share * prior * repeated
        kept, shift = 1 - strays.sum(), np.append(strays @ _scores(prior), np.zeros(size))
        floor = (max(start.hedge, 1 / n**2) * prior + strays)[labels] / kept
        # The strays drew the predictions towards their own score, which is undone here. The parameters are
        # (1, offset, weights) times the sharpness.
        departure = np.column_stack([(shift - usual) / kept, np.eye(size + 1)])
        first = start.sharpness * np.append(1, (np.append(start.offset, start.weights) - shift) / kept)
        penalty = departure.T @ firmness @ departure
        for shape in _SHAPES:
            likelihood, fitted = _fitted(shape, upper, lower, floor, first, penalty)
            likelihood += n * (np.log(kept) - start.hedge)
            fits.append((likelihood - _PRICE * (shape != "normal"), likelihood, shape, fitted, strays))
    _, likelihood, shape, (sharpness, offset, *weights), strays = max(fits, key=lambda fit: fit[0])
    return replace(
        start,
        weights=np.array(weights) / sharpness,
        offset=float(offset / sharpness),
        sharpness=float(sharpness * np.sqrt(n / (n + 2 * size + 4))),  # new errors exceed fitted ones
        shape=shape,
        log_likelihood=float(likelihood),
        strays=strays,
    )
