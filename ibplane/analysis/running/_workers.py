"""Where calls on a study run: in this thread, on threads, in forked processes or on Dask."""

import contextlib
import ctypes
import multiprocessing
import operator
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from ibplane._threads import in_thread, job_count

T = TypeVar("T")
Call = Callable[[Any], Any]  # takes the study
Submit = Callable[[Call], Future[Any]]

LOCAL_SCHEDULERS = None, "processes"
_PR_SET_PDEATHSIG = 1  # from Linux's prctl.h
_inherited: list[Any] = []  # in a forked worker, the study


def _inherit(study: Any, parent: int) -> None:
    # Have Linux kill this worker when its parent ends, even if a signal leaves the parent no time to do so.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # it has ended already
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    sys.stdout = sys.stderr = sys.__stderr__  # a progress bar's stream may have been locked at the fork
    _inherited.append(study)


def _on_inherited(call: Call) -> Any:
    """GNU OpenMP keeps helper threads for each thread that has used it, and a fork does not copy them.

    The forked thread would wait for its lost helpers for ever. A new thread gets helpers of its own.
    """
    return in_thread(partial(call, _inherited[0])).result()


@contextlib.contextmanager
def _forks(count: int, study: Any) -> Iterator[Submit]:
    """Many small fits spend much of their time in Python, where threads would wait for each other.

    Forks start at once, where new interpreters would each spend seconds on imports.
    """
    others, context = set(multiprocessing.active_children()), multiprocessing.get_context("fork")
    with ProcessPoolExecutor(count, context, _inherit, (study, os.getpid())) as pool:
        pool.submit(int)  # starts them all
        forks = set(multiprocessing.active_children()) - others
        try:
            yield lambda call: pool.submit(_on_inherited, call)
        except BaseException as error:
            for fork in forks:
                fork.kill()
            if isinstance(error, BrokenExecutor):
                raise ChildProcessError(
                    "a worker was killed, perhaps for lack of memory; use fewer jobs"
                ) from error
            raise


@contextlib.contextmanager
def _cluster(address: str, study: Any) -> Iterator[Submit]:
    if find_spec("distributed") is None:
        raise ValueError("a scheduler needs Dask; install it by: pip install distributed")
    import dask
    from distributed import Client

    try:
        client = Client(address, set_as_default=False, timeout=10)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}; start one with `dask scheduler`") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        # Sent once, and as a task, which unlike scattered data outlives the worker that holds it.
        sent = client.submit(partial(operator.getitem, [study], 0), pure=False)
        executor = client.get_executor(pure=False)
        yield lambda call: executor.submit(call, sent)


def _can_fork() -> bool:
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def _here(call: Call, study: Any) -> Future[Any]:
    ended: Future[Any] = Future()
    ended.set_result(call(study))
    return ended


def workers_for(study: Any, n_jobs: int, scheduler: str | None) -> contextlib.AbstractContextManager[Submit]:
    if scheduler not in LOCAL_SCHEDULERS:
        return _cluster(str(scheduler), study)
    if (count := job_count(n_jobs)) == 1:
        return contextlib.nullcontext(partial(_here, study=study))
    if scheduler and _can_fork():
        return _forks(count, study)
    return contextlib.nullcontext(lambda call: in_thread(partial(call, study)))


def both_at_once(first: Callable[[], T], second: Callable[[], T], n_jobs: int) -> tuple[T, T]:
    """Make two calls that would be unsafe on two threads. Where it can, a fork makes the second."""
    if job_count(n_jobs) == 1 or not _can_fork():
        return first(), second()
    with _forks(1, second) as submit:
        later = submit(operator.call)
        return first(), later.result()
