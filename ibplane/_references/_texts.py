"""The reference models of texts, and their space."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy import sparse, special

from ibplane._learning import Logistic, fit_ranges, principal_axes, smoothed_prior, tallies
from ibplane._references._protocol import COMPONENTS, FALSE_FINDS, SPACE_ROWS, Learner, Model, Views
from ibplane._references._vectors import once
from ibplane._samples import COARSE_CLASSES, Samples, Target, Texts, Vectors, as_vectors
from ibplane._text import (
    Embedding,
    best_first,
    char_ngrams,
    document_counts,
    embed,
    inverse_frequency,
    score_presence,
    weighted,
    word_counts,
    word_ngrams,
)
from ibplane._types import Floats, Longs

Association = tuple[Longs, Longs, Floats]
Features = Callable[[sparse.csr_matrix], sparse.csr_matrix]

_MAX_WEIGHTS = 1_500_000  # features times classes, in one model
_BITS = 20
_MAX_REPEATS = 3  # a word's repeats are more evidence, but must not swamp the other words of a long text


def _association(presence: sparse.csr_matrix, labels: Longs) -> Association:
    """The features of two or more documents, their counts, and their log-likelihood ratio with the label."""
    scores = score_presence(presence, labels)
    kept = np.flatnonzero(scores.documents >= 2)
    return (
        kept,
        scores.documents[kept].astype(np.int64),
        np.maximum(scores.information[kept], 0) * (len(labels) * np.log(2)),
    )


def _tf_idf(association: Association, documents: int, n_classes: int) -> Features:
    """For labels that many features tell a little about."""
    kept, counts, ratio = association
    best = np.sort(best_first(ratio, _MAX_WEIGHTS // n_classes))
    return partial(weighted, kept=kept[best], weights=inverse_frequency(counts[best], documents))


def _significant(association: Association, documents: int, n_classes: int) -> Features:
    """For labels that a few words decide: only those that a G-test finds, by Bonferroni's rule."""
    kept, _, ratio = association
    found = int((2 * ratio > special.chdtri(n_classes - 1, FALSE_FINDS / max(len(kept), 1))).sum())
    best = kept[best_first(ratio, min(max(found, 1), _MAX_WEIGHTS // n_classes))]
    return lambda counts: counts[:, best].minimum(_MAX_REPEATS)


def _words_present(views: Views) -> sparse.csr_matrix:
    return views["words"].sign()


# Each model's view, its choice of features, and its ridge.
_MEMBERS = (
    ("characters", _tf_idf, 0.15),
    ("phrases", _tf_idf, 0.15),
    ("words", _significant, 0.5),
    ("words", _significant, 64.0),  # close to naive Bayes, which needs fewer documents
)


class TextModels:
    """Logistic models of n-grams; and for the KDE, TF-IDF of character 1- to 3-grams reduced by SVD."""

    name = "n-grams"

    def views(self, texts: Texts) -> Views:
        return {
            "characters": char_ngrams(texts, (1, 5), _BITS, fold_case=False),
            "phrases": word_ngrams(texts, (1, 2), _BITS),
            "words": word_counts(texts, _BITS),
        }

    def learners(
        self, views: Views, target: Target, rng: np.random.Generator, flexible: bool
    ) -> list[Learner]:
        coarse = target.coarse(COARSE_CLASSES)

        @cache
        def association(view: str, rows: int) -> Association:
            return _association(views[view], coarse.labels[:rows])

        def learn(view: str, choose: Callable[..., Features], ridge: float, rows: int) -> Model:
            features = choose(association(view, rows), rows, coarse.n_classes)
            counts = tallies(target.labels[:rows], target.n_classes)
            model = Logistic(features(views[view][:rows]), counts, target.scores).fit(ridge)
            return lambda other: model.logits(features(other[view]))

        learners: list[Learner] = [partial(learn, *member) for member in _MEMBERS]
        if target.ordered:
            prior = np.log(smoothed_prior(target.labels, target.n_classes))
            learners.append(once(partial(fit_ranges, _words_present(views), target), prior, _words_present))
        return learners

    def space(self, texts: Texts, rng: np.random.Generator) -> Floats:
        ngrams = partial(char_ngrams, orders=(1, 3), bits=16, fold_case=False)
        sample = ngrams(texts.take(np.sort(rng.permutation(len(texts))[:SPACE_ROWS])))
        counts = document_counts(sample)
        kept = np.flatnonzero(counts)
        weights = inverse_frequency(counts[kept], sample.shape[0])
        basis, _ = principal_axes(weighted(sample, kept, weights), COMPONENTS, rng)
        blocks = (ngrams(texts[first : first + SPACE_ROWS]) for first in range(0, len(texts), SPACE_ROWS))
        return np.vstack([weighted(block, kept, weights) @ basis for block in blocks])


def available_kinds(samples: Samples, *, embeds: bool) -> list[str]:
    """The kinds that schemes may take, once any texts have been embedded."""
    first = np.arange(1)  # one row shows the views, which may take long to make of all
    kinds = list(samples.fitted_on(first).take(first).views())
    return [*kinds, Vectors.kind] if embeds and Vectors.kind not in kinds else kinds


def embedded(
    samples: Samples, model: str, prefix: str | None, progress: Callable[[int, int], None] | None
) -> tuple[Texts, Embedding]:
    """The texts with a pretrained model's vectors, on which the reference then has its probes too."""
    if not isinstance(samples, Texts):
        raise ValueError(f"only texts can be embedded, and these samples are {samples.kind}; name no model")
    made = embed(samples, model, prefix, progress)
    return Texts(samples, as_vectors(made.vectors)), made
