"""The steps of a search: by the original vectors, by each scheme's codes, and by an ideal code."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._samples import Target
from ibplane._types import Longs
from ibplane.analysis.running._scheme_steps import Fit, Trace, described
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._nearest import Nearest
from ibplane.schemes import IdealCode, Scheme, VectorScheme


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchStudy:
    collection: Collection
    schemes: list[Scheme]
    rescore: int | None
    seed: int

    def key(self, stage: str, subject: object = None) -> str:
        """A step's checkpoint key: everything that its outcome depends on. `subject` may name a scheme."""
        sizes = [scheme.sizes for scheme in self.schemes if scheme.name == subject]
        data = self.collection.digest, self.collection.metric.name
        return repr(("search", data, self.rescore, self.seed, stage, subject, sizes))

    def new_search(self) -> Nearest:
        return Nearest(self.collection.queries, min(self.rescore or TOP, len(self.collection)))

    def results(self, searches: Iterable[Nearest]) -> Longs:
        """Each search's first ten for each query, after any re-ranking by the exact scores."""
        found = []
        for search in searches:
            ranking = search.ranking()
            if self.rescore:
                order = np.lexsort((ranking, -self.collection.exact_scores(ranking)))
                ranking = np.take_along_axis(ranking, order[:, :TOP], axis=1)
            found.append(ranking)
        return np.array(found)


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchTrace(Trace):
    results: Longs  # of shape (sizes, queries, 10)


@dataclass(frozen=True, eq=False)
class Found:
    results: Longs  # of shape (searches, queries, 10)


def search_exactly(study: SearchStudy, _: object) -> Found:
    collection, search = study.collection, study.new_search()
    for block in collection.blocks(np.arange(len(collection))):
        search.add(collection.exact(block))
    return Found(study.results([search]))


def search_codes(study: Any, scheme: Scheme, _: object) -> SearchTrace:
    """Search all the documents by their codes. Each is encoded by a fit on the other folds."""
    collection: Collection = study.collection
    searches: dict[int, Nearest] = defaultdict(study.new_search)
    traces: list[Trace] = []
    for fitting, coded in collection.folds():
        fit = Fit(
            scheme,
            collection.take(fitting),
            Target(np.zeros(1), np.zeros(len(fitting), np.int64)),
            describe=not traces,
        )
        for block in map(collection.take, collection.blocks(coded)):
            for size in fit.sizes:
                codes = fit.encode(block, size)
                decoded = codes.vectors
                if isinstance(scheme, VectorScheme):
                    decoded = scheme.reconstruct(codes.values.astype(np.uint8), size, block.dimensions)
                searches[size].add(collection.metric.documents(decoded))
        traces.append(Trace(**fit.facts()))
    shared = described(scheme, traces)
    return SearchTrace(
        sizes=np.array(shared["sizes"]),
        size_unit=shared["size_unit"],
        random=shared["random"],
        undecoded=False,
        stored_bits=np.array(shared["stored_bits"]),
        encoder_bytes=shared["encoder_bytes"] and np.array(shared["encoder_bytes"]),
        warnings=traces[0].warnings,
        results=study.results(searches[size] for size in shared["sizes"]),
    )


def search_ideally(stored_bits: Sequence[float], study: SearchStudy, _: object) -> Found:
    """As `search_codes`, for the Gaussian limit: an ideal code is simulated at each number of bits."""
    collection, searches = study.collection, [study.new_search() for _ in stored_bits]
    rng = np.random.default_rng([study.seed, *b"limit"])
    for fitting, coded in collection.folds():
        ideal = IdealCode(collection.take(fitting))
        for block in map(collection.take, collection.blocks(coded)):
            for search, decoded in zip(searches, ideal.simulate(block, stored_bits, rng), strict=True):
                search.add(collection.metric.documents(decoded))
    return Found(study.results(searches))
