"""The LZW paper's pipeline with each open choice as a field, at sizes up to the whole dictionary.

With the default fields it is `DictionaryClassifier.paper()`.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ibplane._samples import Texts
from ibplane._text import Bits, Dictionary, View, most_powerful
from ibplane._types import Longs
from ibplane.classifiers import fit_network, fit_svm, validation_splits
from ibplane.reproduction import _printed
from ibplane.reproduction._records import Score
from ibplane.reproduction._setup import Split, score_of

SIZES = (_printed.KEPT_ATOMS, 64, 256, 1024, 4096, 32768)  # and then the whole dictionary
DECODERS = ("svm", "network")


class Setting(NamedTuple):
    atoms: int
    decoder: str


class Fitted(NamedTuple):
    score: Score
    parameters: int


def best_of(scores: dict[Setting, Score]) -> Setting:
    """Among equals, the earliest."""
    return max(scores, key=lambda setting: scores[setting].correct)


def _class_indices(split: Split) -> Longs:
    return np.unique(split.train_labels, return_inverse=True)[1]


def _inner_splits(split: Split, seed: int) -> list[Split]:
    """Of the training rows. They are remembered, so that pipelines share their scans."""

    def deal() -> list[Split]:
        parts = validation_splits(split.train, _class_indices(split), np.random.default_rng(seed))
        return [Split.on_itself(split.train, split.train_labels).take(*part) for part in parts]

    return split.train.shared(("inner splits", seed), deal)


@dataclass(frozen=True)
class Pipeline:
    level: View
    seed: int
    across: bool = True  # an atom may span two documents
    balanced: bool = True  # eq. 5's counts are divided by the size of the class
    stride: int = 0  # symbols by which MDLM advances; 0 is the atom's length
    tolerance: float = 1.0  # the share of mismatches past which MDLM sets no bit
    presence: bool = False  # in place of MDLM
    cost: float = 1.0  # the SVM's C

    def dictionary(self, split: Split) -> Dictionary:
        """Every atom of the training texts, in rank order."""

        def ranked() -> Dictionary:
            labels = _class_indices(split)
            weights = None if self.balanced else np.ones(labels.max() + 1)
            return most_powerful(split.train, labels, [self.level], sys.maxsize, weights, across=self.across)

        return split.train.shared(("dictionary", self.level, self.across, self.balanced), ranked)

    def settings(self, split: Split) -> list[Setting]:
        whole = len(self.dictionary(split))
        return [
            Setting(*pair) for pair in product([*(size for size in SIZES if size < whole), whole], DECODERS)
        ]

    def _codes(self, dictionary: Dictionary, texts: Texts, size: int, among: Iterable[int] = ()) -> Bits:
        if self.presence:
            return Bits.of(texts.shared(dictionary, lambda: dictionary.presence(texts))[:, :size])
        return Bits.of(dictionary.mdlm(texts, size, among, stride=self.stride, tolerance=self.tolerance))

    def tested(self, split: Split, settings: Sequence[Setting]) -> dict[Setting, Fitted]:
        """Each setting, fitted on the training rows and scored on the test rows."""
        dictionary, rows = self.dictionary(split), np.arange(len(split.train))
        if not len(dictionary):
            raise ValueError("the training texts are blank; check the text column")
        classes, labels = np.unique(split.train_labels, return_inverse=True)
        sizes, fitted = sorted({setting.atoms for setting in settings}), {}
        for size in sizes:
            train, test = (self._codes(dictionary, texts, size, sizes) for texts in (split.train, split.test))
            for setting in dict.fromkeys(setting for setting in settings if setting.atoms == size):
                model = (
                    fit_svm(train, rows, labels, self.cost)
                    if setting.decoder == "svm"
                    else fit_network(train, rows, labels, len(classes), self.seed)
                )
                hits = classes[model.scores(test).argmax(axis=1)] == split.test_labels
                fitted[setting] = Fitted(score_of(hits), int(model.n_parameters))
        return fitted

    def validated(self, split: Split, settings: Sequence[Setting]) -> dict[Setting, Score]:
        """Each setting's score on validation rows, which come from the training rows."""
        parts = [self.tested(part, settings) for part in _inner_splits(split, self.seed)]
        return {
            one: Score(sum(p[one].score.correct for p in parts), sum(p[one].score.documents for p in parts))
            for one in settings
        }
