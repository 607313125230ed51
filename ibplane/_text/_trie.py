"""Phrases laid out as a trie, and which of them occur in each document.

Symbols are numbered by how many phrases end in them. A node's children lie side by side from `_FIRST` on.
Those of the 31 commonest symbols come first, each with a bit in `_NEXT`, so that counting the lower bits
finds one without a search. If the last bit is set, a small open-addressing table of the others follows: an
entry of `keys` with its width, then their symbols. Node 0 is the root, and nobody's child.
"""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="arg-type, assignment, return-value, operator, call-arg, call-overload"

from collections.abc import Iterable, Iterator

import numpy as np

from ibplane._kernels import kernel
from ibplane._lanes import aligned, bit_count, prefetch
from ibplane._text._bits import Bits, Indices
from ibplane._text._phrases import PARENT, SYMBOL, Phrases
from ibplane._text._symbols import Symbols
from ibplane._types import Ints, Longs

_FIRST, _NEXT, _MARK, _COUNT, _ROW = map(np.uint64, range(5))  # `_MARK` and `_COUNT` are a search's scratch
_BATCH = 512  # positions walked together
_AT, _NODE, _RARE_AT, _TABLE, _WORK = map(np.uint64, range(0, 5 * _BATCH, _BATCH))
_ONE, _RARE, _HALF = np.uint64(1), np.uint64(31), np.uint64(32)
_SPREAD, _LOW_HALF = np.uint64(0x9E3779B1), np.uint64(2**32 - 1)


@kernel
def _slot_of(keys: Indices, table: int, symbol: int) -> int:
    """Where a rare symbol is in this table, or else a free slot for it; 0 if there is neither."""
    width = np.uint64(keys[table])
    slot = (symbol * _SPREAD & _LOW_HALF) * width >> _HALF
    for _ in range(width):
        key = keys[table + _ONE + slot]
        if key == symbol or key == 0:
            return table + _ONE + slot
        slot = slot + _ONE if slot + _ONE < width else np.uint64(0)
    return np.uint64(0)


@kernel
def _measure(edges: Indices, numbers: Indices, families: Indices) -> int:
    """Give each phrase a row of `families`: its first child, and their bits. Returns the number of nodes.

    Early phrases are the common ones, so their children lie together and stay in cache.
    """
    for phrase in range(1, len(edges)):
        parent, symbol = edges[phrase, PARENT], np.uint64(numbers[edges[phrase, SYMBOL]])
        families[parent, _NEXT] |= _ONE << (symbol if symbol < _RARE else _RARE)
        families[parent, _FIRST] += symbol >= _RARE
    used = 1
    for phrase in range(len(edges)):
        rare, families[phrase, _FIRST] = families[phrase, _FIRST], used
        used += bit_count(families[phrase, _NEXT]) + rare + rare // 2
    return used


@kernel
def _lay_out(
    edges: Indices, numbers: Indices, families: Indices, rows: Indices, keys: Indices, nodes: Indices
) -> None:
    for phrase in range(1, len(edges)):
        parent, symbol = edges[phrase, PARENT], np.uint64(numbers[edges[phrase, SYMBOL]])
        lower = (_ONE << (symbol if symbol < _RARE else _RARE)) - _ONE
        node = families[parent, _FIRST] + bit_count(families[parent, _NEXT] & lower)
        if symbol >= _RARE:
            keys[node] = families[parent + _ONE, _FIRST] - node - _ONE  # a parent is never the last phrase
            node = _slot_of(keys, node, symbol)
            keys[node] = symbol
        rows[node * _ROW + _FIRST], rows[node * _ROW + _NEXT] = (
            families[phrase, _FIRST],
            families[phrase, _NEXT],
        )
        nodes[phrase] = node
    rows[_FIRST], rows[_NEXT] = families[0, _FIRST], families[0, _NEXT]


@kernel
def child_of(rows: Indices, keys: Indices, node: int, symbol: int) -> int:
    """Or 0, if there is none."""
    bit, bits = np.uint64(symbol) if symbol < _RARE else _RARE, rows[node * _ROW + _NEXT]
    if not bits >> bit & _ONE:
        return np.uint64(0)
    child = rows[node * _ROW + _FIRST] + bit_count(bits & (_ONE << bit) - _ONE)
    if bit < _RARE:
        return child
    child = _slot_of(keys, child, np.uint64(symbol))
    return child if keys[child] else np.uint64(0)


@kernel
def _search(
    rows: Indices,
    keys: Indices,
    singles: Indices,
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
    positions goes down the trie one level at a time, in loops that seldom branch, so that the processor
    waits for many rows at once.
    """
    used, last = np.uint64(0), np.uint64(found.size - 1)
    for document in range(offsets.size - 1):
        first, end = np.uint64(offsets[document]), np.uint64(offsets[document + 1])
        own = np.uint32(mark + document)
        while first < end:
            alive = np.uint64(0)
            while first < end and alive < _BATCH:
                node = singles[values[first]]
                first += _ONE
                work[_AT + alive], work[_NODE + alive] = first, node
                alive += np.uint64(node != 0)
            while alive:
                reached, alive, rare = alive, np.uint64(0), np.uint64(0)
                for i in range(reached):
                    at, node = np.uint64(work[_AT + i]), work[_NODE + i]
                    row = node * _ROW
                    fresh, count = np.uint64(rows[row + _MARK] != own), rows[row + _COUNT]
                    rows[row + _MARK], rows[row + _COUNT] = own, count + fresh
                    found[used if used < last else last] = node
                    used += fresh & np.uint64(count < listed)
                    symbol, bits = np.uint64(values[at]), rows[row + _NEXT]
                    bit = symbol if symbol < _RARE else _RARE
                    child = rows[row + _FIRST] + bit_count(bits & (_ONE << bit) - _ONE)
                    more = bits >> bit & np.uint64(at < end)
                    if bit < _RARE:
                        prefetch(rows, child * _ROW * more)
                        work[_AT + alive], work[_NODE + alive] = at + _ONE, child
                        alive += more
                    else:
                        prefetch(keys, child * more)
                        work[_RARE_AT + rare], work[_TABLE + rare] = at, child
                        rare += more
                for i in range(rare):
                    at = np.uint64(work[_RARE_AT + i])
                    child = _slot_of(keys, np.uint64(work[_TABLE + i]), np.uint64(values[at]))
                    prefetch(rows, child * _ROW)
                    work[_AT + alive], work[_NODE + alive] = at + _ONE, child
                    alive += np.uint64(keys[child] != 0)
        ends[document + 1] = used


class Trie:
    """Finds the phrases that are `wanted`, and names each by its position among those."""

    def __init__(self, phrases: Phrases, wanted: Longs) -> None:
        edges = phrases.edges
        uses = np.bincount(edges[1:, SYMBOL], minlength=1)
        known = np.flatnonzero(uses)
        self._numbers = np.full(len(uses) + 1, len(known), np.uint32)  # one more, for all other symbols
        self._numbers[known[np.argsort(-uses[known], kind="stable")]] = np.arange(len(known))
        families = np.zeros_like(edges)
        size = _measure(edges, self._numbers, families)
        self.rows, self.keys = aligned(size * int(_ROW), np.uint32), np.zeros(size, np.uint32)
        nodes = np.zeros(len(edges), np.uint32)
        _lay_out(edges, self._numbers, families, self.rows, self.keys, nodes)
        del families
        singles = np.flatnonzero(edges[1 : len(known) + 1, PARENT] == 0) + 1  # they are the first phrases
        self.singles = np.zeros(len(known) + 1, np.uint32)
        self.singles[self._numbers[edges[singles, SYMBOL]]] = nodes[singles]
        self.names, self.width = np.full(size, -1, np.int32), len(wanted)  # a name for each node, or -1
        self.names[nodes[wanted]] = np.arange(len(wanted), dtype=np.int32)

    def numbered(self, values: Ints) -> Indices:
        """The symbols as the trie numbers them, and a spare one, which a search may read past the end."""
        numbers = np.zeros(len(values) + 1, np.uint32)
        self._numbers.take(values, mode="clip", out=numbers[:-1])
        return numbers

    def presence(self, blocks: Iterable[Symbols]) -> Bits:
        """The wanted phrases that occur in each document. Several threads may ask at once."""
        search = _Search(self, self.rows.copy())

        def of(block: Symbols) -> Bits:
            found = np.empty(5 * len(block.values) + 1, np.uint32)
            while (ends := search.run(block, 2**32, found))[-1] >= len(found):
                found = np.empty(ends[-1] + 1, np.uint32)
            return Bits(ends, found[: ends[-1]], len(self.names)).renamed(self.names, self.width)

        return Bits.stacked(map(of, blocks))

    def tallies(self, classes: Iterable[Iterable[Symbols]]) -> Iterator[tuple[Ints, Ints]]:
        """For the blocks of each class, the phrases that occur, and how many documents have each.

        All phrases must be wanted. It marks the trie's own rows, which spares a copy, so no other search may
        follow.
        """
        search, counters = _Search(self, self.rows), self.rows[_COUNT::_ROW]
        for blocks in classes:
            found, used = np.empty(len(self.names), np.uint32), 0
            for block in blocks:
                used += search.run(block, 1, found[used:])[-1]
            found = found[:used]
            found.sort()  # so that memory is read in order
            yield self.names[found], counters[found].view(np.int32)
            counters[found] = 0


class _Search:
    def __init__(self, trie: Trie, rows: Indices) -> None:
        self.trie, self.rows, self.mark, self.work = trie, rows, 1, np.empty(_WORK, np.uint32)

    def run(self, block: Symbols, listed: int, found: Indices) -> Longs:
        trie, ends = self.trie, np.zeros_like(block.offsets)
        text = trie.numbered(block.values), block.offsets
        _search(self.rows, trie.keys, trie.singles, *text, self.mark, listed, self.work, found, ends)
        self.mark += len(ends)
        return ends
