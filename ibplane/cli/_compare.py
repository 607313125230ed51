"""`ibplane compare`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ibplane._files import Store
from ibplane.cli._console import note, say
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


def _folder_names(names: list[str]) -> list[str]:
    """Names that are safe as folders, and distinct even where letter case is ignored."""
    taken: dict[str, str] = {}
    for name in names:
        free = stem = re.sub(r"[^\w-]+", "-", name).strip("-") or "data"
        copies = 1
        while free.casefold() in taken:
            free = f"{stem}-{(copies := copies + 1)}"
        taken[free.casefold()] = free
    return list(taken.values())


@with_reader_options
def compare(
    data: Annotated[list[str], typer.Argument(help="One or more files, folders or datasets' names.")],
    *,
    scheme: Schemes = None,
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
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
    reader: Reader,
) -> None:
    """Rank compression schemes on the held-out plane (by default all the built-in ones)."""
    import ibplane

    if len(data) > 1 and (codes or reference or reader.test or reader.labels):
        raise ValueError(
            "--codes, --reference, --labels and --test belong to one dataset; give a single DATA"
        )
    check_folder(out, TABLES, [*data, reader.test, reader.labels, reference, *(codes or [])])
    request = Request(
        scheme=scheme or ["all"],
        codes=codes or [],
        codes_as=codes_as,
        reference=reference,
        protocol="held-out",
        sizes=sizes,
        budget=budget,
        folds=folds,
        repeats=repeats,
        max_bits=max_bits,
        embed=embed,
        embed_prefix=embed_prefix,
        seed=seed,
    )
    corpora = [reader.corpus(source, quiet) for source in data]
    if len(data) > 1:
        names = _folder_names([corpus.name for corpus in corpora])
        corpora = [replace(corpus, name=name) for corpus, name in zip(corpora, names, strict=True)]
    results, written = [], []
    with Store(out / ".checkpoints") as store:  # everything is written before anything is printed
        for source, corpus in zip(data, corpora, strict=True):
            result = request.run(corpus, store, jobs, scheduler, quiet)
            results.append(replace(result, command=request.command("compare", source, reader)))
            written.append(
                ibplane.reporting.write_outputs(results[-1], out / corpus.name if len(data) > 1 else out)
            )
        together = ibplane.reporting.write_overview(results, out) if len(data) > 1 else []
    for result, paths in zip(results, written, strict=True):
        report(result, paths, quiet)
        if together:
            say()
    if together:
        say(ibplane.reporting.overview(results))
        note(f"Wrote {', '.join(path.name for path in together)} in {out}", quiet=quiet)
