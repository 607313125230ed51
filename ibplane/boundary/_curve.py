"""The geometry of a concave curve that is known through its tangents. Nats."""

from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import ceil, inf, sqrt
from typing import NamedTuple

import numpy as np

from ibplane.boundary._encoders import Encoder, in_turn
from ibplane.boundary._source import Source

_MAX_POINTS = 2000


class Point(NamedTuple):
    """What one encoder attains."""

    complexity: float
    relevance: float
    entropy: float
    beta: float
    encoder: Encoder

    def cost(self, alpha: float) -> float:
        """H(T) - alpha H(T|X)."""
        return alpha * self.complexity + (1 - alpha) * self.entropy

    def lagrangian(self, alpha: float) -> float:
        """What the solvers minimise at this point's beta."""
        return self.cost(alpha) - self.beta * self.relevance


class Line(NamedTuple):
    """relevance <= intercept + slope * complexity, for every encoder."""

    slope: float
    intercept: float


class Solution(NamedTuple):
    """What a solver returns."""

    points: list[Point]
    cell_loss: float
    bound: float | None = None
    rigorous: bool = False


ORIGIN = Point(0.0, 0.0, 0.0, 0.0, in_turn(1))


def upper_hull(x: Sequence[float], y: Sequence[float]) -> list[int]:
    """Indices of the vertices of the least concave majorant, from left to right.

    Of points with one x only the highest counts, and of equal points the first. A point on a chord is no
    vertex. After the highest point the hull falls again, to the last x.
    """
    hull: list[int] = []
    for c in np.lexsort((np.negative(y), np.asarray(x))).tolist():
        if hull and x[c] == x[hull[-1]]:
            continue
        while len(hull) > 1:
            a, b = hull[-2], hull[-1]
            if (y[b] - y[a]) * (x[c] - x[b]) > (y[c] - y[b]) * (x[b] - x[a]):
                break
            hull.pop()
        hull.append(c)
    return hull


def trace(
    source: Source, solve: Callable[[float], Point | None], alpha: float, tolerance: float
) -> list[Point]:
    """The vertices of a concave polyline from the origin to I(X;Y).

    The optimum at beta is where the curve has slope 1 / beta. So the curve lies in the triangle
    that each chord forms with the tangents at its ends, and the chord with the tallest triangle is
    split near its own slope until no triangle is taller than `tolerance`. `solve` may return None.
    """
    end = Point(source.entropy, source.information, source.entropy, inf, in_turn(len(source)))
    points, tried = [ORIGIN, end], [0.0, 1.0]  # relevance <= I(X;Y), and relevance <= complexity
    corners = [(point.cost(alpha), point.relevance) for point in points]
    margin = 1e-9 * source.entropy  # a point this close to an end is that end, rounded differently
    for _ in range(_MAX_POINTS):
        height, slope, flatter = _tallest_triangle(corners, tried)
        if height <= tolerance:
            break
        # Heights fall with the square of the number of pieces. Halving would make four where three will do.
        pieces = ceil(sqrt(height / tolerance))
        slope = flatter + (slope - flatter) * 2 * (pieces // 2) / pieces
        insort(tried, slope)
        point = solve(1 / slope)
        if point and margin < point.complexity < end.complexity - margin and point.relevance < end.relevance:
            points.append(point)
            corners.append((point.cost(alpha), point.relevance))
            hull = upper_hull(*zip(*corners, strict=True))
            points, corners = [points[i] for i in hull], [corners[i] for i in hull]
    points = _with_ordered_beta(points, alpha)
    return [points[i] for i in upper_hull([p.complexity for p in points], [p.relevance for p in points])]


def _with_ordered_beta(points: list[Point], alpha: float) -> list[Point]:
    """Move each beta into the range where its point is the best found; on straight stretches it strays."""
    rise, run = np.diff([(point.relevance, point.cost(alpha)) for point in points], axis=0).T
    ties = run / rise
    inner = zip(points[1:-1], ties[:-1], ties[1:], strict=True)
    return [points[0], *(p._replace(beta=min(max(p.beta, low), high)) for p, low, high in inner), points[-1]]


def _tallest_triangle(corners: list[tuple[float, float]], tried: list[float]) -> tuple[float, float, float]:
    """The height of the tallest triangle over a chord, that chord's slope, and the slope at its right end."""
    tallest = 0.0, 0.0, 0.0
    for (x, y), (next_x, next_y) in pairwise(corners):
        if 0 < (slope := (next_y - y) / (next_x - x)) < 1:
            above = bisect_left(tried, slope)
            flatter, steeper = tried[above - 1], tried[above]
            height = (next_x - x) * (steeper - slope) * (slope - flatter) / (steeper - flatter)
            if height >= tallest[0]:
                tallest = height, slope, flatter
    return tallest


def largest_gap(points: list[Point], lines: list[Line]) -> float:
    """How far the lowest of the lines rises above the polyline, which is level after its end.

    The difference is convex between two corners of the lines' envelope, so it peaks at a corner.
    """
    lines = [*lines, Line(0.0, points[-1].relevance), Line(1.0, 0.0)]
    active = upper_hull([line.slope for line in lines], [-line.intercept for line in lines])
    slopes, intercepts = np.array([lines[i] for i in active]).T
    corners = np.append(-np.diff(intercepts) / np.diff(slopes), 0.0).clip(0.0, points[-1].complexity)
    ceiling = (intercepts + slopes * corners[:, None]).min(axis=1)
    floor = np.interp(corners, [p.complexity for p in points], [p.relevance for p in points])
    return max(0.0, float((ceiling - floor).max()))
