"""Find the table in a grid of cells: titles above it, its header, its width and its empty rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ibplane.datasets._clues import are_labels, are_numbers, filled, is_column_name, is_number
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, column_of, sample
from ibplane.datasets._words import counted, listing, option, to_change

TOP_ROWS = 30
_LEFT_COLUMNS = 200

Cells = Sequence[str]


def extent(row: Cells) -> int:
    """The number of cells up to the last that is filled."""
    size = len(row)
    while size and not row[size - 1].strip():
        size -= 1
    return size


def grid_table(
    rows: Sequence[Cells], numbers: Sequence[int], unit: str, options: Options, separator: str | None = None
) -> RawTable:
    kept = [index for index, row in enumerate(rows) if extent(row)]
    table = RawTable(names=[], rows=[], numbers=[], unit=unit, separator=separator)
    if not kept:
        return table
    top = [rows[index] for index in kept[:TOP_ROWS]]
    rest = [rows[index] for index in sample(kept[TOP_ROWS:], len(top[-1]))]
    if _lacks_first_name(top[0], top[1:] + rest) and options.header is not False:
        top[0], options = ("", *top[0]), replace(options, header=True, skip_rows=0)
    start, has_header, sure = _find_start(top, rest, options)
    if not has_header and top[start][0].strip():  # A title would start in the first column too.
        start = next((index for index in range(start) if not top[index][0].strip()), start)
    if start:
        titles = listing((repr(" ".join(filled(row))) for row in top[:start]), 3)
        remark = f"passed over {counted(start, 'row')} above the table ({titles}); {to_change('skip_rows')}"
        (table.notes if has_header and start <= 5 else table.warnings).append(remark)
    if has_header:
        table.header = top[start]
        remark = f"{unit} {numbers[kept[start]]} is the header ({listing(map(repr, filled(top[start])))})"
        if not sure:
            table.warnings.append(
                f"{remark} by a guess; give {option('header', True)} or {option('header', False)}"
            )
    table.notes.append(f"header in {unit} {numbers[kept[start]]}" if has_header else "no header")
    table.names = _names(table.header, (top[start + has_header :] + rest), separator)

    first = kept[start] + has_header
    first = 0 if len(table.names) == 1 and not (has_header or start or options.labelled) else first
    body = continued(table, rows[first:], numbers[first:], options)
    table.rows, table.numbers = body.rows, body.numbers
    if empty := len(rows) - first - len(body.rows):
        table.notes.append(f"passed over {counted(empty, 'empty row')}")
    return table


def continued(first: RawTable, rows: Sequence[Cells], numbers: Sequence[int], options: Options) -> RawTable:
    """Further rows of a table.

    Rows to predict or encode must keep their places. There, an empty row stays if it is a lone column's, or
    if it has cells, as ",,," does, and a filled row follows it.
    """
    own_rows: list[Cells] = []
    own_numbers: list[int] = []
    for row, number in zip(rows, numbers, strict=True):
        if extent(row) or (len(first.names) == 1 and not options.labelled):
            if first.waiting:
                own_rows += [("",) * len(first.names)] * len(first.waiting)
                own_numbers += first.waiting
                first.waiting.clear()
            own_rows.append(row)
            own_numbers.append(number)
        elif not options.labelled and (len(row) > 1 or first.unit != "line"):
            first.waiting.append(number)
    return replace(first, rows=own_rows, numbers=own_numbers, notes=[], warnings=[])


def _lacks_first_name(row: Cells, below: list[Cells]) -> bool:
    """R's write.table gives each row a name, and their column none."""
    if len(row) < 2 or len(below) < 2 or any(len(own) != len(row) + 1 for own in below):
        return False
    names = column_of(below, 0)
    numeric = sum(are_numbers(column_of(below, index)) for index in range(1, len(row) + 1))
    ends_filled = len(filled(column_of(below, len(row)))) > len(below) / 2
    counted_off = names[:3] == ["1", "2", "3"] and len(row) > 2
    return (
        _could_be_names(row)
        and ends_filled
        and len(set(names)) == len(names)
        and (numeric > 1 or counted_off)
    )


def _find_start(top: list[Cells], rest: list[Cells], options: Options) -> tuple[int, bool, bool]:
    """The table's first row, whether it is a header, and whether that is sure."""
    rows = top + rest
    wide = sum(len(filled(row)) > 1 for row in rows) > len(rows) / 2
    recurring = _recurring_labels([row for row in rows if len(filled(row)) > wide])

    def known(row: Cells) -> int:
        return sum(is_column_name(cell, options) for cell in row) if len(filled(row)) > wide else 0

    # Titles and the header end where a row shows a label that other rows have too.
    is_data = [any(cell.strip() in recurring.get(i, ()) for i, cell in enumerate(row)) for row in top]
    data = is_data.index(True) if any(is_data) else len(top) - 1
    first = next((index for index in range(data) if len(filled(top[index])) > wide), data)
    if options.skip_rows is not None or options.header is False:
        first = data = 0
    # A header may name a column after one of its classes, as in "text,spam".
    named = max(range(first, data + 1), key=lambda i: known(top[i]) if i == first or not is_data[i] else 0)
    if options.header is False:
        return 0, False, True
    if known(top[named]) > (is_data[named] and _names_a_class(top[named], recurring, options)):
        return named, True, True
    if options.header or list(top[first]) == [str(index) for index in range(max(2, len(top[first])))]:
        return first, True, True
    if _names_numbers(top[first], top[first + 1 :]):
        return first, True, True
    if is_data[first] or not wide or not _could_be_names(top[first]):
        return first, False, True
    return first, *_stands_out(top[first], top[first + 1 :] + rest, bool(recurring))


def _names_numbers(row: Cells, below: list[Cells]) -> bool:
    """Whether a row has words above several columns of numbers, or counts them off as pandas does."""
    names = [name for i, name in enumerate(row) if name.strip() and are_numbers(column_of(below, i))]
    counting = len(names) > 4 and names[:-1] == [str(index) for index in range(len(names) - 1)]
    counting |= names == [str(i) for i in range(len(names))] and "." in "".join(below[0] if below else "")
    return len(names) > 2 and (counting or not any(map(is_number, names)))


def _names_a_class(row: Cells, recurring: dict[int, set[str]], options: Options) -> bool:
    return any(is_column_name(cell, options) and cell in recurring.get(i, ()) for i, cell in enumerate(row))


def _recurring_labels(rows: list[Cells]) -> dict[int, set[str]]:
    """For each column that looks like labels, the values that several rows have."""
    if len(rows) > 1 and rows[0] in rows[1:]:  # Files joined end to end repeat their header.
        rows = [rows[0], *(row for row in rows if row != rows[0])] if _could_be_names(rows[0]) else rows
    found = {}
    for index in range(min(max(map(len, rows), default=0), _LEFT_COLUMNS)):
        cells = filled(column_of(rows, index))
        if are_labels(cells) or are_labels(cells[len(cells) // 3 :]):
            found[index] = {value for value, count in Counter(cells).items() if count > 1}
    return found


def _could_be_names(row: Cells) -> bool:
    names = filled(row)
    return all(not is_number(n) and (n.endswith("?") or (len(n) <= 40 and n.count(" ") < 3)) for n in names)


def _stands_out(row: Cells, below: list[Cells], has_labels: bool) -> tuple[bool, bool]:
    """Whether a row of unusual names is a header, and whether that is sure."""
    columns = [column_of(below, index) for index, name in enumerate(row) if name.strip()]
    if numeric := list(filter(are_numbers, columns)):
        return True, not all(map(are_labels, numeric))  # Above numbered classes, "n/a" is no name.
    mostly_longer = sum(map(_could_be_names, below)) < len(below) / 2
    only_rare_label = has_labels and any(min(Counter(filled(c)).values(), default=0) > 1 for c in columns)
    return mostly_longer or only_rare_label, False


def _names(header: Cells | None, rows: list[Cells], separator: str | None) -> list[str]:
    """One name for each column. Cells beyond them are the overflow of unquoted separators."""
    extents = Counter(map(extent, rows))
    usual, count = extents.most_common(1)[0] if rows else (0, 0)
    if separator is None or (header is None and len(set(map(len, rows))) == 1):
        width = max(extents, default=0)
    elif header is not None:
        width = min(usual, len(header))
    elif count >= 0.8 * len(rows):
        width = usual
    else:
        width = min((len(row) for row in rows if len(row) > 1), default=1)
    names = [name.strip() for name in header[: extent(header)]] if header else []
    return names + [""] * (width - len(names))
