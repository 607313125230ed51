import random

import numpy as np
import pytest

from ibplane.datasets import load_corpus
from tests.datasets.writers import HEADER, LABELS, ROWS, TEXTS, delimited, table


def test_a_heading_is_joined_to_its_body(read):
    corpus = read(table(title=list("abcdefgh"), description=TEXTS, category=LABELS))
    assert corpus.texts[0] == f"a {TEXTS[0]}"
    assert "text from 'title', 'description'" in corpus.notes[0]


def test_columns_are_joined_in_the_order_given(read):
    corpus = read(table(one=["a", ""], two=["b", "c"], label="xy"), text_column=["TWO", 1])
    assert corpus.texts == ["b a", "c"]


def test_a_name_that_fits_the_wrong_content_is_passed_over(read):
    corpus = read(table(review=[5, 4] * 4, message_id=range(8), Wortlaut=TEXTS, sentiment=LABELS))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_texts_without_spaces(read):
    rows = [
        ("今天天气很好我们去公园", "好"),
        ("这部电影实在太难看了", "坏"),
        ("服务态度非常好", "好"),
        ("再也不会来了", "坏"),
    ]
    assert read(delimited([("评论", "情感"), *rows])).texts == [text for text, _ in rows]


def test_many_sorted_classes_without_a_header(read):
    rng = random.Random(0)
    rows = [(i, f"c{i // 40}", f"about {rng.random():.3f} of the many things") for i in range(6000)]
    assert read(delimited(rows)).labels == [label for _, label, _ in rows]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"text": TEXTS, "topic": LABELS, "sentiment": "abababab"}, {}, "labels: 'topic' .*, 'sentiment'"),
        ({"text": TEXTS, "foo": LABELS, "bar": "abababab"}, {}, "labels: 'foo' .*, 'bar' .*`label_column`"),
        ({"pros": TEXTS, "cons": TEXTS, "label": LABELS}, {}, "text: 'pros' .*, 'cons'"),
        ({"id": range(8), "text": TEXTS}, {}, "found no labels among"),
        ({"n": range(8), "text": TEXTS}, {}, "found no labels among"),
        ({"text": TEXTS}, {}, "no labels"),
        ({"text": TEXTS * 4, "label": range(32)}, {}, "look like ids"),
        ({"text": TEXTS * 4, "label": np.arange(32) / 7}, {"target": "classes"}, "look like ids"),
        ({"text": TEXTS, "label": LABELS}, {"label_column": "y"}, "no column 'y'.*'text', 'label'"),
        ({"text": TEXTS, "label": LABELS}, {"label_column": 1, "text_column": 1}, "both text and label"),
        ({"text": TEXTS, "label": LABELS, "split": ["a"] + ["test"] * 7}, {}, "'split' is 'a' in line 2"),
    ],
)
def test_where_it_cannot_tell_it_says_why(read, columns, options, message):
    with pytest.raises(ValueError, match=message):
        read(table(**columns), **options)


@pytest.mark.parametrize("name", ["Split", "partition"])
def test_a_split_column(read, name):
    content = table(text=TEXTS, kind=LABELS, **{name: ["Train"] * 4 + ["val", "validation", " TEST", "test"]})
    assert read(content).split == ["train"] * 4 + ["dev"] * 2 + ["test"] * 2
    assert read(content, split_column="none").split is None


def test_a_separate_test_file(save):
    train = save(delimited([HEADER, ("no label", ""), *ROWS[:6]]))
    test = save(table(Label=["ham", "", "eggs"], Text="abc"), "more.csv")
    corpus = load_corpus(train, test=test)
    assert corpus.texts == [*TEXTS[:6], "a", "c"]
    assert corpus.split == ["train"] * 6 + ["test"] * 2
    assert corpus.positions == [1, 2, 3, 4, 5, 6, 7, 9]


def test_an_unlabelled_test_file_offers_no_other_column_as_labels(save):
    train = save(table(keyword="abababab", text=TEXTS, target=LABELS))
    with pytest.raises(ValueError, match="there is no column 'target'"):
        load_corpus(train, test=save(table(keyword="abababab", text=TEXTS)))


def test_a_test_file_does_not_replace_a_split_in_silence(save):
    path = save(table(text=TEXTS, label=LABELS, split=["train", "test"] * 4))
    with pytest.raises(ValueError, match="has test rows already"):
        load_corpus(path, test=path)
