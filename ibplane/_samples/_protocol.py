"""What the analysis needs of X, whatever X is."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from ibplane._types import Longs

T = TypeVar("T")

Kind = str  # the name of a kind of sample, such as "texts"


class Samples(Protocol):
    """Some rows of X. Each kind is a subclass, so other packages need not know the kinds.

    Unless a kind says otherwise, it has one form, and no near copies, faults or shifts.
    """

    kind: ClassVar[Kind]
    noun: ClassVar[str]  # for one sample, in a sentence
    variable: ClassVar[str]  # for all of them, in a line of Python that a report prints
    numeric: ClassVar[bool] = False  # it has a view as vectors, whose codes may need non-linear decoders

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
        return self

    def views(self) -> Mapping[Kind, "Samples"]:
        """The same rows in each form that they have: embedded texts are vectors too."""
        return {self.kind: self}

    def plain(self) -> Any:
        """What a user's own scheme is given."""
        return self

    def keys(self) -> Sequence[Hashable]:
        """Equal exactly where the samples are."""

    def near_copies(self) -> Longs:
        """Equal for rows that are equal, or that are one sample with small changes. No label is read."""
        return numbered(self.keys())

    def warnings(self) -> Iterator[str]:
        """Warnings of what in the samples may be a mistake, or may mislead the schemes."""
        return iter(())

    def shift(self, later: Self) -> str | None:
        """A clause that says how the later rows differ from these, if they clearly do."""
        return None

    def content(self) -> Iterator[bytes]:
        """What a checksum of the samples covers."""

    def previews(self, rows: Longs) -> list[str]:
        """Enough of each of these rows for a reader to recognise it."""
        return [""] * len(rows)

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of `compute`, which runs only the first time that these samples get this key."""
        if key not in self._done:
            self._done[key] = compute()
        return self._done[key]

    @cached_property
    def _done(self) -> dict[Hashable, Any]:
        return {}


def numbered(values: Iterable[Hashable]) -> Longs:
    """Equal for equal values, from 0 in order of first appearance."""
    index: dict[Hashable, int] = {}
    return np.array([index.setdefault(value, len(index)) for value in values], np.int64)
