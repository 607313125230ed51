"""Which documents are fitted on, validated on and scored. Equal texts always stay together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ibplane.analysis._study import Study

Rows = NDArray[np.int64]

CROSS_FIT_ROWS = 20_000  # more than this are split once
_VALIDATION_PARTS = 7  # one part in this many of the training texts validates
_USEFUL_DEV_ROWS = 100


@dataclass(frozen=True, eq=False)
class Fold:
    fit: Rows  # the scheme, the code model and the decoder learn from these
    validation: Rows  # the decoder is chosen and calibrated on these, which the scheme has not seen
    test: Rows


def _deal(study: Study, rows: Rows, parts: int, rng: np.random.Generator) -> Rows:
    """The part of each row: distinct texts are dealt in turn, class by class, the most repeated first."""
    _, group, copies = np.unique(study.groups[rows], return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(study.labels), kind="stable"))
    stratum = np.full(len(copies), len(rarity))
    np.minimum.at(stratum, group, rarity[study.labels[rows]])  # a text of several labels goes by its rarest
    part = np.empty(len(copies), np.int64)
    part[np.lexsort((rng.random(len(copies)), -copies, stratum))] = np.arange(len(copies)) % parts
    return part[group]


def _with_validation(study: Study, train: Rows, test: Rows, rng: np.random.Generator) -> Fold:
    part = _deal(study, train, _VALIDATION_PARTS, rng)
    validates = part == part.max()
    return Fold(train[~validates], train[validates], test)


def _require_texts(study: Study, rows: Rows, needed: int, where: str, remedy: str) -> None:
    n_classes = len(study.classes)
    pairs = np.unique(study.groups[rows] * n_classes + study.labels[rows])
    distinct = np.bincount(pairs % n_classes, minlength=n_classes)
    if distinct.min() < needed:
        name, others = study.classes[distinct.argmin()], np.count_nonzero(distinct < needed) - 1
        raise ValueError(
            f"class {name!r} is too small, with {distinct.min()} distinct text(s) where {where} {needed}"
            f"{f' (so are {others} more classes)' if others else ''}; merge or drop it, {remedy}"
        )


def _given_fold(study: Study, split: NDArray[np.str_], rng: np.random.Generator) -> tuple[Fold, int]:
    """The data's own split, and how many training rows were left out as copies of later ones."""
    scored = "test" if (split == "test").any() else "dev"
    test = np.flatnonzero(split == scored)
    unseen = ~np.isin(study.groups, study.groups[test])
    dev, train = np.flatnonzero(unseen & (split == "dev")), np.flatnonzero(unseen)
    if len(dev) >= _USEFUL_DEV_ROWS:
        train = train[~np.isin(study.groups[train], study.groups[dev])]
    _require_texts(study, train, 2, "the training rows need", "or ignore the split")
    if len(np.unique(study.labels[test])) < 2:
        raise ValueError(
            f"the {scored} rows have one class, so they hold no information; ignore or mend the split"
        )
    fold = (
        Fold(train, dev, test) if len(dev) >= _USEFUL_DEV_ROWS else _with_validation(study, train, test, rng)
    )
    return fold, len(split) - len(fold.fit) - len(fold.validation) - len(test)


def make_folds(study: Study) -> tuple[list[Fold], dict[str, object]]:
    """The folds, and how they were made."""
    rng, count, rows = study.settings.generator("folds"), study.settings.folds, np.arange(len(study.labels))
    split = np.array(study.corpus.split or [])
    if "train" in split and (split != "train").any():
        fold, copies = _given_fold(study, split, rng)
        return [fold], {"split": "given", "copies_left_out": copies}
    remedy = "lower the number of folds, or use the paper protocol alone"
    _require_texts(study, rows, max(count, 4), f"{count} folds need", remedy)
    part, once = _deal(study, rows, count, rng), len(rows) > CROSS_FIT_ROWS
    folds = [
        _with_validation(study, rows[part != k], rows[part == k], rng) for k in range(1 if once else count)
    ]
    return folds, {"split": "once" if once else "cross-fit"}
