"""The label's loss on test rows, given each column of a table alone, and given all the others."""

from collections.abc import Collection
from itertools import chain
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from ibplane._learning import TableLearner, TableModel, Trees, smoothed_prior
from ibplane._samples import DataTable, Fold, Target
from ibplane._types import Floats

MOST_REFITS = 32  # so the time is bounded, however many columns there are
_RATE = 0.3  # of boosting; three times the reference's, for a third of its trees
_REPEATED_SHARE = 0.97  # of the fitting rows, in a fit that shows how much is owed to chance


class ColumnLosses(TypedDict):
    """In bits, with a row for each test row. The matrices have a column for each of the table's."""

    alone: Floats  # -log2 p(y|column)
    lost: Floats  # how much the loss rises without the column
    credit_alone: Floats  # as `Target.credit` gives it
    credit_lost: Floats
    refitted: NDArray[np.bool_]  # if not, it was left out with others, and has an equal share of their `lost`
    fit_variance: float  # of one model's mean loss, over fits to nearly the same rows


def _likeliest(learner: TableLearner, model: TableModel) -> list[int]:
    """The most promising columns: those of telling pairs, then in turn by their use in trees and alone."""
    width = learner.table.dimensions
    used, sources = np.zeros(width), model.features(learner.table.take(np.s_[:1])).sources
    for trees in (member for member in model.members if isinstance(member, Trees)):
        for links, leaves in zip(trees.links, trees.leaves, strict=True):
            # A tree's first splits gain most, and so do trees with large leaves.
            for order, (feature, left, right) in enumerate(links.tolist(), 1):
                if left != right and feature < len(sources):
                    used[sources[feature]] += leaves.var() / order
    alone = np.array([learner.counts(index).gain for index in range(width)])
    turns = zip(*(np.lexsort((-alone, -own)).tolist() for own in (used, alone)), strict=True)
    ranked = chain(*(pair.columns for pair in model.features.pairs), *turns)
    return list(dict.fromkeys(ranked))[:MOST_REFITS]


def column_losses(
    table: DataTable, target: Target, fold: Fold, repeats: int, rng: np.random.Generator
) -> ColumnLosses:
    """Each model is fitted on the fold's fitting rows, and tuned on its validation rows.

    The model of all columns is fitted so many further times, to see how much fits differ by chance.
    """
    target = target.fitted_on(np.append(fold.fit, fold.validation))
    tested, truth = table.take(fold.test), target.take(fold.test)

    def learner_of(fit: NDArray[np.int64]) -> TableLearner:
        rows = np.append(fit, fold.validation)
        return TableLearner(table.take(rows), target.take(rows), len(fit), _RATE)

    def scored(posteriors: Floats) -> Floats:
        """Each test row's loss, and its credit."""
        return np.array([truth.loss(posteriors), truth.credit(posteriors)])

    learner, columns = learner_of(fold.fit), list(range(table.dimensions))
    model = learner.without_minor_mixture(learner.fit())

    def refit(kept: Collection[int]) -> Floats:
        if not kept:
            return scored(np.tile(smoothed_prior(learner.target.labels, target.n_classes), (len(truth), 1)))
        return scored(learner.fit(kept, shaped=model.shaped).probabilities(tested))

    bins = model.features(tested).bins
    alone = np.stack([scored(np.exp(learner.counts(at).logits(bins))) for at in columns], -1)
    whole = with_kept = scored(model.probabilities(tested))
    kept, rises = columns, np.zeros_like(alone)
    if len(columns) > MOST_REFITS:
        kept = _likeliest(learner, model)
        with_kept = refit(kept)
        rises[:] = (with_kept - whole)[..., None] / (len(columns) - len(kept))
    for column in kept:
        rises[..., column] = refit(set(kept) - {column}) - with_kept

    losses = [whole[0].mean()]
    for _ in range(repeats):
        fewer = np.sort(rng.permutation(fold.fit)[: round(_REPEATED_SHARE * len(fold.fit))])
        losses.append(truth.loss(learner_of(fewer).fit(shaped=model.shaped).probabilities(tested)).mean())
    return ColumnLosses(
        alone=alone[0],
        lost=rises[0],
        credit_alone=alone[1],
        credit_lost=-rises[1],
        refitted=np.isin(columns, kept),
        fit_variance=float(np.var(losses, ddof=1)),
    )
