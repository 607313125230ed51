"""The best clusters at one beta: Blahut-Arimoto steps, with clusters added where some are missing. Nats.

`_rows` defines Z(x). `_certificate` defines c(r), whose peaks are the centres r at which a new cluster would
help most. A row's links are the clusters that are near enough to be worth scoring against it.
"""

from collections.abc import Callable
from math import inf, sqrt

import numpy as np

from ibplane._types import Floats
from ibplane.boundary._certificate import FEW_CLUSTERS, Peaks
from ibplane.boundary._curve import Line
from ibplane.boundary._encoders import Links
from ibplane.boundary._ladder import Ladder, blurred
from ibplane.boundary._rows import RowSteps, Step

_ATTEMPTS = 12  # to add missing clusters, at each beta
_COSTLY = 1000  # rows; with more, links are chosen afresh for the last step only if many clusters have gone
_RUNG = 3.0  # between the betas of warm starts; 2 takes longer, and gave no higher curve on random joints


class Annealer:
    """Finds an encoder for each beta, and collects the lines that bound the rows' curve.

    It raises the value E ln Z(X), which is -(I(X;T) + beta H(Y|T)) at a fixed point. So a change of
    beta * tolerance in the value moves the curve by the tolerance. Unless `exhaustive`, it stops adding
    clusters once that gains little, even if the search still finds some.
    """

    def __init__(
        self,
        rows: RowSteps,
        search: Callable[[Step, float], Peaks],
        tolerance: float,
        max_iter: int,
        exhaustive: bool,
    ) -> None:
        self._rows, self._search = rows, search
        self._tolerance, self._max_iter, self._exhaustive = tolerance, max_iter, exhaustive
        self._ladder = Ladder(rows.source.joint, 0.5 / tolerance, self._pass_through, _RUNG)
        self.lines: list[Line] = []

    def solve(self, beta: float) -> Step:
        """Iterate, then add clusters at the peaks of c, until no encoder can be much better."""
        rows, trial = self._rows, blurred(self._ladder.start(beta), 0.02 / beta)
        allowed, budget, value, ceiling = beta * self._tolerance, self._max_iter, -inf, inf
        for attempt in range(_ATTEMPTS):
            size = len(trial)
            trial, links, used = self._settle(trial, beta, allowed / 3**attempt, budget, 6 * (attempt > 0))
            if len(rows.source) <= _COSTLY or 2 * len(trial) < size:
                links = rows.link(trial, beta, allowed)
            step = rows.step(trial, beta, links)
            peaks = self._search(step, beta)
            budget, gain = budget - used, step.value - value
            ceiling = min(ceiling, step.value + peaks.ceiling)
            if gain > 0:
                best, value = step, step.value
            # ln c bounds what a missing cluster costs. Where a few clusters serve many rows, the cost is
            # close to that bound, so less is tolerated.
            few = len(trial) < FEW_CLUSTERS and not self._exhaustive
            slack = allowed * (0.6 if few else 1.5 if self._exhaustive else 2)
            if ceiling - value <= slack or budget <= 0:
                break
            exhaustive, weights = self._exhaustive or few, self._deserved_weights(step, peaks, beta)
            if not exhaustive and (gain < allowed / 5 or weights.max() < allowed / 20):
                break
            trial = _with_peaks(step.clusters, peaks, weights, slack / 2)
        if not self._exhaustive and ceiling - value > allowed:
            ceiling = min(ceiling, self._ceiling_with_peaks(step, peaks, beta))
        self._ladder.keep(beta, best.clusters)
        self.lines.append(Line(1 / beta, rows.source.label_entropy + max(ceiling, value) / beta))
        return best

    def _deserved_weights(self, step: Step, peaks: Peaks, beta: float) -> Floats:
        """Each peak's ln c times the mass that it serves. As a cluster, it would add no more to the value."""
        rows, tilt = self._rows, self._rows.parameters(peaks.centres, beta)[1]
        log_c = rows.demand(rows.log_mass - step.log_z, tilt)[0]
        log_square = rows.demand(rows.log_mass - 2 * step.log_z, 2 * tilt)[0]
        return log_c * np.exp(2 * log_c - log_square)

    def _ceiling_with_peaks(self, step: Step, peaks: Peaks, beta: float) -> float:
        """The ceiling on the value, once Z(x) counts the peaks as clusters too. Any Z gives a ceiling.

        A peak that serves a few rows makes ln c high, though it would add little as a cluster. Raising the Z
        of those rows lowers the peak, and costs only in proportion to their mass.
        """
        rows, weights = self._rows, self._deserved_weights(step, peaks, beta).clip(min=0)
        tilt = rows.parameters(peaks.centres, beta)[1]
        scores = tilt @ rows.source.posterior.T - step.log_z
        log_z = step.log_z + np.log1p(weights @ np.exp(scores.clip(-60, 600)))  # exp stays a normal number
        # A new search may miss the old peaks, so what is left of them counts too.
        left = rows.demand(rows.log_mass - log_z, tilt)[0].max()
        return float(
            rows.source.mass @ log_z + max(left, self._search(step._replace(log_z=log_z), beta).ceiling)
        )

    def _pass_through(self, clusters: Floats, beta: float) -> Floats:
        return self._settle(clusters, beta, beta * self._tolerance, min(4, self._max_iter))[0]

    def _settle(
        self, clusters: Floats, beta: float, allowed: float, budget: int, grace: int = 0
    ) -> tuple[Floats, Links | None, int]:
        """Iterate with Nesterov momentum until the value is well within `allowed` of its limit.

        For `grace` steps it neither stops nor drops a cluster: new ones must first find their weight.
        Returns the clusters, their links and the number of steps taken.
        """
        # Merging two clusters that are `radius` apart lowers the value by about (beta radius / 2)^2.
        radius = min(2 * sqrt(allowed / 10), 0.25) / beta
        rows, trial, best, run = self._rows, clusters, -inf, 0
        links, leeway = rows.link(clusters, beta, allowed), 0.0 if grace else allowed
        for used in range(1, budget + 1):
            step = rows.step(trial, beta, links, leeway)
            links = step.links
            if step.value < best and run > 1:  # overshot: go back, without momentum
                trial, run = clusters, 0
                continue
            # Convergence may be sublinear, so the last gain stands for as many again as came before.
            settled = run > 1 and used > grace and (step.value - best) * (used + 4) < 0.3 * allowed
            best, previous, clusters = step.value, clusters, step.clusters
            if settled or used % 4 == 1 or used == budget:
                clusters, previous, links = rows.thin(step, previous, used <= grace, radius)
                best = best if len(clusters) == len(step.clusters) else -inf
            if settled:
                break
            trial = rows.extrapolate(clusters, previous, run / (run + 2)) if run else clusters
            run += 1
        return clusters, links, used


def _with_peaks(clusters: Floats, peaks: Peaks, deserved: Floats, least: float) -> Floats:
    """Add a cluster wherever ln c exceeds `least`. Several peaks may be one, so they share their weights."""
    high = peaks.log_c > least
    centres = peaks.centres[high]
    weight = np.minimum(peaks.log_c[high], 0.2) / (len(clusters) + len(centres))
    weight = np.maximum(weight, np.minimum(deserved[high], 0.2) / len(centres))
    return np.concatenate([clusters, centres * (weight / centres.sum(axis=1))[:, None]])
