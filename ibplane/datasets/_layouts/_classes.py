"""A file or a folder for each class, named after it; or files of one kind that need no such labels."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

from ibplane._samples import is_named, is_prose, name_key, words
from ibplane.datasets._bytes import File, Text
from ibplane.datasets._clues import split_name
from ibplane.datasets._layouts._opener import Opener, Tables, begun
from ibplane.datasets._limits import CHARACTERS, LIMITS, check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import NoLabelsError, Table
from ibplane.datasets._tree import (
    EXTENSIONS,
    TABLES,
    Folder,
    files_in,
    is_paperwork,
    is_table,
    plain_name,
    suffix,
)
from ibplane.datasets._words import listing, option

_ROLES = words("label text data vocab vocabulary mapping stopword in out src tgt")
_COUNTING = re.compile(r"(doc|document|file|text|data|part|chunk|batch|shard|page|fold) ?\d+")
_MOST_RATINGS = 11  # numbered files that may be the classes 0 to 10
_FILES_COMPARED = 5
_FILES_AT_ONCE = 1_000


def file_per_class(opener: Opener, name: str, files: Folder) -> Tables:
    options, labels = opener.options, _class_names(files)
    are_tables = all(suffix(key) in TABLES for key in files)
    if not (options.labelled or are_tables or options.format or options.numbers):
        yield from file_per_text(opener, name, files)
        return
    if labels is None:
        raise NoLabelsError(f"{name} holds files of different kinds ({listing(files)}); give one of them")
    check_limit("classes", len(files), f"sort the files of {name} into a folder for each class")
    by_name = options.labelled and not (
        options.label_column or opener.brings_labels(*next(iter(files.items())))
    )
    if by_name and not options.format:
        _prove_classes(opener, name, files, labels)
    changes = (
        {"labelled": False, "format": options.format or (None if are_tables else "lines")} if by_name else {}
    )
    opener.log.notes.append(
        f"{name}: {'a file for each class' if by_name else 'the rows of'} ({listing(files, 4)})"
    )
    if any(suffix(key) in (".zip", ".tar") for key in files):
        raise ValueError(f"{name} holds several archives; give one of them")
    columns = set()
    for (key, content), label in zip(files.items(), labels, strict=True):
        first, tables = begun(opener.tables(f"{name}/{key}", content, **changes))
        columns.add(frozenset(first.names))
        if len(columns) > 1:
            raise ValueError(f"{name} holds tables with unlike columns ({listing(files)}); give one of them")
        for table in tables:
            if by_name and table.samples is None:
                rows = zip(*(cells.values for cells in table.columns), strict=True)
                table = table.take(
                    [at for at, row in enumerate(rows) if any(str(cell).strip() for cell in row)]
                )
            yield table.labelled([label] * len(table)) if by_name else table


def _class_names(names: Collection[str]) -> list[str] | None:
    """The class of each file: its stem, or its suffix where the stems are equal. None if they are unlike."""
    paths = [plain_name(name) for name in names]
    suffixes = {path.suffix.lower() for path in paths}
    if len(suffixes) == 1:
        return [path.stem for path in paths]
    alike = len({path.stem for path in paths}) == 1 and not suffixes & EXTENSIONS
    return [path.suffix[1:] for path in paths] if alike else None


def _prove_classes(opener: Opener, name: str, files: Folder, labels: list[str]) -> None:
    """Refuse names of roles or splits, names that count files off, and files that are not all documents."""
    remedy = (
        f"give one of them, with a file of {option('labels')} if it has none; or "
        f"{option('format', 'lines')} if each is a class; or put the documents into a folder for each class"
    )
    numbered = len(labels) > _MOST_RATINGS and all(any(map(str.isdecimal, label)) for label in labels)
    counting = numbered or all(_COUNTING.fullmatch(name_key(label)) or split_name(label) for label in labels)
    if wrong := [label for label in labels if counting or is_named(label.removeprefix("seq."), _ROLES)]:
        raise NoLabelsError(f"{name} holds files that name no classes ({listing(wrong, 3)}); {remedy}")
    starts = {key: opener.glance(key, file).columns for key, file in islice(files.items(), _FILES_COMPARED)}
    odd = [
        key
        for key, own in starts.items()
        if len(own) == 1 and own[0].kind in ("number", "category") and not is_prose(own[0])
    ]
    if 0 < len(odd) < len(starts):
        raise NoLabelsError(f"{name}/{odd[0]} holds labels or numbers, unlike the others; {remedy}")


def file_per_text(opener: Opener, name: str, entries: Folder) -> Tables:
    """Each file is one text, and its label is the name of the entry that it is, or is in."""
    files = [
        (key, place, content)
        for key, entry in entries.items()
        for place, content in files_in(f"{name}/{key}", entry)
        if not is_paperwork(place.rpartition("/")[2])
    ]
    if tables := [place for _, place, _ in files if is_table(place)]:
        raise ValueError(f"{name} has tables among its documents ({listing(tables, 3)}); give one of them")
    Text(b"", None, opener.options.encoding or "utf-8").read()  # An unknown encoding is no fault of one file.
    for start in range(0, len(files) or 1, _FILES_AT_ONCE):
        some = files[start : start + _FILES_AT_ONCE]
        rows = [
            (_content(opener.file(place, content), place, opener.options), label)
            for label, place, content in some
        ]
        yield Table(
            numbers=[place.removeprefix(f"{name}/") for _, place, _ in some],
            unit="file",
            name=name,
            notes=["one text a file"],
            reasons={at: "no plain text" for at, (text, _) in enumerate(rows) if text is None},
        ).holding(["text", "label"], rows)


def _content(file: File, place: str, options: Options) -> str | None:
    """The text without its last line break, with LF if all lines end alike; None if it is no text."""
    content = "\0"
    with suppress(ValueError), file.text(options).open() as stream:
        content, ends = stream.read(3 * LIMITS[CHARACTERS]), stream.newlines
    if "\0" not in content:
        return (content.replace(ends, "\n") if isinstance(ends, str) else content).removesuffix("\n")
    if not options.labelled:
        raise ValueError(f"{place} is not plain text; remove it, or give its {option('encoding')}")
    return None
