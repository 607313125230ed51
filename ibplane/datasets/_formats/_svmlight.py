"""Sparse vectors in the format of SVMlight and LIBSVM."""

import io
import re
from collections.abc import Iterator

from ibplane.datasets._bytes import Text, refusing_damage
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, Row

NAMES: tuple[str, ...] = ("svmlight",)

_LINE = re.compile(r"[-+\d.,]+( +qid:\d+)?( +\d+:[-+\d.e]+)*+ *(#.*)?")


def recognises(text: Text, suffix: str) -> bool:
    lines = [line for line in text.read(100_000).splitlines()[:-1][:20] if line and line[0] != "#"]
    return all(map(_LINE.fullmatch, lines)) and any(line.count(":") > 1 for line in lines)


def read(text: Text, suffix: str, options: Options) -> Iterator[RawTable]:
    from sklearn.datasets import load_svmlight_file

    content = io.BytesIO(text.read().encode())
    with refusing_damage("SVMlight file"):
        vectors, labels = load_svmlight_file(content, multilabel=True)
    rows: list[Row] = [(list(own),) for own in labels]
    numbers = range(1, len(rows) + 1)
    yield RawTable(
        names=["label"], rows=rows, numbers=numbers, unit="row", vectors=vectors, notes=["SVMlight"]
    )
