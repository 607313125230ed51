"""Figs. 1 to 3 of the LZW paper, which are sketches there and are drawn from measurements here."""

from itertools import pairwise
from typing import Any

import numpy as np

from ibplane.analysis import defined, regions
from ibplane.reporting import Lettering, PrintFigure, charts, pens, print_figure, styles, wording
from ibplane.reproduction._records import Atoms, Data, Joint

_ARROW = {
    "arrowstyle": "-|>",
    "color": "black",
    "linewidth": 0.5,
    "mutation_scale": 6,
    "shrinkA": 0,
    "shrinkB": 0,
}
_BOX = {"boxstyle": "round,pad=0.6", "facecolor": pens.REGION_II, "linewidth": 0.6}


def pipeline(data: Data, atoms: Atoms) -> PrintFigure:
    figure, lettering, few = PrintFigure(figsize=(styles.PAGE, 1.3)), Lettering([data.name]), atoms.few
    ax = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, 4.5), ylim=(-0.1, 1.05))
    ax.set_axis_off()
    stages = [
        ("Texts\njoined end to end,\nwith no cleaning", lettering.fit(data.name, 76)),
        ("LZW scan\nfinds repeated runs\nof characters", f"{atoms.scanned['char']:,} atoms"),
        ("DPM selection\nkeeps those that tell\nthe classes apart", f"{few.atoms} atoms"),
        ("MDLM coding\nsets a bit for each\natom that it takes", f"{few.atoms} bits a text"),
        ("Classifier\na linear SVM or\na small network", f"{few.score.percent:.1f}% on test rows"),
    ]
    centred = {"ha": "center", "va": "center", **lettering.style()}
    boxes = []
    for place, (action, outcome) in enumerate(stages):
        boxes.append(ax.text(place, 0.38, action, bbox=_BOX, **centred))
        ax.text(place, 0, outcome, **centred)
    labels = ax.text(3, 0.9, "Labels", bbox=_BOX, **centred)
    for start, end in [*pairwise(boxes), (labels, boxes[2]), (labels, boxes[4])]:
        ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
        ax.annotate("", end.get_position(), start.get_position(), arrowprops=_ARROW | ends)
    return figure


def _plane(name: str, joint: Joint, caption: str, series: list[Any]) -> PrintFigure:
    rows, classes = np.shape(joint.counts)
    x, y = np.array(joint.boundary)
    chart = charts.Chart(
        dataset=wording.one_line(name),
        subject="joint",
        x_label=charts.X_AXES[charts.COMPLEXITY],
        reach=x.max(),
        series=series,
        guides=[charts.Guide("IB boundary (eq. 7)", x, y, pens.BOUNDARY)],
        caption=f"All above the boundary of this {rows} by {classes} joint is infeasible. {caption}",
    )
    return print_figure(chart, style="paper")


def _dictionary(joint: Joint, **fields: Any) -> Any:
    name = f"dictionary of 1 to {len(joint.trajectory[0])} atoms"
    return charts.Series(name, *np.array(joint.trajectory), **fields)


def shifted_boundary(name: str, joint: Joint) -> PrintFigure:
    deterministic = charts.Series("deterministic codes (eq. 10)", *np.array(joint.deterministic))
    caption = f"Arrows show how it shifts for deterministic codes, by at most {joint.largest_shift:.3f} bits."
    figure = _plane(name, joint, caption, [_dictionary(joint), deterministic])
    ax = figure.axes[0]
    for x in np.linspace(*ax.get_xlim(), 22):
        if joint.shift(x) > 0.04 * ax.get_ylim()[1]:  # long enough to hold an arrowhead
            tail, head = ((x, np.interp(x, *curve)) for curve in (joint.boundary, joint.deterministic))
            ax.annotate("", head, tail, arrowprops=_ARROW)
    return figure


def scored_regions(name: str, joint: Joint) -> PrintFigure:
    scored = regions(joint.boundary, joint.trajectory)
    caption = (
        f"The regions run from a = {scored.x[0]:.2f} to b = {scored.x[-1]:.2f} bits, and the IPAR is "
        f"{wording.ratio(defined(scored.exact()))}."
    )
    return _plane(name, joint, caption, [_dictionary(joint, regions=charts.shaded(scored))])
