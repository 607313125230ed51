"""One chart, drawn on one pair of axes."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator

from ibplane._types import Floats, Longs
from ibplane.reporting._wording import step_name
from ibplane.reporting.figures._chart import DEPTH, Chart, Guide, Line, Series, Upright
from ibplane.reporting.figures._labels import Labels
from ibplane.reporting.figures._lettering import Lettering
from ibplane.reporting.figures._look import Look
from ibplane.reporting.figures._pens import FAINT_TWIN, GREY, HATCHING, RING, SIZES, UNMEASURED, Style
from ibplane.reporting.figures._styles import faded, finer, step_colours

NOT_MEASURED, TO_LOWER_BOUND = "scored, but not measured", "to the lower bound of I(X;T)"
SAME_STEP = "the layers at one step"

_BANDS_UP_TO = 4  # schemes; more get error bars, as their bands would hide each other
_SMALL_AXES = 160  # points wide; narrower ones get finer lines
_LONGEST_NAME = 140  # points, of a layer's name under the axis
_MARKED_STEPS = 40  # a longer path has a marker at only so many of its steps
_ROUND_STEPS = [1, 2, 5, 10]
_WHITE_GROUND = {"facecolor": "white", "linewidth": 0, "pad": 0.6}  # of a label that may lie over hatching


def _spread(count: int, most: int) -> Longs:
    """Up to `most` of the numbers below `count`, evenly spread, with both ends."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(np.int64))


def _ordered(x: Floats, *heights: Floats) -> list[Floats]:
    """Points from left to right, as a line joins them."""
    order = np.argsort(x, kind="stable")
    return [values[order] for values in (x, *heights)]


class Drawing:
    """Draws a chart about `width` points wide, and gathers the entries of its legend.

    `named` has one for each series, and `key` for each other line or region. `marks` has one for each kind of
    mark that a caption could explain as well. Without `scores`, they hold only names, and so can serve
    several panels.
    """

    def __init__(
        self, ax: Axes, chart: Chart, look: Look, lettering: Lettering, width: float, *, scores: bool
    ) -> None:
        self.ax, self.chart, self.look, self.lettering = ax, chart, look, lettering
        self.scores, self.small, self.alone = scores, width < _SMALL_AXES, len(chart.series) == 1
        self.left, self.right = look.xlim or chart.x_limits()
        self.bottom, self.top = look.ylim or (chart.bottom, chart.top)
        self.named: dict[str, tuple[str, Line2D]] = {}
        self.key: dict[str, Any] = {}
        self.marks: dict[str, Any] = {}
        self.labels = Labels(ax, lettering)
        self._axes(width)
        self.tick_height = self._depths(width) if chart.x == DEPTH else 0.0  # beyond that of one line
        for guide in chart.guides:
            self._guide(guide)
        for upright in chart.uprights:
            self._upright(upright)
        for place, series in enumerate(chart.series):
            self._series(series, (3 if series.faded else 4) - place / len(chart.series))
        if chart.steps and look.join_layers:
            self._steps()
        if self.alone:
            self._regions(chart.series[0])
        if chart.ceiling is not None:
            self._infeasible(chart.ceiling)

    def _entry(self, name: str, detail: str) -> str:
        return f"{name}: {detail}" if detail and self.scores else name

    def _series_entry(self, series: Series) -> str:
        """One scheme with the unit of its sizes, or one of several with its rank and score."""
        if not self.scores:
            return series.label
        if self.alone and series.unit:
            return f"{series.label} ({series.unit})"
        return self._entry(
            f"{series.rank}. {series.label}" if series.rank else series.label,
            f"{series.score}; shuffled {series.twin.score}" if series.twin else series.score,
        )

    def _series(self, series: Series, zorder: float) -> None:
        chart, style = self.chart, finer(series.style) if self.small else series.style
        style = faded(style) if series.faded else style
        handle = Line2D([], [], **style)
        if chart.steps:
            self._layer(series, style, zorder)
            handle.set(linestyle="" if self.look.join_layers else "-", markerfacecolor=style["color"])
        else:
            self._scheme(series, style, zorder)
        if len(series.x) == 1:
            handle.set_linestyle("")
        if chart.x != DEPTH:  # there the axis names them
            self.named[series.name] = self._series_entry(series), handle
        if series.x_low is not None:
            colours: Any = step_colours(len(series.x)) if chart.steps else style["color"]
            bounds = self.ax.hlines(series.y, series.x_low, series.x, colours, label=f"{series.name}, bounds")
            bounds.set(linewidth=0.6, alpha=0.3 if chart.steps else 1)
            self.marks[TO_LOWER_BOUND] = Line2D([], [], color=GREY, linewidth=0.6)
        if chart.named_points and self.scores and (len(series.x) == 1 or chart.steps):
            places = np.column_stack([series.x, series.y])[[-1, 0, len(series.x) // 2]]
            self.labels.add(self.lettering.wrap(series.label, 90), places, bbox=_WHITE_GROUND)

    def _axes(self, width: float) -> None:
        ax, chart, role = self.ax, self.chart, "xtick.labelsize"
        pitch = self.lettering.width(f"{self.right:,.0f}", role) + 0.7 * self.lettering.size_of(role)
        ticks = int(np.clip(width / pitch, 2, 8))
        powers = range(math.ceil(math.log2(max(self.left, 1))), int(math.log2(max(self.right, 1))) + 1)
        if chart.log:  # with this linscale, the slope does not jump where the scale changes
            ax.set_xscale("symlog", base=2, linthresh=1, linscale=0.5 / math.log(2))
        if chart.log and len(powers) > 2:
            stride = math.ceil((len(powers) + (self.left <= 0)) / ticks)
            marked = int(math.log2(max(chart.uprights[0].x, 1))) if chart.uprights else 0  # has a tick
            shown = [2**power for power in powers if (power - marked) % stride == 0]
            room_for_zero = self.left <= 0 and math.log2(shown[0]) + 1.5 >= 0.75 * stride
            ax.set_xticks([0, *shown] if room_for_zero else shown)
        else:
            spare = 1 if self.right - self.left > 10 else 2  # fractions have longer labels
            ax.xaxis.set_major_locator(MaxNLocator(max(ticks - spare, 2), steps=_ROUND_STEPS))
        ax.yaxis.set_major_locator(MaxNLocator("auto", steps=_ROUND_STEPS, min_n_ticks=3))
        ax.xaxis.set_major_formatter("{x:,.8g}")
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set(xlim=(self.left, self.right), ylim=(self.bottom, self.top))
        self.lettering.frame(ax)

    def _depths(self, width: float) -> float:
        """A line through the layers, and their names under the axis. Returns the names' extra height."""
        series, lettering = self.chart.series, self.lettering
        x, y = np.array([[one.x[0], one.y[0]] for one in series]).T
        self.ax.plot(x, y, color=GREY, linewidth=0.8, zorder=2.6, label="relevance")
        stride = math.ceil(len(series) * 1.6 * lettering.size / width)
        names = [lettering.wrap(one.label, _LONGEST_NAME) for one in series[::stride]]
        longest = max(map(lettering.width, names))
        upright = longest + lettering.size / 2 > width / len(names)
        self.ax.set_xticks(x[::stride], names, rotation=90 if upright else 0)
        for text, name in zip(self.ax.get_xticklabels(), names, strict=True):
            text.set(**lettering.style(name, "xtick.labelsize"))
        self.ax.set_xlim(self.left, self.right)
        return longest - lettering.size if upright else 0

    def _resampled(self, x: Floats, *heights: Floats) -> list[Floats]:
        """Polylines with points added, so that a log axis bends their pieces instead of cutting across."""
        extra = np.geomspace(1, max(self.right, 1), 70) if self.chart.log else np.empty(0)
        extra = extra[(extra > x[0]) & (extra < x[-1]) & ~np.isin(extra, x)]
        places = np.searchsorted(x, extra)
        return [np.insert(x, places, extra), *(np.insert(y, places, np.interp(extra, x, y)) for y in heights)]

    def _to_the_edge(self, x: Floats, *heights: Floats) -> list[Floats]:
        return self._resampled(np.append(x, max(x[-1], self.right)), *(np.append(y, y[-1]) for y in heights))

    def _guide(self, guide: Guide) -> None:
        x, y, *band = self._to_the_edge(guide.x, guide.y, *guide.interval or ())
        entry = self._entry(self.look.name(guide.name, guide.name), guide.detail)
        (self.key[entry],) = self.ax.plot(x, y, label=guide.name, zorder=2.5, **guide.style)
        if band:
            self.ax.fill_between(x, band[0], band[1], color="black", alpha=0.1, linewidth=0, zorder=1.5)

    def _upright(self, upright: Upright) -> None:
        height = self.top if upright.height is None else upright.height
        places = np.column_stack([np.full(15, upright.x), np.linspace(max(self.bottom, 0), height, 15)])
        if upright.height is None:
            line, places = self.ax.axvline(upright.x, zorder=1.8, **upright.style), places[::-1]
        else:
            (line,) = self.ax.plot([upright.x] * 2, [0, height], zorder=1.8, **upright.style)
        if not self.look.paper:
            self.labels.add(upright.label, places, bbox=None if upright.height else _WHITE_GROUND)
            if upright.meaning:
                self.key[upright.meaning] = line

    def _markers(self, x: Floats, y: Floats, style: Style, zorder: float) -> None:
        """Those on the frame are drawn whole, so those outside it must be left out."""
        inside = (x >= self.left) & (x <= self.right) & (y >= self.bottom) & (y <= self.top)
        options = {**style, "linestyle": "", "clip_on": bool(not inside.all()), "in_layout": False}
        self.ax.plot(x, y, **options, zorder=zorder)

    def _trajectory(self, series: Series, style: Style, zorder: float) -> None:
        """Points are joined by straight pieces, unless the line must follow the edge of a region."""
        line = _ordered(series.x, series.y)
        line = self._resampled(*line) if self.chart.shaded else line
        self.ax.plot(*line, **{**style, "marker": ""}, zorder=zorder, label=series.name)
        self._markers(series.x, series.y, style, zorder)

    def _scheme(self, series: Series, style: Style, zorder: float) -> None:
        self._trajectory(series, style, zorder)
        if (twin := series.twin) is not None:
            self._trajectory(twin, twin.style if self.alone else {**FAINT_TWIN, "color": style["color"]}, 2.6)
            entry = self._entry(twin.name, twin.score if self.alone else "")
            self.key[entry] = Line2D([], [], **(twin.style if self.alone else FAINT_TWIN))
        if series.envelope is not None:
            self._envelope(series, series.envelope, style)
        crowded = len(self.chart.series) > _BANDS_UP_TO
        if series.interval is not None and not (series.faded and crowded):
            self._intervals(*_ordered(series.x, *series.interval), style=style)
        if series.recommended and not self.look.paper:
            ring = finer(RING) if self.small else RING
            self._markers(series.x[series.recommended], series.y[series.recommended], ring, 5)
            self.marks["recommended"] = Line2D([], [], **RING)

    def _envelope(self, series: Series, envelope: Line, style: Style) -> None:
        """The scored curve, dotted, wherever it leaves the line through the measured points."""
        corners = np.union1d(envelope[0], series.x[series.x < envelope[0][-1]])
        x, y = self._resampled(corners, np.interp(corners, *envelope))
        line_x, line_y = _ordered(series.x, series.y)
        measured = np.interp(x, line_x, line_y, left=np.inf, right=np.inf)
        away = abs(y - measured) > 0.02 * (self.top - self.bottom)
        if away.any():
            shown = away | np.append(away[1:], False) | np.append(False, away[:-1])  # up to the line
            dots = {**UNMEASURED, "color": style["color"], "alpha": style.get("alpha")}
            self.ax.plot(x, np.where(shown, y, np.nan), **dots, zorder=2.45, label=f"{series.name}, scored")
            self.marks[NOT_MEASURED] = Line2D([], [], **UNMEASURED)

    def _intervals(self, x: Floats, low: Floats, high: Floats, *, style: Style) -> None:
        colour, alpha = style["color"], style.get("alpha", 1)
        strong = sum(not series.faded for series in self.chart.series)
        if strong <= _BANDS_UP_TO and x[0] < x[-1] and not self.chart.shaded:
            self.ax.fill_between(x, low, high, color=colour, alpha=0.2 * alpha, linewidth=0, zorder=2)
            self.marks[self.chart.interval_name] = Patch(color=GREY, alpha=0.3, linewidth=0)
        else:
            bars = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
            width = 1.2 if len(x) == 1 else 0.6
            self.ax.plot(x.repeat(3), bars, color=colour, alpha=0.5 * alpha, linewidth=width, zorder=2)
            handle = Line2D([], [], color=GREY, linestyle="", marker="|", markersize=7)
            self.marks.setdefault(self.chart.interval_name, handle)  # a band explains the bars too

    def _regions(self, series: Series) -> None:
        """Outside a paper, with their names and their ends, and with sizes beside the points."""
        paper = self.look.paper
        for upright in () if paper else series.ends:
            self._upright(upright)
        for area in series.regions:
            x, low, high = self._resampled(area.x, area.low, area.high)
            shade = self.ax.fill_between(x, low, high, color=area.colour, linewidth=0, label=area.name)
            self.key[area.name if paper else f"{area.name}: {area.meaning}"] = shade
            if not paper:
                self.labels.add(area.name, self._inside(x, low, high), centred=True)
        for index, size in () if paper else series.sizes.items():
            self.labels.add(size, np.array([[series.x[index], series.y[index]]]), color=SIZES)

    def _layer(self, series: Series, style: Style, zorder: float) -> None:
        colours, marked = step_colours(len(series.x)), _spread(len(series.x), _MARKED_STEPS)
        if not self.look.join_layers:
            self.ax.plot(
                series.x, series.y, color=style["color"], linewidth=0.4, zorder=2.7, label=series.name
            )
            pieces = list(pairwise(zip(series.x, series.y, strict=True)))
            self._pieces(pieces, colors=colours[1:], linewidths=style["linewidth"], alpha=style.get("alpha"))
        self.ax.scatter(
            series.x[marked],
            series.y[marked],
            s=np.where(marked == marked[-1], 2.2, 0.8) * style["markersize"] ** 2,
            color=colours[marked] if style["color"] == GREY else style["color"],
            marker=style["marker"],
            edgecolors=style["color"],
            linewidths=0.3,
            alpha=style.get("alpha"),
            zorder=zorder,
        )
        if series.interval is not None:  # of the last step alone, as a bar at each would hide the paths
            self._intervals(series.x[-1:], *(end[-1:] for end in series.interval), style=style)

    def _steps(self) -> None:
        """For each step that has markers, a line through the layers in their order."""
        points = np.array([[one.x, one.y] for one in self.chart.series]).transpose(2, 0, 1)
        colours, marked = step_colours(len(points)), _spread(len(points), _MARKED_STEPS)
        self.marks[SAME_STEP] = self._pieces(
            points[marked], colors=colours[marked], linewidths=0.6, label=SAME_STEP
        )

    def _pieces(self, pieces: Any, **style: Any) -> Any:
        return self.ax.add_collection(LineCollection(pieces, zorder=2.8, **style), autolim=False)

    def _inside(self, x: Floats, low: Floats, high: Floats) -> Floats:
        """Points half way up a region, first those where it is tall and far from its ends."""
        scale, shares = self.ax.xaxis.get_transform(), np.linspace(0.04, 0.96, 24)
        ends = scale.transform(x[[0, -1]].clip(self.left, self.right))
        at = scale.inverted().transform(np.interp(shares, [0, 1], ends))
        low, high = (np.interp(at, x, y).clip(self.bottom, self.top) for y in (low, high))
        order = np.argsort((low - high) * np.sqrt(shares * (1 - shares)), kind="stable")
        return np.column_stack([at, (low + high) / 2])[order[high[order] > low[order]]]

    def _infeasible(self, ceiling: Guide) -> None:
        x, y = self._to_the_edge(ceiling.x, ceiling.y)
        self.ax.fill_between(x, y, max(self.top, y.max()), zorder=0.5, label="infeasible", **HATCHING)
        inside = self._inside(x, y, np.full(len(x), self.top))
        self.labels.add("infeasible", inside, centred=True, color="#444444", bbox=_WHITE_GROUND)


def add_colour_bar(axes: list[Axes], steps: list[float], lettering: Lettering) -> None:
    """Colours follow the order of the steps, which are often spaced by their logarithm."""
    shades = ScalarMappable(Normalize(-0.5, len(steps) - 0.5), ListedColormap(step_colours(len(steps))))
    ticks = {place: step_name(steps[place]) for place in _spread(len(steps), 6)}
    lettering.colour_bar(axes, shades, "Step", ticks)
