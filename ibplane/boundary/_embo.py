"""The adapter for embo (GPL-3.0-or-later), and the only module that imports it.

It calls `InformationBottleneck.beta_iter`, which solves for one beta and opens no process pool.
"""

from math import log
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ibplane._types import Floats
from ibplane.boundary._cells import partition
from ibplane.boundary._curve import Point, Solution, trace
from ibplane.boundary._encoders import by_cell
from ibplane.boundary._ladder import Coarsenings, Ladder, blurred
from ibplane.boundary._settings import Settings
from ibplane.boundary._source import MAX_ENTRIES, Source

_NATS_PER_BIT = log(2)
_CHEAP = 20_000  # cells^2 * classes, which is the cost of one of embo's iterations


def solve(source: Source, settings: Settings) -> Solution:
    """Trace the curve with embo, at the values of beta that the curve's shape asks for."""
    labels = partition(source, settings.cells_for(source, most=128 + source.n_classes))
    cells = source.pooled(labels)
    cell_loss = source.loss_in(cells)
    cheap = len(cells) ** 2 * cells.n_classes < _CHEAP
    tolerance = settings.tolerance_for(source, cell_loss, bits=1e-3 if cheap else 4e-3)
    embo = _Embo(cells, settings, tolerance)
    ladder = Ladder(cells.joint)
    coarsenings = Coarsenings(cells) if settings.alpha < 1 else None

    def best_at(beta: float) -> Point | None:
        warm = [ladder.start(beta), *map(cells.clusters, coarsenings.best(beta) if coarsenings else [])]
        # embo's random start swamps rare classes, so with many rows it is not worth its cost.
        starts = [*(blurred(start, 0.01) for start in warm), *([None, None] if cheap else [])]
        runs = [run for start in starts if (run := embo.run(beta, start))]
        if not runs:
            return None
        points = [(Point(*run[:3], beta, by_cell(labels, run[3])), run[3]) for run in runs]
        best, table = min(points, key=lambda pair: pair[0].lagrangian(settings.alpha))
        ladder.keep(beta, cells.clusters(table))
        return best

    return Solution(trace(source, best_at, settings.alpha, tolerance), cell_loss)


def _import_embo() -> ModuleType:
    with np.errstate():  # the import calls np.seterr; leaving the block undoes that
        import embo.core
    return embo.core


def _rebound(function: Any, **names: Any) -> Any:
    """The same function, seeing other values for some global names. Its module is left as it is."""
    namespace = {**function.__globals__, **names}
    return FunctionType(function.__code__, namespace, argdefs=function.__defaults__)


class _PrivateNumpy:
    """NumPy with a generator of its own: seeding the global one would race with other threads."""

    def __init__(self) -> None:
        generator = np.random.default_rng(0)
        self.random = SimpleNamespace(rand=lambda *shape: generator.random(shape))

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


class _Embo:
    """embo's solver for one source, with private random numbers, warm starts, and its encoder kept."""

    def __init__(self, cells: Source, settings: Settings, tolerance: float) -> None:
        self._core = core = _import_embo()
        self._cells, self._settings, self._tolerance = cells, settings, tolerance
        self._start: Source | None = None
        self._table = np.empty((0, 0))
        self._beta_iter = _rebound(
            core.InformationBottleneck.beta_iter.__func__, np=_PrivateNumpy(), p_mx_c=self._update
        )
        self._shifted_update = _rebound(core.p_mx_c, elementwise_l=self._shifted_scores)

    def run(self, beta: float, start: Floats | None) -> tuple[float, float, float, Floats] | None:
        """I(X;T), I(Y;T) and H(T) in nats, and p(t|x), from clusters p(t, y) or from a random start."""
        cells, settings = self._cells, self._settings
        if len(cells) ** 2 * cells.n_classes > MAX_ENTRIES:
            raise ValueError(
                f"embo needs several GiB for {len(cells):,} cells and {cells.n_classes:,} classes; "
                "use solver='native' or a smaller max_cells"
            )
        self._start = None if start is None else Source.from_joint(start[start.any(axis=1)])
        with np.errstate(all="ignore"):
            *bits, _ = self._beta_iter(
                None,
                settings.alpha,
                beta * _NATS_PER_BIT,  # embo multiplies beta by a divergence in bits
                cells.mass,
                cells.prior,
                cells.posterior.T,
                len(self._start or cells),
                restarts=1,
                iterations=settings.max_iter,
                rtol=0.0,
                atol=beta * self._tolerance / 100,
            )
        if not np.isfinite(bits).all():
            return None
        complexity, relevance, entropy = (float(value) * _NATS_PER_BIT for value in bits)
        return complexity, relevance, entropy, self._table[self._table.any(axis=1)].T

    def _update(self, pm: Floats, px: Floats, pyx: Floats, pym: Floats, *rest: float) -> tuple[Floats, Any]:
        """embo's update of p(t|x), wrapped because `beta_iter` takes no start and returns no encoder."""
        if self._start is not None:
            pm, pym, self._start = self._start.mass, self._start.posterior.T, None
        self._table, normaliser = self._core.p_mx_c(pm, px, pyx, pym, *rest)
        if np.min(normaliser) < 1e-290:
            # At large beta or small alpha all of a row's weights underflow. Shifting their logarithms
            # leaves p(t|x) the same; the normaliser is read only by embo's test of convergence.
            self._table, normaliser = self._shifted_update(pm, px, pyx, pym, *rest)
        return self._table, normaliser

    def _shifted_scores(self, *arguments: Any) -> Floats:
        scores = self._core.elementwise_l(*arguments)
        return scores - scores.max(axis=0)
