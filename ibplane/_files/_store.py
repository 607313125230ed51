"""Finished tasks on disk, for an interrupted run to resume from. Only the same code can reuse them."""

import contextlib
import hashlib
import io
from collections.abc import Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ibplane._files._atomic import writing

_PACKAGE = Path(__file__).parents[1]
_DIGEST = 32  # bytes of SHA-256 at the end of each entry
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "embo", "sentencepiece")


@cache
def library_versions() -> dict[str, str]:
    """Of the libraries that the numbers depend on."""
    from importlib.metadata import version

    return {library: version(library) for library in _LIBRARIES}


@cache
def code_digest() -> str:
    """SHA-256 of this package's source and of those versions."""
    digest = hashlib.sha256(repr(library_versions()).encode())
    for path in sorted(_PACKAGE.rglob("*.py")):
        digest.update(path.relative_to(_PACKAGE).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()


class Store:
    """Arrays, numbers and strings in a folder, by key.

    A key must name everything that its entry depends on, except the code, whose digest is added here. When a
    `with` block ends without an error, the entries that it read or wrote are removed.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._used: set[Path] = set()

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(f"{code_digest()} {key}".encode(errors="surrogatepass")).hexdigest()[:32]
        path = self.folder / f"{name}.npz"
        self._used.add(path)
        return path

    def get(self, key: str) -> dict[str, Any] | None:
        """None if the entry is absent or damaged, so that its work is done again."""
        import numpy as np  # late, so that `ibplane --help` loads no numerical code

        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        content = stored[:-_DIGEST]
        if hashlib.sha256(content).digest() != stored[-_DIGEST:]:
            return None
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return {name: array if array.ndim else array.item() for name, array in arrays.items()}

    def put(self, key: str, values: Mapping[str, Any]) -> None:
        import numpy as np

        content = io.BytesIO()
        np.savez(content, **values)
        # Another run that has just ended may remove the folder.
        with contextlib.suppress(FileNotFoundError), writing(self._path(key)) as file:
            file.write(content.getbuffer())
            file.write(hashlib.sha256(content.getbuffer()).digest())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            for path in self._used:
                path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # it holds another run's entries, or was never needed
                self.folder.rmdir()
