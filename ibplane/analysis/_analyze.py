"""The front door: from labelled samples to a result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from typing import Any, Literal

import numpy as np

from ibplane._files import Store
from ibplane._options import SUFFICIENT_SHARE, Options
from ibplane._references import available_kinds, checked_posteriors, embedded
from ibplane._samples import is_frame, seed_of
from ibplane.analysis._running import run_study
from ibplane.analysis.results._result import Result
from ibplane.analysis.running._study import Study, check_data, check_suited, checked_options, chosen_schemes
from ibplane.analysis.running._tasks import Progress, Runner
from ibplane.datasets import Corpus, as_corpus
from ibplane.schemes import PrecomputedScheme, schemes_for


def analyze(
    X: Any,
    y: Iterable[Any] | None = None,
    schemes: Any = None,
    protocol: Literal["paper", "held-out", "both"] = "both",
    rng: int | np.random.Generator | None = 0,
    *,
    split: Iterable[str] | None = None,
    groups: Iterable[Any] | None = None,
    times: Iterable[Any] | None = None,
    target: Literal["classes", "number"] | None = None,
    sizes: Sequence[int] | None = None,
    budget: float | None = None,
    folds: int = 5,
    reference: Any = None,
    bandwidth: float | None = None,
    correction: Literal["miller-madow", "chao-shen", "nsb"] | None = None,
    repeats: Literal["shared", "draws"] = "shared",
    max_bits: float | None = None,
    max_bytes: float | None = None,
    keep: float = SUFFICIENT_SHARE,
    embed: str | PathLike[str] | None = None,
    embed_prefix: str | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
    checkpoints: str | PathLike[str] | Store | None = None,
    progress: Progress | None = None,
) -> Result:
    """Trace compression schemes through the information plane, and score each by IPAR.

    Parameters
    ----------
    X, y
        The samples and their labels, or a `Corpus` alone. X is a list or column of texts, a data frame, or
        numbers of shape (n, d): a dense or sparse array, a tensor or a column of lists.
    schemes
        Names of built-in schemes, `Scheme` objects or scikit-learn transformers; "all" is what `compare`
        tries. By default "lzw-dpm" for texts, "rq" for vectors, and all for a table. Naming "columns" or
        "tree" reads an array as a table. One that fails is listed in `failures`, and the others are kept.
    protocol
        "held-out" measures on samples that nothing was fitted on, and is the one to decide by.
        "paper" fits and measures on the same samples, as the LZW paper does.
    rng
        The seed of every random choice.
    split
        "train", "dev" or "test" for each row. Without it the data are cut into `folds`, of which
        only one is scored past 20,000 distinct samples.
    groups
        The group of each row, such as its author. A group stays in one fold, and the bootstrap draws groups.
        By default a frame's column of recurring people or ids, unless this is "none".
    times
        The date or time of each row. Where neighbours in time resemble each other, the folds are periods of
        time. By default a frame's column of dates, unless this is "none".
    target
        What the labels are; by default found from them. A number is cut into ordered bins of equal count, and
        R² takes the place of accuracy. Up to 20 distinct values, such as ratings, are classes unless you say.
    sizes
        The sizes of the built-in schemes; by default each scheme's own.
    budget
        The held-out IPAR covers complexities from 0 to this many bits. By default 32.
    folds
        How many, where there is no split.
    reference
        Your own model's held-out p(y|x) for the boundary: an array with a row for each sample and a
        column for each class in sorted order, or a data frame or mapping with a column named for each.
        Where the label is a number, its held-out prediction for each sample.
    bandwidth
        Of the paper protocol's kernel; by default the one of greatest leave-one-out likelihood.
    correction
        Of the bias of the paper protocol's count of I(Y;T), as in `estimators.counted_information`.
    repeats
        "shared": copies and near copies stay in one fold, except those of a sample that will come again, such
        as the empty text or an answer to a short survey. "draws": every row is its own draw.
    max_bits, max_bytes, keep
        The greatest complexity of a recommended code, the most bytes that it is stored in, and the share of
        the relevance that it keeps. See `Result.recommend`.
    embed, embed_prefix
        A sentence-transformers model, by hub name or folder, and what its card asks to put before each text
        (by default "query: " for the E5 models, and nothing for others). It adds the schemes of vectors and
        strengthens the reference. Vectors are cached by model and text.
    n_jobs, scheduler
        The number of threads, or the address of a Dask scheduler. On Linux, the scheduler "processes" forks
        the jobs instead, which is faster for many schemes on few texts. Neither changes the numbers.
    checkpoints
        A folder for finished tasks, from which an interrupted call resumes. It is emptied on success.
    progress
        Called with the steps done and the steps in all.

    Returns
    -------
    Result
        A plane for each protocol, in bits, with warnings and recommendations.

    Examples
    --------
    >>> from ibplane.datasets import make_demo
    >>> result = analyze(make_demo(600), schemes=["words-chi2"], protocol="held-out", sizes=[4, 16])
    >>> result.planes["held-out"].schemes["words-chi2"].sizes
    [4, 16]
    """
    options = Options(
        protocol=protocol,
        seed=seed_of(rng),
        sizes=sizes,
        budget=budget,
        folds=folds,
        bandwidth=bandwidth,
        correction=correction,
        repeats=repeats,
        max_bits=max_bits,
        max_bytes=max_bytes,
        keep=keep,
        embed=None if embed is None else fspath(embed),
        embed_prefix=embed_prefix,
    )
    if isinstance(X, Corpus):
        if any(given is not None for given in (y, split, groups, times)):
            raise ValueError("a Corpus brings its own labels, split, groups and times; give none of them")
        if target not in (None, X.target):
            raise ValueError(f"this Corpus has the target {X.target!r}; give target= to load_corpus instead")
        corpus = X
    elif y is None:
        raise ValueError("give a label for each sample; for a file, give ibplane.datasets.load_corpus(path)")
    else:
        named = schemes if isinstance(schemes, list | tuple) else [schemes]
        columns_as = "table" if any(one in schemes_for(["tables"]) for one in named) else None
        corpus = as_corpus(X, y, split, groups=groups, times=times, target=target, columns_as=columns_as)
        may_differ = is_frame(X) or corpus.other is not None  # The corpus may hold other samples than X.
        if may_differ and any(isinstance(one, PrecomputedScheme) for one in named):
            schemes = [
                one._for_corpus(X, corpus) if isinstance(one, PrecomputedScheme) else one for one in named
            ]
        if reference is not None and corpus.positions is not None:
            reference = _of_kept_rows(reference, corpus)
    return analyze_corpus(
        corpus,
        options,
        schemes,
        reference=reference,
        n_jobs=n_jobs,
        scheduler=scheduler,
        checkpoints=checkpoints,
        progress=progress,
    )


def _of_kept_rows(reference: Any, corpus: Corpus) -> Any:
    """The user's reference without the rows that had no label. One of another length is refused later."""
    if isinstance(reference, Mapping) or is_frame(reference):
        return {
            name: _of_kept_rows(reference[name], corpus) for name in getattr(reference, "columns", reference)
        }
    values = np.asarray(reference)
    return values[corpus.positions] if values.shape[:1] == (corpus.source_rows,) else values


def compare(
    X: Any,
    y: Iterable[Any] | None = None,
    schemes: Any = "all",
    protocol: Literal["paper", "held-out", "both"] = "held-out",
    rng: int | np.random.Generator | None = 0,
    **options: Any,
) -> Result:
    """Rank the schemes on held-out rows, and find the smallest codes that still predict the label.

    This is what `ibplane compare` does.

    Parameters
    ----------
    X, y
        The samples and their labels, or a `Corpus` alone.
    schemes
        By default, every built-in scheme that suits the samples.
    protocol, rng, **options
        As for `analyze`.

    Returns
    -------
    Result
        Its `recommend` gives the scheme and size for each need.

    Examples
    --------
    >>> from ibplane.datasets import make_demo
    >>> result = compare(make_demo(300), schemes=["words-chi2", "hashing"], sizes=[4, 16])
    >>> result.recommend()["smallest"].scheme
    'words-chi2'
    """
    return replace(analyze(X, y, schemes, protocol, rng, **options), compared=True)


def analyze_corpus(
    corpus: Corpus,
    options: Options,
    schemes: Any = None,
    *,
    reference: Any = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
    checkpoints: str | PathLike[str] | Store | None = None,
    progress: Progress | None = None,
) -> Result:
    """As `analyze`, for a caller that has the options as one object, as the commands do."""
    options, data = checked_options(options), corpus.labelled()
    check_data(data)
    if reference is not None:
        if options.protocol == "paper":
            raise ValueError("a reference belongs to the held-out protocol; choose held-out or both")
        reference = checked_posteriors(reference, data.target)
    kinds = available_kinds(data.samples, embeds=options.embed is not None)
    chosen, revision = chosen_schemes(schemes, kinds, options.sizes), None
    runner = Runner(n_jobs, scheduler, checkpoints, progress)
    if options.embed is not None:
        samples, made = embedded(data.samples, options.embed, options.embed_prefix, progress)
        data, revision = replace(data, samples=samples), made.revision
        options = replace(options, embed_prefix=made.prefix)
        if made.warning:
            corpus = replace(corpus, warnings=[*corpus.warnings, made.warning])
    check_suited(chosen, data.samples)
    return run_study(Study(data, chosen, options, reference, revision), corpus, runner)
