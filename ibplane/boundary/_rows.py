"""The arithmetic of Blahut-Arimoto on a source's rows, in plain NumPy. Nats.

Clusters are a table p(t, y). A row's score for cluster t is ln q_t + beta sum_y p(y|x) ln r_t(y), which
is ln q_t - beta KL(p_x || r_t) up to a term that is the same for all clusters. Z(x) is the sum of exp(score).
"""

from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from ibplane._types import Floats
from ibplane.boundary._curve import Point
from ibplane.boundary._encoders import Links, gibbs
from ibplane.boundary._source import Indices, Source

TINY = 1e-100  # stands for zero in p(t, y), which keeps every score finite
_WEIGHTLESS = 1e-30  # a cluster's q_t
_SOLID = 0.05  # a cluster's mean share of its own rows, with which it is kept even while it shrinks
_NO_ROWS = np.empty(0, np.intp)
_FLOOR = -60.0  # exp of anything lower adds nothing to 1, and is slow where it underflows


class Step(NamedTuple):
    """An encoder p(t|x) = exp(score) / Z(x), and what it makes of the rows."""

    log_weight: Floats  # ln q_t
    tilt: Floats  # beta ln r_t(y)
    links: Links | None
    clusters: Floats  # its p(t, y)
    squares: Floats  # the mean of p(t|x)^2, for each t
    log_z: Floats
    value: float  # the mean of ln Z(x)


Thinned = tuple[Floats, Floats, Links | None]  # the clusters, those of the step before, and the links


def extrapolate(clusters: Floats, previous: Floats, momentum: float) -> Floats:
    """About clusters * (clusters / previous) ** momentum: onwards in ratios, so as to stay positive."""
    push = np.maximum(np.minimum(momentum * (clusters - previous) / (clusters + previous + TINY), 0.5), -0.5)
    return clusters * (1 + push) / (1 - push)


def alive(weight: Any, log_weight: Any, squares: Any, spare_dying: bool) -> Any:
    """Whether to keep a cluster, or each of several, which has this `weight` after a step.

    Dropping cluster t changes the Lagrangian by about q_t (growth - 1 + overlap / 2).
    """
    growth, overlap = weight / np.exp(log_weight), squares / (weight + TINY)
    return (weight > _WEIGHTLESS) & (spare_dying | (overlap >= _SOLID) | (growth + overlap >= 1))


class RowSteps:
    """All that two classes need, with nothing to compile. `BlockSteps` does the same for more."""

    extrapolate = staticmethod(extrapolate)

    def __init__(self, source: Source) -> None:
        self.source = source
        self.log_mass = np.log(source.mass)

    @staticmethod
    def parameters(clusters: Floats, beta: float) -> tuple[Floats, Floats]:
        """ln q_t and beta ln r_t(y) of a table proportional to p(t, y)."""
        clusters = clusters + TINY
        weight = clusters.sum(axis=1)
        return np.log(weight / weight.sum()), beta * np.log(clusters / weight[:, None])

    def link(self, clusters: Floats, beta: float, allowed: float) -> Links | None:
        """Few enough clusters for each row to save time, at a cost to the value of under `allowed`."""
        return None

    def step(self, clusters: Floats, beta: float, links: Links | None = None, leeway: float = 0.0) -> Step:
        """One Blahut-Arimoto step. With `leeway`, its value may be out by a small part of that."""
        log_weight, tilt = self.parameters(clusters, beta)
        shares, top = _exp_below_top(tilt @ self.source.posterior.T + log_weight[:, None], axis=0)
        z = shares.sum(axis=0)
        shares /= z
        mass, log_z = self.source.mass, top + np.log(z)
        new, squares = shares @ self.source.joint, (shares * shares) @ mass
        return Step(log_weight, tilt, None, new, squares, log_z, float(log_z @ mass))

    def demand(self, log_price: Floats, tilt: Floats) -> tuple[Floats, Floats]:
        """ln c(r) for each candidate centre r, and a centre (not normalised) where c is no lower.

        c(r) = sum_x exp(log_price(x) + beta sum_y p(y|x) ln r(y)), and the new centre is the mean of the
        posteriors under the terms of that sum.
        """
        return demand(self.source.posterior, log_price, tilt)

    def thin(self, step: Step, previous: Floats, spare_dying: bool, radius: float) -> Thinned:
        """Keep the step's clusters that are `alive`, merge the close ones, and do the same to `previous`.

        Close means within `radius` in squared distance between the square roots of the centres. For two
        classes those lie on an arc.
        """
        clusters = step.clusters
        kept = alive(clusters.sum(axis=1), step.log_weight, step.squares, spare_dying)
        angle = np.arctan2(*np.sqrt(clusters[kept]).T)
        order, firsts, limit = angle.argsort(), [], -inf
        for position, own in enumerate(angle[order].tolist()):
            if own > limit:
                firsts.append(position)
                limit = own + sqrt(radius)
        rows = np.flatnonzero(kept)[order]
        return np.add.reduceat(clusters[rows], firsts), np.add.reduceat(previous[rows], firsts), None

    def point(self, step: Step, beta: float, alone: Indices = _NO_ROWS) -> Point:
        """What the step's encoder attains. The rows `alone` joined no cluster, and have a code each."""
        source, clusters = self.source, step.clusters
        weight, mass = clusters.sum(axis=1), source.mass[alone]
        # H(T|X) = E[ln Z - score] and H(Y|T) = H(T,Y) - H(T), where a row that is alone adds 0 and its own.
        noise = (
            step.value - mass @ step.log_z[alone] - weight @ step.log_weight - (clusters * step.tilt).sum()
        )
        label_entropy_given_code = (
            entr(clusters).sum() - entr(weight).sum() + mass @ source.row_entropy[alone]
        )
        entropy, relevance = (
            entr(weight).sum() + entr(mass).sum(),
            source.label_entropy - label_entropy_given_code,
        )
        encoder = gibbs(step.log_weight, step.tilt, step.links, alone)
        return Point(float(entropy - max(0.0, noise)), float(relevance), float(entropy), beta, encoder)


def demand(posterior: Any, log_price: Any, tilt: Any) -> tuple[Floats, Floats]:
    """`RowSteps.demand`, in the precision of its arguments."""
    scores = tilt @ posterior.T
    scores += log_price
    terms, top = _exp_below_top(scores, axis=1)
    centres = (terms @ posterior).astype(np.float64)
    return top + np.log(centres.sum(axis=1)), centres


def _exp_below_top(scores: Floats, axis: int) -> tuple[Floats, Floats]:
    """exp(scores - top) in place, and the top scores along the axis."""
    top = scores.max(axis=axis, keepdims=True)
    scores -= top
    return np.exp(np.maximum(scores, _FLOOR, out=scores), out=scores), top.ravel()
