"""The model of a table's label, which the reference, the refits without a column and `posterior` share."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ibplane._learning._calibration import Calibration, Pooled, blend, smoothed_prior
from ibplane._learning._probe import Probe, fit_probe
from ibplane._learning._shape import Shape, boost_unrepeated, fit_shape
from ibplane._learning._spread import Spread
from ibplane._learning._table_counts import Counts, association
from ibplane._learning._table_features import Features, TableFeatures
from ibplane._learning._trees import Trees, boost
from ibplane._samples import DataTable, Target
from ibplane._slices import slices
from ibplane._types import Floats

_RATE = 0.1  # of boosting; scikit-learn's default
_TRIED_COLUMNS = 3  # of the strongest association, from which the validation rows choose one
_LEAST_EXTRA = 1.0  # nats on all validation rows that counts must gain to be tried in the blend
_MOST_ENTRIES = 2**18  # of a table of counts of several columns
_MINOR_SHARE = 0.05  # of a model's relevance, which is about the noise of fitting on a few thousand rows
_BLOCK_ROWS = 20_000

Member = Probe | Trees | Shape | Counts


def _logits(member: Member, features: Features) -> Floats:
    if isinstance(member, Counts):
        return member.logits(features.bins)
    if isinstance(member, Shape):
        return member.logits(features.for_mixture)
    return member.logits(features.linear if isinstance(member, Probe) else features.for_trees)


@dataclass(frozen=True, eq=False)
class TableModel:
    """A blend of a linear model, boosted trees, a mixture for a numeric label, and tables of counts.

    Only those that help are kept. The counts see to it that the blend knows what its best column does, and
    what each combination of a survey's few answers does.
    """

    features: TableFeatures
    members: list[Member]
    calibration: Calibration | Spread | Pooled

    @property
    def shaped(self) -> bool:
        return any(isinstance(member, Shape) for member in self.members)

    def probabilities(self, table: DataTable) -> Floats:
        blocks = []
        for rows in slices(len(table), _BLOCK_ROWS):
            features = self.features(table.take(rows))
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
        self._counts: dict[tuple[int, ...], Counts] = {}
        self._ridge: float | None = None  # the first fit chooses it for all

    def counts(self, *columns: int) -> Counts:
        if columns not in self._counts:
            binnings = {index: self.features.columns[index].binning for index in columns}
            self._counts[columns] = Counts.fit(binnings, self._of_all.bins, self.target, self.n_fit)
        return self._counts[columns]

    def _countable(self, columns: list[int]) -> list[int]:
        """The first of these columns whose bins together make fewer cells than there are rows."""
        chosen, n_cells, n_entries = [], 1, self.target.n_classes
        for index in columns:
            binning = self.features.columns[index].binning
            n_filled = len(np.unique(self._of_all.bins[index]))
            if n_cells * n_filled <= self.n_fit and n_entries * binning.size <= _MOST_ENTRIES:
                chosen.append(index)
                n_cells, n_entries = n_cells * n_filled, n_entries * binning.size
        return chosen

    def fit(self, columns: Collection[int] | None = None, *, shaped: bool = True) -> TableModel:
        """On these columns, or on all. Without `shaped`, no mixture is tried."""
        target, n_fit = self.target, self.n_fit
        make = self.features if columns is None else self.features.of_columns(columns)
        features = self._of_all if columns is None else make(self.table, self._fitting)
        self._probe = fit_probe(features.linear, target, n_fit, self._ridge)
        self._trees, self._ridge = boost(features.for_trees, target, n_fit, rate=self.rate), self._probe.ridge
        strongest = [index for index in self._strongest if index in make.used]
        together = self._countable(strongest)
        singly = [self.counts(index) for index in strongest[:_TRIED_COLUMNS]]
        jointly = [self.counts(*together[:end]) for end in range(2, len(together) + 1)]
        counts = [max(tried, key=lambda one: one.gain) for tried in (singly, jointly) if tried]
        members = [
            self._probe,
            self._trees,
            boost_unrepeated(features.for_trees, target, n_fit, rate=self.rate),
            fit_shape(features.for_mixture, target, n_fit) if shaped else None,
            *(one for one in counts if one.gain > _LEAST_EXTRA),
        ]
        if len(together) == len(strongest):  # The counts miss nothing, so the blend should favour them.
            members.reverse()
        return self._blended(make, features, [member for member in members if member])

    def _blended(self, make: TableFeatures, features: Features, members: Sequence[Member]) -> TableModel:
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
        """The latest model's probabilities, once its linear model and trees have learnt from all rows."""
        target, n_rows = self.target, len(self.target)
        make = TableFeatures.fit(self.table, target)
        features, again = make(self.table, target), dict[Member, Member]()
        if self._probe in model.members:
            again[self._probe] = fit_probe(features.linear, target, n_rows, self._ridge)
        if self._trees in model.members:
            count = len(self._trees.links)
            again[self._trees] = boost(features.for_trees, target, n_rows, rate=self.rate, count=count)

        def probabilities(table: DataTable) -> Floats:
            new, old = make(table), model.features(table)
            logits = [
                _logits(again[one], new) if one in again else _logits(one, old) for one in model.members
            ]
            return model.calibration.probabilities(logits)

        return probabilities
