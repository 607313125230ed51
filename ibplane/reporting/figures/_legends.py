"""Titles and legends of charts. Lengths are in points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from ibplane.reporting.figures._chart import DEPTH, Chart
from ibplane.reporting.figures._lettering import Lettering
from ibplane.reporting.figures._styles import LARGE, SMALL, faded

Entries = list[tuple[str, Any]]  # a legend's texts and handles

_HANDLE = 4.0 * SMALL  # with the gaps on both sides
TITLE_LINE = 1.25 * LARGE
_LINE, _GAP = 1.2 * SMALL, 0.3 * SMALL  # of a legend's text, and between its entries
_MOST_COLUMNS = 5
_SHORT_LEGEND = 6  # entries; a longer one wraps them if that gains a column
_SPACING: dict[str, Any] = {
    "handlelength": 2.4,
    "handletextpad": 0.5,
    "columnspacing": 1.1,
    "labelspacing": 0.4,
    "borderpad": 0,
    "borderaxespad": 0.3,
}


def set_title(ax: Axes, lines: list[str], lettering: Lettering, room: float) -> float:
    """Set the axes' ordinary title, which `ax.set_title` replaces, and return its height."""
    text = "\n".join(lettering.wrap(line, room, LARGE) for line in lines if line)
    plain = "$" not in text  # then a later title may hold maths, and is wrapped if it is long
    ax.set_title(text, pad=4, **{**lettering.style(LARGE), "parse_math": plain, "wrap": plain})
    return TITLE_LINE * len(text.splitlines())


def series_entries(chart: Chart, *, score_in_title: bool) -> Entries:
    """One scheme with the unit of its sizes, or several with their ranks and scores."""
    entries, alone = [], len(chart.series) == 1
    for series in () if chart.x == DEPTH else chart.series:  # there the axis names them
        text = f"{series.rank}. {series.label}" if series.rank and not alone else series.label
        if series.unit and alone:
            text += f" ({series.unit})"
        if series.score and not score_in_title:
            text += f": {series.score}"
            text += f"; shuffled {series.twin.score}" if series.twin and not alone else ""
        entries.append((text, Line2D([], [], **(faded(series.style) if series.faded else series.style))))
    return entries


def caption(chart: Chart) -> Entries:
    """What a reader of the figure alone must know, as entries without a mark."""
    notes = [chart.note, "Areas are scored on a linear axis." * (chart.log and chart.scored)]
    if any(series.faded for series in chart.series):
        notes.append("Leading and recommended schemes are in full colour.")
    return [(note, Line2D([], [], linestyle="")) for note in notes if note]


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


def _arranged(texts: list[str], lettering: Lettering, room: float, most: int) -> tuple[float, int, list[str]]:
    """The height, columns and wrapped texts of the lowest legend that fits into `room`."""
    options: list[tuple[float, int, list[str]]] = []
    for widest in [min(room, 250), 0.62 * room][: 1 + (most > 1 and len(texts) > _SHORT_LEGEND)]:
        wrapped = [lettering.wrap(text, widest - _HANDLE) for text in texts]
        widths = np.array([lettering.width(text) + _HANDLE for text in wrapped])
        lines = np.array([text.count("\n") + 1 for text in wrapped])
        options += [
            (max(part.sum() for part in np.array_split(_LINE * lines + _GAP, count)), count, wrapped)
            for count in range(1, min(len(texts), most) + 1)
            if (count == 1 or sum(part.max() for part in np.array_split(widths, count)) <= room)
            and not (options and lines.max() > 3)  # nothing is cut for the sake of a second column
        ]
    return min(options, key=lambda option: option[:2])


def add_legend(
    owner: Axes | Figure,
    entries: Entries,
    lettering: Lettering,
    room: float,
    title: str = "",
    columns: int = _MOST_COLUMNS,
    **place: Any,
) -> float:
    """Add a legend at most `room` wide, and return its height."""
    height, columns, texts = _arranged([text for text, _ in entries], lettering, room, columns)
    # The texts are set afterwards, since matplotlib drops an entry that starts with an underscore.
    legend = owner.legend(
        [mark for _, mark in entries],
        ["x"] * len(texts),
        ncols=columns,
        prop=lettering.font(),
        frameon=False,
        title=title or None,
        title_fontproperties=lettering.font(),
        alignment="left",
        **_SPACING,
        **place,
    )
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set(text=text, parse_math=False, usetex=False)
    return height + 4 + (_LINE + _GAP) * bool(title)
