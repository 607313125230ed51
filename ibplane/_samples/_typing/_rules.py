"""The ordered rules that say what a column holds."""

import re
from collections import Counter
from collections.abc import Callable
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from ibplane._samples._typing._dates import seconds
from ibplane._samples._typing._names import HEADING_NAMES, TEXT_NAMES, TIME_NAMES, ends_with, words
from ibplane._samples._typing._numbers import FEW_VALUES, GAPS, as_vector, number

if TYPE_CHECKING:
    from ibplane._samples._typing._cells import Cells

_ID_NAMES = words(
    "id idx index key row rowname code number no nr num serial ref patient subject customer user case sample "
    "record account participant obs pk"
)
_ID_NAMES |= {f"{name}id" for name in _ID_NAMES | words("order product item employee transaction")}
_CHANCE_REPEATS = 10  # Where amounts would have so many, a column without any is one of ids.
_NEARLY_DISTINCT = 0.85  # of the rows; UCI's breast-cancer table repeats 8% of its ids
_FEWEST_UNNAMED = 30  # rows, to show an id that has no telling name
_LONGEST_CATEGORY = 50  # characters, on average
_LONGEST_NAME = 6  # words, on average
_MOST_TOKENS = 16  # so few whole numbers in a cell may be a text of numbered tokens, or a row's labels
_PADDED_CODE = re.compile(r"(?!000)0\d{4,}")
# Thai, Chinese and Japanese have no spaces: there, two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\d\u0e00-\u0eff\u3040-\u9fff]{2,}\S*")


def recur(counts: Counter[str]) -> bool:
    """Whether nearly all rows repeat a value. By Good and Turing, a new row then brings no new one."""
    rows, once = counts.total(), list(counts.values()).count(1)
    return len(counts) < rows and once <= max(min(3, rows // 2), rows / 10)


def _holds_lists(cells: "Cells") -> bool:
    some = [cell.replace("...", "") if isinstance(cell, str) else cell for cell in cells.values[:30]]
    sizes = [len(vector) for vector in map(as_vector, some) if vector is not None and len(vector) > 1]
    if 2 * len(sizes) <= len(some):
        return False
    bare = re.fullmatch(r"[\d\s,;]*", str(some[0]))
    return not (bare and (len(set(sizes)) > 2 or max(sizes) <= _MOST_TOKENS))


def _present(cells: "Cells") -> list[str]:
    return [cell.strip() for cell in cells.sample if cell.strip().lower() not in GAPS]


def holds_numbers(cells: "Cells") -> bool:
    """Whether the cells are meant as numbers, though one may be faulty. "2, 3, 4, more" are categories."""
    if cells.floats is not None:
        return True
    values = _present(cells)
    numerals = [cell for cell in values if number(cell) is not None]
    if 2 * len(numerals) <= len(values):
        return False
    if len(numerals) == len(values) or not re.fullmatch(r"(?i)([\d-]|true|false)*", "".join(numerals)):
        return True
    return len(numerals) >= 0.9 * len(values) and cells.size > FEW_VALUES


def _numbers_the_rows(cells: "Cells") -> bool:
    """Whether whole numbers only tell the rows apart: they count them, or their name suggests ids."""
    if not holds_numbers(cells):
        return False
    values = cells.numbers()[np.isfinite(cells.numbers())]
    if ends_with(cells.name, {"date"}) and ((values > 2e4) & (values < 8e4)).all():
        return True  # days since 1900, as spreadsheets count them
    if len(values) < 2 or (values % 1).any():
        return False
    if ends_with(cells.name, TIME_NAMES) and values.min() > max(1e7, np.ptp(values)):
        return True  # such as seconds since 1970
    many, share = len(values) >= _FEWEST_UNNAMED, cells.size / len(values)
    # An unnamed first column is where pandas writes its index, and where other files have their ids.
    suggested = re.match(r"(?i)_*(id|index|unnamed)(\b|_)", cells.name) or (
        many and cells.title == "column 1"
    )
    dense = np.ptp(values) < 1.5 * cells.size
    if ends_with(cells.name, {"id"}):
        return share >= 0.5
    if suggested or ends_with(cells.name, _ID_NAMES):  # Amounts repeat by chance, and long numbers do not.
        return share >= (_NEARLY_DISTINCT if dense or np.median(values) > 1e5 else 1)
    # Ids keep their gaps when rows are removed. Even steps may be a design's doses, and times never repeat.
    crowded = many and share == 1 and len(values) ** 2 > 2 * _CHANCE_REPEATS * np.ptp(values)
    has_gaps = crowded and np.ptp(np.diff(np.sort(values))) > 0 and not ends_with(cells.name, TIME_NAMES)
    shuffled = has_gaps or (many and share == 1 and dense)
    return bool(shuffled or (len(values) > 4 and (np.diff(values) == 1).all()))


def _numbers_things(cells: "Cells") -> bool:
    """Recurring whole numbers are no amounts if they are named like store_id, or written like zip codes."""
    if not all(cell.removesuffix(".0").isdecimal() for cell in cells.sample):
        return False
    # Months and times of day have leading zeros too, but are shorter. Padded amounts have more of them.
    are_codes = len(set(map(len, cells.sample))) == 1 and _PADDED_CODE.fullmatch(min(cells.sample))
    return bool(are_codes) or ends_with(cells.name, {"id"})


def _holds_dates(cells: "Cells") -> bool:
    if cells.floats is not None and cells.floats[0] < 1e7:  # Only a number such as 20240131 can be a date.
        return False
    values = _present(cells)[:30]
    return sum(seconds(cell) is not None for cell in values) > 0.8 * len(values)


def _is_named_text(cells: "Cells") -> bool:
    """Under the name of a text, cells need only have spaces. Addresses under "email" have none."""
    return ends_with(cells.name, TEXT_NAMES) and fmean(" " in cell.strip() for cell in cells.sample) > 0.25


def is_prose(cells: "Cells") -> bool:
    """Whether the cells have several words, and are not the names of people, places or things."""
    joined = " ".join(cell[:200] for cell in cells.sample)
    found = _WORD.findall(joined)
    length = len(found) / max(len(cells.sample), 1)
    if length < 2.5 or sum(map(str.isdigit, joined)) > len(joined) / 3:
        return False
    capitals = fmean(map(str.istitle, found)) > 0.7 and not ends_with(cells.name, HEADING_NAMES)
    return length > _LONGEST_NAME or not (capitals or ends_with(cells.name, {"name", "address"}))


def _holds_categories(cells: "Cells") -> bool:
    """Whether the values recur. Prose must be the few answers of a form, since texts can have copies too."""
    if fmean(map(len, cells.sample)) > _LONGEST_CATEGORY and len(set(cells.sample)) > FEW_VALUES:
        return False
    rows = cells.counts.total()
    if cells.size > max(FEW_VALUES, rows / 10) and is_prose(cells):
        return False
    return 2 * cells.size <= rows or recur(cells.counts)


# The first rule that a column meets gives its kind. What meets none, such as a name or an address, is an id.
RULES: list[tuple[str, Callable[["Cells"], Any]]] = [
    ("vector", _holds_lists),
    ("empty", lambda cells: not cells.sample if cells.floats is None else not cells.size),
    ("date", _holds_dates),
    ("category", lambda cells: cells.declared),
    ("id", _numbers_the_rows),
    ("category", _numbers_things),
    ("number", lambda cells: holds_numbers(cells) or cells.unit),
    ("text", _is_named_text),
    ("category", _holds_categories),
    ("text", is_prose),
]
