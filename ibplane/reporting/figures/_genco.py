"""The GenCo paper's plots, from plain arrays."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ibplane._types import Floats
from ibplane.reporting._wording import one_line
from ibplane.reporting.figures._lettering import Lettering
from ibplane.reporting.figures._pens import Style
from ibplane.reporting.figures._printing import pyplot_figure, root_figure
from ibplane.reporting.figures._styles import COLUMN

_NAME_ROOM = 62  # points
_WRAPPED_UP_TO = 5  # names; more have room for only a line each
_MOST_NAMES = 20  # on one axis; of more, every second or third is shown
_SMALLEST_DIGITS = 4.5  # points; cells too small for these show colour alone


def _checked(
    values: ArrayLike, names: Iterable[Any], dimensions: int, *, positive: bool
) -> tuple[Floats, list[Any]]:
    if isinstance(names, str):
        raise TypeError("give a list of names, not one string")
    array, names = np.array(values, dtype=np.float64), list(names)
    if not names or array.shape != (len(names),) * dimensions:
        raise ValueError(
            f"{len(names)} names need values of shape {(len(names),) * dimensions}, not {array.shape}"
        )
    if not np.isfinite(array).all() or (array <= 0 if positive else array < 0).any():
        raise ValueError(f"the values must be finite and {'positive' if positive else 'not negative'}")
    return array, names


def _axes(ax: Axes | None, height: float, lettering: Lettering) -> Axes:
    if ax is None:
        ax = pyplot_figure(figsize=(COLUMN, height), layout="constrained").add_subplot()
    lettering.frame(ax)
    return ax


def _name_ticks(names: list[Any], lettering: Lettering) -> tuple[range, list[str]]:
    places = range(0, len(names), -(-len(names) // _MOST_NAMES))
    shown = lettering.wrap if len(names) <= _WRAPPED_UP_TO else lettering.fit
    return places, [shown(one_line(names[place]), _NAME_ROOM) for place in places]


def _heat_map(
    ax: Axes,
    values: Any,
    shades: Any,
    names: list[Any],
    spell: Callable[[float], str],
    lettering: Lettering,
    **colours: Any,
) -> Any:
    """A square of cells, coloured by `shades`, that show their values where there is room."""
    edges = np.arange(len(names) + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, shades, **colours)
    ax.set_ylim(edges[-1], edges[0])
    cell = 0.8 * min(ax.bbox.width, ax.bbox.height) * 72 / root_figure(ax).dpi / len(names)
    places, shown = _name_ticks(names, lettering)
    upright = max(map(lettering.width, shown)) > 0.9 * cell * places.step
    ax.set_xticks(places, shown, rotation=90 * upright, **lettering.style())
    ax.set_yticks(places, shown, **lettering.style())
    texts = {(i, j): spell(value) for (i, j), value in np.ma.ndenumerate(values)}
    widest = lettering.width(max(texts.values(), key=len, default="0"))
    size = min(lettering.size * min(1, 0.9 * cell / widest), 0.8 * cell)
    style: Style = lettering.style() | {"fontsize": size, "ha": "center", "va": "center"}
    for (i, j), text in texts.items() if size >= _SMALLEST_DIGITS else ():
        dark = np.dot(mesh.to_rgba(shades[i, j])[:3], (0.3, 0.59, 0.11)) < 0.5
        ax.text(j, i, text, color="white" if dark else "black", **style)
    return mesh


def _two_digits(value: float) -> str:
    return f"{value:.2f}" if value < 0.995 else f"{value:.1f}" if value < 9.95 else f"{value:.0f}"


def plot_confusion(matrix: ArrayLike, classes: Iterable[Any], ax: Axes | None = None) -> Figure:
    """Draw a confusion matrix. A cell shows its count, and is coloured by its share of the true class.

    Parameters
    ----------
    matrix
        Of shape (n_classes, n_classes), with a row for each true class, as scikit-learn gives it.
    classes
        The labels, in the order of the rows.
    ax
        Axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes, neither shown nor saved.

    Examples
    --------
    >>> figure = plot_confusion([[40, 2], [5, 13]], ["ham", "spam"])
    """
    counts, names = _checked(matrix, classes, 2, positive=False)
    lettering = Lettering(names)
    ax = _axes(ax, 2.9, lettering)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    spell = "{:,.0f}".format if (counts == counts.round()).all() else _two_digits
    mesh = _heat_map(ax, counts, shares, names, spell, lettering, cmap="Blues", norm=Normalize(0, 1))
    lettering.colour_bar([ax], mesh, "Share of the true class", {0: "0%", 0.5: "50%", 1: "100%"})
    ax.set_xlabel("Predicted class", **lettering.style(role="axes.labelsize"))
    ax.set_ylabel("True class", **lettering.style(role="axes.labelsize"))
    return root_figure(ax)


def plot_mutuality(matrix: ArrayLike, names: Iterable[Any], ax: Axes | None = None) -> Figure:
    """Draw the mutuality of each pair of segments or words: a ratio, 1 where they are independent.

    The diagonal is left blank, since a feature's mutuality with itself would swamp the scale.

    Parameters
    ----------
    matrix
        Of shape (n, n), from `GenCoClassifier.mutuality_matrix`.
    names
        The segments or words, in the order of the rows.
    ax
        Axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes, neither shown nor saved.

    Examples
    --------
    >>> figure = plot_mutuality([[9.0, 2.0], [0.5, 9.0]], ["X1", "X2"])
    """
    ratios, names = _checked(matrix, names, 2, positive=True)
    lettering = Lettering(names)
    ax = _axes(ax, 2.9, lettering)
    pairs = np.ma.array(ratios, mask=np.eye(len(names), dtype=bool))
    reach = float(np.exp(abs(np.log(pairs.compressed())).max(initial=0.02)))
    spell = "{:.2f}".format if reach < 2 else _two_digits
    ax.set_facecolor("#DDDDDD")
    mesh = _heat_map(ax, pairs, pairs, names, spell, lettering, cmap="PuOr_r", norm=LogNorm(1 / reach, reach))
    ticks = {value: f"{value:.3g}" for value in (1 / reach, 1, reach)}
    lettering.colour_bar([ax], mesh, "Mutuality (1 is independence)", ticks)
    return root_figure(ax)


def plot_combined_mutuality(values: ArrayLike, names: Iterable[Any], ax: Axes | None = None) -> Figure:
    """Draw each segment's or word's combined mutuality as a bar from 1, which is independence.

    Parameters
    ----------
    values
        Of shape (n,), from `GenCoClassifier.combined_mutuality`.
    names
        The segments or words, in the same order.
    ax
        Axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes, neither shown nor saved.

    Examples
    --------
    >>> figure = plot_combined_mutuality([0.5, 3.0], ["X1", "X2"])
    """
    ratios, names = _checked(values, names, 1, positive=True)
    lettering = Lettering(names)
    ax = _axes(ax, 0.8 + 0.17 * min(len(names), _MOST_NAMES), lettering)
    ax.use_sticky_edges = False
    ax.barh(
        range(len(names)), ratios - 1, left=1, height=0.7, color=np.where(ratios < 1, "#8073AC", "#E08214")
    )
    ax.axvline(1, color="black", linewidth=0.6)
    places, shown = _name_ticks(names, lettering)
    ax.set_yticks(places, shown, **lettering.style())
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_xlabel("Combined mutuality", **lettering.style(role="axes.labelsize"))
    return root_figure(ax)
