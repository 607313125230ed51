"""A file for each class, named after it; or files of one kind that bring their own labels, or need none."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from ibplane.datasets._clues import are_labels, are_numbers, are_prose, filled, is_named, name_key, split_name
from ibplane.datasets._corpus import remarks
from ibplane.datasets._documents import Documents
from ibplane.datasets._formats import is_binary_table, read_tables
from ibplane.datasets._label_column import NoLabelsError
from ibplane.datasets._layouts._opener import Opener, Parts, about, begun
from ibplane.datasets._layouts._whole_files import file_per_text
from ibplane.datasets._limits import check_limit
from ibplane.datasets._table import RawTable
from ibplane.datasets._tree import EXTENSIONS, TABLES, Folder, plain_name, suffix
from ibplane.datasets._words import counted, listing, option

_ROLES = {"label", "text", "data", "vocab", "vocabulary", "mapping", "stopword", "in", "out", "src", "tgt"}
_COUNTING = re.compile(r"(doc|document|file|text|data|part|chunk|batch|shard|page|fold) ?\d+")
_MOST_RATINGS = 11
_FILES_COMPARED = 5


def file_per_class(opener: Opener, name: str, files: Folder) -> Parts:
    options = opener.options
    are_tables = all(suffix(key) in TABLES for key in files)
    if not (options.labelled or are_tables or options.format):
        yield from file_per_text(opener, name, files)
        return
    if (labels := _class_names(files)) is None:
        raise NoLabelsError(f"{name} holds files of different kinds ({listing(files)}); give one of them")
    check_limit("classes", len(files), f"sort the files of {name} into a folder for each class")
    if not options.labelled or options.label_column or opener.brings_labels(*next(iter(files.items()))):
        for place, tables in _alike_tables(opener, name, files, opener.documents):
            with about(place):
                yield from opener.documents.of(place, tables)
        yield remarks([f"{name}: the rows of {listing(files)}, in that order"])
        return
    if not options.format:
        _prove_classes(opener, name, files, labels)
    form = options.format or (None if are_tables else "lines")
    documents = Documents(replace(options, labelled=False, format=form))
    for (place, tables), label in zip(_alike_tables(opener, name, files, documents), labels, strict=True):
        with about(place):
            for part in documents.of(place, map(_without_empty_rows, tables)):
                yield replace(part, labels=[label] * len(part.labels))
    yield remarks([f"{name}: a file for each class ({listing(files)})"])


def _class_names(names: Collection[str]) -> list[str] | None:
    """The class of each file: its stem, or its suffix where the stems are equal. None if they are unlike."""
    paths = [plain_name(name) for name in names]
    suffixes = {path.suffix.lower() for path in paths}
    if len(suffixes) == 1:
        return [path.stem for path in paths]
    if len({path.stem for path in paths}) == 1 and not suffixes & EXTENSIONS:
        return [path.suffix[1:] for path in paths]
    return [path.name for path in paths] if not suffixes & (EXTENSIONS - {""}) and "" in suffixes else None


def _prove_classes(opener: Opener, name: str, files: Folder, labels: list[str]) -> None:
    """Refuse names of roles or splits, names that count files off, and files that are not all documents."""
    remedy = (
        f"give one of them, with a file of {option('labels')} if it has none; or "
        f"{option('format', 'lines')} if each is a class; "
        "or put the documents into a folder for each class"
    )
    numbered = len(labels) > _MOST_RATINGS and all(any(map(str.isdecimal, label)) for label in labels)
    counting = numbered or all(_COUNTING.fullmatch(name_key(label)) or split_name(label) for label in labels)
    if wrong := [label for label in labels if counting or is_named(label.removeprefix("seq."), _ROLES)]:
        raise NoLabelsError(f"{name} holds files that name no classes ({listing(wrong, 3)}); {remedy}")
    starts = {key: opener.glance(key, file).samples for key, file in islice(files.items(), _FILES_COMPARED)}
    lines = {key: filled(columns[0]) for key, columns in starts.items() if len(columns) == 1}
    if (odd := [key for key in lines if _are_annotations(lines[key])]) and len(odd) < len(starts):
        shown = listing(map(repr, lines[odd[0]][:3]))
        raise NoLabelsError(f"{name}/{odd[0]} holds labels or numbers ({shown}), unlike the others; {remedy}")


def _are_annotations(lines: list[str]) -> bool:
    """Whether lines are numbers, labels or rows of tags."""
    words = " ".join(lines).split()
    few = 1 < len(set(words)) <= 30 and are_labels(words)
    return len(lines) > 3 and (are_numbers(lines) or (few and not are_prose(lines)))


def _alike_tables(
    opener: Opener, name: str, files: Folder, documents: Documents
) -> Iterator[tuple[str, Iterator[RawTable]]]:
    columns = set()
    for key, content in files.items():
        file = opener.file(place := f"{name}/{key}", content)
        with about(place):
            if not is_binary_table(file) and file.unpacked() is not None:
                raise ValueError("it is one of several archives; give one of them")
            first, tables = begun(read_tables(file, documents.options))
        columns.add(frozenset(first.names))
        if len(columns) > 1:
            raise ValueError(f"{name} holds tables with unlike columns ({listing(files)}); give one of them")
        yield place, tables


def _without_empty_rows(table: RawTable) -> RawTable:
    kept = [index for index, row in enumerate(table.rows) if any(str(cell).strip() for cell in row)]
    if table.vectors is None and (empty := len(table.rows) - len(kept)):
        table.notes.append(f"passed over {counted(empty, 'empty row')}")
        table.rows, table.numbers = [table.rows[i] for i in kept], [table.numbers[i] for i in kept]
    return table
