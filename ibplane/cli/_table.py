"""`ibplane table`: the scores of saved results, for a paper."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ibplane._files import write_file
from ibplane.cli._console import note, say
from ibplane.cli._destination import check_file
from ibplane.cli._options import Quiet
from ibplane.cli._saved import Math, Names, Saved, pairs


def table(
    results: Saved,
    score: Annotated[
        str, typer.Option(metavar="ipar|attained", help="IPAR, or the percentage of the area attained.")
    ] = "ipar",
    name: Names = None,
    math: Math = False,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Give each scheme a row, and each dataset a column.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .tex, .md or .csv file; by default it is printed.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Tabulate the scores of saved results, for each dataset and scheme, with the mean of their seeds."""
    from ibplane.reporting import result_files, score_table

    sources = result_files(results)
    chosen: Any = score  # `score_table` checks it
    try:
        made = score_table(sources, chosen, pairs(name, "--name"), transpose, math=math)
    except TypeError as error:  # a result of another kind is bad input here, and no fault of ours
        raise ValueError(str(error)) from None
    if out is None:
        say(str(made))
        return
    formats = {".tex": made.to_latex, ".md": made.to_markdown, ".csv": made.to_csv}
    if out.suffix.lower() not in formats:
        raise ValueError(f"cannot tell a table's format from the name {out}; end it in .tex, .md or .csv")
    check_file(out, *sources)
    write_file(out, formats[out.suffix.lower()]())
    note(f"Wrote {out}", quiet=quiet)
