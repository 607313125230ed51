"""The faults in labels that would give a wrong estimate in silence."""

import warnings
from typing import Any

import numpy as np
from scipy import special

from ibplane._samples import Target
from ibplane._types import Longs

_BY_CHANCE = 1e-6  # a difference between the parts that shuffled rows would show less often is real
_SHIFTED_SHARE = 0.2
_UNTAUGHT_SHARE = 0.1


def as_target(labels: Any, rows: int) -> Target:
    """Check a caller's labels of so many codes."""
    if len(target := Target.of(labels)) != rows:
        raise ValueError(f"there are {rows} codes for {len(target)} labels")
    return target


def check_shuffled(labels: Longs, n_fit: int, n_validation: int) -> None:
    """Refuse rows that are sorted by class, and warn if the parts' classes differ by more than chance."""
    n, n_classes = len(labels), labels.max() + 1
    parts = np.array(
        [np.bincount(part, minlength=n_classes) for part in np.split(labels, [n_fit, n_fit + n_validation])]
    )
    totals, sizes = parts.sum(axis=0), parts.sum(axis=1, keepdims=True)
    expected = totals * sizes / n
    # Chernoff's bound on a class's count in a part. A rare class is too small to be improbable.
    surprise = special.rel_entr(parts, expected) + special.rel_entr(totals - parts, totals - expected)
    odd = surprise.max(axis=0) > -np.log(_BY_CHANCE / n_classes)
    changes = np.count_nonzero(np.diff(labels))
    in_order = changes < n_classes and n >= max(4 * n_classes, 20)
    if not (odd.any() or in_order):
        return
    shares, untaught = parts / sizes, parts[0] == 0
    remedy = "shuffle the codes and the labels together, as with numpy.random.default_rng(0).permutation"
    if in_order or shares[2, untaught & odd].sum() > _UNTAUGHT_SHARE:
        lack = f"the fitting rows lack {untaught.sum()} of the {n_classes} classes"
        effect = lack if untaught.any() else "the test rows do not have the classes of the fitting rows"
        raise ValueError(f"the rows {'are' if in_order else 'seem'} sorted by class, so {effect}; {remedy}")
    if (untaught & odd).any() or np.abs(shares[1:] - shares[0]).sum(axis=1).max() / 2 > _SHIFTED_SHARE:
        warnings.warn(
            "the classes have other shares in the fitting rows than in the rows after them, which lowers "
            f"the relevance; if the rows are sorted or grouped by class, {remedy}",
            stacklevel=3,
        )
