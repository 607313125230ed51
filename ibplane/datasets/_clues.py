"""What a column's name and cells say about its role."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from ibplane.datasets._numbers import GAPS, readings
from ibplane.datasets._options import Options

# fmt: off
BODY_NAMES = {
    "text", "sentence", "message", "msg", "review", "tweet", "content", "body", "comment", "document", "doc",
    "sms", "email", "description", "abstract", "article", "post", "utterance", "phrase", "question",
    "feedback", "statement", "input", "texte", "texto", "testo", "tekst", "текст", "文本", "内容",
    "本文", "utt",
}
HEADING_NAMES = {"title", "headline", "subject", "summary"}
LABEL_NAMES = {
    "label", "class", "classes", "category", "categories", "target", "sentiment", "y", "tag", "topic",
    "intent", "polarity", "emotion", "genre", "klasse", "kategorie", "classe", "catégorie", "categoria",
    "categoría", "etiqueta", "метка", "класс", "标签", "类别", "ラベル", "stance",
}
VECTOR_NAMES = {"embedding", "emb", "embed", "vector", "vec", "feature", "x"}
ID_NAMES = {"id", "idx", "index", "uuid", "guid", "key", "row", "unnamed", "date", "time", "timestamp", "url"}
_SPLITS = {
    "train": "train", "training": "train", "test": "test", "testing": "test",
    "dev": "dev", "development": "dev", "val": "dev", "valid": "dev", "validation": "dev",
}
# fmt: on
_KNOWN_NAMES = BODY_NAMES | HEADING_NAMES | LABEL_NAMES | {"id", "split"}
_PLACEHOLDER = re.compile(r"(v|col|column|field|var) ?\d+")
_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
# Thai, Chinese and Japanese have no spaces: there, two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\d\u0e00-\u0eff\u3040-\u9fff]{2,}\S*")


def name_words(name: str) -> list[str]:
    """The words of "reviewText", " Review_Text " and the like."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"(?<![^\W_])[xy](?=train|test|val)|[^\W_]+", spaced.casefold())  # "xtrain" is two


def name_key(name: str) -> str:
    return " ".join(name_words(name))


def is_named(name: str, names: Collection[str]) -> bool:
    key = name_key(name)
    return key in names or key.removesuffix("s") in names


def has_word(name: str, words: Collection[str]) -> bool:
    """Whether a name has one of these words, also in the plural or with a number after it."""
    return any(is_named(word.rstrip("0123456789"), words) for word in name_words(name))


def is_column_name(cell: str, options: Options) -> bool:
    """Whether a cell is a usual name for a column, or one that the user asked for."""
    if not 0 < len(cell) <= 200:
        return False
    roles = options.label_column, options.group_column, *options.vector_columns, *options.drop_columns
    asked = {name_key(name) for name in (*options.text_columns, *roles) if name and name != "none"}
    key = name_key(cell)
    if cell.strip() in (options.columns or ()) and not key.isdecimal():
        return True
    if key in asked and not key.isdecimal():
        return bool(key)
    bare = re.fullmatch(r"[#\s]*\w[\w ]*", cell)  # "Text!" is a message.
    return bool(bare and (is_named(cell, _KNOWN_NAMES) or _PLACEHOLDER.fullmatch(key)))


def split_name(value: str) -> str | None:
    return _SPLITS.get(value.strip().casefold())


def split_of(name: str) -> str | None:
    """The split that a name such as train/, sst.dev, X_test or test-00000-of-00001.parquet stands for."""
    splits = {split_name(word) for word in name_words(name)} - {None}
    return splits.pop() if len(splits) == 1 else None


def without_split(name: str) -> str:
    return "_".join(word for word in name_words(name) if not split_name(word))


def filled(cells: Sequence[str]) -> list[str]:
    return [value for cell in cells if (value := cell.strip())]


def is_number(cell: str) -> bool:
    return len(cell) < 40 and bool(_NUMBER.fullmatch(cell))


def are_numbers(cells: Sequence[str]) -> bool:
    values = filled(cells)
    odd = [value for value in values if not is_number(value)]
    gaps = sum(value.lower() in GAPS for value in odd)
    numbers = len(values) - len(odd) + sum(bool(readings(value)) for value in odd if not value[0].isalpha())
    return numbers > 0.9 * (len(values) - gaps)


def are_continuous(distinct: Collection[str]) -> bool:
    if not any(is_number(value) and not value.lstrip("-").isdecimal() for value in distinct):
        return False  # Without a fraction there is nothing to ask, and reading texts never loads SciPy.
    from ibplane import _samples

    return _samples.are_continuous(distinct)


def are_labels(cells: Sequence[str]) -> bool:
    """Whether cells are short and nearly all recur; by Good-Turing, a new row then brings no new value."""
    values = filled(cells)
    counts = Counter(values)
    once = sum(count == 1 for count in counts.values())
    recur = len(counts) < len(values) and once <= max(min(3, len(values) // 2), len(values) / 10)
    return recur and sum(map(len, counts)) <= 50 * len(counts) and not are_continuous(counts)


def are_prose(cells: Sequence[str]) -> bool:
    """Whether cells differ and have several words, unlike names, dates and addresses."""
    values = [value[:200] for value in filled(cells)[:300]]
    joined = " ".join(values)
    wordy = len(_WORD.findall(joined)) >= 2.5 * len(values)
    return (
        wordy and len(set(values)) >= min(2, len(cells)) and sum(map(str.isdigit, joined)) < len(joined) / 3
    )
