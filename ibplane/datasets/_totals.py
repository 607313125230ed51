"""The rows at the foot or the head of a table that sum up the others."""

import re

import numpy as np

from ibplane._samples import Cells, cell_text, decimal_marks, number
from ibplane._types import Longs
from ibplane.datasets._table import Table

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sums?|summe|gesamt|somme|totale|average|avg|mean|итого|合计|合計):?", re.I
)
_FEWEST_SUMMED = 4  # rows; the last of fewer may be their sum by chance
_MOST_NOTES = 5  # rows below a total, such as its source or other statistics


def totals(table: Table, starts: bool, ends: bool) -> list[int]:
    """`starts` and `ends` say whether the table is the first and the last piece of its file."""
    rows, found = np.arange(len(table)), []
    for row in rows[_FEWEST_SUMMED:-1][-_MOST_NOTES:].tolist() if ends else ():
        if _is_named_total(table, row) and _holds_sums(table, row, rows[:row], starts):
            rows, found = rows[:row], rows[row:].tolist()
            break
    for side, reached in (-1, ends), (0, starts):
        while reached and len(rows) > _FEWEST_SUMMED:
            row, rows_beside = int(rows[side]), np.delete(rows, side)
            if not (_is_named_total(table, row) or _holds_sums(table, row, rows_beside, starts and ends)):
                break
            found.append(row)
            rows = rows_beside
    return found


def _filled(table: Table, row: int) -> dict[Cells, str]:
    return {cells: text for cells in table.columns if (text := cell_text(cells.values[row]).strip())}


def _is_named_total(table: Table, row: int) -> bool:
    """Whether a row has only numbers beside a word such as "Total"."""
    texts = _filled(table, row)
    worded = [cells for cells, text in texts.items() if number(text) is None]
    return len(texts) > len(worded) == 1 and all(
        _TOTAL.fullmatch(texts[own]) and own.counts[texts[own]] == 1 for own in worded
    )


def _holds_sums(table: Table, row: int, others: Longs, whole: bool) -> bool:
    """Whether most of a row's numbers are sums. Unless the table is its `whole` file, they sum more rows."""
    numeric = [cells for cells, text in _filled(table, row).items() if number(text) is not None]
    sums = 0
    for cells, mark in zip(numeric, decimal_marks(numeric, table.decimal), strict=True):
        values = np.nan_to_num(cells.numbers(mark), posinf=0)
        last, total, largest = values[row], values[others].sum(), np.abs(values[others]).max()
        # A small whole number, such as a label of 1 among -1 and 1, can equal the sum by chance.
        equal = np.isclose(last, total, 1e-3) and (last % 1 > 0 or abs(last) > largest)
        if equal and abs(last) > 10 * largest:  # The row's other numbers may be means.
            return True
        sums += bool(equal if whole else abs(last) > abs(total) > 10 * largest)
    return 2 * sums >= len(numeric) > 0
