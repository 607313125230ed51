"""The files that a result leaves in its folder."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ibplane._files import OutputFolder
from ibplane.analysis import Result, result_json
from ibplane.reporting._page import Link, Page, present
from ibplane.reporting._saved import RESULT
from ibplane.reporting._seeds import Survey, seed_of
from ibplane.reporting._wording import file_stem
from ibplane.reporting.page._report import report
from ibplane.reporting.planes._overview import overview_page
from ibplane.reporting.planes._presenter import plane_page

REPORT, DOCUMENTS = "report.html", "documents.csv"

OnRemoved = Callable[[list[Path]], None] | None


def _pictures(drawn: Any, x: str | None, n_jobs: int) -> dict[str, bytes]:
    from ibplane.reporting.figures._plots import pictures

    return pictures(drawn, x, n_jobs)


def _files(page: Page, drawn: Any, n_jobs: int) -> Mapping[str, bytes | str]:
    images = {
        f"{stem}.{kind}": content
        for stem, x in page.pictures.items()
        for kind, content in _pictures(drawn, x, n_jobs).items()
    }
    tables = {name: make() for name, make in page.files.items()}
    return {**images, REPORT: report(page, images.get("plane.svg")), **tables}


def _folder(path: str | PathLike[str], result: Any) -> OutputFolder:
    """The files of a result that a command made count as that command's, whoever writes them."""
    command = getattr(result, "command", None) or "ibplane write_outputs"
    return OutputFolder(path, command.removeprefix("ibplane ").partition(" ")[0])


def _tidy(folder: OutputFolder, keep: list[str], on_removed: OnRemoved) -> None:
    removed = folder.remove_others(keep)
    if on_removed:
        on_removed(removed)


def write_outputs(
    result: Any,
    folder: str | PathLike[str],
    *,
    quote_rows: bool = False,
    n_jobs: int = 1,
    on_removed: OnRemoved = None,
) -> list[Path]:
    """Write what the commands write: result.json, plane.png, .pdf and .svg, report.html and the tables.

    Only files that the same command wrote are replaced, and what else it left there is removed. If another
    file is in the way, or one has been edited, nothing is written.

    Parameters
    ----------
    result
        From `compare`, `analyze`, `analyze_layers`, `analyze_search` or `load_result`.
    folder
        It is made if need be.
    quote_rows
        Whether the report and documents.csv quote the data's rows. By default they give only row numbers.
    n_jobs
        With more than one job, or -1, a second process draws some of the figure's formats, on Linux.
    on_removed
        Called with the paths that were removed.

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
    has_rows = getattr(result, "documents", None) is not None
    page = plane_page(result, quote_rows=quote_rows) if has_rows else present(result)
    files, place = {RESULT: result_json(result), **_files(page, result, n_jobs)}, _folder(folder, result)
    # A loaded result lacks its rows, so those that were written with the same result stay.
    earlier = place.path / RESULT
    same = earlier.is_file() and earlier.read_bytes() == files[RESULT]
    written = place.write(files)
    _tidy(place, [*files, DOCUMENTS] if same else [*files], on_removed)
    return written


def folder_name(name: str, seed: object = None) -> str:
    """Where `compare` keeps one dataset's result among several, or one seed's."""
    return file_stem(name) + ("" if seed is None else f"-seed-{seed}")


def write_overview(
    results: Iterable[Result],
    folder: str | PathLike[str],
    *,
    command: str | None = None,
    n_jobs: int = 1,
    on_removed: OnRemoved = None,
) -> list[Path]:
    """Write several datasets' table as overview.csv, .tex and .md, their grid of planes, and report.html.

    Results that differ only in their seed share a row and a plane. The report says whether the winner holds
    across them. It links to each one's own report, if that is in a subfolder named DATASET or DATASET-seed-N.

    Parameters
    ----------
    results
        One for each dataset, or for each dataset and seed.
    folder, n_jobs, on_removed
        As in `write_outputs`.
    command
        The command line that made the results, for the report to quote in place of a call in Python.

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
    ...     write_overview([result], folder)[-3].name
    'overview.csv'
    """
    survey = Survey(results)
    results, seeded = survey.results, len(survey.datasets) < len(survey.results)
    names = [folder_name(one.dataset["name"], seed_of(one) if seeded else None) for one in results]
    names = [name for name in names if Path(folder, name, REPORT).is_file()]
    page = overview_page(results, [Link(name, f"{name}/{REPORT}") for name in names], command)
    files, place = _files(page, results, n_jobs), _folder(folder, results[0])
    written = place.write(files, subfolders=names)
    _tidy(place, [*files, *names], on_removed)
    return written
