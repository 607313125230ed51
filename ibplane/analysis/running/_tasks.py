"""Tasks, started in order as workers come free, with finished steps kept on disk until the end."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any

from ibplane._files import Store
from ibplane._threads import check_jobs, one_blas_thread
from ibplane._types import Floats
from ibplane.analysis.running._workers import Workers, workers_for

Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Rows:
    """The outcome of a step that gives a row of numbers for each sample."""

    values: Floats


@dataclass(frozen=True, eq=False)
class Step:
    run: Callable[[Any, Any], Any]  # takes the study, and what its task prepared
    key: str | None = None  # names all that the outcome depends on; a step without one is never kept
    outcome: type = Rows  # a dataclass of arrays, numbers and strings; any other outcome is not kept


@dataclass(frozen=True, eq=False)
class Task:
    """Steps that run in one place because they share what `prepare` makes of the study."""

    steps: list[Step]
    prepare: Callable[..., Any] | None = None
    needs: Sequence[Step] = ()  # of earlier tasks; `prepare` gets their outcomes, or else the steps do


def _perform(index: int, task: Task, needed: list[Any], study: Any) -> tuple[int, list[Any]]:
    prepared = task.prepare(study, *needed) if task.prepare else needed
    return index, [step.run(study, prepared) for step in task.steps]


@dataclass
class Runner:
    """Runs rounds of tasks, and gives each step's outcome."""

    n_jobs: int
    scheduler: str | None
    store: Store | None
    progress: Progress | None
    done: int = 0
    total: int = 0

    def __post_init__(self) -> None:
        check_jobs(self.n_jobs)

    @classmethod
    @contextlib.contextmanager
    def resuming(
        cls,
        n_jobs: int,
        scheduler: str | None,
        checkpoints: str | PathLike[str] | Store | None,
        progress: Progress | None,
    ) -> Iterator["Runner"]:
        """A folder is emptied if the block ends well. A command brings a store, and clears that itself."""
        with contextlib.ExitStack() as stack:
            if isinstance(checkpoints, str | PathLike):
                checkpoints = stack.enter_context(Store(checkpoints))
            yield cls(n_jobs, scheduler, checkpoints, progress)

    @contextlib.contextmanager
    def workers(self, study: Any, steps: int) -> Iterator[Callable[[Sequence[Task]], dict[Step, Any]]]:
        """Hold the workers for this many steps, and yield a function that runs a round."""
        self.total = steps
        with one_blas_thread(), workers_for(study, self.n_jobs, self.scheduler) as workers:
            yield partial(self._round, workers)

    def _round(self, workers: Workers, tasks: Sequence[Task]) -> dict[Step, Any]:
        outcomes = {step: found for task in tasks for step in task.steps if (found := self._restore(step))}
        tasks = [replace(task, steps=[s for s in task.steps if s not in outcomes]) for task in tasks]
        waiting, running = [index for index, task in enumerate(tasks) if task.steps], 0
        self._advance(len(outcomes))
        while waiting or running:
            for index in waiting.copy():
                if running < workers.count and all(step in outcomes for step in tasks[index].needs):
                    needed = [outcomes[step] for step in tasks[index].needs]
                    workers.start(partial(_perform, index, replace(tasks[index], needs=()), needed))
                    waiting.remove(index)
                    running += 1
            index, results = workers.result()
            running -= 1
            for step, outcome in zip(tasks[index].steps, results, strict=True):
                outcomes[step] = outcome
                self._keep(step, outcome)
            self._advance(len(results))
        return outcomes

    def _advance(self, steps: int) -> None:
        self.done += steps
        if self.progress is not None:
            self.progress(self.done, self.total)

    def _restore(self, step: Step) -> Any:
        stored = self.store.get(step.key) if self.store and step.key else None
        return stored and step.outcome(**stored)

    def _keep(self, step: Step, outcome: Any) -> None:
        if self.store and step.key and isinstance(outcome, step.outcome):
            self.store.put(
                step.key, {name: value for name, value in vars(outcome).items() if value is not None}
            )
