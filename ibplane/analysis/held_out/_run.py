"""The held-out protocol: fit on some samples and measure on others."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ibplane._references import (
    MAX_FIT_ROWS,
    built_in_posteriors,
    given_posteriors,
    probe_posteriors,
    reference_name,
)
from ibplane._samples import Fold, Samples, make_folds
from ibplane._types import Floats, Longs
from ibplane.analysis._warnings import held_out_warnings
from ibplane.analysis.held_out._bootstrap import REPLICATES
from ibplane.analysis.held_out._ranking import USUAL_BUDGET, budget_for, leaders, ranking
from ibplane.analysis.held_out._scoring import Losses, Measured, Scorer, Yardstick
from ibplane.analysis.results._recommend import recommend
from ibplane.analysis.results._result import Curve, Plane
from ibplane.analysis.running._scheme_steps import Finished, Fit, scheme_tasks
from ibplane.analysis.running._study import Study
from ibplane.analysis.running._tasks import Rows, Step, Task
from ibplane.estimators import estimate_held_out
from ibplane.schemes import BuiltIn, Scheme

_DECODER_ROWS = 150_000  # the decoder and the code model learn from at most this many of the fitting rows
_VALIDATION_ROWS = 30_000
_FEW_CLASSES = 8  # with no more, the reference of a fold and the boundary are quick


@dataclass(frozen=True, eq=False)
class _FoldData:
    """What a scheme is fitted on, and what it codes: fitting, validation and test rows, in that order."""

    fitting: Samples
    fitting_labels: Longs
    samples: Samples
    labels: Longs
    n_fit: int
    n_validation: int


def _fold_data(fold: Fold, study: Study) -> _FoldData:
    data, few = study.data, fold.thinned(_DECODER_ROWS, _VALIDATION_ROWS, study.settings.generator("decoder"))
    rows = np.concatenate([few.fit, few.validation, few.test])
    fitting = data.samples.take(fold.fit), data.labels[fold.fit]
    return _FoldData(*fitting, data.samples.take(rows), data.labels[rows], len(few.fit), len(few.validation))


def _trace(describe: bool, study: Study, scheme: Scheme, data: _FoldData) -> Losses:
    n_fit, budget = data.n_fit, study.settings.budget or USUAL_BUDGET
    fit = Fit(scheme, data.fitting, data.fitting_labels, describe=describe)
    spare = scheme.spare_sizes if isinstance(scheme, BuiltIn) else ()
    estimates: list[Any] = []
    for size in (*fit.sizes, *spare):
        if size in spare and estimates[-1][1].complexity > 1.1 * budget:  # with a margin, as folds differ
            break
        estimates.append(
            estimate_held_out(fit.encode(data.samples, size), data.labels, n_fit, data.n_validation)
        )
    return Losses(
        **fit.facts(),
        code_length=np.column_stack([test.code_length for test, _ in estimates]),
        label_loss=np.column_stack([test.label_loss for test, _ in estimates]),
        correct=np.column_stack([test.correct for test, _ in estimates]),
        validation_complexity=np.array([validation.complexity for _, validation in estimates]),
        validation_relevance=np.array([validation.relevance for _, validation in estimates]),
    )


def _reference(fold: Fold, study: Study, _: object) -> Rows:
    return Rows(built_in_posteriors(study.data, fold, study.settings.generator("reference")))


def _whole(fold: Fold, study: Study, _: object) -> Rows:
    return Rows(probe_posteriors(study.data, fold, study.settings.generator("reference")))


def _scorer(folds: list[Fold], study: Study) -> Scorer:
    return Scorer(study.drawn, folds, study.settings.generator("bootstrap"))


def _posteriors(folds: list[Fold], study: Study, built_in: list[Rows]) -> Floats:
    """The reference's, for the test rows of all folds."""
    if study.reference is None:
        return np.vstack([fold.values for fold in built_in])
    return np.vstack([given_posteriors(study.reference, study.data.labels, fold) for fold in folds])


def _boundary(folds: list[Fold], study: Study, built_in: list[Rows]) -> Curve:
    return _scorer(folds, study).boundary(_posteriors(folds, study, built_in))


class HeldOutRun:
    """The tasks of the protocol on one study, and the plane that their outcomes make."""

    def __init__(self, study: Study, folds: list[Fold] | None = None) -> None:
        self.folds, self.method = (
            make_folds(study.drawn, study.settings.folds, study.settings.generator("folds"))
            if folds is None
            else (folds, {})
        )
        models: list[Any] = [_reference, _whole] if "vectors" in study.data.samples.views() else [_reference]
        fits = [
            Step(partial(model, fold), study.key(model.__name__, index))
            for model in models
            for index, fold in enumerate(self.folds)
        ]
        boundary = Step(partial(_boundary, self.folds))
        self.common = [boundary, *fits]
        of_reference = [*(Task([step]) for step in fits), Task([boundary], needs=fits[: len(self.folds)])]
        of_schemes: list[Task] = []
        self.steps: dict[str, list[Step]] = {scheme.name: [] for scheme in study.schemes}
        for index, fold in enumerate(self.folds):
            trace = partial(_trace, index == 0)
            tasks, steps = scheme_tasks(study, f"fold {index}", partial(_fold_data, fold), trace, Losses)
            of_schemes += tasks
            for name, own in steps.items():
                self.steps[name].append(own)
        # Short tasks come last, to fill the time until the longest ends.
        short = len(self.folds) > 1 and len(study.data.classes) <= _FEW_CLASSES
        self.tasks = of_schemes + of_reference if short else of_reference + of_schemes
        self.finish = partial(_finish, self.folds, self.method)


def _finish(
    folds: list[Fold],
    method: dict[str, Any],
    common: list[Any],
    traced: dict[str, list[Losses]],
    study: Study,
    _: object,
) -> Finished:
    settings, scorer = study.settings, _scorer(folds, study)
    boundary, built_in, probes = common[0], common[1 : 1 + len(folds)], common[1 + len(folds) :]
    method = {
        **method,
        "folds": len(folds),
        "fit_documents": len(folds[0].fit),
        "validation_documents": len(folds[0].validation),
        "bootstrap_replicates": REPLICATES,
        "bootstrap_units": scorer.bootstrap.units,
        "decoder_fit_documents": min(len(folds[0].fit), _DECODER_ROWS),
        "reference_fit_documents": min(len(folds[0].fit), MAX_FIT_ROWS),
    }
    posteriors = _posteriors(folds, study, built_in)
    source, name = "built-in", reference_name(study.data.samples, settings.embed)
    if study.reference is not None:
        method["built_in_relevance"] = scorer.whole(np.vstack([fold.values for fold in built_in])).relevance
        source, name = "user", "your own"
    yardstick = Yardstick(scorer, posteriors, boundary, source, name)
    measured = {
        one.name: Measured(one, traced[one.name], yardstick) for one in study.schemes if one.name in traced
    }
    budget = settings.budget or budget_for(one.points for one in measured.values())
    paths, shares = {}, {}
    for name, one in measured.items():
        paths[name], shares[name] = one.scored(budget)
    plane = Plane(
        documents=len(scorer.rows),
        label_entropy=scorer.label_entropy,
        boundary=yardstick.boundary,
        schemes=paths,
        budget=budget,
        method=method,
        reference=yardstick.reference,
        ranking=ranking(paths, shares, budget),
        majority=float(scorer.shares.max()),
        whole=scorer.whole(np.vstack([fold.values for fold in probes])) if probes else None,
        leaders=leaders(paths, settings.max_bits or budget) if yardstick.reference.informative else [],
    )
    plane = replace(plane, recommendations=recommend(plane, settings.max_bits))
    return Finished(plane, list(held_out_warnings(plane, study, folds)), scorer.documents(posteriors))
