"""The chart of a boundary alone, or with a caller's encoders under it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ibplane.boundary import Boundary, Placement
from ibplane.reporting._wording import bits
from ibplane.reporting.figures._chart import COMPLEXITY, X_AXES, Chart, Series, apart, boundary_guide, level
from ibplane.reporting.figures._look import Look
from ibplane.reporting.figures._pens import CEILING, CLOUD, Style

Encoders = Mapping[Any, Any] | Iterable[Any] | None

_NAMED = 12  # encoders; more are drawn as a cloud
_SATURATED = 0.99  # of I(X;Y); a curve may creep on for many bits after that


def _placed(boundary: Boundary, encoders: Encoders) -> dict[str, Placement]:
    if getattr(encoders, "ndim", 3) < 2 or isinstance(encoders, str):
        raise TypeError('give the encoders by name, as in encoders={"English": q}, or as a list')
    if not isinstance(encoders, Mapping):
        encoders = dict(enumerate(() if encoders is None else encoders, 1))
    points = {}
    for name, encoder in encoders.items():
        try:
            points[str(name)] = encoder if isinstance(encoder, Placement) else boundary.place(encoder)
        except ValueError as error:
            raise ValueError(f"cannot place encoder {name!r}: {error}") from None
    return points


def _series(name: str, style: Style, points: list[Placement], score: str) -> Series:
    x, y = np.array([[point.complexity, point.relevance] for point in points]).T
    return Series(name, x, y, style={**style, "linestyle": ""}, score=score)


def encoder_chart(boundary: Boundary, encoders: Encoders, look: Look) -> Chart:
    """Of many encoders, only those that the author picks out in some way stand out from the cloud."""
    if look.x not in (None, COMPLEXITY):
        raise ValueError("a boundary has no stored bits and no depth; draw it by complexity")
    points = _placed(boundary, encoders)
    picked = {*(look.names or ()), *(look.colors or ()), *(look.highlight or ()), *(look.schemes or ())}
    named = [name for name in points if len(points) <= _NAMED or name in picked]
    series = [_series(name, {}, [points[name]], f"gap {bits(points[name].gap)} bits") for name in named]
    if cloud := [point for name, point in points.items() if name not in named]:
        label = f"{len(cloud):,} {'other encoders' if named else 'encoders'}"
        gap = float(np.median([point.gap for point in cloud]))
        series.append(_series(label, CLOUD, cloud, f"median gap {bits(gap)} bits"))
    curve, ceiling = boundary_guide("IB boundary", boundary), level("I(X;Y)", boundary.information, CEILING)
    saturated = np.interp(_SATURATED * boundary.relevance[-1], boundary.relevance, boundary.complexity)
    return Chart(
        subject="encoders under the boundary" if series else "the information-bottleneck boundary",
        x_label=X_AXES[COMPLEXITY],
        reach=min(1.25 * float(saturated), float(boundary.complexity[-1])),
        series=series,
        guides=[curve, ceiling] if apart(curve, ceiling) else [curve],
        ceiling=curve,
        caption="The black line is the information-bottleneck boundary, above which no encoder can lie.",
        named_points=True,
    )
