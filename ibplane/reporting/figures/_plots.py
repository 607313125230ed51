"""The public plots of planes."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ibplane._files import write_file
from ibplane.analysis import LayerResult, Result, SearchResult
from ibplane.boundary import Boundary
from ibplane.reporting.figures._chart import Look
from ibplane.reporting.figures._choices import AnyResult, Drawable
from ibplane.reporting.figures._encoder_chart import PlacedEncoders
from ibplane.reporting.figures._layout import draw_on, grid_sheet, planes_sheet
from ibplane.reporting.figures._printing import figure_format, pyplot_figure, render
from ibplane.reporting.figures._styles import house_style


def _drawable(result: AnyResult | Boundary, encoders: Any) -> Drawable:
    if isinstance(result, Boundary):
        return PlacedEncoders.of(result, encoders)
    if encoders is not None:
        raise TypeError("encoders are drawn under the boundary of their joint; give ib_boundary(joint)")
    return result


def plot_plane(
    result: AnyResult | Boundary,
    *,
    protocol: str | None = None,
    schemes: str | Iterable[str] | None = None,
    encoders: Mapping[str, Any] | Iterable[Any] | None = None,
    ax: Axes | Iterable[Axes] | None = None,
    x: Literal["complexity", "stored-bits", "stored-bytes", "depth"] | None = None,
    xscale: Literal["log", "linear"] | None = None,
    title: str | None = None,
    names: Mapping[str, str] | None = None,
    colors: Mapping[str, str] | None = None,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
) -> Figure:
    """Draw a result's information planes, in bits.

    One scheme is drawn with its sizes and with Regions I and II; several get a ranked legend. A network
    gets a path for each layer, coloured by step, or at a single step its relevance by depth. The font is that
    of matplotlib's settings.

    Parameters
    ----------
    result
        From `analyze`, `analyze_layers`, `analyze_search` or `load_result`; or a `Boundary`.
    protocol
        "paper" or "held-out"; of a search, "recall" or "ndcg". By default every plane, side by side.
    schemes
        The names of the schemes or layers to draw; by default all.
    encoders
        Under a `Boundary`: what its `place` takes, by name or in a list. More than 12 are drawn as a cloud,
        but for those in `names` or `colors`.
    ax
        Axes to draw on, one for each plane. A single one gets the held-out plane, if there is one and
        `protocol` does not say otherwise. By default a new pyplot figure, 3.5 or 7 inches wide.
    x
        I(X;T), or what one code takes on disk. The latter draws the held-out plane, without the schemes
        that do not say what they store. Layers also have "depth", the default where there is one step.
    xscale
        By default "log" (linear below 1) for a held-out plane. Areas are scored on the linear axis.
    title
        Plain text in place of the dataset's name; "" for none.
    names, colors
        How to name and to colour schemes or layers, each by its name in the result.
    xlim, ylim
        The lower and upper end of an axis, in its unit.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes, neither shown nor saved.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> figure = plot_plane(result, title="Demo", names={"words-chi2": "Words"}, xscale="linear")
    >>> figure.axes[0].get_title()
    'Demo'
    """
    look = Look.of(x=x, xscale=xscale, title=title, names=names, colors=colors, xlim=xlim, ylim=ylim)
    shown = _drawable(result, encoders)
    if ax is None:
        return planes_sheet(shown, protocol, schemes, look, pyplot_figure).figure
    given = ax.flat if isinstance(ax, np.ndarray) else ax
    return draw_on(list(given) if isinstance(given, Iterable) else [given], shown, protocol, schemes, look)


def plot_planes(
    results: Iterable[Result] | Iterable[LayerResult] | Iterable[SearchResult],
    *,
    protocol: str = "held-out",
    schemes: str | Iterable[str] | None = None,
    columns: int | None = None,
    titles: Sequence[str] | None = None,
    **options: Any,
) -> Figure:
    """Draw a grid with one plane for each result, in which a scheme or layer keeps its style.

    Parameters
    ----------
    results
        One for each dataset, or for each analysis of layers.
    protocol, schemes
        As in `plot_plane`.
    columns
        Of the grid; by default up to three.
    titles
        A name for each plane; by default the dataset's or the estimator's.
    **options
        `x`, `xscale`, `title`, `names`, `colors`, `xlim` and `ylim`, as in `plot_plane`.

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
    return grid_sheet(
        list(results), protocol, schemes, columns, Look.of(**options), titles, pyplot_figure
    ).figure


def save_plane(
    result: AnyResult | Boundary,
    path: str | PathLike[str],
    *,
    protocol: str | None = None,
    schemes: str | Iterable[str] | None = None,
    encoders: Mapping[str, Any] | Iterable[Any] | None = None,
    font: str | None = None,
    **options: Any,
) -> None:
    """Write the figure of `plot_plane` to a file, whole or not at all, whatever matplotlib's settings.

    Parameters
    ----------
    result, protocol, schemes, encoders
        As in `plot_plane`.
    path
        Ending in .png (300 dpi), .pdf or .svg.
    font
        An installed family, or "serif", "sans-serif" or "monospace".
    **options
        `x`, `xscale`, `title`, `names`, `colors`, `xlim` and `ylim`, as in `plot_plane`.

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
    kind, look = figure_format(path), Look.of(**options)
    with house_style(font):
        try:
            font_manager.findfont(font_manager.FontProperties(), fallback_to_default=False)
        except ValueError:
            raise ValueError(f"no font named {font!r} is installed; give another, such as serif") from None
        content = render(planes_sheet(_drawable(result, encoders), protocol, schemes, look).figure, [kind])[
            kind
        ]
    write_file(path, content)
