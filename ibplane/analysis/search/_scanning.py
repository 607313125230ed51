"""Searchers that score every document: by its original vector, by a scheme's code, or by an ideal code."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ibplane._options import Options
from ibplane._samples import Vectors
from ibplane._types import Longs, Singles
from ibplane.analysis.running._study import checked_sizes
from ibplane.analysis.search._collection import Collection
from ibplane.analysis.search._searcher import Ranking
from ibplane.schemes import IdealCode, Nearest

Scoring = tuple[Singles, Callable[[Any], Singles]]  # the queries, and what makes rows of decoded vectors


def search_all(
    collection: Collection, queries: Singles, rows_of: Callable[[Any], Singles], depth: int
) -> tuple[Singles, Longs]:
    """The best scores and documents, where a score is the dot product of a query with `rows_of` a vector."""
    nearest = Nearest(len(queries), depth)
    for block in collection.blocks(np.arange(len(collection))):
        nearest.add(queries, rows_of(collection.originals(block)))
    return nearest.ranking()


class SchemeSearcher:
    """Encodes each document by a fit on the other folds, decodes it, and scores it for the whole query."""

    built_in = True

    def __init__(self, scheme: Any) -> None:
        self.scheme, self.name = scheme, scheme.name
        self.sizes = scheme.sizes if self.built_in else ()

    def fit(self, scheme: Any, fitting: Vectors, collection: Collection) -> dict[int, Scoring]:
        """The decoded coordinates are scored as they are, which spares turning them back."""
        scheme.fit(fitting, np.zeros(len(fitting), np.int64))
        products = {size: collection.products(scheme.plans[size][0]) for size in checked_sizes(scheme.sizes)}
        return {size: (one.queries, one.documents) for size, one in products.items()}

    def encode(self, scheme: Any, block: Vectors, size: int) -> Any:
        return scheme.encode(block, size)

    def rankings(self, collection: Collection, depth: int) -> Iterator[Ranking]:
        scheme = copy.deepcopy(self.scheme)
        searches: dict[int, Nearest] = defaultdict(lambda: Nearest(len(collection.queries), depth))
        stored_bits: dict[int, float] = defaultdict(int)
        for fitting, coded in collection.folds:
            scorings = self.fit(scheme, fitting, collection)
            for block in map(collection.take, collection.blocks(coded)):
                for size, (queries, rows_of) in scorings.items():
                    code = self.encode(scheme, block, size)
                    searches[size].add(queries, rows_of(code.vectors))
                    stored_bits[size] = max(stored_bits[size], code.stored_bits)
        shared = [size for size in scorings if searches[size].added == len(collection)]
        if not shared:
            raise ValueError("its fits have no size in common; give it fixed sizes")
        for size in shared:
            yield Ranking(
                documents=searches.pop(size).ranking()[1],
                stored_bits=stored_bits[size],
                size=size,
                size_unit=str(getattr(scheme, "size_unit", "size")),
                encoder_bytes=int(scheme.encoder_bytes(size)) if hasattr(scheme, "encoder_bytes") else None,
                warnings=[*map(str, getattr(scheme, "warnings", ()))],
            )


class IdealSearcher:
    """The Gaussian limit: as `SchemeSearcher`, with an ideal code simulated at each number of bits."""

    name, built_in = "limit", True

    def __init__(self, stored_bits: Sequence[Any], settings: Options) -> None:
        self.sizes, self.rng = stored_bits, settings.generator("limit")

    def rankings(self, collection: Collection, depth: int) -> Iterator[Ranking]:
        searches = [Nearest(len(collection.queries), depth) for _ in self.sizes]
        for fitting, coded in collection.folds:
            ideal = IdealCode(fitting, self.sizes)
            products = [*map(collection.products, ideal.projections)]
            for block in map(collection.take, collection.blocks(coded)):
                for search, own, decoded in zip(
                    searches, products, ideal.simulate(block, self.rng), strict=True
                ):
                    search.add(own.queries, own.documents(decoded))
        for bits, search in zip(self.sizes, searches, strict=True):
            yield Ranking(
                documents=search.ranking()[1], stored_bits=bits, size=int(np.ceil(bits)), size_unit="bits"
            )
