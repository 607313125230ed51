"""Fit a classifier on some rows, score it on the rest, and say why a poor score is poor."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from ibplane._samples import Fold, Labelled, Texts, beats_majority, hold_out, make_folds, rare_class_warnings
from ibplane._types import Floats, Longs
from ibplane.classifiers._genco import GenCoClassifier
from ibplane.classifiers._model_file import Model

# A score on a fifth of fewer groups or periods than this is largely luck, so each fifth is scored in turn.
_ENOUGH_UNITS, _FOLDS = 1000, 5


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """Over the classes that are true or predicted on held-out rows."""

    classes: list[str]
    confusion: Longs  # rows are true classes
    rates: Floats  # each class's precision, recall and F1
    accuracy: float
    majority: float  # the largest class's share
    warnings: list[str]


class Assessment:
    """Labelled texts, split for training and scoring by their own split or by the seed."""

    def __init__(self, data: Labelled, seed: int, repeats: str = "shared") -> None:
        if not isinstance(data.samples, Texts):
            raise ValueError(
                f"the data holds {data.samples.kind}, and these classifiers read texts; "
                "give a column of texts, or make a model with `ibplane fit`"
            )
        if data.target.ordered:
            raise ValueError(
                "the labels are read as a number, and these models predict classes; use `ibplane fit` to "
                "predict the number, or give --target classes"
            )
        self.texts, self.seed, self.names = data.samples, seed, np.array(data.classes, object)
        self.data = data = data.counting(repeats)
        rows, rng = np.arange(len(data)), np.random.default_rng(seed)
        self.training, self.held, self.split = hold_out(data, rng)
        if not len(self.held) and len(data.classes) > 1:
            what = "distinct texts" if data.groups is None else "groups"
            raise ValueError(f"too few {what} to hold any out; give at least two for each class")
        self.dependent = data.groups is not None or data.blocks(rows) is not None
        self.folds: list[Fold] = []
        units = data.independent(rows)
        if self.dependent and not self.split and _FOLDS <= len(np.unique(units)) < _ENOUGH_UNITS:
            self.folds = make_folds(data, _FOLDS, rng)[0]
            self.training, self.held = rows, np.concatenate([fold.test for fold in self.folds])

    def fit(self, model: Model, rows: Longs) -> Model:
        texts, labels = self.texts.take(rows), self.names[self.data.labels[rows]]
        if self.dependent and not isinstance(model, GenCoClassifier):
            return model.fit(texts, labels, groups=self.data.independent(rows))
        return model.fit(texts, labels)

    @property
    def origin(self) -> str:
        """Where the held-out rows come from."""
        if self.split:
            return f"the data's {self.split} rows"
        share = "a fifth at a time" if self.folds else f"{len(self.held) / len(self.data):.0%}"
        return f"{share} by seed {self.seed}"

    def _predictions(self, model: Model) -> NDArray[Any]:
        """Predict each held-out row by a model that was not fitted on it."""
        if not self.folds:
            return model.predict(self.texts.take(self.held))
        found = []
        for fold in self.folds:
            fitted = self.fit(clone(model), np.union1d(fold.fit, fold.validation))
            found.append(fitted.predict(self.texts.take(fold.test)))
        return np.concatenate(found)

    def _distinct_per_class(self) -> Longs:
        """The distinct training texts of each class."""
        data, n_classes = self.data, len(self.names)
        pairs = np.unique(data.identities[self.training] * n_classes + data.labels[self.training])
        return np.bincount(pairs % n_classes, minlength=n_classes)

    def warnings(self) -> Iterator[str]:
        """Warn of a given split whose parts differ, and of rare classes."""
        for shift in self.data.shifts(self.training, self.held) if self.split else ():
            yield f"in the given split, {shift}; scores may be low, so check the split"
        yield from rare_class_warnings(self.names.tolist(), self._distinct_per_class())

    def score(self, model: Model) -> Scores:
        truth = self.data.labels[self.held]
        predicted = np.searchsorted(self.names, self._predictions(model))
        shown = np.union1d(truth, predicted)
        confusion = confusion_matrix(truth, predicted, labels=shown)
        rates = precision_recall_fscore_support(truth, predicted, zero_division=0)[:3]
        accuracy, majority = np.mean(predicted == truth), np.bincount(truth).max() / len(truth)
        warnings = []
        if not beats_majority(predicted == truth, truth, self.data.independent(self.held)):
            warnings.append(
                f"the model scores {accuracy:.1%}, which is no better than the {majority:.1%} of always "
                f"predicting the largest class: {self._cause(model, truth, predicted)}"
            )
        return Scores(
            classes=self.names[shown].tolist(),
            confusion=confusion,
            rates=np.column_stack(rates),
            accuracy=accuracy,
            majority=majority,
            warnings=warnings,
        )

    def _cause(self, model: Model, truth: Longs, predicted: Longs) -> str:
        sizes = np.bincount(self.data.labels[self.training], minlength=len(self.names))
        favourite = np.bincount(predicted).argmax()
        if isinstance(model, GenCoClassifier) and sizes[predicted].mean() < sizes[truth].mean() / 2:
            return (
                "GenCo divides by a class's share once for each further segment, so rare classes win, such "
                f"as {self.names[favourite]!r} with {sizes[favourite]:,} training row(s); use fewer "
                "segments, merge the rare classes, or use the dictionary model"
            )
        return (
            f"what it learnt from {len(np.unique(self.data.identities[self.training])):,} distinct texts "
            "does not carry over; they may be too few, unrelated to the labels, or unlike the held-out ones"
        )
