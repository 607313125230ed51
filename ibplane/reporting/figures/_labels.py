"""Labels that find a free place in a plane each time it is drawn, whatever the size of its axes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text
from numpy.typing import ArrayLike

from ibplane._types import Floats

_DIRECTIONS = np.array([(1, -1), (0, -1), (1, 0), (-1, 1), (0, 1), (-1, 0), (1, 1), (-1, -1)])
_CLEARANCE = 1.2  # points between a label and anything else
_ROOMY = 3.0  # further points around a label in a region, where there is room
_LEADER_FROM = 6.0  # a label this many points from its anchor gets a line to it
_APART = 17.0  # points between two markers that are named


@dataclass(frozen=True, eq=False)
class _Label:
    text: Annotation
    anchors: Floats  # in data coordinates, best first
    gaps: Sequence[float]  # points from the anchor, best first; 0 is centred on it
    among: Floats | None  # the markers, in data coordinates, of which it names one


class Labels(Artist):
    """Moves its labels, first come first served, clear of lines and of each other, or else hides them."""

    zorder = -1  # before the labels are drawn

    def __init__(self, ax: Axes, style: Callable[[str], dict[str, Any]]) -> None:
        super().__init__()
        self._ax, self._style = ax, style
        self._labels: list[_Label] = []
        self._placed_for: object = None  # so that a figure saved in three formats is arranged once
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(
        self,
        text: str,
        anchors: ArrayLike,
        gaps: Sequence[float],
        *,
        color: str = "black",
        backed: bool = False,
        among: Floats | None = None,
    ) -> None:
        """A `backed` label has a white ground, to be read over hatching."""
        points = np.reshape(np.asarray(anchors, dtype=np.float64), (-1, 2))
        if not text or not len(points):
            return
        leader = {"arrowstyle": "-", "linewidth": 0.5, "color": color, "shrinkA": 0, "shrinkB": 0}
        annotation = self._ax.annotate(
            text,
            tuple(points[0]),
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            color=color,
            zorder=6,
            in_layout=False,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.6} if backed else None,
            arrowprops=leader if max(gaps) >= _LEADER_FROM else None,
            **self._style(text),
        )
        self._labels.append(_Label(annotation, points, gaps, among))

    def draw(self, renderer: Any) -> None:
        scale = 1 / renderer.points_to_pixels(1.0)  # all that follows is in points
        frame = self._ax.bbox.get_points() * scale
        ax = self._ax
        state = (frame.round(2).tolist(), ax.axis(), ax.get_xscale(), len(ax.lines), len(self._labels))
        if state != self._placed_for:
            self._place(renderer, scale, frame)
            self._placed_for = state

    def _place(self, renderer: Any, scale: float, frame: Floats) -> None:
        ink = np.vstack([np.empty((0, 2)), *(_ink(line, scale, frame) for line in self._ax.lines)])
        boxes, marked = np.empty((0, 4)), np.empty((0, 2))
        for label in self._labels:
            label.text.set_visible(True)
            extent = Text.get_window_extent(label.text, renderer)  # without the leader line
            half = np.array(extent.size) * scale / 2
            anchors = self._ax.transData.transform(label.anchors) * scale
            rivals = (
                np.empty((0, 2)) if label.among is None else self._ax.transData.transform(label.among) * scale
            )
            crowded = len(rivals) and (np.linalg.norm(marked - anchors[0], axis=1) < _APART).any()
            places = () if crowded else _free_places(anchors, label.gaps, half, frame, ink, boxes)
            place = next(
                (one for one in places if _unmistakable(anchors[one[0]], *one[1:], half, rivals)), None
            )
            label.text.set_visible(place is not None)
            if place is None:
                continue
            index, gap, offset = place
            label.text.xy, label.text.xyann = tuple(label.anchors[index]), tuple(offset)
            if label.text.arrow_patch is not None:
                label.text.arrow_patch.set_visible(gap >= _LEADER_FROM)
            boxes = np.vstack([boxes, [*(anchors[index] + offset), *half]])
            ink = np.vstack([ink, np.linspace(anchors[index], anchors[index] + offset, 12)])
            if len(rivals):
                marked = np.vstack([marked, anchors[index]])


def _ink(line: Line2D, scale: float, frame: Floats) -> Floats:
    """Points that cover a line, or the corners of its markers."""
    points = line.get_transform().transform(line.get_xydata()) * scale
    points = points[np.isfinite(points).all(axis=1)]
    if line.get_linestyle() == "None" or len(points) < 2:
        return (points[:, None] + _DIRECTIONS * line.get_markersize() / 3).reshape(-1, 2)
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    steps = np.linspace(0, along[-1], int(min(along[-1], 4 * np.ptp(frame)) / 2) + 2)
    return np.column_stack([np.interp(steps, along, coordinate) for coordinate in points.T])


def _free_places(
    anchors: Floats, gaps: Sequence[float], half: Floats, frame: Floats, ink: Floats, boxes: Floats
) -> Iterator[tuple[int, float, Floats]]:
    """The anchors, gaps and offsets at which a box of half-size `half` touches nothing, best first."""
    for gap, room in [(0.0, _ROOMY)] * (gaps[0] == 0) + [(gap, 0.0) for gap in gaps]:
        reach = half + _CLEARANCE + room
        steps = gap / np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
        offsets = _DIRECTIONS * (half + steps) if gap else np.zeros((1, 2))
        centres = (anchors[:, None] + offsets).reshape(-1, 1, 2)
        free = ((centres - reach >= frame[0]) & (centres + reach <= frame[1])).all(axis=(1, 2))
        free &= ~np.any(np.all(abs(centres - boxes[:, :2]) < reach + boxes[:, 2:] + (2, 0), axis=2), axis=1)
        for place in np.flatnonzero(free):
            index, direction = divmod(int(place), len(offsets))
            if (abs(centres[place] - ink) < reach).all(axis=1).any():
                continue
            leader = np.linspace(anchors[index], centres[place, 0], 12)[:, None]
            if gap < _LEADER_FROM or not np.all(abs(leader - boxes[:, :2]) < boxes[:, 2:] + 1, axis=2).any():
                yield index, gap, offsets[direction]


def _unmistakable(anchor: Floats, gap: float, offset: Floats, half: Floats, rivals: Floats) -> bool:
    """Whether a line leads to the label's marker, or no other marker that can be told from it is as near."""
    others = rivals[np.linalg.norm(rivals - anchor, axis=1) > 1]
    distances = np.linalg.norm(np.maximum(abs(others - anchor - offset) - half, 0), axis=1)
    return gap >= _LEADER_FROM or bool((distances > gap + 1).all())
