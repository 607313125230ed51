"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ibplane._samples import Numeral
from ibplane.datasets._bytes import Text
from ibplane.datasets._formats._records import Records, records_in
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import offer, option

_START = re.compile(r'(\s*(//|#|```).*\n)*+\s*(\{\s*("|\}|$)|\[\s*(\{|\[\s*["\d\-\[\]]|"|\]\s*$|$))')
_NUMBERS = re.compile(r"\s*\[[-+\d.eE,\s]{8,}+(\]\s*(\n|$)|$)")
_QUOTED_CELL = re.compile(r'\s*"(?:[^"\\]|\\.|"")*"[,;\t|]')
_GAP = re.compile(r"(?:[\s,\ufeff]|(?://|#|```).*)*+")  # around values: comments and Markdown fences too
# JSON can escape half of a character, which nothing can print or save. The first group is what stays.
_HALF_CHARACTER = re.compile(r"\\(?i:(\\|ud[89ab]..\\ud[c-f]..)|ud[89a-f]..)")
# Numbers stay as they are written, like the cells of a CSV file.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=Numeral, parse_constant=lambda _: None, strict=False)


def recognises(text: Text) -> bool:
    start = text.read(1000)
    declared = text.suffix in (".json", ".jsonl", ".ndjson") and start.lstrip().startswith(tuple('{["'))
    return bool(_START.match(start) or _NUMBERS.match(start) or (declared and not _QUOTED_CELL.match(start)))


def read(text: Text, options: Options) -> Iterator[Table]:
    records, skipped = Records(options, "JSON"), text.skip
    try:
        for piece in _pieces(text, options):
            values = list(
                _values(_HALF_CHARACTER.sub(lambda found: found[0] if found[1] else "\ufffd", piece))
            )
            single = len(values) == 1 and skipped == text.skip
            skipped += piece.count("\n")
            yield records.table(records_in(values[0], options) if single else values)
    except json.JSONDecodeError as error:
        place = f"line {skipped + error.lineno}, character {error.colno}"
        raise ValueError(
            f"the JSON is broken at {place} ({error.msg}); mend it" + offer(f", or give {option('format')}")
        ) from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply; give a list of flat records") from None


def _pieces(text: Text, options: Options) -> Iterator[str]:
    count = text.rows_at_once(options)
    if (text.longer or text.head.count(b"\n") > count) and _has_a_value_a_line(text):
        with text.open() as stream:
            while piece := "".join(islice(stream, count)):
                yield piece
    else:
        yield text.read()


def _has_a_value_a_line(text: Text) -> bool:
    lines = [line for line in text.read(len(text.head) // 4).split("\n", 20)[:-1] if line.strip()]
    try:
        return len(lines) > 1 and all(len(list(_values(line))) == 1 for line in lines)
    except json.JSONDecodeError:
        return False


def _values(text: str) -> Iterator[Any]:
    end = count = 0
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        value, end = _DECODER.raw_decode(text, start)
        check_limit("rows", count := count + 1)
        yield value
