"""One chart, drawn on one pair of axes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator

from ibplane._types import Floats
from ibplane.reporting._wording import step_name
from ibplane.reporting.figures._chart import DEPTH, Chart, Guide, Look, Series, Upright
from ibplane.reporting.figures._labels import Labels
from ibplane.reporting.figures._lettering import Lettering
from ibplane.reporting.figures._styles import (
    FAINT_TWIN,
    GREY,
    INFEASIBLE,
    LARGE,
    RING,
    SIZES,
    SMALL,
    Style,
    faded,
    finer,
    step_colours,
    thin_frame,
)

_BANDS_UP_TO = 4  # schemes; more get error bars, as their bands would hide each other
_BARS_UP_TO = 12
_SMALL_AXES = 160  # points wide; narrower ones get finer lines, fewer ticks and no error bars
_NAMED_LAYERS = 8  # the names of more would crowd the plane
_LONGEST_NAME = 140  # points, of a layer's name under the axis
_TO_LOWER_BOUND = "to the lower bound of I(X;T)"
_MARKED_STEPS = 40  # a longer path has a marker at only so many of its steps


class Drawing:
    """Draws a chart about `width` points wide. `key` then names each mark that is not a series.

    Without `details` the key holds no numbers, so that several charts can share it, and it alone names
    the layers.
    """

    def __init__(
        self, ax: Axes, chart: Chart, look: Look, lettering: Lettering, width: float, *, details: bool = True
    ) -> None:
        self.ax, self.chart, self.lettering, self.small = ax, chart, lettering, width < _SMALL_AXES
        self.left, self.right = look.xlim or chart.x_limits()
        self.bottom, self.top = look.ylim or (chart.bottom, chart.top)
        self.details = details
        self.key: dict[str, Any] = {}
        self.labels = Labels(ax, lettering.style())
        self._axes()
        self.tick_height = self._depths(width) if chart.x == DEPTH else 0.0  # beyond that of one line
        self._guides()
        for upright in chart.uprights:
            self._upright(upright)
        for place, series in enumerate(chart.series):
            style = finer(series.style) if self.small else series.style
            draw, zorder = self._layer if chart.steps else self._scheme, 4 - place / len(chart.series)
            draw(series, faded(style) if series.faded else style, zorder - series.faded)
        if chart.named_points and details:
            for series in chart.series:
                if len(series.x) == 1:
                    self._name(series, np.column_stack([series.x, series.y]))
        if len(chart.series) == 1 and not chart.steps:
            self._alone(chart.series[0])
        if chart.ceiling is not None:
            self._infeasible(chart.ceiling)

    def _axes(self) -> None:
        ax, chart, ticks = self.ax, self.chart, 6 if self.small else 8
        powers = range(math.ceil(math.log2(max(self.left, 1))), int(math.log2(max(self.right, 1))) + 1)
        if chart.log:  # with this linscale, the slope does not jump where the scale changes
            ax.set_xscale("symlog", base=2, linthresh=1, linscale=0.5 / math.log(2))
        if chart.log and len(powers) > 2:
            stride = math.ceil(len(powers) / (ticks - (self.right > 1000)))
            marked = int(math.log2(max(chart.uprights[0].x, 1))) if chart.uprights else 0  # has a tick
            zero = [0] * (self.left <= 0)
            ax.set_xticks([*zero, *(2**power for power in powers if (power - marked) % stride == 0)])
        else:
            ax.xaxis.set_major_locator(MaxNLocator(ticks - 2 * (self.right > 1000), steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:,.8g}")
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set(xlim=(self.left, self.right), ylim=(self.bottom, self.top))
        thin_frame(ax)
        scale = "" if not chart.log else " (log)" if self.left >= 1 else " (log above 1)"
        ax.set_xlabel(chart.x_label + scale, labelpad=3, **self.lettering.style(LARGE))
        ax.set_ylabel(chart.y_label, labelpad=3, **self.lettering.style(LARGE))

    def _depths(self, width: float) -> float:
        """A line through the layers, and their names under the axis. Returns the names' extra height."""
        series, style = self.chart.series, self.lettering.style(SMALL)
        x, y = np.array([[one.x[0], one.y[0]] for one in series]).T
        self.ax.plot(x, y, color=GREY, linewidth=0.8, zorder=2.6, label="relevance")
        stride = math.ceil(len(series) * 1.4 * SMALL / width)
        names = [self.lettering.wrap(one.label, _LONGEST_NAME) for one in series[::stride]]
        longest = max(map(self.lettering.width, names))
        slanted = longest + SMALL / 2 > width / len(names)
        if slanted:
            style |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        self.ax.set_xticks(x[::stride], names, **style)
        self.ax.set_xlim(self.left, self.right)
        return slanted * longest * math.sqrt(0.5)

    def _name(self, series: Series, places: Floats) -> None:
        self.labels.add(
            self.lettering.wrap(series.label, 90), places, [7, 12, 20, 28], color="#222222", backed=True
        )

    def _resampled(self, x: Floats, *heights: Floats) -> list[Floats]:
        """Polylines with points added, so that a log axis bends their pieces instead of cutting across."""
        extra = np.geomspace(1, max(self.right, 1), 70) if self.chart.log else np.empty(0)
        extra = extra[(extra > x[0]) & (extra < x[-1]) & ~np.isin(extra, x)]
        places = np.searchsorted(x, extra)
        return [np.insert(x, places, extra), *(np.insert(y, places, np.interp(extra, x, y)) for y in heights)]

    def _to_the_edge(self, x: Floats, *heights: Floats) -> list[Floats]:
        return self._resampled(np.append(x, max(x[-1], self.right)), *(np.append(y, y[-1]) for y in heights))

    def _guides(self) -> None:
        for guide in self.chart.guides:
            line = self._to_the_edge(guide.x, guide.y)
            entry = f"{guide.name}: {guide.detail}" if guide.detail and self.details else guide.name
            (self.key[entry],) = self.ax.plot(*line, label=guide.name, zorder=2.5, **guide.style)
        if (band := self.chart.band) is not None:
            x, low, high = self._to_the_edge(band.x, band.low, band.high)
            self.ax.fill_between(x, low, high, color=band.colour, alpha=0.1, linewidth=0, zorder=1.5)

    def _upright(self, upright: Upright) -> None:
        height = self.top if upright.height is None else upright.height
        places = np.column_stack([np.full(15, upright.x), np.linspace(max(self.bottom, 0), height, 15)])
        if upright.height is None:
            line = self.ax.axvline(upright.x, zorder=2.4, **upright.style)
            self.labels.add(upright.label, places[::-1], [3, 10], backed=True)
            if upright.meaning:
                self.key[upright.meaning] = line
        else:
            self.ax.plot([upright.x] * 2, [0, height], zorder=2.4, **upright.style)
            self.labels.add(upright.label, places, [2.5, 9, 16])

    def _markers(self, x: Floats, y: Floats, style: Style, zorder: float) -> None:
        """Those on the frame are drawn whole, so those outside it must be left out."""
        inside = (x >= self.left) & (x <= self.right) & (y >= self.bottom) & (y <= self.top)
        options = {**style, "linestyle": "", "clip_on": bool(not inside.all()), "in_layout": False}
        self.ax.plot(x, y, **options, zorder=zorder)

    def _trajectory(self, series: Series, style: Style, zorder: float) -> None:
        line = self._resampled(*series.line) if self.chart.scored else series.line
        self.ax.plot(*line, **{**style, "marker": ""}, zorder=zorder, label=series.name)
        self._markers(series.x, series.y, style, zorder)

    def _scheme(self, series: Series, style: Style, zorder: float) -> None:
        self._trajectory(series, style, zorder)
        if (twin := series.twin) is not None:
            alone = len(self.chart.series) == 1
            self._trajectory(twin, twin.style if alone else {**FAINT_TWIN, "color": style["color"]}, 2.6)
            entry = f"{twin.label}: {twin.score}" if alone and self.details else twin.label
            self.key[entry] = Line2D([], [], **(twin.style if alone else FAINT_TWIN))
        if series.interval is not None and not series.faded:
            order = np.lexsort((series.y, series.x))
            self._intervals(series.x[order], *(end[order] for end in series.interval), colour=style["color"])
        if (spread := series.spread) is not None:
            x, low, high = self._resampled(spread.x, spread.low, spread.high)
            alpha = 0.08 if series.faded else 0.22
            self.ax.fill_between(x, low, high, color=spread.colour, alpha=alpha, linewidth=0, zorder=2)
            self.key[spread.name] = Patch(color=GREY, alpha=0.3, linewidth=0)
        if series.x_low is not None:
            self.ax.plot([*series.x_low, *series.x], series.y.repeat(2), color=style["color"], linewidth=0.6)
            self.key[_TO_LOWER_BOUND] = Line2D([], [], color=GREY, linewidth=0.6)
        if series.recommended:
            ring = finer(RING) if self.small else RING
            self._markers(series.x[series.recommended], series.y[series.recommended], ring, 5)
            self.key["recommended"] = Line2D([], [], **RING)

    def _intervals(self, x: Floats, low: Floats, high: Floats, *, colour: str) -> None:
        count = sum(not series.faded for series in self.chart.series)
        if count <= _BANDS_UP_TO and x[0] < x[-1]:
            x, low, high = self._resampled(x, low, high) if self.chart.scored else (x, low, high)
            self.ax.fill_between(x, low, high, color=colour, alpha=0.22, linewidth=0, zorder=2)
            self.key["95% interval"] = Patch(color=GREY, alpha=0.3, linewidth=0)
        elif self.chart.x == DEPTH or count <= (_BANDS_UP_TO if self.small else _BARS_UP_TO):
            bars = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
            self.ax.plot(
                x.repeat(3), bars, color=colour, alpha=0.45, linewidth=0.6 + 0.6 * (len(x) == 1), zorder=2
            )
            self.key["95% interval"] = Line2D([], [], color=GREY, linestyle="", marker="|", markersize=7)

    def _alone(self, series: Series) -> None:
        """The regions, their ends, and sizes beside the points."""
        for upright in series.ends:
            self._upright(upright)
        for area in series.regions:
            x, low, high = self._resampled(area.x, area.low, area.high)
            self.ax.fill_between(x, low, high, color=area.colour, linewidth=0, zorder=1, label=area.name)
            self.key[f"{area.name}: {area.meaning}"] = Patch(color=area.colour, linewidth=0)
            self.labels.add(area.name, self._inside(x, low, high), [0, 9, 16, 26])
        points = np.column_stack([series.x, series.y])
        for place, (index, size) in enumerate(series.sizes.items()):
            gaps = [3.2, 5.5, 9, 15] if place < 3 else [3.2, 5.5]
            self.labels.add(size, points[index], gaps, color=SIZES, among=points)

    def _layer(self, series: Series, style: Style, zorder: float) -> None:
        points, colours = np.column_stack([series.x, series.y]), step_colours(len(series.x))
        pieces = list(np.stack([points[:-1], points[1:]], axis=1))
        self.ax.plot(*series.line, color=style["color"], linewidth=0.4, zorder=2.7, label=series.name)
        self.ax.add_collection(
            LineCollection(pieces, colors=colours[1:], linewidths=style["linewidth"], zorder=2.8),
            autolim=False,
        )
        if series.x_low is not None:
            bars = list(np.stack([np.column_stack([series.x_low, series.y]), points], axis=1))
            spans = LineCollection(bars, colors=colours, linewidths=0.6, alpha=0.3, zorder=2)
            self.ax.add_collection(spans, autolim=False)
            self.key[_TO_LOWER_BOUND] = Line2D([], [], color=colours[0], linewidth=0.6, alpha=0.4)
            if not self.small:
                self.ax.plot(
                    series.x_low,
                    series.y,
                    color=style["color"],
                    linewidth=0.3,
                    zorder=2.1,
                    label=f"{series.name}, lower bound",
                )
        marked = np.unique(np.linspace(0, len(points) - 1, _MARKED_STEPS).round().astype(int))
        areas = np.where(marked == marked[-1], 2.2, 0.8) * style["markersize"] ** 2
        edges: Style = {"edgecolors": style["color"], "linewidths": 0.3, "zorder": zorder}
        fills = to_rgba_array(style["color"]) if series.own_colour else colours[marked]
        self.ax.scatter(series.x[marked], series.y[marked], areas, fills, marker=style["marker"], **edges)
        if series.interval is not None:  # of the last step alone, as a bar at each would hide the paths
            self._intervals(series.x[-1:], *(end[-1:] for end in series.interval), colour=style["color"])
        if self.details and not self.small and len(self.chart.series) <= _NAMED_LAYERS:
            self._name(series, points[[-1, 0, len(points) // 2]])

    def _inside(self, x: Floats, low: Floats, high: Floats) -> Floats:
        """Points half way up a region, first those where it is tall and far from its ends."""
        scale, shares = self.ax.xaxis.get_transform(), np.linspace(0.04, 0.96, 24)
        ends = scale.transform(x[[0, -1]].clip(self.left, self.right))
        at = scale.inverted().transform(np.interp(shares, [0, 1], ends))
        low, high = (np.interp(at, x, y).clip(self.bottom, self.top) for y in (low, high))
        order = np.argsort((low - high) * np.sqrt(shares * (1 - shares)), kind="stable")
        order = order[(high - low)[order] > 0.002 * (self.top - self.bottom)]
        return np.vstack(
            [np.column_stack([at, low + share * (high - low)])[order] for share in (0.5, 0.25, 0.75)]
        )

    def _infeasible(self, ceiling: Guide) -> None:
        x, y = self._to_the_edge(ceiling.x, ceiling.y)
        hatching: Style = {"facecolor": "none", "edgecolor": INFEASIBLE, "hatch": "////", "linewidth": 0}
        self.ax.fill_between(x, y, max(self.top, y.max()), zorder=0.5, label="infeasible", **hatching)
        inside = self._inside(x, y, np.full(len(x), self.top))
        self.labels.add("infeasible", inside, [0], color="#444444", backed=True)


def add_colour_bar(axes: list[Axes], steps: list[float], lettering: Lettering) -> None:
    """Colours follow the order of the steps, which are often spaced by their logarithm."""
    shades = ScalarMappable(Normalize(-0.5, len(steps) - 0.5), ListedColormap(step_colours(len(steps))))
    beside = axes if len(axes) > 1 else axes[0]
    bar = axes[0].figure.colorbar(shades, ax=beside, fraction=0.05, pad=0.03 / len(axes), aspect=25)
    places = np.unique(np.linspace(0, len(steps) - 1, 5 if len(steps) > 8 else 8).round().astype(int))
    bar.set_ticks(places.tolist(), labels=[step_name(steps[place]) for place in places])
    bar.ax.yaxis.set_minor_locator(NullLocator())
    bar.set_label("Step", labelpad=1, **lettering.style(LARGE))
    thin_frame(bar.ax)
