"""Documents and queries through one pretrained model, each with its own prompt and tower."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._references import embed
from ibplane._samples import Samples, Texts, as_vectors
from ibplane._types import Longs
from ibplane.analysis.running._tasks import Progress


@dataclass(eq=False)
class Embedded:
    documents: Samples
    queries: Samples | None
    settings: dict[str, Any]
    warnings: list[str]
    equal_rows: Longs | None = None  # for each query, a row of the documents with the same text, or -1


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
    if isinstance(queries, Texts):
        made = embed(queries, model, query_prefix, progress, role="query", document_prefix=prefix)
        both.queries = as_vectors(made.vectors)
        both.settings |= {"query_prefix": made.prefix, "embed_revision": made.revision}
        both.warnings += [f"of the queries, {made.warning}"] if made.warning else []
        if not isinstance(documents, Texts):
            return both
        row_of = {text: row for row, text in enumerate(documents)}
        both.equal_rows = np.array([row_of.get(text, -1) for text in queries])
    if not isinstance(documents, Texts):
        raise ValueError("only texts can be embedded, and these are vectors already; name no model")
    made = embed(documents, model, prefix, progress, role="document")
    both.documents = as_vectors(made.vectors)
    both.settings |= {
        "embed_prefix": made.prefix,
        "usual_prefix": made.usual,
        "embed_revision": made.revision,
    }
    both.warnings += [made.warning] if made.warning else []
    return both
