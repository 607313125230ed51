"""The steps of a search: exact search, and each searcher's rankings judged against it."""

import json
import os
import traceback
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ibplane._types import Floats, Longs, Singles
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._quality import Candidates, Judge
from ibplane.analysis.search._scanning import IdealSearcher, search_all
from ibplane.analysis.search._scoring import Point
from ibplane.analysis.search._searcher import Searcher

_MOST_RESCORED = 1000  # also the most candidates that pgvector's graph gives
_CANDIDATE_CELLS = 4_000_000  # with very many queries, each keeps fewer candidates so that they fit in memory


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchStudy:
    collection: Collection
    searchers: Sequence[Searcher]
    refinable: Sequence[str]  # the schemes that may be tried at finer sizes
    rescore: int | None
    share: float  # of exact search's quality, which is enough
    growth: float  # how many times larger the collection is that the figures are for
    reach: int  # how many documents are ranked for each candidate to rescore
    seed: int

    def key(self, *step: object) -> str:
        """A step's checkpoint key: everything that its outcome depends on."""
        data = self.collection.digest, self.collection.metric.name
        return repr(("search", data, self.rescore, self.share, self.growth, self.reach, self.seed, step))

    @property
    def most_rescored(self) -> int:
        affordable = max(_CANDIDATE_CELLS // (self.reach * len(self.collection.queries)), 10 * TOP)
        return min(max(min(affordable, _MOST_RESCORED), self.rescore or TOP), len(self.collection))

    def depth(self, rescore: int | None) -> int:
        """How many documents a query needs, with one for leaving itself out and more for uneven tenths."""
        spare = 1 if self.growth == 1 else 10 * TOP
        return min(self.reach * (rescore or TOP) + spare, len(self.collection))


@dataclass(frozen=True, eq=False)
class Exact:
    scores: Singles
    documents: Longs


@dataclass(frozen=True, eq=False)
class MeasuredPoints:
    """A searcher's points, in the flat form that a checkpoint can hold."""

    facts: str  # as JSON, a point's other fields for each size
    measured: Floats  # by size, measure and query

    def points(self) -> list[Point]:
        pairs = zip(json.loads(self.facts), self.measured, strict=True)
        return [Point(**facts, measured=own) for facts, own in pairs]


def search_exactly(study: SearchStudy, _: object) -> Exact:
    collection, metric = study.collection, study.collection.metric
    depth = study.depth(study.most_rescored)
    return Exact(*search_all(collection, metric.queries(collection.queries), metric.documents, depth))


def measure(searcher: Searcher, judge: Judge, study: SearchStudy, _: object) -> MeasuredPoints | str:
    """The searcher's points, or why it failed, which must not cost the others their results."""
    solves = not isinstance(searcher, IdealSearcher)
    rankings = searcher.rankings(
        study.collection, study.depth(study.most_rescored if solves else study.rescore)
    )
    facts: list[dict[str, object]] = []
    measured: list[list[Floats]] = []
    while True:
        try:
            ranking = next(rankings, None)
        except Exception as error:
            if searcher.built_in and not isinstance(error, ValueError | MemoryError):  # that is our own bug
                raise
            if os.environ.get("IBPLANE_DEBUG") == "1":
                traceback.print_exception(error)
            return f"{type(error).__name__}: {error}"
        if ranking is None:
            return MeasuredPoints(json.dumps(facts), np.array(measured))
        candidates, setting = Candidates(judge, ranking.documents), ranking.setting
        needed = candidates.fewest_to_rescore(study.share, study.most_rescored) if solves else None
        measured.append([candidates.quality(name, study.rescore) for name in judge.measures])
        facts.append(
            {name: value for name, value in vars(ranking).items() if name != "documents"}
            | {
                "deciding": judge.measures.index(judge.deciding),
                "rescore_needed": needed,
                "setting": setting and setting(study.rescore),
                "rescored_setting": setting and setting(needed or study.most_rescored),
            }
        )
