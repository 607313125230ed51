"""The native solver for alpha < 1: the deterministic and generalised bottleneck. Nats.

It minimises H(T) - alpha H(T|X) - beta I(Y;T). That is not convex in the clusters' weights, so the
fixed-point updates stall in local minima, and merging clusters or moving rows gets them out.
"""

from math import inf

import numpy as np
from scipy.special import entr, softmax

from ibplane._types import Floats
from ibplane.boundary._cells import partition
from ibplane.boundary._curve import Point, Solution, trace
from ibplane.boundary._encoders import by_cell
from ibplane.boundary._ladder import Coarsenings, Ladder
from ibplane.boundary._settings import Settings
from ibplane.boundary._source import Source

_PARTNERS = 8
_FEW_ROWS = 64  # with more, rows are light and single moves gain little


def solve(source: Source, settings: Settings) -> Solution:
    labels = partition(source, settings.cells_for(source, most=256))
    cells = source.pooled(labels)
    cell_loss = source.loss_in(cells)
    tolerance = settings.tolerance_for(source, cell_loss, bits=5e-4)

    def relax(table: Floats, beta: float) -> Floats:
        return _descend(cells, table, beta, settings, tolerance)

    def point_at(beta: float) -> Point:
        tables = [relax(start, beta) for start in (ladder.start(beta), *coarsenings.best(beta))]
        table = min(tables, key=lambda table: _objective(cells, table, beta, settings.alpha))
        ladder.keep(beta, table)
        return Point(*_measure(cells, table), beta, by_cell(labels, table))

    coarsenings = Coarsenings(cells)
    ladder = Ladder(np.eye(len(cells)), 0.5 / tolerance, relax)
    return Solution(trace(source, point_at, settings.alpha, tolerance), cell_loss)


def _measure(cells: Source, table: Floats) -> tuple[float, float, float]:
    """I(X;T), I(Y;T) and H(T)."""
    clusters = Source.from_joint(cells.clusters(table))
    noise = float((cells.mass * entr(table).sum(axis=1)).sum())
    return clusters.entropy - noise, clusters.information, clusters.entropy


def _objective(cells: Source, table: Floats, beta: float, alpha: float) -> float:
    complexity, relevance, entropy = _measure(cells, table)
    return alpha * complexity + (1 - alpha) * entropy - beta * relevance


def _descend(cells: Source, table: Floats, beta: float, settings: Settings, tolerance: float) -> Floats:
    """Merge, update and move in turn until nothing lowers the objective."""
    alpha, lowest = settings.alpha, inf
    for _ in range(settings.max_iter):
        table = _update(cells, _merge(cells, table, beta, alpha), beta, alpha)
        objective = _objective(cells, table, beta, alpha)
        if lowest - objective < beta * tolerance / 100:
            moved = _move(cells, table, beta) if len(cells) <= _FEW_ROWS else table
            if _objective(cells, moved, beta, alpha) > objective - beta * tolerance / 100:
                break
            table = moved
        lowest = objective
    return table


def _update(cells: Source, table: Floats, beta: float, alpha: float) -> Floats:
    """p(t|x) proportional to [q_t exp(-beta KL(p_x || r_t))] ** (1 / alpha), without unused codes."""
    clusters = Source.from_joint(cells.clusters(table))
    tilt = beta * np.log(np.maximum(clusters.posterior, 1e-300))
    scores = np.log(clusters.mass) + np.einsum("xy,ty->xt", cells.posterior, tilt)
    if alpha > 1e-100:
        table = softmax(scores / alpha, axis=1)
    else:
        table = np.eye(len(clusters))[scores.argmax(axis=1)]
    return table[:, table.max(axis=0) > 1e-14]


def _move(cells: Source, table: Floats, beta: float) -> Floats:
    """Harden the encoder, and make the best move of one row to a near cluster or to a new one.

    The updates miss these moves: they overlook how a heavy row shifts the clusters it leaves and joins.
    """
    home = table.argmax(axis=1)
    codes = np.eye(table.shape[1] + 1)
    clusters, rows = cells.clusters(codes[home]), cells.joint
    near = np.argsort(-np.einsum("xy,ty->xt", np.sqrt(rows), _roots(clusters)), axis=1, kind="stable")
    near = np.column_stack([near[:, :_PARTNERS], np.full(len(home), len(codes) - 1)])

    def cost(joint: Floats) -> Floats:
        return (1 - beta) * entr(joint.sum(axis=-1)) + beta * entr(joint).sum(axis=-1)

    leave = cost((clusters[home] - rows).clip(min=0)) - cost(clusters)[home]
    change = leave[:, None] + cost(clusters[near] + rows[:, None]) - cost(clusters)[near]
    change[near == home[:, None]] = 0.0
    row, choice = np.unravel_index(change.argmin(), change.shape)
    home[row] = near[row, choice]
    return codes[home][:, np.unique(home)]


def _roots(clusters: Floats) -> Floats:
    """Square roots of the centres: the larger their dot product, the nearer two clusters are."""
    return np.sqrt(clusters / clusters.sum(axis=1, keepdims=True).clip(min=1e-300))


def _merge(cells: Source, table: Floats, beta: float, alpha: float) -> Floats:
    """Merge the pairs of clusters that gain from it and are each other's best partner."""
    clusters = cells.clusters(table)
    weight, own = clusters.sum(axis=1), np.arange(len(clusters))
    roots = _roots(clusters)
    near = np.argsort(-np.einsum("sy,ty->st", roots, roots), axis=1, kind="stable")[:, : _PARTNERS + 1]

    def fall(masses: Floats) -> Floats:
        """How much the entropy of a table over (t, anything) falls when t and its partner merge."""
        apart = entr(masses).sum(axis=1)
        return apart[:, None] + apart[near] - entr(masses[:, None] + masses[near]).sum(axis=2)

    # The objective is (1 - beta) H(T) + beta H(T,Y) - alpha H(T,X), plus a constant.
    gain = (1 - beta) * fall(weight[:, None]) + beta * fall(clusters)
    if alpha > 0:
        gain -= alpha * fall(table.T * cells.mass)
    gains = np.zeros((len(own), len(own)))
    gains[own[:, None], near] = gain
    np.fill_diagonal(gains, 0.0)
    gains = np.maximum(gains, gains.T)
    partner = gains.argmax(axis=1)
    leaving = own[(gains[own, partner] > 0) & (partner[partner] == own) & (partner < own)]
    merged = table.copy()
    merged[:, partner[leaving]] += table[:, leaving]
    return np.delete(merged, leaving, axis=1)
