"""The native solver of the standard bottleneck. All quantities are in nats.

At each beta the solver looks for clusters: the values of T, each with its weight p(t) and its p(y|t). That
takes many passes over the table. So a large table is first reduced to cells, which are groups of rows with
similar p(y|x). The clusters are found among the cells, and are then used to encode the real rows. Cells can
therefore lower the curve, but a real encoder attains every point on it.

This module decides how many cells to use. `_annealing` finds the clusters, and `_curve` chooses the betas.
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

# These constants trade time against the height of the curve. Whatever they lose is in the reported bound.
# The default tolerances: of a table that is quick to solve, and of others.
_FINE_BITS, _USUAL_BITS = 7e-5, 5e-4
_FEW_ROWS = 32  # a table with no more rows is quick to solve, as one of two classes always is
_TWO_CLASS_CELLS = 192  # p(y|x) is then one number, so few cells cover it closely
_INTERVALS_PER_CELL = 4  # the encoder is measured on a finer grid than it was found on
_FEW_CELLS, _SOME_CELLS, _MANY_CELLS = 512, 1024, 2048
_FEW_CLASSES = 32  # with more classes, _FEW_CELLS always lose too much of I(X;Y)
_SMALL_LOSS = 0.02 * log(2)  # _FEW_CELLS are enough if they lose no more of I(X;Y) than this
_MOST_ROWS, _MOST_ENTRIES = 16_384, 1_500_000  # the largest table that is searched without cells
_CELL_ENTRIES = 600_000  # a larger table is reduced to about this many cells * classes
_COSTLY_WORK = 450_000_000  # where cells * rows * classes passes this, the tolerance grows in proportion
_REFIT_WORK = 1_000_000  # up to this many rows * (classes + 30), clusters are fitted once more, on the rows


def solve(source: Source, settings: Settings) -> Solution:
    with one_blas_thread():
        return (_two_classes if source.n_classes == 2 else _more_classes)(source, settings)


def _two_classes(source: Source, settings: Settings) -> Solution:
    """Search on a grid of p(y|x). Measure on the rows, after pooling them into narrow intervals of p(y|x).

    The grid's curve is nowhere below that of the rows (see `spread`), so a bound on it holds for them too.
    """
    n_cells = settings.max_cells or _TWO_CLASS_CELLS
    interval_of_row = by_interval(source, _INTERVALS_PER_CELL * max(n_cells, _TWO_CLASS_CELLS))
    cells, intervals = RowSteps(spread(source, n_cells)), RowSteps(source.pooled(interval_of_row))
    cell_loss = source.loss_in(cells.source)
    tolerance = settings.tolerance_for(source, cell_loss, bits=_FINE_BITS)
    annealer = Annealer(cells, LineSearch(cells), tolerance, settings.max_iter, exhaustive=True)

    def point_at(beta: float) -> Point:
        point = intervals.point(intervals.step(annealer.solve(beta).clusters, beta), beta)
        return point._replace(encoder=by_cell(interval_of_row, point.encoder))

    points = trace(source, point_at, 1.0, tolerance)
    return Solution(points, cell_loss, max(largest_gap(points, annealer.lines), cell_loss), rigorous=True)


def _more_classes(source: Source, settings: Settings) -> Solution:
    """Search among the rows themselves or among cells. Measure on the rows."""
    from ibplane.boundary._blocks import BlockSteps  # it loads numba, which two classes do not need

    cell_of_row, bits = _cells_of(source, settings), _FINE_BITS if len(source) <= _FEW_ROWS else _USUAL_BITS
    finest_tolerance = settings.tolerance_for(source, 0.0, bits=bits)
    rows = cells = BlockSteps(source, finest_tolerance, cell_of_row)
    if cell_of_row is not None:
        # At a very large beta, a step moves each row to its nearest cell. Two such steps improve the cells.
        table, beta = source.pooled(cell_of_row).joint, 1e4 / max(source.information, 1e-5)
        links = rows.link(table, beta, 1.0)
        for _ in range(2):
            table = rows.step(table, beta, links).clusters
        cells = BlockSteps(Source.from_joint(table[table.any(axis=1)]), finest_tolerance)
    cell_loss, work = source.loss_in(cells.source), len(cells.source) * source.posterior.size
    tolerance = settings.tolerance_for(source, cell_loss, bits=bits, times=max(1.0, work / _COSTLY_WORK))
    # Only a small table gets every missing cluster. With cells that would gain less than the cells lose,
    # and among many rows there is always one more to add.
    exhaustive = cell_of_row is None and len(source) <= _FEW_CELLS
    annealer = Annealer(cells, HillClimb(cells), tolerance, settings.max_iter, exhaustive=exhaustive)
    refits = int(len(source) * (source.n_classes + 30) <= _REFIT_WORK)

    def point_at(beta: float) -> Point:
        step = annealer.solve(beta)
        if cell_of_row is None:
            return rows.point(step, beta)
        return rows.measure(step.clusters, beta, beta * tolerance, refits)

    points = trace(source, point_at, 1.0, tolerance)
    # The annealer's lines lie above the curve of the cells. They are raised by what the cells lose, and by a
    # little more, since the search for a missing cluster stops just short of the best one.
    margin = cell_loss + tolerance / 10
    lines = [Line(slope, intercept + margin) for slope, intercept in annealer.lines]
    return Solution(points, cell_loss, max(largest_gap(points, lines), cell_loss))


def _cells_of(source: Source, settings: Settings) -> Indices | None:
    """Each row's cell, or None to search among the rows themselves.

    A few cells are the fastest, and are used if they lose little. Otherwise the rows themselves are used,
    unless the table is too large for that. Then it gets as many cells as time allows.
    """

    def reduced_to(n_cells: int) -> Indices | None:
        if len(source) <= n_cells:
            return None
        return partition(source, n_cells, None if few_classes else by_class(source, n_cells))

    few_classes = source.n_classes <= _FEW_CLASSES
    if settings.max_cells or len(source) <= _SOME_CELLS:
        return reduced_to(settings.max_cells or _SOME_CELLS)
    if few_classes and source.loss_in(source.pooled(few := partition(source, _FEW_CELLS))) <= _SMALL_LOSS:
        return few
    if len(source) <= _MOST_ROWS and source.posterior.size <= _MOST_ENTRIES:
        return None
    return reduced_to(min(max(_CELL_ENTRIES // source.n_classes, _SOME_CELLS), _MANY_CELLS))
