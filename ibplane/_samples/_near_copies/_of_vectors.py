"""Near copies among vectors: clumps of rows that are far tighter than the rows around them allow by chance.

Single linkage proposes the clumps. Each is then measured against its own neighbours, so the search needs no
scale, and it works where the density of the rows varies.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from ibplane._samples._near_copies._families import are_clusters, beyond_chance, first_rows, linked
from ibplane._samples._near_copies._neighbours import distances, nearest_distances, short_links
from ibplane._threads import one_blas_thread
from ibplane._types import Floats, Longs

_SKETCH = 48  # random directions keep a distance to within about 1 / sqrt(2 * 48), a tenth
_NEIGHBOURS = 32
_FEWEST_NEIGHBOURS = 8
_LEAST_GAP = 2.5
_SIZES_TRIED = 3  # about so many nested clumps have each row, and each is a chance for a coincidence
_UNLIKE_SPREADS = 10  # a column this much wider than another hides it in a distance
_SAMPLED_ROWS, _TIE_ROWS = 1000, 10_000
_AMPLE_ENTRIES = 64  # rows do not agree by chance in more columns than this
_ROUNDS = 3  # of looking within clumps that were no families
_LARGEST = 1e60
_BLOCK = 1 << 20  # cells


def vector_families(values: Any) -> Longs:
    """A number for each of these distinct rows, dense or sparse, equal for near copies."""
    n = values.shape[0]
    if n <= _FEWEST_NEIGHBOURS:
        return np.arange(n)
    rng, values = np.random.default_rng(0), _within_range(values)
    with one_blas_thread():
        found = [_families(values, _sketch(values, weights, rng), rng) for weights in _weightings(values)]
    return linked(n, np.tile(np.arange(n), len(found)), np.concatenate(found))


def _within_range(values: Any) -> Any:
    """The rows in a unit, and with wild values cut, so that squares neither overflow nor vanish."""
    if values.dtype != np.float64 or 1 / _LARGEST < max(values.max(), -values.min()) < _LARGEST:
        return values
    values = values.copy()
    cells = values.data if scipy.sparse.issparse(values) else values
    if cells.any():
        with np.errstate(over="ignore"):
            cells /= np.quantile(np.abs(cells[cells != 0]), 0.5, method="lower")
        cells.clip(-_LARGEST, _LARGEST, out=cells)
    return values


def _weightings(values: Any) -> Iterator[Floats]:
    """The columns as they are, or each divided by its spread where those are unlike.

    Where under half are narrow, both are tried, since those may hold nothing but the copies' noise.
    """
    if scipy.sparse.issparse(values):
        yield np.ones(values.shape[1])
        return
    spreads = values[:: 1 + len(values) // _SAMPLED_ROWS].std(axis=0, dtype=np.float64)
    narrow = np.mean(_UNLIKE_SPREADS * spreads[spreads > 0] < spreads.max()) if spreads.any() else 0
    if narrow < 1 / 2:
        yield np.ones(values.shape[1])
    if narrow > 1 / 4:
        yield 1 / np.where(spreads > 0, spreads, np.inf)


def _sketch(values: Any, weights: Floats, rng: np.random.Generator) -> Floats:
    """The weighted rows in at most `_SKETCH` columns."""
    n, d = values.shape
    if scipy.sparse.issparse(values):  # only the columns in use need a direction
        used, columns = np.unique(values.indices, return_inverse=True)
        packed = scipy.sparse.csr_matrix((values.data, columns, values.indptr), (n, len(used)), np.float64)
        if len(used) <= _SKETCH:
            return packed.toarray()
        return np.column_stack([packed @ rng.standard_normal((len(used), 8)) for _ in range(_SKETCH // 8)])
    if d <= _SKETCH:
        return values * weights
    directions = np.linalg.qr(rng.standard_normal((d, _SKETCH)))[0] * weights[:, None]
    return np.vstack([block @ directions for block in np.array_split(values, 1 + n * d // _BLOCK)])


def _needed_gaps(sizes: Longs, n: int) -> Floats:
    """How many times further than its own rows a clump's nearest neighbour must be.

    The larger a clump, the likelier it is a true cluster, so the tighter it must be: ten times for a dozen
    rows, and a hundred times for a tenth of the data.
    """
    return np.maximum(_LEAST_GAP, np.minimum(sizes - 3, np.maximum(10, 1000 * sizes / n)))


class _Linkage:
    """The single-linkage tree. Nodes 0 to n - 1 are the rows, and each later node joins two earlier ones."""

    def __init__(self, points: Floats, rng: np.random.Generator) -> None:
        n = self.n = len(points)
        first, second = np.divmod(np.unique(np.dot((n, 1), short_links(points, rng))), n)
        lengths = distances(points, first, second) + np.finfo(float).tiny  # a length of 0 would be no link
        tree = scipy.sparse.csgraph.minimum_spanning_tree(
            scipy.sparse.csr_matrix((lengths, (first, second)), (n, n))
        ).tocoo()
        order = np.argsort(tree.data, kind="stable")
        parents, tops, sizes = list(range(2 * n - 1)), list(range(2 * n - 1)), [1] * n
        for node, ends in enumerate(zip(tree.row[order].tolist(), tree.col[order].tolist(), strict=True), n):
            sizes.append(0)
            for end in ends:
                while tops[end] != end:
                    tops[end] = tops[tops[end]]  # shortens the next climb
                    end = tops[end]
                parents[end] = tops[end] = node
                sizes[node] += sizes[end]
        self.parents, self.sizes = np.array(parents), np.array(sizes)
        self.heights = np.append(np.zeros(n), tree.data[order])

    def candidates(self) -> NDArray[np.bool_]:
        """The nodes whose link to the rest is much longer than any within them, but not the clusters."""
        outer, inner = self.heights[self.parents], np.where(self.sizes > 1, self.heights, np.inf)
        isolated, tight = outer > _LEAST_GAP * inner, outer > _needed_gaps(self.sizes, self.n) * inner
        for _ in range(_ROUNDS):
            nodes = np.unique(self.largest(isolated))
            nodes = nodes[nodes >= self.n]
            sizes = self.sizes[nodes]
            # Where most rows lie in loose clumps, the few tight ones are clusters like the others.
            loose = sizes[~tight[nodes]].sum() > self.n / 2
            if not len(clusters := nodes if loose else nodes[are_clusters(sizes, self.n)]):
                break
            isolated[clusters] = False
        return isolated & tight

    def largest(self, marked: NDArray[np.bool_]) -> Longs:
        """For each row, the largest marked node that holds it, or else itself."""
        best, above = np.where(marked, np.arange(len(marked)), -1), self.parents
        for _ in range(len(marked).bit_length()):  # each step looks twice as far up, at later nodes
            best, above = np.maximum(best, best[above]), above[above]
        return np.maximum(best[: self.n], np.arange(self.n))


def _families(values: Any, points: Floats, rng: np.random.Generator) -> Longs:
    """For each row, the first row of its family."""
    tree = _Linkage(points, rng)
    waiting, accepted = tree.candidates(), np.zeros(len(tree.sizes), bool)
    for _ in range(_ROUNDS):
        clumps = tree.largest(waiting | accepted)
        if not waiting[clumps].any():
            break
        heads = first_rows(clumps)
        accepted[clumps[_tight_heads(values, points, heads, rng)]] = True
        waiting[clumps] = False
    return first_rows(tree.largest(accepted))


def _tight_heads(values: Any, points: Floats, heads: Longs, rng: np.random.Generator) -> Longs:
    """The first rows of the clumps that are families. `heads` has the first row of each row's clump."""
    samples, sizes = np.unique(heads, return_counts=True)
    if len(samples) <= _FEWEST_NEIGHBOURS:
        return samples[:0]
    reaches, several = distances(points, np.arange(len(heads)), heads), sizes > 1
    order, ends, sizes = np.lexsort((reaches, heads)), np.cumsum(sizes)[several], sizes[several]
    middling, farthest = order[ends - (sizes + 1) // 2], order[ends - 1]
    around = nearest_distances(points[samples], several, min(_NEIGHBOURS, len(samples) - 1), rng)
    # Two wild rows can be far from all others without being close to each other.
    usual = np.median(distances(points, *rng.choice(samples, (2, _SAMPLED_ROWS))))
    tight = np.minimum(around[:, 0], usual) > _needed_gaps(sizes, len(heads)) * reaches[middling]
    middling, radii = middling[tight], np.maximum(reaches[farthest[tight]], np.finfo(float).tiny)
    chances = np.maximum(
        _SIZES_TRIED * _chance_of_gap(radii, sizes[tight], around[tight]),
        _chance_of_ties(values, samples, heads[middling], middling),
    )
    return heads[middling[beyond_chance(chances, len(samples))]]


def _chance_of_gap(radii: Floats, sizes: Longs, around: Floats) -> Floats:
    """The chance of so wide a gap around a clump, among rows that are scattered evenly in any dimension.

    With r_j the distance to the j-th neighbour, each j log(r_(j+1) / r_j) is then exponential with one mean.
    So one of them exceeds x times the sum of k others with probability (1 + x)^-k.
    """
    k, logs = around.shape[1] - 1, np.log(around)
    gaps = (sizes - 1) * (logs[:, 0] - np.log(radii)).clip(1e-9)
    others = ((sizes[:, None] + np.arange(k)) * np.diff(logs)).sum(axis=1)
    return (others / (others + gaps)) ** k


def _chance_of_ties(values: Any, samples: Longs, heads: Longs, members: Longs) -> Floats:
    """How many samples would be as close to a head as its member is, in every column at once, by chance.

    Rows of discrete values tie in many columns, which makes gaps that mean nothing. So this counts for pairs
    that tie somewhere, and is 0 for the others. A tie counts half, as such columns often repeat each other.
    """
    chances, some = np.zeros(len(heads)), samples[:: 1 + len(samples) // _TIE_ROWS]
    # Only cells that differ from their column's usual value are evidence.
    dense = not scipy.sparse.issparse(values)
    usual = (
        np.quantile(values[samples[:: 1 + len(samples) // 100]] * 1.0, 0.5, 0, method="lower") if dense else 0
    )
    counts = (values[heads] != usual).sum(axis=1)
    if not len(narrow := np.flatnonzero(np.ravel(counts) <= _AMPLE_ENTRIES)):
        return chances
    entries, pool = (
        scipy.sparse.coo_matrix(values[rows] - usual, dtype=float) for rows in (heads[narrow], some)
    )
    steps = np.abs(np.ravel((values[members[narrow]] - usual)[entries.row, entries.col]) - entries.data)
    ordered = np.sort(pool.col + 1j * pool.data)  # by column, then by value
    low, high = (entries.col + 1j * (entries.data + sign * steps) for sign in (-1, 1))
    close = np.searchsorted(ordered, high, "right") - np.searchsorted(ordered, low, "left")
    logs = np.log(close.clip(1) / len(some)) * np.where(steps == 0, 0.5, steps < np.abs(entries.data))
    tied = np.bincount(entries.row, steps == 0, len(narrow)) > 0
    chances[narrow] = tied * len(samples) * np.exp(np.bincount(entries.row, logs, len(narrow)))
    return chances
