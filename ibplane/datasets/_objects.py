"""A corpus made from Python objects."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, Any

import numpy as np

from ibplane.datasets._clues import BODY_NAMES, has_word, split_name
from ibplane.datasets._corpus import Corpus
from ibplane.datasets._labels import tidy_label, with_target
from ibplane.datasets._limits import check_lengths, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import cell_text

if TYPE_CHECKING:
    from ibplane._samples import Samples


def as_corpus(
    texts: Any,
    labels: Any,
    split: Any = None,
    name: str = "data",
    *,
    groups: Any = None,
    times: Any = None,
    target: str | None = None,
    columns_as: str | None = None,
) -> Corpus:
    """Make a corpus of lists, arrays, tensors, or the columns of pandas, Polars or Hugging Face's `datasets`.

    No row is dropped. A frame of one column stands for that column.

    Parameters
    ----------
    texts : column of str, numbers of shape (n, d), or a data frame
        The numbers may be a dense or sparse array, a tensor or a column of lists. A frame is a table, with
        categories and missing values, unless its columns are numbered as those of an embedding are.
    labels : column
        One for each sample, of any type. They become strings, and those that differ only by surrounding or
        repeated spaces or by Unicode form become one class.
    split : column of str, optional
        "train", "dev" (or "val", "valid", "validation") or "test" for each sample.
    name : str
    groups : column, optional
        The group of each sample, such as its author.
    times : column, optional
        When each sample arose.
    target : {"classes", "number"}, optional
        What the labels are. By default, many different amounts are a number, and anything else is classes.
    columns_as : {"table", "vectors"}, optional
        Whether each column has a unit of its own, or all share one as in an embedding.

    Returns
    -------
    Corpus

    Raises
    ------
    TypeError
        If an argument is not a column of values, or a text is not a string.
    ValueError
        If the lengths differ, a value is missing, or the labels are ids.

    Examples
    --------
    >>> as_corpus(["win now", "see you"], [1.0, 0.0]).labels
    ['1', '0']
    >>> as_corpus([[0.5, 1.0], [0.0, 2.0]], ["spam", "ham"]).vectors.shape
    (2, 2)
    """
    options = Options.of(no_label="none", target=target, columns_as=columns_as)
    samples = _samples(texts, options.columns_as)
    classes = _column(labels, "labels")
    parts = None if split is None else _column(split, "split")
    members = None if groups is None else _column(groups, "groups")
    rows, kind = len(samples), f"{samples.noun}s"
    for what, values in ("labels", classes), ("split values", parts), ("groups", members):
        if values is not None and len(values) != rows:
            raise ValueError(f"there are {rows:,} {kind} but {len(values):,} {what}; give one each")
    if not rows:
        raise ValueError("there are no texts; give at least one")
    check_limit("rows", rows, "use a part of the data")
    corpus = Corpus(
        name=name,
        texts=list(samples.plain()) if samples.kind == "texts" else [],
        vectors=samples.plain() if samples.kind == "vectors" else None,
        other=None if samples.kind in ("texts", "vectors") else samples,
        labels=_strings(classes, "labels"),
        split=None if parts is None else [_split_value(part) for part in parts],
        columns=_column_names(texts, samples),
        warnings=[
            f"{name!r} is read as categories, but most of its values occur once, so it tells little; drop it "
            "if it holds ids, or give it alone if it holds texts"
            for name in _unique_categories(samples)
            if rows > 10
        ],
        times=None if times is None else np.asarray(times).astype(float),
        groups=None if members is None else _strings(members, "groups"),
    )
    return with_target(corpus, options)


def _samples(given: Any, columns_as: str | None) -> "Samples":
    from ibplane._samples import DataTable, Texts, as_samples, as_vectors, is_table, kind_of

    if hasattr(given, "column_names") and not hasattr(given, "schema"):
        raise TypeError("texts is a whole dataset; give one of its columns, such as dataset['text']")
    given = list(given) if isinstance(given, Iterator) else given
    if columns_as is not None:
        return DataTable.of(given) if columns_as == "table" else as_vectors(given)
    if is_table(given) or kind_of(given).kind not in ("texts", "vectors"):
        samples = DataTable.of(given) if is_table(given) else as_samples(given)
        if texts := [name for name in _unique_categories(samples) if has_word(name, BODY_NAMES)]:
            raise ValueError(
                f"{texts[0]!r} holds texts; give that one column to analyse them, or drop it to analyse the "
                "others as a table"
            )
        return samples
    if len(shape := getattr(given, "shape", ())) > 1:
        numeric = hasattr(given, "toarray") or hasattr(given, "detach") or tuple(shape[1:]) != (1,)
        if numeric or np.asarray(given).dtype.kind in "biuf":
            return as_samples(given)
    items = _column(given, "texts")
    if items and all(
        hasattr(item, "__len__") and not isinstance(item, str | bytes | Mapping) for item in items
    ):
        return as_samples(items)
    if items and all(isinstance(item, int | float | np.number) for item in items):
        raise ValueError(
            f"the samples are {len(items):,} single numbers; give shape (n, d), as by X.reshape(-1, 1)"
        )
    for index, text in enumerate(items):
        if not isinstance(text, str):
            raise TypeError(f"texts[{index}] is of type {type(text).__name__}; convert each text to str")
    check_lengths(items, "texts[{}]".format)
    return Texts(map(str.__str__, items))


def _column_names(given: Any, samples: "Samples") -> list[str] | None:
    names = list(getattr(given, "column_names", getattr(given, "columns", ())))
    named = len(set(names)) == samples.dimensions and all(isinstance(name, str) for name in names)
    return [name.strip() for name in names] if named else None


def _unique_categories(samples: Any) -> list[str]:
    """The columns of a table in which most rows have a category of their own."""
    pairs = zip(getattr(samples, "names", ()), getattr(samples, "levels", ()), strict=True)
    return [name for name, levels in pairs if levels and len(levels) > 0.75 * len(samples)]


def _column(values: Any, what: str) -> list[Any]:
    from ibplane._samples import is_missing

    if isinstance(values, str | bytes):
        raise TypeError(f"{what} is a single string; give a list with an entry for each document")
    if isinstance(values, Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{what} is of type {type(values).__name__}; give a list, an array or a column")
    if hasattr(values, "detach"):
        values = np.array(values.tolist())  # type: ignore[attr-defined]
    shape = tuple(getattr(values, "shape", (0,)))
    if shape[1:] == (1,):
        values = np.asarray(values)[:, 0]
    elif len(shape) != 1:
        one_hot = "; for one-hot rows, their argmax(axis=1)" * (what == "labels")
        raise ValueError(f"{what} has shape {shape}; give a single column, of one dimension{one_hot}")
    items = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    for index, item in enumerate(items):
        if not isinstance(item, str | int):
            if hasattr(item, "detach"):
                items[index] = item = item.detach().cpu().numpy()[()]
            if not hasattr(item, "__len__") and is_missing(item):
                raise ValueError(f"{what}[{index}] is missing ({item}); drop that row or fill it in")
    return items


def _strings(values: list[Any], what: str) -> list[str]:
    strings = []
    for index, value in enumerate(values):
        several = getattr(value, "shape", ()) not in ((), (1,)) or isinstance(value, Set)
        if (string := None if several else cell_text(value)) is None:
            raise ValueError(f"{what}[{index}] holds several values; give each sample just one")
        strings.append(str(string))
    if blank := [strings.index(string) for string in set(strings) if not tidy_label(string)]:
        raise ValueError(f"{what}[{min(blank)}] is empty; drop that row or fill it in")
    return strings


def _split_value(value: Any) -> str:
    if (name := split_name(str(value))) is None:
        raise ValueError(f"the split holds {value!r}; use 'train', 'dev' or 'test'")
    return name
