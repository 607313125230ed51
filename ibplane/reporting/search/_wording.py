"""The names and figures that every part of a search's page shares."""

from ibplane.analysis import SearchResult

MEASURES = {"recall": "recall@10", "ndcg": "nDCG@10"}
LIMIT = "Gaussian limit"
_METRICS = {"cosine": "cosine", "dot": "inner product", "euclidean": "Euclidean distance"}


def quality(value: float) -> str:
    return f"{value:.3f}"


def metric_name(result: SearchResult) -> str:
    return _METRICS[result.settings["metric"]]
