"""The chart of a network's layers over training, or by depth."""

import numpy as np

from ibplane.analysis import LayerResult
from ibplane.reporting._wording import bits, one_line, step_name
from ibplane.reporting.figures._chart import (
    COMPLEXITY,
    COUNTING_LIMIT,
    DEPTH,
    INTERVAL,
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
from ibplane.reporting.figures._pens import CEILING

_AT_MOST = "Complexity I(X;T) at most, bits"
_AT_LEAST = "Relevance I(Y;T) at least, bits"
_LOG_PAST = 4  # times log2 N; on a linear axis, the narrow layers would then huddle at the origin
_NAMED_LAYERS = 8  # the names of more would crowd the plane


def layer_point(result: LayerResult, layer: int, step: int) -> dict[str, str]:
    """Its I(X;T), its I(Y;T), and the interval of that if the estimator gives one."""
    at, low, high = (layer, step), result.relevance_low, result.relevance_high
    least = "" if result.complexity_low is None else f"{bits(result.complexity_low[at])} to "
    return {
        "I(X;T)": ("at most " if result.uncapped else least) + bits(result.complexity[at]),
        "I(Y;T)": bits(result.relevance[at]),
        INTERVAL: "" if low is None or high is None else f"{bits(low[at])} to {bits(high[at])}",
    }


def _reading(result: LayerResult, layer: int, step: int) -> str:
    facts = (f"{name} {text} bits" for name, text in layer_point(result, layer, step).items() if text)
    return f"{one_line(result.layers[layer])}, step {step_name(result.steps[step])}\n{', '.join(facts)}"


def _series(result: LayerResult, layer: int) -> Series:
    low, high = result.relevance_low, result.relevance_high
    return Series(
        result.layers[layer],
        result.complexity[layer],
        result.relevance[layer],
        x_low=None if result.complexity_low is None else result.complexity_low[layer],
        interval=None if low is None or high is None else (low[layer], high[layer]),
        readings=[_reading(result, layer, step) for step in range(len(result.steps))],
    )


def _at_depth(layer: Series, depth: int) -> Series:
    """Its relevance at the last step."""
    interval = layer.interval and (layer.interval[0][-1:], layer.interval[1][-1:])
    return Series(
        layer.name, np.full(1, depth), layer.y[-1:], interval=interval, readings=layer.readings[-1:]
    )


def layer_chart(result: LayerResult, x: str) -> Chart:
    series, timed = [_series(result, layer) for layer in range(len(result.layers))], len(result.steps) > 1
    limit, held_out = counting_limit(result.samples), result.estimator == "held-out"
    subject, y_label = (
        f"{result.estimator.replace('kde', 'KDE')} estimator",
        _AT_LEAST if held_out else Y_AXIS,
    )
    if x == DEPTH:
        return Chart(
            subject=f"{subject}, step {step_name(result.steps[-1])}" if timed else subject,
            x=DEPTH,
            x_label="Layer",
            y_label=y_label,
            series=[_at_depth(layer, depth) for depth, layer in enumerate(series, 1)],
            guides=[level("H(Y)", result.label_entropy, CEILING)],
            caption="Each marker is a layer. None can exceed H(Y), the entropy of the label.",
            one_scale=True,
        )
    if x != COMPLEXITY:
        raise ValueError("layers have no stored bits; draw them by complexity")
    # The boundary is the caller's, of a joint that we have not seen, so only H(Y) is known to be a ceiling.
    ceiling = entropy_ceiling(result.label_entropy)
    guides = [] if result.boundary is None else [boundary_guide("IB boundary", result.boundary)]
    if not guides or apart(guides[0], ceiling):
        guides.append(ceiling)
    return Chart(
        subject=subject,
        x_label=_AT_MOST if result.uncapped else X_AXES[COMPLEXITY],
        y_label=y_label,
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
