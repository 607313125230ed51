"""From the losses of held-out rows to estimates, with their intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ibplane._references import matched_to
from ibplane._samples import Fold, Labelled, Target, beats_majority, class_recalls
from ibplane._types import Floats
from ibplane.analysis.held_out._bootstrap import Bootstrap, attained_shares, interval
from ibplane.analysis.held_out._measuring import Losses
from ibplane.analysis.results._ipar import ROUND_OFF, defined, envelope_of, ipar, rise_above
from ibplane.analysis.results._recommend import NOTICEABLE_SHARE, SUFFICIENT_SHARE
from ibplane.analysis.results._result import Curve, Documents, Reference, Trajectory, Whole, curve_of
from ibplane.analysis.running._scheme_steps import Trace, described, shared_sizes
from ibplane.boundary import ib_boundary
from ibplane.estimators import entropy_of
from ibplane.schemes import Scheme

# Each row also helps to choose the other folds' schemes, which ties their errors together. The bootstrap
# cannot see that; on generated corpora, errors were this many times what it gave. `benchmarks.coverage`
# checks the factor on other data: texts and vectors, in 2, 5 and 10 folds.
_CROSS_FIT_SPREAD = 1.12
# Of the reference's relevance. The boundary rests on calibrated probabilities, and is no surer than this.
_BOUNDARY_ERROR = 0.03


@dataclass(frozen=True, kw_only=True, eq=False)
class SchemeLosses(Trace, Losses):
    """One fold's, with a column for each size."""


class Scorer:
    """Means over the test rows of all folds, each of which weighs the same."""

    def __init__(self, data: Labelled, folds: Sequence[Fold], rng: np.random.Generator) -> None:
        self.data, self.rows = data, np.concatenate([fold.test for fold in folds])
        self.target, self.units = data.target.take(self.rows), data.independent(self.rows)
        self.shares = np.bincount(self.target.labels) / len(self.rows)
        self.label_entropy = entropy_of(self.shares)
        self.surprise = -np.log2(self.shares[self.target.labels])  # its mean is H(Y)
        self._rng, self._ends = rng, np.cumsum([len(fold.test) for fold in folds])[:-1]
        self._by_fold = [
            data.target.fitted_on(np.concatenate([one.fit, one.validation])).take(one.test) for one in folds
        ]
        # A class that a fold never fitted on keeps its share of the probability, which the other rows lose.
        unseen = [~np.isin(np.arange(len(self.shares)), data.labels[fold.fit]) for fold in folds]
        self.taught = np.concatenate(
            [~own[data.labels[fold.test]] for own, fold in zip(unseen, folds, strict=True)]
        )
        left = [max(1 - self.shares[own].sum(), 1e-12) for own in unseen]
        self.unseen_cost = np.repeat(-np.log2(left), [len(fold.test) for fold in folds])

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.units, self._rng)

    def mean(self, values: Floats) -> Floats:
        return np.mean(values, axis=0, dtype=np.float64)

    def replicates(self, values: Floats, n_folds: int) -> Floats:
        """A scheme's means in each draw of the bootstrap."""
        draws, mean = self.bootstrap.means(values), self.mean(values)
        return draws if n_folds == 1 else mean + _CROSS_FIT_SPREAD * (draws - mean)

    def gains(self, loss: Floats) -> Floats:
        """log2 p(y|t) - log2 p(y) of each row, for one column of losses or several."""
        return ((self.surprise - self.unseen_cost - loss.T) * self.taught).T

    def _folds_of(self, posteriors: Floats) -> Iterator[tuple[Target, Floats]]:
        return zip(self._by_fold, np.split(posteriors, self._ends), strict=True)

    def whole(self, posteriors: Floats) -> Whole:
        credit = np.concatenate([target.credit(own) for target, own in self._folds_of(posteriors)])
        relevance = float(self.mean(self.gains(self.target.loss(posteriors))))
        return Whole(relevance=relevance, **self.target.quality(float(self.mean(credit))))

    def by_class(self, correct: Floats) -> dict[str, Any]:
        """The fields of a `Trajectory` that show what accuracy hides, from a column for each size."""
        if self.target.ordered:
            return {}
        recalls = [class_recalls(column, self.target) for column in correct.T]
        return {
            "recalls": recalls if recalls[0] else None,
            "beats_majority": beats_majority(correct, self.target.labels, self.units),
        }

    def boundary(self, posteriors: Floats) -> Curve:
        """The curve of the posteriors, which ends at their held-out relevance."""
        if not (relevance := self.whole(posteriors).relevance) > 1e-6:
            return Curve(complexity=np.zeros(1), relevance=np.zeros(1), solver="native")
        return curve_of(ib_boundary(matched_to(posteriors, relevance)))

    def documents(self, posteriors: Floats) -> Documents:
        order = np.argsort(self.rows)
        predictions = np.concatenate([target.predict(own) for target, own in self._folds_of(posteriors)])
        return Documents(
            row=self.rows[order] + 1,
            label=self.target.spelt(self.target.given[order]),
            prediction=self.target.spelt(predictions[order]),
            information=self.gains(self.target.loss(posteriors))[order],
            text=self.data.samples.previews(self.rows[order]),
        )


class ScoredReference:
    """A reference's boundary, against which trajectories are scored."""

    def __init__(self, scorer: Scorer, posteriors: Floats, boundary: Curve, source: str, name: str) -> None:
        self.scorer, self.boundary, score = scorer, boundary, scorer.whole(posteriors)
        replicates = scorer.bootstrap.means(scorer.gains(scorer.target.loss(posteriors)))
        # Where the link may be a coincidence, no interval of a relevance may exclude 0.
        self.highest_low = 0.0 if scorer.data.may_drift_alike(scorer.rows, posteriors) else np.inf
        low, high = np.minimum(interval(replicates), [self.highest_low, np.inf]).tolist()
        self.reference = Reference(
            source=source,
            name=name,
            relevance=score.relevance,
            relevance_interval=(low, high),
            accuracy=score.accuracy,
            r2=score.r2,
            informative=min(low, score.relevance) > NOTICEABLE_SHARE * scorer.label_entropy,
        )
        # By how much the boundary is scaled in each draw.
        self.heights = np.maximum(replicates, 0) / max(score.relevance, 1e-12)


class SchemePoints:
    """One scheme's points over all folds, before the budget is known."""

    def __init__(self, scheme: Scheme, folds: Sequence[SchemeLosses], against: ScoredReference) -> None:
        self.against, scorer, sizes = against, against.scorer, shared_sizes(folds)

        def stacked(name: str) -> Floats:
            return np.vstack([getattr(fold, name)[..., np.isin(fold.sizes, sizes)] for fold in folds])

        length, correct = stacked("code_length"), stacked("correct")
        gain = scorer.gains(stacked("label_loss"))
        self.lengths, self.gains = (scorer.replicates(values, len(folds)) for values in (length, gain))
        facts = described(scheme, folds)
        stored = facts["stored_bits"] or np.inf  # No complexity may exceed what a code takes on disk.
        self.lengths = np.clip(self.lengths, 0, stored)
        complexity, relevance = np.minimum(scorer.mean(length), stored), scorer.mean(gain)
        validated = [stacked(name).mean(axis=0) for name in ("validation_complexity", "validation_relevance")]
        # The best of noisy points flatters them, so only corners on the validation rows can be corners.
        self.chosen = np.array(envelope_of(*validated), np.int64)
        self.points = Trajectory(
            **facts,
            complexity=complexity,
            relevance=relevance,
            **scorer.target.quality(scorer.mean(correct)),
            **scorer.by_class(correct),
            complexity_low=interval(self.lengths)[0],
            complexity_high=interval(self.lengths)[1],
            relevance_low=np.minimum(interval(self.gains)[0], against.highest_low),
            relevance_high=interval(self.gains)[1],
            validation_complexity=validated[0],
            validation_relevance=validated[1],
            envelope=self.chosen[envelope_of(complexity[self.chosen], relevance[self.chosen])].tolist(),
            above_boundary=rise_above(against.boundary, complexity, relevance),
            ipar=None,
            attained=None,
        )

    def clearly_above(self) -> bool:
        """Whether a point lies above the boundary by more than the noise of the two."""
        boundary, reference = self.against.boundary, self.against.reference
        below = np.interp(self.points.complexity, boundary.complexity, boundary.relevance)
        excess = self.gains - np.outer(self.against.heights, below)
        return bool(interval(excess)[0].max() > _BOUNDARY_ERROR * reference.relevance)

    def scored(self, budget: float) -> tuple[Trajectory, Floats]:
        """The trajectory with its IPAR, and the share attained in each replicate."""
        path, boundary = self.points, self.against.boundary
        draws = self.lengths[:, self.chosen], self.gains[:, self.chosen]
        shares = attained_shares(boundary, self.against.heights, *draws, budget)
        ratio = ipar(boundary, path, "exact", budget=budget)
        if not self.against.reference.informative or path.undecoded or defined(ratio) is None:
            return path, shares
        low, high = (
            1 / share - 1 if share > ROUND_OFF else None for share in interval(shares)[::-1].tolist()
        )
        enough = path.sizes[np.argmax(path.relevance >= SUFFICIENT_SHARE * path.relevance.max())]
        path = replace(path, ipar=float(ratio), attained=ratio.attained, ipar_interval=(low, high))
        return replace(path, sufficient_size=enough), shares
