"""Folders and archives as trees of files, and what the files' names say."""

from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from ibplane.datasets._clues import name_words, split_name

_COMPRESSED = {".gz", ".bz2", ".xz"}
TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx"}
_EXTENSIONS = TABLES | _COMPRESSED | {"", ".txt", ".text", ".dat", ".md", ".zip", ".bak", ".tab", ".py"}
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_PAPERWORK = {"license", "licence", "copying", "citation"}

# A file on disk, a file from an archive, or a folder of entries by name.
Entry = Path | bytes | dict[str, "Entry"]
Folder = dict[str, Entry]


def plain_name(name: str) -> PurePosixPath:
    """A file's name without the suffix of its compression."""
    path = PurePosixPath(name)
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def suffix(name: str) -> str:
    return plain_name(name).suffix.lower()


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER


def is_paperwork(name: str, entry: Entry) -> bool:
    words = name.lower().split(".")
    return not isinstance(entry, dict) and (
        "readme" in words or (words[0] in _PAPERWORK and name[1:2].isupper())
    )


def entry_at(path: Path, above: tuple[Path, ...] = ()) -> Entry:
    if not path.is_dir():
        return path
    if (real := path.resolve()) in above:
        raise ValueError(f"{path} links back to a folder above it; remove the link")
    children = [child for child in sorted(path.iterdir()) if not _is_clutter(child.name)]
    return {
        child.name: entry_at(child, (*above, real)) for child in children if child.is_dir() or child.is_file()
    }


def archive_folder(members: dict[str, bytes]) -> Folder:
    root: dict = {}
    for name, data in sorted(members.items()):
        *folders, last = parts = PurePosixPath(name.replace("\\", "/")).parts
        if not any(map(_is_clutter, parts)):
            folder = root
            for part in folders:
                folder = folder.setdefault(part, {})
            folder[last] = data
    return root


def files_in(name: str, entry: Entry) -> Iterator[tuple[str, Path | bytes]]:
    if isinstance(entry, dict):
        for inner, child in entry.items():
            yield from files_in(f"{name}/{inner}", child)
    else:
        yield name, entry


def class_files(path: Path) -> Folder:
    """Files that differ only by a suffix that is no extension, such as reviews.pos and reviews.neg."""
    stem = plain_name(path.name).stem if path.exists() else path.name
    if not path.parent.is_dir() or (path.exists() and suffix(path.name) in _EXTENSIONS):
        return {}
    found: Folder = {
        name: path.parent / name
        for name in sorted(child.name for child in path.parent.iterdir())
        if plain_name(name).stem == stem and suffix(name) not in _EXTENSIONS and not is_paperwork(name, b"")
        if (path.parent / name).is_file() and not _is_clutter(name)
    }
    return found if len(found) > 1 else {}


def dataset_name(name: str) -> str:
    path = plain_name(name)
    return path.stem if path.suffix.lower() in _EXTENSIONS else path.name


def split_of(name: str) -> str | None:
    """The split that a name such as train/, sst.dev or test-00000-of-00001.parquet stands for."""
    splits = {split_name(word) for word in name_words(name)} - {None}
    return splits.pop() if len(splits) == 1 else None


def class_names(names: Collection[str]) -> list[str] | None:
    """The class of each file: its stem, or its suffix where the stems are equal. None if they are unlike."""
    paths = [plain_name(name) for name in names]
    suffixes = {path.suffix.lower() for path in paths}
    if len(suffixes) == 1:
        return [path.stem for path in paths]
    if len({path.stem for path in paths}) == 1 and not suffixes & _EXTENSIONS:
        return [path.suffix[1:] for path in paths]
    return [path.name for path in paths] if not suffixes & (_EXTENSIONS - {""}) and "" in suffixes else None


def are_numbered(names: Collection[str]) -> bool:
    """Whether names run as doc1, doc2, ... do, and are too many to be star ratings."""
    return len(names) > 11 and all(any(map(str.isdecimal, name)) for name in names)
