"""The numbers do not depend on where or how often the tasks run, and bad input stops before they do."""

import multiprocessing
import os
import signal
import warnings

import numpy as np
import pytest

from ibplane import analyze
from ibplane.analysis.held_out import _run as _held_out
from ibplane.analysis.results._file import result_json
from ibplane.analysis.running._tasks import Runner, Task
from ibplane.datasets import make_demo
from ibplane.schemes import built_in


def run(**options):
    settings = {"schemes": ["lzw-dpm", "words-chi2"], "sizes": [4, 32], "n_jobs": 1, **options}
    return result_json(analyze(make_demo(200), **settings))


@pytest.fixture(scope="module")
def serial():
    return run()


def test_the_seed_decides_and_the_jobs_do_not(serial):
    assert run(n_jobs=2) == serial
    assert run(rng=1) != serial


def test_global_state_is_left_alone():
    def state():
        return np.random.get_state()[1].tolist(), np.geterr(), list(warnings.filters)  # noqa: NPY002

    run()  # late imports may add filters of their own
    before = state()
    run(n_jobs=2)
    assert state() == before


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_processes_give_the_numbers_of_threads(serial):
    assert run(n_jobs=2, scheduler="processes") == serial


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_runs_inside_a_forked_worker(serial):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(run).get(120) == serial


class Fatal:
    name, sizes = "fatal", (1,)

    def fit(self, texts, labels):
        os.kill(os.getpid(), signal.SIGKILL)

    def encode(self, texts, size):
        raise AssertionError


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_killed_process_ends_the_run_with_its_cause():
    with pytest.raises(ChildProcessError, match="killed"):
        run(schemes=[Fatal()], n_jobs=2, scheduler="processes")
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_task_waits_for_what_it_needs_and_an_error_reaches_the_caller(n_jobs):
    first, second = (Task(lambda study, own=own: study + own) for own in (1, 2))
    total = Task(lambda study, parts: sum(parts), needs={"parts": [first, second]})
    with (runner := Runner(n_jobs, None, None, None)).started(10, 4):
        assert runner.perform([first, total, second]) == [11, 23, 12]
        with pytest.raises(ZeroDivisionError):
            runner.perform([Task(lambda study: 1 / 0)])


def test_an_interrupted_run_resumes_from_its_finished_tasks(serial, tmp_path, monkeypatch):
    def interrupt(done, total):
        if done >= total - 2:  # only the two planes are left
            raise KeyboardInterrupt

    folder = tmp_path / "kept"
    with pytest.raises(KeyboardInterrupt):
        run(checkpoints=folder, progress=interrupt)
    next(folder.iterdir()).write_bytes(b"PK damaged")
    traced, trace = [], _held_out._tracer
    monkeypatch.setattr(_held_out, "_tracer", lambda *given, whole: traced.append(1) or trace(*given, whole))
    assert run(checkpoints=folder) == serial
    assert len(traced) <= 1
    assert not folder.exists()


def test_a_failure_is_not_kept(serial, tmp_path, monkeypatch):
    def interrupt(done, total):
        if done >= total - 2:
            raise KeyboardInterrupt

    def no_memory(*_):
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(type(built_in("words-chi2")), "fit", no_memory)
        run(checkpoints=tmp_path, progress=interrupt)
    assert run(checkpoints=tmp_path) == serial


def test_kept_tasks_of_other_settings_are_not_reused(serial, tmp_path):
    def interrupt(done, total):
        if done > 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(checkpoints=tmp_path, progress=interrupt, rng=7)
    assert run(checkpoints=tmp_path) == serial


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_gives_the_same_numbers_when_a_worker_is_killed(serial):
    import distributed

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        killed = []

        def kill_a_worker(done, total):
            if done and not killed:
                killed.append(cluster.workers[0].process.process)
                os.kill(killed[0].pid, signal.SIGKILL)

        assert run(scheduler=cluster.scheduler_address, progress=kill_a_worker) == serial
        assert killed[0].exitcode not in (None, 0)
        X = np.random.default_rng(0).normal(size=(200, 8))
        here, there = (
            result_json(analyze(X, X[:, 0] > 0, "all", "held-out", folds=2, scheduler=address))
            for address in (None, cluster.scheduler_address)
        )
        assert here == there


class Broken:
    name, sizes = "broken", (1,)

    def fit(self, texts, labels):
        pass

    def encode(self, texts, size):
        return [0]


def test_a_failing_scheme_is_reported_and_the_others_are_kept():
    result = analyze(make_demo(100), schemes=[Broken(), "hashing"], sizes=[8, 16])
    assert "gave 1 codes for 100 texts" in result.failures["broken"]
    assert [list(plane.schemes) for plane in result.planes.values()] == [["hashing"], ["hashing"]]
    assert any(text.startswith("broken failed") for text in result.warnings)


@pytest.mark.parametrize("fault", [ValueError, IndexError])
def test_a_fault_in_an_estimator_is_not_blamed_on_the_scheme(fault, monkeypatch):
    def broken(*_):
        raise fault("ours")

    monkeypatch.setattr("ibplane.estimators._held_out.code_lengths", broken)
    with pytest.raises((RuntimeError, IndexError), match="ours"):
        analyze(make_demo(60), None, "hashing", "held-out")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schemes": Broken()}, "scheme broken failed"),
        ({"schemes": ["lzw"]}, "no scheme 'lzw'"),
        ({"schemes": ["bpe", "bpe"]}, "a name of its own"),
        ({"schemes": [3]}, "not a scheme"),
        ({"protocol": "all"}, "paper, held-out or both"),
        ({"sizes": [0]}, "positive whole numbers"),
        ({"sizes": [10**9]}, "largest size"),
        ({"budget": float("nan")}, "budget"),
        ({"repeats": "all"}, "shared"),
        ({"max_bits": 0}, "most bits"),
        ({"embed_prefix": "query: "}, "name the model"),
        ({"schemes": "rq"}, "rq is a scheme of vectors, and these samples are texts"),
        ({"folds": 1}, "at least 2"),
        ({"n_jobs": 0}, "jobs"),
        ({"n_jobs": None}, "jobs"),
        ({"sizes": 64}, "must be a list"),
        ({"schemes": {"hashing": Broken()}}, "as a list"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        analyze(make_demo(60), **options)
