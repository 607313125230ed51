"""Threads for jobs, and BLAS on one thread, so that its sums run in one order on any number of cores."""

import numbers
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, as_completed
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock, Thread
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
Item = TypeVar("Item")

_lock, _limit = Lock(), ExitStack()
_holders = 0


def check_jobs(n_jobs: int) -> None:
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"the number of jobs must be positive, or -1 for every core, not {n_jobs}")


def job_count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` stands for, as scikit-learn reads it."""
    import joblib

    with joblib.parallel_config("threading"):
        return joblib.effective_n_jobs(n_jobs)


def in_thread(call: Callable[[], T]) -> Future[T]:
    """Start a call on a new thread, which does not keep an interrupted program from ending.

    An executor's threads would. The thread pools of multiprocessing and joblib do not, but from Python 3.14
    on they start a process that tracks their locks, and fix the program's start method.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def thread_map(function: Callable[[Item], T], items: Iterable[Item], n_jobs: int | None) -> list[T]:
    """The function of each item, in order. After an error or an interruption no further item starts."""
    waiting, results = deque(enumerate(items)), {}
    if (count := min(job_count(n_jobs), len(waiting))) <= 1:
        return [function(item) for _, item in waiting]

    def work() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            results[index] = function(item)

    try:
        for thread in as_completed([in_thread(work) for _ in range(count)]):
            thread.result()
    finally:
        waiting.clear()
    return [results[index] for index in range(len(results))]


@lru_cache(1)
def _controller(n_modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import loads another."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the process's, so of calls that overlap, the first sets it and the last lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller(len(sys.modules)).limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
