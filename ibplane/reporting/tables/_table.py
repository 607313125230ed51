"""A table, written for the terminal, spreadsheets, Markdown and LaTeX. Cells stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from rich.cells import cell_len

from ibplane._columns import WIDTH, aligned, wrapped
from ibplane._files import inert
from ibplane.reporting._wording import one_line, shortened
from ibplane.reporting.tables._cells import Bold, Maths
from ibplane.reporting.tables._latex import tabular

_LONGEST_CELL = 48  # characters in a terminal, so that a name and one more column always fit
_NUMBER = re.compile(r"[+-]?(\d[\d,]*\.?\d*|\.\d+)([eE][+-]?\d+)?(%| [kMG]B| bytes?| ± .*)?")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|$~&]")


def _for_markdown(cell: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", cell)
    return f"**{escaped}**" if isinstance(cell, Bold) else escaped


def _spelt(cell: object) -> str:
    match cell:
        case None:
            return ""
        case bool():
            return str(cell).lower()
        case float():
            return str(round(cell, 6))
        case Bold() | Maths():
            return type(cell)(one_line(cell))
    return one_line(cell)


def _for_a_terminal(cell: str) -> str:
    return f"*{cell}" if isinstance(cell, Bold) else shortened(cell, _LONGEST_CELL)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(rows)
    return file.getvalue()


@dataclass(frozen=True)
class Table:
    """A table that prints as aligned text, and gives CSV, Markdown and LaTeX.

    Attributes
    ----------
    header : sequence of str
    rows : sequence of sequences
        Cells are shown by `str`, floats to six decimals, and None as nothing. Numbers are aligned right.
    notes : sequence of str
        Sentences under the table. They are comments in LaTeX, and are not in CSV.

    Examples
    --------
    >>> print(Table(["scheme", "IPAR"], [["=1+1", -0.5]]).to_csv(), end="")
    scheme,IPAR
    '=1+1,-0.5
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()
    keys: int = 1  # how many columns, from the left, name a row
    name: str = "table"  # the stem of the files that the report saves it as

    @classmethod
    def of(cls, records: Sequence[Mapping[str, object]], **options: Any) -> Self:
        """From a row's cells by their heading. A row may lack some."""
        header = list(dict.fromkeys(heading for record in records for heading in record))
        return cls(header, [[record.get(heading) for heading in header] for record in records], **options)

    def without_empty_columns(self) -> Self:
        filled = [i for i in range(len(self.header)) if any(row[i] not in (None, "") for row in self.rows)]
        rows = [[row[i] for i in filled] for row in self.rows]
        return replace(self, header=[self.header[i] for i in filled], rows=rows)

    def cells(self) -> list[list[str]]:
        """The header and then the rows, as text."""
        return [list(map(_spelt, row)) for row in [self.header, *self.rows]]

    def numeric(self) -> list[bool]:
        """For each column, whether most of its filled cells are numbers."""
        columns = ([cell for cell in column[1:] if cell] for column in zip(*self.cells(), strict=True))
        return [2 * sum(bool(_NUMBER.fullmatch(c)) for c in cells) >= max(len(cells), 1) for cells in columns]

    def __str__(self) -> str:
        """Aligned columns. Those that do not fit the screen go on in another block, after the keys again."""
        cells, numeric = [list(map(_for_a_terminal, row)) for row in self.cells()], self.numeric()
        widths = [max(map(cell_len, column)) + 2 for column in zip(*cells, strict=True)]
        columns = list(range(len(widths)))
        blocks = [columns[: self.keys + 1]]
        for column in columns[self.keys + 1 :]:
            if sum(widths[at] for at in [*blocks[-1], column]) > WIDTH + 2:
                blocks.append(columns[: self.keys])
            blocks[-1].append(column)
        parts = []
        for block in blocks:
            right = [place for place, column in enumerate(block) if numeric[column]]
            parts.append("\n".join(aligned(([row[column] for column in block] for row in cells), right)))
        return "\n".join(["\n\n".join(parts), *wrapped(one_line(" ".join(self.notes)))])

    def to_csv(self) -> str:
        """CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
        return csv_text(map(inert, row) for row in self.cells())

    def to_markdown(self) -> str:
        """A table of GitHub's Markdown, with the notes under it."""
        head, *body = (map(_for_markdown, row) for row in self.cells())
        rule = ["--:" if right else "---" for right in self.numeric()]
        table = "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *body])
        return table + (f"\n{_for_markdown(one_line(' '.join(self.notes)))}\n" if self.notes else "")

    def to_latex(self) -> str:
        """One tabular that fits the width of its column, with the notes as comments."""
        return tabular(self.cells(), self.numeric(), map(one_line, self.notes))

    _repr_markdown_ = to_markdown
