"""The paper protocol: fit and measure on the same documents, beside a twin with shuffled labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from ibplane.analysis import _ngrams
from ibplane.analysis._ipar import defined, ipar, rise_above
from ibplane.analysis._result import Curve, Plane, Trajectory, curve_of
from ibplane.analysis._scheme_steps import encode, fit_scheme, scheme_tasks, step_key
from ibplane.analysis._study import Settings, Study
from ibplane.analysis._tasks import Arrays, Step, Task
from ibplane.boundary import ib_boundary
from ibplane.classifiers._texts import Texts
from ibplane.estimators import kde_information
from ibplane.estimators._counting import entropy_of, information_of
from ibplane.schemes import Scheme

Labels = NDArray[np.int64]

_COMPONENTS = 32
_EMBEDDING_ROWS = 10_000  # the components are fitted on at most this many documents
_KDE_PAIRS = 100_000_000  # past this the outer mean is over a sample, of at least _MIN_QUERIES
_MIN_QUERIES = 1000
_MONTE_CARLO_SAMPLES = 200_000


def embed(rng: np.random.Generator, texts: Sequence[str]) -> Arrays:
    """X as numbers, without labels or scheme: TF-IDF of character 1- to 3-grams, reduced by SVD."""
    ngrams = partial(_ngrams.char_ngrams, orders=(1, 3), bits=16, fold_case=False)
    sample = ngrams([texts[row] for row in np.sort(rng.permutation(len(texts))[:_EMBEDDING_ROWS])])
    counts = _ngrams.document_counts(sample)
    kept = np.flatnonzero(counts)
    weights = _ngrams.inverse_frequency(counts[kept], sample.shape[0])
    rank = min(_COMPONENTS, sample.shape[0], len(kept))
    basis = randomized_svd(
        _ngrams.weighted(sample, kept, weights), rank, n_iter=3, random_state=rng.integers(2**32)
    )[2]
    blocks = (
        ngrams(texts[first : first + _EMBEDDING_ROWS]) for first in range(0, len(texts), _EMBEDDING_ROWS)
    )
    return {"points": np.vstack([_ngrams.weighted(block, kept, weights) @ basis.T for block in blocks])}


def shuffled_labels(study: Study) -> Labels:
    """Labels in random order. Equal texts get one label, so that only the tie to the text is lost."""
    shuffled = study.settings.generator("shuffle").permutation(study.labels)
    by_text = shuffled[np.unique(study.groups, return_index=True)[1]][study.groups]
    return by_text if len(np.unique(by_text)) > 1 else shuffled


def _trace(labels: Labels, list_atoms: bool, scheme: Scheme, texts: Texts) -> Arrays:
    outcome = fit_scheme(scheme, texts, labels, list_atoms=list_atoms)
    ids = [encode(scheme, texts, size).ids.astype(np.int32) for size in outcome["sizes"]]
    return {**outcome, "ids": np.array(ids), "relevance": [information_of(one, labels) for one in ids]}


def _counted_boundary(groups: Labels, labels: Labels) -> Curve:
    return curve_of(ib_boundary(sparse.coo_matrix((np.ones(len(labels)), (groups, labels))), solver="embo"))


def _scored(
    settings: Settings, outcome: Arrays, complexity: np.ndarray, error: np.ndarray, boundary: Curve
) -> Trajectory:
    points = complexity, np.asarray(outcome["relevance"])
    estimate = ipar(boundary, points, samples=_MONTE_CARLO_SAMPLES, rng=settings.generator("monte carlo"))
    return Trajectory(
        sizes=[int(size) for size in outcome["sizes"]],
        size_unit=str(outcome["size_unit"]),
        complexity=points[0],
        relevance=points[1],
        complexity_error=error,
        ipar=defined(estimate),
        attained=defined(estimate.attained),
        ipar_error=defined(estimate.standard_error),
        ipar_exact=defined(ipar(boundary, points, "exact")),
        above_boundary=rise_above(boundary, *points),
    )


class PaperRun:
    """The tasks of the protocol on one corpus, and the plane that their outcomes make."""

    def __init__(self, study: Study) -> None:
        self.study, self.labelings = study, (study.labels, shuffled_labels(study))
        texts = partial(Texts, study.corpus.texts)
        real_tasks, real = scheme_tasks(study, "paper", texts, partial(_trace, self.labelings[0], True))
        twin_tasks, twin = scheme_tasks(study, "shuffled", texts, partial(_trace, self.labelings[1], False))
        self.embedding = Step(
            partial(embed, study.settings.generator("embedding")), step_key(study, "embedding")
        )
        self.tasks = [*real_tasks, *twin_tasks, Task(texts, [self.embedding])]
        self.steps = {name: [real[name], twin[name]] for name in real}
        self.common = [self.embedding]

    def plane(self, common: list[Arrays], traced: dict[str, list[Arrays]]) -> Plane:
        study, n = self.study, len(self.study.labels)
        kde = kde_information(
            common[0]["points"],
            [ids for pair in traced.values() for outcome in pair for ids in outcome["ids"]],
            bandwidth=study.settings.bandwidth,
            max_queries=max(_MIN_QUERIES, _KDE_PAIRS // n),
            rng=study.settings.generator("kde"),
        )
        boundaries = [_counted_boundary(study.groups, labels) for labels in self.labelings]
        schemes, first = {}, 0
        for name, pair in traced.items():
            paths = []
            for outcome, boundary in zip(pair, boundaries, strict=True):
                own = slice(first, first := first + len(outcome["ids"]))
                paths.append(
                    _scored(study.settings, outcome, kde.information[own], kde.standard_error[own], boundary)
                )
            schemes[name] = replace(paths[0], shuffled=paths[1])
        return Plane(
            documents=n,
            label_entropy=entropy_of(np.bincount(study.labels)),
            boundary=boundaries[0],
            shuffled_boundary=boundaries[1],
            schemes=schemes,
            method={
                "bandwidth": kde.bandwidth,
                "kde_documents": kde.queries,
                "embedding_documents": min(n, _EMBEDDING_ROWS),
                "embedding_components": common[0]["points"].shape[1],
                "monte_carlo_samples": _MONTE_CARLO_SAMPLES,
            },
        )
