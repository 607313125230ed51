"""Writing codes as .npy, .csv or .bin, and the mark by which packed codes name their encoder.

The mark leaves each format as other programs expect it. It is a comment in the header of a .npy file, and
part of the first column's name in a CSV file. A .bin file has only the codes, so a hidden file beside it
holds the mark, with the SHA-256 of the codes to which it applies.
"""

import csv
import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ibplane._files import file_digest, inert, write_file, writing
from ibplane.cli._console import printable

if TYPE_CHECKING:
    from ibplane.schemes import Encoder

NPY_MAGIC = b"\x93NUMPY"
_NPY_HEADER = 128  # bytes, as NumPy aligns it; enough for any shape that a disk can hold
_MARK = "encoder "
_MARKED_START = re.compile(rb'(?s)(?:\x93NUMPY.{4}\{.*\} # |"?byte0 \()encoder ([0-9a-f]{16})')


def check_suffix(out: Path | None, packed: bool) -> None:
    if out and out.suffix.lower() not in ("", ".npy", ".csv", *([".bin"] if packed else [])):
        raise ValueError(
            f"codes cannot be written as {out.suffix}; give --out a name that ends in .npy or .csv, "
            "or in .bin with --packed"
        )


def write_codes(
    out: Path | None, encoder: "Encoder", samples: Iterable[Any], packed: bool
) -> tuple[int, int]:
    """Code each block of samples into the file, or as CSV to stdout, and count the rows and columns."""
    suffix, mark = out.suffix.lower() if out else ".csv", f"{_MARK}{encoder._id}"
    if packed:
        names = [f"byte0 ({mark})", *(f"byte{at}" for at in range(1, encoder._n_bytes))]
    else:
        names = encoder.get_feature_names_out().tolist()
    blocks = map(encoder.pack if packed else encoder.transform, samples)
    with writing(out) if out else nullcontext(sys.stdout.buffer) as target:
        if suffix == ".csv":
            n_rows = _write_csv(target, blocks, names)
        elif suffix == ".bin":
            n_rows = _write_bytes(target, blocks, len(names))
        else:
            n_rows = _write_npy(target, blocks, len(names), f" # {mark}" if packed else "")
    if out and suffix == ".bin" and out.is_file():
        write_file(_beside(out), f"{file_digest(out)} {mark}")
    return n_rows, len(names)


def marked_encoder(path: Path) -> str | None:
    """The id of the encoder that packed these codes, if they have a mark."""
    if path.suffix.lower() == ".bin":
        with suppress(OSError):
            digest, _, encoder = _beside(path).read_text("ascii", "replace").partition(f" {_MARK}")
            return encoder if digest == file_digest(path) else None
        return None
    with path.open("rb") as file:
        found = _MARKED_START.match(file.read(_NPY_HEADER))
    return found[1].decode() if found else None


def _beside(path: Path) -> Path:
    return path.resolve().with_name(f".{path.resolve().name:.200}.ibplane")


def _write_bytes(target: IO[bytes], blocks: Iterable[Any], width: int) -> int:
    return sum(target.write(block.tobytes()) for block in blocks) // width


def _write_npy(target: IO[bytes], blocks: Iterable[Any], width: int, comment: str) -> int:
    with tempfile.TemporaryFile() as body:  # the header comes first, and it counts the rows
        n_rows = _write_bytes(body, blocks, width)
        fields = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({n_rows}, {width}), }}{comment}"
        start = NPY_MAGIC + bytes([1, 0, _NPY_HEADER - 10, 0])  # version 1.0, and the length of the rest
        target.write((start + fields.encode()).ljust(_NPY_HEADER - 1) + b"\n")
        body.seek(0)
        shutil.copyfileobj(body, target)
    return n_rows


def _write_csv(target: IO[bytes], blocks: Iterable[Any], names: list[str]) -> int:
    n_rows = 0
    for block in blocks:
        table = io.StringIO()
        writer = csv.writer(table, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        if not n_rows:
            writer.writerow(inert(printable(name).replace("\n", "\\n")) for name in names)
        writer.writerows(row.tolist() for row in block)
        target.write(table.getvalue().encode())
        n_rows += len(block)
    return n_rows
