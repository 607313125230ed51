"""What `analyze` and `compare` share: their options, the user's schemes, and the run itself."""

import contextlib
import pkgutil
import re
import shlex
import sys
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane.cli._console import note, progress_bar, say, warn
from ibplane.cli._reader import Reader

if TYPE_CHECKING:
    from ibplane.analysis import Result
    from ibplane.analysis._study import Study
    from ibplane.datasets import Corpus

Schemes = Annotated[
    list[str] | None,
    typer.Option(
        "--scheme",
        metavar="NAME",
        help="lzw-dpm, lzw-dpm-word, lzw-presence, lzw-greedy, words-frequent, words-chi2, "
        "word-clusters, bpe, hashing, genco, or module:object for your own. Repeat for several.",
    ),
]
CodeFiles = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE", help="Precomputed codes or embeddings as a scheme (.npy, .npz, .csv). Repeatable."
    ),
]
ReferenceFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Your model's held-out class probabilities, for the boundary (.npy, .csv)."
    ),
]
Sizes = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Sizes of the built-in schemes, such as 2,8,32. By default 2 to 1024."),
]
Budget = Annotated[float, typer.Option(help="The held-out IPAR covers complexities up to this many bits.")]
Folds = Annotated[int, typer.Option(help="Folds of the held-out protocol, where the data have no split.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for the result, planes and report.")]

# The outputs whose names a user's own data might have.
TABLES = ("result.json", "ranking.csv", "overview.csv")


def _imported(reference: str) -> Any:
    """The object named module:object; a class or function is called to make the scheme."""
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` would; it stays, for the module's later imports
    try:
        found = pkgutil.resolve_name(reference)
        return (
            found() if isinstance(found, type) or (callable(found) and not hasattr(found, "fit")) else found
        )
    except Exception as error:  # the user's module can raise anything
        raise ValueError(
            f"cannot load scheme {reference} ({type(error).__name__}: {error}); "
            "give module:object, with the module installed or in this folder"
        ) from error


def _parse_sizes(text: str) -> list[int]:
    if not re.fullmatch(r"\s*[1-9]\d*([,\s]+[1-9]\d*)*[,\s]*", text):
        raise ValueError(f"--sizes must be positive whole numbers such as 2,8,32, not {text!r}")
    return [int(size) for size in re.findall(r"\d+", text)]


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options that decide the numbers, each named as its flag is."""

    scheme: list[str]
    codes: list[Path]
    reference: Path | None
    protocol: str
    sizes: str | None
    budget: float
    folds: int
    bandwidth: float | None
    seed: int

    def study(self, corpus: "Corpus") -> "Study":
        from ibplane.analysis._analyze import make_study
        from ibplane.datasets._arrays import load_codes, load_probabilities
        from ibplane.schemes import PrecomputedScheme

        schemes = [_imported(name) if ":" in name else name for name in dict.fromkeys(self.scheme)]
        schemes += [
            PrecomputedScheme(corpus.texts, load_codes(path, corpus), name=path.stem) for path in self.codes
        ]
        return make_study(
            corpus,
            schemes,
            protocol=self.protocol,
            rng=self.seed,
            sizes=None if self.sizes is None else _parse_sizes(self.sizes),
            budget=self.budget,
            folds=self.folds,
            bandwidth=self.bandwidth,
            reference=None if self.reference is None else load_probabilities(self.reference, corpus),
        )

    def command(self, name: str, data: str | None, reader: Reader) -> str:
        """The command line that gives the same numbers."""
        words = ["ibplane", name, *([] if data is None else [f"./{data}" if data.startswith("-") else data])]
        for option in fields(self):
            given = getattr(self, option.name)
            if given is not None and (name, option.name) != ("compare", "protocol"):
                for value in given if isinstance(given, list) else [given]:
                    words += [f"--{option.name}", str(value)]
        return shlex.join([*words, *reader.arguments()])


def run(
    studies: "list[Study]", commands: list[str], out: Path, jobs: int, scheduler: str | None, quiet: bool
) -> "list[Result]":
    from ibplane.analysis._analyze import run_studies
    from ibplane.analysis._tasks import Runner

    try:
        # Whatever a user's scheme prints is not a result.
        with progress_bar("Measuring", quiet=quiet) as progress, contextlib.redirect_stdout(sys.stderr):
            results = run_studies(studies, Runner(jobs, scheduler, out / ".checkpoints", progress))
    except KeyboardInterrupt:
        note("Stopped. The same command goes on from the finished tasks.")
        raise
    return [replace(result, command=command) for result, command in zip(results, commands, strict=True)]


def deliver(result: "Result", folder: Path, quiet: bool) -> None:
    from ibplane.reporting import summary, write_outputs

    written = write_outputs(result, folder)
    say(summary(result))
    for text in result.warnings:
        warn(text)
    note(f"Wrote {', '.join(path.name for path in written)} in {folder}", quiet=quiet)
