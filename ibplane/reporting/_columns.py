"""Which columns of a table matter, and the rules of its readable codes: in words, as a table and as bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from ibplane.analysis import NOTICEABLE_SHARE, ColumnInformation, Plane, Result
from ibplane.reporting._page import Block, Section
from ibplane.reporting._wording import bits, measure_of, one_line, size_name
from ibplane.reporting.tables._table import Bar as BarCell, Table

_NAMED = 5  # columns, in a sentence
_CHARTED = 30
MEANING = (
    "Alone is what a column tells of the label by itself. Lost without is what the reference's models lose "
    "when they are fitted on all the other columns. Both are in bits, on held-out rows, with 95% intervals. "
    "Columns that repeat each other each lose little, so drop them one at a time."
)
_ONE_FOLD = (
    "These are the rules and the rows of one fold. `ibplane fit` learns from more, and prints its own."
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


def columns_verdict(result: Result) -> str | None:
    """None unless the result has a held-out plane of a table."""
    plane = result.planes.get("held-out")
    return _verdict(plane) if plane and plane.columns else None


def _columns_table(plane: Plane) -> Table:
    measure, shown = measure_of(plane), plane.columns[:_CHARTED]

    def bar(value: float, interval: tuple[float, float]) -> BarCell:
        return BarCell(f"{bits(value)} ({bits(interval[0])} to {bits(interval[1])})", value, interval)

    def score(value: float | None) -> str | None:
        return None if value is None else format(value, f"z{measure.form.removeprefix('z')}")

    rows = [
        [
            one.column if one.refitted else f"{one.column} *",
            bar(one.alone, one.alone_interval),
            bar(one.lost_without, one.lost_without_interval),
            score(one.score_alone),
            score(one.score_lost),
        ]
        for one in shown
    ]
    notes = [MEANING]
    if not all(one.refitted for one in shown):
        notes.append(_NOT_REFITTED)
    if len(shown) < len(plane.columns):
        notes.append(f"columns.csv has {len(plane.columns) - len(shown):,} more.")
    header = ["column", "alone, bits", "lost without, bits", f"{measure.name} alone", f"{measure.name} lost"]
    return Table(header, rows, notes, name="columns").without_empty_columns()


def _rules_blocks(plane: Plane) -> list[Block]:
    """The rules of the recommended readable code, and then a section for those of every other size."""
    best = plane.recommendations.get("readable")
    recommended: list[Block] = []
    others: list[Block] = []
    for name, path in plane.schemes.items():
        for at, lines in enumerate(path.rules or ()):
            size = path.sizes[at]
            scores = [f"relevance {bits(path.relevance[at])} bits", measure_of(path).named(path, at)]
            title = f"{name}, {size_name(size, path.size_unit)}: {', '.join(filter(None, scores))}"
            if best and (best.scheme, best.size) == (name, size):
                recommended = [title, lines]
            else:
                others.append(Section(title, [lines]))
    return [*recommended, *others]


def columns_sections(result: Result) -> list[Section]:
    """Those of a table's columns and of its readable codes; none for other samples."""
    held_out, sections = result.planes.get("held-out"), []
    if held_out and held_out.columns:
        sections.append(Section("Columns", [_columns_table(held_out)]))
    if rules := _rules_blocks(held_out or result.planes["paper"]):
        sections.append(Section("Rules", [_ONE_FOLD if held_out else None, *rules]))
    return sections


def columns_data(plane: Plane) -> Table:
    """With one number in each cell."""
    header = ["column", "alone", "alone_low", "alone_high"]
    header += ["lost_without", "lost_without_low", "lost_without_high", "refitted"]
    header += [f"{measure_of(plane).field}_{part}" for part in ("alone", "lost")]
    rows = []
    for one in plane.columns:
        in_bits = one.alone, *one.alone_interval, one.lost_without, *one.lost_without_interval
        scores = ["" if score is None else f"{score:z.6f}" for score in (one.score_alone, one.score_lost)]
        rows.append([one.column, *(f"{value:z.6f}" for value in in_bits), str(one.refitted).lower(), *scores])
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
