"""How figures look: Okabe and Ito's and Paul Tol's colours, with markers and dashes to tell them in grey."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes

from ibplane._types import Floats

Style = dict[str, Any]  # keyword arguments of a line

COLUMN, PAGE = 3.5, 7.0  # a journal's widths, in inches
LARGE, SMALL = 8.0, 7.0  # points, for a figure printed at its own size

GREY, SIZES = "#666666", "#004A75"
REGION_I, REGION_II, INFEASIBLE = "#FDEBC8", "#B3D4EA", "#D0D0D0"

# The lengths share no factor, so that no two schemes look alike.
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#AA4499", "#E69F00", "#332288", "#56B4E9", "#882255", "#999933"),
    *(
        "#CC79A7",
        "#117733",
        "#EE3377",
        "#44AA99",
        "#661100",
        "#7755DD",
        "#555555",
        "#CC3311",
        "#66A61E",
        "#A6761D",
    ),
)
_MARKERS = "os^DvPX*os^D<>pdvPX*<>pd"
_FILLED = (*range(8), *range(12, 16))  # the other markers are hollow
_DASHES = ("-", (0, (4, 1.2)), (0, (5, 1, 1.2, 1)), "-", (0, (2.2, 1)))

BOUNDARY: Style = {"color": "black", "linewidth": 1.3}
CEILING: Style = {"color": "black", "linewidth": 0.9, "linestyle": ":"}
WHOLE: Style = {"color": "black", "linewidth": 0.9, "linestyle": (0, (6, 2.5))}
ENOUGH: Style = {"color": "#B2182B", "linewidth": 0.9, "linestyle": (0, (3, 1.5))}
TRUTH: Style = {"color": "black", "linewidth": 0.6, "linestyle": (0, (8, 2, 1, 2))}
RULE: Style = {"color": "black", "linewidth": 0.5}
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


def house_style(font: str | None = None) -> AbstractContextManager[None]:
    """Matplotlib's defaults, whatever the user's settings, until the block ends."""
    return matplotlib.style.context(
        ["default", {"svg.hashsalt": "ibplane", "font.family": font or "sans-serif"}]
    )


def scheme_style(index: int, colour: str | None = None) -> Style:
    marker, colour = _MARKERS[index % len(_MARKERS)], colour or _COLOURS[index % len(_COLOURS)]
    filled = index % len(_MARKERS) in _FILLED
    return {
        "color": colour,
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": 1.1,
        "marker": marker,
        "markersize": {"*": 6.4, "D": 3.4, "s": 3.4, "o": 3.8}.get(marker, 4.6) * (1 if filled else 0.85),
        "markerfacecolor": colour if filled else "white",
        "markeredgecolor": "white" if filled else colour,
        "markeredgewidth": 0.3 if filled else 0.8,
    }


def layer_style(index: int, colour: str | None = None) -> Style:
    """A layer's markers take the colours of its steps, unless it is given its own."""
    return {**scheme_style(_FILLED[index % len(_FILLED)], colour or GREY), "linestyle": "-"}


def finer(style: Style) -> Style:
    """For small axes."""
    return {**style, **{name: 0.7 * style[name] for name in ("linewidth", "markersize", "markeredgewidth")}}


def faded(style: Style) -> Style:
    """For a scheme behind the leading ones."""
    return {**finer(style), "alpha": 0.35}


def step_colours(count: int) -> Floats:
    """RGBA from dark to light, which reads in grey too. The palest part is left out, for white paper."""
    return matplotlib.colormaps["plasma"](np.linspace(0, 0.88, count))


def thin_frame(ax: Axes) -> None:
    ax.tick_params(labelsize=SMALL, length=2.5, width=0.6, pad=2)
    ax.spines[:].set_linewidth(0.6)
