"""Which columns hold the text: by their names, or else by their content."""

import re

from ibplane.datasets import _clues as clues
from ibplane.datasets._clues import BODY_NAMES, HEADING_NAMES, ID_NAMES, filled, is_named
from ibplane.datasets._features import holds_categories
from ibplane.datasets._table import RawTable
from ibplane.datasets._words import listing, option

_PAIRS = [
    ("premise", "hypothesis"),
    ("context", "hypothesis"),
    ("question", "sentence"),
    ("question", "passage"),
    ("claim", "evidence"),
]
_PAIR_MARK = re.compile(r"(.*?) ?(?:[12]|\b[ab])\b(.*)")
_FEW_PHRASES = 5  # so few different phrases are the answers of a form, and no corpus
_ROW_NAMES = ID_NAMES | {"file", "filename", "path", "image", "sample"}


def text_columns(
    table: RawTable, free: list[int], has_vectors: bool, numeric: list[int] | None, lacks_label: bool
) -> list[int]:
    """No column, if the table is evidently one of vectors or of features. `numeric` None bars features."""
    if plain := [index for index in free if is_named(table.names[index], {"text"})]:
        return [table.only(plain, "text", option("text_column"))]
    if len(table.names) == 1 and free and not has_vectors:
        return free
    worded = table.worded([index for index in free if filled(table.samples[index])] or free)
    worded = [index for index in worded if index not in (numeric or ())] if len(numeric or ()) > 1 else worded
    prose = [index for index in worded if clues.are_prose(table.samples[index])]
    varied = [index for index in worded if not clues.are_labels(table.samples[index])]
    last_word = {index: (clues.name_words(table.names[index]) or [""])[-1] for index in worded}
    headings = [index for index in varied if is_named(last_word[index], HEADING_NAMES)]
    named = [index for index in worded if is_named(last_word[index], BODY_NAMES)]
    if pair := _pair(table, worded):
        return pair
    evident = [index for index in varied if index in prose or index in headings or index in named]
    unnamed = [index for index in varied if not table.has_word(index, _ROW_NAMES)]
    recurring = [index for index in worded if index not in unnamed and holds_categories(table, index)]
    numbers, categories = (0, 0) if numeric is None else (len(numeric), len(recurring) - lacks_label)
    if unnamed or named:  # Short or repeated texts may come with a few facts about them.
        tabular = numbers >= 4 or numbers + categories >= 8
    else:
        phrases = all(len(set(table.samples[index])) <= _FEW_PHRASES for index in prose)
        tabular = numbers + categories >= (2 if not prose else 3 if phrases else 4) or (
            numbers > 0 and not worded
        )
        tabular |= numbers > 0 and categories == 0 and not all(map(table.has_classes, numeric or ()))
    if not evident and (has_vectors or tabular):
        return []
    prose = [index for index in prose if index in varied] or prose
    if prose and not any(table.names):
        return prose
    bodies = [index for index in named if index in prose] or [i for i in named if i in varied or not prose]
    if bodies := bodies or [index for index in prose if index not in headings]:
        bodies = [index for index in bodies if is_named(table.names[index], BODY_NAMES)] or bodies
        body = table.only(bodies, "text", f"{option('text_column')}, once for each to join")
        return [*headings, body] if len(headings) == 1 else [body]
    if candidates := headings or varied or worded:
        return [table.only(candidates, "text", option("text_column"))]
    raise no_samples(table)


def _pair(table: RawTable, columns: list[int]) -> list[int]:
    """Two columns such as premise and hypothesis, or sentence1 and sentence2."""
    keys = {clues.name_key(table.names[index]): index for index in columns}
    halves: dict[str, list[int]] = {}
    for key, index in keys.items():
        if (match := _PAIR_MARK.fullmatch(key)) and is_named(
            stem := match[1] + match[2], BODY_NAMES | {"string"}
        ):
            halves.setdefault(stem, []).append(index)
    pairs = [[keys[a], keys[b]] for a, b in _PAIRS if a in keys and b in keys]
    return next((pair for pair in (*pairs, *halves.values()) if len(pair) == 2), [])


def no_samples(table: RawTable) -> ValueError:
    shown = table.examples(range(len(table.names)))
    return ValueError(
        f"no column holds text or vectors: {shown}; give {option('text_column')} or {option('vector_column')}"
    )


def text_warnings(table: RawTable, texts: list[int], unused: list[int], numeric: list[int]) -> list[str]:
    """A comment on a row can give its label away, and a text that is passed over may be the one meant."""
    varied = [index for index in table.worded(unused) if not clues.are_labels(table.samples[index])]
    warnings, named = [], any(table.has_word(index, BODY_NAMES | HEADING_NAMES) for index in texts)
    if len(texts) > 1:
        joined = " and ".join(map(table.title, texts))
        warnings.append(f"joined {joined}, though a column such as a comment can give the label away")
    if prose := [index for index in varied if clues.are_prose(table.samples[index])]:
        warnings.append(f"passed over the prose in {listing(map(table.title, prose))}")
    if (
        len(texts) == 1
        and not named
        and len(numeric) > (3 if clues.are_prose(table.samples[texts[0]]) else 1)
    ):
        numbers = listing(map(table.title, numeric), 3)
        warnings.append(
            f"read {table.examples(texts)} as text, and not the numbers in {numbers}, which "
            f"{option('columns_as', 'table')} reads"
        )
    return [f"{warning}; {option('text_column')} chooses" for warning in warnings]
