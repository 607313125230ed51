"""Whether the recommendation holds on untidy data: `python -m benchmarks.decisions [SEED ...]`.

Each kind of `benchmarks.untidy` is analysed, and each recommended code is shipped as a `Predictor` and scored
on fresh samples. A run holds if every such accuracy is near the promised one, and near that of the best code
of no more bits that meets the same need. Near is within 2 points, or within the promise's 95% interval.
Where nothing is recommended, the promise is the largest class's share, and every code is a rival.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks._common import print_table
from benchmarks.untidy import KINDS, Case
from ibplane import analyze
from ibplane.analysis import Plane
from ibplane.schemes import Predictor

_POINTS = 0.02
_OF_TEXTS = {"schemes": ["words-chi2", "lzw-greedy", "hashing"], "sizes": [4, 16, 64, 256]}
_OF_VECTORS = {"schemes": ["prefix", "rq", "posterior"], "sizes": [2, 4, 8, 32]}
_HEADER = [
    "Kind",
    "Best possible",
    "Code",
    "Promised",
    "Fresh",
    "Off by",
    "Behind best",
    "Allowed",
    "Verdict",
]


@dataclass(frozen=True)
class Outcome:
    """Of one recommendation. All figures are accuracies."""

    code: str
    promised: float
    fresh: float
    best_rival: float
    allowed: float

    @property
    def excess(self) -> float:
        """Positive for a miss."""
        return max(abs(self.fresh - self.promised), self.best_rival - self.fresh) - self.allowed


def outcomes(case: Case, plane: Plane, seed: int) -> Iterator[Outcome]:
    @cache
    def on_fresh(scheme: str, size: int) -> float:
        model = Predictor(scheme, size, random_state=seed).fit(case.X, case.y, **case.options)
        return float(np.mean(model.predict(case.fresh_X) == case.fresh_y))

    def best_rival(bits: float, need: str | None) -> float:
        return max(
            on_fresh(name, size)
            for name, path in plane.schemes.items()
            if {"readable": path.readable, "label-free": not path.uses_labels}.get(need or "", True)
            for size, complexity in zip(path.sizes, path.complexity, strict=True)
            if complexity <= bits
        )

    def allowed(promised: float) -> float:
        return max(_POINTS, 1.96 * np.sqrt(promised * (1 - promised) / plane.method["bootstrap_units"]))

    for need, code in plane.recommendations.items():
        if need != "fewest-bytes":  # which is chosen by bytes, not by bits
            fresh, rival = on_fresh(code.scheme, code.size), best_rival(code.complexity, need)
            yield Outcome(f"{code.scheme} {code.size}", code.accuracy, fresh, rival, allowed(code.accuracy))
    if not plane.recommendations and plane.majority is not None:
        fresh = np.bincount(case.fresh_y).max() / len(case.fresh_y)
        yield Outcome("none", plane.majority, fresh, best_rival(np.inf, None), allowed(plane.majority))


def judged(case: Case, seed: int) -> tuple[Outcome, str]:
    """The worst recommendation of one run, and the run's verdict."""
    codes = _OF_TEXTS if case.X.dtype == object else _OF_VECTORS
    result = analyze(case.X, case.y, protocol="held-out", rng=seed, n_jobs=1, **codes, **case.options)
    worst = max(outcomes(case, result.planes["held-out"], seed), key=lambda one: one.excess)
    warned = case.cause is not None and any(case.cause in warning for warning in result.warnings)
    return worst, "holds" if worst.excess <= 0 else "warned" if warned else "FAILS"


def main(seeds: list[int]) -> None:
    verdicts: list[str] = []

    def rows() -> Iterator[list[str]]:
        for seed in seeds:
            for name, make in KINDS.items():
                case = make(np.random.default_rng([seed, *name.encode()]))
                one, verdict = judged(case, seed)
                verdicts.append(verdict)
                gaps = one.fresh - one.promised, one.best_rival - one.fresh, one.allowed
                shares = f"{one.promised:.1%}", f"{one.fresh:.1%}", *(f"{100 * gap:.1f}" for gap in gaps)
                yield [name, f"{case.best_accuracy:.0%}", one.code, *shares, verdict]

    print_table("The worst recommendation of each run, on fresh samples (gaps in points)", _HEADER, rows())
    holds, warned, fails = (verdicts.count(verdict) for verdict in ("holds", "warned", "FAILS"))
    print(
        f"\nOf {len(verdicts)} runs, {holds} hold, {warned} miss with a warning of the cause, and {fails} "
        f"fail: {1 - fails / len(verdicts):.1%} pass."
    )


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [0])
