"""From each query's results to curves, with intervals from one bootstrap over the queries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._types import Floats, Longs
from ibplane.analysis.held_out._bootstrap import Bootstrap, interval
from ibplane.analysis.search._collection import Collection
from ibplane.analysis.search._measuring import SearchTrace
from ibplane.analysis.search._quality import Gains, recall
from ibplane.analysis.search._result import ExactSearch, Lead, SearchCurve


@dataclass(frozen=True, eq=False)
class _Point:
    """One code, with its quality: on all queries, and in each replicate of the bootstrap."""

    scheme: str
    stored_bits: float
    quality: float
    replicates: Floats


def _lead(point: _Point, points: list[_Point]) -> Lead | None:
    rivals = [one for one in points if one.scheme != point.scheme and one.stored_bits <= point.stored_bits]
    if not rivals:
        return None
    rival = max(rivals, key=lambda one: one.quality)
    low, high = interval(point.replicates - rival.replicates).tolist()
    difference = point.quality - rival.quality
    return Lead(scheme=rival.scheme, stored_bits=rival.stored_bits, difference=difference, low=low, high=high)


def _plain(stored_bits: Any) -> list[Any]:
    """Python numbers for the result file, as integers where they are whole."""
    return [int(bits) if bits.is_integer() else bits for bits in map(float, stored_bits)]


class Scorer:
    def __init__(
        self, collection: Collection, gains: Gains | None, exact: Longs, rng: np.random.Generator
    ) -> None:
        self.collection, self.gains, self.nearest = collection, gains, collection.exact_scores(exact)
        self.bootstrap = Bootstrap(collection.query_groups, rng)
        self.exact_ndcg = None if gains is None else gains.ndcg(exact)

    def whole(self) -> ExactSearch:
        stored_bits = 32 * self.collection.values.shape[1]
        if self.exact_ndcg is None:
            return ExactSearch(stored_bits=stored_bits)
        low, high = interval(self.bootstrap.means(self.exact_ndcg)).tolist()
        ndcg = float(self.exact_ndcg.mean())
        return ExactSearch(stored_bits=stored_bits, ndcg=ndcg, ndcg_low=low, ndcg_high=high)

    def _measures(self, results: Longs) -> tuple[dict[str, Any], Floats]:
        """A curve's measured fields, and the quality of each query (a row) at each size."""
        recalls = np.array([recall(self.collection.exact_scores(one), self.nearest) for one in results])
        low, high = interval(self.bootstrap.means(recalls.T)).clip(0, 1)
        fields = {"recall": recalls.mean(axis=1), "recall_low": low, "recall_high": high}
        if self.gains is None or self.exact_ndcg is None:
            return fields, recalls.T
        ndcgs = np.array([self.gains.ndcg(one) for one in results])
        coded, exact = self.bootstrap.means(ndcgs.T), self.bootstrap.means(self.exact_ndcg)[:, None]
        shares = np.divide(coded, exact, out=np.ones_like(coded), where=exact > 0)
        low, high = self.exact_ndcg.mean() * interval(shares)
        fields |= {"ndcg": ndcgs.mean(axis=1), "ndcg_low": low, "ndcg_high": high}
        return fields, (ndcgs if self.exact_ndcg.any() else recalls).T

    def limit(self, stored_bits: Floats, results: Longs) -> SearchCurve:
        sizes, fields = np.ceil(stored_bits).astype(int).tolist(), self._measures(results)[0]
        return SearchCurve(sizes=sizes, size_unit="bits", stored_bits=_plain(stored_bits), **fields)

    def curves(self, traces: Mapping[str, SearchTrace]) -> dict[str, SearchCurve]:
        fields, points = {}, []
        for name, trace in traces.items():
            fields[name], qualities = self._measures(trace.results)
            columns = (
                _plain(trace.stored_bits),
                qualities.mean(axis=0).tolist(),
                self.bootstrap.means(qualities).T,
            )
            points += [_Point(name, *point) for point in zip(*columns, strict=True)]
        return {
            name: SearchCurve(
                sizes=trace.sizes.tolist(),
                size_unit=trace.size_unit,
                stored_bits=_plain(trace.stored_bits),
                leads=[_lead(point, points) for point in points if point.scheme == name],
                rescore_needed=[None] * len(trace.sizes),
                encoder_bytes=None if trace.encoder_bytes is None else trace.encoder_bytes.tolist(),
                **fields[name],
            )
            for name, trace in traces.items()
        }
