"""What a plane shows, in the units of its axes. The figures and the report's script both draw from this."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from matplotlib.colors import is_color_like, to_hex

from ibplane._options import LARGEST, SMALLEST
from ibplane._types import Floats
from ibplane.analysis import Curve, polyline
from ibplane.boundary import Boundary
from ibplane.reporting._wording import one_line
from ibplane.reporting.figures._styles import BOUNDARY, CEILING, GREY, Style

COMPLEXITY, DEPTH = "complexity", "depth"
X_AXES = {COMPLEXITY: "Complexity I(X;T), bits", "stored-bits": "Stored bits", "stored-bytes": "Stored bytes"}
Y_AXIS = "Relevance I(Y;T), bits"
CROWD = 4  # of more schemes than this, only the leading ones are drawn in full colour
HEADROOM = 1.17  # the top of a plane, over its highest curve


def _can_be_drawn(low: float, high: float) -> bool:
    return max(abs(low), abs(high)) <= LARGEST and high - low > SMALLEST * max(abs(low), 1)


@dataclass(frozen=True, kw_only=True)
class Look:
    """An author's choices, each as `plot_plane` describes it."""

    x: str = COMPLEXITY
    by_depth: bool | None = None  # of layers; if None, where there are several layers at a single step
    xscale: str | None = None
    title: str | None = None
    names: Mapping[str, str] | None = None
    colors: Mapping[str, str] | None = None
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None

    @classmethod
    def of(cls, x: str | None = None, **options: Any) -> Self:
        """From the arguments of `plot_plane`, whose `x` may also be None or "depth"."""
        if x in (None, DEPTH):
            return cls(by_depth=None if x is None else True, **options)
        return cls(x=str(x), by_depth=False, **options)

    def __post_init__(self) -> None:
        if self.x not in X_AXES:
            raise ValueError(f"x must be one of {', '.join([*X_AXES, DEPTH])}, not {self.x!r}")
        if self.xscale not in (None, "log", "linear"):
            raise ValueError(f"xscale must be log or linear, not {self.xscale!r}")
        for option, ends in ("xlim", self.xlim), ("ylim", self.ylim):
            if ends is not None and not (np.shape(ends) == (2,) and _can_be_drawn(*ends)):
                raise ValueError(
                    f"{option} must be two finite numbers within ±{LARGEST:g} that differ visibly, the "
                    f"lower first, not {ends}"
                )
        for option, chosen in ("names", self.names), ("colors", self.colors):
            if not isinstance(chosen, Mapping | None):
                raise TypeError(f"{option} must be a dict, with the result's own names as its keys")
        for name, colour in (self.colors or {}).items():
            if not is_color_like(colour):
                raise ValueError(f"{colour!r}, for {name}, is not a colour; give one such as teal or #0072B2")

    def check_names(self, known: list[str]) -> None:
        for name in [*(self.names or ()), *(self.colors or ())]:
            if name not in known:
                raise ValueError(f"nothing is named {name!r}; choose from {one_line(', '.join(known))}")

    def name(self, name: str) -> str:
        return one_line((self.names or {}).get(name, name))

    def colour(self, name: str) -> str | None:
        return to_hex(self.colors[name]) if self.colors and name in self.colors else None


@dataclass(frozen=True, eq=False)
class Guide:
    """A line that stays level after its last point, to the edge of the plane."""

    name: str
    x: Floats
    y: Floats
    style: Style
    detail: str = ""  # follows the name in a legend


@dataclass(frozen=True, eq=False)
class Upright:
    label: str  # written beside it
    x: float
    style: Style
    height: float | None = None  # if None, that of the plane
    meaning: str = ""  # its entry in a legend


@dataclass(frozen=True, eq=False)
class Area:
    name: str
    x: Floats
    low: Floats
    high: Floats
    colour: str
    meaning: str = ""  # follows the name in a legend


@dataclass(frozen=True, kw_only=True, eq=False)
class Series:
    """The points of a scheme or a layer, and the line that goes with them."""

    name: str
    label: str  # its name as shown
    style: Style
    x: Floats
    y: Floats
    line: tuple[Floats, Floats]
    readings: list[str]  # each point in words
    rank: int | None = None
    faded: bool = False  # one of a crowd, drawn behind the leading ones
    score: str = ""
    unit: str = ""  # of the sizes
    sizes: dict[int, str] = field(default_factory=dict)  # by point, the three most telling first
    recommended: list[int] = field(default_factory=list)
    interval: tuple[Floats, Floats] | None = None  # of y
    spread: Area | None = None  # of the line, over several seeds
    own_colour: bool = False  # a layer's markers have the author's colour, and not those of the steps
    x_low: Floats | None = None  # where x is the upper of two bounds
    twin: "Series | None" = None  # on shuffled labels
    regions: list[Area] = field(default_factory=list)  # shaded when it is shown alone, as are its `ends`
    ends: list[Upright] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, eq=False)
class Chart:
    dataset: str  # empty if it has no name
    subject: str  # the protocol or the estimator, in words
    protocol: str = ""
    x: str = COMPLEXITY  # which of `X_AXES` it has
    x_label: str
    y_label: str = Y_AXIS
    log: bool  # whether the x axis is logarithmic above 1
    reach: float  # the greatest x that must be in view
    bottom: float
    top: float
    series: list[Series]  # best first
    guides: list[Guide]
    ceiling: Guide | None  # no code can lie above it
    uprights: list[Upright] = field(default_factory=list)
    band: Area | None = None  # the boundary's interval, which runs on as a guide does
    log_start: float = 0  # where a logarithmic x axis begins
    scored: bool = False  # whether areas of this plane are scores
    note: str = ""  # for its caption
    steps: list[float] = field(default_factory=list)  # of training; each series then has a point for each
    named_points: bool = False  # each series of one point has its name beside it
    seeds: int = 1  # how many runs its lines are the mean of

    def x_limits(self) -> tuple[float, float]:
        if self.x == DEPTH:  # the series stand at 1, 2 and so on
            return 0.5, self.reach + 0.5
        return (self.log_start, 1.25 * self.reach) if self.log and self.reach > 1 else (0, 1.06 * self.reach)


def level(name: str, height: float, style: Style, detail: str = "") -> Guide:
    return Guide(name, np.zeros(1), np.array([height]), style, detail)


def boundary_guide(name: str, curve: Curve | Boundary, style: Style = BOUNDARY, detail: str = "") -> Guide:
    return Guide(name, *polyline(curve.complexity, curve.relevance), style, detail)


def entropy_ceiling(label_entropy: float) -> Guide:
    corners = np.array([0, label_entropy])
    return Guide("ceiling min(x, H(Y))", corners, corners, CEILING)


def proven_ceiling(curve: Curve | None, label_entropy: float) -> Guide:
    """min(x, H(Y)); or, where it is lower, the boundary raised by its bound, if that bound is proven."""
    ceiling = entropy_ceiling(label_entropy)
    if curve is None or curve.bound is None or not curve.rigorous:
        return ceiling
    found = boundary_guide("", curve)
    x = np.union1d(found.x, ceiling.x)
    # Both curves are concave, so the lower of the two bends only at their corners and crossings.
    gap = np.interp(x, found.x, found.y) + curve.bound - np.minimum(x, label_entropy)
    cross = np.flatnonzero(gap[:-1] * gap[1:] < 0)
    x = np.union1d(x, x[cross] + np.diff(x)[cross] * gap[cross] / (gap[cross] - gap[cross + 1]))
    y = np.minimum(np.interp(x, found.x, found.y) + curve.bound, np.minimum(x, label_entropy))
    return Guide("proven ceiling", x, y, CEILING)


def apart(one: Guide, other: Guide, top: float) -> bool:
    """Whether the eye can tell two guides from each other."""
    x = np.union1d(one.x, other.x)
    return bool(abs(np.interp(x, one.x, one.y) - np.interp(x, other.x, other.y)).max() > 0.01 * top)


def counting_limit(samples: int) -> Upright:
    style = {"color": GREY, "linewidth": 0.9, "linestyle": ":"}
    return Upright("log₂ N", math.log2(max(samples, 1)), style, meaning="log₂ N, where counting stalls")


def floor(lowest: float, highest: float, top: float) -> float:
    """The bottom of a plane: 0, unless an estimate is negative or all lie on the axis."""
    return min(lowest, 0) - 0.02 * top if min(lowest, highest - 0.02 * top) < 0 else 0.0
