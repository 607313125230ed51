"""A part of a summary or a report."""

from dataclasses import dataclass

from ibplane.reporting.tables._table import Table

Fact = tuple[str, str]


@dataclass(frozen=True)
class Section:
    """What one protocol or estimator found."""

    title: str
    meaning: str
    facts: list[Fact]
    tables: dict[str, Table]  # by the stem of a file that could hold each
