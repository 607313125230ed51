"""Tables as callers really pass them."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ibplane.boundary import ib_boundary
from tests.boundary import oracles

SOLVERS = ["native", "embo"]
COUNTS = np.array([[8, 1, 1], [0, 5, 0], [2, 2, 6]])
SAME_TABLE = {
    "list": COUNTS.tolist(),
    "probabilities": COUNTS / COUNTS.sum(),
    "int32 near overflow": (COUNTS * 200_000_000).astype(np.int32),
    "huge": COUNTS * 2e307,
    "tiny": COUNTS * 1e-300,
    "Fortran order": np.asfortranarray(COUNTS, dtype=np.float32),
    "data frame": pd.DataFrame(COUNTS, dtype="Int64"),
    "sparse matrix": sparse.csc_matrix(COUNTS),
    "zero rows and columns": np.pad(COUNTS, 1),
    "rows reordered": COUNTS[::-1],
    "rows split": np.vstack([0.3 * COUNTS, 0.7 * COUNTS]),
}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", SAME_TABLE)
def test_every_form_of_a_table_gives_one_curve(solver, name):
    expected, curve = (ib_boundary(joint, solver, tolerance=0.03) for joint in (COUNTS, SAME_TABLE[name]))
    assert len(expected.beta) > 2
    assert curve.complexity == pytest.approx(expected.complexity, abs=1e-6)
    assert curve.relevance == pytest.approx(expected.relevance, abs=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_callers_table_is_left_alone(solver):
    dense = COUNTS.astype(float)
    unsorted = sparse.csr_array(([2.0, 1.0, 0.0, 3.0, 4.0], [1, 0, 0, 1, 1], [0, 2, 5]))
    before = copy.deepcopy(unsorted)
    for joint in (dense, unsorted):
        ib_boundary(joint, solver, tolerance=0.03)
    assert (dense == COUNTS).all()
    assert unsorted.data.tolist() == before.data.tolist()
    assert unsorted.indices.tolist() == before.indices.tolist()


def test_duplicate_sparse_entries_add_up_without_overflow():
    index = np.repeat([0, 1], [512, 256])
    joint = sparse.coo_array((np.ones(768, dtype=np.uint8), (index, index)))
    assert ib_boundary(joint).information == pytest.approx(oracles.binary_entropy(1 / 3))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("joint", [np.outer([0.1, 0.7, 0.2], [1, 3]), [[1, 2]], [[1], [2]], [[0, 0], [0, 5]]])
def test_without_information_the_origin_is_the_curve(solver, joint):
    curve = ib_boundary(joint, solver)
    assert curve.complexity.tolist() == curve.relevance.tolist() == [curve.information] == [0]
    assert curve.encoder(0).tolist() == [[1]] * len(joint)


def test_a_row_of_zeros_is_encoded_by_the_marginal():
    encoder = ib_boundary([[3, 0], [0, 0], [0, 1]]).encoder(-1)
    assert encoder[1] == pytest.approx(0.75 * encoder[0] + 0.25 * encoder[2])


@pytest.mark.parametrize(("solver", "alpha"), [("native", 1), ("native", 0.3), ("embo", 1), ("embo", 0.001)])
def test_entries_of_very_different_size_raise_no_floating_point_error(solver, alpha):
    joint = np.array(
        [[1, 1e-300, 0.2], [1e-150, 1e-140, 0], [0.1, 1, 1e-20], [1, 1e-5, 0.21], [0, 1e-9, 1e-9]]
    )
    with np.errstate(all="raise"):
        curve = ib_boundary(joint, solver, alpha=alpha, tolerance=1e-3)
        encoder = curve.encoder(-2)
    assert oracles.attained(joint, encoder)[:2] == pytest.approx((curve.complexity[-2], curve.relevance[-2]))


@pytest.mark.parametrize(
    ("joint", "error", "message"),
    [
        ([[1, np.nan], [1, 1]], ValueError, "NaN"),
        ([[1, None], [1, 1]], ValueError, "NaN"),
        (sparse.csr_array([[1, np.inf], [1, 1]]), ValueError, "infinity"),
        ([[1, -1], [1, 1]], ValueError, "negative"),
        (np.zeros((2, 2)), ValueError, "all zero"),
        (np.zeros((0, 2)), ValueError, "empty"),
        ([1, 2], ValueError, "shape"),
        ([[1, 2], [1]], ValueError, "equal length"),
        (sparse.eye_array(50_000), ValueError, "too many classes"),
        ([["1", "2"]], TypeError, "real numbers"),
        ([[1j, 2]], TypeError, "real numbers"),
    ],
)
def test_a_bad_table_gets_a_clear_message(joint, error, message):
    with pytest.raises(error, match=message):
        ib_boundary(joint)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("solver", "fast", ValueError),
        ("alpha", 1.5, ValueError),
        ("alpha", np.nan, ValueError),
        ("alpha", "1", TypeError),
        ("tolerance", 0, ValueError),
        ("max_iter", 0, ValueError),
        ("max_iter", 2.5, TypeError),
        ("max_cells", 1, ValueError),
        ("max_cells", 10**6, ValueError),
    ],
)
def test_a_bad_option_is_named(name, value, error):
    with pytest.raises(error, match=name):
        ib_boundary(COUNTS, **{name: value})


def test_work_that_would_not_fit_in_memory_is_refused():
    curve = ib_boundary(oracles.random_joint(20_000, 2), tolerance=0.03)
    with pytest.raises(ValueError, match="lower complexity"):
        curve.encoder(-1)
    with pytest.raises(IndexError, match="out of range"):
        curve.encoder(1000)
    with pytest.raises(ValueError, match="solver='native'"):
        ib_boundary(oracles.random_joint(1200, 100), "embo", max_cells=1200)


def test_the_entropy_of_x_counts_rows_with_equal_posteriors_apart():
    assert ib_boundary([[3, 1], [3, 1], [0, 0], [2, 6]]).input_entropy == pytest.approx(1.5)
