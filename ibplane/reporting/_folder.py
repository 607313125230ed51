"""An output folder: which of its files an earlier run wrote, and removing those that are stale.

report.html lists the SHA-256 of the files written with it. A file that no longer matches has been edited or
replaced, and is never removed. The first release wrote no such list, so its files are known by their start.
"""

import contextlib
import csv
import hashlib
import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path

from ibplane._files import write_files

REPORT, RESULT, DOCUMENTS = "report.html", "result.json", "documents.csv"
_SPARE_DOCUMENTS = "ibplane-documents.csv"
_LISTING = re.compile(rb'<meta name="ibplane-file" content="([0-9a-f]{64}) ([^"]+)">')
_HEAD = 1 << 16  # bytes; a file's signature, and a report's listing, lie within these

_DOCUMENTS = rb"row,label,prediction,information,text\r?\n"
_LATEX = rb"(%.*\n)*\\providecommand\{\\toprule\}\{\\hline\}"
_SIGNATURES: dict[str, bytes | None] = {  # None: ours only where a report lists it
    RESULT: rb'\{\n "format": \d+,\n "(unit|kind)"',
    "plane.png": rb"(?s).*Matplotlib version",
    "plane.pdf": rb"(?s)%PDF-1\.4\n%\xac\xdc \xab\xba",
    "plane.svg": rb"(?s).*<dc:title>Matplotlib",
    **dict.fromkeys(
        ["plane-stored.png", "plane-stored.pdf", "plane-stored.svg", "search.csv", "columns.csv"]
    ),
    "ranking.csv": rb"rank,scheme,ipar,ipar_low,ipar_high,attained,",
    "ranking.tex": rb"% A column headed by a number of bits .*\n" + _LATEX,
    DOCUMENTS: _DOCUMENTS,
    _SPARE_DOCUMENTS: _DOCUMENTS,
    "overview.csv": rb"dataset,rows,subset,protocol,",
    "overview.tex": rb"% IPAR by the [\w-]+ protocol; lower is better\.\n" + _LATEX,
    "overview.md": rb"(?s)\| dataset \|.*\nIPAR by the [\w-]+ protocol; lower is better\.",
    REPORT: rb"(?s)\s*<!DOCTYPE html>.*: ibplane report</title>",
}


def digest(content: bytes | str) -> str:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()


def _head(path: Path) -> bytes:
    """Nothing for a pipe, which would block, or for a file that cannot be read."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD)
    return b""


class OutputFolder:
    """What the folder holds of ours, as found before anything is written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        found = _LISTING.findall(_head(path / REPORT).partition(b"</head>")[0])
        self.listed = {name.decode(errors="replace"): known.decode() for known, name in found}
        self.ours = [name for name in _SIGNATURES if (name == REPORT and self.listed) or self._is_ours(name)]
        self.datasets = self._datasets() if self.listed or "overview.csv" in self.ours else []

    def _is_ours(self, name: str) -> bool:
        if not (head := _head(path := self.path / name)):
            return False
        if self.listed:
            return name in self.listed and digest(path.read_bytes()) == self.listed[name]
        signature = _SIGNATURES[Path(name).name]
        return signature is not None and re.match(signature, head) is not None

    def _datasets(self) -> list[Path]:
        """The folders of an earlier overview, but for those into which another run has written since."""
        if self.listed:
            names = {name.removesuffix(f"/{RESULT}") for name in self.listed if name.endswith(f"/{RESULT}")}
        else:
            lines = _head(self.path / "overview.csv").decode(errors="replace").splitlines()
            names = {row[0] for row in csv.reader(lines[1:]) if row}
        return [
            child
            for child in self.path.iterdir()
            if child.name in names and not child.is_symlink() and self._is_ours(f"{child.name}/{RESULT}")
        ]

    def documents_name(self) -> str:
        """documents.csv, unless that would overwrite the user's own data, or their notes in our file."""
        path = self.path / DOCUMENTS
        if DOCUMENTS in self.ours or not _head(path):
            return DOCUMENTS
        warnings.warn(
            f"{path} was edited or is not ibplane's, so it is kept; the new rows are in {_SPARE_DOCUMENTS}",
            stacklevel=3,
        )
        return _SPARE_DOCUMENTS

    def replace(self, files: Mapping[str, bytes | str], keep: Collection[str] = ()) -> list[Path]:
        """Write the files, then remove those of earlier runs. Files and folders named in `keep` stay."""
        written = write_files(self.path, files)
        self._remove({*files, *keep})
        kept = [self.path / name for name in keep if (self.path / name).is_dir()]
        for child in self.datasets:
            if not any(map(child.samefile, kept)):  # where letter case is ignored, the names may differ
                OutputFolder(child)._remove(())
                with contextlib.suppress(OSError):  # it holds files of the user's
                    child.rmdir()
        return written

    def _remove(self, spared: Collection[str]) -> None:
        for name in self.ours:
            if name not in spared and not (self.path / name).is_symlink():
                (self.path / name).unlink(missing_ok=True)
