"""Corpora of texts, vectors or tables: from files, folders and Python objects, or by name."""

from ibplane.datasets._catalog import DATASETS as DATASETS
from ibplane.datasets._codes import load_codes as load_codes, load_probabilities as load_probabilities
from ibplane.datasets._corpus import Batch, Corpus, LeftOut
from ibplane.datasets._describe import describe
from ibplane.datasets._formats._arrays import benchmark_queries as benchmark_queries
from ibplane.datasets._generated import make_demo
from ibplane.datasets._judgments import (
    beir_folder as beir_folder,
    load_id_list as load_id_list,
    load_ids as load_ids,
    load_judgments as load_judgments,
)
from ibplane.datasets._load import LoadedTexts, load_batches, load_corpus, load_texts
from ibplane.datasets._objects import as_corpus, read_frame as read_frame
from ibplane.datasets._options import Schema as Schema
from ibplane.datasets._tree import dataset_name as dataset_name
from ibplane.datasets._words import spelling as spelling

__all__ = [
    "Batch",
    "Corpus",
    "LeftOut",
    "LoadedTexts",
    "as_corpus",
    "describe",
    "load_batches",
    "load_corpus",
    "load_texts",
    "make_demo",
]
