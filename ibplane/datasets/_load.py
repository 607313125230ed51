"""The one reader: a file, a folder or a dataset's name becomes a corpus."""

import csv
import gzip
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ibplane.datasets._corpus import Corpus, as_corpus


def _rows(source: str | os.PathLike[str]) -> list[dict[str, str]]:
    path = Path(source)
    if not path.exists() and "IBPLANE_DATA" in os.environ:
        path = Path(os.environ["IBPLANE_DATA"], f"{source}.csv.gz")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def load_corpus(source: str | os.PathLike[str], **options: Any) -> Corpus:
    """Read labelled texts."""
    rows = _rows(source)
    if not rows or not {"text", "label"} <= rows[0].keys():
        raise ValueError(f"{source} has no rows with the columns text and label")
    split = [row["split"] for row in rows] if "split" in rows[0] else None
    name = Path(source).name.split(".")[0]
    corpus = as_corpus([row["text"] for row in rows], [row["label"] for row in rows], split, name)
    return replace(corpus, notes=[f"{len(rows):,} rows"])


def load_texts(source: str | os.PathLike[str], **options: Any) -> tuple[list[str], list[str], list[str]]:
    """Read one text for each row."""
    return [row["text"] for row in _rows(source)], [], []
