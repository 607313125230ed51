"""Take the samples of tables, and account for each row that is not one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ibplane.datasets._clues import name_key, split_name
from ibplane.datasets._columns import Columns, choose_columns
from ibplane.datasets._corpus import Corpus, LeftOut
from ibplane.datasets._features import Features
from ibplane.datasets._formats import IndexedColumns, extent
from ibplane.datasets._label_column import NoLabelsError, named_labels
from ibplane.datasets._labels import AND, several_remedy, tidy_label
from ibplane.datasets._limits import BYTES, check_lengths, check_limit, check_width
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, cell_text, column_of
from ibplane.datasets._values import check_finite, table_in, vectors_in
from ibplane.datasets._words import counted, listing, option

_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


class NoRowsError(ValueError):
    """The table is empty."""


@dataclass
class _Findings:
    """Warnings about rows, gathered over the pieces of a table. In a warning, {} stands for the rows."""

    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=dict)

    def add(self, warning: str, table: RawTable, rows: Sequence[int]) -> None:
        if rows:
            self.counts[warning] += len(rows)
            self.places[warning] = [*self.places.get(warning, ()), *map(table.place, rows[:3])][:3]

    def warnings(self) -> Iterator[str]:
        for warning, count in self.counts.items():
            more = f" and {count - 3:,} more" * (count > 3)
            yield warning.format(f"{counted(count, 'row')} ({', '.join(self.places[warning])}{more})")


@dataclass
class Documents:
    """Turns tables into corpora. The first table is the model for the columns of later ones."""

    options: Options
    names: list[str] | None = None
    columns: Columns = field(default_factory=Columns)
    labels: set[str] = field(default_factory=set)  # some of the model's
    indexed: IndexedColumns = field(default_factory=IndexedColumns)

    def of(self, name: str, tables: Iterator[RawTable]) -> Iterator[Corpus]:
        """A corpus for each piece of a table, with its labels as written, or "" if none are wanted."""
        table: RawTable | None = next(tables)
        while table and not table.rows:
            table = next(tables, None)
        if table is None:
            raise NoRowsError("there are no rows of data; check that this is the right file")
        columns, findings = self._choose(table), _Findings()
        # A reader of pieces should hear of the choices at once, and so cannot hear of all the rows.
        following = next(tables, None)
        rows = [counted(len(table.rows), "row")] if following is None else []
        notes = ["; ".join(table.notes), "; ".join([*rows, *_choices(table, columns)])]
        warnings = table.warnings + columns.warnings
        said = set(table.warnings)
        while table:
            warnings += [warning for warning in table.warnings if warning not in said]
            said.update(table.warnings)
            if table.indexed:
                table.vectors = self.indexed.placed(table.vectors, self.options, warnings)
            corpus = _corpus(table, name, columns, self.options, findings)
            if table.indexed and corpus.other is None and corpus.vectors is not None:
                self.indexed.widen(corpus.vectors)
            warnings += findings.warnings() if following is None else []
            yield replace(
                corpus,
                first_index=self.indexed.first if table.indexed else None,
                notes=[f"{name}: {note}" for note in notes if note],
                warnings=[f"{name}: {warning}" for warning in warnings],
            )
            table, notes, warnings = following, [], []
            following = next(tables, None)

    def _choose(self, table: RawTable) -> Columns:
        options, label = self.options, self.columns.label
        if self.names == table.names and (
            label is None or table.names[label] or self._has_its_labels(table, label)
        ):
            return replace(self.columns, warnings=[])
        # Left to itself, an unlabelled test file might offer some other column as its labels.
        if self.names and label is not None:
            named = self.names[label] in filter(None, table.names) or named_labels(
                table, range(len(table.names))
            )
            if any(table.names) and not named and len(table.names) < len(self.names) and not any(self.names):
                raise NoLabelsError(f"its columns ({listing(map(repr, table.names))}) include no labels")
            if self.names[label] and (self.names[label] in table.names or (any(table.names) and not named)):
                asked = options.label_column
                by_number = asked is None or asked.isdecimal()
                options = replace(options, label_column=self.names[label] if by_number else asked)
        if (model := self.columns.features).named and any(table.names):  # by name, whatever their order
            categories = [n for i, n in zip(model.columns, model.names, strict=True) if i in model.categories]
            kind = "table" if model.tabular else "vectors"
            texts = options.text_columns or tuple((self.names or [])[i] for i in self.columns.texts)
            if options.labelled or not self.columns.texts:
                options = replace(
                    options,
                    columns=model.names,
                    categories=categories,
                    columns_as=kind,
                    drop_columns=(),
                    keep_columns=(),
                    text_columns=texts,
                )
        columns = choose_columns(table, options)
        if self.names is None:
            self.names, self.columns = table.names, columns
            self.labels = set() if columns.label is None else set(table.samples[columns.label])
        return columns

    def _has_its_labels(self, table: RawTable, column: int) -> bool:
        """Without a header, a test file may have ids where the model has labels."""
        cells = table.samples[column]
        return len(cells) - sum(cell in self.labels for cell in cells) < len(cells) / 2


def _choices(table: RawTable, columns: Columns) -> Iterator[str]:
    if columns.texts and len(table.names) > 1:
        yield f"text from {' + '.join(map(table.title, columns.texts))}"
    if (features := columns.features).tabular:
        numeric = [index for index in features.columns if index not in features.categories]
        for kind, own in ("numbers", numeric), ("categories", sorted(features.categories)):
            yield from [f"a table's {kind} from {listing(map(table.title, own), 4)}"] if own else []
    elif features.columns:
        yield f"vectors from {listing(map(table.title, features.columns), 4)}"
    for role, index in ("label", columns.label), ("split", columns.split), ("group", columns.group):
        if index is not None:
            yield f"{role} from {table.title(index)}"
    unused = columns.unused(range(len(table.names)))
    unused = sorted(unused + columns.dropped)
    if unused := [i for i in unused if any(cell_text(c) != "" for c in column_of(table.sampled_rows, i))]:
        yield f"not used: {listing(map(table.title, unused))}"


def _corpus(table: RawTable, name: str, columns: Columns, options: Options, findings: _Findings) -> Corpus:
    _rejoin_overflow(table, columns, findings)
    parts = [_cells(table, column, findings) for column in columns.texts]
    check_limit(BYTES, sum(sum(map(len, part)) for part in parts))
    texts = (
        parts[0] if len(parts) == 1 else [" ".join(filter(None, cells)) for cells in zip(*parts, strict=True)]
    )
    check_lengths(texts, table.place)
    labels = [""] * len(table.rows) if columns.label is None else _labels(table, columns, options, findings)
    _check_quoted_lines(table, texts, set(labels) - {""}, options, findings)
    reasons = {} if columns.label is None else _reasons_to_leave_out(table, columns, labels)
    kept = [index for index in range(len(labels)) if index not in reasons] if reasons else None
    rows = range(len(labels)) if kept is None else kept
    vectors, other = (
        _numeric_samples(table, columns.features, rows, options, findings) if rows else (None, None)
    )
    return Corpus(
        name=name,
        texts=texts if kept is None or not texts else [texts[index] for index in kept],
        vectors=vectors,
        other=other,
        columns=columns.features.names if columns.features.named else None,
        labels=labels if kept is None else [labels[index] for index in kept],
        split=None if columns.split is None else _split(table, columns.split, rows, findings),
        groups=None if columns.group is None else _groups(table, name, columns.group, rows, findings),
        left_out=[LeftOut(f"{name}, {table.place(index)}", reason) for index, reason in reasons.items()],
        positions=kept,
    )


def _numeric_samples(
    table: RawTable, features: Features, rows: Sequence[int], options: Options, findings: _Findings
) -> tuple[Any, Any]:
    """These rows' vectors and their table. Either or both may be None."""
    if features.tabular:
        width = max(features.columns) + 1
        short = [row for row in rows if len(table.rows[row]) < width] if table.separator else []
        findings.add("there are too few cells in {}; the last columns count as missing there", table, short)
        return None, table_in(table, features, rows)
    if features.columns:
        vectors = vectors_in(table, features, rows)
    elif table.vectors is None or options.vector_columns:
        return None, None
    else:
        check_width(table.vectors.shape[1])
        vectors = table.vectors if len(rows) == len(table.rows) else table.vectors[np.array(rows, int)]
        if options.columns_as == "table":
            from ibplane._samples import DataTable

            return None, DataTable.of(vectors)
    check_finite(vectors, table, rows)
    return vectors, None


def _cells(table: RawTable, column: int, findings: _Findings, given: list[Any] | None = None) -> list[str]:
    given = column_of(table.rows, column) if given is None else given
    cells = [cell if type(cell) is str else cell_text(cell) for cell in given]
    if None in cells:
        place = table.place(cells.index(None))
        raise ValueError(f"{table.title(column)} holds several values in {place}; give each row just one")
    if table.unit == "record":  # JSON can escape half of a character, which nothing can print or save.
        halves = [i for i, cell in enumerate(cells) if cell and _HALF_CHARACTER.search(cell)]
        findings.add("a broken character (half of a surrogate pair) became U+FFFD in {}", table, halves)
        for index in halves:
            cells[index] = _HALF_CHARACTER.sub("\ufffd", str(cells[index]))
    return cells  # type: ignore[return-value]


def _labels(table: RawTable, columns: Columns, options: Options, findings: _Findings) -> list[str]:
    assert columns.label is not None
    cells = column_of(table.rows, columns.label)
    if not set(map(type, cells)).isdisjoint((list, np.ndarray)):
        lists = {
            i: [cell_text(one) or "" for one in c]
            for i, c in enumerate(cells)
            if isinstance(c, list | np.ndarray)
        }
        sizes, values = set(map(len, lists.values())), {value for own in lists.values() for value in own}
        ticks = len(sizes) == 1 and sizes != {1} and values <= {"0", "1", "0.0", "1.0", "True", "False"}
        for index, own in lists.items():
            own = (
                [str(i) for i, tick in enumerate(own) if tick[0] in "1T"] if ticks else [*dict.fromkeys(own)]
            )
            if len(own) > 1 and options.positive is None:
                seen = f"{table.place(index)} has several labels ({listing(map(repr, own), 4)})"
                raise ValueError(f"{seen}; {several_remedy()}")
            cells[index] = AND.join(own) or AND * (
                options.positive is not None
            )  # With none, it is of the rest.
    labels = _cells(table, columns.label, findings, cells)
    if columns.ticked:
        names = {"1": columns.ticked, "true": columns.ticked, "0": AND, "false": AND}
        labels = [names.get(label.strip().lower().removesuffix(".0"), "") for label in labels]
    return labels


def _rejoin_overflow(table: RawTable, columns: Columns, findings: _Findings) -> None:
    """Mend rows that an unquoted separator in the text has made too long."""
    width, label, separator = len(table.names), columns.label, table.separator
    long = [index for index, row in enumerate(table.rows) if len(row) > width and extent(row) > width]
    if not long or separator is None:
        return
    text = columns.texts[-1] if columns.texts else -1
    whole = (row for row in table.rows if extent(row) <= width)
    known = set() if label is None else set(map(str.strip, column_of(whole, label))) - {""}
    joined, ignored = [], []
    for index in long:
        row = table.rows[index][: extent(table.rows[index])]
        end = text + 1 + len(row) - width
        spill = separator.join(row[text:end])
        if len(raw := table.lines.get(table.numbers[index], "").split(separator[0])) == len(
            table.rows[index]
        ):
            spill = separator[0].join(raw[text:end]).lstrip(" ")
        mended = [*row[:text], spill, *row[end:]]
        fits, fits_mended = (label is not None and cells[label].strip() in known for cells in (row, mended))
        if columns.texts and fits and not fits_mended:
            ignored.append(index)
        elif columns.texts and (
            text == width - 1 or (fits_mended and not fits) or (label is None and width == 2)
        ):
            table.rows[index] = mended
            joined.append(index)
        else:
            raise ValueError(
                f"{table.place(index)} has {len(row)} cells where the table has {width}; "
                f"put quotes around cells that hold {separator[0]!r}, or name every column"
            )
    findings.add("the text spills into further cells in {}; rejoined it", table, joined)
    findings.add("cells beyond the last column are not read in {}", table, ignored)


def _check_quoted_lines(
    table: RawTable, texts: list[str], labels: set[str], options: Options, findings: _Findings
) -> None:
    """Two stray quotes are valid CSV, and swallow the rows between them."""
    if table.separator is None or options.quotes is not None:
        return
    separator = table.separator[0]
    suspects = [
        index
        for index, text in enumerate(texts)
        if "\n" in text
        and any(
            separator in line and not labels.isdisjoint(line.split(separator)) for line in text.splitlines()
        )
    ]
    remedy = f"give {option('quotes', False)} if they are stray, or {option('quotes', True)} if not"
    findings.add(f"quotes enclose lines that look like rows of their own in {{}}; {remedy}", table, suspects)


def _reasons_to_leave_out(table: RawTable, columns: Columns, labels: list[str]) -> dict[int, str]:
    assert columns.label is not None
    distinct = set(labels)
    blank = {label for label in distinct if not tidy_label(label)}
    heading = name_key(table.names[columns.label]) if table.header else None
    echoes = {label for label in distinct if heading and name_key(label) == heading}
    names = list(map(name_key, table.names))
    needed = max(columns.texts, default=0) + 1 if table.separator else 0
    reasons = {}
    for index, (row, label) in enumerate(zip(table.rows, labels, strict=True)):
        if label in blank:
            reasons[index] = getattr(label, "reason", "no label")
        elif len(row) < needed:
            reasons[index] = "too few cells"
        elif label in echoes and list(map(name_key, row[: len(names)])) == names:
            reasons[index] = "repeats the header"
    return reasons


def _split(table: RawTable, column: int, rows: Sequence[int], findings: _Findings) -> list[str]:
    cells = _cells(table, column, findings)
    names = {cell: name for cell in set(cells) if (name := split_name(cell))}
    for index in rows:
        if cells[index] not in names:
            raise ValueError(
                f"{table.title(column)} is {cells[index][:40]!r} in {table.place(index)}; "
                f"write train, dev or test, or give {option('split_column', 'none')}"
            )
    return [names[cells[index]] for index in rows]


def _groups(table: RawTable, name: str, column: int, rows: Sequence[int], findings: _Findings) -> list[str]:
    cells = _cells(table, column, findings)
    # pandas writes a column of whole numbers as 7.0 in the one file where it has a gap.
    tidy = {cell: re.sub(r"^(\d+)\.0$", r"\1", tidy_label(cell)) for cell in set(cells)}
    findings.add(
        "no group is named in {}; each is a group of its own", table, [i for i in rows if not tidy[cells[i]]]
    )
    return [tidy[cells[index]] or f"{name}, {table.place(index)}" for index in rows]
