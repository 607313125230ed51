"""Choose a table's columns of samples, labels, split and groups: as asked, else by name, else by content."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ibplane.datasets import _clues as clues, _lists as lists_in
from ibplane.datasets._clues import is_named
from ibplane.datasets._features import (
    Features,
    choose_features,
    features_of,
    fitted_columns,
    given_features,
    holds_numbers,
    is_id,
)
from ibplane.datasets._label_column import NoLabelsError, are_ticks, label_by_content, named_labels
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable
from ibplane.datasets._text_columns import no_samples, text_columns, text_warnings
from ibplane.datasets._words import listing, option, to_change


@dataclass
class Columns:
    texts: list[int] = field(default_factory=list)
    features: Features = field(default_factory=Features)
    label: int | None = None
    ticked: str | None = None  # the label, if its column only says whether a row has it
    split: int | None = None
    group: int | None = None
    dropped: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def unused(self, columns: Iterable[int]) -> list[int]:
        used = {*self.texts, *self.features.columns, self.label, self.split, self.group, *self.dropped}
        return [index for index in columns if index not in used]


def choose_columns(table: RawTable, options: Options) -> Columns:
    chosen = _asked(table, options)
    if options.columns and chosen.features.columns and not options.labelled:
        return Columns(features=chosen.features, warnings=chosen.warnings)
    kept = _matching(table, options.keep_columns, "keep_column", options)
    free = [index for index in chosen.unused(range(len(table.names))) if index not in kept]
    if by_name := named_labels(table, free) if chosen.label is None else []:
        if options.labelled:
            chosen.label = table.only(by_name, "labels", option("label_column"))
        free = [index for index in free if index not in by_name]
    splits = [] if chosen.split is not None else _split_columns(table, free)
    lists = [index for index in free if lists_in.holds_lists(table, index)]
    free = [index for index in free if index not in splits and index not in lists]
    may_embed = not (chosen.features.columns or options.vector_columns or table.vectors is not None)
    numeric = [i for i in free if table.vectors is None and holds_numbers(table, i) and not is_id(table, i)]
    if not (options.text_columns or options.columns_as or kept):
        has_vectors = chosen.features.columns or table.vectors is not None or (may_embed and lists)
        lacks_label = chosen.label is None and options.labelled
        chosen.texts = text_columns(
            table, free, bool(has_vectors), numeric if may_embed else None, lacks_label
        )
    if (
        may_embed
        and options.columns_as != "table"
        and (embedding := _embedding(table, lists, numeric, chosen))
    ):
        listed = embedding[0] in lists
        chosen.features = (
            Features(embedding)
            if listed
            else features_of(table, embedding, set(), False, options, chosen.warnings)
        )
    has_features = may_embed and not (chosen.texts or chosen.features.columns)
    if chosen.label is None and options.labelled:
        others = chosen.unused(free) or splits
        chosen.label = label_by_content(table, others, bool(chosen.texts), options, chosen.warnings)
    elif has_features and chosen.label is None and not by_name:
        chosen.label = _worded_label(table, free, options, chosen.warnings)
    elif has_features and by_name:
        chosen.warnings += _label_doubts(table, chosen.label, free)
    if has_features:
        candidates = sorted(chosen.unused(free + kept))
        chosen.features = choose_features(table, candidates, kept, chosen.label, options, chosen.warnings)
        if lists:
            shown = listing(map(table.title, lists))
            chosen.warnings.append(
                f"left out the lists in {shown}; to read them as vectors, give {option('vector_column')}"
            )
    if not (chosen.texts or chosen.features.columns or table.vectors is not None):
        raise no_samples(table)
    if splits := [index for index in splits if index != chosen.label and options.split_column != "none"]:
        chosen.split = table.only(splits, "split", option("split_column")) if options.labelled else None
    if not options.labelled:
        chosen.label = chosen.split = chosen.group = None
    if not options.text_columns and not has_features:
        chosen.warnings += text_warnings(table, chosen.texts, chosen.unused(free), chosen.unused(numeric))
    return chosen


def _worded_label(table: RawTable, free: list[int], options: Options, warnings: list[str]) -> int | None:
    """Rows to fit or encode may have labels too, which must not become a feature."""
    with suppress(ValueError):
        if table.worded([label := label_by_content(table, free, False, options, [])]):
            warnings.append(f"left out {table.examples([label])} as the labels; {to_change('keep_column')}")
            return label
    return None


def _label_doubts(table: RawTable, label: int | None, free: list[int]) -> list[str]:
    """In a table, a column named "category" or "genre" may well be a feature."""
    if label is None or not free or label > max(free) or table.has_word(label, {"label", "target", "y"}):
        return []
    if not label and is_named(table.names[label], {"class"}):
        return []
    return [
        f"took the labels from {table.examples([label])}, because of its name; {to_change('label_column')}"
    ]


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
    chosen.dropped = _matching(table, options.drop_columns, "drop_column", options)
    if options.positive and options.positive in table.names and options.labelled:
        column = table.names.index(options.positive)
        if chosen.label in (None, column) and are_ticks(table, column):
            chosen.label, chosen.ticked = column, options.positive
    vectors: list[int] = []
    if options.columns and table.vectors is None:
        vectors = fitted_columns(table, options.columns, chosen.label) or []
    for wanted in () if vectors else options.vector_columns:
        matches = chosen.unused(i for i, name in enumerate(table.names) if fnmatchcase(name, wanted))
        if wanted != "none":
            vectors += [i for i in matches or [_find(table, wanted, "vector_column")] if i not in vectors]
    roles: dict[str, Sequence[int | None]] = {
        "text": chosen.texts,
        "vector": vectors,
        "group": [chosen.group],
        "dropped": chosen.dropped,
    }
    for role, columns in roles.items():
        if chosen.label is not None and chosen.label in columns and options.labelled:
            raise ValueError(
                f"{table.title(chosen.label)} cannot be both {role} and label; choose two columns"
            )
    if len(vectors) == 1 and lists_in.holds_lists(table, vectors[0]):
        chosen.features = Features(vectors)
    elif vectors:
        chosen.features = given_features(table, vectors, options, chosen.warnings)
    if chosen.features.tabular and chosen.texts:
        raise ValueError(
            f"texts cannot be read beside a table; leave out {option('text_column')}, or the categories"
        )
    return chosen


def _matching(table: RawTable, wanted: Iterable[str], argument: str, options: Options) -> list[int]:
    """The columns of these names, numbers or patterns. Rows to predict or encode may lack them."""
    found = []
    for name in wanted:
        matches = [i for i, own in enumerate(table.names) if own == name or fnmatchcase(own, name)]
        with suppress(*[] if options.labelled else [ValueError]):
            found += matches or [_find(table, name, argument)]
    return list(dict.fromkeys(found))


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
    found = [index for index in lists if lists_in.is_embedding(table, index, bool(chosen.texts))]
    if found and not chosen.texts:
        return [table.only(found, "vectors", option("vector_column"))]
    if len(found) > 1:
        chosen.warnings.append(
            f"no embedding is read, since there are several: {table.examples(found)}; choose one with "
            f"{option('vector_column')}"
        )
        return []
    if lists and not (chosen.texts or len(numeric) > 1):
        raise ValueError(
            f"{table.examples(lists)}: these look like token ids or probabilities, not an embedding; "
            f"{to_change('vector_column')}"
        )
    return found or (lists_in.numbered_block(table, numeric) if chosen.texts else [])
