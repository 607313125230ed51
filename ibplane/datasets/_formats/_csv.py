"""CSV and its kin: whether quotes enclose cells, and the rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from typing import Literal

from ibplane.datasets._bytes import Text, bounded_lines
from ibplane.datasets._formats._grid import Grid
from ibplane.datasets._formats._header import Row
from ibplane.datasets._formats._sniffer import ONE_COLUMN, Dialect, csv_reader, is_fence, long_cells
from ibplane.datasets._limits import CHARACTERS, LIMITS, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import offer, option

Quoting = Literal["doubled", "escaped", "none"]  # how a quote is written inside quotes

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_JUDGED_LINES = 500_000  # by which it is judged whether quotes are plain text
_HIDDEN_CR = "\udc0d"  # No decoded text holds half a character.


class _BadQuoteError(ValueError):
    """A quote does not close at the end of its cell."""


def read_delimited(text: Text, dialect: Dialect, options: Options) -> Iterator[Table]:
    separator = dialect.separator
    quotings: list[Quoting] = ["doubled", "escaped"] if b'\\"' in text.head else ["doubled"]
    if options.quotes is False or (
        options.quotes is None and separator == "\t" and _tsv_quotes_are_text(text)
    ):
        quotings = ["none"]
    faults: list[ValueError] = []
    for quoting in [*quotings, "none"]:
        if len(faults) == len(quotings):  # Quotes are plain text only if each line is a whole row.
            cells, lines = _cells_with_quotes(text, separator)
            if options.quotes or not cells or sum(map(bool, map(_QUOTED.fullmatch, cells))) > lines / 4:
                raise faults[0]
        try:
            pieces = _parse(text, dialect, quoting, options)
            first = next(pieces)
            break
        except _BadQuoteError as error:
            faults.append(error)
    form = "CSV" if separator in (",", ONE_COLUMN) else f"CSV split at {separator!r}"
    form += ", only what is inside its fence" if text.fenced else ""
    grid = Grid(options, "line", f"{form}, with quotes as plain text" if faults else form, separator)
    for rows, numbers, spanning in chain([first], pieces):
        table = grid.table(rows, numbers)
        if options.quotes is None and (swallowed := _swallowed_rows(rows, spanning, separator)):
            remedy = f"give {option('quotes', False)} if they are stray, or {option('quotes', True)} if not"
            sentence = f"quotes enclose lines that look like rows of their own in {{}}; {remedy}"
            table.findings[sentence] = [numbers[index] for index in swallowed]
        for column in [] if dialect.tight else table.columns[1:]:
            column.values = [cell.removeprefix(" ") for cell in column.values]
        yield table


def _parse(
    text: Text, dialect: Dialect, quoting: Quoting, options: Options
) -> Iterator[tuple[list[Row], list[int], list[int]]]:
    """Pieces of rows, with the line on which each starts and the indices of those that take several lines."""
    count, most_cells, line = text.rows_at_once(options), LIMITS["cells"], text.skip + 1
    with text.open() as stream:
        lines = bounded_lines(stream, text.skip)
        lone_returns = bool(text.longer) or text.head.count(b"\r") != text.head.count(b"\r\n")
        reader = csv_reader(
            _joined_at_lone_returns(lines, dialect) if lone_returns else lines,
            dialect.separator,
            quoting != "none",
            strict=True,
            skipinitialspace=not dialect.tight and f'{dialect.separator} "'.encode() in text.head,
            **{"escapechar": "\\", "doublequote": False} if quoting == "escaped" else {},
        )
        unfenced = (
            takewhile(lambda row: len(row) != 1 or not is_fence(row[0]), reader) if text.fenced else reader
        )
        while True:
            rows: list[Row] = []
            numbers, spanning, cells = [], [], 0
            try:
                with long_cells():
                    for row in islice(unfenced, count):
                        numbers.append(line)
                        line = text.skip + reader.line_num + 1
                        if line > numbers[-1] + 1:
                            spanning.append(len(rows))
                        rows.append(tuple(row))  # The garbage collector stops visiting tuples of strings.
                        cells += len(row)
                        if cells > most_cells:
                            check_limit("cells", cells)
            except csv.Error as error:
                if "field limit" in str(error):
                    remedy = f"shorten or split the cell that starts in line {line}, or close its quote"
                    check_limit(CHARACTERS, 2 * LIMITS[CHARACTERS], remedy)
                raise _BadQuoteError(
                    f"a quote in line {line} does not close at the end of a cell; mend it"
                    + offer(f", or give {option('quotes', False)} if quotes are plain text")
                ) from None
            # Where every line ends alike, the breaks inside cells have the file's convention, not the texts'.
            ends = stream.newlines
            if isinstance(ends, str):
                for index in spanning:
                    rows[index] = tuple(cell.replace(ends, "\n") for cell in rows[index])
            elif lone_returns and ends:
                rows = [tuple(cell.replace(_HIDDEN_CR, "\r") for cell in row) for row in rows]
            yield rows, numbers, spanning
            if len(rows) < count:
                return


def _swallowed_rows(rows: list[Row], spanning: list[int], separator: str) -> list[int]:
    """Two stray quotes are valid CSV, and swallow the rows between them. Those still show their labels."""
    known = Counter(cell for row in rows[:1000] for cell in row if 0 < len(cell) < 30) if spanning else {}
    return [
        index
        for index in spanning
        for cell in rows[index]
        if any(
            line.count(separator) == len(rows[index]) - 1 > 0
            and not known.keys().isdisjoint(line.split(separator))
            for line in cell.splitlines()[1:]
        )
    ]


def _joined_at_lone_returns(lines: Iterator[str], dialect: Dialect) -> Iterator[str]:
    """In a file whose lines end in LF, a lone CR ends a row only if whole rows stand on both sides of it."""
    yield (first := next(lines, ""))
    if first.endswith("\r"):
        yield from lines
    for line in lines:
        while line.endswith("\r") and (following := next(lines, "")):
            separators = min(line.count(dialect.separator), following.count(dialect.separator))
            if following in ("\n", "\r\n") or separators >= max(dialect.width - 1, 1):
                yield line
                line = following
            else:
                line = line[:-1] + _HIDDEN_CR + following
        yield line


def _cells_with_quotes(text: Text, separator: str) -> tuple[list[str], int]:
    """The cells that hold a quote, and the number of lines; no cells unless each line is a whole row."""
    cells: list[str] = []
    widths: Counter[int] = Counter()
    for line in islice(text.lines(), _JUDGED_LINES):
        # Titles above the table need no separator.
        if line.strip() and (widths or separator in line or '"' in line):
            widths[line.count(separator)] += 1
            if '"' in line:
                cells += [cell for cell in line.rstrip("\r\n").split(separator) if '"' in cell]
    return cells if len(widths) == 1 else [], widths.total()


def _tsv_quotes_are_text(text: Text) -> bool:
    """Most TSV files have no quoting. Those that do enclose all cells, or just the ones that need it."""
    cells, lines = _cells_with_quotes(text, "\t") if text.longer or b'"' in text.head else ([], 0)
    needless = len(cells) < lines / 2 and not any('""' in cell for cell in cells)
    return bool(cells) and (needless or not all(map(_QUOTED.fullmatch, cells)))
