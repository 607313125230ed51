"""Workbooks of Excel and its kin."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

from ibplane._samples import cell_text
from ibplane.datasets._bytes import File, refusing_damage
from ibplane.datasets._clues import is_column_name
from ibplane.datasets._formats._grid import Grid
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import listing, option


def recognises(file: File) -> bool:
    return "[Content_Types].xml" in file.zipped


def read(file: File, options: Options) -> Iterator[Table]:
    import openpyxl

    file.check_unzipped_size()
    with refusing_damage("xlsx workbook"):
        book = openpyxl.load_workbook(file.in_memory(), read_only=True, data_only=True)
    with closing(book):
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if options.sheet is None:
            wanted = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
        elif not (wanted := [title for title in sheets if title.casefold() == options.sheet.casefold()]):
            raise ValueError(f"no sheet is named {options.sheet!r}; choose from {listing(map(repr, sheets))}")
        with refusing_damage("xlsx workbook"):
            tables = {title: _sheet_table(sheets[title], options) for title in wanted}
    yield _choose_sheet({title: table for title, table in tables.items() if len(table)}, options)


def _sheet_table(sheet: Any, options: Options) -> Table:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state a wrong size, which would cut the table short.
    first, cells = (options.skip_rows or 0) + 1, 0
    rows: list[list[str]] = []
    for row in sheet.iter_rows(min_row=first, values_only=True):
        rows.append([unescape(cell_text(cell)) for cell in row])
        check_limit("rows", len(rows) - 1)
        check_limit("cells", cells := cells + len(row))
    _fill_merged(rows, first, sheet)
    while rows and not any(rows[-1]):  # Formatting alone makes rows that nobody sees.
        rows.pop()
    return Grid(options, "row", f"xlsx, sheet {sheet.title!r}").table(rows, range(first, first + len(rows)))


def _fill_merged(rows: list[list[str]], first: int, sheet: Any) -> None:
    """Give a cell that is merged down several rows, as a customer's name may be, to each of them.

    openpyxl lists merged cells only if it holds a whole sheet in memory, so they are taken from the XML.
    """
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:
        spans = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source.read())
    for span in spans:
        column, top, _, bottom = range_boundaries(span.decode())
        merged = rows[top - first : bottom - first + 1] if top >= first else []
        for above, row in pairwise(merged):
            row += [""] * (column - len(row))
            row[column - 1 : column] = above[column - 1 : column] or [""]


def _choose_sheet(tables: dict[str, Table], options: Options) -> Table:
    wide = [title for title, table in tables.items() if len(table.names) > options.labelled]
    named = [title for title in wide if any(is_column_name(name, options) for name in tables[title].names)]
    candidates = named or wide or list(tables)
    if not candidates:
        raise ValueError("the workbook has no rows of data; check the file")
    if len(candidates) > 1:
        raise ValueError(
            f"several sheets hold a table ({listing(map(repr, candidates))}); choose one with "
            f"{option('sheet')}"
        )
    return tables[candidates[0]]
