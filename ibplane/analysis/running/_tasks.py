"""Tasks, started in order as workers come free, with their outcomes kept on disk until the end."""

import contextlib
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import Any

from ibplane._files import Store
from ibplane._threads import check_jobs, job_count, one_blas_thread
from ibplane.analysis.running._failures import SchemeError
from ibplane.analysis.running._workers import LOCAL_SCHEDULERS, workers_for

Progress = Callable[[int, int], None]

_ARRAY = "\0array"  # In a stored outcome, {_ARRAY: name} stands for an array.


@dataclass(frozen=True, eq=False)
class Task:
    """A call on the study. Each entry of `needs` is a further keyword, with the outcomes of those tasks.

    A task with a `key` is kept on disk. Its outcome must then be made of dicts, lists, arrays, numbers and
    strings, and depend on nothing but its key and the study's.
    """

    run: Callable[..., Any]
    key: object = None
    needs: Mapping[str, Sequence["Task"]] = field(default_factory=dict)


class Runner:
    """Runs rounds of tasks on one study, and holds their `outcomes`."""

    def __init__(
        self,
        n_jobs: int,
        scheduler: str | None,
        checkpoints: str | PathLike[str] | Store | None,
        progress: Progress | None,
    ) -> None:
        check_jobs(n_jobs)
        self.n_jobs, self.scheduler, self.progress = n_jobs, scheduler, progress
        self.store: Any = checkpoints
        self.outcomes: dict[Task, Any] = {}

    @contextlib.contextmanager
    def started(self, study: Any, total: int) -> Iterator[None]:
        """Hold the workers for this many tasks.

        A folder of checkpoints is emptied if the block ends well. A command brings a store, and clears that
        itself.
        """
        self.study, self.total = study, total
        with contextlib.ExitStack() as stack:
            if isinstance(self.store, str | PathLike):
                self.store = stack.enter_context(Store(self.store))
            with one_blas_thread(), workers_for(study, self.n_jobs, self.scheduler) as self._submit:
                yield

    def perform(self, tasks: Sequence[Task]) -> list[Any]:
        outcomes = self.outcomes
        # A cluster's scheduler keeps its own queue.
        most = job_count(self.n_jobs) if self.scheduler in LOCAL_SCHEDULERS else math.inf
        for task in tasks:
            self._restore(task)
        waiting = [task for task in tasks if task not in outcomes]
        running: dict[Future[Any], Task] = {}
        self._report()
        while waiting or running:
            for task in waiting.copy():
                if len(running) < most and all(one in outcomes for own in task.needs.values() for one in own):
                    needed = {name: [outcomes[one] for one in own] for name, own in task.needs.items()}
                    running[self._submit(partial(task.run, **needed))] = task
                    waiting.remove(task)
            ended = next(as_completed(running))
            task = running.pop(ended)
            outcomes[task] = ended.result()
            self._keep(task)
            self._report()
        return [outcomes[task] for task in tasks]

    def _report(self) -> None:
        if self.progress is not None:
            self.progress(len(self.outcomes), self.total)

    def _restore(self, task: Task) -> None:
        if self.store and task.key and (stored := self.store.get(repr((self.study.key, task.key)))):
            self.outcomes[task] = json.loads(
                stored["outcome"], object_hook=lambda one: stored[one[_ARRAY]] if _ARRAY in one else one
            )

    def _keep(self, task: Task) -> None:
        arrays: dict[str, Any] = {}

        def set_aside(value: Any) -> dict[str, str]:
            if isinstance(value, SchemeError):
                raise value
            name = str(len(arrays))
            arrays[name] = value
            return {_ARRAY: name}

        if self.store and task.key:
            with contextlib.suppress(SchemeError):  # A failure is not kept, as it may be for lack of memory.
                arrays["outcome"] = json.dumps(self.outcomes[task], default=set_aside)
                self.store.put(repr((self.study.key, task.key)), arrays)
