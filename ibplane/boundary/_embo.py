"""The adapter for embo (GPL-3.0-or-later), and the only module that imports it.

It calls `InformationBottleneck.beta_iter`, which solves for one beta and opens no process pool.
"""

from math import log
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ibplane.boundary._cells import partition
from ibplane.boundary._curve import Point, Solution, trace
from ibplane.boundary._encoders import ByCell
from ibplane.boundary._settings import Settings
from ibplane.boundary._source import Floats, Source

_NATS_PER_BIT = log(2)


def solve(source: Source, settings: Settings) -> Solution:
    """Trace the curve with embo, at the values of beta that the curve's shape asks for."""
    labels = partition(source, settings.cells_for(source, work=250_000, most=256))
    cells = source.pooled(labels)
    cell_loss = max(0.0, source.information - cells.information) if len(cells) < len(source) else 0.0
    tolerance = settings.tolerance_for(source, cell_loss, bits=1e-3)
    embo = _Embo(cells, settings, tolerance)
    restarts = 3 if len(cells) ** 2 * cells.n_classes < 5000 else 1

    def best_at(beta: float) -> Point | None:
        runs = [run for _ in range(restarts) if (run := embo.run(beta))]
        points = [Point(*run[:3], beta, ByCell(labels, run[3])) for run in runs]
        return min(points, key=lambda point: point.lagrangian(settings.alpha), default=None)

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
    """embo's solver for one source, with private random numbers and with its encoder kept."""

    def __init__(self, cells: Source, settings: Settings, tolerance: float) -> None:
        self._core = _import_embo()
        self._cells, self._settings, self._tolerance = cells, settings, tolerance
        self._table = np.empty((0, 0))
        self._beta_iter = _rebound(
            self._core.InformationBottleneck.beta_iter.__func__, np=_PrivateNumpy(), p_mx_c=self._update
        )

    def _update(self, *arguments: Any) -> tuple[Floats, Floats]:
        """embo's update of p(t|x), which `beta_iter` does not return."""
        self._table, normaliser = self._core.p_mx_c(*arguments)
        if np.isnan(self._table).any():
            # At large beta or small alpha a row's weights all underflow. Shifting their logarithms
            # leaves p(t|x) the same; the normaliser is read only by embo's test of convergence.
            self._table, normaliser = _rebound(self._core.p_mx_c, elementwise_l=self._shifted)(*arguments)
        return self._table, normaliser

    def _shifted(self, *arguments: Any) -> Floats:
        scores = self._core.elementwise_l(*arguments)
        return scores - scores.max(axis=0)

    def run(self, beta: float) -> tuple[float, float, float, Floats] | None:
        """I(X;T), I(Y;T) and H(T) in nats, and p(t|x), from one random start."""
        cells, settings = self._cells, self._settings
        with np.errstate(all="ignore"):
            *bits, _ = self._beta_iter(
                None,
                settings.alpha,
                beta * _NATS_PER_BIT,  # embo multiplies beta by a divergence in bits
                cells.mass,
                cells.prior,
                cells.posterior.T,
                len(cells),
                restarts=1,
                iterations=settings.max_iter,
                rtol=0.0,
                atol=beta * self._tolerance / 100,
            )
        if not np.isfinite(bits).all():
            return None
        complexity, relevance, entropy = (float(value) * _NATS_PER_BIT for value in bits)
        return complexity, relevance, entropy, self._table[self._table.any(axis=1)].T
