"""Missing values and numbers, as people and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._typing._names import words
from ibplane._types import Floats

# What stands for a missing value, in lower case.
MISSING = {"", *words(r"? na n/a n.a. #n/a <na> nan nat null \n #value! #ref! #div/0! #name? #num! #null!")}
MISSING |= words("(null) #nv #n/d #n/b #н/д")  # as database tools and Excel in other languages write it
# These are missing only among numbers or dates. Among words they may well be a category.
GAPS = MISSING | words(". - -- – — none missing unknown .. n.d.") | {"no data", "not available"}

FEW_VALUES = 20  # so many numbers are always classes, as ratings are: a scale to 10 in half steps has 19

_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(GAPS, np.nan)
_USUAL_MARKER = re.compile(r"-?9{2,}(\.9+)?|-9|-[1-9]00+|-[789]{3,}\.\d+")
_NINES = -999, -9999, -99999
_FEWEST_REPEATS = 3  # of a marker; a value that is rarer may be a true extreme

# A list of numbers, as Python, NumPy or PyTorch prints it, or as at least four numbers side by side.
_BRACKETED = re.compile(
    r"\s*(?:array\(|tensor\()?[\[({]+\s*([-+\d.][^\[\](){}]*)[\])}]+(?:,\s*\w+=\S+)*\)?\s*"
)
_BARE = re.compile(r"\s*((?:[-+]?\d[\d.eE+-]*+[\s,;]++){3,}+[-+]?\d[\d.eE+-]*)\s*")
_TYPED = re.compile(r"(?:np\.|numpy\.|tensor|Decimal)\w*\('?([-+\w.]+)'?\)")  # as np.float32(0.5)

# A unit after a number, as in "13.5 kg", or before a fraction, as in "USD 9.50". "Store 12" is no amount.
_UNIT = re.compile(r"[-+]?\d[\d.,'\s]*+([^\d\s.,:/-]\D{0,11}[23]?)|([^\d\s-]{1,4})\s?-?\d+[.,][\d.,]+")


class Numeral(str):
    """The text of a number that its file stores as a number, so that its point is a decimal point."""


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    digits = rf"(?P<whole>{grouped}|\d*)(?:[{decimal}](?P<fraction>\d*))?(?P<power>e[-+]?\d+)?"
    sign = r"(?P<sign>[-+(]?(?:[$€£¥₹] ?-?)?)"
    return re.compile(rf"{sign}(?=[{decimal}]?\d){digits} ?(?P<unit>[%$€£¥₹]?)(?P<end>[-)]?)")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", r"\.")}


def _readings(cell: str) -> dict[str, float]:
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
    found = _readings(cell)
    if len(set(found.values())) > 1:
        return found.get(decimal or "")
    return next(iter(found.values()), _WORDS.get(cell.strip().lower()))


def split_unit(cell: str) -> tuple[str, str]:
    """A cell without its unit, and that unit in lower case and in the singular; "" if it has none."""
    match = _UNIT.fullmatch(cell.strip())
    if not match:
        return cell, ""
    unit = match[1] or match[2]
    return cell.replace(unit, "", 1).strip(), re.sub(r"(?<=\w\w)s$", "", unit.lower())


def is_ambiguous(cell: str) -> bool:
    """Whether the cell's value depends on the decimal mark."""
    return len(set(_readings(cell).values())) > 1


def needed_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks without which some cell is no number."""
    found = (_readings(cell) for cell in set(cells) if "." in cell or "," in cell)
    return {mark for own in found if len(own) == 1 for mark in own}


def as_vector(cell: Any) -> NDArray[Any] | None:
    """A list of numbers, also as a CSV file spells it; None for anything else."""
    if isinstance(cell, str):
        match = _BRACKETED.fullmatch(_TYPED.sub(r"\1", cell) if "(" in cell else cell) or _BARE.fullmatch(
            cell
        )
        cell = match and re.sub("[,;]", " ", match[1]).split()
    if isinstance(cell, np.ndarray) and cell.dtype.kind in "biuf":
        return cell.ravel()
    with suppress(ValueError, TypeError):
        if isinstance(cell, list | tuple) and cell:
            return np.array(cell, np.float64).ravel()
    return None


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
        inner = rest[1:-1] if len(rest) > FEW_VALUES else rest
        distance = np.abs(inner - value).min() / np.ptp(inner)
        usual, many = _USUAL_MARKER.fullmatch(f"{value:.10g}"), len(rest) > FEW_VALUES
        if many and value < 0 and inner[0] > value / 10:  # The others are hardly ever below 0.
            least = 0 if usual else 0.2
        elif many and value < 0 and usual:
            least = 0.2 if value in _NINES and counts[end] >= _FEWEST_REPEATS else 1
        else:
            least = 2 if usual or value < 0 else 10
        far = distance > least and (usual or (many and value % 1 == 0 and value != 0))
        if far and (counts[end] >= _FEWEST_REPEATS or value in _NINES):
            return (value, *find_markers(values[values != value]))
    return ()
