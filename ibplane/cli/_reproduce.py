"""`ibplane reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from ibplane.cli._console import progress_bar, say, warn
from ibplane.cli._destination import check_folder
from ibplane.cli._options import Jobs, Quiet, Seed


def reproduce(
    dataset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A dataset to measure; repeat it for several. By default all eight."
        ),
    ] = None,
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR",
            help="The folder to write to. Earlier results there are reused if data, seed and code match.",
        ),
    ] = Path("figures"),
    readings: Annotated[
        bool | None,
        typer.Option(
            "--readings/--no-readings",
            help="Also try other choices where the papers leave one open. The default for one dataset.",
            show_default=False,
        ),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Measure again, and reuse nothing.")] = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
    quiet: Quiet = False,
) -> None:
    """Make the two papers' figures and tables from the data, and test their printed claims."""
    from ibplane import reproduction

    check_folder(out)
    with progress_bar("Experiments", quiet=quiet) as progress:
        made = reproduction.reproduce(
            out, dataset or None, rng=seed, readings=readings, fresh=fresh, n_jobs=jobs, progress=progress
        )
    for what, why in made.failures.items():
        warn(f"{what} was not measured: {why}")
    say(made.summary)
    if made.failures:
        raise ValueError(f"could not measure {', '.join(made.failures)}; the other results are in {out}")
