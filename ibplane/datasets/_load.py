"""The one reader: a file, a folder or a dataset's name becomes a corpus."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ibplane.datasets._catalog import DATASETS
from ibplane.datasets._corpus import (
    Corpus,
    HoldsSamples,
    concatenate,
    left_out_warnings,
    remarks,
    source_rows,
)
from ibplane.datasets._labels import with_target
from ibplane.datasets._layouts import PathReader
from ibplane.datasets._limits import LIMITS, LimitError, check_limit
from ibplane.datasets._named import find_dataset, subset_sentence
from ibplane.datasets._options import Options
from ibplane.datasets._sampling import sampled
from ibplane.datasets._tree import class_files, dataset_name
from ibplane.datasets._words import listing, option

PathLike = str | os.PathLike[str]
Column = str | int

_BATCH = 20_000  # texts


class LoadedTexts(NamedTuple):
    """What `load_texts` read.

    Attributes
    ----------
    texts : list of str
    notes, warnings : list of str
        What the reader chose, and what the user should check.

    Examples
    --------
    >>> texts, notes, warnings = LoadedTexts(["see you"], ["inbox.txt: one text a line"], [])
    """

    texts: list[str]
    notes: list[str]
    warnings: list[str]


class _BatchFields(NamedTuple):
    texts: list[str]
    vectors: Any
    notes: list[str]
    warnings: list[str]


class Batch(_BatchFields, HoldsSamples):
    """Some rows that `load_batches` read.

    Attributes
    ----------
    texts : list of str
        Empty where the rows are vectors alone.
    vectors : dense or sparse array of shape (n, d), or None
    notes, warnings : list of str
        What the reader chose, and what the user should check, since the batch before.
    other, columns, first_index
        As in a `Corpus`. `samples()` gives the rows, whatever their kind.

    Examples
    --------
    >>> Batch(["see you"], None, [], []).texts
    ['see you']
    """

    # These are no fields, since programs unpack a batch into four values.
    other: Any = None
    columns: list[str] | None = None
    first_index: int | None = None


def load_corpus(
    source: PathLike,
    *,
    text_column: Column | Sequence[Column] | None = None,
    vector_column: Column | Sequence[Column] | None = None,
    drop_column: Column | Sequence[Column] | None = None,
    keep_column: Column | Sequence[Column] | None = None,
    columns_as: str | None = None,
    target: str | None = None,
    label_column: Column | None = None,
    split_column: Column | None = None,
    group_column: Column | None = None,
    labels: PathLike | None = None,
    test: PathLike | None = None,
    positive: str | int | None = None,
    no_label: str | int | None = None,
    merge_labels: bool = False,
    sample: int | None = None,
    rng: int | np.random.Generator | None = 0,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    quotes: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
) -> Corpus:
    """Read labelled texts, vectors or a table. What is not given is found, and stated in the notes.

    Parameters
    ----------
    source : str or path
        A file, a folder, an archive or the name of a dataset.
    text_column : str, int or a list of them, optional
        A column's name, or its number from 1. Several columns are joined by a space. "none" reads no text.
    vector_column : str, int or a list of them, optional
        A column of lists, or columns of numbers; a name may be a pattern such as "e*".
        "none" reads no vectors.
    drop_column, keep_column : str, int or a list of them, optional
        Columns to leave out; and columns to use that the reader would leave out, such as an id.
    columns_as : {"table", "vectors"}, optional
        Whether each column has a unit of its own, or all share one as in an embedding.
    target : {"classes", "number"}, optional
        What the labels are.
    label_column, split_column, group_column : str or int, optional
        "none" ignores any split, or any groups, in `source`.
    labels : str or path, optional
        A file with a label for each row of `source`.
    test : str or path, optional
        A file or folder of test rows, which come after those of `source`.
    positive : str, optional
        The classes become this label and "not" this label, also where a row has several.
    no_label : str, optional
        The label that marks a row without one, such as "-1". "none" keeps every label as a class.
    merge_labels : bool
        Whether labels that differ only by case, spacing or a final period become one class.
    sample : int, optional
        Draw at most this many rows in one pass, with groups, or else equal samples, kept together.
    rng : int, numpy.random.Generator or None
        The seed of `sample`.
    format : str, optional
        "csv", "labelled-lines", "lines", "json", "yaml", "arff", "svmlight", "xlsx", "parquet", "arrow"
        or "numpy".
    encoding : str, optional
    separator : str, optional
        One character, or "tab".
    decimal : {"point", "comma"}, optional
        The decimal mark. The other one then marks thousands.
    header : bool, optional
        Whether the first row names the columns.
    quotes : bool, optional
        Whether double quotes enclose cells or are plain text.
    skip_rows : int, optional
        Lines or rows above the table.
    sheet : str, optional
        The name of a workbook's sheet.

    Returns
    -------
    Corpus

    Raises
    ------
    ValueError
        If the data are ambiguous, malformed or past a limit.
    OSError
        If they cannot be found, opened or downloaded.

    Examples
    --------
    >>> import tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = Path(folder.name, "mail.csv")
    >>> _ = path.write_text("Message;Class\\nSee you at noon;ham\\nYou won;spam\\n")
    >>> load_corpus(path).labels
    ['ham', 'spam']
    >>> folder.cleanup()
    """
    arguments = dict(locals())
    if sample is not None and not (isinstance(sample, Integral) and 0 < sample <= LIMITS["rows"]):
        raise ValueError(
            f"{option('sample')} must be a number of rows from 1 to {LIMITS['rows']:,}, not {sample!r}"
        )
    options = Options.of(streamed=sample is not None, **arguments)
    path, reading = _locate(source), PathReader(options)
    parts = _parts(reading, path, labels, test)
    if sample is None:
        corpus = concatenate(path.name, _within_limit(parts))
        corpus.warnings.extend(left_out_warnings(corpus.left_out))
    else:
        corpus = sampled(path.name, parts, sample, rng)
    subset = " ".join(filter(None, [subset_sentence(path.name, source_rows(corpus)), corpus.subset])) or None
    corpus.notes.extend([subset] if subset else [])
    corpus = with_target(replace(corpus, name=dataset_name(reading.names[0]), subset=subset), options)
    if corpus.vectors is None and corpus.other is None and not any(corpus.texts):
        raise ValueError(
            f"every text of {corpus.name} is empty; check the file, or give {option('text_column')}"
        )
    _check_shared_labels(corpus)
    return replace(corpus, split=None) if set(corpus.split or ()) == {"train"} else corpus


def load_texts(source: PathLike, *, test: PathLike | None = None, **options: Any) -> LoadedTexts:
    """Read exactly one text for each row of `source`, which needs no labels.

    In plain lines and in a single column, an empty line is an empty text.

    Parameters
    ----------
    source, test, **options
        As for `load_corpus`, but for `sample`.

    Returns
    -------
    LoadedTexts

    Examples
    --------
    >>> import tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = Path(folder.name, "inbox.txt")
    >>> _ = path.write_text("See you at noon\\n\\nYou won\\n")
    >>> load_texts(path).texts
    ['See you at noon', '', 'You won']
    >>> folder.cleanup()
    """
    corpus = concatenate("", _within_limit(_unlabelled(source, test, **options | {"vector_column": "none"})))
    return LoadedTexts(corpus.texts, corpus.notes, corpus.warnings)


def load_batches(source: PathLike, *, test: PathLike | None = None, **options: Any) -> Iterator[Batch]:
    """Read a sample for each row of `source`, which needs no labels, some rows at a time.

    Memory stays constant for CSV, lines, JSON Lines, Parquet, Arrow and .npy. The layout is judged by the
    start of a file. Where later texts contradict it, as by the first byte that shows the encoding, the rest
    comes from `load_texts`. A fault is raised after the batches before it.

    Parameters
    ----------
    source, test, **options
        As for `load_corpus`, but for `sample`. To read exactly the columns that a model was fitted on, give
        their names as `columns`, those that hold categories as `categories`, and `columns_as`. They come in
        that order, wherever the file has them. A file without names is read by position. For an SVMlight
        file, which need not use its first or last column, give the fitted `width` and `first_index`.

    Returns
    -------
    iterator of Batch
        In the order of the rows. None is empty.

    Examples
    --------
    >>> import tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = Path(folder.name, "vectors.npy")
    >>> np.save(path, np.ones((30_000, 4), np.int8))
    >>> [batch.vectors.shape for batch in load_batches(path)]
    [(20000, 4), (10000, 4)]
    >>> folder.cleanup()
    """
    given: list[tuple[int, int]] = []  # the length and hash of each batch
    again = not any(Path(path).is_fifo() for path in (source, test) if isinstance(path, str | os.PathLike))
    try:
        for batch in _batches(source, test, **options):
            given.append((len(batch.texts), hash(tuple(batch.texts))))
            again &= bool(batch.texts) and batch.vectors is None
            yield batch
    except ValueError as fault:
        if not again or isinstance(fault, LimitError):
            raise
        yield from _rest(lambda: load_texts(source, test=test, **options), given, fault)


def _rest(
    load: Callable[[], LoadedTexts], given: list[tuple[int, int]], fault: ValueError
) -> Iterator[Batch]:
    """What follows the batches already given, if the whole can be read and starts as they do."""
    try:
        whole = load()
    except ValueError:
        raise fault from None
    texts = iter(whole.texts)
    if any(hash(tuple(islice(texts, length))) != digest for length, digest in given):
        raise fault
    notes, warnings = whole.notes, whole.warnings
    while some := list(islice(texts, _BATCH)):
        yield Batch(some, None, notes, warnings)
        notes, warnings = [], []


def _batches(source: PathLike, test: PathLike | None, **options: Any) -> Iterator[Batch]:
    held, early = None, remarks()
    for part in _unlabelled(source, test, streamed=True, **options):
        if part.labels:
            if held:
                yield held
            held = Batch(part.texts, part.vectors, early.notes, early.warnings)
            held.other, held.columns, held.first_index = part.other, part.columns, part.first_index
            early = remarks()
        (held or early).notes.extend(part.notes)
        (held or early).warnings.extend(part.warnings)
    if held:
        yield held


def _unlabelled(source: PathLike, test: PathLike | None, **options: Any) -> Iterator[Corpus]:
    if options.pop("sample", None) is not None:
        raise ValueError(
            f"{option('sample')} draws labelled rows to analyse; here every row is read, so leave it out"
        )
    return _parts(PathReader(Options.of(labelled=False, **options)), _locate(source), None, test)


def _within_limit(parts: Iterator[Corpus]) -> Iterator[Corpus]:
    rows = 0
    for part in parts:
        check_limit("rows", rows := rows + source_rows(part))
        yield part


def _locate(source: PathLike) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a path or a name, not {type(source).__name__}; as_corpus takes columns")
    if not os.fspath(source):
        raise ValueError("the path is empty; give a file, a folder or the name of a dataset")
    path = Path(source).expanduser()
    # A folder of results is often named after its dataset.
    if path.exists() and not (str(source) in DATASETS and (path / "result.json").exists()):
        return path
    if str(source) == path.name and (found := find_dataset(path.name)):
        return found
    if class_files(path):
        return path
    if "://" in str(source):
        raise FileNotFoundError(f"{source} is an address; download the file and give its path")
    raise FileNotFoundError(f"{source} is not a file, a folder or one of the datasets {', '.join(DATASETS)}")


def _parts(
    reading: PathReader, path: Path, labels: PathLike | None, test: PathLike | None
) -> Iterator[Corpus]:
    if labels is not None and (Path(labels).expanduser().is_dir() or not Path(labels).expanduser().exists()):
        raise FileNotFoundError(f"{labels} is not a file; give a file with a label for each row")
    test_path = None if test is None else _locate(test)
    for part in reading.path(path, None if labels is None else Path(labels).expanduser()):
        split = None if reading.options.split_column == "none" else part.split
        if test_path and "test" in (split or ()):
            raise ValueError(
                f"{path.name} has test rows already; drop {option('test')}, or give "
                f"{option('split_column', 'none')}"
            )
        yield replace(part, split=split or ["train"] * len(part.labels) if test_path else split)
    if (name := path.name.removesuffix(".csv.gz")) != path.name and name in DATASETS:
        yield remarks([f"{name}: {DATASETS[name].credit}. Terms: {DATASETS[name].terms}."])
    if test_path:
        rows, splits = 0, set[str]()
        for part in reading.path(test_path):
            rows += len(part.labels)
            splits.update(part.split or ())
            yield replace(part, split=["test"] * len(part.labels))
        if not rows:
            raise ValueError(f"no row of {test_path.name} has a label; {option('test')} needs labelled rows")
        if splits - {"test"}:
            yield remarks(
                warnings=[f"{test_path.name}: its own split is ignored; all its rows are test rows"]
            )


def _check_shared_labels(corpus: Corpus) -> None:
    pairs = set(zip(corpus.labels, corpus.split or (), strict=False))
    train, test = ({repr(label) for label, split in pairs if split == part} for part in ("train", "test"))
    if train and test and train.isdisjoint(test) and corpus.target == "classes":
        raise ValueError(
            f"the training rows ({listing(sorted(train), 4)}) and the test rows ({listing(sorted(test), 4)}) "
            "have no label in common; label both alike"
        )
