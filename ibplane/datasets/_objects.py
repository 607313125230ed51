"""A corpus made from Python objects."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from ibplane._samples import (
    KINDS,
    Cells,
    DataTable,
    Samples,
    Texts,
    Vectors,
    as_array,
    as_samples,
    cell_text,
    frame_cells,
    is_frame,
)
from ibplane.datasets._corpus import Corpus, concatenate
from ibplane.datasets._labels import with_target
from ibplane.datasets._limits import check_lengths
from ibplane.datasets._options import Options
from ibplane.datasets._roles import group_column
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
        If an argument is not a column of values.
    ValueError
        If the lengths differ, a value is missing, or the labels are ids.

    Examples
    --------
    >>> as_corpus(["win now", "see you"], [1.0, 0.0]).labels
    ['1', '0']
    >>> as_corpus([[0.5, 1.0], [0.0, 2.0]], ["spam", "ham"]).vectors.shape
    (2, 2)
    """
    rows = Rows(Options.of(target=target, columns_as=columns_as, **_named_roles(groups, times)))
    table = _table(X, rows, label=_column(labels, "labels"), split=split, group=groups, time=times)
    return with_target(replace(concatenate(rows.parts([table])), name=name), rows)


def read_frame(X: Any, labels: Any = None, groups: Any = None, times: Any = None, **options: Any) -> Corpus:
    """Every row of X, read as `as_corpus` reads it or as a `schema` says. Labels only guide the roles."""
    rows = Rows(Options.of(labelled=False, **options, **_named_roles(groups, times)))
    table = _table(X, rows, label=labels, group=groups, time=times)
    if rows.options.schema.types:  # Categories keep their spellings until they meet the model's own.
        return next(rows.parts([table]))
    return concatenate(rows.parts([table.labelled([""] * len(table)) if labels is None else table]))


def _named_roles(groups: Any, times: Any) -> dict[str, str]:
    given = {"group_column": groups, "time_column": times}
    return {argument: name for argument, name in given.items() if isinstance(name, str)}


def _people_in_index(X: Any, label: Cells) -> Cells | None:
    """The named level of a pandas index that would be the groups if it were a column."""
    names = getattr(getattr(X, "index", None), "names", ())
    # Two levels may share a name, so each is taken by its position.
    levels = [X.index.get_level_values(at) for at, name in enumerate(names) if name is not None]
    columns = [frame_cells(level.to_frame(index=False))[0] for level in levels]
    return group_column(columns, label) if columns else None


def _table(X: Any, rows: Rows, **given: Any) -> Table:
    """X beside the columns that are given with it, by role."""
    options, whole = rows.options, X
    if hasattr(X, "column_names") and not hasattr(X, "schema"):
        raise TypeError("X is a whole dataset; give one of its columns, such as dataset['text']")
    X = list(X) if isinstance(X, Iterator) else X
    dated = getattr(getattr(X, "index", None), "inferred_type", None) == "datetime64"
    if dated and given["time"] is None and given["label"] is not None:  # pandas keeps times in the index.
        given["time"] = X.index
    columns = frame_cells(X) if is_frame(X) else []
    wants_table = options.columns_as == "table" or options.schema.tabular
    if len(columns) == 1 and columns[0].floats is None and not wants_table:
        columns, X = [], columns[0].values if columns[0].kind == "vector" else columns[0].texts
    samples = None if columns else _samples(X, wants_table)
    count = len(X if samples is None else samples)
    if not count:
        raise ValueError("there are no samples; give at least one")
    stated = {}
    for role, values in given.items():
        if values is not None and not isinstance(values, str):
            stated[role] = Cells(f"the given {role}s", _column(values, f"{role}s", count))
    if given["group"] is None and "label" in stated and (people := _people_in_index(whole, stated["label"])):
        stated["group"] = people
        rows.log.notes.append(f"the index {people.title!r} is the groups; `groups='none'` undoes that")
    return Table(
        columns=[*columns, *stated.values()], numbers=range(1, count + 1), samples=samples, stated=stated
    )


def _samples(X: Any, wants_table: bool) -> Samples:
    if wants_table and not isinstance(X, DataTable | Vectors):  # Its columns are yet to be typed.
        return Vectors(X if hasattr(X, "shape") else np.array(X, object))
    shape = getattr(X, "shape", ())
    of_strings = shape[1:] == (1,) and isinstance(X, np.ndarray) and X.dtype.kind in "OU"
    if type(X) in KINDS or (len(shape) > 1 and not of_strings):
        return as_samples(X)
    samples = as_samples(_column(X, "X"))
    if isinstance(samples, Texts):
        check_lengths(samples, "X[{}]".format)
    return samples


def _column(values: Any, what: str, count: int | None = None) -> list[Any]:
    """The entries of one column of any library. With a `count`, each must be a single value."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{what} is of type {type(values).__name__}; give a list, an array or a column")
    shape = tuple(getattr(values, "shape", (0,)))
    if shape[1:] not in ((), (1,)):
        raise ValueError(f"{what} has shape {shape}; give a single column, for one-hot rows their argmax")
    if hasattr(values, "__array__"):
        array = as_array(values) if hasattr(values, "detach") else np.asarray(values)
        values = Cells.of("", array[:, 0] if shape[1:] else array).values
    items = [as_array(item)[()] if hasattr(item, "detach") else item for item in values]
    if count not in (None, len(items)):
        raise ValueError(f"{what} has {len(items):,} entries for {count:,} samples; give one for each")
    for index, item in enumerate(items if count and what != "times" else ()):
        if isinstance(item, list | np.ndarray | Set) and len(item) != 1:
            raise ValueError(f"{what}[{index}] holds several values; give each sample just one")
        if not cell_text(item).strip():
            raise ValueError(f"{what}[{index}] is missing ({item!r}); drop that row or fill it in")
    return items
