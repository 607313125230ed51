"""What the file of a search result must hold beyond its fields' types."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

import numpy as np

from ibplane.analysis.results._checks import within
from ibplane.analysis.results._file import Rules, structured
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
    fields = vars(curve) | {"leads": None, "rescore_needed": None}  # which the limit lacks
    lengths = {len(one) for one in fields.values() if isinstance(one, list | np.ndarray)}
    yield "each list has an entry for each size", len(lengths) == 1
    yield "no stored size is negative", min(curve.stored_bits + (curve.encoder_bytes or [])) >= 0


def search_rules(result: "SearchResult") -> Rules:
    structured(vars(result), _Summaries)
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
        yield from within(f"of {name}", _curve(curve, judged=judged))
        yield (
            f"{name} has a lead for each size",
            len(curve.leads) == len(curve.rescore_needed) == len(curve.sizes),
        )
        yield f"the limit has each size of {name}", set(curve.stored_bits) <= set(result.limit.stored_bits)
    yield (
        "the recommendation is one of its points",
        choice in result.choices() if choice else result.settings["max_bytes"],
    )
