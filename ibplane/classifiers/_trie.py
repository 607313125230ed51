"""Kernels on a trie of integer symbols: the LZW scan, class counts, presence and MDLM.

The trie is one open-addressing table whose rows are (parent << 32 | symbol, child). Node 0 is the
root, so child 0 marks a free row. All kernels stay in this file because numba's cache does not notice
when a function that was inlined from another file changes.
"""

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]

_kernel = numba.njit(cache=True, nogil=True)


@_kernel
def _row(table: Longs, key: int) -> int:
    """The row that holds `key`, or the free row where it belongs."""
    mask = table.shape[0] - 1
    row = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
    while table[row, 1] != 0 and table[row, 0] != key:
        row = (row + 1) & mask
    return row  # type: ignore[return-value]


@_kernel
def _child(table: Longs, node: int, symbol: int) -> int:
    return table[_row(table, node << 32 | symbol), 1]


@_kernel
def _add(table: Longs, node: int, symbol: int, child: int) -> None:
    key = node << 32 | symbol
    row = _row(table, key)
    table[row, 0] = key
    table[row, 1] = child


@_kernel
def _doubled(table: Longs) -> Longs:
    larger = np.zeros((2 * table.shape[0], 2), np.int64)
    for old in range(table.shape[0]):
        if table[old, 1] != 0:
            row = _row(larger, table[old, 0])
            larger[row, 0] = table[old, 0]
            larger[row, 1] = table[old, 1]
    return larger


def empty_table(entries: int) -> Longs:
    """A table that holds this many entries at most half full."""
    return np.zeros((2 << max(entries, 1).bit_length(), 2), np.int64)


@_kernel
def lzw_scan(values: Ints, table: Longs, starts: Longs, lengths: Ints) -> tuple[Longs, int]:
    """Add every single symbol, then each longest known phrase followed by one more symbol.

    Atom a is node a + 1 and spells `values[starts[a]:starts[a] + lengths[a]]`. Returns the table and
    the number of atoms.
    """
    root = np.int64(0)
    atoms = np.int64(0)
    for phrases in range(2):
        node, start = root, 0
        for at in range(values.size):
            child = _child(table, node, values[at])
            if child == 0:
                starts[atoms] = start if phrases else at
                lengths[atoms] = at + 1 - starts[atoms]
                atoms += 1
                _add(table, node, values[at], atoms)
                if 2 * atoms > table.shape[0]:
                    table = _doubled(table)
                child, start = _child(table, root, values[at]), at
            if phrases:
                node = child
    return table, atoms  # type: ignore[return-value]


@_kernel
def count_documents(table: Longs, values: Ints, offsets: Longs, rows: Longs, tally: Ints, met: Ints) -> int:
    """Add to `tally[a, 0]` the given documents that contain LZW atom a.

    `tally[a, 1]` is the last document counted. Lists in `met` the atoms whose count left zero, and
    returns their number.
    """
    n_met = 0
    for document in rows:
        end = offsets[document + 1]
        for start in range(offsets[document], end):
            node = np.int64(0)
            for at in range(start, end):
                node = _child(table, node, values[at])
                if node == 0:
                    break
                if tally[node - 1, 1] != document:
                    tally[node - 1, 1] = document
                    if tally[node - 1, 0] == 0:
                        met[n_met] = node - 1
                        n_met += 1
                    tally[node - 1, 0] += 1
    return n_met


@_kernel
def insert_atoms(table: Longs, values: Ints, offsets: Longs, rank_at: Ints) -> None:
    """Build the trie of a dictionary; `rank_at[node]` becomes the rank of the atom that ends there."""
    nodes = np.int64(0)
    for rank in range(offsets.size - 1):
        node = np.int64(0)
        for at in range(offsets[rank], offsets[rank + 1]):
            child = _child(table, node, values[at])
            if child == 0:
                nodes += 1
                child = nodes
                _add(table, node, values[at], child)
            node = child
        rank_at[node] = rank


@_kernel
def find_atoms(
    table: Longs,
    rank_at: Ints,
    values: Ints,
    offsets: Longs,
    first: int,
    last_row: Ints,
    out: Ints,
    ends: Longs,
) -> int:
    """Write the atoms that occur in each document from `first` on, as CSR indices and pointers.

    Stops before a document that might not fit in `out`, and returns the next document to do.
    """
    for document in range(first, offsets.size - 1):
        used = ends[document]
        if used + last_row.size > out.size:
            return document
        end = offsets[document + 1]
        for start in range(offsets[document], end):
            node = np.int64(0)
            for at in range(start, end):
                node = _child(table, node, values[at])
                if node == 0:
                    break
                rank = rank_at[node]
                if rank >= 0 and last_row[rank] != document:
                    last_row[rank] = document
                    out[used] = rank
                    used += 1
        ends[document + 1] = used
    return offsets.size - 1


@_kernel
def index_keys(table: Longs, keys: Longs) -> None:
    """Map each key to its position plus one."""
    for position in range(keys.size):
        _add(table, keys[position] >> 32, keys[position] & 0xFFFFFFFF, position + 1)


@_kernel
def mdlm(
    table: Longs,
    rank_at: Ints,
    lengths: Longs,
    places: Longs,
    place_starts: Longs,
    place_atoms: Ints,
    values: Ints,
    offsets: Longs,
    steps: Ints,
    ends: Longs,
) -> None:
    """Write the atoms that MDLM takes in each document, in order, using the first `lengths.size` ranks.

    `places` maps (offset in the atom, symbol) to the list of atoms, by rank, that have that symbol
    there. An approximate search therefore meets only the atoms that match somewhere.
    """
    size = lengths.size
    longest = 0  # wins when nothing matches at all, since every distance is then 1
    for rank in range(size):
        if lengths[rank] > lengths[longest]:
            longest = rank
    matches = np.zeros(size, np.int32)
    met = np.empty(size + 1, np.int32)
    used = 0
    for document in range(offsets.size - 1):
        start, end = offsets[document], offsets[document + 1]
        while start < end:
            reach = min(end, start + lengths[longest])
            best, node = -1, np.int64(0)
            for at in range(start, reach):
                node = _child(table, node, values[at])
                if node == 0:
                    break
                if 0 <= rank_at[node] < size:
                    best = rank_at[node]
            if best < 0:
                n_met = 0
                for at in range(start, reach):
                    place = _child(places, at - start, values[at])
                    if place == 0:
                        continue
                    for entry in range(place_starts[place - 1], place_starts[place]):
                        rank = place_atoms[entry]
                        if rank >= size:
                            break
                        met[n_met] = rank
                        n_met += matches[rank] == 0
                        matches[rank] += 1
                best, best_matches, best_length = longest, 0, lengths[longest]
                for entry in range(n_met):
                    rank = met[entry]
                    length = lengths[rank]
                    lead = matches[rank] * best_length - best_matches * length  # compares the ratios exactly
                    if lead >= 0 and (
                        lead > 0 or length > best_length or (length == best_length and rank < best)
                    ):
                        best, best_matches, best_length = rank, matches[rank], length
                    matches[rank] = 0
            steps[used] = best
            used += 1
            start += lengths[best]
        ends[document + 1] = used
