"""Running the steps: exact search and every scheme first, then the Gaussian limit at the schemes' sizes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ibplane.analysis.running._scheme_steps import Failure, scheme_tasks
from ibplane.analysis.running._tasks import Runner, Step, Task
from ibplane.analysis.search._measuring import (
    Found,
    SearchStudy,
    SearchTrace,
    search_codes,
    search_exactly,
    search_ideally,
)
from ibplane.analysis.search._quality import Gains
from ibplane.analysis.search._result import ExactSearch, SearchCurve
from ibplane.analysis.search._scoring import Scorer
from ibplane.schemes import BuiltIn

_LIMIT_STEPS = 2  # the limit's sizes are divided among this many steps, which can run at once


@dataclass(frozen=True, eq=False)
class Measured:
    schemes: dict[str, SearchCurve]
    limit: SearchCurve
    whole: ExactSearch
    failures: dict[str, str]
    warnings: list[str]


def run_search(study: SearchStudy, gains: Gains | None, runner: Runner) -> Measured:
    exact = Step(search_exactly, study.key("exact"), Found)
    any_study: Any = study  # the steps of schemes ask a study only for its schemes and keys
    _, steps = scheme_tasks(any_study, "codes", lambda _: None, search_codes, SearchTrace)
    with runner.workers(study, 1 + len(steps) + _LIMIT_STEPS) as perform:
        # Each scheme is its own task. Searching costs far more than the fitting that schemes could share.
        outcomes = perform([Task([step]) for step in [*steps.values(), exact]])
        found = {name: outcomes[step] for name, step in steps.items()}
        failures = {name: one.reason for name, one in found.items() if isinstance(one, Failure)}
        if not (traces := {name: one for name, one in found.items() if name not in failures}):
            raise ValueError("; ".join(f"scheme {name} failed with {why}" for name, why in failures.items()))
        stored_bits = np.unique(np.concatenate([trace.stored_bits for trace in traces.values()]))
        parts = [part.tolist() for part in np.array_split(stored_bits, _LIMIT_STEPS)]
        limit_steps = [
            Step(partial(search_ideally, part), study.key("limit", part), Found) for part in parts if part
        ]
        runner.total -= _LIMIT_STEPS - len(limit_steps)
        ideal = perform([Task([step]) for step in limit_steps])
        rng = np.random.default_rng([study.seed, *b"bootstrap"])
        scorer = Scorer(study.collection, gains, outcomes[exact].results[0], rng)
        built_in = {scheme.name: isinstance(scheme, BuiltIn) for scheme in study.schemes}
        return Measured(
            schemes={
                name: replace(curve, built_in=built_in[name]) for name, curve in scorer.curves(traces).items()
            },
            limit=scorer.limit(stored_bits, np.concatenate([ideal[step].results for step in limit_steps])),
            whole=scorer.whole(),
            failures=failures,
            warnings=[
                *(f"{name} failed and is left out: {why}" for name, why in failures.items()),
                *(text for trace in traces.values() for text in trace.warnings.splitlines()),
            ],
        )
