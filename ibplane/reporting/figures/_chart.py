"""What a plane shows, in the units of its axes. The figures and the report's script both draw from this.

Each kind of result makes a `Chart` of all that it measured. `styled` then applies the author's choices, and
fills in the labels, styles and limits.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ibplane._types import Floats
from ibplane.analysis import Curve, polyline
from ibplane.boundary import Boundary
from ibplane.reporting._wording import SUBSET
from ibplane.reporting.figures._pens import BOUNDARY, CEILING, REGION_I, REGION_II, RULE, Style

COMPLEXITY, DEPTH = "complexity", "depth"
X_AXES = {COMPLEXITY: "Complexity I(X;T), bits", "stored-bits": "Stored bits", "stored-bytes": "Stored bytes"}
Y_AXIS = "Relevance I(Y;T), bits"
INTERVAL, SPREAD = "95% interval", "± 1 standard deviation over seeds"
COUNTING_LIMIT = "The vertical line is the logarithm of the number of samples, where counting stalls."

Line = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Guide:
    """A line that stays level after its last point, to the edge of the plane."""

    name: str
    x: Floats
    y: Floats
    style: Style
    detail: str = ""  # follows the name in a legend
    minor: bool = False  # the paper style leaves it out, and it need not be in view
    interval: Line | None = None  # the lower and upper ends of y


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
    meaning: str  # follows the name in a legend


@dataclass(frozen=True, eq=False)
class Series:
    """The points of a scheme, which a line joins from left to right, or those of a layer at each step."""

    name: str
    x: Floats
    y: Floats
    label: str = ""  # its name as shown, which `styled` fills in
    style: Style = field(default_factory=dict)  # what differs from the style that its place gives it
    readings: list[str] = field(default_factory=list)  # each point in words
    interval: Line | None = None  # the lower and upper ends of y
    envelope: Line | None = None  # the curve that is scored, if that is not the line through the points
    rank: int | None = None
    faded: bool = False  # in a crowd, it is drawn behind the others
    score: str = ""  # follows the name in a legend
    verdict: str = ""  # the score in full, for the title where it is drawn alone
    unit: str = ""  # of the sizes
    sizes: dict[int, str] = field(default_factory=dict)  # by point, the three most telling first
    recommended: list[int] = field(default_factory=list)
    x_low: Floats | None = None  # where x is the upper of two bounds
    twin: "Series | None" = None  # on shuffled labels
    regions: list[Area] = field(default_factory=list)  # shaded when it is shown alone, as are its `ends`
    ends: list[Upright] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, eq=False)
class Chart:
    dataset: str = ""  # empty if it has no name
    subset: bool = False  # whether only some of the dataset's rows were read
    subject: str  # the protocol or the estimator, in words
    protocol: str = ""
    x: str = COMPLEXITY  # one of `X_AXES`, or `DEPTH`
    x_label: str
    y_label: str = Y_AXIS
    log: bool = False  # whether the x axis is logarithmic above 1
    series: list[Series]  # in the order in which they were asked for; once styled, best first
    unshown: list[str] = field(default_factory=list)  # the schemes that have no place on this x axis
    guides: list[Guide]
    ceiling: Guide | None = None  # no code can lie above it
    uprights: list[Upright] = field(default_factory=list)
    interval_name: str = INTERVAL  # what the intervals of the guides and the series are
    reach: float = 0  # the greatest x that must be in view
    log_start: float = 0  # where a logarithmic x axis begins
    bottom: float = 0
    top: float = 0  # the greatest y that must be in view
    scored: bool = False  # whether areas of this plane are scores
    note: str = ""  # what a reader must know, which the legend or the caption says
    caption: str = ""  # what the markers and the guides are
    steps: list[float] = field(default_factory=list)  # of training; each series then has a point for each
    named_points: bool = False  # each series has its name beside its last point
    one_scale: bool = False  # charts of this kind share both axes, however their heights differ
    seeds: int = 1  # how many runs its lines are the mean of

    @property
    def full_name(self) -> str:
        return self.dataset + SUBSET if self.subset else self.dataset

    @property
    def shaded(self) -> bool:
        """Whether it shows regions, as it does for a scheme that is alone."""
        return len(self.series) == 1 and bool(self.series[0].regions)

    def x_limits(self) -> tuple[float, float]:
        if self.x == DEPTH:  # the series stand at 1, 2 and so on
            return 0.5, self.reach + 0.5
        return (self.log_start, 1.25 * self.reach) if self.log and self.reach > 1 else (0, 1.06 * self.reach)


def shaded(scored: Any) -> list[Area]:
    """Regions I and II, from what `regions` gives."""
    table = np.array([scored.x, np.maximum(scored.boundary, scored.trajectory), scored.trajectory])
    x, upper, lower = table[:, np.append(True, (abs(np.diff(table)) > 1e-9).any(axis=0))]  # without repeats
    return [
        Area("Region I", x, lower, upper, REGION_I, "the area missed"),
        Area("Region II", x, 0 * x, lower, REGION_II, "the area attained"),
    ]


def level(name: str, height: float, style: Style, detail: str = "") -> Guide:
    return Guide(name, np.zeros(1), np.array([height]), style, detail)


def boundary_guide(name: str, curve: Curve | Boundary) -> Guide:
    return Guide(name, *polyline(curve.complexity, curve.relevance), BOUNDARY)


def entropy_ceiling(label_entropy: float) -> Guide:
    corners = np.array([0, label_entropy])
    return Guide("ceiling min(x, H(Y))", corners, corners, CEILING, minor=True)


def apart(one: Guide, other: Guide) -> bool:
    """Whether the eye can tell two guides from each other."""
    x = np.union1d(one.x, other.x)
    gaps = np.interp(x, one.x, one.y) - np.interp(x, other.x, other.y)
    return bool(abs(gaps).max() > 0.01 * other.y.max())


def counting_limit(samples: int) -> Upright:
    return Upright("log₂ N", math.log2(max(samples, 1)), RULE, meaning="log₂ N, where counting stalls")
