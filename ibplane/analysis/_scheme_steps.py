"""Running schemes as steps of tasks, for either protocol."""

import copy
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._version import __version__
from ibplane.analysis._study import Study, checked_sizes
from ibplane.analysis._tasks import Arrays, Step, Task
from ibplane.estimators._codes import Codes, as_codes
from ibplane.schemes import Scheme
from ibplane.schemes._atoms import AtomScheme
from ibplane.schemes._protocol import BuiltIn


def step_key(study: Study, *parts: object) -> str:
    return repr((__version__, study.digest, study.settings, *parts))


def _guarded(trace: Callable[[Scheme, Any], Arrays], scheme: Scheme, shared: Any) -> Arrays:
    try:
        return trace(copy.deepcopy(scheme), shared)
    except Exception as error:  # a scheme may be anyone's code, and must not cost the others their results
        return {"failure": f"{type(error).__name__}: {error}"}


def scheme_tasks(
    study: Study, stage: str, prepare: Callable[[], Any], trace: Callable[[Scheme, Any], Arrays]
) -> tuple[list[Task], dict[str, Step]]:
    """A task for each family of schemes, and each scheme's step."""
    families: dict[object, list[Step]] = defaultdict(list)
    steps = {}
    for index, scheme in enumerate(study.schemes):
        # The user's code may have changed since the last run, so its steps are never kept.
        family, key = (
            (scheme.family, step_key(study, stage, scheme.name))
            if isinstance(scheme, BuiltIn)
            else (index, None)
        )
        steps[scheme.name] = Step(partial(_guarded, trace, scheme), key)
        families[family].append(steps[scheme.name])
    return [Task(prepare, members) for members in families.values()], steps


def fit_scheme(
    scheme: Scheme, texts: Sequence[str], labels: NDArray[np.int64], *, list_atoms: bool
) -> Arrays:
    """Fit the scheme, and say what it turned out to be."""
    scheme.fit(texts, labels.copy())
    facts: Arrays = {
        "sizes": checked_sizes(scheme.sizes),
        "size_unit": str(getattr(scheme, "size_unit", "size")),
    }
    if list_atoms and isinstance(scheme, AtomScheme):
        facts["atoms"] = json.dumps(scheme.top_atoms(texts, labels))
    return facts


def encode(scheme: Scheme, texts: Sequence[str], size: int) -> Codes:
    codes = as_codes(scheme.encode(texts, size))
    if len(codes) != len(texts):
        raise ValueError(f"encode gave {len(codes)} codes for {len(texts)} texts")
    return codes


def shared_sizes(outcomes: Sequence[Arrays]) -> list[int]:
    return sorted(set.intersection(*({int(size) for size in outcome["sizes"]} for outcome in outcomes)))


def failure_of(outcomes: Sequence[Arrays]) -> str | None:
    """Why a scheme's steps make no trajectory, if they do not."""
    for outcome in outcomes:
        if "failure" in outcome:
            return outcome["failure"]
    return None if shared_sizes(outcomes) else "its fits have no size in common; give it fixed sizes"


def listed_atoms(outcome: Arrays) -> list[list[str]] | None:
    return json.loads(str(outcome["atoms"])) if "atoms" in outcome else None
