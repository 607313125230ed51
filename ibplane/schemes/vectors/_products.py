"""Scoring decoded coordinates for queries, without turning them back into vectors."""

from typing import Literal, get_args

import numpy as np

from ibplane._types import Floats, Singles
from ibplane.schemes.vectors._projection import Projection

MetricName = Literal["cosine", "dot", "euclidean"]


def check_metric(metric: str) -> None:
    if metric not in get_args(MetricName):
        raise ValueError(f"the metric must be cosine, dot (the inner product) or euclidean, not {metric!r}")


def lengths_of(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def unit_rows(rows: Floats) -> Floats:
    return rows / lengths_of(rows).clip(min=1e-300)[:, None]


class Products:
    """`queries @ documents(z).T` ranks the vectors x = mean + unit * z @ axes.T as the metric does.

    The queries are turned to the axes once. Two more columns carry what depends on the query alone, and on
    the document alone. A score is the cosine, q.x / |q|, or -|q - x|² / 2. Lengths are counted in units of
    `scale`, which keeps their squares within single precision.
    """

    def __init__(self, projection: Projection, queries: Floats, metric: MetricName, scale: float) -> None:
        mean, self.unit, self.metric = projection.mean / scale, float(projection.unit / scale), metric

        if metric == "euclidean":
            rows = queries / scale - np.pad(mean, (0, queries.shape[1] - len(mean)))
            constants, square_weight, mean = -(lengths_of(rows) ** 2) / 2, -(self.unit**2) / 2, 0 * mean
        else:
            rows = unit_rows(queries)
            constants, square_weight = rows[:, : len(mean)] @ mean, 0.0
        turned = np.vstack([mean, rows[:, : len(mean)]])
        turned = turned if projection.axes is None else turned @ projection.axes
        parts = [self.unit * turned[1:], constants, np.full(len(rows), square_weight)]
        self.queries: Singles = np.column_stack(parts).astype(np.float32)
        # By Pythagoras, |x|² is unit² |z + offset|² plus the square of the mean's part off the axes.
        self.offset = (turned[0] / self.unit).astype(np.float32)
        self.off_axes = max(float(mean @ mean - turned[0] @ turned[0]), 1e-30)

    def _factors(self, squares: Singles) -> Singles:
        if self.metric != "cosine":
            return np.ones_like(squares)
        return np.reciprocal(np.sqrt(self.unit**2 * squares + self.off_axes))

    def documents(self, coordinates: Singles) -> Singles:
        rows = np.empty((len(coordinates), coordinates.shape[1] + 2), np.float32)
        moved = np.add(coordinates, self.offset, out=rows[:, :-2])
        rows[:, -1] = np.einsum("ij,ij->i", moved, moved)
        rows[:, -2] = self._factors(rows[:, -1])
        np.multiply(coordinates, rows[:, -2:-1], out=rows[:, :-2])
        return rows

    def scores(self, query: Singles, dots: Singles, squares: Singles) -> Singles:
        """For one row of `queries`, given each document's query[:-2] . z and |z + offset|²."""
        return (dots + query[-2]) * self._factors(squares) + query[-1] * squares
