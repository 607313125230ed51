"""All replicates' envelopes at once, against one envelope at a time."""

import numpy as np
from hypothesis import given, strategies as st

from ibplane.analysis.held_out._bootstrap import _envelopes_on
from ibplane.analysis.results._ipar import envelope_of


@given(st.integers(0, 2**16), st.integers(1, 8))
def test_each_replicates_envelope_is_its_own_hull(seed, sizes):
    rng, grid = np.random.default_rng(seed), np.linspace(0, 8, 33)
    complexity, relevance = rng.uniform(0.01, 12, (5, sizes)), rng.uniform(-0.2, 1, (5, sizes))
    for found, x, y in zip(_envelopes_on(grid, complexity, relevance), complexity, relevance, strict=True):
        corners = envelope_of(x, y)
        np.testing.assert_allclose(found, np.interp(grid, [0, *x[corners]], [0, *y[corners]]), atol=1e-12)
