"""NumPy's .npy and .npz files, with SciPy's sparse matrices, and MATLAB's .mat. Nothing is ever unpickled."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ibplane.datasets._bytes import File, refusing_damage
from ibplane.datasets._clues import LABEL_NAMES, VECTOR_NAMES, is_named, split_of, without_split
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, Row
from ibplane.datasets._words import listing

NAMES: tuple[str, ...] = ("numpy",)

_MAGIC, _MATLAB = b"\x93NUMPY", b"MATLAB 5.0 MAT-file"
_PICKLED = (
    "is pickled, and a pickle is never loaded; save strings with .astype(str), and a sparse matrix as the "
    "arrays data, indices, indptr and shape"
)


def recognises(file: File, suffix: str = "") -> bool:
    return file.start.startswith((_MAGIC, _MATLAB)) or {Path(m.filename).suffix for m in file.zipped} == {
        ".npy"
    }


def load_arrays(file: File, mapped: bool = False) -> dict[str, Any]:
    """The arrays by name, or under "" that of a .npy file. None stands for a pickled one."""
    file.check_unzipped_size()
    source = file.seekable()
    if file.start.startswith(_MATLAB):
        return _matlab_arrays(source)
    mode: Literal["r"] | None = "r" if mapped and isinstance(source, Path) else None
    with refusing_damage("NumPy file"):
        if file.start.startswith(_MAGIC):
            return {"": None if b"'|O'" in file.start[:128] else np.load(source, mode, allow_pickle=False)}
        with np.load(source, allow_pickle=False) as archive:
            return _with_sparse_matrices({name: _unless_pickled(archive, name) for name in archive.files})


def _matlab_arrays(source: Any) -> dict[str, Any]:
    """MATLAB keeps strings in cells, and often has a sample in each column."""
    from scipy import io, sparse

    with refusing_damage("MATLAB file"):
        found = io.loadmat(
            str(source) if isinstance(source, Path) else source, appendmat=False, simplify_cells=True
        )
    arrays = {}
    for name, value in found.items():
        for key, own in value.items() if isinstance(value, dict) else [(name, value)]:  # a struct's fields
            if sparse.issparse(own):
                arrays[key] = sparse.csr_matrix(own)
            elif isinstance(own, np.ndarray):
                arrays[key] = np.array(list(map(str, own))) if own.dtype == object else own
    lengths = {len(array) for array in arrays.values() if array.ndim == 1}
    turned = {
        k for k, a in arrays.items() if a.ndim == 2 and a.shape[0] not in lengths and a.shape[1] in lengths
    }
    for key in turned:
        arrays[key] = arrays[key].T.tocsr() if sparse.issparse(arrays[key]) else arrays[key].T
    return arrays


def _unless_pickled(archive: Mapping[str, Any], name: str) -> Any:
    try:
        return archive[name]
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        return None


def _with_sparse_matrices(arrays: dict[str, Any]) -> dict[str, Any]:
    """Arrays such as X_data, X_indices, X_indptr and X_shape become one matrix X; so do those of save_npz."""
    for prefix in [name.removesuffix("data") for name in arrays if name.endswith("data")]:
        parts = {name.removeprefix(prefix) for name in arrays if name.startswith(prefix)}
        if {"indices", "indptr"} <= parts or {"row", "col", "shape"} <= parts:
            from scipy import sparse

            known = parts & {"data", "indices", "indptr", "row", "col", "shape", "format", "_is_array"}
            own = {part: arrays.pop(prefix + part) for part in known}
            shape = tuple(own["shape"]) if "shape" in own else None
            if "row" in own:
                matrix = sparse.coo_matrix((own["data"], (own["row"], own["col"])), shape)
            else:
                layout = str(own["format"].astype(str)) if "format" in own else "csr"
                kind = {"csr": sparse.csr_matrix, "csc": sparse.csc_matrix, "bsr": sparse.bsr_matrix}[layout]
                matrix = kind((own["data"], own["indices"], own["indptr"]), shape)
                matrix.check_format()  # SciPy trusts the indices from here on.
            arrays[prefix.rstrip("_./") or "X"] = matrix.tocsr()
    return arrays


def read(file: File, suffix: str, options: Options) -> Iterator[RawTable]:
    arrays = load_arrays(file, options.streamed)
    if isinstance(mapped := arrays.get(""), np.memmap) and mapped.ndim > 1:
        step = options.rows_at_once(mapped[:1].nbytes, numeric=True)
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
    names, done = None, 0
    for split, own in parts.items():  # X_train, y_train, X_test and so on
        table = _table(own, done)
        names, done = names or table.names, done + len(table.rows)
        order = [table.names.index(name) if name in table.names else None for name in names]
        table.rows = [(*(None if i is None else row[i] for i in order), split) for row in table.rows]
        table.names = [*names, "split"]
        yield table


def _table(arrays: dict[str, Any], before: int = 0) -> RawTable:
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
    columns = {
        name: array.toarray() if hasattr(array, "toarray") else array
        for name, array in arrays.items()
        if name in roles or np.shape(array) == (count,)
    }
    table = RawTable(
        names=[], rows=[], numbers=range(before + 1, before + count + 1), unit="row", notes=["arrays"]
    )
    if samples.ndim == 1 or samples.dtype.kind in "US":
        columns["text" if key else ""] = samples
    elif samples.dtype.kind not in "biuf" or 0 in samples.shape:
        raise ValueError(
            f"the array holds {samples.dtype} of shape {samples.shape}; give rows of real numbers"
        )
    else:
        table.vectors = samples if samples.ndim == 2 else samples.reshape(count, -1)
        table.notes += [f"array {key!r}"] if key else []
    rows: list[Row] = list(zip(*(array.tolist() for array in columns.values()), strict=True))
    table.names, table.rows = list(columns), rows or [()] * count
    if groups := [name for name in roles if is_named(name, {"group"})]:
        table.stated["group_column"] = groups[0]
    return table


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
