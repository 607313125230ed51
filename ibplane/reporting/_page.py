"""The page: all that is said of a result. A presenter makes it, and every output is drawn from it alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch

from ibplane.reporting.figures._chart import Chart
from ibplane.reporting.tables._table import Table


@dataclass(frozen=True)
class Command:
    """A command line or a Python call to copy, and the words that introduce it."""

    title: str
    line: str


@dataclass(frozen=True)
class Link:
    text: str
    path: str  # from the report's folder


@dataclass(frozen=True)
class Section:
    """A part of a page. One that lies within another is for looking things up, and only the report has it."""

    title: str
    blocks: "Sequence[Block]"


# A str is a paragraph, a list has a line for each item, and a dict has facts by name. All text is plain:
# each renderer escapes it. A block that is None or empty is left out.
Block = str | list[str] | dict[str, str] | Command | Link | Table | Section | None


@dataclass(frozen=True, kw_only=True)
class Plot:
    """A chart that is made only when it is drawn, so that printing a result is quick."""

    name: str  # what `protocol` calls it, such as "held-out" or "recall"
    chart: Callable[[str], Chart]  # by an x axis
    axes: Sequence[str] = ("complexity",)  # the x axes that the report offers, the default first
    commands: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by series, one for each point


@dataclass(frozen=True, kw_only=True)
class Page:
    """The first screen runs from `title` to `evidence`, and has the warnings."""

    title: str  # the dataset's name
    read: str  # what was read, such as "5,574 rows, 2 classes"
    notes: Sequence[str] = ()  # what was done that needs no action
    answer: Sequence[Block]  # the verdict first; the report sets these beside the first plot
    evidence: Sequence[Block] = ()  # the ranking first; a terminal leaves out what does not fit
    plots: Sequence[Plot] = ()  # the one that shows the answer first
    details: Sequence[Section] = ()
    terms: Mapping[str, str] = field(default_factory=dict)  # definitions
    warnings: Sequence[str] = ()
    files: Mapping[str, Callable[[], str]] = field(default_factory=dict)  # such as ranking.csv: table.csv
    pictures: Mapping[str, str | None] = field(default_factory=lambda: {"plane": None})  # x axis by file stem


@singledispatch
def present(result: object) -> Page:
    """Each kind of result registers one function here, with `@present.register`."""
    raise TypeError(f"expected a Result from analyze or load_result, not {type(result).__name__}")
