"""`ibplane analyze` and `ibplane compare`."""

import shlex
from dataclasses import replace
from itertools import product
from typing import Annotated

import typer

from ibplane._files import Store
from ibplane.cli._console import say, warn
from ibplane.cli._destination import check_folder
from ibplane.cli._options import with_options
from ibplane.cli._reader import Reader, with_reader_options
from ibplane.cli._studies import Request, as_path, note_written

# A user's data might have one of these names, and must not be overwritten.
_TABLES = ("result.json", "ranking.csv", "overview.csv", "documents.csv")
_HELD_OUT_ONLY = {"protocol": "held-out", "bandwidth": None, "correction": None}


@with_reader_options
@with_options("request", Request)
def analyze(
    data: Annotated[
        str | None,
        typer.Argument(metavar="DATA", help="A file, a folder or a dataset's name; by default, the demo."),
    ] = None,
    *,
    request: Request,
    reader: Reader,
) -> None:
    """Study one scheme: draw and score its information plane, by both protocols.

    By default it runs lzw-dpm on texts, rq on vectors, and columns and tree on a table.
    """
    if data is None and reader.arguments():
        raise ValueError(f"{reader.arguments()[0]} needs DATA; give the file to read")
    _run("analyze", [data], request, reader)


@with_reader_options
@with_options("request", Request, **_HELD_OUT_ONLY)
def compare(
    data: Annotated[
        list[str], typer.Argument(metavar="DATA", help="One or more files, folders or datasets' names.")
    ],
    *,
    seeds: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=1,
            max=1000,
            help="Repeat the run with N seeds, from --seed on, and give means and standard deviations.",
        ),
    ] = 1,
    request: Request,
    reader: Reader,
) -> None:
    """Find the smallest codes that still predict the label, and rank the schemes. Start here.

    By default it tries every built-in scheme that suits the data, and scores rows that were not fitted on.
    """
    if len(data) > 1 and (request.codes or request.reference or reader.test or reader.labels):
        raise ValueError(
            "--codes, --reference, --labels and --test belong to one dataset; give a single DATA"
        )
    request = replace(request, scheme=request.scheme or ["all"])
    if request.seed + seeds > 2**32:
        raise ValueError(f"{seeds} seeds from {request.seed} on pass the largest seed; lower --seed")
    _run("compare", [*data], request, reader, seeds)


def _run(command: str, data: list[str | None], request: Request, reader: Reader, seeds: int = 1) -> None:
    """Analyse each dataset, where None is the demo. Everything is written before anything is printed."""
    import ibplane

    out, quiet, several = request.out, request.quiet, len(data) * seeds > 1
    check_folder(out, _TABLES, [*data, reader.test, reader.labels, request.reference, *(request.codes or [])])
    corpora = [
        ibplane.datasets.make_demo(rng=request.seed) if source is None else reader.corpus(source, quiet)
        for source in data
    ]
    if several:
        names = ibplane.reporting.wording.file_stems([corpus.name for corpus in corpora])
        corpora = [replace(corpus, name=name) for corpus, name in zip(corpora, names, strict=True)]
    results, written = [], []
    with Store(out / ".checkpoints") as store:
        for (source, corpus), turn in product(zip(data, corpora, strict=True), range(seeds)):
            path = [] if source is None else [as_path(source)]
            reading, own = [*path, *reader.arguments()], replace(request, seed=request.seed + turn)
            if turn and reader.sample:  # the seed draws the rows too, as it does in the result's own command
                corpus = replace(replace(reader, seed=own.seed).corpus(str(source), True), name=corpus.name)
            flags = own.flags(without=_HELD_OUT_ONLY if command == "compare" else ())
            line = shlex.join(["ibplane", command, *reading, *flags])
            results.append(result := replace(own.run(corpus, store), command=line, data_arguments=reading))
            folder = out / ibplane.reporting.folder_name(result, seeded=seeds > 1) if several else out
            written.append(ibplane.reporting.write_outputs(result, folder, n_jobs=request.jobs))
        together = ibplane.reporting.write_overview(results, out) if several else []
    for first in range(0, len(results), seeds):
        if seeds > 1:
            say(f"Seed {request.seed}, the first of {seeds}; the table at the end has them all.")
        say(ibplane.reporting.summary(results[first]))
        for text in dict.fromkeys(text for one in results[first : first + seeds] for text in one.warnings):
            warn(text)
        for paths in written[first : first + seeds]:
            note_written(paths, quiet)
        if several:
            say()
    if several:
        say(ibplane.reporting.overview(results))
        note_written(together, quiet)
