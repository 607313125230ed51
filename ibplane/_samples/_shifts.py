"""Whether the test rows of a given split differ from its training rows, and how.

Each function gives a clause for a warning, or None. A shift must be both large and beyond chance.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from ibplane._samples._near_copies import read_words
from ibplane._types import Floats, Longs

_FALSE_ALARMS = 1e-4  # the chance that one of these tests warns of data without a shift
_SHARE_SHIFT = 0.01  # bits a row that are lost by expecting the training rows' class shares
_COLUMN_SHIFT = 0.15  # the Kolmogorov-Smirnov distance that a normal column moves when its spread doubles
_SAMPLE_SHIFT = 0.25  # that distance along the direction that best separates the two parts
_MOST_ROWS = 1000  # of each part
_WORD_COLUMNS = 1 << 16


def shifted_shares(classes: Sequence[str], earlier: Longs, later: Longs) -> str | None:
    """From the count of each class in each part. A class that only the later rows have is a rare class."""
    counts = np.array([earlier, later])[:, earlier > 0]
    if counts.shape[1] < 2 or not counts[1].any():
        return None
    shares, expected = counts / counts.sum(axis=1, keepdims=True), np.outer(counts.sum(1), counts.sum(0))
    chance = scipy.special.chdtrc(
        counts.shape[1] - 1, 2 * scipy.special.rel_entr(counts, expected / counts.sum()).sum()
    )
    if chance > _FALSE_ALARMS or scipy.special.rel_entr(shares[1], shares[0]).sum() < _SHARE_SHIFT * np.log(
        2
    ):
        return None
    before, after = earlier / earlier.sum(), later / later.sum()
    named = [label for label in np.argsort(-np.abs(after - before), kind="stable") if earlier[label]][:2]
    return "the class shares shift: " + ", and ".join(
        f"{classes[label]!r} is {_percent(before[label])} of the training rows but {_percent(after[label])} "
        "of the test rows"
        for label in sorted(named)
    )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.02 else f"{share:.1%}"


def matched_rows(labels: Longs, earlier: Longs, later: Longs) -> tuple[Longs, Longs]:
    """Some rows of each part with the same labels, so that a shift in class shares blames no column."""
    rng, n_classes = np.random.default_rng(0), labels.max() + 1
    counts = np.minimum(*(np.bincount(labels[rows], minlength=n_classes) for rows in (earlier, later)))
    chosen = rng.permutation(counts.sum())[:_MOST_ROWS]

    def some(rows: Longs) -> Longs:
        rows = rows[np.lexsort((rng.random(len(rows)), labels[rows]))]
        places = np.arange(len(rows)) - np.searchsorted(labels[rows], labels[rows])
        return rows[places < counts[labels[rows]]][chosen]

    return some(earlier), some(later)


def _clear_distances(before: Floats, after: Floats, least: float) -> Floats:
    """Each column's Kolmogorov-Smirnov distance, or 0 where it is small or chance explains it."""
    cells = np.vstack([before, after]).T.copy()
    order = np.argsort(cells)  # NaN comes last
    cells = np.take_along_axis(cells, order, axis=1)
    gaps = np.abs(np.cumsum(np.where(order < len(before), 1 / len(before), -1 / len(after)), axis=1))
    steps = (cells[:, 1:] != cells[:, :-1]) & ~np.isnan(cells[:, :-1])
    found = (gaps[:, :-1] * steps).max(axis=1)
    noise = np.sqrt(np.log(2 * len(cells) / _FALSE_ALARMS) * (1 / len(before) + 1 / len(after)) / 2)
    return found * (found > max(least, noise))


@np.errstate(over="ignore", invalid="ignore")  # a column that overflows gets no weight
def _told_apart(before: Any, after: Any) -> bool:
    """Whether the difference of the parts' means on half of the rows tells the other half apart."""
    first, second = before[::2].mean(axis=0), after[::2].mean(axis=0)
    variances = ((before**2).mean(axis=0) + (after**2).mean(axis=0)) / 2 - ((first + second) / 2) ** 2
    direction = np.divide(second - first, variances, out=np.zeros(len(first)), where=variances > 0)[:, None]
    return _clear_distances(before[1::2] @ direction, after[1::2] @ direction, _SAMPLE_SHIFT).any().item()


def _usual_values(cells: Floats) -> str:
    missing = np.isnan(cells)
    if missing.all():
        return "all missing"
    if np.isin(cells, (0, 1)).all():
        return f"1 in {cells.mean():.0%}"
    low, high = np.quantile(cells[~missing], [0.25, 0.75])
    usual = f"mostly {low:.3g} to {high:.3g}"
    return f"{usual} and {missing.mean():.0%} missing" if missing.any() else usual


def shifted_columns(before: Any, after: Any, names: Sequence[str] | None = None) -> str | None:
    """Of dense or sparse arrays of one shape, in which NaN is a missing value."""
    if scipy.sparse.issparse(before):  # only a column that is often filled can shift far
        columns = np.flatnonzero(before.getnnz(0) + after.getnnz(0) > _COLUMN_SHIFT * before.shape[0])
        before, after = (scipy.sparse.csr_array(part, dtype=float) for part in (before, after))
        cells = before[:, columns].toarray(), after[:, columns].toarray()
    else:
        columns, cells = np.arange(before.shape[1]), (before.astype(float), after.astype(float))
        before, after = map(np.nan_to_num, cells)
    if len(columns) and (excess := _clear_distances(*cells, _COLUMN_SHIFT)).any():
        at, others = excess.argmax(), np.count_nonzero(excess) - 1
        name = f"{columns[at] + 1} (X[:, {columns[at]}])" if names is None else repr(names[columns[at]])
        more = f", and {others:,} more column(s) shift" if others else ""
        return (
            f"column {name} shifts: it is {_usual_values(cells[0][:, at])} in the training rows but "
            f"{_usual_values(cells[1][:, at])} in the test rows{more}"
        )
    return (
        "the samples shift: many columns differ a little, in one direction"
        if _told_apart(before, after)
        else None
    )


def shifted_texts(*parts: Sequence[str]) -> str | None:
    before, after = (np.array([[float(len(text))] for text in part]) for part in parts)
    if _clear_distances(before, after, _SAMPLE_SHIFT)[0]:
        return (
            f"the texts shift: they have {_usual_values(before[:, 0])} characters in the training rows but "
            f"{_usual_values(after[:, 0])} in the test rows"
        )
    if _told_apart(*map(word_bags, parts)):
        return "the texts shift: the test rows use other words than the training rows"
    return None


def word_bags(texts: Sequence[str]) -> Any:
    """Which hashed words each text has."""
    words = read_words(texts)[0]
    places = words.texts, words.hashes % _WORD_COLUMNS
    return scipy.sparse.csr_array((np.ones(len(words.hashes)), places), (len(texts), _WORD_COLUMNS)).sign()
