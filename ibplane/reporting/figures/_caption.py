"""What the marks of a figure mean, in sentences that hold none of LaTeX's special characters."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from ibplane.reporting.figures._chart import INTERVAL, SPREAD
from ibplane.reporting.figures._choices import SUBSET
from ibplane.reporting.figures._drawing import NOT_MEASURED, SAME_STEP, TO_LOWER_BOUND, Drawing

_MEANINGS = {
    INTERVAL: "Bands and bars are 95 percent intervals.",
    SPREAD: "Bands and bars are one standard deviation to either side.",
    NOT_MEASURED: "Dotted stretches were not measured.",
    TO_LOWER_BOUND: "A marker is at the upper bound of I(X;T), and a thin line leads to the lower bound.",
    SAME_STEP: "A line joins the layers of one step, in their order.",
    "Region I": "IPAR is the area of Region I divided by that of Region II.",
}


def letter(place: int) -> str:
    """(a) to (z), and then (aa) and so on."""
    rounds, index = divmod(place, len(ascii_lowercase))
    return f"({ascii_lowercase[index] * (rounds + 1)})"


def _sentences(drawing: Drawing) -> Iterator[str]:
    chart = drawing.chart
    yield from (f"{sentence.removesuffix('.')}." for sentence in chart.caption.split(". ") if sentence)
    if chart.seeds > 1:
        yield f"Lines are means over {chart.seeds} seeds."
    yield from (meaning for mark, meaning in _MEANINGS.items() if mark in drawing.marks | drawing.key)
    if chart.log and drawing.left < 1:
        yield "The horizontal axis is logarithmic above 1."
    if chart.dataset.endswith(SUBSET):
        yield "Only a sample of the data was used."
    if len(chart.series) == 1 and (verdict := chart.series[0].verdict):
        yield f"{verdict.replace('%', ' percent').replace('±', 'plus or minus')}."
    if chart.note:
        yield chart.note


def caption(drawings: Sequence[Drawing]) -> str:
    """A sentence that holds for only some of the panels names them."""
    panels: dict[str, list[str]] = {}
    for place, drawing in enumerate(drawings):
        for sentence in _sentences(drawing):
            panels.setdefault(sentence, []).append(letter(place))
    general = [sentence for sentence, letters in panels.items() if len(letters) == len(drawings)]
    particular: dict[str, list[str]] = {}
    for sentence, letters in panels.items():
        if sentence not in general:
            particular.setdefault(", ".join(letters), []).append(sentence)
    return " ".join([*general, *(" ".join([where, *said]) for where, said in particular.items())])
