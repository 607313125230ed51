"""The rules by which a measurement matches a printed claim, and the verdict of all the readings."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import stats

from ibplane.reporting import wording
from ibplane.reproduction import _printed
from ibplane.reproduction._records import Reading, Score

LEAST_POINTS = 1.0  # of accuracy; a smaller difference never counts
RELATIVE = 0.1  # of a printed count or ratio
SIGNIFICANCE = 0.05
ORDER_SIGNIFICANCE = SIGNIFICANCE / len(_printed.LZW_DATASETS)  # Bonferroni
MOST_OF_THE_SHORTFALL = 0.5

BY_DEFAULT, BY_ANOTHER, BY_NONE, NOT_RUN = "the default reading", "another", "none tried", "others not run"


class Finding(NamedTuple):
    """What one reading gives for one claim."""

    reading: Reading
    shown: str
    matches: bool
    value: float | None = None  # if it is a number
    miss: float = 0.0  # how far above the printed number
    margin: float | None = None  # of an accuracy


class Verdict(NamedTuple):
    answer: str
    text: str
    departs: bool = False  # it rests on a reading that departs from the paper's text


def _range(findings: Sequence[Finding]) -> str:
    if numbers := sorted((finding.value, finding.shown) for finding in findings if finding.value is not None):
        return " to ".join(dict.fromkeys([numbers[0][1], numbers[-1][1]]))
    return ", ".join(sorted({finding.shown for finding in findings}, key=lambda text: (len(text), text)))


def verdict(findings: Sequence[Finding], *, complete: bool = True) -> Verdict:
    """The default reading's finding comes first. Of the others that match, the nearest is named, and one
    that keeps to the paper's text before any that does not."""
    if findings[0].matches:
        return Verdict(BY_DEFAULT, BY_DEFAULT)
    if matching := [finding for finding in findings if finding.matches]:
        named = min(matching, key=lambda finding: (finding.reading.departs, abs(finding.miss)))
        text = f"{BY_ANOTHER}: {named.reading}, {named.shown} ({len(matching)} of {len(findings)} match)"
        return Verdict(BY_ANOTHER, text, named.reading.departs)
    if not complete:
        return Verdict(NOT_RUN, f"not the default reading; {NOT_RUN}")
    misses = [finding.miss for finding in findings if finding.value is not None]
    around = ", on both sides of it" if misses and min(misses) < 0 < max(misses) else ""
    return Verdict(BY_NONE, f"none of {len(findings)} tried: {_range(findings)}{around}")


def margin(score: Score) -> float:
    """The points by which two test sets of this size differ at most, 95 times in 100."""
    share = score.correct / score.documents
    return max(LEAST_POINTS, 196 * math.sqrt(2 * share * (1 - share) / score.documents))


def same_accuracy(reading: Reading, score: Score, printed: float) -> Finding:
    miss, points = score.percent - printed, margin(score)
    return Finding(reading, f"{score.percent:.2f}%", abs(miss) <= points, score.percent, miss, points)


def reaches(reading: Reading, score: Score, printed: float) -> Finding:
    return same_accuracy(reading, score, printed)._replace(matches=score.percent + margin(score) >= printed)


def same_number(reading: Reading, measured: float | None, printed: float) -> Finding:
    shown = f"{measured:,}" if isinstance(measured, int) else wording.ratio(measured)
    miss = math.inf if measured is None else measured - printed
    return Finding(reading, shown, abs(miss) <= RELATIVE * printed, measured, miss)


def no_more_than(measured: float, printed: float) -> bool:
    return measured <= (1 + RELATIVE) * printed


def chance_of_a_match(scores: Sequence[Score], floor: float) -> float:
    """The share of the accuracies from `floor` to 100% that one of these scores would match."""
    drawn = np.linspace(floor, 100, 2001)
    return float(np.any([np.abs(drawn - score.percent) <= margin(score) for score in scores], axis=0).mean())


def unpaired_p(scores: Sequence[Score]) -> float:
    """Of the chi-squared test that the accuracies are equal, as if each had test rows of its own."""
    table = np.array([(score.correct, score.documents - score.correct) for score in scores])
    return float(stats.chi2_contingency(table, correction=False).pvalue) if table.sum(axis=0).all() else 1.0


def rank_correlation(x: Sequence[float], y: Sequence[float]) -> tuple[float, float]:
    """Spearman's rho, and the share of all orders of `y` that give one as low or lower."""
    a, b = (stats.rankdata(values) - (len(values) + 1) / 2 for values in (x, y))
    products, scale = np.array(list(permutations(b))) @ a, math.sqrt((a @ a) * (b @ b))
    return (float(a @ b / scale) if scale else 0.0), float(np.mean(products <= a @ b))


def recovered(weak: Score, changed: Score, control: Score) -> float | None:
    """The share of the shortfall from the control that a change makes up; None if there is no shortfall."""
    shortfall = control.percent - weak.percent
    return (changed.percent - weak.percent) / shortfall if shortfall > margin(control) else None
