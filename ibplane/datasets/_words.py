"""Words for the reader's messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Spelling = Literal["arguments", "flags", "none"]  # "none" is for a file that no option reaches

_SPELLING: ContextVar[Spelling] = ContextVar("spelling", default="arguments")


@contextmanager
def spelling(style: Spelling) -> Iterator[None]:
    """Have the messages that are built inside spell the reader's options in this style."""
    token = _SPELLING.set(style)
    try:
        yield
    finally:
        _SPELLING.reset(token)


def option(name: str, value: str | bool | None = None) -> str:
    """An option as its user would type it: `header=False` in Python, --no-header in a command."""
    if _SPELLING.get() != "flags":
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return f"{flag} {value}" if isinstance(value, str) else flag


def offer(remedy: str) -> str:
    """A remedy that needs an option, or nothing if the user cannot give one."""
    return "" if _SPELLING.get() == "none" else remedy


def listing(items: Iterable[str], most: int = 8, joint: str = ", ") -> str:
    """Items for a one-line message."""
    every = list(items)
    shown = joint.join(item if len(item) <= 100 else f"{item[:97]}..." for item in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


@contextmanager
def about(name: str) -> Iterator[None]:
    """Name the file in an error's message."""
    try:
        yield
    except ValueError as error:
        if not name:
            raise
        kind = type(error) if type(error).__module__.startswith(__package__) else ValueError
        raise kind(f"{name}: {error}") from None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
