"""The estimates do not depend on how a code is written down."""

import base64
import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse

from ibplane.estimators import as_codes, entropy, held_out_information, row_hashes


def each_row(spell):
    return lambda octets: [spell(row.tobytes()) for row in octets]


def bits_of(octets):
    return np.unpackbits(octets, axis=1)


SPELLINGS = {
    "bytes": each_row(bytes),
    "bytearrays": each_row(bytearray),
    "array of bytes": lambda octets: np.array(each_row(bytes)(octets)),
    "bytes without their last zeros": each_row(lambda row: row.rstrip(b"\0")),
    "void": lambda octets: octets.view(f"V{octets.shape[1]}")[:, 0],
    "hex": each_row(bytes.hex),
    "upper hex": lambda octets: np.array(each_row(lambda row: "0x" + row.hex().upper())(octets)),
    "hex series": lambda octets: pd.Series(each_row(bytes.hex)(octets)),
    "hex()": each_row(lambda row: hex(int.from_bytes(row))),
    "bin()": each_row(lambda row: bin(int.from_bytes(row))),
    "oct()": each_row(lambda row: oct(int.from_bytes(row))),
    "latin-1": each_row(lambda row: row.decode("latin-1")),
    "named bits": lambda octets: np.array(["no", "yes"])[bits_of(octets)],
    "decimal": each_row(lambda row: str(int.from_bytes(row))),
    "base 64": each_row(base64.b64encode),
    "listed": each_row(lambda row: str(list(row))),
    "bit strings": lambda octets: ["".join(map(str, row)) for row in bits_of(octets).tolist()],
    "integers": each_row(int.from_bytes),
    "signed integers": each_row(lambda row: int.from_bytes(row, "little", signed=True)),
    "tuples": lambda octets: pd.Series(each_row(tuple)(octets)),
    "int8": lambda octets: octets.view(np.int8),
    "big-endian uint16": lambda octets: octets.view(">u2"),
    "int32": lambda octets: octets.view(np.int32),
    "uint64": lambda octets: octets.view(np.uint64),
    "nested lists": lambda octets: octets.view(np.uint64).tolist(),
    "floats": lambda octets: octets.astype(np.float16),
    "sparse bytes": sparse.csc_matrix,
    "bits": bits_of,
    "signs": lambda octets: 2.0 * bits_of(octets) - 1,
    "sparse bits": lambda octets: sparse.coo_array(bits_of(octets)),
}


def estimate(codes, labels):
    return held_out_information(codes, labels, n_fit=len(labels) * 2 // 3, n_validation=len(labels) // 8)


@pytest.fixture(scope="module")
def random_bits():
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=(3000, 64))
    labels = (bits - 0.5) @ rng.normal(size=64) + rng.logistic(size=3000) > 0
    return np.packbits(bits, axis=1), labels, estimate(bits, labels).relevance


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_64_random_bits_cost_64_and_tell_the_same_in_every_spelling(random_bits, spelling):
    octets, labels, relevance = random_bits
    found = estimate(SPELLINGS[spelling](octets), labels)
    assert 64 <= found.complexity <= 64.5
    assert found.relevance == pytest.approx(relevance, abs=0.02)
    assert relevance > 0.4


@given(
    st.integers(0, 999),
    st.sampled_from(list(SPELLINGS)),
    st.sampled_from([8, 16]),
    st.sampled_from([1, 4, 8]),
)
@settings(max_examples=20, derandomize=True, deadline=None)
def test_quantised_gaussians_give_the_same_estimates_in_any_spelling(seed, spelling, width, depth):
    rng = np.random.default_rng(seed)
    hidden, columns = rng.normal(size=(2400, 6)), width * 8 // depth
    values = hidden @ rng.normal(size=(6, columns)) / 3 + rng.normal(size=(2400, columns)) / 2
    levels = np.clip((values / 6 + 0.5) * 2**depth, 0, 2**depth - 1).astype(np.uint8)
    octets = np.packbits(np.unpackbits(levels[:, :, None], axis=2)[:, :, -depth:].reshape(2400, -1), axis=1)
    labels = hidden[:, 0] + rng.normal(size=2400) / 2 > 0
    plain, respelled = estimate(levels, labels), estimate(SPELLINGS[spelling](octets), labels)
    assert respelled.complexity == pytest.approx(plain.complexity, rel=0.03)
    assert respelled.relevance == pytest.approx(plain.relevance, abs=0.03)


@pytest.mark.parametrize(
    "codes",
    [
        [b"a", b"a\0", b"a\0\0", b""],
        ["a", "a\0", "A", " a"],
        [2**63, 2**63 + 1, 1, -1],
        [2**200, 2**200 + 1, -(2**200), 0],
        [[2**63, 1], [2**63 + 1, 1], [1, 1], [1, 2]],
        ["1", "01", "001", "+1"],
        ["ab", "AB", "aB", "0xab"],
        [1, "1", b"1", (1,)],
        [[1], [1, 0], [1, 0, 0], []],
    ],
    ids=str,
)
def test_codes_that_differ_stay_apart(codes):
    assert entropy(codes) == 2
    assert len(set(row_hashes(as_codes(codes).values))) == 4


@given(st.lists(st.one_of(st.binary(max_size=3), st.text("01a9,-x", max_size=4), st.integers()), min_size=1))
def test_ids_are_equal_exactly_where_objects_are(codes):
    ids = as_codes(codes).ids
    assert (ids[:, None] == ids).tolist() == [[one == other for other in codes] for one in codes]


def test_a_rows_hash_does_not_depend_on_the_array_that_holds_it():
    values = np.random.default_rng(0).integers(-2, 3, size=(50, 9))
    for other in (values.astype(np.int8), sparse.csr_matrix(values), sparse.csr_matrix(values.astype(float))):
        assert np.array_equal(row_hashes(other[10:]), row_hashes(values)[10:])


@pytest.mark.parametrize(
    ("draw", "bits"),
    [
        (lambda rng: rng.bytes(rng.integers(4, 12)), 3 + 8 * 7.5),
        (lambda rng: rng.bytes(rng.integers(300, 304)), 2 + 8 * 301.5),
        (lambda rng: "".join("ACGT"[at] for at in rng.integers(4, size=20)), 40),
        (lambda rng: str(uuid.UUID(bytes=rng.bytes(16), version=4)), 122),
        (lambda rng: int.from_bytes(rng.bytes(40)) >> 3, 317),
    ],
    ids=["ragged", "long", "letters", "uuid", "huge"],
)
def test_a_code_never_seen_pays_for_its_spelling(draw, bits):
    rng = np.random.default_rng(0)
    assert estimate([draw(rng) for _ in range(2000)], np.arange(2000) % 2).complexity == pytest.approx(
        bits, abs=2
    )


def test_names_that_repeat_cost_their_entropy():
    names = np.array(["ham", "spam", "a rather longer name", ""])[
        np.random.default_rng(0).integers(4, size=3000)
    ]
    found = estimate(names, names == "spam")
    assert (found.complexity, found.relevance) == pytest.approx((2, found.label_entropy), abs=0.01)


def test_floats_too_large_to_be_exact_are_refused():
    with pytest.raises(ValueError, match="lost digits"):
        entropy(np.array([2.0**60, 1]))


@pytest.mark.parametrize("largest", [256, 2**62])
def test_renaming_the_categories_changes_nothing(largest):
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(3000, 100))
    labels = rng.normal(size=(10, 4))[np.arange(10), codes[:, :10]].sum(axis=1) + rng.logistic(size=3000) > 0
    plain, renamed = estimate(codes, labels), estimate(rng.choice(largest, 4, replace=False)[codes], labels)
    assert renamed.complexity == pytest.approx(plain.complexity, rel=0.01)
    assert renamed.relevance == pytest.approx(plain.relevance, abs=0.03)


def test_a_small_sample_does_not_shrink_the_alphabet():
    octets = np.random.default_rng(0).integers(256, size=(150, 8), dtype=np.uint8)
    assert estimate(octets, np.arange(150) % 2).complexity >= 64
