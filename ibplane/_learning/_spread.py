"""From predictions of a number to the probabilities of its ordered bins, by ordinal regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ibplane._types import Floats

_END = 1e6  # stands for the infinite outer edges
_WILDEST = 50.0  # of a predicted normal score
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


def _fitted(shape: str, upper: Floats, lower: Floats, floor: Floats, start: Floats) -> tuple[float, Floats]:
    """The parameters that maximise sum ln(F(upper @ p) - F(lower @ p) + floor), by Fisher scoring."""
    cumulative, density = _SHAPES[shape]

    def chances(parameters: Floats) -> Floats:
        return np.maximum(cumulative(upper @ parameters) - cumulative(lower @ parameters), 0) + floor

    parameters, likely = start, chances(start)
    for _ in range(30):
        slopes = density(upper @ parameters)[:, None] * upper - density(lower @ parameters)[:, None] * lower
        slopes /= likely[:, None]
        step = np.linalg.solve(slopes.T @ slopes + 1e-3 * np.eye(len(start)), slopes.sum(axis=0))
        if step @ slopes.sum(axis=0) < 0.05:
            break
        for _ in range(12):
            if (trial := parameters + step)[0] > 0 and np.log(chances(trial) / likely).sum() > 0:
                break
            step /= 2
        else:
            break
        parameters, likely = trial, chances(trial)
    return float(np.log(likely).sum()), parameters


def spread(predictions: list[Floats], labels: NDArray[np.integer], prior: Floats, *, hedge: float) -> Spread:
    """Fit on rows that no model was fitted on. Each prediction is one column."""
    edges, n = _edges(prior), len(labels)
    terms = np.column_stack([np.ones(n), *np.clip(predictions, -_WILDEST, _WILDEST)])
    # Least squares, drawn towards equal weights, gives the start.
    scores = special.ndtri(np.cumsum(prior) - prior / 2)[labels]
    usual = np.array([0, *[1 / len(predictions)] * len(predictions)])
    line = np.linalg.solve(terms.T @ terms + np.eye(len(usual)), terms.T @ scores + usual)
    error = np.sqrt((np.square(scores - terms @ line).sum() + 1) / (n + 1))
    upper, lower = (np.column_stack([edges[labels + side], -terms]) for side in (1, 0))
    floor = max(hedge, 1 / n**2) * prior[labels]
    fits = {shape: _fitted(shape, upper, lower, floor, np.array([1, *line]) / error) for shape in _SHAPES}
    shape = max(fits, key=lambda name: fits[name][0] - _SHAPE_PRICE * (name != "normal"))
    log_likelihood, (sharpness, offset, *weights) = fits[shape]
    weighed = np.array(weights) / sharpness, float(offset / sharpness), float(sharpness)
    return Spread(np.log(prior), *weighed, shape, hedge, log_likelihood - n * hedge)
