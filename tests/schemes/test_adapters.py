import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from benchmarks.corpora import generate
from ibplane import analyze
from ibplane.schemes import PrecomputedScheme, TransformerScheme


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


def test_both_adapters_take_vectors_as_samples():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = rng.normal(size=(300, 4)) + 8 * y[:, None]
    schemes = [
        TransformerScheme(PCA(2), name="quantised", sizes=[1]),
        TransformerScheme(PCA(), name="sized", size_parameter="n_components", sizes=[1]),
        PrecomputedScheme(X, X[:, :2].astype(np.float16), name="half", sizes=[1]),
        PrecomputedScheme(X, X[:, 0] > 4, name="bit"),
    ]
    paths = analyze(X, y, schemes, "held-out", folds=2).planes["held-out"].schemes
    assert {name: path.relevance[0] > 0.85 for name, path in paths.items()} == {
        one.name: True for one in schemes
    }
    assert paths["sized"].stored_bits == [8]


_NORMAL = np.random.default_rng(0).normal(size=(1000, 128))
_BYTES = np.clip(np.rint(_NORMAL * 30), -128, 127)


@pytest.mark.parametrize(
    ("values", "unit", "warns"),
    [
        (_BYTES.astype(np.int8), "bits", False),
        ((_BYTES + 128).astype(np.uint8), "bits", False),
        (_BYTES.astype(np.float16), "bits", False),
        (np.rint(_NORMAL * 5000).astype(np.int16), "bits", False),
        (np.rint(_NORMAL * 5 + 40 * _NORMAL[0]).clip(-128, 127).astype(np.int8), "bits", False),
        (_NORMAL > 0, "code", False),
        (np.sign(_NORMAL).astype(np.int8), "code", False),
        (np.packbits(_NORMAL > 0, axis=1), "code", True),
        (np.packbits(_NORMAL > 1, axis=1), "code", True),
        ((np.packbits(_NORMAL > 0, axis=1) - 128).astype(np.int8), "code", True),
        (np.random.default_rng(0).integers(16, size=(1000, 32)), "code", True),
    ],
)
def test_rounded_embeddings_are_told_from_codes(values, unit, warns):
    texts = list(map(str, range(len(values))))
    for read_as, expected in [
        ("auto", (unit, warns)),
        ("vectors", ("bits", False)),
        ("code", ("code", False)),
    ]:
        scheme = PrecomputedScheme(texts, values, sizes=[2], read_as=read_as)
        scheme.fit(texts[:100], np.zeros(100, int))
        assert (scheme.size_unit, bool(scheme.warnings)) == expected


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


def test_codes_and_a_reference_follow_a_frames_rows_and_columns():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"user": np.arange(300) // 3, "age": rng.normal(size=300), "fee": rng.random(300)})
    old = frame["age"].to_numpy() > 0
    y = np.where(np.arange(300) % 50, np.where(old, "old", "young"), "#N/A")
    scheme, reference = PrecomputedScheme(frame, old), {"old": 0.1 + 0.8 * old}
    plane = analyze(frame, y, scheme, "held-out", folds=2, reference=reference).planes["held-out"]
    assert (plane.documents, plane.method["bootstrap_units"]) == (294, 100)
    assert plane.schemes["precomputed"].accuracy[0] == plane.reference.accuracy == 1
