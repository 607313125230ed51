"""Minimum-distortion longest match, for several dictionary sizes in one pass.

Each atom is compared with every position of a stretch of text, many positions to an instruction.
Atoms come size by size, so the best so far at each position is that size's choice.
"""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="arg-type, assignment, operator, call-arg, var-annotated"

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._kernels import kernel
from ibplane._lanes import WHOLE_LANES as LANES, aligned, if_equal, if_greater, like, load, store
from ibplane._text._bits import Bits, Indices
from ibplane._text._symbols import Symbols
from ibplane._types import Longs

Unsigned = NDArray[np.unsignedinteger[Any]]

_STRETCH = 4 * LANES  # positions whose windows stay in the processor's nearest cache
_GROUP = 256  # atoms of one length, among which a byte names the leader
_ATOMS, _START, _LENGTH, _FACTOR, _SEAT, _SIZE = range(6)


@kernel
def _code(
    text: Unsigned,
    left: Unsigned,
    documents: Indices,
    symbols: Unsigned,
    groups: Longs,
    seats: Indices,
    low: int,
    sizes: Longs,
    windows: Unsigned,
    best: Unsigned,
    taken: NDArray[np.bool_],
) -> None:
    """Flag in `taken` the atoms that each document takes at each size.

    For each position of `text`, `left` counts the symbols to the end of its document. A row of `seats` is a
    rank and a length; one of `sizes` is a size, where its flags start, and its next position.
    """
    longest, zero, one = windows.size // _STRETCH, like(text, 0), like(text, 1)
    for first in range(0, documents.size, _STRETCH):
        stop = first + _STRETCH if first + _STRETCH < documents.size else documents.size
        for at in range(0, stop - first, LANES):
            store(best, at, like(best, 0))
            for offset in range(longest):
                ahead = if_greater(
                    load(left, first + at), like(left, offset), load(text, first + at + offset), zero
                )
                store(windows, at * longest + offset * LANES, ahead)
        for group in range(groups.shape[0]):
            length, size = groups[group, _LENGTH], groups[group, _SIZE]
            for at in range(0, stop - first, LANES):
                lead = leader = zero
                start = groups[group, _START]
                for atom in range(groups[group, _ATOMS]):
                    same = zero
                    for offset in range(length):
                        symbol = like(text, symbols[np.uint64(start + offset)])
                        same = same + if_equal(
                            load(windows, at * longest + offset * LANES), symbol, one, zero
                        )
                    leader = if_greater(same, lead, like(text, atom), leader)
                    lead = if_greater(same, lead, same, lead)
                    start += length
                share = like(best, lead) * groups[group, _FACTOR] & ~low
                merit = share + groups[group, _SEAT] - leader
                store(best, at, if_greater(merit, load(best, at), merit, load(best, at)))
            if size >= 0:
                at, atoms, base = sizes[size, 2], sizes[size, 0], sizes[size, 1]
                while at < stop:
                    here, seat = np.uint64(at), np.uint64(best[np.uint64(at - first)] & low)
                    taken[np.uint64(base + documents[here] * atoms + seats[seat, 0])] = True
                    at += np.int64(seats[seat, 1] if seats[seat, 1] < left[here] else left[here])
                sizes[size, 2] = at


def _listed(taken: NDArray[np.bool_]) -> Bits:
    size = taken.shape[1]
    flat, firsts = np.flatnonzero(taken), np.arange(len(taken) + 1) * size
    ends = np.searchsorted(flat, firsts)
    flat -= np.repeat(firsts[:-1], np.diff(ends))
    return Bits(ends, flat.astype(np.min_scalar_type(size - 1)), size)


class Mdlm:
    """Codes documents by the first atoms of a dictionary, at each of several growing sizes.

    A seat is an atom's place in the order that loses ties: the shortest first, then the last in rank. The
    merit of a match is its share of equal symbols, in fixed point, with the seat in the lowest bits.
    """

    def __init__(self, atoms: Symbols, sizes: Sequence[int]) -> None:
        self.sizes, lengths = np.array(sizes), np.diff(atoms.offsets[: sizes[-1] + 1])
        ranks = np.argsort(-lengths, kind="stable")[::-1]
        self.seats = np.column_stack([ranks, lengths[ranks]]).astype(np.uint32)
        # Shares differ by 1 / longest^2 or more, and as many bits again absorb the rounding of 1 / length.
        self.longest = int(lengths.max())
        bits = 2 * self.longest.bit_length()
        spare = max(bits, len(lengths).bit_length())
        self.low = (1 << spare) - 1
        self.merits = np.dtype(np.uint32 if bits + spare < 32 else np.uint64)

        bands = np.searchsorted(sizes, np.arange(len(lengths)), side="right")
        order = np.lexsort((lengths, bands))
        kinds = (bands * (self.longest + 1) + lengths)[order]
        firsts = np.flatnonzero((np.arange(len(order)) - np.searchsorted(kinds, kinds)) % _GROUP == 0)
        leaders, ordered = order[firsts], atoms.take(order)
        ending = np.where(np.diff(bands[leaders], append=-1) != 0, bands[leaders], -1)
        factors = -(-(1 << bits + spare) // lengths[leaders])
        self.groups = np.column_stack(
            [
                np.diff(firsts, append=len(order)),
                ordered.offsets[firsts],
                lengths[leaders],
                factors,
                np.argsort(ranks)[leaders],
                ending,
            ]
        )

        # Symbols are numbered from 1, so that 0 can stand for the end, and for any that no atom has.
        alphabet = np.unique(ordered.values)
        self.numbers = np.zeros(alphabet[-1] + 2, np.min_scalar_type(max(len(alphabet), self.longest)))
        self.numbers[alphabet] = np.arange(1, len(alphabet) + 1)
        self.symbols = self.numbers[ordered.values]

    def code(self, block: Symbols) -> list[Bits]:
        """For each size, the atoms that each document takes, by rank and in as few bytes as will do."""
        lengths, n = np.diff(block.offsets), len(block.values)
        text, left = np.zeros((2, n + LANES + self.longest), self.numbers.dtype)
        text[:n] = self.numbers.take(block.values, mode="clip")
        left[:n] = np.minimum(np.repeat(block.offsets[1:], lengths) - np.arange(n), self.longest)
        documents = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
        bases = len(lengths) * np.append(0, np.cumsum(self.sizes))
        sizes = np.column_stack([self.sizes, bases[:-1], np.zeros_like(self.sizes)])
        scratch = aligned(self.longest * _STRETCH, text.dtype), aligned(_STRETCH, self.merits)
        taken = np.zeros(bases[-1], bool)
        _code(text, left, documents, self.symbols, self.groups, self.seats, self.low, sizes, *scratch, taken)
        parts = zip(np.split(taken, bases[1:-1]), self.sizes, strict=True)
        return [_listed(part.reshape(-1, size)) for part, size in parts]
