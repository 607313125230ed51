"""Turn one or several models' logits into calibrated probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ibplane._learning._mixtures import shares_of
from ibplane._learning._spread import Spread, least_squares, likeliest
from ibplane._types import Floats, Longs, Singles

_WILDEST = 1e6  # of a logit, so that its square stays within single precision
_MEMBER_PRICE = 1.5  # nats that a model must add on the validation rows, or it would add only noise


def softmax(logits: Floats) -> Floats:
    # Products with ones are several times faster than sums along a short last axis.
    powers = np.exp(logits - logits[np.arange(len(logits)), logits.argmax(axis=1)][:, None])
    return powers / (powers @ np.ones(logits.shape[1]))[:, None]


def smoothed_prior(labels: Longs, n_classes: int) -> Floats:
    return (np.bincount(labels, minlength=n_classes) + 0.5) / (len(labels) + n_classes / 2)


@dataclass(frozen=True, eq=False)
class Calibration:
    """p(y|x) in proportion to p(y) exp(sum of weight * evidence), where evidence is logit - log p(y).

    With one model the weight is an inverse temperature, and weight 0 gives the prior.
    """

    log_prior: Floats
    weights: Floats
    hedge: float  # the prior's share, which caps what one confident mistake can cost
    log_likelihood: float  # of the rows that it was fitted on, in nats

    def logits(self, logits: list[Floats]) -> Floats:
        total = sum(weight * one for weight, one in zip(self.weights, logits, strict=True))
        return total + (1 - self.weights.sum()) * self.log_prior

    def probabilities(self, logits: list[Floats]) -> Floats:
        belief = softmax(self.logits(logits))
        belief *= 1 - self.hedge
        belief += self.hedge * np.exp(self.log_prior)
        return belief


Fitted = TypeVar("Fitted", Calibration, Spread)


@dataclass(frozen=True, eq=False)
class Pooled:
    """For a number: the predicted scores are spread over its bins, and pooled with models of any shape."""

    ordinal: Spread  # of the first models, which each give one column
    pooling: Calibration  # of that spread, and then of the other models

    @property
    def log_prior(self) -> Floats:
        return self.pooling.log_prior

    def probabilities(self, logits: list[Floats]) -> Floats:
        count = len(self.ordinal.weights)
        return self.pooling.probabilities([self.ordinal.log_probabilities(logits[:count]), *logits[count:]])


def calibrate(logits: list[Floats], labels: Longs, prior: Floats, *, hedge: float) -> Calibration | Spread:
    """The likeliest weights of models that are all of one form, on rows that none was fitted on.

    A model of a number may give one column in place of logits: its predicted normal score. Such models
    get only a quick fit, so take the probabilities of a number from `blend`.
    """
    fit = least_squares if logits[0].shape[1] == 1 < len(prior) else _weighted
    return fit(logits, labels, prior, hedge=hedge)


def _weighted(logits: list[Floats], labels: Longs, prior: Floats, *, hedge: float) -> Calibration:
    """The weights are not negative. A unit Gaussian prior keeps them finite when the rows are separable."""
    log_prior, rows, size = np.log(prior), np.arange(len(labels)), len(logits)
    # Classes come before rows, so that sums over a few classes run along memory. The label's evidence is 0.
    evidence = np.empty((size, len(prior), len(labels)), np.float32)
    base, centre = log_prior.astype(np.float32)[:, None], np.full(size, 1 / size)
    for own, one in zip(evidence, logits, strict=True):
        np.clip(one.T, -_WILDEST, _WILDEST, out=own, casting="same_kind")
        own -= base
        own -= own[labels, rows]
    flat, label_prior = evidence.reshape(size, -1), log_prior[labels]

    def evaluate(weights: Floats) -> tuple[float, Floats, Singles]:
        belief = np.dot(weights.astype(np.float32), flat).reshape(evidence.shape[1:])
        belief += base
        belief, log_norm = shares_of(belief)
        log_p = label_prior - log_norm
        return (weights - centre) @ (weights - centre) / 2 - log_p.sum(), log_p, belief

    weights = centre
    loss, log_p, belief = evaluate(weights)
    for _ in range(30):  # projected Newton steps
        weighted = evidence * belief
        means = weighted.sum(axis=1).astype(np.float64)
        gradient = means.sum(axis=1) + weights - centre
        hessian = weighted.reshape(size, -1) @ flat.T - means @ means.T
        if size == 1:
            step = np.minimum(gradient / (max(hessian[0, 0], 0) + 1), weights)
        else:
            free, step = (weights > 0) | (gradient < 0), np.zeros(size)
            step[free] = np.linalg.solve((hessian + np.eye(size))[free][:, free], gradient[free])
        if step @ gradient < 0.05:
            break
        for _ in range(20):
            trial = np.maximum(weights - step, 0)
            outcome = evaluate(trial)
            if outcome[0] < loss:
                break
            step /= 2
        else:
            break
        weights, (loss, log_p, belief) = trial, outcome
    hedged = (1 - hedge) * np.exp(log_p) + hedge * prior[labels] + 1e-300
    return Calibration(log_prior, weights, hedge, float(np.log(hedged).sum()))


def _selected(
    fit: Callable[..., Fitted], logits: list[Floats], labels: Longs, prior: Floats, hedge: float
) -> tuple[list[int], Fitted]:
    """The best model, and then each other that adds enough to it. They are listed in their given order."""
    alone = [fit([one], labels, prior, hedge=hedge) for one in logits]
    scores = [one.log_likelihood - _MEMBER_PRICE * (member > 0) for member, one in enumerate(alone)]
    first, *others = sorted(range(len(logits)), key=lambda member: -scores[member])
    kept: list[int] = [first]
    best = alone[first]
    for other in others:
        members = sorted([*kept, other])
        joint = fit([logits[member] for member in members], labels, prior, hedge=hedge)
        if joint.log_likelihood > best.log_likelihood + _MEMBER_PRICE:
            kept, best = members, joint
    return kept, best


def blend(
    logits: list[Floats], labels: Longs, prior: Floats, *, hedge: float
) -> tuple[list[int], Calibration | Spread | Pooled]:
    """Which models to keep, and how to combine the logits of those, in that order.

    The first model counts as the best unless another clearly beats it. Models of a number may be of both
    forms: one column for the predicted score, or a logit for each bin.
    """
    scoring = [member for member, one in enumerate(logits) if one.shape[1] < len(prior)]
    if not scoring:
        return _selected(_weighted, logits, labels, prior, hedge)
    chosen, ordinal = _selected(least_squares, [logits[member] for member in scoring], labels, prior, hedge)
    kept = [scoring[place] for place in chosen]
    ordinal = likeliest(ordinal, [logits[member] for member in kept], labels)
    shaped = [member for member in range(len(logits)) if member not in scoring]
    if not shaped:
        return kept, ordinal
    spread_out = ordinal.log_probabilities([logits[member] for member in kept])
    candidates = [spread_out, *(logits[member] for member in shaped)]
    chosen, pooling = _selected(_weighted, candidates, labels, prior, hedge)
    added = [shaped[place - 1] for place in chosen if place]
    if not added:
        return kept, ordinal
    return (kept + added, Pooled(ordinal, pooling)) if 0 in chosen else (added, pooling)
