"""A ZIP archive of one JSON header and plain arrays, as models and encoders are saved. Nothing is pickled."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

_MOST_BYTES = 4 << 30
# Weights and words shrink to about a quarter. A file that unpacks to more than both of these limits is not
# one of ours, and reading it could fill the memory.
_MOST_EXPANSION, _HARMLESS_BYTES = 50, 256 << 20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, AttributeError, LookupError, OverflowError),
)


class _UnreadableError(Exception):
    """The file is whole, but this release cannot use it."""


def require(holds: object, what: str) -> None:
    """Inside `checking`, call the file damaged unless this holds."""
    if not holds:
        raise ValueError(f"an error in {what}")


@dataclass(frozen=True, eq=False)
class Archive:
    header: dict[str, Any]
    arrays: Mapping[str, Any]

    def array(self, name: str, dtype: type, *shape: int | None) -> Any:
        """The named array, checked to be finite and of this type and shape, where None is any length.

        The compiled kernels check no bounds, so a wrong shape must be caught here.
        """
        import numpy as np  # late, so that `ibplane --help` loads no numerical code

        array = self.arrays[name].astype(dtype, order="C", casting="equiv")
        lengths = zip(shape, array.shape, strict=False)
        require(array.ndim == len(shape) and all(wanted in (None, found) for wanted, found in lengths), name)
        require(np.isfinite(array).all(), name)
        return array

    def holding(self, name: str, inner: "Archive") -> "Archive":
        """This archive with another inside: its header as the field `name`, its arrays as `name_*`."""
        arrays = {f"{name}_{key}": array for key, array in inner.arrays.items()}
        return Archive(self.header | {name: inner.header}, {**self.arrays, **arrays})

    def inner(self, name: str) -> "Archive":
        """What `holding` put in."""
        keys = [key for key in self.arrays if key.startswith(f"{name}_")]
        return Archive(self.header[name], {key[len(name) + 1 :]: self.arrays[key] for key in keys})


def _plain(value: Any) -> Any:
    """For JSON: a grid search may leave NumPy values, ranges and columns in a model's parameters."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _unpacked_limit(file_bytes: int) -> int:
    return min(max(_HARMLESS_BYTES, _MOST_EXPANSION * file_bytes), _MOST_BYTES)


def _zipped(members: Mapping[str, bytes], method: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def archive_bytes(kind: str, version: int, archive: Archive) -> bytes:
    """`KIND.json`, with the field `format` first, and the arrays. Equal content gives equal bytes."""
    import numpy as np

    header = {"format": version, **archive.header}
    # Unescaped, since escapes would fuse two lone surrogates into one character.
    text = json.dumps(header, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)
    members = {f"{kind}.json": text.encode("utf-8", "surrogatepass")}
    for name, array in archive.arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    content = _zipped(members, zipfile.ZIP_DEFLATED)
    if sum(map(len, members.values())) > _unpacked_limit(len(content)):  # the reader would refuse it
        return _zipped(members, zipfile.ZIP_STORED)
    return content


def _read(members: zipfile.ZipFile, file_bytes: int, kind: str, newest: int) -> Archive:
    import numpy as np

    unpacked, limit = sum(member.file_size for member in members.infolist()), _unpacked_limit(file_bytes)
    if unpacked > limit:
        raise _UnreadableError(
            f"unpacks to {unpacked >> 20:,} MiB, and the limit at its size is {limit >> 20:,} MiB; "
            f"check that this is an ibplane {kind}, or make a smaller one"
        )
    # A member may lie about its size. With these two methods, a read of the stated size unpacks no more.
    methods = {member.compress_type for member in members.infolist()}
    require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "the compression")
    require(f"{kind}.json" in members.namelist(), "the contents")

    def content(name: str) -> bytes:
        with members.open(name) as member:
            return member.read(members.getinfo(name).file_size)

    header = json.loads(content(f"{kind}.json"))
    if header["format"] > newest:
        raise _UnreadableError(
            f"has {kind} format {header['format']}, and this release reads up to {newest}; upgrade ibplane"
        )
    require(header["format"] in range(1, newest + 1), "the format")
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(content(name)), allow_pickle=False)
        for name in members.namelist()
        if name.endswith(".npy")
    }
    return Archive(header, arrays)


@contextmanager
def checking(path: str | PathLike[str], kind: str) -> Iterator[None]:
    """Any error inside the block calls the file damaged."""
    try:
        yield
    except _UnreadableError as reason:
        raise ValueError(f"{path} {reason}") from None
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ValueError(
            f"{path} is damaged or is not an ibplane {kind} ({cause:.120}); check that this is the "
            f"{kind}'s file and not the data's, or else copy or make it again"
        ) from error


def read_archive(path: str | PathLike[str], kind: str, newest: int) -> Archive:
    """An archive of a format from 1 to `newest`."""
    with Path(path).open("rb") as file, checking(path, kind), zipfile.ZipFile(file) as members:
        return _read(members, Path(path).stat().st_size, kind, newest)


def is_archive_of(path: str | PathLike[str], kind: str) -> bool:
    """Whether the file is an archive of this kind, however damaged its members may be."""
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as members:
        return f"{kind}.json" in members.namelist()
    return False
