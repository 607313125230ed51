"""Fitting a dictionary's decoders on some rows, and choosing among them on others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ibplane._samples import Texts
from ibplane._text import Bits, tallies
from ibplane._types import Floats, Longs, Singles
from ibplane.classifiers._linear import BIASED, Linear, Weighting, fit_svm, fit_weighted_svm, weightings
from ibplane.classifiers._network import Network, fit_network
from ibplane.classifiers._selection import Choice, Selector
from ibplane.classifiers._validation import calibrated
from ibplane.classifiers._weights import in_proportion

Decoder = Literal["weighted-svm", "svm", "network"]
DECODERS = ("weighted-svm", "svm", "network")

_JUDGED_CLASSES = 250


class Trial(NamedTuple):
    size: int
    decoder: Decoder
    weighting: Weighting = BIASED


@dataclass(frozen=True, eq=False)
class Validated:
    trial: Trial
    temperature: float
    rows: Longs
    scores: Floats  # of those rows, by models that did not see them
    correct: int = 0
    log_likelihood: float = 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    """Labelled texts, and the settings that every trial on them shares."""

    texts: Texts
    classes: NDArray[Any]
    labels: Longs
    weights: Floats  # of mean 1 in each class
    selector: Selector
    cost: float
    seed: int
    n_jobs: int | None

    def fit(
        self, trial: Trial, choice: Choice, codes: Bits, rows: Longs, only: Longs | None = None
    ) -> Linear | Network:
        labels, costs = self.labels, self.cost * self.weights
        if trial.decoder == "svm":
            return fit_svm(codes, rows, labels, costs)
        if trial.decoder == "network":
            return fit_network(codes, in_proportion(rows, self.weights), labels, len(self.classes), self.seed)
        words = choice.words[: codes.width]
        return fit_weighted_svm(
            codes, rows, labels, costs, words, trial.weighting, self.seed, self.n_jobs, only
        )

    def validate(
        self,
        splits: Sequence[tuple[Longs, Longs]],
        sizes: list[int],
        decoders: list[Decoder],
        *,
        quick: bool = False,
    ) -> Validated:
        """The most accurate size and decoder, each with the weighting that makes the labels likeliest.

        If `quick`, the weighted SVM is judged among its largest classes alone, which spares fitting the rest.
        """
        only, members = None, np.bincount(self.labels)
        if quick and decoders == ["weighted-svm"] and len(members) > _JUDGED_CLASSES:
            only = np.sort(np.argsort(-members, kind="stable")[:_JUDGED_CLASSES])
            splits = [(rows, held[np.isin(self.labels[held], only)]) for rows, held in splits]
        scores: dict[Trial, list[Floats]] = defaultdict(list)
        scored = []
        for rows, held in splits:
            choice = self.selector.choose(self.texts, self.classes, self.labels, rows, sizes)
            if not len(choice.words) or not len(held):
                continue
            judged = in_proportion(held, self.weights)
            scored.append(judged)
            for size in sizes:
                codes = choice.codes(size)
                held_codes = codes.take(judged)
                for decoder in decoders:
                    for weighting in weightings(len(self.classes)) if decoder == "weighted-svm" else [BIASED]:
                        trial = Trial(size, decoder, weighting)
                        scores[trial].append(self.fit(trial, choice, codes, rows, only).scores(held_codes))
        if not scored:
            return Validated(
                Trial(sizes[-1], decoders[0]), 1.0, np.zeros(0, np.int64), np.zeros((0, len(self.classes)))
            )
        rows = np.concatenate(scored)
        truth = self.labels[rows]
        truth = truth if only is None else np.searchsorted(only, truth)

        def outcome(trial: Trial) -> Validated:
            own = np.vstack(scores.pop(trial))
            temperature, log_likelihood = calibrated(own, truth)
            return Validated(
                trial, temperature, rows, own, (own.argmax(axis=1) == truth).sum(), log_likelihood
            )

        kinds = groupby(list(scores), key=lambda trial: (trial.size, trial.decoder))
        leaders = (max(map(outcome, trials), key=lambda one: one.log_likelihood) for _, trials in kinds)
        return max(leaders, key=lambda one: one.correct)


def homes_of(presence: Bits, labels: Longs) -> tuple[Longs, Singles]:
    """For each atom, the class whose texts most often contain it, and that share's lead over the rest."""
    homes, (highest, total) = np.zeros(presence.width, np.int64), np.zeros((2, presence.width), np.float32)
    for label, (size, atoms, counts) in enumerate(tallies(presence, labels)):
        shares = (counts / size).astype(np.float32)
        homes[atoms[shares > highest[atoms]]] = label
        highest[atoms] = np.maximum(highest[atoms], shares)
        total[atoms] += shares
    return homes, highest - (total - highest) / np.float32(labels.max())
