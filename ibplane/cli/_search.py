"""`ibplane search`: recall and nDCG by stored bytes."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ibplane._files import OutputFolder, Store
from ibplane.cli._console import note, one_screen
from ibplane.cli._destination import check_folder
from ibplane.cli._options import Embed, EmbedPrefix, Jobs, Quiet, Scheduler, Seed
from ibplane.cli._reader import Reader, with_reader_options
from ibplane.cli._search_files import read_ids, read_rows
from ibplane.cli._studies import Details, as_flags, as_path, measuring, named_schemes, parse_sizes, show

_FLAGS_OF_THE_NUMBERS = (
    *("queries", "judgments", "document_ids", "query_ids", "embed", "embed_prefix", "query_prefix"),
    *("scheme", "sizes", "metric", "rescore", "keep", "max_bytes", "seed"),
)
_FILES = ["result.json", "search.csv", "report.html", "plane.png", "plane.pdf", "plane.svg"]


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@with_reader_options
def search(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="The documents: a file, a BEIR folder or a dataset's name.")
    ],
    reader: Reader,
    queries: Annotated[
        str | None, _option("FILE", "Vectors or texts. By default, held-out documents.")
    ] = None,
    judgments: Annotated[str | None, _option("FILE", "TREC's qrels or BEIR's TSV; they add nDCG@10.")] = None,
    document_ids: Annotated[
        str | None, _option("FILE", "An id for each document. By default DATA's id column, or rows from 0.")
    ] = None,
    query_ids: Annotated[str | None, _option("FILE", "Likewise, an id for each query.")] = None,
    embed: Embed = None,
    embed_prefix: EmbedPrefix = None,
    query_prefix: Annotated[str | None, _option("TEXT", "The prefix of a query, if it has its own.")] = None,
    scheme: Annotated[
        list[str] | None,
        _option(
            "NAME",
            "trellis, pca, pq, rq, sign, scalar or prefix; by default all of them. Or faiss:FACTORY, or "
            "module:object for your own. Repeat for several.",
        ),
    ] = None,
    sizes: Annotated[
        str | None, _option("LIST", "Such as 128,384: stored bits, but for prefix and scalar.")
    ] = None,
    metric: Annotated[str, _option("cosine|dot|euclidean", "What makes a document near a query.")] = "cosine",
    rescore: Annotated[int | None, _option("N", "Re-rank the N best by the original vectors.")] = None,
    keep: Annotated[
        float | None, _option("SHARE", "The share of exact search's quality to keep. By default 0.95.")
    ] = None,
    max_bytes: Annotated[float | None, _option("N", "Recommend the best code of at most N bytes.")] = None,
    seed: Seed = 0,
    out: Annotated[Path, _option("DIR", "Folder for the result, figure and report.")] = Path("results"),
    details: Details = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Find how few bytes keep search good: recall@10 and nDCG@10 of compressed vectors. Needs no labels."""
    given = {name: value for name, value in locals().items() if name in _FLAGS_OF_THE_NUMBERS}
    import ibplane
    from ibplane.datasets import beir_folder, dataset_name

    command = shlex.join(["ibplane", "search", as_path(data), *reader.arguments(), *as_flags(given)])
    name, query_reader = dataset_name(Path(data).resolve().name), Reader()
    with one_screen(details=details) as screen:
        if folder := beir_folder(data):
            data, reader = (
                str(folder.corpus),
                replace(reader, text_column=reader.text_column or folder.text_columns),
            )
            if queries is None and folder.queries:  # other queries would not be those that it judges
                queries = str(folder.queries)
                if judgments is None and folder.judgments:
                    judgments = str(folder.judgments)
            found = ", ".join(path for path in (data, queries, judgments) if path)
            note(f"{name} has BEIR's layout; reading {found}", quiet=quiet)
        check_folder(out, _FILES, [data, queries, judgments, document_ids, query_ids])
        OutputFolder(out, "search").check(_FILES)
        arguments: dict[str, Any] = {
            "schemes": named_schemes(scheme) or None,
            "sizes": None if sizes is None else parse_sizes(sizes),
        }
        documents = read_rows(data, reader, embed, quiet)
        if queries is not None:
            arguments["queries"] = read_rows(queries, query_reader, embed, quiet).ordered_like(documents)
            if judgments is not None:
                arguments["document_ids"] = read_ids(data, reader, document_ids, "document", quiet)
                arguments["query_ids"] = read_ids(queries, query_reader, query_ids, "query", quiet)
        for option in "metric", "rescore", "keep", "max_bytes", "embed", "embed_prefix", "query_prefix":
            arguments[option] = given[option]
        with Store(out / ".checkpoints") as store:
            with measuring(embed, quiet) as progress:
                result = ibplane.analyze_search(
                    documents.samples,
                    **arguments,
                    judgments=judgments,
                    rng=seed,
                    n_jobs=jobs,
                    scheduler=scheduler,
                    checkpoints=store,
                    progress=progress,
                )
            reading = [as_path(data), *documents.reader.arguments()]
            result = replace(
                result, dataset=result.dataset | {"name": name}, command=command, data_arguments=reading
            )
            removed: list[Path] = []
            ibplane.reporting.write_outputs(result, out, n_jobs=jobs, on_removed=removed.extend)
        show(ibplane.reporting.present(result), screen, out, removed, quiet=quiet)
