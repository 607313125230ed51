"""The tasks of a search: exact search, and each searcher's rankings judged against it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ibplane._options import Options
from ibplane.analysis.running._failures import blaming
from ibplane.analysis.running._traces import Point
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._quality import Candidates, Judge
from ibplane.analysis.search._scanning import IdealSearcher, search_all
from ibplane.analysis.search._searcher import Ranking, Searcher

_MOST_RESCORED = 1000  # also the most candidates that pgvector's graph gives
_CANDIDATE_CELLS = 4_000_000  # with very many queries, each keeps fewer candidates so that they fit in memory


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchStudy:
    collection: Collection
    settings: Options  # whose `keep` is the share of exact search's quality that is enough
    rescore: int | None
    growth: float  # how many times larger the collection is that the figures are for
    reach: int  # how many documents are ranked for each candidate to rescore

    @property
    def key(self) -> object:
        """All that a task's outcome depends on, besides the task's own key."""
        data = self.collection.digest, self.collection.metric.name
        return data, self.settings, self.rescore, self.growth, self.reach

    @property
    def most_rescored(self) -> int:
        affordable = max(_CANDIDATE_CELLS // (self.reach * len(self.collection.queries)), 10 * TOP)
        return min(max(min(affordable, _MOST_RESCORED), self.rescore or TOP), len(self.collection))

    def depth(self, rescore: int | None) -> int:
        """How many documents a query needs, with one for leaving itself out and more for uneven tenths."""
        spare = 1 if self.growth == 1 else 10 * TOP
        return min(self.reach * (rescore or TOP) + spare, len(self.collection))


def search_exactly(study: SearchStudy) -> Any:
    """The scores and the numbers of each query's best documents by the original vectors."""
    collection, metric = study.collection, study.collection.metric
    depth = study.depth(study.most_rescored)
    return search_all(collection, metric.queries(collection.queries), metric.documents, depth)


def measure(searcher: Searcher, judge: Judge, study: SearchStudy) -> list[Point]:
    """Each point has the fields of its `Ranking`, and each query's "recall" and "ndcg"."""
    solves, points = not isinstance(searcher, IdealSearcher), []

    def rankings() -> Iterator[Ranking]:
        with blaming(built_in=searcher.built_in):
            yield from searcher.rankings(
                study.collection, study.depth(study.most_rescored if solves else study.rescore)
            )

    for ranking in rankings():
        point = vars(ranking).copy()
        candidates, setting = Candidates(judge, point.pop("documents")), point.pop("setting")
        point |= {name: candidates.quality(name, study.rescore) for name in judge.measures}
        needed = candidates.fewest_to_rescore(study.settings.keep, study.most_rescored) if solves else None
        if setting:
            point.update(
                setting=setting(study.rescore), rescored_setting=setting(needed or study.most_rescored)
            )
        points.append(point | {"rescore_needed": needed, "built_in": searcher.built_in})
    return points
