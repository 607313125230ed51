"""The arrays in a NumPy, MATLAB, HDF5 or .fvecs file. Sizes are checked first, and nothing is unpickled."""

import math
import zipfile
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy
from numpy.lib import format as npy
from numpy.typing import NDArray

from ibplane.datasets._bytes import File, refusing_damage
from ibplane.datasets._limits import BYTES, check_limit

_NUMPY, _MATLAB, _HDF5 = b"\x93NUMPY", b"MATLAB 5.0 MAT-file", b"\x89HDF"
# These files have no mark of their own. Each vector follows its width, a 32-bit integer.
_VECS = {".fvecs": "<f4", ".ivecs": "<i4", ".bvecs": "u1"}
_BENCHMARK = {"train", "test", "neighbors"}  # the arrays of a file of the ANN benchmarks


def recognises(file: File) -> bool:
    zipped = {Path(name).suffix for name in file.zipped}
    return file.start.startswith((_NUMPY, _MATLAB, _HDF5)) or zipped == {".npy"} or file.suffix in _VECS


def load_arrays(file: File, mapped: bool = False) -> dict[str, Any]:
    """The arrays by name, or under "" a file's only one. None stands for a pickled array.

    With `mapped` the caller takes a few rows at a time, so the limit on cells does not apply, and an only
    array stays on the disk.
    """
    file.check_unzipped_size()
    source = file.seekable()
    if file.start.startswith(_MATLAB):
        return _matlab_arrays(source)
    if file.start.startswith(_HDF5):
        return _hdf5_arrays(source, mapped)
    if file.zipped:
        with refusing_damage("NumPy file"), zipfile.ZipFile(source) as archive:
            return _with_sparse_matrices(_npz_arrays(archive, mapped))
    if not file.start.startswith(_NUMPY):
        return {"": _vecs(file, source, mapped)}
    with refusing_damage("NumPy file"), file.open() as stream:
        shape = _npy_shape(stream)
        if shape is None:
            return {"": None}
        if not mapped:
            _check_cells([shape])
        return {"": np.load(source, "r" if mapped and isinstance(source, Path) else None, allow_pickle=False)}


def benchmark_queries(path: str | PathLike[str]) -> tuple[NDArray[Any], str] | None:
    """The queries and the name of the distance, if this is an HDF5 file of the ANN benchmarks."""
    if not Path(path).is_file() or not (file := File(Path(path).name, Path(path))).start.startswith(_HDF5):
        return None
    import h5py

    with refusing_damage("HDF5 file"), h5py.File(file.seekable()) as stored:
        arrays = _hdf5_datasets(stored)
        if not arrays.keys() >= _BENCHMARK:
            return None
        _check_cells([arrays["test"].shape])
        distance = stored.attrs.get("distance", "")
        return arrays["test"][()], distance.decode() if isinstance(distance, bytes) else str(distance)


def _check_cells(shapes: Iterable[tuple[int, ...]]) -> None:
    check_limit("cells", sum(map(math.prod, shapes)))


def _npy_shape(stream: IO[bytes]) -> tuple[int, ...] | None:
    """The shape that the header states, or None for an array of pickled objects."""
    first_version = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(stream)
    return None if dtype.hasobject else shape


def _npz_arrays(archive: zipfile.ZipFile, mapped: bool) -> dict[str, Any]:
    shapes = {name: _npy_shape(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")}
    if not mapped:
        _check_cells(filter(None, shapes.values()))
    return {
        name.removesuffix(".npy"): None if shape is None else npy.read_array(archive.open(name))
        for name, shape in shapes.items()
    }


def _vecs(file: File, source: Any, mapped: bool) -> NDArray[Any]:
    width = int.from_bytes(file.start[:4], "little")
    with refusing_damage(f"{file.suffix} file"):
        record = np.dtype([("width", "<i4"), ("vector", _VECS[file.suffix], (width,))])
        on_disk = isinstance(source, Path)
        records = np.memmap(source, record, "r") if on_disk else np.frombuffer(source.getbuffer(), record)
        # Checking every width would read the whole file for each piece of it.
        if set(records["width"][:: len(records) // 100 + 1]) != {width}:
            raise ValueError("its vectors differ in width")
    if mapped:
        return records["vector"]
    _check_cells([(len(records), width)])
    return np.array(records["vector"])


def _hdf5_datasets(stored: Any) -> dict[str, Any]:
    """The arrays at the top of the file. Those that point to other files are not followed."""
    import h5py

    own = {name: stored[name] for name in stored if isinstance(stored.get(name, getlink=True), h5py.HardLink)}
    return {
        name: one
        for name, one in own.items()
        if isinstance(one, h5py.Dataset) and not (one.external or one.is_virtual)
    }


def _hdf5_arrays(source: Any, mapped: bool) -> dict[str, Any]:
    import h5py

    with refusing_damage("HDF5 file"), h5py.File(source) as stored:
        arrays = _hdf5_datasets(stored)
        if arrays.keys() >= _BENCHMARK:
            arrays = {"": arrays["train"]}
        if not mapped:
            _check_cells(one.shape for one in arrays.values())
        check_limit(BYTES, sum(one.nbytes for one in arrays.values()), "save the rows as an .npy file")
        return _with_sparse_matrices(
            {
                name: np.array(one.asstr()[()], str) if h5py.check_string_dtype(one.dtype) else one[()]
                for name, one in arrays.items()
            }
        )


def _matlab_arrays(source: Any) -> dict[str, Any]:
    """MATLAB keeps strings in cells, and often has a sample in each column."""
    source = str(source) if isinstance(source, Path) else source
    with refusing_damage("MATLAB file"):
        _check_cells(
            shape for _, shape, kind in scipy.io.whosmat(source, appendmat=False) if kind != "sparse"
        )
        found = scipy.io.loadmat(source, appendmat=False, simplify_cells=True)
    arrays = {}
    for name, value in found.items():
        fields = value if isinstance(value, dict) else {name: value}  # A struct holds several arrays.
        for key, own in fields.items():
            if scipy.sparse.issparse(own):
                arrays[key] = scipy.sparse.csr_matrix(own)
            elif isinstance(own, np.ndarray):
                arrays[key] = np.array(list(map(str, own))) if own.dtype == object else own
    lengths = {len(array) for array in arrays.values() if array.ndim == 1}
    for key, array in arrays.items():
        if array.ndim == 2 and array.shape[0] not in lengths and array.shape[1] in lengths:
            arrays[key] = array.T.tocsr() if scipy.sparse.issparse(array) else array.T
    return arrays


def _with_sparse_matrices(arrays: dict[str, Any]) -> dict[str, Any]:
    """Arrays such as X_data, X_indices, X_indptr and X_shape become one matrix X; so do those of save_npz."""
    for prefix in [name.removesuffix("data") for name in arrays if name.endswith("data")]:
        parts = {name.removeprefix(prefix) for name in arrays if name.startswith(prefix)}
        if {"indices", "indptr"} <= parts or {"row", "col", "shape"} <= parts:
            known = parts & {"data", "indices", "indptr", "row", "col", "shape", "format", "_is_array"}
            own = {part: arrays.pop(prefix + part) for part in known}
            shape = tuple(own["shape"]) if "shape" in own else None
            if "row" in own:
                matrix = scipy.sparse.coo_matrix((own["data"], (own["row"], own["col"])), shape)
            else:
                layout = str(own["format"].astype(str)) if "format" in own else "csr"
                kind = {
                    "csr": scipy.sparse.csr_matrix,
                    "csc": scipy.sparse.csc_matrix,
                    "bsr": scipy.sparse.bsr_matrix,
                }[layout]
                matrix = kind((own["data"], own["indices"], own["indptr"]), shape)
                matrix.check_format()  # SciPy trusts the indices from here on.
            arrays[prefix.rstrip("_./") or "X"] = matrix.tocsr()
    return arrays
