"""Which figures the measurements give, and those that chart the results."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from ibplane.reporting import (
    Lettering,
    PrintFigure,
    charts,
    pens,
    plot_combined_mutuality,
    plot_confusion,
    plot_mutuality,
    print_figure,
    styles,
    wording,
)
from ibplane.reproduction import _diagrams, _printed as printed
from ibplane.reproduction._claims import ipar_and_accuracy
from ibplane.reproduction._lzw_experiments import LEVELS, SCHEME
from ibplane.reproduction._measurements import file_stem
from ibplane.reproduction._records import Ablation, Accuracy, GenCo, Measured
from ibplane.reproduction._trials import BY_LEVEL

_ILLUSTRATION = "apple-twitter"  # its joint has few rows, and a shift that can be seen
_CODINGS = {"mdlm": "LZW atoms, MDLM", "presence": "the same atoms, presence"}
_CHOSEN = {
    "linestyle": "",
    "marker": "*",
    "markersize": 8,
    "color": "black",
    "markerfacecolor": "none",
    "markeredgecolor": "black",
    "markeredgewidth": 0.6,
}

_paper_figure = partial(print_figure, style="paper")


def _path(name: str, points: Sequence[tuple[float, float]], **fields: Any) -> charts.Series:
    x, y = np.transpose(points)
    return charts.Series(name, x, y, **fields)


def _accuracy_chart(
    name: str, x_label: str, series: list[charts.Series], guides: list[charts.Guide], caption: str
) -> charts.Chart:
    return charts.Chart(
        dataset=wording.one_line(name),
        subject="accuracy",
        x="atoms",
        x_label=x_label,
        y_label="Test accuracy, %",
        log=True,
        bottom=min([one.y.min() for one in series] + [one.y.min() for one in guides]) - 3,
        series=series,
        guides=guides,
        caption=caption,
    )


def _trend_charts(found: Sequence[Measured]) -> list[charts.Chart]:
    paper = ipar_and_accuracy(found, "paper")
    panels = {
        "Printed": {name: (printed.IPAR[name], printed.ACCURACY["char"][name]) for name in paper},
        "Measured, paper protocol": paper,
        "Measured, held-out protocol": ipar_and_accuracy(found, "held-out"),
    }
    caption = "Each marker is LZW-DPM by character on one dataset."
    return [
        _accuracy_chart(title, "IPAR", [_path(name, [point]) for name, point in points.items()], [], caption)
        for title, points in panels.items()
        if len(points) > 1
    ]


def _sizes_chart(name: str, accuracy: Accuracy) -> charts.Chart:
    series, guides, chosen = [], [], []
    for index, level in enumerate(LEVELS):
        by_size = groupby(accuracy.candidates[level], lambda one: one.atoms)
        best = [max(same, key=lambda one: one.validation.correct) for _, same in by_size]
        series.append(_path(BY_LEVEL[level], [(one.atoms, one.test.percent) for one in best]))
        chosen.append((accuracy.models[level].atoms, accuracy.models[level].score.percent))
        if theirs := printed.ACCURACY[level].get(name):
            style = styles.scheme_style(index) | {"marker": "", "linewidth": 0.6}
            guides.append(charts.level(f"printed, {BY_LEVEL[level]}", theirs, style))
    series.append(_path("chosen on validation rows", chosen, style=_CHOSEN))
    caption = "Each marker is a size of the dictionary, with the classifier that validates best."
    return _accuracy_chart(name, "Atoms kept", series, guides, caption)


def _ablation_chart(name: str, ablation: Ablation, level: str) -> charts.Chart:
    return _accuracy_chart(
        f"{name}, {BY_LEVEL[level]}",
        "Atoms kept, at most",
        [
            _path(label, [(arm.size, arm.score.percent) for arm in ablation.series(level, coding)])
            for coding, label in _CODINGS.items()
        ],
        [charts.level("every word, no LZW", ablation.control.percent, pens.WHOLE)],
        "Each marker is the accuracy of a linear SVM on one dictionary.",
    )


def _genco(name: str, genco: GenCo) -> PrintFigure:
    figure, lettering = PrintFigure(figsize=(styles.PAGE, 5.2), layout="constrained"), Lettering([name])
    axes = figure.subplots(2, 2, height_ratios=[3, 2]).ravel()
    segments = [f"X{number}" for number in range(1, len(genco.segments) + 1)]
    plot_confusion(genco.confusion, genco.classes, axes[0])
    plot_mutuality(genco.segment_mutuality, segments, axes[1])
    plot_combined_mutuality(genco.word_combined, genco.segments[genco.top_segment], axes[2])
    plot_combined_mutuality(genco.segment_combined, segments, axes[3])
    titles = [
        f"(a) {lettering.fit(name, 150)}",
        "(b) Mutuality of column given row",
        f"(c) Words of {segments[genco.top_segment]}",
        "(d) Segments",
    ]
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title, pad=4, **lettering.style())
    return figure


def figures(found: Sequence[Measured]) -> dict[str, Callable[[], PrintFigure]]:
    """How to draw each figure that has its measurements, by the stem of its files."""
    draw: dict[str, Callable[[], PrintFigure]] = {}
    if examples := [(one.data, one.atoms) for one in found if one.atoms]:
        draw["lzw-fig1-pipeline"] = partial(_diagrams.pipeline, *examples[0])
    if joints := {one.name: one.joint for one in found if one.joint}:
        name = _ILLUSTRATION if _ILLUSTRATION in joints else next(iter(joints))
        draw["lzw-fig2-boundaries"] = partial(_diagrams.shifted_boundary, name, joints[name])
        draw["lzw-fig3-regions"] = partial(_diagrams.scored_regions, name, joints[name])
    if results := [one.planes for one in found if one.planes]:
        for protocol in "paper", "held-out":
            draw[f"lzw-fig4-planes-{protocol}"] = partial(
                _paper_figure, results, protocol=protocol, schemes=SCHEME
            )
    if beside := [result for result in results if len(result.planes["held-out"].schemes) > 1]:
        draw["lzw-beyond"] = partial(_paper_figure, beside, protocol="held-out")
    panels = {
        # A variant that is only one reading of another dataset has no atoms, and no panel.
        "lzw-sizes": [
            _sizes_chart(one.name, one.accuracy)
            for one in found
            if one.atoms and one.accuracy and one.accuracy.candidates
        ],
        "lzw-ipar-and-accuracy": _trend_charts(found),
        "lzw-ablation": [
            _ablation_chart(one.name, one.ablation, level)
            for one in found
            if one.ablation
            for level in LEVELS
        ],
    }
    draw |= {stem: partial(_paper_figure, drawn) for stem, drawn in panels.items() if drawn}
    gencos = {}
    for one in found:
        if one.genco:
            number = f"fig{printed.GENCO[one.name].figure}-" if one.name in printed.GENCO else ""
            gencos[f"genco-{number}{file_stem(one.name)}"] = partial(_genco, one.name, one.genco)
    return draw | dict(sorted(gencos.items()))
