"""Turn tables into the parts of a corpus, and account for each row that is no sample."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ibplane._samples import (
    Cells,
    Vectors,
    array_cells,
    number,
    reads_as_table,
    recur,
)
from ibplane.datasets._clues import split_name
from ibplane.datasets._corpus import Corpus, LeftOut
from ibplane.datasets._formats import indexed_columns
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._roles import Roles, assign, notes, row_times
from ibplane.datasets._sample_fields import sample_fields
from ibplane.datasets._table import Log, NoLabelsError, Table, titles
from ibplane.datasets._totals import totals
from ibplane.datasets._words import about, option

_FEWEST_IDS = 4  # The labels of so few rows can all differ, as ids do.


class Rows:
    """One call of the reader. The roles are assigned in its first table, and hold for all later ones."""

    roles: Roles

    def __init__(self, options: Options) -> None:
        self.options, self.log = options, Log()
        self._names: list[str] = []  # of the first table's columns
        self._first_index = options.schema.first_index
        self._count = 0  # of the data rows so far
        self.pieces = 0  # the tables so far

    def parts(self, tables: Iterable[Table]) -> Iterator[Corpus]:
        """A corpus for each table, with its labels as they are written, or "" where there are none."""
        name, unlabelled = None, set()
        for table, following in pairwise(chain(tables, [Table(numbers=[])])):
            starts, ends = table.name != name, following.name != table.name or not following
            name = table.name
            for sentence, numbers in table.findings.items():
                self.log.tally(sentence, f"{name}, {table.unit} {numbers[0]}", len(numbers))
            try:
                if table and name not in unlabelled:
                    with about(name):
                        part = self._part(self._prepared(table), starts, ends)
                    self.pieces += 1
                    yield part
            except NoLabelsError:
                if table.split is None or not self._count:
                    raise
                unlabelled.add(name)
                self.log.notes.append(f"{name} is not read, since it has no labels")
        if not self._count:
            raise ValueError(f"{name}: there are no rows of data; check that this is the right file")

    def _prepared(self, table: Table) -> Table:
        """The table with the first one's names, and with its matrix as columns if it is to be a table."""
        options = self.options
        if table.indexed:
            table.samples, self._first_index = indexed_columns(table, self._first_index, options, self.log)
        is_undecided = options.labelled and options.columns_as is None and not self._count
        if is_undecided and isinstance(table.samples, Vectors) and reads_as_table(table.samples.values):
            options = replace(options, columns_as="table")
        if isinstance(table.samples, Vectors) and (options.columns_as == "table" or options.schema.tabular):
            self.options = replace(options, keep_column=("column *",))
            return replace(table, columns=[*array_cells(table.samples.values), *table.columns], samples=None)
        if any(self._names) and table.names == [""] * len(self._names):
            return replace(
                table, columns=list(map(Cells, self._names, (own.values for own in table.columns)))
            )
        return table

    def _part(self, table: Table, starts: bool, ends: bool) -> Corpus:
        """`starts` and `ends` say whether the table is the first and the last piece of its file."""
        options, reasons = self.options, {}
        if options.labelled:
            reasons = table.reasons | dict.fromkeys(totals(table, starts, ends), "a total")
        if not self._count:
            first = table.take(_rows_except(table, reasons)) or table
            self.roles, self._names = assign(first, options), table.names
            self.log.notes[:0] = notes(first, self.roles, options)
        if options.labelled:
            reasons = dict.fromkeys(self._unlabelled_rows(table, starts and ends), "no label") | reasons
        kept = _rows_except(table, reasons)
        left_out = [
            LeftOut(f"{table.name or 'X'}, {table.place(row)}", reasons[row]) for row in sorted(reasons)
        ]
        start, self._count = self._count, self._count + len(table)
        if not options.streamed:
            check_limit("rows", self._count)
        return Corpus(
            name=table.name,
            **self._fields(table.take(kept)) if kept else {"texts": [], "labels": []},
            schema=replace(self.roles.schema, first_index=self._first_index),
            left_out=self.log.leaving_out(left_out),
            positions=[start + row for row in kept] if start else kept,
            source_rows=self._count,
        )

    def _unlabelled_rows(self, table: Table, whole: bool) -> list[int]:
        """Raises if a later file has no labels. Without a header, it may have ids in their place."""
        first = self.roles.others["label"]
        found = table.named(first.title)
        later_and_unnamed = self._count and not first.name and len(table) > _FEWEST_IDS
        if not found or (later_and_unnamed and found[0].kind == "id" and recur(first.counts)):
            raise NoLabelsError(
                f"there is no column {first.title!r} of labels among {titles(table.columns, 8)}"
            )
        texts, codes = found[0].coded
        rows = np.flatnonzero(np.array([not text.strip() for text in texts])[codes]).tolist()
        if whole and table.split and len(rows) == len(table):
            raise NoLabelsError("no row has a label; fill the labels in")
        return [] if self._blank_is_a_class() else rows

    def _blank_is_a_class(self) -> bool:
        """Whether the labels only tick the positive rows, as with an x."""
        if self.options.positive is None or "label" not in self.roles.others:
            return False
        ticks = {text.strip().lower() for text in self.roles.others["label"].counts}
        return ticks == {self.options.positive.lower()}

    def _fields(self, table: Table) -> dict[str, Any]:
        empty = Cells("", [""] * len(table))  # A test file may lack the groups or the times.
        own = {role: (table.named(cells.title) or [empty])[0] for role, cells in self.roles.others.items()}
        label, fields = own.get("label", empty), sample_fields(table, self.roles, self.options)
        fields["labels"] = label.texts
        if label.name == self.options.positive:  # Its column only says whether a row has that label.
            lists: dict[float | None, str] = {0: "[]", 1: label.name}
            fields["labels"] = [lists.get(number(text), text) for text in label.texts]
        elif self._blank_is_a_class():
            spelt = {"": "[]", str(self.options.positive).lower(): self.options.positive}
            fields["labels"] = [spelt.get(text.strip().lower(), text) for text in label.texts]
        if table.split and self.options.split_column != "none":
            fields["split"] = [table.split] * len(table)
        elif own.get("split", empty) is not empty:
            fields["split"] = _split(table, own["split"])
        if "group" in own:  # A row that names no group is a group of its own.
            named = own["group"].counts
            fields["groups"] = [
                text.strip() if text in named else f"{table.name}, {table.place(row)}"
                for row, text in enumerate(own["group"].texts)
            ]
        if "time" in own:
            fields["times"] = row_times(table.columns, own["time"], self.roles.others["time"]).tolist()
        return fields


def _rows_except(table: Table, rows: Iterable[int]) -> list[int]:
    return np.delete(np.arange(len(table)), list(rows)).tolist()


def _split(table: Table, cells: Cells) -> list[Any]:
    names = {text: split_name(text) for text in set(cells.texts)}
    split = list(map(names.get, cells.texts))
    if None in split:
        row = split.index(None)
        raise ValueError(
            f"{titles([cells])} is {cells.texts[row]!r:.40} in {table.place(row)}; write train, dev or test, "
            f"or give {option('split_column', 'none')}"
        )
    return split
