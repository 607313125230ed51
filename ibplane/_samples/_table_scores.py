"""A table's rows as vectors that no column's unit can change, and that one wild cell barely moves."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from ibplane._samples._vectors import Vectors
from ibplane._types import Floats, Longs, Singles

if TYPE_CHECKING:
    from ibplane._samples._tables import DataTable

_KNOTS = 257  # evenly spaced in score, so 0.03 of a standard deviation apart for a million rows
_INDICATORS = 128  # shared by the columns of categories: 0.5 GB for a million rows
_FEWEST_INDICATORS = 8  # for one column, however many columns there are
_MOST_COPIES = 4  # so few equal rows may be one record that was entered again; more are different samples


class TableVectors(Vectors):
    """A table's vectors, with the table, for a scheme that can read it better than its vectors."""

    def __init__(self, values: Singles, table: "DataTable") -> None:
        super().__init__(values)
        self.table = table

    def take(self, rows: Longs) -> "TableVectors":
        return TableVectors(self.values[rows], self.table.take(rows))


@dataclass(frozen=True, eq=False)
class TableScores:
    """A number becomes the normal score of its rank among the fitted rows, and a category an indicator.

    Numbers beyond the fitted range get the score of its end. A missing number gets 0, the median's score.
    A column that had missing values has an indicator of them. A new or rare category sets no indicator.

    A category of just one sample may be a name or an address, and teaches nothing. So it is not among
    `levels`, which are saved with a model, and counts as new.
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]  # None for a numeric column
    knots: tuple[Floats, ...]  # for each column, rising values; or the indices of the indicated categories
    heights: tuple[Floats, ...]  # the scores at those values
    gaps: NDArray[np.bool_]  # whether each column had missing values

    @classmethod
    def fit(cls, table: "DataTable") -> Self:
        most = max(_FEWEST_INDICATORS, _INDICATORS // max(table.codes.shape[1], 1))
        table = table.aligned(table.names, [_recurring(table, index) for index in range(table.dimensions)])
        knots, heights, gaps = [], [], []
        for index, levels in enumerate(table.levels):
            values = table.column(index)
            missing = np.isnan(values)
            known = ~missing if levels is None else values < len(levels)
            distinct, counts = np.unique(values[known], return_counts=True)
            if levels is None:
                kept, scores = _normal_scores(counts)
            else:
                kept = np.sort(np.argsort(-counts, kind="stable")[:most])
                scores = np.ones(len(kept))
            knots.append(distinct[kept])
            heights.append(scores)
            gaps.append(missing.any() or not len(kept))  # so that every column has a coordinate
        return cls(table.names, table.levels, tuple(knots), tuple(heights), np.array(gaps))

    @property
    def categories(self) -> list[str]:
        """The names of the columns of categories."""
        return [name for name, levels in zip(self.names, self.levels, strict=True) if levels is not None]

    @property
    def coordinates(self) -> list[str]:
        """A name for each coordinate of the vectors."""
        found = []
        for name, levels, knots, gap in zip(self.names, self.levels, self.knots, self.gaps, strict=True):
            found += [name] if levels is None else [f"{name}={levels[int(code)]}" for code in knots]
            found += [f"{name} is missing"] if gap else []
        return found

    def aligned(self, table: "DataTable") -> "DataTable":
        """The fitted columns, found by name. A new category is one past the last fitted one."""
        return table.aligned(self.names, self.levels)

    def __call__(self, table: "DataTable") -> "TableVectors":
        table = self.aligned(table)
        vectors = np.zeros((len(table), len(self.coordinates)), np.float32)
        places = iter(vectors.T)
        for index, (knots, heights) in enumerate(zip(self.knots, self.heights, strict=True)):
            missing = np.isnan(values := table.column(index))
            if self.levels[index] is None:
                next(places)[:] = np.where(missing, 0, np.interp(values, knots, heights)) if len(knots) else 0
            else:
                for code in knots:
                    next(places)[values == code] = 1
            if self.gaps[index]:
                next(places)[missing] = 1
        return TableVectors(vectors, table)

    def state(self) -> dict[str, NDArray[Any]]:
        """Plain arrays. `columns` is the bytes of a JSON list of [name, categories or null]."""
        columns = json.dumps(list(zip(self.names, self.levels, strict=True))).encode()
        return {
            "columns": np.frombuffer(columns, np.uint8),
            "ends": np.cumsum([len(knots) for knots in self.knots]),
            "knots": np.concatenate(self.knots),
            "heights": np.concatenate(self.heights),
            "gaps": self.gaps,
        }

    @classmethod
    def restore(cls, state: Mapping[str, NDArray[Any]]) -> Self:
        try:
            columns = json.loads(state["columns"].tobytes())
            spans = [slice(*ends) for ends in pairwise([0, *state["ends"].tolist()])]
            scores = cls(
                tuple(str(name) for name, _ in columns),
                tuple(None if levels is None else tuple(map(str, levels)) for _, levels in columns),
                tuple(state["knots"][span].astype(np.float64) for span in spans),
                tuple(state["heights"][span].astype(np.float64) for span in spans),
                state["gaps"].astype(bool),
            )
            finite = np.isfinite([state["knots"], state["heights"]]).all()
            whole = finite and state["knots"].ndim == 1 and bool(scores.coordinates)
        except (LookupError, TypeError, ValueError):
            whole = False
        if not whole:
            raise ValueError("the stored columns of the table are damaged; fit it again")
        return scores


def _recurring(table: "DataTable", index: int) -> tuple[str, ...] | None:
    """The categories of a column that several samples have; None for a numeric column."""
    levels = table.levels[index]
    if levels is None:
        return None
    values = table.column(index)
    codes = np.nan_to_num(values, nan=len(levels)).astype(np.int64)
    counts = np.bincount(codes, minlength=len(levels) + 1)
    rare = np.flatnonzero((counts[codes] > 1) & (counts[codes] <= _MOST_COPIES))
    distinct = dict(zip(table.take(rare).keys(), codes[rare].tolist(), strict=True))
    different = np.bincount(np.array([*distinct.values()], np.int64), minlength=len(counts))
    return tuple(compress(levels, (counts > _MOST_COPIES) | (different > 1)))


def _normal_scores(counts: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
    """Which of the sorted distinct values are knots, and their scores. Equal values share their mean rank."""
    scores = scipy.special.ndtri((np.cumsum(counts) - counts / 2) / max(counts.sum(), 1))
    if len(counts) <= _KNOTS:
        return np.arange(len(counts)), scores
    kept = np.searchsorted(scores, np.linspace(scores[0], scores[-1], _KNOTS))
    # Both sides of a step are kept, since a value that many rows share makes the score jump.
    kept = np.unique(np.clip([kept - 1, kept], 0, len(counts) - 1))
    return kept, scores[kept]
