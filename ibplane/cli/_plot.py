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
            help="Which plane to draw; by default all. For a search, recall or ndcg.",
        ),
    ] = None,
    scheme: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A scheme or layer to draw; repeat for more. By default all."),
    ] = None,
    x: Annotated[
        str | None,
        typer.Option(
            "--x",
            metavar="AXIS",
            help="The x axis: complexity, stored-bits, stored-bytes, or for layers depth.",
        ),
    ] = None,
    xscale: Annotated[
        str | None,
        typer.Option(metavar="log|linear", help="The x axis's scale; by default log for the held-out plane."),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The title; '' for none.")] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="SCHEME=TEXT", help="Show a scheme under another name. Repeatable."),
    ] = None,
    color: Annotated[
        list[str] | None,
        typer.Option(metavar="SCHEME=COLOR", help="A scheme's colour, as in bpe=teal. Repeatable."),
    ] = None,
    xlim: Annotated[Limits, typer.Option(metavar="LOW HIGH", help="The ends of the x axis.")] = None,
    ylim: Annotated[Limits, typer.Option(metavar="LOW HIGH", help="The ends of the y axis.")] = None,
    font: Annotated[str | None, typer.Option(metavar="FAMILY", help="The font, such as serif.")] = None,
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
