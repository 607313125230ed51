"""Documents and queries through one pretrained model, each with its own prefix."""

from dataclasses import dataclass
from typing import Any

from ibplane._references import embedded
from ibplane._samples import Samples
from ibplane.analysis.running._tasks import Progress

_E5_QUERY, _E5_DOCUMENT = "query: ", "passage: "


@dataclass(eq=False)
class Embedded:
    documents: Samples
    queries: Samples | None
    settings: dict[str, Any]
    warnings: list[str]


def embed_both(
    documents: Samples,
    queries: Samples | None,
    model: str,
    prefix: str | None,
    query_prefix: str | None,
    progress: Progress | None,
) -> Embedded:
    """Embed the documents and the queries. If either are vectors already, they are left as they are."""
    both = Embedded(documents, queries, {"embed": model}, [])
    if queries is not None and queries.kind == "texts":
        if query_prefix is None and prefix != _E5_DOCUMENT:
            query_prefix = prefix
        both.queries, made = embedded(queries, model, query_prefix, progress)
        both.settings |= {"query_prefix": made.prefix, "embed_revision": made.revision}
        both.warnings += [f"of the queries, {made.warning}"] if made.warning else []
        if prefix is None and made.prefix == _E5_QUERY:
            prefix = _E5_DOCUMENT
        if documents.kind != "texts":
            return both
    both.documents, made = embedded(documents, model, prefix, progress)
    both.settings |= {"embed_prefix": made.prefix, "embed_revision": made.revision}
    both.warnings += [made.warning] if made.warning else []
    return both
