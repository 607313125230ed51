import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, example, given, settings, strategies as st

from ibplane.datasets import load_corpus, load_texts
from tests.datasets.writers import LINES, TABLES, write

AWKWARD = [*"\"',;|\t\n \\#{}[]=.01\x85\u2028é好🙂", "NA", "null", "text", "label", "ham", "word"]
ANY_TEXT = st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join)
WORDS = st.sampled_from(['"so"', '"', "a,", "b;", "NA", "é\x85x", "好\u2028x", "it's", "1", "{", "word"])
LINE_TEXT = st.lists(WORDS, min_size=2, max_size=7).map(" ".join)
LABEL_SETS = [("ham", "spam"), ("0", "1", "-1"), ("01", "1"), ("yes", "no"), ("none", "EU"), ("好", "坏")]


@st.composite
def corpora(draw, texts):
    labels = draw(st.permutations(draw(st.sampled_from(LABEL_SETS)) * draw(st.integers(2, 4))))
    drawn = draw(st.lists(texts, min_size=len(labels), max_size=len(labels)).filter(any))
    return list(zip(drawn, labels, strict=True))


@pytest.mark.parametrize("form", TABLES)
@settings(max_examples=25)
@given(rows=corpora(ANY_TEXT))
@example(rows=[(" a", "x"), (" b", "y"), (" c", "x")])
def test_tables_come_back_as_written(form, rows):
    # A quoted tab beside a quoted line break can be the very bytes of two rows with stray quotes.
    assume(form != "tsv" or not any("\t" in text and "\n" in text for text, _ in rows))
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder, "data"), TABLES[form](rows))
        corpus = load_corpus(path)
        assert list(zip(corpus.texts, corpus.labels, strict=True)) == rows
        assert load_texts(path).texts == corpus.texts


@pytest.mark.parametrize("form", LINES)
@settings(max_examples=25)
@given(rows=corpora(LINE_TEXT))
def test_lines_and_folders_come_back_as_written(form, rows):
    rows = [(f"{text} no{index}", label) for index, (text, label) in enumerate(rows)]
    with tempfile.TemporaryDirectory() as folder:
        corpus = load_corpus(write(Path(folder, "data"), LINES[form](rows)))
    found = list(zip(corpus.texts, corpus.labels, strict=True))
    assert sorted(found) == sorted(rows) if form.startswith("class") else found == rows
