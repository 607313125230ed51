"""What names and cells say before any column has a type: where a header is, and what a file's name means."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from ibplane._samples import (
    GAPS,
    HEADING_NAMES,
    TEXT_NAMES,
    is_named,
    name_key,
    name_words,
    number,
    recur,
    words,
)
from ibplane.datasets._options import Options

PLAIN_LABEL_NAMES = words("label target y etiqueta метка 标签 ラベル")
TASK_NAMES = words("sentiment intent polarity emotion stance")  # which only the labels of a text have
LABEL_NAMES = (
    PLAIN_LABEL_NAMES
    | TASK_NAMES
    | words(
        "class classes category categories tag cat topic genre klasse kategorie classe catégorie categoria "
        "categoría класс 类别"
    )
)
VECTOR_NAMES = words("embedding emb embed vector vec feature x")
_USUAL_NAMES = (
    TEXT_NAMES | HEADING_NAMES | LABEL_NAMES | words("id split description comment feedback embedding vector")
)
_SPLIT = re.compile(r"(?P<train>train(ing)?)|(?P<dev>dev(elopment)?|val(id(ation)?)?)|(?P<test>test(ing)?)")


def has_word(name: str, names: Collection[str]) -> bool:
    """Whether a name has one of these words, also in the plural or with a number after it."""
    return any(is_named(word.rstrip("0123456789"), names) for word in name_words(name))


def is_column_name(cell: str, options: Options) -> bool:
    """Whether a cell is a usual name for a column, or one that the user or a model asks for."""
    if not re.fullmatch(r"[#\s]*\w[\w .-]{0,100}", cell) or is_number(cell):  # "Text!" is a message.
        return False
    asked = options.label_column, options.group_column, *options.text_column, *options.drop_column
    key = name_key(cell)
    return (
        cell.strip() in (*options.schema.types, *options.schema.texts)
        or key in {name_key(name) for name in asked if name not in (None, "none")}
        or (is_named(cell, _USUAL_NAMES) and "." not in cell)
        or bool(re.fullmatch(r"(v|col|column|field|var) ?\d+", key))
    )


def split_name(value: str) -> str | None:
    found = _SPLIT.fullmatch(value.strip().casefold())
    return found and found.lastgroup


def split_of(name: str) -> str | None:
    """The split that a name such as train/, sst.dev, X_test or test-00000-of-00001.parquet stands for."""
    splits = set(map(split_name, name_words(name))) - {None}
    return splits.pop() if len(splits) == 1 else None


def without_split(name: str) -> str:
    return "_".join(word for word in name_words(name) if not split_name(word))


def filled(cells: Iterable[str]) -> list[str]:
    return list(filter(None, map(str.strip, cells)))


def is_number(cell: str) -> bool:
    return len(cell) < 40 and any(map(str.isdecimal, cell)) and number(cell) is not None


def are_numbers(cells: Iterable[str]) -> bool:
    values = [value for value in filled(cells)[:100] if value.lower() not in GAPS]
    return sum(map(is_number, values)) > 0.9 * len(values)


def are_labels(cells: Iterable[str]) -> bool:
    """Whether cells are short and nearly all recur."""
    counts = Counter(filled(cells))
    return recur(counts) and sum(map(len, counts)) <= 50 * len(counts)
