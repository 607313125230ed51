"""Choose a table's columns of samples, labels, split and groups: as asked, else by name, else by content."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ibplane.datasets import _clues as clues, _features as features
from ibplane.datasets._clues import is_named
from ibplane.datasets._label_column import NoLabelsError, are_ticks, label_by_content, named_labels
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable
from ibplane.datasets._text_columns import no_samples, text_columns, text_warnings
from ibplane.datasets._words import listing, option


@dataclass
class Columns:
    texts: list[int] = field(default_factory=list)
    vectors: list[int] = field(default_factory=list)  # one column of lists, or columns of numbers
    label: int | None = None
    ticked: str | None = None  # the label, if its column only says whether a row has it
    split: int | None = None
    group: int | None = None
    warnings: list[str] = field(default_factory=list)

    def used(self) -> set[int | None]:
        return {*self.texts, *self.vectors, self.label, self.split, self.group}

    def unused(self, columns: Iterable[int]) -> list[int]:
        used = self.used()
        return [index for index in columns if index not in used]


def choose_columns(table: RawTable, options: Options) -> Columns:
    chosen = _asked(table, options)
    free = chosen.unused(range(len(table.names)))
    if chosen.label is None and (named := named_labels(table, free)):
        if options.labelled:
            chosen.label = table.only(named, "labels", option("label_column"))
        free = [index for index in free if index not in named]
    splits = [] if chosen.split is not None else _split_columns(table, free)
    lists = [index for index in free if features.holds_lists(table, index)]
    free = [index for index in free if index not in splits and index not in lists]
    numeric = [] if table.vectors is not None else features.numeric_columns(table, free)
    may_embed = not (chosen.vectors or options.vector_columns or table.vectors is not None)
    if not options.text_columns:
        has_vectors = chosen.vectors or table.vectors is not None or (may_embed and lists)
        chosen.texts = text_columns(table, free, bool(has_vectors), numeric if may_embed else [])
    if may_embed:
        chosen.vectors = _embedding(table, lists, numeric, chosen)
    if chosen.label is None and options.labelled:
        others = chosen.unused(free) or splits
        chosen.label = label_by_content(table, others, bool(chosen.texts), chosen.warnings)
    if may_embed and not (chosen.texts or chosen.vectors):
        chosen.vectors = _features(table, numeric, free, chosen)
    if not (chosen.texts or chosen.vectors or table.vectors is not None):
        raise no_samples(table)
    if splits := [index for index in splits if index != chosen.label and options.split_column != "none"]:
        chosen.split = table.only(splits, "split", option("split_column")) if options.labelled else None
    if not options.labelled:
        chosen.label = chosen.split = chosen.group = None
    if not options.text_columns:
        chosen.warnings += text_warnings(table, chosen.texts, chosen.unused(free), chosen.unused(numeric))
    return chosen


def _asked(table: RawTable, options: Options) -> Columns:
    def find(role: str) -> int | None:
        wanted = getattr(options, role) or table.stated.get(role)
        try:
            return None if wanted in (None, "none") else _find(table, str(wanted), role)
        except ValueError:
            if options.labelled:
                raise
            return None  # Rows to predict or encode need none of these.

    chosen = Columns(label=find("label_column"), split=find("split_column"), group=find("group_column"))
    chosen.texts = [_find(table, name, "text_column") for name in options.text_columns if name != "none"]
    for wanted in options.vector_columns:
        matches = [
            i for i, name in enumerate(table.names) if fnmatchcase(name, wanted) and i not in chosen.used()
        ]
        chosen.vectors += [] if wanted == "none" else matches or [_find(table, wanted, "vector_column")]
    if options.positive and options.positive in table.names and options.labelled:
        column = table.names.index(options.positive)
        if chosen.label in (None, column) and are_ticks(table, column):
            chosen.label, chosen.ticked = column, options.positive
    for kind, columns in ("text", chosen.texts), ("vector", chosen.vectors), ("group", [chosen.group]):
        if chosen.label is not None and chosen.label in columns and options.labelled:
            raise ValueError(
                f"{table.title(chosen.label)} cannot be both {kind} and label; choose two columns"
            )
    return chosen


def _find(table: RawTable, wanted: str, argument: str) -> int:
    """The column of that name, else of that number from 1."""
    key = clues.name_key(wanted)
    exact = [index for index, name in enumerate(table.names) if name == wanted]
    alike = [index for index, name in enumerate(table.names) if key and clues.name_key(name) == key]
    if exact or alike:
        return table.only(exact or alike, f"one named {wanted!r}", f"its number to {option(argument)}")
    if wanted.isdecimal() and 1 <= int(wanted) <= len(table.names):
        return int(wanted) - 1
    error = NoLabelsError if "label" in argument else ValueError
    every = listing(map(table.title, range(len(table.names))), 30)
    raise error(
        f"there is no column {wanted!r}; give {option(argument)} a name, or a number from 1, of: {every}"
    )


def _split_columns(table: RawTable, free: list[int]) -> list[int]:
    named = [index for index in free if is_named(table.names[index], {"split"})]
    values = {index: {clues.split_name(cell) for cell in set(table.samples[index])} for index in free}
    return named or [index for index in free if None not in values[index] and len(values[index]) > 1]


def _embedding(table: RawTable, lists: list[int], numeric: list[int], chosen: Columns) -> list[int]:
    found = [index for index in lists if features.is_embedding(table, index, bool(chosen.texts))]
    if found and not chosen.texts:
        return [table.only(found, "vectors", option("vector_column"))]
    if len(found) > 1:
        chosen.warnings.append(
            f"no embedding is read, of {table.examples(found)}; {option('vector_column')} chooses"
        )
        return []
    if lists and not (chosen.texts or len(numeric) > 1):
        raise ValueError(
            f"{table.examples(lists)}: token ids or probabilities are no embedding; give "
            f"{option('vector_column')} if "
            "it is one"
        )
    return found or (features.numbered_block(table, numeric) if chosen.texts else [])


def _features(table: RawTable, numeric: list[int], free: list[int], chosen: Columns) -> list[int]:
    """The numeric columns, but for those that restate the label."""

    def restates_label(index: int) -> bool:
        if not table.has_classes(index):
            return False
        if chosen.label is None or table.has_word(index, {"label", "target", "class"}):
            return table.has_word(index, {"label", "target", "class"})
        cells, labels = table.samples[index], table.samples[chosen.label]
        paired = len(set(zip(cells, labels, strict=True))) == len(set(cells)) == len(set(labels))
        return paired and len(cells) >= 20 and not re.search(r"\d$|^$", table.names[index])

    used = chosen.used()
    copies = [index for index in numeric if index not in used and restates_label(index)]
    if copies and chosen.label is not None:
        shown = listing(map(table.title, copies))
        chosen.warnings.append(
            f"no feature, since it restates the label: {shown}; {option('vector_column')} chooses"
        )
    worded = table.worded([i for i in free if i not in used and i not in numeric and any(table.samples[i])])
    if worded and chosen.label is not None:
        shown = table.examples(worded)
        chosen.warnings.append(
            f"only numbers are features, and not {shown}; for texts, give {option('text_column')}"
        )
    return [index for index in numeric if index not in used and index not in copies]
