"""Other estimators of the mutual information of two matrices of numbers, in bits."""

import numpy as np
from scipy import linalg, spatial, special
from sklearn.feature_selection import mutual_info_regression

from ibplane._types import Floats


def ksg(x: Floats, y: Floats, neighbours: int = 10) -> float:
    """The first estimator of Kraskov, Stögbauer and Grassberger (2004), on standardised columns."""
    x, y = ((side - side.mean(axis=0)) / side.std(axis=0) for side in (x, y))
    joint = np.hstack([x, y])
    radii = spatial.KDTree(joint).query(joint, [neighbours + 1], p=np.inf)[0].ravel()
    counts = [
        spatial.KDTree(side).query_ball_point(side, np.nextafter(radii, 0), p=np.inf, return_length=True)
        for side in (x, y)
    ]
    nats = special.digamma([neighbours, len(x)]).sum() - special.digamma(counts).sum(axis=0).mean()
    return nats / np.log(2)


def canonical(x: Floats, y: Floats) -> float:
    """Exact if the two are jointly Gaussian. The cosines of these angles are the canonical correlations."""
    angles = linalg.subspace_angles(x - x.mean(axis=0), y - y.mean(axis=0))
    return float(-np.log2(np.sin(angles)).sum())


def scikit_learn(x: Floats, y: Floats) -> float:
    """It takes one column of each side at a time, so this is the best pair of columns where y has one."""
    if y.shape[1] > 1:
        return np.nan
    return mutual_info_regression(x, y[:, 0], random_state=0).max() / np.log(2)
