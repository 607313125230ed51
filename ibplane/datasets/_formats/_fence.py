"""The fence around a table that was copied out of Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ibplane.datasets._clues import filled
from ibplane.datasets._formats._grid import TOP_ROWS
from ibplane.datasets._table import RawTable, Row

is_fence = re.compile(r"\s*(`{3,}|~{3,}) *\w*\s*").fullmatch


def _is_fence_row(row: Row) -> bool:
    return len(row) == 1 and bool(is_fence(row[0]))


def unfenced(pieces: Iterator[RawTable], *, wide: bool) -> Iterator[RawTable]:
    """The pieces without the two rows of a fence, and with a warning if more rows follow it.

    Words may introduce a wide table. In one column they could be texts, so there the fence must come first.
    """
    first = next(pieces)
    pieces = chain([first], pieces)
    top = [row for row in first.rows[:TOP_ROWS] if filled(row)]
    if not any(map(_is_fence_row, top if wide else top[:1])):
        yield from pieces
        return
    fences, warned = 0, False
    for piece in pieces:
        rows, numbers, warnings = [], [], []
        for row, line in zip(piece.rows, piece.numbers, strict=True):
            if fences < 2 and _is_fence_row(row):
                fences += 1
                continue
            if fences == 2 and not warned and filled(row):
                warned = True
                warnings.append(f"line {line} follows the closing fence, but is read as data, as is the rest")
            rows.append(row)
            numbers.append(line)
        yield replace(piece, rows=rows, numbers=numbers, warnings=warnings)
