"""Labels that find a free place in a plane each time it is drawn, whatever the size of its axes."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from ibplane._types import Floats
from ibplane.reporting.figures._lettering import Lettering

_DIRECTIONS = np.array([(1, -1), (0, -1), (1, 0), (-1, 1), (0, 1), (-1, 0), (1, 1), (-1, -1)])
_UNIT_STEPS = _DIRECTIONS / np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
# These lengths are in points.
_GAPS = 3.5, 7.0  # between a label and what it names; the first is tried first
_CLEARANCE = 1.2  # between a label and anything else
_APART = 14.0  # between two places that are named, or it would be unclear which label is whose


class Labels(Artist):
    """Moves its labels, first come first served, clear of lines and of each other, or else hides them."""

    zorder = -1  # before the labels are drawn

    def __init__(self, ax: Axes, lettering: Lettering) -> None:
        super().__init__()
        self._ax, self._lettering = ax, lettering
        self._labels: list[tuple[Text, Floats, bool]] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, text: str, anchors: Floats, *, centred: bool = False, **style: Any) -> None:
        """It stands beside one of the anchors, or is centred on one. They are points of data, best first."""
        style |= self._lettering.style(text)
        label = self._ax.text(0, 0, text, ha="center", va="center", zorder=6, in_layout=False, **style)
        self._labels.append((label, anchors, centred))

    def draw(self, renderer: Any) -> None:
        ax, point = self._ax, renderer.points_to_pixels(1.0)  # all that follows is in pixels
        lines: list[Path] = []
        markers = []
        for line in ax.lines:
            path = line.get_transform().transform_path(line.get_path())
            if line.get_linestyle() == "None":
                markers.append((path.vertices, line.get_markersize() * point / 3))
            else:
                lines += map(Path, path.to_polygons(closed_only=False))  # a gap parts a line
        taken: list[Bbox] = []
        named = np.empty((0, 2))

        def is_free(box: Bbox) -> bool:
            return not (
                ax.bbox.count_contains(box.get_points()) < 2
                or box.count_overlaps(taken)
                or any(box.padded(radius).count_contains(centres) for centres, radius in markers)
                or any(line.intersects_bbox(box, filled=False) for line in lines)
            )

        for text, anchors, centred in self._labels:
            text.set_visible(True)  # or it would have no size
            half = np.divide(text.get_window_extent(renderer).size, 2)
            shifts = (
                [0]
                if centred
                else np.vstack([_DIRECTIONS * half + _UNIT_STEPS * gap * point for gap in _GAPS])
            )
            places = (
                (anchor, anchor + shift)
                for anchor in ax.transData.transform(anchors)
                if (np.linalg.norm(anchor - named, axis=1) > _APART * point).all()
                for shift in shifts
            )
            half += _CLEARANCE * point
            for anchor, centre in places:
                if is_free(box := Bbox([centre - half, centre + half])):
                    text.set_position(tuple(ax.transData.inverted().transform(centre)))
                    taken.append(box)
                    named = np.vstack([named, anchor])
                    break
            else:
                text.set_visible(False)
