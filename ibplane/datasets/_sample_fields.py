"""Read the chosen columns of a table as texts, vectors or a table of samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from ibplane._samples import CellError, Column, DataTable, Texts, Vectors, compact, find_markers, is_ambiguous
from ibplane.datasets._corpus import Corpus
from ibplane.datasets._limits import BYTES, check_lengths, check_limit, check_width
from ibplane.datasets._options import Options
from ibplane.datasets._roles import Roles
from ibplane.datasets._table import Log, Table
from ibplane.datasets._words import option


def sample_fields(table: Table, roles: Roles, options: Options) -> dict[str, Any]:
    """The fields of a corpus that hold the samples."""
    whole: Any = table.samples
    if isinstance(whole, Texts):
        return {"texts": list(whole), "vectors": whole.vectors and whole.vectors.values}
    if whole and not isinstance(whole, Vectors):
        return {"texts": [], "other": whole}
    texts, features = _texts(table, roles), _features(table, roles)
    if roles.schema.tabular:
        return {"texts": [], "other": DataTable.from_columns(features)}
    if features and features[0].values.ndim > 1:  # a column of lists
        vectors = features[0].values
    elif features:
        vectors = compact(np.column_stack([column.values for column in features]))
    elif whole and not options.vector_column:
        vectors = whole.values
        check_width(whole.dimensions)
    else:
        return {"texts": texts}
    _check_finite(vectors, table, options)
    return {"texts": texts, "vectors": vectors}


def _texts(table: Table, roles: Roles) -> list[str]:
    parts = [table.find(title, "text_column").texts for title in roles.schema.texts]
    check_limit(BYTES, sum(sum(map(len, part)) for part in parts))
    texts = parts[0] if len(parts) == 1 else [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]
    check_lengths(texts, table.place)
    return texts


def _features(table: Table, roles: Roles) -> list[Column]:
    """Each is found by its title in the first table, and named by its title in the schema."""
    try:
        return [
            own.read(table.find(cells.title, "drop_column"))._replace(name=title)
            for cells, (title, own) in zip(roles.features, roles.schema.types.items(), strict=True)
            if own
        ]
    except CellError as error:
        remedy = (
            f"give {option('decimal')}"
            if is_ambiguous(error.text)
            else f"mend it, or give {option('drop_column')}"
        )
        raise ValueError(f"{error.sentence.replace('{place}', table.place(error.row))}; {remedy}") from None


def _check_finite(vectors: Any, table: Table, options: Options) -> None:
    with np.errstate(invalid="ignore"):  # A sum is finite only if its terms are, and needs little memory.
        finite = np.isfinite(vectors.sum(axis=1, dtype=np.float64))
    if not finite.all():
        # A search, or a model of vectors, takes no table.
        as_table = f"give {option('columns_as', 'table')}, which reads missing values"
        raise ValueError(
            f"the vector of {table.place(finite.argmin())} has a missing or infinite number; fill it in, or "
            + (as_table if options.labelled else "leave it out")
        )


def with_late_markers(corpus: Corpus, table: DataTable, log: Log) -> Corpus:
    """A table's types come from its first piece, but a marker such as -9999 may only occur in a later one."""
    types, columns = dict(corpus.schema.types), list(map(table.named, table.names))
    for index, (name, own) in enumerate(corpus.schema.types.items()):
        values = table.column(index)
        if own and own.kind == "number" and (markers := find_markers(values)):
            types[name] = replace(own, markers=own.markers + markers)
            columns[index] = Column(name, np.where(np.isin(values, markers), np.nan, values))
            log.notes += [f"{value:g} is missing in {name!r}" for value in markers]
    if types == corpus.schema.types:
        return corpus
    return replace(corpus, other=DataTable.from_columns(columns), schema=replace(corpus.schema, types=types))
