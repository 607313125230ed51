"""The chart of a network's layers over training, or by depth."""

from dataclasses import replace

import numpy as np

from ibplane.analysis import LayerResult
from ibplane.reporting._wording import bits, complexity_bounds, relevance_interval, step_name
from ibplane.reporting.figures._chart import (
    COMPLEXITY,
    DEPTH,
    HEADROOM,
    X_AXES,
    Y_AXIS,
    Chart,
    Look,
    Series,
    apart,
    boundary_guide,
    counting_limit,
    entropy_ceiling,
    floor,
    level,
)
from ibplane.reporting.figures._styles import CEILING, Style, scheme_style

_AT_MOST = "Complexity I(X;T) at most, bits"
_AT_LEAST = "Relevance I(Y;T) at least, bits"
_LOG_PAST = 4  # times log2 N; on a linear axis, the narrow layers would then huddle at the origin


def _series(result: LayerResult, name: str, style: Style, look: Look) -> Series:
    row, label = result.layers.index(name), look.name(name)
    x, y = np.asarray(result.complexity[row]), np.asarray(result.relevance[row])
    low, high = result.relevance_low, result.relevance_high
    return Series(
        name=name,
        label=label,
        style=style,
        own_colour=look.colour(name) is not None,
        x=x,
        y=y,
        line=(x, y),
        x_low=None if result.complexity_low is None else np.asarray(result.complexity_low[row]),
        interval=None if low is None or high is None else (low[row], high[row]),
        readings=[
            f"{label}, step {step_name(step)}\nI(X;T) {complexity_bounds(result, row, column)} bits, "
            f"I(Y;T) {bits(y[column])} bits"
            + "".join(f" (95% interval {ends})" for ends in relevance_interval(result, row, column))
            for column, step in enumerate(result.steps)
        ],
    )


def _heights(series: list[Series], highest: float) -> tuple[float, float]:
    ends = np.concatenate([np.ravel([one.y, *(one.interval or ())]) for one in series])
    highest = max(highest, 1e-3, float(ends.max()))
    return floor(float(ends.min()), highest, HEADROOM * highest), HEADROOM * highest


def _depth_chart(result: LayerResult, layers: list[Series], look: Look) -> Chart:
    """Relevance at the last step, with the layers in their order."""
    series = []
    for depth, one in enumerate(layers, 1):
        x, y, style = np.array([float(depth)]), one.y[-1:], scheme_style(0, look.colour(one.name))
        interval = one.interval and (one.interval[0][-1:], one.interval[1][-1:])
        style["markersize"] *= 1.3
        series.append(
            replace(
                one,
                style=style,
                x=x,
                y=y,
                line=(x, y),
                x_low=None,
                interval=interval,
                readings=one.readings[-1:],
            )
        )
    bottom, top = _heights(series, result.label_entropy)
    step = f", step {step_name(result.steps[-1])}" * (len(result.steps) > 1)
    return Chart(
        dataset="",
        subject=f"layers by the {result.estimator} estimator{step}",
        x=DEPTH,
        x_label="Layer",
        y_label=_AT_LEAST if result.estimator == "held-out" else Y_AXIS,
        log=False,
        reach=len(series),
        bottom=bottom,
        top=top,
        series=series,
        guides=[level("H(Y)", result.label_entropy, CEILING)],
        ceiling=None,
    )


def layer_chart(result: LayerResult, styles: dict[str, Style], look: Look) -> Chart:
    if look.x != COMPLEXITY:
        raise ValueError("layers have no stored bits; draw them by complexity")
    series, timed = (
        [_series(result, name, style, look) for name, style in styles.items()],
        len(result.steps) > 1,
    )
    if look.by_depth or (look.by_depth is None and not timed and len(result.layers) > 1):
        return _depth_chart(result, series, look)
    limit = counting_limit(result.samples)
    # The boundary is the caller's, of a joint that we have not seen, so only H(Y) is known to be a ceiling.
    ceiling = entropy_ceiling(result.label_entropy)
    guides = [] if result.boundary is None else [boundary_guide("IB boundary", result.boundary)]
    bottom, top = _heights(series, max([result.label_entropy, *(one.y.max() for one in guides)]))
    reach = max(limit.x, 1, *(float(one.x.max()) for one in series))
    if not guides or apart(guides[0], ceiling, top):
        guides.append(ceiling)
    return Chart(
        dataset="",
        subject=f"layers by the {result.estimator} estimator",
        x_label=_AT_MOST if result.uncapped else X_AXES[COMPLEXITY],
        y_label=_AT_LEAST if result.estimator == "held-out" else Y_AXIS,
        log=look.xscale == "log" if look.xscale else reach > _LOG_PAST * max(limit.x, 1),
        reach=reach,
        bottom=bottom,
        top=top,
        series=series,
        guides=guides,
        ceiling=ceiling,
        uprights=[limit],
        steps=[float(step) for step in result.steps] * timed,
        named_points=not timed,
    )
