"""Trellis coding (Marcellin and Fischer, 1990) of principal coordinates."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from ibplane._files import Archive, require
from ibplane._samples import Vectors
from ibplane._types import Floats, Longs, Singles
from ibplane.schemes.vectors._projection import principal
from ibplane.schemes.vectors._quantisers import Bytes, Projected
from ibplane.schemes.vectors._trellis_rates import SEARCH_POWER, bits_per_axis, unseen_variances
from ibplane.schemes.vectors._trellis_search import REGISTER, STATES, best_codes, best_states, decoded

# These gave the least weighted error on held-out embeddings of clinc150, at sizes from 16 to 192 bytes.
_EARLY_BITS = 3  # the register starts empty, so the first axes get this many bits in advance
_WIDENING = 0.06  # each bit widens an axis's values by this share, as a fine quantiser must reach the tails
_ROUNDS = 3  # of Lloyd's algorithm, which refines the table as k-means refines its centres
_PRIOR_ROWS = 3  # in a round, an entry's old value counts as this many rows
_ROUND_ROWS = 8192  # the most rows that a round reads


def _whole_shifts(shares: Floats, total: int) -> Bytes:
    """A whole number of bits for each axis, from its fractional share.

    It is the running sum that is rounded. So axes whose share is under one bit take turns to get one.
    """
    spent = np.cumsum(shares)
    ends = np.rint(spent + min(_EARLY_BITS, total / 2) * (1 - spent / total))
    ends = np.minimum(ends, REGISTER * np.arange(1, len(ends) + 1))
    return np.diff(ends, prepend=0).astype(np.uint8)


def _normal_values(shift: int, rng: np.random.Generator) -> Floats:
    """A quantile of the standard normal distribution for each state of the register.

    States that differ only in their newest `shift` bits get evenly spaced quantiles. So whatever bits came
    before, the encoder can choose among values that span the whole range.
    """
    choices, histories = 2**shift, STATES // 2**shift
    steps = rng.permuted(np.tile(np.arange(choices), (histories, 1)), axis=1)
    ranks = steps * histories + rng.permutation(histories)[:, None]
    return ndtri((ranks.ravel() + 0.5) / STATES)


@dataclass(frozen=True, eq=False)
class TrellisTable:
    """A code is a string of bits. Axis j shifts the next shifts[j] of them into a register of 8 bits, which
    starts at 0, and decodes to table[j, register].

    So each value depends on the bits of earlier axes too, and the encoder chooses all the bits together.
    """

    table: Singles
    shifts: Bytes
    weights: Singles  # the encoder minimises the sum of (weight * error)² over the axes

    @classmethod
    def fitted(cls, sample: Singles, variances: Floats, total: int, seed: int = 0) -> Self:
        """A code of `total` bits. Axes that get no share of them are left out, and decode to their mean."""
        shares = bits_per_axis(variances, total, REGISTER)
        shares = shares[shares > 0]
        variances, shifts = variances[: len(shares)], _whole_shifts(shares, total)
        spreads = np.sqrt(variances * (1 - 4.0**-shares)) * (1 + _WIDENING * shares)
        rng = np.random.default_rng(seed)
        table = spreads[:, None] * [_normal_values(shift, rng) for shift in shifts.tolist()]
        weights = (variances / variances[0]) ** ((SEARCH_POWER - 1) / 2)
        quantiser = cls(table.astype(np.float32), shifts, weights.astype(np.float32))
        rows = np.ascontiguousarray(sample[:, : len(shares)])
        for _ in range(_ROUNDS):
            quantiser = quantiser._refined(rows)
        return quantiser

    def _refined(self, rows: Singles) -> Self:
        """Move each entry towards the mean of the coordinates that it stands for."""
        states = best_states(rows, self.table, self.shifts, self.weights)
        entries = (states + STATES * np.arange(len(self.table))).ravel()
        counts, sums = (np.bincount(entries, own, self.table.size) for own in (None, rows.ravel()))
        table = (sums + _PRIOR_ROWS * self.table.ravel()) / (counts + _PRIOR_ROWS)
        return replace(self, table=table.reshape(self.table.shape).astype(np.float32))

    @property
    def bits(self) -> Bytes:
        """The string is cut into columns of a byte, and the last one has what is left."""
        whole, rest = divmod(int(self.shifts.sum()), 8)
        return np.array([8] * whole + [rest] * (rest > 0), np.uint8)

    def encode(self, coordinates: Singles) -> Bytes:
        return best_codes(coordinates, self.table, self.shifts, self.weights)

    def decode(self, codes: Bytes, width: int) -> Singles:
        return decoded(codes, self.table, self.shifts)

    def arrays(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def restore(cls, state: Archive, width: int) -> Self:
        shifts = state.array("shifts", np.uint8, width)
        require(0 < shifts.max() <= REGISTER, "shifts")
        return cls(
            state.array("table", np.float32, width, STATES), shifts, state.array("weights", np.float32, width)
        )


class Trellis(Projected):
    """k bits, which the leading principal coordinates share through a shift register."""

    name = "trellis"
    family = "principal coordinates"
    quantiser = TrellisTable
    default_sizes = (8, 64, 384)

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        space, sample = principal(vectors, self.seed)
        self.end_near(space, 2)
        seen = sample.var(axis=0, dtype=np.float64)
        variances = unseen_variances(seen, len(sample))
        # Rescale the rows to the variances that unseen rows will have, since those are what gets encoded.
        rows = sample[:_ROUND_ROWS] * np.sqrt(variances / np.where(seen > 0, seen, 1)).astype(np.float32)
        self.plans = {}
        for size in self.sizes:
            quantiser = TrellisTable.fitted(rows, variances, min(size, REGISTER * space.width), self.seed)
            self.plans[size] = space.first(len(quantiser.table)), quantiser
