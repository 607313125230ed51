"""Charts laid out as figures, with their titles and legends. Lengths are in points."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from ibplane.analysis import LayerResult, Plane, Result
from ibplane.reporting._wording import attained, heading, measure_of, reference_name
from ibplane.reporting.figures._chart import DEPTH, Chart, Look
from ibplane.reporting.figures._choices import AnyResult, Drawable, SchemeNames, chosen_charts, chosen_styles
from ibplane.reporting.figures._drawing import Drawing, add_colour_bar
from ibplane.reporting.figures._legends import (
    TITLE_LINE,
    AboveLegend,
    add_legend,
    caption,
    series_entries,
    set_title,
)
from ibplane.reporting.figures._lettering import Lettering
from ibplane.reporting.figures._mean_chart import mean_chart
from ibplane.reporting.figures._printing import root_figure
from ibplane.reporting.figures._styles import COLUMN, LARGE, PAGE, SMALL
from ibplane.reporting.tables._scores import leader

_PANEL_HEIGHT = 192  # with the x axis
_Y_AXIS = 36
_X_AXIS = 26
_COLOUR_BAR = 44
_SIDE_LEGEND = 186
_LAYERS_BELOW = 8  # more are listed beside their plane
_DEPTHS_IN_A_COLUMN = 20
_DEFAULT = Look()


@dataclass(frozen=True, eq=False)
class Panel:
    """What one pair of axes shows."""

    ax: Axes
    result: Any
    chart: Chart

    @property
    def plane(self) -> Plane:
        return self.result.planes[self.chart.protocol]


@dataclass(frozen=True, eq=False)
class Sheet:
    figure: Figure
    panels: list[Panel]


def _lettering(charts: Sequence[Chart], *titles: str | None) -> Lettering:
    def texts(chart: Chart) -> Iterator[str]:
        yield chart.dataset + chart.note + "".join(guide.detail for guide in chart.guides)
        yield from (series.label + series.unit for series in chart.series)

    return Lettering(
        [
            *(line for title in titles for line in (title or "").split("\n")),
            *(text for chart in charts for text in texts(chart)),
        ]
    )


def _score(panel: Panel, lettering: Lettering, room: float) -> str:
    """That of a scheme which is drawn alone, with its error if there is room."""
    if len(panel.chart.series) > 1 or not panel.chart.scored:
        return ""
    path = panel.plane.schemes[panel.chart.series[0].name]
    return attained(path, error=lettering.width(attained(path), LARGE) <= room)


def _figure_title(figure: Figure, title: str | None, lettering: Lettering) -> float:
    if not title:
        return 0
    room = 72 * figure.get_figwidth() - 12
    text = "\n".join(lettering.wrap(line, room, LARGE + 1) for line in title.split("\n"))
    figure.suptitle(text, **lettering.style(LARGE + 1))
    return TITLE_LINE * (len(text.splitlines()) + 1)


def _draw(
    panel: Panel, look: Look, lettering: Lettering, room: float, *, only: bool, beside: bool = False
) -> tuple[float, float]:
    """Draw a panel `room` points wide, and return the heights of its title and its legend.

    The author's title is that of the `only` panel. Several panels keep theirs, without the dataset's name.
    """
    ax, chart = panel.ax, panel.chart
    drawing = Drawing(ax, chart, look, lettering, room)
    if chart.steps:
        add_colour_bar([ax], chart.steps, lettering)
        room -= _COLOUR_BAR
    if only and look.title is not None:
        lines, score = look.title.split("\n"), ""
    else:
        score = _score(panel, lettering, room)
        lines = [heading(chart.dataset if look.title is None else "", chart.subject), score]
    title = set_title(ax, lines, lettering, room)
    entries = [*series_entries(chart, score_in_title=bool(score)), *drawing.key.items(), *caption(chart)]
    header = "Share of the area attained" if chart.scored and not score else ""
    if beside and chart.steps:  # past the colour bar
        return title, add_legend(
            root_figure(ax), entries, lettering, _SIDE_LEGEND, columns=1, loc="outside right center"
        )
    if beside:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
        return title, add_legend(ax, entries, lettering, _SIDE_LEGEND, header, columns=1, **place)
    below = ax.transAxes + ScaledTranslation(
        0, -(_X_AXIS + drawing.tick_height) / 72, root_figure(ax).dpi_scale_trans
    )
    place = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below}
    return title, drawing.tick_height + add_legend(ax, entries, lettering, room, header, **place)


def planes_sheet(
    result: Drawable,
    protocol: str | None = None,
    schemes: SchemeNames = None,
    look: Look = _DEFAULT,
    new_figure: Callable[..., Figure] = Figure,
) -> Sheet:
    """A result's planes side by side, one column or one page wide."""
    charts = chosen_charts(result, protocol, chosen_styles([result], schemes, look), look)
    lettering, only = _lettering(charts, look.title), len(charts) == 1
    first = charts[0]
    most = _LAYERS_BELOW if first.steps or first.named_points else 1
    beside = only and len(first.series) > most and first.x != DEPTH
    width = (
        PAGE
        if beside or (first.x == DEPTH and len(first.series) > _DEPTHS_IN_A_COLUMN)
        else COLUMN * len(charts)
    )
    figure = new_figure(figsize=(width, 3), layout="constrained")
    axes = figure.subplots(1, len(charts), squeeze=False)[0]
    panels = [Panel(ax, result, chart) for ax, chart in zip(axes, charts, strict=True)]
    room = 72 * width / len(panels) - _Y_AXIS - 6 - beside * _SIDE_LEGEND
    heights = [_draw(panel, look, lettering, room, only=only, beside=beside) for panel in panels]
    title, legend = map(max, zip(*heights, strict=True))
    height = max(1.35 * _PANEL_HEIGHT, legend + _X_AXIS + 12) if beside else _PANEL_HEIGHT + legend
    height += title + (0 if only else _figure_title(figure, look.title, lettering))
    figure.set_size_inches(width, round(height / 72, 1))
    return Sheet(figure, panels)


def draw_on(
    axes: list[Axes], result: Drawable, protocol: str | None, schemes: SchemeNames, look: Look
) -> Figure:
    only = len(axes) == 1
    charts = chosen_charts(result, protocol, chosen_styles([result], schemes, look), look, single=only)
    if not all(isinstance(ax, Axes) for ax in axes):
        raise TypeError("ax must be a matplotlib Axes, or a sequence of them")
    if len(axes) != len(charts):
        raise ValueError(f"got {len(axes)} axes for {len(charts)} plane(s); give one for each plane")
    figure, lettering = root_figure(axes[0]), _lettering(charts, look.title)
    legend = max(
        _draw(Panel(ax, result, chart), look, lettering, 72 * ax.bbox.width / figure.dpi, only=only)[1]
        for ax, chart in zip(axes, charts, strict=True)
    )
    if not only:
        _figure_title(figure, look.title, lettering)
    for ax in axes:
        if figure.get_layout_engine() is None and ax.get_axes_locator() is None:  # nothing else makes room
            ax.set_axes_locator(AboveLegend(ax, legend + _X_AXIS / 3))
    return figure


def _grid_title(panel: Panel, name: str, look: Look, lettering: Lettering, room: float) -> list[str]:
    """The dataset, over the one scheme's score or the name of the best scheme, over the reference."""
    if not isinstance(panel.result, Result):
        return [name]
    if panel.chart.seeds > 1:
        return [name, f"mean of {panel.chart.seeds} seeds"]
    plane, score = panel.plane, _score(panel, lettering, room)
    if not score and panel.chart.scored and plane.ranking and len(panel.chart.series) == len(plane.schemes):
        score = f"best: {best}" if (best := leader(plane, look.name)) else "IPAR undefined"
    if (reference := plane.reference) is None:
        return [name, score]
    height = f"{reference.relevance:z.2f} bits, {measure_of(reference).number(reference)}"
    return [name, score, f"{reference_name(reference)}: {height}"]


def _panel_name(result: AnyResult, chart: Chart, number: int) -> str:
    return (
        f"{result.estimator} estimator" if isinstance(result, LayerResult) else chart.dataset or f"({number})"
    )


def _add_colour_bars(panels: list[Panel], lettering: Lettering) -> None:
    """One for all where the steps are the same."""
    same = all(panel.chart.steps == panels[0].chart.steps for panel in panels)
    for group in [panels] if same else [[panel] for panel in panels]:
        if steps := group[0].chart.steps:
            add_colour_bar([panel.ax for panel in group], steps, lettering)


def grid_sheet(
    results: Sequence[AnyResult],
    protocol: str = "held-out",
    schemes: SchemeNames = None,
    columns: int | None = None,
    look: Look = _DEFAULT,
    titles: Sequence[str] | None = None,
    new_figure: Callable[..., Figure] = Figure,
    *,
    seeds: Sequence[Sequence[Result]] | None = None,
) -> Sheet:
    """One plane for each result, a page wide, over one legend; or the mean of each result's `seeds`."""
    styles = chosen_styles(
        results if seeds is None else [run for runs in seeds for run in runs], schemes, look
    )
    if seeds is None:
        charts = [chosen_charts(result, protocol, styles, look)[0] for result in results]
    else:
        charts = [
            mean_chart([chosen_charts(run, protocol, styles, look)[0] for run in runs]) for runs in seeds
        ]
    if isinstance(results[0], LayerResult):  # networks stand side by side for their heights to be compared
        bottom, top = min(chart.bottom for chart in charts), max(chart.top for chart in charts)
        charts = [replace(chart, bottom=bottom, top=top) for chart in charts]
    if columns is not None and columns < 1:
        raise ValueError(f"columns must be at least 1, not {columns}")
    if titles is None:
        titles = [_panel_name(*both, i) for i, both in enumerate(zip(results, charts, strict=True), 1)]
    if isinstance(titles, str) or len(titles) != len(results):
        raise ValueError(f"titles must be a list with one title for each of the {len(results)} results")
    columns = min(columns or (2 if len(results) == 4 else 3), len(results))
    rows, width = math.ceil(len(results) / columns), COLUMN if columns == 1 else PAGE
    figure = new_figure(figsize=(width, 3), layout="constrained")
    lettering, room = _lettering(charts, look.title, *titles), 72 * width / columns - _Y_AXIS
    panels, heights = [], []
    handles: dict[str, Any] = {}
    key: dict[str, Any] = {}
    for index, (result, chart, name) in enumerate(zip(results, charts, titles, strict=True)):
        panels.append(panel := Panel(figure.add_subplot(rows, columns, index + 1), result, chart))
        key |= Drawing(panel.ax, chart, look, lettering, room, details=False).key
        if chart.x != DEPTH:
            handles |= {one.name: (one.label, Line2D([], [], **one.style)) for one in chart.series}
        heights.append(set_title(panel.ax, _grid_title(panel, name, look, lettering, room), lettering, room))
        panel.ax.xaxis.label.set(visible=index + columns >= len(charts), fontsize=SMALL)
        panel.ax.yaxis.label.set(visible=index % columns == 0, fontsize=SMALL)
    _add_colour_bars(panels, lettering)
    entries = [*(handles[name] for name in styles if name in handles), *key.items(), *caption(charts[0])]
    references = [
        panel.plane.reference
        for panel in panels
        if isinstance(panel.result, Result) and panel.plane.reference and panel.chart.seeds == 1
    ]
    measures = " or ".join(dict.fromkeys(measure_of(reference).name for reference in references))
    header = f"A title ends with the reference model, its relevance and its {measures}." if measures else ""
    height = add_legend(figure, entries, lettering, 72 * width - 12, header, loc="outside lower center")
    height += rows * (0.8 * room + 20 + max(heights)) + 20 + _figure_title(figure, look.title, lettering)
    figure.set_size_inches(width, round(height / 72, 1))
    return Sheet(figure, panels)
