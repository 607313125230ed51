"""A corpus made from Python objects."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from ibplane._samples import (
    Cells,
    DataTable,
    Samples,
    Texts,
    Vectors,
    as_array,
    as_samples,
    as_vectors,
    frame_cells,
    is_frame,
    is_missing,
    kind_of,
)
from ibplane.datasets._corpus import Corpus, concatenate
from ibplane.datasets._labels import with_target
from ibplane.datasets._limits import check_lengths
from ibplane.datasets._options import Options
from ibplane.datasets._rows import Rows
from ibplane.datasets._table import Table


def as_corpus(
    X: Any,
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

    A frame is read as a file with the same columns is, and a frame of one column stands for that column.
    As in a file, rows whose label is a mark such as "NA" or -9999 are left out.

    Parameters
    ----------
    X : column of str, numbers of shape (n, d), or a data frame
        The numbers may be a dense or sparse array, a tensor or a column of lists.
    labels : column
        One for each sample, of any type. They become strings, and spellings of one label become one class.
    split : column of str, optional
        "train", "dev" (or "val", "valid", "validation") or "test" for each sample.
    name : str
    groups, times : column or str, optional
        The group of each sample, such as its author; and when it arose, as a date or a number. Either may be
        the name of a frame's column. By default a frame's own are found, which "none" prevents.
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
    given = {"label": labels, "split": split, "group": groups, "time": times}
    rows = Rows(Options.of(target=target, columns_as=columns_as, **_column_names(given)))
    corpus = concatenate(rows.parts([_table(X, given, rows)]))
    return with_target(replace(corpus, name=name), rows)


def read_frame(X: Any, labels: Any = None, groups: Any = None, times: Any = None, **options: Any) -> Corpus:
    """Every row of X, read as `as_corpus` reads it or as a `schema` says. Labels only guide the roles."""
    given = {"label": labels, "group": groups, "time": times}
    rows = Rows(
        Options.of(labelled="schema" not in options, every_row=True, **options, **_column_names(given))
    )
    table = _table(X, given, rows)
    part = next(
        rows.parts([table.labelled([0] * len(table)) if labels is None and rows.options.labelled else table])
    )
    return concatenate([part]) if rows.options.labelled else part


def _column_names(given: dict[str, Any]) -> dict[str, str]:
    return {
        f"{role}_column": name for role, name in given.items() if isinstance(name, str) and role != "label"
    }


def _table(X: Any, given: dict[str, Any], rows: Rows) -> Table:
    """X beside the columns that are given with it."""
    if hasattr(X, "column_names") and not hasattr(X, "schema"):
        raise TypeError("X is a whole dataset; give one of its columns, such as dataset['text']")
    X = list(X) if isinstance(X, Iterator) else X
    columns, samples = frame_cells(X) if is_frame(X) else [], None
    wants_table = rows.options.columns_as == "table" or rows.options.schema.tabular
    if len(columns) == 1 and columns[0].floats is None and not wants_table:
        columns, X = [], columns[0].values
    if not columns and wants_table and not isinstance(X, DataTable):
        samples = Vectors(X if hasattr(X, "shape") else np.array(X, object))
    elif not columns:
        samples = as_vectors(X) if rows.options.columns_as == "vectors" else _samples(X)
    count = len(X if samples is None else samples)
    stated = {
        role: Cells(role, _column(values, role, count))
        for role, values in given.items()
        if (values is not None and not isinstance(values, str))
        or (role == "label" and not rows.options.every_row)
        or (role == "label" and values is not None)
    }
    if not count:
        raise ValueError("there are no samples; give at least one")
    for cells in stated.values():
        cells.name = f"the given {cells.name}s"
    return Table(
        columns=[*columns, *stated.values()], numbers=range(1, count + 1), samples=samples, stated=stated
    )


def _samples(X: Any) -> Samples:
    if isinstance(X, Texts | Vectors) or kind_of(X).kind not in ("texts", "vectors"):
        return as_samples(X)
    shape = getattr(X, "shape", ())
    if len(shape) > 1 and (shape[1:] != (1,) or not isinstance(X, np.ndarray) or X.dtype.kind in "biuf"):
        return as_samples(X)
    items = _column(X, "text")
    if items and all(isinstance(item, int | float | np.number) for item in items):
        raise ValueError(
            f"the samples are {len(items):,} single numbers; give shape (n, d), as by X.reshape(-1, 1)"
        )
    if items and all(
        hasattr(item, "__len__") and not isinstance(item, str | bytes | Mapping) for item in items
    ):
        return as_samples(items)
    for index, text in enumerate(items):
        if not isinstance(text, str):
            raise TypeError(f"texts[{index}] is of type {type(text).__name__}; convert each text to str")
    check_lengths(items, "texts[{}]".format)
    return Texts(map(str.__str__, items))


def _column(values: Any, role: str, count: int | None = None) -> list[Any]:
    """The entries of one column of any library. Only a time may be missing."""
    what = role if role == "split" else f"{role}s"
    if isinstance(values, str | bytes):
        raise TypeError(f"{what} is a single string; give a list with an entry for each sample")
    if isinstance(values, Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{what} is of type {type(values).__name__}; give a list, an array or a column")
    shape = tuple(getattr(values, "shape", (0,)))
    if len(shape) != 1 and shape[1:] != (1,):
        remedy = "; for one-hot rows, their argmax(axis=1)" if role == "label" else ""
        raise ValueError(f"{what} has shape {shape}; give a single column, of one dimension{remedy}")
    if hasattr(values, "detach") or hasattr(values, "__array__"):
        array = as_array(values) if hasattr(values, "detach") else np.asarray(values)
        values = Cells.of("", array[:, 0] if shape[1:] else array).values
    items = [as_array(item)[()] if hasattr(item, "detach") else item for item in values]
    if count not in (None, len(items)):
        raise ValueError(f"{what} has {len(items):,} entries for {count:,} samples; give one for each")
    for index, item in enumerate(() if role == "time" else items):
        if isinstance(item, list | np.ndarray | Set):
            if count and len(item) != 1:
                raise ValueError(f"{what}[{index}] holds several values; give each sample just one")
        elif is_missing(item) or (count and isinstance(item, str) and not item.strip()):
            raise ValueError(f"{what}[{index}] is missing ({item!r}); drop that row or fill it in")
    return items
