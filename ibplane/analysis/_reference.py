"""The reference model, whose calibrated held-out posteriors give the best known boundary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from ibplane.analysis import _ngrams
from ibplane.analysis._folds import Fold
from ibplane.analysis._study import Study
from ibplane.analysis._tasks import Arrays
from ibplane.classifiers._lzw import best_first
from ibplane.classifiers._texts import Texts
from ibplane.estimators._calibration import Calibration, calibrate, smoothed_prior, softmax
from ibplane.estimators._counting import entropy_of
from ibplane.estimators._decoder import log_likelihood
from ibplane.estimators._logistic import Logistic

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]
Association = tuple[Labels, Labels, Floats]
Features = Callable[[sparse.csr_matrix], sparse.csr_matrix]

MAX_FIT_ROWS = 32_000
_MAX_VALIDATION_ROWS = 8_000
_MAX_WEIGHTS = 1_500_000  # features times classes, in one model
_BLOCK_ROWS = 8_000
_BITS = 20
_FALSE_FINDS = 0.05
_MAX_REPEATS = 3  # a word's repeats are more evidence, but must not swamp the other words of a long text


def _views(texts: Sequence[str]) -> dict[str, sparse.csr_matrix]:
    checked = Texts(texts)
    return {
        "characters": _ngrams.char_ngrams(checked, (1, 5), _BITS, fold_case=False),
        "phrases": _ngrams.word_ngrams(checked, (1, 2), _BITS),
        "words": _ngrams.word_counts(checked, _BITS),
    }


def _association(presence: sparse.csr_matrix, labels: Labels) -> Association:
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


def _tf_idf(association: Association, documents: int, n_classes: int) -> Features:
    """For labels that many features tell a little about."""
    kept, counts, ratio = association
    best = np.sort(best_first(ratio, _MAX_WEIGHTS // n_classes))
    return partial(
        _ngrams.weighted, kept=kept[best], weights=_ngrams.inverse_frequency(counts[best], documents)
    )


def _significant(association: Association, documents: int, n_classes: int) -> Features:
    """For labels that a few words decide: only those that a G-test finds, by Bonferroni's rule."""
    kept, _, ratio = association
    found = int((2 * ratio > special.chdtri(n_classes - 1, _FALSE_FINDS / max(len(kept), 1))).sum())
    best = kept[best_first(ratio, min(max(found, 1), _MAX_WEIGHTS // n_classes))]
    return lambda counts: counts[:, best].minimum(_MAX_REPEATS)


@dataclass(frozen=True)
class _Member:
    view: str
    choose: Callable[[Association, int, int], Features]
    ridge: float


_MEMBERS = (
    _Member("characters", _tf_idf, 0.15),
    _Member("phrases", _tf_idf, 0.15),
    _Member("words", _significant, 0.5),
    _Member("words", _significant, 64.0),  # close to naive Bayes, which needs fewer documents
)
_MEMBER_PRICE = 1.5  # nats that a member must gain on the validation rows, or it would add only noise


def _best_blend(
    logits: list[Floats], labels: Labels, prior: Floats, doubt: float
) -> tuple[tuple[int, ...], Calibration]:
    """Which members to keep, and their weights."""
    scored = []
    for count in range(1, len(logits) + 1):
        for members in combinations(range(len(logits)), count):
            own = [logits[member] for member in members]
            blend = calibrate(own, labels, prior, doubt=doubt)
            scored.append(
                (log_likelihood(blend.probabilities(own), labels) - _MEMBER_PRICE * count, members, blend)
            )
    return max(scored, key=lambda entry: entry[0])[1:]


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

    @cache
    def association(view: str, rows: int) -> Association:
        return _association(views[view][:rows], labels[:rows])

    def fitted(member: _Member, rows: int) -> Callable[[dict[str, sparse.csr_matrix]], Floats]:
        features = member.choose(association(member.view, rows), rows, n_classes)
        model = Logistic(features(views[member.view][:rows]), np.eye(n_classes)[labels[:rows]]).fit(
            member.ridge
        )
        return lambda other: model.logits(features(other[member.view]))

    unseen = {name: view[len(fit) :] for name, view in views.items()}
    logits = [fitted(member, len(fit))(unseen) for member in _MEMBERS]
    kept, blend = _best_blend(logits, labels[len(fit) :], smoothed_prior(labels, n_classes), 1 / len(train))
    # With the blend fixed, all rows can teach.
    models = [fitted(_MEMBERS[member], len(train)) for member in kept]
    posteriors = []
    for first in range(0, len(fold.test), _BLOCK_ROWS):
        block = _views(study.texts_at(fold.test[first : first + _BLOCK_ROWS]))
        posteriors.append(blend.probabilities([model(block) for model in models]))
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
