"""Which columns are the samples: a text, an embedding, or the features of a table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from ibplane._samples import (
    HEADING_NAMES,
    TEXT_NAMES,
    Cells,
    ColumnType,
    as_vector,
    ends_with,
    is_named,
    is_prose,
    name_key,
    unlike_scale_warnings,
    words,
)
from ibplane.datasets._clues import VECTOR_NAMES, has_word
from ibplane.datasets._table import examples, of_kind, only
from ibplane.datasets._words import option

# The names of two columns that make one text, such as sentence1 and sentence2, with a comma between them.
_PAIR = re.compile(
    r"(premise|context),hypothesis|question,(sentence|passage)|claim,evidence|1 string,2 string"
    rf"|(?P<stem>(?:{'|'.join(sorted(TEXT_NAMES))}) ?)(1,(?P=stem)2|a,(?P=stem)b)"
)
_NO_EMBEDDINGS = words(
    "token id mask offset indices position tag span label p prob proba probability probabilities logit score "
    "pred prediction"
)
_EMBEDDING_STEM = re.compile(r"[\W_]*(e|emb\w*|vec\w*|dim\w*|\w+_(emb|embedding|vec|vector|dim))[\W_]*")
_FEWEST_DIMENSIONS = 8  # fewer numbers beside a text are taken for an embedding only if they are named so
_EMBEDDING_COLUMNS = 64  # the smallest usual embedding; a table's numbered indicators are seldom so many
_MOST_COLUMNS = 1_000  # more columns of numbers are measurements of one kind, such as genes or word counts


def _are_pair(columns: Iterable[Cells]) -> bool:
    return bool(_PAIR.fullmatch(",".join(name_key(cells.name) for cells in columns)))


def text_columns(free: list[Cells]) -> list[Cells]:
    """The columns to join into each row's text. Equally likely ones are an error."""
    remedy = f"{option('text_column')}, once for each to join"
    if plain := [cells for cells in free if is_named(cells.name, {"text"})]:
        return [only(plain, "text", remedy)]
    worded = [cells for cells in of_kind(free, "text", "id", "category") if cells.floats is None][:30]
    if pairs := [[first, second] for first in worded for second in worded if _are_pair([first, second])]:
        return pairs[0]
    prose = of_kind(free, "text")
    if not any(cells.name for cells in prose):  # Without a header, nothing tells a heading from a body.
        return prose
    headings = [cells for cells in of_kind(worded, "text", "id") if ends_with(cells.name, HEADING_NAMES)]
    for test, names in (is_named, TEXT_NAMES), (ends_with, TEXT_NAMES), (ends_with, {"description"}):
        if bodies := [cells for cells in prose if test(cells.name, names)]:
            return [*(headings if len(headings) == 1 else []), only(bodies, "text", remedy)]
    return [only([cells for cells in free if cells in prose + headings], "text", remedy)]


def short_text(free: list[Cells], needs_label: bool) -> list[Cells]:
    """Single words and repeated phrases are the text where nothing else can be the samples."""
    worded = [cells for cells in of_kind(free, "id", "category") if cells.floats is None]
    texts = [
        cells
        for cells in worded
        if not has_word(cells.name, words("id url file path"))
        and (
            cells.kind == "id"
            or is_named(cells.name, TEXT_NAMES)
            or is_prose(cells)
            or not (cells.name or needs_label)
        )
    ]
    text = sorted(texts, key=lambda cells: len("".join(cells.sample)))[-1:]
    others = [cells for cells in of_kind(free, "number", "category") if cells not in text]
    return text if len(others) <= needs_label else []


def check_text_or_table(texts: list[Cells], features: list[Cells]) -> None:
    """A column that is not plainly the text may be a remark on the rows of a table."""
    text, varied = texts[-1], sum(cells.size > 1 for cells in features)
    if varied >= (2 if text.name else 4) and not (ends_with(text.name, TEXT_NAMES) or _are_pair(texts)):
        raise ValueError(
            f"the samples could be the texts of {examples(texts)}, or a table of {varied:,} other columns; "
            "give "
            f"{option('text_column', text.title.removeprefix('column '))} or {option('columns_as', 'table')}"
        )


def numbered_block(columns: Iterable[Cells]) -> tuple[str, list[Cells]]:
    """The most columns that are unnamed, or numbered under one name as e0 and e1 are, and that name."""
    blocks = defaultdict(list)
    for cells in columns:
        if re.search(r"\d|^$", cells.name):
            blocks[re.sub(r"\d+", "", cells.name).lower()].append(cells)
    return max(blocks.items(), key=lambda block: len(block[1]), default=("", []))


def _is_embedding(name: str, rows: Iterable[Any], beside_text: bool) -> bool:
    """Whether rows of numbers are an embedding, unlike token ids or probabilities."""
    if has_word(name, VECTOR_NAMES - {"x"}) and not has_word(name, {"id", "indices"}):
        return True
    whole = [row for row in rows if row is not None and np.isfinite(row).all()]
    if has_word(name, _NO_EMBEDDINGS) or (
        whole and all(row.min() >= 0 and abs(row.sum() - 1) < 0.02 for row in whole)
    ):
        return False
    return not beside_text or any(len(row) >= _FEWEST_DIMENSIONS and (row % 1).any() for row in whole)


def embedding_columns(free: list[Cells], beside_text: bool) -> list[Cells]:
    """One column of lists; or, beside a text, numbered columns that evidently hold its embedding."""
    found = [
        cells
        for cells in of_kind(free, "vector")
        if _is_embedding(cells.name, map(as_vector, cells.values[:50]), beside_text)
    ]
    if found or not beside_text:
        return found and [only(found, "vectors", option("vector_column"))]
    stem, block = numbered_block(of_kind(free, "number"))
    rows = np.array([cells.numbers()[:50] for cells in block]).T
    return block if np.isfinite(rows).all() and _is_embedding(stem.replace("feature", ""), rows, True) else []


def share_one_unit(types: dict[Cells, ColumnType]) -> bool:
    """Whether features are the coordinates of vectors, and not the columns of a table."""
    numeric = [cells for cells, own in types.items() if own.kind == "number"]
    stem, block = numbered_block(numeric)
    if _EMBEDDING_STEM.fullmatch(stem) and 2 * len(block) > len(types):
        return True
    if len(block) < min(len(types), _EMBEDDING_COLUMNS) and len(numeric) <= _MOST_COLUMNS:
        return False
    values = np.column_stack([cells.numbers(types[cells].decimal) for cells in numeric])
    if not np.isfinite(values).all() or any(own.markers for own in types.values()):
        return False
    return len(numeric) > _MOST_COLUMNS or not any(unlike_scale_warnings(values))
