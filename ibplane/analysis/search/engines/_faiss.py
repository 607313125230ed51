"""Any index of faiss, trained on the documents and searched by faiss itself."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ibplane._types import Longs, Singles
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._metric import doubles
from ibplane.analysis.search._searcher import GRAPH_CANDIDATES, Ranking
from ibplane.schemes import faiss_index, unit_rows


def codes(collection: Collection) -> list[str]:
    """A ladder of sizes, with the kinds of code that did best at each on sentence embeddings."""
    width = collection.dimensions
    factories = [f"PQ{width // run}np" for run in (16, 8) if width % run == 0]
    factories += ["RR,RaBitQ", "RR,RaBitQ2", *(f"RR,EDEN{bits}" for bits in (2, 3, 4, 5))]
    factories += ["SQ4", "SQ6", "SQ8", "SQfp16"]
    offered = []
    with faiss_index.using_faiss("faiss") as faiss:
        for factory in factories:
            with contextlib.suppress(RuntimeError):  # an older faiss lacks some
                faiss.index_factory(width, factory)
                offered.append(faiss_index.PREFIX + factory)
    return offered


def _merged(first: Longs, deeper: Longs) -> Longs:
    """Each row of `first`, followed by the documents of `deeper` that it lacks."""
    repeated = (deeper[:, :, None] == first[:, None]).any(axis=2)
    others = np.take_along_axis(deeper, np.argsort(repeated, axis=1, kind="stable"), axis=1)
    return np.hstack([first, others[:, : -first.shape[1]]])


class FaissSearcher:
    sizes: Sequence[int] = (1,)
    built_in = True

    def __init__(self, name: str, collection: Collection, sizes: Sequence[int] | None) -> None:
        self.name, self.width, self.cosine = name, collection.dimensions, collection.metric.name == "cosine"
        self.metric = "METRIC_L2" if collection.metric.name == "euclidean" else "METRIC_INNER_PRODUCT"
        if collection.metric.to_unit_length:  # the metrics then agree, and some indexes have only distances
            try:
                self._untrained()
            except ValueError:
                self.metric = "METRIC_L2"
        self._untrained()

    def _untrained(self) -> tuple[Any, int]:
        with faiss_index.using_faiss(self.name) as faiss:
            index, fewest = faiss_index.untrained(faiss, self.name, self.width, getattr(faiss, self.metric))
            if index.metric_type != getattr(faiss, self.metric):
                raise ValueError(f"{self.name} cannot search by the inner product; choose another index")
        return index, fewest

    def _rows(self, values: Any) -> Singles:
        return (unit_rows(doubles(values)) if self.cosine else doubles(values)).astype(np.float32)

    def rankings(self, collection: Collection, depth: int) -> Iterator[Ranking]:
        (index, fewest), every = self._untrained(), np.arange(len(collection))
        with faiss_index.using_faiss(self.name) as faiss:
            sample = collection.originals(every[: faiss_index.enough_rows(fewest)])
            faiss_index.train(self.name, index, fewest, self._rows(sample))
            for block in collection.blocks(every):
                index.add(self._rows(collection.originals(block)))
            # Some indexes refine as many candidates as are asked for, so ten are asked for separately.
            queries, unrefined = self._rows(collection.queries), getattr(index, "base_index", index)
            found = _merged(index.search(queries, TOP)[1], unrefined.search(queries, depth)[1])
            parts = [part for _, part in faiss_index.parts_of(faiss, index)]
            # faiss leaves the second code of an IVFPQR index out of its size.
            n_bytes = index.sa_code_size() + sum(
                one.refine_pq.code_size for one in parts if hasattr(one, "refine_pq")
            )
            lists = next((part.nlist for part in parts if isinstance(part, faiss.IndexIVF)), None)
        yield Ranking(
            documents=found, stored_bits=8 * n_bytes, setting=lambda count: self._setting(lists, count)
        )

    def _setting(self, lists: int | None, rescore: int | None) -> str:
        factory, parameters = self.name.removeprefix(faiss_index.PREFIX), []
        if lists:
            parameters.append(f"nprobe={lists}")
        elif "HNSW" in factory:
            parameters.append(f"efSearch={GRAPH_CANDIDATES}")
        if rescore:
            factory += ",RFlat"
        lines = [f'index = faiss.index_factory({self.width}, "{factory}", faiss.{self.metric})']
        if parameters:
            lines.append(f'faiss.ParameterSpace().set_index_parameters(index, "{",".join(parameters)}")')
        if rescore:  # ParameterSpace would round this factor down to a whole number.
            lines.append(f"index.k_factor = {rescore / TOP:g}")
        if self.cosine:
            lines.append("faiss.normalize_L2(vectors); faiss.normalize_L2(queries)")
        return "\n".join(lines)
