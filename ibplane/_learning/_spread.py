"""From predictions of a number to the probabilities of its ordered bins, by ordinal regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ibplane._types import Floats

_END = 1e6  # stands for the infinite outer edges
_WILDEST = 50.0  # of a predicted normal score
_OFFSET_ROWS, _WEIGHT_ROWS = 50.0, 1.0  # the validation rows that the usual offset and weights are worth
_SHAPE_PRICE = 1.5  # nats that heavier tails must gain on the validation rows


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

    It has the members of `Calibration`, and takes the place of one where the label is a number.
    """

    log_prior: Floats
    weights: Floats
    offset: float
    sharpness: float  # 1 / the errors' scale
    shape: str
    hedge: float
    log_likelihood: float

    def logits(self, predictions: list[Floats]) -> Floats:
        """The blended prediction, as one column."""
        return np.tensordot(self.weights, np.clip(predictions, -_WILDEST, _WILDEST), 1) + self.offset

    def probabilities(self, predictions: list[Floats]) -> Floats:
        prior = np.exp(self.log_prior)
        below = _SHAPES[self.shape][0](self.sharpness * (_edges(prior) - self.logits(predictions)))
        return (1 - self.hedge) * np.maximum(np.diff(below, axis=1), 0) + self.hedge * prior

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


def spread(predictions: list[Floats], labels: NDArray[np.integer], prior: Floats, *, hedge: float) -> Spread:
    """Fit on rows that no model was fitted on. Each prediction is one column.

    Where those rows are few, the offset stays near 0 and the weights near equal.
    """
    edges, n, size = _edges(prior), len(labels), len(predictions)
    terms = np.column_stack([np.ones(n), *np.clip(predictions, -_WILDEST, _WILDEST)])
    usual, firmness = np.array([0, *[1 / size] * size]), np.diag([_OFFSET_ROWS, *[_WEIGHT_ROWS] * size])
    # Least squares gives the start. The parameters are (1, offset, weights) times the sharpness.
    scores = special.ndtri(np.cumsum(prior) - prior / 2)[labels]
    line = np.linalg.solve(terms.T @ terms + firmness, terms.T @ scores + firmness @ usual)
    start = np.array([1, *line]) / np.sqrt((np.square(scores - terms @ line).sum() + 1) / (n + 1))
    departure = np.column_stack([-usual, np.eye(size + 1)])
    upper, lower = (np.column_stack([edges[labels + side], -terms]) for side in (1, 0))
    given = upper, lower, max(hedge, 1 / n**2) * prior[labels], start, departure.T @ firmness @ departure
    fits = {shape: _fitted(shape, *given) for shape in _SHAPES}
    shape = max(fits, key=lambda name: fits[name][0] - _SHAPE_PRICE * (name != "normal"))
    log_likelihood, (sharpness, offset, *weights) = fits[shape]
    widened = sharpness * np.sqrt(n / (n + 2 * size + 4))  # new errors are larger than fitted ones
    fitted = np.array(weights) / sharpness, float(offset / sharpness), float(widened)
    return Spread(np.log(prior), *fitted, shape, hedge, log_likelihood - n * hedge)
