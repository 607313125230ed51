"""Files of one document a line, with or without a label before it."""

import re
from collections.abc import Iterator

from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import BODY_NAMES, LABEL_NAMES, are_labels, is_named
from ibplane.datasets._limits import check_limit
from ibplane.datasets._table import Options, Row, Table

_FASTTEXT = re.compile(r"(?:^| )__label__[^\s,;|]+(?:\s|$)")
_FASTTEXT_LABEL = re.compile(r"^\s*(?:__label__\S+(?:\s+|$))+|(?:\s__label__\S+)+\s*$")


def is_fasttext(head: list[str]) -> bool:
    lines = [line for line in head if line.strip()]
    return sum(bool(_FASTTEXT.search(line)) for line in lines) > len(lines) / 2


def leading_labels(head: list[str]) -> list[str]:
    """The first word of each line, if those words look like labels."""
    lines = [words for line in head if (words := line.split(maxsplit=1))]
    words = [line[0] for line in lines]
    plain = sum(word[0].isalnum() or word[0] in "+-_[<" for word in words) > 0.7 * len(words)  # not @names
    return words if plain and are_labels(words) and sum(map(len, lines)) > 1.5 * len(lines) else []


def _numbered(text: Text) -> Iterator[tuple[int, str]]:
    for count, line in enumerate(text.lines(), 1):
        check_limit("rows", count)
        yield text.skip + count, line.rstrip("\r\n")


def read_lines(text: Text, options: Options) -> Table:
    rows: list[Row] = [(line,) for _, line in _numbered(text)]
    del rows[: bool(options.header)]
    first = text.skip + 1 + bool(options.header)
    numbers = range(first, first + len(rows))
    return Table(names=[""], rows=rows, numbers=numbers, unit="line", notes=["one text a line"])


def read_labelled_lines(text: Text, fasttext: bool, options: Options) -> Table:
    rows: list[Row] = []
    numbers = []
    for number, line in _numbered(text):
        if line.strip():
            rows.append(_fasttext_row(line) if fasttext else (*line.split(maxsplit=1), "")[:2])
            numbers.append(number)
    notes = ["fastText lines" if fasttext else "lines of a label, a space and the text"]
    named = rows and is_named(rows[0][0], LABEL_NAMES) and is_named(rows[0][1], BODY_NAMES)
    if rows and (named if options.header is None else options.header):
        notes.append(f"header in line {numbers[0]}")
        del rows[0], numbers[0]
    return Table(names=["label", "text"], rows=rows, numbers=numbers, unit="line", notes=notes)


def _fasttext_row(line: str) -> Row:
    if "__label__" not in line[10:] and line.startswith("__label__"):
        return (*line.split(maxsplit=1), "")[:2]
    return " ".join(_FASTTEXT_LABEL.findall(line)), _FASTTEXT_LABEL.sub("", line)
