"""The rounds of a search: exact search, every searcher, finer sizes near the answer, and the limit."""

import hashlib
import json
import os
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ibplane._types import Floats, Longs, Singles
from ibplane.analysis.running._tasks import Runner, Step, Task
from ibplane.analysis.search._collection import TOP, Collection
from ibplane.analysis.search._judgments import Judgments, check_numbering, own_documents
from ibplane.analysis.search._quality import Candidates, Gains, Judge
from ibplane.analysis.search._scanning import IdealSearcher, SchemeSearcher, search_all
from ibplane.analysis.search._scoring import Point
from ibplane.analysis.search._searcher import Searcher
from ibplane.schemes import built_in

_MOST_RESCORED = 1000  # also the most candidates that pgvector's graph gives
_CANDIDATE_CELLS = 4_000_000  # with very many queries, each keeps fewer candidates so that they fit in memory
_LIMIT_STEPS = 2  # the limit's sizes are divided among this many steps, which can run at once
_FINER_STEPS = 4  # the gap below the first size that keeps enough is divided into this many


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchStudy:
    collection: Collection
    searchers: Sequence[Searcher]
    refinable: Sequence[str]  # the schemes that may be tried at finer sizes
    rescore: int | None
    share: float  # of exact search's quality, which is enough
    growth: float
    seed: int
    judged: bool

    @property
    def _reach(self) -> int:
        """How many documents are ranked for each candidate: for a trend of nDCG, one in each tenth."""
        return TOP if self.judged and self.growth > 1 else 1

    @property
    def most_rescored(self) -> int:
        affordable = max(_CANDIDATE_CELLS // (self._reach * len(self.collection.queries)), 10 * TOP)
        return min(max(min(affordable, _MOST_RESCORED), self.rescore or TOP), len(self.collection))

    def depth(self, rescore: int | None) -> int:
        """How many documents a query needs, with one for leaving itself out and more for uneven tenths."""
        spare = 1 if self.growth == 1 else 10 * TOP
        return min(self._reach * (rescore or TOP) + spare, len(self.collection))


@dataclass(frozen=True, eq=False)
class _Exact:
    scores: Singles
    documents: Longs


@dataclass(frozen=True, eq=False)
class _Measured:
    """A searcher's points, in the flat form that a checkpoint can hold."""

    facts: str  # as JSON, a point's other fields for each size
    qualities: Floats  # by size, measure and query


def _search_exactly(study: SearchStudy, _: object) -> _Exact:
    collection, metric = study.collection, study.collection.metric
    depth = study.depth(study.most_rescored)
    return _Exact(*search_all(collection, metric.queries(collection.queries), metric.documents, depth))


def _measure(searcher: Searcher, judge: Judge, study: SearchStudy, _: object) -> _Measured | str:
    """The searcher's points, or why it failed, which must not cost the others their results."""
    measures = ["recall"] if judge.gains is None else ["recall", "ndcg"]
    deciding, solves = "ndcg" if judge.by_ndcg else "recall", not isinstance(searcher, IdealSearcher)
    wanted = study.share * Candidates(judge, judge.exact).quality(deciding, None).mean()
    rankings = searcher.rankings(
        study.collection, study.depth(study.most_rescored if solves else study.rescore)
    )
    facts, qualities = [], []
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
            return _Measured(json.dumps(facts), np.array(qualities))
        candidates, setting = Candidates(judge, ranking.documents), ranking.setting
        needed = candidates.fewest_to_rescore(deciding, wanted, study.most_rescored) if solves else None
        qualities.append([candidates.quality(measure, study.rescore) for measure in measures])
        facts.append(
            {
                "size": ranking.size,
                "size_unit": ranking.size_unit,
                "stored_bits": float(ranking.stored_bits),
                "encoder_bytes": ranking.encoder_bytes,
                "rescore_needed": needed,
                "setting": setting and setting(study.rescore),
                "rescored_setting": setting and setting(needed or study.most_rescored),
                "warnings": [*map(str, ranking.warnings)],
            }
        )


def _finer_searchers(study: SearchStudy, points: Mapping[str, list[Point]], wanted: float) -> list[Searcher]:
    """The leading scheme and its nearest rival, at sizes below the first at which the leader keeps enough."""

    def estimated_size(name: str) -> float:
        qualities = np.maximum.accumulate([point.quality.mean() for point in points[name]])
        return np.interp(wanted, qualities, [point.size for point in points[name]], right=np.inf)

    leaders = sorted((name for name in study.refinable if name in points), key=estimated_size)[:2]
    if not leaders or estimated_size(leaders[0]) == np.inf:
        return []
    tried = [0, *(point.size // 8 for point in points[leaders[0]])]
    above = next(at for at, point in enumerate(points[leaders[0]], 1) if point.quality.mean() >= wanted)
    finer = {
        8 * int(count) for count in np.linspace(tried[above - 1], tried[above], _FINER_STEPS + 1)[1:]
    } - {0}
    untried = {name: sorted(finer - {point.size for point in points[name]}) for name in leaders}
    return [SchemeSearcher(built_in(name, sizes)) for name, sizes in untried.items() if sizes]


@dataclass(eq=False)
class SearchRun:
    study: SearchStudy
    runner: Runner
    points: dict[str, list[Point]] = field(default_factory=lambda: defaultdict(list))
    limit: list[Point] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    judge: Judge = field(init=False)

    def run(self, judgments: Judgments | None) -> None:
        study, collection = self.study, self.study.collection
        self._key = (
            collection.digest,
            collection.metric.name,
            study.rescore,
            study.growth,
            study.judged,
            study.seed,
        )
        with self.runner.workers(study, 1 + len(study.searchers) + _LIMIT_STEPS) as perform:
            step = Step(_search_exactly, repr(("search", self._key)), _Exact)
            self._prepare_judge(perform([Task([step])])[step], judgments)
            for searcher, found in self._round(perform, study.searchers):
                self.points[searcher.name] += found
            if not self.points:
                raise ValueError(
                    "; ".join(f"{name} failed with {why}" for name, why in self.failures.items())
                )
            exact = Candidates(self.judge, self.judge.exact)
            wanted = study.share * exact.quality("ndcg" if self.judge.by_ndcg else "recall", None).mean()
            finer = _finer_searchers(study, self.points, wanted)
            self.runner.total += len(finer)
            for searcher, found in self._round(perform, finer):
                self.points[searcher.name] = sorted(
                    self.points[searcher.name] + found, key=lambda one: one.size
                )
            stored_bits = sorted({point.stored_bits for own in self.points.values() for point in own})
            parts = [part.tolist() for part in np.array_split(stored_bits, _LIMIT_STEPS) if len(part)]
            self.runner.total -= _LIMIT_STEPS - len(parts)
            for _, found in self._round(perform, [IdealSearcher(part, study.seed) for part in parts]):
                self.limit += found

    def _prepare_judge(self, exact: _Exact, judgments: Judgments | None) -> None:
        collection, gains, own = self.study.collection, None, self.study.collection.equal_documents
        if judgments is not None:
            check_numbering(judgments, collection.rows[exact.documents[:, :TOP]])
            gains = Gains.of(judgments.grades, collection.document_of)
            own = own_documents(judgments, collection, gains, exact.documents[:, 0])
        self.judge = Judge(
            exact.documents,
            exact.scores,
            own,
            gains,
            len(collection),
            len(collection.query_groups),
            self.study.growth,
        )

    def _round(
        self, perform: Callable[..., Any], searchers: Sequence[Searcher]
    ) -> list[tuple[Searcher, list[Point]]]:
        """The points of each searcher that does not fail."""
        gains, steps = self.judge.gains, []
        judged = [self.judge.own] + (
            [] if gains is None else [*gains.grades.nonzero(), gains.grades.data, gains.ideal]
        )
        digest = hashlib.sha256(b"/".join(map(np.ndarray.tobytes, judged))).hexdigest()
        for searcher in searchers:
            key = repr(("search", self._key, digest, self.study.share, searcher.name, searcher.sizes))
            steps.append(
                Step(partial(_measure, searcher, self.judge), key if searcher.built_in else None, _Measured)
            )
        outcomes, found = perform([Task([step]) for step in steps]), []
        for searcher, step in zip(searchers, steps, strict=True):
            if isinstance(outcome := outcomes[step], str):
                self.failures[searcher.name] = outcome
                continue
            pairs = zip(json.loads(outcome.facts), outcome.qualities, strict=True)
            deciding = int(self.judge.by_ndcg)
            found.append(
                (searcher, [Point(**facts, measured=own, quality=own[deciding]) for facts, own in pairs])
            )
        return found
