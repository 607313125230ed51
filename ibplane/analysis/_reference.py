"""The reference model, whose calibrated held-out posteriors give the best known boundary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special, stats

from ibplane.analysis import _ngrams
from ibplane.analysis._folds import Fold
from ibplane.analysis._study import Study
from ibplane.analysis._tasks import Arrays
from ibplane.classifiers._lzw import best_first
from ibplane.classifiers._texts import Texts
from ibplane.estimators._calibration import calibrate, smoothed_prior, softmax
from ibplane.estimators._counting import entropy_of
from ibplane.estimators._logistic import Logistic

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]

MAX_FIT_ROWS = 32_000
_MAX_VALIDATION_ROWS = 8_000
_MAX_WEIGHTS = 1_500_000  # features times classes, in one model
_BLOCK_ROWS = 8_000
_BITS = 20


def _views(texts: Sequence[str]) -> dict[str, sparse.csr_matrix]:
    checked = Texts(texts)
    return {
        "characters": _ngrams.char_ngrams(checked, (1, 5), _BITS, fold_case=False),
        "phrases": _ngrams.word_ngrams(checked, (1, 2), _BITS),
        "words": _ngrams.word_ngrams(checked, (1, 1), _BITS),
    }


def _association(presence: sparse.csr_matrix, labels: Labels) -> tuple[Labels, Labels, Floats]:
    """The features of two or more documents, their counts, and their log-likelihood ratio with the label."""
    counts = _ngrams.document_counts(presence)
    kept = np.flatnonzero(counts >= 2)
    n_log_n = special.xlogy(np.arange(len(labels) + 1), np.arange(len(labels) + 1))
    ratio = n_log_n[-1] - n_log_n[counts[kept]] - n_log_n[len(labels) - counts[kept]]
    for label in np.unique(labels):
        inside = presence[labels == label]
        own = _ngrams.document_counts(inside)[kept]
        ratio += n_log_n[own] + n_log_n[inside.shape[0] - own] - n_log_n[inside.shape[0]]
    return kept, counts[kept], np.maximum(ratio, 0)


def _tf_idf(
    presence: sparse.csr_matrix, labels: Labels, n_classes: int
) -> Callable[[Any], sparse.csr_matrix]:
    """For labels that many features tell a little about."""
    kept, counts, ratio = _association(presence, labels)
    best = np.sort(best_first(ratio, _MAX_WEIGHTS // n_classes))
    weights = _ngrams.inverse_frequency(counts[best], len(labels))
    return partial(_ngrams.weighted, kept=kept[best], weights=weights)


def _significant(
    presence: sparse.csr_matrix, labels: Labels, n_classes: int
) -> Callable[[Any], sparse.csr_matrix]:
    """For labels that a few words decide: only those that a G-test finds, with one false find expected."""
    kept, _, ratio = _association(presence, labels)
    found = np.count_nonzero(2 * ratio > stats.chi2.isf(1 / max(len(kept), 100), n_classes - 1))
    best = kept[best_first(ratio, min(max(found, 1), _MAX_WEIGHTS // n_classes))]
    return partial(_ngrams.weighted, kept=best, weights=np.ones(len(best)), unit=False)


@dataclass(frozen=True)
class _Member:
    view: str
    choose: Callable[[sparse.csr_matrix, Labels, int], Callable[[Any], sparse.csr_matrix]]
    ridge: float


_MEMBERS = (
    _Member("characters", _tf_idf, 0.1),
    _Member("phrases", _tf_idf, 0.1),
    _Member("words", _significant, 0.5),
)


def _sample(rows: Labels, most: int, rng: np.random.Generator) -> Labels:
    return np.sort(rng.permutation(rows)[:most])


def built_in_posteriors(study: Study, fold: Fold) -> Arrays:
    """p(y|x) of the test rows: logistic models on characters and words, blended on the validation rows."""
    rng, n_classes = study.settings.generator("reference"), len(study.classes)
    fit, validation = (
        _sample(fold.fit, MAX_FIT_ROWS, rng),
        _sample(fold.validation, _MAX_VALIDATION_ROWS, rng),
    )
    train = np.concatenate([fit, validation])
    labels, views = study.labels[train], _views(study.texts_at(train))

    def fitted(member: _Member, rows: slice) -> Callable[[sparse.csr_matrix], Floats]:
        presence = views[member.view][rows]
        features = member.choose(presence, labels[rows], n_classes)
        model = Logistic(features(presence), np.eye(n_classes)[labels[rows]]).fit(member.ridge)
        return lambda other: model.logits(features(other))

    logits = [fitted(member, np.s_[: len(fit)])(views[member.view][len(fit) :]) for member in _MEMBERS]
    blend = calibrate(logits, labels[len(fit) :], smoothed_prior(labels, n_classes), doubt=1 / len(train))
    models = [fitted(member, np.s_[:]) for member in _MEMBERS]  # with the blend fixed, all rows can teach
    posteriors = []
    for first in range(0, len(fold.test), _BLOCK_ROWS):
        block = _views(study.texts_at(fold.test[first : first + _BLOCK_ROWS]))
        logits = [model(block[member.view]) for model, member in zip(models, _MEMBERS, strict=True)]
        posteriors.append(blend.probabilities(logits))
    return {"posteriors": np.vstack(posteriors)}


def user_posteriors(probabilities: Floats, labels: Labels, fold: Fold) -> Arrays:
    """The user's p(y|x) of the test rows, with a temperature fitted on the fold's other rows."""
    logits = np.log(np.maximum(probabilities, 1e-9))
    # A model made for a given split has usually seen its training rows, but not its dev rows.
    rows = fold.validation if len(fold.validation) >= 100 else np.concatenate([fold.fit, fold.validation])
    prior = smoothed_prior(labels[np.concatenate([fold.fit, fold.validation])], probabilities.shape[1])
    calibration = calibrate([logits[rows]], labels[rows], prior, doubt=1 / len(labels))
    return {"posteriors": calibration.probabilities([logits[fold.test]])}


def matched_to(posteriors: Floats, relevance: float) -> Floats:
    """Sharpen or flatten the posteriors until the information that they claim is the one measured.

    Calibration leaves the two close; this makes the boundary end exactly at the held-out relevance.
    """
    log_prior = np.log(posteriors.mean(axis=0))
    evidence = np.log(posteriors) - log_prior

    def excess(sharpness: float) -> float:
        tempered = softmax(log_prior + sharpness * evidence)
        return (
            entropy_of(tempered.mean(axis=0))
            - special.entr(tempered).sum() / len(tempered) / np.log(2)
            - relevance
        )

    tried = [0.0]
    for upper in (1.0, 1.25, 2.0, 4.0, 16.0):
        if excess(upper) >= 0:
            return softmax(log_prior + optimize.brentq(excess, tried[-1], upper, xtol=1e-9) * evidence)
        tried.append(upper)
    return softmax(log_prior + max(tried, key=excess) * evidence)
