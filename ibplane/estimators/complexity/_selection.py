"""Held-out complexity: the length of each code under the model that does best on the validation rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._types import Floats, Longs
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.codes._readings import (
    SPARSE_SHARE,
    Levels,
    Reading,
    alphabet_sizes,
    as_levels,
    depth_of,
    is_bits,
    readings,
    size_of,
    spread_over,
)
from ibplane.estimators.codes._spelling import MAX_RAGGED_BYTES
from ibplane.estimators.complexity._autoregression import autoregressive_log_probability
from ibplane.estimators.complexity._chow_liu import forest_log_probability

# Pitman-Yor (discount, concentration): from the plain table to, in effect, the model of spellings alone.
_ESCAPES = np.reshape(np.meshgrid([0, 0.5, 0.9], [1, 10, 1e2, 1e3, 1e4, 1e5, 1e12]), (2, -1, 1))
_MARGIN = 3.0  # nats on all validation rows by which a model must beat a simpler one
_PILOT_BITS = 128
_PILOT_ROWS = 4000, 400  # to fit and to compare
_TIED, _PLAUSIBLE = 1.001, 1.005  # times the shortest length in the pilot
_PILOT_COLUMNS = 64
_WORTHWHILE = 0.95  # of the forest's length in the pilot
_CHEAP_CELLS = 2**18  # set in all rows, for a forest that is fitted without a pilot
_RARE_SHARE = 0.04  # of bits set; rarer ones tell too little of each other


def _uniform(levels: Levels, rows: int) -> Floats:
    return np.full(rows, -np.log(alphabet_sizes(levels.max(axis=0))).sum())


def _byte_by_byte(strings: list[bytes], ids: Longs, n_fit: int) -> Floats:
    """ln p of strings of unequal lengths: first the length, then each byte by its frequency."""
    lengths, uses = np.array([len(one) for one in strings]), np.bincount(ids[:n_fit], minlength=len(strings))
    octets, source = np.frombuffer(b"".join(strings), np.uint8), np.repeat(np.arange(len(strings)), lengths)
    counts = np.bincount(octets, uses[source], 256) + 0.5
    log_p: Any = np.bincount(source, np.log(counts / counts.sum())[octets], len(strings))
    escape = 1 + np.count_nonzero(np.bincount(lengths, uses) == 1)
    log_p += np.log((np.bincount(lengths, uses)[lengths] + escape / (lengths.max() + 1)) / (n_fit + escape))
    return log_p[ids[n_fit:]]


def _pilot(values: Any, n_fit: int, n_validation: int) -> tuple[Any, int]:
    """Some columns of some rows, on which to compare models cheaply, and how many rows are to fit."""
    fit = spread_over(values[:n_fit], _PILOT_ROWS[0])
    rows = np.vstack([fit, spread_over(values[n_fit : n_fit + n_validation], _PILOT_ROWS[1])])
    first = np.argmax(fit.max(axis=0) > fit.min(axis=0)) // 8 * 8
    return rows[:, first : first + -(-_PILOT_BITS // max(depth_of(values), 1))], len(fit)


def likely_readings(values: Any, n_fit: int, n_validation: int) -> list[Reading]:
    """The readings under which the code is about as short as under any, the best first."""
    ways = readings(values)
    if len(ways) == 1:
        return ways
    head, fitted = _pilot(values, n_fit, n_validation)
    lengths = np.array(
        [-autoregressive_log_probability(read(head), fitted, len(head) - fitted).sum() for read in ways]
    )
    best = int(np.argmax(lengths <= _TIED * lengths.min()))  # wider fields cost less time
    limit = np.inf if values.shape[1] * depth_of(values) <= _PILOT_BITS else _PLAUSIBLE * lengths.min()
    return [ways[best], *(read for at, read in enumerate(ways) if at != best and lengths[at] <= limit)]


def _regression_share(values: Any, n_fit: int, n_validation: int, rows: int) -> float:
    """The regression's code length over the forest's, on the columns most often set."""
    picked = np.append(
        spread_over(np.arange(n_fit), rows), n_fit + spread_over(np.arange(n_validation), rows // 6)
    )
    sample, fitted = values[picked], min(rows, n_fit)
    columns = np.sort(np.argsort(-np.ravel((sample != 0).sum(axis=0)), kind="stable")[:_PILOT_COLUMNS])
    head = as_levels(sample[:, columns].toarray() if sparse.issparse(sample) else sample[:, columns])
    regressed = autoregressive_log_probability(head, fitted, len(head) - fitted).sum()
    return (regressed - _MARGIN) / (forest_log_probability(head, fitted).sum() - _MARGIN)


def _of_bits(bits: Any, n_fit: int, n_validation: int) -> Iterator[Floats]:
    """Bits that are mostly 0, such as the words of a text, are regressed only if a pilot finds it pays."""
    yield forest_log_probability(bits, n_fit)
    (n, width), set_bits = bits.shape, size_of(bits)
    if width < 32 or set_bits < _RARE_SHARE * n * width:
        return
    if _regression_share(bits, n_fit, n_validation, 1500) < _WORTHWHILE:
        dense = bits.toarray() if sparse.issparse(bits) else bits
        yield autoregressive_log_probability(as_levels(dense), n_fit, n_validation)


def _of_levels(levels: Levels, n_fit: int, n_validation: int) -> Iterator[Floats]:
    yield _uniform(levels, len(levels) - n_fit)
    if size_of(levels) <= _CHEAP_CELLS or _regression_share(levels, n_fit, n_validation, 3000) > 1.001:
        yield forest_log_probability(levels, n_fit)
    yield autoregressive_log_probability(levels, n_fit, n_validation)


def _spellings(
    codes: Codes, values: Any, ways: list[Reading], n_fit: int, n_validation: int
) -> Iterator[Floats]:
    """ln p of the rows after the fitting rows, under each model that may be the best."""
    if codes.strings is not None:
        yield _byte_by_byte(codes.strings, codes.ids, n_fit)
        if max(map(len, codes.strings)) > MAX_RAGGED_BYTES:
            return
    if not ways and not sparse.issparse(values):
        yield forest_log_probability(as_levels(values), n_fit)
        return
    levels = ways[0](values) if ways else values
    if is_bits(levels) and size_of(levels) < SPARSE_SHARE * np.prod(levels.shape):
        yield from _of_bits(levels, n_fit, n_validation)
    elif ways:
        yield from _of_levels(levels, n_fit, n_validation)
    else:
        yield forest_log_probability(levels, n_fit)
    # Wide numbers may be names for a few categories, which no field shows.
    if (
        ways
        and ways[0] is not as_levels
        and size_of(values) <= _CHEAP_CELLS * (16 if depth_of(values) > 8 else 1)
    ):
        yield forest_log_probability(as_levels(values), n_fit)


def _with_table(log_spelling: Floats, ids: Longs, n_fit: int, n_validation: int) -> Floats:
    """ln p under a table of the codes seen, whose escape leads to a model of their spelling."""
    counts = np.bincount(ids[:n_fit], minlength=ids.max() + 1)
    seen, distinct = counts[ids[n_fit:]], np.count_nonzero(counts)

    def log_probability(rows: slice, discount: Floats, concentration: Floats) -> Floats:
        escape, known = concentration + discount * distinct, seen[rows] > 0
        log_mass = np.log(escape) + log_spelling[rows]
        log_mass[:, known] = np.log(escape * np.exp(log_spelling[rows][known]) + seen[rows][known] - discount)
        return np.minimum(log_mass - np.log(n_fit + concentration), 0)

    best = log_probability(np.s_[:n_validation], *_ESCAPES).sum(axis=1).argmax()
    return log_probability(np.s_[:], *_ESCAPES[:, [best]])[0]


def code_lengths(codes: Codes, values: Any, ways: list[Reading], n_fit: int, n_validation: int) -> Floats:
    """-log2 p(t) of the rows after the fitting rows. Without `ways` to read them, `values` are categories."""
    spellings = _spellings(codes, values, ways, n_fit, n_validation)
    best, *others = (_with_table(log_p, codes.ids, n_fit, n_validation) for log_p in spellings)
    for other in others:
        if (other - best)[:n_validation].sum() > _MARGIN:
            best = other
    lengths = -best / np.log(2)
    # The stored form is a code too. It replaces the model for all rows: taking the shorter row by row would
    # break Kraft's inequality.
    stored = codes.stored_bits
    if stored is not None and (
        lengths[:n_validation].mean() > stored - _MARGIN / n_validation
        or lengths[n_validation:].mean() > stored
    ):
        return np.full(len(lengths), float(stored))
    return lengths + 0.0
