"""Reading the files that `ibplane encode --packed` writes, some rows at a time."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ibplane.cli._console import note, warn
from ibplane.cli._encode import byte_names

if TYPE_CHECKING:
    from ibplane.schemes import Encoder

_NPY_MAGIC = b"\x93NUMPY"


def _start(path: Path, length: int) -> bytes:
    with path.open("rb") as file:
        return file.read(length)


def _header(encoder: "Encoder") -> bytes:
    return ",".join(f'"{name}"' for name in byte_names(encoder)).encode()


def is_packed(data: str, encoder: "Encoder", quiet: bool) -> bool:
    """Whether DATA can only be this encoder's packed codes. Where it could be either, it is samples."""
    import numpy as np

    path, n_bytes = Path(data), len(byte_names(encoder))
    if not path.is_file():
        return False
    found = path.suffix.lower() == ".bin" or _start(path, len(_header(encoder))) == _header(encoder)
    if _start(path, len(_NPY_MAGIC)) == _NPY_MAGIC:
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

    path, n_bytes = Path(data), len(byte_names(encoder))
    if path.suffix.lower() == ".bin":
        with path.open("rb") as file:
            if path.stat().st_size % n_bytes:
                raise ValueError(
                    f"{data} is cut short, or is not this encoder's codes of {n_bytes} bytes each"
                )
            while block := file.read(most * n_bytes):
                yield np.frombuffer(block, np.uint8).reshape(-1, n_bytes)
    elif _start(path, len(_NPY_MAGIC)) == _NPY_MAGIC:
        array = np.atleast_1d(np.load(path, mmap_mode="r"))
        yield from (array[first : first + most] for first in range(0, len(array), most))
    else:
        with path.open("rb") as file:
            if file.readline().rstrip().replace(b'"', b"") != _header(encoder).replace(b'"', b""):
                raise ValueError(
                    f"{data} is not this encoder's packed codes; give the .npy, .bin or .csv file that "
                    "`ibplane encode --packed` wrote, or leave out --packed"
                )
            while lines := list(islice(file, most)):
                yield np.loadtxt(lines, np.int64, delimiter=",", ndmin=2)
