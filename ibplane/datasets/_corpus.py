"""A labelled corpus, and one made from Python objects."""

import numbers
import unicodedata
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}


class LeftOut(NamedTuple):
    """A row that did not become a document."""

    place: str
    reason: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Corpus:
    """Labelled documents, and how they were read.

    Attributes
    ----------
    name : str
    texts, labels : list of str
        One of each for a document.
    split : list of str or None
        "train", "dev" or "test" for each document, if the data come with a split.
    notes : list of str
        What the reader chose: format, encoding, separator, columns, rows.
    warnings : list of str
        What the user should check.
    left_out : list of (place, reason)
        Each row that did not become a document.
    positions : list of int or None
        Each document's index, from 0, among the source's data rows; None if no row was left out.
        Empty rows, titles and the header are not data rows.
    subset : str or None
        A sentence, if the data are only a part of the dataset that they are named after.
    true_information : float or None
        I(X;Y) in bits, for a generated corpus.
    """

    name: str
    texts: list[str]
    labels: list[str]
    split: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    positions: list[int] | None = None
    subset: str | None = None
    true_information: float | None = None

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {len(self.texts):,} documents, {len(set(self.labels)):,} classes>"


def split_name(value: str) -> str | None:
    return _SPLITS.get(value.strip().casefold())


def as_corpus(
    texts: Iterable[str], labels: Iterable[Any], split: Iterable[str] | None = None, name: str = "data"
) -> Corpus:
    """Make a corpus of lists, arrays, or pandas or polars columns."""
    if isinstance(texts, str | Mapping | Set):
        raise TypeError("texts must be a list of strings")
    texts = [str(text) for text in texts]
    labels = [
        " ".join(
            unicodedata.normalize(
                "NFC",
                str(int(y) if isinstance(y, numbers.Real) and not isinstance(y, bool) and y == int(y) else y),
            ).split()
        )  # type: ignore[call-overload]
        for y in labels
    ]
    if len(texts) != len(labels):
        raise ValueError(
            f"there are {len(texts)} texts but {len(labels)} labels; give one label for each text"
        )
    parts = None if split is None else [_SPLITS[part.lower()] for part in split]
    return Corpus(name=name, texts=texts, labels=labels, split=parts)
