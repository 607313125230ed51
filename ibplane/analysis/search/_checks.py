"""What the file of a search result must hold beyond its fields' types."""

from collections.abc import Sized
from typing import TYPE_CHECKING, NotRequired, TypedDict

from ibplane.analysis.results._checks import Rules, enforce
from ibplane.analysis.results._file import structured
from ibplane.schemes import MetricName

if TYPE_CHECKING:
    from ibplane.analysis.search._result import SearchCurve, SearchResult


class _Dataset(TypedDict):
    name: str
    documents: int
    searched: int
    dimensions: int
    queries: int
    queries_given: int | None
    judgments: int | None
    normalized: bool
    unit_length: bool
    corpus_size: int | None
    most_rescored: int
    queries_left_out_of_results: int
    sha256: str


class _Settings(TypedDict):
    metric: MetricName
    engine: str | None
    rescore: int | None
    keep: float | None
    max_bytes: float | None
    embed: NotRequired[str]
    embed_prefix: NotRequired[str]


class _Summaries(TypedDict):
    dataset: _Dataset
    settings: _Settings


def _curve(curve: "SearchCurve", *, judged: bool) -> Rules:
    yield (
        "there is an nDCG wherever exact search has one",
        {one is not None for one in curve.measured("ndcg")} == {judged},
    )
    columns = [curve.stored_bits, curve.encoder_bytes, *curve.measured("recall"), *curve.measured("ndcg")]
    yield (
        "each list has a number for each size",
        {len(one) for one in columns if one is not None} == {len(curve.sizes)},
    )
    yield "no stored size is negative", min(curve.stored_bits + (curve.encoder_bytes or [])) >= 0


def _rules(result: "SearchResult") -> Rules:
    whole, choice, judged = result.whole, result.recommendation, result.whole.ndcg is not None
    yield "it has a scheme", result.schemes
    yield "exact search has a recall of 1", whole.recall == 1
    yield (
        "an nDCG has its interval and its queries",
        not judged or None not in (whole.ndcg_low, whole.ndcg_high, result.dataset["queries_given"]),
    )
    yield (
        "embedded documents have their model",
        "embed" in result.settings or "embed_prefix" not in result.settings,
    )
    yield from _curve(result.limit, judged=judged)
    for name, curve in result.schemes.items():
        yield from ((f"of {name}, {rule}", holds) for rule, holds in _curve(curve, judged=judged))
        lists: list[Sized] = [
            curve.leads,
            curve.rescore_needed,
            *filter(None, [curve.setting, curve.rescored_setting]),
        ]
        yield f"{name} has a lead and a setting for each size", set(map(len, lists)) == {len(curve.sizes)}
        yield f"the limit has each size of {name}", set(curve.stored_bits) <= set(result.limit.stored_bits)
    yield (
        "the recommendation is one of its points",
        choice in result.choices() if choice else result.settings["max_bytes"],
    )


def check_search(result: "SearchResult") -> None:
    structured({"dataset": result.dataset, "settings": result.settings}, _Summaries)
    enforce(_rules(result))
