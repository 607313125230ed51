import json

import pytest

from ibplane.datasets import as_corpus
from tests.datasets.writers import TEXTS, jsonl, lines, parquet, said, table

SETS = [["a"], ["a", "b"], ["b"], ["c"], ["c", "a"], ["b", "c"], ["c"], ["a"]]
AGAINST = ["a" if "a" in own else "not a" for own in SETS]


def labelled(labels, **columns):
    return table(text=[f"message number {n}" for n in range(len(labels))], label=labels, **columns)


def fasttext(joint):
    return lines(
        f"{joint.join(f'__label__{y}' for y in own)} {text}" for own, text in zip(SETS, TEXTS, strict=True)
    )


LISTED = {
    "json": jsonl({"text": text, "labels": own} for text, own in zip(TEXTS, SETS, strict=True)),
    "spacy": jsonl(
        {"text": t, "cats": {y: float(y in own) for y in "abc"}} for t, own in zip(TEXTS, SETS, strict=True)
    ),
    "parquet": parquet({"text": TEXTS, "tags": SETS}),
    **{f"fasttext {joint!r}": fasttext(joint) for joint in (" ", "", ",", " , ", ", ", "\t")},
}
JOINED = {
    joint: table(text=TEXTS, label=[joint.join(own) for own in SETS])
    for joint in (",", ", ", ";", "|", "#", " ")
}
LISTED["printed"] = table(text=TEXTS, label=SETS)
LISTED["label studio"] = table(
    text=TEXTS, label=[json.dumps({"choices": own}) if own[1:] else own[0] for own in SETS]
)
TICKS = table(text=TEXTS, **{y: [int(y in own) for own in SETS] for y in "abc"})


@pytest.mark.parametrize("content", [*LISTED.values(), TICKS], ids=[*LISTED, "ticks"])
def test_listed_labels_are_refused_as_several(read, content):
    with pytest.raises(ValueError, match=r"several labels.*`positive`|`positive`.*several labels"):
        read(content)


@pytest.mark.parametrize("joint", JOINED)
def test_joined_labels_are_warned_of(read, joint):
    [warning] = read(JOINED[joint]).warnings
    assert "seem to join several; give `positive`" in warning


@pytest.mark.parametrize(
    "content", [*LISTED.values(), *JOINED.values(), TICKS], ids=[*LISTED, *JOINED, "ticks"]
)
def test_one_label_against_the_rest(read, content):
    corpus = read(content, positive="a")
    assert (corpus.texts, corpus.labels, corpus.warnings) == (TEXTS, AGAINST, [])


def test_positive_among_plain_labels(read):
    assert read(labelled([1, 2, 12, 1]), positive=1).labels == ["1", "not 1", "not 1", "1"]
    assert read(jsonl([{"text": "x", "label": ["a"]}, {"text": "y", "label": []}]), positive="a").labels == [
        "a",
        "not a",
    ]
    with pytest.raises(ValueError, match=r"no row has the label 'd'; give `positive` one of 'a', 'b', 'c'$"):
        read(LISTED["json"], positive="d")


@pytest.mark.parametrize(
    "labels", [["Arts, Culture", "Sport"], ["Sci/Tech", "World"], ["very good", "good"], ["1,5", "1", "5"]]
)
def test_a_separator_alone_makes_no_list(read, labels):
    assert read(labelled(labels * 3)).warnings == []


def test_decimal_commas_are_no_lists_and_lists_of_numbers_are_no_fractions(read):
    pairs = [f"{a},{b}" for a in range(1, 7) for b in range(1, 7) if a != b]
    corpus = read(labelled(pairs * 3))
    assert (corpus.target, corpus.labels[:2]) == ("number", ["1.2", "1.3"])
    assert "join several" in read(labelled(pairs + list(range(1, 7)) * 20)).warnings[0]


@pytest.mark.parametrize(
    ("labels", "split", "kept"),
    [
        (["pos", "neg", "-1"] * 2, None, 4),
        (["pos", "neg", "-"] * 2, None, 4),
        (["pos", "neg", "unsup"] * 2, None, 4),
        ([0, 1, 2] * 3 + [-1], None, 9),
        ([0, 1, 0, 1, -1, -1], ["train"] * 4 + ["test"] * 2, 4),
        ([-1, 0, 1] * 2, None, 6),
        ([-1, 0, 1, 0, 1, 0, 1], None, 7),
        ([-1, 1] * 3, None, 6),
        ([-1, 0, 1, 2] * 2, None, 8),
        ([-1, 0, 1, 2, 3] * 2, None, 10),
        ([-2, -1, 0, 1, 2] * 2, None, 10),
        (["+", "-", "0"] * 2, None, 6),
        ([-1, 1, -1, 1, -1, -1], ["train"] * 4 + ["test"] * 2, 6),
    ],
)
def test_a_mark_of_no_label_is_left_out_and_a_class_stays(read, labels, split, kept):
    content = labelled(labels, **{"split": split} if split else {})
    corpus = read(content)
    assert (len(corpus.labels), len(corpus.left_out)) == (kept, len(labels) - kept)
    assert ("left out" in said(corpus)) == (kept < len(labels))
    assert len(read(content, no_label="none", split_column="none").labels) == len(labels)


def test_the_mark_can_be_given(read):
    assert read(labelled([0, 1, -1, 0, 1, -1]), no_label=-1).positions == [0, 1, 3, 4]
    assert as_corpus(list("abcd"), ["x", "y", "-1", "-"]).positions == [0, 1]


@pytest.mark.parametrize("header", [True, False])
def test_rare_classes_keep_their_rows_and_are_left_to_the_analysis_to_warn_of(read, header):
    labels = [f"c{n}" for n in range(40) for _ in range(20 if n < 20 else n % 4 + 1)] + ["late"]
    content = labelled(labels, split=["train"] * (len(labels) - 5) + ["test"] * 5).replace(
        "c0,train", "c0,test", 1
    )
    corpus = read(content if header else content.partition("\n")[2])
    assert (corpus.labels, corpus.warnings) == (labels, [])


def test_groups(read):
    corpus = read(labelled("abab", author=["x", " x", "", ""]), group_column="author")
    assert (corpus.groups[:2], len(set(corpus.groups))) == (["x", "x"], 3)
    with pytest.raises(ValueError, match="both group and label"):
        read(labelled("abab"), group_column="label", label_column="label")


def test_yes_and_no_are_two_classes_however_they_are_written(read):
    written = ["yes", "no", "yes", "no", "Y", "N", "TRUE", "0"]
    assert read(labelled(written)).labels == ["yes", "no"] * 4
    assert read(labelled(["t", "f", "n"] * 3)).labels == ["t", "f", "n"] * 3
