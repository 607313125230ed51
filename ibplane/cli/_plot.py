"""`ibplane plot`: a saved result, drawn again."""

from pathlib import Path
from typing import Annotated

import typer

from ibplane.cli._console import note
from ibplane.cli._options import Quiet

Limits = tuple[float, float] | None


def _pairs(given: list[str] | None, option: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in given or ()]
    for name, sign, _ in pairs:
        if not sign:
            raise ValueError(
                f"{option} {name} lacks an =; give the scheme or layer, =, and then its {option[2:]}"
            )
    return {name: value for name, _, value in pairs}


def plot(
    result: Annotated[
        Path,
        typer.Argument(metavar="RESULT.json", help="A saved result, or the folder that holds it."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .pdf or .svg file.")] = Path("plane.png"),
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="paper|held-out|both",
            help="The plane to draw, or of a search recall or ndcg; by default all.",
        ),
    ] = None,
    scheme: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A scheme or layer to draw; repeat for more. By default all."),
    ] = None,
    x: Annotated[
        str | None,
        typer.Option(
            "--x", metavar="AXIS", help="complexity, stored-bits, stored-bytes or, of layers, depth."
        ),
    ] = None,
    xscale: Annotated[
        str | None, typer.Option(metavar="log|linear", help="By default log for the held-out plane.")
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="In place of ours; '' for none.")] = None,
    name: Annotated[
        list[str] | None, typer.Option(metavar="SCHEME=TEXT", help="The name to show. Repeatable.")
    ] = None,
    color: Annotated[
        list[str] | None, typer.Option(metavar="SCHEME=COLOR", help="Such as bpe=teal. Repeatable.")
    ] = None,
    xlim: Annotated[Limits, typer.Option(metavar="LOW HIGH", help="The ends of the x axis.")] = None,
    ylim: Annotated[Limits, typer.Option(metavar="LOW HIGH", help="The ends of the y axis.")] = None,
    font: Annotated[str | None, typer.Option(metavar="FAMILY", help="Such as serif.")] = None,
    quiet: Quiet = False,
) -> None:
    """Draw the planes of a saved result, without running the analysis again."""
    from ibplane.analysis import load_result
    from ibplane.reporting import save_plane

    save_plane(
        load_result(result / "result.json" if result.is_dir() else result),
        out,
        protocol=None if protocol == "both" else protocol,
        schemes=scheme or None,
        x=x,
        xscale=xscale,
        title=title,
        names=_pairs(name, "--name"),
        colors=_pairs(color, "--color"),
        xlim=xlim,
        ylim=ylim,
        font=font,
    )
    note(f"Wrote {out}", quiet=quiet)
