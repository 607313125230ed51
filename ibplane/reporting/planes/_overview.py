"""The page of several datasets or seeds: their scores side by side, and which findings hold across them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ibplane.analysis import Plane, Result, headline
from ibplane.reporting._names import distinct
from ibplane.reporting._page import Block, Command, Link, Page, Section
from ibplane.reporting._seeds import by_dataset, scheme_names, seed_of, shared_protocol
from ibplane.reporting._wording import best_first, dataset_name, sized
from ibplane.reporting.planes._decision import code_name, decision
from ibplane.reporting.planes._presenter import TERMS, python_call, score_sentence
from ibplane.reporting.planes._scores import reference_record
from ibplane.reporting.tables._score_table import score_table
from ibplane.reporting.tables._table import Table

_LEVEL = 0.05
_FEWEST_DATASETS = 6  # a scheme that wins on all of n datasets has p = 2 / 2^n, which is over 5% for five
_WARNING_START = 40  # Warnings that start with this many equal characters are of one kind.
_TERMS = {
    "mean rank": "A scheme's place by its mean score, averaged over the datasets. 1 is best.",
    "a lead that holds": "Each pair of schemes gets Wilcoxon's signed-rank test, on one mean for each "
    f"dataset. Benjamini and Hochberg's correction holds false leads to {_LEVEL:.0%}.",
}

Runs = list[Result]  # of one dataset


def _values(runs: Runs, protocol: str, scheme: str, score: str = "attained") -> list[float]:
    """Of the seeds in which the scheme has a score."""
    found = (getattr(run.planes[protocol].schemes.get(scheme), score, None) for run in runs)
    return [value for value in found if value is not None]


def _means(runs: Runs, protocol: str) -> dict[str, float]:
    """The mean share attained by each scheme that was tried. A seed that gave it no score counts as 0."""
    return {name: sum(_values(runs, protocol, name)) / len(runs) for name in scheme_names(runs)}


def _rank(own: float, scores: Iterable[float]) -> float:
    """From 1 for the highest. Equal scores share the mean of their ranks."""
    return sum((other > own) + (other == own) / 2 for other in scores) + 0.5


def _comparable(datasets: list[Runs], protocol: str) -> dict[str, list[float]]:
    """For each scheme that every dataset tried, its mean on each dataset that has scores and is no repeat."""
    distinct = {runs[0].dataset.get("sha256", at): _means(runs, protocol) for at, runs in enumerate(datasets)}
    rows = [means for means in distinct.values() if any(means.values())]
    shared = (name for row in rows[:1] for name in row if all(name in other for other in rows))
    return {name: [row[name] for row in rows] for name in shared}


def leads(scores: Mapping[str, Sequence[float]]) -> dict[str, list[str]]:
    """For each of two or more schemes, those that it beats. `scores` has one number for each dataset."""
    from scipy import stats  # slow to import, and only six or more datasets need it

    pairs, chances = [], []
    for one, other in combinations(scores, 2):
        differences = np.subtract(scores[one], scores[other]).round(9)
        differences = differences[differences != 0]
        signed_ranks = np.sign(differences) @ stats.rankdata(np.abs(differences))
        pairs.append((one, other) if signed_ranks > 0 else (other, one))
        chances.append(stats.wilcoxon(differences).pvalue if len(differences) >= _FEWEST_DATASETS else 1.0)
    found: dict[str, list[str]] = {}
    for (winner, loser), chance in zip(pairs, stats.false_discovery_control(chances), strict=True):
        if chance <= _LEVEL:
            found.setdefault(winner, []).append(loser)
    return found


def _across_datasets(results: Sequence[Result]) -> list[str]:
    """The schemes' mean ranks, and which leads hold."""
    scores = _comparable(by_dataset(results), shared_protocol(results))
    rows = list(zip(*scores.values(), strict=True))
    if len(scores) < 2 or len(rows) < 2:
        return []
    ranks = {name: float(np.mean(list(map(_rank, own, rows)))) for name, own in scores.items()}
    order = sorted(ranks, key=ranks.__getitem__)
    ranked = f"Mean ranks: {', '.join(f'{name} {ranks[name]:.2f}' for name in order)}."
    if len(rows) < _FEWEST_DATASETS:
        return [ranked, f"To tell whether a lead holds across datasets takes {_FEWEST_DATASETS} of them."]
    found = leads({name: scores[name] for name in order})
    held = "; ".join(f"{name} leads {', '.join(found[name])}" for name in found)
    return [ranked, f"Leads that hold across the {len(rows)} datasets: {held or 'none'}."]


def _winner(plane: Plane) -> str:
    name = best_first(plane)[0]
    return "none" if plane.schemes[name].ipar is None else name


def _code(plane: Plane) -> str:
    need = headline(plane)
    return code_name(plane.recommendations[need]) if need else "none"


def _agreement(subject: str, found: list[str]) -> str:
    counts = Counter(found).most_common()
    if len(counts) == 1:
        return f"{subject} holds in all {len(found)} seeds: {found[0]}."
    options = (f"{name} ({sized(count, 'seeds')})" for name, count in counts)
    return f"{subject} changes with the seed: {' or '.join(options)}."


def _findings(runs: Runs, protocol: str) -> list[Block]:
    """One dataset's answer. Of several seeds: what holds across them, and then a typical seed's answer."""
    planes = [run.planes[protocol] for run in runs]
    codes, compared = list(map(_code, planes)), runs[0].compared and protocol == "held-out"
    typical = runs[codes.index(max(codes, key=codes.count))]
    first, *rest = decision(typical) if compared else [score_sentence(typical.planes[protocol], protocol)]
    if len(runs) == 1:
        return [first, *rest]
    held = _agreement("The winner by IPAR", list(map(_winner, planes)))
    if compared:
        held += f" {_agreement('The code to use', codes)}"
    return [held, f"With seed {seed_of(typical)}: {first}", *rest]


def overview_data(results: Sequence[Result]) -> Table:
    """A row for each dataset, of means over its seeds. An undefined or failed scheme has empty cells."""
    protocol, names, records = shared_protocol(results), scheme_names(results), []
    datasets = by_dataset(results)
    for title, runs in zip(distinct([runs[0].dataset["name"] for runs in datasets]), datasets, strict=True):
        data, means = runs[0].dataset, _means(runs, protocol)
        record = {"dataset": title, "rows": data["rows"], "subset": bool(data.get("subset"))}
        record |= {"protocol": protocol, "seeds": len(runs)}
        references = [reference_record(run.planes[protocol]) for run in runs]
        for key, first in references[0].items():
            record[key] = np.mean([one[key] for one in references]) if isinstance(first, float) else first
        for name in names:
            for score in "attained", "ipar":
                values = _values(runs, protocol, name, score)
                record[f"{score}_{name}"] = np.mean(values) if values else None
                record[f"{score}_sd_{name}"] = np.std(values, ddof=1) if values[1:] else None
            record[f"rank_{name}"] = _rank(means[name], means.values()) if name in means else None
        records.append(record)
    return Table.of(records)


def overview(results: Iterable[Result]) -> str:
    """The share of the area that each scheme attains on each dataset, as text for the terminal.

    Parameters
    ----------
    results
        One for each dataset, or for each dataset and seed, with a protocol in common.

    Returns
    -------
    str
        A row for each dataset. With several, the schemes' mean ranks follow, and which leads hold.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> overview([result]).split()[1:3]
    ['words-chi2', 'demo']
    """
    return str(_shares(list(results)))


def _shares(results: Sequence[Result], *, transpose: bool = False) -> Table:
    table = score_table(results, score="attained", transpose=transpose)
    return replace(table, notes=[*table.notes, *_across_datasets(results)])


def _ranking(results: Sequence[Result], protocol: str) -> Table:
    """IPAR with a row for each scheme, in the order of the mean share attained."""
    table, means = score_table(results, transpose=True), list(_means(list(results), protocol).values())
    order = sorted(range(len(means)), key=lambda row: -means[row])
    bold = frozenset((order.index(row), column) for row, column in table.bold)
    return replace(table, rows=[table.rows[row] for row in order], bold=bold)


def overview_page(results: Sequence[Result], links: Sequence[Link] = (), command: str | None = None) -> Page:
    """`links` lead to the results' own reports, and `command` is the line that made them all."""
    protocol, datasets, shares = shared_protocol(results), by_dataset(results), _shares(results)
    seeds = list(dict.fromkeys(map(seed_of, results)))
    names = distinct([dataset_name(runs[0]) for runs in datasets])
    findings = [(name, _findings(runs, protocol)) for name, runs in zip(names, datasets, strict=True)]
    if len(datasets) == 1:
        (title, answer), each = findings[0], []
    else:
        title, answer = f"{len(datasets)} datasets", [{name: str(blocks[0]) for name, blocks in findings}]
        each = [Section(name, blocks) for name, blocks in findings]
    calls = "\n".join(f"[{python_call(runs[0], 'rng=seed')} for seed in {seeds}]" for runs in datasets)
    # Seeds repeat a warning with other figures in it, so only one is shown. Each seed's report has its own.
    warnings = {
        (dataset_name(one), text[:_WARNING_START]): f"{dataset_name(one)}: {text}"
        for one in results
        for text in one.warnings
    }
    return Page(
        title=title,
        read=sized(len(seeds), "seeds"),
        answer=[*answer, *links],
        evidence=[_ranking(results, protocol), *_across_datasets(results)],
        details=[
            Section("The share attained", [score_table(results, score="attained", transpose=True)]),
            *each,
            Section("To run it again", [Command("", command or calls)]),
        ],
        terms=TERMS | _TERMS,
        warnings=list(warnings.values()),
        files={
            "overview.csv": overview_data(results).to_csv,
            # A paper's page has more room for rows than for columns.
            "overview.tex": _shares(results, transpose=len(scheme_names(results)) > len(datasets)).to_latex,
            "overview.md": lambda: f"{shares.to_markdown()}\n{score_table(results).to_markdown()}",
        },
    )
