"""Find the table in a grid of cells: titles above it, its header, its width and its empty rows."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ibplane._samples import TEXT_NAMES, ends_with, name_key
from ibplane.datasets._clues import are_labels, are_numbers, filled, is_column_name, is_number
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import counted

TOP_ROWS = 30  # the header is among them
_SAMPLED_ROWS, _SAMPLED_CELLS = 3_000, 30_000
_LEFT_COLUMNS = 200  # those that are searched for labels

Row = Sequence[str]

is_fence = re.compile(r"\s*(`{3,}|~{3,}) *\w*\s*").fullmatch  # of a code block in Markdown


def column_of(rows: Iterable[Row], index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for row in rows]


def _extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    size = len(row)
    while size and not row[size - 1].strip():
        size -= 1
    return size


class Grid:
    """Makes a table of each piece of a grid. The first filled piece shows the layout of all."""

    def __init__(self, options: Options, unit: str, form: str, separator: str | None = None) -> None:
        self._options, self._unit, self._separator = options, unit, separator
        self._notes = [form]
        self._names: list[str] = []
        self._waiting: list[int] = []  # the numbers of the empty rows at the end so far
        self._in_fence: bool | None = None  # None if the table has no fence

    def table(self, rows: Sequence[Row], numbers: Sequence[int]) -> Table:
        numbered = self._unfenced(rows, numbers)
        start = 0 if self._names else self._find_header(numbered[0])
        rows, numbers = self._data_rows(numbered[0][start:], numbered[1][start:])
        findings, reasons = self._mend(rows, numbers)
        decimal = {",": ".", ";": ",", None: ".", " ": "."}.get(self._separator)
        return Table.of_rows(
            self._names,
            rows,
            numbers=numbers,
            unit=self._unit,
            notes=self._notes,
            findings=findings,
            reasons=reasons,
            decimal=decimal,
        )

    def _unfenced(self, rows: Sequence[Row], numbers: Sequence[int]) -> tuple[Sequence[Row], Sequence[int]]:
        """Only the rows inside the fence, if there is one. In one column, the fence must come first."""
        if not self._names:
            top = [row for row in rows[:TOP_ROWS] if _extent(row)]
            top = top if any(len(row) > 1 for row in top) else top[:1]
            self._in_fence = False if any(len(row) == 1 and is_fence(row[0]) for row in top) else None
        if self._in_fence is None:
            return rows, numbers
        kept = []
        for index, row in enumerate(rows):
            if len(row) == 1 and is_fence(row[0]):
                self._in_fence = not self._in_fence
            elif self._in_fence:
                kept.append(index)
        self._notes[1:2] = ["only what is inside its fence"]
        return [rows[index] for index in kept], [numbers[index] for index in kept]

    def _find_header(self, rows: Sequence[Row]) -> int:
        """Name the columns, and give the index of the first data row."""
        options, kept = self._options, [index for index, row in enumerate(rows) if any(map(str.strip, row))]
        if not kept:
            return len(rows)
        top, later = [rows[index] for index in kept[:TOP_ROWS]], kept[TOP_ROWS:]
        size = min(len(later), _SAMPLED_ROWS, max(100, _SAMPLED_CELLS // len(top[-1])))
        rest = [rows[index] for index in random.Random(0).sample(later, size)]
        if options.header is not False and _lacks_first_name(top[0], top[1:] + rest):
            top[0], start, has_header = ("", *top[0]), 0, True
        else:
            start, has_header = _find_start(top, rest, options)
        if not has_header and top[start][0].strip():  # A title would start in the first column too.
            start = next((index for index in range(start) if not top[index][0].strip()), start)
        self._notes += [f"{counted(start, 'title row')} skipped"] if start else []
        self._notes += [] if has_header else ["no header"]
        self._names = self._named(top[start] if has_header else None, top[start + has_header :] + rest)
        lone_column = len(self._names) == 1 and not (has_header or start or options.labelled)
        return 0 if lone_column else kept[start] + has_header

    def _named(self, header: Row | None, rows: list[Row]) -> list[str]:
        """One name for each column. Cells beyond them are the overflow of unquoted separators."""
        extents = Counter(map(_extent, rows))
        usual, count = extents.most_common(1)[0] if rows else (0, 0)
        if self._separator is None or (header is None and len(set(map(len, rows))) == 1):
            width = max(extents, default=0)
        elif header is not None:
            width = min(usual, len(header))
        else:
            width = (
                usual
                if count >= 0.8 * len(rows)
                else min((len(row) for row in rows if len(row) > 1), default=1)
            )
        names = [name.strip() for name in header[: _extent(header)]] if header else []
        return names + [""] * (width - len(names))

    def _data_rows(self, rows: Sequence[Row], numbers: Sequence[int]) -> tuple[list[Row], list[int]]:
        """Rows to predict or encode must keep their places.

        There, an empty row stays if it is a lone column's, or if it has cells, as ",,," does, and a filled
        row follows it.
        """
        own_rows: list[Row] = []
        own_numbers: list[int] = []
        keeps_places = not (self._options.labelled or self._options.numbers)
        for row, number in zip(rows, numbers, strict=True):
            if any(map(str.strip, row)) or (len(self._names) == 1 and keeps_places):
                if self._waiting:
                    own_rows += [("",) * len(self._names)] * len(self._waiting)
                    own_numbers += self._waiting
                    self._waiting = []
                own_rows.append(row)
                own_numbers.append(number)
            elif keeps_places and (len(row) > 1 or self._unit != "line"):
                self._waiting.append(number)
        return own_rows, own_numbers

    def _mend(self, rows: list[Row], numbers: list[int]) -> tuple[dict[str, list[int]], dict[int, str]]:
        """Give every row the table's width, in place. Returns a table's `findings` and `reasons`."""
        width, findings, reasons = len(self._names), {}, {}
        uneven = [
            index
            for index, row in enumerate(rows)
            if len(row) != width and (len(row) < width or _extent(row) > width)
        ]
        text, last_values = self._spilling_column(rows) if uneven else (None, set())
        for index in uneven:
            row, found = rows[index][: max(_extent(rows[index]), width)], None
            if len(row) < width and not (self._separator == " " or self._options.numbers):
                rows[index] = (*row, *[""] * (width - len(row)))
                if self._separator and len(row) == 1 < width and (self._options.labelled):
                    reasons[index] = "too few cells"
                elif self._separator and row and text != len(row):
                    found = (
                        "there are too few cells in {}; check them, since their last columns count as missing"
                    )
            elif text is not None and (
                text == width - 1
                or (
                    (row[-1].strip() in last_values or width == 2)
                    and row[width - 1].strip() not in last_values
                )
            ):
                end = text + 1 + len(row) - width
                rows[index] = (*row[:text], str(self._separator).join(row[text:end]), *row[end:])
                found = "rejoined the text that spills into further cells in {}"
            elif text is not None and row[width - 1].strip() in last_values:
                found = "cells beyond the last column are not read in {}; name their column to read them"
            else:
                raise ValueError(
                    f"{self._unit} {numbers[index]} has {len(row)} cells where the table has {width}; "
                    f"put quotes around cells that hold {self._separator!r}, write NA for a missing value, "
                    "or name every column"
                )
            if found:
                findings.setdefault(found, []).append(numbers[index])
        if any(self._names):  # Files that are joined end to end repeat their header.
            first, keys = self._names[-1], list(map(name_key, self._names))
            echoes = [index for index, row in enumerate(rows) if row[width - 1] == first]
            reasons |= {i: "the header again" for i in echoes if list(map(name_key, rows[i][:width])) == keys}
        return findings, reasons

    def _spilling_column(self, rows: list[Row]) -> tuple[int | None, set[str]]:
        """The last column of prose, where unquoted separators can be; and the last column's values."""
        width = len(self._names)
        whole = [row for row in rows[:_SAMPLED_ROWS] if _extent(row) <= width] or rows[:_SAMPLED_ROWS]
        columns = [column_of(whole, index) for index in range(width)]
        prose = [
            index
            for index, cells in enumerate(columns)
            if ends_with(self._names[index], TEXT_NAMES)
            or width == 1
            or " ".join(filled(cells)).count(" ") >= 2 * len(cells)
        ]
        text = prose[-1] if prose and self._separator != " " and not self._options.numbers else None
        return text, set(filled(columns[-1]))


def _lacks_first_name(row: Row, below: list[Row]) -> bool:
    """R's write.table gives each row a name, and their column none."""
    if len(row) < 2 or len(below) < 2 or any(len(own) != len(row) + 1 for own in below):
        return False
    names = column_of(below, 0)
    numeric = sum(are_numbers(column_of(below, index)) for index in range(1, len(row) + 1))
    ends_filled = len(filled(column_of(below, len(row)))) > len(below) / 2
    counted_off = names[:3] == ["1", "2", "3"] and len(row) > 2
    return (
        _could_be_names(row)
        and ends_filled
        and len(set(names)) == len(names)
        and (numeric > 1 or counted_off)
    )


def _find_start(top: list[Row], rest: list[Row], options: Options) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    if options.header is False or (options.header and options.skip_rows is not None):
        return 0, options.header
    rows = top + rest
    wide = sum(len(filled(row)) > 1 for row in rows) > len(rows) / 2
    full = [index for index, row in enumerate(top) if len(filled(row)) > wide] or [0]
    body = [row for row in rows[full[0] + 1 :] if row != top[full[0]]]  # A header may be repeated.
    columns = [filled(column_of(body, index)) for index in range(min(len(rows[-1]), _LEFT_COLUMNS))]
    numeric = [index for index, cells in enumerate(columns) if are_numbers(cells[len(cells) // 2 :])]
    labels = {
        index: set(cells) for index, cells in enumerate(columns) if are_labels(cells[len(cells) // 4 :])
    }

    def is_data(row: Row) -> bool:
        """Whether a row has a number or a label where the others have them."""
        return any(
            is_number(cell) if index in numeric else columns[index].count(cell.strip()) > (row in body)
            for index, cell in enumerate(row)
            if index in numeric or index in labels
        )

    def usual_names(index: int) -> int:
        cells = enumerate(top[index][:_LEFT_COLUMNS])
        return sum(
            is_column_name(cell, options) and (index < data or cell not in labels.get(i, ()))
            for i, cell in cells
        )

    # Titles and the header end at the first row of data. A first row such as "text,spam" can be both.
    data = next((index for index, row in enumerate(top) if is_data(row) and len(row) > wide), len(top))
    first = min(full[0], data)
    named = max(reversed([first, *(index for index in full if index < data)]), key=usual_names)
    names = filled(top[first])
    counted_off = names[:-1] == list(map(str, range(len(names) - 1))) and (
        len(names) > 5 or names == ["0", "1"]
    )
    if usual_names(named):
        return named, True
    if options.header or (counted_off and not options.numbers):  # as pandas names them
        return first, True
    above = top[data - 1][: len(columns)]
    if numeric and data and above[-1].strip() and len(filled(above)) >= len(columns) / 2:
        return (data - 1, True) if len(numeric) > 2 or _could_be_names(above) else (first, False)
    # Unusual names stand out where the cells below are longer, or are labels that all recur.
    longer = 2 * sum(map(_could_be_names, body)) < len(body)
    recurring = any(min(Counter(cells).values(), default=0) > 1 for cells in columns)
    return first, first < data and wide and not numeric and _could_be_names(top[first]) and (
        longer or recurring
    )


def _could_be_names(row: Row) -> bool:
    return all(
        not is_number(n) and (n.endswith("?") or (len(n) <= 40 and n.count(" ") < 3)) for n in filled(row)
    )
