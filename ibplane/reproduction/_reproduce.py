"""The front door: measure what is not stored yet, then write all that the stored measurements give."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import numpy as np

from ibplane._files import OutputFolder, code_digest
from ibplane._samples import seed_of
from ibplane._threads import check_jobs, one_blas_thread
from ibplane.datasets import Corpus, load_corpus
from ibplane.reporting import styles
from ibplane.reproduction import _measurements, _printed
from ibplane.reproduction._claims import claims, tally
from ibplane.reproduction._figures import figures
from ibplane.reproduction._measure import OF_A_VARIANT, Outcome, experiments_for, measure
from ibplane.reproduction._page import PAGE, READINGS, claims_page
from ibplane.reproduction._records import Measured
from ibplane.reproduction._tables import tables
from ibplane.reproduction._trials import readings_table

Dataset = str | os.PathLike[str] | Corpus
Progress = Callable[[int, int], None]

_content = attrgetter("texts", "labels", "split", "groups")


@dataclass(frozen=True, kw_only=True, repr=False)
class Reproduction:
    """What `reproduce` wrote.

    Attributes
    ----------
    files : dict of str to Path
        Each figure and table, "readings.csv" and the page "claims.md", by file name.
    failures : dict of str to str
        For each dataset or experiment that could not be measured, the cause.
    summary : str
        The count of each verdict, and which results were measured now and which came from earlier runs.

    Examples
    --------
    >>> Reproduction(files={}, failures={"sst2": "offline"}, summary="Experiments: 2 measured, 0 reused.")
    Experiments: 2 measured, 0 reused.
    sst2 failed: offline
    """

    files: dict[str, Path]
    failures: dict[str, str]
    summary: str

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"{what} failed: {why}" for what, why in self.failures.items())])


def _load(datasets: Dataset | Iterable[Dataset], failures: dict[str, str]) -> list[Corpus]:
    corpora: dict[str, Corpus] = {}
    for given in [datasets] if isinstance(datasets, str | os.PathLike | Corpus) else datasets:
        if not isinstance(given, str | os.PathLike | Corpus):
            raise TypeError(f"a dataset is a name, a path or a Corpus, not {type(given).__name__}")
        try:
            corpus = given if isinstance(given, Corpus) else load_corpus(given)
        except (OSError, ValueError) as error:
            failures[str(given)] = str(error)
            continue
        if _content(corpora.setdefault(corpus.name, corpus)) != _content(corpus):
            raise ValueError(f"two different datasets are called {corpus.name!r}; give each its own name")
    return list(corpora.values())


def _plan(corpora: list[Corpus], readings: bool, absent: dict[str, str]) -> list[tuple[Corpus, list[str]]]:
    """Each corpus with its experiments. A variant that cannot be loaded costs one reading, and no more."""
    names = [corpus.name for corpus in corpora]
    variants = [
        variant for name, variant in _printed.VARIANTS.items() if name in names and variant not in names
    ]
    plan = [(corpus, experiments_for(corpus.name, readings=readings)) for corpus in corpora]
    return plan + [(corpus, OF_A_VARIANT) for corpus in _load(variants if readings else [], absent)]


def _write_outputs(found: Sequence[Measured], folder: OutputFolder) -> dict[str, Path]:
    contents: dict[str, bytes | str] = {
        PAGE: claims_page(found),
        READINGS: readings_table(found).without_empty_columns().to_csv(),
    }
    for stem, table in tables(found).items():
        contents |= {
            f"{stem}.csv": table.to_csv(),
            f"{stem}.md": table.to_markdown(),
            f"{stem}.tex": table.to_latex(),
        }
    for stem, draw in figures(found).items():
        with styles.house_style(paper=True):
            figure = draw()
            figure.lay_out()
            contents |= {f"{stem}.{kind}": figure.render(kind) for kind in ("png", "pdf")}
        if figure.caption:
            contents[f"{stem}-caption.txt"] = f"{figure.caption}\n"
    return dict(zip(contents, folder.write(contents), strict=True))


def _sources(found: Sequence[Measured], outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Names all that the outputs show and this run did not measure."""
    reused = {(one.dataset, one.experiment): one.reused for one in outcomes if not one.failure}
    yield f"Experiments: {len(reused) - sum(reused.values())} measured, {sum(reused.values())} reused."

    def named(state: bool | None, among: Iterable[Measured]) -> Iterator[str]:
        for one in among:
            if kinds := [kind for kind in one.experiments if reused.get((one.name, kind)) is state]:
                yield one.name if kinds == one.experiments else f"{one.name} ({', '.join(kinds)})"

    ours, others = (
        [one for one in found if (one.key.code == code_digest()) is same] for same in (True, False)
    )
    for lead, names in {
        "Reused from a run with the same data, seed and code (--fresh measures again)": named(True, ours),
        "Not measured now, but drawn as an earlier run stored them": named(None, ours),
        "Not measured now, but drawn as other code stored them": named(None, others),
    }.items():
        if listed := ", ".join(names):
            yield f"{lead}: {listed}."


def _summary(
    found: Sequence[Measured], outcomes: Sequence[Outcome], absent: dict[str, str], out: Path
) -> str:
    verdicts = tally(claims(found))
    lines = [str(verdicts), ""] if verdicts.rows else []
    if "Others not run" in verdicts.header:
        lines.append("--readings tries the other readings of the papers.")
    lines += [f"The reading {name} was left out: {why}" for name, why in absent.items()]
    lines += _sources(found, outcomes)
    return "\n".join([*lines, f"The figures and tables are in {out}; start with {out / PAGE}."])


def reproduce(
    out: str | os.PathLike[str],
    datasets: Dataset | Iterable[Dataset] | None = None,
    *,
    rng: int | np.random.Generator | None = 0,
    readings: bool | None = None,
    fresh: bool = False,
    n_jobs: int = -1,
    progress: Progress | None = None,
) -> Reproduction:
    """Make the figures and tables of the LZW and GenCo papers, and a page that tests their claims.

    Parameters
    ----------
    out
        The folder to write to. Each experiment is stored there as it ends, and is reused only by a run
        with the same data, seed and code. The figures, tables and page cover every dataset that is stored
        there, and the summary names those that this run did not measure.
    datasets
        Names of datasets, paths or `Corpus` objects; by default the papers' eight, which takes some
        minutes. One that has the name of a paper's dataset is compared with the printed values; any other
        gets every experiment and no verdicts. An empty list redraws what is stored.
    rng
        The seed of every random choice.
    readings
        Whether to try other readings of what the papers leave open, one choice at a time. It takes about
        as long again. By default they are tried if there is one dataset.
    fresh
        Measure again even what could be reused.
    n_jobs
        The number of threads, or -1 for every core. It changes no number but the times.
    progress
        Called with the experiments done and the experiments in all.

    Returns
    -------
    Reproduction
        The paths of the `files`, and the `failures`: a dataset that cannot be loaded or measured is listed
        there, and does not cost the others their results.

    Raises
    ------
    ValueError
        If nothing could be measured and nothing is stored.

    Examples
    --------
    A generated corpus takes some seconds:

    >>> from ibplane.datasets import make_demo
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     made = reproduce(folder, make_demo(120), readings=False)
    >>> made.failures, made.files["claims.md"].name
    ({}, 'claims.md')
    """
    seed = seed_of(rng)
    if not 0 <= seed < 2**32:
        raise ValueError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    check_jobs(n_jobs)
    if (out := Path(out)).exists() and not out.is_dir():
        raise NotADirectoryError(f"{out} is a file, not a folder; choose another place for the output")
    folder = OutputFolder(out, "reproduce")
    folder.check([PAGE, READINGS, "datasets.csv", "datasets.md", "datasets.tex"])  # every run writes these
    failures: dict[str, str] = {}
    corpora = _load(_printed.DATASETS if datasets is None else datasets, failures)
    absent: dict[str, str] = {}
    plan = _plan(corpora, len(corpora) + len(failures) == 1 if readings is None else readings, absent)
    outcomes: list[Outcome] = []
    done, total, progress = 0, sum(len(experiments) for _, experiments in plan), progress or (lambda *_: None)
    progress(done, total)
    with one_blas_thread():  # All the work is then in the thread that is timed.
        for corpus, experiments in plan:
            for one in measure(corpus, experiments, out, seed=seed, n_jobs=n_jobs, fresh=fresh):
                outcomes.append(one)
                if one.failure:
                    what = f"{one.dataset} ({one.experiment})" if one.experiment else one.dataset
                    failures[what] = one.failure
                done += 1 if one.experiment else len(experiments)
                progress(done, total)
    if not (found := _measurements.read_all(out)):
        causes = (f"{what}: {why}" for what, why in failures.items())
        raise ValueError(next(causes, f"{out} holds no measurements; name a dataset to measure"))
    return Reproduction(
        files=_write_outputs(found, folder), failures=failures, summary=_summary(found, outcomes, absent, out)
    )
