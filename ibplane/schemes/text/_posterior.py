"""The dictionary classifier's quantised probabilities."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ibplane._files import Archive, require
from ibplane._samples import Texts
from ibplane._text import recurring
from ibplane._types import Floats, Longs
from ibplane.schemes._posterior import FOLDS, Posterior


class LzwPosterior(Posterior):
    name = family = "lzw-posterior"
    most_rows = 200_000

    def spellings(self, samples: Texts) -> Iterator[bytes]:
        return (text.encode(errors="surrogatepass") for text in samples)

    def cross_fit(self, samples: Texts, labels: Longs) -> Floats:
        from ibplane.classifiers import cross_fit, model_state

        self.model: Any
        self.model, probabilities = cross_fit(samples, labels, FOLDS, self.seed, keep_unique=self.keep_unique)
        self.model_state = model_state(self.model)
        return probabilities

    def probabilities(self, samples: Texts) -> Floats:
        return self.model.predict_proba(samples)

    def top_atoms(self, samples: Texts, labels: Longs, count: int = 10) -> list[list[str]]:
        """For each class, the atoms that weigh most in the classifier."""
        dictionary = self.model.vectorizer_._dictionary
        # A result is passed on, whatever the scheme may keep.
        shown = {dictionary.atoms[rank] for rank in recurring(dictionary.presence(samples), samples)}
        listed: list[list[str]] = [[] for _ in range(labels.max() + 1)]
        for label, atoms in zip(np.unique(labels), self.model.top_atoms(count).values(), strict=True):
            listed[label] = [atom for atom, _ in atoms if atom in shown]
        return listed

    def state(self, size: int) -> Archive:
        return super().state(size).holding("model", self.model_state)

    def restore(self, state: Archive, size: int) -> None:
        from ibplane.classifiers import restore_model

        super().restore(state, size)
        self.model_state = state.inner("model")
        self.model = restore_model(self.model_state)
        require(len(self.model.classes_) == self.centres[size].shape[1], "centres")
