"""The native solver of the standard bottleneck: which cells to search, and how to measure. Nats."""

from math import log

from ibplane._threads import one_blas_thread
from ibplane.boundary._annealing import Annealer
from ibplane.boundary._cells import by_class, by_interval, partition, spread
from ibplane.boundary._certificate import HillClimb, LineSearch
from ibplane.boundary._curve import Line, Point, Solution, largest_gap, trace
from ibplane.boundary._encoders import OfCells
from ibplane.boundary._rows import Rows
from ibplane.boundary._settings import Settings
from ibplane.boundary._source import Indices, Source

_FEW_ROWS = 32  # so few that the finest work is cheap
_FEW_CLASSES = 32  # with more, a few hundred cells never hold the rows
_SMALL_LOSS = 0.02 * log(2)
_MOST_ROWS, _MOST_ENTRIES = 16_384, 1_500_000  # of a table that is searched without cells
_CELL_ENTRIES = 600_000  # cells * classes, for a larger one
_FINE_WORK = 450_000_000  # cells * rows * classes; the default tolerance grows with work beyond this
_REFIT_WORK = 1_000_000  # rows * (classes + 30); a refit doubles the cost of measuring, and gains little


def solve(source: Source, settings: Settings) -> Solution:
    with one_blas_thread():
        return (_two_classes if source.n_classes == 2 else _more_classes)(source, settings)


def _two_classes(source: Source, settings: Settings) -> Solution:
    """Search among spread cells, whose lines hold for the rows too, and measure on narrow intervals."""
    n_cells = settings.max_cells or 192
    cells, labels = Rows(spread(source, n_cells)), by_interval(source, max(4 * n_cells, 768))
    intervals, cell_loss = Rows(source.pooled(labels)), source.loss_in(cells.source)
    tolerance = settings.tolerance_for(source, cell_loss, bits=7e-5)
    annealer = Annealer(cells, LineSearch(cells), tolerance, settings.max_iter, patient=True)

    def point_at(beta: float) -> Point:
        point = intervals.point(intervals.step(annealer.solve(beta).clusters, beta), beta)
        return point._replace(encoder=OfCells(labels, point.encoder))

    points = trace(source, point_at, 1.0, tolerance)
    return Solution(points, cell_loss, max(largest_gap(points, annealer.lines), cell_loss), rigorous=True)


def _more_classes(source: Source, settings: Settings) -> Solution:
    """Search among the rows or among pooled cells, and measure on the rows."""
    from ibplane.boundary._blocks import Blocks  # only now is numba needed

    labels, bits = _cells_of(source, settings), 7e-5 if len(source) <= _FEW_ROWS else 5e-4
    finest = settings.tolerance_for(source, 0.0, bits=bits)
    rows = cells = Blocks(source, finest, labels)
    if labels is not None:
        table, beta = source.pooled(labels).joint, 1e4 / max(source.information, 1e-5)  # nearly hard
        links = rows.link(table, beta, 1.0)
        for _ in range(2):  # k-means in KL divergence
            table = rows.step(table, beta, links).clusters
        cells = Blocks(Source.from_joint(table[table.any(axis=1)]), finest)
    cell_loss, work = source.loss_in(cells.source), len(cells.source) * source.posterior.size
    tolerance = settings.tolerance_for(source, cell_loss, bits=bits, times=max(1.0, work / _FINE_WORK))
    # Cells lose more than patience gains, and among many rows there is always one more cluster to add.
    patient = labels is None and len(source) <= 512
    annealer = Annealer(cells, HillClimb(cells), tolerance, settings.max_iter, patient=patient)
    refits = int(len(source) * (source.n_classes + 30) <= _REFIT_WORK)

    def point_at(beta: float) -> Point:
        step = annealer.solve(beta)
        if labels is None:
            return rows.point(step, beta)
        return rows.measure(step.clusters, beta, beta * tolerance, refits)

    points = trace(source, point_at, 1.0, tolerance)
    margin = cell_loss + tolerance / 10  # ascent stops a little short of each peak
    lines = [Line(slope, intercept + margin) for slope, intercept in annealer.lines]
    return Solution(points, cell_loss, max(largest_gap(points, lines), cell_loss))


def _cells_of(source: Source, settings: Settings) -> Indices | None:
    """Each row's cell: few cells if they lose little, else none if the rows are affordable, else many."""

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
