"""A condition on one column of a table, as it is tested, printed and stored."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ibplane._files import require
from ibplane._samples import DataTable

_LISTED, _LEVELS = 6, 16  # the categories, and the levels of a column, that a brief rule names
_RESERVED = re.compile(r"[,{}|]| (and|or) |^(missing|any other)$")
_BRIEF_DIGITS = 10  # a brief condition rounds a number of more, which was computed and not typed


@dataclass(frozen=True)
class Condition:
    """Met by the numbers in (`above`, `up_to`], or by some categories; and by missing values, or not.

    With `others`, the categories that meet it are those that are not listed, new ones too.
    """

    column: str
    above: float | None = None
    up_to: float | None = None
    categories: tuple[str, ...] | None = None  # empty where only missing values meet it
    others: bool = False
    missing: bool = False
    gaps: bool = False  # the column had missing values when it was fitted, so the rules speak of them

    def holds(self, table: DataTable, rows: Any = np.s_[:]) -> NDArray[np.bool_]:
        _, values, levels = table.named(self.column)
        values = values[rows]
        if levels is not None and self.categories is not None:
            listed = set(self.categories)
            # After the table's own categories come a new one and, as -1, a missing value.
            meets = [(level in listed) != self.others for level in levels]
            return np.array([*meets, self.others, self.missing])[values]
        if levels is not None or self.categories:
            raise ValueError(
                f"{self.column!r} is not of the kind that it was fitted as; fit the encoder again"
            )
        low, high = np.float64(self._low), np.float64(self._high)
        within = (low < values) & (values <= high) & (self.categories is None)
        return np.where(np.isnan(values), self.missing, within)

    @property
    def _low(self) -> float:
        return -math.inf if self.above is None else self.above

    @property
    def _high(self) -> float:
        return math.inf if self.up_to is None else self.up_to

    def __and__(self, other: Self) -> Self:
        """Both at once, where they are on one column."""
        both = replace(self, missing=self.missing and other.missing)
        if self.categories is None and other.categories is None:
            above, up_to = max(self, other, key=lambda c: c._low), min(self, other, key=lambda c: c._high)
            if above._low < up_to._high:
                return replace(both, above=above.above, up_to=up_to.up_to)
        if self.categories is None or other.categories is None:
            return replace(both, above=None, up_to=None, categories=())
        if self.others and other.others:
            return replace(both, categories=tuple(sorted({*self.categories, *other.categories})))
        listed, rest = (other, self) if self.others else (self, other)
        named = set(rest.categories or ())
        kept = (name for name in listed.categories or () if (name in named) != rest.others)
        return replace(both, categories=tuple(kept), others=False)

    def _of_values(self, brief: bool) -> str | None:
        """None where every value meets it."""
        name = self.column
        if self.categories is None:
            low, high = (end if end is None else _number(end, brief) for end in (self.above, self.up_to))
            if low is None:
                return high and f"{name} <= {high}"
            return f"{name} > {low}" if high is None else f"{low} < {name} <= {high}"
        if len(self.categories) == 1:
            return f"{name} {'!=' if self.others else '='} {_listed(self.categories, brief)}"
        return (
            f"{name}{' not' * self.others} in {{{_listed(self.categories, brief)}}}"
            if self.categories
            else None
        )

    def spelt(self, brief: bool = False) -> str:
        """Exact unless `brief`, which shortens long lists and long numbers."""
        if self.categories == () and not self.others:
            return f"{self.column} is missing"
        if (values := self._of_values(brief)) is None:
            return f"{self.column} is not missing"
        return f"({values} or missing)" if self.missing and self.gaps else values

    def _as_level(self, brief: bool) -> str:
        """Among the other levels of its column, which say what it leaves out."""
        if self.categories is not None:
            values = "any other" if self.others else _listed(self.categories, brief)
        elif self.up_to is not None:
            values = f"<= {_number(self.up_to, brief)}"
        else:
            values = "any number" if self.above is None else f"> {_number(self.above, brief)}"
        return " or ".join(filter(None, [values, "missing" * (self.missing and self.gaps)]))

    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None and value is not False}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        listed = stored.get("categories")
        found = replace(cls(**stored), categories=None if listed is None else tuple(listed))
        ends = [end for end in (found.above, found.up_to) if end is not None]
        require(all(isinstance(name, str) for name in (found.column, *(listed or ()))), "a rule")
        require(all(isinstance(flag, bool) for flag in (found.others, found.missing, found.gaps)), "a rule")
        require(all(map(math.isfinite, ends)) and found._low < found._high, "a rule")
        return found


def spelt_levels(levels: Sequence[Condition], notes: Sequence[str] | None = None) -> str:
    """Conditions that share out one column's values. A number's level is the first that holds it.

    With a note on each level the line is for reading, so long lists and long numbers are shortened.

    >>> spelt_levels([Condition("age", up_to=27), Condition("age", 27, 35), Condition("age", 35)])
    'age: <= 27 | <= 35 | > 35'
    """
    spelt = [level._as_level(brief=notes is not None) for level in levels]
    if notes is not None:
        spelt = [f"{level} ({note})" for level, note in zip(spelt, notes, strict=True)]
        if len(spelt) > _LEVELS + 1:
            spelt[_LEVELS // 2 : -_LEVELS // 2] = [f"{len(spelt) - _LEVELS} more levels"]
    return f"{levels[0].column}: {' | '.join(spelt)}"


def _number(value: float, brief: bool) -> str:
    exact = repr(float(value)).removesuffix(".0")
    rounded = brief and value != round(value) and float(f"{value:.{_BRIEF_DIGITS}g}") != value
    return f"{value:.6g}" if rounded else exact


def _listed(names: Iterable[str], brief: bool) -> str:
    """A name that could be taken for the rule's own words is quoted."""
    spelt = [repr(name) if _RESERVED.search(name) else name for name in names]
    if brief and len(spelt) > _LISTED + 1:
        spelt[_LISTED:] = [f"{len(spelt) - _LISTED:,} more"]
    return ", ".join(spelt)
