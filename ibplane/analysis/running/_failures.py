"""A scheme's failure, which must not cost the other schemes their results."""

import os
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class SchemeError(Exception):
    """The scheme itself failed, and not the code that measures it."""


@contextmanager
def blaming(*, built_in: bool) -> Iterator[None]:
    """A user's scheme may raise anything. A built-in one may only refuse the data; all else is our bug."""
    its_own = (ValueError, MemoryError) if built_in else (Exception,)
    try:
        yield
    except its_own as error:
        if os.environ.get("IBPLANE_DEBUG") == "1":
            traceback.print_exception(error)
        raise SchemeError(f"{type(error).__name__}: {error}") from error


def guarded(name: str, measure: Callable[..., Any], *arguments: Any) -> Any:
    """What the call gives, or else the `SchemeError` that it raises."""
    try:
        return measure(*arguments)
    except SchemeError as error:
        return SchemeError(str(error))  # a new one, whose traceback keeps no arrays in memory
    except ValueError as error:  # which would pass for a fault in the input
        raise RuntimeError(f"ibplane failed to measure the codes of {name}: {error}") from error
