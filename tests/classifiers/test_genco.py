"""GenCo against its paper's worked example, recounted, and against a twin that counts in loops."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays

from ibplane.classifiers import GenCoClassifier
from ibplane.classifiers._genco_text import Preprocessor
from tests.classifiers.samples import corpus

TABLE_2 = [
    "0001100",
    "1110000",
    "0110011",
    "0001111",
    "1010011",
    "1010010",
    "0111110",
    "1111111",
    "1010000",
    "1110011",
]
CLASSES = list("GBBGBBGGBB")


def spelled(bags):
    return [" ".join(f"w{i}" for i, bit in enumerate(bag) if int(bit)) for bag in bags]


def genco(n_words, n_segments, **settings):
    return GenCoClassifier(n_segments=n_segments, vocabulary=[f"w{i}" for i in range(n_words)], **settings)


@pytest.fixture
def example():
    return genco(7, 7).fit(spelled(TABLE_2), CLASSES)


def test_the_worked_example(example):
    query = spelled(["1100001"])
    assert example.classes_.tolist() == ["B", "G"]
    assert np.exp(example.predict_joint_log_proba(query))[0] == pytest.approx(
        [0.01062297, 0.00092604], abs=5e-9
    )
    assert example.predict_proba(query)[0, 0] == pytest.approx(0.01062297 / (0.01062297 + 0.00092604))
    assert example.partial_posteriors(query)[0, 0] == pytest.approx([6 / 13, 2 / 13])
    assert example.mutuality(query)[0] == pytest.approx(0.00655589, abs=5e-9)
    assert example.heterogeneity(query)[0] == pytest.approx(1 / 0.00655589, rel=1e-6)


def test_bic_charges_for_each_pattern_seen(example):
    chances = example.predict_proba(spelled(TABLE_2))[
        np.arange(10), [label == "G" for label in CLASSES] * np.array(1)
    ]
    assert example.n_parameters_ == 1 + 7 * 2
    assert example.bic(spelled(TABLE_2), CLASSES) == pytest.approx(
        15 * math.log(10) - 2 * np.log(chances).sum()
    )


def test_word_mutuality_by_hand():
    model = genco(7, 2).fit(spelled(TABLE_2), CLASSES)
    matrix = model.mutuality_matrix(0)
    assert model.segments_ == [["w0", "w1", "w2", "w3"], ["w4", "w5", "w6"]]
    assert matrix[0, 1] == pytest.approx((3 + 1) / (6 + 7) / (5 / 10))
    assert matrix[1, 0] == pytest.approx((3 + 1) / (5 + 7) / (6 / 10))
    assert model.combined_mutuality(0)[0] == pytest.approx(matrix[0, 1:].prod() ** (1 / 3))
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.mutuality_matrix(2)


@given(arrays(bool, (9, 20)), st.integers(1, 5), st.sampled_from([1, 2, None]), st.sampled_from([0.5, 1]))
def test_counts_equal_their_twin(bags, n_segments, order, alpha):
    seen, labels = bags[:7], np.array([0, 1, 2, 0, 1, 0, 0])
    model = genco(20, n_segments, markov_order=order, alpha=alpha).fit(spelled(seen), labels)
    segments = np.array_split(np.arange(20), n_segments)

    def like(bag, *parts):
        return np.all([(seen[:, segments[i]] == bag[segments[i]]).all(axis=1) for i in parts], axis=0)

    def ratio(bag, i, *given):
        conditional = (like(bag, i, *given).sum() + alpha) / (like(bag, *given).sum() + 20 * alpha)
        return conditional / (max(like(bag, i).sum(), 1) / 7)

    def score(bag, label):
        parts = [like(bag, i) for i in range(n_segments)]
        product = math.prod(((labels[p] == label).sum() + alpha) / (p.sum() + 20 * alpha) for p in parts)
        return np.mean(labels == label) ** (1 - n_segments) * product

    scores = np.array([[score(bag, label) for label in range(3)] for bag in bags])
    assert model.predict_joint_log_proba(spelled(bags)) == pytest.approx(np.log(scores))
    chains = [math.prod(ratio(b, i, *range(i)[-(order or i) :]) for i in range(1, n_segments)) for b in bags]
    assert model.mutuality(spelled(bags)) == pytest.approx(chains)
    last = n_segments - 1
    assert model.mutuality_matrix()[0, last] == pytest.approx(
        math.prod(ratio(b, last, 0) for b in seen) ** (1 / 7)
    )


def test_increments_give_the_model_of_one_fit(example):
    model = genco(7, 7).partial_fit(spelled(TABLE_2[:1]), CLASSES[:1], classes=["G", "B"])
    assert model.predict_proba([""]).tolist() == [[0, 1]]
    for text, label in zip(spelled(TABLE_2[1:]), CLASSES[1:], strict=True):
        model.partial_fit([text], [label])
    with pytest.raises(ValueError, match="'X' is not among"):
        model.partial_fit(["w0"], ["X"])
    assert (model.predict_proba(spelled(TABLE_2)) == example.predict_proba(spelled(TABLE_2))).all()
    assert (model.mutuality_matrix() == example.mutuality_matrix()).all()


def test_fit_forgets_earlier_counts():
    texts, labels = corpus(30)
    again = GenCoClassifier().fit(*corpus(30, seed=1, n_classes=2)).fit(texts, labels)
    assert (again.predict_proba(texts) == GenCoClassifier().fit(texts, labels).predict_proba(texts)).all()


def test_preprocessing_and_frequency_bounds():
    assert Preprocessor()("The World's LEADERS are running!") == ["world", "leader", "run"]
    texts, labels = ["cats cat dogs the", "cat dog eel", "cat fox"], [0, 1, 1]
    assert GenCoClassifier(3).fit(texts, labels).vocabulary_ == ["cat", "dog"]
    assert GenCoClassifier(min_df=2, max_df=0.9).fit(texts, labels).vocabulary_ == ["dog"]
    assert {"the", "cats"} < set(
        GenCoClassifier(english=False, keep_unique=True).fit(texts, labels).vocabulary_
    )
    assert GenCoClassifier(3, keep_unique=True).fit_transform(texts, labels).toarray().tolist() == [
        [1, 1, 0],
        [1, 1, 1],
        [1, 0, 0],
    ]
