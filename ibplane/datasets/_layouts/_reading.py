"""Read a file, a folder or an archive, by the layout that its names and contents show."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ibplane.datasets import _tree as tree
from ibplane.datasets._clues import split_of, without_split
from ibplane.datasets._formats import binary_format
from ibplane.datasets._layouts._classes import file_per_class, file_per_text
from ibplane.datasets._layouts._opener import Opener, Tables, begun
from ibplane.datasets._layouts._pairs import (
    MAPPING,
    Pair,
    UnpairedError,
    class_mapping,
    pair_beside,
    pair_in,
    read_pair,
)
from ibplane.datasets._layouts._parts import are_parts, read_parts
from ibplane.datasets._limits import BYTES, LIMITS
from ibplane.datasets._tree import Entry, Folder
from ibplane.datasets._words import about, listing, option


class PathReader(Opener):
    """Gives the tables of the files that make up one corpus."""

    def path(self, path: Path, labels: Path | None = None) -> Tables:
        name = path.name or path.resolve().name
        if not path.exists():
            yield from self._folder(name, tree.class_files(path))
        elif labels is not None:
            if path.is_dir():
                raise ValueError(
                    f"{name} is a folder; {option('labels')} goes with one file of texts or vectors"
                )
            with self._on_disk(path) as samples, self._on_disk(labels) as own:
                yield read_pair(self, Pair({name: samples}, (labels.name, own)))
        elif path.is_file() and self.options.labelled:
            yield from self._among_siblings(name, path)
        else:
            with self._on_disk(path) as entry:
                yield from self._read(name, entry)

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

    def _among_siblings(self, name: str, path: Path) -> Tables:
        """Read a file, and with it those beside it that hold its labels or the other classes."""
        classes = {} if self.options.format or split_of(name) else tree.class_files(path)
        if pair := self._needed(pair_beside(path)):
            return self._pair_or(pair, lambda: self._read(name, path))
        if classes and len(self.glance(name, path).columns) == 1:
            return file_per_class(self, tree.plain_name(name).stem, classes)
        return self._read(name, path)

    def _needed(self, pair: Pair | None) -> Pair | None:
        return None if pair and any(self.brings_labels(*file) for file in pair.samples.items()) else pair

    def _pair_or(self, pair: Pair, otherwise: Callable[[], Tables]) -> Tables:
        """Files that are named as a pair may be none: labels.txt often only lists the classes."""
        try:
            return iter([read_pair(self, pair)])
        except UnpairedError:
            with suppress(ValueError):
                first, tables = begun(otherwise())
                if len(first.columns) > 1:
                    return tables
            raise

    def _read(self, name: str, entry: Entry) -> Tables:
        if isinstance(entry, dict):
            return self._folder(name, entry)
        file = self.file(name, entry)
        with about(name):
            members = None if binary_format(file) else file.unpacked(self.options.streamed)
            if members is not None and name.count("/") > 10:
                raise ValueError("archives are nested too deeply; unpack them")
        return (
            self.tables(name, file) if members is None else self._folder(name, tree.archive_folder(members))
        )

    def _folder(self, name: str, folder: Folder) -> Tables:
        entries = {key: entry for key, entry in folder.items() if not tree.is_paperwork(key, entry)}
        if own := class_mapping(entries.get(MAPPING)):
            self.mapping = own
            del entries[MAPPING]
        if not entries:
            raise ValueError(f"{name} holds no data files; check that it is the right folder")
        if are_parts(entries):
            return read_parts(self, name, entries)
        if len(entries) == 1:
            [(key, entry)] = entries.items()
            return self._read(f"{name}/{key}", entry)
        if splits := tree.splits_in(entries):
            keys = list(chain(*splits.values()))
            self._pass_over(name, entries.keys() - keys)
            self.log.notes.append(f"{name}: the split comes from the names {listing(keys, 4)}")
            return (
                replace(table, split=split)
                for split, own in splits.items()
                for table in self._split(name, own)
            )
        if pair := self._needed(pair_in(name, entries)):
            self._pass_over(name, entries.keys() - pair.keys)
            return self._pair_or(pair, lambda: self._classes(name, entries))
        return self._classes(name, entries)

    def _pass_over(self, name: str, keys: set[str]) -> None:
        if keys:
            self.log.notes.append(f"{name}: not read, being in no class or split: {listing(sorted(keys), 4)}")

    def _classes(self, name: str, entries: Folder) -> Tables:
        folders: Folder = {key: entry for key, entry in entries.items() if isinstance(entry, dict)}
        if not folders:
            return file_per_class(self, name, entries)
        if len(folders) == 1 and self.options.labelled:
            raise ValueError(f"{name} holds files and one folder ({listing(entries)}); give one of them")
        self._pass_over(name, entries.keys() - folders.keys())
        return file_per_text(self, name, folders)

    def _split(self, name: str, entries: Folder) -> Tables:
        """The rows of one split: those of a pair of files, of a file for each class, or of each entry."""
        pair, classes = pair_in(name, entries), _by_class(entries)
        if pair and self._needed(pair):
            return self._pair_or(pair, lambda: self._read(*next(iter(pair.samples.items()))))
        if (
            classes
            and not pair
            and self.options.labelled
            and not self.brings_labels(*next(iter(entries.items())))
        ):
            return file_per_class(self, name, classes)
        keys = [key for key in tree.without_twins(entries) if not (pair and key == pair.keys[-1])]
        if len(keys) > 1 and not are_parts(entries):
            self.log.warnings.append(
                f"{name}: {listing(keys)} make one split; check that they do not overlap"
            )
        return (table for key in keys for table in self._read(f"{name}/{key}", entries[key]))


def _by_class(entries: Folder) -> Folder:
    """Files such as train_pos.txt and train.neg, named as pos.txt and neg.txt; none unless all are so."""
    classes: Folder = {}
    for key, entry in entries.items():
        if (own := without_split(tree.dataset_name(key))).isalpha() and not isinstance(entry, dict):
            classes[own + (tree.suffix(key) if tree.suffix(key) in tree.TABLES else ".txt")] = entry
    return classes if len(classes) == len(entries) > 1 else {}
