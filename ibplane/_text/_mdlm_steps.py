"""Minimum-distortion longest match one step at a time, which suits a large dictionary or a single text.

Most steps then find an exact match in the trie. The others look only at the atoms that match somewhere.
"""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="arg-type, assignment"

import numpy as np

from ibplane._kernels import kernel
from ibplane._text._bits import Bits, Indices
from ibplane._text._symbols import Symbols
from ibplane._text._trie import Trie, child_of
from ibplane._types import Ints, Longs


@kernel
def _step(
    rows: Indices,
    keys: Indices,
    rank_at: Ints,
    first_place: Longs,
    first_owner: Longs,
    owners: Indices,
    atoms: Longs,
    stride: int,
    tolerance: float,
    values: Indices,
    numbered: Indices,
    offsets: Longs,
    steps: Indices,
    ends: Longs,
) -> None:
    """A row of `atoms` is a length, and a count of matches on top of `base`, which spares clearing it."""
    fallback, used, base = atoms[:, 0].argmax(), 0, 0  # with no match at all, the first of the longest wins
    longest = atoms[fallback, 0]
    for document in range(offsets.size - 1):
        start, end = offsets[document], offsets[document + 1]
        while start < end:
            best, most, length, reach = fallback, 0, longest, min(end - start, longest)
            node = np.uint64(0)
            for offset in range(reach):
                node = child_of(rows, keys, node, numbered[start + offset])
                if node == 0:
                    break
                if 0 <= rank_at[node] < len(atoms):
                    best, most, length = rank_at[node], offset + 1, offset + 1
            base += longest
            for offset in range(reach if most == 0 and tolerance > 0 else 0):
                symbol = min(int(values[start + offset]), first_place.size - 2)
                place = first_place[symbol] + offset
                if place >= first_place[symbol + 1]:
                    continue
                for entry in range(first_owner[place], first_owner[place + 1]):
                    atom = owners[np.uint64(entry)]
                    own, matches = atoms[atom, 0], max(atoms[atom, 1] - base, 0) + 1
                    atoms[atom, 1] = base + matches
                    lead = matches * length - most * own  # compares the shares exactly
                    if lead > 0 or (lead == 0 and (own > length or (own == length and atom < best))):
                        best, most, length = atom, matches, own
            near = (length - most) / length <= tolerance
            steps[used] = best
            used += near
            start += (stride or length) if near else 1
        ends[document + 1] = used


class Stepper:
    """The first `size` atoms, by place: a place is a symbol at an offset in an atom."""

    def __init__(self, atoms: Symbols, trie: Trie, size: int) -> None:
        self.trie, self.lengths = trie, np.diff(atoms.offsets[: size + 1])
        owners, symbols = np.repeat(np.arange(size), self.lengths), atoms.values[: atoms.offsets[size]]
        offsets = np.arange(len(owners)) - atoms.offsets[owners]
        places_of_symbol = np.zeros(symbols.max() + 2, np.int64)  # the last symbol has none
        np.maximum.at(places_of_symbol, symbols, offsets + 1)
        first_place = np.append(0, np.cumsum(places_of_symbol))
        places = first_place[symbols] + offsets
        first_owner = np.append(0, np.cumsum(np.bincount(places)))
        self.index = first_place, first_owner, owners[np.argsort(places, kind="stable")].astype(np.uint32)

    def steps(self, block: Symbols, stride: int = 0, tolerance: float = 1.0) -> Bits:
        """The atoms that each document takes, in order and with repeats."""
        steps, ends = np.empty(len(block.values), np.uint32), np.zeros_like(block.offsets)
        trie = self.trie.rows, self.trie.keys, self.trie.names
        atoms = np.column_stack([self.lengths, np.zeros_like(self.lengths)])
        text = block.values.view(np.uint32), self.trie.numbered(block.values), block.offsets
        _step(*trie, *self.index, atoms, stride, float(tolerance), *text, steps, ends)
        return Bits(ends, steps[: ends[-1]], len(atoms))
