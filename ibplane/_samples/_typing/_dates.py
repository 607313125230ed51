"""Dates and times, as seconds since 1970."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser

_CLOCK = re.compile(
    r"T?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?(?: ?(?:[A-Z]{1,4}\b|[-+]\d\d:?\d\d))*"
)
# dateutil finds a date in nearly anything, so it gets only these shapes: 1/2/24, 01.02.24, 2024-02, 1 Feb 24.
_DAY = re.compile(
    r"\d+([-/])\d\d?\1\d+|\d{4}[-/]\d\d|\d{4}\.\d\d?\.\d\d?|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
    r"|(?=.*\d)[\w ,.-]{0,14}\b(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[\w ,./-]{0,22}"
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@lru_cache(100_000)  # The parser is slow, and many rows share a day.
def _midnight(day: str, day_first: bool) -> float | None:
    try:
        if _DAY.fullmatch(day):
            year_first = day[:4].isdecimal()
            return parser.parse(day, default=_EPOCH, dayfirst=day_first and not year_first).timestamp()
    except (ValueError, OverflowError):
        pass
    return None


def seconds(cell: str, day_first: bool = False) -> float | None:
    """None if the cell is no date. A time without a zone is taken as UTC, so that no machine differs."""
    try:
        moment = datetime.fromisoformat(cell)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        midnight = _midnight(_CLOCK.sub("", cell[:60]).strip(" ,"), day_first)
    clock = _CLOCK.search(cell)
    if midnight is None or clock is None:
        return midnight
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
    return midnight + 3600 * hour + 60 * int(clock[2]) + float(clock[3] or 0)


def is_day_first(cells: Iterable[str]) -> bool:
    """Whether some date can only be day first, or has points between its parts, as no US date has."""
    return any(map(re.compile(r"\s*((1[3-9]|[23]\d)[-/]|\d\d?\.)").match, cells))
