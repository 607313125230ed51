"""The overview: a row for each dataset, which with several seeds has means and standard deviations."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ibplane.analysis import Result
from ibplane.reporting._seeds import FEWEST_DATASETS, LEVEL, Runs, by_dataset, has_seeds, leads
from ibplane.reporting._wording import dataset_name, one_line, ratio
from ibplane.reporting.tables._scores import dataset_data, dataset_tables, scheme_names, shared_protocol
from ibplane.reporting.tables._table import Table


def _values(runs: Runs, protocol: str, scheme: str, score: str = "attained") -> list[float]:
    """Of the seeds in which the scheme has a score."""
    found = (getattr(run.planes[protocol].schemes.get(scheme), score, None) for run in runs)
    return [value for value in found if value is not None]


def _means(runs: Runs, protocol: str) -> dict[str, float]:
    """The mean share attained by each scheme that was tried. A seed that gave it no score counts as 0."""
    return {name: sum(_values(runs, protocol, name)) / len(runs) for name in scheme_names(runs)}


def _ranks(scores: Sequence[float]) -> list[float]:
    """From 1 for the highest. Equal scores share the mean of their ranks."""
    return [sum((other > own) + (other == own) / 2 for other in scores) + 0.5 for own in scores]


def _comparable(datasets: list[Runs], protocol: str) -> dict[str, list[float]]:
    """For each scheme that every dataset tried, its mean on each dataset that has scores and is no repeat."""
    distinct: dict[Any, dict[str, float]] = {}
    for place, runs in enumerate(datasets):
        if any((means := _means(runs, protocol)).values()):
            distinct.setdefault(runs[0].dataset.get("sha256", place), means)
    rows = list(distinct.values())
    return {
        name: [row[name] for row in rows]
        for name in (rows[0] if rows else ())
        if all(name in row for row in rows)
    }


def _mean_ranks(scores: dict[str, list[float]]) -> dict[str, float]:
    ranks = [_ranks(row) for row in zip(*scores.values(), strict=True)]
    return dict(zip(scores, np.mean(ranks, axis=0).tolist(), strict=True)) if ranks else {}


def _lead_notes(scores: dict[str, list[float]]) -> list[str]:
    if len(scores) < 2:
        return []
    count, ranks = len(next(iter(scores.values()))), _mean_ranks(scores)
    test = (
        "The test is Wilcoxon's signed-rank test of each pair of schemes, on one mean for each dataset, "
        f"since seeds share their data; Benjamini and Hochberg's correction holds false leads to {LEVEL:.0%}."
    )
    if count < FEWEST_DATASETS:
        return [
            f"With {count} dataset{'s' * (count > 1)} there are too few to tell whether any lead holds "
            f"across datasets; that takes at least {FEWEST_DATASETS}, however many seeds.",
            test,
        ]
    found, order = leads(scores), sorted(ranks, key=ranks.__getitem__)
    held = [
        f"{name} leads {', '.join(other for other in order if other in found[name])}"
        for name in order
        if name in found
    ]
    if not held:
        return [
            f"No lead holds across the {count} datasets; more datasets or fewer schemes may show one.",
            test,
        ]
    return [one_line(f"Leads that hold across the {count} datasets: {'; '.join(held)}."), test]


def _cell(values: list[float], runs: Runs, name: str, spell: Callable[[float], str]) -> str:
    if not values:
        tried = name in scheme_names(runs)
        return "failed" if any(name in run.failures for run in runs) else "undefined" * tried
    spread = f" ± {spell(float(np.std(values, ddof=1)))}" if len(values) > 1 else ""
    return (
        spell(float(np.mean(values)))
        + spread
        + f" ({len(values)} of {len(runs)})" * (len(values) < len(runs))
    )


def overview_tables(results: Sequence[Result]) -> tuple[Table, Table]:
    """The share attained, and IPAR, each with a row for each dataset and a column for each scheme."""
    if not has_seeds(results):
        return dataset_tables(results)
    protocol, names, datasets = shared_protocol(results), scheme_names(results), by_dataset(results)
    scores, counts = _comparable(datasets, protocol), sorted({len(runs) for runs in datasets})
    ranks, seeds = _mean_ranks(scores), " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    subsets = dict.fromkeys(result.dataset["subset"] for result in results if result.dataset.get("subset"))

    def table(score: str, sign: int, spell: Callable[[float], str], meaning: str) -> Table:
        rows, bold = [], set()
        for row, runs in enumerate(datasets):
            values = [_values(runs, protocol, name, score) for name in names]
            rows.append(
                [
                    dataset_name(runs[0]),
                    *(_cell(own, runs, name, spell) for own, name in zip(values, names, strict=True)),
                ]
            )
            means = {
                column: sign * np.mean(own) for column, own in enumerate(values, 1) if len(own) == len(runs)
            }
            bold |= {(row, column) for column, mean in means.items() if mean == max(means.values())}
        notes = [
            f"{meaning} Each cell is the mean ± the standard deviation over {seeds} seeds.",
            "The best of each row is in bold, or has a star.",
            *subsets,
        ]
        return Table(["dataset", *names], rows, notes, bold=frozenset(bold), narrow=True)

    meaning = f"The percentage of the area under the boundary that is attained, by the {protocol} protocol."
    shares = table("attained", 1, lambda value: f"{100 * value:.1f}", meaning)
    best = {
        (len(datasets), names.index(name) + 1) for name, rank in ranks.items() if rank == min(ranks.values())
    }
    shares = replace(
        shares,
        rows=[
            *shares.rows,
            ["mean rank", *(f"{ranks[name]:.2f}" if name in ranks else "" for name in names)],
        ],
        notes=[*shares.notes, *_lead_notes(scores)],
        bold=shares.bold | best,
    )
    return shares, table("ipar", -1, ratio, f"IPAR by the {protocol} protocol; lower is better.")


def _mean_cell(cells: Sequence[Any]) -> Any:
    numbers = [cell for cell in cells if isinstance(cell, float)]
    return round(float(np.mean(numbers)), 6) if numbers else cells[0]


def overview_data(results: Sequence[Result]) -> Table:
    """With several seeds, each number is their mean, and further columns give the spread and the rank."""
    each = dataset_data(results)
    if not has_seeds(results):
        return each
    protocol, names = shared_protocol(results), scheme_names(results)
    row_of, rows = dict(zip(map(id, results), each.rows, strict=True)), []
    for runs in by_dataset(results):
        means = _means(runs, protocol)
        ranks = dict(zip(means, _ranks([*means.values()]), strict=True)) if any(means.values()) else {}
        values = [_values(runs, protocol, name, score) for score in ("attained", "ipar") for name in names]
        spreads = [round(float(np.std(own, ddof=1)), 6) if len(own) > 1 else None for own in values]
        cells = map(_mean_cell, zip(*(row_of[id(run)] for run in runs), strict=True))
        rows.append([*cells, len(runs), *spreads, *map(ranks.get, names)])
    added = [f"{kind}_{name}" for kind in ("attained_sd", "ipar_sd", "rank") for name in names]
    return Table([*each.header, "seeds", *added], rows)
