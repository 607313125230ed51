import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

from benchmarks.corpora import generate
from ibplane import analyze
from ibplane._text._phrases import Phrases
from ibplane.schemes import BUILT_IN, BuiltIn, Scheme, as_scheme
from ibplane.schemes.text._word_clusters import merge_order
from ibplane.schemes.vectors._projection import dense


def fitted(name, corpus, sizes=None):
    scheme = as_scheme(name, sizes)
    scheme.fit(corpus.texts, np.unique(corpus.labels, return_inverse=True)[1])
    return scheme


def values(scheme, texts, size):
    return dense(scheme.encode(texts, size).values)


@pytest.fixture(scope="module")
def corpus():
    return generate(200, words=6)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_code_depends_on_its_text_alone(name, corpus):
    scheme = fitted(name, corpus, [4, 64])
    texts = ["", "\ud800 😀 新", *corpus.texts[:20]]
    together = values(scheme, texts, 64)
    assert isinstance(scheme, Scheme)
    assert name == "lzw-posterior" or not together[0].any()
    assert len(np.unique(together, axis=0)) > 10
    assert np.array_equal(together, np.concatenate([values(scheme, [text], 64) for text in texts]))


@pytest.mark.parametrize("name", BUILT_IN)
def test_what_a_scheme_says_of_itself_is_true(name, corpus):
    """Also with an absent class, a class of one row, and other sizes beside the one in use."""
    labels = np.r_[5, 3 * np.unique(corpus.labels, return_inverse=True)[1][1:]]
    scheme, alone, misled = as_scheme(name, [2, 8]), as_scheme(name, [8]), as_scheme(name, [8])
    for one, told in [(scheme, labels), (alone, labels), (misled, labels[::-1])]:
        one.fit(corpus.texts, told)
    codes = values(scheme, corpus.texts, 8).reshape(len(labels), -1)
    assert np.array_equal(values(alone, corpus.texts, 8), values(scheme, corpus.texts, 8))
    assert scheme.uses_labels != np.array_equal(
        values(misled, corpus.texts, 8), values(alone, corpus.texts, 8)
    )
    assert scheme.encode(corpus.texts, 8).stored_bits >= np.ceil(np.log2(codes.max(axis=0) + 1.0)).sum()
    assert 0 < scheme.encoder_bytes(2) <= scheme.encoder_bytes(8)
    if scheme.readable:
        listed = scheme.top_atoms(corpus.texts, labels)
        assert any(listed)
        assert not listed[1]
        assert all(atom.strip()[:4] in " ".join(corpus.texts) for atoms in listed for atom in atoms)


def test_subwords_are_cut_as_by_the_model_that_sentencepiece_trains(corpus, monkeypatch):
    import sentencepiece

    options, train = {}, sentencepiece.SentencePieceTrainer.train
    monkeypatch.setattr(
        sentencepiece.SentencePieceTrainer, "train", lambda **o: options.update(o) or train(**o)
    )
    monkeypatch.setattr(BuiltIn, "keep_unique", True)
    subwords = fitted("bpe", corpus, [8]).dictionary
    theirs = sentencepiece.SentencePieceProcessor(model_proto=options["model_writer"].getvalue())
    texts = ["  Ｂａ  KE\tﬁ 新", *corpus.texts[:50]]
    assert subwords.tokenizer.encode(texts, out_type=str) == theirs.encode(texts, out_type=str)


@pytest.mark.slow
def test_the_default_scheme_loads_no_scikit_learn():
    program = "import sys, ibplane.schemes as s; s.as_scheme('lzw-dpm'); sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_word_schemes_agree_with_scikit_learn(corpus):
    vectorizer = CountVectorizer(binary=True)
    bag = vectorizer.fit_transform(corpus.texts)
    for name, scores in [("words-chi2", chi2(bag, corpus.labels)[0]), ("words-frequent", bag.getnnz(axis=0))]:
        scheme = fitted(name, corpus, [30])
        columns = [vectorizer.vocabulary_[word] for word in scheme.dictionary.atoms]
        assert scores[columns] == pytest.approx(np.sort(scores)[::-1][:30])
        assert np.array_equal(values(scheme, corpus.texts, 30), bag[:, columns].toarray())


@given(st.integers(0, 999), st.integers(1, 9), st.integers(2, 3))
def test_each_merge_of_word_clusters_loses_the_least(seed, words, classes):
    counts = np.random.default_rng(seed).integers(4, size=(words, classes)) + np.eye(classes, dtype=int)[0]
    clusters = dict(enumerate(counts))

    def loss(a, b):
        joined, first, second = (
            c.sum() * stats.entropy(c) for c in (clusters[a] + clusters[b], clusters[a], clusters[b])
        )
        return joined - first - second

    for kept, gone in merge_order(counts):
        assert loss(kept, gone) == pytest.approx(
            min(loss(*pair) for pair in combinations(clusters, 2)), abs=1e-5
        )
        clusters[kept] = clusters[kept] + clusters.pop(gone)
    assert len(clusters) == 1


def test_sizes_stop_where_the_atoms_do():
    result = analyze(["red green", "blue sky", "red sky"] * 4, [0, 1, 0] * 4, "words-frequent", "paper")
    assert result.planes["paper"].schemes["words-frequent"].sizes == [2, 3, 4]


def test_default_sizes_go_on_until_the_budget_is_reached():
    corpus = generate(700, words=40)
    short, long = (analyze(corpus, None, "words-chi2", "held-out", folds=2, budget=bits) for bits in (4, 100))
    assert short.planes["held-out"].schemes["words-chi2"].sizes[-1] == 1024
    assert long.planes["held-out"].schemes["words-chi2"].complexity[-1] >= 100


def test_the_lzw_scan_is_done_once_in_a_fold(corpus, monkeypatch):
    scans, scan = [], Phrases.by_lzw
    monkeypatch.setattr(Phrases, "by_lzw", lambda *given, **named: scans.append(1) or scan(*given, **named))
    analyze(corpus, None, ["lzw-dpm", "lzw-presence"], "held-out", sizes=[4], folds=3)
    assert len(scans) == 3


def test_top_atoms_belong_to_their_class():
    texts = [f"{text} {'<b>' if row % 2 else 'plain'}" for row, text in enumerate(generate(60).texts)]
    atoms = analyze(texts, ["even", "odd"] * 30, "lzw-dpm-word", "paper", sizes=[8]).atoms["lzw-dpm-word"]
    assert (atoms["even"][0], atoms["odd"][0]) == ("plain", "<b>")
