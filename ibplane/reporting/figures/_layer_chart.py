"""The chart of a network's layers over training, or by depth."""

import numpy as np

from ibplane.analysis import LayerResult
from ibplane.reporting._wording import bits, complexity_bounds, one_line, relevance_interval, step_name
from ibplane.reporting.figures._chart import (
    COMPLEXITY,
    COUNTING_LIMIT,
    DEPTH,
    X_AXES,
    Y_AXIS,
    Chart,
    Series,
    apart,
    boundary_guide,
    counting_limit,
    entropy_ceiling,
    level,
)
from ibplane.reporting.figures._styles import CEILING

_AT_MOST = "Complexity I(X;T) at most, bits"
_AT_LEAST = "Relevance I(Y;T) at least, bits"
_LOG_PAST = 4  # times log2 N; on a linear axis, the narrow layers would then huddle at the origin
_NAMED_LAYERS = 8  # the names of more would crowd the plane


def _series(result: LayerResult, row: int) -> Series:
    name, x, y = result.layers[row], result.complexity[row], result.relevance[row]
    low, high = result.relevance_low, result.relevance_high
    return Series(
        name=name,
        x=x,
        y=y,
        line=(x, y),
        x_low=None if result.complexity_low is None else result.complexity_low[row],
        interval=None if low is None or high is None else (low[row], high[row]),
        readings=[
            f"{one_line(name)}, step {step_name(step)}\n"
            f"I(X;T) {complexity_bounds(result, row, column)} bits, I(Y;T) {bits(y[column])} bits"
            + "".join(f" (95% interval {ends})" for ends in relevance_interval(result, row, column))
            for column, step in enumerate(result.steps)
        ],
    )


def _at_depth(layer: Series, depth: int) -> Series:
    """Its relevance at the last step."""
    x, y = np.array([float(depth)]), layer.y[-1:]
    interval = layer.interval and (layer.interval[0][-1:], layer.interval[1][-1:])
    return Series(name=layer.name, x=x, y=y, line=(x, y), interval=interval, readings=layer.readings[-1:])


def layer_chart(result: LayerResult, x: str | None = None) -> Chart:
    """By default it is by depth where there are several layers at a single step."""
    if x not in (None, COMPLEXITY, DEPTH):
        raise ValueError("layers have no stored bits; draw them by complexity")
    series, timed = [_series(result, row) for row in range(len(result.layers))], len(result.steps) > 1
    limit, held_out = counting_limit(result.samples), result.estimator == "held-out"
    # The boundary is the caller's, of a joint that we have not seen, so only H(Y) is known to be a ceiling.
    ceiling = entropy_ceiling(result.label_entropy)
    guides = [] if result.boundary is None else [boundary_guide("IB boundary", result.boundary)]
    if not guides or apart(guides[0], ceiling):
        guides.append(ceiling)
    chart = Chart(
        dataset="",
        subject=f"{result.estimator.replace('kde', 'KDE')} estimator",
        x_label=_AT_MOST if result.uncapped else X_AXES[COMPLEXITY],
        y_label=_AT_LEAST if held_out else Y_AXIS,
        log=bool(result.complexity.max() > _LOG_PAST * max(limit.x, 1)),
        top=result.label_entropy,
        series=series,
        guides=guides,
        ceiling=ceiling,
        uprights=[] if held_out else [limit],  # that estimator does not stall
        caption="Each marker is a layer at one step of training. " + ("" if held_out else COUNTING_LIMIT),
        steps=[float(step) for step in result.steps] if timed else [],
        named_points=len(series) <= _NAMED_LAYERS or not timed,
        one_scale=True,
    )
    by_depth = x == DEPTH or (x is None and not timed and len(series) > 1)
    if not by_depth:
        return chart
    return Chart(
        dataset="",
        subject=f"{chart.subject}, step {step_name(result.steps[-1])}" if timed else chart.subject,
        x=DEPTH,
        x_label="Layer",
        y_label=chart.y_label,
        log=False,
        series=[_at_depth(layer, depth) for depth, layer in enumerate(series, 1)],
        guides=[level("H(Y)", result.label_entropy, CEILING)],
        caption="Each marker is a layer. None can exceed H(Y), the entropy of the label.",
        one_scale=True,
    )
