"""`ibplane analyze`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ibplane._files import Store
from ibplane.cli._destination import check_folder
from ibplane.cli._options import Embed, EmbedPrefix, Jobs, Quiet, Scheduler, Seed
from ibplane.cli._reader import Reader, with_reader_options
from ibplane.cli._studies import (
    TABLES,
    Budget,
    CodeFiles,
    CodesAs,
    Folds,
    MaxBits,
    Out,
    ReferenceFile,
    Repeats,
    Request,
    Schemes,
    Sizes,
    report,
)


class Protocol(StrEnum):
    PAPER = "paper"
    HELD_OUT = "held-out"
    BOTH = "both"


@with_reader_options
def analyze(
    data: Annotated[
        str | None,
        typer.Argument(help="A file, a folder or a dataset's name. Without it, the built-in demo."),
    ] = None,
    *,
    scheme: Schemes = None,
    protocol: Annotated[
        Protocol, typer.Option(help="Decide by held-out; paper is the LZW paper's.")
    ] = Protocol.BOTH,
    out: Out = Path("results"),
    codes: CodeFiles = None,
    codes_as: CodesAs = None,
    reference: ReferenceFile = None,
    sizes: Sizes = None,
    embed: Embed = None,
    embed_prefix: EmbedPrefix = None,
    max_bits: MaxBits = None,
    repeats: Repeats = None,
    budget: Budget = None,
    folds: Folds = 5,
    bandwidth: Annotated[
        float | None, typer.Option(help="Of the paper protocol's kernel. By default the likeliest.")
    ] = None,
    correction: Annotated[
        str | None, typer.Option(metavar="miller-madow|chao-shen|nsb", help="Of the paper protocol's count.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
    reader: Reader,
) -> None:
    """Draw the information plane of labelled texts or vectors, and score it (by default lzw-dpm, or rq)."""
    import ibplane
    from ibplane.datasets import make_demo

    if data is None and reader.arguments():
        raise ValueError(f"{reader.arguments()[0]} needs DATA; give the file to read")
    check_folder(out, TABLES, [data, reader.test, reader.labels, reference, *(codes or [])])
    request = Request(
        scheme=scheme or [],
        codes=codes or [],
        codes_as=codes_as,
        reference=reference,
        protocol=protocol.value,
        sizes=sizes,
        budget=budget,
        folds=folds,
        bandwidth=bandwidth,
        correction=correction,
        repeats=repeats,
        max_bits=max_bits,
        embed=embed,
        embed_prefix=embed_prefix,
        seed=seed,
    )
    corpus = make_demo(rng=seed) if data is None else reader.corpus(data, quiet)
    with Store(out / ".checkpoints") as store:
        result = request.run(corpus, store, jobs, scheduler, quiet)
        result = replace(result, command=request.command("analyze", data, reader))
        written = ibplane.reporting.write_outputs(result, out)
    report(result, written, quiet)
