"""Which columns of a table matter, and the rules of its readable codes: in words and as a table."""

from collections.abc import Sequence

from ibplane.analysis import NOTICEABLE_SHARE, ColumnInformation, Plane
from ibplane.reporting._page import Block, Section
from ibplane.reporting._wording import bits, measure_of, one_line, size_name
from ibplane.reporting.tables._cells import Bar
from ibplane.reporting.tables._table import Table

_NAMED = 5  # columns, in a sentence
_LISTED = 30
_MEANING = (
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


def _names(columns: Sequence[ColumnInformation]) -> str:
    names = [one_line(one.column) for one in columns]
    if len(names) > _NAMED + 1:
        names[_NAMED:] = [f"{len(names) - _NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def columns_verdict(plane: Plane) -> str:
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


def columns_table(plane: Plane) -> Table:
    measure, shown = measure_of(plane), plane.columns[:_LISTED]

    def bar(value: float, interval: tuple[float, float]) -> Bar:
        return Bar(f"{bits(value)} ({bits(interval[0])} to {bits(interval[1])})", value, interval)

    rows = [
        [
            one.column if one.refitted else f"{one.column} *",
            bar(one.alone, one.alone_interval),
            bar(one.lost_without, one.lost_without_interval),
            measure.spelt(one.score_alone),
            measure.spelt(one.score_lost),
        ]
        for one in shown
    ]
    notes = [_MEANING]
    if not all(one.refitted for one in shown):
        notes.append(_NOT_REFITTED)
    if len(shown) < len(plane.columns):
        notes.append(f"columns.csv has {len(plane.columns) - len(shown):,} more.")
    header = ["column", "alone, bits", "lost without, bits", f"{measure.name} alone", f"{measure.name} lost"]
    return Table(header, rows, notes, name="columns").without_empty_columns()


def rules_section(plane: Plane) -> Section:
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
    blocks = [*recommended, *others]
    return Section("Rules", [_ONE_FOLD if blocks and plane.reference else None, *blocks])


def columns_data(plane: Plane) -> Table:
    """With one number in each cell."""
    score = measure_of(plane).field
    header = ["column", "alone", "alone_low", "alone_high", "lost_without", "lost_without_low"]
    header += ["lost_without_high", "refitted", f"{score}_alone", f"{score}_lost"]
    rows = []
    for one in plane.columns:
        in_bits = one.alone, *one.alone_interval, one.lost_without, *one.lost_without_interval
        rows.append([one.column, *in_bits, one.refitted, one.score_alone, one.score_lost])
    return Table(header, rows)
