"""The files that `analyze` and `compare` leave in their folder."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from ibplane.analysis import Result, SearchResult, both_at_once, result_json
from ibplane.reporting._columns import columns_data
from ibplane.reporting._folder import DOCUMENTS, REPORT, RESULT, OutputFolder, digest
from ibplane.reporting._seeds import by_dataset, folder_name, has_seeds
from ibplane.reporting.figures._chart import Look
from ibplane.reporting.figures._choices import AnyResult, check_results
from ibplane.reporting.figures._layout import Sheet, grid_sheet, planes_sheet
from ibplane.reporting.figures._printing import render
from ibplane.reporting.figures._scheme_chart import has_stored_bits
from ibplane.reporting.figures._styles import house_style
from ibplane.reporting.page._report import overview_report, report
from ibplane.reporting.search._tables import search_data
from ibplane.reporting.tables._documents import documents_csv
from ibplane.reporting.tables._overview import overview_data, overview_tables
from ibplane.reporting.tables._scores import (
    ranking_data,
    ranking_table,
    shared_protocol,
)

_FORMATS = ("png", "pdf", "svg")

Files = dict[str, bytes | str]


def _pictures(stem: str, draw: Callable[[], Sheet], n_jobs: int = 1) -> dict[str, bytes]:
    with house_style():
        render(figure := draw().figure, [])  # lays it out, once for all formats
        # The PDF embeds its fonts, and so takes as long as the other two together.
        pdf, others = both_at_once(
            lambda: render(figure, ["pdf"]), lambda: render(figure, ["png", "svg"]), n_jobs
        )
    return {f"{stem}.{kind}": (pdf | others)[kind] for kind in _FORMATS}


def _held_out_files(result: Result, folder: OutputFolder, n_jobs: int) -> Files:
    files: Files = {}
    if (plane := result.planes.get("held-out")) is not None:
        if plane.whole is not None and has_stored_bits(plane):
            files |= _pictures(
                "plane-stored", lambda: planes_sheet(result, look=Look(x="stored-bytes")), n_jobs
            )
        files |= {"ranking.csv": ranking_data(plane).csv(), "ranking.tex": ranking_table(plane).latex()}
        if plane.columns:
            files["columns.csv"] = columns_data(plane).csv()
    if result.documents is not None:
        files[folder.documents_name()] = documents_csv(result.documents)
    return files


def write_outputs(result: AnyResult, folder: str | PathLike[str], *, n_jobs: int = 1) -> list[Path]:
    """Write what `ibplane analyze` writes: result.json, plane.png, .pdf and .svg, and report.html.

    A held-out plane adds ranking.csv and .tex and documents.csv, and vectors add plane-stored.png, .pdf and
    .svg. A table adds columns.csv, and a search search.csv. Once all are written, what is left of an earlier
    run of another kind is removed. Files that ibplane did not write, or that have been edited since, are
    never removed.

    Parameters
    ----------
    result
        From `analyze`, `analyze_layers`, `analyze_search` or `load_result`.
    folder
        It is made if need be.
    n_jobs
        With more than one job, or -1, a second process draws some of the figure's formats, on Linux.

    Returns
    -------
    list of pathlib.Path
        The files written.

    Examples
    --------
    >>> import ibplane, tempfile
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_outputs(result, folder)[0].name
    'result.json'
    """
    images = _pictures("plane", lambda: planes_sheet(result), n_jobs)
    place = OutputFolder(Path(folder))
    files: Files = {RESULT: result_json(result), **images, REPORT: ""}
    if isinstance(result, Result):
        files |= _held_out_files(result, place, n_jobs)
    if isinstance(result, SearchResult):
        files["search.csv"] = search_data(result).csv()
    listing = {name: digest(content) for name, content in files.items() if name != REPORT}
    if place.listed.get(RESULT) == listing[RESULT] and DOCUMENTS in place.listed:
        listing.setdefault(DOCUMENTS, place.listed[DOCUMENTS])  # the same result, loaded without its rows
    files[REPORT] = report(result, images["plane.svg"], listing)
    return place.replace(files, keep=listing)


def write_overview(results: Iterable[Result], folder: str | PathLike[str]) -> list[Path]:
    """Write several datasets' table as overview.csv, .tex and .md, their grid of planes, and report.html.

    Results of one dataset that differ in their seed share a row, of means and standard deviations, and a
    plane. The table then has each scheme's mean rank, and says which leads hold across the datasets.

    Stale files go as in `write_outputs`. A folder named after one of these datasets stays.

    Parameters
    ----------
    results
        One for each dataset, or for each dataset and seed.
    folder
        It is made if need be.

    Returns
    -------
    list of pathlib.Path
        The files written.

    Examples
    --------
    >>> import ibplane, tempfile
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_overview([result], folder)[0].name
    'overview.csv'
    """
    check_results(results := list(results))
    datasets, seeded = by_dataset(results), has_seeds(results)
    firsts, folders = [runs[0] for runs in datasets], [folder_name(one, seeded=seeded) for one in results]
    images = _pictures("plane", lambda: grid_sheet(firsts, shared_protocol(results), seeds=datasets))
    shares, ratios = overview_tables(results)
    files: Files = {
        "overview.csv": overview_data(results).csv(),
        "overview.tex": shares.latex(),
        "overview.md": f"{shares.markdown()}\n{ratios.markdown()}",
        **images,
    }
    listing = {name: digest(content) for name, content in files.items()}
    listing |= {
        f"{name}/{RESULT}": digest(result_json(one)) for name, one in zip(folders, results, strict=True)
    }
    files[REPORT] = overview_report(results, images["plane.svg"], listing)
    return OutputFolder(Path(folder)).replace(files, keep=folders)
