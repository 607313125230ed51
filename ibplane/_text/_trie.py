"""A trie of integer symbols: how LZW grows it, and which of its nodes occur in each document.

A node is a row of `nodes`, numbered in the order added; node 0 is the root. `slots` is an open-addressing
table of node numbers, in which 0 is free. A node's home there follows from its symbol and its parent's slot,
not its parent's number, so that the processor can fetch a phrase's next slot before this one has arrived.
"""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="arg-type, assignment, return-value, operator, call-arg"

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ibplane._kernels import kernel
from ibplane._lanes import prefetch
from ibplane._text._bits import Indices
from ibplane._text._symbols import Symbols
from ibplane._types import Ints, Longs

# A node's row. _NEXT has bit s % 32 for each child's symbol s; the last two are the scratch of a search.
_PARENT, _SYMBOL, _NEXT, _MARK, _COUNT, _ROW = map(np.uint64, range(6))
_BATCH = 256  # positions walked together
_AT, _NODE, _SLOT, _CHILD, _WORK = map(np.uint64, range(0, 5 * _BATCH, _BATCH))
_ONE, _HALF, _MIX = np.uint64(1), np.uint64(32), np.uint64(0x9E3779B97F4A7C15)
_LOW, _SPREAD = np.uint64(31), np.uint64(0xD6E8FEB86659FD93)


@kernel
def _seat(nodes: Indices, count: int, slots: Indices, seats: Indices) -> None:
    mask = np.uint64(slots.size - 1)
    for node in range(1, count):
        slot = (seats[nodes[node, _PARENT]] * _MIX + (nodes[node, _SYMBOL] + _ONE) * _SPREAD) >> _HALF & mask
        while slots[slot]:
            slot = (slot + _ONE) & mask
        slots[slot], seats[node] = node, slot
        nodes[nodes[node, _PARENT], _NEXT] |= 1 << (nodes[node, _SYMBOL] & 31)


@kernel
def child_of(nodes: Indices, slots: Indices, node: int, slot: int, symbol: int) -> tuple[int, int]:
    """Of a node in that slot, the child and its slot; or 0, and the free slot where it belongs."""
    mask = np.uint64(slots.size - 1)
    slot = (slot * _MIX + (symbol + _ONE) * _SPREAD) >> _HALF & mask
    child = slots[slot]
    while child != 0 and (nodes[child, _PARENT] != node or nodes[child, _SYMBOL] != symbol):
        slot = (slot + _ONE) & mask
        child = slots[slot]
    return child, slot


@kernel
def _extend(nodes: Indices, count: int, slots: Indices, values: Indices, longest: int) -> tuple[int, int]:
    """Add each longest known phrase followed by one more symbol, until the values or the rows run out.

    Every single symbol is a node already. Returns the number of nodes, and where the open phrase starts.
    """
    start = at = 0
    while at < values.size and count < nodes.shape[0]:
        node, slot, start = np.uint32(0), np.uint64(0), at
        while at < values.size and at - start < longest:
            symbol = values[np.uint64(at)]
            child, slot = child_of(nodes, slots, node, slot, symbol)
            if child == 0:
                slots[slot], nodes[count, _PARENT], nodes[count, _SYMBOL] = count, node, symbol
                nodes[node, _NEXT] |= 1 << (symbol & 31)
                count += 1
                start = at
                break
            node = child
            at += 1
    return count, start


@kernel
def _search(
    rows: Indices,
    slots: Indices,
    values: Indices,
    offsets: Longs,
    mark: int,
    listed: int,
    work: Indices,
    found: Indices,
    ends: Longs,
) -> None:
    """Count the documents that have each node, and list the node in `found` for the first `listed` of them.

    Documents are marked from `mark` on. If `found` is too short, `ends` says by how much. A batch of
    positions goes down the trie one probe at a time, in loops that seldom branch, so that the processor
    waits for many rows at once.
    """
    mask, used, last = np.uint64(slots.size - 1), np.uint64(0), np.uint64(found.size - 1)
    for document in range(offsets.size - 1):
        first, end, own = (
            np.uint64(offsets[document]),
            np.uint64(offsets[document + 1]),
            np.uint32(mark + document),
        )
        while first < end:
            alive = np.uint64(0)
            while first < end and alive < _BATCH:
                work[_AT + alive], work[_NODE + alive] = first, 0
                work[_SLOT + alive] = (values[first] + _ONE) * _SPREAD >> _HALF & mask
                first += _ONE
                alive += _ONE
            while alive:
                for i in range(alive):
                    child = work[_CHILD + i] = slots[work[_SLOT + i]]
                    prefetch(rows, child * _ROW)
                    prefetch(rows, child * _ROW + _COUNT)
                probed, alive = alive, np.uint64(0)
                for i in range(probed):
                    at, node, slot, child = (
                        np.uint64(work[_AT + i]),
                        work[_NODE + i],
                        np.uint64(work[_SLOT + i]),
                        work[_CHILD + i],
                    )
                    row = child * _ROW
                    if rows[row + _PARENT] == node and rows[row + _SYMBOL] == values[at]:
                        fresh, count = np.uint64(rows[row + _MARK] != own), rows[row + _COUNT]
                        rows[row + _MARK], rows[row + _COUNT] = own, count + fresh
                        found[used if used < last else last] = node = child
                        used += fresh & np.uint64(count < listed)
                        at += _ONE
                        symbol = np.uint64(values[at])
                        slot = (slot * _MIX + (symbol + _ONE) * _SPREAD) >> _HALF & mask
                        more = rows[row + _NEXT] >> (symbol & _LOW) & np.uint64(at < end)
                        prefetch(slots, slot)
                    else:
                        slot, more = (slot + _ONE) & mask, np.uint64(child != 0)
                    work[_AT + alive], work[_NODE + alive], work[_SLOT + alive] = at, node, slot
                    alive += more
        ends[document + 1] = used


def _slots_for(nodes: Indices, count: int) -> Indices:
    """A table with these first nodes in it, at most half full when every row is a node."""
    slots = np.zeros(2 << (len(nodes) - 1).bit_length(), np.uint32)
    _seat(nodes, count, slots, np.zeros(count, np.uint32))
    return slots


def _rows(parents: NDArray[np.integer], symbols: NDArray[np.integer], room: int) -> Indices:
    nodes = np.zeros((room, 5), np.uint32)
    nodes[0, _SYMBOL] = 2**32 - 1  # so that a free slot matches nothing
    nodes[1 : len(symbols) + 1, _PARENT], nodes[1 : len(symbols) + 1, _SYMBOL] = parents, symbols
    return nodes


@dataclass(frozen=True, eq=False)
class Trie:
    nodes: Indices
    slots: Indices

    @classmethod
    def of(cls, atoms: Symbols) -> tuple[Self, Longs]:
        """The trie of these atoms, and the node at which each ends."""
        lengths, reached = np.diff(atoms.offsets), np.zeros(len(atoms.offsets) - 1, np.int64)
        levels, count = [], 1
        for depth in range(lengths.max()):
            longer = np.flatnonzero(lengths > depth)
            steps = reached[longer] << 32 | atoms.values[atoms.offsets[longer] + depth]
            level, which = np.unique(steps, return_inverse=True)
            levels.append(level)
            reached[longer], count = count + which, count + len(level)
        keys = np.concatenate(levels)
        nodes = _rows(keys >> 32, keys & 0xFFFFFFFF, 2 * count)  # a sparse table is searched faster
        return cls(nodes[:count], _slots_for(nodes, count)), reached

    @classmethod
    def by_lzw(cls, alphabet: Ints, blocks: Iterable[Ints], longest: int, *, across: bool) -> Self:
        """Every single symbol, then each phrase of LZW. One of `longest` symbols grows no further.

        A phrase goes on into the next block only if it may run `across` them.
        """
        count, rest = len(alphabet) + 1, np.zeros(0, np.int32)
        nodes = _rows(np.zeros_like(alphabet), alphabet, 1024 << (count // 1024).bit_length())
        slots = _slots_for(nodes, count)
        for block in blocks:
            rest = np.concatenate([rest, block]) if across else block
            while True:
                count, start = _extend(nodes, count, slots, rest.view(np.uint32), longest)
                rest = rest[start:]
                if count < len(nodes):
                    break
                del slots
                full, nodes = nodes, np.zeros((2 * count, 5), np.uint32)
                nodes[:count] = full
                del full
                slots = _slots_for(nodes, count)
        return cls(nodes[:count], slots)

    def __len__(self) -> int:
        return len(self.nodes)

    def paths(self, nodes: NDArray[np.integer]) -> tuple[Ints, Longs]:
        """The symbols from the root to each of these nodes, end to end, and where each path starts."""
        steps, owners, lengths = [], np.arange(len(nodes)), np.zeros(len(nodes), np.int64)
        while len(nodes):
            steps.append((owners, self.nodes[nodes, _SYMBOL]))
            lengths[owners] += 1
            parents = self.nodes[nodes, _PARENT]
            owners, nodes = owners[parents > 0], parents[parents > 0]
        offsets = np.append(0, np.cumsum(lengths))
        values = np.empty(offsets[-1], np.int32)
        for back, (owners, symbols) in enumerate(steps, start=1):
            values[offsets[owners + 1] - back] = symbols
        return values, offsets


class Search:
    """Finds a trie's nodes in documents. Searches that run at one time each need their own `copy` of them."""

    def __init__(self, trie: Trie, *, copy: bool) -> None:
        self.nodes, self.slots, self.mark = trie.nodes.copy() if copy else trie.nodes, trie.slots, 1
        self.nodes[:, _MARK:] = 0
        self.work = np.empty(_WORK, np.uint32)

    def _run(self, block: Symbols, listed: int, found: Indices) -> Longs:
        ends, values = np.zeros_like(block.offsets), np.append(block.values.view(np.uint32), np.uint32(0))
        _search(
            self.nodes.ravel(), self.slots, values, block.offsets, self.mark, listed, self.work, found, ends
        )
        self.mark += len(ends)
        return ends

    def presence(self, block: Symbols) -> tuple[Indices, Longs]:
        """The nodes that occur in each document, and where each document's end."""
        found = np.empty(5 * len(block.values) + 1, np.uint32)
        while (ends := self._run(block, 2**32, found))[-1] >= len(found):
            found = np.empty(ends[-1] + 1, np.uint32)
        return found[: ends[-1]], ends

    def tally(self, blocks: Iterable[Symbols]) -> tuple[Indices, Indices]:
        """The nodes that occur at all, in order, and the number of documents that have each."""
        found, used = np.empty(len(self.nodes), np.uint32), 0
        for block in blocks:
            used += self._run(block, 1, found[used:])[-1]
        (found := found[:used]).sort()
        counts = self.nodes[found, _COUNT]
        self.nodes[found, _COUNT] = 0
        return found, counts
