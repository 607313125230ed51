"""The titles of a figure's panels, and its caption. The caption avoids LaTeX's special characters."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from ibplane.reporting._wording import heading
from ibplane.reporting.figures._chart import INTERVAL, SPREAD, Chart
from ibplane.reporting.figures._drawing import NOT_MEASURED, SAME_STEP, TO_LOWER_BOUND, Drawing
from ibplane.reporting.figures._look import Look

_MEANINGS = {
    INTERVAL: "Bands and bars are 95 percent intervals.",
    SPREAD: "Bands and bars are one standard deviation to either side.",
    NOT_MEASURED: "Dotted stretches were not measured.",
    TO_LOWER_BOUND: "A marker is at the upper bound of I(X;T), and a thin line leads to the lower bound.",
    SAME_STEP: "A line joins the layers of one step, in their order.",
    "Region I": "IPAR is the area of Region I divided by that of Region II.",
}


def _letter(place: int) -> str:
    """(a) to (z), and then (aa) and so on."""
    rounds, index = divmod(place, len(ascii_lowercase))
    return f"({ascii_lowercase[index] * (rounds + 1)})"


def _title(chart: Chart, charts: Sequence[Chart], look: Look) -> str:
    """What tells a chart from the others. Outside a paper, the rest is said as well."""
    title = look.name(chart.dataset, chart.dataset if look.paper else chart.full_name)
    if len({one.subject for one in charts}) > 1 or (len(charts) == 1 and not look.paper):
        named_elsewhere = len({one.dataset for one in charts}) == 1 and (look.paper or look.title is not None)
        title = heading("" if named_elsewhere else title, chart.subject)
    if look.paper:
        return f"{_letter(charts.index(chart))} {title}".strip() if len(charts) > 1 else title
    verdict = chart.series[0].verdict if len(chart.series) == 1 else ""
    return "\n".join(filter(None, [title, f"mean of {chart.seeds} seeds" if chart.seeds > 1 else verdict]))


def titles(charts: Sequence[Chart], look: Look) -> list[str]:
    """The author's `title` is that of the only panel, or else of the figure."""
    if look.titles is not None and len(look.titles) != len(charts):
        raise ValueError(f"give one title for each of the {len(charts)} panels, not {len(look.titles)}")
    if look.titles is None and look.title is not None and len(charts) == 1:
        return [look.title]
    return look.titles or [_title(chart, charts, look) for chart in charts]


def _sentences(drawing: Drawing) -> Iterator[str]:
    chart = drawing.chart
    yield from (f"{sentence.removesuffix('.')}." for sentence in chart.caption.split(". ") if sentence)
    if chart.seeds > 1:
        yield f"Lines are means over {chart.seeds} seeds."
    yield from (meaning for mark, meaning in _MEANINGS.items() if mark in drawing.marks | drawing.key)
    if chart.log and drawing.left < 1:
        yield "The horizontal axis is logarithmic above 1."
    if chart.subset:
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
            panels.setdefault(sentence, []).append(_letter(place))
    by_panels: dict[str, list[str]] = {"": []}  # what holds for all comes first
    for sentence, letters in panels.items():
        by_panels.setdefault("" if len(letters) == len(drawings) else ", ".join(letters), []).append(sentence)
    return " ".join(" ".join([where, *said]) for where, said in by_panels.items()).strip()
