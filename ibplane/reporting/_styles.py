"""How schemes look: Okabe and Ito's and Paul Tol's colours, with markers and dashes to tell them in grey."""

from typing import Any

Style = dict[str, Any]  # keyword arguments of a line

GREY, SIZES = "#666666", "#004A75"
REGION_I, REGION_II, INFEASIBLE = "#FDEBC8", "#B3D4EA", "#D0D0D0"

# The lengths share no factor, so that no two schemes look alike.
_COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#AA4499",
    "#E69F00",
    "#332288",
    "#56B4E9",
    "#882255",
    "#999933",
    "#CC79A7",
    "#117733",
)
_MARKERS = "os^DvPX*os^D"
_FILLED = 8  # the markers after these are hollow
_DASHES = ("-", (0, (4, 1.2)), (0, (5, 1, 1.2, 1)), "-", (0, (2.2, 1)))

TWIN: Style = {
    "color": GREY,
    "linestyle": (0, (3, 1.5)),
    "linewidth": 0.8,
    "marker": "o",
    "markersize": 2.8,
    "markerfacecolor": "white",
    "markeredgewidth": 0.6,
}
FAINT_TWIN: Style = {**TWIN, "linewidth": 0.5, "marker": ""}  # of one among several schemes


def scheme_style(index: int) -> Style:
    marker, colour = _MARKERS[index % len(_MARKERS)], _COLOURS[index % len(_COLOURS)]
    filled = index % len(_MARKERS) < _FILLED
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


def finer(style: Style) -> Style:
    """For small axes."""
    return {**style, **{name: 0.7 * style[name] for name in ("linewidth", "markersize", "markeredgewidth")}}
