"""The mean of one dataset's charts over several seeds, with its spread."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ibplane._types import Floats
from ibplane.reporting._wording import one_line
from ibplane.reporting.figures._chart import SPREAD, Chart, Guide, Line, Series


def _spread(heights: Floats) -> Line:
    """One standard deviation below and above the mean of the rows."""
    mean, deviation = heights.mean(axis=0), heights.std(axis=0, ddof=min(len(heights) - 1, 1))
    return mean - deviation, mean + deviation


def _on_one_grid(lines: Sequence[Line]) -> Line:
    """Every corner of any line, and a row for each line with its heights there. It is level past its end."""
    x = np.unique(np.concatenate([line[0] for line in lines]))
    return x, np.array([np.interp(x, *line) for line in lines])


def _mean_series(runs: Sequence[Series]) -> Series:
    """Each point is the mean of the points at one size, or at one step."""
    shared = min(len(run.x) for run in runs)  # one seed may have gone on to larger sizes
    heights = np.array([run.y[:shared] for run in runs])
    envelope = None
    if envelopes := [run.envelope for run in runs if run.envelope is not None]:
        corners, scored = _on_one_grid(envelopes)
        envelope = corners, scored.mean(axis=0)
    twins = [run.twin for run in runs if run.twin is not None]
    return Series(
        runs[0].name,
        np.mean([run.x[:shared] for run in runs], axis=0),
        heights.mean(axis=0),
        style=runs[0].style,
        interval=_spread(heights),
        envelope=envelope,
        twin=_mean_series(twins) if twins else None,
        faded=2 * sum(run.faded for run in runs) > len(runs),
    )


def mean_chart(charts: Sequence[Chart]) -> Chart:
    first = charts[0]
    if len(charts) == 1:
        return first
    runs: dict[str, list[Series]] = {}
    for chart in charts:
        for one in chart.series:
            runs.setdefault(one.name, []).append(one)
    guides: list[Guide] = []
    for guide in first.guides:
        lines = [(one.x, one.y) for chart in charts for one in chart.guides if one.name == guide.name]
        x, heights = _on_one_grid(lines)
        interval = None if guides else _spread(heights)  # only the boundary, which comes first, has a band
        guides.append(replace(guide, x=x, y=heights.mean(axis=0), interval=interval))
    notes = [
        f"{one_line(name)} has only {len(found)} of the {len(charts)} seeds."
        for name, found in runs.items()
        if len(found) < len(charts)
    ]
    return replace(
        first,
        series=list(map(_mean_series, runs.values())),
        guides=guides,
        ceiling=next((one for one in guides if first.ceiling and one.name == first.ceiling.name), None),
        interval_name=SPREAD,
        top=max(chart.top for chart in charts),
        note=" ".join([first.note, *notes]).strip(),
        seeds=len(charts),
    )
