"""A caller's table, checked and reduced to its distinct posteriors p(y|x)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr, rel_entr

from ibplane._types import Floats

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

MAX_ENTRIES = 2**27  # of any dense array built from a smaller input: 1 GiB
_RESOLUTION = 2.0**40  # posteriors that agree to 1e-12 are equal up to rounding


@dataclass(frozen=True, eq=False)
class Source:
    """A distribution over posteriors, which is all that the curve depends on. Nats."""

    mass: Floats  # p(x), positive, shape (n,)
    posterior: Floats  # p(y|x), shape (n, n_classes)

    @classmethod
    def from_joint(cls, joint: Floats) -> "Source":
        mass = joint.sum(axis=1)
        return cls(mass / mass.sum(), joint / mass[:, None])

    def __len__(self) -> int:
        return len(self.mass)

    @property
    def n_classes(self) -> int:
        return self.posterior.shape[1]

    @cached_property
    def joint(self) -> Floats:
        return self.mass[:, None] * self.posterior

    @cached_property
    def prior(self) -> Floats:
        return self.joint.sum(axis=0)

    @cached_property
    def entropy(self) -> float:
        """H(X)."""
        return float(entr(self.mass).sum())

    @cached_property
    def label_entropy(self) -> float:
        """H(Y)."""
        return float(entr(self.prior).sum())

    @cached_property
    def row_entropy(self) -> Floats:
        """H(Y | X = x)."""
        return entr(self.posterior).sum(axis=1)

    @cached_property
    def information(self) -> float:
        """I(X;Y)."""
        return max(0.0, float((self.mass * rel_entr(self.posterior, self.prior).sum(axis=1)).sum()))

    def clusters(self, table: Floats) -> Floats:
        """p(t, y) under the encoder p(t|x)."""
        return np.einsum("xt,xy->ty", table, self.joint)

    def loss_in(self, cells: "Source") -> float:
        """How much I(X;Y) changes when these cells stand in for the rows."""
        return abs(self.information - cells.information)

    def pooled(self, labels: Indices) -> "Source":
        """The source in which rows with the same label, 0 to k - 1, are one row."""
        return self if labels.max() + 1 == len(self) else Source.from_joint(pool(self.joint, labels))


def pool(rows: Floats, labels: Indices) -> Floats:
    """Sum the rows that share a label."""
    membership = sparse.csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    return membership @ rows


class Joint(NamedTuple):
    """A caller's table."""

    source: Source  # its distinct posteriors
    row_labels: Indices  # which of those each row has, or -1 for a row of zeros
    row_mass: Floats  # p(x)


def read_joint(joint: Any) -> Joint:
    table = _as_sparse(joint)
    width = np.diff(table.indptr)
    pure, mixed = np.flatnonzero(width == 1), np.flatnonzero(width > 1)
    n_classes = table.shape[1]
    if (len(mixed) + min(len(pure), n_classes)) * n_classes > max(MAX_ENTRIES, 4 * table.nnz):
        raise ValueError(
            f"joint has too many classes ({n_classes:,}) for its rows; "
            "check that its shape is (n_x, n_y), or merge rare classes"
        )

    # Counted tables are nearly all one-hot rows, which are pooled without ever being dense.
    first = table.indptr[pure]
    totals = np.bincount(table.indices[first], weights=table.data[first], minlength=n_classes)
    classes = np.flatnonzero(totals)
    corners = np.zeros((len(classes), n_classes))
    corners[np.arange(len(classes)), classes] = totals[classes]
    rows = np.concatenate([corners, table[mixed].toarray()])

    labels = _label_equal_posteriors(rows)
    row_labels = np.full(table.shape[0], -1, dtype=np.intp)
    row_labels[pure] = labels[np.searchsorted(classes, table.indices[first])]
    row_labels[mixed] = labels[len(classes) :]
    return Joint(Source.from_joint(pool(rows, labels)), row_labels, table.sum(axis=1) / table.sum())


def _label_equal_posteriors(rows: Floats) -> Indices:
    """Numbered by their likeliest class and then by value, whatever order the rows came in.

    Similar rows then lie together, so the solver finds their clusters in the processor's cache.
    """
    values = np.rint(rows / rows.sum(axis=1, keepdims=True) * _RESOLUTION)
    keys = np.empty((len(rows), 1 + rows.shape[1]), ">u8")  # big-endian bytes sort as numbers do
    keys[:, 0], keys[:, 1:] = rows.shape[1] - values.argmax(axis=1), values
    return np.unique(keys.view(f"V{keys.strides[0]}").ravel(), return_inverse=True)[1]


def _as_sparse(joint: Any) -> sparse.csr_array:
    """A checked copy with largest entry 1, no stored zeros and no empty columns."""
    if not sparse.issparse(joint):
        try:
            joint = np.asarray(joint)
            joint = joint.astype(np.float64) if joint.dtype == object else joint
        except ValueError as error:
            raise ValueError("joint must be a table of numbers with rows of equal length") from error
    if joint.dtype.kind not in "biuf":
        raise TypeError(f"joint must hold real numbers, got {joint.dtype}; pass counts or probabilities")
    if joint.ndim != 2:
        raise ValueError(f"joint must have shape (n_x, n_y), got {joint.shape}; give one column per class")

    # A sparse table is widened before its duplicates are summed, a dense one after its zeros are gone.
    table = sparse.csr_array(joint.astype(np.float64) if sparse.issparse(joint) else joint, dtype=np.float64)
    table.sum_duplicates()
    if not np.isfinite(table.data).all():
        raise ValueError("joint contains NaN or infinity; drop those rows or fill them with 0")
    if (table.data < 0).any():
        raise ValueError("joint has negative entries; pass counts or probabilities, not their logarithms")
    if not table.data.any():
        raise ValueError("joint is empty or all zero; it needs at least one positive entry")

    table.data /= table.data.max()
    table.data[table.data < 1e-200] = 0.0  # their products would underflow
    table.eliminate_zeros()
    used = np.flatnonzero(np.bincount(table.indices))
    return table if len(used) == table.shape[1] else table[:, used]
