"""Cells that a table shows in a special way."""

from dataclasses import dataclass


class Bold(str):
    """The best of several scores. Plain text stars it."""


class Maths(str):
    """An author's name for something. LaTeX typesets what stands between its dollar signs."""


@dataclass(frozen=True)
class Bar:
    """A cell that the report also draws as a bar with its interval. The bars of a table share one scale."""

    text: str
    value: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        return self.text
