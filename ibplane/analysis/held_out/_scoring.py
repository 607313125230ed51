"""From the losses of held-out rows to estimates, with their intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ibplane._references import matched_to
from ibplane._samples import Fold, Labelled, Target, beats_majority, class_recalls
from ibplane._types import Floats
from ibplane.analysis.held_out._bootstrap import Bootstrap, attained_shares, interval
from ibplane.analysis.results._ipar import ROUND_OFF, defined, envelope_of, ipar, rise_above
from ibplane.analysis.results._recommend import NOTICEABLE_SHARE, SUFFICIENT_SHARE
from ibplane.analysis.results._result import Curve, Documents, Reference, Trajectory, Whole, curve_of
from ibplane.analysis.running._study import Study
from ibplane.analysis.running._traces import Trace, described, listed, shared_points
from ibplane.boundary import ib_boundary
from ibplane.estimators import entropy_of

# Each row also helps to choose the other folds' schemes, which ties their errors together. The bootstrap
# cannot see that; on generated corpora, errors were this many times what it gave. `benchmarks.coverage`
# checks the factor on other data: texts and vectors, in 2, 5 and 10 folds.
_CROSS_FIT_SPREAD = 1.12
# Of the reference's relevance. The boundary rests on calibrated probabilities, and is no surer than this.
_BOUNDARY_ERROR = 0.03


class Scorer:
    """Means over the test rows of all folds, each of which weighs the same."""

    def __init__(self, data: Labelled, folds: Sequence[Fold], rng: np.random.Generator) -> None:
        self.data, self.rows = data, np.concatenate([fold.test for fold in folds])
        self.target, self.units = data.target.take(self.rows), data.independent(self.rows)
        self.shares = np.bincount(self.target.labels) / len(self.rows)
        self.label_entropy = entropy_of(self.shares)
        self.surprise = -np.log2(self.shares[self.target.labels])  # its mean is H(Y)
        self._rng, self._lengths = rng, [len(fold.test) for fold in folds]
        self._by_fold = [
            data.target.fitted_on(np.concatenate([one.fit, one.validation])).take(one.test) for one in folds
        ]
        # A class that a fold never fitted on keeps its share of the probability, which the other rows lose.
        unseen = [~np.isin(np.arange(len(self.shares)), data.labels[fold.fit]) for fold in folds]
        self.taught = np.concatenate(
            [~own[data.labels[fold.test]] for own, fold in zip(unseen, folds, strict=True)]
        )
        left = [max(1 - self.shares[own].sum(), 1e-12) for own in unseen]
        self.unseen_cost = np.repeat(-np.log2(left), self._lengths)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.units, self._rng)

    def mean(self, values: Floats) -> Floats:
        return np.mean(values, axis=0, dtype=np.float64)

    def replicates(self, values: Floats) -> Floats:
        """A scheme's means in each draw of the bootstrap."""
        draws, mean = self.bootstrap.means(values), self.mean(values)
        return draws if len(self._lengths) == 1 else mean + _CROSS_FIT_SPREAD * (draws - mean)

    def gains(self, loss: Floats) -> Floats:
        """log2 p(y|t) - log2 p(y) of each row, for one column of losses or several."""
        return ((self.surprise - self.unseen_cost - loss.T) * self.taught).T

    def _folds_of(self, posteriors: Floats) -> Iterator[tuple[Target, Floats]]:
        return zip(self._by_fold, np.split(posteriors, np.cumsum(self._lengths)[:-1]), strict=True)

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


def study_scorer(study: Study, folds: Sequence[Fold]) -> Scorer:
    return Scorer(study.drawn, folds, study.settings.generator("bootstrap"))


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

    def scored(self, traces: Sequence[Trace], budget: float) -> tuple[Trajectory, Floats, bool]:
        """A scheme's trajectory over all folds, and the share that it attains in each replicate.

        The third part says whether a point lies above the boundary by more than the noise of the two.
        """
        scorer, boundary, folds, facts = self.scorer, self.boundary, shared_points(traces), described(traces)

        def stacked(name: str) -> Floats:
            return np.vstack([np.column_stack(listed(points, name)) for points in folds])

        length, correct = stacked("code_length"), stacked("correct")
        gain = scorer.gains(stacked("label_loss"))
        stored = facts["stored_bits"] or np.inf  # No complexity may exceed what a code takes on disk.
        complexity, relevance = np.minimum(scorer.mean(length), stored), scorer.mean(gain)
        lengths, gains = scorer.replicates(length).clip(0, stored), scorer.replicates(gain)
        validated = [stacked(name).mean(axis=0) for name in ("validation_complexity", "validation_relevance")]
        # The best of noisy points flatters them, so only corners on the validation rows can be corners.
        chosen = np.array(envelope_of(*validated), np.int64)
        path = Trajectory(
            **facts,
            complexity=complexity,
            relevance=relevance,
            **scorer.target.quality(scorer.mean(correct)),
            **scorer.by_class(correct),
            complexity_low=interval(lengths)[0],
            complexity_high=interval(lengths)[1],
            relevance_low=np.minimum(interval(gains)[0], self.highest_low),
            relevance_high=interval(gains)[1],
            validation_complexity=validated[0],
            validation_relevance=validated[1],
            envelope=chosen[envelope_of(complexity[chosen], relevance[chosen])].tolist(),
            above_boundary=rise_above(boundary, complexity, relevance),
            ipar=None,
            attained=None,
        )
        shares = attained_shares(boundary, self.heights, lengths[:, chosen], gains[:, chosen], budget)
        ratio = ipar(boundary, path, "exact", budget=budget)
        if self.reference.informative and not path.undecoded and defined(ratio) is not None:
            low, high = (
                1 / share - 1 if share > ROUND_OFF else None for share in interval(shares)[::-1].tolist()
            )
            path = replace(
                path,
                ipar=float(ratio),
                attained=ratio.attained,
                ipar_interval=(low, high),
                sufficient_size=path.sizes[np.argmax(relevance >= SUFFICIENT_SHARE * relevance.max())],
            )
        excess = gains - np.outer(
            self.heights, np.interp(complexity, boundary.complexity, boundary.relevance)
        )
        # Fitted on other rows, the reference would move by about its standard error, which pairing hides.
        noise = max(_BOUNDARY_ERROR, self.heights.std()) * self.reference.relevance
        return path, shares, interval(excess)[0].max() > noise
