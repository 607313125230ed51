"""`ibplane analyze` and `ibplane compare`."""

import shlex
from dataclasses import replace
from typing import Annotated

import typer

from ibplane._files import Store
from ibplane.cli._console import say, warn
from ibplane.cli._destination import check_folder
from ibplane.cli._options import with_options
from ibplane.cli._reader import Reader, with_reader_options
from ibplane.cli._studies import Request, as_path, note_written

# The outputs whose names a user's own data might have.
_TABLES = ("result.json", "ranking.csv", "overview.csv", "documents.csv")
_HELD_OUT_ONLY = {"protocol": "held-out", "bandwidth": None, "correction": None}


@with_reader_options
@with_options("request", Request)
def analyze(
    data: Annotated[
        str | None,
        typer.Argument(help="A file, a folder or a dataset's name. Without it, the built-in demo."),
    ] = None,
    *,
    request: Request,
    reader: Reader,
) -> None:
    """Draw the information plane of labelled texts or vectors, and score it (by default lzw-dpm, or rq)."""
    if data is None and reader.arguments():
        raise ValueError(f"{reader.arguments()[0]} needs DATA; give the file to read")
    _run("analyze", [data], request, request.flags(), reader)


@with_reader_options
@with_options("request", Request, **_HELD_OUT_ONLY)
def compare(
    data: Annotated[list[str], typer.Argument(help="One or more files, folders or datasets' names.")],
    *,
    request: Request,
    reader: Reader,
) -> None:
    """Rank compression schemes on the held-out plane (by default all the built-in ones)."""
    if len(data) > 1 and (request.codes or request.reference or reader.test or reader.labels):
        raise ValueError(
            "--codes, --reference, --labels and --test belong to one dataset; give a single DATA"
        )
    request = replace(request, scheme=request.scheme or ["all"])
    _run("compare", [*data], request, request.flags(without=_HELD_OUT_ONLY), reader)


def _run(command: str, data: list[str | None], request: Request, flags: list[str], reader: Reader) -> None:
    """Analyse each dataset, where None is the demo. Everything is written before anything is printed."""
    import ibplane

    out, quiet, several = request.out, request.quiet, len(data) > 1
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
        for source, corpus in zip(data, corpora, strict=True):
            path = [] if source is None else [as_path(source)]
            reading = [*path, *reader.arguments()]
            line = shlex.join(["ibplane", command, *reading, *flags])
            results.append(replace(request.run(corpus, store), command=line, data_arguments=reading))
            written.append(
                ibplane.reporting.write_outputs(results[-1], out / corpus.name if several else out)
            )
        together = ibplane.reporting.write_overview(results, out) if several else []
    for result, paths in zip(results, written, strict=True):
        say(ibplane.reporting.summary(result))
        for text in result.warnings:
            warn(text)
        note_written(paths, quiet)
        if several:
            say()
    if several:
        say(ibplane.reporting.overview(results))
        note_written(together, quiet)
