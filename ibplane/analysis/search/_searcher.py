"""The seam between what is measured and how: a searcher is given documents, and ranks them for queries."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ibplane._types import Longs
from ibplane.analysis.search._collection import Collection

# The fewest candidates that a printed setting has an engine's graph index look at. With this many, the graphs
# of pgvector and Qdrant lose about 0.002 of recall on sst2's embeddings.
GRAPH_CANDIDATES = 400


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    """What a searcher finds with its code of one size."""

    documents: Longs  # a row for each query, the best first; -1 where too few were found
    stored_bits: float
    size: int = 1
    size_unit: str = "code"
    encoder_bytes: int | None = None
    setting: Callable[[int | None], str] | None = None  # what to paste, by the candidates to rescore
    warnings: Sequence[str] = ()


class Searcher(Protocol):
    name: str
    sizes: Sequence[int]
    built_in: bool  # false for a user's scheme, which may raise anything, or change between two runs

    def rankings(self, collection: Collection, depth: int) -> Iterator[Ranking]:
        """Each query's first `depth` documents, at each size. A ValueError refuses the data."""
