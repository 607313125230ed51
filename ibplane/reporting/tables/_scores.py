"""The tables of a result: its ranking, costs and points, and several datasets' scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat, zip_longest
from typing import Any

import numpy as np

from ibplane.analysis import (
    CLEAR_LEAD,
    LayerResult,
    Plane,
    Rank,
    Result,
    Trajectory,
    beyond_budget,
    packed_bytes,
    ranked_bits,
)
from ibplane.reporting._wording import (
    best_first,
    bits,
    byte_size,
    complexity_bounds,
    dataset_name,
    kept,
    measure_of,
    one_line,
    percent,
    ratio,
    ratio_range,
    ratio_with_error,
    reference_name,
    relevance_interval,
    step_name,
)
from ibplane.reporting.tables._table import Table

SHUFFLED_RULE = (
    "As a check, each scheme is also run on shuffled labels, which it can only memorise. The real labels "
    f"count as better only if they attain over {100 * CLEAR_LEAD:.0f} percentage points more, since two "
    "shuffles can differ by nearly that."
)


def _with_rivals(plane: Plane) -> Iterator[tuple[int | None, Rank, str | None]]:
    """Each scheme's place, if it has a score, its row of the ranking, and the scheme after it."""
    for place, (rank, rival) in enumerate(zip_longest(plane.ranking, best_first(plane)[1:]), 1):
        if rank is not None:
            yield None if plane.schemes[rank.scheme].ipar is None else place, rank, rival


def _verdict(rank: Rank, rival: str | None) -> str:
    if rank.lead_interval is None or rival is None:
        return ""
    return f"{'ties' if rank.tied_with_next else 'beats'} {rival}"


def beyond_budget_note(plane: Plane) -> Iterator[str]:
    if late := beyond_budget(plane):
        starts = ", ".join(
            f"{one_line(name)} at {plane.schemes[name].complexity.min():,.1f}" for name in late
        )
        yield (
            f"Complexity starts beyond the budget of {plane.budget:,g} bits ({starts}). Such a scheme is "
            "scored on the line from the origin to its first size, so its score says little. It is still "
            "drawn and can be recommended; to score its sizes, raise --budget."
        )


def _known_bits(plane: Plane) -> list[str]:
    return list(plane.ranking[0].relevance_at) if plane.ranking else []


def _shown_bits(plane: Plane) -> list[str]:
    """The complexities that suit the budget; a result of format 1 has only its own."""
    known, suited = _known_bits(plane), ranked_bits(plane.budget or 1)
    return suited if set(suited) <= set(known) else known


def _reference_note(plane: Plane) -> list[str]:
    if (reference := plane.reference) is None:
        return []
    return [f"The boundary comes from the reference model ({reference_name(reference)}): {kept(reference)}."]


def _rounded(*values: float | None) -> list[float | None]:
    return [None if value is None else round(value, 6) for value in values]


def ranking_table(plane: Plane, *, measured: bool = True) -> Table:
    """The held-out ranking, for reading. `measured` adds each scheme's accuracy at the budget."""
    rows, levels, late, measure = [], _shown_bits(plane), beyond_budget(plane), measure_of(plane)
    for place, rank, rival in _with_rivals(plane):
        path = plane.schemes[rank.scheme]
        score = [percent(path.attained), ratio(path.ipar), ratio_range(path.ipar_interval)]
        held = [*(bits(rank.relevance_at[level]) for level in levels), *[measure.number(rank)] * measured]
        marked = f"{place or ''}*" if rank.scheme in late else place
        rows.append([marked, rank.scheme, *score, *held, _verdict(rank, rival)])
    columns = [*(f"at {level}" for level in levels), *[measure.name] * measured]
    return Table(
        ["#", "scheme", "attained", "IPAR", "95% interval", *columns, "vs next"],
        rows,
        notes=[
            *(f"* {text}" for text in beyond_budget_note(plane)),
            "The interval is that of IPAR.",
            'A column "at N" gives the relevance at a complexity of N; both are in bits.',
            *[f"The {measure.name} is at the largest size within the budget of {plane.budget:,g} bits."]
            * measured,
            "Two schemes tie where the difference between them could be chance.",
            *_reference_note(plane),
        ],
        keys=2,
    )


def _reference_columns(plane: Plane) -> list[str]:
    return ["reference", "reference_relevance", f"reference_{measure_of(plane).field}"]


def _reference_cells(plane: Plane) -> list[object]:
    if (reference := plane.reference) is None:
        return [None] * 3
    return [reference_name(reference), *_rounded(reference.relevance, measure_of(plane).value(reference))]


def ranking_data(plane: Plane) -> Table:
    """The held-out ranking with one number in each cell; undefined or unbounded ones are empty."""
    rows, levels, late, measure = [], _known_bits(plane), beyond_budget(plane), measure_of(plane)
    for place, rank, rival in _with_rivals(plane):
        path = plane.schemes[rank.scheme]
        score = _rounded(path.ipar, *(path.ipar_interval or (None, None)), path.attained)
        held = _rounded(*(rank.relevance_at[level] for level in levels), measure.value(rank))
        lead = [*_rounded(*(rank.lead_interval or (None, None))), str(rank.tied_with_next).lower()]
        last = [*_reference_cells(plane), rival, str(rank.scheme in late).lower()]
        rows.append([place, rank.scheme, *score, *held, *lead, *last])
    header = ["rank", "scheme", "ipar", "ipar_low", "ipar_high", "attained"]
    header += [*(f"relevance_at_{level}_bits" for level in levels), measure.field]
    header += ["lead_low", "lead_high", "tied_with_next", *_reference_columns(plane)]
    return Table([*header, "next_scheme", "starts_beyond_budget"], rows)


def _span(values: Sequence[float] | None, spell: Callable[..., str]) -> str | None:
    return None if not values else " to ".join(dict.fromkeys(map(spell, (min(values), max(values)))))


def costs_table(plane: Plane) -> Table | None:
    """The costs that the scores leave out; None if no scheme states any."""
    answers, rows = {True: "yes", False: "no", None: None}, []
    for name in best_first(plane):
        path = plane.schemes[name]
        stored = _span(path.stored_bits, lambda stored_bits: f"{packed_bytes(stored_bits):,}")
        sizes = [stored, _span(path.encoder_bytes, byte_size)]
        rows.append([name, answers[path.uses_labels], answers[path.readable], *sizes])
    if not any(cell for row in rows for cell in row[1:]):
        return None
    note = (
        "The scores above leave these costs out. A range runs from the smallest size to the largest. A "
        "scheme that reads labels is tailored to this label, and may be useless for another."
    )
    return Table(["scheme", "reads labels", "readable", "stored bytes", "encoder"], rows, [note])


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
        shuffled = None if path.shuffled is None else ratio(path.shuffled.ipar)
        reach = map(bits, [path.complexity.min(), path.complexity.max(), path.relevance.max()])
        scores = [percent(path.attained), ratio_with_error(path), shuffled]
        rows.append([name, *scores, *reach, shuffled_lead(path)])
    return Table(
        ["scheme", "attained", "IPAR", "shuffled", "a", "b", "best I(Y;T)", "exact lead over shuffled"],
        rows,
        notes=[
            "± is the Monte Carlo error, and shuffled is the IPAR with shuffled labels.",
            "Each scheme is scored over its own range of complexity, from a to b bits, so these scores "
            "cannot be compared with each other.",
        ],
    )


def points_table(plane: Plane) -> Table:
    """Every point of every trajectory, in the columns that some scheme fills."""
    rows: list[Sequence[object]] = []
    measure = measure_of(plane)
    for name in best_first(plane):
        path = plane.schemes[name]
        scores = (
            map(bits, path.complexity),
            map(bits, path.relevance),
            _each(measure.spelt, getattr(path, measure.field)),
        )
        costs = _each("{:.8g}".format, path.stored_bits), _each(int, path.encoder_bytes)
        rows += zip(repeat(name), path.sizes, repeat(path.size_unit), *scores, *costs, strict=False)
    header = ["scheme", "size", "unit", "complexity, bits", "relevance, bits", measure.name]
    return Table([*header, "stored bits", "encoder, bytes"], rows).without_empty_columns()


def _each(spell: Callable[[Any], object], values: Iterable[Any] | None) -> Iterable[object]:
    return repeat(None) if values is None else map(spell, values)


def _bound_notes(result: LayerResult) -> Iterator[str]:
    if result.complexity_low is not None:
        yield "I(X;T) is the upper of its two bounds."
    if result.uncapped:
        yield "I(X;T) is at most the value shown, and in a wide layer may be far less."
    if result.input_bits is not None:
        yield f"I(X;T) is capped at the input's {bits(result.input_bits)} bits."
    if result.estimator == "held-out":
        yield "I(Y;T) is at least the value shown, so it can rise with depth where reading gets easier."


def _layer_quality(result: LayerResult) -> tuple[list[str], list[list[str]]]:
    """The heading and each layer's cell for the accuracy or R² at the last step, if either is known."""
    if result.accuracy is not None:
        return ["accuracy"], [[f"{path[-1]:.1%}"] for path in result.accuracy]
    if result.r2 is not None:
        return ["R²"], [[f"{path[-1]:.3f}"] for path in result.r2]
    return [], [[] for _ in result.layers]


def layers_table(result: LayerResult) -> Table:
    """Where each layer starts and ends, and how far its complexity has fallen from its peak."""
    intervals, notes = (
        ["95% interval"] * (result.relevance_low is not None),
        ["In bits.", *_bound_notes(result)],
    )
    quality, scores = _layer_quality(result)
    if len(result.steps) == 1:
        points = [
            [
                name,
                bits(result.complexity[row][0]),
                bits(result.relevance[row][0]),
                *relevance_interval(result, row, 0),
                *scores[row],
            ]
            for row, name in enumerate(result.layers)
        ]
        return Table(["layer", "I(X;T)", "I(Y;T)", *intervals, *quality], points, notes)
    rows = []
    for row, name in enumerate(result.layers):
        x, y = np.asarray(result.complexity[row]), np.asarray(result.relevance[row])
        peak = int(x.argmax())
        complexity = [bits(x[0]), bits(x[peak]), step_name(result.steps[peak]), bits(x[-1])]
        rows.append(
            [name, *complexity, bits(y[0]), bits(y[-1]), *relevance_interval(result, row, -1), *scores[row]]
        )
    return Table(
        [
            "layer",
            "first I(X;T)",
            "peak I(X;T)",
            "at step",
            "last I(X;T)",
            "first I(Y;T)",
            "last I(Y;T)",
            *intervals,
            *quality,
        ],
        rows,
        notes,
    )


def steps_table(result: LayerResult) -> Table:
    rows = [
        [
            name,
            step,
            complexity_bounds(result, row, column),
            bits(result.relevance[row][column]),
            *relevance_interval(result, row, column),
        ]
        for row, name in enumerate(result.layers)
        for column, step in enumerate(result.steps)
    ]
    intervals = ["95% interval"] * (result.relevance_low is not None)
    return Table(["layer", "step", "I(X;T), bits", "I(Y;T), bits", *intervals], rows)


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


def dataset_tables(results: Sequence[Result]) -> tuple[Table, Table]:
    """The share attained, and IPAR, each with a row for each result and a column for each scheme."""
    protocol, names = shared_protocol(results), scheme_names(results)
    ranked, held_out = protocol == "held-out" and len(names) > 1, protocol == "held-out"

    def table(score: Callable[[Trajectory], str], meaning: str) -> Table:
        rows = []
        for result in results:
            plane = result.planes[protocol]
            scores = {name: score(path) for name, path in plane.schemes.items()}
            row = [dataset_name(result), *[leader(plane)] * ranked]
            if (reference := plane.reference) is not None:
                row += [
                    reference_name(reference),
                    bits(reference.relevance),
                    measure_of(plane).number(reference),
                ]
            rows.append(
                row + [scores.get(name, "failed" if name in result.failures else "") for name in names]
            )
        references = ["reference", "its relevance", f"its {measure_of(plane).name}"] * held_out
        notes = [
            meaning,
            *["Tied: that scheme's lead over the next one could be chance."] * ranked,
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


def dataset_data(results: Sequence[Result]) -> Table:
    """The overview with one number in each cell; those of an undefined or failed scheme are empty.

    A column under a scheme's bare name holds IPAR, as programs expect. The others name their quantity.
    """
    protocol, names = shared_protocol(results), scheme_names(results)
    rows = []
    for result in results:
        plane, data = result.planes[protocol], result.dataset
        paths = [plane.schemes.get(name) for name in names]
        ratios, shares = (
            _rounded(*(getattr(path, of, None) for path in paths)) for of in ("ipar", "attained")
        )
        facts = [data["name"], data["rows"], str(bool(data.get("subset"))).lower(), protocol]
        rows.append([*facts, *ratios, *shares, *_reference_cells(plane), *ratios])
    header = ["dataset", "rows", "subset", "protocol", *names, *(f"attained_{name}" for name in names)]
    return Table([*header, *_reference_columns(plane), *(f"ipar_{name}" for name in names)], rows)
