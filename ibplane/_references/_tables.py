"""The reference of a table, which leaves all to the models of its vectors view."""

import numpy as np

from ibplane._references._protocol import Learner, Views
from ibplane._references._vectors import VectorModels
from ibplane._samples import Table
from ibplane._types import Floats, Longs


class TableModels:
    name = "the columns' normal scores"

    def views(self, table: Table) -> Views:
        return {}

    def learners(
        self, views: Views, labels: Longs, n_classes: int, rng: np.random.Generator
    ) -> list[Learner]:
        return []

    def space(self, table: Table, rng: np.random.Generator) -> Floats:
        return VectorModels().space(table.scores(table), rng)
