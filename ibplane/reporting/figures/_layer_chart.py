"""The chart of a network's layers over training."""

import numpy as np

from ibplane.analysis import LayerResult
from ibplane.reporting._wording import bits, complexity_bounds, step_name
from ibplane.reporting.figures._chart import (
    COMPLEXITY,
    HEADROOM,
    X_AXES,
    Chart,
    Look,
    Series,
    apart,
    boundary_guide,
    counting_limit,
    entropy_ceiling,
    floor,
)
from ibplane.reporting.figures._styles import Style

_AT_MOST = "Complexity I(X;T) at most, bits"
_LOG_PAST = 4  # times log2 N; on a linear axis, the narrow layers would then huddle at the origin


def _series(result: LayerResult, name: str, style: Style, look: Look) -> Series:
    row, label = result.layers.index(name), look.name(name)
    x, y = np.asarray(result.complexity[row]), np.asarray(result.relevance[row])
    return Series(
        name=name,
        label=label,
        style=style,
        x=x,
        y=y,
        line=(x, y),
        x_low=None if result.complexity_low is None else np.asarray(result.complexity_low[row]),
        readings=[
            f"{label}, step {step_name(step)}\n"
            f"I(X;T) {complexity_bounds(result, row, column)} bits, I(Y;T) {bits(y[column])} bits"
            for column, step in enumerate(result.steps)
        ],
    )


def layer_chart(result: LayerResult, styles: dict[str, Style], look: Look) -> Chart:
    if look.x != COMPLEXITY:
        raise ValueError("layers have no stored bits; draw them by complexity")
    series = [_series(result, name, style, look) for name, style in styles.items()]
    limit = counting_limit(result.samples)
    # The boundary is the caller's, of a joint that we have not seen, so only H(Y) is known to be a ceiling.
    ceiling = entropy_ceiling(result.label_entropy)
    guides = [] if result.boundary is None else [boundary_guide("IB boundary", result.boundary)]
    highest = max(
        result.label_entropy, 1e-3, *(one.y.max() for one in series), *(one.y.max() for one in guides)
    )
    top, reach = HEADROOM * highest, max(limit.x, 1, *(float(one.x.max()) for one in series))
    if not guides or apart(guides[0], ceiling, top):
        guides.append(ceiling)
    return Chart(
        dataset="",
        subject=f"layers by the {result.estimator} estimator",
        x_label=_AT_MOST if result.uncapped else X_AXES[COMPLEXITY],
        log=look.xscale == "log" if look.xscale else reach > _LOG_PAST * max(limit.x, 1),
        reach=reach,
        bottom=floor(min(float(one.y.min()) for one in series), highest, top),
        top=top,
        series=series,
        guides=guides,
        ceiling=ceiling,
        uprights=[limit],
        steps=[float(step) for step in result.steps],
    )
