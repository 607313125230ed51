"""`ibplane search`: recall and nDCG by stored bytes."""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ibplane._files import OutputFolder, Store
from ibplane.cli._console import one_screen
from ibplane.cli._destination import check_folder
from ibplane.cli._options import Embed, EmbedPrefix, Jobs, Quiet, Scheduler, Seed, as_flags
from ibplane.cli._reader import Reader, with_reader_options
from ibplane.cli._search_files import judged_rows, read_ids, read_rows
from ibplane.cli._studies import Details, as_path, measuring, named_schemes, parse_sizes, show

# The ANN benchmarks' names for our metrics.
_BENCHMARK_METRICS = {"angular": "cosine", "normalized": "cosine", "ip": "dot"}
_OPTIONS_OF_LABELS = (
    "target",
    "positive",
    "merge_labels",
    "no_label",
    "labels",
    "group_column",
    "time_column",
)
_FILES = ["result.json", "search.csv", "report.html", "plane.png", "plane.pdf", "plane.svg"]


def _option(metavar: str, help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help)


@partial(with_reader_options, without=_OPTIONS_OF_LABELS)
def search(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="The documents: a file, a BEIR folder or a dataset's name.")
    ],
    reader: Reader,
    engine: Annotated[
        str | None,
        _option("faiss|qdrant|pgvector", "Compare only this engine's codes, and print its setting.", "--for"),
    ] = None,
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
            "trellis, pca, pq, rq, sign, scalar or prefix; by default all of them. Or an engine's code, such "
            "as faiss:PQ16 or pgvector:bit, or module:object for your own. Repeat for several.",
        ),
    ] = None,
    sizes: Annotated[
        str | None, _option("LIST", "Such as 128,384: stored bits, but for prefix and scalar.")
    ] = None,
    metric: Annotated[
        str | None, _option("cosine|dot|euclidean", "What makes a document near a query. By default cosine.")
    ] = None,
    rescore: Annotated[int | None, _option("N", "Re-rank the N best by the original vectors.")] = None,
    keep: Annotated[
        float | None, _option("SHARE", "The share of exact search's quality to keep. By default 0.95.")
    ] = None,
    max_bytes: Annotated[float | None, _option("N", "Recommend the best code of at most N bytes.")] = None,
    corpus_size: Annotated[
        int | None, _option("N", "Choose for N documents like these. With --sample, by default all of DATA.")
    ] = None,
    seed: Seed = 0,
    out: Annotated[Path, _option("DIR", "Folder for the result, figure and report.")] = Path("results"),
    details: Details = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Find how few bytes keep search good: recall@10 and nDCG@10 of compressed vectors. Needs no labels."""
    import ibplane
    from ibplane.datasets import beir_folder, benchmark_queries, dataset_name

    files = {"queries": queries, "judgments": judgments, "document_ids": document_ids, "query_ids": query_ids}
    options: dict[str, Any] = {
        "embed": embed,
        "embed_prefix": embed_prefix,
        "query_prefix": query_prefix,
        "metric": metric,
        "rescore": rescore,
        "keep": keep,
        "max_bytes": max_bytes,
        "corpus_size": corpus_size,
    }
    flags = as_flags({"for": engine, **files, "scheme": scheme, "sizes": sizes, **options, "seed": seed})
    command = shlex.join(["ibplane", "search", as_path(data), *reader.arguments(), *flags])
    name = dataset_name(Path(data).resolve().name)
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
        check_folder(out, _FILES, [data, queries, judgments, document_ids, query_ids])
        OutputFolder(out, "search").check(_FILES)
        options |= {"schemes": named_schemes(scheme) or None, "sizes": parse_sizes(sizes)}
        ids, judged = None, []
        if queries and judgments:
            ids = read_ids(data, reader, document_ids, "document", quiet)
            options["query_ids"] = read_ids(queries, Reader(), query_ids, "query", quiet)
            judged = judged_rows(judgments, ids) if reader.sample else []
        elif document_ids or query_ids:
            raise ValueError("ids serve only to read judgments; give --queries and --judgments too")
        documents = read_rows(data, reader, embed, quiet, judged)
        options["judgments"] = judgments
        if documents.total:  # it is a sample
            options["corpus_size"] = corpus_size or documents.total
            if ids:
                ids = documents.drawn_ids(ids)
            elif judgments:
                options["judgments"] = documents.renumbered(judgments)
        if benchmark := benchmark_queries(data):
            options["queries"] = benchmark[0]
            options["metric"] = metric or _BENCHMARK_METRICS.get(benchmark[1], benchmark[1])
        if queries is not None:
            options["queries"] = read_rows(queries, Reader(), embed, quiet, []).ordered_like(documents)
        options["metric"] = options["metric"] or "cosine"
        with Store(out / ".checkpoints") as store:
            with measuring(embed, quiet) as progress:
                result = ibplane.analyze_search(
                    documents.samples,
                    **options,
                    engine=engine,
                    document_ids=ids,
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
