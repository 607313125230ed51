"""Phrases of integer symbols, each an earlier one and one more symbol, and how LZW finds them.

While they grow, `slots` is an open-addressing table of their numbers, in which 0 is free. A phrase's home
follows from its symbol and its parent's slot, not its parent's number, so that the processor can fetch the
next slot before this one has arrived.
"""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="arg-type, assignment, return-value, operator"

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ibplane._kernels import kernel
from ibplane._text._bits import Indices
from ibplane._text._symbols import Symbols
from ibplane._types import Ints, Longs

PARENT, SYMBOL = map(np.uint64, range(2))
_ONE, _HALF = np.uint64(1), np.uint64(32)
_MIX, _SPREAD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


@kernel
def _fill(edges: Indices, count: int, slots: Indices, slot_of: Indices) -> None:
    mask = np.uint64(slots.size - 1)
    for phrase in range(1, count):
        slot = (
            slot_of[edges[phrase, PARENT]] * _MIX + (edges[phrase, SYMBOL] + _ONE) * _SPREAD
        ) >> _HALF & mask
        while slots[slot]:
            slot = (slot + _ONE) & mask
        slots[slot], slot_of[phrase] = phrase, slot


@kernel
def _extend(edges: Indices, count: int, slots: Indices, values: Indices, longest: int) -> tuple[int, int]:
    """Add each longest known phrase followed by one more symbol, until the values or the rows run out.

    Every single symbol is a phrase already. Returns the number of phrases, and where the open one starts.
    """
    mask, start, at = np.uint64(slots.size - 1), 0, 0
    while at < values.size and count < edges.shape[0]:
        phrase, slot, start = np.uint32(0), np.uint64(0), at
        while at < values.size and at - start < longest:
            symbol = values[np.uint64(at)]
            slot = (slot * _MIX + (symbol + _ONE) * _SPREAD) >> _HALF & mask
            child = slots[slot]
            while child != 0 and (edges[child, PARENT] != phrase or edges[child, SYMBOL] != symbol):
                slot = (slot + _ONE) & mask
                child = slots[slot]
            if child == 0:
                slots[slot], edges[count, PARENT], edges[count, SYMBOL] = count, phrase, symbol
                count += 1
                start = at
                break
            phrase = child
            at += 1
    return count, start


def _slots_for(edges: Indices, count: int) -> Indices:
    """A table with these first phrases in it, at most half full when every row is a phrase."""
    slots = np.zeros(2 * len(edges), np.uint32)
    _fill(edges, count, slots, np.zeros(count, np.uint32))
    return slots


@dataclass(frozen=True, eq=False)
class Phrases:
    """Phrase 0 is the empty one."""

    edges: Indices  # a row for each: its parent, and its last symbol

    @classmethod
    def of(cls, atoms: Symbols) -> tuple[Self, Longs]:
        """Every prefix of these atoms, and the phrase that each atom is."""
        lengths, reached = np.diff(atoms.offsets), np.zeros(len(atoms.offsets) - 1, np.int64)
        levels, count = [np.zeros(1, np.int64)], 1
        for depth in range(lengths.max()):
            longer = np.flatnonzero(lengths > depth)
            steps = reached[longer] << 32 | atoms.values[atoms.offsets[longer] + depth]
            level, which = np.unique(steps, return_inverse=True)
            levels.append(level)
            reached[longer], count = count + which, count + len(level)
        return cls(np.column_stack(np.divmod(np.concatenate(levels), 1 << 32)).astype(np.uint32)), reached

    @classmethod
    def by_lzw(cls, alphabet: Ints, blocks: Iterable[Ints], longest: int, *, across: bool) -> Self:
        """Every single symbol, then each phrase of LZW. One of `longest` symbols grows no further.

        A phrase goes on into the next block only if it may run `across` them.
        """
        count, rest = len(alphabet) + 1, np.zeros(0, np.int32)
        edges = np.zeros((1024 << (count // 1024).bit_length(), 2), np.uint32)
        edges[1:count, 1] = alphabet
        slots = _slots_for(edges, count)
        for block in blocks:
            rest = np.concatenate([rest, block]) if across else block
            while True:
                count, start = _extend(edges, count, slots, rest.view(np.uint32), longest)
                rest = rest[start:]
                if count < len(edges):
                    break
                del slots
                full, edges = edges, np.zeros((2 * count, 2), np.uint32)
                edges[:count] = full
                del full
                slots = _slots_for(edges, count)
        return cls(edges[:count])

    def __len__(self) -> int:
        return len(self.edges)

    def paths(self, phrases: Longs) -> tuple[Ints, Longs]:
        """The symbols of these phrases, end to end, and where each starts."""
        steps, owners, lengths = [], np.arange(len(phrases)), np.zeros(len(phrases), np.int64)
        while len(phrases):
            steps.append((owners, self.edges[phrases, SYMBOL]))
            lengths[owners] += 1
            parents = self.edges[phrases, PARENT]
            owners, phrases = owners[parents > 0], parents[parents > 0]
        offsets = np.append(0, np.cumsum(lengths))
        values = np.empty(offsets[-1], np.int32)
        for back, (owners, symbols) in enumerate(steps, start=1):
            values[offsets[owners + 1] - back] = symbols
        return values, offsets
