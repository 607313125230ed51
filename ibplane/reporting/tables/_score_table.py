"""The table of one score, for each dataset and scheme."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ibplane.analysis import Result, beyond_budget
from ibplane.reporting._names import check_names, distinct
from ibplane.reporting._seeds import by_dataset, scheme_names, shared_protocol
from ibplane.reporting._wording import one_line, ratio
from ibplane.reporting.tables._latex import tabular
from ibplane.reporting.tables._table import Table

_MEANINGS = {
    "ipar": "IPAR by the {} protocol; lower is better.",
    "attained": "The percentage of the area under the boundary that is attained, by the {} protocol.",
}
_NOISE = 20  # a greater IPAR is a ratio of noise, and so is its deviation


@dataclass(frozen=True, kw_only=True)
class ScoreTable(Table):
    """Its CSV holds plain numbers, and its LaTeX may hold the author's maths."""

    numbers: Table
    maths: Sequence[str] = ()

    def to_csv(self) -> str:
        return self.numbers.to_csv()

    def to_latex(self) -> str:
        notes = list(map(one_line, self.notes))
        return str(tabular(self.cells(), self.numeric(), notes, self.bold, self.maths))


@dataclass(frozen=True)
class _Score:
    """One scheme's score on one dataset."""

    text: str
    mean: float | None = None
    deviation: float | None = None
    complete: bool = False  # every seed gave a score


def _score(runs: Sequence[Result], protocol: str, scheme: str, score: str) -> _Score:
    found = (getattr(run.planes[protocol].schemes.get(scheme), score, None) for run in runs)
    values = [value if score == "ipar" else 100 * value for value in found if value is not None]
    if not values:
        failed = any(scheme in run.failures for run in runs)
        return _Score("failed" if failed else "undefined" if scheme in scheme_names(runs) else "")
    mean = float(np.mean(values))
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    text, digits = (ratio(mean), 3) if score == "ipar" else (f"{mean:.1f}", 1)
    if deviation is not None and (score != "ipar" or mean < _NOISE):
        text += f" ± {deviation:.{digits}f}"
    if len(values) < len(runs):
        text += f" ({len(values)} of {len(runs)})"
    if any(scheme in beyond_budget(run.planes[protocol]) for run in runs):
        text += "†"
    return _Score(text, mean, deviation, len(values) == len(runs))


def _best(scores: Sequence[_Score], score: str) -> list[int]:
    means = {place: one.mean for place, one in enumerate(scores) if one.complete and one.mean is not None}
    tried = sum(bool(one.text) for one in scores)
    best = (min if score == "ipar" else max)(means.values(), default=None)
    return [place for place, mean in means.items() if mean == best and tried > 1]


def _notes(
    titles: list[str], datasets: list[list[Result]], scores: list[list[_Score]], protocol: str
) -> Iterable[str]:
    counts = sorted({len(runs) for runs in datasets})
    if counts[-1] > 1:
        seeds = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        yield f"Each cell is the mean ± the standard deviation over {seeds} seeds."
    if len(scores[0]) > 1:
        ranked = "The best on each dataset is in bold, or has a star."
        yield ranked if protocol == "held-out" else "Each scheme has its own range, so they do not compare."
    if any(one.text.endswith("†") for row in scores for one in row):
        yield "† Even the smallest size is more complex than the budget, so the score says little."
    if sampled := [
        title for title, runs in zip(titles, datasets, strict=True) if runs[0].dataset.get("subset")
    ]:
        yield f"Only a sample was used of {', '.join(sampled)}."


def _numbers(header: list[str], titles: list[str], scores: list[list[_Score]]) -> Table:
    """The means, and after them their deviations if there are any."""
    rows = []
    for title, row in zip(titles, scores, strict=True):
        values = [*(one.mean for one in row), *(one.deviation for one in row)]
        rows.append([title, *(None if value is None else round(value, 6) for value in values)])
    if any(one.deviation is not None for row in scores for one in row):
        return Table([*header, *(f"{name} sd" for name in header[1:])], rows)
    return Table(header, [row[: len(header)] for row in rows])


def score_table(
    results: Result | Iterable[Result],
    score: Literal["ipar", "attained"] = "ipar",
    names: Mapping[str, str] | None = None,
    transpose: bool = False,
    *,
    math: bool = False,
) -> Table:
    """Tabulate IPAR or the share attained, with a row for each dataset and a column for each scheme.

    Results that differ only in their seed share a row, of means and standard deviations. The scores are
    those of the held-out protocol, unless a result has only the paper's.

    Parameters
    ----------
    results
        One or many, from `analyze`, `compare` or `load_result`.
    score
        "ipar", or "attained" for the percentage of the area under the boundary.
    names
        How to name schemes and datasets, each by its name in the results.
    transpose
        Whether to give each scheme a row, and each dataset a column.
    math
        Whether the LaTeX typesets what stands between dollar signs in `names`.

    Returns
    -------
    Table
        Its methods `to_latex()`, `to_markdown()` and `to_csv()` each give a string.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> score_table(result, names={"words-chi2": "Words"}).to_csv().splitlines()[0]
    'dataset,Words'
    """
    given = list(results) if isinstance(results, Iterable) else [results]
    if score not in _MEANINGS:
        raise ValueError(f"score must be ipar or attained, not {score!r}")
    if not isinstance(names, Mapping | None):
        raise TypeError("names must be a dict, with the result's own names as its keys")
    protocol, schemes, datasets = shared_protocol(given), scheme_names(given), by_dataset(given)
    titles, names = distinct([runs[0].dataset["name"] for runs in datasets]), names or {}
    check_names(names, [*schemes, *titles])
    scores = [[_score(runs, protocol, scheme, score) for scheme in schemes] for runs in datasets]
    notes = [_MEANINGS[score].format(protocol), *_notes(titles, datasets, scores, protocol)]
    bold = {(row, column) for row, found in enumerate(scores) for column in _best(found, score)}
    if transpose:
        titles, schemes, scores = schemes, titles, list(map(list, zip(*scores, strict=True)))
        bold = {(column, row) for row, column in bold}
    header = ["scheme" if transpose else "dataset", *(names.get(name, name) for name in schemes)]
    titles = [names.get(name, name) for name in titles]
    return ScoreTable(
        header,
        [[title, *(one.text for one in row)] for title, row in zip(titles, scores, strict=True)],
        notes,
        bold=frozenset((row, column + 1) for row, column in bold if protocol == "held-out"),
        name=score,
        numbers=_numbers(header, titles, scores),
        maths=list(names.values()) if math else (),
    )
