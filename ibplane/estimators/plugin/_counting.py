"""Information by counting."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from ibplane.estimators._labels import as_target
from ibplane.estimators.codes._codes import as_codes
from ibplane.estimators.plugin._corrections import CORRECTIONS


def entropy_of(counts: NDArray[Any], correction: str | None = None) -> float:
    """Entropy in bits of a table of counts or, without a correction, of probabilities."""
    if correction is None:
        return float(special.entr(counts / counts.sum(dtype=np.float64)).sum() / np.log(2))
    if not isinstance(correction, str) or correction not in CORRECTIONS:
        raise ValueError(f"the correction must be {', '.join(CORRECTIONS)} or None, not {correction!r}")
    return float(CORRECTIONS[correction](counts[counts > 0].astype(np.float64)) / np.log(2))


def information_of(t: NDArray[np.integer], y: NDArray[np.integer], correction: str | None = None) -> float:
    """Mutual information in bits of two arrays of ids."""
    joint = np.unique(t.astype(np.int64) * (int(y.max()) + 1) + y, return_counts=True)[1]
    h_t, h_y, h_joint = (entropy_of(counts, correction) for counts in (np.bincount(t), np.bincount(y), joint))
    if correction is not None:
        return h_t + h_y - h_joint
    return min(max(h_t + h_y - h_joint, 0.0), h_t, h_y)  # only rounding can cross these limits


def entropy(codes: Any, *, correction: str | None = None) -> float:
    """H(T) in bits, by counting the distinct values or rows of `codes`.

    Counting is biased downwards, and cannot pass log2 n.

    Parameters
    ----------
    codes : Code, array of shape (n,), or dense or sparse whole numbers of shape (n, k)
    correction : {"miller-madow", "chao-shen", "nsb"}, optional
        Lessens the bias. Miller-Madow suits values that are mostly seen several times. Chao-Shen also
        allows for values never seen. NSB (Nemenman, Shafee and Bialek) takes those seen as the alphabet.

    Returns
    -------
    float
        Bits.

    Examples
    --------
    >>> entropy(["a", "b", "a", "b"])
    1.0
    >>> round(entropy(["a", "b", "a", "b"], correction="miller-madow"), 3)
    1.18
    """
    return entropy_of(np.bincount(as_codes(codes).ids), correction)


def counted_information(codes: Any, labels: ArrayLike, *, correction: str | None = None) -> float:
    """I(Y;T) in bits, by counting over distinct codes (the LZW paper's eq. 9).

    It is biased upwards, and equals H(Y) once every sample has its own code. No correction mends that:
    use `held_out_information` there.

    Parameters
    ----------
    codes : Code, array of shape (n,), or dense or sparse whole numbers of shape (n, k)
    labels : array of shape (n,)
        Classes, not continuous values.
    correction : {"miller-madow", "chao-shen", "nsb"}, optional
        Applied to each term of H(T) + H(Y) - H(T,Y), as in `entropy`.

    Returns
    -------
    float
        Bits. A corrected estimate is not clipped, so it can be negative.

    Examples
    --------
    >>> round(counted_information([0, 0, 1], [0, 1, 1]), 5)
    0.25163
    """
    t = as_codes(codes).ids
    return information_of(t, as_target(labels, len(t)).labels, correction)
