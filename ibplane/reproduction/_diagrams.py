"""Figs. 1 to 3 of the LZW paper, which are sketches there and are drawn from measurements here."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from ibplane.analysis import defined, regions
from ibplane.reporting import Lettering, charts, house_figure, styles, wording
from ibplane.reproduction._records import Atoms, Data, Joint

_ARROW = {
    "arrowstyle": "-|>",
    "color": "black",
    "linewidth": 0.7,
    "mutation_scale": 7,
    "shrinkA": 0,
    "shrinkB": 0,
}
_BOX, _PITCH = 1.14, 1.44  # inches


def _arrow(ax: Axes, start: tuple[float, float], end: tuple[float, float], **style: Any) -> None:
    ax.annotate("", end, start, arrowprops={**_ARROW, **style})


def _box(ax: Axes, left: float, bottom: float, width: float, height: float, colour: str) -> None:
    corners = "round,pad=0,rounding_size=0.05"
    ax.add_patch(FancyBboxPatch((left, bottom), width, height, corners, fc=colour, ec="black", lw=0.6))


def pipeline(data: Data, atoms: Atoms) -> Figure:
    figure, lettering, few = Figure(figsize=(styles.PAGE, 1.6)), Lettering([data.name]), atoms.few
    ax = figure.add_axes((0, 0, 1, 1), xlim=(-0.05, styles.PAGE - 0.05), ylim=(0, 1.6))
    ax.set_axis_off()
    stages = [
        ("Texts", "joined end to end,\nwith no cleaning", lettering.fit(data.name, 76)),
        ("LZW scan", "finds repeated runs\nof characters", f"{atoms.scanned['char']:,} atoms"),
        ("DPM selection", "keeps those that tell\nthe classes apart", f"{few.atoms} atoms"),
        ("MDLM coding", "sets a bit for each\natom that it takes", f"{few.atoms} bits a text"),
        ("Classifier", "a linear SVM or\na small network", f"{few.score.percent:.1f}% on test rows"),
    ]
    for place, (title, action, outcome) in enumerate(stages):
        left, middle = place * _PITCH, place * _PITCH + _BOX / 2
        _box(ax, left, 0.26, _BOX, 0.72, styles.REGION_II if 0 < place < 4 else "white")
        ax.text(middle, 0.82, title, ha="center", va="center", size=lettering.size, weight="bold")
        ax.text(middle, 0.51, action, ha="center", va="center", **lettering.style())
        ax.text(middle, 0.12, outcome, ha="center", va="center", **lettering.style())
        if place:
            _arrow(ax, (left - _PITCH + _BOX, 0.62), (left, 0.62))
    _box(ax, 3 * _PITCH, 1.2, _BOX, 0.32, "white")
    ax.text(
        3 * _PITCH + _BOX / 2, 1.35, "Labels", ha="center", va="center", size=lettering.size, weight="bold"
    )
    for place, edge in (2, 3 * _PITCH), (4, 3 * _PITCH + _BOX):
        _arrow(
            ax, (edge, 1.36), (place * _PITCH + _BOX / 2, 0.98), connectionstyle="angle,angleA=0,angleB=90"
        )
    return figure


def _plane(name: str, joint: Joint, caption: str, series: list[Any]) -> Figure:
    rows, classes = np.shape(joint.counts)
    chart = charts.Chart(
        dataset=wording.one_line(name),
        subject="joint",
        x_label=charts.X_AXES[charts.COMPLEXITY],
        log=False,
        reach=max(joint.boundary[0]),
        series=series,
        guides=[charts.Guide("IB boundary (eq. 7)", *np.array(joint.boundary), styles.BOUNDARY)],
        caption=f"All above the boundary of this {rows} by {classes} joint is infeasible. {caption}",
    )
    return house_figure(chart, style="paper")


def _dictionary(joint: Joint, **fields: Any) -> Any:
    name = f"dictionary of 1 to {len(joint.trajectory[0])} atoms"
    return charts.through(name, *np.array(joint.trajectory), **fields)


def shifted_boundary(name: str, joint: Joint) -> Figure:
    deterministic = charts.through("deterministic codes (eq. 10)", *np.array(joint.deterministic))
    caption = f"Arrows show how it shifts for deterministic codes, by at most {joint.largest_shift:.3f} bits."
    figure = _plane(name, joint, caption, [_dictionary(joint), deterministic])
    ax = figure.axes[0]
    for x in np.linspace(*ax.get_xlim(), 22):
        if joint.shift(x) > 0.04 * ax.get_ylim()[1]:  # long enough to hold an arrowhead
            ends = ((x, np.interp(x, *curve)) for curve in (joint.boundary, joint.deterministic))
            _arrow(ax, *ends, linewidth=0.5, mutation_scale=5)
    return figure


def scored_regions(name: str, joint: Joint) -> Figure:
    scored = regions(joint.boundary, joint.trajectory)
    caption = (
        f"The regions run from a = {scored.x[0]:.2f} to b = {scored.x[-1]:.2f} bits, and the IPAR is "
        f"{wording.ratio(defined(scored.exact()))}."
    )
    return _plane(name, joint, caption, [_dictionary(joint, regions=charts.shaded(scored))])
