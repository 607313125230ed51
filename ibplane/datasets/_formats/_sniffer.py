"""The one sniffer: which character separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ibplane.datasets._clues import are_labels, filled, is_column_name, is_number
from ibplane.datasets._formats._header import TOP_ROWS, column_of
from ibplane.datasets._limits import CHARACTERS, LIMITS
from ibplane.datasets._options import Options

is_fence = re.compile(r"\s*(`{3,}|~{3,}) *\w*\s*").fullmatch  # of a code block in Markdown

ONE_COLUMN = "\x1f"  # a separator that texts do not hold
SEPARATORS = "\t,;|"
_WITH_DECIMAL_COMMA = re.compile(r"\s*-?\d+(,\d+)?(e[-+]?\d+)?\s*", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Dialect:
    """The evidence for a separator, strongest first."""

    named: bool = False  # it gives a header of usual names
    numeric: float = 0  # the share of its cells that are numbers, if most are
    labelled: bool = False  # it gives a column that looks like labels
    regular: bool = False  # nearly all rows have equally many cells
    tab: bool = False
    agreement: float = 0  # the share of rows with the usual number of cells
    tight: bool = True  # no space follows it, unlike a comma in prose
    separator: str = field(default=ONE_COLUMN, compare=False)
    width: int = field(default=1, compare=False)  # the cells of its header, or else of a usual row


@contextmanager
def long_cells() -> Iterator[None]:
    before = csv.field_size_limit(2 * LIMITS[CHARACTERS])
    try:
        yield
    finally:
        csv.field_size_limit(before)


def csv_reader(lines: Iterable[str], separator: str, quotes: bool, **dialect: Any) -> Any:
    dialect["quoting"] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, **dialect)


def sniff(head: list[str], options: Options) -> Dialect:
    """The best supported separator for the first lines of a file."""
    lines = [line for line in head if line.strip()]
    if options.numbers and _is_one_column_with_decimal_commas(lines):
        return Dialect()
    quotings = [True, False] if options.quotes is None else [options.quotes]

    present = options.separator or [mark for mark in SEPARATORS if any(mark in line for line in head)]
    with long_cells():
        return max(
            (_weigh(head, mark, quotes, options) for mark in present for quotes in quotings),
            default=Dialect(),
        )


def _is_one_column_with_decimal_commas(lines: list[str]) -> bool:
    """Whole numbers have no leading zeros, and two columns have two names."""
    named = bool(lines) and "," not in lines[0] and not is_number(lines[0])
    return all(map(_WITH_DECIMAL_COMMA.fullmatch, lines[1:])) and (
        named or any(re.search(r",0\d|-0,", line) for line in lines)
    )


def _weigh(head: list[str], separator: str, quotes: bool, options: Options) -> Dialect:
    rows = [row for row in csv_reader(head, separator, quotes) if "".join(row).strip()]
    titles = next((index for index, row in enumerate(rows[:TOP_ROWS]) if len(row) > 1), 0)
    rows = rows[titles:]
    wide = [row for row in rows if len(row) > 1]
    if len(wide) <= len(rows) / 2:
        return Dialect(separator=separator)
    width, count = Counter(map(len, wide)).most_common(1)[0]
    headers = [
        row
        for row in wide[:TOP_ROWS]
        if any(is_column_name(cell, options) for cell in row[:50])
        and all(len(cell) <= 200 and "\t" not in cell for cell in row)
        and (row is rows[0] or (len(row) == width and count >= 0.6 * len(rows)))
    ]
    columns = [[row[-1] for row in wide], *(column_of(wide, index) for index in range(min(width, 20)))]
    columns = [cells for cells in columns if len(filled(cells)) > 0.7 * len(rows)]
    everywhere = len(wide) >= 0.8 * len(rows) and (options.labelled or titles == 0)
    regular = everywhere and count >= 0.8 * len(rows)
    followed = [
        cell.startswith(" ") for row in headers or wide for cell in row[1:2] if _is_bare(cell, separator)
    ]
    last = [cell for row in wide[len(wide) // 2 :][:10] for cell in filled(row)]
    numeric = sum(map(is_number, last)) / len(last)
    return Dialect(
        numeric=numeric if regular and numeric > 0.5 else 0,
        width=len(headers[0]) if headers else width,
        named=bool(headers) and options.header is not False,
        labelled=everywhere and any(map(are_labels, columns)),
        regular=regular,
        tab=regular and separator == "\t",
        agreement=count / len(rows),
        tight=separator == "\t" or sum(followed) <= 0.9 * len(followed),
        separator=separator,
    )


def _is_bare(cell: str, separator: str) -> bool:
    return bool(cell) and (cell.startswith(" ") or (separator not in cell and '"' not in cell))
