"""From each query's quality to curves, with intervals from one bootstrap over the queries."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ibplane.analysis.held_out._bootstrap import Bootstrap, interval
from ibplane.analysis.results._recommend import packed_bytes
from ibplane.analysis.running._traces import Point, listed
from ibplane.analysis.search._collection import Collection
from ibplane.analysis.search._quality import Judge
from ibplane.analysis.search._result import ExactSearch, Lead, SearchCurve


class SearchScorer:
    def __init__(self, collection: Collection, judge: Judge, rng: np.random.Generator) -> None:
        self.collection, self.bootstrap = collection, Bootstrap(collection.query_groups, rng)
        self.exact_ndcg, self.deciding = judge.exact_quality.get("ndcg"), judge.deciding

    def whole(self) -> ExactSearch:
        stored_bits = 32 * self.collection.dimensions
        if self.exact_ndcg is None:
            return ExactSearch(stored_bits=stored_bits)
        low, high = interval(self.bootstrap.means(self.exact_ndcg)).clip(0, 1).tolist()
        ndcg = float(self.exact_ndcg.mean())
        return ExactSearch(stored_bits=stored_bits, ndcg=ndcg, ndcg_low=low, ndcg_high=high)

    def curve(self, points: Sequence[Point], **fields: Any) -> SearchCurve:
        recalls = np.array(listed(points, "recall"))
        low, high = interval(self.bootstrap.means(recalls.T)).clip(0, 1)
        if self.exact_ndcg is not None:
            ndcgs = np.array(listed(points, "ndcg"))
            coded, exact = self.bootstrap.means(ndcgs.T), self.bootstrap.means(self.exact_ndcg)[:, None]
            shares = np.divide(coded, exact, out=np.ones_like(coded), where=exact > 0)
            fields["ndcg_low"], fields["ndcg_high"] = self.exact_ndcg.mean() * interval(shares).clip(min=0)
            fields["ndcg"] = ndcgs.mean(axis=1)
        for name in "stored_bits", "encoder_bytes", "setting", "rescored_setting":
            fields[name] = listed(points, name)
        return SearchCurve(
            sizes=listed(points, "size"),
            size_unit=points[0]["size_unit"],
            recall=recalls.mean(axis=1),
            recall_low=low,
            recall_high=high,
            rescore_needed=[point["rescore_needed"] for point in points],
            **fields,
        )

    def lead(self, name: str, point: Point, points: Mapping[str, Sequence[Point]]) -> Lead | None:
        """Over the best code of another scheme that takes as many bytes."""
        rivals = [
            (other, one)
            for other, own in points.items()
            for one in own
            if other != name and packed_bytes(one["stored_bits"]) == packed_bytes(point["stored_bits"])
        ]
        if not rivals:
            return None
        other, rival = max(rivals, key=lambda pair: pair[1][self.deciding].mean())
        differences = point[self.deciding] - rival[self.deciding]
        low, high = interval(self.bootstrap.means(differences)).tolist()
        return Lead(
            scheme=other,
            stored_bits=rival["stored_bits"],
            difference=float(differences.mean()),
            low=low,
            high=high,
        )
