"""The reader's options, declared once for every command that takes DATA."""

import functools
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from ibplane.cli._console import note, progress_bar, warn
from ibplane.cli._options import as_flags, with_options

if TYPE_CHECKING:
    from ibplane.datasets import Batch, Corpus


def _option(metavar: str | None, help: str) -> Any:
    return field(default=None, metadata={"help": help, "metavar": metavar, "show_default": False})


@dataclass(frozen=True, kw_only=True)
class Reader:
    """The reader's options as given on the command line; None leaves a choice to the reader."""

    text_column: list[str] | None = _option(  # noqa: RUF009
        "COLUMN", "Name, or number from 1, of the text column. Repeat to join several."
    )
    vector_column: list[str] | None = _option(  # noqa: RUF009
        "COLUMN", "The vectors: a column of lists, or a pattern such as 'e*'. 'none' reads no vectors."
    )
    drop_column: list[str] | None = _option("COLUMN", "Leave this column out. Repeat for several.")  # noqa: RUF009
    keep_column: list[str] | None = _option(  # noqa: RUF009
        "COLUMN", "Use a column that would be left out, such as an id. Repeat for several."
    )
    columns_as: str | None = _option(
        "table|vectors", "table: each column has its own unit. vectors: all share one, as in an embedding."
    )
    target: str | None = _option(
        "classes|number", "Whether the label is a class, or a number such as a price."
    )
    label_column: str | None = _option("COLUMN", "Name or number of the label column.")
    split_column: str | None = _option("COLUMN", "Column of train, dev and test; 'none' ignores any split.")
    group_column: str | None = _option(
        "COLUMN", "Column of authors, patients or the like, or 'none'. No group is both fitted on and scored."
    )
    time_column: str | None = _option("COLUMN", "Column of dates or times, or 'none'.")
    labels: str | None = _option("FILE", "A separate file with each row's label.")
    test: str | None = _option("PATH", "A separate file or folder of test rows.")
    positive: str | None = _option(
        "LABEL", "Make two classes: this label, and all others. A row may have several labels."
    )
    no_label: str | None = _option("LABEL", "Leave out the rows with this label; 'none' keeps every label.")
    merge_labels: Annotated[
        bool | None, typer.Option("--merge-labels", help="Also merge single letters, such as a and A.")
    ] = None
    sample: int | None = _option("N", "Use N rows drawn at random. The file may be larger than memory.")
    format: str | None = _option("NAME", "Such as csv, json, parquet, labelled-lines or lines.")
    encoding: str | None = _option("NAME", "Such as utf-8 or cp1250.")
    separator: str | None = _option("CHAR", "One character, or 'tab'.")
    decimal: str | None = _option(
        "point|comma", "The decimal mark. The other mark then stands for thousands."
    )
    header: bool | None = _option(None, "Whether the first row names the columns.")
    quotes: bool | None = _option(None, 'Whether " encloses a cell or is plain text.')
    skip_rows: int | None = _option("N", "Skip this many rows above the table.")
    sheet: str | None = _option("NAME", "The sheet of a workbook.")
    seed: int = 0  # the command's own option

    def corpus(self, data: str, quiet: bool = False) -> "Corpus":
        """Read labelled samples, and print the reader's notes and warnings."""
        from ibplane.datasets import load_corpus, spelling

        with spelling("flags"), Console(stderr=True, quiet=not sys.stderr.isatty()).status("Reading"):
            corpus = load_corpus(data, rng=self.seed, **self._given())
        _report(corpus, quiet)
        return corpus

    def batches(self, data: str, quiet: bool = False, **fitted: Any) -> Iterator["Batch"]:
        """Read samples without labels, some rows at a time, and print the notes and warnings."""
        from ibplane.datasets import load_batches, spelling

        batches = load_batches(data, **self._given() | fitted)
        # A bar would come between the lines of output on the same terminal.
        with progress_bar("Reading", quiet=quiet or sys.stdout.isatty()):
            while True:
                with spelling("flags"):  # only while reading, as the caller runs between the batches
                    batch = next(batches, None)
                if batch is None:
                    return
                _report(batch, quiet)
                yield batch

    def arguments(self) -> list[str]:
        """The given options as command-line words."""
        return as_flags(self._given())

    def _given(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if value not in (None, []) and name != "seed"
        }


def _report(rows: "Batch", quiet: bool) -> None:
    for line in rows.notes:
        note(line, quiet=quiet)
    for line in rows.warnings:
        warn(line)


def with_reader_options(command: Callable[..., None], without: Collection[str] = ()) -> Callable[..., None]:
    """Replace a command's `reader` parameter by a flag for each field of `Reader` that it uses."""

    @functools.wraps(command)
    def seeded(reader: Reader, **given: Any) -> None:
        command(reader=replace(reader, seed=given.get("seed", 0)), **given)

    return with_options("reader", Reader, **dict.fromkeys([*without, "seed"]))(seeded)


# For the commands that apply a model: it knows its features, and needs no labels.
with_model_options = functools.partial(
    with_reader_options,
    without=[
        "target",
        "positive",
        "merge_labels",
        "no_label",
        "labels",
        "sample",
        "group_column",
        "time_column",
        "split_column",
        "keep_column",
    ],
)
