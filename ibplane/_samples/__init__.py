"""Samples of any kind, with their labels, groups and split, and their division into folds."""

from ibplane._samples._amounts import are_amounts, are_continuous
from ibplane._samples._folds import (
    CROSS_FIT_SAMPLES,
    Fold,
    deal,
    dealing_notes,
    hold_out,
    make_folds,
    seed_of,
    training_fold,
)
from ibplane._samples._frames import Column, categories, compact, is_embedding, is_table, loosely
from ibplane._samples._groups import find_groups
from ibplane._samples._kinds import KINDS, as_samples, kind_named, kind_of
from ibplane._samples._labelled import Labelled
from ibplane._samples._majority import beats_majority, class_recalls
from ibplane._samples._protocol import Kind, Memory, Samples, numbered
from ibplane._samples._rare import rare_class_warnings
from ibplane._samples._table_scores import TableScores
from ibplane._samples._tables import DataTable
from ibplane._samples._target import COARSE_CLASSES, NumberTarget, Target, is_missing, sorted_ids
from ibplane._samples._texts import Texts, as_texts
from ibplane._samples._vectors import Vectors, as_array, as_vectors

__all__ = [
    "COARSE_CLASSES",
    "CROSS_FIT_SAMPLES",
    "KINDS",
    "Column",
    "DataTable",
    "Fold",
    "Kind",
    "Labelled",
    "Memory",
    "NumberTarget",
    "Samples",
    "TableScores",
    "Target",
    "Texts",
    "Vectors",
    "are_amounts",
    "are_continuous",
    "as_array",
    "as_samples",
    "as_texts",
    "as_vectors",
    "beats_majority",
    "categories",
    "class_recalls",
    "compact",
    "deal",
    "dealing_notes",
    "find_groups",
    "hold_out",
    "is_embedding",
    "is_missing",
    "is_table",
    "kind_named",
    "kind_of",
    "loosely",
    "make_folds",
    "numbered",
    "rare_class_warnings",
    "seed_of",
    "sorted_ids",
    "training_fold",
]
