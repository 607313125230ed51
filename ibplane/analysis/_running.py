"""A study on its way: first every scheme and fold, then one task for each plane."""

import json
import platform
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ibplane._files import library_versions
from ibplane._samples import CROSS_FIT_SAMPLES, Target
from ibplane._version import __version__
from ibplane.analysis._warnings import scheme_warnings
from ibplane.analysis.held_out._ranking import budget_of
from ibplane.analysis.held_out._run import HeldOutRun
from ibplane.analysis.paper._run import PaperRun
from ibplane.analysis.results._result import Result
from ibplane.analysis.running._scheme_steps import ProtocolRun, failure_of
from ibplane.analysis.running._study import PROTOCOLS, Study
from ibplane.analysis.running._tasks import Runner, Task
from ibplane.datasets import Corpus, describe
from ibplane.estimators import entropy_of


def versions() -> dict[str, str]:
    return {"ibplane": __version__, "python": platform.python_version(), **library_versions()}


def _binning(target: Target) -> dict[str, Any]:
    """Of a number, what the planes measure is its bin."""
    bins = {"label_bins": target.n_classes, "label_entropy": entropy_of(np.bincount(target.labels))}
    return bins if target.ordered else {}


def run_study(study: Study, corpus: Corpus, runner: Runner) -> Result:
    runs: dict[str, ProtocolRun] = {
        protocol: PaperRun(study, runner.n_jobs) if protocol == "paper" else HeldOutRun(study)
        for protocol in PROTOCOLS[study.settings.protocol]
    }
    names = [scheme.name for scheme in study.schemes]
    # The paper protocol's two fits on all rows take longest, so they start first. They also need the most
    # memory, so on large data they come last, where they seldom coincide.
    order = list(runs.values())[:: 1 if len(study.data) <= CROSS_FIT_SAMPLES else -1]
    tasks = [task for run in order for task in run.tasks]
    with runner.workers(study, sum(len(task.steps) for task in tasks) + len(runs)) as perform:
        outcomes = perform(tasks)
        traces = {
            name: [[outcomes[step] for step in run.steps[name]] for run in runs.values()] for name in names
        }
        failures = {name: why for name in names for own in traces[name] if (why := failure_of(own))}
        if not (first := {name: traces[name][0][0] for name in names if name not in failures}):
            raise ValueError("; ".join(f"scheme {name} failed with {why}" for name, why in failures.items()))
        last = [run.last_step(outcomes, list(first)) for run in runs.values()]
        made = perform([Task([step]) for step in last])
    finished, summary = [made[step] for step in last], describe(corpus)
    if (documents := finished[-1].documents) and corpus.positions is not None:
        documents = replace(documents, row=np.array(corpus.positions)[documents.row - 1] + 1)
    settings = {
        "schemes": names,
        **asdict(study.settings),
        "embed_revision": study.embed_revision,
        "budget": budget_of(study),
    }
    return Result(
        dataset={
            **summary,
            **_binning(study.data.target),
            "kind": study.data.samples.kind,
            "sha256": study.data.digest,
            "true_information": corpus.true_information,
        },
        planes={protocol: one.plane for protocol, one in zip(runs, finished, strict=True)},
        warnings=[
            *corpus.warnings,
            *study.data.samples.warnings(),
            *(f"{name} failed and is left out: {why}" for name, why in failures.items()),
            *(text for name, trace in first.items() for text in scheme_warnings(name, trace)),
            *(text for one in finished for text in one.warnings),
        ],
        notes=[*filter(None, [corpus.subset]), *(text for one in finished for text in one.notes)],
        settings=settings,
        versions=versions(),
        failures=failures,
        atoms={name: json.loads(trace.atoms) for name, trace in first.items() if trace.atoms},
        documents=documents,
    )
