"""I(X;T) by kernel density estimation (the LZW paper's eq. 8)."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ibplane._kernels import kernel
from ibplane._slices import slices
from ibplane._threads import thread_map
from ibplane._types import Floats, Ints, Longs, Singles
from ibplane.estimators.codes._codes import Code, as_codes
from ibplane.estimators.plugin._bandwidth import (
    BLOCK_CELLS,
    FLOOR,
    Points,
    distinct_points,
    likeliest_bandwidth,
)
from ibplane.estimators.plugin._counting import entropy_of

_NOTICEABLE = 0.1  # bits
_LONELY_SHARE = 0.25  # of a point's density that is its own kernel
_FEW_POINTS = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class KdeEstimate:
    """What `kde_information` returns.

    Parameters
    ----------
    information : array of shape (n_sets,)
        I(X;T) in bits, for each set of codes.
    standard_error : array of shape (n_sets,)
        In bits, from averaging over a sample of the rows; 0 when all were used.
    bandwidth : float
        In the embedding's units.
    queries : int
        How many rows were averaged over.
    doubts : tuple of str
        The reasons, if any, why the bandwidth rather than the data decides the answer.

    Examples
    --------
    >>> kde_information([0.0, 0.1, 9.0, 9.1], [[0, 0, 1, 1]], bandwidth=0.5).queries
    4
    """

    information: Floats
    standard_error: Floats
    bandwidth: float
    queries: int
    doubts: tuple[str, ...] = ()


@kernel(fastmath={"reassoc"})  # lets the sums of finite terms use SIMD
def _sum_alike(values: Singles, rows: Longs, ids: Ints, out: Floats) -> None:
    """The sum of each row's kernel values over the points with its code, for each set of codes."""
    for size in range(len(ids)):
        for query, row in enumerate(rows):
            near, codes, alike = values[query], ids[size], np.float32(0)
            for other in range(len(codes)):
                alike += near[other] * np.float32(codes[other] == codes[row])
            out[query, size] = alike


def _neighbours(
    points: Points, bandwidth: float, ids: Ints, queries: Longs, n_jobs: int = 1
) -> tuple[Floats, Floats]:
    """Each query's kernel values summed over the other points: those with its code, and all."""
    alike, total = np.empty((len(queries), len(ids))), np.empty((len(queries), 1))
    precision, step = 0.5 * min(points.scale / bandwidth, 1e100) ** 2, max(8, BLOCK_CELLS // ids.shape[1])

    def sum_block(block: slice) -> None:
        rows = queries[block]
        exponents = points.squared_distances(rows, -precision)
        values = exponents.clip(FLOOR, np.inf, out=exponents).astype(np.float32)
        np.exp(values, out=values)
        values[np.arange(len(rows)), rows] = 0
        total[block, 0] = values.sum(axis=1)
        _sum_alike(values, rows, ids, alike[block])

    thread_map(sum_block, slices(len(queries), step), n_jobs)
    return alike, total


def _checked_embedding(embedding: ArrayLike) -> Floats:
    points = np.asarray(embedding, dtype=np.float64)
    points = points[:, None] if points.ndim == 1 else points
    if points.ndim != 2 or points.size == 0 or not np.isfinite(points).all():
        raise ValueError(f"the embedding must be finite numbers of shape (n, d), not of shape {points.shape}")
    return points


def estimate_kde(
    embedding: ArrayLike,
    codes: Iterable[Any],
    *,
    bandwidth: float | None,
    max_queries: int | None,
    rng: int | np.random.Generator | None,
    deterministic: bool = False,
    n_jobs: int = 1,
) -> KdeEstimate:
    """As `kde_information`, but its doubts are only in the result.

    For codes that are `deterministic` functions of the samples, H(T) is right, and is not doubted.
    """
    embedded, generator = _checked_embedding(embedding), np.random.default_rng(rng)
    n, id_sets = (
        len(embedded),
        [as_codes(one).ids.astype(np.int32) if _has_rows(one) else () for one in codes],
    )
    if not id_sets or any(len(one) != n for one in id_sets):
        raise ValueError(f"codes must be a list of arrays, each with {n} rows as the embedding has")
    if max_queries is not None and max_queries < 2:
        raise ValueError(f"max_queries must be at least 2, not {max_queries}")
    queries, ids, count = np.sort(generator.permutation(n)[:max_queries]), np.array(id_sets), 0
    del id_sets
    if bandwidth is None:
        distinct = distinct_points(embedded)
        bandwidth, count = likeliest_bandwidth(distinct, generator), len(distinct)
        del distinct
    elif not 0 < bandwidth < math.inf:
        raise ValueError(f"the bandwidth must be a positive number, not {bandwidth}")

    alike, total = _neighbours(Points(embedded), float(bandwidth), ids, queries, n_jobs)
    shares = np.column_stack([np.bincount(one)[one[queries]] / n for one in ids])
    terms = np.log2((1 + alike) / (1 + total) / shares)  # a point's own kernel value is 1
    information, doubts = terms.mean(axis=0), []
    if count:  # of the distinct points, if the bandwidth is ours
        decides = f"The bandwidth ({bandwidth:.3g}) decides the KDE's answer"
        blurred = np.array([entropy_of(np.bincount(one)) for one in ids]) - information > _NOTICEABLE
        if 1 < count <= n / (2 if count <= _FEW_POINTS else 10) and blurred.any():
            doubts.append(
                f"{decides}: the {n:,} rows are only {count:,} distinct points, which it blurs together. "
                "Set a small bandwidth to keep them apart."
            )
        agreement, chance = (alike / np.maximum(total, 1e-300)).mean(axis=0), shares.mean(axis=0)
        unsupported = (information > _NOTICEABLE) & (agreement < (1 + chance) / 2)
        if not deterministic and (1 / (1 + total)).mean() > _LONELY_SHARE and unsupported.any():
            doubts.append(
                f"{decides}: in {embedded.shape[1]} dimensions the {n:,} points have few neighbours within "
                "it, so any code scores towards its entropy. Use fewer dimensions, or set the bandwidth."
            )
    unsampled = 1 - len(queries) / n  # the finite-population correction
    return KdeEstimate(
        information=information,
        standard_error=terms.std(axis=0) * math.sqrt(unsampled / max(len(queries) - 1, 1)),
        bandwidth=bandwidth,
        queries=len(queries),
        doubts=tuple(doubts),
    )


def _has_rows(codes: Any) -> bool:
    return isinstance(codes, Code | list | tuple) or np.ndim(codes) > 0


def kde_information(
    embedding: ArrayLike,
    codes: Iterable[Any],
    *,
    bandwidth: float | None = None,
    max_queries: int | None = 10_000,
    rng: int | np.random.Generator | None = 0,
) -> KdeEstimate:
    """I(X;T) in bits for several sets of codes, in one pass and without an n x n array.

    With a Gaussian kernel K, it is the mean over rows i of log2 of (the mean of K_ij over the j
    with i's code) / (the mean of K_ij over all j), i itself included. It tends to H(T) as the
    bandwidth shrinks, and to 0 as it grows.

    Parameters
    ----------
    embedding : array of shape (n, d)
    codes : list of arrays, each of shape (n,) or (n, k)
        One entry for each dictionary size.
    bandwidth : float, optional
        The kernel's standard deviation. By default it maximises the leave-one-out likelihood, with
        duplicates and isolated points left out.
    max_queries : int or None
        With more rows than this, the outer mean is over a sample.
    rng : int or numpy.random.Generator
        Draws that sample, and the rows that choose the bandwidth.

    Returns
    -------
    KdeEstimate

    Warns
    -----
    UserWarning
        If the default bandwidth decides the answer: the rows repeat a few points, or have too many
        dimensions for a point to have neighbours.

    Examples
    --------
    >>> kde_information([0.0, 0.1, 9.0, 9.1], [[0, 0, 1, 1]]).information.round(3)
    array([1.])
    """
    estimate = estimate_kde(embedding, codes, bandwidth=bandwidth, max_queries=max_queries, rng=rng)
    for doubt in estimate.doubts:
        warnings.warn(doubt, stacklevel=2)
    return estimate
