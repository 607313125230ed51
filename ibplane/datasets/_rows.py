"""Turn tables into the parts of a corpus, and account for each row that is no sample."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ibplane._samples import (
    CellError,
    Cells,
    ColumnType,
    DataTable,
    Texts,
    Vectors,
    array_cells,
    compact,
    is_ambiguous,
    number,
    recur,
)
from ibplane.datasets._clues import split_name
from ibplane.datasets._corpus import Corpus, LeftOut
from ibplane.datasets._formats import indexed_columns
from ibplane.datasets._limits import BYTES, check_lengths, check_limit, check_width
from ibplane.datasets._options import Options
from ibplane.datasets._roles import Roles, assign, notes
from ibplane.datasets._table import Log, NoLabelsError, Table, titles
from ibplane.datasets._totals import totals
from ibplane.datasets._words import about, option


class Rows:
    """One call of the reader. The roles are assigned in its first table, and hold for all later ones."""

    roles: Roles

    def __init__(self, options: Options) -> None:
        self.options, self.log = options, Log()
        self._names: list[str] = []  # of the first table's columns
        self._first_index = options.schema.first_index
        self._count = 0  # of the data rows so far

    def parts(self, tables: Iterable[Table]) -> Iterator[Corpus]:
        """A corpus for each table, with its labels as they are written, or "" where there are none."""
        name, unlabelled = None, set()
        for table, following in pairwise(chain(tables, [Table(numbers=[])])):
            name, starts, ends = table.name, table.name != name, following.name != table.name or not following
            for sentence, numbers in table.findings.items():
                self.log.tally(sentence, f"{name}, {table.unit} {numbers[0]}", len(numbers))
            try:
                if table and name not in unlabelled:
                    with about(name):
                        part = self._part(self._prepared(table), starts, ends)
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
            first = table.take(_others(table, reasons)) or table
            self.roles, self._names = assign(first, options), table.names
            self.log.notes[:0] = notes(first, self.roles, options)
        if options.labelled:
            reasons = dict.fromkeys(self._unlabelled_rows(table, starts and ends), "no label") | reasons
        kept = _others(table, reasons)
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
        if not found or (
            self._count
            and not first.name
            and found[0].kind == "id"
            and len(table) > 4
            and recur(first.counts)
        ):
            raise NoLabelsError(
                f"there is no column {first.title!r} of labels among {titles(table.columns, 8)}"
            )
        texts, codes = found[0].coded
        rows = np.flatnonzero(np.array([not text.strip() for text in texts])[codes]).tolist()
        if whole and table.split and len(rows) == len(table):
            raise NoLabelsError("no row has a label; fill the labels in")
        return rows

    def _fields(self, table: Table) -> dict[str, Any]:
        empty = Cells("", [""] * len(table))  # A test file may lack the groups or the times.
        own = {role: (table.named(cells.title) or [empty])[0] for role, cells in self.roles.others.items()}
        label, fields = own.get("label", empty), _samples(table, self.roles, self.options)
        fields["labels"] = label.texts
        if label.name == self.options.positive:  # Its column only says whether a row has that label.
            fields["labels"] = [
                label.name if number(text) == 1 else "[]" if number(text) == 0 else text
                for text in label.texts
            ]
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
            fields["times"] = _times(own["time"], self.roles.others["time"])
        return fields


def _others(table: Table, rows: Iterable[int]) -> list[int]:
    return np.delete(np.arange(len(table)), list(rows)).tolist()


def _samples(table: Table, roles: Roles, options: Options) -> dict[str, Any]:
    """The fields of a corpus that hold the samples."""
    whole: Any = table.samples
    schema = roles.schema
    if isinstance(whole, Texts):
        return {"texts": list(whole), "vectors": whole.vectors and whole.vectors.values}
    if whole and not isinstance(whole, Vectors):
        return {"texts": [], "other": whole}
    parts = [table.find(title, "text_column").texts for title in schema.texts]
    check_limit(BYTES, sum(sum(map(len, part)) for part in parts))
    texts = parts[0] if len(parts) == 1 else [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]
    check_lengths(texts, table.place)
    try:
        read = [
            own.read(table.find(cells.title, "drop_column"))._replace(name=title)
            for cells, (title, own) in zip(roles.features, schema.types.items(), strict=True)
            if own
        ]
    except CellError as error:
        remedy = (
            f"give {option('decimal')}"
            if is_ambiguous(error.text)
            else f"mend it, or give {option('drop_column')}"
        )
        raise ValueError(f"{error.sentence.replace('{place}', table.place(error.row))}; {remedy}") from None
    if schema.tabular:
        return {"texts": [], "other": DataTable.from_columns(read)}
    if read:
        vectors = (
            read[0].values
            if read[0].values.ndim > 1
            else compact(np.column_stack([one.values for one in read]))
        )
    elif whole and not options.vector_column:
        vectors = whole.values
        check_width(whole.dimensions)
    else:
        return {"texts": texts}
    with np.errstate(invalid="ignore"):  # A sum is finite only if its terms are, and needs little memory.
        for row in np.flatnonzero(~np.isfinite(vectors.sum(axis=1, dtype=np.float64))):
            raise ValueError(
                f"the vector of {table.place(row)} has a missing or infinite number; fill it in, or give "
                f"{option('columns_as', 'table')}, which reads missing values"
            )
    return {"texts": texts, "vectors": vectors}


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


def _times(cells: Cells, first: Cells) -> list[float]:
    """`first` is the same column in the first table, which shows how dates are written."""
    own = ColumnType.of(first)
    if own.kind not in ("number", "date"):
        raise ValueError(f"{titles([first])} holds no dates or numbers; give another {option('time_column')}")
    values = cells.numbers() if own.kind == "number" else cells.dates(own.day_first)
    return np.where(np.isinf(values), np.nan, values).tolist()
