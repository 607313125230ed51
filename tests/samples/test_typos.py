from itertools import product

import numpy as np
from hypothesis import given, strategies as st

from benchmarks.corpora import generate
from ibplane._samples import Texts
from ibplane._samples._near_copies._typos import misspelt_pairs, within_edits


@given(st.text("ab", max_size=6), st.text("ab", max_size=6), st.integers(0, 3))
def test_the_edits_are_levenshteins(a, b, edits):
    table = np.add.outer(np.arange(len(a) + 1), np.arange(len(b) + 1))
    for i, j in product(range(len(a)), range(len(b))):
        table[i + 1, j + 1] = min(table[i, j] + (a[i] != b[j]), table[i, j + 1] + 1, table[i + 1, j] + 1)
    assert within_edits(a, b, edits) == (table[-1, -1] <= edits)


def test_copies_of_four_words_with_a_typo_each_are_one_family():
    rng, texts = np.random.default_rng(1), generate(300, words=4, rng=1).texts
    copies = [
        text[: (at := rng.integers(len(text)))] + chr(rng.integers(97, 123)) + text[at + 1 :]
        for text in texts
        for _ in range(5)
    ]
    families = Texts(copies).near_copies().reshape(300, 5)
    assert (families == families[:, :1]).all(axis=1).mean() > 0.9
    assert len(set(families[:, 0])) > 290


def test_a_slot_of_one_letter_is_no_typo():
    places = [f"{a}{b}ville" for a, b in product("bcdfg", "aeiou")]
    texts = [f"the school in {place} got grade {grade}" for place, grade in product(places, "ABCD")]
    assert misspelt_pairs(texts, np.arange(len(texts))) == []
