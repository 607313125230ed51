"""Text without a mark of its format: CSV and its kin, lines that start with a label, or bare lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import filled, is_column_name
from ibplane.datasets._formats._csv import read_delimited
from ibplane.datasets._formats._lines import is_fasttext, leading_labels, read_labelled_lines, read_lines
from ibplane.datasets._formats._sniffer import Dialect, is_fence, sniff
from ibplane.datasets._formats._spaced import are_spaced_numbers, read_spaced
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import offer, option

_HEAD_LINES, _HEAD_CHARACTERS = 3_000, 1_000_000


def read(text: Text, options: Options) -> Iterator[Table]:
    form = options.format or ("csv" if options.separator or options.numbers else None)
    if form == "lines":
        return read_lines(text, options)
    start = text.read(100)
    if stated := re.match(r'"?sep=(.)"?[,;\t ]*(\r|\n|$)', start, re.IGNORECASE):
        text, form = text.skipping(1), "csv"
        options = replace(options, separator=options.separator or stated[1])
    if form is None and re.match(r"\s*<(\?xml|!doctype|html)", start, re.IGNORECASE):
        raise ValueError(
            "the file is XML or a web page; export the data as CSV" + offer(f", or give {option('format')}")
        )
    head = list(_head(text))
    if form == "labelled-lines":
        return read_labelled_lines(text, is_fasttext(head), options)
    above = list(takewhile(lambda line: not is_fence(line), head))
    # Only a title or a sentence, which is no row, may come before the fence.
    if len(above) < len(head) and len(filled(above)) <= 1 and not re.search(r"[^:.!\s]\s*$", "".join(above)):
        text = replace(text.skipping(len(above) + 1), fenced=True)
        head, form = [line for line in _head(text) if not is_fence(line)], "csv"
    if options.separator in (None, " ") and are_spaced_numbers(head, options):
        return read_spaced(text, options)
    dialect = sniff(head, options)
    if dialect.named or options.separator:
        return read_delimited(text, dialect, options)
    if form is None and is_fasttext(head):
        return read_labelled_lines(text, True, options)
    if form == "csv":
        return read_delimited(text, dialect if dialect.agreement else Dialect(), options)
    heading = head and is_column_name(head[0].strip().strip('"'), options) and options.header is not False
    if heading and not (options.labelled and (dialect.labelled or dialect.regular) and dialect.tight):
        return read_delimited(text, Dialect(), options)
    words = leading_labels(head)
    if options.labelled:
        doubtful = (not dialect.tight and text.suffix != ".csv") or not (dialect.labelled or dialect.tab)
        if doubtful and words and not any(dialect.separator in word for word in words):
            return read_labelled_lines(text, False, options)
        return (
            read_delimited(text, dialect, options)
            if dialect.labelled or dialect.regular
            else read_lines(text, options)
        )
    # A line to predict or encode is split only on good evidence.
    as_table = text.suffix in (".csv", ".tsv")
    if dialect.numeric > 0.9 or (
        dialect.tight and (dialect.tab or (dialect.regular and (as_table or dialect.labelled)))
    ):
        return read_delimited(text, dialect, options)
    if words and all(word.lstrip("+-").isdecimal() for word in words):
        return read_labelled_lines(text, False, options)
    tables = (
        read_delimited(text, Dialect(), options) if as_table or options.quotes else read_lines(text, options)
    )
    if len(words) < 10 or not 1 < len(set(words)) <= len(words) / 5:
        return tables
    doubt = (
        f"each line is one text in {{}}; if it starts with a label, give {option('format', 'labelled-lines')}"
    )
    return (replace(table, findings={doubt: list(table.numbers)}) for table in tables)


def _head(text: Text) -> Iterator[str]:
    size = 0
    for count, line in enumerate(text.lines(), 1):
        yield line
        size += len(line)
        if count == _HEAD_LINES or size > _HEAD_CHARACTERS * (1 if count > 50 else 4):
            return
