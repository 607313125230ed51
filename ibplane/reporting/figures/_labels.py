"""Labels that find a free place in a plane each time it is drawn, whatever the size of its axes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ibplane._types import Floats

_DIRECTIONS = np.array([(1, -1), (0, -1), (1, 0), (-1, 1), (0, 1), (-1, 0), (1, 1), (-1, -1)])
_GRID = np.mgrid[-1:1:21j, -1:1:5j].reshape(2, -1).T  # points that cover a label, so that others avoid it
# These lengths are in points.
_GAPS = 3.5, 7.0  # between a label and what it names; the first is tried first
_CLEARANCE = 1.2  # between a label and anything else
_APART = 14.0  # between two places that are named, or it would be unclear which label is whose


class Labels(Artist):
    """Moves its labels, first come first served, clear of lines and of each other, or else hides them."""

    zorder = -1  # before the labels are drawn

    def __init__(self, ax: Axes, style: Callable[[str], dict[str, Any]]) -> None:
        super().__init__()
        self._ax, self._style = ax, style
        self._labels: list[tuple[Text, Floats, bool]] = []
        self._placed_for: object = None  # so that a figure saved in three formats is arranged once
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, text: str, anchors: Floats, *, centred: bool = False, **style: Any) -> None:
        """It stands beside one of the anchors, or is centred on one. They are points of data, best first."""
        if text and len(anchors):
            style |= {"ha": "center", "va": "center", "zorder": 6, "in_layout": False}
            self._labels.append((self._ax.text(0, 0, text, **style, **self._style(text)), anchors, centred))

    def draw(self, renderer: Any) -> None:
        scale = 1 / renderer.points_to_pixels(1.0)  # all that follows is in points
        ax, frame = self._ax, self._ax.bbox.get_points() * scale
        state = (frame.round(2).tolist(), ax.axis(), ax.get_xscale(), len(ax.lines), len(self._labels))
        if self._labels and state != self._placed_for:
            self._place(renderer, scale, frame)
            self._placed_for = state

    def _place(self, renderer: Any, scale: float, frame: Floats) -> None:
        to_pixels = self._ax.transData
        ink = np.vstack([_ink(line, scale, frame) for line in self._ax.lines])
        named = np.empty((0, 2))
        for text, anchors, centred in self._labels:
            text.set_visible(True)
            half = np.array(text.get_window_extent(renderer).size) * scale / 2 + _CLEARANCE
            points = to_pixels.transform(anchors) * scale
            points = points[(np.linalg.norm(points[:, None] - named, axis=2) > _APART).all(axis=1)]
            found = _free_place(points, half, frame, ink, centred=centred)
            text.set_visible(found is not None)
            if found is not None:
                point, centre = found
                text.set_position(tuple(to_pixels.inverted().transform(centre / scale)))
                named = np.vstack([named, point])
                ink = np.vstack([ink, centre + half * _GRID])


def _ink(line: Line2D, scale: float, frame: Floats) -> Floats:
    """Points that cover a line, or the corners of its markers."""
    points = line.get_transform().transform(line.get_xydata()) * scale
    points = points[np.isfinite(points).all(axis=1)]
    if line.get_linestyle() == "None" or len(points) < 2:
        return (points[:, None] + _DIRECTIONS * line.get_markersize() / 3).reshape(-1, 2)
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    steps = np.linspace(0, along[-1], int(min(along[-1], 4 * np.ptp(frame)) / 2) + 2)
    return np.column_stack([np.interp(steps, along, coordinate) for coordinate in points.T])


def _free_place(
    points: Floats, half: Floats, frame: Floats, ink: Floats, *, centred: bool
) -> tuple[Floats, Floats] | None:
    """The first of the points that has room for a box of half-size `half`, and the centre of that box."""
    lengths = np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
    beside = np.vstack([_DIRECTIONS * (half - _CLEARANCE + gap / lengths) for gap in _GAPS])
    for point in points:
        for centre in [point] if centred else point + beside:
            inside = (centre - half >= frame[0]).all() and (centre + half <= frame[1]).all()
            if inside and not (abs(centre - ink) < half).all(axis=1).any():
                return point, centre
    return None
