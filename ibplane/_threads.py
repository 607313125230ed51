"""How many threads a job has, and BLAS on one, so that its sums run in one order on any number of cores."""

import numbers
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock, _limit = Lock(), ExitStack()
_holders = 0


def check_jobs(n_jobs: int) -> None:
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"the number of jobs must be positive, or -1 for every core, not {n_jobs}")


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
