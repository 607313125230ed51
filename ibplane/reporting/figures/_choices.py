"""From results and an author's choices to charts that are ready to draw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ibplane.reporting._page import Plot, present
from ibplane.reporting._seeds import by_dataset
from ibplane.reporting._wording import check_names, distinct, one_line
from ibplane.reporting.figures._chart import COMPLEXITY, DEPTH, Chart, Series
from ibplane.reporting.figures._look import Look
from ibplane.reporting.figures._mean_chart import mean_chart
from ibplane.reporting.figures._pens import GREY
from ibplane.reporting.figures._styles import scheme_style

_CROWD = 4  # of more schemes than this, only the leading ones are drawn in full colour
_HEADROOM, _ROOM_FOR_WORDS = 1.06, 1.17  # the top of a plane, over its highest curve
_FLATTENING = 1.5  # a ceiling so many times as high as the curves is left out of view
_DEFAULT = Look()


def _chosen_protocols(offered: list[dict[str, Plot]], look: Look, *, single: bool) -> list[str]:
    """Of the planes that all results have. The first of them is the one that shows the answer."""
    common = [name for name in offered[0] if all(name in plots for plots in offered)]
    if not common:
        raise ValueError("these results have no kind of plane in common; draw them apart")
    if look.protocol in common:
        return [look.protocol]
    # A plane of any name is held out unless it is the paper protocol's.
    if look.protocol is not None and (look.protocol != "held-out" or common == ["paper"]):
        raise ValueError(
            f"there is no {look.protocol!r} plane; choose {' or '.join(sorted(common, reverse=True))}"
        )
    fitting = [name for name in common if look.x is None or look.x in offered[0][name].axes] or common
    if single or look.protocol or len(offered) > 1:
        return fitting[:1]
    return sorted(fitting, reverse=True)  # paper before held-out, and recall before nDCG


def charts_of(results: Sequence[object], look: Look, *, single: bool = False) -> list[Chart]:
    """Each plane of one result; or of several, one chart for each dataset, with its seeds averaged."""
    if not results:
        raise ValueError("give at least one result")
    plots = {id(result): {plot.name: plot for plot in present(result).plots} for result in results}
    protocols = _chosen_protocols([plots[id(result)] for result in results], look, single=single)
    datasets, charts = by_dataset(results), []
    for runs in datasets:
        for protocol in protocols:
            seeds = [plots[id(run)][protocol] for run in runs]
            charts.append(mean_chart([plot.chart(look.x or plot.axes[0]) for plot in seeds]))
    if len(datasets) == 1:
        return charts
    names = distinct(chart.dataset for chart in charts)
    return [
        replace(chart, dataset=name) if chart.dataset else chart
        for chart, name in zip(charts, names, strict=True)
    ]


def _chosen_series(chart: Chart, look: Look) -> Chart:
    if look.schemes is None:
        return chart
    found = {one.name: one for one in chart.series}
    series = [found[name] for name in dict.fromkeys(look.schemes) if name in found]
    if not series:
        raise ValueError(f"{chart.dataset or 'a result'} has none of the chosen schemes; leave it out")
    if chart.x == DEPTH:  # the layers close up
        places = np.arange(1.0, len(series) + 1)[:, None]
        series = [replace(one, x=x) for one, x in zip(series, places, strict=True)]
    return replace(chart, series=series)


def _styled_series(series: Series, chart: Chart, place: int, look: Look) -> Series:
    colour = (look.colors or {}).get(series.name)
    style = scheme_style(0 if chart.x == DEPTH else place, colour or (GREY if chart.steps else None))
    if look.highlight:
        faded = series.name not in look.highlight
    else:  # what the author chose or coloured stays in full colour, as does all in a paper
        faded = series.faded and len(chart.series) > _CROWD and not (look.paper or look.schemes or colour)
    envelope = series.envelope
    if envelope is not None and (faded or (look.paper and not chart.shaded)):
        first = series.x.argmin()  # only the stretch before the first point that was measured is kept
        envelope = np.append(0, series.x[first]), np.append(0, series.y[first])
    label = look.name(series.name, one_line(series.name))
    return replace(series, label=label, style=style | series.style, faded=faded, envelope=envelope)


def _with_limits(chart: Chart, look: Look) -> Chart:
    drawn = [one for own in chart.series for one in (own, own.twin) if one is not None]
    x = np.concatenate([[], *(one.x for one in drawn)])
    y = np.concatenate([[chart.bottom], *(np.ravel([one.y, *(one.interval or ())]) for one in drawn)])
    heights = [np.max(guide.interval or guide.y) for guide in chart.guides if not guide.minor]
    highest = max(y.max(), chart.top, 1e-3, *heights)
    if chart.ceiling is not None and chart.ceiling.y.max() <= _FLATTENING * highest:
        highest = max(highest, chart.ceiling.y.max())
    span = (highest - chart.bottom) * (_HEADROOM if chart.ceiling is None else _ROOM_FOR_WORDS)
    on_the_axis = y.min() < chart.bottom or y.max() < chart.bottom + 0.02 * span
    stored = chart.x not in (COMPLEXITY, DEPTH)
    return replace(
        chart,
        log=chart.log if look.xscale is None or chart.x == DEPTH else look.xscale == "log",
        reach=float(max([chart.reach, *x, *(upright.x for upright in chart.uprights)])) or 1.0,
        log_start=float(x.min() / 1.3) if stored and x.min() >= 1 else 0.0,
        bottom=float(y.min() - 0.02 * span) if on_the_axis else chart.bottom,
        top=float(chart.bottom + span),
    )


def styled(charts: Sequence[Chart], look: Look = _DEFAULT, *, ranked: bool = True) -> list[Chart]:
    """The charts with the chosen series, each in the same style throughout, and with limits to hold them."""
    traced = list(dict.fromkeys(one.name for chart in charts for one in chart.series))
    schemes = list(dict.fromkeys([*traced, *(name for chart in charts for name in chart.unshown)]))
    others = [chart.dataset for chart in charts if chart.dataset]
    others += [guide.name for chart in charts for guide in chart.guides]
    check_names([*(look.schemes or ()), *(look.highlight or ()), *(look.colors or ())], schemes)
    check_names(look.names or (), [*schemes, *others])
    if look.schemes == []:
        raise ValueError(f"no scheme was chosen; choose from {one_line(', '.join(traced))}")
    finished = []
    for whole in charts:
        chart = _chosen_series(whole, look)
        if look.paper:
            chart = replace(chart, guides=[guide for guide in chart.guides if not guide.minor], ceiling=None)
        # A scheme's style does not depend on which others are chosen, unless it is drawn alone.
        series = [
            _styled_series(one, chart, traced.index(one.name) if len(look.schemes or traced) > 1 else 0, look)
            for one in chart.series
        ]
        if ranked:
            series.sort(key=lambda one: one.rank or np.inf)
        finished.append(_with_limits(replace(chart, series=series), look))
    return finished
