"""The reference model of a table, and its space."""

import numpy as np

from ibplane._learning import TableLearner, TableModel
from ibplane._references._protocol import Learner, Model, Views
from ibplane._references._vectors import VectorModels
from ibplane._samples import DataTable, Target
from ibplane._types import Floats


class TableModels:
    """One model, which is itself a blend. The space of the KDE is that of the table's vectors."""

    name = "boosted trees and a linear model"

    def views(self, table: DataTable) -> Views:
        return {"table": table}

    def learners(
        self, views: Views, target: Target, rng: np.random.Generator, flexible: bool
    ) -> list[Learner]:
        tuned: tuple[TableLearner, TableModel] | None = None

        def learn(rows: int) -> Model:
            nonlocal tuned
            if tuned is None:
                learner = TableLearner(views["table"], target, rows)
                tuned = learner, learner.fit()
            learner, model = tuned
            probabilities = model.probabilities if rows == learner.n_fit else learner.on_all_rows(model)
            return lambda other: np.log(probabilities(other["table"]))

        return [learn]

    def space(self, table: DataTable, rng: np.random.Generator) -> Floats:
        return VectorModels().space(table.scores(table), rng)
