"""`ibplane inspect`: how DATA was read, and what it holds."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from ibplane._columns import aligned
from ibplane.cli._console import say
from ibplane.cli._options import Data, Quiet, Seed
from ibplane.cli._reader import Reader, with_reader_options

_EXAMPLES = 3
_EXAMPLE_LENGTH = 70
_NUMBERS = 6


@with_reader_options
def inspect(
    data: Data,
    reader: Reader,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Show how DATA is read: rows, classes, duplicates, splits and the rows left out."""
    from ibplane.datasets import describe

    # The notes are this command's result, so they go to stdout.
    corpus = reader.corpus(data, quiet=True)
    summary = describe(corpus)
    if as_json:
        left_out = [row._asdict() for row in corpus.left_out]
        reading = {"notes": corpus.notes, "warnings": corpus.warnings, "left_out": left_out}
        say(json.dumps(summary | reading, indent=2, allow_nan=False))
        return
    if not quiet:
        say("\n".join([*corpus.notes, ""]))
    samples = corpus.samples()
    say("\n".join([*_summary_lines(summary, samples.noun), "", "First rows"]))
    for row, label in enumerate(corpus.labels[:_EXAMPLES]):
        say(f"  {label}: {_start(samples, row)}")
    if corpus.left_out:
        say("\nLeft out")
        first = {reason: place for place, reason in reversed(corpus.left_out)}
        for reason, rows in Counter(reason for _, reason in corpus.left_out).items():
            say(f"  {rows:,} with {reason}, from {first[reason]}; --json lists them")


def _start(samples: Any, row: int) -> str:
    """The sample's preview, or without one its first numbers."""
    import numpy as np

    [text] = samples.previews(np.array([row]))
    if text or "vectors" not in samples.views():
        return repr(text[:_EXAMPLE_LENGTH]) + "..." * (len(text) > _EXAMPLE_LENGTH)
    vector = samples.views()["vectors"].plain()[row]
    numbers = vector.toarray().ravel() if hasattr(vector, "toarray") else vector
    return " ".join(f"{number:.4g}" for number in numbers[:_NUMBERS]) + " ..." * (len(numbers) > _NUMBERS)


def _summary_lines(summary: dict[str, Any], sample: str) -> Iterator[str]:
    rows, classes = summary["rows"], summary["classes"]
    yield f"Dataset     {summary['name']}{' (subset)' if summary['subset'] else ''}"
    yield f"Rows        {rows:,}"
    if summary["dimensions"]:
        yield f"Dimensions  {summary['dimensions']:,}"
    if summary["target"] == "number":
        yield "Label       a number from {0:,.7g} to {2:,.7g}, with median {1:,.7g}".format(
            *summary["label_range"]
        )
    else:
        yield f"Classes     {len(classes):,}"
        shares = [[label, f"{count:,}", f"{count / rows:.1%}"] for label, count in classes.items()]
        yield from (f"  {line}" for line in aligned(shares, right=[1, 2]))
        yield f"H(Y)        {summary['label_entropy']:.3f} bits (the label's entropy)"
    copies = summary["duplicates"]
    yield f"Duplicates  {copies:,} ({copies / rows:.1%} of rows repeat a {sample})"
    yield f"Conflicts   {summary['conflicts']:,} ({sample}s with more than one label)"
    yield f"Splits      {_counts(summary['splits']) or 'none'}"
    if summary["split_overlap"]:
        yield f"Overlap     {_counts(summary['split_overlap'])} ({sample}s in both)"
    if summary["groups"]:
        shared = _counts(summary["group_overlap"])
        yield f"Groups      {summary['groups']:,}" + (f" (in both splits: {shared})" if shared else "")


def _counts(counts: dict[str, int]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in counts.items())
