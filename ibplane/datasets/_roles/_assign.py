"""Give each column of a table its role: as asked, else as a model was fitted, else by the rules."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from ibplane._samples import (
    FEW_VALUES,
    HEADING_NAMES,
    TEXT_NAMES,
    TIME_NAMES,
    Cells,
    ColumnType,
    categories,
    column_type,
    decimal_marks,
    ends_with,
    find_groups,
    is_day_first,
    is_named,
    is_prose,
    kind_of_cells,
)
from ibplane.datasets._clues import LABEL_NAMES, has_word, split_name
from ibplane.datasets._options import Options, Schema
from ibplane.datasets._roles._label import Kinds, are_ticks, guessed_label, plain_label, restates
from ibplane.datasets._roles._samples import (
    check_text_or_table,
    embedding_columns,
    numbered_block,
    share_one_unit,
    text_columns,
)
from ibplane.datasets._table import Table, examples, only, titles
from ibplane.datasets._words import listing, option

_FEWEST_UNNAMED = 30  # rows, to show that the first column of a file without a header holds ids
_FEWEST_COORDINATES = 8  # so many numbered columns are measurements, and none of them is the groups


@dataclass(frozen=True)
class Roles:
    schema: Schema
    others: dict[str, str]  # the titles of the label, the split, the group and the time, where there is one
    notes: list[str]
    label_decimal: str | None = "."
    day_first: bool = False  # of the time
    ticked: bool = False  # whether the label's column only says if a row has the label that names it


def assign(table: Table, options: Options) -> Roles:
    roles = _asked(table, options)
    texts = [table.find(name, "text_column") for name in options.text_columns if name != "none"]
    dropped = _matching(table, table.columns, options.drop_columns, "drop_column", options)
    for role, columns in ("text", texts), ("group", [roles.get("group")]), ("dropped", dropped):
        if roles.get("label", table) in columns:
            raise ValueError(
                f"{titles([roles['label']])} cannot be both {role} and label; choose two columns"
            )
    free = [cells for cells in table.columns if cells not in {*roles.values(), *texts, *dropped}]
    kept = _matching(table, free, options.keep_columns, "keep_column", options)
    features = _matching(table, free, options.vector_columns, "vector_column", options)
    fitted = _fitted(table, features, options.schema)
    features = fitted or features
    if not options.text_columns and all(map(table.named, options.schema.texts)):
        texts = [table.named(title)[0] for title in options.schema.texts]
    taken = {*features, *texts, *kept}
    kinds = {cells: _kind(cells, table) for cells in free if cells not in taken}

    def take(role: str, cells: Cells | None) -> None:
        if cells is not None:
            roles[role] = cells
            kinds.pop(cells, None)

    if options.labelled or not (fitted or texts):
        take("label", roles.get("label") or plain_label(kinds))
        take("split", roles.get("split") or _split_column(kinds))
        given = bool(features) or table.samples is not None
        if not (options.text_columns or texts or options.columns_as or kept):
            texts = text_columns(kinds)
        if not (given or options.vector_columns or options.columns_as == "table"):
            features = embedding_columns({c: kinds[c] for c in kinds if c not in texts}, bool(texts))
        in_table = not (texts or features or given)
        if in_table and not (options.text_columns or options.columns_as or kept):
            texts = _lone_text(kinds, "label" not in roles and options.labelled)
            in_table = not texts
        kinds = {cells: kind for cells, kind in kinds.items() if cells not in {*texts, *features}}
        take("label", roles.get("label") or _label(kinds, in_table, options))
        if options.labelled and "group" not in roles and options.group_column != "none":
            take("group", _group_column(kinds, roles["label"]))
        usable = [cells for cells, kind in kinds.items() if kind in ("number", "category")]
        if "label" in roles:
            usable = [cells for cells in usable if not restates(cells, roles["label"])] or usable
        if in_table:
            features = [cells for cells in table.columns if cells in {*usable, *kept}]
        elif texts and not (options.text_columns or options.schema.texts or given or options.vector_columns):
            check_text_or_table(texts, usable)
        if "time" not in roles and options.time_column != "none":
            take("time", _time_column(kinds))
    if not (texts or features or table.samples is not None):
        raise ValueError(
            f"no column holds texts, vectors or features: {examples(table.columns)}; give "
            f"{option('text_column')}, {option('vector_column')} or {option('keep_column')}"
        )
    return _typed(table, texts, features, bool(fitted), roles if options.labelled else {}, options)


def _asked(table: Table, options: Options) -> dict[str, Cells]:
    """The roles that the options or the source give. Rows to predict or encode need none of them."""
    roles = dict(table.stated)
    for role in "label", "split", "group", "time":
        wanted = getattr(options, f"{role}_column")
        if wanted == "none":
            roles.pop(role, None)
        elif wanted is not None:
            with suppress(*[] if options.labelled else [ValueError]):
                roles[role] = table.find(wanted, f"{role}_column")
    for cells in table.columns:
        if cells.name == options.positive and are_ticks(cells):
            roles.setdefault("label", cells)
    return roles


def _matching(
    table: Table, among: list[Cells], wanted: tuple[str, ...], argument: str, options: Options
) -> list[Cells]:
    """The columns of these names, numbers or patterns."""
    found = []
    for name in wanted:
        with suppress(*[] if options.labelled or argument == "vector_column" else [ValueError]):
            matches = [cells for cells in among if name == cells.title or fnmatchcase(cells.title, name)]
            found += matches or ([] if name == "none" else [table.find(name, argument)])
    return list(dict.fromkeys(found))


def _fitted(table: Table, asked: list[Cells], schema: Schema) -> list[Cells]:
    """The columns that a model was fitted on: by name, or by position where either has no names."""
    columns = asked or table.columns
    unnamed = [cells for cells in columns if not (cells.name and schema.named)]
    if len(unnamed) == len(schema.types) and not any(
        own and own.kind == "vector" for own in schema.types.values()
    ):
        return unnamed
    by_title = {cells.title: [cells] for cells in columns}
    found = {title: by_title.get(title) or table.named(title) for title in schema.types}
    absent = [title for title, own in found.items() if not own]
    if absent and schema.named and not (unnamed == columns or asked or table.samples is not None):
        raise ValueError(
            f"there is no column {listing(map(repr, absent))}; give the columns that were fitted, by the "
            f"same names (here are {titles(table.columns, 8)})"
        )
    return (
        []
        if absent
        else [only(own, f"one named {title!r}", "each its own name") for title, own in found.items()]
    )


def _kind(cells: Cells, table: Table) -> str:
    """A first column without a name is where pandas writes its index, and other files have their ids."""
    if cells is table.columns[0] and not cells.name and (any(table.names) or len(table) >= _FEWEST_UNNAMED):
        cells = replace(cells, name="index")
    return kind_of_cells(cells)


def _split_column(kinds: Kinds) -> Cells | None:
    found = []
    for cells in [cells for cells, kind in kinds.items() if kind in ("category", "id")]:
        parts = set(map(split_name, cells.sample))
        if (is_named(cells.name, {"split"}) and any(parts)) or (all(parts) and len(cells.counts) > 1):
            found.append(cells)
    return only(found, "split", option("split_column")) if found else None


def _lone_text(kinds: Kinds, needs_label: bool) -> list[Cells]:
    """Short texts are the samples where nothing else can be. Named categories are a table of one column."""
    others = [cells for cells, kind in kinds.items() if kind in ("number", "category")]
    short = [cells for cells, kind in kinds.items() if kind == "id" and cells.floats is None]
    if (
        len(kinds) == 1
        and not needs_label
        and not (others and others[0].name and not ends_with(others[0].name, TEXT_NAMES))
    ):
        return [cells for cells, kind in kinds.items() if kind not in ("number", "date", "vector")]
    if len(others) > needs_label:
        repeated = [cells for cells in others if is_named(cells.name, TEXT_NAMES) or is_prose(cells)]
        return repeated[:1] if len(others) == 1 + needs_label else []
    named = [cells for cells in short if ends_with(cells.name, TEXT_NAMES | HEADING_NAMES)]
    short = [cells for cells in short if not has_word(cells.name, {"id", "url", "file", "path"})]
    if needs_label and not others:  # So few rows show no classes, but the longer cells are the text.
        short = sorted(short, key=lambda cells: -len("".join(cells.sample)))[:1]
    return [only(named or short, "text", option("text_column"))] if named or short else []


def _label(kinds: Kinds, in_table: bool, options: Options) -> Cells | None:
    if options.labelled:
        return guessed_label(kinds, in_table, options)
    with suppress(ValueError):  # Rows to fit or encode may have labels too, which must not become a feature.
        label = guessed_label(kinds, in_table, options)
        if len(kinds) > 1 and (kinds[label] == "category" or ends_with(label.name, LABEL_NAMES)):
            return label
    return None


def _group_column(kinds: Kinds, label: Cells) -> Cells | None:
    block = numbered_block(kinds)[1]
    skipped = set(block) if len(block) >= _FEWEST_COORDINATES else set()
    candidates = {
        cells.title: cells
        for cells, kind in kinds.items()
        if kind in ("number", "category", "id") and cells not in skipped
    }
    columns = (
        categories(title, cells.texts)
        if kinds[cells] != "number"
        else (title, np.nan_to_num(cells.numbers(), nan=np.nan, posinf=np.nan), None)
        for title, cells in candidates.items()
        if kinds[cells] != "id" or len(cells.counts) < cells.counts.total()
    )
    if not candidates:
        return None
    labels: Any = categories("", label.texts).values
    if len(label.counts) > FEW_VALUES and kind_of_cells(label) == "number":
        labels = np.nan_to_num(label.numbers())
    return candidates.get(find_groups(columns, labels) or "")


def _time_column(kinds: Kinds) -> Cells | None:
    """A column of dates, or else one of numbers that is named as a time and never falls."""
    found = [
        c for c, kind in kinds.items() if kind == "date" and not has_word(c.name, {"birth", "born", "dob"})
    ]
    found.sort(key=lambda cells: not is_named(cells.name, TIME_NAMES))
    for cells, kind in kinds.items():
        if cells.floats is not None and ends_with(cells.name, TIME_NAMES):
            found += [cells] if kind == "id" or (np.diff(cells.floats) >= 0).all() else []
    return next(iter(found), None)


def _typed(
    table: Table,
    texts: list[Cells],
    features: list[Cells],
    fitted: bool,
    roles: dict[str, Cells],
    options: Options,
) -> Roles:
    """Decide how the chosen columns are read, except where a model has decided it already."""
    schema, label = options.schema, roles.get("label")
    stored = list(schema.types.values()) if len(schema.types) == len(features) else [None] * len(features)
    numeric = [*features, label] if label else features
    marks = dict(zip(numeric, decimal_marks(numeric, table.decimal), strict=True))
    types = {}
    for cells, own in zip(features, stored, strict=True):
        if own is None:
            kind = kind_of_cells(cells)
            is_numeric = (fitted or options.columns_as == "vectors") and kind not in ("date", "vector")
            own = column_type(cells, "number" if is_numeric else kind, options.decimal or marks[cells])
            own = replace(own, markers=()) if fitted else own
        types[cells] = replace(
            own,
            decimal=options.decimal or own.decimal or table.decimal
            if own is not None and fitted
            else own.decimal,
        )
    if fitted or options.columns_as:
        tabular = schema.tabular if fitted and not options.columns_as else options.columns_as == "table"
    elif texts or options.vector_columns or any(own.kind == "vector" for own in types.values()):
        tabular = any(own.kind == "category" for own in types.values())
    else:
        tabular = bool(types) and not share_one_unit(types)
    if tabular and texts and features:
        raise ValueError(f"texts cannot be read beside a table; leave out {option('text_column')}")
    if not tabular:
        types = {c: ColumnType(own.kind, own.decimal) for c, own in types.items() if own.kind != "category"}
    scalars = all(own.kind != "vector" for own in types.values())
    found = Schema(
        texts=tuple(cells.title for cells in texts),
        types={cells.title: own for cells, own in types.items()},
        tabular=tabular and bool(types),
        named=bool(types) and scalars and all(cells.name == cells.title for cells in types),
    )
    if options.split_column == "none":
        roles.pop("split", None)
    return Roles(
        found,
        {role: cells.title for role, cells in roles.items()},
        _notes(table, texts, types, tabular, roles, options),
        options.decimal or marks.get(label),
        "time" in roles and is_day_first(roles["time"].counts),
        label is not None and label.name == options.positive and are_ticks(label),
    )


def _notes(
    table: Table,
    texts: list[Cells],
    types: dict[Cells, ColumnType],
    tabular: bool,
    roles: dict[str, Cells],
    options: Options,
) -> list[str]:
    chosen = [f"text from {titles(texts)}"] if texts and len(table.columns) > 1 else []
    if types:
        chosen.append(f"{'a table of' if tabular else 'vectors from'} {titles(types, 3)}")
    guessed = {role: cells for role, cells in roles.items() if cells not in table.stated.values()}
    chosen += [f"{role} from {titles([cells])}" for role, cells in guessed.items()]
    used = {*texts, *types, *roles.values()}
    if unused := [cells for cells in table.columns if cells not in used and cells.sample]:
        chosen.append(f"not used: {titles(unused)}")
    for cells, own in types.items():
        chosen += [f"{value:g} is missing in {titles([cells])}" for value in own.markers]
    notes = [listing(chosen, 9, "; ")]
    if "group" in guessed and options.group_column is None:
        notes.append(
            f"{titles([roles['group']])} names recurring people or ids, so it is the groups; "
            f"{option('group_column', 'none')} undoes that"
        )
    return notes
