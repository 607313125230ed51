"""A cached kernel is used only if it is whole, and made of today's source."""

import importlib
import os
import subprocess
import sys

import pytest

from ibplane import _kernel_cache

SOURCES = {
    "toy_numbers": "STEP = 1",
    "toy_inner": "from ibplane._kernels import kernel\n@kernel\ndef scale(x): return 2 * x",
    "toy_outer": (
        "from ibplane._kernels import kernel\nfrom toy_inner import scale\nfrom toy_numbers import STEP\n"
        "@kernel(fastmath={'reassoc', 'contract', 'nsz'})\ndef both(x): return scale(x) + STEP\n"
        "@kernel\ndef alone(x): return -x"
    ),
}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Imports the toy kernels as a new run would, after replacing these sources."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def start(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        _kernel_cache._file_digest.cache_clear()
        for name in SOURCES:
            sys.modules.pop(name, None)
        return importlib.import_module("toy_outer")

    toy = start(**SOURCES)
    assert (toy.both(10), toy.alone(10)) == (21, -10)
    return start


def test_a_change_to_a_constant_or_a_called_kernel_compiles_only_what_uses_it(start):
    assert start(toy_numbers="STEP = 5").both(10) == 25
    toy = start(toy_inner=SOURCES["toy_inner"].replace("2 *", "3 *"))
    assert (toy.both(10), toy.alone(10)) == (35, -10)
    assert (bool(toy.both.stats.cache_hits), bool(toy.alone.stats.cache_hits)) == (False, True)


def test_the_vector_instructions_count_only_for_the_kernels_that_use_them():
    from ibplane import _lanes
    from ibplane._text import _bits, _trie

    lanes = _kernel_cache._file_digest(_lanes.__file__)
    assert lanes in _kernel_cache._ingredients(_trie.child_of, [], set())
    assert lanes not in _kernel_cache._ingredients(_bits._tally, [], set())


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-900] + bytes(40) + old[-860:]])
def test_a_damaged_file_is_replaced(start, tmp_path, suffix, damage):
    (path,) = tmp_path.rglob(f"*alone*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    for cached in False, True:
        toy = start()
        assert (toy.alone(10), bool(toy.alone.stats.cache_hits)) == (-10, cached)


def test_a_failed_write_costs_only_time_and_leaves_no_old_kernel_in_use(start, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(_kernel_cache._CheckedEntries, "_save_data", full)
    changed = SOURCES["toy_outer"].replace("+ STEP", "+ STEP + 1")
    assert [start(toy_outer=changed).both(10), start().both(10)] == [22, 22]


def test_another_process_finds_the_cache_and_compiles_despite_the_switch_that_disables_numba(start, tmp_path):
    code = (
        "import numba, toy_outer; from ibplane._lanes import bit_count; from ibplane._kernels import kernel;"
        "import numpy as np; count = kernel(lambda x: bit_count(np.arange(x).sum()));"
        "print(toy_outer.both(10), len(toy_outer.both.stats.cache_hits), count(4), numba.config.DISABLE_JIT)"
    )
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    env = {**os.environ, "NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": "", "PYTHONPATH": paths}
    assert subprocess.check_output([sys.executable, "-c", code], env=env).split() == [b"21", b"1", b"2", b"1"]
