"""Turn tables into the parts of a corpus, and account for each row that is no sample."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ibplane._samples import (
    CellError,
    Cells,
    DataTable,
    Texts,
    Vectors,
    array_cells,
    cell_text,
    compact,
    dates,
    decimal_marks,
    number,
    recur,
)
from ibplane.datasets._clues import split_name
from ibplane.datasets._corpus import Corpus, LeftOut
from ibplane.datasets._formats import indexed_columns
from ibplane.datasets._limits import BYTES, check_lengths, check_limit, check_width
from ibplane.datasets._options import Options, Schema
from ibplane.datasets._roles import Roles, assign
from ibplane.datasets._table import Log, NoLabelsError, Table, titles
from ibplane.datasets._words import about, option

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sums?|summe|gesamt|somme|totale|average|mean|итого|合计|合計):?", re.I
)
_FEWEST_SUMMED = 4  # rows; the last of fewer may be their sum by chance


class Rows:
    """One call of the reader. The roles are assigned in its first table, and hold for all later ones."""

    roles: Roles

    def __init__(self, options: Options) -> None:
        self.options, self.log, self.source = options, Log(), ""
        self._names: list[str] | None = None  # of the first table's columns
        self._labels: set[str] = set()  # some of the first table's
        self._first_index = options.schema.first_index
        self._count = 0  # of the data rows so far

    def parts(self, tables: Iterable[Table]) -> Iterator[Corpus]:
        """A corpus for each table, with its labels as they are written, or "" where none are wanted."""
        name, unlabelled = "", set()
        for table, following in pairwise(chain(tables, [None])):
            assert table is not None
            name, first_piece = table.name, table.name != name or not self._count
            for sentence, numbers in table.findings.items():
                self.log.tally(sentence, f"{name}, {table.unit} {numbers[0]}", len(numbers))
            if not len(table) or name in unlabelled:
                continue
            try:
                with about(name):
                    ends_file = following is None or following.name != name or not len(following)
                    part = self._part(table, first_piece, ends_file)
            except NoLabelsError:
                if table.split is None or not self._count:
                    raise
                unlabelled.add(name)
                self.log.notes.append(f"{name} is not read, since it has no labels")
            else:
                yield part
        if not self._count:
            with about(name):
                raise ValueError("there are no rows of data; check that this is the right file")

    def _part(self, table: Table, first_piece: bool, ends_file: bool) -> Corpus:
        options, table = self.options, self._prepared(table)
        reasons: dict[int, str] = {}
        if options.labelled and not options.every_row:
            reasons = table.reasons | dict.fromkeys(
                _totals(table, first_piece) if ends_file else (), "a total"
            )
        if self._names is None:
            self._assign(
                table.take([row for row in range(len(table)) if row not in reasons])
                if 0 < len(reasons) < len(table)
                else table
            )
        if options.labelled and not options.every_row:
            reasons = dict.fromkeys(self._unlabelled_rows(table, first_piece), "no label") | reasons
            if len(reasons) == len(table) and table.split and first_piece and ends_file:
                raise NoLabelsError("no row has a label; fill the labels in")
        kept = (
            [row for row in range(len(table)) if row not in reasons] if reasons else list(range(len(table)))
        )
        left_out = [
            LeftOut(", ".join(filter(None, [table.name, table.place(row)])), reasons[row])
            for row in sorted(reasons)
        ]
        for place, reason in left_out:
            self.log.tally(f"left out {{}} with {reason}", place)
        start, self._count = self._count, self._count + len(table)
        if not options.streamed:
            check_limit("rows", self._count)
        return Corpus(
            name=table.name,
            **self._fields(table.take(kept)) if kept else {"texts": [], "labels": []},
            schema=self.roles.schema,
            left_out=left_out,
            positions=[start + row for row in kept] if start else kept,
            source_rows=self._count,
        )

    def _prepared(self, table: Table) -> Table:
        """The table with the first one's names, and with its matrix as columns if it is to be a table."""
        options = self.options
        if table.indexed:
            table.samples, self._first_index = indexed_columns(table, self._first_index, options, self.log)
        if isinstance(table.samples, Vectors) and (options.columns_as == "table" or options.schema.tabular):
            table = replace(table, columns=[*array_cells(table.samples.values), *table.columns], samples=None)
            self.options = replace(options, keep_columns=("column *",))
        if self._names and len(self._names) == len(table.columns) and not any(table.names):
            columns = [
                Cells(name, cells.values) for name, cells in zip(self._names, table.columns, strict=True)
            ]
            table = replace(table, columns=columns)
        return table

    def _assign(self, table: Table) -> None:
        roles, self._names = assign(table, self.options), table.names
        self.roles = replace(roles, schema=replace(roles.schema, first_index=self._first_index))
        layout = f"{table.name} ({', '.join(table.notes)})" if table.notes else table.name
        self.log.notes[:0] = [": ".join(filter(None, [layout, roles.notes[0]])), *roles.notes[1:]]

    def _unlabelled_rows(self, table: Table, first_piece: bool) -> list[int]:
        """Raises if a later file has no labels. Without a header, it may have ids in their place."""
        title = self.roles.others["label"]
        if not table.named(title):
            raise NoLabelsError(
                f"there is no column {title!r} among {titles(table.columns, 8)}; add the labels"
            )
        cells = table.named(title)[0]
        if first_piece and not cells.name:
            known = sum(label in self._labels for label in cells.sample)
            if self._labels and 2 * known < len(cells.sample) == len(set(cells.sample)) > 4:
                raise NoLabelsError(f"{title} holds no labels, as it does in the first file; add them")
            self._labels = self._labels or (set(cells.counts) if recur(cells.counts) else set())
        blank = {text for text in set(cells.texts) if not text.strip(" \t\r\n\xa0\u200b\ufeff")}
        return [row for row, text in enumerate(cells.texts) if text in blank] if blank else []

    def _fields(self, table: Table) -> dict[str, Any]:
        by_title = {cells.title: cells for cells in table.columns}

        def column(title: str) -> Cells:
            return by_title.get(title) or table.find(title, "drop_column")

        own = {role: found[0] for role, title in self.roles.others.items() if (found := table.named(title))}
        labels = own["label"].texts if own else [""] * len(table)
        if self.roles.ticked:
            labels = [own["label"].name if number(label) else "[]" for label in labels]
        split = [table.split] * len(table) if table.split and self.options.split_column != "none" else None
        fields = {
            "labels": labels,
            "split": split or (_split(table, own["split"]) if "split" in own else None),
        }
        empty = Cells("", [""] * len(table))  # A test file may lack the groups or the times.
        if "group" in self.roles.others:
            fields["groups"] = _groups(table, own.get("group", empty))
        if "time" in self.roles.others:
            fields["times"] = _times(own.get("time", empty), self.roles.day_first)
        return fields | _samples(table, column, self.roles.schema, self.options)


def _samples(
    table: Table, column: Callable[[str], Cells], schema: Schema, options: Options
) -> dict[str, Any]:
    """The fields of a corpus that hold the samples."""
    whole = table.samples
    if whole is not None and not isinstance(whole, Vectors):
        return (
            {"texts": list(whole), "vectors": whole.vectors and whole.vectors.values}
            if isinstance(whole, Texts)
            else {"texts": [], "other": whole}
        )
    texts = _texts(table, list(map(column, schema.texts)))
    try:
        read = [own.read(column(title))._replace(name=title) for title, own in schema.types.items() if own]
    except CellError as error:
        remedy = (
            f"name the decimal mark with {option('decimal')}"
            if error.two_readings
            else f"mend it, or leave the column out with {option('drop_column')}"
        )
        raise ValueError(
            f"{error.start} in {table.place(error.row)}, which {error.fault}; {remedy}"
        ) from None
    if schema.tabular:
        return {"texts": [], "other": DataTable.from_columns(read)}
    if read:
        vectors = (
            read[0].values
            if read[0].values.ndim > 1
            else compact(np.column_stack([one.values for one in read]))
        )
    elif whole is None or options.vector_columns:
        return {"texts": texts}
    else:
        vectors = whole.values
        check_width(whole.dimensions)
    with np.errstate(invalid="ignore"):  # A sum is finite only if its terms are, and needs little memory.
        faulty = ~np.isfinite(np.ravel(vectors.sum(axis=1, dtype=np.float64)))
    if faulty.any():
        raise ValueError(
            f"the vector of {table.place(int(faulty.argmax()))} has a missing or infinite number; "
            f"fill it in, or give {option('columns_as', 'table')}, which reads missing values"
        )
    return {"texts": texts, "vectors": vectors}


def _texts(table: Table, columns: list[Cells]) -> list[str]:
    for cells in columns:
        if isinstance(cells.values[0], list | dict | np.ndarray) and len(cells.values[0]) > 1:
            raise ValueError(
                f"{titles([cells])} holds several values in {table.place(0)}; give each row one text"
            )
    parts = [cells.texts for cells in columns]
    check_limit(BYTES, sum(sum(map(len, part)) for part in parts))
    texts = parts[0] if len(parts) == 1 else [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]
    check_lengths(texts, table.place)
    return texts


def _split(table: Table, cells: Cells) -> list[str]:
    names = {text: split_name(text) or "" for text in dict.fromkeys(cells.texts)}
    for text in [text for text, name in names.items() if not name]:
        raise ValueError(
            f"{titles([cells])} is {text[:40]!r} in {table.place(cells.texts.index(text))}; "
            f"write train, dev or test, or give {option('split_column', 'none')}"
        )
    return list(map(names.__getitem__, cells.texts))


def _groups(table: Table, cells: Cells) -> list[str]:
    """A row that names no group is a group of its own. `with_target` merges the spellings of one."""
    names = {text: text.strip() for text in cells.counts}
    return [names.get(text) or f"{table.name}, {table.place(row)}" for row, text in enumerate(cells.texts)]


def _times(cells: Cells, day_first: bool) -> list[float]:
    values = (
        cells.numbers() if all(number(text) is not None for text in cells.sample) else dates(cells, day_first)
    )
    if cells.sample and not np.isfinite(values).any():
        raise ValueError(f"{titles([cells])} holds no dates or numbers; give another {option('time_column')}")
    return np.where(np.isinf(values), np.nan, values).tolist()


def _totals(table: Table, whole: bool) -> list[int]:
    """The last rows, if they sum up the others. Unless the table is `whole`, they sum up more than it."""
    row = len(table) - 1
    while row >= _FEWEST_SUMMED and _is_total(table, row, whole):
        row -= 1
    return list(range(row + 1, len(table)))


def _is_total(table: Table, row: int, whole: bool) -> bool:
    """Whether a row has only numbers beside a word such as "Total", or most of its numbers are sums."""
    cells = {
        own: cell_text(own.values[row]).strip() for own in table.columns if np.ndim(own.values[row]) == 0
    }
    numeric = [own for own, text in cells.items() if text and number(text) is not None]
    words = {own: text for own, text in cells.items() if text and number(text) is None}
    if (
        numeric
        and len(words) == 1
        and all(_TOTAL.fullmatch(text) and own.counts[text] == 1 for own, text in words.items())
    ):
        return True
    sums = 0
    for own, mark in zip(numeric, decimal_marks(numeric, table.decimal), strict=True):
        values = np.nan_to_num(own.numbers(mark or ".")[: row + 1], posinf=0)
        total, last = values[:-1].sum(), values[-1]
        equal = (
            abs(last - total) <= 1e-3 * abs(total)
            if whole
            else abs(last) > abs(total) > 10 * np.abs(values[:-1]).max()
        )
        # Small whole numbers, such as labels of -1 and 1, can equal their sum by chance.
        sums += (
            equal
            and np.count_nonzero(values[:-1]) >= _FEWEST_SUMMED
            and (last % 1 > 0 or abs(last) > np.abs(values[:-1]).max())
        )
    return sums > 0 and 2 * sums >= len(numeric)
