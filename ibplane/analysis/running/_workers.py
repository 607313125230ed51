"""Where calls on a study run: in this thread, on threads, in forked processes or on Dask."""

import contextlib
import math
import multiprocessing
import operator
import queue
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from typing import Any

import joblib

Call = Callable[[Any], Any]  # takes the study


@dataclass(frozen=True)
class Workers:
    count: float  # of calls that are worth starting before one has ended
    start: Callable[[Call], object]
    result: Callable[[], Any]  # waits for the next call to end, and raises what it raised


@contextlib.contextmanager
def _threads(count: int, study: Any) -> Iterator[Workers]:
    """Unlike an executor's, these threads do not keep an interrupted program from ending."""
    ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def run(call: Call) -> None:
        future: Future[Any] = Future()
        try:
            future.set_result(call(study))
        except BaseException as error:
            future.set_exception(error)
        ended.put(future)

    with ThreadPool(count) as pool:
        yield Workers(count, lambda call: pool.apply_async(run, [call]), lambda: ended.get().result())


_inherited: list[Any] = []  # in a forked worker, the study


def _inherit(study: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    sys.stdout = sys.stderr = sys.__stderr__  # a progress bar's stream may have been locked at the fork
    _inherited.append(study)


def _on_inherited(call: Call) -> Any:
    return call(_inherited[0])


@contextlib.contextmanager
def _forks(count: int, study: Any) -> Iterator[Workers]:
    """Many small fits spend much of their time in Python, where threads would wait for each other."""
    ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _inherit, (study,)) as pool:
        pool.submit(int)  # starts them all
        forks = set(multiprocessing.active_children()) - others
        try:
            yield Workers(
                count,
                lambda call: pool.submit(_on_inherited, call).add_done_callback(ended.put),
                lambda: ended.get().result(),
            )
        except BaseException as error:
            for fork in forks:
                fork.terminate()
            if isinstance(error, BrokenExecutor):
                raise ChildProcessError(
                    "a worker was killed, perhaps for lack of memory; use fewer jobs"
                ) from error
            raise


@contextlib.contextmanager
def _cluster(address: str, study: Any) -> Iterator[Workers]:
    if find_spec("distributed") is None:
        raise ValueError("a scheduler needs Dask; install it by: pip install distributed")
    import dask
    from distributed import Client, as_completed

    try:
        client = Client(address, set_as_default=False, timeout=10)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}; start one with `dask scheduler`") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        # Sent once, and as a task, which unlike scattered data outlives the worker that holds it.
        sent = client.submit(partial(operator.getitem, [study], 0), pure=False)
        futures = as_completed(loop=client.loop)
        yield Workers(
            math.inf,
            lambda call: futures.add(client.submit(call, sent, pure=False)),
            lambda: next(futures).result(),
        )


def workers_for(study: Any, n_jobs: int, scheduler: str | None) -> contextlib.AbstractContextManager[Workers]:
    if scheduler not in (None, "processes"):
        return _cluster(scheduler, study)
    with joblib.parallel_config("threading"):
        count = joblib.effective_n_jobs(n_jobs)
    if count == 1:
        calls: list[Call] = []
        return contextlib.nullcontext(Workers(1, calls.append, lambda: calls.pop()(study)))
    forking = scheduler and sys.platform == "linux" and not multiprocessing.current_process().daemon
    return (_forks if forking else _threads)(count, study)
