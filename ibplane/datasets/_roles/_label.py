"""Which column holds the labels."""

from functools import partial

import numpy as np

from ibplane._samples import FEW_VALUES, Cells, ends_with, is_named, recur
from ibplane.datasets._clues import LABEL_NAMES, PLAIN_LABEL_NAMES, TASK_NAMES, filled, has_word
from ibplane.datasets._options import Options
from ibplane.datasets._table import NoLabelsError, examples, only
from ibplane.datasets._words import option

Kinds = dict[Cells, str]  # the columns that have no role yet, in their order, each with what it holds

_FEWEST_PAIRS = 20  # rows, for two columns to match value for value by more than chance


def _size(cells: Cells) -> int:
    return len(cells.counts if cells.floats is None else np.unique(cells.floats[~np.isnan(cells.floats)]))


def are_ticks(cells: Cells) -> bool:
    return {value.lower().removesuffix(".0") for value in filled(cells.counts)} <= {"0", "1", "true", "false"}


def _has_classes(cells: Cells, kinds: Kinds) -> bool:
    if kinds[cells] == "number" and _size(cells) > FEW_VALUES and (np.nan_to_num(cells.numbers()) % 1).any():
        return False
    return (
        kinds[cells] in ("number", "category")
        and _size(cells) > 1
        and 2 * cells.counts.total() >= len(cells.values)
        and recur(cells.counts)
    )


def plain_label(kinds: Kinds) -> Cells | None:
    """The column whose name can mean nothing else. A y beside a numeric x may be a coordinate."""
    beside_x = len(kinds) > 2 and any(
        cells.name.lower() == "x" and kind == "number" for cells, kind in kinds.items()
    )
    for names in {"label"}, {"gold label"}, PLAIN_LABEL_NAMES:
        found = [cells for cells in kinds if is_named(cells.name, names) and kinds[cells] != "text"]
        if beside_x:
            found = [c for c in found if c.name.lower() != "y" or kinds[c] != "number" or _size(c) == 2]
        if found:
            return only(found, "labels", option("label_column"))
    return next((cells for cells in kinds if is_named(cells.name, {"label"})), None)


def guessed_label(kinds: Kinds, in_table: bool, options: Options) -> Cells:
    """The label by a name that only suggests one, or by content. Two plausible columns are an error."""
    usable = [cells for cells, kind in kinds.items() if kind in ("number", "category")]
    if options.target == "number":
        classes = [cells for cells in usable if kinds[cells] == "number"]
    else:
        classes = list(filter(partial(_has_classes, kinds=kinds), usable))
    named = [
        cells for cells in kinds if ends_with(cells.name, LABEL_NAMES - {"y"}) and kinds[cells] != "text"
    ]
    named = [cells for cells in named if cells in classes] or [
        c for c in named if is_named(c.name, LABEL_NAMES)
    ]
    found = (
        _in_table(usable, classes, named, kinds) if in_table and usable else _beside_samples(classes, named)
    )
    # A few rows, or the start of a file that is sorted by class, may show no classes.
    if not found and len(usable) == 1 and not in_table:
        found = usable
    found = found or [cells for cells in usable[-1:] if _size(cells) == 1]
    found = found or [
        c for c in kinds if len(c.values) < 5 and c.floats is None and c.sample and len(kinds) == 1
    ]
    if not found:
        others = f" among {examples(kinds)}" if kinds else ""
        raise NoLabelsError(
            f"found no labels{others}; name their column with {option('label_column')}, or their file with "
            f"{option('labels')}, or give the {option('format')} or the {option('separator')}"
        )
    remedy = option("label_column")
    if not in_table and all(map(are_ticks, found)):
        remedy += f", or {option('positive')} if a row can have several labels"
    return only(found, "labels", remedy)


def _beside_samples(classes: list[Cells], named: list[Cells]) -> list[Cells]:
    """Beside texts or vectors, the other columns are few, and any that holds classes may be the label."""
    if len(named) == 1 and classes and _size(classes[-1]) == 2 and not ends_with(named[0].name, TASK_NAMES):
        return list(dict.fromkeys([*named, classes[-1]]))  # a category, and a last column of yes and no
    if classes and not any(cells.name for cells in classes):
        return list(filter(are_ticks, classes)) or classes
    return named or [cells for cells in classes if not ends_with(cells.name, {"id"})] or classes


def _in_table(usable: list[Cells], classes: list[Cells], named: list[Cells], kinds: Kinds) -> list[Cells]:
    """Features can hold classes too, so the label must be the last column, or a first one named "class"."""
    first, last = usable[0], usable[-1]
    if named:
        return (
            named
            if named == [first] and is_named(first.name, {"class"})
            else list(dict.fromkeys([*named, last]))
        )
    if last in classes and (kinds[last] == "category" or _size(last) <= FEW_VALUES or not last.name):
        numeric = kinds[last] == "number"
        return [c for c in classes if kinds[c] == "category" or (numeric and _size(c) <= _size(last))]
    if classes == [first] and not last.name.strip("_").isalpha() and kinds[last] == "number":
        return classes  # before columns that are unnamed or numbered
    return list(dict.fromkeys([*classes, last])) if set(classes) - {last} else []


def restates(cells: Cells, label: Cells) -> bool:
    """Whether a column is the label again: named as one, or matching it value for value."""
    if is_named(cells.name, PLAIN_LABEL_NAMES - {"y"}):
        return True
    suggested = has_word(cells.name, LABEL_NAMES - {"y"})
    if not (suggested or (len(cells.values) >= _FEWEST_PAIRS and cells.name[-1:].isalpha())):
        return False
    if not 1 < len(label.counts) == _size(cells) <= len(cells.values) / 2:
        return False
    return len(set(zip(cells.texts, label.texts, strict=True))) == len(label.counts)
