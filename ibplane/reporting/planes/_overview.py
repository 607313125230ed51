"""The page of several datasets or seeds: their scores side by side, and which findings hold across them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import numpy as np

from ibplane.analysis import Plane, Result, headline
from ibplane.reporting._page import Block, Command, Link, Page, Section
from ibplane.reporting._seeds import Survey, mean_and_deviation, scheme_names, seed_of
from ibplane.reporting._wording import best_first, dataset_name, distinct, sized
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

Runs = Sequence[Result]  # of one dataset


def _means(survey: Survey, runs: Runs) -> dict[str, float]:
    """The mean share attained by each scheme that was tried. A seed that gave it no score counts as 0."""
    return {name: sum(survey.values(runs, name, "attained")) / len(runs) for name in scheme_names(runs)}


def _rank(own: float, scores: Iterable[float]) -> float:
    """From 1 for the highest. Equal scores share the mean of their ranks."""
    return sum((other > own) + (other == own) / 2 for other in scores) + 0.5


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


def _across_datasets(survey: Survey) -> list[str]:
    """The mean ranks of the schemes that every dataset tried, and which leads hold."""
    # A dataset that is given twice counts once, and one without scores does not count.
    once = {
        runs[0].dataset.get("sha256", title): _means(survey, runs) for title, runs in survey.datasets.items()
    }
    rows = [means for means in once.values() if any(means.values())]
    names = [name for name in survey.schemes if all(name in row for row in rows)]
    if len(names) < 2 or len(rows) < 2:
        return []
    ranks = {name: fmean(_rank(row[name], [row[other] for other in names]) for row in rows) for name in names}
    order = sorted(ranks, key=ranks.__getitem__)
    ranked = f"Mean ranks: {', '.join(f'{name} {ranks[name]:.2f}' for name in order)}."
    if len(rows) < _FEWEST_DATASETS:
        return [ranked, f"To tell whether a lead holds across datasets takes {_FEWEST_DATASETS} of them."]
    found = leads({name: [row[name] for row in rows] for name in order})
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


def _data(survey: Survey) -> Table:
    """A row for each dataset, of means over its seeds. An undefined or failed scheme has empty cells."""
    records = []
    for title, runs in survey.datasets.items():
        data, means = runs[0].dataset, _means(survey, runs)
        record = {"dataset": title, "rows": data["rows"], "subset": bool(data.get("subset"))}
        record |= {"protocol": survey.protocol, "seeds": len(runs)}
        references = [reference_record(run.planes[survey.protocol]) for run in runs]
        for key, first in references[0].items():
            record[key] = fmean(one[key] for one in references) if isinstance(first, float) else first
        for name in survey.schemes:
            for score in "attained", "ipar":
                values = survey.values(runs, name, score)
                record[f"{score}_{name}"], record[f"{score}_sd_{name}"] = mean_and_deviation(values)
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
    return str(_shares(Survey(results)))


def _shares(survey: Survey, *, transpose: bool = False) -> Table:
    table = score_table(survey.results, score="attained", transpose=transpose)
    return replace(table, notes=[*table.notes, *_across_datasets(survey)])


def overview_page(results: Sequence[Result], links: Sequence[Link] = (), command: str | None = None) -> Page:
    """`links` lead to the results' own reports, and `command` is the line that made them all."""
    survey = Survey(results)
    datasets, means = survey.datasets.values(), _means(survey, results)
    seeds = list(dict.fromkeys(map(seed_of, results)))
    ipars = score_table(results, transpose=True)
    ranking = replace(ipars, rows=sorted(ipars.rows, key=lambda row: -means[str(row[0])]))
    names = distinct(dataset_name(runs[0]) for runs in datasets)
    each = [
        Section(name, _findings(runs, survey.protocol)) for name, runs in zip(names, datasets, strict=True)
    ]
    if len(datasets) == 1:
        title, answer = names[0], each.pop().blocks
    else:
        title, answer = f"{len(datasets)} datasets", [{one.title: str(one.blocks[0]) for one in each}]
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
        evidence=[ranking, *_across_datasets(survey)],
        details=[
            Section("The share attained", [score_table(results, score="attained", transpose=True)]),
            *each,
            Section("To run it again", [Command("", command or calls)]),
        ],
        terms=TERMS | _TERMS,
        warnings=list(warnings.values()),
        files={
            "overview.csv": _data(survey).to_csv,
            # A paper's page has more room for rows than for columns.
            "overview.tex": _shares(survey, transpose=len(survey.schemes) > len(datasets)).to_latex,
            "overview.md": lambda: f"{_shares(survey).to_markdown()}\n{score_table(results).to_markdown()}",
        },
    )
