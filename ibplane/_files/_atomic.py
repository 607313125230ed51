"""Atomic writes: a failure names the file, and leaves whatever was there before."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from boltons.fileutils import atomic_save


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; move it, or give the name of a file")
    if path.parent.exists() and not path.parent.is_dir():
        raise NotADirectoryError(
            f"{path.parent} is a file, not a folder; choose another place for the output"
        )


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error.

    A symbolic link is followed. A pipe or a device has no content to keep, and is written directly.
    """
    path = Path(path)
    _check_place(path)
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
        else:
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            # The unfinished file gets a name of its own, since another run may be writing the same file.
            part = target.with_name(f".{target.name:.40}.{secrets.token_hex(6)}.part")
            try:
                with atomic_save(str(target), part_file=part.name) as file:
                    yield file
            finally:
                part.unlink(missing_ok=True)  # boltons leaves it behind when a full disk fails the flush
    except OSError as error:
        if error.errno is None:  # our own error, whose message is already clear
            raise
        raise type(error)(
            f"cannot write {path} ({error.strerror}); make room or choose another place"
        ) from error


def as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_files(folder: str | PathLike[str], contents: Mapping[str, bytes | str]) -> list[Path]:
    """Write files by name, text as UTF-8. None replaces an earlier one until all are written."""
    paths = [Path(folder, name) for name in contents]
    with ExitStack() as pending:
        for path, content in zip(paths, contents.values(), strict=True):
            file = pending.enter_context(writing(path))
            file.write(as_bytes(content))
            file.flush()
    return paths


def write_file(path: str | PathLike[str], content: bytes | str) -> None:
    write_files(Path(path).parent, {Path(path).name: content})
