"""Qdrant's quantisation, searched by its own embedded engine."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ibplane._types import Longs
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._metric import doubles
from ibplane.analysis.search._searcher import GRAPH_CANDIDATES, Ranking

_DISTANCES = {"cosine": "Cosine", "dot": "Dot", "euclidean": "Euclid"}
# Qdrant builds its graph from the codes, so coarse codes make a poor one. With 3 times the candidates to
# rescore, a product code of 24 bytes lost 0.010 of recall on sst2's embeddings, and with 10 times 0.002.
_GRAPH_FACTOR = 10
_ENCODINGS = {32: "one_bit", 24: "one_and_half_bits", 16: "two_bits"}
_TURBO_BITS = {32: "bits1", 24: "bits1_5", 16: "bits2", 8: "bits4"}
# Each code's `quantization_config`, by how many times smaller Qdrant's manual says that it makes a vector.
_CODES: dict[str, dict[int, Any]] = {
    "qdrant:binary": {1: {"binary": {}}},
    "qdrant:binary-query8": {
        times: {"binary": {"encoding": name, "query_encoding": "scalar8bits"}}
        for times, name in _ENCODINGS.items()
    },
    "qdrant:product": {times: {"product": {"compression": f"x{times}"}} for times in (64, 32, 16)},
    "qdrant:turbo": {times: {"turbo": {"bits": name}} for times, name in _TURBO_BITS.items()},
    "qdrant:int8": {1: {"scalar": {"type": "int8"}}},
    "qdrant:float16": {1: None},
}


def codes(collection: Collection) -> list[str]:
    return [*_CODES]


def _quantisation(edge: Any, config: dict[str, dict[str, str]]) -> Any:
    """The embedded engine takes objects, where the server takes JSON."""
    kinds = {
        "binary": edge.BinaryQuantizationConfig,
        "product": edge.ProductQuantizationConfig,
        "turbo": edge.TurboQuantQuantizationConfig,
        "scalar": edge.ScalarQuantizationConfig,
    }
    choices = {
        "encoding": edge.BinaryQuantizationEncoding,
        "query_encoding": edge.BinaryQuantizationQueryEncoding,
        "compression": edge.CompressionRatio,
        "bits": edge.TurboQuantBitSize,
        "type": edge.ScalarType,
    }

    def chosen(option: str, value: str) -> Any:
        names = {name.lower().replace("_", ""): name for name in dir(choices[option])}
        return getattr(choices[option], names[value.replace("_", "")])

    ((kind, options),) = config.items()
    return kinds[kind](**{option: chosen(option, value) for option, value in options.items()})


class QdrantSearcher:
    built_in = True

    def __init__(self, name: str, collection: Collection, sizes: Sequence[int] | None) -> None:
        if name not in _CODES:
            raise ValueError(f"there is no code {name!r:.60}; choose from {', '.join(_CODES)}")
        if find_spec("qdrant_edge") is None:
            raise ValueError(f"{name} needs the extra 'qdrant'; install it by: pip install qdrant-edge-py")
        self.name, self.sizes = name, [*_CODES[name]]
        self.vectors: dict[str, Any] = {
            "size": collection.dimensions,
            "distance": _DISTANCES[collection.metric.name],
        }

    def rankings(self, collection: Collection, depth: int) -> Iterator[Ranking]:
        for size, config in _CODES[self.name].items():
            with TemporaryDirectory() as folder:
                found = self._search(folder, config, collection, depth)
                code_bytes = sum(path.stat().st_size for path in Path(folder).rglob("quantized.data"))
            if config and not code_bytes:
                raise ValueError("Qdrant does not quantise so few documents; give more")
            yield Ranking(
                documents=found,
                stored_bits=8 * code_bytes // len(collection) if config else 16 * collection.dimensions,
                size=size,
                size_unit="code" if len(self.sizes) == 1 else "times smaller",
                setting=partial(self._setting, config),
            )

    def _search(self, folder: str, config: Any, collection: Collection, depth: int) -> Longs:
        import qdrant_edge as edge

        distance = getattr(edge.Distance, self.vectors["distance"])
        datatype = None if config else edge.VectorStorageDatatype.Float16
        settings = edge.EdgeConfig(
            vectors=edge.EdgeVectorParams(collection.dimensions, distance, datatype=datatype),
            quantization_config=config and _quantisation(edge, config),
            # m=0 builds no graph. A search with exact=True would skip the codes as well as the graph.
            hnsw_config=edge.HnswIndexConfig(
                m=0, ef_construct=4, full_scan_threshold=10, max_indexing_threads=1
            ),
            optimizers=edge.EdgeOptimizersConfig(indexing_threshold=1, default_segment_number=1),
            max_search_threads=1,
            wal_enabled=False,
        )
        by_codes = edge.SearchParams(quantization=edge.QuantizationSearchParams(rescore=False))
        found = np.full((len(collection.queries), depth), -1)
        with closing(edge.EdgeShard.create(folder, settings)) as shard:
            for block in collection.blocks(np.arange(len(collection))):
                points = map(edge.Point, block.tolist(), doubles(collection.originals(block)).tolist())
                shard.update(edge.UpdateOperation.upsert_points([*points]))
            shard.optimize()  # only now are the codes fitted and used
            for own, query in zip(found, collection.queries, strict=True):
                hits = shard.query(
                    edge.QueryRequest(depth, query=edge.Query.Nearest(query.tolist()), params=by_codes)
                )
                own[: len(hits)] = [hit.id for hit in hits]
        return found

    def _setting(self, config: Any, rescore: int | None) -> str:
        """The requests that create a collection and search it."""
        params: dict[str, Any] = {"hnsw_ef": max(GRAPH_CANDIDATES, _GRAPH_FACTOR * (rescore or TOP))}
        if config:
            params["quantization"] = (
                {"rescore": True, "oversampling": rescore / TOP} if rescore else {"rescore": False}
            )
            body = f'{json.dumps(self.vectors)},\n  "quantization_config": {json.dumps(config)}'
        else:
            body = json.dumps(self.vectors | {"datatype": "float16"})
        return (
            f'PUT /collections/items {{"vectors": {body}}}\n'
            f'POST /collections/items/points/query {{"query": QUERY, "limit": {TOP},\n'
            f'  "params": {json.dumps(params)}}}'
        )
