"""Fit a classifier on some rows, score it on the rest, and say what the score cannot be trusted for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ibplane._samples import Labelled, Texts, hold_out, rare_class_warnings
from ibplane._types import Floats, Longs
from ibplane.classifiers._genco import GenCoClassifier
from ibplane.classifiers._model_file import Model

_TOO_HIGH = "scores may be higher than on new data; to keep them apart, give --split-column none"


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
                "the data holds vectors, and these classifiers read texts; give a column of texts, "
                "or fit a scheme of vectors with `ibplane fit`"
            )
        if data.target.ordered:
            raise ValueError(
                "the labels are read as a number, and these models predict classes; use `ibplane fit` to "
                "predict the number, or give --target classes"
            )
        self.texts, self.seed, self.names = data.samples, seed, np.array(data.classes, object)
        self.n_distinct = data.identities.max() + 1
        self.data = data = data.counting(repeats)
        self.training, self.held, self.split = hold_out(data, np.random.default_rng(seed))
        if not len(self.held) and len(data.classes) > 1:
            what = "distinct texts" if data.groups is None else "groups"
            raise ValueError(f"too few {what} to hold any out; give at least two for each class")

    @cached_property
    def shifts(self) -> list[str]:
        return self.data.shifts(self.training, self.held) if self.split else []

    def fit(self, model: Model, *, everything: bool = False) -> None:
        rows = np.arange(len(self.data)) if everything else self.training
        model.fit(self.texts.take(rows), self.names[self.data.labels[rows]])

    @property
    def origin(self) -> str:
        """Where the held-out rows come from."""
        if self.split:
            return f"the data's {self.split} rows"
        data, share = self.data, f"{len(self.held) / len(self.data):.0%} by seed {self.seed}"
        if data.groups is not None:
            return (
                f"{share}, in {len(np.unique(data.groups[self.held])):,} of {data.groups.max() + 1:,} groups"
            )
        copies = np.bincount(data.identities)
        if len(copies) == len(data):
            return share
        scored = np.unique(data.identities[self.held])
        told = f"{share}: {len(scored):,} of {len(copies):,} distinct texts, each with all its copies"
        floods = copies[copies > max(3, len(data) / 100, copies[scored].max(initial=0))]
        return (
            told
            + f"; {floods.sum():,} rows that repeat {len(floods):,} text(s) are used only for training"
            * bool(len(floods))
        )

    def _distinct_per_class(self) -> Longs:
        """The distinct training texts of each class."""
        data, n_classes = self.data, len(self.names)
        pairs = np.unique(data.identities[self.training] * n_classes + data.labels[self.training])
        return np.bincount(pairs % n_classes, minlength=n_classes)

    def warnings(self) -> Iterator[str]:
        """Of the split."""
        data, training, held = self.data, self.training, self.held
        if data.families is not None:
            left_out = len(data) - len(training) - len(held)
            yield (
                f"{self.n_distinct - data.families.max() - 1:,} of {len(data):,} rows are near copies of an "
                "earlier one: the same text with small changes. No near copy of a held-out text is fitted on"
                + f", which leaves out {left_out:,} training row(s)" * bool(left_out)
                + ". If they are really separate samples, use --repeats draws"
            )
        for shift in self.shifts:
            yield f"in the given split, {shift}; scores may be low, so check the split"
        if repeated := np.isin(data.identities[held], data.identities[training]).sum():
            yield f"{repeated:,} of {len(held):,} held-out texts are training texts too; {_TOO_HIGH}"
        if (
            self.split
            and data.groups is not None
            and len(shared := np.intersect1d(data.groups[held], data.groups[training]))
        ):
            yield f"{len(shared):,} group(s) have both training and {self.split} rows; {_TOO_HIGH}"
        yield from rare_class_warnings(self.names.tolist(), self._distinct_per_class())

    def score(self, model: Model) -> Scores:
        truth = self.data.labels[self.held]
        predicted = np.searchsorted(self.names, model.predict(self.texts.take(self.held)))
        shown = np.union1d(truth, predicted)
        pairs = np.searchsorted(shown, truth) * len(shown) + np.searchsorted(shown, predicted)
        confusion = np.bincount(pairs, minlength=len(shown) ** 2).reshape(len(shown), -1)
        right, true, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
        accuracy, majority = right.sum() / len(truth), true.max() / len(truth)
        failing = f"the model scores {accuracy:.1%}, under the {majority:.1%} of the majority class alone"
        return Scores(
            classes=self.names[shown].tolist(),
            confusion=confusion,
            rates=np.column_stack(
                [right / called.clip(1), right / true.clip(1), 2 * right / (true + called)]
            ),
            accuracy=accuracy,
            majority=majority,
            warnings=[f"{failing}: {self._cause(model, truth, predicted)}"] if accuracy < majority else [],
        )

    def _cause(self, model: Model, truth: Longs, predicted: Longs) -> str:
        sizes = np.bincount(self.data.labels[self.training], minlength=len(self.names))
        shares, largest = sizes / sizes.sum(), np.bincount(truth).argmax()
        favourite = np.bincount(predicted).argmax()
        if isinstance(model, GenCoClassifier) and sizes[predicted].mean() < sizes[truth].mean() / 2:
            return (
                "GenCo divides by a class's share once for each further segment, so rare classes win, such "
                f"as {self.names[favourite]!r} with {sizes[favourite]:,} training row(s); use fewer "
                "segments, merge the rare classes, or use the dictionary model"
            )
        if (truth == largest).mean() > 1.5 * shares[largest] and self.split:
            return (
                f"{self.names[largest]!r} is {(truth == largest).mean():.0%} of the held-out rows but "
                f"{shares[largest]:.0%} of the training rows; check the split"
            )
        if self.shifts:
            return f"{self.shifts[0]}; check the split"
        return (
            f"what it learnt from {len(np.unique(self.data.identities[self.training])):,} distinct texts "
            "does not carry over to new ones; they may be too few, or unrelated to the labels, or the model "
            "too small"
        )
