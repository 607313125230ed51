"""The information-plane area ratio, and the regions that it compares."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ibplane._types import Floats
from ibplane.boundary import upper_hull

ROUND_OFF = 1e-9  # a smaller share of the feasible area is no area


class Ipar(float):
    """An area ratio: a float, NaN where Region II is empty, that also knows its error.

    Parameters
    ----------
    value, standard_error : float
        The error is the Monte Carlo estimate's, and 0 for exact integration.

    Examples
    --------
    >>> Ipar(3.0).attained
    0.25
    """

    standard_error: float

    def __new__(cls, value: float, standard_error: float = 0.0) -> "Ipar":
        ratio = super().__new__(cls, value)
        ratio.standard_error = standard_error
        return ratio

    @property
    def attained(self) -> float:
        """The share of the feasible area that lies under the trajectory, 1 / (1 + IPAR)."""
        return 1 / (1 + self)


@dataclass(frozen=True, eq=False)
class Regions:
    """Both curves on one grid that holds every corner and crossing, so each piece is a trapezoid."""

    x: Floats
    boundary: Floats
    trajectory: Floats

    def exact(self) -> Ipar:
        gap = np.trapezoid(np.maximum(self.boundary - self.trajectory, 0), self.x)
        under = np.trapezoid(self.trajectory, self.x)
        return Ipar(gap / under if under > ROUND_OFF * (gap + under) else math.nan)

    def monte_carlo(self, samples: int, rng: np.random.Generator) -> Ipar:
        if not self.x[-1] > self.x[0]:
            return Ipar(math.nan, math.nan)
        x = rng.uniform(self.x[0], self.x[-1], samples)
        y = rng.uniform(0, max(self.boundary.max(), self.trajectory.max()), samples)
        below = y < np.interp(x, self.x, self.trajectory)
        under, gap = int(below.sum()), int((~below & (y < np.interp(x, self.x, self.boundary))).sum())
        if under == 0:
            return Ipar(math.nan, math.nan)
        # Delta method for the ratio of two multinomial counts; no hit at all counts as one.
        return Ipar(gap / under, math.sqrt(max(gap, 1) * (1 + gap / under)) / under)


def polyline(complexity: Floats, relevance: Floats, *, from_origin: bool = False) -> tuple[Floats, Floats]:
    """Points ordered by complexity, with a negative relevance counted as 0."""
    x, y = np.maximum(complexity, 0), np.maximum(relevance, 0)
    if from_origin:
        x, y = np.append(0.0, x), np.append(0.0, y)
    order = np.lexsort((y, x))
    return x[order], y[order]


def envelope_of(complexity: Floats, relevance: Floats) -> list[int]:
    """The points that are corners of the least rising, concave curve from the origin that covers them all.

    Using one code for some samples and another for the rest reaches any point on the line between the two,
    and nobody has to use a worse size.
    """
    x, y = np.append(0.0, np.maximum(complexity, 0)), np.append(0.0, relevance)
    corners = upper_hull(x.tolist(), y.tolist())
    return [corner - 1 for corner in corners[: y[corners].argmax() + 1] if corner]


def scored_line(trajectory: Any, *, from_origin: bool) -> tuple[Floats, Floats]:
    """A trajectory's envelope where it has one, and otherwise all its points."""
    x, y = _points(trajectory, "trajectory")
    if (corners := getattr(trajectory, "envelope", None)) is not None and from_origin:
        x, y = x[corners], y[corners]
    return polyline(x, y, from_origin=from_origin)


def beyond_budget(plane: Any) -> list[str]:
    """The schemes whose least complex code is past the range that is scored."""
    return [
        name for name, path in plane.schemes.items() if path.complexity.min() > (plane.budget or math.inf)
    ]


def defined(value: float) -> float | None:
    """A plain float, or None for what JSON cannot hold."""
    return float(value) if math.isfinite(value) else None


def rise_above(boundary: Any, complexity: Floats, relevance: Floats) -> float:
    """The most by which a point lies above the boundary, or 0."""
    return float(
        np.max(relevance - np.interp(complexity, boundary.complexity, boundary.relevance), initial=0)
    )


def _points(curve: Any, name: str) -> tuple[Floats, Floats]:
    pair = (curve.complexity, curve.relevance) if hasattr(curve, "complexity") else curve
    try:
        x, y = np.asarray(pair, dtype=np.float64)
        if x.ndim == 1 and x.size and np.isfinite([x, y]).all():
            return x, y
    except (TypeError, ValueError):
        pass
    raise ValueError(f"the {name} must be a pair (complexity, relevance) of finite arrays of one length")


def _ends(x: Floats, y: Floats, left: Floats, right: Floats) -> Floats:
    """The polyline's values at both ends of each interval, taken from inside it, since it may jump."""
    first, second = (np.interp(left + share * (right - left), x, y) for share in (0.25, 0.75))
    return np.maximum([1.5 * first - 0.5 * second, 1.5 * second - 0.5 * first], 0)


def regions(curve: Any, trajectory: Any, budget: float | None = None) -> Regions:
    """The curves as they are scored and shaded: over [0, budget], or the trajectory's own range."""
    fx, fy = polyline(*_points(curve, "boundary"))
    gx, gy = scored_line(trajectory, from_origin=budget is not None)
    a, b = gx[0], gx[-1] if budget is None else budget
    grid = np.unique(np.clip(np.concatenate([fx, gx, [a, b]]), a, b))
    if len(grid) == 1:
        return Regions(grid, np.interp(grid, fx, fy), gy[-1:])
    x = np.array([grid[:-1], grid[1:]])
    f, g = _ends(fx, fy, *x), _ends(gx, gy, *x)
    gap = f - g
    crossing = np.divide(gap[0], gap[0] - gap[1], out=np.zeros(len(grid) - 1), where=gap[0] * gap[1] < 0)

    def with_crossings(ends: Floats) -> Floats:
        middle = np.clip(ends[0] + crossing * (ends[1] - ends[0]), ends.min(axis=0), ends.max(axis=0))
        return np.column_stack([ends[0], middle, ends[1]]).ravel()

    return Regions(with_crossings(x), with_crossings(f), with_crossings(g))


def ipar(
    curve: Any,
    trajectory: Any,
    method: Literal["monte-carlo", "exact"] = "monte-carlo",
    *,
    budget: float | None = None,
    samples: int = 200_000,
    rng: int | np.random.Generator | None = 0,
) -> Ipar:
    """Area between boundary and trajectory (Region I) over area under the trajectory (Region II).

    Lower is better. Both curves are polylines ordered by complexity and level after their last point.
    A stretch of the trajectory above the boundary adds nothing to Region I.

    Parameters
    ----------
    curve, trajectory
        Objects with `complexity` and `relevance`, or pairs of such arrays, in bits.
    method
        Throw `samples` random points at the plane, or integrate the polylines.
    budget
        Score over [0, budget] bits, with the trajectory starting at the origin. By default the range
        is the trajectory's own, as in the paper. With a budget, a held-out `Trajectory` is scored by its
        envelope, and pairs of arrays as they stand.
    samples, rng
        The number of random points, and their seed.

    Returns
    -------
    Ipar
        A float with the attributes `standard_error` and `attained`; NaN if Region II is empty.

    Examples
    --------
    >>> round(ipar(([0, 1], [1, 1]), ([0.5, 1], [0.5, 1]), method="exact"), 4)
    0.3333
    """
    if method not in ("monte-carlo", "exact"):
        raise ValueError(f"method must be 'monte-carlo' or 'exact', not {method!r}")
    if budget is not None and not 0 < budget < math.inf:
        raise ValueError(f"budget must be a positive number of bits, not {budget}")
    if samples < 1:
        raise ValueError(f"samples must be at least 1, not {samples}")
    scored = regions(curve, trajectory, budget)
    return scored.exact() if method == "exact" else scored.monte_carlo(samples, np.random.default_rng(rng))
