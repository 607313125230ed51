"""What the user asks of the reader."""

import numbers
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from ibplane._samples import ColumnType, words
from ibplane.datasets._limits import BYTES, LIMITS
from ibplane.datasets._words import option

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
_FORMAT_NAMES = {"tsv": "csv", "jsonl": "json", "npz": "numpy", "fasttext": "labelled-lines"}
_FORMATS = words("arff arrow csv json labelled-lines lines numpy parquet svmlight xlsx yaml")
_CHOICES = {
    "columns_as": {"table": "table", "vectors": "vectors"},
    "decimal": {"point": ".", "comma": ","},
    "target": {"classes": "classes", "number": "number"},
}
_TEXTUAL = words("label_column split_column group_column time_column sheet positive no_label")
_SOURCES = words("source labels test sample rng")  # arguments that say what to read, and not how
PIECE_BYTES = 4_000_000
_PIECE_CELLS = 3_000_000  # about 250 MB as Python strings
_WIDE = 6  # columns


@dataclass(frozen=True, kw_only=True)
class Schema:
    """Which columns make the samples, and how each is read. A model stores it, and later rows repeat it."""

    texts: tuple[str, ...] = ()  # the titles of the columns that are joined into each text
    types: Mapping[str, ColumnType | None] = field(
        default_factory=dict
    )  # by title; None for numbers or dates
    tabular: bool = False  # whether `types` make a table, and not vectors
    named: bool = False  # whether their titles are names of their own, and not "column 3"
    first_index: int | None = None  # of an SVMlight file, which need not use its first column
    width: int | None = None  # of such a file, which need not use its last

    @classmethod
    def of(cls, columns: Iterable[str] = (), categories: Collection[str] = (), **known: Any) -> Self:
        """Where only the names of the columns are known, and which hold categories."""
        return cls(
            types={name: ColumnType("category") if name in categories else None for name in columns}, **known
        )


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `load_corpus`, and the purpose of the reading."""

    labelled: bool = True  # False when only the samples are wanted
    streamed: bool = False  # no file is held whole, so its size has no limit
    whole: bool = False  # a file comes in one piece, to be set beside another
    numbers: bool = False  # the file holds codes or probabilities, and never lines of text
    text_column: tuple[str, ...] = ()
    vector_column: tuple[str, ...] = ()
    drop_column: tuple[str, ...] = ()
    keep_column: tuple[str, ...] = ()
    schema: Schema = Schema()  # of a model that is to read these rows
    columns_as: str | None = None
    decimal: str | None = None
    target: str | None = None
    label_column: str | None = None
    split_column: str | None = None
    group_column: str | None = None
    time_column: str | None = None
    positive: str | None = None
    no_label: str | None = None
    merge_labels: bool = False
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"cannot separate cells by {self.separator!r}; give one character, or 'tab'")
        if self.format not in (None, *_FORMATS):
            raise ValueError(f"unknown format {self.format!r}; choose from {', '.join(sorted(_FORMATS))}")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices.values()):
                raise ValueError(f"{option(name)} must be {' or '.join(choices)}, not {value!r}")
        if self.target == "number" and self.positive is not None:
            raise ValueError(f"{option('positive')} makes two classes; leave it out, or {option('target')}")
        if not 0 <= (self.skip_rows or 0) <= LIMITS[BYTES]:
            raise ValueError(
                f"{option('skip_rows')} must be 0 or more, and within the file, not {self.skip_rows}"
            )

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From arguments as users spell them."""
        given = {name: value for name, value in given.items() if value is not None and name not in _SOURCES}
        for name in _TEXTUAL & given.keys():
            given[name] = str(given[name])
        for name, spellings in ("separator", _SEPARATOR_NAMES), ("format", _FORMAT_NAMES), *_CHOICES.items():
            if name in given:
                given[name] = spellings.get(str(given[name]).lower(), given[name])
        for name in "text_column", "vector_column", "drop_column", "keep_column":
            columns = given.get(name, ())
            given[name] = tuple(
                map(str, [columns] if isinstance(columns, str | numbers.Integral) else columns)
            )
        return cls(**given)

    def rows_at_once(self, row_bytes: float, width: float = 1) -> int:
        """The rows in a piece of a table. Texts come in one piece if they may, so guesses see them all."""
        if self.streamed:
            return max(50, min(20_000, int(PIECE_BYTES / max(row_bytes, 1))))
        return max(50, int(_PIECE_CELLS / width)) if width >= _WIDE and not self.whole else LIMITS["rows"] + 2
