"""The chart of recall or of nDCG by stored size."""

import numpy as np
from rich import filesize

from ibplane.analysis import SearchResult
from ibplane.reporting._wording import (
    given_name,
    one_line,
    share,
    size_name,
    stored_bytes,
)
from ibplane.reporting.figures._chart import X_AXES, Chart, Guide, Series, level
from ibplane.reporting.figures._pens import BOUNDARY, ENOUGH, WHOLE
from ibplane.reporting.search._wording import LIMIT, MEASURES, metric_name, quality


def _series(result: SearchResult, measure: str, name: str, unit: int) -> Series:
    curve, choice = result.schemes[name], result.recommendation
    x, (y, low, high) = np.array(curve.stored_bits, np.float64) / unit, curve.measured(measure)
    readings = [
        f"{one_line(name)}, {size_name(size, curve.size_unit)}\n"
        f"{MEASURES[measure]} {quality(y[at])} (95% interval {quality(low[at])} to {quality(high[at])})\n"
        f"stored in {stored_bytes(curve.stored_bits[at])}"
        + ("" if curve.encoder_bytes is None else f", encoder {filesize.decimal(curve.encoder_bytes[at])}")
        for at, size in enumerate(curve.sizes)
    ]
    leaders = [one.scheme for one in (choice, choice and choice.lead, result.rescored_recommendation) if one]
    return Series(
        name=name,
        x=x,
        y=y,
        readings=readings,
        recommended=[curve.sizes.index(choice.size)]
        if choice and choice.scheme == name and measure == result.measure
        else [],
        interval=(low, high),
        faded=curve.built_in and name not in leaders,
    )


def search_chart(result: SearchResult, measure: str, x: str) -> Chart:
    """By stored bytes, unless stored bits are asked for: a search has no complexity."""
    axis, unit = ("stored-bits", 1) if x == "stored-bits" else ("stored-bytes", 8)
    rates, exact = np.array(result.limit.stored_bits, np.float64) / unit, getattr(result.whole, measure)
    guides = [
        Guide(LIMIT, rates, getattr(result.limit, measure), BOUNDARY),
        level("exact search", exact, WHOLE, f"{exact:.4f}" if measure == "ndcg" else ""),
    ]
    keep, rescore = result.wanted_share, result.settings["rescore"]
    if measure == result.measure and keep:
        guides.append(level(f"{share(keep)} of exact search", keep * exact, ENOUGH))
    rescored = f", best {rescore:,} rescored" if rescore else ""
    return Chart(
        dataset=given_name(result),
        subset=bool(result.dataset.get("subset")),
        subject=f"{result.corpus_size:,} documents searched by {metric_name(result)}{rescored}",
        protocol=measure,
        x=axis,
        x_label=f"{X_AXES[axis]} of one vector",
        y_label=MEASURES[measure].replace("recall", "Recall"),
        log=True,
        series=[_series(result, measure, name, unit) for name in result.schemes],
        guides=guides,
        caption=f"The {LIMIT} is what an ideal code would reach on normally distributed vectors.",
    )
