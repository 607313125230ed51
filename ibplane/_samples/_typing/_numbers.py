"""Missing values and numbers, as people and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from ibplane._types import Floats

# What stands for a missing value, in lower case.
MISSING = {"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n"}
MISSING |= {"#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}
# These are missing only among numbers or dates. Among words they may well be a category.
GAPS = MISSING | {".", "-", "--", "–", "—", "none", "missing", "unknown"}

_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(GAPS, np.nan)
_USUAL_MARKER = re.compile(r"-?9{2,}(\.9+)?|-9|-[1-9]00+")
_FEWEST_REPEATS = 3  # of a marker; a value that is rarer may be a true extreme


class Numeral(str):
    """The text of a number that its file stores as a number, so that its point is a decimal point."""


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    digits = rf"(?P<whole>{grouped}|\d*)(?:[{decimal}](?P<fraction>\d*))?(?P<power>e[-+]?\d+)?"
    sign = r"(?P<sign>[-+(]?(?:[$€£¥₹] ?-?)?)"
    return re.compile(rf"{sign}(?=[{decimal}]?\d){digits} ?(?P<unit>[%$€£¥₹]?)(?P<end>[-)]?)")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", r"\.")}


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that can read it: "2,581" has two, and "2,58" has one."""
    if isinstance(cell, Numeral):
        return {".": float(cell)}
    found = {}
    text = unicodedata.normalize("NFKC", cell[:60]).replace("−", "-").strip().lower()
    for mark, grammar in _GRAMMARS.items():
        match = grammar.fullmatch(text)
        if match and ("(" in text) == (")" in text):
            whole = re.sub(r"\D", "", match["whole"])
            value = float(f"{whole}.{match['fraction'] or 0}{match['power'] or ''}")
            negative = "-" in match["sign"] or match["end"]  # Accounts write -5 as (5) or as 5-.
            found[mark] = (-value if negative else value) / (100 if match["unit"] == "%" else 1)
    return found


def number(cell: str, decimal: str | None = ".") -> float | None:
    """NaN for a missing value, and None for no number. `decimal` settles a cell that could be two."""
    if decimal != ",":
        try:
            return float(cell)
        except ValueError:
            pass
    found = readings(cell)
    if len(set(found.values())) > 1:
        return found.get(decimal or "")
    return next(iter(found.values()), _WORDS.get(cell.strip().lower()))


def decimal_evidence(cells: Iterable[str]) -> tuple[set[str], str | None]:
    """The decimal marks that some cell needs, and a cell whose value depends on the mark."""
    found = {cell: readings(cell) for cell in cells if "." in cell or "," in cell}
    needed = {mark for own in found.values() if len(own) == 1 for mark in own}
    return needed, next((cell for cell, own in found.items() if len(own) > 1), None)


def find_markers(values: Floats) -> tuple[float, ...]:
    """The values, such as -9999, that are repeated far outside the others and so stand for missing ones.

    A usual marker need not lie so far out as another value, which may be the cap of a scale. 0 is never one.
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) < 3:
        return ()
    for end in (0, -1):
        value, rest = float(distinct[end]), np.delete(distinct, end)
        # A second marker, as 999 beside -999 or -8888 beside -9999, must not hide the first.
        inner = rest[1:-1] if len(rest) > 20 else rest
        distance = np.abs(inner - value).min() / np.ptp(inner)
        if _USUAL_MARKER.fullmatch(f"{value:.10g}"):
            alone_below_zero = value < -9 and len(rest) > 20 and inner[0] > value / 10
            far = distance > 2 or alone_below_zero
        else:
            far = value % 1 == 0 and value != 0 and len(rest) > 20 and distance > (2 if value < 0 else 10)
        if far and (counts[end] >= _FEWEST_REPEATS or value in (-999, -9999, -99999)):
            return (value, *find_markers(values[values != value]))
    return ()
