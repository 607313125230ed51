"""What `posterior` quantises on a table: the probabilities of the reference's kind of model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ibplane._learning import TableLearner, TableModel
from ibplane._samples import DataTable, Labelled, Target, deal, numbered
from ibplane._types import Floats
from ibplane.schemes._posterior import FOLDS


@dataclass(frozen=True, eq=False)
class TableClassifier:
    """The mean of several models, each of which was fitted without one part of the rows."""

    models: list[TableModel]

    @classmethod
    def cross_fit(cls, table: DataTable, target: Target, rng: np.random.Generator) -> tuple[Self, Floats]:
        """The classifier, and each row's probabilities by the model that was not fitted on it.

        A row that keeps coming again, as in a survey, gets those of the classifier, as its later equals will.
        """
        identities, rows = numbered(table.keys()), np.arange(len(table))
        units = Labelled(table, target, identities).counting("shared").units
        recurs = np.bincount(identities)[identities] > np.bincount(units)[units]
        parts = deal(units, target.labels, FOLDS, rng)
        models, probabilities = [], np.empty((len(table), target.n_classes))
        for part in np.unique(parts):
            unseen = rows[parts == part]
            fit = rows[parts != part] if parts.any() else rows  # where all rows are one sample
            known = np.append(fit, unseen)
            models.append(TableLearner(table.take(known), target.take(known), len(fit)).fit())
            probabilities[unseen] = models[-1].probabilities(table.take(unseen))
        classifier = cls(models)
        if recurs.any():
            probabilities[recurs] = classifier.probabilities(table.take(rows[recurs]))
        return classifier, probabilities

    def probabilities(self, table: DataTable) -> Floats:
        return np.mean([model.probabilities(table) for model in self.models], axis=0)
