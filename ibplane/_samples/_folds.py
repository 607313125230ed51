"""Dividing the rows into fitting, validation and test rows.

A *unit* is a set of rows that must stay in one part: the copies of a sample, or a group.
"""

import numbers
from dataclasses import dataclass

import numpy as np

from ibplane._samples._labelled import Labelled
from ibplane._types import Longs

CROSS_FIT_SAMPLES = 20_000  # more distinct ones than this are split once
_VALIDATION_PARTS = 7  # one part in this many of the training units validates
_USEFUL_DEV_ROWS = 100  # fewer dev rows are too few to choose by, so they join the training rows
_DISAGREEING_COPIES = 3  # the most copies of a sample that are fitted on, where their labels differ


@dataclass(frozen=True, eq=False)
class Fold:
    fit: Longs  # the scheme, the code model and the decoder learn from these
    validation: Longs  # the decoder is chosen and calibrated on these, which the scheme has not seen
    test: Longs

    def thinned(self, most_fit: int, most_validation: int, rng: np.random.Generator) -> "Fold":
        """The same test rows, and a sample of the others."""
        fit = np.sort(rng.permutation(self.fit)[:most_fit])
        return Fold(fit, np.sort(rng.permutation(self.validation)[:most_validation]), self.test)


def deal(units: Longs, labels: Longs, parts: int, rng: np.random.Generator) -> Longs:
    """The part of each row, stratified by class.

    Units are sorted by class and then by falling size, and go to the parts in turn, as cards are dealt.
    """
    _, unit, rows = np.unique(units, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    stratum = np.full(len(rows), len(rarity))
    np.minimum.at(stratum, unit, rarity[labels])  # a unit with several labels counts as its rarest class
    part = np.empty(len(rows), np.int64)
    part[np.lexsort((rng.random(len(rows)), -rows, stratum))] = np.arange(len(rows)) % parts
    return part[unit]


def hold_out(data: Labelled, rng: np.random.Generator, share: float = 0.2) -> tuple[Longs, Longs, str | None]:
    """Training rows, scored rows, and the name of the data's own split that is scored, if one is.

    With a split, near copies of the scored rows are left out of training. Without one, `share` of the units
    is scored, rounded to tenths. Two kinds of unit always go to training: a sample whose copies fill over 1%
    of the rows, since it would decide the score, and the only unit of a class.
    """
    rows = np.arange(len(data))
    if scored := _scored_split(data):
        train, test = rows[data.split != scored], rows[data.split == scored]
        equal = np.isin(data.identities[train], data.identities[test])
        return np.union1d(_without_copies_of(data, train, test), train[equal]), test, scored
    tenths = np.linspace(0, 10, round(10 * share), endpoint=False, dtype=int)
    held = np.isin(deal(data.units, data.labels, 10, rng), tenths + 1)
    dominant = np.bincount(data.identities)[data.identities] > max(3, len(data) / 100)
    class_unseen = ~np.isin(data.labels, data.labels[~held])
    held &= ~np.isin(data.units, data.units[class_unseen | (dominant & (data.groups is None))])
    held &= ~np.isin(data.copies, data.copies[~held])
    return rows[~held], rows[held], None


def _scored_split(data: Labelled) -> str | None:
    """The last of the data's own splits, if there is an earlier one to train on."""
    present = [] if data.split is None else [name for name in ("train", "dev", "test") if name in data.split]
    return present[-1] if len(present) > 1 else None


def _without_copies_of(data: Labelled, rows: Longs, later: Longs) -> Longs:
    """The rows that are no copy or near copy of a later one."""
    return rows[~np.isin(data.copies[rows], data.copies[later])]


def _distinct(data: Labelled, rows: Longs, rng: np.random.Generator) -> Longs:
    """One row of each set of copies or near copies.

    A set whose labels differ gives up to three rows, spread evenly over its rows in order of label.
    """
    rows = rows[np.lexsort((data.labels[rows], data.copies[rows]))]
    _, first, copies = np.unique(data.copies[rows], return_index=True, return_counts=True)
    changes = np.append(0, np.cumsum(np.diff(data.labels[rows]) != 0))
    kept = np.minimum(1 + changes[first + copies - 1] - changes[first], _DISAGREEING_COPIES)[:, None]
    turns = np.arange(_DISAGREEING_COPIES)
    places = (turns * copies[:, None] + rng.integers(copies)[:, None]) // kept
    return np.sort(rows[(first[:, None] + places)[turns < kept]])


def _fold(data: Labelled, train: Longs, validation: Longs, test: Longs, rng: np.random.Generator) -> Fold:
    """A fold with few copies in it.

    A validation row whose class has no fitting row could only distort the calibration. It is taken out of
    the validation rows, and is fitted on if it is among `train`.
    """
    picking = rng.spawn(1)[0]
    train, validation = _distinct(data, train, picking), _distinct(data, validation, picking)
    class_seen = np.isin(data.labels[validation], data.labels[_without_copies_of(data, train, validation)])
    validation = validation[class_seen] if class_seen.any() else validation
    return Fold(_without_copies_of(data, train, validation), validation, test)


def _with_validation(data: Labelled, train: Longs, test: Longs, rng: np.random.Generator) -> Fold:
    train = _without_copies_of(data, train, test)
    _require_units(data, train, 2, "each fold's training rows need")
    part = deal(data.units[train], data.labels[train], _VALIDATION_PARTS, rng)
    return _fold(data, train, train[part == part.max()], test, rng)


def training_fold(data: Labelled, rng: np.random.Generator) -> Fold:
    """All the rows, cut into fitting and validation rows as a fold's training rows are. None is scored."""
    rows = np.arange(len(data))
    return _with_validation(data, rows, rows[:0], rng)


def _require_units(data: Labelled, rows: Longs, needed: int, who: str) -> None:
    if (found := len(np.unique(data.units[rows]))) >= needed:
        return
    if data.groups is not None and found == len(np.unique(data.groups[rows])):
        raise ValueError(
            f"there are {found} group(s), and {who} {needed}; lower the number of folds, or give no groups"
        )
    raise ValueError(
        f"there are {found} distinct sample(s), and {who} {needed}; if new data will repeat these same "
        "samples, as with a few categorical columns, count every row with --repeats draws (repeats='draws')"
    )


def _given_fold(data: Labelled, scored: str, rng: np.random.Generator) -> tuple[Fold, dict[str, object]]:
    test = np.flatnonzero(data.split == scored)
    if len(np.unique(data.labels[test])) < 2:
        raise ValueError(
            f"the {scored} rows have one class, so nothing can be measured on them; correct the split, or "
            "ignore it with --split-column none (in Python, pass no split)"
        )
    train = _without_copies_of(data, np.arange(len(data)), test)
    dev, training = (np.intersect1d(train, np.flatnonzero(data.split == name)) for name in ("dev", "train"))
    copies = len(data) - len(train) - len(test)
    if len(dev) >= _USEFUL_DEV_ROWS and len(kept := _without_copies_of(data, training, dev)):
        fold, copies = _fold(data, train, dev, test, rng), copies + len(training) - len(kept)
        unseen = np.concatenate([dev, test])
    else:
        fold, training, unseen = _with_validation(data, train, test, rng), train, test
    method: dict[str, object] = {"split": "given", "copies_left_out": copies}
    if data.groups is not None:
        method["groups_shared"] = len(np.intersect1d(data.groups[training], data.groups[unseen]))
    return fold, method


def make_folds(data: Labelled, count: int, rng: np.random.Generator) -> tuple[list[Fold], dict[str, object]]:
    """The folds of the held-out protocol, and how they were made. Copies count once in training."""
    if (scored := _scored_split(data)) and data.split is not None and "train" in data.split:
        fold, method = _given_fold(data, scored, rng)
        return [fold], method
    _require_units(data, rows := np.arange(len(data)), max(count, 4), f"{count} folds need")
    part, once = deal(data.units, data.labels, count, rng), data.identities.max() >= CROSS_FIT_SAMPLES
    folds = [
        _with_validation(data, rows[part != k], rows[part == k], rng) for k in range(1 if once else count)
    ]
    return folds, {"split": "once" if once else "cross-fit"}


def seed_of(rng: int | np.random.Generator | None) -> int:
    """A seed that a result can record: the one given, or one drawn from the generator."""
    return int(rng if isinstance(rng, numbers.Integral) else np.random.default_rng(rng).integers(2**32))
