"""Whether codes could take as few bits as their scheme says."""

import numpy as np

from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.plugin._counting import entropy_of

_SAMPLING = 0.05  # of the size; codes of varying length are that much longer in some samples than on average
_SURE_REPEATS = 30  # with so many equal pairs expected, fewer than a third has a chance under 1e-5


def fits_stored_bits(codes: Codes) -> bool:
    """A code of b bits has an entropy of at most b, so two samples share it with a chance of 2^-b or more."""
    if (stored := codes.stored_bits) is None:
        return True
    counts, n = np.bincount(codes.ids), len(codes)
    expected, repeats = n * (n - 1) / 2 * 2.0**-stored, counts @ (counts - 1) / 2
    return entropy_of(counts) <= (1 + _SAMPLING) * stored and (
        expected < _SURE_REPEATS or repeats > expected / 3
    )


def stored_bits_warning(codes: Codes) -> str:
    """The rest of a sentence whose subject is the codes."""
    return (
        f"cannot be stored in the {codes.stored_bits:g} bits given as stored_bits: {len(codes):,} samples "
        f"have {codes.ids.max() + 1:,} different codes. That size is not used; give the bits, not the bytes, "
        "of a whole code."
    )
