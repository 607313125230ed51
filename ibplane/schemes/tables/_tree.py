"""The leaf of a decision tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy import special

from ibplane._files import Archive, require
from ibplane._samples import DataTable, Target
from ibplane._types import Floats, Ints, Longs
from ibplane.estimators import Code
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes.tables._conditions import Condition
from ibplane.schemes.tables._cuts import CutFinder, Cuts
from ibplane.schemes.tables._outcomes import Outcomes

_MOST_ROWS = 100_000


@dataclass(frozen=True)
class _Split:
    """The rows of a leaf that meet the second condition leave it for a new leaf, the next in number."""

    leaf: int
    stays: Condition
    leaves: Condition


@dataclass(frozen=True, eq=False)
class _Leaf:
    rows: Ints
    cut: Cuts | None  # its best
    priority: float


def _leaf(finder: CutFinder, rows: Ints, partners: list[tuple[int, Ints]]) -> _Leaf:
    shares = finder.shares[rows]
    if (shares == shares[0]).all():
        return _Leaf(rows, None, -np.inf)
    belief = shares.mean(axis=0)
    channels, found = finder.channels(rows, np.broadcast_to(belief, shares.shape)), []
    plain = [(column, finder.no_context) for column in range(len(finder.columns))]
    for column, context in (*plain, *partners):
        cut = finder.cuts(column, finder.uncut(column), context, rows, channels)
        if (gain := cut.gains[0]) > -np.inf:
            # Within a partner's levels, the gain comes only once both new leaves are cut too.
            found.append((gain if context is finder.no_context else min(gain, gain / 3), cut))
    if not found:
        return _Leaf(rows, None, -np.inf)
    gain, cut = max(found, key=lambda pair: pair[0])
    # The gain over the rows is the share of the leaf's impurity that the cut explains.
    impurity = special.entr(belief).sum() - special.entr(shares).sum() / len(rows)
    return _Leaf(rows, cut, gain * impurity if gain > 0 else gain / len(rows))


def _splits(finder: CutFinder) -> Iterator[_Split]:
    """Always of the leaf that gains most, so a smaller tree is the start of a larger one."""
    partners = [side for sides in finder.partners() for side in sides]
    leaves = [_leaf(finder, finder.rows, partners)]
    while True:
        number = int(np.argmax([leaf.priority for leaf in leaves]))
        rows, cut = leaves[number].rows, leaves[number].cut
        if cut is None:
            return
        sides = cut.sides(0)
        yield _Split(number, *(finder.condition(cut.column, side) for side in sides))
        stays = np.isin(finder.bins[cut.column, rows], sides[0])
        leaves[number] = _leaf(finder, rows[stays], partners)
        leaves.append(_leaf(finder, rows[~stays], partners))


class Tree(BuiltIn):
    name = family = "tree"
    takes = "tables"
    label_ranges = 32
    readable = True
    size_unit = "leaves"
    default_sizes = (2, 3, 4, 6, 8, 16, 32, 64, 128, 256)

    def fit(self, table: DataTable, labels: Longs) -> None:
        finder = CutFinder(table, labels, self.ordered_labels, _MOST_ROWS)
        self.splits = list(islice(_splits(finder), self.largest_size - 1))
        self.stop_at(len(self.splits) + 1)

    def _n_leaves(self, size: int) -> int:
        return min(size, len(self.splits) + 1)

    def encode(self, table: DataTable, size: int) -> Code:
        members, leaves = [np.arange(len(table))], np.zeros(len(table), np.uint16)
        for new, split in enumerate(self.splits[: size - 1], 1):
            rows = members[split.leaf]
            moved = split.leaves.holds(table, rows)
            members[split.leaf], leaves[rows[moved]] = rows[~moved], new
            members.append(rows[moved])
        return self.code_of(leaves, size)

    def code_of(self, numbers: Any, size: int) -> Code:
        if (leaves := numbers.ravel()).max(initial=0) >= self._n_leaves(size):
            raise ValueError(f"there is no leaf {leaves.max()}, so these codes are not from this encoder")
        return super().code_of(leaves, size)

    def field_bits(self, size: int) -> list[int]:
        return [max(self._n_leaves(size) - 1, 1).bit_length()]

    def _paths(self, size: int, brief: bool) -> list[str]:
        """Each leaf's rule, with one condition for each column on the way to it."""
        paths: list[dict[str, Condition]] = [{}]
        for split in self.splits[: size - 1]:
            path, name = paths[split.leaf], split.stays.column
            stays, leaves = (
                path | {name: path[name] & side if name in path else side}
                for side in (split.stays, split.leaves)
            )
            paths[split.leaf] = stays
            paths.append(leaves)
        return [" and ".join(one.spelt(brief) for one in path.values()) or "every row" for path in paths]

    def columns(self, size: int) -> list[str]:
        return self._paths(size, brief=False)

    def rule_lines(
        self, size: int, table: DataTable, target: Target, posteriors: Floats | None = None
    ) -> list[str]:
        """A line for each leaf, with what it predicts of these rows."""
        paths = [f"{path} (leaf {leaf})" for leaf, path in enumerate(self._paths(size, brief=True))]
        return Outcomes.of(self.encode(table, size).values, len(paths), target, posteriors).listed(paths)

    def state(self, size: int) -> Archive:
        splits = [[one.leaf, one.stays.stored(), one.leaves.stored()] for one in self.splits[: size - 1]]
        return Archive({"splits": splits}, {})

    def restore(self, state: Archive, size: int) -> None:
        stored = state.header["splits"]
        self.splits = [_Split(leaf, Condition.restore(a), Condition.restore(b)) for leaf, a, b in stored]
        known = (isinstance(one.leaf, int) and 0 <= one.leaf <= at for at, one in enumerate(self.splits))
        require(len(self.splits) < size and all(known), "the tree")
