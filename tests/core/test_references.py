import numpy as np
import pytest
from scipy import linalg, sparse

from ibplane._learning import principal_axes
from ibplane._references._protocol import COMPONENTS


@pytest.mark.parametrize("shape", [(200, 60), (60, 200), (5, 40)])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_the_principal_axes_are_those_of_an_exact_svd(shape, form):
    rng = np.random.default_rng(0)
    left, _, right = linalg.svd(rng.normal(size=shape), full_matrices=False)
    axes, spreads = principal_axes(form(left * 0.8 ** np.arange(len(right)) @ right), COMPONENTS, rng)
    assert spreads == pytest.approx(0.8 ** np.arange(len(spreads)), rel=1e-3)
    assert np.abs(right[:COMPONENTS] @ axes) == pytest.approx(np.eye(min(COMPONENTS, *shape)), abs=1e-3)
