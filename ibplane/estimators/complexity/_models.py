"""Models of how a code is spelled: what one is, and those that there are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ibplane._types import Floats
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.codes._readings import (
    AS_THEY_STAND,
    SPARSE_SHARE,
    Reading,
    alphabet_sizes,
    as_levels,
    dense,
    depth_of,
    is_bits,
    size_of,
    spread_over,
)
from ibplane.estimators.codes._spelling import MAX_RAGGED_BYTES
from ibplane.estimators.complexity._autoregression import autoregressive_log_probability
from ibplane.estimators.complexity._chow_liu import forest_log_probability
from ibplane.estimators.complexity._pilots import MARGIN

_PILOT_COLUMNS = 64
_WORTHWHILE = 0.95  # of the forest's length in the pilot
_CHEAP_CELLS = 2**18  # set in all rows, for a forest that is fitted without a pilot
_RARE_SHARE = 0.04  # of bits set; rarer ones tell too little of each other


@dataclass(frozen=True, eq=False)
class CodeSample:
    """The codes of the fitting rows, the validation rows and the test rows, in that order."""

    codes: Codes
    reading: Reading | None  # the likeliest; None where the columns are plain categories
    n_fit: int
    n_validation: int

    @cached_property
    def levels(self) -> Any:
        values = self.codes.values
        return values if sparse.issparse(values) else (self.reading or AS_THEY_STAND)(values)

    @cached_property
    def has_columns(self) -> bool:
        """Long strings of unequal lengths are cut short in `levels`, so no model may use those."""
        return max(map(len, self.codes.strings or [b""])) <= MAX_RAGGED_BYTES

    @cached_property
    def mostly_zero(self) -> bool:
        """Bits such as the words of a text."""
        read = self.reading is not None or sparse.issparse(self.levels)
        return (
            read and is_bits(self.levels) and size_of(self.levels) < SPARSE_SHARE * np.prod(self.levels.shape)
        )

    @property
    def ordered(self) -> bool:
        return self.has_columns and self.reading is not None and not self.mostly_zero

    def regression_share(self, rows: int) -> float:
        """The regression's code length over the forest's, on so many rows of the columns most often set."""
        fit = spread_over(np.arange(self.n_fit), rows)
        sample = self.levels[
            np.append(fit, self.n_fit + spread_over(np.arange(self.n_validation), rows // 6))
        ]
        columns = np.sort(np.argsort(-np.ravel((sample != 0).sum(axis=0)), kind="stable")[:_PILOT_COLUMNS])
        head = as_levels(dense(sample[:, columns]))
        regressed = autoregressive_log_probability(head, len(fit), len(head) - len(fit)).sum()
        return (regressed - MARGIN) / (forest_log_probability(head, len(fit)).sum() - MARGIN)


class CodeModel(Protocol):
    def suits(self, sample: CodeSample) -> bool:
        """Whether it may be the best model of this code, and so is worth fitting."""

    def log_probability(self, sample: CodeSample) -> Floats:
        """ln p(t) of the rows after the fitting rows. Over all codes, p must sum to at most 1."""


class ByteByByte:
    """Strings of unequal lengths: first the length, then each byte by its frequency."""

    def suits(self, sample: CodeSample) -> bool:
        return sample.codes.strings is not None

    def log_probability(self, sample: CodeSample) -> Floats:
        strings, ids, n_fit = sample.codes.strings or [], sample.codes.ids, sample.n_fit
        lengths, uses = np.array([*map(len, strings)]), np.bincount(ids[:n_fit], minlength=len(strings))
        octets, source = (
            np.frombuffer(b"".join(strings), np.uint8),
            np.repeat(np.arange(len(strings)), lengths),
        )
        counts, by_length = np.bincount(octets, uses[source], 256) + 0.5, np.bincount(lengths, uses)
        log_p: Any = np.bincount(source, np.log(counts / counts.sum())[octets], len(strings))
        escape = 1 + np.count_nonzero(by_length == 1)
        log_p += np.log((by_length[lengths] + escape / (lengths.max() + 1)) / (n_fit + escape))
        return log_p[ids[n_fit:]]


class FixedLength:
    """Every value in each column's range is as likely as any other."""

    def suits(self, sample: CodeSample) -> bool:
        return sample.ordered

    def log_probability(self, sample: CodeSample) -> Floats:
        sizes = alphabet_sizes(sample.levels.max(axis=0))
        return np.full(len(sample.codes) - sample.n_fit, -np.log(sizes).sum())


class Forest:
    """Each column is predicted from one other. Of wide levels, a pilot first checks that this can win."""

    def suits(self, sample: CodeSample) -> bool:
        if not sample.ordered:
            return sample.has_columns
        return size_of(sample.levels) <= _CHEAP_CELLS or sample.regression_share(3000) > 1.001

    def log_probability(self, sample: CodeSample) -> Floats:
        return forest_log_probability(sample.levels, sample.n_fit)


class Autoregression:
    """Each column is predicted from all earlier ones. Of bits that are mostly 0, only if a pilot says so."""

    def suits(self, sample: CodeSample) -> bool:
        if not (sample.has_columns and sample.mostly_zero):
            return sample.ordered
        n, width = sample.levels.shape
        rich = width >= 32 and size_of(sample.levels) >= _RARE_SHARE * n * width
        return rich and sample.regression_share(1500) < _WORTHWHILE

    def log_probability(self, sample: CodeSample) -> Floats:
        levels = as_levels(sample.levels.toarray()) if sparse.issparse(sample.levels) else sample.levels
        return autoregressive_log_probability(levels, sample.n_fit, sample.n_validation)


class UncutForest:
    """Wide numbers that seem to be packed fields may be names for a few categories after all."""

    def suits(self, sample: CodeSample) -> bool:
        values = sample.codes.values
        cut = sample.has_columns and sample.reading not in (None, AS_THEY_STAND)
        return cut and size_of(values) <= _CHEAP_CELLS * (16 if depth_of(values) > 8 else 1)

    def log_probability(self, sample: CodeSample) -> Floats:
        return forest_log_probability(as_levels(sample.codes.values), sample.n_fit)


# The simplest come first, as a later one must clearly beat them.
CODE_MODELS: list[CodeModel] = [ByteByByte(), FixedLength(), Forest(), Autoregression(), UncutForest()]
