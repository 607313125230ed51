"""Independent tasks, run on threads or a Dask cluster, with finished steps kept on disk until the end."""

import contextlib
import hashlib
import io
import numbers
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from boltons.fileutils import atomic_save
from threadpoolctl import threadpool_limits

Arrays = dict[str, Any]  # whatever numpy stores without pickle
Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Step:
    run: Callable[[Any], Any]  # takes what its task prepared
    # Names all that the outcome, which is then `Arrays`, depends on. A step without a key is never kept.
    key: str | None = None


@dataclass(frozen=True, eq=False)
class Task:
    """Steps that run in one place because they share what `prepare` returns."""

    prepare: Callable[[], Any]
    steps: list[Step]


def _perform(index: int, task: Task) -> tuple[int, list[Any]]:
    shared = task.prepare()
    return index, [step.run(shared) for step in task.steps]


@dataclass
class Runner:
    """Runs rounds of tasks, and gives each step's outcome."""

    n_jobs: int
    scheduler: str | None
    checkpoints: Path | None
    progress: Progress | None
    done: int = 0
    total: int = 0
    kept: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not isinstance(self.n_jobs, numbers.Integral) or self.n_jobs == 0:
            raise ValueError(f"the number of jobs must be positive, or -1 for every core, not {self.n_jobs}")

    @contextlib.contextmanager
    def workers(self, steps: int) -> Iterator[None]:
        """Hold the workers for this many steps. What was kept is removed once they all succeed."""
        self.total = steps
        with contextlib.ExitStack() as stack:
            # Tasks fill the cores, and one BLAS thread sums in one order on every machine.
            stack.enter_context(threadpool_limits(1, "blas"))
            if self.scheduler is None:
                stack.enter_context(joblib.parallel_config("threading", n_jobs=self.n_jobs))
            else:
                client = stack.enter_context(_connect(self.scheduler))
                stack.enter_context(joblib.parallel_config("dask", client=client, n_jobs=-1))
            yield
        for path in self.kept:
            path.unlink(missing_ok=True)
        if self.checkpoints is not None:
            with contextlib.suppress(OSError):  # it holds another run's steps, or was never needed
                self.checkpoints.rmdir()

    def run(self, tasks: Sequence[Task]) -> dict[Step, Any]:
        outcomes = {step: found for task in tasks for step in task.steps if (found := self._restore(step))}
        waiting = [replace(task, steps=[s for s in task.steps if s not in outcomes]) for task in tasks]
        self._advance(len(outcomes))
        calls = [joblib.delayed(_perform)(index, task) for index, task in enumerate(waiting) if task.steps]
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1, pre_dispatch="all")
        for index, results in parallel(calls):
            for step, outcome in zip(waiting[index].steps, results, strict=True):
                outcomes[step] = outcome
                self._keep(step, outcome)
            self._advance(len(results))
        return outcomes

    def _advance(self, steps: int) -> None:
        self.done += steps
        if self.progress is not None:
            self.progress(self.done, self.total)

    def _path(self, step: Step) -> Path | None:
        if self.checkpoints is None or step.key is None:
            return None
        return self.checkpoints / f"{hashlib.sha256(step.key.encode()).hexdigest()[:32]}.npz"

    def _restore(self, step: Step) -> Arrays | None:
        if (path := self._path(step)) is None:
            return None
        self.kept.append(path)
        try:
            with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # absent or damaged: do the step
            return None

    def _keep(self, step: Step, outcome: Arrays) -> None:
        if (path := self._path(step)) is not None and "failure" not in outcome:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_save(str(path), overwrite_part=True) as file:
                np.savez(file, **outcome)


def _connect(address: str) -> Any:
    if find_spec("distributed") is None:
        raise ValueError("a scheduler needs Dask: install ibplane with its extra, as ibplane[cluster]")
    from distributed import Client

    try:
        return Client(address, set_as_default=False, timeout=10)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}; start one with `dask scheduler`") from error
