"""Which columns are the samples: a text, an embedding, or the features of a table."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ibplane._samples import (
    HEADING_NAMES,
    TEXT_NAMES,
    Cells,
    ColumnType,
    as_vector,
    ends_with,
    is_named,
    name_key,
    unlike_scale_warnings,
)
from ibplane.datasets._clues import VECTOR_NAMES, has_word
from ibplane.datasets._roles._label import Kinds
from ibplane.datasets._table import examples, only
from ibplane.datasets._words import option

# fmt: off
_PAIRS = [
    ("premise", "hypothesis"), ("context", "hypothesis"), ("question", "sentence"), ("question", "passage"),
    ("claim", "evidence"), ("1 string", "2 string"),
    *((f"{stem}{first}", f"{stem}{second}") for stem in sorted(TEXT_NAMES)
      for first, second in (("1", "2"), (" 1", " 2"), (" a", " b"))),
]
_NO_EMBEDDINGS = {
    "token", "id", "mask", "offset", "indices", "position", "tag", "span", "label", "p", "prob", "proba",
    "probability", "probabilities", "logit", "score", "pred", "prediction",
}
# fmt: on
_EMBEDDING_STEM = re.compile(r"[\W_]*(e|emb\w*|vec\w*|dim\w*|\w+_(emb|embedding|vec|vector|dim))[\W_]*")
_FEWEST_DIMENSIONS = 8  # fewer numbers beside a text are taken for an embedding only if they are named so
_EMBEDDING_COLUMNS = 64  # the smallest usual embedding; a table's numbered indicators are seldom so many
_MOST_COLUMNS = 1_000  # more columns of numbers are measurements of one kind, such as genes or word counts


def text_columns(kinds: Kinds) -> list[Cells]:
    """The columns to join into each row's text. Equally likely ones are an error."""
    remedy = f"{option('text_column')}, once for each to join"
    if plain := [cells for cells in kinds if is_named(cells.name, {"text"})]:
        return [only(plain, "text", remedy)]
    worded = {name_key(cells.name): cells for cells, kind in kinds.items() if kind != "number"}
    for first, second in _PAIRS:
        if first in worded and second in worded:
            return [worded[first], worded[second]]
    prose = [cells for cells, kind in kinds.items() if kind == "text"]
    if not any(cells.name for cells in prose):  # Without a header, nothing tells a heading from a body.
        return prose
    bodies = [cells for cells in prose if is_named(cells.name, TEXT_NAMES)]
    bodies = bodies or [cells for cells in prose if ends_with(cells.name, TEXT_NAMES)]
    bodies = bodies or [cells for cells in prose if ends_with(cells.name, {"description"})]
    headings = [
        c
        for c in kinds
        if kinds[c] in ("text", "id") and ends_with(c.name, HEADING_NAMES) and c.floats is None
    ]
    if bodies:
        return (
            [*headings, only(bodies, "text", remedy)]
            if len(headings) == 1
            else [only(bodies, "text", remedy)]
        )
    return [only([cells for cells in kinds if cells in prose or cells in headings], "text", remedy)]


def check_text_or_table(texts: list[Cells], features: list[Cells]) -> None:
    """A column that is not plainly the text may be a remark on the rows of a table."""
    varied = [cells for cells in features if len(set(cells.sample)) > 1]
    if len(texts) == 2 and tuple(name_key(cells.name) for cells in texts) in _PAIRS:
        return
    if len(varied) >= (2 if texts[-1].name else 4) and not ends_with(texts[-1].name, TEXT_NAMES):
        raise ValueError(
            f"the samples could be the texts of {examples(texts)}, or a table of {len(varied):,} other "
            f"columns; give {option('text_column', texts[-1].name or texts[-1].title.split()[-1])} or "
            f"{option('columns_as', 'table')}"
        )


def numbered_block(columns: Iterable[Cells]) -> tuple[str, list[Cells]]:
    """The most columns that are unnamed, or numbered under one name as e0 and e1 are, and that name."""
    blocks = defaultdict(list)
    for cells in columns:
        if re.search(r"\d|^$", cells.name):
            blocks[re.sub(r"\d+", "", cells.name).lower()].append(cells)
    return max(blocks.items(), key=lambda block: len(block[1]), default=("", []))


def _is_embedding(name: str, rows: list[np.ndarray | None], beside_text: bool) -> bool:
    """Whether rows of numbers are an embedding, unlike token ids or probabilities."""
    if has_word(name, VECTOR_NAMES - {"x"}) and not has_word(name, {"id", "indices"}):
        return True
    whole = [row for row in rows if row is not None and np.isfinite(row).all()]
    chances = all((row >= 0).all() and abs(row.sum() - 1) < 0.02 for row in whole)
    if has_word(name, _NO_EMBEDDINGS) or (whole and chances):
        return False
    return not beside_text or any(len(row) >= _FEWEST_DIMENSIONS and (row % 1).any() for row in whole)


def embedding_columns(kinds: Kinds, beside_text: bool) -> list[Cells]:
    """One column of lists; or, beside a text, numbered columns that evidently hold its embedding."""
    lists = [cells for cells, kind in kinds.items() if kind == "vector"]
    found = [c for c in lists if _is_embedding(c.name, list(map(as_vector, c.values[:50])), beside_text)]
    if found and not beside_text:
        return [only(found, "vectors", option("vector_column"))]
    if found or not beside_text:
        return found if len(found) == 1 else []
    stem, block = numbered_block(cells for cells, kind in kinds.items() if kind == "number")
    rows = list(np.array([cells.numbers()[:50] for cells in block]).T)
    name = "" if has_word(stem, {"feature"}) else stem
    return block if len(block) > 1 and np.isfinite(rows).all() and _is_embedding(name, rows, True) else []


def share_one_unit(types: dict[Cells, ColumnType]) -> bool:
    """Whether features are the coordinates of vectors, and not the columns of a table."""
    numeric = [cells for cells, own in types.items() if own.kind == "number"]
    stem, block = numbered_block(numeric)
    if _EMBEDDING_STEM.fullmatch(stem) and 2 * len(block) > len(types):
        return True
    if len(block) < min(len(types), _EMBEDDING_COLUMNS) and len(numeric) <= _MOST_COLUMNS:
        return False
    values = np.column_stack([cells.numbers(types[cells].decimal) for cells in numeric])
    if not np.isfinite(values).all() or any(types[cells].markers for cells in numeric):
        return False
    return len(numeric) > _MOST_COLUMNS or not any(unlike_scale_warnings(values))
