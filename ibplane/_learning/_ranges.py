"""A model of any shape for many sparse columns, such as words, which suit no mixture."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse, special

from ibplane._learning._calibration import smoothed_prior
from ibplane._learning._probe import Probe, fit_probe
from ibplane._samples import Target
from ibplane._types import Floats, Longs

_RANGES = 8  # more would each have too few rows
_FALSE_FINDS = 0.01  # the chance that some column seems to tell by luck
_TELLING = 6.0  # of chi-squared with two degrees, which one column in 20 passes by luck
# Columns that move the label far also move it away from its middle, though less clearly than this.
_LEAST_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Ranges:
    """Logistic regression that takes ranges of a numeric label for classes, whatever their order."""

    columns: Longs
    probe: Probe
    of_bin: Longs  # the range of each bin
    within: Floats  # ln p(bin|range)

    def logits(self, features: Any) -> Floats:
        return self.probe.logits(features[:, self.columns])[:, self.of_bin] + self.within


def _chi_squared(features: sparse.csr_matrix, contrasts: Floats) -> Floats:
    """Of each column against each of some orthonormal, centred contrasts of the rows."""
    n = features.shape[0]
    variances = np.ravel(features.power(2).mean(axis=0)) - np.ravel(features.mean(axis=0)) ** 2
    return np.square(features.T @ contrasts).T / np.maximum(variances, 1 / n)


def fit_ranges(features: Any, target: Target, n_fit: int) -> Ranges | None:
    """From fitting and then validation rows. None unless columns tell how far a number is from its middle."""
    if target.scores is None or target.n_classes < 3:
        return None
    scores = target.scores[target.labels[:n_fit]]
    contrasts = np.linalg.qr(np.column_stack([np.ones(n_fit), scores, np.abs(scores)]))[0][:, 1:]
    statistics = _chi_squared(sparse.csr_matrix(features[:n_fit], dtype=np.float64), contrasts)
    by_luck = special.chdtri(1, _FALSE_FINDS / max(int(np.count_nonzero(statistics[0])), 1))
    moving, spreading = (statistics - by_luck).clip(0).sum(axis=1)
    if spreading <= _LEAST_SHARE * moving:
        return None
    columns = np.flatnonzero(statistics.sum(axis=0) > _TELLING)
    of_bin = replace(target, labels=np.arange(target.n_classes)).coarse(_RANGES).labels
    prior = smoothed_prior(target.labels, target.n_classes)
    probe = fit_probe(features[:, columns], target.coarse(_RANGES), n_fit)
    return Ranges(columns, probe, of_bin, np.log(prior / np.bincount(of_bin, prior)[of_bin]))
