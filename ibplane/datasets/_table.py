"""The table of columns that every format gives, and the log of what was done to it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any

import numpy as np

from ibplane._samples import Cells, Samples, name_key
from ibplane.datasets._words import counted, listing, option


class NoLabelsError(ValueError):
    """The table has no label column."""


@dataclass(kw_only=True)
class Table:
    """A file's data rows, or a piece of them, or a frame."""

    numbers: Sequence[Any]  # where the user finds each row: the number or the name of its `unit`
    columns: list[Cells] = field(default_factory=list)
    unit: str = "row"
    name: str = ""  # of its file
    samples: Samples | None = None  # what the source holds whole, such as a matrix, beside the columns
    indexed: bool = False  # the file gives only the indices that it uses of that matrix, and not its width
    split: str | None = None  # of all its rows, by the name of its file
    stated: dict[str, Cells] = field(default_factory=dict)  # the columns whose role the source states
    decimal: str | None = "."  # the mark that is usual in such a file
    reasons: dict[int, str] = field(default_factory=dict)  # why these rows cannot be labelled samples
    notes: list[str] = field(default_factory=list)  # what was chosen in reading the file
    findings: dict[str, list[int]] = field(default_factory=dict)  # sentences for `Log.tally`, with `numbers`

    def __post_init__(self) -> None:
        uses = Counter(self.names)
        for number, cells in enumerate(self.columns, 1):
            cells.title = cells.name if cells.name and uses[cells.name] == 1 else f"column {number}"
        self._by_title = {cells.title: cells for cells in self.columns}

    def holding(self, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> "Table":
        """The table with the columns of these rows."""
        return replace(
            self,
            columns=[Cells(name, list(map(itemgetter(index), rows))) for index, name in enumerate(names)],
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def names(self) -> list[str]:
        return [cells.name for cells in self.columns]

    def place(self, row: Any) -> str:
        return f"{self.unit} {self.numbers[row]}"

    def take(self, rows: list[int]) -> "Table":
        if len(rows) == len(self):
            return self
        taken = {cells: cells.take(rows) for cells in self.columns}
        return replace(
            self,
            columns=list(taken.values()),
            numbers=[self.numbers[row] for row in rows],
            samples=self.samples and self.samples.take(np.array(rows, int)),
            stated={role: taken[cells] for role, cells in self.stated.items()},
        )

    def labelled(self, labels: list[Any]) -> "Table":
        """The table with these labels, which its layout gives."""
        cells = Cells("label", labels)
        return replace(self, columns=[*self.columns, cells], stated=self.stated | {"label": cells})

    def named(self, name: str) -> list[Cells]:
        """The column of this title, or else those of this name in any spelling."""
        if name in self._by_title:
            return [self._by_title[name]]
        return [cells for cells in self.columns if name_key(cells.name) == name_key(name) != ""]

    def find(self, wanted: str, argument: str) -> Cells:
        """The column of that name, else of that number from 1, which the user gave as this argument."""
        if found := self.named(wanted):
            return only(found, f"one named {wanted!r}", f"its number to {option(argument)}")
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return self.columns[int(wanted) - 1]
        raise ValueError(
            f"there is no column {wanted!r}; give {option(argument)} a name, or a number from 1, of: "
            f"{titles(self.columns, 30)}"
        )


def of_kind(columns: Iterable[Cells], *kinds: str) -> list[Cells]:
    return [cells for cells in columns if cells.kind in kinds]


def titles(columns: Iterable[Cells], most: int = 4) -> str:
    return listing(
        (repr(cells.title) if cells.name == cells.title else cells.title for cells in columns), most
    )


def examples(columns: Iterable[Cells]) -> str:
    """These columns' titles, each with a value. This is for errors, since notes are saved and passed on."""
    return listing(
        (f"{titles([cells])} (such as {''.join(cells.sample[:1])[:20]!r})" for cells in columns), 15
    )


def only(candidates: Sequence[Cells], role: str, remedy: str) -> Cells:
    if len(candidates) > 1:
        raise ValueError(f"several columns could be the {role}: {examples(candidates)}; give {remedy}")
    return candidates[0]


@dataclass
class Log:
    """What one call of the reader has to say."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _rows: Counter[str] = field(default_factory=Counter)
    _first: dict[str, str] = field(default_factory=dict)

    def tally(self, sentence: str, place: str, rows: int = 1) -> None:
        """Count rows towards a sentence in which {} stands for them. With a remedy, it is a warning."""
        self._rows[sentence] += rows
        self._first.setdefault(sentence, place)

    def leaving_out(self, rows: list[Any]) -> list[Any]:
        for place, reason in rows:
            self.tally(f"left out {{}} with {reason}", place)
        return rows

    def drained(self) -> dict[str, Any]:
        """The notes and the warnings since the last call. What was done to rows takes one line."""
        said = [
            sentence.replace("{}", f"{counted(rows, 'row')} ({'from ' * (rows > 1)}{self._first[sentence]})")
            for sentence, rows in self._rows.items()
        ]
        done = "; ".join(sentence for sentence in said if "; " not in sentence)
        notes = list(filter(None, [*self.notes, done]))
        warnings = self.warnings + [sentence for sentence in said if "; " in sentence]
        self.notes, self.warnings, self._rows, self._first = [], [], Counter(), {}
        return {"notes": notes, "warnings": warnings}
