"""The words of a column's name. A name only suggests a type or a role, and the content must agree."""

import re
import unicodedata
from collections.abc import Collection


def words(text: str) -> set[str]:
    return set(text.split())


TEXT_NAMES = words(
    "text sentence message msg review tweet content body document doc sms email abstract article post "
    "utterance utt phrase question query statement input texte texto testo tekst текст 文本 内容 本文"
)
HEADING_NAMES = words("title headline subject summary")
TIME_NAMES = words(
    "time timestamp datetime date minute hour day week month year ts t at step tick frame epoch period cycle"
)


def name_words(name: str) -> list[str]:
    """The words of "reviewText", " Review_Text " and the like, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"(?<![^\W_])[xy](?=train|test|val)|[^\W_]+", spaced.casefold())  # "xtrain" is two


def name_key(name: str) -> str:
    return " ".join(name_words(name))


def is_named(name: str, names: Collection[str]) -> bool:
    """Whether a name is one of these, in any spelling or in the plural."""
    key = name_key(name)
    return key in names or key.removesuffix("s") in names


def ends_with(name: str, names: Collection[str]) -> bool:
    """Whether the last word is one of these. It says what a column is: a "target market" is a market."""
    return is_named(name_key(name).rpartition(" ")[2], names)
