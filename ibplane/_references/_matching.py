"""Posteriors that claim just the information that was measured for them."""

import numpy as np
import scipy  # loads optimize on first use
from scipy import special

from ibplane._learning import softmax
from ibplane._types import Floats
from ibplane.estimators import entropy_of


def matched_to(posteriors: Floats, relevance: float) -> Floats:
    """Sharpen or flatten the posteriors until the information that they claim is the one measured.

    Calibration leaves the two close; this makes the boundary end exactly at the held-out relevance.
    """
    log_prior = np.log(posteriors.mean(axis=0))
    evidence = np.log(posteriors) - log_prior

    def excess(sharpness: float) -> float:
        tempered = softmax(log_prior + sharpness * evidence)
        return (
            entropy_of(tempered.mean(axis=0))
            - special.entr(tempered).sum() / len(tempered) / np.log(2)
            - relevance
        )

    tried = [0.0]
    for upper in (1.0, 1.25, 2.0, 4.0, 16.0):
        if excess(upper) >= 0:
            return softmax(log_prior + scipy.optimize.brentq(excess, tried[-1], upper, xtol=1e-9) * evidence)
        tried.append(upper)
    return softmax(log_prior + max(tried, key=excess) * evidence)
