"""A ZIP archive of one JSON header and plain arrays, as models and encoders are saved. Nothing is pickled."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ibplane._files._atomic import write_file

_MOST_BYTES = 4 << 30
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, AttributeError, LookupError, OverflowError),
)


class _UnreadableError(Exception):
    """The file is whole, but this release cannot use it."""


def require(holds: object, what: str) -> None:
    """Inside `reading_archive`, call the file damaged unless this holds."""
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


def write_archive(path: str | PathLike[str], kind: str, version: int, archive: Archive) -> None:
    """Write `KIND.json`, with the field `format` first, and the arrays. Equal content gives equal bytes."""
    import numpy as np

    header = {"format": version, **archive.header}
    # Unescaped, since escapes would fuse two lone surrogates into one character.
    text = json.dumps(header, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as members:
        members.writestr(
            zipfile.ZipInfo(f"{kind}.json"), text.encode("utf-8", "surrogatepass"), zipfile.ZIP_DEFLATED
        )
        for name, array in archive.arrays.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members.writestr(zipfile.ZipInfo(f"{name}.npy"), buffer.getvalue(), zipfile.ZIP_DEFLATED)
    write_file(path, file.getvalue())


def _read(members: zipfile.ZipFile, kind: str, newest: int) -> Archive:
    import numpy as np

    if sum(member.file_size for member in members.infolist()) > _MOST_BYTES:
        raise _UnreadableError(f"unpacks to more than the limit of 4 GiB; make a smaller {kind}")
    require(f"{kind}.json" in members.namelist(), "the contents")
    header = json.loads(members.read(f"{kind}.json"))
    if header["format"] > newest:
        raise _UnreadableError(
            f"has {kind} format {header['format']}, and this release reads up to {newest}; upgrade ibplane"
        )
    require(header["format"] in range(1, newest + 1), "the format")
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(
            io.BytesIO(members.read(name)), allow_pickle=False
        )
        for name in members.namelist()
        if name.endswith(".npy")
    }
    return Archive(header, arrays)


@contextmanager
def reading_archive(path: str | PathLike[str], kind: str, newest: int) -> Iterator[Archive]:
    """An archive of a format from 1 to `newest`. Any error inside the block calls the file damaged."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as members:
                archive = _read(members, kind, newest)
            yield archive
        except _UnreadableError as reason:
            raise ValueError(f"{path} {reason}") from None
        except _DAMAGE as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ValueError(
                f"{path} is damaged or is not an ibplane {kind} ({cause:.120}); check that this is the "
                f"{kind}'s file and not the data's, or else copy or make it again"
            ) from error
