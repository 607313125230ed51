"""A few columns, each cut into a few levels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ibplane._files import Archive, require
from ibplane._learning import softmax, sums_by_bin
from ibplane._samples import DataTable, Target
from ibplane._types import Floats, Ints, Longs, Singles
from ibplane.estimators import Code
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes.tables._conditions import Condition, spelt_levels
from ibplane.schemes.tables._cuts import CutFinder, Cuts
from ibplane.schemes.tables._outcomes import Outcomes

_MOST_ROWS = 30_000
_MOST_LEVELS = 256  # of one column, so that its level is a byte
# A cut may help only within the levels of other chosen columns, which are then its context.
_CONTEXTS, _CONTEXT_CELLS = 4, 64  # the most columns that serve as contexts, and the most cells of one
_PROMISING = 8  # columns, beside the chosen ones, whose cuts are tried within each context
_NOISE_GAIN = 4.0  # about what the best of some dozens of useless cuts gains
_RIDGE = 4.0  # of a Newton step, which is about 16 rows of two even classes

Fields = list[list[Condition]]  # for each chosen column, the condition of each level


def _bits(n_levels: int) -> int:
    return (n_levels - 1).bit_length()


@dataclass(frozen=True, eq=False)
class _Step:
    """Cutting each level of one column that is worth it, which takes at most one more bit."""

    gain: float
    cuts: Cuts
    made: Longs  # the levels that are cut
    context: Ints  # the cells within which the gain was found

    @property
    def column(self) -> int:
        return self.cuts.column

    @property
    def n_levels(self) -> int:
        return len(self.cuts.gains) + len(self.made)

    @property
    def idle(self) -> bool:
        """Whether it would only fill a column's spare levels with cuts of noise."""
        return self.gain < _NOISE_GAIN and _bits(self.n_levels) == _bits(len(self.cuts.gains))

    def places(self) -> Longs:
        """The new level of each bin. The second side of a cut comes right after the first."""
        places = self.cuts.places + np.searchsorted(self.made, self.cuts.places)
        for level in self.made:
            places[self.cuts.sides(level)[1]] += 1
        return places


class _Greedy:
    """Takes the step that best explains what a logistic model of the levels chosen so far gets wrong."""

    def __init__(self, finder: CutFinder) -> None:
        self.finder = finder
        self.places: dict[int, Longs] = {}  # by column, in the order of choice: the level of each bin
        self.codes: dict[int, Ints] = {}
        self.logits = np.tile(np.log(finder.shares.mean(axis=0)), (len(finder.rows), 1))

    def _step(self, column: int, context: Ints, channels: Singles) -> _Step | None:
        finder = self.finder
        places = self.places.get(column, finder.uncut(column))
        cuts = finder.cuts(column, places, context, finder.rows, channels)
        best = cuts.gains.argmax()
        if cuts.gains[best] == -np.inf or 2 * len(cuts.gains) > _MOST_LEVELS:
            return None
        made = np.flatnonzero(cuts.gains > 0) if cuts.gains[best] > 0 else np.array([best])
        return _Step(cuts.gains[made].sum(), cuts, made, context)

    def _contexts(self, column: int) -> Iterator[Ints]:
        """The levels of each of the first other chosen columns, and the cells that they make together."""
        others = [code for own, code in self.codes.items() if own != column][:_CONTEXTS]
        yield from (code for code in others if code.max() < _CONTEXT_CELLS)
        joint = self.finder.no_context
        for code in others:
            if (joint.max() + 1) * (code.max() + 1) <= _CONTEXT_CELLS:
                joint = joint * (code.max() + 1) + code
        if len(others) > 1:
            yield joint

    def best_step(self) -> _Step | None:
        """Every column is tried alone, the promising ones within each context, and then the telling pairs."""
        finder = self.finder
        channels = finder.channels(finder.rows, softmax(self.logits))
        found = (self._step(column, finder.no_context, channels) for column in range(len(finder.columns)))
        steps = sorted(filter(None, found), key=lambda step: -step.gain)
        paired = [column for pair in finder.pairs for column in pair.columns]
        tried = [step.column for step in steps if step.column in (*self.places, *paired)][: 2 * _PROMISING]
        for column in dict.fromkeys([*tried, *(step.column for step in steps[:_PROMISING])]):
            steps += filter(None, (self._step(column, own, channels) for own in self._contexts(column)))
        for pair, sides in zip(finder.pairs, finder.partners(), strict=True):
            if not any(column in self.places for column in pair.columns):
                # The gain comes only with a second bit, which goes to the other column.
                found = (self._step(column, context, channels) for column, context in sides)
                steps += [replace(one, gain=one.gain / 2, context=finder.no_context) for one in found if one]
        return max(steps, key=lambda step: (not step.idle, step.gain), default=None)

    def _refit(self, cells: Ints) -> None:
        """One Newton step for the model's logits in each of these cells."""
        beliefs, size = softmax(self.logits), cells.max() + 1
        slopes = sums_by_bin(cells, self.finder.shares - beliefs, size)
        # Half a step for each class, since raising one logit also lowers the others' chances.
        change = slopes / (2 * sums_by_bin(cells, beliefs * (1 - beliefs), size) + _RIDGE)
        self.logits += change.clip(-2, 2)[cells]

    def take(self, step: _Step) -> None:
        self.places[step.column] = places = step.places()
        self.codes[step.column] = places[self.finder.bins[step.column]].astype(np.int32)
        cells = step.context * step.n_levels + self.codes[step.column]
        # The new levels need several steps, and the earlier columns one each to make room for them.
        for own in (cells, cells, *list(self.codes.values())[:_PROMISING], cells):
            self._refit(own)

    def bits_after(self, step: _Step) -> int:
        n_levels = {column: int(places.max()) + 1 for column, places in self.places.items()}
        return sum(map(_bits, (n_levels | {step.column: step.n_levels}).values()))

    def fields(self) -> Fields:
        return [self._conditions(column, places) for column, places in self.places.items()]

    def _conditions(self, column: int, places: Longs) -> list[Condition]:
        """Numbers rise with the level, and missing values that are alone come last.

        A linear decoder takes levels to be in order, so three or more of categories follow the label.
        """
        finder, n_levels = self.finder, places.max() + 1
        levels = [np.flatnonzero(places == level) for level in range(n_levels)]
        if finder.columns[column].ordered or n_levels == 2:
            rising = sorted(levels, key=lambda bins: bins[0])
            return sorted((finder.condition(column, bins) for bins in rising), key=lambda one: one.others)
        codes = self.codes[column]
        means = np.bincount(codes, finder.shares @ finder.directions[:, 0]) / np.bincount(codes)
        return [finder.condition(column, levels[level]) for level in np.argsort(means, kind="stable")]


class Columns(BuiltIn):
    """Each stored bit brings in a column, or cuts the levels of a chosen one in two."""

    name = family = "columns"
    takes = "tables"
    label_ranges = 32
    readable = True
    size_unit = "bits"
    default_sizes = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)

    def fit(self, table: DataTable, labels: Longs) -> None:
        greedy = _Greedy(CutFinder(table, labels, self.ordered_labels, _MOST_ROWS))
        self.fields: dict[int, Fields] = {}
        step, spent = greedy.best_step(), 0
        for size in sorted(self.sizes):
            while step and greedy.bits_after(step) <= size:
                spent = greedy.bits_after(step)
                greedy.take(step)
                step = greedy.best_step()
            self.fields[size] = greedy.fields()
        if step is None:
            self.stop_at(spent)

    def encode(self, table: DataTable, size: int) -> Code:
        levels = np.zeros((len(table), len(self.fields[size])), np.uint8)
        for own, conditions in zip(levels.T, self.fields[size], strict=True):
            for level, condition in enumerate(conditions[1:], 1):
                own[condition.holds(table)] = level
        return self.code_of(levels, size)

    def code_of(self, numbers: Any, size: int) -> Code:
        if (numbers >= [len(conditions) for conditions in self.fields[size]]).any():
            raise ValueError("a column has no such level, so these codes are not from this encoder")
        return super().code_of(numbers, size)

    def field_bits(self, size: int) -> list[int]:
        return [_bits(len(conditions)) for conditions in self.fields[size]]

    def columns(self, size: int) -> list[str]:
        return [spelt_levels(conditions) for conditions in self.fields[size]]

    def rule_lines(
        self, size: int, table: DataTable, target: Target, posteriors: Floats | None = None
    ) -> list[str]:
        """A heading, and a line for each column that says which way each level moves these rows' label."""
        fields, codes = self.fields[size], self.encode(table, size).values.T
        outcomes = [
            Outcomes.of(levels, len(conditions), target, posteriors)
            for levels, conditions in zip(codes, fields, strict=True)
        ]
        lines = [spelt_levels(own, outcome.moves()) for own, outcome in zip(fields, outcomes, strict=True)]
        return [outcomes[0].heading(), *lines]

    def state(self, size: int) -> Archive:
        return Archive({"fields": [[one.stored() for one in own] for own in self.fields[size]]}, {})

    def restore(self, state: Archive, size: int) -> None:
        self.fields = {size: [list(map(Condition.restore, own)) for own in state.header["fields"]]}
        require(all(2 <= len(own) <= _MOST_LEVELS for own in self.fields[size]), "the levels")
        require(0 < sum(self.field_bits(size)) <= size, "the levels")
