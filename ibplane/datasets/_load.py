"""The one reader: a file, a folder or a dataset's name becomes a corpus."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ibplane._samples import DataTable
from ibplane.datasets._catalog import DATASETS
from ibplane.datasets._corpus import Batch, Corpus, concatenate, source_rows
from ibplane.datasets._labels import with_target
from ibplane.datasets._layouts import PathReader
from ibplane.datasets._limits import LIMITS, LimitError
from ibplane.datasets._named import find_dataset, subset_sentence
from ibplane.datasets._options import Options, Schema
from ibplane.datasets._rows import Rows
from ibplane.datasets._sample_fields import with_late_markers
from ibplane.datasets._sampling import sampled
from ibplane.datasets._tree import class_files, dataset_name
from ibplane.datasets._words import option

PathLike = str | os.PathLike[str]
Column = str | int

_BATCH = 20_000  # texts
_ANY_TEXT = Schema(texts=("text",))  # Without that column, the likeliest text is read.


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
    time_column: Column | None = None,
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
    label_column, split_column, group_column, time_column : str or int, optional
        "none" reads no split, no groups or no times.
    labels : str or path, optional
        A file with a label for each row of `source`.
    test : str or path, optional
        A file or folder of test rows, which come after those of `source`.
    positive : str, optional
        The classes become this label and "not" this label, also where a row has several.
    no_label : str, optional
        The label that marks a row without one, such as "-1". "none" keeps every label as a class.
    merge_labels : bool
        Whether labels that are single letters, such as a and A, become one class too.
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
    rows, path = Rows(Options.of(streamed=sample is not None, **arguments)), _locate(source)
    parts = _parts(rows, path, labels, test)
    corpus = concatenate(parts) if sample is None else sampled(parts, sample, rng, rows.log)
    if isinstance(corpus.other, DataTable) and rows.pieces > 1:
        corpus = with_late_markers(corpus, corpus.other, rows.log)
    subset = " ".join(filter(None, [subset_sentence(path.name, source_rows(corpus)), corpus.subset])) or None
    rows.log.notes += filter(None, [subset])
    corpus = with_target(
        replace(corpus, name=dataset_name(corpus.name.partition("/")[0]), subset=subset), rows
    )
    if corpus.vectors is None and corpus.other is None and not any(corpus.texts):
        raise ValueError(
            f"every text of {corpus.name} is empty; check the file, or give {option('text_column')}"
        )
    return corpus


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
    rows = _unlabelled(**{"schema": _ANY_TEXT, **options, "vector_column": "none"})
    texts = [text for part in _parts(rows, _locate(source), None, test) for text in part.texts]
    if not texts:
        raise ValueError(f"no column of {source} holds texts; give {option('text_column')}")
    return LoadedTexts(texts, **rows.log.drained())


def load_batches(source: PathLike, *, test: PathLike | None = None, **options: Any) -> Iterator[Batch]:
    """Read a sample for each row of `source`, which needs no labels, some rows at a time.

    Memory stays constant for CSV, lines, JSON Lines, Parquet, Arrow and .npy. The layout is judged by the
    start of a file. Where later texts contradict it, as by the first byte that shows the encoding, the rest
    comes from `load_texts`. A fault is raised after the batches before it.

    Parameters
    ----------
    source, test, **options
        As for `load_corpus`, but for `sample`. To read exactly the columns of a corpus or an earlier batch,
        and in the same way, give its `schema`. Or name them as `columns`, with those that hold categories as
        `categories`. They come in that order, wherever the file has them. A file without names is read by
        position.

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
        for batch in _batches(_unlabelled(streamed=True, **options), _locate(source), test):
            given.append((len(batch.texts), hash(tuple(batch.texts))))
            again &= bool(batch.texts) and batch.vectors is None
            yield batch
    except ValueError as fault:
        if not again or isinstance(fault, LimitError):
            raise
        try:
            whole = load_texts(source, test=test, **options)
        except ValueError:
            raise fault from None
        texts = iter(whole.texts)
        if any(hash(tuple(islice(texts, length))) != digest for length, digest in given):
            raise
        notes, warnings = whole.notes, whole.warnings
        while some := list(islice(texts, _BATCH)):
            yield Batch(texts=some, notes=notes, warnings=warnings)
            notes, warnings = [], []


def _batches(rows: Rows, path: Path, test: PathLike | None) -> Iterator[Batch]:
    for part in _parts(rows, path, None, test):
        said = rows.log.drained()
        yield Batch(texts=part.texts, vectors=part.vectors, other=part.other, schema=part.schema, **said)


def _unlabelled(columns: Sequence[str] | None = None, categories: Sequence[str] = (), **options: Any) -> Rows:
    if options.get("sample") is not None:
        raise ValueError(
            f"{option('sample')} draws labelled rows to analyse; here every row is read, so leave it out"
        )
    if columns:
        options["schema"] = Schema.of(columns, categories, named=True, tabular=True)
    return Rows(Options.of(labelled=False, **options))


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


def _parts(rows: Rows, path: Path, labels: PathLike | None, test: PathLike | None) -> Iterator[Corpus]:
    labels_path = None if labels is None else Path(labels).expanduser()
    if labels_path and (labels_path.is_dir() or not labels_path.exists()):
        raise FileNotFoundError(f"{labels} is not a file; give a file with a label for each row")
    test_path, reader = None if test is None else _locate(test), PathReader(rows.options, rows.log)
    for part in rows.parts(reader.path(path, labels_path)):
        if test_path and "test" in (part.split or ()):
            raise ValueError(
                f"{path.name} has test rows already; drop {option('test')}, or give "
                f"{option('split_column', 'none')}"
            )
        yield replace(part, split=part.split or ["train"] * len(part.labels)) if test_path else part
    name = path.name.removesuffix(".csv.gz")
    if name != path.name and name in DATASETS:
        rows.log.notes.append(f"{name}: {DATASETS[name].credit}. Terms: {DATASETS[name].terms}.")
    if test_path:
        tested = 0
        for part in rows.parts(replace(table, split=None) for table in reader.path(test_path)):
            tested += len(part.labels)
            yield replace(part, split=["test"] * len(part.labels))
        if not tested:
            raise ValueError(f"no row of {test_path.name} has a label; {option('test')} needs labelled rows")
