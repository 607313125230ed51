"""The label's loss on test rows, given each column of a table alone, and given all the others."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ibplane._learning import TableFeatures, Trees, boost, calibrate, fit_probe, smoothed_prior
from ibplane._references._one_column import posteriors_by_bin
from ibplane._samples import DataTable, Fold, Target
from ibplane._types import Floats

MOST_REFITS = 32  # so the time is bounded, however many columns there are
_RATE = 0.3  # of boosting; three times the reference's, for a third of its trees


@dataclass(frozen=True, kw_only=True, eq=False)
class ColumnLosses:
    """In bits, with a row for each test row. The matrices have a column for each of the table's."""

    alone: Floats  # -log2 p(y|column)
    lost: Floats  # how much the loss rises without the column
    refitted: NDArray[np.bool_]  # if not, it was left out with others, and has an equal share of their `lost`
    lost_together: Floats  # without all of those


class _Refits:
    """The reference's two models, fitted on any of the columns."""

    def __init__(self, table: DataTable, target: Target, n_fit: int, n_known: int) -> None:
        self.make = TableFeatures(table.take(np.arange(n_fit)), target.take(np.s_[:n_fit]))
        self.linear, self.for_trees = self.make(table, fitted_first=True)
        self.known, self.test, self.n_fit = target.take(np.s_[:n_known]), target.take(np.s_[n_known:]), n_fit
        self.ridge: float | None = None  # the first fit chooses it for all

    def __call__(self, columns: Collection[int]) -> tuple[Floats, Trees | None]:
        """The loss of each test row, and the trees."""
        known, n_fit, n_known = self.known, self.n_fit, len(self.known)
        prior = smoothed_prior(known.labels, known.n_classes)
        if not columns:
            return self.test.loss(np.tile(prior, (len(self.test), 1))), None
        linear, for_trees = self.linear.of_columns(columns), self.for_trees.of_columns(columns)
        probe = fit_probe(linear[:n_known], known, n_fit, self.ridge)
        trees, self.ridge = boost(for_trees[:n_known], known, n_fit, rate=_RATE), probe.ridge
        logits = [probe.logits(linear[n_fit:]), trees.logits(for_trees[n_fit:])]
        validation, test = (
            [own[rows] for own in logits] for rows in np.s_[: n_known - n_fit, n_known - n_fit :]
        )
        calibration = calibrate(validation, known.labels[n_fit:], prior, hedge=1 / n_known)
        return self.test.loss(calibration.probabilities(test)), trees

    def likeliest(self, trees: Trees, alone: Floats) -> list[int]:
        """The most promising columns: those of telling pairs, then in turn by their use and `alone`."""
        used, sources = np.zeros(len(alone)), self.for_trees.sources
        for links, leaves in zip(trees.links, trees.leaves, strict=True):
            # A tree's first splits gain most, and so do trees with large leaves.
            for order, (feature, left, right) in enumerate(links.tolist(), 1):
                if left != right and feature < len(sources):
                    used[list(sources[feature])] += leaves.var() / order
        turns = zip(*(np.argsort(-own, kind="stable").tolist() for own in (used, alone)), strict=True)
        ranked = chain(*(pair.columns for pair in self.make.pairs), *turns)
        return list(dict.fromkeys(ranked))[:MOST_REFITS]


def column_losses(table: DataTable, target: Target, fold: Fold) -> ColumnLosses:
    """Each model is fitted on the fold's fitting rows, and tuned on its validation rows."""
    rows = np.concatenate([fold.fit, fold.validation, fold.test])
    table, target = table.take(rows), target.take(rows)
    n_fit, n_known = len(fold.fit), len(rows) - len(fold.test)
    refit, columns = _Refits(table, target, n_fit, n_known), list(range(table.dimensions))

    alone = np.empty((len(rows) - n_fit, len(columns)))
    for column, binning in enumerate(refit.make.columns):
        bins = binning(table.column(column))
        posteriors = posteriors_by_bin(binning, bins[:n_known], refit.known, n_fit)
        alone[:, column] = -np.log2(posteriors[bins[n_fit:], target.labels[n_fit:]])
    on_validation, alone = np.split(alone, [n_known - n_fit])

    (whole, trees), kept, lost = refit(columns), columns, np.zeros_like(alone)
    with_kept = whole
    if trees and len(columns) > MOST_REFITS:
        kept = refit.likeliest(trees, -on_validation.mean(axis=0))
        with_kept, _ = refit(kept)
        lost[:] = (with_kept - whole)[:, None] / (len(columns) - len(kept))
    for column in kept:
        lost[:, column] = refit(set(kept) - {column})[0] - with_kept
    return ColumnLosses(
        alone=alone, lost=lost, refitted=np.isin(columns, kept), lost_together=with_kept - whole
    )
