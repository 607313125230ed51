import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_digits, load_wine

from benchmarks.corpora import generate
from ibplane._samples import Labelled, Texts, as_samples, as_vectors, reads_as_table
from ibplane._samples._shifts import _clear_distances


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize(
    ("column", "rows", "value"),
    [
        (normal(1500), range(700, 1100), -9999),
        (normal(1500), range(700, 1500), 999),
        (normal(1500), range(700, 730), 1e308),
        (np.arange(1500) % 5 + 1, range(700, 750), -999),
        (np.arange(1500) % 2, range(700, 750), 9999),
    ],
)
def test_an_array_with_a_marker_is_a_table(column, rows, value):
    values = np.random.default_rng(1).normal(size=(1500, 160))
    values[:, 2] = column
    values[rows[0], 2] = value
    assert not reads_as_table(values)
    values[rows, 2] = value
    assert reads_as_table(values)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.standard_cauchy((1000, 100)),
        lambda rng: np.exp(2 * rng.normal(size=(1000, 100))),
        lambda rng: np.exp(2 * rng.normal(size=(60, 8))),
        lambda rng: rng.poisson(30 / np.arange(1, 400), (500, 399)),
        lambda rng: rng.negative_binomial(0.02, 0.01, (500, 200)),
        lambda rng: np.maximum(rng.normal(size=(500, 256)) - rng.uniform(0, 3.5, 256), 0),
        lambda rng: rng.normal(size=(500, 384)) * np.append([1e-30, 30], np.ones(382)),
        lambda rng: load_digits().data,
        lambda rng: rng.random((100, 5)) < 0.5,
    ],
)
def test_heavy_tails_counts_and_embeddings_raise_no_alarm(make):
    values = make(np.random.default_rng(0))
    assert list(as_vectors(values).warnings()) == []
    assert not reads_as_table(values)


@pytest.mark.parametrize(
    "values", [load_wine().data, normal(300, 3) * [1, 1000, 1], normal(300, 3) / [1, 1000, 1]]
)
def test_unlike_scales_point_to_tables(values):
    [warning] = as_vectors(values).warnings()
    assert "very unlike scales" in warning
    assert "data frame with named columns" in warning


def shifts(samples, labels=None):
    labels = np.arange(1200) % 2 if labels is None else labels
    return Labelled.of(as_samples(samples), list(map(str, labels))).shifts(
        np.arange(800), np.arange(800, 1200)
    )


def test_shifted_class_shares_are_given_and_blame_no_column():
    labels = np.append(np.arange(800) % 2, np.arange(400) % 20 == 0)
    [shift] = shifts(normal(1200, 8) + 3 * labels[:, None], labels)
    assert "'1' is 50% of the training rows but 5% of the test rows" in shift


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(("factor", "step"), [(1, 1), (1000, 0)])
def test_a_shifted_column_is_named(form, factor, step):
    values = normal(1200, 30)
    assert shifts(form(values)) == []
    values[800:, 4] = factor * values[800:, 4] + step
    [shift] = shifts(form(values))
    assert shift.startswith("column 5 (X[:, 4]) shifts")


def test_a_small_shift_of_every_column_is_found():
    values = normal(1200, 300)
    values[800:] += 0.1
    assert shifts(values) == ["the samples shift: many columns differ a little, in one direction"]


def test_shifted_texts_are_found():
    texts = generate(1200).texts
    assert shifts(Texts(texts)) == []
    assert "other words" in shifts(texts[:800] + [text[::-1] for text in texts[800:]])[0]
    assert "characters" in shifts(texts[:800] + [text[:30] for text in texts[800:]])[0]


def test_the_distance_of_columns_is_scipys():
    before, after = normal(300, 3).round(1), (normal(200, 3) + 1).round()
    assert _clear_distances(before, after, 0) == pytest.approx(stats.ks_2samp(before, after).statistic)
