"""Samples to p(y|x), which gives the held-out boundary, and to the space of the paper protocol's KDE."""

from ibplane._references._blend import (
    MAX_FIT_ROWS,
    built_in_posteriors,
    kde_space,
    probe_posteriors,
    reference_name,
    whole_vectors,
)
from ibplane._references._given import checked_posteriors, given_posteriors
from ibplane._references._matching import matched_to
from ibplane._references._protocol import SPACE_ROWS
from ibplane._references._texts import embedded

__all__ = [
    "MAX_FIT_ROWS",
    "SPACE_ROWS",
    "built_in_posteriors",
    "checked_posteriors",
    "embedded",
    "given_posteriors",
    "kde_space",
    "matched_to",
    "probe_posteriors",
    "reference_name",
    "whole_vectors",
]
