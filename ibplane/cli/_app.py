"""The `ibplane` program: its commands, and errors turned into a message and an exit status."""

import atexit
import gc
import os
import signal
import sys
import traceback
import warnings
from functools import cache
from typing import Annotated

import typer

from ibplane._version import __version__
from ibplane.cli._analyze import analyze, compare
from ibplane.cli._console import note, warn
from ibplane.cli._encode import encode
from ibplane.cli._fit import fit
from ibplane.cli._inspect import inspect
from ibplane.cli._options import CheckedCommand
from ibplane.cli._plot import plot
from ibplane.cli._predict import predict
from ibplane.cli._reproduce import reproduce
from ibplane.cli._search import search
from ibplane.cli._table import table
from ibplane.cli._train import train

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

for _command in (inspect, analyze, compare, plot, table, fit, predict, encode, train, search, reproduce):
    app.command(cls=CheckedCommand)(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ibplane {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Measure how much compressed texts, vectors and tables still tell about a label.

    For a paper: compare, then plot and table. For a model: compare, then fit and predict.
    """


def main(arguments: list[str] | None = None) -> None:
    # Run as a program, we own the process. The garbage collector's default pace costs a tenth of a run.
    if arguments is None:
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # By default these signals end the process at once, which would leave unfinished files behind.
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)  # Windows has no SIGHUP.
            if number and signal.getsignal(number) is signal.SIG_DFL:  # What nohup chose stays.
                signal.signal(number, lambda number, _: sys.exit(128 + number))
    warn_once = cache(warn)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            app(arguments, prog_name="ibplane")
    except Exception as error:
        if os.environ.get("IBPLANE_DEBUG", "") not in ("", "0"):
            traceback.print_exception(error)
        message, status = _explained(error)
        note(message)
        sys.exit(status)


def _explained(error: Exception) -> tuple[str, int]:
    """The message and the exit status, which is 2 for bad input and 1 for a fault of ours."""
    if isinstance(error, ValueError | OSError):
        return f"error: {error}", 2
    if isinstance(error, MemoryError):
        return "error: out of memory; take fewer rows with --sample, or fewer cores with --jobs", 2
    return (
        f"internal error: {type(error).__name__}: {error}\nThis is a bug in ibplane, not a fault of your "
        "input. Please report it, with the traceback that the same command prints under IBPLANE_DEBUG=1.",
        1,
    )
