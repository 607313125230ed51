"""Files that stand side by side: samples in one or two, and a label for each of their rows in another."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ibplane._samples import TEXT_NAMES, Cells, is_named, is_prose, name_words, words
from ibplane.datasets._bytes import File
from ibplane.datasets._clues import VECTOR_NAMES, are_numbers, has_word, is_column_name, split_name
from ibplane.datasets._formats import binary_format
from ibplane.datasets._layouts._opener import Opener
from ibplane.datasets._options import Options
from ibplane.datasets._table import NoLabelsError, Table, titles
from ibplane.datasets._tree import ARRAYS, TABLES, Entry, Folder, dataset_name, is_clutter, suffix
from ibplane.datasets._words import counted, option

MAPPING = "mapping.txt"

_LABEL_WORDS = words("label y target class classes lab lbl intent categories gold")
_SAMPLE_WORDS = TEXT_NAMES | VECTOR_NAMES | words("in data src source sent corpus title comment description")


class UnpairedError(NoLabelsError):
    """Files that were named as a pair are none."""


class Pair(NamedTuple):
    samples: Folder  # texts, vectors or both, by the names that messages give them
    labels: tuple[str, Entry]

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


def _names_labels(name: str) -> bool:
    return has_word(name, _LABEL_WORDS) and not has_word(name, {"name", "map", "mapping"})


def pair_in(name: str, folder: Folder) -> Pair | None:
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
    return Pair(samples, (f"{name}/{labels[0]}", folder[labels[0]]))


def _subject(path: Path) -> list[str]:
    """A file's name without its role, so that train_text.txt and train_labels.txt have one subject."""
    roles = _LABEL_WORDS | _SAMPLE_WORDS | {"seq"}
    return [
        split_name(word) or word for word in name_words(dataset_name(path.name)) if not is_named(word, roles)
    ]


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
    return Pair({path.name: path}, (found[0].name, found[0]))


def read_pair(opener: Opener, pair: Pair) -> Table:
    """One table of the columns of all the files. That their rows agree in number proves them a pair."""
    options = opener.options
    labels = _whole_table(Opener(Options(encoding=options.encoding), opener.log), *pair.labels)
    if labels.samples is not None:  # a column of shape (n, 1), or one-hot rows
        labels = replace(labels, columns=[Cells.of("", labels.samples.plain())], samples=None)
    if len(labels.columns) == 2 and not (
        labels.names[0] or (labels.columns[0].texts[0] and not labels.names[1])
    ):
        labels = replace(labels, columns=labels.columns[1:])  # R and pandas write the rows' names first.
    tables = [labels, *(_whole_table(opener, *file) for file in pair.samples.items())]
    count = min(map(len, tables))
    labels, *samples = tables = [_trimmed(table, count, table is labels, options) for table in tables]
    if any(len(table) != count for table in tables):
        sizes = ", ".join(f"{table.name} has {counted(len(table), 'row')}" for table in tables)
        raise UnpairedError(f"{sizes}; give a label for each sample, in the same order")
    columns = [cells for table in samples for cells in table.columns]
    joined = replace(
        samples[0],
        columns=columns,
        samples=next((table.samples for table in samples if table.samples), None),
        stated={role: cells for table in samples for role, cells in table.stated.items()},
        notes=[*samples[0].notes, f"with {labels.name}"],
    )
    if len(labels.columns) != 1:
        return replace(
            joined, columns=columns + [c for c in labels.columns if not _is_shared(c, joined, labels.name)]
        )
    [cells] = labels.columns
    if len(set(cells.sample)) > 0.9 * len(cells.sample) > 2 and is_prose(cells):
        raise UnpairedError(f"{labels.name} holds prose, not labels; give the file of {option('labels')}")
    mapping, place = opener.mapping, pair.labels[1]
    if isinstance(place, Path) and place.with_name(MAPPING).is_file():
        mapping = class_mapping(place.with_name(MAPPING)) or mapping
    return joined.labelled([mapping.get(text.strip(), text) for text in cells.texts])


def _whole_table(opener: Opener, place: str, content: Entry) -> Table:
    """A file that is not named as a table has a cell a line, unless its lines are rows of numbers."""
    file, form = opener.file(place, content), opener.options.format
    if not (form or file.suffix in TABLES or binary_format(file)):
        columns = opener.glance(place, content).columns
        form = (
            None
            if sum(are_numbers(cells.sample) for cells in columns) > max(1, len(columns) / 2)
            else "lines"
        )
    return next(opener.tables(place, file, format=form, labelled=False, streamed=False, whole=True))


def _trimmed(table: Table, count: int, are_labels: bool, options: Options) -> Table:
    """Drop final empty lines and a one-word header, where they make a file longer than its partner."""
    if len(table.columns) != 1 or table.samples is not None or len(table) == count:
        return table
    texts, end = table.columns[0].texts, len(table)
    while end > count and not texts[end - 1]:
        end -= 1
    # pandas names a lone column 0, and a name is no label of a later row.
    own_name = are_labels and (texts[0] not in texts[1:] or (texts[0] == "0" and not table.names[0]))
    return table.take(list(range(end == count + 1 and (own_name or is_column_name(texts[0], options)), end)))


def _is_shared(cells: Cells, table: Table, place: str) -> bool:
    """Whether the table has this column too, such as an id. Then both must agree."""
    for other in table.named(cells.name) if cells.name else ():
        if other.texts != cells.texts:
            raise ValueError(
                f"{titles([cells])} differs between {table.name} and {place}; put both files in the same "
                "order, or rename the column"
            )
        return True
    return False
