"""Sparse vectors in the format of SVMlight and LIBSVM."""

import io
import re
from collections.abc import Iterator

from ibplane._samples import Cells, Vectors
from ibplane.datasets._bytes import Text, refusing_damage
from ibplane.datasets._limits import check_width
from ibplane.datasets._options import Options
from ibplane.datasets._table import Log, Table

_NUMBER = r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)"
_LINE = re.compile(rf"\s*(?:{_NUMBER},?)*+(\s+qid:\d+)?(\s+\d+:{_NUMBER})*+\s*(#.*)?", re.IGNORECASE)
_CLOCK = re.compile(r"\s\d\d?:[0-5]\d\s*")


def recognises(text: Text) -> bool:
    *lines, last = re.split(r"\r\n?|\n", text.read(100_000))
    lines = [line for line in [*lines, last.rpartition(" ")[0]][:200] if line.strip() and line[0] != "#"]
    paired = [line for line in lines if ":" in line]
    timed = all(line.count(":") == 1 and _CLOCK.search(line) for line in paired)
    return all(map(_LINE.fullmatch, lines)) and not timed


def read(text: Text, options: Options) -> Iterator[Table]:
    """Columns are counted from 0 here. `indexed_columns` settles the first and the last."""
    from sklearn.datasets import load_svmlight_file

    content = text.read().replace("\r", "\n")
    for index in re.findall(r"(?<!\S)\d{8,}(?=:)", content):  # The library overflows on some of these.
        check_width(int(index))
    with refusing_damage("SVMlight file"):
        vectors, labels = load_svmlight_file(io.BytesIO(content.encode()), multilabel=True, zero_based=True)
    column, numbers = Cells("label", list(map(list, labels))), range(1, len(labels) + 1)
    yield Table(columns=[column], numbers=numbers, samples=Vectors(vectors), indexed=True, notes=["SVMlight"])


def indexed_columns(table: Table, first: int | None, options: Options, log: Log) -> tuple[Vectors, int]:
    """A file's vectors from the `first` index on, and as wide as a model's; and that index, 0 or 1."""
    assert isinstance(table.samples, Vectors)
    vectors, width = table.samples.values, options.schema.width
    uses_zero = bool((vectors.indices == 0).any())
    if first is None:
        first = int(not uses_zero)
        if first and vectors.shape[1] <= (width or 0):
            log.warnings.append(
                f"{table.name} uses neither index 0 nor index {width:,}, so its indices are taken to "
                "start at 1; if they start at 0, write 0:0 first in one row"
            )
    if uses_zero and first:
        raise ValueError(
            "its indices start at 0, and those of the first or fitted file at 1; count both alike"
        )
    vectors = vectors[:, first:]
    if width and vectors.shape[1] > width and options.schema.first_index is not None:
        log.notes.append(
            f"indices above {width - 1 + first:,} were not in the fitted file, so they are ignored"
        )
        vectors = vectors[:, :width]
    vectors.resize(vectors.shape[0], max(vectors.shape[1], width or 0))
    return Vectors(vectors), first
