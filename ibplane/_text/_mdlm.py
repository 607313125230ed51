"""Minimum-distortion longest match, for several dictionary sizes in one pass.

MDLM reads a document from its start. At each position it takes the atom with the largest share of
symbols that equal the text's, and moves on by that atom's length.

Here each atom is compared with every position of a stretch of text, many positions to an instruction.
The atoms of the smallest dictionary come first, then those that the next size adds, and so on. So when
a size's last atom has been compared, the best atom so far at each position is that size's choice.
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
_GROUP = 256  # atoms of one length that are compared together, so that a byte can name the best of them
# The columns of `groups`: the number of atoms, where their symbols start, their length, 1 / length in
# fixed point, the first atom's tie rank, and the index of the size that the group completes, or -1.
_ATOMS, _START, _LENGTH, _FACTOR, _TIE_RANK, _SIZE = range(6)


@kernel
def _code(
    text: Unsigned,
    remaining: Unsigned,
    documents: Indices,
    symbols: Unsigned,
    groups: Longs,
    by_tie_rank: Indices,
    tie_mask: int,
    sizes: Longs,
    windows: Unsigned,
    best: Unsigned,
    taken: NDArray[np.bool_],
) -> None:
    """Flag in `taken` the atoms that each document takes at each size.

    For each position of `text`, `remaining` counts the symbols to the end of its document. A row of
    `by_tie_rank` is an atom's rank in the dictionary and its length. A row of `sizes` is a size, where its
    flags start in `taken`, and the next position that it has to code. `windows` and `best` are scratch.
    """
    longest, zero, one = windows.size // _STRETCH, like(text, 0), like(text, 1)
    for first in range(0, documents.size, _STRETCH):
        stop = first + _STRETCH if first + _STRETCH < documents.size else documents.size
        # Copy the text once for each offset into an atom, with 0 past the end of a document.
        for at in range(0, stop - first, LANES):
            store(best, at, like(best, 0))
            for offset in range(longest):
                symbols_there = if_greater(
                    load(remaining, first + at),
                    like(remaining, offset),
                    load(text, first + at + offset),
                    zero,
                )
                store(windows, at * longest + offset * LANES, symbols_there)
        for group in range(groups.shape[0]):
            length, size = groups[group, _LENGTH], groups[group, _SIZE]
            for at in range(0, stop - first, LANES):
                most_equal = best_atom = zero
                start = groups[group, _START]
                for atom in range(groups[group, _ATOMS]):
                    same = zero
                    for offset in range(length):
                        symbol = like(text, symbols[np.uint64(start + offset)])
                        same = same + if_equal(
                            load(windows, at * longest + offset * LANES), symbol, one, zero
                        )
                    best_atom = if_greater(same, most_equal, like(text, atom), best_atom)
                    most_equal = if_greater(same, most_equal, same, most_equal)
                    start += length
                share = like(best, most_equal) * groups[group, _FACTOR] & ~tie_mask
                score = share + groups[group, _TIE_RANK] - best_atom
                store(best, at, if_greater(score, load(best, at), score, load(best, at)))
            if size >= 0:  # all of this size's atoms have been compared, so walk through the stretch
                at, atoms, base = sizes[size, 2], sizes[size, 0], sizes[size, 1]
                while at < stop:
                    here, tie_rank = np.uint64(at), np.uint64(best[np.uint64(at - first)] & tie_mask)
                    taken[np.uint64(base + documents[here] * atoms + by_tie_rank[tie_rank, 0])] = True
                    at += np.int64(
                        by_tie_rank[tie_rank, 1]
                        if by_tie_rank[tie_rank, 1] < remaining[here]
                        else remaining[here]
                    )
                sizes[size, 2] = at


def _listed(taken: NDArray[np.bool_]) -> Bits:
    size = taken.shape[1]
    flat, firsts = np.flatnonzero(taken), np.arange(len(taken) + 1) * size
    ends = np.searchsorted(flat, firsts)
    flat -= np.repeat(firsts[:-1], np.diff(ends))
    return Bits(ends, flat.astype(np.min_scalar_type(size - 1)), size)


class Mdlm:
    """Codes documents by the first atoms of a dictionary, at each of several growing sizes.

    Of equally good atoms the longest wins, and then the first in the dictionary. An atom's tie rank is its
    place in that order, counted from the loser. A match's score is its share of equal symbols, in fixed
    point, with the tie rank in the lowest bits. So one comparison of integers also settles ties.
    """

    def __init__(self, atoms: Symbols, sizes: Sequence[int]) -> None:
        self.sizes, lengths = np.array(sizes), np.diff(atoms.offsets[: sizes[-1] + 1])
        ranks = np.argsort(-lengths, kind="stable")[::-1]
        self.by_tie_rank = np.column_stack([ranks, lengths[ranks]]).astype(np.uint32)
        # Shares differ by 1 / longest^2 or more, and as many bits again absorb the rounding of 1 / length.
        self.longest = int(lengths.max())
        bits = 2 * self.longest.bit_length()
        spare = max(bits, len(lengths).bit_length())
        self.tie_mask = (1 << spare) - 1
        self.score_type = np.dtype(np.uint32 if bits + spare < 32 else np.uint64)

        # Group the atoms by the first size that has them, and then by length.
        first_size = np.searchsorted(sizes, np.arange(len(lengths)), side="right")
        order = np.lexsort((lengths, first_size))
        kinds = (first_size * (self.longest + 1) + lengths)[order]
        firsts = np.flatnonzero((np.arange(len(order)) - np.searchsorted(kinds, kinds)) % _GROUP == 0)
        first_atoms, ordered = order[firsts], atoms.take(order)
        ending = np.where(np.diff(first_size[first_atoms], append=-1) != 0, first_size[first_atoms], -1)
        factors = -(-(1 << bits + spare) // lengths[first_atoms])
        self.groups = np.column_stack(
            [
                np.diff(firsts, append=len(order)),
                ordered.offsets[firsts],
                lengths[first_atoms],
                factors,
                np.argsort(ranks)[first_atoms],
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
        text, remaining = np.zeros((2, n + LANES + self.longest), self.numbers.dtype)
        text[:n] = self.numbers.take(block.values, mode="clip")
        remaining[:n] = np.minimum(np.repeat(block.offsets[1:], lengths) - np.arange(n), self.longest)
        documents = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
        bases = len(lengths) * np.append(0, np.cumsum(self.sizes))
        sizes = np.column_stack([self.sizes, bases[:-1], np.zeros_like(self.sizes)])
        scratch = aligned(self.longest * _STRETCH, text.dtype), aligned(_STRETCH, self.score_type)
        taken = np.zeros(bases[-1], bool)
        _code(
            text,
            remaining,
            documents,
            self.symbols,
            self.groups,
            self.by_tie_rank,
            self.tie_mask,
            sizes,
            *scratch,
            taken,
        )
        parts = zip(np.split(taken, bases[1:-1]), self.sizes, strict=True)
        return [_listed(part.reshape(-1, size)) for part, size in parts]
