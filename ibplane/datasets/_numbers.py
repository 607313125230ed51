"""Numbers as people and spreadsheets spell them: decimal marks, thousands, signs of units, and gaps."""

import re
import unicodedata
from collections.abc import Iterable

# What stands for a missing number, in lower case.
GAPS = {"", "?", ".", "-", "--", "–", "—", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"}
GAPS |= {"#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!", "missing"}
TRUTHS = {"true": 1.0, "false": 0.0}
MARKS = {".": "point", ",": "comma"}


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    digits = rf"(?P<whole>{grouped}|\d*)(?:[{decimal}](?P<fraction>\d*))?(?P<power>e[-+]?\d+)?"
    return re.compile(rf"(?P<sign>[-+]?)(?:[$€£¥₹] ?-?)?(?=[{decimal}]?\d){digits} ?(?P<unit>[%$€£¥₹]?)")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", r"\.")}


def _plain(cell: str) -> str:
    return (cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")).strip().lower()


def is_gap(cell: str) -> bool:
    return _plain(cell) in GAPS


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that can read it: "2,581" has two, and "2,58" has one."""
    found, text = {}, _plain(cell) if len(cell) < 60 else ""
    for mark, grammar in _GRAMMARS.items():
        if match := grammar.fullmatch(text):
            whole, sign = re.sub(r"\D", "", match["whole"]), "-" * ("-" in text[: match.start("whole")])
            value = float(f"{sign}{whole}.{match['fraction'] or 0}{match['power'] or ''}")
            found[mark] = value / 100 if match["unit"] == "%" else value
    return found


def number(cell: str, decimal: str | None) -> float | None:
    """NaN for a gap. None if it is no number, or if without a `decimal` mark it could be two."""
    if (text := _plain(cell)) in GAPS or text in TRUTHS:
        return TRUTHS.get(text, float("nan"))
    found = readings(text)
    if decimal is None and ("," not in text or len(found) == 1):
        return next(iter(found.values()), None)
    return found.get(decimal or "")


def evidence(cells: Iterable[str]) -> tuple[set[str], str | None]:
    """The decimal marks that some cell needs, and a cell whose value depends on the mark."""
    needed, ambiguous = set[str](), None
    for cell in dict.fromkeys(cells):
        if "." in cell or "," in cell:
            if len(found := readings(cell)) == 1:
                needed.update(found)
            elif found:
                ambiguous = ambiguous or cell.strip()
    return needed, ambiguous
