"""Samples to p(y|x), which gives the held-out boundary, and to the space of the paper protocol's KDE."""

from ibplane._references._blend import built_in_posteriors, kde_space, reference_name, reference_rows
from ibplane._references._given import checked_posteriors, given_posteriors
from ibplane._references._matching import matched_to
from ibplane._references._protocol import SPACE_ROWS
from ibplane._references._table_columns import ColumnLosses, column_losses
from ibplane._references._texts import available_kinds, embedded
from ibplane._text import embed

__all__ = [
    "SPACE_ROWS",
    "ColumnLosses",
    "available_kinds",
    "built_in_posteriors",
    "checked_posteriors",
    "column_losses",
    "embed",
    "embedded",
    "given_posteriors",
    "kde_space",
    "matched_to",
    "reference_name",
    "reference_rows",
]
