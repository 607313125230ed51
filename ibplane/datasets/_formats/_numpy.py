"""Files of arrays as a table: which array holds the samples, and which hold labels, groups or a split."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ibplane._samples import Cells, Vectors, is_named
from ibplane.datasets._bytes import File
from ibplane.datasets._clues import LABEL_NAMES, VECTOR_NAMES, split_of, without_split
from ibplane.datasets._formats._arrays import load_arrays, recognises as recognises
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import listing

_PICKLED = (
    "is pickled, and a pickle is never loaded; save strings with .astype(str), and a sparse matrix as the "
    "arrays data, indices, indptr and shape"
)


def read(file: File, options: Options) -> Iterator[Table]:
    arrays = load_arrays(file, options.streamed)
    if isinstance(mapped := arrays.get(""), np.memmap) and mapped.ndim > 1:
        step = options.rows_at_once(mapped[:1].nbytes)
        for start in range(0, max(len(mapped), 1), step):  # A fresh map forgets the pages already read.
            yield _table({"": np.array(load_arrays(file, mapped=True)[""][start : start + step])}, start)
        return
    parts = {
        split: own
        for split in ("train", "dev", "test")
        if (own := {without_split(name): array for name, array in arrays.items() if split_of(name) == split})
    }
    if not any(np.ndim(array) > 1 for own in parts.values() for array in own.values()):
        yield _table(arrays)
        return
    for split, own in parts.items():  # X_train, y_train, X_test and so on
        yield replace(_table(own), split=split)


def _table(arrays: dict[str, Any], before: int = 0) -> Table:
    if (records := arrays.get("")) is not None and records.dtype.names:
        arrays = {name: records[name] for name in records.dtype.names}
    roles = [name for name in arrays if is_named(name, {"y", "label", "target", "group", "split"})]
    key = _samples_key(arrays, roles)
    for name in key, *roles:
        if arrays[name] is None:
            raise ValueError(f"the array {name!r} {_PICKLED}" if name else f"the array {_PICKLED}")
    samples = arrays.pop(key)
    if not samples.ndim or (samples.ndim == 1 and key and samples.dtype.kind not in "US"):
        raise ValueError(
            f"the array {key!r} has shape {samples.shape}; it needs a row of numbers for each sample"
        )
    count = samples.shape[0]
    for name in roles:
        if arrays[name].shape[:1] != (count,):
            raise ValueError(
                f"{key!r} has {count:,} rows but {name!r} has shape {arrays[name].shape}; give one each"
            )
    columns = [
        Cells.of(name, array.toarray() if hasattr(array, "toarray") else array)
        for name, array in arrays.items()
        if name in roles or np.shape(array) == (count,)
    ]
    vectors = None
    if samples.ndim == 1 or samples.dtype.kind in "US":
        columns.append(Cells.of("text" if key else "", samples))
    elif samples.dtype.kind not in "biuf" or 0 in samples.shape:
        raise ValueError(
            f"the array holds {samples.dtype} of shape {samples.shape}; give rows of real numbers"
        )
    else:
        vectors = Vectors(samples if samples.ndim == 2 else samples.reshape(count, -1))
    groups = [cells for cells in columns if is_named(cells.name, {"group"})]
    return Table(
        columns=columns,
        numbers=range(before + 1, before + count + 1),
        samples=vectors,
        stated={"group": groups[0]} if groups else {},
        notes=[f"array {key!r}" if key else "array"],
    )


def _samples_key(arrays: dict[str, Any], roles: list[str]) -> str:
    free = [name for name in arrays if name not in roles]
    matrices = [name for name in free if np.ndim(arrays[name]) > 1 and not is_named(name, LABEL_NAMES)]
    for found in (
        [name for name in free if is_named(name, {"x", ""})],
        [name for name in matrices if is_named(name, VECTOR_NAMES | {"data"})],
        matrices,
        [name for name in free if is_named(name, {"text"})],
    ):
        if len(found) == 1:
            return found[0]
    raise ValueError(f"of the arrays {listing(map(repr, arrays))}, name the samples X and the labels y")
