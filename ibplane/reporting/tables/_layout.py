"""What the formats of a table share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lines:
    """A table in some format, with its rows apart, so that the report can save them in another order."""

    head: str
    rows: list[str]
    foot: str = ""

    def __str__(self) -> str:
        return "".join([self.head, *self.rows, self.foot])
