"""Legends of charts. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from ibplane.reporting.figures._drawing import Drawing
from ibplane.reporting.figures._lettering import Lettering

Entries = list[tuple[str, Any]]  # a legend's texts and handles

_ROLE = "legend.fontsize"
_MOST_COLUMNS = 6
_WIDEST_ENTRY = 250
_SPACING: dict[str, Any] = {  # in font sizes
    "handlelength": 2.2,
    "handletextpad": 0.5,
    "columnspacing": 1.1,
    "labelspacing": 0.35,
    "borderpad": 0,
    "borderaxespad": 0.3,
}
_HANDLE = 4.0  # font sizes, with the gaps on both sides
_LINE = 1.2  # font sizes


def entries(drawings: Sequence[Drawing]) -> Entries:
    """The series and the other lines. Unless a paper's caption will do so, the marks are explained too."""
    named: dict[str, tuple[str, Any]] = {}
    key: dict[str, Any] = {}
    notes: dict[str, Any] = {}
    for drawing in drawings:
        named |= drawing.named
        key |= drawing.key
        if not drawing.look.paper:
            key |= drawing.marks
            chart = drawing.chart
            sentences = chart.note, "Areas are scored on a linear axis." if chart.log and chart.scored else ""
            notes |= dict.fromkeys(filter(None, sentences), Line2D([], [], linestyle=""))
    return [*named.values(), *key.items(), *notes.items()]


@dataclass(frozen=True, eq=False)
class AboveLegend:
    """An axes locator that leaves the bottom of the axes' own place to their legend."""

    ax: Axes
    height: float

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        place = ax.get_position(original=True)
        share = self.height / 72 * ax.figure.dpi / ax.figure.bbox.height
        return Bbox.from_extents(place.x0, place.y0 + min(share, 0.6 * place.height), place.x1, place.y1)

    def get_subplotspec(self) -> Any:
        """What `tight_layout` asks of a locator."""
        return self.ax.get_subplotspec()


def _arranged(texts: list[str], lettering: Lettering, room: float, most: int) -> tuple[float, int]:
    """The height and the columns of the lowest legend that fits into `room`."""
    size = lettering.size_of(_ROLE)
    widths = np.array([lettering.width(text, _ROLE) + _HANDLE * size for text in texts])
    heights = np.array([size * (_LINE * (text.count("\n") + 1) + _SPACING["labelspacing"]) for text in texts])
    return min(
        (max(part.sum() for part in np.array_split(heights, count)), count)
        for count in range(1, min(len(texts), most) + 1)
        if count == 1 or sum(part.max() for part in np.array_split(widths, count)) <= room
    )


def add_legend(
    owner: Axes | Figure,
    shown: Entries,
    lettering: Lettering,
    room: float,
    columns: int = _MOST_COLUMNS,
    **place: Any,
) -> float:
    """Add a legend at most `room` wide, and return its height."""
    widest = min(room, _WIDEST_ENTRY) - _HANDLE * lettering.size_of(_ROLE)
    texts = [lettering.wrap(text, widest, _ROLE) for text, _ in shown]
    height, columns = _arranged(texts, lettering, room, columns)
    # The texts are set afterwards, since matplotlib drops an entry that starts with an underscore.
    legend = owner.legend(
        [mark for _, mark in shown],
        ["x"] * len(texts),
        ncols=columns,
        fontsize=lettering.size_of(_ROLE),
        frameon=False,
        **_SPACING,
        **place,
    )
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set(text=text, **lettering.style(text, _ROLE))
    return height + 4
