"""Minimum-distortion longest match (MDLM), for several dictionary sizes in one pass.

MDLM reads a document from its start. At each position it takes the atom with the largest share of symbols
that equal the text's, sets that atom's bit, and moves on by the atom's length. With the atoms "ab" and
"cde", the text "abcxe" takes "ab" (2 of 2 symbols equal) and then "cde" (2 of 3).

This file computes that in two steps, for one stretch of the text at a time:

1. Find the best atom at every position, even at those that step 2 will jump over. The positions are then
   independent, so one vector instruction compares `LANES` of them.
2. Walk through the stretch from best atom to best atom, and set their bits.

A smaller dictionary is the start of a larger one. So step 1 goes through the atoms in order of size, and
step 2 runs each time that all the atoms of a size have been compared.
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

# The columns of `groups`, which has a row for each group of atoms.
_ATOMS = 0  # how many atoms it has
_START = 1  # where their symbols start in `symbols`
_LENGTH = 2  # of each atom
_FACTOR = 3  # 1 / length in fixed point, which turns a count of equal symbols into a share
_TIE_RANK = 4  # of the first atom; each later atom's is one less
_SIZE = 5  # the index of the dictionary size whose last group this is, or -1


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

    text, remaining, documents
        The documents end to end. For each position: its symbol, how many symbols are left in its document,
        and that document's number.
    symbols, groups
        The atoms end to end, and the groups that they form.
    by_tie_rank, tie_mask
        For each tie rank, the atom's rank in the dictionary and its length. The mask takes the tie rank out
        of a score; see `Mdlm`.
    sizes
        For each size: its number of atoms, where its flags start in `taken`, and the next position to code.
    windows, best
        Work space for one stretch: shifted copies of the text, and the best score so far at each position.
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
        for group in range(groups.shape[0]):  # step 1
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
            if size >= 0:  # step 2, since all of this size's atoms have been compared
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


def _as_bits(taken: NDArray[np.bool_]) -> Bits:
    """From flags of shape (documents, atoms) to the list of each document's atoms."""
    size = taken.shape[1]
    flat, firsts = np.flatnonzero(taken), np.arange(len(taken) + 1) * size
    ends = np.searchsorted(flat, firsts)
    flat -= np.repeat(firsts[:-1], np.diff(ends))
    return Bits(ends, flat.astype(np.min_scalar_type(size - 1)), size)


class Mdlm:
    """Codes documents by the first atoms of a dictionary, at each of several growing sizes.

    Where atoms match equally well, the longest wins, and then the first in the dictionary. Each atom has a
    *tie rank* that says so: of two atoms, the one with the higher tie rank wins a tie.

    A match's *score* is one integer. Its high bits hold the share of equal symbols, in fixed point, and its
    low bits hold the tie rank. So the highest score is the best match, with ties already settled.
    """

    def __init__(self, atoms: Symbols, sizes: Sequence[int]) -> None:
        self.sizes, lengths = np.array(sizes), np.diff(atoms.offsets[: sizes[-1] + 1])
        ranks = np.argsort(-lengths, kind="stable")[::-1]
        self.by_tie_rank = np.column_stack([ranks, lengths[ranks]]).astype(np.uint32)
        self.longest = int(lengths.max())
        # Two different shares are at least 1 / longest^2 apart, so this many bits tell them apart.
        share_bits = 2 * self.longest.bit_length()
        # The low bits must hold any tie rank. Before that is put in, they absorb the rounding of 1 / length.
        tie_bits = max(share_bits, len(lengths).bit_length())
        self.tie_mask = (1 << tie_bits) - 1
        self.score_type = np.dtype(np.uint32 if share_bits + tie_bits < 32 else np.uint64)

        # Group the atoms by the first size that has them, and then by length.
        first_size = np.searchsorted(sizes, np.arange(len(lengths)), side="right")
        order = np.lexsort((lengths, first_size))
        keys = (first_size * (self.longest + 1) + lengths)[order]  # equal for the same size and length
        place_among_equals = np.arange(len(order)) - np.searchsorted(keys, keys)
        firsts = np.flatnonzero(place_among_equals % _GROUP == 0)  # where each group starts in `order`
        first_atoms, ordered = order[firsts], atoms.take(order)
        group_sizes = first_size[first_atoms]
        completed_size = np.where(np.diff(group_sizes, append=-1) != 0, group_sizes, -1)
        factors = -(-(1 << share_bits + tie_bits) // lengths[first_atoms])  # rounded up
        self.groups = np.column_stack(
            [
                np.diff(firsts, append=len(order)),
                ordered.offsets[firsts],
                lengths[first_atoms],
                factors,
                np.argsort(ranks)[first_atoms],
                completed_size,
            ]
        )

        # Symbols are numbered from 1, so that 0 can stand for a document's end or a symbol of no atom.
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
        return [_as_bits(part.reshape(-1, size)) for part, size in parts]
