"""A table, written for the terminal, spreadsheets, Markdown and LaTeX. Cells stay text in each."""

import csv
import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len

from ibplane._columns import aligned
from ibplane._files import inert
from ibplane.reporting._wording import one_line
from ibplane.reporting.tables._latex import tabulars
from ibplane.reporting.tables._layout import Lines, column_blocks

WIDTH = 100  # of the terminal output, in characters

_NUMBER = re.compile(r"[+-]?(\d[\d,]*\.?\d*|\.\d+)([eE][+-]?\d+)?(%| [kMG]?B| ± .*)?")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|$~&]")


def _for_markdown(cell: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", cell)


@dataclass(frozen=True)
class Bar:
    """A cell that the report also draws as a bar with its interval. The bars of a table share one scale."""

    text: str
    value: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """Cells are shown by `str`, and None as an empty cell. Columns of numbers are aligned right.

    Examples
    --------
    >>> print(Table(["scheme", "IPAR"], [["=1+1", -0.5]]).csv(), end="")
    scheme,IPAR
    '=1+1,-0.5
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()  # sentences under the table; comments in LaTeX, and not in CSV
    keys: int = 1  # how many columns, from the left, name a row
    bold: frozenset[tuple[int, int]] = frozenset()  # cells by row and column; plain text stars them
    narrow: bool = False  # its LaTeX fits one column of a two-column page
    name: str = "table"  # the stem of the files that the report saves it as

    def without_empty_columns(self) -> "Table":
        filled = [i for i in range(len(self.header)) if any(row[i] is not None for row in self.rows)]
        rows = [[row[i] for i in filled] for row in self.rows]
        return replace(self, header=[self.header[i] for i in filled], rows=rows)

    def cells(self) -> list[list[str]]:
        """The header and then the rows, as text."""
        return [["" if cell is None else one_line(cell) for cell in row] for row in [self.header, *self.rows]]

    def numeric(self) -> list[bool]:
        """For each column, whether most of its filled cells are numbers."""
        columns = ([cell for cell in column[1:] if cell] for column in zip(*self.cells(), strict=True))
        return [2 * sum(bool(_NUMBER.fullmatch(c)) for c in cells) >= max(len(cells), 1) for cells in columns]

    def text(self, width: int = WIDTH) -> str:
        """Aligned columns. Those past `width` go on in another block, after the keys again."""
        cells, numeric, keys = self.cells(), self.numeric(), self.keys
        for row, column in self.bold:
            cells[row + 1][column] = f"*{cells[row + 1][column]}"
        widths = [max(map(cell_len, column)) + 2 for column in zip(*cells, strict=True)]
        # Long names make the lines longer, rather than leave room for only a column or two.
        blocks = column_blocks(widths, keys, width + 2 - min(sum(widths[:keys]), width // 5))
        parts = []
        for block in blocks:
            right = [place for place, column in enumerate(block) if numeric[column]]
            parts.append("\n".join(aligned(([row[column] for column in block] for row in cells), right)))
        notes = textwrap.fill(one_line(" ".join(self.notes)), width, break_on_hyphens=False)
        return "\n\n".join(filter(None, [*parts, notes]))

    def csv_lines(self) -> Lines:
        """CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
        file = io.StringIO()
        csv.writer(file, lineterminator="\n").writerows(map(inert, row) for row in self.cells())
        head, *rows = file.getvalue().splitlines(keepends=True)
        return Lines(head, rows)

    def csv(self) -> str:
        return str(self.csv_lines())

    def markdown(self) -> str:
        head, *body = ([_for_markdown(cell) for cell in row] for row in self.cells())
        for row, column in self.bold:
            body[row][column] = f"**{body[row][column]}**"
        rule = ["--:" if right else "---" for right in self.numeric()]
        table = "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *body])
        return table + (f"\n{_for_markdown(one_line(' '.join(self.notes)))}\n" if self.notes else "")

    to_csv, to_markdown = csv, markdown

    def latex_lines(self) -> list[Lines]:
        return tabulars(
            self.cells(),
            self.numeric(),
            list(map(one_line, self.notes)),
            self.keys,
            self.bold,
            narrow=self.narrow,
        )

    def latex(self) -> str:
        """It needs no package, and is set smaller or cut into blocks so as to fit an article's width."""
        return "".join(map(str, self.latex_lines()))

    to_latex = latex
