"""The fixed styles of guides, regions and marks. Charts name them without loading matplotlib."""

from typing import Any

Style = dict[str, Any]  # keyword arguments of a line

GREY, SIZES = "#666666", "#004A75"
REGION_I, REGION_II = "#FDEBC8", "#B3D4EA"

BOUNDARY: Style = {"color": "black", "linewidth": 1.3}
CEILING: Style = {"color": "black", "linewidth": 0.9, "linestyle": ":"}
WHOLE: Style = {"color": "black", "linewidth": 0.9, "linestyle": (0, (6, 2.5))}
ENOUGH: Style = {"color": "#B2182B", "linewidth": 0.9, "linestyle": (0, (3, 1.5))}
TRUTH: Style = {"color": "black", "linewidth": 0.6, "linestyle": (0, (8, 2, 1, 2))}
RULE: Style = {"color": GREY, "linewidth": 0.5}
UNMEASURED: Style = {"color": GREY, "linewidth": 0.9, "linestyle": (0, (1, 1.6))}
HATCHING: Style = {"facecolor": "none", "edgecolor": "#D0D0D0", "hatch": "////", "linewidth": 0}
RING: Style = {
    "color": "black",
    "linestyle": "",
    "linewidth": 0,
    "marker": "o",
    "markersize": 8.5,
    "markerfacecolor": "none",
    "markeredgewidth": 0.8,
}
TWIN: Style = {
    "color": GREY,
    "linestyle": (0, (3, 1.5)),
    "linewidth": 0.8,
    "marker": "o",
    "markersize": 2.8,
    "markerfacecolor": "white",
    "markeredgewidth": 0.6,
}
CLOUD: Style = {
    "color": GREY,
    "alpha": 0.45,
    "linewidth": 0,
    "marker": "o",
    "markersize": 2.4,
    "markeredgewidth": 0,
}
FAINT_TWIN: Style = {**TWIN, "linewidth": 0.5, "marker": ""}  # of one among several schemes
