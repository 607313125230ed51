"""Where a caller's encoder lies under a boundary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr

from ibplane._samples import sorted_ids
from ibplane._types import Floats
from ibplane.boundary._source import Indices, Source

_ROW_SUM = 0.02  # how far from 1 a row may sum, as in a table that was printed with two decimals
_ROUND_OFF = 1e-9  # bits


@dataclass(frozen=True, kw_only=True)
class Placement:
    """What `Boundary.place` returns: an encoder's point, and how far it falls short of the boundary.

    Attributes
    ----------
    complexity, relevance : float
        I(X;T) and I(Y;T) in bits, exactly.
    gap : float
        The boundary's relevance at that complexity, less the encoder's. It is negative only where the encoder
        beats the solver's polyline, and so by no more than the boundary's `bound`.
    beta : float
        The beta, at least 1, at which the encoder's I(X;T) - beta I(Y;T) comes closest to the boundary's.
    inefficiency : float
        That least difference divided by beta, in bits.

    Examples
    --------
    >>> from ibplane.boundary import ib_boundary
    >>> point = ib_boundary([[1, 0], [1, 0], [0, 1], [0, 1]]).place(["a", "b", "a", "b"])
    >>> round(point.complexity, 3), round(point.gap, 3)
    (1.0, 1.0)
    """

    complexity: float
    relevance: float
    gap: float
    beta: float
    inefficiency: float


def _table(encoder: Any, occurs: Any) -> sparse.csr_array:
    """q(t|x) of the rows that occur, checked."""
    n = len(occurs)
    try:
        given = encoder if sparse.issparse(encoder) else np.asarray(encoder)
    except ValueError:
        raise ValueError(
            "the encoder's rows differ in length; give each a probability for every code"
        ) from None
    if given.ndim not in (1, 2) or given.shape[0] != n:
        turned = "; it seems to need transposing" if given.shape[1:] == (n,) else ""
        raise ValueError(
            f"the encoder has shape {given.shape}, and the joint has {n} rows; give q(t|x) with a row for "
            f"each x, or one code for each x{turned}"
        )
    if given.ndim == 1:
        codes = sorted_ids(np.asarray(encoder, object)[occurs], "encoder's codes")[1]
        return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
    try:
        table = sparse.csr_array(given.astype(np.float64))[occurs]
    except (TypeError, ValueError):
        raise ValueError("the encoder's table must hold probabilities; give codes as a flat list") from None
    table.sum_duplicates()
    if not (table.data >= 0).all():
        raise ValueError("the encoder has negative entries or NaN; give probabilities")
    sums = table.sum(axis=1)
    if (wrong := np.abs(sums - 1) > _ROW_SUM).any():
        raise ValueError(
            f"row {np.flatnonzero(occurs)[wrong.argmax()] + 1} of the encoder sums to "
            f"{sums[wrong.argmax()]:.3g}, not 1; divide each row by its sum, transpose the table, or "
            "give codes as a flat list"
        )
    return sparse.diags_array(1 / sums) @ table


def information(encoder: Any, source: Source, row_labels: Indices, row_mass: Floats) -> tuple[float, float]:
    """I(X;T) and I(Y;T) in bits. Rows with one posterior are one row of `source`, but may differ in code."""
    occurs = row_labels >= 0
    table, mass = _table(encoder, occurs), row_mass[occurs]
    with_input = sparse.diags_array(mass) @ table
    pooling = sparse.csr_array((np.ones(len(mass)), (row_labels[occurs], np.arange(len(mass)))))
    with_label = (pooling @ with_input).T @ sparse.csr_array(source.posterior)
    code_entropy = entr(with_input.sum(axis=0)).sum()
    complexity = code_entropy + entr(mass).sum() - entr(with_input.data).sum()
    relevance = code_entropy + source.label_entropy - entr(with_label.data).sum()
    return max(float(complexity / np.log(2)), 0.0), max(float(relevance / np.log(2)), 0.0)


def placement(x: float, y: float, complexity: Floats, relevance: Floats, betas: Floats) -> Placement:
    """Of the point (x, y) under the curve with these corners, each of which is the best at its beta."""
    # The excess over the best corner is convex in beta, and bends only where two corners are equally good.
    rises = np.diff(relevance)
    bends = np.diff(complexity)[rises > 0] / rises[rises > 0]
    # Where many betas do equally well, as at a corner, the one that the solver gave that corner comes first.
    nearest = np.argmin(np.hypot(complexity - x, relevance - y))
    tried = np.concatenate([betas[[nearest]], [1], bends])
    tried = np.maximum(tried[np.isfinite(tried)], 1)
    excess = ((x - complexity) - tried[:, None] * (y - relevance)).max(axis=1)
    best = np.argmax(excess <= excess.min() + _ROUND_OFF * tried)
    gap, inefficiency = (
        float(value) if abs(value) > _ROUND_OFF else 0.0
        for value in (np.interp(x, complexity, relevance) - y, excess[best] / tried[best])
    )
    return Placement(complexity=x, relevance=y, gap=gap, beta=float(tried[best]), inefficiency=inefficiency)
