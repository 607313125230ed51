"""Files that stand side by side: samples in one or two, and a label for each of their rows in another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ibplane.datasets._clues import are_numbers, are_prose, is_column_name, name_key
from ibplane.datasets._formats import is_binary_table, read_tables
from ibplane.datasets._label_column import NoLabelsError
from ibplane.datasets._layouts._opener import Opener, Parts, about, begun
from ibplane.datasets._layouts._pairs import Pair
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, Row, cell_text, column_of
from ibplane.datasets._tree import TABLES, Entry
from ibplane.datasets._words import counted, option


class UnpairedError(NoLabelsError):
    """Files that were named as a pair are none."""


def read_pair_or(opener: Opener, pair: Pair, otherwise: Callable[[], Parts]) -> Parts:
    """Files named as a pair may be none: labels.txt often only lists the classes."""
    try:
        parts = begun(read_pair(opener, pair))[1]
    except UnpairedError as error:
        try:
            parts = begun(otherwise())[1]
        except ValueError:
            raise error from None
    yield from parts


def read_pair(opener: Opener, pair: Pair) -> Parts:
    given = opener.options
    samples = {place: _whole_table(opener, place, content, given) for place, content in pair.samples.items()}
    labels = _whole_table(
        opener, *pair.labels, Options(encoding=given.encoding, label_column=given.label_column)
    )
    table = _side_by_side(samples, pair.labels[0], labels, pair.mapping, given)
    with about(name := next(iter(samples))):
        yield from opener.documents.of(name, iter([table]))


def _whole_table(opener: Opener, place: str, content: Entry, options: Options) -> RawTable:
    """A file that is not named as a table has a cell a line, unless its lines are rows of numbers."""
    file = opener.file(place, content)
    if not (options.format or file.suffix in TABLES or is_binary_table(file)):
        columns = opener.glance(place, content).samples
        numeric = sum(map(are_numbers, columns)) > max(1, len(columns) / 2)
        options = replace(options, format=None if numeric else "lines")
    with about(place):
        pieces = list(read_tables(file, replace(options, labelled=False, streamed=False)))
    rows = [row for piece in pieces for row in piece.rows]
    numbers = [number for piece in pieces for number in piece.numbers]
    matrices = [piece.vectors for piece in pieces if piece.vectors is not None]
    vectors = np.concatenate(matrices) if len(matrices) > 1 else pieces[0].vectors
    return replace(pieces[0], names=pieces[-1].names, rows=rows, numbers=numbers, vectors=vectors)


def _side_by_side(
    samples: dict[str, RawTable], name: str, labels: RawTable, mapping: dict[str, str], options: Options
) -> RawTable:
    """One table of the columns of all. That their rows agree in number proves that they are a pair."""
    if labels.vectors is not None:  # a column of shape (n, 1), or one-hot rows
        labels = replace(labels, names=[""], rows=[(row,) for row in labels.vectors], vectors=None)
    if len(labels.names) == 2 and labels.rows and not (labels.header or labels.rows[0])[0]:
        # R and pandas write a lone column after the rows' names, and give those no name.
        own = slice(labels.header is None, None)
        rows: list[Row] = [(cell,) for cell in column_of(labels.rows[own], 1)]
        labels = replace(labels, names=[""], rows=rows, numbers=labels.numbers[own], header=[""])
    tables = {name: labels} | samples
    count = min(len(table.rows) for table in tables.values())
    for place, table in tables.items():
        _trim(table, count, options, table is labels)
        if len(table.rows) != count:
            sizes = ", ".join(f"{key} has {counted(len(one.rows), 'row')}" for key, one in tables.items())
            raise UnpairedError(f"{sizes}; give a label for each sample, in the same order")
        if len(table.names) == 1 and (table is labels or not table.names[0]):
            table.names = ["label" if table is labels else "text"]
        table.notes = [f"{place}: {', '.join(table.notes)}"]
    stated = {key: value for table in tables.values() for key, value in table.stated.items()}
    if len(labels.names) == 1:
        stated["label_column"] = "label"
        cells = [cell_text(cell) or "" for cell in column_of(labels.rows[:300], 0)]
        if len(set(cells)) > 0.9 * len(cells) > 2 and are_prose(cells):
            raise UnpairedError(
                f"{name} holds prose ({cells[0][:40]!r}), not labels; give the file of {option('labels')}"
            )
        if mapping:
            labels.rows = [
                (mapping.get((cell_text(cell) or "").strip(), cell),) for cell in column_of(labels.rows, 0)
            ]
    # The table of texts comes last, so that its rows may still be too long.
    last = next((table for table in samples.values() if table.names), labels)
    if last.header and last is not labels and not last.names[0] and any(last.names):
        last.names = ["row", *last.names[1:]]  # It is about to lose its place as the first column.
    joined = replace(last, stated=stated, header=None, lines={}, notes=[], warnings=[])
    for table in tables.values():
        joined.notes += table.notes
        joined.warnings += table.warnings
        joined.vectors = joined.vectors if table.vectors is None else table.vectors
        if table is not last:
            joined = _with_columns(joined, table, name)
    return joined


def _trim(table: RawTable, count: int, options: Options, are_labels: bool) -> None:
    """Drop final empty lines and a one-word header, where they make a file longer than its partner."""
    if len(table.names) != 1 or table.vectors is not None:
        return
    cells = [cell_text(cell) for cell in column_of(table.rows, 0)]
    end = len(cells)
    while end > count and cells[end - 1] == "":
        end -= 1
    first = cells[0] if cells and end == count + 1 and table.header is None else None
    # pandas names a lone column 0, and a name is no label of a later row.
    own_name = are_labels and (first not in cells[1:] or (first == "0" and table.separator is not None))
    start = int(bool(first) and (own_name or is_column_name(str(first), options)))
    table.notes += ["with a header"] * start
    table.rows, table.numbers = table.rows[start:end], table.numbers[start:end]


def _with_columns(table: RawTable, other: RawTable, name: str) -> RawTable:
    """The table after the other's columns. A column that both have, such as an id, must agree."""
    keys = list(map(name_key, table.names))
    own = []
    for column, key in enumerate(map(name_key, other.names)):
        if not key or key not in keys:
            own.append(column)
            continue
        here, there = (
            list(map(cell_text, column_of(t.rows, i))) for t, i in ((table, keys.index(key)), (other, column))
        )
        if here != there:
            row = next(row for row, (a, b) in enumerate(zip(here, there, strict=True)) if a != b)
            raise ValueError(
                f"{other.title(column)} is {here[row]!r} in {table.place(row)} but {there[row]!r} in {name}; "
                "put both files in the same order, or rename the column"
            )
    added = zip(*(column_of(other.rows, column) for column in own), strict=True)
    rows: list[Row] = (
        [(*cells, *row) for cells, row in zip(added, table.rows, strict=True)] if own else table.rows
    )
    return replace(table, names=[*(other.names[column] for column in own), *table.names], rows=rows)
