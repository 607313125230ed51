"""Files of one document a line, with or without a label before it."""

import re
from collections.abc import Iterator
from itertools import islice

from ibplane._samples import TEXT_NAMES, Cells, is_named, words
from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import LABEL_NAMES, are_labels
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table

_PREFIX = "__label__"
_FASTTEXT = re.compile(r"(?:^|\s)__label__(?:[^\s,;|]|[,;|]+(?=__label__))+(?:,?\s|$)")
_LABELS = r"__label__\S++(?:[\s,;|]++__label__\S++)*+"
_FASTTEXT_LABELS = re.compile(rf"^\s*{_LABELS}(?:\s+|$)|\s{_LABELS}\s*$")
_OPENING_WORDS = words(
    "a an the i we you he she it they this that my what how who why when where which is are do does can "
    "please hi hello dear rt"
)


def is_fasttext(head: list[str]) -> bool:
    lines = [line for line in head if line.strip()]
    return sum(bool(_FASTTEXT.search(line)) for line in lines) > len(lines) / 2


def leading_labels(head: list[str]) -> list[str]:
    """The first word of each line, if those words look like labels, and not like the start of a sentence."""
    lines = [line.split(maxsplit=1) for line in head if line.strip()]
    firsts, half = [line[0] for line in lines], len(lines) / 2
    plain = sum(bool(re.match(r"[-+_\[<]*\w|\+$", word)) for word in firsts)  # and not @names or bullets
    lettered = set(map(len, firsts)) == {1}  # Classes a, b and c are no articles.
    opening = not lettered and sum(word.lower() in _OPENING_WORDS for word in firsts) > half
    followed = sum(len(line) > 1 for line in lines) > half
    return firsts if plain > half / 2 and followed and not opening and are_labels(firsts) else []


def pieces_of_lines(text: Text, options: Options) -> Iterator[tuple[range, list[str]]]:
    """The lines without their ends, and their numbers; at least one piece."""
    lines, count, first = text.lines(), text.rows_at_once(options), text.skip + 1
    while (piece := [line.rstrip("\r\n") for line in islice(lines, count)]) or first == text.skip + 1:
        yield range(first, first + len(piece)), piece
        first += len(piece) or 1


def read_lines(text: Text, options: Options) -> Iterator[Table]:
    for numbers, lines in pieces_of_lines(text.skipping(bool(options.header)), options):
        yield Table(columns=[Cells("text", lines)], numbers=numbers, unit="line", notes=["one text a line"])


def read_labelled_lines(text: Text, fasttext: bool, options: Options) -> Iterator[Table]:
    for piece, (places, lines) in enumerate(pieces_of_lines(text, options)):
        numbers = [number for number, line in zip(places, lines, strict=True) if line.strip()]
        rows = [_fasttext_row(line) if fasttext else _split(line) for line in lines if line.strip()]
        named = rows and is_named(rows[0][0], LABEL_NAMES) and is_named(rows[0][1], TEXT_NAMES)
        if rows and not piece and (named if options.header is None else options.header):
            del rows[0], numbers[0]
        form = "fastText lines" if fasttext else "lines that start with a label"
        yield Table(numbers=numbers, unit="line", notes=[form]).holding(["label", "text"], rows)


def _split(line: str) -> tuple[str, ...]:
    return (*line.split(maxsplit=1), "")[:2]


def _fasttext_row(line: str) -> tuple[str, ...]:
    if line.startswith(_PREFIX) and _PREFIX not in line[len(_PREFIX) :]:
        return _split(line)
    return " ".join(_FASTTEXT_LABELS.findall(line)), _FASTTEXT_LABELS.sub("", line)
