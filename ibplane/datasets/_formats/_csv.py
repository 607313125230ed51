"""CSV and its kin: whether quotes enclose cells, and the rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from ibplane.datasets._bytes import Text, bounded_lines
from ibplane.datasets._formats._fence import unfenced
from ibplane.datasets._formats._grid import continued, grid_table
from ibplane.datasets._formats._sniffer import ONE_COLUMN, SEPARATORS, Dialect, csv_reader, long_cells
from ibplane.datasets._limits import CHARACTERS, LIMITS, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, Row
from ibplane.datasets._words import offer, option

Quoting = Literal["doubled", "escaped", "none"]  # how a quote is written inside quotes

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_HIDDEN_CR = "\udc0d"  # No decoded text holds half a character.


class _BadQuoteError(ValueError):
    def __init__(self, line: int) -> None:
        self.fault = f"a quote in line {line} does not close at the end of a cell"
        super().__init__(
            f"{self.fault}; mend it" + offer(f", or give {option('quotes', False)} if quotes are plain text")
        )


def read_delimited(text: Text, dialect: Dialect, options: Options) -> Iterator[RawTable]:
    separator, warnings = dialect.separator, []
    plain = options.quotes is False or (
        options.quotes is None and separator == "\t" and _tsv_quotes_are_text(text)
    )
    quotings: list[Quoting] = (
        ["none"] if plain else ["doubled", "escaped"] if b'\\"' in text.head else ["doubled"]
    )

    def parse(quoting: Quoting) -> Iterator[RawTable]:
        return unfenced(_parse(text, dialect, quoting, options), wide=separator != ONE_COLUMN)

    faults = []
    for quoting in quotings:
        try:
            piece = next(pieces := parse(quoting))
            break
        except _BadQuoteError as error:
            faults.append(error)
    else:
        cells, lines = _cells_with_quotes(text, separator)
        if options.quotes or not cells or sum(map(bool, map(_QUOTED.fullmatch, cells))) > lines / 4:
            raise faults[0]
        warnings.append(
            f"{faults[0].fault}, so all quotes are read as plain text; if that is right, "
            f"{option('quotes', False)} ends this warning"
        )
        piece = next(pieces := parse(quoting := "none"))
    spaced = separator + " " * (not dialect.tight and separator != " ")
    table = replace(grid_table(piece.rows, piece.numbers, "line", options, spaced), lines=piece.lines)
    name = (SEPARATORS | {" ": "space"}).get(separator, repr(separator))
    layout = "CSV of one column" if separator == ONE_COLUMN else f"CSV, separator {name}"
    quotes = {"doubled": "", "escaped": ", quotes escaped by backslashes", "none": ", quotes are plain text"}
    table.notes.insert(0, layout + " and spaces" * (spaced != separator) + quotes[quoting])
    table.warnings += warnings + piece.warnings
    yield table
    for piece in pieces:
        more = continued(table, piece.rows, piece.numbers, options)
        yield replace(more, lines=piece.lines, warnings=piece.warnings)


def _parse(text: Text, dialect: Dialect, quoting: Quoting, options: Options) -> Iterator[RawTable]:
    """Pieces of bare rows, with the line on which each starts; at least one piece."""
    count, most_cells, line = text.rows_at_once(options), LIMITS["cells"], text.skip + 1
    uneven: dict[int, str] = {}
    with text.open() as stream:
        lines = bounded_lines(stream, text.skip)
        if lone_returns := bool(text.longer) or text.head.count(b"\r") != text.head.count(b"\r\n"):
            lines = _joined_at_lone_returns(lines, dialect)
        if not dialect.tight and dialect.separator != " ":
            lines = _noting_uneven(lines, dialect.separator, line, uneven)
        escapes = {"escapechar": "\\", "doublequote": False} if quoting == "escaped" else {}
        reader = csv_reader(
            lines,
            dialect.separator,
            quoting != "none",
            strict=True,
            skipinitialspace=not dialect.tight,
            **escapes,
        )
        while True:
            rows: list[Row] = []
            numbers, spanning, cells = [], [], 0
            try:
                with long_cells():
                    for row in islice(reader, count):
                        numbers.append(line)
                        line = text.skip + reader.line_num + 1
                        if line > numbers[-1] + 1:
                            spanning.append(len(rows))
                        rows.append(tuple(row))  # The garbage collector stops visiting tuples of strings.
                        if (cells := cells + len(row)) > most_cells:
                            check_limit("cells", cells)
            except csv.Error as error:
                if "field limit" in str(error):
                    remedy = f"shorten or split the cell that starts in line {line}, or close its quote"
                    check_limit(CHARACTERS, 2 * LIMITS[CHARACTERS], remedy)
                raise _BadQuoteError(line) from None
            # Where every line ends alike, the breaks inside cells have the file's convention, not the texts'.
            ends = stream.newlines
            if isinstance(ends, str):
                _replace(rows, spanning, ends, "\n")
            elif lone_returns and ends and "\r" in ends:
                _replace(
                    rows, [i for i, row in enumerate(rows) if _HIDDEN_CR in "".join(row)], _HIDDEN_CR, "\r"
                )
            yield RawTable(names=[], rows=rows, numbers=numbers, unit="line", lines=dict(uneven))
            uneven.clear()
            if len(rows) < count:
                return


def _replace(rows: list[Row], indices: list[int], old: str, new: str) -> None:
    for index in indices:
        rows[index] = tuple(cell.replace(old, new) for cell in rows[index])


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


def _noting_uneven(lines: Iterator[str], separator: str, first: int, uneven: dict[int, str]) -> Iterator[str]:
    """Keep the lines where not every separator has exactly one space after it."""
    for number, line in enumerate(lines, first):
        if line.count(separator) != line.count(f"{separator} ") or f"{separator}  " in line:
            uneven[number] = line.rstrip("\r\n").replace(_HIDDEN_CR, "\r")
        yield line


def _cells_with_quotes(text: Text, separator: str) -> tuple[list[str], int]:
    """The cells that hold a quote, and the number of lines; no cells unless each line is a whole row."""
    cells: list[str] = []
    widths: Counter[int] = Counter()
    for line in text.lines_up_to('"'):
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
