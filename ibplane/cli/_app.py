"""The `ibplane` program: its commands, and bad input turned into one line and exit status 2."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from ibplane._version import __version__
from ibplane.cli._console import note

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

for _name in ("analyze", "compare", "plot", "inspect", "train", "predict", "reproduce"):
    if find_spec(f"ibplane.cli._{_name}"):
        app.command()(getattr(import_module(f"ibplane.cli._{_name}"), _name))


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
    """Information planes for text: what a compression scheme keeps, and how much bears on the label."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="ibplane")
    except (ValueError, OSError) as error:
        note(f"error: {error}")
        sys.exit(2)
