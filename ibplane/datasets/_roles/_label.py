"""Which column holds the labels."""

import numpy as np

from ibplane._samples import FEW_VALUES, Cells, ends_with, is_named, number, recur
from ibplane.datasets._clues import LABEL_NAMES, PLAIN_LABEL_NAMES, TASK_NAMES, has_word
from ibplane.datasets._options import Options
from ibplane.datasets._roles._others import group_column
from ibplane.datasets._table import NoLabelsError, examples, of_kind, only
from ibplane.datasets._words import option

_FEWEST_PAIRS = 20  # rows, for two columns to match value for value by more than chance


def are_ticks(cells: Cells) -> bool:
    return set(map(number, cells.counts)) <= {0, 1}


def _has_classes(cells: Cells) -> bool:
    if cells.kind == "number" and cells.size > FEW_VALUES and (np.nan_to_num(cells.numbers()) % 1).any():
        return False
    filled = 2 * cells.counts.total() >= len(cells.values)
    return cells.declared or (cells.size > 1 and filled and recur(cells.counts))


def plain_label(free: list[Cells]) -> Cells | None:
    """The column whose name can mean nothing else. A y beside a numeric x may be a coordinate."""
    if len(free) > 2 and any(cells.name.lower() == "x" and cells.kind == "number" for cells in free):
        free = [
            cells for cells in free if cells.name.lower() != "y" or cells.kind != "number" or cells.size == 2
        ]
    for names in {"label"}, {"gold label"}, PLAIN_LABEL_NAMES:
        if found := [cells for cells in free if is_named(cells.name, names)]:
            return only(found, "labels", option("label_column"))
    return None


def guessed_label(free: list[Cells], in_table: bool, options: Options) -> Cells:
    """The label by a name that only suggests one, or by content. Two plausible columns are an error."""
    usable = of_kind(free, "number", "category")
    classes = of_kind(free, "number") if options.target == "number" else list(filter(_has_classes, usable))
    named = [cells for cells in classes if ends_with(cells.name, LABEL_NAMES)]
    named = named or [cells for cells in free if is_named(cells.name, LABEL_NAMES) and cells.kind != "text"]
    found = _in_table(usable, classes, named) if in_table and usable else _beside_samples(classes, named)
    # A few rows, or the start of a file that is sorted by class, may show no classes.
    found = found or [
        cells for cells in usable[-1:] if cells.size == 1 or (len(usable) == 1 and not in_table)
    ]
    found = found or [
        cells for cells in of_kind(free, "id") if len(cells.values) < 5 and cells.floats is None
    ]
    if not found:
        raise NoLabelsError(
            f"found no labels{' among ' if free else ''}{examples(free)}; name their column with "
            f"{option('label_column')} or their file with {option('labels')}, or give the {option('format')}"
        )
    several = "" if in_table else f", or {option('positive')} if a row can have several labels"
    return only(list(dict.fromkeys(found)), "labels", option("label_column") + several)


def _beside_samples(classes: list[Cells], named: list[Cells]) -> list[Cells]:
    """Beside texts or vectors the other columns are few, and any that holds classes may be the label."""
    if named:  # A last column of yes and no is as likely as a "category".
        rivals = [cells for cells in classes[-1:] if cells.size == 2]
        return named if ends_with(named[0].name, TASK_NAMES) else named + rivals
    if not any(cells.name for cells in classes):
        return list(filter(are_ticks, classes)) or classes
    people = (
        group_column(classes, Cells("", [""] * len(classes[0].values))) if classes[-1].size == 2 else None
    )
    return [
        cells for cells in classes if cells is not people and not ends_with(cells.name, {"id"})
    ] or classes


def _in_table(usable: list[Cells], classes: list[Cells], named: list[Cells]) -> list[Cells]:
    """Features can hold classes too, so the label must be the last column, or a first one named "class"."""
    first, last = usable[0], usable[-1]
    if named == [first] and is_named(first.name, {"class"}):  # It may be a ticket's, beside "survived".
        answers = [
            cells for cells in classes if cells.size == 2 and cells.counts.keys() == last.counts.keys()
        ]
        return [first, last] if answers == [last] and last.name[-1:].isalpha() else named
    if named:
        return [*named, last]
    if last in classes and (last.kind == "category" or last.size <= FEW_VALUES or not last.name):
        few = [cells for cells in classes if cells.size <= last.size and last.kind == "number"]
        return (
            [last]
            if {*of_kind(classes, "category"), *few} == {last}
            else sorted(classes, key=lambda cells: cells.size)
        )
    if classes == [first] and not last.name[-1:].isalpha():
        return classes  # before columns that are unnamed or numbered
    return [*classes, last] if set(classes) - {last} else []


def restates(cells: Cells, label: Cells, by_content: bool) -> bool:
    """Whether a column is the label again: named as one, or matching it value for value.

    Unless `by_content`, a column that matches must also have a name that suggests a label.
    """
    if is_named(cells.name, PLAIN_LABEL_NAMES - {"y"}):
        return True
    telling = has_word(cells.name, LABEL_NAMES) or (
        by_content and len(cells.values) >= _FEWEST_PAIRS and cells.name[-1:].isalpha()
    )
    return (
        telling
        and 1 < label.size == cells.size <= len(cells.values) / 2
        and len(set(zip(cells.texts, label.texts, strict=True))) == label.size
    )
