"""The LZW scan, DPM, MDLM and presence coding against known values and their slow twins."""

import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import normalize
from sklearn.utils import murmurhash3_32

from ibplane._samples import as_texts
from ibplane._text import _symbols, best_first, char_ngrams, score_presence, symbols_of, weighted, word_hashes
from ibplane._text._association import association, class_rows
from ibplane._text._dictionary import Dictionary, dpm_dictionary
from ibplane._text._lzw import lzw_scan
from ibplane._text._symbols import fold_case, word_spans, words_of
from ibplane.classifiers import DictionaryVectorizer
from ibplane.classifiers._selection import _Pool
from tests.classifiers import twins
from tests.classifiers.samples import corpus


def scores_of(texts, view, labels):
    scan = lzw_scan(texts, view)
    return association(scan.tallies(texts, class_rows(labels)), len(scan))


def scanned(texts, view, longest=None):
    scan = lzw_scan(as_texts(texts), view, longest)
    return scan.spell(np.arange(len(scan)))


def test_lzw_on_the_textbook_string():
    phrases = "TO OB BE EO OR RN NO OT TT TOB BEO ORT TOBE EOR RNO"
    assert scanned(["TOBEORNOTTOBEORTOBEORNOT"], "char") == [*"TOBERN", *phrases.split()]


def test_atoms_span_documents_but_occur_only_within_one():
    texts = as_texts(["a b", "c"])
    assert scanned(texts, "word") == ["a", "b", "c", "a b", "b c"]
    assert scores_of(texts, "word", np.array([0, 1])).documents.tolist() == [1, 1, 1, 1, 0]


def test_discriminative_power_of_the_papers_example():
    texts, labels = as_texts(["ab", "ba", "a", "a"]), np.array([0, 0, 1, 2])  # counts (2,1,1) and (2,0,0)
    power = lzw_scan(texts, "char").power(texts, labels, np.ones(3))
    assert power[:2] == pytest.approx([0.33985, 3.16993], abs=1e-5)


@pytest.mark.parametrize(("class_weight", "best"), [("balanced", "£"), (None, "e")])
def test_raw_counts_favour_what_every_text_has(class_weight, best):
    texts, labels = ["e"] * 40 + ["e£"] * 2, ["ham"] * 40 + ["spam"] * 2
    vectorizer = DictionaryVectorizer(1, level="char", selection="dpm", class_weight=class_weight)
    assert vectorizer.fit(texts, labels).atoms_ == [best]


def test_scores_that_differ_by_rounding_keep_the_scans_order():
    assert best_first(np.array([0.1, 0.3, 0.1 + 0.2, 1.0]), 3).tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("atoms", "text", "taken"),
    [
        (["a", "ab", "abc"], "abca", [2, 0]),  # the longest exact match
        (["xb", "abyy"], "abcd", [1]),  # equal distance per symbol: the longer
        (["ay", "xb"], "ab", [0]),  # equal length too: the higher rank
        (["aaa", "ax"], "a", [1]),  # symbols past the end are mismatches
        (["x", "yy"], "abc", [1, 1]),  # nothing matches
        (["a"], "", []),
    ],
)
def test_mdlm_by_hand(atoms, text, taken):
    matcher = Dictionary(atoms, ["char"] * len(atoms)).matchers["char"]
    assert matcher.steps(text, len(atoms)) == taken


@given(twins.texts, twins.views, st.sampled_from([None, 1, 2, 3]))
def test_scan_equals_its_twin(texts, view, longest):
    atoms = twins.lzw([twins.symbols(text, view) for text in texts], longest)
    assert scanned(texts, view, longest) == [twins.spell(atom, view) for atom in atoms]


@given(twins.labelled, twins.views, st.booleans())
def test_scores_and_ranking_equal_their_twins(rows, view, balanced):
    texts, labels = as_texts(text for text, _ in rows), [label for _, label in rows]
    documents = [twins.symbols(text, view) for text in texts]
    atoms = twins.lzw(documents)
    bits = [[twins.occurs(atom, document) for document in documents] for atom in atoms]
    power = [twins.power(atom, documents, labels, balanced) for atom in atoms]
    scores = scores_of(texts, view, np.array(labels))
    weights = None if balanced else np.ones(len(set(labels)))
    assert scores.documents.tolist() == [sum(row) for row in bits]
    assert lzw_scan(texts, view).power(texts, np.array(labels), weights) == pytest.approx(power, abs=1e-9)
    assert scores.information[:5] == pytest.approx(
        [mutual_info_score(b, labels) / np.log(2) for b in bits[:5]]
    )
    ranked = sorted(
        range(len(atoms)), key=lambda a: -round(twins.power(atoms[a], documents, labels, True), 9)
    )[:5]
    chosen = dpm_dictionary(texts, np.array(labels), view, 5)
    assert chosen.atoms == [twins.spell(atoms[atom], view) for atom in ranked]


@given(st.lists(st.tuples(twins.text, twins.views, st.integers(1, 3)), max_size=10), twins.texts)
def test_presence_of_mixed_atoms_equals_its_twin(sources, texts):
    atoms = list(dict.fromkeys((atom, v) for text, v, n in sources if (atom := twins.symbols(text, v)[:n])))
    dictionary = Dictionary([twins.spell(*pair) for pair in atoms], [view for _, view in atoms])
    codes = dictionary.presence(as_texts(texts))
    expected = [[twins.occurs(atom, twins.symbols(text, view)) for atom, view in atoms] for text in texts]
    assert codes.toarray().tolist() == expected
    assert codes.nnz == np.sum(expected)


@given(twins.texts, twins.texts, twins.views, st.integers(1, 40), st.randoms(use_true_random=False))
def test_mdlm_equals_its_twin(sources, texts, view, size, random):
    atoms = twins.lzw([twins.symbols(text, view) for text in sources])
    assume(atoms)
    random.shuffle(atoms)
    dictionary = Dictionary([twins.spell(atom, view) for atom in atoms], [view] * len(atoms))
    texts = as_texts([*texts, *sources])
    expected = [twins.mdlm(atoms[:size], twins.symbols(text, view)) for text in texts]
    assert [dictionary.matchers[view].steps(text, min(size, len(atoms))) for text in texts] == expected
    assert [row.indices.tolist() for row in dictionary.mdlm(texts, size, (2, size, 9))] == [
        sorted({*e}) for e in expected
    ]


@pytest.mark.parametrize("longest", [40, 127, 300])  # the last needs wider numbers
def test_mdlm_with_long_atoms_and_more_of_a_length_than_a_group_holds(longest):
    rng = np.random.default_rng(longest)
    lengths = [*[6] * 300, *rng.integers(4, 40, 30), longest, longest - 1]
    atoms = list(dict.fromkeys("".join(rng.choice(list("abcd"), length)) for length in lengths))
    near_misses = [f"{atom[:2]}😀{atom[3:]}" for atom in [*atoms[::29], *atoms[-3:]]]
    cut_short = [atoms[-1][:-12], atoms[-1][-4:], ""]  # the first would match on into the second
    texts = as_texts(["".join(rng.choice(list("abcde"), 600)), *near_misses, *cut_short])
    dictionary, sizes = Dictionary(atoms, ["char"] * len(atoms)), (3, 280, len(atoms))
    for size in sizes:
        expected = [twins.mdlm(atoms[:size], text) for text in texts]
        assert dictionary.matchers["char"].steps(texts[0], size) == expected[0]
        assert [row.indices.tolist() for row in dictionary.mdlm(texts, size, sizes)] == [
            sorted({*e}) for e in expected
        ]


@pytest.mark.parametrize("view", twins.VIEWS)
def test_the_size_of_a_block_changes_nothing(monkeypatch, view):
    documents = corpus(400)[0]

    def results():
        texts = as_texts(["", *documents])
        dictionary = dpm_dictionary(texts, np.arange(401) % 3, view, 50)
        codes = (
            dictionary.mdlm(texts),
            dictionary.presence(texts),
            char_ngrams(texts, (1, 3), 8, fold_case=True),
        )
        return scanned(texts, view), dictionary.atoms, [code.toarray().tolist() for code in codes]

    whole = results()
    monkeypatch.setattr(_symbols, "_BLOCK", 100)
    assert results() == whole


@given(twins.texts)
def test_folded_words_are_those_of_the_pattern_and_hash_by_murmur3(texts):
    symbols = symbols_of(texts := as_texts(texts), "folded-word")
    assert symbols.spell() == [" ".join(words_of(text, "folded-word")) for text in texts]
    assert word_hashes(texts).tolist() == [
        murmurhash3_32(w.encode(errors="surrogatepass")) for w in symbols.words
    ]


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_scores_and_weights_of_columns_equal_scikit_learns(dense):
    matrix, labels = sparse.csr_matrix(dense), np.arange(len(dense)) % 3 * 2
    scores = score_presence(matrix, labels)
    assert (scores.documents == dense.sum(axis=0)).all()
    assert scores.information[0] == pytest.approx(
        mutual_info_score(dense[:, 0], labels) / np.log(2), abs=1e-9
    )
    kept = np.arange(0, dense.shape[1], 2)
    assert weighted(matrix, kept, kept / 2).toarray() == pytest.approx(
        normalize(dense[:, kept] * kept), abs=1e-6
    )


def test_long_texts_cross_blocks_and_outgrow_the_buffers():
    rng = np.random.default_rng(0)
    texts = as_texts("".join(rng.choice(["a", "b"], n, p=[0.8, 0.2])) for n in [3000, 513, 512, *[60] * 100])
    atoms = scanned(texts, "char")
    assert atoms == ["".join(atom) for atom in twins.lzw(texts)]
    expected = np.array([[atom in text for atom in atoms] for text in texts])
    assert (scores_of(texts, "char", np.arange(len(texts)) % 2).documents == expected.sum(axis=0)).all()
    pieces = list(dict.fromkeys(texts[3][a:b] for a in range(60) for b in range(a + 1, 61)))
    assert Dictionary(pieces, ["char"] * len(pieces)).presence(as_texts([texts[3]] * 9)).toarray().all()
    assert (Dictionary(atoms, ["char"] * len(atoms)).presence(texts).toarray() == expected).all()


@given(twins.labelled)
def test_pool_holds_the_presence_of_its_atoms_and_ranks_by_information(rows):
    texts, labels = as_texts(text for text, _ in rows), np.array([label for _, label in rows])
    pool = _Pool(texts, ("char", "folded-word"))
    best = pool.rank(texts, np.arange(len(texts)), labels, 6, False)
    dictionary = pool.dictionary(best)
    pairs = list(zip(dictionary.atoms, dictionary.views, strict=True))
    bits = [
        [twins.occurs(twins.symbols(a, view), twins.symbols(t, view)) for t in texts] for a, view in pairs
    ]
    assert pool.bits.select(best).matrix(bool).T.toarray().tolist() == bits
    merits = [
        mutual_info_score(b, labels) * (1 if v == "char" else 3)
        for b, (_, v) in zip(bits, pairs, strict=True)
    ]
    assert (np.diff(merits) < 1e-8).all()


@given(twins.text, st.sampled_from(["word", "folded-word"]))
def test_spans_point_at_the_words(text, view):
    read = text if view == "word" else fold_case(text)
    assert len(read) == len(text)
    assert [read[start:end] for start, end in word_spans(text, view)] == words_of(text, view)


def test_folded_words_of_several_scripts():
    assert words_of("Don't, CAFÉ! 東京 हिन्दी", "folded-word") == [
        "don't",
        ",",
        "café",
        "!",
        "東",
        "京",
        "हिन्दी",
    ]


@pytest.mark.parametrize(
    ("reading", "taken"),
    [({}, [0, 2]), ({"stride": 1}, [0, 1, 2]), ({"tolerance": 0}, [0]), ({"tolerance": 0.5}, [0, 2])],
)
def test_other_readings_of_mdlm(reading, taken):
    codes = Dictionary(["ab", "bc", "cx"], ["char"] * 3).mdlm(as_texts(["abcd", ""]), **reading)
    assert [row.indices.tolist() for row in codes] == [taken, []]


def test_a_scan_can_stop_at_the_end_of_each_document():
    scan = lzw_scan(as_texts(["ab", "", "c", "ca"]), "char", across=False)
    assert scan.spell(np.arange(len(scan))) == ["a", "b", "c", "ab", "ca"]


def test_mdlm_with_more_symbols_than_a_byte_holds():
    rng = np.random.default_rng(0)
    atoms = list(
        dict.fromkeys("".join(map(chr, 0x4E00 + rng.integers(400, size=1 + n % 4))) for n in range(300))
    )
    texts = as_texts("".join(map(chr, 0x4E00 + rng.integers(420, size=n))) for n in (150, 0, 3))
    codes = Dictionary(atoms, ["char"] * len(atoms)).mdlm(texts)
    assert [row.indices.tolist() for row in codes] == [sorted({*twins.mdlm(atoms, text)}) for text in texts]


@pytest.mark.parametrize("n_symbols", [30, 31, 32, 33, 400])
def test_rare_symbols_are_found_as_common_ones_are(n_symbols):
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, n_symbols + 1)
    drawn = rng.choice(n_symbols, (60, 80), p=shares / shares.sum())
    texts = as_texts("".join(chr(0x4E00 + symbol) for symbol in row) for row in drawn)
    seen, labels = as_texts(texts[:40]), np.arange(40) % 3
    atoms = scanned(seen, "char")
    expected = np.array([[atom in text for atom in atoms] for text in texts])
    assert (scores_of(seen, "char", labels).documents == expected[:40].sum(axis=0)).all()
    assert (Dictionary(atoms, ["char"] * len(atoms)).presence(texts).toarray() == expected).all()

    phrases = atoms[-300:]
    matcher = Dictionary(phrases, ["char"] * 300).matchers["char"]
    assert [matcher.steps(text, 300) for text in texts[-3:]] == [
        twins.mdlm(phrases, text) for text in texts[-3:]
    ]
