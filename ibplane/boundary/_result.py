"""The result of a boundary solver."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy.special import entr

from ibplane._types import Floats
from ibplane.boundary._encoders import Encoder
from ibplane.boundary._placement import Placement, information, placement
from ibplane.boundary._source import MAX_ENTRIES, Joint


@dataclass(frozen=True, kw_only=True, eq=False)
class Boundary:
    """An information-bottleneck curve: a concave polyline from the origin to I(X;Y).

    An encoder attains each point, so the true curve is nowhere below the polyline. Beyond the last
    point the curve is level. If X and Y are independent, the origin is the only point.
    `ib_boundary` or `gaussian_boundary` makes it, and the parameters are its attributes.

    Parameters
    ----------
    complexity, relevance : ndarray of shape (n_points,)
        I(X;T) and I(Y;T) in bits, both increasing.
    beta : ndarray of shape (n_points,)
        The beta of ``H(T) - alpha H(T|X) - beta I(Y;T)`` at which each point is the best found.
        It rises from 0 at the origin to infinity at the last point.
    entropy : ndarray of shape (n_points,)
        H(T) in bits.
    information : float
        I(X;Y) in bits.
    bound : float or None
        The height of the true curve above the polyline, in bits: at most this if `rigorous`, and
        otherwise estimated to be. Never less than `cell_loss`. None for embo and for ``alpha < 1``.
    rigorous : bool
        True if `bound` is proven, as it is for two classes. With more it rests on a search.
    cell_loss : float
        How much I(X;Y) changed, in bits, when many rows were reduced to cells for the search.
    solver : {"native", "embo", "closed form"}
    alpha : float
        As passed to `ib_boundary`.

    Examples
    --------
    >>> from ibplane.boundary import ib_boundary
    >>> curve = ib_boundary([[45, 5], [5, 45]])
    >>> print(f"Half a bit keeps {np.interp(0.5, curve.complexity, curve.relevance):.2f} bits")
    Half a bit keeps 0.30 bits
    """

    complexity: Floats
    relevance: Floats
    beta: Floats
    entropy: Floats
    information: float
    bound: float | None
    rigorous: bool
    cell_loss: float
    solver: Literal["native", "embo", "closed form"]
    alpha: float
    _joint: Joint | None = field(default=None, repr=False)  # None for a Gaussian
    _encoders: tuple[Encoder, ...] = field(default=(), repr=False)

    @property
    def input_entropy(self) -> float:
        """H(X) in bits, which no encoder's complexity can pass."""
        return np.inf if self._joint is None else float(entr(self._joint.row_mass).sum() / np.log(2))

    def _discrete(self) -> Joint:
        if self._joint is None:
            raise ValueError(
                "a Gaussian X has no rows for an encoder's table; cut it into cells, and give their joint to "
                "ib_boundary"
            )
        return self._joint

    def place(self, encoder: Any) -> Placement:
        """The exact point of an encoder, and how far it falls short of this curve.

        Parameters
        ----------
        encoder : array-like or sparse matrix of shape (n_x, n_t), or array-like of shape (n_x,)
            q(t|x), with a distribution for each row of the joint; or one code for each row, such as a word.

        Returns
        -------
        Placement
            Its `complexity`, `relevance`, `gap`, `beta` and `inefficiency`.

        Examples
        --------
        >>> from ibplane.boundary import ib_boundary
        >>> curve = ib_boundary([[40, 2], [25, 8], [6, 19], [1, 30]])
        >>> print(f"{curve.place(['low', 'low', 'high', 'high']).relevance:.3f}")
        0.436
        """
        joint = self._discrete()
        if self.alpha != 1:
            raise ValueError(
                "encoders are placed under the standard curve; make it by ib_boundary with alpha=1"
            )
        with np.errstate(under="ignore"):
            point = information(encoder, *joint)
        return placement(*point, self.complexity, self.relevance, self.beta)

    def encoder(self, index: int) -> Floats:
        """The encoder p(t|x) that attains one point.

        Parameters
        ----------
        index : int
            Position of the point in `complexity`; negative values count from the end.

        Returns
        -------
        ndarray of shape (n_x, n_t)
            One distribution for each row of the joint. A row of zeros gets the marginal p(t).

        Raises
        ------
        ValueError
            If the table would take more than 1 GiB. The last point has a code for each distinct row.

        Examples
        --------
        >>> from ibplane.boundary import ib_boundary
        >>> ib_boundary([[45, 5], [5, 45], [9, 1]]).encoder(-1)
        array([[0., 1.],
               [1., 0.],
               [0., 1.]])
        """
        source, row_labels, _ = self._discrete()
        if not -len(self._encoders) <= index < len(self._encoders):
            raise IndexError(f"index {index} is out of range for a curve of {len(self._encoders)} points")
        encoder = self._encoders[index]
        if len(row_labels) * encoder.n_codes > MAX_ENTRIES:
            raise ValueError(
                f"this encoder has {len(row_labels):,} rows and {encoder.n_codes:,} codes, "
                "which is over 1 GiB; choose a point of lower complexity"
            )
        with np.errstate(under="ignore"):
            table = encoder.table(source)
            marginal = np.einsum("x,xt->t", source.mass, table)
        return np.vstack([table, marginal])[row_labels]
