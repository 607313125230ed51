"""How often a scheme's 95% intervals hold what the same fitted folds score on fresh samples.

python -m benchmarks.coverage
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks._common import print_table
from benchmarks.corpora import generate
from ibplane._samples import Fold, Labelled, Samples, Target, Texts, Vectors, make_folds
from ibplane._threads import one_blas_thread
from ibplane.analysis.held_out._bootstrap import interval
from ibplane.analysis.held_out._scoring import Scorer
from ibplane.analysis.running._traces import Fit
from ibplane.estimators import estimate_held_out
from ibplane.schemes import FoldRows, built_in

_ROWS, _FRESH, _REPEATS = 1000, 20_000, 300
_CASES = (("texts", "lzw-presence", 16), ("vectors", "pca", 16))
_FOLDS = (2, 5, 10)


def _draw(kind: str, seed: int) -> tuple[Samples, Target]:
    """The rows that are analysed, and then the fresh ones."""
    if kind == "texts":
        corpus = generate(_ROWS + _FRESH, words=4, rng=seed)
        return Texts(corpus.texts), Target.of(corpus.labels)
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(_ROWS + _FRESH, 12)) / np.sqrt(np.arange(1, 13))
    return Vectors(X), Target.of(X.sum(axis=1) + rng.logistic(0, 0.5, len(X)) > 0)


def _errors(samples: Samples, target: Target, scheme: str, size: int, n_folds: int, seed: int) -> list[float]:
    """Whether the intervals of relevance and complexity hold, and the first's error in standard errors."""
    rng, data = np.random.default_rng(seed), Labelled(samples, target, np.arange(len(target)))
    known = np.arange(_ROWS)
    folds, _ = make_folds(Labelled(samples.take(known), target.take(known), known), n_folds, rng)
    fresh = np.array_split(np.arange(_ROWS, len(target)), n_folds)
    losses = []
    for fold, more in zip(folds, fresh, strict=True):
        rows = FoldRows.of(replace(fold, test=np.append(fold.test, more)), data, rng)
        fit = Fit(built_in(scheme, [size]), samples.take(fold.fit), target.take(fold.fit))
        code = fit.encode(samples.take(rows.rows), size)
        losses.append(estimate_held_out(code, rows.target, rows.n_fit, rows.n_validation)[0])

    def scored(own: list[Fold], part: slice) -> tuple[Scorer, np.ndarray]:
        scorer = Scorer(data, own, rng)
        loss, length = (
            np.concatenate([getattr(one, name)[part] for one in losses])
            for name in ("label_loss", "code_length")
        )
        return scorer, np.column_stack([scorer.gains(loss), length])

    scorer, values = scored(folds, np.s_[: -_FRESH // n_folds])
    truth = scored(
        [replace(f, test=more) for f, more in zip(folds, fresh, strict=True)], np.s_[-_FRESH // n_folds :]
    )[1].mean(axis=0)
    low, high = interval(scorer.replicates(values))
    plain = scorer.bootstrap.means(values).std(axis=0)
    return [*((low - 1e-9 <= truth) & (truth <= high + 1e-9)), (values.mean(axis=0) - truth)[0] / plain[0]]


def _rows() -> Iterator[list[str]]:
    found: dict[tuple, list] = {(case, n_folds): [] for case, n_folds in product(_CASES, _FOLDS)}
    for seed in range(_REPEATS):
        drawn = {kind: _draw(kind, seed) for kind in ("texts", "vectors")}
        for ((kind, scheme, size), n_folds), own in found.items():
            own.append(_errors(*drawn[kind], scheme, size, n_folds, seed))
    for ((kind, scheme, _), n_folds), own in found.items():
        relevance, complexity, errors = np.transpose(own)
        shares = f"{relevance.mean():.1%}", f"{complexity.mean():.1%}"
        yield [f"{kind}, `{scheme}`", str(n_folds), *shares, f"{np.sqrt(np.mean(errors**2)):.2f}"]


if __name__ == "__main__":
    header = [
        "Samples and scheme",
        "Folds",
        "Relevance",
        "Complexity",
        "Error of relevance, in plain standard errors",
    ]
    with one_blas_thread():
        print_table(f"Coverage in {_REPEATS} repeats of {_ROWS:,} samples", header, _rows())
