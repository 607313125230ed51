"""How figures look: Okabe and Ito's and Paul Tol's colours, with markers and dashes to tell them in grey."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.colors import to_hex

from ibplane._types import Floats
from ibplane.reporting.figures._pens import Style

COLUMN, PAGE = 3.5, 7.0  # a journal's widths, in inches
FONT_SIZE = 8.0  # points, for a figure printed at its own size
_PAPER_FONT = "STIXGeneral"  # it looks like Times, and comes with matplotlib

# The first colours are dark and light in turn, so that they differ in grey too. The lengths of these lists
# share no factor, so that no two schemes look alike. No scheme is dotted, as that means "not measured".
_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#882255", "#56B4E9", "#D55E00", "#332288", "#CC79A7", "#117733"),
    *("#999933", "#AA4499", "#EE3377", "#44AA99", "#661100", "#7755DD", "#555555", "#CC3311", "#66A61E"),
    "#A6761D",
)
_MARKERS = "os^DvPX*<>pd"
_DASHES = ("-", (0, (4, 1.2)), "-", (0, (6, 1, 1.5, 1)), (0, (7, 1.5)))


def house_style(*, paper: bool = False) -> AbstractContextManager[None]:
    """Matplotlib's defaults, whatever the user's settings, until the block ends."""
    font = _PAPER_FONT if paper else "sans-serif"
    # Hinting is slow, and does not show at the resolution of print.
    ours = {"svg.hashsalt": "ibplane", "font.family": font, "text.hinting": "no_hinting"}
    return matplotlib.style.context(["default", ours])


def setting(key: Any, ours: Any) -> Any:
    """The caller's value in `rcParams`, or ours where that is still matplotlib's default."""
    return ours if rcParams[key] == rcParamsDefault[key] else rcParams[key]


def scheme_style(index: int, colour: str | None = None) -> Style:
    """Filled and hollow markers take turns, and swap when the shapes come round again."""
    cycle = setting("axes.prop_cycle", None)
    colours = cycle.by_key().get("color", _COLOURS) if cycle else _COLOURS
    colour = to_hex(colour or colours[index % len(colours)])
    marker, filled = _MARKERS[index % len(_MARKERS)], (index + index // len(_MARKERS)) % 2 == 0
    size = setting("lines.markersize", 3.8) * {"*": 1.6, "D": 0.9, "s": 0.95, "o": 1}.get(marker, 1.2)
    return {
        "color": colour,
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": setting("lines.linewidth", 1.1),
        "marker": marker,
        "markersize": size if filled else 0.9 * size,
        "markerfacecolor": colour if filled else "white",
        "markeredgecolor": colour,
        "markeredgewidth": 0.3 if filled else 0.8,
    }


def finer(style: Style) -> Style:
    """For small axes."""
    return {**style, **{name: 0.8 * style[name] for name in ("linewidth", "markersize", "markeredgewidth")}}


def faded(style: Style) -> Style:
    """For a scheme behind the leading ones."""
    return {**finer(style), "alpha": 0.5}


def step_colours(count: int) -> Floats:
    """RGBA from dark to light, which reads in grey too. The palest part is left out, for white paper."""
    return matplotlib.colormaps["plasma"](np.linspace(0, 0.88, count))
