"""The native solver of the standard bottleneck: Blahut-Arimoto, annealed from large beta down. Nats."""

from math import inf, sqrt

import numpy as np
from scipy.special import entr

from ibplane.boundary import _kernels
from ibplane.boundary._blocks import Blocks
from ibplane.boundary._cells import partition, spread
from ibplane.boundary._certificate import HillClimb, LineSearch, Peaks
from ibplane.boundary._curve import Line, Point, Solution, largest_gap, trace
from ibplane.boundary._encoders import Gibbs
from ibplane.boundary._ladder import Ladder
from ibplane.boundary._settings import Settings
from ibplane.boundary._source import Floats, Source

STOP = 0.3
RAD = 0.1
GAP = 2
ROUNDS = 2


def solve(source: Source, settings: Settings) -> Solution:
    """Search for clusters among cells, and measure each encoder on the source's own rows."""
    binary = source.n_classes == 2
    if binary:
        cells = spread(source, settings.max_cells or 192)
    else:
        n_cells = settings.cells_for(source, work=16_000_000, most=1024)
        cells = source.pooled(partition(source, n_cells)) if len(source) > n_cells else source
    cell_loss = abs(source.information - cells.information)
    tolerance = settings.tolerance_for(source, cell_loss, bits=1e-4 if binary or len(source) <= 32 else 5e-4)
    solver = _Solver(source, cells, tolerance, settings.max_iter)
    points = trace(source, solver.point_at, 1.0, tolerance)
    # Spread cells bound the source by themselves; pooled cells are credited with all that they lost.
    lines = [Line(slope, intercept + (0.0 if binary else cell_loss)) for slope, intercept in solver.lines]
    return Solution(points, cell_loss, largest_gap(points, lines), rigorous=binary)


class _Solver:
    """Finds a point for each beta, and collects the lines that bound the cells' curve."""

    def __init__(self, source: Source, cells: Source, tolerance: float, max_iter: int) -> None:
        self._cells = Blocks(cells)
        self._rows = self._cells if cells is source else Blocks(source)
        self._tolerance, self._max_iter = tolerance, max_iter
        binary = source.n_classes == 2
        self._search = LineSearch(self._cells) if binary else HillClimb(self._cells)
        self._rounds = 12 if binary or len(cells) <= 32 else ROUNDS
        self._label_entropy = float(entr(source.prior).sum())
        self._ladder = Ladder(self._cells.widen(cells.joint), 0.5 / tolerance, self._pass_through)
        self.lines: list[Line] = []

    def point_at(self, beta: float) -> Point:
        clusters, budget, lowest = self._ladder.start(beta), self._max_iter, inf
        for attempt in range(self._rounds):
            clusters, used = self._settle(clusters, beta, self._tolerance / 3**attempt, budget)
            budget -= used
            log_weight, tilt = _kernels.parameters(clusters, beta)
            _, _, log_z, value = _kernels.step(self._cells.rows, self._cells.mass, log_weight, tilt)
            peaks = self._search(log_z, beta, tilt)
            lowest = min(lowest, value + peaks.ceiling)
            wanted = beta * GAP * self._tolerance
            if lowest - value <= wanted or budget <= 0 or attempt == self._rounds - 1:
                break
            clusters = _with_peaks(clusters, peaks, wanted / 2)
        self._ladder.keep(beta, clusters)
        self.lines.append(Line(1 / beta, self._label_entropy + lowest / beta))
        return self._measure(Gibbs(log_weight, tilt), beta)

    def _pass_through(self, clusters: Floats, beta: float) -> Floats:
        return self._settle(clusters, beta, self._tolerance, min(4, self._max_iter))[0]

    def _settle(self, clusters: Floats, beta: float, tolerance: float, budget: int) -> tuple[Floats, int]:
        """Iterate with Nesterov momentum, restarted when it overshoots. Also returns the steps taken."""
        # Merging two clusters a divergence d apart costs about beta d^2 of relevance.
        radius = min(2 * sqrt(RAD * tolerance / beta), 0.25 / beta)
        trial, best, run = clusters, -inf, 0
        for used in range(1, budget + 1):
            log_weight, tilt = _kernels.parameters(trial, beta)
            new, squares, _, value = _kernels.step(self._cells.rows, self._cells.mass, log_weight, tilt)
            if value < best and run > 1:
                trial, run = clusters, 0
                continue
            settled = run > 1 and (value - best) * (used + 4) < STOP * beta * tolerance
            best, previous, clusters = value, clusters, new
            if settled or used % 4 == 1 or used == budget:
                previous = previous.copy()
                kept = _kernels.thin(clusters, previous, log_weight, squares, radius)
                if kept < len(clusters):
                    best, previous, clusters = -inf, previous[:kept], clusters[:kept]
            if settled:
                break
            trial = _kernels.extrapolate(clusters, previous, run / (run + 2))
            run += 1
        return clusters, used

    def _measure(self, encoder: Gibbs, beta: float) -> Point:
        """The point that the encoder attains on the source's own rows."""
        joint, _, _, value = _kernels.step(self._rows.rows, self._rows.mass, encoder.log_weight, encoder.tilt)
        weight = joint.sum(axis=1)
        entropy = float(entr(weight).sum())
        noise = value - (weight * encoder.log_weight).sum() - (joint * encoder.tilt).sum()  # H(T|X)
        relevance = entropy + self._label_entropy - entr(joint).sum()
        return Point(entropy - max(0.0, float(noise)), float(relevance), entropy, beta, encoder)


def _with_peaks(clusters: Floats, peaks: Peaks, least: float) -> Floats:
    """Add a light cluster wherever ln c exceeds `least`."""
    high = peaks.log_c > least
    centres = peaks.centres[high]
    weight = np.minimum(peaks.log_c[high], 0.2) / (len(clusters) + len(centres))
    return np.concatenate([clusters, centres * (weight / centres.sum(axis=1))[:, None]])
