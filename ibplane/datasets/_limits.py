"""The largest input that the reader takes."""

LIMITS = {
    "bytes after decompression": 2_000_000_000,
    "rows": 5_000_000,
    "cells": 200_000_000,
    "characters in one document": 5_000_000,
    "classes": 1_000,
}


class LimitError(ValueError):
    """The data are larger than the reader takes."""


def check_limit(what: str, amount: int, remedy: str = "use a part of the data") -> None:
    if amount > LIMITS[what]:
        raise LimitError(f"the data pass the limit of {LIMITS[what]:,} {what}; {remedy}")
