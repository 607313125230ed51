"""Which figures the measurements give, and those that chart the results."""

import math
from collections.abc import Callable, Iterable, Sequence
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
_CHOSEN = {"linestyle": "", "marker": "*", "markersize": 8, "color": "black", "markerfacecolor": "none"}

_paper_figure = partial(print_figure, style="paper")


def _accuracy_chart(name: str, paths: dict[str, Iterable[tuple[float, float]]], **fields: Any) -> Any:
    """Each path has pairs of x, by default the number of atoms, and the test accuracy."""
    series = [charts.Series(label, *np.array(list(points)).T) for label, points in paths.items()]
    lowest = min(float(one.y.min()) for one in [*series, *fields["guides"]])
    fields = {
        "x": "atoms",
        "x_label": "Atoms kept",
        "y_label": "Test accuracy, %",
        "subject": "accuracy",
    } | fields
    return charts.Chart(dataset=wording.one_line(name), log=True, bottom=lowest - 3, series=series, **fields)


def _ipar_and_accuracy(found: Sequence[Measured]) -> PrintFigure:
    paper, held_out = (ipar_and_accuracy(found, protocol) for protocol in ("paper", "held-out"))
    panels = {
        "Printed": {name: (printed.IPAR[name], printed.ACCURACY["char"][name]) for name in paper},
        "Measured, paper protocol": paper,
        "Measured, held-out protocol": held_out,
    }
    fields = {
        "x_label": "IPAR",
        "guides": [],
        "caption": "Each marker is LZW-DPM by character on one dataset.",
    }
    return _paper_figure(
        [
            _accuracy_chart(title, {name: [point] for name, point in points.items()}, **fields)
            for title, points in panels.items()
        ]
    )


def _sizes_chart(name: str, accuracy: Accuracy) -> Any:
    paths: dict[str, Iterable[tuple[float, float]]] = {}
    guides = []
    for index, level in enumerate(LEVELS):
        by_size = groupby(accuracy.candidates[level], lambda one: one.atoms)
        best = [max(same, key=lambda one: one.validation.correct) for _, same in by_size]
        paths[BY_LEVEL[level]] = [(one.atoms, one.test.percent) for one in best]
        if theirs := printed.ACCURACY[level].get(name):
            style = styles.scheme_style(index) | {"marker": "", "linewidth": 0.6}
            guides.append(charts.level(f"printed, {BY_LEVEL[level]}", theirs, style))
    caption = "Each marker is a size of the dictionary, with the classifier that validates best."
    chart = _accuracy_chart(name, paths, guides=guides, caption=caption)
    chosen = np.array(
        [(accuracy.models[level].atoms, accuracy.models[level].score.percent) for level in LEVELS]
    )
    style = _CHOSEN | {"markeredgecolor": "black", "markeredgewidth": 0.6}
    chart.series.append(charts.Series("chosen on validation rows", chosen[:, 0], chosen[:, 1], style=style))
    return chart


def _ablation_chart(name: str, ablation: Ablation, level: str) -> Any:
    return _accuracy_chart(
        f"{name}, {BY_LEVEL[level]}",
        {
            label: [(arm.size, arm.score.percent) for arm in ablation.series(level, coding)]
            for coding, label in _CODINGS.items()
        },
        x_label="Atoms kept, at most",
        guides=[charts.level("every word, no LZW", ablation.control.percent, pens.WHOLE)],
        caption="Each marker is the accuracy of a linear SVM on one dictionary.",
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
    # A variant that is only one reading of another dataset has no atoms, and no panel.
    if sizes := [
        _sizes_chart(one.name, one.accuracy)
        for one in found
        if one.atoms and one.accuracy and one.accuracy.candidates
    ]:
        draw["lzw-sizes"] = partial(_paper_figure, sizes)
    if len(ipar_and_accuracy(found, "paper")) > 1:
        draw["lzw-ipar-and-accuracy"] = partial(_ipar_and_accuracy, found)
    if ablations := [
        _ablation_chart(one.name, one.ablation, level) for one in found if one.ablation for level in LEVELS
    ]:
        draw["lzw-ablation"] = partial(_paper_figure, ablations)
    for one in sorted(
        found, key=lambda one: printed.GENCO[one.name].figure if one.name in printed.GENCO else math.inf
    ):
        if one.genco:
            number = f"fig{printed.GENCO[one.name].figure}-" if one.name in printed.GENCO else ""
            draw[f"genco-{number}{file_stem(one.name)}"] = partial(_genco, one.name, one.genco)
    return draw
