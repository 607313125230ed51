"""Files with one row of numbers for each document: codes, embeddings or class probabilities."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ibplane.datasets._bytes import decompress, read_bytes, unzip
from ibplane.datasets._clues import is_number
from ibplane.datasets._corpus import Corpus
from ibplane.datasets._formats import as_text
from ibplane.datasets._numbers import Cells, as_numbers, read_columns, refuse_labels, row_counts
from ibplane.datasets._table import Options


@contextmanager
def _content(path: Path) -> Iterator[bytes]:
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file; give a .npy, .npz or .csv file of numbers")
    try:
        yield decompress(read_bytes(path))
    except (ValueError, EOFError, KeyError, csv.Error, zipfile.BadZipFile) as error:
        raise ValueError(f"cannot read {path} as numbers (.npy, .npz or .csv): {error}") from None


def _arrays(data: bytes) -> dict[str, Any] | None:
    """The arrays of a NumPy or SciPy file, by name; None for any other file."""
    if data.startswith(b"\x93NUMPY"):
        return {"": np.load(io.BytesIO(data), allow_pickle=False)}
    if (members := unzip(data)) is None:
        return None
    if "format.npy" in members:
        return {"": sparse.load_npz(io.BytesIO(data)).tocsr()}
    return {Path(name).stem: np.load(io.BytesIO(one), allow_pickle=False) for name, one in members.items()}


def _columns(data: bytes, corpus: Corpus) -> list[tuple[str | None, Cells]]:
    if data.startswith((b"PAR1", b"PK\x03\x04")):
        raise ValueError("it is a Parquet file or a workbook; save the numbers in one of those forms")
    return read_columns(as_text(data, Options()), corpus)


def _aligned(values: Any, corpus: Corpus) -> Any:
    documents, data_rows = row_counts(corpus)
    if values.shape[:1] not in ((documents,), (data_rows,)):
        raise ValueError(f"its shape is {values.shape}; it needs {data_rows:,} rows, in the data's order")
    return values if values.shape[0] == documents else values[corpus.positions]


def load_codes(path: Path, corpus: Corpus) -> Any:
    """One array, or from an .npz whose arrays are named by whole numbers, a mapping from sizes to codes."""
    with _content(path) as data:
        if (arrays := _arrays(data)) is None:
            refuse_labels(columns := _columns(data, corpus))
            arrays = {"": np.column_stack([as_numbers(*column) for column in columns])}
        if arrays and all(name.isdecimal() for name in arrays):
            return {int(name): _aligned(values, corpus) for name, values in arrays.items()}
        if len(arrays) != 1:
            raise ValueError(f"it holds {len(arrays)} arrays; keep one, or name each by its size, as 2, 4, 8")
        return _aligned(arrays.popitem()[1], corpus)


def load_probabilities(path: Path, corpus: Corpus) -> Any:
    """An array, or a mapping from the header's names to its columns of numbers."""
    with _content(path) as data:
        if (arrays := _arrays(data)) is None:
            columns = _columns(data, corpus)
            if columns[0][0] is not None:
                return {
                    name: _aligned(as_numbers(name, cells), corpus)
                    for name, cells in columns
                    if 2 * sum(map(is_number, cells)) > len(cells)
                }
            arrays = {"": np.column_stack([as_numbers(*column) for column in columns])}
        if len(arrays) != 1:
            raise ValueError(f"it holds {len(arrays)} arrays; keep the one of probabilities")
        return _aligned(arrays.popitem()[1], corpus)
