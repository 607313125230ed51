"""Read a file, a folder or an archive, by the layout that its names and contents show."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ibplane.datasets import _tree as tree
from ibplane.datasets._clues import split_of, without_split
from ibplane.datasets._corpus import remarks
from ibplane.datasets._formats import is_binary_table, read_tables
from ibplane.datasets._label_column import NoLabelsError
from ibplane.datasets._layouts._class_files import file_per_class
from ibplane.datasets._layouts._opener import Opener, Parts, about, begun
from ibplane.datasets._layouts._pairs import MAPPING, Pair, class_mapping, pair_beside, pair_in, pair_of
from ibplane.datasets._layouts._parallel import UnpairedError, read_pair, read_pair_or
from ibplane.datasets._layouts._parts import are_parts, read_parts
from ibplane.datasets._layouts._whole_files import folder_per_class
from ibplane.datasets._limits import BYTES, LIMITS
from ibplane.datasets._options import Options
from ibplane.datasets._tree import Entry, Folder
from ibplane.datasets._words import listing, option


class PathReader:
    """One call of the reader, which may take many files. It gives the corpus in parts."""

    def __init__(self, options: Options) -> None:
        self.options, self._opener = options, Opener(options)
        self.names: list[str] = []  # of the sources read so far

    def path(self, path: Path, labels: Path | None = None) -> Parts:
        self.names.append(name := path.name or path.resolve().name)
        if not path.exists():
            yield from self._folder(name, tree.class_files(path), {})
        elif labels is not None:
            if path.is_dir():
                raise ValueError(
                    f"{name} is a folder; {option('labels')} goes with one file of texts or vectors"
                )
            with self._on_disk(path) as samples, self._on_disk(labels) as own:
                yield from read_pair(self._opener, pair_of(name, samples, labels, own))
        elif path.is_file() and self.options.labelled:
            yield from self._among_siblings(name, path)
        else:
            with self._on_disk(path) as entry:
                yield from self._read(name, entry, {})

    @contextmanager
    def _on_disk(self, path: Path) -> Iterator[Entry]:
        """A pipe can be read only once, and the formats look at a file's start more often."""
        if path.is_file() or path.is_dir():
            yield tree.entry_at(path)
        elif not self.options.streamed:
            with path.open("rb") as pipe:
                yield pipe.read(LIMITS[BYTES] + 1)
        else:
            with tempfile.TemporaryDirectory() as folder:
                with path.open("rb") as pipe, Path(folder, "data").open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
                yield Path(copy.name)

    def _among_siblings(self, name: str, path: Path) -> Parts:
        """Read a file, and with it those beside it that hold its labels or the other classes."""
        if (pair := pair_beside(path)) and self._is_needed(pair):
            return read_pair_or(self._opener, pair, lambda: self._read(name, path, {}))
        classes = {} if self.options.format or split_of(name) else tree.class_files(path)
        if classes and len(self._opener.glance(name, path).names) == 1:
            self.names[-1] = tree.plain_name(name).stem
            return file_per_class(self._opener, self.names[-1], classes)
        return self._read(name, path, {})

    def _is_needed(self, pair: Pair) -> bool:
        return not any(self._opener.brings_labels(*file) for file in pair.samples.items())

    def _read(self, name: str, entry: Entry, mapping: dict[str, str]) -> Parts:
        if not isinstance(entry, dict):
            file = self._opener.file(name, entry)
            with about(name):
                if (
                    members := None if is_binary_table(file) else file.unpacked(self.options.streamed)
                ) is None:
                    yield from self._opener.documents.of(name, read_tables(file, self.options))
                    return
                if name.count("/") > 10:
                    raise ValueError("archives are nested too deeply; unpack them")
            entry = tree.archive_folder(members)
        yield from self._folder(name, entry, mapping)

    def _folder(self, name: str, folder: Folder, mapping: dict[str, str]) -> Parts:
        entries = {key: entry for key, entry in folder.items() if not tree.is_paperwork(key, entry)}
        paperwork = [key for key in folder if key not in entries]
        if own := class_mapping(entries.get(MAPPING)):
            mapping, entries = own, {key: entry for key, entry in entries.items() if key != MAPPING}
        if not entries:
            raise ValueError(f"{name} holds no data files; check that it is the right folder")
        unused: set[str] = set()
        if are_parts(entries):
            yield from read_parts(self._opener, name, entries)
        elif len(entries) == 1:
            [(key, entry)] = entries.items()
            yield from self._read(f"{name}/{key}", entry, mapping)
        elif splits := tree.splits_in(entries):
            unused.update(entries)
            yield from self._splits(name, splits, mapping, unused)
        elif (pair := pair_in(name, entries, mapping)) and self._is_needed(pair):
            unused.update(entries.keys() - pair.keys)
            yield from read_pair_or(self._opener, pair, lambda: self._classes(name, entries, unused))
        else:
            yield from self._classes(name, entries, unused)
        if paperwork:
            yield remarks([f"{name}: passed over {listing(paperwork)}"])
        if unused:
            yield remarks(
                warnings=[f"{name}: not read, being in no class or split: {listing(sorted(unused))}"]
            )

    def _classes(self, name: str, entries: Folder, unused: set[str]) -> Parts:
        folders: Folder = {key: entry for key, entry in entries.items() if isinstance(entry, dict)}
        unused.clear()
        if not folders:
            return file_per_class(self._opener, name, entries)
        if len(folders) == 1 and self.options.labelled:
            raise ValueError(f"{name} holds files and one folder ({listing(entries)}); give one of them")
        unused.update(entries.keys() - folders.keys())
        return folder_per_class(self._opener, name, folders)

    def _splits(
        self, name: str, splits: dict[str, Folder], mapping: dict[str, str], unused: set[str]
    ) -> Parts:
        yield remarks([f"{name}: the split comes from the names {listing(chain(*splits.values()))}"])
        first_entries = next(iter(splits.values()))
        by_class = not pair_in(name, first_entries, mapping) and self._are_class_files(first_entries)
        for split, entries in splits.items():
            if by_class and (classes := _by_class(entries)):
                sources = [(list(entries), file_per_class(self._opener, name, classes))]
            else:
                sources = self._sources(name, entries, mapping)
            read = []
            for keys, parts in sources:
                unused.difference_update(keys)
                try:
                    first, parts = begun(parts)
                    if first.left_out and not first.labels:
                        raise NoLabelsError(f"{name}/{keys[0]}: no row has a label; fill the labels in")
                except NoLabelsError as error:
                    if entries is first_entries or isinstance(error, UnpairedError):
                        raise
                    yield remarks(warnings=[f"{name}/{keys[0]} is not read, since it has no labels"])
                else:
                    read.append(keys[0])
                    yield from (replace(part, split=[split] * len(part.labels)) for part in parts)
            if len(read) > 1 and not are_parts(entries):
                doubt = f"{name}: {listing(read)} make one split; check that they do not overlap"
                yield remarks(warnings=[doubt])

    def _sources(self, name: str, entries: Folder, mapping: dict[str, str]) -> list[tuple[list[str], Parts]]:
        """The rows of one split: those of a pair of files, or else of each entry."""
        if (pair := pair_in(name, entries, mapping)) and self._is_needed(pair):
            place, samples = next(iter(pair.samples.items()))
            return [
                (pair.keys, read_pair_or(self._opener, pair, lambda: self._read(place, samples, mapping)))
            ]
        keys = [key for key in tree.without_twins(entries) if not (pair and key == pair.keys[-1])]
        return [([key], self._read(f"{name}/{key}", entries[key], mapping)) for key in keys]

    def _are_class_files(self, entries: Folder) -> bool:
        """Whether a split's files are named after classes, and show no labels themselves."""
        if self.options.labelled and _by_class(entries):
            key, entry = next(iter(entries.items()))
            try:
                next(PathReader(replace(self.options, streamed=True))._read(key, entry, {}))
            except NoLabelsError:
                return True
        return False


def _by_class(entries: Folder) -> Folder:
    """Files such as train_pos.txt and train.neg, named as pos.txt and neg.txt; none unless all are so."""
    classes: Folder = {}
    for key, entry in entries.items():
        if (own := without_split(tree.dataset_name(key))).isalpha() and not isinstance(entry, dict):
            classes[own + (tree.suffix(key) if tree.suffix(key) in tree.TABLES else ".txt")] = entry
    return classes if len(classes) == len(entries) > 1 else {}
