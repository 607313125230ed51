"""numba's cache of compiled kernels, made so that it can only ever cost time.

numba checks a cached kernel against the kernel's own file alone. But the compiled code also holds the kernels
that it calls and the constants that it reads, wherever those are defined. Here each entry carries a digest of
all of them and of its own bytes, and an entry that does not match is compiled again.
"""

import contextlib
import hashlib
import pickle
from collections.abc import Callable, Iterator
from functools import cache
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_LIBRARIES = ("numba", "numpy", "math")  # a kernel's calls into these are numba's own code


@cache
def _file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _names(code: CodeType) -> list[str]:
    """The global names and attributes that this code, or a function within it, refers to."""
    inner = (
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    )
    return [*code.co_names, *inner]


def _ingredients(value: Any, names: list[str], seen: set[Any]) -> Iterator[object]:
    """All that the compiler takes from `value`, in code that refers to these names."""
    yield getattr(value, "targetoptions", None)
    value = getattr(value, "__wrapped__", value)  # the Python function of a kernel or an intrinsic
    if isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        if value.__module__.partition(".")[0] not in _LIBRARIES:
            yield _file_digest(value.__code__.co_filename)
            own = _names(value.__code__)
            used = *(value.__globals__.get(name) for name in own), value.__defaults__
            yield from _ingredients(used, own, seen)
    elif isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
        for name in names:
            if name in vars(value):
                yield from _ingredients(vars(value)[name], [own for own in names if own != name], seen)
    elif isinstance(value, tuple):
        for part in value:
            yield from _ingredients(part, names, seen)
    elif isinstance(value, np.ndarray | np.generic):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, Number | str | np.dtype | type):
        yield value


class _CheckedEntries(IndexDataCacheFile):
    """Keeps each entry with its digest."""

    def __init__(self, folder: str, name: str, stamp: Any, kernel: Any) -> None:
        super().__init__(folder, f"{name}.checked", stamp)  # apart from the entries of numba's own format
        self._kernel = kernel

    def _digest(self, key: Any, content: bytes) -> bytes:
        # A set prints in another order in each process.
        parts = (
            {name: sorted(own) if isinstance(own, set) else own for name, own in part.items()}
            if isinstance(part, dict)
            else part
            for part in _ingredients(self._kernel, [], set())
        )
        return hashlib.sha256(repr((self._version, key, *parts)).encode() + content).digest()

    def save(self, key: Any, data: Any) -> None:
        content = dumps(data)
        super().save(key, (self._digest(key, content), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # it is absent, or damaged in any of many ways
            digest, content = super().load(key)
            if digest == self._digest(key, content):
                return pickle.loads(content)  # numba's format, and bytes that this code wrote
        return None

    def _load_index(self) -> dict[Any, str]:
        try:
            return dict(super()._load_index())
        except Exception:  # a damaged index counts as empty, so the next save replaces it
            return {}


class KernelCache(FunctionCache):
    def __init__(self, kernel: Any) -> None:
        function: Callable[..., Any] = kernel.py_func
        super().__init__(function)
        stamp = _file_digest(function.__code__.co_filename)  # now, since an upgrade may replace the file
        self._cache_file = _CheckedEntries(self.cache_path, self._impl.filename_base, stamp, kernel)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first load its whole compiler, which takes a third of a second in each process.

        Compiled code needs only the runtime, and the symbols that the module of hashes adds.
        """
        import numba.cpython.hashing  # noqa: F401

        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError, ValueError):  # a full disk, or a damaged name in the index
            super().save_overload(sig, data)
