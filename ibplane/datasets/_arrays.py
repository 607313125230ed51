"""Files with one row of numbers for each document: codes, embeddings or class probabilities."""

import csv
import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ibplane.datasets._bytes import Text, decompress, detect_encoding, read_bytes, unzip
from ibplane.datasets._corpus import Corpus


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _cells(data: bytes) -> list[list[str]]:
    lines = [line for line in Text(data, detect_encoding(data)).lines() if line.strip(" \t\r\n,;")]
    separator = next((mark for mark in "\t;," if lines and mark in lines[-1]), None)
    if separator is None:
        return [line.replace('"', "").split() for line in lines]
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]


def _read_table(data: bytes, corpus: Corpus) -> tuple[list[str] | None, Any]:
    """The column names, if there are any, and the numbers."""
    rows = _cells(data)
    if len({len(row) for row in rows}) != 1:
        raise ValueError("it is empty, or its rows differ in length; keep only a header and the numbers")
    while not any(row[-1] for row in rows):  # a trailing separator
        rows = [row[:-1] for row in rows]
    first = rows[0]
    # Class names, and the names that pandas gives to columns, can be numbers too.
    named = set(first) == set(corpus.labels) or first == [str(index) for index in range(len(first))]
    has_header = not all(map(_is_number, first)) or (named and len(rows) - 1 in _row_counts(corpus))
    columns = [index for index, name in enumerate(first) if index or name]  # unnamed, it is a row index
    values = np.array(
        [[row[index].replace(",", ".") for index in columns] for row in rows[has_header:]], float
    )
    return [first[index] for index in columns] if has_header else None, values


def _read(data: bytes, corpus: Corpus) -> tuple[list[str] | None, dict[str, Any]]:
    if data.startswith(b"\x93NUMPY"):
        return None, {"": np.load(io.BytesIO(data), allow_pickle=False)}
    if (members := unzip(data)) is not None:
        if "format.npy" in members:
            return None, {"": sparse.load_npz(io.BytesIO(data)).tocsr()}
        return None, {
            Path(name).stem: np.load(io.BytesIO(one), allow_pickle=False) for name, one in members.items()
        }
    names, values = _read_table(data, corpus)
    return names, {"": values}


def _row_counts(corpus: Corpus) -> tuple[int, int]:
    """A file may have a row for each document, or for each row of the data, those left out included."""
    return len(corpus.texts), len(corpus.texts) + len(corpus.left_out) * (corpus.positions is not None)


def _aligned(values: Any, corpus: Corpus) -> Any:
    documents, data_rows = _row_counts(corpus)
    if values.shape[:1] not in ((documents,), (data_rows,)):
        raise ValueError(f"its shape is {values.shape}; it needs {data_rows:,} rows, in the data's order")
    return values if values.shape[0] == documents else values[corpus.positions]


def _load(path: Path, corpus: Corpus) -> tuple[list[str] | None, dict[str, Any]]:
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file; give a .npy, .npz or .csv file of numbers")
    try:
        names, arrays = _read(decompress(read_bytes(path)), corpus)
        return names, {key: _aligned(values, corpus) for key, values in arrays.items()}
    except (ValueError, EOFError, KeyError, csv.Error, zipfile.BadZipFile) as error:
        raise ValueError(f"cannot read {path} as numbers (.npy, .npz or .csv): {error}") from None


def load_codes(path: Path, corpus: Corpus) -> Any:
    """One array, or from an .npz whose arrays are named by whole numbers, a mapping from sizes to codes."""
    arrays = _load(path, corpus)[1]
    if arrays and all(name.isdecimal() for name in arrays):
        return {int(name): values for name, values in arrays.items()}
    if len(arrays) != 1:
        raise ValueError(f"{path} holds {len(arrays)} arrays; keep one, or name each by its size, as 2, 4, 8")
    return next(iter(arrays.values()))


def load_probabilities(path: Path, corpus: Corpus) -> Any:
    """An array, or a mapping from the header's names to columns."""
    names, arrays = _load(path, corpus)
    if len(arrays) != 1:
        raise ValueError(f"{path} holds {len(arrays)} arrays; keep the one of probabilities")
    [values] = arrays.values()
    return values if names is None else dict(zip(names, values.T, strict=True))
