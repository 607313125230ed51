"""Finding near copies without labels: rows that are one sample with small changes.

Each search works in two steps. A quick one proposes *clumps*: sets of rows that look alike. A statistical
test then accepts a clump as a *family*, a set of near copies, if chance does not explain the likeness.

The result is a number for each row, equal within a family. The first row of a clump or a family is its
*head*, and its row number often serves as that number.
"""

from ibplane._samples._near_copies._families import families_of, linked
from ibplane._samples._near_copies._of_texts import text_families
from ibplane._samples._near_copies._of_vectors import vector_families
from ibplane._samples._near_copies._words import read_words

__all__ = ["families_of", "linked", "read_words", "text_families", "vector_families"]
