"""The checked inputs of one analysis."""

import hashlib
import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane.datasets import Corpus
from ibplane.schemes import Scheme

PROTOCOLS = {"paper": ("paper",), "held-out": ("held-out",), "both": ("paper", "held-out")}
MIN_ROWS = 10
MAX_SIZE = 65_536


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that the numbers depend on, besides the data and the schemes."""

    protocol: str
    seed: int
    sizes: Sequence[int] | None
    budget: float
    folds: int
    bandwidth: float | None

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise ValueError(f"the protocol must be paper, held-out or both, not {self.protocol!r}")
        if not 0 < self.budget < math.inf:
            raise ValueError(f"the budget must be a positive number of bits, not {self.budget}")
        if not isinstance(self.folds, numbers.Integral) or self.folds < 2:
            raise ValueError(f"folds must be a whole number, at least 2, not {self.folds}")
        if self.bandwidth is not None and not 0 < self.bandwidth < math.inf:
            raise ValueError(f"the bandwidth must be a positive number, not {self.bandwidth}")
        if self.seed < 0:
            raise ValueError(f"the seed must not be negative, but is {self.seed}")

    def generator(self, purpose: str) -> np.random.Generator:
        """A random stream for one purpose, so that no step's draws depend on which other steps run."""
        return np.random.default_rng([self.seed, *purpose.encode()])


def checked_sizes(sizes: Sequence[int]) -> list[int]:
    if not isinstance(sizes, Iterable):
        raise ValueError(f"sizes must be a list such as [2, 8, 32], not {sizes!r}")
    given = list(sizes)
    if not given or not all(isinstance(size, numbers.Integral) and size >= 1 for size in given):
        raise ValueError(f"sizes must be one or more positive whole numbers, not {given!r:.60}")
    return sorted({int(size) for size in given})


@dataclass(frozen=True, eq=False)
class Study:
    """One corpus, with what is to be measured on it."""

    corpus: Corpus
    schemes: list[Scheme]
    settings: Settings
    reference: NDArray[np.float64] | None = None  # the user's p(y|x), a column for each of `classes`

    def __post_init__(self) -> None:
        if len(self.corpus.texts) < MIN_ROWS:
            raise ValueError(f"too few rows: {len(self.corpus.texts)}; an analysis needs at least {MIN_ROWS}")
        if len(self.classes) < 2:
            raise ValueError(
                f"every row has the label {self.classes[0]!r}; one class carries no information, "
                "so check the label column"
            )
        if not any(text.strip() for text in self.corpus.texts):
            raise ValueError("every text is empty; check the text column")

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.corpus.labels))

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        index = {name: label for label, name in enumerate(self.classes)}
        return np.array([index[name] for name in self.corpus.labels], np.int64)

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        """Equal for equal texts, and numbered in order of first appearance."""
        index: dict[str, int] = {}
        return np.array([index.setdefault(text, len(index)) for text in self.corpus.texts], np.int64)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the texts, labels and split."""
        digest = hashlib.sha256()
        for column in (self.corpus.texts, self.corpus.labels, self.corpus.split or ()):
            for value in column:
                digest.update(value.encode(errors="surrogatepass") + b"\xff")  # never a byte of UTF-8
        return digest.hexdigest()

    def texts_at(self, rows: Any) -> list[str]:
        return [self.corpus.texts[row] for row in rows.tolist()]
