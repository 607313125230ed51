"""Refuse, before any work, an output that cannot be written or would replace a file that it must not."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ibplane._files import write_file

_MODEL = Path("model.ibp")

ModelFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help=f"Where to save the model. By default, {_MODEL}.")
]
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


def model_path(out: Path | None, command: str, *inputs: Input) -> Path:
    """Where a command saves its model. Unless the user named it, a file there must be the command's own."""
    check_file(out or _MODEL, *inputs)
    if out is None and _MODEL.is_file() and _signature(_MODEL) != f"ibplane {command}".encode():
        raise FileExistsError(
            f"{_MODEL} was not written by `ibplane {command}`, so it is kept; give --out another name, "
            f"or --out {_MODEL} to replace it"
        )
    return out or _MODEL


def _signature(path: Path) -> bytes | None:
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return archive.comment
    return None


def save_model_file(save: Callable[[Path], None], out: Path, command: str) -> None:
    """Write what `save` writes, with the command's name as the comment of the ZIP archive."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "model")
        save(draft)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.comment = f"ibplane {command}".encode()
        write_file(out, draft.read_bytes())
