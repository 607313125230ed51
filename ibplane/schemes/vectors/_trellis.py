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
from ibplane.schemes.vectors._trellis_rates import SEARCH_POWER, new_variances, rates
from ibplane.schemes.vectors._trellis_search import REGISTER, STATES, best_codes, best_states, decoded

# Chosen by the weighted error on held-out embeddings of clinc150, from 16 to 192 bytes.
_EARLY_BITS = 3  # a bit goes on serving the axes after its own, so the first axes get some in advance
_WIDENING = 0.06  # of an axis's values for each of its bits, as a fine quantiser must reach into the tails
_ROUNDS = 3  # of Lloyd's algorithm
_PRIOR_ROWS = 3  # in a round, an entry's old value counts as so many rows
_ROUND_ROWS = 8192


def _whole_shifts(shares: Floats, total: int) -> Bytes:
    """Round the running sum of the axes' bits. So axes of under one bit take turns, and none is dropped."""
    spent = np.cumsum(shares)
    ends = np.rint(spent + min(_EARLY_BITS, total / 2) * (1 - spent / total))
    ends = np.minimum(ends, REGISTER * np.arange(1, len(ends) + 1))
    return np.diff(ends, prepend=0).astype(np.uint8)


def _normal_values(shift: int, rng: np.random.Generator) -> Floats:
    """A normal quantile for each state. The choices that new bits open are evenly spaced among them."""
    choices, histories = 2**shift, STATES // 2**shift
    steps = rng.permuted(np.tile(np.arange(choices), (histories, 1)), axis=1)
    ranks = steps * histories + rng.permutation(histories)[:, None]
    return ndtri((ranks.ravel() + 0.5) / STATES)


@dataclass(frozen=True, eq=False)
class TrellisTable:
    """A code is a string of bits. Axis j shifts the next shifts[j] of them into a register of 8 bits, which
    starts at 0, and decodes to table[j, register].

    Each value thus depends on earlier axes' bits too, and the encoder chooses all of them together.
    """

    table: Singles
    shifts: Bytes
    weights: Singles  # the encoder makes the sum of (weight * error)² least

    @classmethod
    def fitted(cls, sample: Singles, variances: Floats, total: int) -> Self:
        """On as many of the leading axes as deserve any share of a bit."""
        shares = rates(variances, total, REGISTER)
        shares = shares[shares > 0]
        variances, shifts = variances[: len(shares)], _whole_shifts(shares, total)
        spreads = np.sqrt(variances * (1 - 4.0**-shares)) * (1 + _WIDENING * shares)
        rng = np.random.default_rng(0)
        table = spreads[:, None] * [_normal_values(shift, rng) for shift in shifts.tolist()]
        weights = (variances / variances[0]) ** ((SEARCH_POWER - 1) / 2)
        quantiser = cls(table.astype(np.float32), shifts, weights.astype(np.float32))
        rows = np.ascontiguousarray(sample[:, : len(shares)])
        for _ in range(_ROUNDS):
            quantiser = quantiser._centred_on(rows)
        return quantiser

    def _centred_on(self, rows: Singles) -> Self:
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
        space, sample = principal(vectors)
        self.end_near(space, 2)
        seen = sample.var(axis=0, dtype=np.float64)
        variances = new_variances(seen, len(sample))
        # The table is fitted on rows that are spread as new ones will be.
        rows = sample[:_ROUND_ROWS] * np.sqrt(variances / np.where(seen > 0, seen, 1)).astype(np.float32)
        self.plans = {}
        for size in self.sizes:
            quantiser = TrellisTable.fitted(rows, variances, min(size, REGISTER * space.width))
            self.plans[size] = space.first(len(quantiser.table)), quantiser
