"""What the formats of a table share."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Lines:
    """A table in some format, with its rows apart, so that the report can save them in another order."""

    head: str
    rows: list[str]
    foot: str = ""

    def __str__(self) -> str:
        return "".join([self.head, *self.rows, self.foot])


def column_blocks(widths: Sequence[float], keys: int, room: float) -> list[list[int]]:
    """The columns in blocks, each with the first `keys` again and as many others as fit into `room`."""
    blocks, used = [list(range(len(widths)))[: keys + 1]], sum(widths[keys : keys + 1])
    for column in range(keys + 1, len(widths)):
        if (used := used + widths[column]) > room:
            blocks.append(list(range(keys)))
            used = widths[column]
        blocks[-1].append(column)
    return blocks
