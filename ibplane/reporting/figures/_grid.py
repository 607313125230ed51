"""How the panels of a figure are arranged, and how large each is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ibplane.reporting.figures._chart import DEPTH, Chart
from ibplane.reporting.figures._look import Look
from ibplane.reporting.figures._styles import COLUMN, PAGE

# These lengths are in font sizes, and were chosen by eye.
_TICKS, _Y_AXIS = 3.0, 4.6  # the width of a y axis without its label, and with it
_COLOUR_BAR, _SIDE_LEGEND = 6.0, 24.0
_NARROWEST, _LOWEST = 9.0, 9.5  # of a panel
_TALLEST, _TALLEST_IN_A_GRID = 21.0, 15.0

_LISTED_BELOW = 6  # series; the legend of more stands beside their plane, if there is room
_DEPTHS_IN_A_COLUMN = 20


@dataclass(frozen=True)
class Grid:
    inches: float  # the width of the figure
    columns: int
    rows: int
    width: float  # of one panel, in points, as are the next two
    height: float
    side: float  # the width of a legend beside the panel, or 0

    @classmethod
    def of(cls, charts: Sequence[Chart], look: Look, size: float, *, one_legend: bool) -> Self:
        """Up to three panels stand side by side, if they fit with text of this `size`."""
        first, count = charts[0], len(charts)
        crowded = len(first.series) > (_DEPTHS_IN_A_COLUMN if first.x == DEPTH else _LISTED_BELOW)
        wide = (count > 1 and look.columns != 1) or (crowded and not look.paper)
        inches = look.width or (PAGE if wide else COLUMN)
        room = 72 * inches / size - 1 - (_COLOUR_BAR if first.steps else 0)
        beside = crowded and count == 1 and first.x != DEPTH and room > 2.3 * _SIDE_LEGEND
        side = _SIDE_LEGEND if beside else 0
        # A panel with a legend of its own has its own y label too, and needs twice the room.
        gap, narrowest = (_TICKS, _NARROWEST) if one_legend else (_Y_AXIS, 2 * _NARROWEST)
        room += gap - _Y_AXIS - side
        columns = max(min(int(room // (narrowest + gap)), 2 if count == 4 else 3), 1)
        if (count, columns) == (3, 2):  # that would leave a hole
            columns = 1
        columns = min(look.columns or columns, count)
        rows, width = math.ceil(count / columns), room / columns - gap
        if width < 3:
            raise ValueError("the panels have no room; give a greater width, a smaller font or fewer columns")
        stacked = rows > 1 and columns == 1 and one_legend  # these are low, or they would fill the page
        height = max(0.4 * width if stacked else 0.9 * width, _LOWEST)
        height = min(height, _TALLEST if rows == 1 else _TALLEST_IN_A_GRID)
        return cls(inches, columns, rows, width * size, height * size, side * size)
