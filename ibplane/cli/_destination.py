"""Refuse, before any work, an output that cannot be written or would replace an input."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from ibplane.cli._console import note

Input = str | Path | None


def check_folder(out: Path, names: Iterable[str] = (), inputs: Iterable[Input] = ()) -> None:
    """`names` are the files that the command writes in the folder."""
    out = out.resolve() if out.is_symlink() else out
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file, not a folder; give --out another path")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"cannot write in {nearest} ({error.strerror}); give --out another path") from None
    sources = [source for source in inputs if source and Path(source).exists()]
    for path in (out / name for name in names):
        if path.is_dir():
            raise ValueError(f"{path} is a folder where a file is to go; give --out another path")
        if path.exists() and any(map(path.samefile, sources)):
            raise ValueError(f"{path} is an input of this command; give --out another path")


def check_file(out: Path, *inputs: Input) -> None:
    if not (out.is_fifo() or out.is_char_device()):  # these are written through, wherever they are
        check_folder(out.resolve().parent if out.is_symlink() else out.parent, [out.resolve().name], inputs)


def note_removed(paths: list[Path]) -> None:
    """Say what `OutputFolder.remove_others` took away. Even --quiet does not hide it."""
    if paths:
        note(f"Removed what an earlier run had left: {', '.join(map(str, paths))}")
