import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from ibplane._samples import Vectors
from ibplane.schemes import Encoder, IdealCode
from ibplane.schemes.vectors._trellis_rates import bits_per_axis, unseen_variances
from ibplane.schemes.vectors._trellis_search import best_codes, best_states, decoded

X = np.random.default_rng(0).normal(size=(300, 12)) / np.arange(1, 13)


def plain_viterbi(row, table, shifts, weights):
    """The least cost, by keeping the cheapest path into each state."""
    costs = {0: 0.0}
    for value, entries, shift, weight in zip(
        row.tolist(), table.tolist(), shifts, weights.tolist(), strict=True
    ):
        following = {}
        for (old, cost), new_bits in itertools.product(costs.items(), range(2**shift)):
            state = (old << shift | new_bits) % 256
            following[state] = min(
                following.get(state, np.inf), cost + (weight * (value - entries[state])) ** 2
            )
        costs = following
    return min(costs.values())


def case(shifts, seed, n_rows):
    rng = np.random.default_rng(seed)
    rows, table = (
        rng.standard_normal(shape, np.float32) for shape in [(n_rows, len(shifts)), (len(shifts), 256)]
    )
    return rows, table, np.array(shifts, np.uint8), rng.uniform(0.2, 1, len(shifts)).astype(np.float32)


@given(st.lists(st.sampled_from([0, 1, 1, 2, 3, 4]), min_size=1, max_size=9).filter(any), st.integers(0, 99))
def test_the_kernel_finds_a_path_as_cheap_as_its_plain_twin(shifts, seed):
    rows, table, shifted, weights = case(shifts, seed, 35)  # a full group of lanes, and part of another
    values = decoded(best_codes(rows, table, shifted, weights), table, shifted)
    assert np.array_equal(values, table[np.arange(len(shifts)), best_states(rows, table, shifted, weights)])
    for at in seed % 32, 34:
        cost = ((weights * (rows[at] - values[at])) ** 2).sum()
        assert cost == pytest.approx(plain_viterbi(rows[at], table, shifts, weights), rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("shifts", [[8, 8], [5, 0, 7, 1, 3], [1, 8, 0, 6, 1]])
def test_no_string_of_bits_decodes_nearer(shifts):
    rows, table, shifted, weights = case(shifts, 0, 5)
    every = decoded(np.indices((256, 256), np.uint8).reshape(2, -1).T, table, shifted)
    found = decoded(best_codes(rows, table, shifted, weights), table, shifted)
    least = [(((every - row) * weights) ** 2).sum(axis=1).min() for row in rows]
    assert (((found - rows) * weights) ** 2).sum(axis=1) == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("size", [1, 7, 8, 13, 48, 95, 96])
def test_any_number_of_bits_is_stored_and_decodes_by_the_manuals_lines(size, tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "encoder-format.md").read_text("utf-8")
    exec(re.search(r"```python\n(def decode_trellis.*?)```", page, re.DOTALL)[1], names := {"np": np})
    Encoder("trellis", size).fit(X).save(tmp_path / "encoder")
    encoder = Encoder.load(tmp_path / "encoder")
    packed = encoder.pack(X)
    assert (encoder.stored_bits_, packed.shape) == (size, (len(X), -(-size // 8)))
    expected = encoder.inverse_transform(encoder.unpack(packed))
    assert names["decode_trellis"](tmp_path / "encoder", packed) == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(encoder.pack(X[7:8]), packed[7:8])


@pytest.mark.parametrize(("bits_each", "best_scalar_error"), [(1, 0.3634), (2, 0.1175)])
def test_gaussian_error_lies_between_shannons_bound_and_the_best_scalar_quantisers(
    bits_each, best_scalar_error
):
    """The latter are Max's (1960)."""
    fitting, new = np.random.default_rng(1).normal(size=(2, 3000, 64))
    encoder = Encoder("trellis", 64 * bits_each, output="decoded").fit(fitting)
    error = np.mean((encoder.transform(new) - new) ** 2)
    assert 4.0**-bits_each < error < (4.0**-bits_each + best_scalar_error) / 2


def test_water_filling_by_hand():
    """Weighted errors of 64, 1 and 1/64: three bits level the first two, and then they share."""
    variances = np.array([16, 1, 1 / 16])
    assert bits_per_axis(variances, 2) == pytest.approx([2, 0, 0])
    assert bits_per_axis(variances, 5) == pytest.approx([4, 1, 0])
    assert bits_per_axis(variances, 5, most=3) == pytest.approx([3, 2, 0])


def test_variances_are_those_of_new_rows_where_the_fitting_rows_are_few():
    fitting, new = np.split(
        np.random.default_rng(2).normal(size=(5200, 100)) / np.sqrt(np.arange(5, 105)), [200]
    )
    seen, axes = (part[..., ::-1] for part in np.linalg.eigh(np.cov(fitting.T)))
    true = (new @ axes).var(axis=0)
    assert np.abs(np.log(seen / true)).mean() > 0.5
    assert np.abs(np.log(unseen_variances(seen, 200) / true)).mean() < 0.15


def test_the_ideal_code_has_shannons_distortion():
    fitting, new = np.random.default_rng(3).normal(size=(2, 5000, 8))
    ideal = IdealCode(Vectors(fitting), [4, 16])
    simulated = ideal.simulate(Vectors(new), np.random.default_rng(0))
    errors = [
        np.mean((own.inverse(one, 8) - new) ** 2)
        for own, one in zip(ideal.projections, simulated, strict=True)
    ]
    assert errors == pytest.approx([1 / 2, 1 / 16], rel=0.03)
