"""Each column's information, where the samples are a table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from ibplane._references import ColumnLosses, column_losses
from ibplane._samples import DataTable, Fold
from ibplane._types import Floats
from ibplane.analysis.held_out._bootstrap import interval
from ibplane.analysis.held_out._scoring import study_scorer
from ibplane.analysis.results._columns import ColumnInformation
from ibplane.analysis.results._result import Plane
from ibplane.analysis.running._study import Study
from ibplane.analysis.running._tasks import Task
from ibplane.analysis.running._traces import listed

# Each column costs a fit, so the fitting rows of all folds together are limited, and more so in a wide table.
_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 36_000, 4_000, 2**22
_GIVEN_AWAY = 0.8  # of H(Y), which a copy of two even classes keeps if it is wrong in 3% of the rows
_NUMBER_GIVEN_AWAY = 2.5  # bits, which for Gaussians is an R² of 0.97
_REPEATS = 5  # further fits of all columns, in all folds together, which show the noise of fitting


def _used(folds: Sequence[Fold], study: Study) -> list[Fold]:
    """As many folds, and as much of each, as the limits allow."""
    rng, width = study.settings.generator("columns"), study.data.samples.dimensions or 1
    most = int(np.clip(_MOST_CELLS // width, _LEAST_ROWS, _MOST_ROWS))
    return [
        replace(fold.thinned(most, most // 4, rng), test=np.sort(rng.permutation(fold.test)[:most]))
        for fold in folds[: max(_MOST_ROWS // len(folds[0].fit), 1)]
    ]


def _losses(fold: Fold, repeats: int, study: Study) -> ColumnLosses:
    table, rng = DataTable.of(study.data.samples), study.settings.generator("refits")
    return column_losses(table, study.data.target, fold, repeats, rng)


def column_tasks(folds: Sequence[Fold], study: Study) -> list[Task]:
    """None for any other kind of sample."""
    used = _used(folds, study) if isinstance(study.data.samples, DataTable) else []
    return [
        Task(partial(_losses, fold, math.ceil(_REPEATS / len(used))), ("columns", at))
        for at, fold in enumerate(used)
    ]


def _with_fitting_noise(bounds: Floats, means: Floats, found: Sequence[ColumnLosses]) -> Floats:
    """Intervals of the test rows' noise, widened by that of the two fits whose losses are compared."""
    variance = 2 * np.mean(listed(found, "fit_variance")) / len(found)
    margins = np.hypot(bounds - means, special.stdtrit(_REPEATS, 0.975) * np.sqrt(variance))
    return np.array([means - margins[0], means + margins[1]])


def scored_columns(
    found: Sequence[ColumnLosses], folds: Sequence[Fold], study: Study
) -> list[ColumnInformation]:
    """From what those tasks found. The column that the reference would miss most comes first."""
    if not found:
        return []
    scorer = study_scorer(study, _used(folds, study))

    def stacked(name: str) -> Floats:
        return np.concatenate(listed(found, name))

    def score(credit: Floats) -> Floats:
        return next(one for one in scorer.target.quality(credit).values() if one is not None)

    alone, lost = scorer.gains(stacked("alone")), stacked("lost") * scorer.taught[:, None]
    of_alone, of_lost = (interval(scorer.replicates(own)) for own in (alone, lost))
    alone, lost = alone.mean(axis=0), lost.mean(axis=0)
    of_lost = _with_fitting_noise(of_lost, lost, found)
    refitted = np.all(listed(found, "refitted"), axis=0)
    # One of the columns that were left out together may account for all of their loss, or for none.
    widest = [of_lost[0].clip(max=0), np.maximum(of_lost[1], (lost * ~refitted).sum())]
    of_lost = np.where(refitted, of_lost, widest)
    scores_alone = score(stacked("credit_alone").mean(axis=0))
    scores_lost = score(stacked("credit_lost").mean(axis=0)) - score(np.zeros(1))
    columns = [
        ColumnInformation(
            column=name,
            alone=float(alone[at]),
            alone_interval=tuple(of_alone[:, at].tolist()),
            lost_without=float(lost[at]),
            lost_without_interval=tuple(of_lost[:, at].tolist()),
            score_alone=float(scores_alone[at]),
            score_lost=float(scores_lost[at]),
            refitted=bool(refitted[at]),
        )
        for at, name in enumerate(DataTable.of(study.data.samples).names)
    ]
    return sorted(columns, key=lambda one: (-one.lost_without, -one.alone))


def column_warnings(plane: Plane, study: Study) -> Iterator[str]:
    enough = min(
        _GIVEN_AWAY * plane.label_entropy,
        _NUMBER_GIVEN_AWAY if study.data.target.ordered else np.inf,
    )
    telling = sorted((one for one in plane.columns if one.alone >= enough), key=lambda one: -one.alone)
    if telling:
        best = telling[0]
        others = f" So do {len(telling) - 1:,} more, which columns.csv lists." if telling[1:] else ""
        yield (
            f"The column {best.column!r} all but gives the label away ({best.alone:.2f} of "
            f"{plane.label_entropy:.2f} bits).{others} If it is known only after the label, every score is "
            "too high; leave it out (--drop-column)."
        )
