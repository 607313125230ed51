"""Which columns of a table matter, and the rules of its readable codes: in words, as a table and as bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from ibplane.analysis import NOTICEABLE_SHARE, ColumnInformation, Plane, Result
from ibplane.reporting._wording import bits, measure_of, one_line, size_name
from ibplane.reporting.tables._table import Table

_NAMED = 5  # columns, in a sentence
_CHARTED = 30
MEANING = (
    "Alone is what a column tells of the label by itself. Lost without is what the reference's models lose "
    "when they are fitted on all the other columns. Both are in bits, on held-out rows, with 95% intervals. "
    "Columns that repeat each other each lose little, so drop them one at a time."
)
_NOT_REFITTED = (
    "Columns marked * were the least promising and were left out all at once; each has an equal share of "
    "that loss."
)


@dataclass(frozen=True)
class Bar:
    """Its ends, and those of its interval, are in percent of the chart's width."""

    label: str
    start: float
    end: float
    low: float
    high: float


@dataclass(frozen=True)
class ColumnsPart:
    verdict: str
    columns: Sequence[ColumnInformation]

    def table(self, most: int | None = None) -> Table:
        shown = self.columns[:most]
        rows = [
            [
                one.column + " *" * (not one.refitted),
                *(bits(one.alone), " to ".join(map(bits, one.alone_interval))),
                *(bits(one.lost_without), " to ".join(map(bits, one.lost_without_interval))),
            ]
            for one in shown
        ]
        notes = [MEANING, *[_NOT_REFITTED] * any(not one.refitted for one in shown)]
        if more := len(self.columns) - len(shown):
            notes.insert(0, f"columns.csv has {more:,} more.")
        return Table(["column", "alone", "its interval", "lost without", "its interval"], rows, notes)

    def bars(self) -> list[tuple[str, Bar, Bar]]:
        """For the columns that stand out most: the name, `alone` and `lost_without`, on one scale."""
        standing = sorted(self.columns, key=lambda one: -max(one.alone, one.lost_without))[:_CHARTED]
        ends = [end for one in standing for end in (*one.alone_interval, *one.lost_without_interval)]
        left, right = min(0, *ends), max(0.01, *ends)

        def bar(value: float, interval: tuple[float, float]) -> Bar:
            places = (*sorted([0, value]), *interval)
            return Bar(bits(value), *(round(100 * (place - left) / (right - left), 2) for place in places))

        return [
            (one.column, bar(one.alone, one.alone_interval), bar(one.lost_without, one.lost_without_interval))
            for one in self.columns
            if one in standing
        ]


def _names(columns: Sequence[ColumnInformation]) -> str:
    names = [one_line(one.column) for one in columns]
    if len(names) > _NAMED + 1:
        names[_NAMED:] = [f"{len(names) - _NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _verdict(plane: Plane) -> str:
    least = NOTICEABLE_SHARE * min(plane.label_entropy, 1)

    def clear(value: float, interval: tuple[float, float]) -> bool:
        return value > least and interval[0] > 0

    needed = [one for one in plane.columns if clear(one.lost_without, one.lost_without_interval)]
    telling = [one for one in plane.columns if clear(one.alone, one.alone_interval)]
    telling.sort(key=lambda one: -one.alone)
    if not needed and not telling:
        return "No column clearly tells anything of the label."
    if needed:
        subject = (
            "columns that others cannot replace are" if needed[1:] else "column that others cannot replace is"
        )
        first = f"The {subject} {_names(needed)}."
    else:
        first = "Each column can be replaced by the others."
    if not telling:
        return f"{first} No column tells anything alone."
    return f"{first} Alone, {_names(telling[:1])} tells most: {bits(telling[0].alone)} bits."


def columns_part(result: Result) -> ColumnsPart | None:
    """None unless the result has a held-out plane of a table."""
    plane = result.planes.get("held-out")
    return ColumnsPart(_verdict(plane), plane.columns) if plane and plane.columns else None


def columns_data(plane: Plane) -> Table:
    """With one number in each cell."""
    header = ["column", "alone", "alone_low", "alone_high"]
    header += ["lost_without", "lost_without_low", "lost_without_high", "refitted"]
    rows = []
    for one in plane.columns:
        numbers = one.alone, *one.alone_interval, one.lost_without, *one.lost_without_interval
        rows.append([one.column, *(f"{number:z.6f}" for number in numbers), str(one.refitted).lower()])
    return Table(header, rows)


@dataclass(frozen=True)
class Rules:
    title: str
    lines: list[str]
    chosen: bool  # it is the readable code that is recommended


def rules_of(result: Result) -> dict[str, list[Rules]]:
    """For each scheme that has rules, those of each size."""
    plane = result.planes.get("held-out") or result.planes["paper"]
    best = plane.recommendations.get("readable")
    found: dict[str, list[Rules]] = {}
    for name, path in plane.schemes.items():
        chosen = best.size if best and best.scheme == name else None
        for at, (size, lines) in enumerate(zip(path.sizes, path.rules or (), strict=False)):
            scores = filter(
                None, [f"relevance {bits(path.relevance[at])} bits", measure_of(path).named(path, at)]
            )
            title = f"{one_line(name)}, {size_name(size, path.size_unit)}: {', '.join(scores)}"
            found.setdefault(name, []).append(Rules(title, lines, size == chosen))
    return found
