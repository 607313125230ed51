"""A study on its way: first every scheme and fold, then one task for each plane."""

import platform
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from ibplane._files import library_versions
from ibplane._samples import CROSS_FIT_SAMPLES, Target
from ibplane._version import __version__
from ibplane.analysis._warnings import scheme_warnings
from ibplane.analysis.held_out._ranking import budget_of
from ibplane.analysis.held_out._run import held_out_plan
from ibplane.analysis.paper._run import paper_plan
from ibplane.analysis.results._result import Result
from ibplane.analysis.running._failures import SchemeError
from ibplane.analysis.running._plan import Plan
from ibplane.analysis.running._study import PROTOCOLS, Study
from ibplane.analysis.running._tasks import Runner
from ibplane.analysis.running._traces import shared_points
from ibplane.datasets import Corpus, describe
from ibplane.estimators import entropy_of


def versions() -> dict[str, str]:
    return {"ibplane": __version__, "python": platform.python_version(), **library_versions()}


def _binning(target: Target) -> dict[str, Any]:
    """Of a number, what the planes measure is its bin."""
    bins = {"label_bins": target.n_classes, "label_entropy": entropy_of(np.bincount(target.labels))}
    return bins if target.ordered else {}


def _failure(fits: list[Any]) -> str | None:
    """Why a scheme's fits make no trajectory, if they do not."""
    for fit in fits:
        if isinstance(fit, SchemeError):
            return str(fit)
    return None if shared_points(fits)[0] else "its fits have no size in common; give it fixed sizes"


def run_study(study: Study, corpus: Corpus, runner: Runner) -> Result:
    protocols, names = PROTOCOLS[study.settings.protocol], [scheme.name for scheme in study.schemes]
    plans = [
        paper_plan(study, runner.n_jobs) if one == "paper" else held_out_plan(study) for one in protocols
    ]
    # The paper protocol's two fits on all rows take longest, so they start first. They also need the most
    # memory, so on large data they come last, where they seldom coincide.
    order = plans if len(study.data) <= CROSS_FIT_SAMPLES else reversed(plans)
    tasks = [task for plan in order for task in plan.tasks]

    def fits(plan: Plan, name: str) -> list[Any]:
        return [family[name] for task in plan.fits if name in (family := runner.outcomes[task])]

    with runner.started(study, len(tasks) + len(plans)):
        runner.perform(tasks)
        failures = {name: why for name in names for plan in plans if (why := _failure(fits(plan, name)))}
        first = {name: fits(plans[0], name)[0] for name in names if name not in failures}
        if not first:
            raise ValueError("; ".join(f"scheme {name} failed with {why}" for name, why in failures.items()))
        last = [
            replace(plan.last, run=partial(plan.last.run, traces={name: fits(plan, name) for name in first}))
            for plan in plans
        ]
        finished = runner.perform(last)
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
            **describe(corpus),
            **_binning(study.data.target),
            "kind": study.data.samples.kind,
            "sha256": study.data.digest,
            "true_information": corpus.true_information,
        },
        planes={protocol: one.plane for protocol, one in zip(protocols, finished, strict=True)},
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
        atoms={name: trace["atoms"] for name, trace in first.items() if trace["atoms"] is not None},
        documents=documents,
    )
