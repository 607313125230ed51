"""`ibplane inspect`: how DATA was read, and what it holds."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from ibplane.cli._console import say
from ibplane.cli._options import Quiet
from ibplane.cli._reader import Reader, with_reader_options

_EXAMPLES = 3
_EXAMPLE_LENGTH = 70


@with_reader_options
def inspect(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder or the name of a dataset.")],
    reader: Reader,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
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
    say("\n".join(_summary_lines(summary)))
    say("\nFirst rows")
    for text, label in zip(corpus.texts[:_EXAMPLES], corpus.labels, strict=False):
        say(f"  {label}: {text[:_EXAMPLE_LENGTH]!r}{'...' * (len(text) > _EXAMPLE_LENGTH)}")
    if corpus.left_out:
        say("\nLeft out")
        for place, reason in corpus.left_out:
            say(f"  {place}: {reason}")


def _summary_lines(summary: dict[str, Any]) -> Iterator[str]:
    rows, classes = summary["rows"], summary["classes"]
    yield f"Dataset     {summary['name']}{' (subset)' if summary['subset'] else ''}"
    yield f"Rows        {rows:,}"
    yield f"Classes     {len(classes):,}"
    width = max(map(len, classes))
    for label, count in classes.items():
        yield f"  {label:<{width}}  {count:>{len(f'{rows:,}')},}  {count / rows:6.1%}"
    yield f"H(Y)        {summary['label_entropy']:.3f} bits"
    yield f"Duplicates  {summary['duplicates']:,} ({summary['duplicates'] / rows:.1%} of rows repeat a text)"
    yield f"Conflicts   {summary['conflicts']:,} (texts with more than one label)"
    yield f"Splits      {_counts(summary['splits']) or 'none'}"
    if summary["split_overlap"]:
        yield f"Overlap     {_counts(summary['split_overlap'])} (texts in both)"


def _counts(counts: dict[str, int]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in counts.items())
