"""The chart of recall or of nDCG by stored size."""

from dataclasses import replace

import numpy as np

from ibplane.analysis import SearchResult, wanted_share
from ibplane.reporting._wording import (
    UNNAMED,
    byte_size,
    dataset_name,
    one_line,
    share,
    size_name,
    stored_bytes,
)
from ibplane.reporting.figures._chart import CROWD, X_AXES, Chart, Guide, Look, Series, level
from ibplane.reporting.figures._styles import BOUNDARY, ENOUGH, WHOLE, Style
from ibplane.reporting.search._wording import LIMIT, MEASURES, metric_name, quality

_HEADROOM = 1.05


def _series(result: SearchResult, measure: str, name: str, style: Style, look: Look, unit: int) -> Series:
    curve, label, choice = result.schemes[name], look.name(name), result.recommendation
    x, (y, low, high) = np.array(curve.stored_bits, np.float64) / unit, curve.measured(measure)
    order = np.argsort(x, kind="stable")
    readings = [
        f"{label}, {size_name(size, curve.size_unit)}\n"
        f"{MEASURES[measure]} {quality(y[at])} (95% interval {quality(low[at])} to {quality(high[at])})\n"
        f"stored in {stored_bytes(curve.stored_bits[at])}"
        + ("" if curve.encoder_bytes is None else f", encoder {byte_size(curve.encoder_bytes[at])}")
        for at, size in enumerate(curve.sizes)
    ]
    return Series(
        name=name,
        label=label,
        style=style,
        x=x,
        y=y,
        line=(x[order], y[order]),
        readings=readings,
        recommended=[curve.sizes.index(choice.size)] if choice and choice.scheme == name else [],
        interval=(low, high),
    )


def search_chart(result: SearchResult, measure: str, styles: dict[str, Style], look: Look) -> Chart:
    """By stored bytes, unless stored bits are asked for: a search has no complexity."""
    axis, unit = ("stored-bits", 1) if look.x == "stored-bits" else ("stored-bytes", 8)
    series = [_series(result, measure, name, style, look, unit) for name, style in styles.items()]
    if (choice := result.recommendation) and len(series) == len(result.schemes) > CROWD:
        leading = choice.scheme, choice.lead and choice.lead.scheme
        series = [replace(one, faded=one.name not in leading) for one in series]
    rates, exact = np.array(result.limit.stored_bits, np.float64) / unit, getattr(result.whole, measure)
    guides = [
        Guide(LIMIT, rates, getattr(result.limit, measure), BOUNDARY),
        level("exact search", exact, WHOLE, f"{exact:.4f}" if measure == "ndcg" else ""),
    ]
    if measure == result.measure and (
        keep := wanted_share(result.settings["max_bytes"], result.settings["keep"])
    ):
        guides.append(level(f"{share(keep)} of exact search", keep * exact, ENOUGH))
    least = min(float(one.x.min()) for one in series)
    highest = max(exact, 1e-3, *(float(result.schemes[name].measured(measure)[2].max()) for name in styles))
    rescored = f", best {count:,} rescored" if (count := result.settings["rescore"]) else ""
    return Chart(
        dataset="" if dataset_name(result) == UNNAMED else dataset_name(result),
        subject=one_line(f"search by {metric_name(result)}{rescored}"),
        x=axis,
        x_label=f"{X_AXES[axis]} of one vector",
        y_label=MEASURES[measure].replace("recall", "Recall"),
        log=look.xscale != "linear",
        reach=max(1 / unit, *(float(one.x.max()) for one in series)),
        log_start=0 if least < 2 else least / 1.3,
        bottom=0,
        top=_HEADROOM * highest,
        series=series,
        guides=guides,
        ceiling=None,
    )
