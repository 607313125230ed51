"""`ibplane plot`: saved results, drawn again."""

from pathlib import Path
from typing import Annotated

import typer

from ibplane._files import OutputFolder, write_files
from ibplane.cli._console import note
from ibplane.cli._destination import check_folder
from ibplane.cli._options import Quiet
from ibplane.cli._saved import Math, Names, Saved, pairs

Limits = tuple[float, float] | None

_DEFAULT_FILE = Path("plane.png")


def plot(
    results: Saved,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .png, .pdf or .svg file; by default plane.png.")
    ] = None,
    style: Annotated[
        str,
        typer.Option(
            metavar="default|paper",
            help="The paper style has lettered panels and a legend of names. Its caption is written beside "
            "the figure, as NAME-caption.txt.",
        ),
    ] = "default",
    width: Annotated[float | None, typer.Option(metavar="INCHES", help="The figure's exact width.")] = None,
    font: Annotated[str | None, typer.Option(metavar="FAMILY", help="The font, such as serif.")] = None,
    font_size: Annotated[
        float | None, typer.Option(metavar="POINTS", help="The size of all text; by default 8.")
    ] = None,
    title: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="The figure's title; '' for none. Or repeat it, for each panel."),
    ] = None,
    name: Names = None,
    math: Math = False,
    color: Annotated[
        list[str] | None,
        typer.Option(metavar="SCHEME=COLOR", help="A scheme's colour, as in bpe=teal. Repeatable."),
    ] = None,
    highlight: Annotated[
        list[str] | None,
        typer.Option(metavar="SCHEME", help="Bring a scheme forward, and draw the others pale. Repeatable."),
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="paper|held-out|both",
            help="Which plane to draw; by default all of a single result's. For a search, recall or ndcg.",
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
    xlim: Annotated[Limits, typer.Option(metavar="LOW HIGH", help="The ends of the x axis.")] = None,
    ylim: Annotated[Limits, typer.Option(metavar="LOW HIGH", help="The ends of the y axis.")] = None,
    columns: Annotated[
        int | None, typer.Option(metavar="N", help="How many panels stand side by side.")
    ] = None,
    join_layers: Annotated[
        bool, typer.Option("--join-layers", help="For a network, join the layers of each step by a line.")
    ] = False,
    quiet: Quiet = False,
) -> None:
    """Draw saved results, with a panel for each dataset and the mean of its seeds."""
    from ibplane.reporting import plane_files, result_files

    sources, path, titles = result_files(results), out or _DEFAULT_FILE, title or []
    files = plane_files(
        sources,
        path,
        style=style,
        protocol=None if protocol == "both" else protocol,
        schemes=scheme or None,
        highlight=highlight,
        x=x,
        xscale=xscale,
        xlim=xlim,
        ylim=ylim,
        title=titles[0] if len(titles) == 1 else None,
        titles=titles if len(titles) > 1 else None,
        names=pairs(name, "--name"),
        colors=pairs(color, "--color"),
        math=math,
        width=width,
        columns=columns,
        font=font,
        font_size=font_size,
        join_layers=join_layers,
    )
    check_folder(path.parent, files, sources)
    written = write_files(out.parent, files) if out else OutputFolder(path.parent, "plot").write(files)
    note(f"Wrote {' and '.join(map(str, written))}", quiet=quiet)
