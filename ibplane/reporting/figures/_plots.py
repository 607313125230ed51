"""The public plots of planes."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ibplane._files import write_files
from ibplane.analysis import both_at_once
from ibplane.boundary import Boundary
from ibplane.reporting._saved import listed_results
from ibplane.reporting.figures._chart import Chart
from ibplane.reporting.figures._choices import charts_of
from ibplane.reporting.figures._encoder_chart import Encoders, encoder_chart
from ibplane.reporting.figures._layout import Layout
from ibplane.reporting.figures._look import Look
from ibplane.reporting.figures._printing import PrintFigure, figure_format, pyplot_figure
from ibplane.reporting.figures._styles import house_style
from ibplane.reporting.tables._latex import escaped


def _layout(result: Any, look: Look, encoders: Encoders = None, *, single: bool = False) -> Layout:
    if isinstance(result, Boundary):
        return Layout([encoder_chart(result, encoders, look)], look, one_legend=look.paper)
    if encoders is not None:
        raise TypeError("encoders are drawn under the boundary of their joint; give ib_boundary(joint)")
    results = listed_results(result)
    ready = results and all(isinstance(one, Chart) for one in results)  # as the papers' figures are
    charts = results if ready else charts_of(results, look, single=single)
    return Layout(charts, look, one_legend=look.paper or len(results) > 1)


def plot_plane(
    result: Any,
    *,
    style: Literal["default", "paper"] = "default",
    protocol: str | None = None,
    schemes: str | Iterable[str] | None = None,
    highlight: str | Iterable[str] | None = None,
    encoders: Mapping[str, Any] | Iterable[Any] | None = None,
    ax: Axes | Iterable[Axes] | None = None,
    x: Literal["complexity", "stored-bits", "stored-bytes", "depth"] | None = None,
    xscale: Literal["log", "linear"] | None = None,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    title: str | None = None,
    titles: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    colors: Mapping[str, str] | None = None,
    math: bool = False,
    width: float | None = None,
    columns: int | None = None,
    font: str | None = None,
    font_size: float | None = None,
    join_layers: bool = False,
) -> Figure:
    """Draw the information planes of one result or of many, in bits.

    Each dataset gets a panel, and results that differ only in their seed are averaged. Fonts, sizes, line
    widths and colours follow whatever you have changed in matplotlib's `rcParams`.

    Parameters
    ----------
    result
        From `analyze`, `compare`, `analyze_layers`, `analyze_search` or `load_result`, or a list of such
        results; their files, or the folder of a run; or a `Boundary`.
    style
        "default" explains itself, with scores in its legend. "paper" has lettered panels and one legend of
        names, and leaves the rest to the text in the figure's attribute `caption`.
    protocol
        "paper" or "held-out"; of a search, "recall" or "ndcg". By default every plane of a single result,
        and the main one of several.
    schemes
        The names of the schemes or layers to draw; by default all.
    highlight
        The names of those to bring forward. The others are drawn pale.
    encoders
        Under a `Boundary`: what its `place` takes, by name or in a list. More than 12 are drawn as a cloud,
        but for those in `names`, `colors` or `highlight`.
    ax
        Axes to draw on, one for each panel. A single one gets the main plane, unless `protocol` says
        otherwise. By default a new pyplot figure.
    x
        I(X;T), or what one code takes on disk. The latter draws the held-out plane, without the schemes
        that do not say what they store. Layers also have "depth", the default where there is one step.
    xscale
        By default "log" (linear below 1) for a held-out plane. Areas are scored on the linear axis.
    xlim, ylim
        The lower and upper end of an axis, in its unit.
    title, titles
        The title of the figure, and one for each panel. They stand as given, with no letter added.
    names, colors
        How to name and to colour schemes or layers, each by its name in the result. `names` also renames
        datasets, and lines such as "best known boundary".
    math
        Whether to typeset what stands between dollar signs in `title`, `titles` and `names`.
    width
        Of the figure, in inches; by default 3.5 or 7. Panels that do not fit side by side are stacked.
    columns
        How many panels stand side by side; by default up to three.
    font, font_size
        An installed family or "serif", and the size of all text in points. By default the size is 8.
    join_layers
        Whether lines join a network's layers at each step, in place of following each layer through time.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes, neither shown nor saved.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> figure = plot_plane(result, style="paper", width=3.25, names={"words-chi2": "Words"})
    >>> figure.axes[0].get_title(), float(figure.get_figwidth())
    ('demo', 3.25)
    """
    look = Look(
        style=style,
        protocol=protocol,
        schemes=schemes,
        highlight=highlight,
        x=x,
        xscale=xscale,
        xlim=xlim,
        ylim=ylim,
        title=title,
        titles=titles,
        names=names,
        colors=colors,
        math=math,
        width=width,
        columns=columns,
        font=font,
        font_size=font_size,
        join_layers=join_layers,
    )
    if ax is None:
        return _layout(result, look, encoders).on_new_figure(pyplot_figure)
    axes = list(np.ravel(np.array(list(ax) if isinstance(ax, Iterable) else ax, dtype=object)))
    if not all(isinstance(one, Axes) for one in axes):
        raise TypeError("ax must be a matplotlib Axes, or a sequence of them")
    return _layout(result, look, encoders, single=len(axes) == 1).on_axes(axes)


def plot_planes(results: Iterable[Any], *, protocol: str = "held-out", **options: Any) -> Figure:
    """Draw one protocol's plane of each of several results, as `plot_plane` does.

    Parameters
    ----------
    results
        One for each dataset and seed, or for each analysis of layers.
    protocol, **options
        As in `plot_plane`.

    Returns
    -------
    matplotlib.figure.Figure
        A new pyplot figure, neither shown nor saved.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> len(plot_planes([result, result], titles=["Before", "After"]).axes)
    2
    """
    return plot_plane(results, protocol=protocol, **options)


def print_figure(result: Any, encoders: Encoders = None, **options: Any) -> PrintFigure:
    """The figure of `plot_plane`, but unknown to pyplot."""
    return _layout(result, Look(**options), encoders).on_new_figure(PrintFigure)


def pictures(results: Any, x: str | None, n_jobs: int) -> dict[str, bytes]:
    """The default figure of one result or of many, as "png", "pdf" and "svg"."""
    with house_style():
        figure = print_figure(results, x=x)
        figure.lay_out()
        # The PDF embeds its fonts, and so takes longest.
        others, pdf = both_at_once(
            lambda: {kind: figure.render(kind) for kind in ("png", "svg")},
            lambda: {"pdf": figure.render("pdf")},
            n_jobs,
        )
    return {"png": others["png"], **pdf, "svg": others["svg"]}


def plane_files(result: Any, path: Path, **options: Any) -> dict[str, bytes | str]:
    """The contents of a figure's file, and in the paper style of its caption's, by their names."""
    kind, paper = figure_format(path), options.get("style") == "paper"
    with house_style(paper=paper):
        figure = print_figure(result, **options)
        figure.lay_out()
        files: dict[str, bytes | str] = {path.name: figure.render(kind)}
    if paper:
        files[f"{path.stem}-caption.txt"] = (
            f"{escaped(figure.caption)}\n"  # it may name a scheme of the user's
        )
    return files


def save_plane(result: Any, path: str | PathLike[str], **options: Any) -> None:
    """Write a figure as `ibplane plot` does: whole or not at all, and whatever matplotlib's settings are.

    Parameters
    ----------
    result
        As in `plot_plane`.
    path
        Ending in .png (300 dpi), .pdf or .svg. In the paper style, the caption of NAME.pdf is written beside
        it, as NAME-caption.txt.
    **options
        Any of `plot_plane`'s but `ax`. The paper style's font is by default one like Times.

    Returns
    -------
    None

    Examples
    --------
    >>> import ibplane, tempfile
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_plane(result, f"{folder}/plane.svg", font="serif")
    """
    write_files(Path(path).parent, plane_files(result, Path(path), **options))
