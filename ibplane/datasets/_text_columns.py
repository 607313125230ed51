"""Which columns hold the text: by their names, or else by their content."""

import re
from dataclasses import dataclass

from ibplane.datasets import _clues as clues
from ibplane.datasets._clues import BODY_NAMES, HEADING_NAMES, ID_NAMES, filled, is_named
from ibplane.datasets._features import holds_categories
from ibplane.datasets._table import RawTable
from ibplane.datasets._words import listing, option, to_change

_PAIRS = [
    ("premise", "hypothesis"),
    ("context", "hypothesis"),
    ("question", "sentence"),
    ("question", "passage"),
    ("claim", "evidence"),
]
_PAIR_MARK = re.compile(r"(.*?) ?(?:[12]|\b[ab])\b(.*)")  # the 1 of "sentence1", or the b of "text b"
_FEW_PHRASES = 5  # a column with no more different phrases than this holds the answers of a form
_ROW_NAMES = ID_NAMES | {"file", "filename", "path", "image", "sample"}  # such a column names its rows


@dataclass(frozen=True)
class _Candidates:
    """The columns that could hold the text, and the clues to each. A column can be in several lists."""

    worded: list[int]  # all of them: they hold neither numbers nor ids
    prose: list[int]  # their cells have several words
    varied: list[int]  # their cells seldom repeat, unlike those of labels and categories
    headings: list[int]  # varied, and named like "title"
    bodies: list[int]  # named like "review" or "message"

    @classmethod
    def among(cls, table: RawTable, free: list[int], numeric: list[int]) -> "_Candidates":
        worded = table.worded([index for index in free if filled(table.samples[index])] or free)
        if len(numeric) > 1:  # beside other numbers, a numeric column with some words in it is no text
            worded = [index for index in worded if index not in numeric]
        varied = [index for index in worded if not clues.are_labels(table.samples[index])]
        last_word = {index: (clues.name_words(table.names[index]) or [""])[-1] for index in worded}
        return cls(
            worded=worded,
            prose=[index for index in worded if clues.are_prose(table.samples[index])],
            varied=varied,
            headings=[index for index in varied if is_named(last_word[index], HEADING_NAMES)],
            bodies=[index for index in worded if is_named(last_word[index], BODY_NAMES)],
        )

    def has_clear_text(self) -> bool:
        """Whether some varied column is prose, or is named as a text."""
        return any(index in self.varied for index in (*self.prose, *self.headings, *self.bodies))


def text_columns(
    table: RawTable, free: list[int], has_vectors: bool, numeric: list[int] | None, lacks_label: bool
) -> list[int]:
    """The columns to join into each row's text; none if the samples are vectors or rows of a table.

    `free` are the columns without a role so far, and `numeric` are those of them that hold numbers. It is
    None where the samples cannot be rows of a table. `lacks_label` says that one free column will become the
    label.
    """
    if plain := [index for index in free if is_named(table.names[index], {"text"})]:
        return [table.only(plain, "text", option("text_column"))]
    if len(table.names) == 1 and free and not has_vectors:
        return free
    found = _Candidates.among(table, free, numeric or [])
    if pair := _pair(table, found.worded):
        return pair
    if not found.has_clear_text() and (has_vectors or _is_tabular(table, found, numeric, lacks_label)):
        return []
    return _likeliest(table, found)


def _is_tabular(table: RawTable, found: _Candidates, numeric: list[int] | None, lacks_label: bool) -> bool:
    """Whether there are enough numbers and categories to make a table.

    The more some column looks like a text, the more of them it takes.
    """
    if numeric is None:
        return False
    short_texts = [index for index in found.varied if not table.has_word(index, _ROW_NAMES)]
    recurring = [i for i in found.worded if i not in short_texts and holds_categories(table, i)]
    numbers, categories = len(numeric), len(recurring) - lacks_label
    if short_texts or found.bodies:  # Short or repeated texts may come with a few facts about them.
        return numbers >= 4 or numbers + categories >= 8
    if numbers and not found.worded:
        return True
    if numbers and categories == 0 and not all(map(table.has_classes, numeric)):
        return True  # Some numeric column is a measurement, and so cannot be the label of a text.
    if not found.prose:
        return numbers + categories >= 2
    answers_of_a_form = all(len(set(table.samples[index])) <= _FEW_PHRASES for index in found.prose)
    return numbers + categories >= (3 if answers_of_a_form else 4)


def _likeliest(table: RawTable, found: _Candidates) -> list[int]:
    """The body of the text, after its heading if there is just one. Equally likely columns are an error."""
    prose = [index for index in found.prose if index in found.varied] or found.prose
    if prose and not any(table.names):  # Without a header, nothing tells a heading from a body.
        return prose
    bodies = (  # the best clue first
        [index for index in found.bodies if index in prose]
        or [index for index in found.bodies if index in found.varied or not prose]
        or [index for index in prose if index not in found.headings]
    )
    if bodies:
        named_exactly = [index for index in bodies if is_named(table.names[index], BODY_NAMES)]
        body = table.only(named_exactly or bodies, "text", f"{option('text_column')}, once for each to join")
        return [*found.headings, body] if len(found.headings) == 1 else [body]
    if others := found.headings or found.varied or found.worded:
        return [table.only(others, "text", option("text_column"))]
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
    """Warnings where the choice of `texts` may be wrong: columns were joined, or others were passed over."""
    varied = [index for index in table.worded(unused) if not clues.are_labels(table.samples[index])]
    warnings, named = [], any(table.has_word(index, BODY_NAMES | HEADING_NAMES) for index in texts)
    if len(texts) > 1:
        joined = " and ".join(map(table.title, texts))
        warnings.append(f"joined {joined}, though a column such as a comment can give the label away")
    if prose := [index for index in varied if clues.are_prose(table.samples[index])]:
        warnings.append(f"passed over the prose in {listing(map(table.title, prose))}")
    guessed = len(texts) == 1 and not named
    if guessed and len(numeric) > (3 if clues.are_prose(table.samples[texts[0]]) else 1):
        numbers = listing(map(table.title, numeric), 3)
        warnings.append(
            f"read {table.examples(texts)} as text, and not the numbers in {numbers}, which "
            f"{option('columns_as', 'table')} reads"
        )
    return [f"{warning}; {to_change('text_column')}" for warning in warnings]
