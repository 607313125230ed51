"""Blocks of time, for dated rows that resemble their neighbours, in their samples and in their labels.

A model could then score well by recognising the period of a row, which is of no use for the rows to come.
"""

import numpy as np
import scipy

from ibplane._samples._protocol import Samples
from ibplane._samples._shifts import word_bags
from ibplane._samples._texts import Texts
from ibplane._types import Floats, Longs

_FEWEST_BLOCKS = 10  # two for each of five folds
_FEWEST_DATES = 5  # one for each fold
_FEWEST_RUNS = 16  # fewer give no usable correlation
# In standard errors: the resemblance that calls for blocks, and the one that shows how long it lasts. Among
# independent rows, the first is passed at some length of run in about one dataset of 500.
_CLEAR, _LASTING = 3.5, 2.0
_RUNS_IN_A_BLOCK = 8
_MOST_ROWS, _COLUMNS = 5000, 1024  # enough to show a drift that could raise a score
_MOST_CLASSES = 16  # of the commonest, whose shares are followed; more would only take memory
_FOLLOWING = 2.5  # standard errors, which unrelated changes pass in about one dataset of 30


def _run_lengths(n_rows: int) -> Longs:
    return 2 ** np.arange((n_rows // _FEWEST_RUNS).bit_length())


def _run_means(values: Floats, run: int) -> Floats:
    """The means of consecutive runs of so many rows."""
    return values[: len(values) // run * run].reshape(len(values) // run, run, values.shape[1]).mean(axis=1)


def _association(first: Floats, second: Floats) -> float:
    """The covariance of two series with the same columns, in standard errors."""
    products = ((first - first.mean(axis=0)) * (second - second.mean(axis=0))).sum(axis=1)
    return float(products.sum() / max(np.sqrt(products @ products), 1e-12))


def _resemblance(values: Floats) -> Floats:
    """Of consecutive runs of rows, for each of `_run_lengths`."""
    means = (_run_means(values, run) for run in _run_lengths(len(values)))
    return np.array([_association(own[:-1], own[1:]) for own in means])


def samples_drift(samples: Samples, labels: Longs, times: Floats) -> bool:
    """Whether samples resemble their neighbours in time by more than their classes explain.

    If they do not, as in a file that is only sorted by class, no model can recognise a row's period. Of many
    rows, the latest show a brief resemblance, and some from all the time show a slow one.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))
    rows = rows[np.argsort(times[rows], kind="stable")]
    step = len(rows) // _MOST_ROWS + 1
    return _drift(samples, labels, rows[::step]) or (step > 1 and _drift(samples, labels, rows[-_MOST_ROWS:]))


def _drift(samples: Samples, labels: Longs, rows: Longs) -> bool:
    some = samples.take(rows)
    if isinstance(some, Texts):  # by its words alone, so that the folds do not depend on an embedding
        values = word_bags(some)
    elif some.numeric:
        values = some.views()["vectors"].plain()
    else:
        return True
    if scipy.sparse.issparse(values):  # many columns are folded into a few
        cells = values.tocoo()
        values = scipy.sparse.coo_matrix(
            (cells.data, (cells.row, cells.col % _COLUMNS)), (len(rows), _COLUMNS)
        )
        values = values.toarray()
    values = np.asarray(values, np.float64)[:, (values != values[0]).any(axis=0)]
    values /= values.std(axis=0)
    for label in np.unique(labels[rows]):
        values[labels[rows] == label] -= values[labels[rows] == label].mean(axis=0)
    return bool((_resemblance(values) > _CLEAR).any())


def time_blocks(times: Floats, labels: Longs, units: Longs) -> Longs | None:
    """The block of each row, numbered in order of time; None if neighbours in time are not alike.

    Rows of one unit are kept together anyway, so only one row of each counts as a neighbour. Rows of one time
    share a block, and rows without a time join the first.
    """
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))
    rows = shuffled[np.sort(np.unique(units[shuffled], return_index=True)[1])]
    rows = rows[np.argsort(times[rows], kind="stable")]
    commonest = np.argsort(-np.bincount(labels), kind="stable")[:_MOST_CLASSES]
    runs, resemblance = _run_lengths(len(rows)), _resemblance(labels[rows, None] == commonest)
    if not (resemblance > _CLEAR).any():
        return None
    count = max(len(rows) // (_RUNS_IN_A_BLOCK * runs[resemblance > _LASTING].max()), _FEWEST_BLOCKS)
    starts = np.unique(times[rows[len(rows) * np.arange(count) // count]])
    if len(starts) < _FEWEST_DATES:
        return None
    return np.searchsorted(starts[1:], np.nan_to_num(times, nan=-np.inf), "right")


def may_be_coincidence(times: Floats, blocks: Longs, truth: Floats, predicted: Floats) -> bool:
    """Whether predictions may match the labels only because both happen to drift the same way.

    That can be where the resemblance outlasts even the longest blocks. But the changes of unrelated series
    are unrelated (Granger and Newbold, 1974), so a real link shows in the changes from one run to the next.
    """
    if blocks.max() >= _FEWEST_BLOCKS:
        return False
    order = np.argsort(times, kind="stable")
    return not any(
        _association(*(np.diff(_run_means(own[order], run), axis=0) for own in (truth, predicted)))
        > _FOLLOWING
        for run in _run_lengths(len(order))
    )
