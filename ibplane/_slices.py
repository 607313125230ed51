"""Rows in blocks, which keep a large array's temporary copies small."""

from collections.abc import Iterator


def slices(length: int, step: int) -> Iterator[slice]:
    """Of `step` rows each. Where there are no rows, there is one empty slice."""
    return (slice(first, first + step) for first in range(0, length or 1, step))
