"""Whether the held-out protocol can be trusted, on corpora whose information is known.

python -m benchmarks.validity [truth] [codes] [coverage]
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from benchmarks._common import print_table, run_parts
from benchmarks.codes import codes
from benchmarks.corpora import generate
from ibplane import analyze
from ibplane._options import Options
from ibplane._samples import make_folds
from ibplane._threads import one_blas_thread
from ibplane.analysis import Plane
from ibplane.analysis.held_out._run import _boundary, _finish, _reference, _tracer
from ibplane.analysis.running._study import Study
from ibplane.datasets import Corpus
from ibplane.schemes import as_scheme

_DOCUMENTS = 4000
_SAMPLES = 10
_REPEATS = 200
_SCHEME, _WORDS = "lzw-presence", 4
_FRESH_PER_FOLD = 20_000


def _truth_row(name: str, prior: list[float]) -> list[str]:
    errors, excesses = [], []
    for seed in range(_SAMPLES):
        corpus = generate(_DOCUMENTS, prior, words=8, rng=seed)
        plane = analyze(corpus, None, ["words-chi2", "lzw-presence"], "held-out", sizes=[8, 32, 128]).planes[
            "held-out"
        ]
        errors.append(plane.boundary.relevance[-1] - corpus.true_information)
        excesses.append(
            max(path.relevance.max() for path in plane.schemes.values()) - corpus.true_information
        )
    return [
        name,
        f"{corpus.true_information:.3f}",
        f"{np.mean(errors):+.3f}",
        f"{min(errors):+.3f} to {max(errors):+.3f}",
        f"{sum(abs(error) <= 0.04 for error in errors)} of {_SAMPLES}",
        f"{max(excesses):+.3f}",
    ]


def truth() -> None:
    header = [
        "Classes",
        "I(X;Y)",
        "Boundary's mean error",
        "Range",
        "Within 0.04",
        "Highest relevance less I(X;Y)",
    ]
    priors = {"2 equal": [0.5, 0.5], "4 equal": [0.25] * 4, "2, as 9 to 1": [0.9, 0.1]}
    print_table(f"{_DOCUMENTS:,} documents, in bits", header, (_truth_row(*case) for case in priors.items()))


def _planes(seed: int, fresh: Corpus) -> Iterator[Plane]:
    """One fit of each fold, scored on its own test rows and then on fresh documents."""
    corpus = generate(_DOCUMENTS, words=_WORDS, rng=seed)
    settings = Options(protocol="held-out", seed=seed, sizes=None, budget=32, folds=5)
    folds, _ = make_folds(corpus.labelled(), settings.folds, settings.generator("folds"))
    joined = replace(corpus, texts=corpus.texts + fresh.texts, labels=corpus.labels + fresh.labels)
    study = Study(joined.labelled(), [as_scheme(_SCHEME, [4, 16, 64])], settings)
    more = _DOCUMENTS + np.arange(len(fresh.texts)).reshape(len(folds), -1)
    folds = [replace(fold, test=np.append(fold.test, rows)) for fold, rows in zip(folds, more, strict=True)]
    with one_blas_thread():
        fits = [_tracer(fold, False, study, [])(study.schemes[0]) for fold in folds]
        references = [_reference(fold, study, []) for fold in folds]

    def cut(fit: Any, rows: slice) -> Any:
        names = "code_length", "label_loss", "correct"
        return fit | {"points": [one | {name: one[name][rows] for name in names} for one in fit["points"]]}

    for rows, repeats in (np.s_[:-_FRESH_PER_FOLD], "shared"), (np.s_[-_FRESH_PER_FOLD:], "draws"):
        traces, posteriors = {_SCHEME: [cut(fit, rows) for fit in fits]}, [one[rows] for one in references]
        counted = replace(study, settings=replace(settings, repeats=repeats))
        scored = [replace(fold, test=fold.test[rows]) for fold in folds]
        boundary = _boundary(scored, counted, posteriors)
        yield _finish(scored, {}, counted, traces, posteriors, [], [], [boundary]).plane


def _covered(seed: int) -> list[float]:
    """Whether each interval holds the value on fresh documents, and by how much the area is flattered."""
    small, large = _planes(seed, generate(5 * _FRESH_PER_FOLD, words=_WORDS, rng=_REPEATS + seed))
    path, value = small.schemes[_SCHEME], large.schemes[_SCHEME]
    cases = [
        (path.relevance_low, path.relevance_high, value.relevance),
        (path.complexity_low, path.complexity_high, value.complexity),
        (*path.ipar_interval, value.ipar),
        (*small.reference.relevance_interval, large.reference.relevance),
    ]
    return [
        *(np.mean((low <= true) & (true <= high)) for low, high, true in cases),
        path.attained - value.attained,
    ]


def coverage() -> None:
    *shares, flattery = np.mean(Parallel(-1)(map(delayed(_covered), range(_REPEATS))), axis=0)
    print_table(
        f"How often the 95% interval holds the value on fresh documents, in {_REPEATS} repeats",
        ["Relevance", "Complexity", "IPAR", "Reference's relevance", "Mean error of the share attained"],
        [[*(f"{share:.1%}" for share in shares), f"{flattery:+.4f}"]],
    )


if __name__ == "__main__":
    run_parts({"truth": truth, "codes": codes, "coverage": coverage}, __doc__)
