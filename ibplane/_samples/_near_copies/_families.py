"""What the searches of texts and of vectors share: joining rows, and the rules that every family meets."""

from collections.abc import Callable

import numpy as np
import scipy
from numpy.typing import NDArray

from ibplane._samples._protocol import Samples, numbered
from ibplane._types import Floats, Longs

_FALSE_DISCOVERIES = 0.003  # the share of families that may be coincidences
_FEWEST_SAMPLES = 25  # fewer families than this that fill the data are its clusters or its templates


def families_of(samples: Samples, search: Callable[[Longs], Longs]) -> Longs:
    """The family of each row, from 0 in order of first appearance. `search` gets a row of each sample."""

    def find() -> Longs:
        identities = numbered(samples.keys())
        families = first_rows(search(np.unique(identities, return_index=True)[1]))
        return np.unique(families, return_inverse=True)[1][identities]

    return samples.shared("near copies", find) if len(samples) else np.zeros(0, np.int64)


def linked(n: int, first: Longs, second: Longs) -> Longs:
    """A number for each of n rows, equal for rows that a path of these pairs joins."""
    links = scipy.sparse.coo_matrix((np.ones(len(first), bool), (first, second)), (n, n))
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1].astype(np.int64)


def first_rows(numbers: Longs) -> Longs:
    """For each row, the first row with its number."""
    _, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    return first[inverse]


def beyond_chance(chances: Floats, n_tested: int) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's rule: a lone family needs strong evidence, and one of many needs less.

    `chances` are the p-values of the candidates among `n_tested` samples. Where copies are the rule, to miss
    one does more harm than to join two unrelated rows, so more of many families may be coincidences.
    """
    ordered, shares = np.sort(chances), np.arange(1, len(chances) + 1) / n_tested
    passing = ordered <= shares * np.maximum(_FALSE_DISCOVERIES, shares / 2)
    return chances <= ordered[passing].max(initial=-1.0)


def are_clusters(sizes: Longs, n: int) -> NDArray[np.bool_]:
    """Which families of these sizes are really clusters of the n rows, and not copies.

    One large family among many other rows is a sample that was repeated often. But a few large families
    that hold most of the rows are more likely the data's own classes.
    """
    large = sizes > max(n / _FEWEST_SAMPLES, _FEWEST_SAMPLES)
    return large & (sizes[large].sum() > n / 2)
