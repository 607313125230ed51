"""A caller's relevance judgments, as a matrix of queries by documents, read as BEIR and trec_eval do."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._types import Longs
from ibplane.analysis.search._collection import Collection
from ibplane.analysis.search._quality import Gains
from ibplane.datasets import load_judgments

_FORMS = "give {query: {document: grade}}, rows of (query, document, grade), or the path of a qrels file"


@dataclass(frozen=True, kw_only=True, eq=False)
class Judgments:
    queries: Longs  # the rows of the queries that have judgments
    grades: sparse.csr_matrix  # of those queries, by the rows of the documents and then any that are absent
    same_id: Longs | None  # for each of them the document's row with its id, or -1; None without ids
    relevant: list[tuple[str, str]]  # the ids of each query and document that have a grade above 0
    ids: list[list[str]]  # of the queries' rows, and of the documents'
    warnings: list[str]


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


def _from_one(noun: str) -> ValueError:
    return ValueError(
        f"the judgments number each {noun} from 1, but the rows count from 0; subtract 1 from those numbers, "
        f"or give an id for each row ({noun}_ids=, --{noun}-ids)"
    )


def _rows_of(wanted: list[str], ids: list[str], noun: str, warnings: list[str]) -> Longs:
    """The row of each wanted id. Unknown ids get further rows."""
    row_of = {name: row for row, name in enumerate(ids)}
    if len(row_of) < len(ids):
        twice = next(name for row, name in enumerate(ids) if row_of[name] != row)
        raise ValueError(f"the {noun} id {twice!r:.60} occurs in more than one row; give each its own id")
    distinct = dict.fromkeys(wanted)
    unknown = [name for name in distinct if name not in row_of]
    numbered = all(name == str(row) for row, name in enumerate(ids))
    if numbered and "0" not in distinct and unknown == [str(len(ids))]:
        raise _from_one(noun)
    found = (
        f"the judgments name {len(unknown):,} unknown {noun} {'id' if len(unknown) == 1 else 'ids'} "
        f"({', '.join(f'{name!r:.40}' for name in unknown[:3])}{', ...' if len(unknown) > 3 else ''})"
    )
    if 2 * len(unknown) > len(distinct):
        known = f"row numbers from 0 to {len(ids) - 1}" if numbered else f"such as {ids[0]!r:.40}"
        raise ValueError(f"{found}, but the {noun} ids are {known}; check that the files belong together")
    if unknown:
        fate = "is left out" if noun == "query" else "counts as never found"
        warnings.append(f"{found}; each {fate}, as in trec_eval. Check that no rows are missing.")
    row_of |= {name: row for row, name in enumerate(unknown, len(ids))}
    return np.array([row_of[name] for name in wanted])


def _grades(triples: Iterable[Any]) -> dict[tuple[str, str], float]:
    """By the ids of the query and the document. A negative grade counts as 0."""
    grades: dict[tuple[str, str], float] = {}
    for triple in triples:
        try:
            query, document, given = triple
            grade = float(given)
        except ValueError:
            grade = math.nan
        if not math.isfinite(grade):
            raise ValueError(f"{triple!r:.80} is not a judgment; {_FORMS}")
        query, document, grade = _as_id(query), _as_id(document), max(grade, 0.0)
        if grades.setdefault((query, document), grade) != grade:
            raise ValueError(
                f"document {document!r:.40} is judged twice for query {query!r:.40}, with different grades; "
                "keep one"
            )
    return grades


def read_judgments(
    judgments: Any,
    shape: tuple[int, int],
    query_ids: Iterable[Any] | None,
    document_ids: Iterable[Any] | None,
) -> Judgments:
    ids = [_ids(query_ids, shape[0], "query"), _ids(document_ids, shape[1], "document")]
    try:
        grades = _grades(_triples(judgments, shape, ids))
    except TypeError:
        raise ValueError(
            f"the judgments cannot be read from this {type(judgments).__name__}; {_FORMS}"
        ) from None
    if not any(grades.values()):
        raise ValueError("the judgments call no document relevant; a relevant one needs a grade above 0")
    warnings: list[str] = []
    queries = _rows_of([query for query, _ in grades], ids[0], "query", warnings)
    documents = _rows_of([one for _, one in grades], ids[1], "document", warnings)
    size = max(queries.max() + 1, shape[0]), max(documents.max() + 1, shape[1])
    judged, same_id = np.unique(queries[queries < shape[0]]), None
    if query_ids is not None and document_ids is not None:
        row_of = {name: row for row, name in enumerate(ids[1])}
        same_id = np.array([row_of.get(ids[0][query], -1) for query in judged])
    return Judgments(
        queries=judged,
        grades=sparse.csr_matrix(([*grades.values()], (queries, documents)), size)[judged],
        same_id=same_id,
        relevant=[pair for pair, grade in grades.items() if grade],
        ids=ids,
        warnings=warnings,
    )


def check_numbering(judgments: Judgments, found_rows: Longs) -> None:
    """Refuse numbers that exact search agrees with far better once 1 is taken off them.

    It goes by the ids and not by the rows, since the documents may be a sample of a file's rows.
    """
    found = {
        (judgments.ids[0][query], judgments.ids[1][row])
        for query, own in zip(judgments.queries, found_rows, strict=True)
        for row in own
    }

    def less(name: str, shift: int) -> str:
        return str(int(name) - shift) if shift and name.isdecimal() else name

    # Ids that end at their count run from 1 themselves.
    possible = [
        (0,) if "0" in named or ids[-1] == str(len(ids)) else (0, 1)
        for named, ids in zip(zip(*judgments.relevant, strict=True), judgments.ids, strict=True)
    ]
    counts = {
        shifts: sum(tuple(map(less, pair, shifts)) in found for pair in judgments.relevant)
        for shifts in product(*possible)
    }
    best = max(counts, key=counts.__getitem__)
    if counts[best] - counts[0, 0] > 3 * math.sqrt(counts[best] + counts[0, 0]):  # three standard errors
        raise _from_one("document" if best[1] else "query")


def own_documents(judgments: Judgments, collection: Collection, gains: Gains, nearest: Longs) -> Longs:
    """The document that each query itself is, or -1. One that is judged relevant to the query is another.

    BEIR goes by the ids alone, but those may merely coincide. So equal ids count if most such pairs are equal
    or nearest to each other. Their vectors need not be equal, since a query may get its own prompt.
    """
    equal, rows = collection.equal_documents, judgments.same_id
    if rows is None:
        return np.where(gains.of_documents(equal[:, None])[:, 0] > 0, -1, equal)
    relevant = np.asarray(judgments.grades[np.arange(len(rows)), rows]).ravel() > 0
    named = np.where((rows < 0) | relevant, -1, collection.document_of[rows])
    alike = ((named == equal) | (named == nearest))[named >= 0]
    return named if 2 * alike.sum() > len(alike) else np.where(named == equal, equal, -1)
