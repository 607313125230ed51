"""An analysis as the command line asks for it: its options, the user's schemes, and the run itself."""

# ruff: noqa: RUF009  `option` makes a field

import contextlib
import importlib
import pkgutil
import re
import sys
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane._columns import SCREEN_LINES, wrapped
from ibplane._files import Store
from ibplane._options import Options, option
from ibplane.cli._console import Screen, note, progress_bar, say, tell
from ibplane.cli._options import Jobs, Quiet, Scheduler, as_flags

if TYPE_CHECKING:
    from ibplane.analysis import Result
    from ibplane.datasets import Corpus
    from ibplane.reporting import Page

_FORKED_BYTES = 5_000_000  # the most text for which processes are used in place of threads
_LAST_STEPS = 3
_LISTED_FILES = 8
_DRAWING = "ibplane.reporting.figures._plots", "matplotlib.backends.backend_pdf", "jinja2"
# These options change no number, so the command that a result records leaves them out.
_WITHOUT_EFFECT = ("out", "jobs", "scheduler", "quiet", "details", "quote_rows")
_OWN_SCHEME = re.compile(r"(?!faiss:|qdrant:|pgvector:).*:")

Details = Annotated[bool, typer.Option("--details", help="Print all that the first screen leaves out.")]
QuoteRows = Annotated[
    bool,
    typer.Option("--quote-rows", help="Let the report and documents.csv quote rows, not only number them."),
]


def _imported(reference: str) -> Any:
    """The object named module:object; a class or function is called to make the scheme."""
    # The working folder stays on the path, as under `python -m`, since the module may import others later.
    sys.path.insert(0, str(Path.cwd()))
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


def named_schemes(names: list[str] | None) -> list[Any]:
    return [_imported(name) if _OWN_SCHEME.match(name) else name for name in dict.fromkeys(names or ())]


def as_path(source: str) -> str:
    """So that a command line does not take it for a flag."""
    return f"./{source}" if source.startswith("-") else source


@contextlib.contextmanager
def measuring(embed: str | None, quiet: bool, resumes: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Show the progress of an analysis. What a user's scheme prints goes to stderr, away from the results."""
    if embed:
        note(f"Embedding with {embed}; texts that were embedded before come from the cache", quiet=quiet)
    try:
        with progress_bar("Measuring", quiet=quiet) as progress, contextlib.redirect_stdout(sys.stderr):
            yield progress
    except KeyboardInterrupt:
        tell("Stopped. Run the same command again to go on from here." if resumes else "Stopped.")
        raise


def _where_the_rest_is(out: Path, removed: list[Path], *, details: bool, quiet: bool) -> list[str]:
    """Even --quiet does not hide what was removed. A subfolder stands for its files."""
    lines = []
    names = list(dict.fromkeys(path.relative_to(out).parts[0] for path in removed))
    if names:
        shown = names if details else names[:_LISTED_FILES]
        more = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
        lines += wrapped(f"Removed what an earlier run had left: {', '.join(shown)}{more}.", hanging=2)
    if not quiet:
        hint = "" if details else " --details prints the rest."
        lines += wrapped(
            f"Wrote {out / 'report.html'}, with the chart and the numbers beside it.{hint}", hanging=2
        )
    return lines


def show(page: "Page", screen: Screen, out: Path, removed: list[Path], *, quiet: bool) -> None:
    """Print the answer, the warnings and where the rest is, in what is left of the screen."""
    from ibplane.reporting import first_screen, whole_page

    own = [text for text in screen.warnings if not any(other.endswith(text) for other in page.warnings)]
    notes = [text for text in page.notes if text not in screen.notes]
    page = replace(page, notes=notes, warnings=list(dict.fromkeys([*own, *page.warnings])))
    screen.warnings.clear()
    end = _where_the_rest_is(out, removed, details=screen.details, quiet=quiet)
    room = SCREEN_LINES - screen.lines - len(end)
    text, warnings = whole_page(page) if screen.details else first_screen(page, room)
    say(text)
    tell(*warnings.splitlines(), *end)


def parse_sizes(text: str | None) -> Any:
    if text is None:
        return None
    if not re.fullmatch(r"\s*[1-9]\d*([,\s]+[1-9]\d*)*[,\s]*", text):
        raise ValueError(f"--sizes must be positive whole numbers such as 2,8,32, not {text!r}")
    return [int(size) for size in re.findall(r"\d+", text)]


def _preload_drawing(progress: Callable[[int, int], None], loader: Executor, done: int, total: int) -> None:
    """The last steps leave a core idle, which can load what will draw their result."""
    progress(done, total)
    if done and total - done <= _LAST_STEPS:
        loader.map(importlib.import_module, _DRAWING)


@dataclass(frozen=True, kw_only=True)
class Request(Options):
    """The options of an analysis, with those that only a command has. Each is named as its flag is."""

    sizes: str | None = None  # type: ignore[assignment]  # as typed
    scheme: list[str] | None = option(
        None,
        "A way to compress the samples; repeat for several. For texts: lzw-dpm, lzw-dpm-word, lzw-presence, "
        "lzw-greedy, lzw-posterior, words-frequent, words-chi2, word-clusters, bpe, hashing, genco. For "
        "tables: columns, tree. For vectors and tables: sign, scalar, prefix, pca, pq, rq, trellis, "
        "posterior, faiss:FACTORY. Or all, or module:object for your own.",
        "NAME",
    )
    codes: list[Path] | None = option(
        None, "Score codes or embeddings that you computed, in .npy, .npz or a table. Repeatable.", "FILE"
    )
    codes_as: str | None = option(
        None, "Whether whole numbers in --codes are vectors to compress, or a finished code.", "vectors|code"
    )
    reference: Path | None = option(
        None,
        "Draw the boundary from your own model's cross-validated probabilities, in .npy or a table.",
        "FILE",
    )
    out: Path = option(Path("results"), "Folder for the result, planes and report.", "DIR")
    jobs: Jobs = -1
    scheduler: Scheduler = None
    quiet: Quiet = False
    details: Details = False
    quote_rows: QuoteRows = False

    def flags(self, without: Collection[str] = ()) -> list[str]:
        """The words of a command line that give the same numbers."""
        left_out = (*without, *_WITHOUT_EFFECT)
        return as_flags({name: given for name, given in vars(self).items() if name not in left_out})

    def run(self, corpus: "Corpus", store: Store | None) -> "Result":
        """With a `store` for its checkpoints, it is a study whose result will be drawn."""
        from ibplane.analysis import analyze_corpus
        from ibplane.datasets import load_codes, load_probabilities
        from ibplane.schemes import PrecomputedScheme

        schemes = named_schemes(self.scheme)
        read_as: Any = self.codes_as or "auto"  # the scheme checks it
        schemes += [
            PrecomputedScheme(corpus.samples(), load_codes(path, corpus), name=path.stem, read_as=read_as)
            for path in self.codes or ()
        ]
        forked = not self.scheduler and self._suits_forks(corpus)
        with (
            measuring(self.embed, self.quiet, store is not None) as progress,
            ThreadPoolExecutor(1) as loader,
        ):
            return analyze_corpus(
                corpus,
                replace(self, sizes=parse_sizes(self.sizes)),
                schemes or None,
                reference=None if self.reference is None else load_probabilities(self.reference, corpus),
                n_jobs=self.jobs,
                scheduler="processes" if forked else self.scheduler,
                checkpoints=store,
                progress=partial(_preload_drawing, progress, loader) if forked and store else progress,
            )

    def _suits_forks(self, corpus: "Corpus") -> bool:
        """Whether to use processes: only for the default schemes, or all, on a small corpus of texts.

        Threads do well enough for vectors and tables, and torch and faiss would not survive a fork.
        """
        if self.scheme not in (None, [], ["all"]) or self.embed or self.codes:
            return False
        samples = corpus.samples()
        sizes = accumulate(map(len, samples.content()))
        return samples.dimensions is None and all(size <= _FORKED_BYTES for size in sizes)
