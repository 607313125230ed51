"""The tables of a result: its ranking, costs and points, and several datasets' scores."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from ibplane.analysis import CLEAR_LEAD, LayerResult, Plane, Rank, Result, Trajectory, ranked_bits
from ibplane.reporting._wording import (
    best_first,
    bits,
    byte_size,
    complexity_bounds,
    dataset_name,
    kept,
    percent,
    ratio,
    ratio_range,
    ratio_with_error,
    reference_name,
    step_name,
    stored,
)
from ibplane.reporting.tables._table import Table

_REFERENCE_COLUMNS = ("reference", "reference_relevance", "reference_accuracy")
SHUFFLED_RULE = (
    "Real labels count as better than shuffled ones only where they attain over "
    f"{100 * CLEAR_LEAD:.0f} points more of the feasible area, since two shuffles can differ by nearly that."
)


def _verdict(rank: Rank) -> str:
    if rank.lead_interval is None:
        return ""
    return "tied" if rank.tied_with_next else "ahead"


def _known_bits(plane: Plane) -> list[str]:
    return list(plane.ranking[0].relevance_at) if plane.ranking else []


def _shown_bits(plane: Plane) -> list[str]:
    """The complexities that suit the budget; a result of format 1 has only its own."""
    known, suited = _known_bits(plane), ranked_bits(plane.budget or 1)
    return suited if set(suited) <= set(known) else known


def _against(plane: Plane) -> list[str]:
    if (reference := plane.reference) is None:
        return []
    return [f"The boundary is the reference model's ({reference_name(reference)}): {kept(reference)}."]


def _rounded(*values: float | None) -> list[float | None]:
    return [None if value is None else round(value, 6) for value in values]


def ranking_table(plane: Plane, *, accuracy: bool = True) -> Table:
    """The held-out ranking, for reading. Beside a recommendation, its `accuracy` would be a rival figure."""
    rows, levels = [], _shown_bits(plane)
    for place, rank in enumerate(plane.ranking, 1):
        path = plane.schemes[rank.scheme]
        score = [percent(path.attained), ratio(path.ipar), ratio_range(path.ipar_interval)]
        held = [*(bits(rank.relevance_at[level]) for level in levels), *[percent(rank.accuracy)] * accuracy]
        rows.append([None if path.ipar is None else place, rank.scheme, *score, *held, _verdict(rank)])
    columns = [*(f"{level} bits" for level in levels), *["accuracy"] * accuracy]
    return Table(
        ["#", "scheme", "attained", "IPAR", "95% interval", *columns, "vs next"],
        rows,
        notes=[
            "A column headed by a number of bits gives the relevance I(Y;T), in bits, at that complexity.",
            *[f"Accuracy is at the largest size within the budget of {plane.budget:,g} bits."] * accuracy,
            "Tied: the paired bootstrap cannot tell a scheme from the next in rank.",
            *_against(plane),
        ],
        keys=2,
    )


def _reference_cells(plane: Plane) -> list[object]:
    if (reference := plane.reference) is None:
        return [None] * len(_REFERENCE_COLUMNS)
    return [reference_name(reference), *_rounded(reference.relevance, reference.accuracy)]


def ranking_data(plane: Plane) -> Table:
    """The held-out ranking with one number in each cell; undefined or unbounded ones are empty."""
    rows, reference = [], _reference_cells(plane)
    for place, rank in enumerate(plane.ranking, 1):
        path = plane.schemes[rank.scheme]
        score = _rounded(path.ipar, *(path.ipar_interval or (None, None)), path.attained)
        held = _rounded(*rank.relevance_at.values(), rank.accuracy)
        lead = [*_rounded(*(rank.lead_interval or (None, None))), str(rank.tied_with_next).lower()]
        rows.append([None if path.ipar is None else place, rank.scheme, *score, *held, *lead, *reference])
    levels = [f"relevance_at_{level}_bits" for level in _known_bits(plane)]
    score_names = ["ipar", "ipar_low", "ipar_high", "attained"]
    lead_names = ["lead_low", "lead_high", "tied_with_next"]
    return Table(
        ["rank", "scheme", *score_names, *levels, "accuracy", *lead_names, *_REFERENCE_COLUMNS], rows
    )


def _span(values: Sequence[float] | None, spell: Callable[..., str]) -> str | None:
    return None if not values else " to ".join(dict.fromkeys(map(spell, (min(values), max(values)))))


def costs_table(plane: Plane) -> Table | None:
    """What the plane does not charge for; None if no scheme says."""
    answers, rows = {True: "yes", False: "no", None: None}, []
    for name in best_first(plane):
        path = plane.schemes[name]
        sizes = [_span(path.stored_bits, stored), _span(path.encoder_bytes, byte_size)]
        rows.append([name, answers[path.uses_labels], answers[path.readable], *sizes])
    if not any(cell for row in rows for cell in row[1:]):
        return None
    note = "The plane does not charge for these. A scheme that reads labels may serve no other label."
    return Table(["scheme", "reads labels", "readable", "stored bits", "encoder"], rows, [note])


def shuffled_lead(path: Trajectory) -> str | None:
    """By how much the real labels beat shuffled ones, in the exact shares that the warning compares."""
    if path.ipar_exact is None or path.shuffled is None or path.shuffled.ipar_exact is None:
        return None
    real, shuffled = 1 / (1 + path.ipar_exact), 1 / (1 + path.shuffled.ipar_exact)
    return f"{100 * (real - shuffled):z.1f} points ({percent(real)} against {percent(shuffled)})"


def paper_table(plane: Plane) -> Table:
    rows = []
    for name in best_first(plane):
        path = plane.schemes[name]
        twin = None if path.shuffled is None else ratio(path.shuffled.ipar)
        reach = map(bits, [path.complexity.min(), path.complexity.max(), path.relevance.max()])
        rows.append([name, percent(path.attained), ratio_with_error(path), twin, *reach, shuffled_lead(path)])
    return Table(
        ["scheme", "attained", "IPAR", "shuffled", "a", "b", "best I(Y;T)", "exact lead over shuffled"],
        rows,
        notes=[
            "± is the Monte Carlo error, and shuffled is the IPAR with shuffled labels.",
            "Each scheme is scored over its own range from a to b bits, so these scores are no ranking.",
        ],
    )


def points_table(plane: Plane) -> Table:
    """Every point of every trajectory, in the columns that some scheme fills."""
    rows: list[Sequence[object]] = []
    for name in best_first(plane):
        path = plane.schemes[name]
        scores = map(bits, path.complexity), map(bits, path.relevance), _each(percent, path.accuracy)
        costs = _each("{:.8g}".format, path.stored_bits), _each(int, path.encoder_bytes)
        rows += zip(repeat(name), path.sizes, repeat(path.size_unit), *scores, *costs, strict=False)
    header = ["scheme", "size", "unit", "I(X;T), bits", "I(Y;T), bits", "accuracy"]
    return Table([*header, "stored bits", "encoder, bytes"], rows).without_empty_columns()


def _each(spell: Callable[[Any], object], values: Iterable[Any] | None) -> Iterable[object]:
    return repeat(None) if values is None else map(spell, values)


def layers_table(result: LayerResult) -> Table:
    """Where each layer starts and ends, and how far its complexity has fallen from its peak."""
    rows = []
    for row, name in enumerate(result.layers):
        x, y = np.asarray(result.complexity[row]), np.asarray(result.relevance[row])
        peak = int(x.argmax())
        complexity = [bits(x[0]), bits(x[peak]), step_name(result.steps[peak]), bits(x[-1])]
        rows.append([name, *complexity, bits(y[0]), bits(y[-1])])
    return Table(
        ["layer", "first I(X;T)", "peak I(X;T)", "at step", "last I(X;T)", "first I(Y;T)", "last I(Y;T)"],
        rows,
        notes=["In bits.", *["I(X;T) is the upper of its two bounds."] * (result.complexity_low is not None)],
    )


def steps_table(result: LayerResult) -> Table:
    rows = [
        [name, step, complexity_bounds(result, row, column), bits(result.relevance[row][column])]
        for row, name in enumerate(result.layers)
        for column, step in enumerate(result.steps)
    ]
    return Table(["layer", "step", "I(X;T), bits", "I(Y;T), bits"], rows)


def shared_protocol(results: Sequence[Result]) -> str:
    """The protocol by which to compare datasets: held-out, if all have it."""
    if not results:
        raise ValueError("give at least one result")
    for protocol in ("held-out", "paper"):
        if all(protocol in result.planes for result in results):
            return protocol
    raise ValueError("the results share no protocol; analyse every dataset by the same one")


def scheme_names(results: Sequence[Result]) -> list[str]:
    """Every scheme of the results, failed ones too, in the order in which they were asked for."""
    asked = (name for result in results for name in result.settings.get("schemes", ()))
    traced = [name for result in results for plane in result.planes.values() for name in plane.schemes]
    known = [*traced, *(name for result in results for name in result.failures)]
    return [name for name in dict.fromkeys([*asked, *known]) if name in known]


def leader(plane: Plane, spell: Callable[[str], str] = str) -> str:
    """The scheme with the lowest IPAR, or nothing where none has one."""
    name = best_first(plane)[0]
    if plane.schemes[name].ipar is None:
        return ""
    return spell(name) + (" (tied)" if plane.ranking and plane.ranking[0].tied_with_next else "")


def overview_tables(results: Sequence[Result]) -> tuple[Table, Table]:
    """The share attained, and IPAR, each with a row for each dataset and a column for each scheme."""
    protocol, names = shared_protocol(results), scheme_names(results)
    ranked, held_out = protocol == "held-out" and len(names) > 1, protocol == "held-out"

    def table(score: Callable[[Trajectory], str], meaning: str) -> Table:
        rows = []
        for result in results:
            plane = result.planes[protocol]
            scores = {name: score(path) for name, path in plane.schemes.items()}
            row = [dataset_name(result), *[leader(plane)] * ranked]
            if (reference := plane.reference) is not None:
                row += [reference_name(reference), bits(reference.relevance), percent(reference.accuracy)]
            rows.append(
                row + [scores.get(name, "failed" if name in result.failures else "") for name in names]
            )
        references = ["reference", "its bits", "its accuracy"] * held_out
        notes = [
            meaning,
            *["Tied: the paired bootstrap cannot tell that scheme from the next one."] * ranked,
            *(result.dataset["subset"] for result in results if result.dataset.get("subset")),
        ]
        return Table(["dataset", *["best"] * ranked, *references, *names], rows, notes)

    return (
        table(
            lambda path: percent(path.attained) or "undefined",
            f"The share of the area under the boundary that is attained, by the {protocol} protocol.",
        ),
        table(lambda path: ratio(path.ipar), f"IPAR by the {protocol} protocol; lower is better."),
    )


def overview_data(results: Sequence[Result]) -> Table:
    """The overview with one number in each cell; those of an undefined or failed scheme are empty."""
    protocol, names = shared_protocol(results), scheme_names(results)
    rows = []
    for result in results:
        plane, data = result.planes[protocol], result.dataset
        paths = [plane.schemes.get(name) for name in names]
        scores = _rounded(*(getattr(path, score, None) for score in ("ipar", "attained") for path in paths))
        facts = [data["name"], data["rows"], str(bool(data.get("subset"))).lower(), protocol]
        rows.append([*facts, *scores, *_reference_cells(plane)])
    shares = [f"attained_{name}" for name in names]
    return Table(["dataset", "rows", "subset", "protocol", *names, *shares, *_REFERENCE_COLUMNS], rows)
