"""Whether the held-out protocol can be trusted, on corpora whose information is known.

python -m benchmarks.validity [truth] [coverage]
"""

from dataclasses import replace

import numpy as np

from benchmarks._common import print_table, run_parts
from benchmarks.corpora import generate
from ibplane import analyze
from ibplane.analysis._held_out import HeldOutRun
from ibplane.analysis._result import Plane
from ibplane.analysis._study import Settings, Study
from ibplane.analysis._tasks import Runner
from ibplane.datasets import Corpus, as_corpus
from ibplane.schemes._registry import as_scheme

_DOCUMENTS = 4000
_SAMPLES = 10
_REPEATS = 100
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


def _plane(run: HeldOutRun) -> Plane:
    runner = Runner(-1, None, None, None)
    with runner.workers(0):
        outcomes = runner.run(run.tasks)
    traced = {name: [outcomes[step] for step in steps] for name, steps in run.steps.items()}
    return run.plane([outcomes[step] for step in run.common], traced)


def _covered(seed: int, fresh: Corpus) -> list[float]:
    """Whether each interval holds what the same fitted folds score on the fresh documents."""
    corpus = generate(_DOCUMENTS, words=4, rng=seed)
    settings = Settings(protocol="held-out", seed=seed, sizes=None, budget=32, folds=5, bandwidth=None)
    study = Study(corpus, [as_scheme("lzw-presence", [4, 16, 64])], settings)
    run = HeldOutRun(study)
    joined = replace(study, corpus=as_corpus(corpus.texts + fresh.texts, corpus.labels + fresh.labels))
    tests = _DOCUMENTS + np.arange(len(fresh.texts)).reshape(len(run.folds), -1)
    folds = [replace(fold, test=test) for fold, test in zip(run.folds, tests, strict=True)]
    small, large = _plane(run), _plane(HeldOutRun(joined, folds))
    path, value = small.schemes["lzw-presence"], large.schemes["lzw-presence"]
    cases = [
        (path.relevance_low, path.relevance_high, value.relevance),
        (path.complexity_low, path.complexity_high, value.complexity),
        (*path.ipar_interval, value.ipar),
        (*small.reference.relevance_interval, large.reference.relevance),
    ]
    return [np.mean((low <= true) & (true <= high)) for low, high, true in cases]


def coverage() -> None:
    fresh = 5 * _FRESH_PER_FOLD
    shares = np.mean(
        [_covered(seed, generate(fresh, words=4, rng=_REPEATS + seed)) for seed in range(_REPEATS)], axis=0
    )
    print_table(
        f"How often the 95% interval holds the value on {fresh:,} fresh documents, in {_REPEATS} repeats",
        ["Relevance", "Complexity", "IPAR", "Reference's relevance"],
        [[f"{share:.0%}" for share in shares]],
    )


if __name__ == "__main__":
    run_parts({"truth": truth, "coverage": coverage}, __doc__)
