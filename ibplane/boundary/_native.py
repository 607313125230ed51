"""The native solver of the standard bottleneck. Nats.

Searching for good clusters takes many steps, so a large table is first reduced to cells: groups of rows with
similar p(y|x). The clusters found among the cells then encode the real rows, and that encoder is measured.
So cells can lower the curve, but every point on it is attained. This module chooses how many cells to use.
"""

from math import log

from ibplane._threads import one_blas_thread
from ibplane.boundary._annealing import Annealer
from ibplane.boundary._cells import by_class, by_interval, partition, spread
from ibplane.boundary._certificate import HillClimb, LineSearch
from ibplane.boundary._curve import Line, Point, Solution, largest_gap, trace
from ibplane.boundary._encoders import by_cell
from ibplane.boundary._rows import RowSteps
from ibplane.boundary._settings import Settings
from ibplane.boundary._source import Indices, Source

# These trade time for height of the curve. Whatever they lose is part of the reported bound.
_FEW_ROWS = 32  # a table of no more rows is cheap enough for the finest tolerance
_FEW_CLASSES = 32  # with more classes, a few hundred cells always lose too much of I(X;Y)
_SMALL_LOSS = 0.02 * log(2)  # of I(X;Y); a few hundred cells will do if they lose no more
_MOST_ROWS, _MOST_ENTRIES = 16_384, 1_500_000  # the largest table that is searched without cells
_CELL_ENTRIES = 600_000  # cells * classes, for a table larger than that
_FINE_WORK = 450_000_000  # cells * rows * classes; the default tolerance grows with work beyond this
_REFIT_WORK = 1_000_000  # rows * (classes + 30); up to this, clusters take one more step on the rows


def solve(source: Source, settings: Settings) -> Solution:
    with one_blas_thread():
        return (_two_classes if source.n_classes == 2 else _more_classes)(source, settings)


def _two_classes(source: Source, settings: Settings) -> Solution:
    """Search on a grid of p(y|x), and measure on the rows, pooled into narrow intervals of p(y|x).

    The grid's curve is nowhere below that of the rows (see `spread`), so a bound on it holds for them too.
    """
    n_cells = settings.max_cells or 192
    cells, labels = RowSteps(spread(source, n_cells)), by_interval(source, max(4 * n_cells, 768))
    intervals, cell_loss = RowSteps(source.pooled(labels)), source.loss_in(cells.source)
    tolerance = settings.tolerance_for(source, cell_loss, bits=7e-5)
    annealer = Annealer(cells, LineSearch(cells), tolerance, settings.max_iter, exhaustive=True)

    def point_at(beta: float) -> Point:
        point = intervals.point(intervals.step(annealer.solve(beta).clusters, beta), beta)
        return point._replace(encoder=by_cell(labels, point.encoder))

    points = trace(source, point_at, 1.0, tolerance)
    return Solution(points, cell_loss, max(largest_gap(points, annealer.lines), cell_loss), rigorous=True)


def _more_classes(source: Source, settings: Settings) -> Solution:
    """Search among the rows or among pooled cells, and measure on the rows."""
    from ibplane.boundary._blocks import BlockSteps  # only now is numba needed

    labels, bits = _cells_of(source, settings), 7e-5 if len(source) <= _FEW_ROWS else 5e-4
    finest = settings.tolerance_for(source, 0.0, bits=bits)
    rows = cells = BlockSteps(source, finest, labels)
    if labels is not None:
        # Improve the cells by k-means in KL divergence, which is what a step does at a very large beta.
        table, beta = source.pooled(labels).joint, 1e4 / max(source.information, 1e-5)
        links = rows.link(table, beta, 1.0)
        for _ in range(2):
            table = rows.step(table, beta, links).clusters
        cells = BlockSteps(Source.from_joint(table[table.any(axis=1)]), finest)
    cell_loss, work = source.loss_in(cells.source), len(cells.source) * source.posterior.size
    tolerance = settings.tolerance_for(source, cell_loss, bits=bits, times=max(1.0, work / _FINE_WORK))
    # Adding every missing cluster gains less than cells lose, and among many rows it would never end.
    exhaustive = labels is None and len(source) <= 512
    annealer = Annealer(cells, HillClimb(cells), tolerance, settings.max_iter, exhaustive=exhaustive)
    refits = int(len(source) * (source.n_classes + 30) <= _REFIT_WORK)

    def point_at(beta: float) -> Point:
        step = annealer.solve(beta)
        if labels is None:
            return rows.point(step, beta)
        return rows.measure(step.clusters, beta, beta * tolerance, refits)

    points = trace(source, point_at, 1.0, tolerance)
    margin = cell_loss + tolerance / 10  # the search for missing clusters stops a little short of each peak
    lines = [Line(slope, intercept + margin) for slope, intercept in annealer.lines]
    return Solution(points, cell_loss, max(largest_gap(points, lines), cell_loss))


def _cells_of(source: Source, settings: Settings) -> Indices | None:
    """Each row's cell, or None to search among the rows themselves.

    The first choice is 512 cells, if they lose little. The second is no cells, and the last is many.
    """

    def labels(n_cells: int) -> Indices | None:
        if len(source) <= n_cells:
            return None
        return partition(source, n_cells, None if few_classes else by_class(source, n_cells))

    few_classes = source.n_classes <= _FEW_CLASSES
    if settings.max_cells or len(source) <= 1024:
        return labels(settings.max_cells or 1024)
    if few_classes and source.loss_in(source.pooled(few := partition(source, 512))) <= _SMALL_LOSS:
        return few
    if len(source) <= _MOST_ROWS and source.posterior.size <= _MOST_ENTRIES:
        return None
    return labels(min(max(_CELL_ENTRIES // source.n_classes, 1024), 2048))
