"""The table of one score, for each dataset and scheme."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Literal

from ibplane.analysis import Result, beyond_budget
from ibplane.reporting._saved import listed_results
from ibplane.reporting._seeds import Survey, mean_and_deviation, scheme_names
from ibplane.reporting._wording import NOISY_IPAR, check_names, ratio
from ibplane.reporting.tables._cells import Bold, Maths
from ibplane.reporting.tables._table import Table

_MEANINGS = {
    "ipar": "IPAR by the {} protocol; lower is better.",
    "attained": "The percentage of the area under the boundary that is attained, by the {} protocol.",
}


@dataclass(frozen=True, kw_only=True)
class ScoreTable(Table):
    """Its CSV holds plain numbers."""

    numbers: Table

    def to_csv(self) -> str:
        return self.numbers.to_csv()


@dataclass(frozen=True)
class _Score:
    """One scheme's score on one dataset."""

    text: str
    mean: float | None = None
    deviation: float | None = None
    complete: bool = False  # every seed gave a score


def _score(survey: Survey, runs: Sequence[Result], scheme: str, score: str) -> _Score:
    values = [value if score == "ipar" else 100 * value for value in survey.values(runs, scheme, score)]
    mean, deviation = mean_and_deviation(values)
    if mean is None:
        failed = any(scheme in run.failures for run in runs)
        return _Score("failed" if failed else "undefined" if scheme in scheme_names(runs) else "")
    text, digits = (ratio(mean), 3) if score == "ipar" else (f"{mean:.1f}", 1)
    if deviation is not None and (
        score != "ipar" or mean < NOISY_IPAR
    ):  # the deviation of noise is noise too
        text += f" ± {deviation:.{digits}f}"
    if len(values) < len(runs):
        text += f" ({len(values)} of {len(runs)})"
    if any(scheme in beyond_budget(run.planes[survey.protocol]) for run in runs):
        text += "†"
    return _Score(text, mean, deviation, len(values) == len(runs))


def _scores(survey: Survey, runs: Sequence[Result], score: str) -> list[_Score]:
    """Of each scheme on one dataset, with the best in bold if the scores compare."""
    scores = [_score(survey, runs, scheme, score) for scheme in survey.schemes]
    if survey.protocol != "held-out" or len(scheme_names(runs)) < 2:
        return scores
    means = [one.mean for one in scores if one.complete and one.mean is not None]
    best = (min if score == "ipar" else max)(means, default=None)
    return [replace(one, text=Bold(one.text)) if one.complete and one.mean == best else one for one in scores]


def _notes(survey: Survey, score: str, scores: list[list[_Score]]) -> Iterable[str]:
    yield _MEANINGS[score].format(survey.protocol)
    counts = sorted(set(map(len, survey.datasets.values())))
    if counts[-1] > 1:
        seeds = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        yield f"Each cell is the mean ± the standard deviation over {seeds} seeds."
    if len(survey.schemes) > 1:
        ranked = "The best on each dataset is in bold, or has a star."
        yield (
            ranked
            if survey.protocol == "held-out"
            else "Each scheme has its own range, so they do not compare."
        )
    if any(one.text.endswith("†") for row in scores for one in row):
        yield "† Even the smallest size is more complex than the budget, so the score says little."
    if sampled := [title for title, runs in survey.datasets.items() if runs[0].dataset.get("subset")]:
        yield f"Only a sample was used of {', '.join(sampled)}."


def _numbers(header: list[str], titles: list[str], scores: list[list[_Score]]) -> Table:
    """The means, and after them their deviations if there are any."""
    rows = [
        [title, *(one.mean for one in row), *(one.deviation for one in row)]
        for title, row in zip(titles, scores, strict=True)
    ]
    if any(one.deviation is not None for row in scores for one in row):
        return Table([*header, *(f"{name} sd" for name in header[1:])], rows)
    return Table(header, [row[: len(header)] for row in rows])


def score_table(
    results: Result | str | PathLike[str] | Iterable[Result | str | PathLike[str]],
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
        One or many, from `analyze`, `compare` or `load_result`; or their files, or the folder of a run.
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
    if score not in _MEANINGS:
        raise ValueError(f"score must be ipar or attained, not {score!r}")
    if not isinstance(names, Mapping | None):
        raise TypeError("names must be a dict, with the result's own names as its keys")
    survey = Survey(listed_results(results))
    shown = {old: Maths(new) if math else new for old, new in (names or {}).items()}
    check_names(shown, [*survey.schemes, *survey.datasets])
    titles, headings = ([shown.get(name, name) for name in own] for own in (survey.datasets, survey.schemes))
    scores = [_scores(survey, runs, score) for runs in survey.datasets.values()]
    if transpose:
        titles, headings, scores = headings, titles, list(map(list, zip(*scores, strict=True)))
    header = ["scheme" if transpose else "dataset", *headings]
    rows = [[title, *(one.text for one in row)] for title, row in zip(titles, scores, strict=True)]
    notes = list(_notes(survey, score, scores))
    return ScoreTable(header, rows, notes, name=score, numbers=_numbers(header, titles, scores))
