"""What a protocol hands to the run of a study."""

from collections.abc import Sequence
from typing import NamedTuple

from ibplane.analysis.results._result import Documents, Plane
from ibplane.analysis.running._tasks import Task


class Plan(NamedTuple):
    tasks: list[Task]  # in the order to start them
    fits: list[Task]  # those of them that trace schemes
    last: Task  # is also given the `traces` of the schemes that did not fail, and makes a `Finished`


class Finished(NamedTuple):
    plane: Plane
    warnings: list[str]
    documents: Documents | None = None
    notes: Sequence[str] = ()
