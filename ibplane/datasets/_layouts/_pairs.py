"""Which files are named as samples and as their labels."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ibplane.datasets._bytes import File
from ibplane.datasets._clues import BODY_NAMES, VECTOR_NAMES, has_word, is_named, name_words, split_name
from ibplane.datasets._options import Options
from ibplane.datasets._tree import ARRAYS, Entry, Folder, dataset_name, is_clutter, suffix

MAPPING = "mapping.txt"

_LABEL_WORDS = {"label", "y", "target", "class", "classes", "lab", "lbl", "intent", "categories", "gold"}
_SAMPLE_WORDS = BODY_NAMES | VECTOR_NAMES | {"in", "data", "src", "source", "sent", "corpus", "title"}


class Pair(NamedTuple):
    samples: Folder  # texts, vectors or both, by the names that messages give them
    labels: tuple[str, Entry]
    mapping: dict[str, str]  # the names of numbered classes

    @property
    def keys(self) -> list[str]:
        """The names of its files within their folder, that of the labels last."""
        return [place.rpartition("/")[2] for place in (*self.samples, self.labels[0])]


def class_mapping(content: Entry | None) -> dict[str, str]:
    """Names by number, from a file of lines such as "0 negative"."""
    if content is None or isinstance(content, dict):
        return {}
    lines = filter(None, map(str.strip, File(MAPPING, content).text(Options()).lines()))
    pairs = [re.fullmatch(r"(-?\d+)[\s,:]+(.+)", line) for line in lines]
    return {pair[1]: pair[2] for pair in pairs if pair} if all(pairs) else {}


def pair_of(name: str, samples: Entry, path: Path, labels: Entry) -> Pair:
    mapping = path.with_name(MAPPING)
    return Pair({name: samples}, (path.name, labels), class_mapping(mapping if mapping.is_file() else None))


def _names_labels(name: str) -> bool:
    return has_word(name, _LABEL_WORDS) and not has_word(name, {"name", "map", "mapping"})


def pair_in(name: str, folder: Folder, mapping: dict[str, str]) -> Pair | None:
    files = [key for key, entry in folder.items() if not isinstance(entry, dict)]
    labels = [key for key in files if _names_labels(key)]
    arrays = [key for key in files if key not in labels and suffix(key) in ARRAYS]
    texts = [key for key in files if key not in labels and key not in arrays]
    labels = [key for key in labels if has_word(key, {"label", "y"})] or labels
    if arrays and not labels:
        labels, texts = texts, []
    if len(texts) > 1 or arrays:
        texts = [key for key in texts if has_word(key, _SAMPLE_WORDS)]
    if len(labels) != 1 or len(texts) > 1 or len(arrays) > 1 or not (texts or arrays):
        return None
    samples: Folder = {f"{name}/{key}": folder[key] for key in texts + arrays}
    return Pair(samples, (f"{name}/{labels[0]}", folder[labels[0]]), mapping)


def _subject(path: Path) -> list[str]:
    """A file's name without its role, so that train_text.txt and train_labels.txt have one subject."""
    words = name_words(dataset_name(path.name))
    roles = _LABEL_WORDS | _SAMPLE_WORDS | {"seq"}
    return [split_name(word) or word for word in words if not is_named(word, roles)]


def pair_beside(path: Path) -> Pair | None:
    """A file of samples with the one file next to it that is named as its labels."""
    others = []
    with suppress(PermissionError):
        others = [other for other in path.parent.iterdir() if other != path and not is_clutter(other.name)]
    named = [other for other in others if _names_labels(other.name) and other.is_file()]
    found = [other for other in named if _subject(other) == _subject(path)]
    if suffix(path.name) in ARRAYS and not found:
        twins = [one for one in others if dataset_name(one.name) == dataset_name(path.name) and one.is_file()]
        splits = [word for word in _subject(path) if split_name(word)]
        found = twins or [other for other in named if _subject(other) == splits]
    if len(found) != 1 or _names_labels(path.name):
        return None
    return pair_of(path.name, path, found[0], found[0])
