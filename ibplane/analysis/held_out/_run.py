"""The held-out protocol: fit on some samples and measure on others."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

import numpy as np

from ibplane._references import (
    ColumnLosses,
    available_kinds,
    built_in_posteriors,
    given_posteriors,
    reference_name,
    reference_rows,
)
from ibplane._samples import Fold, dealing_notes, make_folds
from ibplane._types import Floats
from ibplane.analysis.held_out._bootstrap import REPLICATES
from ibplane.analysis.held_out._columns import column_tasks, column_warnings, scored_columns
from ibplane.analysis.held_out._ranking import budget_of, leaders, ranking
from ibplane.analysis.held_out._scoring import ScoredReference, Scorer, study_scorer
from ibplane.analysis.held_out._warnings import held_out_warnings
from ibplane.analysis.results._recommend import recommend
from ibplane.analysis.results._result import Curve, Plane, Whole
from ibplane.analysis.running._plan import Finished, Plan
from ibplane.analysis.running._study import Study
from ibplane.analysis.running._tasks import Task
from ibplane.analysis.running._traces import Fit, Trace, Traces, listed, scheme_tasks
from ibplane.estimators import DECODER_ROWS, entropy_of, estimate_held_out
from ibplane.schemes import FoldData, Scheme

_FEW_CLASSES = 8  # with no more, the reference of a fold and the boundary are quick


class WholeOutcome(TypedDict):
    """What the decoder of the unquantised vectors found in one fold."""

    posteriors: Floats  # of the test rows
    validation_relevance: float
    flexible: bool  # a linear decoder was not enough
    shaped: bool  # a numeric label needed the decoder of any shape


def _flexible(whole: list[WholeOutcome]) -> bool:
    return any(listed(whole, "flexible"))


def _tracer(fold: Fold, describe: bool, study: Study, whole: list[WholeOutcome]) -> Callable[[Scheme], Trace]:
    data = FoldData.of(study.data, fold, study.settings)
    rows, reach = data.rows, 1.1 * budget_of(study)  # with a margin, as folds differ

    def trace(scheme: Scheme) -> Trace:
        fit, measured = Fit(scheme, data.fitting, data.fitting_target), []
        numeric = fit.form(data.coded).numeric
        for size in (*fit.sizes, *(fit.scheme.spare_sizes if fit.built_in else ())):
            test, validation = estimate_held_out(
                fit.encode(data.coded, size),
                rows.target,
                rows.n_fit,
                rows.n_validation,
                flexible=numeric and _flexible(whole),
                shaped=not numeric or any(listed(whole, "shaped")),
            )
            measured.append(
                {
                    "code_length": test.code_length,
                    "label_loss": test.label_loss,
                    "correct": test.correct,
                    "validation_complexity": validation.complexity,
                    "validation_relevance": validation.relevance,
                }
            )
            if size >= fit.sizes[-1] and validation.complexity > reach:
                break
        return fit.trace(measured, describe=describe)

    return trace


def _reference(fold: Fold, study: Study, whole: list[WholeOutcome]) -> Floats:
    return built_in_posteriors(study.data, fold, study.settings.generator("reference"), _flexible(whole))


def _whole(fold: Fold, study: Study) -> WholeOutcome:
    own = FoldData.of(study.data, fold, study.settings)
    decoder, n_fit = own.whole(), own.rows.n_fit
    known = n_fit + own.rows.n_validation
    validation, test = own.rows.target.take(np.s_[n_fit:known]), np.arange(known, len(own.coded))
    relevance = entropy_of(np.bincount(validation.labels)) - validation.loss(decoder.on_validation).mean()
    posteriors = decoder.probabilities(own.coded.take(test).views()["vectors"].plain())
    return WholeOutcome(
        posteriors=posteriors,
        validation_relevance=relevance,
        flexible=decoder.flexible,
        shaped=decoder.shaped,
    )


def _scored_whole(scorer: Scorer, folds: list[WholeOutcome]) -> Whole:
    scores = scorer.whole(np.vstack(listed(folds, "posteriors")))
    validated = np.mean(listed(folds, "validation_relevance"))
    return replace(scores, validation_relevance=float(validated))


def _posteriors(folds: list[Fold], study: Study, built_in: list[Floats]) -> Floats:
    """The reference's, for the test rows of all folds."""
    if study.reference is None:
        return np.vstack(built_in)
    return np.vstack([given_posteriors(study.reference, study.data.target, fold) for fold in folds])


def _boundary(folds: list[Fold], study: Study, built_in: list[Floats]) -> Curve:
    return study_scorer(study, folds).boundary(_posteriors(folds, study, built_in))


def held_out_plan(study: Study) -> Plan:
    """Each scheme, and the reference model, is fitted once for each fold."""
    folds, method = make_folds(study.drawn, study.settings.folds, study.settings.generator("folds"))
    has_vectors = "vectors" in available_kinds(study.data.samples, embeds=False)
    whole, built_in, fits = [], [], []
    for index, fold in enumerate(folds):
        # The whole vectors come first, since they show which decoders the rest of the fold needs.
        own = [Task(partial(_whole, fold), ("whole", index))] if has_vectors else []
        whole += own
        built_in.append(Task(partial(_reference, fold), ("reference", index), {"whole": own}))
        fits += scheme_tasks(study, f"fold {index}", partial(_tracer, fold, index == 0), whole=own)
    boundary = [Task(partial(_boundary, folds), needs={"built_in": built_in})]
    columns = column_tasks(folds, study)
    # Short tasks come last, to fill the time until the longest ends.
    short = len(folds) > 1 and len(study.data.classes) <= _FEW_CLASSES
    tasks = whole + columns + (fits + built_in + boundary if short else built_in + boundary + fits)
    needs = {"built_in": built_in, "whole": whole, "columns": columns, "boundary": boundary}
    return Plan(tasks, fits, Task(partial(_finish, folds, method), needs=needs))


def _finish(
    folds: list[Fold],
    method: dict[str, Any],
    study: Study,
    traces: Traces,
    built_in: list[Floats],
    whole: list[WholeOutcome],
    columns: list[ColumnLosses],
    boundary: list[Curve],
) -> Finished:
    settings, scorer, budget = study.settings, study_scorer(study, folds), budget_of(study)
    method = {
        **method,
        "folds": len(folds),
        "fit_documents": len(folds[0].fit),
        "validation_documents": len(folds[0].validation),
        "bootstrap_replicates": REPLICATES,
        "bootstrap_units": scorer.bootstrap.units,
        "decoder_fit_documents": min(len(folds[0].fit), DECODER_ROWS[0]),
        "reference_fit_documents": min(
            len(folds[0].fit), reference_rows(study.data.samples, _flexible(whole[:1]))[0]
        ),
    }
    posteriors = _posteriors(folds, study, built_in)
    source, name = "built-in", reference_name(study.data.samples, settings.embed)
    if study.reference is not None:
        method["built_in_relevance"] = scorer.whole(np.vstack(built_in)).relevance
        source, name = "user", "your own"
    against = ScoredReference(scorer, posteriors, boundary[0], source, name)
    paths, shares, is_above = {}, {}, {}
    for name, fits in traces.items():
        paths[name], shares[name], is_above[name] = against.scored(fits, budget)
    ranked = {name: path for name, path in paths.items() if not path.undecoded}
    plane = Plane(
        documents=len(scorer.rows),
        label_entropy=scorer.label_entropy,
        boundary=against.boundary,
        schemes=paths,
        budget=budget,
        method=method,
        reference=against.reference,
        ranking=ranking(ranked, shares, budget),
        majority=scorer.target.baseline(np.ones(len(scorer.rows))),
        whole=_scored_whole(scorer, whole) if whole else None,
        columns=scored_columns(columns, folds, study),
        leaders=leaders(ranked, budget) if ranked and against.reference.informative else [],
    )
    plane = replace(
        plane, recommendations=recommend(plane, settings.max_bits, settings.max_bytes, settings.keep)
    )
    above = [name for name in paths if is_above[name]]
    warnings = [*column_warnings(plane, study), *held_out_warnings(plane, study, folds, above)]
    return Finished(plane, warnings, scorer.documents(posteriors), [*dealing_notes(study.drawn)])
