import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ibplane import analyze_layers, ib_boundary, load_result, plot_plane
from ibplane.reporting import summary

NUMBERS = np.random.default_rng(0).permutation(4096)[:700]
BITS = NUMBERS[:, None] >> np.arange(12) & 1
Y = BITS[:, 0]
WIDE = [(0, {"wide": np.tanh((2 * BITS - 1) @ np.random.default_rng(1).normal(size=(12, 24)) / 3)})]
SPELLINGS = {
    "bits": BITS,
    "standardised": ((BITS - BITS.mean(axis=0)) / BITS.std(axis=0)).astype(np.float32),
    "images": BITS.reshape(-1, 3, 4).repeat(2, axis=1) * 255,
    "one-hot pairs": np.eye(2)[BITS],
    "a number": NUMBERS,
    "a fraction": (NUMBERS / 4095).astype(np.float32),
    "packed": np.packbits(BITS, axis=1),
    "bit strings": [f"{number:012b}" for number in NUMBERS],
    "bytes": [int(number).to_bytes(2) for number in NUMBERS],
    "decimal strings": pd.Series(NUMBERS).astype(str),
    "words": pd.DataFrame(np.array(["no", "yes"])[BITS]),
    "sparse": sparse.csr_matrix(BITS),
    "keywords": {"left": BITS[:, :5], "right": BITS[:, 5:] / 3},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_12_bit_input_has_12_bits_in_any_spelling(spelling):
    found = analyze_layers(WIDE, Y, "binned", inputs=SPELLINGS[spelling])
    assert 11.9 < found.input_bits <= 12


def test_inputs_and_joints_cap_a_wide_layer_and_without_them_it_is_at_most(tmp_path):
    plain = analyze_layers(WIDE, Y)
    assert plain.complexity.item() > 30
    assert "inputs=" in plain.warnings[0]
    for text in (repr(plain), summary(plain), plot_plane(plain).axes[0].get_xlabel()):
        assert "at most" in text
    joint = np.eye(2)[np.arange(4096) % 2]  # two distinct rows, and 12 bits
    for known in ({"inputs": BITS}, {"boundary": joint}, {"boundary": ib_boundary(joint)}):
        found = analyze_layers(WIDE, Y, **known)
        assert (found.complexity.item(), found.warnings) == (pytest.approx(12), [])
        assert found.relevance.item() == plain.relevance.item()
    found.save(tmp_path / "layers.json")
    assert load_result(tmp_path / "layers.json").input_bits == pytest.approx(12)


@pytest.mark.parametrize(("columns", "copies"), [(1, 1), (3, 1), (1, 5)])
def test_continuous_inputs_give_no_cap(columns, copies):
    inputs = np.random.default_rng(2).normal(size=(700 // copies, columns)).repeat(copies, axis=0)
    assert analyze_layers(WIDE, Y, "binned", inputs=inputs.astype(np.float32)).input_bits is None


def test_a_joint_of_coarser_inputs_gives_no_cap():
    found = analyze_layers(WIDE, Y, "binned", boundary=[[45, 5], [5, 45]])
    assert (found.input_bits, found.complexity.item()) == (None, pytest.approx(np.log2(700)))
    assert "its rows are not this network's inputs" in found.warnings[-1]


def test_near_copies_of_an_input_stay_in_one_fold():
    rng, sample = np.random.default_rng(3), np.arange(750) // 5
    inputs = rng.normal(size=(150, 6))[sample] + 1e-3 * rng.normal(size=(750, 6))
    snapshots, y = [(0, {"h": np.tanh(inputs)})], rng.integers(2, size=150)[sample]
    found = analyze_layers(snapshots, y, inputs=inputs)
    assert found.relevance.item() < 0.05 < 0.5 < analyze_layers(snapshots, y).relevance.item()


def test_an_input_of_few_states_is_no_flood_of_copies():
    found = analyze_layers([(0, {"h": BITS[:, :2] * 0.3})], Y ^ BITS[:, 1], inputs=BITS[:, :2])
    assert (found.complexity.item(), found.relevance.item()) == pytest.approx((2, 1), abs=0.05)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [(BITS[:9], "9 inputs for 700 labels"), (BITS * np.nan, "NaN"), (3, "cannot read the inputs")],
)
def test_bad_inputs_are_refused(inputs, message):
    with pytest.raises(ValueError, match=message):
        analyze_layers(WIDE, Y, inputs=inputs)
