"""Finding near copies without labels: rows that are one sample with small changes.

A *family* is a set of near copies. Each search numbers the rows so that a family's rows get one number.
"""

from ibplane._samples._near_copies._families import families_of
from ibplane._samples._near_copies._of_texts import text_families
from ibplane._samples._near_copies._of_vectors import vector_families
from ibplane._samples._near_copies._words import read_words

__all__ = ["families_of", "read_words", "text_families", "vector_families"]
