import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from benchmarks.corpora import generate
from ibplane import analyze
from ibplane.schemes import PrecomputedScheme, TransformerScheme
from ibplane.schemes._quantiser import Quantiser, code_of


@pytest.fixture(scope="module")
def corpus():
    return generate(400, words=4)


def trace(corpus, scheme):
    [path] = (
        analyze(corpus, schemes=[scheme], protocol="held-out", folds=2).planes["held-out"].schemes.values()
    )
    return path


def test_a_transformers_parameter_is_the_size_and_the_callers_object_stays_unfitted(corpus):
    vectorizer = CountVectorizer(binary=True)
    path = trace(corpus, TransformerScheme(vectorizer, size_parameter="max_features", sizes=[2, 20]))
    assert (path.sizes, path.size_unit) == ([2, 20], "max_features")
    assert path.relevance[1] > 0.4
    assert not hasattr(vectorizer, "vocabulary_")


def test_continuous_output_is_quantised_within_its_bits(corpus):
    path = trace(corpus, TransformerScheme(TfidfVectorizer(min_df=2), sizes=[1, 4, 6]))
    assert path.size_unit == "bits"
    assert (np.diff(path.complexity) > 0).all()
    assert (path.complexity <= np.array(path.sizes) + 0.3).all()


def test_a_bare_transformer_of_whole_numbers_is_one_point(corpus):
    assert trace(corpus, CountVectorizer(max_features=20)).sizes == [1]


def test_embeddings_of_two_clouds_give_their_bit(corpus):
    sides = np.array([label.endswith("1") for label in corpus.labels])
    vectors = np.random.default_rng(0).normal(size=(400, 5)) + 10 * sides[:, None]
    path = trace(corpus, PrecomputedScheme(corpus.texts, vectors, sizes=[1, 2]))
    assert (path.complexity[0], path.relevance[0]) == pytest.approx((1, 1), abs=0.05)


def test_codes_by_size(corpus):
    path = trace(corpus, PrecomputedScheme(corpus.texts, {8: corpus.labels, 2: np.zeros(400)}))
    assert path.sizes == [2, 8]
    assert path.relevance == pytest.approx([0, 1], abs=0.05)


def test_each_stage_of_the_quantiser_lowers_the_error():
    train, test = np.random.default_rng(0).normal(size=(2, 2000, 4))
    quantiser = Quantiser(train, [2, 4, 6, 8])
    stages, errors = quantiser.stages(test), []
    for bits, ends in [(2, [2]), (4, [4]), (6, [4, 6]), (8, [4, 8])]:
        assert len(np.unique(code_of(stages, bits), axis=0)) <= 2**bits
        errors.append(np.mean((test - sum(quantiser.centres[end][stages[end]] for end in ends)) ** 2))
        assert errors[-1] > 2 ** (-2 * bits / 4)  # the Gaussian distortion-rate bound
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2], "one row for each of 3"),
        ([0.5, np.nan, 0.5], "NaN"),
        ([1, 2, 3], "rows 1 and 3 different codes"),
    ],
)
def test_bad_precomputed_values_are_named(values, message):
    with pytest.raises(ValueError, match=message):
        PrecomputedScheme(["a", "b", "a"], values)
