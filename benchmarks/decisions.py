"""Whether the recommendation holds on untidy data, through the real commands.

python -m benchmarks.decisions [--seed N ...] [WORDS ...]

Each kind of `benchmarks.untidy` and `benchmarks.untidy_tables` is written as a CSV file, or only the kinds
whose names hold any of the WORDS. `compare` reads the file, `fit` saves each recommended code, and `predict`
labels fresh samples. A run holds if each such score is near the promised one, and near that of the best code
of no more bits that meets the same need. Near is within 2 points, or within the 95% interval of the gap.
Some kinds also set a least score. Where nothing is recommended, the promise is the largest class's share, and
every code is a rival.

No warning excuses a miss. A truly ambiguous file may be refused, if the refusal names the option that settles
it; the run must then hold with that option.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import untidy, untidy_tables
from benchmarks._common import print_table
from benchmarks.shipping import CommandError, command
from benchmarks.untidy import FRESH, Case
from ibplane import load_result
from ibplane.analysis import Plane, Recommendation
from ibplane.datasets import Corpus, load_corpus
from ibplane.schemes import Named, Predictor

KINDS = untidy.KINDS | untidy_tables.KINDS

_POINTS = 0.02
# Three schemes at four sizes keep a run short. A table gets the default schemes and sizes.
_OF_TEXTS = "--scheme words-chi2 --scheme lzw-greedy --scheme hashing --sizes 4,16,64,256"
_OF_VECTORS = "--scheme prefix --scheme rq --scheme posterior --sizes 2,4,8,32"
_HEADER = ["Kind", "Code", "Promised", "Fresh", "Off by", "Behind best", "Allowed", "Verdict"]


@dataclass(frozen=True)
class Outcome:
    """Of one recommendation. All figures are accuracies, or R² where the label is a number."""

    code: str
    promised: float
    fresh: float
    best_rival: float
    allowed: float
    least: float

    @property
    def excess(self) -> float:
        """Positive for a miss."""
        gap = max(abs(self.fresh - self.promised), self.best_rival - self.fresh)
        return max(gap - self.allowed, self.least - self.fresh)


def _frame(X: np.ndarray | pd.DataFrame) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame({"text": X}) if X.dtype == object else pd.DataFrame(X).add_prefix("e")


class Run:
    """One case as files in a folder."""

    def __init__(self, case: Case, seed: int, folder: Path) -> None:
        self.case, self.seed, self.folder, self.answer = case, seed, folder, ()
        self.known, self.fresh = folder / "known.csv", folder / "fresh.csv"
        columns = case.beside | {case.label: case.y}
        _frame(case.X).assign(**columns).to_csv(self.known, index=False, encoding=case.encoding)
        _frame(case.fresh_X).to_csv(self.fresh, index=False)

    def compare(self) -> Plane:
        X = self.case.X
        codes = "" if isinstance(X, pd.DataFrame) else _OF_TEXTS if X.dtype == object else _OF_VECTORS
        line = "compare", self.known, *codes.split(), "--seed", self.seed, "--jobs", 1, "--out", self.folder
        try:
            command(*line)
        except CommandError as refusal:
            if not self.case.answer or self.case.answer[0] not in str(refusal):
                raise
            self.answer = self.case.answer
            command(*line, *self.answer)
        return load_result(self.folder / "result.json").planes["held-out"]

    @cached_property
    def corpus(self) -> Corpus:
        options = {self.answer[0][2:].replace("-", "_"): self.answer[1]} if self.answer else {}
        return load_corpus(self.known, **options)

    def _on_fresh(self, model: Path, is_number: bool) -> float:
        command("predict", model, self.fresh, "--out", out := self.folder / "predictions.csv")
        predicted, truth = pd.read_csv(out, dtype=str)["prediction"], self.case.fresh_y
        if len(predicted) != len(truth):
            raise CommandError(f"{len(predicted):,} predictions for {len(truth):,} rows")
        if is_number:
            return 1 - np.mean((predicted.astype(float) - truth) ** 2) / truth.var()
        return np.mean(predicted == truth.astype(str))

    def shipped(self, scheme: str, size: int, is_number: bool) -> float:
        code, model = ("--scheme", scheme, "--size", size), self.folder / "model.ibp"
        command("fit", self.known, *self.answer, *code, "--seed", self.seed, "--jobs", 1, "--out", model)
        return self._on_fresh(model, is_number)

    def rival(self, scheme: str, size: int, is_number: bool) -> float:
        """The model that `fit` would save, without the five further fits behind its held-out score."""
        corpus = self.corpus
        model = Predictor(scheme, size, target=corpus.target, random_state=self.seed)
        model.fit(
            Named(corpus.samples(), corpus.schema), corpus.labels, corpus.groups, corpus.split, corpus.times
        )
        model.save(path := self.folder / "rival.ibp")
        return self._on_fresh(path, is_number)


def _rivals(plane: Plane, need: str | None, bits: float) -> Iterator[tuple[str, int]]:
    """Of each scheme that meets the need, the two sizes within these bits that were promised most."""
    for name, path in plane.schemes.items():
        if {"readable": path.readable, "label-free": not path.uses_labels}.get(need or "", True):
            scores = path.accuracy if path.r2 is None else path.r2
            within = [at for at in np.argsort(-scores, kind="stable") if path.complexity[at] <= bits]
            yield from ((name, path.sizes[at]) for at in within[:2])


def _outcomes(run: Run, plane: Plane) -> Iterator[Outcome]:
    case, is_number = run.case, plane.reference.r2 is not None
    shipped, rival = cache(run.shipped), cache(run.rival)

    def outcome(need: str | None, code: Recommendation | None, promised: float, fresh: float) -> Outcome:
        rivals = _rivals(plane, need, code.complexity if code else np.inf)
        own = code and (code.scheme, code.size)
        best = max(fresh if one == own else rival(*one, is_number) for one in rivals)
        error = np.sqrt(promised * (1 - promised) * (1 / plane.method["bootstrap_units"] + 1 / FRESH))
        least = case.least if need in (None, "smallest") else -np.inf
        name = f"{code.scheme} {code.size}" if code else "none"
        return Outcome(name, promised, fresh, best, max(_POINTS, 1.96 * error), least)

    for need, code in plane.recommendations.items():
        if need in ("smallest", "readable", "label-free"):  # the others are chosen by bytes, not by bits
            promised = code.r2 if is_number else code.accuracy
            yield outcome(need, code, promised, shipped(code.scheme, code.size, is_number))
    if "smallest" not in plane.recommendations:
        largest = np.unique(case.fresh_y, return_counts=True)[1].max() / len(case.fresh_y)
        yield outcome(None, None, plane.majority, 0 if is_number else largest)


def judged(name: str, seed: int) -> list[str]:
    """The worst recommendation of one run, and the run's verdict, as a row of the table."""
    case = KINDS[name](np.random.default_rng([seed, *name.encode()]))
    with tempfile.TemporaryDirectory() as folder:
        run = Run(case, seed, Path(folder))
        try:
            one = max(_outcomes(run, run.compare()), key=lambda one: one.excess)
        except CommandError as refusal:
            return [name, " ".join(str(refusal).split()), *[""] * 5, "FAILS"]
    gaps = [f"{100 * gap:.1f}" for gap in (one.fresh - one.promised, one.best_rival - one.fresh, one.allowed)]
    verdict = "FAILS" if one.excess > 0 else "asks, then holds" if run.answer else "holds"
    return [name, one.code, f"{one.promised:.1%}", f"{one.fresh:.1%}", *gaps, verdict]


def main(seeds: list[int], words: list[str]) -> None:
    names = [name for name in KINDS if not words or any(word in name for word in words)]
    verdicts: list[str] = []

    def rows() -> Iterator[list[str]]:
        for seed in seeds:
            for name in names:
                row = judged(name, seed)
                verdicts.append(row[-1])
                yield row

    print_table("The worst recommendation of each run, on fresh samples (gaps in points)", _HEADER, rows())
    print(f"\nOf {len(verdicts)} runs, {len(verdicts) - verdicts.count('FAILS')} hold.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seed", type=int, action="append")
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    main(arguments.seed or [0], arguments.words)
