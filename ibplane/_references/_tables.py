"""The reference models of a table, and its space."""

from functools import cache

import numpy as np

from ibplane._learning import Features, TableFeatures, boost, fit_probe
from ibplane._references._protocol import Learner, Model, Views
from ibplane._references._vectors import VectorModels
from ibplane._samples import DataTable, Target
from ibplane._types import Floats

_RATE = 0.1  # of boosting; scikit-learn's default


class TableModels:
    """A linear model and boosted trees. The space of the KDE is that of the table's vectors."""

    name = "boosted trees and a linear model"

    def views(self, table: DataTable) -> Views:
        return {"table": table}

    def learners(
        self, views: Views, target: Target, rng: np.random.Generator, flexible: bool
    ) -> list[Learner]:
        table, ridge, count = views["table"], None, None

        @cache
        def fitted(rows: int) -> tuple[TableFeatures, Features, Features]:
            make = TableFeatures(table.take(np.arange(rows)), target.take(np.s_[:rows]))
            return make, *make(table, fitted_first=True)

        def linear(rows: int) -> Model:
            nonlocal ridge
            make, features, _ = fitted(rows)
            probe = fit_probe(features.values, target, rows, ridge)
            ridge = probe.ridge
            return lambda other: probe.logits(make(other["table"])[0].values)

        def boosted(rows: int) -> Model:
            nonlocal count
            make, _, features = fitted(rows)
            trees = boost(features.values, target, rows, rate=_RATE, count=count)
            count = len(trees.links)
            return lambda other: trees.logits(make(other["table"])[1].values)

        return [linear, boosted]

    def space(self, table: DataTable, rng: np.random.Generator) -> Floats:
        return VectorModels().space(table.scores(table), rng)
