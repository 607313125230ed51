"""A folder of output, in which a command replaces and removes only the files that it wrote itself.

A hidden record in the folder gives the command and the SHA-256 of each file. A file that no longer matches
has been edited, and so belongs to the user.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path

from ibplane._files._atomic import as_bytes, write_files
from ibplane._files._cache import cache_folder

RECORD = ".ibplane-files.json"
_LOCK_SECONDS = 10  # a run holds the lock only while it writes, so one that holds it longer has stalled

Record = dict[str, list[str | None]]  # for each file's name, its command and its digest


def file_digest(path: Path) -> str | None:
    """None for a pipe, which would block, and for a file that is absent or cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@contextmanager
def _locked() -> Iterator[None]:
    """Take turns with other runs, so that a folder does not end with some files of each."""
    from filelock import FileLock

    with ExitStack() as held:
        with suppress(OSError):  # a cache that cannot be written must not stop the run
            held.enter_context(FileLock(cache_folder() / "output.lock", timeout=_LOCK_SECONDS))
        yield


def _record_in_report(folder: Path) -> Record:
    """Earlier releases kept the digests in report.html, and the command in result.json."""
    report, result = folder / "report.html", folder / "result.json"
    page = report.read_text("utf-8", "replace") if report.is_file() else ""
    listed = re.findall(r'<meta name="ibplane-file" content="([0-9a-f]{64}) ([^"/]+)">', page)
    if not listed:
        return {}
    named = result.is_file() and re.search(r'"command": "ibplane (\w+)', result.read_text("utf-8", "replace"))
    command = named[1] if named else "compare"
    return {name: [command, digest] for digest, name in [*listed, (file_digest(report), report.name)]}


class OutputFolder:
    """The folder into which `command` writes files whose names the user did not choose."""

    def __init__(self, path: str | PathLike[str], command: str) -> None:
        self.path, self.command = Path(path), command

    def _record(self) -> Record:
        """The entries whose files are still as they were written."""
        try:
            path = self.path / RECORD
            record = json.loads(path.read_bytes()) if path.is_file() else _record_in_report(self.path)
            return {
                name: [command, digest]
                for name, (command, digest) in record.items()
                if self._holds(name) and digest is not None and file_digest(self.path / name) == digest
            }
        except (OSError, ValueError, TypeError, AttributeError):  # a damaged record vouches for no file
            return {}

    def _holds(self, name: str) -> bool:
        """Whether the name leads to a place inside the folder, whatever a record from elsewhere may say."""
        return (self.path / name).parent.resolve().is_relative_to(self.path.resolve())

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would replace one that this command did not write."""
        record = self._record()
        for name in names:
            path, (command, _) = self.path / name, record.get(name, (None, None))
            if path.is_file() and command != self.command:
                origin = f"was written by `{command}`" if command else "is not ibplane's or has been edited"
                raise FileExistsError(
                    f"{path} {origin}, so `{self.command}` will not replace it; "
                    "move or delete it, or give --out another path"
                )

    def write(self, files: Mapping[str, bytes | str], subfolders: Iterable[str] = ()) -> list[Path]:
        """Write the files, all or none. `subfolders` are output folders that this run has just filled."""
        contents = {name: as_bytes(content) for name, content in files.items()}
        digests: dict[str, str | None] = {
            name: hashlib.sha256(content).hexdigest() for name, content in contents.items()
        }
        digests |= {f"{name}/{RECORD}": file_digest(self.path / name / RECORD) for name in subfolders}
        with _locked():
            self.check(files)
            record = self._record() | {name: [self.command, digest] for name, digest in digests.items()}
            write_files(self.path, contents | {RECORD: as_bytes(json.dumps(record, sort_keys=True))})
        return [self.path / name for name in files]

    def remove_others(self, keep: Collection[str]) -> list[Path]:
        """Remove what earlier runs of this command left, but for the files and subfolders named in `keep`.

        The paths that were removed are returned, so that the caller can tell the user.
        """
        removed = []
        kept = [self.path / name for name in keep if (self.path / name).exists()]
        for name, (command, _) in self._record().items():
            path = self.path / name.removesuffix(f"/{RECORD}")
            # Paths are compared as files, since some file systems ignore letter case.
            if command != self.command or path.is_symlink() or any(map(path.samefile, kept)):
                continue
            if path.is_dir():
                removed += OutputFolder(path, self.command).remove_others(())
                if list(path.iterdir()) == [path / RECORD]:
                    (path / RECORD).unlink()
                    path.rmdir()
            else:
                path.unlink(missing_ok=True)
                removed.append(path)
        return removed
