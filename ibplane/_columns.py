"""Text for a terminal: wrapped lines and aligned columns. Wide characters count twice."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells

WIDTH, SCREEN_LINES = 100, 40  # the screen that an answer must fit


def wrapped(text: str, indent: str = "", hanging: int = 0) -> list[str]:
    """Lines of at most `WIDTH` columns. The first starts with `indent`, and the others with `hanging` spaces.

    >>> [len(line) for line in wrapped("word " * 30, hanging=2)]
    [99, 51]
    """
    lines = textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=" " * hanging, break_on_hyphens=False
    )
    return [part for line in lines for part in chop_cells(line, WIDTH)]


def aligned(rows: Iterable[Sequence[str]], right: Iterable[int] = ()) -> list[str]:
    """A line for each row. The columns numbered in `right` are aligned right.

    >>> print("\\n".join(aligned([["class", "rows"], ["ham", "12"]], right=[1])))
    class  rows
    ham      12
    """
    rows, right = list(rows), set(right)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return gap + cell if column in right else cell + gap

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
