"""The mean of one dataset's charts over several seeds, with its spread."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ibplane._types import Floats
from ibplane.reporting.figures._chart import Area, Chart, Series

_SPREAD = "± 1 standard deviation over seeds"


def _mean_line(lines: Sequence[tuple[Floats, Floats]], colour: str) -> tuple[Floats, Area]:
    """The mean height at every corner of any line, and its spread. A line is level past its end."""
    x = np.unique(np.concatenate([line[0] for line in lines]))
    heights = np.array([np.interp(x, *line) for line in lines])
    mean, deviation = heights.mean(axis=0), heights.std(axis=0, ddof=min(len(lines) - 1, 1))
    return mean, Area(_SPREAD, x, mean - deviation, mean + deviation, colour)


def _mean_series(runs: Sequence[Series]) -> Series:
    mean, spread = _mean_line([run.line for run in runs], runs[0].style["color"])
    shared = min(len(run.x) for run in runs)  # one seed may have gone on to larger sizes
    return Series(
        name=runs[0].name,
        label=runs[0].label,
        style=runs[0].style,
        x=np.mean([run.x[:shared] for run in runs], axis=0),
        y=np.mean([run.y[:shared] for run in runs], axis=0),
        line=(spread.x, mean),
        spread=spread,
        readings=[],
        faded=2 * sum(run.faded for run in runs) > len(runs),
    )


def mean_chart(charts: Sequence[Chart]) -> Chart:
    if len(charts) == 1:
        return charts[0]
    names = dict.fromkeys(one.name for chart in charts for one in chart.series)
    series = [
        _mean_series([one for chart in charts for one in chart.series if one.name == name]) for name in names
    ]
    guides, spreads = [], []
    for guide in charts[0].guides:
        lines = [(one.x, one.y) for chart in charts for one in chart.guides if one.name == guide.name]
        mean, spread = _mean_line(lines, "black")
        guides.append(replace(guide, x=spread.x, y=mean, detail=""))
        spreads.append(spread)
    return replace(
        charts[0],
        series=series,
        guides=guides,
        band=spreads[0],  # the boundary comes first
        reach=max(chart.reach for chart in charts),
        bottom=min(chart.bottom for chart in charts),
        top=max(chart.top for chart in charts),
        seeds=len(charts),
    )
