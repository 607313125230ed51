"""The rules that turn a measurement and a printed claim into a verdict."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import stats

from ibplane.reproduction import _printed
from ibplane.reproduction._records import Score

LEAST_POINTS = 1.0  # of accuracy; a smaller difference never counts
RELATIVE = 0.1  # of a printed count or ratio
SIGNIFICANCE = 0.05
ORDER_SIGNIFICANCE = SIGNIFICANCE / len(_printed.LZW_DATASETS)  # Bonferroni
MOST_OF_THE_SHORTFALL = 0.5

YES, NO, UNDECIDED = "yes", "no", "undecided"


class Verdict(NamedTuple):
    answer: str
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.answer}: {self.reason}" if self.reason else self.answer


def holds(true: bool, otherwise: str = "") -> Verdict:
    return Verdict(YES) if true else Verdict(NO, otherwise)


def margin(score: Score) -> float:
    """The points by which two test sets of this size differ at most, 95 times in 100."""
    share = score.correct / score.documents
    return max(LEAST_POINTS, 196 * math.sqrt(2 * share * (1 - share) / score.documents))


def _within(measured: float, printed: float, allowed: float) -> Verdict:
    return holds(abs(measured - printed) <= allowed, "higher here" if measured > printed else "lower here")


def same_accuracy(score: Score, printed: float) -> Verdict:
    return _within(score.percent, printed, margin(score))


def same_number(measured: float | None, printed: float) -> Verdict:
    if measured is None:
        return Verdict(UNDECIDED, "undefined here")
    return _within(measured, printed, RELATIVE * printed)


def no_more_than(measured: float, printed: float) -> Verdict:
    return holds(measured <= (1 + RELATIVE) * printed, "higher here")


def reaches(ceiling: Score, printed: float) -> Verdict:
    if ceiling.percent < printed <= ceiling.percent + margin(ceiling):
        return Verdict(UNDECIDED, "lower, but within the margin")
    return holds(ceiling.percent >= printed, "out of reach")


def order_has_no_effect(p_value: float) -> Verdict:
    return holds(p_value >= ORDER_SIGNIFICANCE, "the order matters")


def rank_correlation(x: Sequence[float], y: Sequence[float]) -> tuple[float, float]:
    """Spearman's rho, and the share of all orders of `y` that give one as low or lower."""
    a, b = (stats.rankdata(values) - (len(values) + 1) / 2 for values in (x, y))
    products, scale = np.array(list(permutations(b))) @ a, math.sqrt((a @ a) * (b @ b))
    return (float(a @ b / scale) if scale else 0.0), float(np.mean(products <= a @ b))


def falls(rho: float, p_value: float) -> Verdict:
    if rho < 0 and p_value >= SIGNIFICANCE:
        return Verdict(UNDECIDED, "it falls, but not significantly")
    return holds(rho < 0, "it does not fall")


def recovered(weak: Score, changed: Score, control: Score) -> float | None:
    """The share of the shortfall from the control that a change makes up; None if there is no shortfall."""
    shortfall = control.percent - weak.percent
    return (changed.percent - weak.percent) / shortfall if shortfall > margin(control) else None


def lzw_is_the_cause(share_recovered: float | None) -> Verdict:
    if share_recovered is None:
        return Verdict(UNDECIDED, "no shortfall to explain")
    return holds(share_recovered < MOST_OF_THE_SHORTFALL, "LZW atoms make up most of it")
