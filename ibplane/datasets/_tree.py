"""Folders and archives as trees of files, and what the files' names say."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ibplane._samples import is_named, name_words, words
from ibplane.datasets._clues import split_of

_COMPRESSED = words(".gz .bz2 .xz .zst .tgz")
ARRAYS = words(".npy .npz .mat .h5 .hdf5 .fvecs .ivecs .bvecs")
TABLES = ARRAYS | words(".csv .tsv .json .jsonl .ndjson .parquet .arrow .feather .xlsx .arff .yml .yaml")
_OTHERS = words(".txt .text .dat .data .names .md .zip .tar .bak .tab .py .svm .libsvm .vec")
EXTENSIONS = {"", *TABLES, *_COMPRESSED, *_OTHERS}
_PAPERWORK = re.compile(r"(?i:(.*\.)?readme(\..*)?|.*\.names)|(LICEN[SC]E|COPYING|CITATION)(\..*)?|Index")
# Hidden files, backups, and what systems, Spark and Hugging Face's `datasets` write beside tables.
is_clutter = re.compile(
    r"(\.|~\$).*|.*~|(?i:__macosx|__pycache__|thumbs\.db|desktop\.ini)"
    r"|_(SUCCESS|(common_)?metadata|(started|committed)_\d+|temporary|delta_log)|cache-\w+\.arrow"
    r"|(dataset_(infos?|dict)|state)\.json"
).fullmatch

# A file on disk, a file from an archive, or a folder of entries by name.
Content = Path | bytes | zipfile.Path
Entry = Content | dict[str, "Entry"]
Folder = dict[str, Entry]


def plain_name(name: str) -> PurePosixPath:
    """A file's name without the suffix of its compression."""
    path = PurePosixPath(name)
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def suffix(name: str) -> str:
    return plain_name(name).suffix.lower()


def is_paperwork(name: str, entry: Entry = b"") -> bool:
    return not isinstance(entry, dict) and bool(_PAPERWORK.fullmatch(name))


def entry_at(path: Path, above: tuple[Path, ...] = ()) -> Entry:
    if not path.is_dir():
        return path
    if (real := path.resolve()) in above:
        raise ValueError(f"{path} links back to a folder above it; remove the link")
    children = [child for child in sorted(path.iterdir()) if not is_clutter(child.name)]
    return {
        child.name: entry_at(child, (*above, real)) for child in children if child.is_dir() or child.is_file()
    }


def archive_folder(members: dict[str, Content]) -> Folder:
    root: dict = {}
    for name, data in sorted(members.items(), key=lambda member: member[0]):
        *folders, last = parts = PurePosixPath(name.replace("\\", "/")).parts
        if not any(map(is_clutter, parts)):
            folder = root
            for part in folders:
                folder = folder.setdefault(part, {})
            folder[last] = data
    return root


def files_in(name: str, entry: Entry) -> Iterator[tuple[str, Content]]:
    if isinstance(entry, dict):
        for inner, child in entry.items():
            yield from files_in(f"{name}/{inner}", child)
    else:
        yield name, entry


def class_files(path: Path) -> Folder:
    """Files that differ only by a suffix that is no extension, such as reviews.pos and reviews.neg."""
    stem = plain_name(path.name).stem if path.exists() else path.name
    if not path.parent.is_dir() or (path.exists() and suffix(path.name) in EXTENSIONS):
        return {}
    found: Folder = {
        name: path.parent / name
        for name in sorted(child.name for child in path.parent.iterdir())
        if plain_name(name).stem == stem and suffix(name) not in EXTENSIONS and not is_paperwork(name)
        if (path.parent / name).is_file() and not is_clutter(name)
    }
    return found if len(found) > 1 else {}


def dataset_name(name: str) -> str:
    path = plain_name(name)
    return path.stem if path.suffix.lower() in EXTENSIONS else path.name


def without_twins(files: Folder) -> Folder:
    """One of train.jsonl and train.txt, which hold the same rows."""
    chosen: dict[str, str] = {}
    for name in sorted(files, key=lambda name: suffix(name) not in TABLES):
        chosen.setdefault(dataset_name(dataset_name(name)), name)
    return {name: entry for name, entry in files.items() if name in chosen.values()}


def is_table(place: str) -> bool:
    """Whether a file is evidently no single document."""
    return suffix(place) in TABLES or is_named(dataset_name(place.rpartition("/")[2]), {"label", "seq in"})


def splits_in(folder: Folder) -> dict[str, Folder]:
    """The entries of each split, if the names give several splits. "train" may be a class, beside "bus"."""
    found = {
        split: own
        for split in ("train", "dev", "test")
        if (own := {name: entry for name, entry in folder.items() if split_of(name) == split})
    }
    rest = {name: entry for name, entry in folder.items() if not split_of(name)}
    if list(found) == ["test"] and len(rest) == 1 and "data" in name_words(*rest):  # as UCI has them
        return {"train": rest} | found
    first = next(iter(found.values()), {})
    documents = [
        not any(isinstance(inner, dict) or is_table(key) for key, inner in entry.items())
        for entry in first.values()
        if isinstance(entry, dict)
    ]
    other_folders = any(isinstance(entry, dict) and not split_of(name) for name, entry in folder.items())
    tables = all(isinstance(entry, dict) or suffix(name) in TABLES for name, entry in first.items())
    if "train" not in found:
        return found if len(found) > 1 and tables and not any(documents) else {}
    # train.csv alone is a split beside other kinds of file, and a class beside bus.csv.
    others = {suffix(name) for name in folder if name not in first and "submission" not in name}
    alone = len(found) == 1 and (not tables or bool(documents) or not others.isdisjoint(map(suffix, first)))
    return {} if alone or (other_folders and any(documents)) else found
