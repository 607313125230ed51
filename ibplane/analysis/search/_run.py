"""The rounds of a search: exact search, every searcher, finer sizes near the answer, and the limit."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import joblib
import numpy as np

from ibplane.analysis.running._failures import SchemeError, guarded
from ibplane.analysis.running._tasks import Runner, Task
from ibplane.analysis.running._traces import Point, listed
from ibplane.analysis.search._collection import TOP
from ibplane.analysis.search._judgments import Judgments, check_numbering, own_documents
from ibplane.analysis.search._measuring import SearchStudy, measure, search_exactly
from ibplane.analysis.search._quality import Gains, Judge
from ibplane.analysis.search._scanning import IdealSearcher, SchemeSearcher
from ibplane.analysis.search._searcher import Searcher
from ibplane.schemes import built_in

_FINER_STEPS = 4  # the gap below the first size that keeps enough is divided into this many


def _judge(study: SearchStudy, judgments: Judgments | None, runner: Runner) -> Judge:
    [(scores, documents)] = runner.perform([Task(search_exactly, "exact")])
    collection, gains, own = study.collection, None, study.collection.equal_documents
    if judgments is not None:
        check_numbering(judgments, collection.rows[documents[:, :TOP]])
        gains = Gains.of(judgments.grades, collection.document_of)
        own = own_documents(judgments, collection, gains, documents[:, 0])
    return Judge(documents, scores, own, gains, len(collection), len(collection.query_groups), study.growth)


def _finer_searchers(points: Mapping[str, list[Point]], judge: Judge, share: float) -> list[Searcher]:
    """The leading scheme and its nearest rival, at sizes below the first at which the leader keeps enough."""
    wanted, sizes = judge.wanted(share), {name: listed(own, "size") for name, own in points.items()}

    def best_so_far(name: str) -> Any:
        return np.maximum.accumulate(np.mean(listed(points[name], judge.deciding), axis=1))

    estimates = {name: np.interp(wanted, best_so_far(name), sizes[name], right=np.inf) for name in points}
    if min(estimates.values(), default=np.inf) == np.inf:
        return []
    leaders = sorted(estimates, key=estimates.__getitem__)[:2]
    at = np.searchsorted(best_so_far(leaders[0]), wanted)
    low, high = [0, *sizes[leaders[0]]][at : at + 2]
    finer = {8 * int(bits // 8) for bits in np.linspace(low, high, _FINER_STEPS + 1)[1:]} - {0}
    untried = {name: sorted(finer.difference(sizes[name])) for name in leaders}
    return [SchemeSearcher(built_in(name, own)) for name, own in untried.items() if own]


def run_search(
    study: SearchStudy,
    searchers: Sequence[Searcher],
    judgments: Judgments | None,
    runner: Runner,
    *,
    refine: bool,
) -> tuple[Judge, dict[str, list[Point]], list[Point], dict[str, str]]:
    """The judge, each searcher's points, the limit's points, and why the other searchers failed."""
    points: dict[str, list[Point]] = {}
    failures = {}
    with runner.started(study, len(searchers) + 2):  # with exact search and the limit
        judge = _judge(study, judgments, runner)
        digest = joblib.hash([judge.own, judge.gains])

        def task(searcher: Searcher) -> Task:
            key = (digest, searcher.name, searcher.sizes) if searcher.built_in else None
            return Task(partial(guarded, searcher.name, measure, searcher, judge), key)

        def add_points(more: Sequence[Searcher]) -> None:
            for one, found in zip(more, runner.perform([*map(task, more)]), strict=True):
                if isinstance(found, SchemeError):
                    failures[one.name] = str(found)
                else:
                    points[one.name] = points.get(one.name, []) + found

        add_points(searchers)
        if not points:
            raise ValueError("; ".join(f"{name} failed with {why}" for name, why in failures.items()))
        if refine:
            in_bits = {
                name: own
                for name, own in points.items()
                if own[0]["built_in"] and own[0]["size_unit"] == "bits"
            }
            finer = _finer_searchers(in_bits, judge, study.settings.keep)
            runner.total += len(finer)
            add_points(finer)
            for one in finer:
                points[one.name].sort(key=itemgetter("size"))
        stored_bits = sorted({point["stored_bits"] for own in points.values() for point in own})
        [limit] = runner.perform([task(IdealSearcher(stored_bits, study.settings))])
    return judge, points, limit, failures
