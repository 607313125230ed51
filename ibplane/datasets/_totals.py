"""The rows at the foot or the head of a table that sum up the others."""

import re

import numpy as np

from ibplane._samples import cell_text, decimal_marks, number
from ibplane._types import Longs
from ibplane.datasets._table import Table

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sums?|summe|gesamt|somme|totale|average|mean|итого|合计|合計):?", re.I
)
_FEWEST_SUMMED = 4  # rows; the last of fewer may be their sum by chance


def totals(table: Table, starts: bool, ends: bool) -> list[int]:
    """`starts` and `ends` say whether the table is the first and the last piece of its file."""
    rows, found = np.arange(len(table)), []
    for side, reached in (-1, ends), (0, starts):
        while (
            reached
            and len(rows) > _FEWEST_SUMMED
            and _is_total(table, rows[side], np.delete(rows, side), starts and ends)
        ):
            found.append(int(rows[side]))
            rows = np.delete(rows, side)
    return found


def _is_total(table: Table, row: int, others: Longs, whole: bool) -> bool:
    """Whether a row has only numbers beside a word such as "Total", or most of its numbers are sums.

    Unless the table is its `whole` file, a total sums up more rows than it has.
    """
    texts = {cells: text for cells in table.columns if (text := cell_text(cells.values[row]).strip())}
    numeric = [cells for cells, text in texts.items() if number(text) is not None]
    worded = texts.keys() - numeric
    if (
        numeric
        and len(worded) == 1
        and all(_TOTAL.fullmatch(texts[own]) and own.counts[texts[own]] == 1 for own in worded)
    ):
        return True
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
