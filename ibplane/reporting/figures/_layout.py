"""Charts laid out as one figure, with its titles, labels and legends. Lengths are in points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from ibplane.reporting.figures._caption import caption, titles
from ibplane.reporting.figures._chart import DEPTH, Chart
from ibplane.reporting.figures._choices import styled
from ibplane.reporting.figures._drawing import Drawing, add_colour_bar
from ibplane.reporting.figures._grid import Grid
from ibplane.reporting.figures._legends import AboveLegend, add_legend, entries
from ibplane.reporting.figures._lettering import Lettering
from ibplane.reporting.figures._look import Look
from ibplane.reporting.figures._printing import PrintFigure, root_figure

_LINE, _X_AXIS = 1.3, 3.5  # in font sizes: a line of text, and an axis with its label
_SIMILAR_HEIGHTS = 0.6  # a lower plane would be flattened by sharing the y axis of the highest
_TITLE, _LABEL = "axes.titlesize", "axes.labelsize"


def _lettering(charts: Sequence[Chart], look: Look) -> Lettering:
    texts = [chart.dataset + chart.note for chart in charts]
    texts += [guide.detail for chart in charts for guide in chart.guides]
    texts += [one.label + one.unit for chart in charts for one in chart.series]
    return Lettering(texts, look.font, look.font_size, look.texts(), math=look.math)


def _x_label(drawing: Drawing) -> str:
    if drawing.look.paper or not drawing.chart.log:  # a paper's caption gives the scale
        return drawing.chart.x_label
    return drawing.chart.x_label + (" (log)" if drawing.left >= 1 else " (log above 1)")


class Layout:
    """Draws the charts of one figure. With `one_legend`, it holds only names, and the panels share axes."""

    def __init__(self, charts: Sequence[Chart], look: Look, *, one_legend: bool) -> None:
        charts = styled(charts, look, ranked=not one_legend)
        self.look, self.one_legend = look, one_legend
        self.shares_x = len({(chart.protocol, chart.x) for chart in charts}) == 1
        if self.shares_x and charts[0].x == DEPTH:
            self.shares_x = len({tuple(one.name for one in chart.series) for chart in charts}) == 1
        bottom, top = min(chart.bottom for chart in charts), max(chart.top for chart in charts)
        lowest = min(chart.top - chart.bottom for chart in charts)
        similar = self.shares_x and lowest >= _SIMILAR_HEIGHTS * (top - bottom)
        self.shares_y = similar or charts[0].one_scale or look.ylim is not None
        shared: dict[str, Any] = {}
        if self.shares_x:
            shared["log"] = any(chart.log for chart in charts)
            shared["reach"] = max(chart.reach for chart in charts)
            shared["log_start"] = min(chart.log_start for chart in charts)
        if self.shares_y:
            shared |= {"bottom": bottom, "top": top}
        elif bottom < 0:  # the zeros stand at one height
            below = min(chart.bottom / chart.top for chart in charts)
            charts = [replace(one, bottom=below * one.top) for one in charts]
        self.charts = [replace(chart, **shared) for chart in charts]
        self.titles, self.lettering = titles(self.charts, look), _lettering(charts, look)
        self.size = max(map(self.lettering.size_of, ["font.size", "ytick.labelsize", _LABEL]))
        self.drawings: list[Drawing] = []

    def _draw(self, axes: list[Axes], room: float) -> float:
        """Draw each chart `room` wide under its title, and return the height of the tallest title."""
        lines = []
        for ax, chart, title in zip(axes, self.charts, self.titles, strict=True):
            self.drawings.append(
                Drawing(ax, chart, self.look, self.lettering, room, scores=not self.one_legend)
            )
            text = self.lettering.wrap(title, room + self.size, _TITLE)
            style = self.lettering.style(text, _TITLE)
            if "$" not in text:  # then a title that is set later may hold maths, and is wrapped if it is long
                style |= {"parse_math": True, "wrap": True}
            ax.set_title(text, y=1, pad=4, **style)  # without y, each drawing would measure the ticks again
            lines.append(len(text.splitlines()))
        same_steps = all(chart.steps == self.charts[0].steps for chart in self.charts)
        for group in [self.drawings] if same_steps else [[one] for one in self.drawings]:
            if steps := group[0].chart.steps:
                add_colour_bar([one.ax for one in group], steps, self.lettering)
        return _LINE * self.lettering.size_of(_TITLE) * max(lines)

    def _label(self, setter: Callable[..., Any], label: str, room: float, **place: float) -> None:
        text = self.lettering.with_italics(label) if self.look.paper else label
        text = self.lettering.wrap(text, room, _LABEL)
        setter(text, **self.lettering.style(text, _LABEL), **place)

    def _label_axes(self, width: float, height: float, columns: int = 0) -> None:
        """In a grid of so many `columns`, a label that all panels share stands once."""
        drawings, first = self.drawings, self.drawings[0]
        if columns and len(set(map(_x_label, drawings))) == 1:
            # The legend has the bottom of the figure, so the middle of the last row carries this label.
            bottom = drawings[(len(drawings) - 1) // columns * columns :]
            middle, place = bottom[(len(bottom) - 1) // 2].ax, 0.5 if len(bottom) % 2 else 1.0
            self._label(middle.set_xlabel, _x_label(first), width * len(bottom), x=place)
        else:
            for one in drawings:
                self._label(one.ax.set_xlabel, _x_label(one), width)
        if columns and len({one.chart.y_label for one in drawings}) == 1:
            rows = math.ceil(len(drawings) / columns)
            setter = first.ax.set_ylabel if rows == 1 else root_figure(first.ax).supylabel
            self._label(setter, first.chart.y_label, height * rows)
        else:
            for one in drawings:
                self._label(one.ax.set_ylabel, one.chart.y_label, height)

    def _share(self, axes: list[Axes], columns: int) -> None:
        """Ticks that the panels share are named only at the edges."""
        for place, ax in enumerate(axes):
            if place and self.shares_x and self.charts[0].x != DEPTH:
                ax.sharex(axes[0])
            if place and self.shares_y:
                ax.sharey(axes[0])
            if self.shares_x and place + columns < len(axes):
                ax.tick_params(labelbottom=False)
            if self.shares_y and place % columns:
                ax.tick_params(labelleft=False)

    def _legend_below(self, drawings: list[Drawing], room: float) -> float:
        """Under the first of the drawings."""
        ax, drop = drawings[0].ax, _X_AXIS * self.size + drawings[0].tick_height
        drop += _LINE * self.size * ax.get_xlabel().count("\n")
        below = ax.transAxes + ScaledTranslation(0, -drop / 72, root_figure(ax).dpi_scale_trans)
        shown = entries(drawings)
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below}
        return add_legend(ax, shown, self.lettering, room, **place)

    def _figure_title(self, figure: Figure) -> float:
        if not self.look.title or self.titles == [self.look.title]:
            return 0
        text = self.lettering.wrap(self.look.title, 72 * figure.get_figwidth() - 12, _TITLE)
        figure.suptitle(text, **self.lettering.style(text, _TITLE))
        return _LINE * self.size * (len(text.splitlines()) + 0.5)

    def on_axes(self, axes: list[Axes]) -> Figure:
        """The caller has laid these axes out, so they share nothing."""
        if len(axes) != len(self.charts):
            raise ValueError(f"got {len(axes)} axes for {len(self.charts)} plane(s); give one for each plane")
        figure = root_figure(axes[0])
        width, height = (72 * min(ax.bbox.size[side] for ax in axes) / figure.dpi for side in (0, 1))
        self._draw(axes, width)
        self._label_axes(width + 2 * self.size, height + 3 * self.size)
        groups = [self.drawings] if self.one_legend else [[one] for one in self.drawings]
        legend = max(self._legend_below(group, width) + group[0].tick_height for group in groups)
        self._figure_title(figure)
        for ax in (
            axes if figure.get_layout_engine() is None else ()
        ):  # nothing else makes room for the legend
            if ax.get_axes_locator() is None:
                ax.set_axes_locator(AboveLegend(ax, legend + self.size))
        return figure

    def on_new_figure(self, new_figure: Callable[..., PrintFigure]) -> PrintFigure:
        """Of exactly the width that was asked for, and as tall as it needs to be."""
        size, lettering = self.size, self.lettering
        grid = Grid.of(self.charts, self.look, size, one_legend=self.one_legend)
        figure = new_figure(figsize=(grid.inches, 3), layout="constrained")
        axes = [figure.add_subplot(grid.rows, grid.columns, place + 1) for place in range(len(self.charts))]
        title = self._draw(axes, grid.width)
        # A y label is centred on its panel, and may rise above it only as far as the title does.
        self._label_axes(
            grid.width + 2 * size,
            grid.height + min(2 * title, 3 * size),
            grid.columns if self.one_legend else 0,
        )
        if self.one_legend:
            self._share(axes, grid.columns)
        row = grid.height + title + size + max(one.tick_height for one in self.drawings)
        shown, legend = entries(self.drawings), 0.0
        if grid.side:
            row = max(row, add_legend(figure, shown, lettering, grid.side, 1, loc="outside right center"))
        elif self.one_legend:
            legend = add_legend(figure, shown, lettering, 72 * grid.inches - 8, loc="outside lower center")
        else:
            row += max(self._legend_below([one], grid.width + size) for one in self.drawings)
        x_axes = 1 if self.one_legend and self.shares_x else grid.rows
        x_axis = size * (_X_AXIS + _LINE * max(ax.get_xlabel().count("\n") for ax in axes))
        height = grid.rows * row + x_axes * x_axis + legend + self._figure_title(figure)
        figure.set_size_inches(grid.inches, round(height / 72, 2))
        figure.caption = caption(self.drawings)
        return figure
