import string

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_digits

from benchmarks.corpora import generate
from ibplane._samples import Labelled, Texts, Vectors, as_vectors, hold_out, make_folds, numbered
from ibplane._samples._near_copies import read_words
from ibplane._samples._near_copies._neighbours import nearest_distances
from ibplane.datasets import make_demo


def letters(rng, count):
    return "".join(rng.choice(list(string.ascii_lowercase), count))


def with_typo(text, rng):
    at = rng.integers(len(text))
    return text[:at] + letters(rng, 1) + text[at + 1 :]


SIGNATURES = ["Sent from my phone", "Regards, the desk", "thanks in advance", "via the app"]
CHANGES = {
    "link": lambda text, rng: f"{text} https://t.co/{letters(rng, 8)}",
    "retweet": lambda text, rng: f"RT @{letters(rng, 6)}: {text}",
    "spacing": lambda text, rng: text.replace(" ", "", rng.integers(3)) + " " * rng.integers(9),
    "case and punctuation": lambda text, rng: rng.choice([text.upper(), text]) + "!" * rng.integers(9),
    "typo": with_typo,
    "signature": lambda text, rng: f"{text} {rng.choice(SIGNATURES)}",
    "counter": lambda text, rng: f"{text} ({rng.integers(1000)})",
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("words", "spaces"), [(14, True), (120, True), (10, False)])
def test_changed_texts_are_one_family(change, words, spaces):
    rng, texts = np.random.default_rng(0), generate(100, words=words, spaces=spaces).texts
    origins = rng.permutation(np.repeat(np.arange(100), 4)).tolist()
    found = Texts(CHANGES[change](texts[origin], rng) for origin in origins).near_copies()
    assert found.tolist() == numbered(origins).tolist()


def templated(n_templates, rng):
    templates = generate(n_templates, words=12).texts
    slots = rng.choice(["good", "bad", "fine", "poor"], 1500)
    return [rng.choice(templates).replace(" ", f" {slot} ", 1) for slot in slots]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: make_demo(60).texts,
        lambda rng: make_demo(3000).texts,
        lambda rng: generate(2000, words=3).texts,
        lambda rng: generate(2000, words=6).texts,
        lambda rng: templated(3, rng),
        lambda rng: templated(100, rng),
        lambda rng: [f"order {row} was {rng.choice(['good', 'bad'])}" for row in range(1000)],
        lambda rng: [f"https://example.org/{letters(rng, 6)}" for _ in range(200)],
        lambda rng: ["", " ", "3+4", "3-4", ":)", ":(", "\ud800"],
    ],
)
def test_texts_that_are_only_similar_are_no_copies(make):
    texts = Texts(make(np.random.default_rng(0)))
    assert texts.near_copies().tolist() == numbered(texts).tolist()


def test_a_chain_of_small_changes_is_not_one_family():
    words = generate(1, words=400).texts[0].split()
    texts = [" ".join(words[start : start + 20]) for start in range(380)] + generate(600, rng=1).texts
    assert np.bincount(Texts(texts).near_copies()).max() <= 20


@given(st.lists(st.text("ab1 .é", max_size=12), min_size=1, max_size=8))
def test_hashed_words_are_equal_where_plainly_split_words_are(texts):
    words, spellings = read_words(texts)
    plain = [text.replace(".", " ").split() for text in texts]
    assert (
        numbered(words.hashes.tolist()).tolist() == numbered(w for one in plain for w in [*one, ""]).tolist()
    )
    spelled = ["".join(one) if any(map(str.isalpha, "".join(one))) else "" for one in plain]
    assert numbered(spellings.tolist()).tolist() == numbered(spelled).tolist()


@pytest.mark.parametrize(
    ("columns", "copies", "noise", "unit"),
    [
        (4, np.full(300, 5), 0.001, 1),
        (16, np.full(300, 2), 0.05, 1e-9),
        (300, np.full(100, 3), 0.1, 1e6),
        (8, np.full(40, 200), 0.001, 1),
        (8, np.append([2, 2, 300], np.ones(1000, int)), 0.001, 1),
        (8, np.full(300, 5), 0.001, 10.0 ** np.arange(8)),
    ],
)
def test_noisy_vectors_are_one_family(columns, copies, noise, unit):
    rng = np.random.default_rng(0)
    origins = rng.permutation(np.repeat(np.arange(len(copies)), copies))
    values = rng.normal(size=(len(copies), columns))[origins] + rng.normal(0, noise, (len(origins), columns))
    assert Vectors(values * unit).near_copies().tolist() == numbered(origins.tolist()).tolist()


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_the_largest_float_in_one_cell_hides_no_other_copies(unit):
    rng, origins = np.random.default_rng(0), np.arange(600) // 3
    values = unit * (rng.normal(size=(200, 8))[origins] + rng.normal(0, 1e-4, (600, 8)))
    values[-1, 0] = np.finfo(float).max
    assert Vectors(values).near_copies()[:-1].tolist() == origins[:-1].tolist()


def test_rounded_and_sparse_vectors_are_one_family():
    rng, origins = np.random.default_rng(0), np.tile(np.arange(200), 3)
    values = rng.normal(size=(200, 16))
    rounded = np.vstack([values, values.round(1), values.astype(np.float16)])
    counts = sparse.random(200, 5000, 0.004, "csr", rng=0)[origins]
    counts.data += rng.normal(0, 0.001, counts.nnz)
    for samples in (rounded, counts):
        assert as_vectors(samples).near_copies().tolist() == origins.tolist()


def clusters(count, spread, rng):
    return rng.normal(size=(count, 16))[rng.integers(count, size=1500)] + rng.normal(0, spread, (1500, 16))


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.normal(size=(2000, 1)),
        lambda rng: rng.normal(size=(2000, 2)),
        lambda rng: np.exp(2 * rng.normal(size=(1000, 60))),
        lambda rng: rng.random((2000, 12)) < 0.5,
        lambda rng: np.column_stack([rng.poisson(1, (2000, 4)), rng.normal(size=2000)]),
        lambda rng: sparse.csr_matrix(rng.poisson(3 / np.arange(1, 300), (1000, 299))),
        lambda rng: clusters(4, 0.001, rng),
        lambda rng: clusters(10, 0.01, rng),
        lambda rng: clusters(100, 0.2, rng),
        lambda rng: load_digits().data,
        lambda rng: load_breast_cancer().data,
        lambda rng: np.zeros((20, 3)),
    ],
)
def test_vectors_that_are_only_similar_are_no_copies(make):
    vectors = as_vectors(make(np.random.default_rng(0)))
    assert vectors.near_copies().tolist() == numbered(vectors.keys()).tolist()


def test_copies_within_tight_clusters_are_found():
    rng = np.random.default_rng(0)
    values = np.repeat(clusters(4, 0.01, rng)[:300], 3, axis=0) + rng.normal(0, 1e-5, (900, 16))
    assert Vectors(values).near_copies().tolist() == (np.arange(900) // 3).tolist()


def test_neighbours_in_one_leaf_are_exact():
    rng = np.random.default_rng(0)
    points, asked = rng.normal(size=(200, 5)), rng.random(200) < 0.3
    expected = np.sort(cdist(points[asked], points))[:, 1:9]
    assert nearest_distances(points, asked, 8, rng) == pytest.approx(expected)


def copied(seed, split=None):
    rng, origins = np.random.default_rng(seed), np.arange(240) % 60
    values = rng.normal(size=(60, 12))[origins] + rng.normal(0, 0.001, (240, 12))
    return Labelled.of(Vectors(values), list(map(str, origins % 2)), split=split), origins, rng


@settings(max_examples=10)
@given(st.integers(0, 1000), st.booleans())
def test_no_near_copy_is_on_both_sides_of_a_cut(seed, given_split):
    data, origins, rng = copied(seed, ["train"] * 220 + ["test"] * 20 if given_split else None)
    data = data.counting("shared")
    assert data.units.tolist() == origins.tolist()
    for fold in make_folds(data, 4, rng)[0]:
        parts = [set(origins[rows]) for rows in (fold.fit, fold.validation, fold.test)]
        assert sum(map(len, parts)) == len(set.union(*parts)) == 60
    train, held, _ = hold_out(data, rng)
    assert len(held)
    assert not set(origins[train]) & set(origins[held])


def test_draws_keep_every_row_apart():
    assert copied(0)[0].counting("draws").units.tolist() == list(range(240))
