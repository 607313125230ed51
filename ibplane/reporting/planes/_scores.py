"""The tables of one plane: its ranking, its points and its schemes' costs."""

from collections.abc import Sequence
from typing import Any

from rich import filesize

from ibplane.analysis import Plane, Trajectory, beyond_budget, packed_bytes, ranked_bits
from ibplane.reporting._wording import (
    best_first,
    bits,
    measure_of,
    percent,
    ratio,
    ratio_with_error,
)
from ibplane.reporting.tables._table import Table


def _attained_interval(path: Trajectory) -> list[float]:
    """The share falls as IPAR rises, and is 0 where IPAR is unbounded."""
    return [0 if end is None else 1 / (1 + end) for end in reversed(path.ipar_interval or ())]


def ranking_table(plane: Plane) -> Table:
    """The held-out ranking, for reading."""
    late, ranks, records = beyond_budget(plane), {rank.scheme: rank for rank in plane.ranking}, []
    levels = ranked_bits(plane.budget or 1)
    for place, name in enumerate(best_first(plane), 1):
        path, rank = plane.schemes[name], ranks.get(name)
        record = {
            "#": None if path.ipar is None else f"{place}{'*' if name in late else ''}",
            "scheme": name,
            "attained": percent(path.attained),
            "95% interval": " to ".join(map(percent, _attained_interval(path))),
            "IPAR": "undecoded" if path.undecoded else ratio(path.ipar),
        }
        if rank:
            record |= {f"at {level}": bits(y) for level, y in rank.relevance_at.items() if level in levels}
        if rank and rank.lead_interval:
            record["vs next"] = "ties" if rank.tied_with_next else "beats"
        records.append(record)
    note = f"* Starts beyond the budget of {plane.budget:,g} bits, so its score says little; raise --budget."
    return Table.of(records, notes=[note] if late else [], keys=2, name="ranking")


def reference_record(plane: Plane) -> dict[str, Any]:
    reference, measure = plane.reference, measure_of(plane)
    return {
        "reference": reference and reference.name,
        "reference_relevance": reference and reference.relevance,
        f"reference_{measure.field}": measure.value(reference),
    }


def ranking_data(plane: Plane) -> Table:
    """The held-out ranking with one number in each cell; undefined or unbounded ones are empty."""
    late, measure, records = beyond_budget(plane), measure_of(plane), []

    def ends(name: str, interval: Sequence[float | None] | None) -> dict[str, float | None]:
        return dict(zip([f"{name}_low", f"{name}_high"], interval or [None, None], strict=True))

    for place, rank in enumerate(plane.ranking, 1):
        path = plane.schemes[rank.scheme]
        records.append(
            {
                "rank": None if path.ipar is None else place,
                "scheme": rank.scheme,
                "ipar": path.ipar,
                **ends("ipar", path.ipar_interval),
                "attained": path.attained,
                **{f"relevance_at_{level}_bits": value for level, value in rank.relevance_at.items()},
                measure.field: measure.value(rank),
                **ends("lead", rank.lead_interval),
                "tied_with_next": rank.tied_with_next,
                **reference_record(plane),
                "next_scheme": plane.ranking[place].scheme if plane.ranking[place:] else None,
                "starts_beyond_budget": rank.scheme in late,
                **ends("attained", _attained_interval(path)),
            }
        )
    return Table.of(records)


def paper_table(plane: Plane) -> Table:
    rows = []
    for name in best_first(plane):
        path = plane.schemes[name]
        shuffled = path.shuffled
        twin = [percent(shuffled.attained), ratio(shuffled.ipar)] if shuffled else [None, None]
        reach = f"{bits(path.complexity.min())} to {bits(path.complexity.max())}"
        rows.append([name, percent(path.attained), ratio_with_error(path), *twin, reach])
    header = ["paper protocol", "attained", "IPAR", "with shuffled labels", "their IPAR", "scored from, bits"]
    return Table(header, rows, name="paper-scores")


def points_table(plane: Plane, name: str) -> Table:
    """Every point of every trajectory."""
    measure, records = measure_of(plane), []
    for scheme in best_first(plane):
        path = plane.schemes[scheme]
        records += [
            {
                "scheme": scheme,
                "size": size,
                "complexity": bits(path.complexity[at]),
                "relevance": bits(path.relevance[at]),
                measure.name: measure.number(path, at),
                "bytes": path.stored_bits and packed_bytes(path.stored_bits[at]),
                "encoder": path.encoder_bytes and filesize.decimal(path.encoder_bytes[at]),
            }
            for at, size in enumerate(path.sizes)
        ]
    return Table.of(records, keys=2, name=name).without_empty_columns()


def costs_table(plane: Plane) -> Table:
    """What the scores leave out."""
    answers, rows = {True: "yes", False: "no", None: None}, []
    for name in best_first(plane):
        path = plane.schemes[name]
        largest = path.encoder_bytes and filesize.decimal(max(path.encoder_bytes))
        rows.append([name, path.size_unit, answers[path.uses_labels], answers[path.readable], largest])
    header = ["scheme", "size counts", "reads labels", "readable", "largest encoder"]
    return Table(header, rows, name="costs").without_empty_columns()
