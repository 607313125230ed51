"""Sparse vectors in the format of SVMlight and LIBSVM."""

import io
import re
from collections.abc import Iterator
from typing import Any

from ibplane.datasets._bytes import Text, refusing_damage
from ibplane.datasets._limits import check_width
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, Row

NAMES: tuple[str, ...] = ("svmlight",)

_NUMBER = r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)"
_LINE = re.compile(rf"\s*(?:{_NUMBER},?)*+(\s+qid:\d+)?(\s+\d+:{_NUMBER})*+\s*(#.*)?", re.IGNORECASE)
_CLOCK = re.compile(r"\s\d\d?:[0-5]\d\s*")


def recognises(text: Text, suffix: str) -> bool:
    *lines, last = re.split(r"\r\n?|\n", text.read(100_000))
    lines = [line for line in [*lines, last.rpartition(" ")[0]][:200] if line.strip() and line[0] != "#"]
    paired = [line for line in lines if ":" in line]
    timed = all(line.count(":") == 1 and _CLOCK.search(line) for line in paired)
    return all(map(_LINE.fullmatch, lines)) and not timed


def read(text: Text, suffix: str, options: Options) -> Iterator[RawTable]:
    """Columns are counted from 0 here. `IndexedColumns` settles the first and the last."""
    from sklearn.datasets import load_svmlight_file

    content = text.read().replace("\r", "\n")
    for index in re.findall(r"(?<!\S)\d{8,}(?=:)", content):  # The library overflows on some of these.
        check_width(int(index))
    with refusing_damage("SVMlight file"):
        vectors, labels = load_svmlight_file(io.BytesIO(content.encode()), multilabel=True, zero_based=True)
    rows: list[Row] = [(list(own),) for own in labels]
    numbers = range(1, len(rows) + 1)
    yield RawTable(
        names=["label"],
        rows=rows,
        numbers=numbers,
        unit="row",
        vectors=vectors,
        indexed=True,
        notes=["SVMlight"],
    )


class IndexedColumns:
    """Gives the files of one corpus the same columns, though none need use the first index or the last."""

    def __init__(self) -> None:
        self.first: int | None = None
        self._matrices: list[Any] = []

    def placed(self, vectors: Any, options: Options, warnings: list[str]) -> Any:
        """Without any unused column 0, and as wide as the vectors that a model was fitted on."""
        uses_zero, width = bool((vectors.indices == 0).any()), options.width
        if self.first is None:
            self.first = int(not uses_zero) if options.first_index is None else options.first_index
            if options.first_index is None and not uses_zero and vectors.shape[1] <= (width or 0):
                warnings.append(
                    f"it uses neither index 0 nor index {width:,}, so its indices are taken to start at 1; "
                    "if they start at 0, every column is misplaced, so write 0:0 first in one row"
                )
        if uses_zero and self.first:
            earlier = "earlier file's" if options.first_index is None else "fitted file's"
            raise ValueError(f"its indices start at 0, and the {earlier} at 1; count both alike")
        vectors = vectors[:, self.first :]
        if width and vectors.shape[1] > width and options.first_index is not None:
            warnings.append(
                f"indices above {width - 1 + self.first:,} were not in the fitted file, so they are ignored; "
                "fit again on rows that have them if they matter"
            )
            return vectors[:, :width]
        vectors.resize(vectors.shape[0], max(vectors.shape[1], width or 0))
        return vectors

    def widen(self, vectors: Any) -> None:
        """Add empty columns, in place, to this matrix or to the earlier ones."""
        self._matrices.append(vectors)
        width = max(matrix.shape[1] for matrix in self._matrices)
        for matrix in self._matrices:
            matrix.resize(matrix.shape[0], width)
