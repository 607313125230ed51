"""The front door to the solvers: arguments in, nats to bits, one result out."""

from collections.abc import Callable
from math import inf, log
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import sparray, spmatrix

from ibplane.boundary._curve import ORIGIN, Solution
from ibplane.boundary._result import Boundary
from ibplane.boundary._settings import Settings
from ibplane.boundary._source import Source, read_joint

_NATS_PER_BIT = log(2)
_INDEPENDENT = 1e-14  # nats; an I(X;Y) below this is rounding error
_MOST_CELLS = 4096  # the solvers' memory grows with its square


def ib_boundary(
    joint: ArrayLike | sparray | spmatrix,
    solver: Literal["native", "embo"] = "native",
    *,
    alpha: float = 1.0,
    tolerance: float | None = None,
    max_iter: int = 500,
    max_cells: int | None = None,
) -> Boundary:
    """The information-bottleneck curve of a joint distribution, in bits.

    For each complexity I(X;T), the most relevance I(Y;T) that an encoder p(t|x) can keep. Both
    solvers minimise ``H(T) - alpha H(T|X) - beta I(Y;T)`` at values of beta that they choose. They
    are deterministic and run on one thread.

    Parameters
    ----------
    joint : array-like or sparse matrix of shape (n_x, n_y)
        Counts or probabilities. Rows and columns of zeros are allowed.
    solver : {"native", "embo"}
        "native" is fast, and bounds its own error: by proof for two classes, by estimate for more.
        "embo" calls the package of that name (GPL-3.0-or-later), and suits few distinct rows.
    alpha : float
        1 for the standard bottleneck, 0 for the deterministic one, or anything between.
    tolerance : float, optional
        Points are added until no chord can be further than this below the curve, in bits. By
        default 0.00007 to 0.004, by solver and size; less where I(X;Y) is small, and more for
        thousands of rows in many classes.
    max_iter : int
        Most iterations at each beta. Stopping early lowers the curve and widens its `bound`.
    max_cells : int, optional
        A table with more distinct rows than this is reduced to cells for the search. At most
        4,096. By default it depends on the solver, the table's size and what the cells lose.

    Returns
    -------
    Boundary
        The curve's points in bits, an encoder for each, and how far the true curve may lie above.

    Examples
    --------
    A fair bit that is flipped one time in ten keeps 1 - h(0.1) = 0.531 bits:

    >>> curve = ib_boundary([[45, 5], [5, 45]])
    >>> print(f"{curve.complexity[-1]:.3f} {curve.relevance[-1]:.3f}")
    1.000 0.531
    >>> curve.rigorous and curve.bound < 0.001
    True
    """
    if solver not in ("native", "embo"):
        raise ValueError(f"unknown solver {solver!r}; choose 'native' or 'embo'")
    _check("alpha", alpha, Real, 0, 1)
    _check("max_iter", max_iter, Integral, 1, inf)
    if max_cells is not None:
        _check("max_cells", max_cells, Integral, 2, _MOST_CELLS)
    if tolerance is not None:
        _check("tolerance", tolerance, Real, 1e-9, 1)
        tolerance = float(tolerance) * _NATS_PER_BIT
    settings = Settings(float(alpha), tolerance, int(min(max_iter, 2**31)), max_cells and int(max_cells))

    with np.errstate(under="ignore"):
        checked = read_joint(joint)
        source = checked.source
        if len(source) > 1 and source.information > _INDEPENDENT:
            solution = _load(solver, alpha)(source, settings)
        elif solver == "native" and alpha == 1:
            solution = Solution([ORIGIN], 0.0, bound=0.0, rigorous=True)
        else:
            solution = Solution([ORIGIN], 0.0)

    complexity, relevance, entropy, beta, encoders = zip(*solution.points, strict=True)
    return Boundary(
        complexity=np.divide(complexity, _NATS_PER_BIT),
        relevance=np.divide(relevance, _NATS_PER_BIT),
        beta=np.array(beta),
        entropy=np.divide(entropy, _NATS_PER_BIT),
        information=relevance[-1] / _NATS_PER_BIT,
        bound=None if solution.bound is None else solution.bound / _NATS_PER_BIT,
        rigorous=solution.rigorous,
        cell_loss=solution.cell_loss / _NATS_PER_BIT,
        solver=solver,
        alpha=settings.alpha,
        _joint=checked,
        _encoders=encoders,
    )


def _check(name: str, value: Any, kind: type, low: float, high: float) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {'an integer' if kind is Integral else 'a number'}, got {value!r}")
    if not low <= value <= high:  # type: ignore[operator]
        allowed = f"at least {low}" if high == inf else f"between {low} and {high}"
        raise ValueError(f"{name} must be {allowed}, got {value}")


def _load(solver: str, alpha: float) -> Callable[[Source, Settings], Solution]:
    """Imported on demand, so that only the solver in use loads embo or numba."""
    if solver == "embo":
        from ibplane.boundary._embo import solve
    elif alpha == 1:
        from ibplane.boundary._native import solve
    else:
        from ibplane.boundary._generalised import solve
    return solve
