"""The kinds of sample, and which of them a caller's X is."""

from typing import Any

from ibplane._samples._protocol import Samples
from ibplane._samples._tables import DataTable
from ibplane._samples._texts import Texts
from ibplane._samples._vectors import Vectors

KINDS: list[type[Samples]] = [Texts, DataTable, Vectors]  # X is of the first kind that accepts it


def kind_named(name: str) -> type[Samples]:
    return {kind.kind: kind for kind in KINDS}[name]


def as_samples(given: Any) -> Samples:
    """Check a caller's X."""
    if type(given) in KINDS:
        return given
    if not hasattr(given, "__len__") and not hasattr(given, "shape") and hasattr(given, "__iter__"):
        given = list(given)  # an iterator can be read only once
    return next(kind for kind in KINDS if kind.accepts(given)).of(given)
