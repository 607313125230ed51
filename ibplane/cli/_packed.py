"""Reading the files that `ibplane encode --packed` writes, some rows at a time."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ibplane.cli._code_files import NPY_MAGIC, marked_encoder
from ibplane.cli._console import note, warn

if TYPE_CHECKING:
    from ibplane.schemes import Encoder

_LONGEST_HEADER = 1 << 20  # bytes


def _is_npy(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(NPY_MAGIC)) == NPY_MAGIC


def _is_header(line: bytes, n_bytes: int) -> bool:
    """Whether this line of a CSV file names a column for each byte."""
    names = re.sub(rb'"| \(.*\)', b"", line).rstrip().split(b",")
    return names == [b"byte%d" % at for at in range(n_bytes)]


def is_packed(data: str, encoder: "Encoder", quiet: bool) -> bool:
    """Whether DATA can only be this encoder's packed codes. Where it could be either, it is samples."""
    import numpy as np

    path, n_bytes = Path(data), encoder._n_bytes
    if not path.is_file():
        return False
    with path.open("rb") as file:
        found = path.suffix.lower() == ".bin" or _is_header(file.readline(_LONGEST_HEADER), n_bytes)
    if found or marked_encoder(path):
        found = True
    elif _is_npy(path):
        try:
            array = np.load(path, mmap_mode="r")
        except ValueError:  # the reader names the fault
            return False
        found = array.dtype == np.uint8 and array.shape[1:] == (n_bytes,)
        if found and getattr(encoder, "n_features_in_", None) == n_bytes:
            warn(f"{data} is read as vectors, but could be packed codes; if it is, add --packed")
            return False
    if found:
        note(f"{data}: packed codes of {n_bytes:,} byte(s)", quiet=quiet)
    return found


def packed_blocks(data: str, encoder: "Encoder", most: int) -> Iterator[Any]:
    import numpy as np

    path, n_bytes = Path(data), encoder._n_bytes
    if path.is_file() and marked_encoder(path) not in (None, encoder._id):
        raise ValueError(
            f"{data} was packed by another encoder, so this model would misread it; give the model that "
            "packed it, or pack the samples again with this one"
        )
    if path.suffix.lower() == ".bin":
        with path.open("rb") as file:
            if path.stat().st_size % n_bytes:
                raise ValueError(
                    f"{data} is cut short, or is not this encoder's codes of {n_bytes} bytes each"
                )
            while block := file.read(most * n_bytes):
                yield np.frombuffer(block, np.uint8).reshape(-1, n_bytes)
    elif _is_npy(path):
        array = np.atleast_1d(np.load(path, mmap_mode="r"))
        yield from (array[first : first + most] for first in range(0, len(array), most))
    else:
        with path.open("rb") as file:
            if not _is_header(file.readline(), n_bytes):
                raise ValueError(
                    f"{data} is not this encoder's packed codes; give the .npy, .bin or .csv file that "
                    "`ibplane encode --packed` wrote, or leave out --packed"
                )
            while lines := list(islice(file, most)):
                yield np.loadtxt(lines, np.int64, delimiter=",", ndmin=2)
