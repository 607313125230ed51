"""The names and figures that every output of a search shares."""

from ibplane.analysis import SearchResult

MEASURES = {"recall": "recall@10", "ndcg": "nDCG@10"}
LIMIT = "Gaussian limit"


def measures(result: SearchResult) -> list[str]:
    return ["recall"] if result.whole.ndcg is None else [*MEASURES]


def quality(value: float | None) -> str | None:
    return None if value is None else f"{value:.3f}"


def metric_name(result: SearchResult) -> str:
    return {"dot": "inner product", "euclidean": "Euclidean distance"}.get(
        result.settings["metric"], "cosine"
    )


def search_headline(result: SearchResult) -> str:
    data = result.dataset
    origin = "held-out " if data["queries_given"] is None else "judged " if data["judgments"] else ""
    return (
        f"{data['searched']:,} distinct documents of {data['dimensions']:,} coordinates, searched by "
        f"{metric_name(result)} for {data['queries']:,} {origin}queries"
    )
