"""The largest input that the reader takes."""

from collections.abc import Callable, Sequence

from ibplane.datasets._words import offer, option

BYTES, CHARACTERS = "bytes after decompression", "characters in one document"
LIMITS = {
    BYTES: 2_000_000_000,
    "rows": 5_000_000,
    "cells": 200_000_000,
    CHARACTERS: 5_000_000,
    "classes": 1_000,
    "columns": 20_000_000,  # A hashing trick of 24 bits stays below it.
}


class LimitError(ValueError):
    """The data are larger than the reader takes."""


def check_limit(what: str, amount: int, remedy: str = "") -> None:
    if amount > LIMITS[what]:
        sample = offer(
            f"; give {option('sample')}, a number of rows to draw from CSV, JSON Lines or Parquet of "
            "any length"
        )
        raise LimitError(
            f"the data pass the limit of {LIMITS[what]:,} {what}{f'; {remedy}' if remedy else sample}"
        )


def check_width(columns: int) -> None:
    check_limit(
        "columns", columns, f"one has the index {columns:,}, so number the features from 1 without gaps"
    )


def check_lengths(texts: Sequence[str], place: Callable[[int], str]) -> None:
    if (longest := max(map(len, texts), default=0)) > LIMITS[CHARACTERS]:
        check_limit(CHARACTERS, longest, f"shorten or split {place([*map(len, texts)].index(longest))}")
