"""How hot loops are compiled."""

# numba makes its settings and a dispatcher's cache at run time.
# mypy: disable-error-code="attr-defined"

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from numba.core import config, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from ibplane._kernel_cache import KernelCache


class _Kernel(CPUDispatcher):
    """Compiles even under NUMBA_DISABLE_JIT, since vector instructions have no meaning in plain Python."""

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock:
            disabled, config.DISABLE_JIT = config.DISABLE_JIT, False  # numba's own functions must compile too
            try:
                return super().compile(sig)
            finally:
                config.DISABLE_JIT = disabled


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first use, without the interpreter's lock, and keep the result on disk where possible."""
    if function is None:
        return partial(kernel, **options)
    usual = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True, "boundscheck": None}
    compiled = _Kernel(function, targetoptions=usual | options)
    with contextlib.suppress(RuntimeError, OSError):  # no folder can be written, so each run compiles
        compiled._cache = KernelCache(compiled)
    return compiled


@contextlib.contextmanager
def on_first_compile(tell: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `tell` once if a kernel has to be compiled."""
    token, source = os.pipe()  # its one byte goes to one reader, among threads and forked workers alike
    os.write(source, b".")
    os.close(source)

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if os.read(token, 1):
                tell()

        def on_end(self, _: event.Event) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Listener()):
            yield
    finally:
        os.close(token)
