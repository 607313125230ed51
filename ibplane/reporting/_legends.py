"""Titles and legends of planes. Lengths are in points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from ibplane.reporting._lettering import LARGE, SMALL, Lettering
from ibplane.reporting._plane import Panel
from ibplane.reporting._scores import leader
from ibplane.reporting._wording import best_first, dataset_name, ratio, ratio_with_error

Entries = list[tuple[str, Any]]  # a legend's texts and handles

_ROW = 1.45 * SMALL
_HANDLE = 4.0 * SMALL  # with the gaps on both sides
_MOST_COLUMNS = 5
_SPACING: dict[str, Any] = {
    "handlelength": 2.4,
    "handletextpad": 0.5,
    "columnspacing": 1.1,
    "labelspacing": 0.4,
    "borderpad": 0,
    "borderaxespad": 0.3,
}


def _set_title(panel: Panel, lettering: Lettering, room: float, suffix: str, second_line: str) -> None:
    name = lettering.fit(dataset_name(panel.result), room - lettering.width(suffix, LARGE), LARGE)
    title = f"{name}{suffix}\n{lettering.fit(second_line, room, LARGE)}".rstrip()
    panel.ax.set_title(title, loc="center", x=0, y=1, ha="left", pad=4, **lettering.style(LARGE))


def set_title(panel: Panel, lettering: Lettering, room: float) -> None:
    """The dataset and protocol, over the score or over how to read the scores in the legend."""
    path, *others = (panel.plane.schemes[name] for name in panel.styles)
    if others:
        score = "IPAR " + (
            "in the legend, lower is better" if path.shuffled is None else "(and shuffled) in the legend"
        )
    else:
        twin = "" if path.shuffled is None else f"; shuffled {ratio(path.shuffled.ipar)}"
        score = f"IPAR {ratio_with_error(path)}"
        score += twin if lettering.width(score + twin, LARGE) <= room else ""
    roomy = lettering.width(f"{dataset_name(panel.result)[:12]}, {panel.protocol} protocol", LARGE) <= room
    _set_title(panel, lettering, room, f", {panel.protocol}{' protocol' if roomy else ''}", score)


def set_grid_title(panel: Panel, lettering: Lettering, room: float) -> None:
    """The dataset, over the one scheme's score or the name of the best scheme."""
    path, *others = (panel.plane.schemes[name] for name in panel.styles)
    if not others:
        score = f"IPAR {ratio_with_error(path)}"
    elif panel.protocol == "paper" or len(panel.styles) < len(panel.plane.schemes):
        score = ""
    else:
        score = f"best: {best}" if (best := leader(panel.plane)) else "IPAR undefined"
    _set_title(panel, lettering, room, "", score)


def scheme_entries(panel: Panel, lettering: Lettering, room: float, *, intervals: bool) -> Entries:
    """One scheme with the unit of its sizes, or several with their ranks and scores."""
    entries, order = [], best_first(panel.plane)
    intervals = intervals and all(lettering.fit(name, 0.35 * room) == name for name in panel.styles)
    for name, style in panel.styles.items():
        path, before = panel.plane.schemes[name], ""
        if len(panel.styles) == 1:
            after = f" ({lettering.fit(path.size_unit, room / 3)})"
        elif path.shuffled is not None:
            after = f": {ratio(path.ipar)} ({ratio(path.shuffled.ipar)})"
        else:
            before = "" if path.ipar is None else f"{order.index(name) + 1}. "
            after = f": {ratio_with_error(path) if intervals else ratio(path.ipar)}"
        shown = lettering.fit(name, room - _HANDLE - lettering.width(before + after))
        entries.append((before + shown + after, Line2D([], [], **style)))
    return entries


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


def add_legend(
    owner: Axes | Figure, entries: Entries, lettering: Lettering, room: float, **place: Any
) -> float:
    """Add a legend with as many columns as fit into `room`, and return its height."""
    texts, handles = zip(*entries, strict=True)
    widths = np.array([lettering.width(text) + _HANDLE for text in texts])
    columns = max(
        count
        for count in range(1, min(len(texts), _MOST_COLUMNS) + 1)
        if count == 1 or sum(part.max() for part in np.array_split(widths, count)) <= room
    )
    # The texts are set afterwards, since matplotlib drops an entry that starts with an underscore.
    legend = owner.legend(
        handles, ["x"] * len(texts), ncols=columns, prop=lettering.font(), frameon=False, **_SPACING, **place
    )
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set(text=text, parse_math=False, usetex=False)
    lines = np.array([text.count("\n") + 1 for text in texts])
    return _ROW * max(part.sum() for part in np.array_split(lines, columns)) + 4
