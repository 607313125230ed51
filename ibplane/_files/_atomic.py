"""Atomic writes: a failure names the file, and leaves whatever was there before."""

import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from boltons.fileutils import atomic_save

_LOCK_SECONDS = 10  # a run locks the folder only to rename files, so a longer lock is another program's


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
    _check_place(path := Path(path))
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
        else:
            (target := path.resolve()).parent.mkdir(parents=True, exist_ok=True)
            # A name of its own, since another run may be writing the same file.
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


def _lock(folder: str | PathLike[str], held: ExitStack) -> None:
    """Take turns with other runs, so that the folder does not end with some files of each."""
    with suppress(ImportError, OSError):  # Windows and some file systems cannot lock a folder
        import fcntl

        held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        deadline = time.monotonic() + _LOCK_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.01)


def write_files(folder: str | PathLike[str], contents: Mapping[str, bytes | str]) -> list[Path]:
    """Write files by name, text as UTF-8. None replaces an earlier one until all are written."""
    paths = [Path(folder, name) for name in contents]
    for path in paths:
        _check_place(path)
    with ExitStack() as held, ExitStack() as pending:
        for path, content in zip(paths, contents.values(), strict=True):
            file = pending.enter_context(writing(path))
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            file.flush()
        if len(paths) > 1:
            _lock(folder, held)
    return paths


def write_file(path: str | PathLike[str], content: bytes | str) -> None:
    write_files(Path(path).parent, {Path(path).name: content})
