"""Where the table starts in a grid of cells, and whether its first row is a header."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ibplane._samples import number
from ibplane.datasets._clues import are_labels, are_numbers, filled, is_column_name, is_number
from ibplane.datasets._options import Options

TOP_ROWS = 30  # the header is among them
_LEFT_COLUMNS = 200  # those that are searched for numbers and labels

Row = Sequence[str]


def column_of(rows: Iterable[Row], index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for row in rows]


def _could_be_names(row: Row) -> bool:
    return all(
        not is_number(n) and (n.endswith("?") or (len(n) <= 40 and n.count(" ") < 3)) for n in filled(row)
    )


def _names_steps(row: Row, labels: dict[int, list[str]]) -> bool:
    """Whether a row has years or wavelengths as names, and a word above labels that is none of them."""
    steps = np.diff([number(cell) or 0 for cell in row if is_number(cell)])
    in_order = len(steps) > 1 and abs(np.sign(steps).sum()) == len(steps)
    unseen = [
        cell
        for index, cell in enumerate(row)
        if len(labels.get(index, ())) >= TOP_ROWS and cell.strip() not in labels[index]
    ]
    return in_order and (np.ptp(steps) == 0 or len(steps) > 6) and any(map(str.isalpha, "".join(unseen)))


def lacks_first_name(rows: list[Row]) -> bool:
    """R's write.table gives each row a name, and their column none."""
    header, *below = rows
    names, last = column_of(below, 0), column_of(below, len(header))
    return (
        len(header) > 1
        and set(map(len, below)) == {len(header) + 1}
        and _could_be_names(header)
        and (are_numbers(last) or len(header) > 2)
        and len(set(names)) == len(names) < 2 * len(filled(last))
    )


def find_start(rows: list[Row], options: Options) -> tuple[int, bool]:
    """The index of the table's first row among these filled ones, and whether that row is a header."""
    if options.header is False or (options.header and options.skip_rows is not None):
        return 0, options.header
    top, wide = rows[:TOP_ROWS], 2 * sum(len(filled(row)) > 1 for row in rows) > len(rows)
    full = [index for index, row in enumerate(top) if len(filled(row)) > wide] or [0]  # and so no titles
    body = [row for row in rows[full[0] + 1 :] if row != top[full[0]]]  # A header may be repeated.
    columns = [filled(column_of(body, index)) for index in range(min(len(rows[-1]), _LEFT_COLUMNS))]
    numeric = {index for index, cells in enumerate(columns) if are_numbers(cells[len(cells) // 2 :])}
    labels = {index: cells for index, cells in enumerate(columns) if are_labels(cells[len(cells) // 4 :])}

    def is_data(row: Row) -> bool:
        """Whether a row has a number where the others have them, or a label that another row has too."""
        return len(row) > wide and any(
            is_number(cell) if index in numeric else labels.get(index, []).count(cell.strip()) > (row in body)
            for index, cell in enumerate(row)
        )

    def usual_names(index: int) -> int:
        cells = enumerate(top[index][:_LEFT_COLUMNS])
        return sum(
            is_column_name(cell, options) and (index < data or cell not in labels.get(i, ()))
            for i, cell in cells
        )

    # Titles and the header end at the first row of data. A first row such as "text,spam" can be both.
    data = next((index for index, row in enumerate(top) if is_data(row)), len(top))
    first = min(full[0], data)
    named = max(reversed([first, *(index for index in full if index < data)]), key=usual_names)
    if usual_names(named):
        return named, True
    names = filled(top[first])  # pandas counts columns off, before any that was added with a name.
    counted_off = names == ["0", "1"] or (
        len(names) > 5 and names[:-1] == list(map(str, range(len(names) - 1)))
    )
    if options.header or (counted_off and not options.numbers) or _names_steps(top[first], labels):
        return first, True
    if numeric:  # The header is the row above the numbers, if it reaches across them.
        # Columns that are nearly empty, as after trailing separators, need no name.
        used = [index for index, cells in enumerate(columns) if len(cells) > len(body) / 10]
        above = [column_of([top[data - 1]], index)[0] for index in used or numeric]
        reaches = data and above[-1].strip() and 2 * len(filled(above)) >= len(above)
        no_prose = len(numeric) > 2 or set(used) <= {*numeric, *labels}
        return (data - 1, True) if reaches and (no_prose or _could_be_names(above)) else (first, False)
    # Unusual names stand out where the cells below are longer, or are labels that all recur.
    longer = 2 * sum(map(_could_be_names, body)) < len(body)
    recurring = any(min(Counter(cells).values(), default=0) > 1 for cells in columns)
    return first, first < data and wide and _could_be_names(top[first]) and (longer or recurring)
