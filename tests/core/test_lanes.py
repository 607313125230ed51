"""Vector instructions against NumPy."""

import numba
import numpy as np
import pytest

from ibplane._lanes import REAL_LANES, aligned, any_greater, exp, highest, like, load, store, total


@numba.njit(fastmath={"reassoc", "contract"})
def everything(values, out):
    lanes = load(values, 0)
    store(out, 0, exp(lanes * 2 - 1))
    return (
        total(lanes),
        highest(lanes),
        any_greater(lanes, like(lanes, 9.5)),
        any_greater(lanes, like(lanes, 10)),
    )


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_lanes_of_floats_agree_with_numpy(dtype, error):
    values, out = np.linspace(-7, 10, REAL_LANES, dtype=dtype), aligned(REAL_LANES, dtype)
    assert everything(values, out) == (pytest.approx(48, rel=error), 10, True, False)
    assert out == pytest.approx(np.exp(2.0 * values - 1), rel=error)
    assert out.ctypes.data % 64 == 0

    everything(np.resize(np.array([-20, -1e4, -np.inf], dtype), REAL_LANES), out)
    assert not out.any()
