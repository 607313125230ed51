"""Samples of any kind, with their labels, groups and split, and their division into folds."""

from ibplane._samples._amounts import are_amounts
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
from ibplane._samples._groups import find_groups
from ibplane._samples._kinds import KINDS, as_samples, kind_named
from ibplane._samples._labelled import Labelled
from ibplane._samples._majority import beats_majority, class_recalls
from ibplane._samples._protocol import Kind, Samples, numbered
from ibplane._samples._rare import rare_class_warnings
from ibplane._samples._scales import reads_as_table, unlike_scale_warnings
from ibplane._samples._table_scores import TableScores, TableVectors
from ibplane._samples._tables import DataTable
from ibplane._samples._target import COARSE_CLASSES, NumberTarget, Target, is_missing, sorted_ids
from ibplane._samples._texts import Texts, as_texts
from ibplane._samples._time import time_blocks
from ibplane._samples._typing._categories import Column, compact, loosely, usual_spellings
from ibplane._samples._typing._cells import Cells, array_cells, cell_text, frame_cells, is_frame
from ibplane._samples._typing._names import (
    HEADING_NAMES,
    TEXT_NAMES,
    TIME_NAMES,
    ends_with,
    is_named,
    name_key,
    name_words,
    words,
)
from ibplane._samples._typing._numbers import (
    FEW_VALUES,
    GAPS,
    MISSING,
    Numeral,
    as_vector,
    find_markers,
    is_ambiguous,
    number,
)
from ibplane._samples._typing._rules import is_prose, recur
from ibplane._samples._typing._types import CellError, ColumnType, decimal_marks
from ibplane._samples._vectors import Vectors, as_array, as_vectors

__all__ = [
    "COARSE_CLASSES",
    "CROSS_FIT_SAMPLES",
    "FEW_VALUES",
    "GAPS",
    "HEADING_NAMES",
    "KINDS",
    "MISSING",
    "TEXT_NAMES",
    "TIME_NAMES",
    "CellError",
    "Cells",
    "Column",
    "ColumnType",
    "DataTable",
    "Fold",
    "Kind",
    "Labelled",
    "NumberTarget",
    "Numeral",
    "Samples",
    "TableScores",
    "TableVectors",
    "Target",
    "Texts",
    "Vectors",
    "are_amounts",
    "array_cells",
    "as_array",
    "as_samples",
    "as_texts",
    "as_vector",
    "as_vectors",
    "beats_majority",
    "cell_text",
    "class_recalls",
    "compact",
    "deal",
    "dealing_notes",
    "decimal_marks",
    "ends_with",
    "find_groups",
    "find_markers",
    "frame_cells",
    "hold_out",
    "is_ambiguous",
    "is_frame",
    "is_missing",
    "is_named",
    "is_prose",
    "kind_named",
    "loosely",
    "make_folds",
    "name_key",
    "name_words",
    "number",
    "numbered",
    "rare_class_warnings",
    "reads_as_table",
    "recur",
    "seed_of",
    "sorted_ids",
    "time_blocks",
    "training_fold",
    "unlike_scale_warnings",
    "usual_spellings",
    "words",
]
