"""Make a table of a grid of cells, which may have titles, a header, empty rows and uneven rows."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ibplane._samples import TEXT_NAMES, Cells, ends_with, is_prose
from ibplane.datasets._clues import filled
from ibplane.datasets._formats._header import TOP_ROWS, Row, column_of, find_start, lacks_first_name
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import counted

_SAMPLED_ROWS, _SAMPLED_CELLS = 3_000, 30_000
_USUAL_DECIMALS = {None: ".", ",": ".", " ": ".", ";": ","}  # by separator
_SHORT = "there are too few cells in {}; check them, since their last columns count as missing"
_REJOINED = "rejoined the text that spills into further cells in {}"
_LONG = "cells beyond the last column are not read in {}; name their column to read them"


def _extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    size = len(row)
    while size and not row[size - 1].strip():
        size -= 1
    return size


class Grid:
    """Makes a table of each piece of a grid. The first filled piece shows the layout of all."""

    def __init__(self, options: Options, unit: str, form: str, separator: str | None = None) -> None:
        self._options, self._unit, self._separator, self._notes = options, unit, separator, [form]
        self._names: list[str] = []
        self._waiting: list[int] = []  # the numbers of the empty rows at the end so far

    def table(self, rows: Sequence[Row], numbers: Sequence[int]) -> Table:
        start = 0 if self._names else self._find_header(rows)
        rows, numbers = self._data_rows(rows[start:], numbers[start:])
        table = Table(
            numbers=numbers, unit=self._unit, notes=self._notes, decimal=_USUAL_DECIMALS.get(self._separator)
        )
        self._even_out(rows, table)
        header = tuple(self._names)  # Files that are joined end to end repeat it.
        if header in rows:
            table.reasons |= {index: "the header again" for index, row in enumerate(rows) if row == header}
        return table.holding(self._names, rows)

    def _find_header(self, rows: Sequence[Row]) -> int:
        """Name the columns, and give the index of the first data row."""
        options = self._options
        kept = list(islice((index for index, row in enumerate(rows) if _extent(row)), TOP_ROWS))
        if not kept:
            return len(rows)
        later = range(kept[-1] + 1, len(rows))
        size = min(len(later), _SAMPLED_ROWS, max(100, _SAMPLED_CELLS // len(rows[kept[-1]])))
        some = list(filter(_extent, (rows[index] for index in kept + random.Random(0).sample(later, size))))
        if options.header is not False and lacks_first_name(some):
            some[0], start, has_header = ("", *some[0]), 0, True
        else:
            start, has_header = find_start(some, options)
        if start:
            self._notes.append(f"{counted(start, 'title row')} skipped")
        if not has_header:
            self._notes.append("no header")
        header = some[start] if has_header else ()
        self._names = [name.strip() for name in header[: _extent(header)]]
        self._names += [""] * (self._width(header, some[start + has_header :]) - len(self._names))
        lone_column = len(self._names) == 1 and not (has_header or start or options.labelled)
        return 0 if lone_column else kept[start] + has_header

    def _width(self, header: Row, rows: list[Row]) -> int:
        """Cells beyond it are the overflow of unquoted separators."""
        extents = Counter(map(_extent, rows or [header]))
        [(usual, count)] = extents.most_common(1)
        if self._separator is None or (not header and len(set(map(len, rows))) == 1):
            return max(extents)
        if header:
            return min(usual, len(header))
        return (
            usual if count >= 0.8 * len(rows) else min((len(row) for row in rows if len(row) > 1), default=1)
        )

    def _data_rows(self, rows: Sequence[Row], numbers: Sequence[int]) -> tuple[list[Row], list[int]]:
        """Rows to predict or encode must keep their places.

        There, an empty row stays if it is a lone column's, or if it has cells, as ",,," does, and a filled
        row follows it.
        """
        if not self._waiting and all(row and row[0].strip() for row in rows):  # as in most files
            return list(rows), list(numbers)
        own_rows: list[Row] = []
        own_numbers: list[int] = []
        keeps_places = not (self._options.labelled or self._options.numbers)
        for row, number in zip(rows, numbers, strict=True):
            if any(map(str.strip, row)) or (len(self._names) == 1 and keeps_places):
                while self._waiting:
                    own_rows.append([""] * len(self._names))
                    own_numbers.append(self._waiting.pop(0))
                own_rows.append(row)
                own_numbers.append(number)
            elif keeps_places and (len(row) > 1 or self._unit != "line"):
                self._waiting.append(number)
        return own_rows, own_numbers

    def _even_out(self, rows: list[Row], table: Table) -> None:
        """Give every row the table's width, in place, and note in the table what that took."""
        width = len(self._names)
        if set(map(len, rows)) <= {width}:
            return
        strict = self._separator == " " or self._options.numbers  # Nothing shows which cell is amiss.
        text, known = self._spilling_column(rows)
        for index in [index for index, row in enumerate(rows) if not _extent(row) <= width <= len(row)]:
            row = rows[index][: max(_extent(rows[index]), width)]
            extra, found = len(row) - width, None
            # A text may spill if it is last, or if a known value shows where the last column is.
            mendable = extra < 0 or (
                text is not None
                and (text == width - 1 or width == 2 or known & {row[width - 1].strip(), row[-1].strip()})
            )
            if strict or not mendable:
                raise ValueError(
                    f"{table.place(index)} has {len(row)} cells where the table has {width}; put quotes "
                    "around "
                    f"cells that hold {self._separator!r}, write NA for a missing value, or name every column"
                )
            if extra < 0:
                rows[index] = (*row, *[""] * -extra)
                if self._separator and len(row) == 1 and self._options.labelled:
                    table.reasons[index] = "too few cells"
                elif self._separator and row and text != len(row):
                    found = _SHORT
            elif text is None or (text < width - 1 and row[width - 1].strip() in known):
                found = _LONG
            else:
                end, found = text + 1 + extra, _REJOINED
                rows[index] = (*row[:text], str(self._separator).join(row[text:end]), *row[end:])
            if found:
                table.findings.setdefault(found, []).append(table.numbers[index])

    def _spilling_column(self, rows: list[Row]) -> tuple[int | None, set[str]]:
        """The last column of prose, where unquoted separators can be; and the last column's values."""
        some = rows[:_SAMPLED_ROWS]
        whole = [row for row in some if _extent(row) <= len(self._names)] or some
        columns = [Cells(name, column_of(whole, index)) for index, name in enumerate(self._names)]
        prose = [
            i
            for i, own in enumerate(columns)
            if ends_with(own.name, TEXT_NAMES) or len(columns) == 1 or is_prose(own)
        ]
        return max(prose, default=None), set(filled(columns[-1].values))
