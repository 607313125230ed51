"""The command line: parse arguments, call the library, print.

Command modules import the library inside their functions, so that `--help` answers at once.
"""

from ibplane.cli._app import main

__all__ = ["main"]
