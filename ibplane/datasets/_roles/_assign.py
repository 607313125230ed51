"""Give each column of a table its role: as asked, else as a model was fitted, else by the rules."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from ibplane._samples import Cells, ColumnType, decimal_marks, ends_with
from ibplane.datasets._clues import LABEL_NAMES
from ibplane.datasets._options import Options, Schema
from ibplane.datasets._roles._label import are_ticks, guessed_label, plain_label, restates
from ibplane.datasets._roles._others import group_column, is_birth_date, split_column, time_column
from ibplane.datasets._roles._samples import (
    check_text_or_table,
    embedding_columns,
    share_one_unit,
    short_text,
    text_columns,
)
from ibplane.datasets._table import Table, examples, of_kind, titles
from ibplane.datasets._words import listing, option


@dataclass
class Roles:
    """The columns of one table, by role."""

    texts: list[Cells]
    features: list[Cells]
    others: dict[str, Cells]  # the label, the split, the group and the time, where there is one
    schema: Schema = field(default_factory=Schema)
    label_decimal: str | None = "."

    def without(self, columns: list[Cells]) -> list[Cells]:
        """Those of the columns that have no role."""
        taken = {*self.texts, *self.features, *self.others.values()}
        return [cells for cells in columns if cells not in taken]


def assign(table: Table, options: Options) -> Roles:
    schema, roles = options.schema, _asked(table, options)
    dropped = _matching(table, table.columns, options, "drop_column")
    for role, columns in ("text", roles.texts), ("group", [roles.others.get("group")]), ("dropped", dropped):
        if "label" in roles.others and roles.others["label"] in columns:
            raise ValueError(f"one column cannot be both {role} and label; choose two columns")
    free = [cells for cells in roles.without(table.columns) if cells not in dropped]
    roles.features = _matching(table, free, options, "vector_column")
    fitted = _fitted(table, roles.features or table.columns, schema, required=not roles.features)
    roles.features = fitted or roles.features
    if not options.text_column and all(map(table.named, schema.texts)):
        roles.texts = [table.named(title)[0] for title in schema.texts]
    if options.labelled or not (fitted or roles.texts):
        _guess(table, roles, free, options)
    if not (roles.texts or roles.features or table.samples):
        raise ValueError(
            f"no column holds texts, vectors or features: {examples(table.columns)}; give "
            f"{option('text_column')}, {option('vector_column')} or {option('keep_column')}"
        )
    if options.split_column == "none" or not options.labelled:
        roles.others.pop("split", None)
    _decide_types(table, roles, options)
    return roles


def _asked(table: Table, options: Options) -> Roles:
    """The roles that the options or the source give. Rows to predict or encode may lack their columns."""
    others = dict(table.stated)
    for cells in table.columns:
        if cells.name == options.positive and are_ticks(cells):  # Each label has a column of 0 and 1.
            others.setdefault("label", cells)
    for role in "label", "split", "group", "time":
        wanted = getattr(options, f"{role}_column")
        if wanted == "none":
            others.pop(role, None)
        elif wanted and (options.labelled or table.named(wanted) or wanted.isdecimal()):
            others[role] = table.find(wanted, f"{role}_column")
    texts = [table.find(name, "text_column") for name in options.text_column if name != "none"]
    return Roles(texts, [], others)


def _matching(table: Table, among: list[Cells], options: Options, argument: str) -> list[Cells]:
    """The columns of the names, numbers or patterns that are given as this argument."""
    found = []
    for name in getattr(options, argument):
        matches = [cells for cells in among if name == cells.title or fnmatchcase(cells.title, name)]
        needed = options.labelled or argument == "vector_column" or table.named(name) or name.isdecimal()
        found += matches or ([table.find(name, argument)] if needed and name != "none" else [])
    return list(dict.fromkeys(found))


def _fitted(table: Table, columns: list[Cells], schema: Schema, required: bool) -> list[Cells]:
    """The columns that a model was fitted on: by name, or by position where either has no names.

    If some are absent, there are none, or an error if they are `required` and both sides have names.
    """
    if table.samples:  # The file holds its vectors whole.
        return []
    unnamed = [cells for cells in columns if not (cells.name and schema.named)]
    if len(unnamed) == len(schema.types):
        return unnamed
    found = list(map(table.named, schema.types))
    absent = [repr(title) for title, own in zip(schema.types, found, strict=True) if len(own) != 1]
    if absent and required and schema.named and unnamed != columns:
        raise ValueError(
            f"there is no column {listing(absent)}; give each column that was fitted once, by its name "
            f"(here are {titles(table.columns, 8)})"
        )
    return [] if absent else [own[0] for own in found]


def _guess(table: Table, roles: Roles, free: list[Cells], options: Options) -> None:
    """Fill in the roles that were not asked for, in the order of docs/columns.md."""
    kept = _matching(table, free, options, "keep_column")

    def unassigned() -> list[Cells]:
        return [cells for cells in roles.without(free) if cells not in kept]

    def guess(role: str, rule: Callable[..., Cells | None], *more: Any) -> None:
        if role not in roles.others and (cells := rule(unassigned(), *more)):
            roles.others[role] = cells

    guess("label", plain_label)
    guess("split", split_column)
    may_be_text = not (options.text_column or options.columns_as or kept)
    has_vectors = bool(roles.features or table.samples)
    if may_be_text:
        roles.texts = text_columns(unassigned())
    if not (has_vectors or options.vector_column or options.columns_as == "table"):
        roles.features = embedding_columns(unassigned(), bool(roles.texts))
    if may_be_text and not (has_vectors or roles.texts or roles.features):
        roles.texts = short_text(unassigned(), options.labelled and "label" not in roles.others)
    in_table = not (has_vectors or roles.texts or roles.features)
    guess("label", guessed_label if options.labelled else _label_if_any, in_table, options)
    label = roles.others.get("label") or Cells("", [""] * len(table))
    only_feature = in_table and len(unassigned()) == 1
    if options.group_column != "none" and not only_feature:
        guess("group", group_column, label)
    usable = of_kind(unassigned(), "number", "category")
    usable += filter(is_birth_date, unassigned())
    # In Python, the caller has already set X apart from the label.
    usable = [cells for cells in usable if not restates(cells, label, by_content=bool(table.name))] or usable
    if options.time_column != "none":
        guess("time", time_column, label)
    if in_table:
        chosen = {*usable, *kept}
        roles.features = [cells for cells in free if cells in chosen]
    elif may_be_text and roles.texts and not (has_vectors or options.schema.texts):
        check_text_or_table(roles.texts, usable)


def _label_if_any(free: list[Cells], in_table: bool, options: Options) -> Cells | None:
    """Rows to fit or encode may have labels too, which must not become a feature."""
    with suppress(ValueError):
        label = guessed_label(free, in_table, options)
        if len(free) > 1 and (label.kind == "category" or ends_with(label.name, LABEL_NAMES)):
            return label
    return None


def _decide_types(table: Table, roles: Roles, options: Options) -> None:
    """Decide how the features are read, except where a model has decided it already."""
    features, fitted = roles.features, options.schema
    shown = decimal_marks([*features, roles.others.get("label") or Cells("", [])], table.decimal)
    *marks, roles.label_decimal = (options.decimal or mark for mark in shown)
    if features and len(features) == len(fitted.types):
        types = {}
        for cells, (title, own), mark in zip(features, fitted.types.items(), marks, strict=True):
            if own is None:  # A model of an earlier release knows only that the column is no category.
                own = ColumnType.of(cells) if cells.kind == "date" else ColumnType("number", mark)
            types[title] = replace(own, decimal=options.decimal or own.decimal or table.decimal)
        tabular = options.columns_as == "table" if options.columns_as else fitted.tabular
        roles.schema = replace(fitted, types=types, tabular=tabular)
    else:
        found = dict(zip(features, map(ColumnType.of, features, marks), strict=True))
        tabular = bool(found) and _make_a_table(found, roles, options)
        if not tabular:
            found = {
                cells: replace(own, markers=()) for cells, own in found.items() if own.kind != "category"
            }
        named = bool(found) and all(cells.name == cells.title and cells.kind != "vector" for cells in found)
        roles.features = list(found)
        roles.schema = Schema(
            types={cells.title: own for cells, own in found.items()}, tabular=tabular, named=named
        )
    roles.schema = replace(roles.schema, texts=() if tabular else tuple(cells.title for cells in roles.texts))


def _make_a_table(types: dict[Cells, ColumnType], roles: Roles, options: Options) -> bool:
    if options.columns_as:
        return options.columns_as == "table"
    if roles.texts or options.vector_column or of_kind(types, "vector"):
        return not roles.texts and bool(of_kind(types, "category"))
    return not share_one_unit(types)


def notes(table: Table, roles: Roles, options: Options) -> list[str]:
    """One line on the roles, and one more if the groups were guessed."""
    chosen = [f"text from {titles(roles.texts)}"] if roles.texts and len(table.columns) > 1 else []
    if roles.features:
        chosen.append(
            f"{'a table of' if roles.schema.tabular else 'vectors from'} {titles(roles.features, 3)}"
        )
    guessed = {
        role: titles([cells]) for role, cells in roles.others.items() if cells not in table.stated.values()
    }
    chosen += [f"{role} from {title}" for role, title in guessed.items()]
    if unused := [cells for cells in roles.without(table.columns) if cells.kind != "empty"]:
        chosen.append(f"not used: {titles(unused)}")
    for title, own in roles.schema.types.items():
        chosen += [f"{value:g} is missing in {title!r}" for value in own.markers] if own else []
    source = f"{table.name} ({', '.join(table.notes)}): " if table.name else ""
    lines = [(source + listing(chosen, 9, "; ")).removesuffix(": ")]
    if "group" in guessed and options.group_column is None:
        undo = option("group_column", "none") if table.name else "`groups='none'`"
        lines.append(
            f"{guessed['group']} names recurring people or ids, so it is the groups; {undo} undoes that"
        )
    return lines
