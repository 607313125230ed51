"""Approximate nearest neighbours in time n log n, by random projection trees."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Floats, Longs

_TREES = 4  # one tree parts about a tenth of the pairs that are ten times closer than usual
_SMALL_LEAF, _LARGE_LEAF = 64, 1024  # rows, which are compared in all pairs
_BLOCK = 1 << 15  # pairs


def distances(points: Floats, first: Longs, second: Longs) -> Floats:
    """Between pairs of rows, from their differences, which keeps tiny distances exact."""
    found = np.empty(len(first))
    for start in range(0, len(first), _BLOCK):
        block = slice(start, start + _BLOCK)
        steps = points[first[block]] - points[second[block]]
        found[block] = np.sqrt(np.einsum("nd,nd->n", steps, steps))
    return found


def _leaves(points: Floats, most: int, rng: np.random.Generator) -> Iterator[Longs]:
    """The rows, halved along random directions until each part has at most `most`."""
    depth = max(int(np.ceil(np.log2(len(points) / most))), 0)
    # Directions between rows follow the data's spread. The cut moves, so that trees differ in one column too.
    ends = rng.integers(len(points), size=(2, depth + 2))
    heights = (points[ends[0]] - points[ends[1]]) @ points.T
    waiting = [(np.arange(len(points)), 0)]
    while waiting:
        rows, level = waiting.pop()
        if len(rows) <= most:
            yield rows
            continue
        cut = int(len(rows) * rng.uniform(0.4, 0.6))
        rows = rows[np.argpartition(heights[level % len(heights), rows], cut)]
        waiting += [(rows[:cut], level + 1), (rows[cut:], level + 1)]


def _squares(leaf: Floats, queries: Longs) -> Floats:
    """Squared distances from some of a leaf's rows to the others, less a constant for each query."""
    leaf = leaf - leaf[0]
    squares = np.einsum("nd,nd->n", leaf, leaf) - 2 * leaf[queries] @ leaf.T
    squares[np.arange(len(queries)), queries] = np.inf
    return squares


def short_links(points: Floats, rng: np.random.Generator) -> tuple[Longs, Longs]:
    """Pairs of rows that connect all the rows, and that connect any tight clump of them within itself.

    In each leaf, a row is linked to its nearest earlier row. The first of a clump so links it to the rest.
    """
    first, second = [], []
    later = np.triu(np.full((_SMALL_LEAF, _SMALL_LEAF), np.inf))
    for _ in range(_TREES):
        previous = None
        for rows in _leaves(points, _SMALL_LEAF, rng):
            size = len(rows)
            nearest = rows[(_squares(points[rows], np.arange(size)) + later[:size, :size]).argmin(axis=1)]
            nearest[0] = rows[0] if previous is None else previous
            first.append(rows)
            second.append(nearest)
            previous = rows[0]
    return np.concatenate(first), np.concatenate(second)


def nearest_distances(points: Floats, asked: NDArray[np.bool_], k: int, rng: np.random.Generator) -> Floats:
    """For each row that is asked for, the rising distances to about its k nearest others.

    Of several trees, the one that finds the nearest neighbour gives them all.
    """
    found, place = np.full((asked.sum(), k), np.inf), np.cumsum(asked) - 1
    for _ in range(_TREES if len(points) > _LARGE_LEAF else 1):
        for rows in _leaves(points, _LARGE_LEAF, rng):
            queries = np.flatnonzero(asked[rows])
            leaf, places = points[rows], place[rows[queries]]
            squares = np.sort(np.partition(_squares(leaf, queries), k - 1)[:, :k])
            squares += np.square(leaf[queries] - leaf[0]).sum(axis=1, keepdims=True)
            nearest = np.sqrt(squares.clip(0))
            better = nearest[:, 0] < found[places, 0]
            found[places[better]] = nearest[better]
    return found
