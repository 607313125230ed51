"""The held-out protocol: fit on some documents and measure on others."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ibplane.analysis import _reference
from ibplane.analysis._bootstrap import REPLICATES, Bootstrap, attained_shares, interval
from ibplane.analysis._folds import Fold, make_folds
from ibplane.analysis._ipar import ROUND_OFF, defined, ipar, polyline, rise_above
from ibplane.analysis._result import Curve, Plane, Rank, Reference, Trajectory, curve_of
from ibplane.analysis._scheme_steps import encode, fit_scheme, scheme_tasks, shared_sizes, step_key
from ibplane.analysis._study import Study
from ibplane.analysis._tasks import Arrays, Step, Task
from ibplane.boundary import ib_boundary
from ibplane.classifiers._texts import Texts
from ibplane.estimators._counting import entropy_of
from ibplane.estimators._held_out import estimate_held_out, loss_and_credit
from ibplane.schemes import Scheme
from ibplane.schemes._protocol import BuiltIn

Floats = NDArray[np.float64]

_RANKED_BITS = (4, 8, 32)
_SUFFICIENT_SHARE = 0.95
_NOTICEABLE_SHARE = 0.005  # of H(Y); a reference whose interval reaches below this has found nothing
_MEASURES = ("code_length", "label_loss", "correct")


@dataclass(frozen=True, eq=False)
class _FoldData:
    """A fold's rows in the order fit, validation, test."""

    fit_texts: Texts
    texts: Texts
    labels: NDArray[np.int64]
    n_validation: int


def _fold_data(study: Study, fold: Fold) -> _FoldData:
    rows = np.concatenate([fold.fit, fold.validation, fold.test])
    texts = study.texts_at(rows)
    return _FoldData(Texts(texts[: len(fold.fit)]), Texts(texts), study.labels[rows], len(fold.validation))


def _trace(budget: float, list_atoms: bool, scheme: Scheme, data: _FoldData) -> Arrays:
    n_fit = len(data.fit_texts)
    outcome = fit_scheme(scheme, data.fit_texts, data.labels[:n_fit], list_atoms=list_atoms)
    spare = scheme.spare_sizes if isinstance(scheme, BuiltIn) else ()
    sizes, estimates, length = [], [], 0.0
    for size in (*outcome["sizes"], *spare):
        if size in spare and length > 1.1 * budget:  # with a margin, as the folds' lengths differ
            break
        estimate, length = estimate_held_out(
            encode(scheme, data.texts, size), data.labels, n_fit, data.n_validation
        )
        sizes.append(size)
        estimates.append(estimate)
    measures = {name: np.column_stack([getattr(one, name) for one in estimates]) for name in _MEASURES}
    return {**outcome, **measures, "sizes": sizes}


class _Scorer:
    """Turns per-document losses into estimates and intervals, against one reference."""

    def __init__(self, study: Study, scored: NDArray[np.int64], posteriors: Floats) -> None:
        labels, self.budget = study.labels[scored], study.settings.budget
        counts = np.bincount(labels)
        self.label_entropy = entropy_of(counts)
        self.surprise = -np.log2(counts[labels] / len(labels))  # its mean is H(Y)
        self.bootstrap = Bootstrap(study.groups[scored], study.settings.generator("bootstrap"))
        loss, correct = loss_and_credit(posteriors, labels)
        relevance, replicates = (
            float((self.surprise - loss).mean()),
            self.bootstrap.means(self.surprise - loss),
        )
        low, high = interval(replicates).tolist()
        self.reference = Reference(
            source="built-in" if study.reference is None else "user",
            relevance=relevance,
            relevance_interval=(low, high),
            accuracy=float(correct.mean()),
            informative=min(low, relevance) > _NOTICEABLE_SHARE * self.label_entropy,
        )
        self.heights = np.maximum(replicates, 0) / max(relevance, 1e-12)
        self.boundary = Curve(complexity=np.zeros(1), relevance=np.zeros(1), solver="native")
        if relevance > 1e-6:
            self.boundary = curve_of(ib_boundary(_reference.matched_to(posteriors, relevance)))

    def trajectory(self, outcomes: list[Arrays]) -> tuple[Trajectory, Floats]:
        """The trajectory over all folds, and the share attained in each replicate."""
        sizes = shared_sizes(outcomes)
        length, loss, correct = (
            np.vstack([fold[name][:, np.isin(fold["sizes"], sizes)] for fold in outcomes])
            for name in _MEASURES
        )
        gain = self.surprise[:, None] - loss
        complexity, relevance = length.mean(axis=0), gain.mean(axis=0)
        lengths, gains = self.bootstrap.means(length), self.bootstrap.means(gain)
        shares = attained_shares(self.boundary, self.heights, lengths, gains, self.budget)
        ratio = ipar(self.boundary, (complexity, relevance), "exact", budget=self.budget)
        scored = self.reference.informative and defined(ratio) is not None
        low, high = (
            1 / share - 1 if share > ROUND_OFF else None for share in interval(shares)[::-1].tolist()
        )
        enough = sizes[np.argmax(relevance >= _SUFFICIENT_SHARE * relevance.max())]
        path = Trajectory(
            sizes=sizes,
            size_unit=str(outcomes[0]["size_unit"]),
            complexity=complexity,
            relevance=relevance,
            accuracy=correct.mean(axis=0),
            complexity_low=interval(lengths)[0],
            complexity_high=interval(lengths)[1],
            relevance_low=interval(gains)[0],
            relevance_high=interval(gains)[1],
            ipar=float(ratio) if scored else None,
            ipar_interval=(low, high) if scored else None,
            attained=ratio.attained if scored else None,
            sufficient_size=enough if scored else None,
            above_boundary=rise_above(self.boundary, complexity, relevance),
        )
        return path, shares


def _ranking(paths: dict[str, Trajectory], shares: dict[str, Floats], budget: float) -> list[Rank]:
    order = sorted(paths, key=lambda name: (-(paths[name].attained or 0), name))
    ranking = []
    for name, following in zip(order, [*order[1:], None], strict=True):
        path, lead = paths[name], None
        if following is not None and path.ipar is not None:
            lead = tuple(interval(shares[name] - shares[following]).tolist())
        line = polyline(path.complexity, path.relevance, from_origin=True)
        affordable = max(np.flatnonzero(path.complexity <= budget), default=0)
        ranking.append(
            Rank(
                scheme=name,
                relevance_at={str(bits): float(np.interp(bits, *line)) for bits in _RANKED_BITS},
                accuracy=float(np.asarray(path.accuracy)[affordable]),
                lead_interval=lead,
                tied_with_next=following is not None and (lead is None or lead[0] <= 0),
            )
        )
    return ranking


class HeldOutRun:
    """The tasks of the protocol on one corpus, and the plane that their outcomes make."""

    def __init__(self, study: Study, folds: list[Fold] | None = None) -> None:
        self.study = study
        self.folds, self.method = make_folds(study) if folds is None else (folds, {})
        self.tasks: list[Task] = []
        self.steps: dict[str, list[Step]] = {scheme.name: [] for scheme in study.schemes}
        self.common: list[Step] = []
        for index, fold in enumerate(self.folds):
            if study.reference is None:
                step = Step(
                    partial(_reference.built_in_posteriors, study), step_key(study, "reference", index)
                )
            else:
                step = Step(partial(_reference.user_posteriors, study.reference, study.labels))
            self.common.append(step)
            trace = partial(_trace, study.settings.budget, index == 0)
            tasks, steps = scheme_tasks(study, f"fold {index}", partial(_fold_data, study, fold), trace)
            self.tasks += [Task(partial(operator.getitem, self.folds, index), [step]), *tasks]
            for name, own in steps.items():
                self.steps[name].append(own)

    def plane(self, common: list[Arrays], traced: dict[str, list[Arrays]]) -> Plane:
        scored = np.concatenate([fold.test for fold in self.folds])
        scorer = _Scorer(self.study, scored, np.vstack([fold["posteriors"] for fold in common]))
        paths, shares = {}, {}
        for name, outcomes in traced.items():
            paths[name], shares[name] = scorer.trajectory(outcomes)
        first = self.folds[0]
        method = {
            **self.method,
            "folds": len(self.folds),
            "fit_documents": len(first.fit),
            "validation_documents": len(first.validation),
            "bootstrap_replicates": REPLICATES,
        }
        if self.study.reference is None:
            method["reference_fit_documents"] = min(len(first.fit), _reference.MAX_FIT_ROWS)
        return Plane(
            documents=len(scored),
            label_entropy=scorer.label_entropy,
            boundary=scorer.boundary,
            schemes=paths,
            budget=scorer.budget,
            method=method,
            reference=scorer.reference,
            ranking=_ranking(paths, shares, scorer.budget),
        )
