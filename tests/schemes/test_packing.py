import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse

from ibplane.schemes import Encoder
from ibplane.schemes._packing import pack, unpack

X = np.random.default_rng(0).normal(size=(200, 6)) * np.arange(1, 7)


@given(st.lists(st.integers(1, 16), min_size=1, max_size=12), st.integers(0, 99))
def test_bytes_are_the_numbers_spelled_in_binary(bits, seed):
    numbers = np.random.default_rng(seed).integers(2 ** np.array(bits), size=(3, len(bits)))
    spelled = ["".join(f"{n:0{width}b}" for n, width in zip(row, bits, strict=True)) for row in numbers]
    expected = [[int(row[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(row), 8)] for row in spelled]
    assert pack(numbers, bits).tolist() == pack(sparse.csc_matrix(numbers), bits).tolist() == expected
    assert np.array_equal(unpack(np.array(expected, np.uint8), bits), numbers)


@pytest.mark.parametrize(
    ("name", "size"),
    [("sign", 5), ("scalar", 3), ("prefix", 4), ("pca", 13), ("pq", 11), ("pq", 48), ("rq", 14)],
)
def test_the_manuals_lines_decode_each_quantiser(name, size, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "encoder-format.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    encoder = Encoder(name, size, output="decoded").fit(X)
    encoder.save(tmp_path / "encoder")
    decoded = names["decode"](tmp_path / "encoder", encoder.pack(X))
    assert decoded.shape == (len(X), size if name == "prefix" else 6)
    assert decoded == pytest.approx(encoder.transform(X)[:, : decoded.shape[1]], abs=1e-4)


def test_rows_may_be_bytes_as_a_database_returns_them():
    encoder = Encoder("pq", 12).fit(X)
    assert np.array_equal(encoder.unpack([row.tobytes() for row in encoder.pack(X)]), encoder.transform(X))


@pytest.mark.parametrize(
    ("packed", "message"),
    [
        ([[0, 0]], "shape"),
        ([0], "shape"),
        ([b"a", b"ab"], "differ in length"),
        ([[256]], "are not"),
        ([[0.5]], "are not"),
        ([[1]], "beyond the first 2"),
        ([[0b11000000]], "no cell 3"),
    ],
)
def test_bytes_that_the_encoder_cannot_have_written_are_refused(packed, message):
    with pytest.raises(ValueError, match=message):
        Encoder("posterior", 3).fit(X, X[:, 0] > 0).unpack(packed)


def test_normalised_vectors_have_one_code_at_any_length(tmp_path):
    Encoder("scalar", 4, normalize=True).fit(X).save(tmp_path / "encoder")
    expected = Encoder("scalar", 4).fit_transform(X / np.linalg.norm(X, axis=1, keepdims=True))
    assert np.array_equal(Encoder.load(tmp_path / "encoder").transform(4 * X), expected)
