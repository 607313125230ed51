"""What the analysis needs of X, whatever X is."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from ibplane._types import Longs

T = TypeVar("T")

Kind = str  # the name of a kind of sample, such as "texts"


class Samples(Protocol):
    """Some rows of X. Each kind implements these methods, so other packages need not know the kinds."""

    kind: ClassVar[Kind]
    noun: ClassVar[str]  # for one sample, in a sentence
    variable: ClassVar[str]  # for all of them, in a line of Python that a report prints
    numeric: ClassVar[bool]  # it is, or can be viewed as, vectors, whose codes may need non-linear decoders

    @classmethod
    def accepts(cls, given: Any) -> bool:
        """Whether a caller's X is meant as this kind, even if it has faults."""

    @classmethod
    def of(cls, given: Any) -> "Samples":
        """Check a caller's X, and raise a ValueError that names any fault."""

    @classmethod
    def joined(cls, parts: Sequence[Any]) -> "Samples":
        """The rows of several of this kind, in order."""

    @property
    def dimensions(self) -> int | None:
        """How many columns a sample has, if it has columns."""

    def __len__(self) -> int: ...

    def take(self, rows: Longs) -> Self:
        """These rows, in this order."""

    def fitted_on(self, rows: Longs) -> Self:
        """The same samples, whose views learn whatever they need from these rows alone."""

    def views(self) -> Mapping[Kind, "Samples"]:
        """The same rows in each form that they have: embedded texts are vectors too."""

    def plain(self) -> Any:
        """What a user's own scheme is given."""

    def keys(self) -> Sequence[Hashable]:
        """Equal exactly where the samples are."""

    def near_copies(self) -> Longs:
        """Equal for rows that are equal, or that are one sample with small changes. No label is read."""

    def warnings(self) -> Iterator[str]:
        """Warnings of what in the samples may be a mistake, or may mislead the schemes."""

    def shift(self, earlier: Longs, later: Longs) -> str | None:
        """A clause that says how the later rows differ from the earlier ones, if they clearly do."""

    def content(self) -> Iterator[bytes]:
        """What a checksum of the samples covers."""

    def previews(self, rows: Longs) -> list[str]:
        """Enough of each of these rows for a reader to recognise it."""

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of `compute`, which runs only the first time that these samples get this key."""


def numbered(values: Iterable[Hashable]) -> Longs:
    """Equal for equal values, from 0 in order of first appearance."""
    index: dict[Hashable, int] = {}
    return np.array([index.setdefault(value, len(index)) for value in values], np.int64)


class Memory:
    """The base of a kind. It caches work done on the samples, so that several schemes do it once.

    Unless the kind says otherwise, it has no near copies, no faults and no shifts.
    """

    numeric: ClassVar[bool] = False

    def __init__(self) -> None:
        self._done: dict[Hashable, Any] = {}

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._done:
            self._done[key] = compute()
        return self._done[key]

    def fitted_on(self, rows: Longs) -> Self:
        return self

    def near_copies(self: Any) -> Longs:
        return numbered(self.keys())

    def warnings(self) -> Iterator[str]:
        return iter(())

    def shift(self, earlier: Longs, later: Longs) -> str | None:
        return None
