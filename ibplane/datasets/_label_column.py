"""Which column holds the labels: by its name, or else by its content."""

from collections.abc import Iterable

from ibplane.datasets import _clues as clues
from ibplane.datasets._clues import ID_NAMES, LABEL_NAMES, filled, is_named
from ibplane.datasets._features import holds_numbers, is_id
from ibplane.datasets._numeric_labels import FEW_CLASSES
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable
from ibplane.datasets._words import option, to_change

_TICKS = {"0", "1", "0.0", "1.0", "true", "false"}


class NoLabelsError(ValueError):
    """The table has no label column."""


def named_labels(table: RawTable, free: Iterable[int]) -> list[int]:
    """The columns whose names best say that they hold labels."""
    names = {index: table.names[index] for index in free}
    plain = [index for index, name in names.items() if is_named(name, {"label"})]
    usual = [index for index, name in names.items() if is_named(name, LABEL_NAMES)]
    partly = [index for index, name in names.items() if LABEL_NAMES.intersection(clues.name_words(name))]
    usual = [index for index in usual if not _is_coordinate(table, index)]
    partly = [index for index in partly if not _is_coordinate(table, index)]
    return (
        plain
        or [index for index, name in names.items() if is_named(name, {"gold label"})]
        or [index for index in usual if len(usual) == 1 or table.has_classes(index)]
        or [index for index in partly if table.has_classes(index)]
        or usual
    )


def _is_coordinate(table: RawTable, column: int) -> bool:
    """Whether a column is a y beside a numeric x, and there is a likelier label or y has no classes."""
    names = [name.lower() for name in table.names]
    if (
        names[column] != "y"
        or "x" not in names
        or len(names) == 2
        or table.worded([column, names.index("x")])
    ):
        return False
    rivals = any(map(table.has_classes, table.worded(range(len(names)))))
    return not table.has_classes(column) or (rivals and not are_ticks(table, column))


def are_ticks(table: RawTable, column: int) -> bool:
    return set(map(str.lower, filled(table.samples[column]))) <= _TICKS


def label_by_content(
    table: RawTable, free: list[int], has_texts: bool, options: Options, warnings: list[str]
) -> int:
    """The column. A choice among several adds to `warnings`."""
    if not free and len(table.names) <= 1:
        if not has_texts:
            raise NoLabelsError(
                f"found vectors but no labels; give {option('labels')}, a file with a label for each row"
            )
        raise NoLabelsError(
            "found texts but no labels; give a table with a label column, lines that start with a label "
            f"({option('format', 'labelled-lines')}), a file or folder for each class, a file of "
            f"{option('labels')}, or the "
            f"{option('separator')}"
        )
    usable = [index for index in free if filled(table.samples[index]) and not table.has_word(index, ID_NAMES)]
    candidates = [index for index in usable if table.has_classes(index)]
    numeric = [index for index in usable if holds_numbers(table, index) and not is_id(table, index)]
    if numeric and (
        options.target == "number"
        or (not candidates and len(usable) == 1 and len(set(table.samples[usable[0]])) > FEW_CLASSES)
    ):
        return table.only(numeric, "labels", option("label_column"))
    if len(candidates) > 1 and len(likeliest := _likeliest_labels(table, candidates, has_texts)) == 1:
        others = table.examples([index for index in candidates if index not in likeliest])
        guess = f"took the labels from {table.examples(likeliest)} and not {others}"
        warnings.append(f"{guess}; {to_change('label_column')}")
        return likeliest[0]
    if len(candidates) > 1 and has_texts and all(are_ticks(table, index) for index in candidates):
        remedy = f"{option('label_column')}, or {option('positive')} if a row can have several labels"
        return table.only(candidates, "labels", remedy)
    if candidates:
        return table.only(candidates, "labels", option("label_column"))
    if not has_texts:  # The first piece of a table sorted by class shows one label.
        usable = [index for index in usable if clues.are_labels(table.samples[index])] or usable
    if len(usable) == 1:
        values = filled(table.samples[usable[0]])
        if len(set(values)) < len(values) or (len(values) < 5 and not clues.are_numbers(values)):
            return usable[0]
    others = (
        f"; ids, amounts or free text become labels only if you name their column: {table.examples(free)}"
        if free
        else ""
    )
    raise NoLabelsError(
        f"no column looks like labels{others}; add one, or give {option('label_column')} or "
        f"{option('labels')}"
    )


def _likeliest_labels(table: RawTable, candidates: list[int], has_texts: bool) -> list[int]:
    if has_texts:  # Without names to go by, a lone column of 0 and 1.
        return [] if any(table.names) else [index for index in candidates if are_ticks(table, index)]
    if worded := table.worded([index for index in candidates if not are_ticks(table, index)]):
        # A last column of a few numbers, among measurements, is as likely a label as an earlier one of words.
        others = [index for index in candidates if index not in worded]
        return candidates if others == [len(table.names) - 1] else worded
    # Among features, the last column, if no other has as few values.
    sizes = [len(set(table.samples[index])) for index in candidates]
    return candidates[-1:] if candidates[-1] == len(table.names) - 1 and sizes[-1] < min(sizes[:-1]) else []
