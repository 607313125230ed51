"""Dividing the rows into fitting, validation and test rows.

A *unit* is a set of rows that must stay in one part: the copies of a sample, or a group. Dated rows that
resemble their neighbours are divided by blocks of time instead.
"""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ibplane._samples._labelled import Labelled
from ibplane._types import Longs

CROSS_FIT_SAMPLES = 20_000  # more distinct ones than this are split once
_VALIDATION_PARTS = 7  # one part in this many of the training units validates
_USEFUL_DEV_ROWS = 100  # fewer dev rows are too few to choose by, so they join the training rows
_DISAGREEING_COPIES = 3  # the most copies of a sample that are fitted on, where their labels differ
# Of a given split's training rows, so many must remain once those of the tested groups are left out.
_FEWEST_TRAINING_ROWS, _LEAST_TRAINING_SHARE = 30, 0.1
# Periods are too long if those that hold nearly all of their class's rows make this share of the data.
_CONFINED, _CONFINED_SHARE = 0.9, 0.1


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


def _periods(blocks: Longs, labels: Longs, count: int, rng: np.random.Generator) -> Longs:
    """The part of each row: a stretch of consecutive blocks, of which part 0 is the latest.

    Where each class has a time of its own, as when activities were recorded in turn, no model could learn a
    class from the other stretches. Then the blocks are dealt as units are.
    """
    part = (blocks.max() - blocks) * count // (blocks.max() + 1)
    in_own_part = np.bincount(labels * count + part)[labels * count + part]
    confined = in_own_part > _CONFINED * np.bincount(labels)[labels]
    return deal(blocks, labels, count, rng) if confined.mean() > _CONFINED_SHARE else part


def _parts(data: Labelled, rows: Longs, count: int, rng: np.random.Generator) -> Longs:
    blocks = data.blocks(rows)
    if blocks is None:
        return deal(data.units[rows], data.labels[rows], count, rng)
    return _periods(blocks, data.labels[rows], count, rng)


def _cut(data: Labelled, rows: Longs, part: Longs, chosen: Longs | int) -> tuple[Longs, Longs]:
    """The rows of the other parts that may be trained on, and the rows of the chosen parts to score.

    A group can last for several periods of time. It is scored only in one of them, since otherwise the
    groups of each period might leave no row to train on.
    """
    inside = np.isin(part, chosen)
    scored = inside
    if data.groups is not None:
        order = np.random.default_rng(0).permutation(len(rows))
        at_home = np.zeros(data.groups.max() + 1, bool)
        at_home[data.groups[rows[order]]] = inside[order]  # one row of each group decides for it
        scored = inside & at_home[data.groups[rows]]
        scored = scored if scored.any() else inside
    return _apart_from(data, rows[~inside], rows[scored]), rows[scored]


def _apart_from(data: Labelled, rows: Longs, later: Longs) -> Longs:
    """The rows that share neither a sample nor a group with a later one."""
    shared = np.isin(data.copies[rows], data.copies[later])
    if data.groups is not None:
        shared |= np.isin(data.groups[rows], data.groups[later])
    return rows[~shared]


def _scored_split(data: Labelled) -> str | None:
    """The last of the data's own splits, if there is an earlier one to train on."""
    present = [] if data.split is None else [name for name in ("train", "dev", "test") if name in data.split]
    return present[-1] if len(present) > 1 else None


def _enough_remain(data: Labelled, before: Longs, after: Longs) -> bool:
    fewest = min(len(before), max(_FEWEST_TRAINING_ROWS, _LEAST_TRAINING_SHARE * len(before)))
    return len(after) >= fewest and len(np.unique(data.labels[after])) > 1


def _given_cut(data: Labelled, scored: str) -> tuple[Longs, Longs]:
    """The rows of the earlier splits that may be trained on, and those of the scored one."""
    earlier, test = np.flatnonzero(data.split != scored), np.flatnonzero(data.split == scored)
    train = _apart_from(data, earlier, test)
    if data.groups is not None and len(train) < len(earlier) and not _enough_remain(data, earlier, train):
        raise ValueError(
            f"the given split cuts through the groups, and only {len(train):,} of {len(earlier):,} training "
            f"rows are of groups without {scored} rows; to score new groups, ignore the split "
            "(--split-column none), or if the same groups will come again, ignore them (--group-column none)"
        )
    if not len(train):
        raise ValueError(
            f"every training row is a copy or near copy of a {scored} row; correct the split, or ignore it "
            "(--split-column none)"
        )
    return train, test


def hold_out(data: Labelled, rng: np.random.Generator, share: float = 0.2) -> tuple[Longs, Longs, str | None]:
    """Training rows, scored rows, and the name of the data's own split that is scored, if one is.

    Without a split, `share` of the units or of the time is scored, rounded to tenths. The only unit of a
    class always goes to training.
    """
    if scored := _scored_split(data):
        return *_given_cut(data, scored), scored
    rows, tenths = np.arange(len(data)), round(10 * share)
    part = _parts(data, rows, 10, rng)
    # Of periods the latest are scored. Other parts are chosen far apart, since units are dealt by size.
    spread = np.linspace(0, 10, tenths, endpoint=False, dtype=int) + 1
    chosen = spread if data.blocks(rows) is None else np.arange(tenths)
    class_unseen = ~np.isin(data.labels, data.labels[~np.isin(part, chosen)])
    part[np.isin(data.units, data.units[class_unseen])] = -1
    return *_cut(data, rows, part, chosen), None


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
    class_seen = np.isin(data.labels[validation], data.labels[_apart_from(data, train, validation)])
    validation = validation[class_seen] if class_seen.any() else validation
    return Fold(_apart_from(data, train, validation), validation, test)


def _with_validation(data: Labelled, train: Longs, test: Longs, rng: np.random.Generator) -> Fold:
    _require_units(data, train, 2, "each fold's training rows need")
    blocks = data.blocks(train)
    part = deal(data.units[train] if blocks is None else blocks, data.labels[train], _VALIDATION_PARTS, rng)
    validation = _cut(data, train, part, part.max())[1]
    return _fold(data, np.union1d(train[part != part.max()], validation), validation, test, rng)


def training_fold(data: Labelled, rng: np.random.Generator) -> Fold:
    """All the rows, cut into fitting and validation rows as a fold's training rows are. None is scored."""
    rows = np.arange(len(data))
    return _with_validation(data, rows, rows[:0], rng)


def _require_units(data: Labelled, rows: Longs, needed: int, who: str) -> None:
    found = len(np.unique(data.units[rows]))
    if found >= needed:
        return
    if data.groups is not None and found == len(np.unique(data.groups[rows])):
        raise ValueError(
            f"there are {found} group(s), and {who} {needed}; lower the number of folds, or give no groups"
        )
    raise ValueError(
        f"there are {found} distinct sample(s), and {who} {needed}; add samples, or if new data will "
        "repeat these same ones, count every row with --repeats draws (repeats='draws')"
    )


def _given_fold(data: Labelled, scored: str, rng: np.random.Generator) -> Fold:
    train, test = _given_cut(data, scored)
    if len(np.unique(data.labels[test])) < 2:
        raise ValueError(
            f"the {scored} rows have one class, so nothing can be measured on them; correct the split, or "
            "ignore it with --split-column none (in Python, pass no split)"
        )
    dev, training = (np.intersect1d(train, np.flatnonzero(data.split == name)) for name in ("dev", "train"))
    if len(dev) >= _USEFUL_DEV_ROWS and _enough_remain(data, training, _apart_from(data, training, dev)):
        return _fold(data, train, dev, test, rng)
    return _with_validation(data, train, test, rng)


def make_folds(data: Labelled, count: int, rng: np.random.Generator) -> tuple[list[Fold], dict[str, object]]:
    """The folds of the held-out protocol, and how they were made. Copies count once in training."""
    if (scored := _scored_split(data)) and data.split is not None and "train" in data.split:
        return [_given_fold(data, scored, rng)], {"split": "given"}
    rows, once = np.arange(len(data)), data.identities.max() >= CROSS_FIT_SAMPLES
    _require_units(data, rows, max(count, 4), f"{count} folds need")
    part = _parts(data, rows, count, rng)
    scored_parts = np.unique(part)[: 1 if once else count]
    folds = [_with_validation(data, *_cut(data, rows, part, k), rng) for k in scored_parts]
    return folds, {"split": "once" if once else "cross-fit"}


def dealing_notes(data: Labelled) -> Iterator[str]:
    """What is done to keep the test rows apart, and needs no action. `data` are as `counting` gives them."""
    rows, copies = np.arange(len(data)), len(data) - len(np.unique(data.copies))
    if copies >= len(data) / 100 or data.families is not None:
        what = "copies" if data.families is None else "copies or near copies"
        yield f"{copies:,} rows are {what} of an earlier row, and are never fitted on where it is scored."
    if data.recurring:
        yield f"{data.recurring:,} rows repeat samples that will come again, so each counts separately."
    scored = _scored_split(data)
    if scored and data.split is not None and "train" not in data.split:
        yield "The split has no training rows, so the rows are divided anew."
    elif scored:
        if left_out := len(data) - sum(map(len, _given_cut(data, scored))):
            shared = "a sample" if data.groups is None else "a group or a sample"
            yield f"{left_out:,} training rows share {shared} with a {scored} row, and are left out."
    elif data.blocks(rows) is not None:
        yield "Rows that are near in time resemble each other, so whole periods of time are held out."


def seed_of(rng: int | np.random.Generator | None) -> int:
    """A seed that a result can record: the one given, or one drawn from the generator."""
    return int(rng if isinstance(rng, numbers.Integral) else np.random.default_rng(rng).integers(2**32))
