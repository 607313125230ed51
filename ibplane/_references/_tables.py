"""The reference of a table, which leaves all to the models of its vectors view."""

import numpy as np

from ibplane._references._protocol import Learner, Views
from ibplane._references._vectors import VectorModels
from ibplane._samples import Table, Target
from ibplane._types import Floats


class TableModels:
    name = "the columns' normal scores"

    def views(self, table: Table) -> Views:
        return {}

    def learners(
        self, views: Views, target: Target, rng: np.random.Generator, flexible: bool
    ) -> list[Learner]:
        return []

    def space(self, table: Table, rng: np.random.Generator) -> Floats:
        return VectorModels().space(table.scores(table), rng)
