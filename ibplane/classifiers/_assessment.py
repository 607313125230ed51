"""Fit a classifier on some rows, score it on the rest, and say why a poor score is poor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from ibplane._samples import Labelled, Texts, beats_majority, hold_out, rare_class_warnings
from ibplane._types import Floats, Longs
from ibplane.classifiers._genco import GenCoClassifier
from ibplane.classifiers._model_file import Model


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
        self.training, self.held, self.split = hold_out(data, np.random.default_rng(seed))
        if not len(self.held) and len(data.classes) > 1:
            what = "distinct texts" if data.groups is None else "groups"
            raise ValueError(f"too few {what} to hold any out; give at least two for each class")

    def fit(self, model: Model, *, everything: bool = False) -> None:
        rows = np.arange(len(self.data)) if everything else self.training
        texts, labels = self.texts.take(rows), self.names[self.data.labels[rows]]
        if isinstance(model, GenCoClassifier) or (
            self.data.groups is None and self.data.blocks(rows) is None
        ):
            model.fit(texts, labels)
        else:
            model.fit(texts, labels, groups=self.data.independent(rows))

    @property
    def origin(self) -> str:
        """Where the held-out rows come from."""
        if self.split:
            return f"the data's {self.split} rows"
        data, share = self.data, f"{len(self.held) / len(self.data):.0%} by seed {self.seed}"
        if data.groups is None:
            return share
        return f"{share}, in {len(np.unique(data.groups[self.held])):,} of {data.groups.max() + 1:,} groups"

    def _distinct_per_class(self) -> Longs:
        """The distinct training texts of each class."""
        data, n_classes = self.data, len(self.names)
        pairs = np.unique(data.identities[self.training] * n_classes + data.labels[self.training])
        return np.bincount(pairs % n_classes, minlength=n_classes)

    def warnings(self) -> Iterator[str]:
        """Of the split."""
        for shift in self.data.shifts(self.training, self.held) if self.split else ():
            yield f"in the given split, {shift}; scores may be low, so check the split"
        yield from rare_class_warnings(self.names.tolist(), self._distinct_per_class())

    def score(self, model: Model) -> Scores:
        truth = self.data.labels[self.held]
        predicted = np.searchsorted(self.names, model.predict(self.texts.take(self.held)))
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
