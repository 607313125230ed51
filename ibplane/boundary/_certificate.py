"""How much better than a given encoder any encoder can be. Nats.

Let k(x, r) = exp(-beta KL(p_x || r)), let Z be any positive function of x, and let
c(r) = sum_x p(x) k(x, r) / Z(x). For an encoder with centres r_t = p(y|t), Jensen's inequality gives

    I(X;T) + beta E KL(p_X || r_T) + E ln Z(X) = -E ln [p(T) k(X, r_T) / (p(T|X) Z(X))]
                                              >= -ln sum_t p(t) c(r_t) >= -ln max_r c(r),

and E KL(p_X || r_T) = I(X;Y) - I(Y;T). So every encoder lies under one line of slope 1 / beta.
Nothing is assumed of Z, so the line holds however early the solver stopped; with the Z of an
optimal encoder, max c = 1 and the line touches the curve. Where c exceeds 1, a cluster is missing.
"""

from collections.abc import Iterator
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ibplane._types import Floats
from ibplane.boundary._cells import arcsine_grid
from ibplane.boundary._rows import RowSteps, Step
from ibplane.boundary._source import Indices, Mask

_GRID = 384
_EDGE = 1e-12
_ROUNDING = 1e-9  # times beta; far above the error of the sums
_SEED_WORK = 4096  # rows * seeds of one kind
_FEW_SEEDS, _MANY_SEEDS = 4, 32
_SMALL = 128  # rows; the search of so few is cheap, and their c is rough
FEW_CLUSTERS = 7  # near the origin c is flat, and ascent slow
_SHORT_CLIMB, _LONG_CLIMB = 4, 10
_FACE_WORK, _MOST_FACES = 3_000_000, 1024  # rows * classes * faces
_OFF_FACE = 1e-3
_DRAWN_TOGETHER = 32  # searches; a call of the generator costs more than the few numbers that one needs


class Peaks(NamedTuple):
    ceiling: float  # ln max c
    log_c: Floats
    centres: Floats  # proportional to r


class LineSearch:
    """For two classes: a proven upper bound on c.

    With u = logit r and p = p(y=1|x), each term of c is a constant times exp(beta p u) (1 - r)^beta.
    So ln c = f(u) + beta ln(1 - r), where f, a log-sum-exp of linear functions, is convex and lies
    under its chord between two grid points. The chord plus beta ln(1 - r) is concave in u, and
    peaks where r is the chord's slope over beta. Every term falls as r leaves the range of the
    posteriors, so the grid need only span that range; on the last _EDGE before 0 or 1, no term
    grows by more than a factor (1 - _EDGE)^-beta, which _ROUNDING covers.
    """

    def __init__(self, rows: RowSteps) -> None:
        self._rows = rows
        p = rows.source.posterior[:, 1].clip(_EDGE, 1 - _EDGE)
        r = arcsine_grid(p.min(), p.max(), _GRID if len(p) > 2 else _GRID // 3)
        self._logit = np.unique(np.log(r) - np.log1p(-r))
        self._r = expit(self._logit)
        self._log_r = -np.logaddexp(0, np.column_stack([self._logit, -self._logit]))

    def __call__(self, step: Step, beta: float) -> Peaks:
        rows, u = self._rows, self._logit
        log_c, centres = rows.demand(rows.log_mass - step.log_z, beta * self._log_r)
        f = log_c - beta * self._log_r[:, 0]
        slope = np.diff(f) / np.diff(u)
        r = (slope / beta).clip(self._r[:-1], self._r[1:])
        best = (np.log(r) - np.log1p(-r)).clip(u[:-1], u[1:])
        between = f[:-1] + slope * (best - u[:-1]) - beta * np.logaddexp(0, best)
        fenced = np.concatenate([[-np.inf], log_c, [-np.inf]])
        is_peak = (log_c > fenced[:-2]) & (log_c >= fenced[2:])
        ceiling = between.max(initial=log_c.max()) + beta * _ROUNDING
        return Peaks(float(ceiling), log_c[is_peak], centres[is_peak])


class HillClimb:
    """For more classes: the highest c that ascent from many seeds finds, which may not be the maximum.

    Ascent keeps every symmetry that its seed has, and cannot leave a face of the simplex. So the seeds
    are of many kinds, some are drawn at random, and all are a little off the faces.
    """

    def __init__(self, rows: RowSteps) -> None:
        self._rows, self._rng = rows, np.random.default_rng(0)
        n_rows, n_classes = rows.source.posterior.shape
        self._count = min(max(_SEED_WORK // n_rows, _FEW_SEEDS), _MANY_SEEDS)  # of each kind
        self._small = n_rows <= _SMALL
        self._n_faces = min(max(_FACE_WORK // (n_rows * n_classes), self._count), _MOST_FACES)
        self._draws, self._every_face = self._random_parts(), None
        if 1 << n_classes <= self._n_faces:
            self._every_face = self._on(
                (np.arange(1, 1 << n_classes)[:, None] >> np.arange(n_classes)) & 1 > 0
            )

    def __call__(self, step: Step, beta: float) -> Peaks:
        log_price = self._rows.log_mass - step.log_z
        thorough = self._small or len(step.clusters) < FEW_CLUSTERS
        faces = self._best_faces(log_price, beta)[: self._count * (3 if thorough else 1)]
        centres = np.concatenate([faces, self._seeds(step, log_price, beta)])
        for _ in range(_LONG_CLIMB if self._small else _SHORT_CLIMB + 2 * thorough):
            log_c, centres = self._rows.demand(log_price, self._rows.parameters(centres, beta)[1])
        return Peaks(max(0.0, float(log_c.max())), log_c, centres)

    def _seeds(self, step: Step, log_price: Floats, beta: float) -> Floats:
        source, count, prior = self._rows.source, self._count, self._rows.source.prior
        rows = source.posterior[_highest_of_runs(log_price - beta * source.row_entropy, count)]
        pairs, picks, noise = next(self._draws)
        return np.concatenate(
            [
                rows + 0.02 * prior,  # a small cluster, where a row is served worst
                rows + prior,  # a broad one
                prior[None],
                pairs,
                # half of a cluster that should split
                step.clusters[picks % len(step.clusters)] * np.exp(noise / sqrt(beta)),
            ]
        )

    def _random_parts(self) -> Iterator[tuple[Floats, Indices, Floats]]:
        """For each search: mixtures of two rows, which clusters to split, and which way to move them."""
        source, rng, shape = self._rows.source, self._rng, (_DRAWN_TOGETHER, self._count)
        while True:
            pairs = source.posterior[rng.integers(len(source), size=(2, *shape))].sum(axis=0)
            picks, noise = rng.integers(2**31, size=shape), rng.normal(size=pairs.shape)
            yield from zip(pairs + 0.02 * source.prior, picks, noise, strict=True)

    def _on(self, faces: Mask) -> Floats:
        """ln r of the prior, cut down to each of these sets of classes."""
        prior = self._rows.source.prior
        total = np.where(faces, prior, _OFF_FACE * prior).sum(axis=1, keepdims=True)
        return np.where(faces, 0.0, log(_OFF_FACE)) + np.log(prior) - np.log(total)

    def _best_faces(self, log_price: Floats, beta: float) -> Floats:
        """Centres on all faces or on a random many, the most promising first."""
        if (log_r := self._every_face) is None:
            shape = self._n_faces, self._rows.source.n_classes
            log_r = self._on(self._rng.random(shape) < self._rng.random((self._n_faces, 1)))
        log_c, centres = self._rows.demand(log_price, beta * log_r)
        return centres[np.argsort(-log_c, kind="stable")]


def _highest_of_runs(values: Floats, count: int) -> Indices:
    """The highest of each of `count` runs. A source's rows are sorted, so these lie apart."""
    padded = np.full(-(-len(values) // count) * count, -np.inf)
    padded[: len(values)] = values
    runs = padded.reshape(count, -1)
    chosen = runs.argmax(axis=1) + runs.shape[1] * np.arange(count)
    return chosen[chosen < len(values)]
