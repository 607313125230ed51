"""The rounds of a search: exact search, every searcher, finer sizes near the answer, and the limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import joblib
import numpy as np

from ibplane.analysis.running._tasks import Runner, Step, Task
from ibplane.analysis.search._collection import TOP
from ibplane.analysis.search._judgments import Judgments, check_numbering, own_documents
from ibplane.analysis.search._measuring import Exact, MeasuredPoints, SearchStudy, measure, search_exactly
from ibplane.analysis.search._quality import Gains, Judge
from ibplane.analysis.search._scanning import IdealSearcher, SchemeSearcher
from ibplane.analysis.search._scoring import Point
from ibplane.analysis.search._searcher import Searcher
from ibplane.schemes import built_in

_FINER_STEPS = 4  # the gap below the first size that keeps enough is divided into this many


@dataclass(frozen=True, eq=False)
class SearchRun:
    judge: Judge
    points: dict[str, list[Point]]
    limit: list[Point]
    failures: dict[str, str]


def _judge(study: SearchStudy, exact: Exact, judgments: Judgments | None) -> Judge:
    collection, gains, own = study.collection, None, study.collection.equal_documents
    if judgments is not None:
        check_numbering(judgments, collection.rows[exact.documents[:, :TOP]])
        gains = Gains.of(judgments.grades, collection.document_of)
        own = own_documents(judgments, collection, gains, exact.documents[:, 0])
    n_asked = len(collection.query_groups)
    return Judge(exact.documents, exact.scores, own, gains, len(collection), n_asked, study.growth)


def _finer_searchers(study: SearchStudy, points: Mapping[str, list[Point]], wanted: float) -> list[Searcher]:
    """The leading scheme and its nearest rival, at sizes below the first at which the leader keeps enough."""

    def estimated_size(name: str) -> float:
        qualities = np.maximum.accumulate([point.quality.mean() for point in points[name]])
        return np.interp(wanted, qualities, [point.size for point in points[name]], right=np.inf)

    leaders = sorted((name for name in study.refinable if name in points), key=estimated_size)[:2]
    if not leaders or estimated_size(leaders[0]) == np.inf:
        return []
    high = min(point.size for point in points[leaders[0]] if point.quality.mean() >= wanted)
    low = max((point.size for point in points[leaders[0]] if point.size < high), default=0)
    finer = {8 * int(bits // 8) for bits in np.linspace(low, high, _FINER_STEPS + 1)[1:]} - {0}
    untried = {name: sorted(finer - {point.size for point in points[name]}) for name in leaders}
    return [SchemeSearcher(built_in(name, sizes)) for name, sizes in untried.items() if sizes]


def run_search(study: SearchStudy, judgments: Judgments | None, runner: Runner) -> SearchRun:
    failures: dict[str, str] = {}
    with runner.workers(study, len(study.searchers) + 2) as perform:  # with exact search and the limit
        exact = Step(search_exactly, study.key("exact"), Exact)
        judge = _judge(study, perform([Task([exact])])[exact], judgments)
        digest = joblib.hash([judge.own, judge.gains])

        def points_of(searchers: Sequence[Searcher]) -> dict[str, list[Point]]:
            """By name, of those that do not fail."""
            keys = [study.key(digest, one.name, one.sizes) if one.built_in else None for one in searchers]
            steps = [
                Step(partial(measure, searcher, judge), key, MeasuredPoints)
                for searcher, key in zip(searchers, keys, strict=True)
            ]
            outcomes = perform([Task([step]) for step in steps])
            found = {}
            for searcher, outcome in zip(searchers, map(outcomes.__getitem__, steps), strict=True):
                if isinstance(outcome, str):
                    failures[searcher.name] = outcome
                else:
                    found[searcher.name] = outcome.points()
            return found

        points = points_of(study.searchers)
        if not points:
            raise ValueError("; ".join(f"{name} failed with {why}" for name, why in failures.items()))
        finer = _finer_searchers(study, points, study.share * judge.exact_quality[judge.deciding].mean())
        runner.total += len(finer)
        for name, more in points_of(finer).items():
            points[name] = sorted(points[name] + more, key=lambda point: point.size)
        stored_bits = sorted({point.stored_bits for own in points.values() for point in own})
        limit = points_of([IdealSearcher(stored_bits, study.seed)])[IdealSearcher.name]
    return SearchRun(judge, points, limit, failures)
