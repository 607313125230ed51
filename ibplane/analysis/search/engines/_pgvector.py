"""pgvector's types, which are simple enough to compute exactly. Each compresses the query too."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ibplane._types import Singles
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._metric import Metric, doubles
from ibplane.analysis.search._scanning import search_all
from ibplane.analysis.search._searcher import GRAPH_CANDIDATES, Ranking

_OPERATORS = {"cosine": ("<=>", "cosine"), "dot": ("<#>", "ip"), "euclidean": ("<->", "l2")}
_LARGEST_HALF = 65504
_WIDEST_INDEXED_HALFVEC = 4000
_MOST_GRAPH_CANDIDATES = 1000  # the limit of hnsw.ef_search


def codes(collection: Collection) -> list[str]:
    return ["pgvector:bit", "pgvector:subvector", "pgvector:halfvec"]


def _signs(values: Any) -> Singles:
    """The dot product of two such rows falls as their Hamming distance grows."""
    return np.where(doubles(values) > 0, np.float32(1), np.float32(-1))


def _halves(values: Any, count: int) -> Any:
    first = doubles(values[:, :count])
    if np.abs(first).max() > _LARGEST_HALF:
        raise ValueError(f"halfvec holds no number beyond {_LARGEST_HALF:,}; scale the vectors down")
    return first.astype(np.float16)


class PgvectorSearcher:
    built_in = True

    def __init__(self, name: str, collection: Collection, sizes: Sequence[int] | None) -> None:
        if name not in codes(collection):
            raise ValueError(f"there is no code {name!r:.60}; choose from {', '.join(codes(collection))}")
        self.name, self.metric, self.width = name, collection.metric.name, collection.dimensions
        self.sizes: Sequence[int] = (1,)
        if name == "pgvector:subvector":
            counts = sizes or [max(self.width * eighths // 8, 1) for eighths in (1, 2, 4, 6)]
            self.sizes = sorted({min(count, self.width) for count in counts})

    def rankings(self, collection: Collection, depth: int) -> Iterator[Ranking]:
        if self.name == "pgvector:bit":
            setting = partial(
                self._sql, f"binary_quantize({{}})::bit({self.width})", "<~>", "bit_hamming_ops"
            )
            _, found = search_all(collection, _signs(collection.queries), _signs, depth)
            yield Ranking(documents=found, stored_bits=self.width, setting=setting)
        elif self.name == "pgvector:halfvec":
            yield self._halfvec(collection, depth, self.width, "{}")
        else:
            for size in self.sizes:
                expression = f"subvector({{}}, 1, {size})"
                yield self._halfvec(collection, depth, size, expression, size=size, size_unit="coordinates")

    def _halfvec(
        self, collection: Collection, depth: int, count: int, expression: str, **size: Any
    ) -> Ranking:
        metric = Metric.fitted(self.metric, _halves(collection.sample, count), unit_vectors=False)
        queries = metric.queries(_halves(collection.queries, count))
        _, found = search_all(collection, queries, lambda rows: metric.documents(_halves(rows, count)), depth)
        operator, distance = _OPERATORS[self.metric]
        operators = f"halfvec_{distance}_ops" if count <= _WIDEST_INDEXED_HALFVEC else None
        setting = partial(self._sql, f"{expression}::halfvec({count})", operator, operators)
        return Ranking(documents=found, stored_bits=16 * count, setting=setting, **size)

    def _sql(self, expression: str, operator: str, operators: str | None, rescore: int | None) -> str:
        """For a table `items` with the columns `id` and `embedding`, and a query $1."""
        code, lines = expression.format("embedding"), []
        if operators:
            candidates = min(max(GRAPH_CANDIDATES, 2 * (rescore or TOP)), _MOST_GRAPH_CANDIDATES)
            lines += [f"CREATE INDEX ON items USING hnsw (({code}) {operators});"]
            lines += [f"SET hnsw.ef_search = {candidates};"]
            if rescore and rescore > candidates:
                lines[-1] += " SET hnsw.iterative_scan = relaxed_order;"
        order = f"ORDER BY {code}\n  {operator} {expression.format('$1::vector')}"
        if rescore:
            exact, _ = _OPERATORS[self.metric]
            lines += [
                f"WITH best AS (SELECT id, embedding FROM items {order} LIMIT {rescore})",
                f"SELECT id FROM best ORDER BY embedding {exact} $1::vector LIMIT {TOP};",
            ]
        else:
            lines.append(f"SELECT id FROM items {order} LIMIT {TOP};")
        return "\n".join(lines)
