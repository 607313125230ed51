"""A caller's relevance judgments, as a matrix of queries by documents."""

import math
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._types import Longs
from ibplane.datasets import load_judgments

_FORMS = "give {query: {document: grade}}, rows of (query, document, grade), or the path of a qrels file"


def _triples(judgments: Any, shape: tuple[int, int], ids: list[list[str]]) -> Iterator[Any]:
    if isinstance(judgments, str | PathLike):
        yield from load_judgments(judgments)
    elif isinstance(judgments, Mapping):
        for query, own in judgments.items():
            graded = own.items() if isinstance(own, Mapping) else [(one, 1) for one in own]
            yield from ((query, document, grade) for document, grade in graded)
    elif getattr(judgments, "shape", None) == shape:
        cells = sparse.coo_matrix(judgments)
        for query, document, grade in zip(cells.row, cells.col, cells.data, strict=True):
            yield ids[0][query], ids[1][document], grade
    else:
        rows = np.asarray(judgments, object) if hasattr(judgments, "columns") else judgments
        yield from ((*row, 1) if len(row) == 2 else row for row in rows)


def _as_id(name: Any) -> str:
    """An id as text. 7, 7.0 and "7" are the same id, since a table's reader may give any of them."""
    return (
        str(int(name)) if isinstance(name, float | np.floating) and name.is_integer() else str(name).strip()
    )


def _ids(given: Iterable[Any] | None, count: int, noun: str) -> list[str]:
    ids = [*map(_as_id, range(count) if given is None else given)]
    if len(ids) != count:
        raise ValueError(f"there are {len(ids):,} {noun} ids for {count:,} rows; give one for each")
    return ids


def _rows_of(wanted: list[str], ids: list[str], noun: str, numbered: bool) -> Longs:
    row_of = {name: row for row, name in enumerate(ids)}
    if len(row_of) < len(ids):
        twice = next(name for row, name in enumerate(ids) if row_of[name] != row)
        raise ValueError(f"the {noun} id {twice!r:.60} occurs in more than one row; give each its own id")
    if unknown := [*dict.fromkeys(name for name in wanted if name not in row_of)]:
        known = f"row numbers from 0 to {len(ids) - 1}" if numbered else f"such as {ids[0]!r:.40}"
        raise ValueError(
            f"the judgments name {len(unknown):,} unknown {noun} id{'s' * (len(unknown) > 1)} "
            f"({', '.join(f'{name!r:.40}' for name in unknown[:3])}{', ...' * (len(unknown) > 3)}), but "
            f"the {noun} ids are {known}; check that the files belong together, or drop those judgments"
        )
    return np.array([row_of[name] for name in wanted])


def judged_queries(
    judgments: Any,
    shape: tuple[int, int],
    query_ids: Iterable[Any] | None,
    document_ids: Iterable[Any] | None,
) -> tuple[Longs, sparse.csr_matrix]:
    """The rows of the queries that have judgments, and their grades. A negative grade counts as 0."""
    ids = [_ids(query_ids, shape[0], "query"), _ids(document_ids, shape[1], "document")]
    grades: dict[tuple[str, str], float] = {}
    try:
        for query, document, given in _checked(_triples(judgments, shape, ids)):
            if grades.setdefault((query, document), given) != given:
                raise ValueError(
                    f"document {document!r:.40} is judged twice for query {query!r:.40}, with different "
                    "grades; keep one"
                )
    except TypeError:
        raise ValueError(
            f"the judgments cannot be read from this {type(judgments).__name__}; {_FORMS}"
        ) from None
    if not any(grades.values()):
        raise ValueError("the judgments call no document relevant; a relevant one needs a grade above 0")
    queries = _rows_of([query for query, _ in grades], ids[0], "query", query_ids is None)
    documents = _rows_of([document for _, document in grades], ids[1], "document", document_ids is None)
    judged, place = np.unique(queries, return_inverse=True)
    return judged, sparse.csr_matrix(([*grades.values()], (place, documents)), (len(judged), shape[1]))


def _checked(triples: Iterable[Any]) -> Iterator[tuple[str, str, float]]:
    for triple in triples:
        try:
            query, document, grade = triple
            finite = math.isfinite(float(grade))
        except ValueError:
            finite = False
        if not finite:
            raise ValueError(f"{triple!r:.80} is not a judgment; {_FORMS}")
        yield _as_id(query), _as_id(document), max(float(grade), 0.0)
