"""The points of a kernel density estimate, and the bandwidth that suits them."""

import math

import numpy as np

from ibplane._types import Floats, Longs
from ibplane.estimators.codes._codes import ids_of, row_hashes
from ibplane.estimators.codes._readings import spread_over

BLOCK_CELLS = 2**18  # kernel values at a time, few enough to stay in cache
FLOOR = -60.0  # exp of this is nothing beside a point's own kernel value, 1, and is not subnormal

_PAIRS = 4_000_000
_ROUNDING = 1e-13  # squared distances under this share of a point's squared length are rounding error
_ISOLATED = 25.0  # squared distance to the nearest point, in squared radii of the bulk


class Points:
    """Points laid out so that one product gives squared distances.

    The unit is the radius that holds nine tenths of them, so a far outlier costs the others no precision.
    """

    def __init__(self, points: Floats) -> None:
        self._columns = np.ones((points.shape[1] + 2, len(points)))  # coordinates, 1 and the squared length
        unit, squares = self._columns[:-2], self._columns[-1]
        np.subtract(points.T, np.median(spread_over(points, 4096), axis=0)[:, None], out=unit)
        reach = np.maximum(unit.max(axis=0), -unit.min(axis=0))
        peak = float(np.quantile(reach, 0.9, method="lower") or reach.max() or 1.0)
        unit.clip(-1e40 * peak, 1e40 * peak, out=unit)
        unit /= peak
        np.einsum("dn,dn->n", unit, unit, out=squares)
        radius = math.sqrt(np.quantile(squares, 0.9, method="lower") or 1.0)
        unit /= radius
        squares /= radius**2
        self.scale = peak * radius

    def squared_distances(self, rows: Longs, factor: float = 1.0) -> Floats:
        """From these rows to all, times a factor. Where it matters, equal points get exactly 0."""
        own = self._columns[:, rows]
        found = factor * np.vstack([-2 * own[:-2], own[-1], own[-2]]).T @ self._columns
        rounding = abs(factor) * _ROUNDING * np.maximum(own[-1], 1)[:, None]
        if factor > 0 or rounding.max() > 1e-7:
            found[(found < rounding) & (found > -rounding)] = 0
        return found


def distinct_points(points: Floats) -> Floats:
    ids = ids_of(
        row_hashes(np.add(points, 0.0, order="C").view(np.int64))
    )  # adding 0 makes one zero of the two
    firsts = np.unique(ids, return_index=True)[1]
    return points[firsts[np.argsort(points[firsts, 0], kind="stable")]]


def likeliest_bandwidth(distinct: Floats, rng: np.random.Generator) -> float:
    """Maximise the leave-one-out likelihood of distinct points; with duplicates it would be 0.

    Isolated points are left out too, as one of them would stretch the kernel over all the others.
    """
    from scipy import optimize

    points, (n, dimensions) = Points(distinct), distinct.shape
    rows = rng.permutation(n)[: max(64, _PAIRS // n)] if n > 1 else np.arange(1)
    nearest, spans, excesses = [], [], []
    for block in np.array_split(rows, min(len(rows) * n // BLOCK_CELLS + 1, len(rows))):
        distances = np.minimum(points.squared_distances(block), 100 * _ISOLATED)
        least = distances.min(axis=1, where=distances > 0, initial=np.inf)
        distances, least = distances[least <= _ISOLATED], least[least <= _ISOLATED]
        nearest.extend(least)
        spans.extend(distances.sum(axis=1) / np.count_nonzero(distances, axis=1))
        excesses.append(np.where(distances > 0, distances - least[:, None], np.inf).astype(np.float32))
    if not nearest:
        return points.scale  # the points coincide, and every bandwidth gives 0 bits
    closest = np.mean(nearest)

    def loss(log_variance: float) -> float:
        precision = np.float32(0.5 * math.exp(-log_variance))
        sums = np.concatenate([np.exp(np.maximum(one * -precision, FLOOR)).sum(axis=1) for one in excesses])
        return dimensions * log_variance / 2 + precision * closest - np.log(sums, dtype=np.float64).mean()

    # At the maximum the variance is a weighted mean of squared distances per dimension.
    bounds = np.log([closest / dimensions, 1.001 * np.mean(spans) / dimensions])
    best = optimize.minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-3})
    return points.scale * math.exp(best.x / 2)
