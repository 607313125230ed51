"""Charts as plain values for the report's script, with matplotlib's styles as attributes of SVG."""

import json
from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from ibplane.reporting._wording import heading
from ibplane.reporting.figures._chart import Chart
from ibplane.reporting.figures._pens import Style
from ibplane.reporting.figures._styles import step_colours

_PIXELS = 1.6  # for each point of a printed figure
_DASHES = {"-": (), ":": (1, 1.65)}  # in line widths
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE4: "C"}


def _pen(style: Style) -> dict[str, Any]:
    width, kind = _PIXELS * style["linewidth"], style.get("linestyle", "-")
    dashes = _DASHES[kind] if isinstance(kind, str) else kind[1]
    return {
        "stroke": style["color"],
        "stroke-width": round(width, 2),
        "stroke-dasharray": " ".join(f"{width * dash:.1f}" for dash in dashes) or "none",
        "fill": "none",
    }


def _marker(style: Style) -> dict[str, Any]:
    shape, size = MarkerStyle(style["marker"]), _PIXELS * 1.15 * style["markersize"]
    pieces = shape.get_path().iter_segments(
        shape.get_transform() + Affine2D().scale(size, -size), simplify=False
    )
    outline = (
        _COMMANDS[code] + " ".join(f"{value:z.2f}" for value in points) if code in _COMMANDS else "Z"
        for points, code in pieces
    )
    return {
        "d": "".join(outline),
        "fill": style["markerfacecolor"],
        "stroke": style.get("markeredgecolor", style["color"]),
        "stroke-width": round(_PIXELS * style["markeredgewidth"], 2),
    }


def _plain(value: Any) -> Any:
    """For `json.dumps`, which calls it with each array, and with a chart and each of its parts."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value).round(5).tolist()
    content = dict(vars(value))
    if style := content.pop("style", None):
        content |= {"pen": _pen(style), "marker": _marker(style) if "marker" in style else None}
    return content


def chart_json(chart: Chart) -> dict[str, Any]:
    colours = [to_hex(colour) for colour in step_colours(len(chart.steps))]
    content = _plain(chart) | {"title": heading(chart.full_name, chart.subject), "step_colours": colours}
    return json.loads(json.dumps(content, default=_plain))
