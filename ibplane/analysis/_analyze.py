"""The front door: from labelled texts to a result."""

import numbers
import operator
import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ibplane._version import __version__
from ibplane.analysis._held_out import HeldOutRun
from ibplane.analysis._paper import PaperRun
from ibplane.analysis._posteriors import checked_posteriors
from ibplane.analysis._result import Plane, Result
from ibplane.analysis._scheme_steps import failure_of, listed_atoms
from ibplane.analysis._study import MAX_SIZE, PROTOCOLS, Settings, Study, checked_sizes
from ibplane.analysis._tasks import Arrays, Progress, Runner, Step, Task
from ibplane.analysis._warnings import PLANE_WARNINGS, data_warnings
from ibplane.datasets import Corpus, as_corpus, describe
from ibplane.schemes._registry import as_scheme

_RUNS: dict[str, type[PaperRun | HeldOutRun]] = {"paper": PaperRun, "held-out": HeldOutRun}
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "embo", "sentencepiece")
_NAMING = "ibplane.schemes.TransformerScheme(transformer, name=...) names a transformer"


def make_study(
    corpus: Corpus,
    schemes: Any,
    *,
    protocol: str,
    rng: Any,
    sizes: Sequence[int] | None,
    budget: float,
    folds: int,
    bandwidth: float | None,
    reference: Any,
) -> Study:
    """Check everything that the user gave, before any work starts."""
    if sizes is not None and max(sizes := checked_sizes(sizes)) > MAX_SIZE:
        raise ValueError(f"the largest size may be {MAX_SIZE:,}, not {max(sizes):,}")
    settings = Settings(
        protocol=protocol,
        seed=int(rng if isinstance(rng, numbers.Integral) else np.random.default_rng(rng).integers(2**32)),
        sizes=sizes,
        budget=float(budget),
        folds=operator.index(folds),
        bandwidth=None if bandwidth is None else float(bandwidth),
    )
    if isinstance(schemes, Mapping):
        raise ValueError(f"give the schemes as a list; {_NAMING}")
    several = isinstance(schemes, Iterable) and not isinstance(schemes, str)
    chosen = [as_scheme(given, sizes) for given in (schemes if several else [schemes])]
    names = [scheme.name for scheme in chosen]
    if not names or len(set(names)) < len(names) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"give one or more schemes, each with a name of its own, not {names}; {_NAMING}")
    study = Study(corpus, chosen, settings)
    if reference is None:
        return study
    if protocol == "paper":
        raise ValueError("a reference belongs to the held-out protocol; choose held-out or both")
    return replace(study, reference=checked_posteriors(reference, study.classes, len(corpus.texts)))


class _Analysis:
    """One study on its way: first every scheme and fold, then one task for each plane."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.runs = {protocol: _RUNS[protocol](study) for protocol in PROTOCOLS[study.settings.protocol]}
        self.failures: dict[str, str] = {}
        self.atoms: dict[str, dict[str, list[str]]] = {}
        self.plane_steps: dict[str, Step] = {}

    def plane_tasks(self, outcomes: dict[Step, Arrays]) -> list[Task]:
        traced = {
            protocol: {name: [outcomes[step] for step in steps] for name, steps in run.steps.items()}
            for protocol, run in self.runs.items()
        }
        for scheme in self.study.schemes:
            own = [by_name[scheme.name] for by_name in traced.values()]
            if failure := next(filter(None, map(failure_of, own)), None):
                self.failures[scheme.name] = failure
            elif atoms := listed_atoms(own[0][0]):
                self.atoms[scheme.name] = dict(zip(self.study.classes, atoms, strict=False))
        if len(self.failures) == len(self.study.schemes):
            raise ValueError(
                "; ".join(f"scheme {name} failed with {why}" for name, why in self.failures.items())
            )
        tasks = []
        for protocol, run in self.runs.items():
            kept = {name: own for name, own in traced[protocol].items() if name not in self.failures}
            self.plane_steps[protocol] = Step(partial(run.plane, [outcomes[step] for step in run.common]))
            tasks.append(Task(kept.copy, [self.plane_steps[protocol]]))
        return tasks

    def result(self, outcomes: dict[Step, Plane]) -> Result:
        study, summary = self.study, describe(self.study.corpus)
        planes = {protocol: outcomes[step] for protocol, step in self.plane_steps.items()}
        return Result(
            dataset={**summary, "sha256": study.digest, "true_information": study.corpus.true_information},
            planes=planes,
            warnings=[
                *study.corpus.warnings,
                *data_warnings(summary),
                *(f"{name} failed and is left out: {why}" for name, why in self.failures.items()),
                *(text for protocol, plane in planes.items() for text in PLANE_WARNINGS[protocol](plane)),
            ],
            settings={"schemes": [scheme.name for scheme in study.schemes], **asdict(study.settings)},
            versions={
                "ibplane": __version__,
                "python": platform.python_version(),
                **{library: version(library) for library in _LIBRARIES},
            },
            failures=self.failures,
            atoms=self.atoms,
        )


def run_studies(studies: Sequence[Study], runner: Runner) -> list[Result]:
    """Analyse several corpora, with the tasks of all of them in one queue."""
    analyses = [_Analysis(study) for study in studies]
    runs = [run for analysis in analyses for run in analysis.runs.values()]
    tasks = [task for run in runs for task in run.tasks]
    with runner.workers(sum(len(task.steps) for task in tasks) + len(runs)):
        outcomes = runner.run(tasks)
        planes = runner.run([task for analysis in analyses for task in analysis.plane_tasks(outcomes)])
    return [analysis.result(planes) for analysis in analyses]


def analyze(
    texts: Iterable[str] | Corpus,
    labels: Iterable[Any] | None = None,
    schemes: Any = ("lzw-dpm",),
    protocol: Literal["paper", "held-out", "both"] = "both",
    rng: int | np.random.Generator | None = 0,
    *,
    split: Iterable[str] | None = None,
    sizes: Sequence[int] | None = None,
    budget: float = 32.0,
    folds: int = 5,
    reference: Any = None,
    bandwidth: float | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
    checkpoints: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Trace compression schemes through the information plane, and score each by IPAR.

    Parameters
    ----------
    texts, labels
        Lists, arrays or data-frame columns; or a `Corpus` alone.
    schemes
        Names from `ibplane.schemes.BUILT_IN`, `Scheme` objects or scikit-learn transformers. One that
        fails is listed in `failures`, and the others' results are kept.
    protocol
        "held-out" measures on documents that nothing was fitted on, and is the one to decide by.
        "paper" fits and measures on the same documents, as the LZW paper does.
    rng
        The seed of every random choice.
    split
        "train", "dev" or "test" for each text. Without it the data are cut into `folds`, of which
        only one is scored past 20,000 rows.
    sizes
        The sizes of the built-in schemes; by default 2 to 1,024, and on until the budget is reached.
    budget
        The held-out IPAR covers complexities from 0 to this many bits.
    reference
        Your own model's held-out p(y|x) for the boundary: an array with a row for each text and a
        column for each class in sorted order, or a data frame or mapping with a column named for each.
    bandwidth
        Of the paper protocol's kernel; by default the one of greatest leave-one-out likelihood.
    n_jobs, scheduler
        The number of threads, or the address of a Dask scheduler. Neither changes the numbers.
    checkpoints
        A folder for finished tasks, from which an interrupted call resumes. It is emptied on success.
    progress
        Called with the steps done and the steps in all.

    Examples
    --------
    >>> from ibplane.datasets import make_demo
    >>> result = analyze(make_demo(600), schemes=["words-chi2"], protocol="held-out", sizes=[4, 16])
    >>> result.planes["held-out"].schemes["words-chi2"].sizes
    [4, 16]
    """
    if isinstance(texts, Corpus):
        if labels is not None or split is not None:
            raise ValueError("a Corpus brings its own labels and split; give neither")
        corpus = texts
    elif labels is None:
        raise ValueError("give a label for each text; for a file, give ibplane.datasets.load_corpus(path)")
    else:
        corpus = as_corpus(texts, labels, split)
    study = make_study(
        corpus,
        schemes,
        protocol=protocol,
        rng=rng,
        sizes=sizes,
        budget=budget,
        folds=folds,
        bandwidth=bandwidth,
        reference=reference,
    )
    runner = Runner(n_jobs, scheduler, None if checkpoints is None else Path(checkpoints), progress)
    return run_studies([study], runner)[0]
