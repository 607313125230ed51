"""Numbers in columns that spaces or tabs set apart, as NumPy, R, GloVe and many UCI files have them."""

import re
from collections.abc import Iterator

from ibplane._samples import GAPS
from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import are_labels, is_number
from ibplane.datasets._formats._grid import Grid
from ibplane.datasets._formats._lines import pieces_of_lines
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table

_CELL = re.compile(r'"((?:[^"\\]|\\.)*)"(?!\S)|(\S+)', re.ASCII)
_CODE = re.compile(r"[A-Z]\d+")  # a category such as A11
_MOST_TOKENS = 16


def _cells(line: str) -> list[str]:
    if '"' not in line and line.isascii():
        return line.split()
    return [quoted or bare for quoted, bare in _CELL.findall(line)]


def are_spaced_numbers(head: list[str], options: Options) -> bool:
    """Whether the lines have equally many cells, and mostly numbers.

    A label and a few whole numbers may as well be a text of numbered tokens, and stay one.
    """
    lines = [line for line in head if line.strip()]
    later = lines[len(lines) // 2 :][:40]
    rows = list(map(_cells, later))
    widths = sorted(map(len, rows))
    if len(lines) < 2 or options.vector_column == ("none",) or "__label__" in "".join(later):
        return False
    if (width := widths[len(rows) // 2]) < 2 or widths.count(width) < 0.9 * len(rows):
        return False
    # Another separator in every line parts the cells, unless it is the decimal comma of most of them.
    decimals = sum("," in cell and is_number(cell) for row in rows for cell in row) >= width * len(rows) / 2
    if any(all(mark in line for line in later) for mark in (";|" if decimals and width > 2 else ";|,")):
        return False
    if len({line.count("\t") for line in later}) == 1 and all(
        line.count("\t") >= width - 1 for line in later
    ):
        return False  # plain TSV
    numbers = [cell for row in rows for cell in row if is_number(cell)]
    words = max(
        sum(not (is_number(cell) or cell.lower() in GAPS or _CODE.fullmatch(cell)) for cell in row)
        for row in rows
    )
    if words > max(1, width / 3) or width < 2 + words or 4 * len(numbers) < width * len(rows):
        return False
    measured = any(re.search(r"^-|[.,]", cell) for row in rows for cell in row[1:] if is_number(cell))
    last_is_label = len(rows) >= 10 and are_labels([row[-1] for row in rows])
    many = len(rows) >= 10 and widths[0] == widths[-1] and width > 2 and last_is_label
    return bool(options.numbers or options.separator or measured or many or width > _MOST_TOKENS)


def read_spaced(text: Text, options: Options) -> Iterator[Table]:
    grid = Grid(options, "line", "columns set apart by spaces", " ")
    for piece, (numbers, lines) in enumerate(pieces_of_lines(text, options)):
        rows = list(map(_cells, lines))
        yield grid.table(rows if piece else _without_preamble(rows), numbers)


def _without_preamble(rows: list[list[str]]) -> list[list[str]]:
    """The rows without the comment mark of numpy.savetxt's header, and without word2vec's count."""
    width = len(next((row for row in reversed(rows) if row), []))
    for index, row in enumerate(rows):
        if row and (row[0][:1] not in "#%" or (len(row) == width and all(map(is_number, row[1:])))):
            break
        rows[index] = [cell for cell in [row[0].lstrip("#%"), *row[1:]] if cell] if row else row
    if rows and len(rows[0]) == 2 < width and rows[0][0].isdecimal() and rows[0][1] == str(width - 1):
        rows[0] = []
    return rows
