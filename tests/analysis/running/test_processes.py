"""No worker outlives its program or hangs, and threads leave multiprocessing alone."""

import contextlib
import os
import signal
import subprocess
import sys

import pytest

from ibplane._threads import thread_map

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
WORKERS = "from ibplane.analysis.running._workers import workers_for"


@contextlib.contextmanager
def program(code, **env):
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, env=os.environ | env, start_new_session=True
    ) as running:
        try:
            yield running
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(running.pid, signal.SIGKILL)


@linux
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_their_program_and_release_its_output(ending):
    code = f"""{WORKERS}
import os, time
def work(study):
    os.write(1, b"started\\n")
    time.sleep(600)
with workers_for(None, 3, "processes") as submit:
    submit(work).result()
"""
    with program(code) as running:
        assert running.stdout.readline() == b"started\n"
        running.send_signal(signal.Signals[ending])
        assert running.communicate(timeout=30)[0] == b""  # which waits for every holder of the pipe


@linux
def test_a_worker_can_use_openmp_after_its_parent_has():
    code = f"""{WORKERS}
import numpy as np
from sklearn.cluster import KMeans
def work(study):
    return len(set(KMeans(3, n_init=1, random_state=0).fit_predict(study)))
work(rows := np.random.default_rng(0).normal(size=(2000, 2)))
with workers_for(rows, 2, "processes") as submit:
    print(submit(work).result())
"""
    with program(code, OMP_NUM_THREADS="2") as running:
        assert running.communicate(timeout=120)[0].strip() == b"3"


@linux
def test_threads_leave_the_start_method_open():
    code = f"""{WORKERS}
import multiprocessing
from ibplane._threads import thread_map
with workers_for(-1, 2, None) as submit:
    one = submit(abs).result()
    print(one, *thread_map(abs, [-2, -3], 2), multiprocessing.get_start_method(allow_none=True))
"""
    with program(code) as running:
        assert running.communicate(timeout=120)[0].strip() == b"1 2 3 None"


@pytest.mark.parametrize("n_jobs", [None, 3, -1])
def test_a_map_on_threads_keeps_the_order_and_passes_errors_on(n_jobs):
    assert thread_map(str, range(50), n_jobs) == list(map(str, range(50)))
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda x: 1 / x, [2, 1, 0, 3], n_jobs)
