"""What `analyze` and `compare` share: their options, the user's schemes, and the run itself."""

import contextlib
import importlib
import pkgutil
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane._files import Store
from ibplane.cli._console import note, progress_bar, say, warn
from ibplane.cli._reader import Reader

if TYPE_CHECKING:
    from ibplane.analysis import Result
    from ibplane.datasets import Corpus

Schemes = Annotated[
    list[str] | None,
    typer.Option(
        "--scheme",
        metavar="NAME",
        help="Of texts: lzw-dpm, lzw-dpm-word, lzw-presence, lzw-greedy, lzw-posterior, words-frequent, "
        "words-chi2, word-clusters, bpe, hashing, genco. Of vectors: sign, scalar, prefix, pca, pq, rq, "
        "posterior, faiss:FACTORY. Or all, or module:object for your own. Repeat for several.",
    ),
]
CodeFiles = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="Precomputed codes or embeddings as a scheme, in .npy, .npz or a table. Repeatable.",
    ),
]
CodesAs = Annotated[
    str | None,
    typer.Option(metavar="vectors|code", help="Whether whole numbers in --codes are embeddings or one code."),
]
ReferenceFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Your model's held-out class probabilities, for the boundary, in .npy or a table.",
    ),
]
Sizes = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Sizes of the built-in schemes, such as 2,8,32. By default their own."),
]
Budget = Annotated[
    float | None,
    typer.Option(
        help="The held-out IPAR covers this many bits. By default 32, or more if a scheme starts later."
    ),
]
MaxBits = Annotated[float | None, typer.Option(help="Recommend only codes of at most this complexity.")]
Repeats = Annotated[
    str | None,
    typer.Option(
        metavar="shared|draws", help="Equal samples share one unit of weight, or each is its own draw."
    ),
]
Folds = Annotated[int, typer.Option(help="Folds of the held-out protocol, where the data have no split.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for the result, planes and report.")]

# The outputs whose names a user's own data might have.
TABLES = ("result.json", "ranking.csv", "overview.csv", "documents.csv")
_PARSED = (
    "scheme",
    "codes",
    "codes_as",
    "reference",
    "sizes",
    "seed",
)  # other options go to `analyze` as they are
_FORKED_CHARACTERS = 5_000_000
_OWN_SCHEME = re.compile(r"(?!faiss:).*:")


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


def _meanwhile(progress: Callable[[int, int], None], done: int, total: int) -> None:
    """While other processes work, load what will draw their result, which saves that time at the end."""
    progress(done, total)
    if done:
        importlib.import_module("ibplane.reporting")
        importlib.import_module("matplotlib.backends.backend_pdf")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options that decide the numbers, each named as its flag is."""

    scheme: list[str]
    codes: list[Path]
    codes_as: str | None
    reference: Path | None
    protocol: str
    sizes: str | None
    budget: float | None
    folds: int
    bandwidth: float | None = None
    correction: str | None = None
    repeats: str | None
    max_bits: float | None
    embed: str | None
    embed_prefix: str | None
    seed: int

    def run(self, corpus: "Corpus", store: Store, jobs: int, scheduler: str | None, quiet: bool) -> "Result":
        from ibplane import analyze
        from ibplane.datasets import load_codes, load_probabilities
        from ibplane.schemes import PrecomputedScheme

        schemes = [
            _imported(name) if _OWN_SCHEME.match(name) else name for name in dict.fromkeys(self.scheme)
        ]
        read_as: Any = self.codes_as or "auto"  # the scheme checks it
        schemes += [
            PrecomputedScheme(corpus.samples(), load_codes(path, corpus), name=path.stem, read_as=read_as)
            for path in self.codes
        ]
        options = {
            name: value for name, value in vars(self).items() if name not in _PARSED and value is not None
        }
        if self.embed:
            note(
                f"Embedding with {self.embed}; texts that it has met before come from the cache", quiet=quiet
            )
        forked = not scheduler and self._suits_forks(corpus)
        try:
            # Whatever a user's scheme prints is not a result.
            with progress_bar("Measuring", quiet=quiet) as progress, contextlib.redirect_stdout(sys.stderr):
                return analyze(
                    corpus,
                    schemes=schemes or None,
                    rng=self.seed,
                    sizes=None if self.sizes is None else _parse_sizes(self.sizes),
                    reference=None if self.reference is None else load_probabilities(self.reference, corpus),
                    n_jobs=jobs,
                    scheduler="processes" if forked else scheduler,
                    checkpoints=store,
                    progress=partial(_meanwhile, progress) if forked else progress,
                    **options,
                )
        except KeyboardInterrupt:
            note("Stopped. The same command goes on from the finished tasks.")
            raise

    def _suits_forks(self, corpus: "Corpus") -> bool:
        """Every built-in scheme on few texts. Threads of torch or faiss would not survive a fork."""
        plain = corpus.vectors is None and not (self.embed or self.codes)
        return self.scheme == ["all"] and plain and sum(map(len, corpus.texts)) <= _FORKED_CHARACTERS

    def command(self, name: str, data: str | None, reader: Reader) -> str:
        """The command line that gives the same numbers."""
        words = ["ibplane", name, *([] if data is None else [f"./{data}" if data.startswith("-") else data])]
        for option in fields(self):
            given = getattr(self, option.name)
            if given is not None and (name, option.name) != ("compare", "protocol"):
                for value in given if isinstance(given, list) else [given]:
                    words += [f"--{option.name.replace('_', '-')}", str(value)]
        return shlex.join([*words, *reader.arguments()])


def report(result: "Result", written: list[Path], quiet: bool) -> None:
    from ibplane.reporting import summary

    say(summary(result))
    for text in result.warnings:
        warn(text)
    note(f"Wrote {', '.join(path.name for path in written)} in {written[0].parent}", quiet=quiet)
