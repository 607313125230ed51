"""`ibplane analyze` and `ibplane compare`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ibplane._files import OutputFolder, Store
from ibplane.cli._console import one_screen
from ibplane.cli._destination import check_folder
from ibplane.cli._options import with_options
from ibplane.cli._reader import Reader, with_reader_options
from ibplane.cli._studies import Request, as_path, show

if TYPE_CHECKING:
    from ibplane.analysis import Result
    from ibplane.datasets import Corpus

_FORMATS = ("png", "pdf", "svg")
_EVERY_RUN = ["report.html", *(f"plane.{kind}" for kind in _FORMATS)]
_OVERVIEW = ["overview.csv", "overview.tex", "overview.md"]
_HELD_OUT = ["ranking.csv", "ranking.tex", "documents.csv"]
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

    By default it runs lzw-dpm on texts, rq on vectors, and columns, tree, posterior and pq on a table. To
    choose a scheme, use compare.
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

    By default it tries the built-in schemes that are made for this kind of data, and scores rows that were
    not fitted on.
    """
    if len(data) > 1 and (request.codes or request.reference or reader.test or reader.labels):
        raise ValueError(
            "--codes, --reference, --labels and --test belong to one dataset; give a single DATA"
        )
    request = replace(request, scheme=request.scheme or ["all"])
    if request.seed + seeds > 2**32:
        raise ValueError(f"{seeds} seeds from {request.seed} on pass the largest seed; lower --seed")
    _run("compare", [*data], request, reader, seeds)


def _file_names(corpus: "Corpus", request: Request) -> list[str]:
    """What a run on these data will write, so that it can refuse before it starts."""
    names, kind = ["result.json", *_EVERY_RUN], corpus.samples().kind
    if request.protocol == "paper":
        return names
    if kind == "tables":
        names.append("columns.csv")
    elif kind == "vectors" or request.embed or request.codes:
        names += [f"plane-stored.{ending}" for ending in _FORMATS]
    return names + _HELD_OUT


def _command_line(command: str, data: list[str | None], request: Request, reader: Reader) -> str:
    flags = request.flags(without=_HELD_OUT_ONLY if command == "compare" else ())
    return shlex.join(["ibplane", command, *map(as_path, filter(None, data)), *reader.arguments(), *flags])


def _measure(
    command: str, source: str | None, corpus: "Corpus", request: Request, reader: Reader, store: Store
) -> "Result":
    if request.seed != reader.seed and reader.sample:  # the seed draws the rows too
        corpus = replace(replace(reader, seed=request.seed).corpus(str(source), True), name=corpus.name)
    return replace(
        request.run(corpus, store),
        compared=command == "compare",
        command=_command_line(command, [source], request, reader),
        data_arguments=[as_path(source), *reader.arguments()] if source else [],
    )


def _run(command: str, data: list[str | None], request: Request, reader: Reader, seeds: int = 1) -> None:
    """Analyse each dataset, where None is the demo. Everything is written before the answer is printed."""
    from ibplane import datasets, reporting

    out, several = request.out, len(data) * seeds > 1
    inputs = [*data, reader.test, reader.labels, request.reference, *(request.codes or [])]
    check_folder(out, ["result.json", "columns.csv", *_EVERY_RUN, *_HELD_OUT, *_OVERVIEW], inputs)
    with one_screen(details=request.details) as screen:
        corpora = [
            datasets.make_demo(rng=request.seed) if source is None else reader.corpus(source, request.quiet)
            for source in data
        ]
        if several:
            OutputFolder(out, command).check(_EVERY_RUN + _OVERVIEW)
            names = reporting.wording.distinct((reporting.folder_name(one.name) for one in corpora), "-")
            corpora = [replace(corpus, name=name) for corpus, name in zip(corpora, names, strict=True)]
        runs = []
        for source, corpus in zip(data, corpora, strict=True):
            for seed in range(request.seed, request.seed + seeds):
                folder = (
                    out / reporting.folder_name(corpus.name, seed if seeds > 1 else None) if several else out
                )
                OutputFolder(folder, command).check(_file_names(corpus, request))
                runs.append((source, corpus, seed, folder))
        results: list[Result] = []
        removed: list[Path] = []
        with Store(out / ".checkpoints") as store:
            for source, corpus, seed, folder in runs:
                results.append(_measure(command, source, corpus, replace(request, seed=seed), reader, store))
                reporting.write_outputs(
                    results[-1],
                    folder,
                    quote_rows=request.quote_rows,
                    n_jobs=request.jobs,
                    on_removed=removed.extend,
                )
            if several:
                line = f"{_command_line(command, data, request, reader)} --seeds {seeds}"
                reporting.write_overview(
                    results, out, command=line, n_jobs=request.jobs, on_removed=removed.extend
                )
                page = reporting.overview_page(results, command=line)
            else:
                page = reporting.present(results[0])
        show(page, screen, out, removed, quiet=request.quiet)
