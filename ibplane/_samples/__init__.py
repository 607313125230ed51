"""Samples of any kind, with their labels, groups and split, and the one dealer of folds."""

from ibplane._samples._folds import CROSS_FIT_SAMPLES, Fold, deal, hold_out, make_folds, seed_of
from ibplane._samples._labelled import Labelled, as_samples, numbered
from ibplane._samples._protocol import Kind, Samples
from ibplane._samples._rare import rare_class_warnings
from ibplane._samples._texts import Texts, as_texts
from ibplane._samples._vectors import Vectors, as_array, as_vectors

__all__ = [
    "CROSS_FIT_SAMPLES",
    "Fold",
    "Kind",
    "Labelled",
    "Samples",
    "Texts",
    "Vectors",
    "as_array",
    "as_samples",
    "as_texts",
    "as_vectors",
    "deal",
    "hold_out",
    "make_folds",
    "numbered",
    "rare_class_warnings",
    "seed_of",
]
