"""The held-out protocol: fit on some samples and measure on others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ibplane._references import (
    ColumnLosses,
    available_kinds,
    built_in_posteriors,
    given_posteriors,
    reference_name,
    reference_rows,
    whole_vectors,
)
from ibplane._samples import Fold, dealing_notes, make_folds
from ibplane._types import Floats
from ibplane.analysis.held_out._bootstrap import REPLICATES
from ibplane.analysis.held_out._columns import column_steps, column_warnings, scored_columns
from ibplane.analysis.held_out._measuring import measure
from ibplane.analysis.held_out._ranking import budget_of, leaders, ranking
from ibplane.analysis.held_out._scoring import SchemeLosses, SchemePoints, ScoredReference, Scorer
from ibplane.analysis.held_out._warnings import held_out_warnings
from ibplane.analysis.results._recommend import recommend
from ibplane.analysis.results._result import Curve, Plane, Whole
from ibplane.analysis.running._scheme_steps import Finished, Fit, Outcomes, scheme_tasks
from ibplane.analysis.running._study import Study
from ibplane.analysis.running._tasks import Rows, Step, Task
from ibplane.estimators import DECODER_ROWS, entropy_of
from ibplane.schemes import BuiltIn, FoldData, Scheme

_FEW_CLASSES = 8  # with no more, the reference of a fold and the boundary are quick


@dataclass(frozen=True, eq=False)
class WholeOutcome:
    """What the decoder of the unquantised vectors found in one fold."""

    posteriors: Floats  # of the test rows
    validation_relevance: float
    flexible: bool  # a linear decoder was not enough
    shaped: bool  # a numeric label needed the decoder of any shape


def _flexible(whole: Sequence[WholeOutcome]) -> bool:
    return any(one.flexible for one in whole)


def _fold_data(fold: Fold, study: Study, *whole: WholeOutcome) -> tuple[FoldData, Sequence[WholeOutcome]]:
    return FoldData.of(study.data, fold, study.settings), whole


def _trace(describe: bool, study: Study, scheme: Scheme, prepared: Any) -> SchemeLosses:
    data, whole = prepared
    fit = Fit(scheme, data.fitting, data.fitting_target, describe=describe)
    spare = scheme.spare_sizes if isinstance(scheme, BuiltIn) else ()
    reach = 1.1 * budget_of(study)  # with a margin, as folds differ
    numeric = fit.form(data.coded).numeric
    losses = measure(
        (fit.encode(data.coded, size) for size in (*fit.sizes, *spare)),
        data.rows,
        flexible=numeric and _flexible(whole),
        shaped=numeric and any(one.shaped for one in whole),
        enough=lambda found: len(fit.stored_bits) >= len(fit.sizes) and found.complexity > reach,
    )
    return SchemeLosses(**fit.facts(), **vars(losses))


def _reference(fold: Fold, study: Study, whole: list[WholeOutcome]) -> Rows:
    return Rows(
        built_in_posteriors(study.data, fold, study.settings.generator("reference"), _flexible(whole))
    )


def _whole(fold: Fold, study: Study, _: object) -> WholeOutcome:
    own = FoldData.of(study.data, fold, study.settings)
    decoder, n_fit = own.whole(), own.rows.n_fit
    known = n_fit + own.rows.n_validation
    validation, test = own.rows.target.take(np.s_[n_fit:known]), np.arange(known, len(own.coded))
    relevance = entropy_of(np.bincount(validation.labels)) - validation.loss(decoder.on_validation).mean()
    posteriors = decoder.probabilities(whole_vectors(own.coded.take(test)))
    return WholeOutcome(posteriors, float(relevance), decoder.flexible, decoder.shaped)


def _scored_whole(scorer: Scorer, folds: list[WholeOutcome]) -> Whole:
    scores = scorer.whole(np.vstack([fold.posteriors for fold in folds]))
    return replace(scores, validation_relevance=float(np.mean([fold.validation_relevance for fold in folds])))


def _scorer(folds: list[Fold], study: Study) -> Scorer:
    return Scorer(study.drawn, folds, study.settings.generator("bootstrap"))


def _posteriors(folds: list[Fold], study: Study, built_in: list[Rows]) -> Floats:
    """The reference's, for the test rows of all folds."""
    if study.reference is None:
        return np.vstack([fold.values for fold in built_in])
    return np.vstack([given_posteriors(study.reference, study.data.target, fold) for fold in folds])


def _boundary(folds: list[Fold], study: Study, built_in: list[Rows]) -> Curve:
    return _scorer(folds, study).boundary(_posteriors(folds, study, built_in))


@dataclass(frozen=True, eq=False)
class FoldOutcomes:
    """What the tasks found. Each list has an entry for each fold."""

    schemes: dict[str, list[SchemeLosses]]
    built_in: list[Rows]  # the built-in reference's posteriors of the test rows
    whole: list[WholeOutcome]  # empty where there are no vectors
    columns: list[ColumnLosses]  # of a table, in its first folds
    boundary: Curve


class HeldOutRun:
    """Each scheme, and the reference model, is fitted once for each fold."""

    def __init__(self, study: Study, folds: list[Fold] | None = None) -> None:
        self.folds, self.method = (
            make_folds(study.drawn, study.settings.folds, study.settings.generator("folds"))
            if folds is None
            else (folds, {})
        )

        has_vectors = "vectors" in available_kinds(study.data.samples, embeds=False)
        self.whole: list[Step] = []
        self.built_in: list[Step] = []
        self.steps: dict[str, list[Step]] = {scheme.name: [] for scheme in study.schemes}
        of_reference, of_schemes = [], []
        for index, fold in enumerate(self.folds):
            # The whole vectors come first, since they show which decoders the rest of the fold needs.
            whole = []
            if has_vectors:
                whole.append(Step(partial(_whole, fold), study.key("whole", index), WholeOutcome))
            self.whole += whole
            self.built_in.append(Step(partial(_reference, fold), study.key("reference", index)))
            of_reference.append(Task(self.built_in[-1:], needs=whole))
            trace = partial(_trace, index == 0)
            tasks, steps = scheme_tasks(
                study, f"fold {index}", partial(_fold_data, fold), trace, SchemeLosses
            )
            of_schemes += [replace(task, needs=whole) for task in tasks]
            for name, own in steps.items():
                self.steps[name].append(own)
        self.boundary = Step(partial(_boundary, self.folds))
        of_reference.append(Task([self.boundary], needs=self.built_in))
        # Short tasks come last, to fill the time until the longest ends.
        short = len(self.folds) > 1 and len(study.data.classes) <= _FEW_CLASSES
        self.columns = column_steps(self.folds, study)
        self.tasks = [Task([step]) for step in (*self.whole, *self.columns)]
        self.tasks += of_schemes + of_reference if short else of_reference + of_schemes

    def last_step(self, outcomes: Outcomes, names: Sequence[str]) -> Step:
        found = FoldOutcomes(
            schemes={name: [outcomes[step] for step in self.steps[name]] for name in names},
            built_in=[outcomes[step] for step in self.built_in],
            whole=[outcomes[step] for step in self.whole],
            columns=[outcomes[step] for step in self.columns],
            boundary=outcomes[self.boundary],
        )
        return Step(partial(_finish, self.folds, self.method, found))


def _finish(
    folds: list[Fold], method: dict[str, Any], found: FoldOutcomes, study: Study, _: object
) -> Finished:
    settings, scorer, built_in, traced = study.settings, _scorer(folds, study), found.built_in, found.schemes
    method = {
        **method,
        "folds": len(folds),
        "fit_documents": len(folds[0].fit),
        "validation_documents": len(folds[0].validation),
        "bootstrap_replicates": REPLICATES,
        "bootstrap_units": scorer.bootstrap.units,
        "decoder_fit_documents": min(len(folds[0].fit), DECODER_ROWS[0]),
        "reference_fit_documents": min(
            len(folds[0].fit), reference_rows(study.data.samples, _flexible(found.whole[:1]))[0]
        ),
    }
    posteriors = _posteriors(folds, study, built_in)
    source, name = "built-in", reference_name(study.data.samples, settings.embed)
    if study.reference is not None:
        method["built_in_relevance"] = scorer.whole(np.vstack([fold.values for fold in built_in])).relevance
        source, name = "user", "your own"
    against = ScoredReference(scorer, posteriors, found.boundary, source, name)
    measured = {
        one.name: SchemePoints(one, traced[one.name], against) for one in study.schemes if one.name in traced
    }
    budget = budget_of(study)
    paths, shares = {}, {}
    for name, one in measured.items():
        paths[name], shares[name] = one.scored(budget)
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
        whole=_scored_whole(scorer, found.whole) if found.whole else None,
        columns=scored_columns(found.columns, folds, study),
        leaders=leaders(ranked, budget) if ranked and against.reference.informative else [],
    )
    plane = replace(
        plane, recommendations=recommend(plane, settings.max_bits, settings.max_bytes, settings.keep)
    )
    above = [name for name, one in measured.items() if one.clearly_above()]
    warnings = [*column_warnings(plane, study), *held_out_warnings(plane, study, folds, above)]
    return Finished(plane, warnings, scorer.documents(posteriors), [*dealing_notes(study.drawn)])
