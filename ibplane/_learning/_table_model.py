"""The model of a table's label, which the reference, the refits without a column and `posterior` share."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from ibplane._learning._calibration import Calibration, Pooled, blend, smoothed_prior
from ibplane._learning._probe import Probe, fit_probe
from ibplane._learning._shape import Shape, fit_shape
from ibplane._learning._spread import Spread
from ibplane._learning._table_column import OneColumn, association
from ibplane._learning._table_features import Features, TableFeatures
from ibplane._learning._trees import Trees, boost
from ibplane._samples import DataTable, Target
from ibplane._types import Floats

_RATE = 0.1  # of boosting; scikit-learn's default
_TRIED_COLUMNS = 3  # of the strongest association, from which the validation rows choose one
_MINOR_SHARE = 0.05  # of a model's relevance, which is about the noise of fitting on a few thousand rows
_BLOCK_ROWS = 20_000

Member = Probe | Trees | Shape | OneColumn


def _logits(member: Member, features: Features) -> Floats:
    if isinstance(member, OneColumn):
        return member.log_posteriors[features.bins[member.column]]
    return member.logits(features.linear if isinstance(member, Probe) else features.for_trees)


@dataclass(frozen=True, eq=False)
class TableModel:
    """A blend of a linear model, boosted trees, a mixture for a numeric label, and one column's counts.

    Only those that help are kept. The counts see to it that the blend knows what its best column does.
    """

    features: TableFeatures
    members: list[Member]
    calibration: Calibration | Spread | Pooled

    @property
    def shaped(self) -> bool:
        return any(isinstance(member, Shape) for member in self.members)

    def probabilities(self, table: DataTable) -> Floats:
        blocks = []
        for first in range(0, len(table), _BLOCK_ROWS):
            features = self.features(table.take(np.s_[first : first + _BLOCK_ROWS]))
            blocks.append(self.calibration.probabilities([_logits(one, features) for one in self.members]))
        return np.vstack(blocks)


class TableLearner:
    """Fits models on the first `n_fit` rows of a table. The other rows tune and blend them."""

    def __init__(self, table: DataTable, target: Target, n_fit: int, rate: float = _RATE) -> None:
        self.table, self.target, self.n_fit, self.rate = table, target, n_fit, rate
        self._fitting = target.take(np.s_[:n_fit])
        self.features = TableFeatures.fit(table.take(np.s_[:n_fit]), self._fitting)
        self._of_all = self.features(table, self._fitting)
        strengths = [
            association(maker.binning, self._of_all.bins[index][:n_fit], self._fitting)
            for index, maker in enumerate(self.features.columns)
        ]
        self._strongest = np.argsort(np.negative(strengths), kind="stable").tolist()
        self._one_columns: dict[int, OneColumn] = {}
        self._ridge: float | None = None  # the first fit chooses it for all

    def one_column(self, index: int) -> OneColumn:
        if index not in self._one_columns:
            binning, bins = self.features.columns[index].binning, self._of_all.bins[index]
            self._one_columns[index] = OneColumn.fit(index, binning, bins, self.target, self.n_fit)
        return self._one_columns[index]

    def fit(self, columns: Collection[int] | None = None, *, shaped: bool = True) -> TableModel:
        """On these columns, or on all. Without `shaped`, no mixture is tried."""
        target, n_fit = self.target, self.n_fit
        make = self.features if columns is None else self.features.of_columns(columns)
        features = self._of_all if columns is None else make(self.table, self._fitting)
        probe = fit_probe(features.linear, target, n_fit, self._ridge)
        self._ridge = probe.ridge
        members: list[Member] = [probe, boost(features.for_trees, target, n_fit, rate=self.rate)]
        if shaped and (shape := fit_shape(features.for_trees, target, n_fit)):
            members.append(shape)
        tried = [index for index in self._strongest if index in features.bins][:_TRIED_COLUMNS]
        best = max(map(self.one_column, tried), key=lambda one: one.gain)
        if best.gain > 0:
            members.append(best)
        return self._blended(make, features, members)

    def _blended(self, make: TableFeatures, features: Features, members: list[Member]) -> TableModel:
        labels, validation = self.target.labels, features.take(np.s_[self.n_fit :])
        prior = smoothed_prior(labels, self.target.n_classes)
        logits = [_logits(member, validation) for member in members]
        kept, calibration = blend(logits, labels[self.n_fit :], prior, hedge=1 / len(labels))
        return TableModel(make, [members[place] for place in kept], calibration)

    def without_minor_mixture(self, model: TableModel) -> TableModel:
        """A model of all columns, less its mixture if that adds too little to repay its time in refits."""
        others = [member for member in model.members if not isinstance(member, Shape)]
        if not model.shaped or not others:
            return model
        plain, rows = self._blended(self.features, self._of_all, others), np.s_[self.n_fit :]
        table, target = self.table.take(rows), self.target.take(rows)
        blind = -np.log2(smoothed_prior(self.target.labels, target.n_classes))[target.labels]
        with_it, without = ((blind - target.loss(one.probabilities(table))).sum() for one in (model, plain))
        return plain if without > (1 - _MINOR_SHARE) * with_it else model

    def on_all_rows(self, model: TableModel) -> Callable[[DataTable], Floats]:
        """Its probabilities, once its linear model and its trees have learnt from the validation rows too."""
        target, n_rows = self.target, len(self.target)
        make = TableFeatures.fit(self.table, target)
        features, again = make(self.table, target), dict[Member, Member]()
        for member in model.members:
            if isinstance(member, Probe):
                again[member] = fit_probe(features.linear, target, n_rows, member.ridge)
            elif isinstance(member, Trees):
                again[member] = boost(
                    features.for_trees, target, n_rows, rate=self.rate, count=len(member.links)
                )

        def probabilities(table: DataTable) -> Floats:
            new, old = make(table), model.features(table)
            logits = [
                _logits(again[one], new) if one in again else _logits(one, old) for one in model.members
            ]
            return model.calibration.probabilities(logits)

        return probabilities
