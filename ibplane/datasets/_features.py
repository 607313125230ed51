"""The columns of features: which hold numbers and which categories, and which only tell the rows apart."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ibplane.datasets._clues import ID_NAMES, are_labels, filled, is_named, is_number, name_key, name_words
from ibplane.datasets._numbers import MARKS, TRUTHS, evidence, is_gap, readings
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, cell_text, column_of
from ibplane.datasets._words import listing, option

_BOOKKEEPING = ID_NAMES | {"fold", "group", "level 0"}
# A name that ends so belongs to an id only if nearly every row has a whole number of its own.
_MAYBE_IDS = {"code", "number", "no", "nr", "num", "serial", "patient", "subject", "customer", "user", "case"}
_MAYBE_IDS |= {"sample", "record", "account", "participant", "rowname", "obs"}
_NEARLY_DISTINCT = 0.85  # UCI's breast-cancer table repeats 8% of its ids
_FEW_CATEGORIES = 20
# Numbers as accounts spell them, so that they are refused by their row, and not taken for categories.
_ACCOUNTED = re.compile(r"\([$€£]?[\d,.]+\)|[\d,.]+-|[-+]?inf(inity)?", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b.*")


@dataclass
class Features:
    columns: list[int] = field(default_factory=list)  # one column of lists, or columns of single values
    names: list[str] = field(default_factory=list)
    named: bool = False  # whether the file gives those names
    tabular: bool = False  # a table, and not vectors
    categories: set[int] = field(default_factory=set)
    decimals: dict[int, str | None] = field(default_factory=dict)  # each numeric column's decimal mark


def _values(table: RawTable, column: int) -> list[str]:
    """Some cells that are not gaps; of all rows, if the sampled ones have none."""
    cells = table.samples[column]
    gaps = {cell for cell in set(cells) if len(cell) < 12 and is_gap(cell)}
    if found := [cell.strip() for cell in cells if cell not in gaps]:
        return found
    every = (cell_text(cell) or "" for cell in column_of(table.rows, column))
    return [cell.strip() for cell in every if cell and not is_gap(cell)]


def _is_numeral(cell: str) -> bool:
    return is_number(cell) or cell.lower() in TRUTHS or bool(readings(cell) or _ACCOUNTED.fullmatch(cell))


def holds_numbers(table: RawTable, column: int) -> bool:
    """Whether a column is meant as numbers, though a cell may be faulty. "2, 3, 4, more" are categories."""
    cells = _values(table, column)[:500]
    numerals = [cell for cell in cells if _is_numeral(cell)]
    if table.names[column] in table.categorical or 2 * len(numerals) <= len(cells):
        return False
    if len(numerals) == len(cells) or not all(cell.lstrip("-").isdecimal() for cell in numerals):
        return True
    few = len(set(cells)) <= _FEW_CATEGORIES and are_labels(cells)
    return not few and len(cells) - len(numerals) <= max(1, len(cells) / 10)


def holds_categories(table: RawTable, column: int) -> bool:
    """Whether the values recur, unlike names, and are no dates."""
    cells = _values(table, column)
    recur = 0 < 2 * len(set(cells)) <= len(cells) or are_labels(cells)
    return table.names[column] in table.categorical or (recur and not all(map(_DATE.fullmatch, cells)))


def _distinct_wholes(cells: Sequence[str]) -> float:
    """The share of cells that differ, or 0 unless all are whole numbers."""
    whole = cells and all(re.fullmatch(r"-?\d+(\.0+)?", cell) for cell in cells)
    return len(set(cells)) / len(cells) if whole else 0


def is_id(table: RawTable, column: int) -> bool:
    """Whether a column of numbers only tells the rows apart: by its name, or because it counts them."""
    cells, name = filled(table.samples[column]), table.names[column]
    words = name_words(name) or [""]
    if words[-1] in ("id", "idx") or words in (["timestamp"], ["time"]):
        return True
    if not (distinct := _distinct_wholes(cells)):
        return False
    if (
        is_named(name, _BOOKKEEPING)
        or words[0] in ("unnamed", "index")
        or (not name and not column and table.header)
    ):
        return True
    if distinct < _NEARLY_DISTINCT:
        return False
    if (words[-1] in _MAYBE_IDS or words[0] == "id") and (distinct == 1 or len(cells) >= 20):
        return True
    if not name and not column and len(cells) >= 30 and (distinct == 1 or min(map(len, cells)) > 4):
        return True  # Without a header, ids come first.
    start = [cell_text(cell) or "" for cell in column_of(table.rows[:100], column)]
    steps = np.diff([float(cell) for cell in start if cell.strip().removesuffix(".0").isdecimal()])
    return distinct == 1 and ((len(steps) > 2 and bool((steps == 1).all())) or words[-1] in _BOOKKEEPING)


def _restates_label(table: RawTable, column: int, label: int | None) -> bool:
    if not table.has_classes(column):
        return False
    if table.has_word(column, {"label", "target"}) or (label is None and table.has_word(column, {"class"})):
        return True
    if label is None:
        return False
    cells, labels = table.samples[column], table.samples[label]
    paired = len(set(zip(cells, labels, strict=True))) == len(set(cells)) == len(set(labels))
    sure = len(cells) >= 20 and not re.search(r"\d$|^$", table.names[column])
    return paired and (sure or table.has_word(column, {"class"}))


def choose_features(
    table: RawTable,
    free: list[int],
    kept: list[int],
    label: int | None,
    options: Options,
    warnings: list[str],
) -> Features:
    """Every free column but those that a warning names. Those of `kept` are used whatever they hold."""
    left_out: dict[str, list[int]] = defaultdict(list)
    numeric, worded = list[int](), list[int]()
    for column in free:
        numbers = holds_numbers(table, column)
        if column in kept:
            reason = None
        elif not _values(table, column):
            reason = "empty"
        elif is_id(table, column) if numbers else name_words(table.names[column])[-1:] == ["id"]:
            reason = "an id, a time or a row number"
        elif not (numbers or holds_categories(table, column)):
            reason = "names, dates or texts"
        else:
            reason = "a restatement of the label" if _restates_label(table, column, label) else None
        (left_out[reason] if reason else numeric if numbers or not _values(table, column) else worded).append(
            column
        )
    tabular = _is_table(table, numeric, worded, options)
    for reason, columns in left_out.items():
        if columns := [column for column in columns if reason != "empty" or table.names[column]]:
            warnings.append(
                f"left out {table.examples(columns)} as {reason}; to use such a column, give "
                f"{option('keep_column')}"
            )
    if worded and not tabular:
        warnings.append(
            f"only numbers are vectors, and not {table.examples(worded)}; {option('columns_as', 'table')} "
            f"reads categories too, and {option('text_column')} reads texts"
        )
    first = table.samples[0] if 0 in numeric and 0 not in kept else []
    if len(first) >= 30 and _distinct_wholes(first) == 1:
        warnings.append(
            f"{table.examples([0])} is used, though each row has a whole number of its own there; if it "
            "is an "
            f"id, leave it out with {option('drop_column')}"
        )
    columns = sorted(numeric + worded) if tabular else numeric
    return features_of(table, columns, set(worded) if tabular else set(), tabular, options, warnings)


def given_features(table: RawTable, columns: list[int], options: Options, warnings: list[str]) -> Features:
    """The columns that were asked for. Numbers are vectors, unless they are asked for as a table."""
    if options.categories is not None and options.columns:
        worded = [i for i, name in zip(columns, options.columns, strict=True) if name in options.categories]
    else:
        worded = [i for i in columns if not holds_numbers(table, i) and holds_categories(table, i)]
    tabular = options.columns_as == "table" or (bool(worded) and options.columns_as is None)
    if options.columns and options.columns_as is None:
        tabular = _is_table(table, [i for i in columns if i not in worded], worded, options)
    features = features_of(table, columns, set(worded) if tabular else set(), tabular, options, warnings)
    features.names = list(options.columns or features.names)
    return features


def _is_table(table: RawTable, numeric: list[int], worded: list[int], options: Options) -> bool:
    from ibplane._samples import is_embedding

    def has_gaps() -> bool:
        rows = (row for row in table.rows if any(cell_text(cell) for cell in row))
        cells = {cell_text(row[i]) or "" if i < len(row) else "" for row in rows for i in numeric}
        return any(is_gap(cell) for cell in cells if not cell[-1:].isdecimal())

    if options.columns_as is not None:
        return options.columns_as == "table"
    return not is_embedding([table.names[column] for column in numeric], len(worded), has_gaps)


def features_of(
    table: RawTable,
    columns: list[int],
    worded: set[int],
    tabular: bool,
    options: Options,
    warnings: list[str],
) -> Features:
    from ibplane._samples import loosely

    titles = [table.names[column] for column in columns]
    named = all(titles) and len(set(titles)) == len(titles)
    names = (
        titles
        if named
        else [
            n if n and titles.count(n) == 1 else f"column {i + 1}"
            for i, n in zip(columns, titles, strict=True)
        ]
    )
    for column in sorted(worded):
        cells = _values(table, column)[:500]
        spellings = defaultdict(set)
        for cell in set(_values(table, column)):
            spellings[loosely(cell)].add(cell)
        if alike := [sorted(own) for key, own in sorted(spellings.items()) if len(own) > 1 and len(key) > 1]:
            warnings.append(
                f"in {table.title(column)}, {listing(map(repr, alike[0]))} count as different categories; "
                "spell them alike if they are one"
            )
        words = [cell for cell in cells if not _is_numeral(cell)]
        if 0 < 2 * len(words) < len(cells) and options.categories is None:
            warnings.append(
                f"{table.title(column)} is read as categories, since it holds {words[0]!r:.30} among its "
                f"numbers; mend such cells to read numbers, or leave it out with {option('drop_column')}"
            )
    decimals = _decimals(table, [column for column in columns if column not in worded], options, warnings)
    return Features(columns, names, named, tabular, worded, decimals)


def _decimals(
    table: RawTable, columns: list[int], options: Options, warnings: list[str]
) -> dict[int, str | None]:
    """Each column's decimal mark: as given, else as its own cells show, else as the rest of the file does."""
    if options.decimal:
        return dict.fromkeys(columns, options.decimal)
    found = {column: evidence(table.samples[column][: 20_000 // len(columns) + 10]) for column in columns}
    elsewhere = {mark for needed, _ in found.values() for mark in needed}
    usual = {",": ".", ";": ","}.get((table.separator or " ")[0])  # The separator is seldom the decimal mark.
    marks: dict[int, str | None] = {}
    doubts = defaultdict(list)
    for column, (needed, ambiguous) in found.items():
        if needed or ambiguous is None:
            marks[column] = next(iter(needed)) if len(needed) == 1 else None
            continue
        mark = next(iter(elsewhere)) if len(elsewhere) == 1 else usual
        if "." in ambiguous and (elsewhere != {","} or table.separator is None):
            mark = "."  # as every program writes its numbers
        if mark is None:
            raise ValueError(
                f"{table.title(column)} holds {ambiguous!r}, whose comma may mark thousands or "
                "decimals; give "
                f"{option('decimal', 'point')} if it marks thousands, or else {option('decimal', 'comma')}"
            )
        marks[column] = mark
        if mark not in ambiguous or (mark not in elsewhere and (mark == "," or usual == ",")):
            doubts[mark].append((column, ambiguous))
    for mark, cases in doubts.items():
        shown, cell = listing(table.title(column) for column, _ in cases), cases[0][1]
        other = option("decimal", MARKS["," if mark == "." else "."])
        warnings.append(
            f"in {shown}, {cell!r} is read as {readings(cell)[mark]:.12g}; {other} reads it the other way"
        )
    return marks


def fitted_columns(table: RawTable, wanted: Sequence[str], label: int | None) -> list[int] | None:
    """Where the fitted columns are: by name, or in a file without names by position. None if unknown."""
    free = [index for index in range(len(table.names)) if index != label]
    if not any(table.names[index] for index in free) and len(free) == len(wanted):
        return free
    places: dict[str, list[int]] = defaultdict(list)
    alike: dict[str, list[int]] = defaultdict(list)
    for index, name in enumerate(table.names):
        places[name].append(index)
        alike[name_key(name)].append(index)
        if not name or table.names.count(name) > 1:
            places[f"column {index + 1}"].append(index)
    found = [places[name] or (alike[name_key(name)] if name_key(name) else []) for name in wanted]
    if absent := [name for name, own in zip(wanted, found, strict=True) if not own]:
        if not any(table.names[index] for index in free):
            return None
        raise ValueError(
            f"there is no column {listing(map(repr, absent))}; give the columns that were fitted, by "
            "the same "
            f"names (this file has {listing(map(repr, table.names))})"
        )
    return [
        table.only(own, f"one named {name!r}", "each its own name")
        for name, own in zip(wanted, found, strict=True)
    ]
