"""What commands print: results to stdout; notes, warnings and progress to stderr."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ibplane._columns import wrapped

# Control characters in labels, atoms or file names could otherwise drive the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_NOTE_LINES = 7  # Notes get at most this many lines, so that the ranking still fits the screen.
_COMPILING = "Compiling the fast loops. This takes some seconds, and later runs reuse them."


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match.group())[1:-1], text)


def write_out(content: bytes) -> None:
    """Write all of it to stdout, or raise: an unbuffered stream takes what fits, and reports no error."""
    sys.stdout.flush()
    try:
        rest = memoryview(content)
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) or 0 :]
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes stdout again at exit, which would fail in the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise OSError(
            f"cannot write to standard output ({error.strerror}), so the output is cut short"
        ) from None


def say(text: str = "") -> None:
    """A line of results. What the stream's encoding lacks is written as an escape."""
    line = f"{printable(text)}\n"
    if not hasattr(sys.stdout, "buffer"):  # a notebook's stream, or a StringIO
        sys.stdout.write(line)
        return
    write_out(line.replace("\n", os.linesep).encode(sys.stdout.encoding, "backslashreplace"))


@dataclass
class Screen:
    """What a command has said on stderr so far, so that its answer can take just the rest of one screen."""

    details: bool  # nothing is held back
    lines: int = 0
    notes: list[str] = field(default_factory=list)  # those that were printed
    warnings: list[str] = field(default_factory=list)  # they are printed after the answer

    def note(self, text: str) -> None:
        if text == _COMPILING and text in self.notes:  # each dataset and seed may compile further loops
            return
        lines = wrapped(text, hanging=2)
        if not self.details and self.lines + len(lines) > _NOTE_LINES:
            lines = [] if self.lines > _NOTE_LINES else ["(--details prints more notes.)"]
            self.lines = _NOTE_LINES + 1
        else:
            self.lines += len(lines)
            self.notes.append(text)
        tell(*lines)


_screens: list[Screen] = []  # the one in use, if any; threads share it


@contextmanager
def one_screen(*, details: bool) -> Iterator[Screen]:
    """Within it, notes are wrapped and counted. Warnings wait, and those still waiting come at its end."""
    screen = Screen(details)
    _screens.append(screen)
    try:
        yield screen
    finally:
        _screens.pop()
        for text in screen.warnings:
            warn(text)


def tell(*lines: str) -> None:
    """Lines for stderr, as they are."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def note(text: str, *, quiet: bool = False) -> None:
    if quiet:
        return
    if _screens:
        _screens[-1].note(text)
    else:
        tell(text)


def warn(text: str) -> None:
    if _screens:
        _screens[-1].warnings.append(text)
    else:
        tell(f"warning: {text}")


@contextmanager
def progress_bar(title: str, *, quiet: bool) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the tasks done and the tasks in all."""
    from rich.console import Console
    from rich.progress import BarColumn as Bar, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from ibplane._kernels import on_first_compile

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), Bar(), MofNCompleteColumn(), TimeElapsedColumn()
    hidden = quiet or not console.is_terminal
    bar = Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False)
    with bar, on_first_compile(lambda: note(_COMPILING, quiet=quiet)):
        task = bar.add_task(printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
