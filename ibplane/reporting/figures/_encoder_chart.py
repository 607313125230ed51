"""The chart of a boundary alone, or with a caller's encoders under it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ibplane.boundary import Boundary, Placement
from ibplane.reporting._wording import bits
from ibplane.reporting.figures._chart import (
    COMPLEXITY,
    HEADROOM,
    X_AXES,
    Chart,
    Look,
    Series,
    apart,
    boundary_guide,
    level,
)
from ibplane.reporting.figures._styles import CEILING, CLOUD, Style, scheme_style

_NAMED = 12  # encoders; more are drawn as a cloud
_SATURATED = 0.99  # of I(X;Y); a curve may creep on for many bits after that


@dataclass(frozen=True, eq=False)
class PlacedEncoders:
    boundary: Boundary
    points: dict[str, Placement]

    @classmethod
    def of(cls, boundary: Boundary, encoders: Mapping[Any, Any] | Iterable[Any] | None) -> Self:
        if getattr(encoders, "ndim", 3) < 2 or isinstance(encoders, str):
            raise TypeError('give the encoders by name, as in encoders={"English": q}, or as a list')
        named = (
            encoders.items()
            if isinstance(encoders, Mapping)
            else enumerate(() if encoders is None else encoders, 1)
        )
        points = {}
        for name, encoder in named:
            try:
                points[str(name)] = encoder if isinstance(encoder, Placement) else boundary.place(encoder)
            except ValueError as error:
                raise ValueError(f"cannot place encoder {name!r}: {error}") from None
        return cls(boundary, points)


def _series(name: str, label: str, style: Style, points: list[Placement], score: str) -> Series:
    x, y = np.array([[point.complexity, point.relevance] for point in points]).T
    style = {**style, "linestyle": ""}
    return Series(
        name=name, label=label, style=style, x=x, y=y, line=(x[:0], y[:0]), readings=[], score=score
    )


def encoder_chart(placed: PlacedEncoders, chosen: list[str], look: Look) -> Chart:
    """Of many encoders, only those that the author names or colours stand out from the cloud."""
    if look.x != COMPLEXITY:
        raise ValueError("a boundary has no stored bits; draw it by complexity")
    boundary, picked = placed.boundary, {*(look.names or ()), *(look.colors or ())}
    named = [name for name in chosen if len(chosen) <= _NAMED or name in picked]
    series = []
    for index, name in enumerate(named):
        point, style = placed.points[name], scheme_style(index, look.colour(name))
        style["markersize"] *= 1.3
        series.append(_series(name, look.name(name), style, [point], f"gap {bits(point.gap)} bits"))
    if cloud := [placed.points[name] for name in chosen if name not in named]:
        label = f"{len(cloud):,} {'other ' * bool(named)}encoders"
        gap = float(np.median([point.gap for point in cloud]))
        series.append(_series("encoders", label, CLOUD, cloud, f"median gap {bits(gap)} bits"))
    top = HEADROOM * max(boundary.information, 1e-3)
    curve, ceiling = boundary_guide("IB boundary", boundary), level("I(X;Y)", boundary.information, CEILING)
    saturated = np.interp(_SATURATED * boundary.relevance[-1], boundary.relevance, boundary.complexity)
    reach = min(1.25 * float(saturated), float(boundary.complexity[-1]))
    return Chart(
        dataset="",
        subject="encoders under the boundary" if series else "the information-bottleneck boundary",
        x_label=X_AXES[COMPLEXITY],
        log=look.xscale == "log",
        reach=max([reach, *(float(one.x.max()) for one in series)]) or 1,
        bottom=0,
        top=top,
        series=series,
        guides=[curve, *[ceiling] * apart(curve, ceiling, top)],
        ceiling=curve,
        named_points=True,
    )
