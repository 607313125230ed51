"""Texts as samples."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Self

from ibplane._samples._near_copies import families_of, text_families
from ibplane._samples._protocol import Kind, Samples, T
from ibplane._samples._shifts import shifted_texts
from ibplane._samples._vectors import Vectors
from ibplane._types import Longs

_PREVIEW = 200  # characters
_MOST_SHARED = 20_000  # more texts than this get one fold, so a cache across folds would only waste memory


class Texts(tuple[str, ...], Samples):
    """Checked texts, and their embeddings if they have any."""

    kind = "texts"
    noun = "text"
    variable = "texts"

    def __new__(cls, texts: Iterable[str] = (), vectors: Vectors | None = None) -> Self:
        return super().__new__(cls, texts)

    def __init__(self, texts: Iterable[str] = (), vectors: Vectors | None = None) -> None:
        self.vectors = vectors
        self._source: tuple[Texts, Longs] | None = None

    @classmethod
    def accepts(cls, given: Any) -> bool:
        """One column, with a string in it or with nothing."""
        if isinstance(given, str | bytes):
            return True
        column = len(getattr(given, "shape", (0,))) == 1 and isinstance(given, Iterable)
        return column and (not len(given) or any(isinstance(row, str) for row in given))

    @classmethod
    def of(cls, given: Any) -> "Texts":
        return as_texts(given)

    @classmethod
    def joined(cls, parts: Sequence["Texts"]) -> "Texts":
        vectors = [part.vectors for part in parts if part.vectors is not None]
        return cls(chain.from_iterable(parts), Vectors.joined(vectors) if vectors else None)

    @property
    def dimensions(self) -> int | None:
        return None if self.vectors is None else self.vectors.dimensions

    def take(self, rows: Longs) -> "Texts":
        vectors = None if self.vectors is None else self.vectors.take(rows)
        taken = Texts(map(self.__getitem__, rows.tolist()), vectors)
        taken._source = self, rows
        return taken

    def by_row(self, key: Hashable, compute: Callable[["Texts"], T], take: Callable[[T, Longs], T]) -> T:
        """As `shared`, for work that treats each text alone.

        It is done once on the texts that these were taken from, so all folds of small data share it.
        """
        if self._source is None or len(self._source[0]) > _MOST_SHARED:
            return self.shared(key, lambda: compute(self))
        source, rows = self._source
        return self.shared(key, lambda: take(source.by_row(key, compute, take), rows))

    def views(self) -> dict[Kind, Samples]:
        return {"texts": self} if self.vectors is None else {"texts": self, "vectors": self.vectors}

    def keys(self) -> Self:
        return self

    def near_copies(self) -> Longs:
        """By the texts alone, so that the folds do not depend on a model that embeds them."""
        return families_of(self, lambda rows: text_families([self[row] for row in rows.tolist()]))

    def families(self) -> Longs:
        """As `near_copies`, but searched for once, among the texts that these were taken from."""
        if self._source is None:
            return self.near_copies()
        source, rows = self._source
        return source.families()[rows]

    def shift(self, later: Self) -> str | None:
        return shifted_texts(self, later)

    def content(self) -> Iterator[bytes]:
        for text in self:
            yield text.encode(errors="surrogatepass") + b"\xff"  # never a byte of UTF-8
        if self.vectors is not None:
            yield from self.vectors.content()

    def previews(self, rows: Longs) -> list[str]:
        return [text if len(text) <= _PREVIEW else f"{text[:_PREVIEW]}…" for text in self.take(rows)]


def as_texts(texts: Iterable[str]) -> Texts:
    """Check a caller's texts: a list, an array or a column of strings."""
    if isinstance(texts, Texts):
        return texts
    if isinstance(texts, str | bytes):
        raise ValueError("expected a list of texts but got a single string; pass [text]")
    if len(shape := getattr(texts, "shape", (0,))) != 1:
        raise ValueError(f"expected one column of texts but got shape {shape}; pass the text column alone")
    checked = Texts(texts)
    for row, text in enumerate(checked):
        if not isinstance(text, str):
            raise ValueError(f"text {row} is {text!r:.40}, not a string; drop missing texts or make them ''")
    return checked
