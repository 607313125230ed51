import pytest

from ibplane.datasets import load_corpus
from tests.datasets.writers import HEADER, LABELS, ROWS, TEXTS, archive, delimited

CLEAN = delimited([HEADER, *ROWS])


@pytest.mark.parametrize("pack", [dict, archive])
def test_class_folders_among_clutter(read, pack):
    files = {
        "news/neg/1.txt": "bad\r\nfilm\r\n",
        "news/neg/.DS_Store": b"\0\0\0\1Bud1",
        "news/neg/photo.png": b"\x89PNG\r\n",
        "news/pos/deeper/2": "café".encode("utf-16"),
        "news/pos/Thumbs.db": "x",
        "news/.git/HEAD": "x",
        "news/README.md": "About",
        "news/urls.txt": "x",
    }
    corpus = read(pack(files), "all")
    assert (corpus.texts, corpus.labels, corpus.positions) == (["bad\nfilm", "café"], ["neg", "pos"], [0, 2])
    assert [row.place for row in corpus.left_out] == ["all/news, file neg/photo.png"]
    assert "all/news: not read, being in no class or split: urls.txt" in corpus.notes


def test_train_and_test_folders_are_splits(read):
    corpus = read({f"{part}/{y}/1.txt": part + y for part in ("test", "train") for y in "ab"}, "imdb")
    assert corpus.texts == ["traina", "trainb", "testa", "testb"]
    assert (corpus.labels, corpus.split) == (list("abab"), ["train", "train", "test", "test"])


@pytest.mark.parametrize("classes", [["bus", "test", "train"], ["bus", "train"]])
def test_a_class_may_be_called_train(read, classes):
    corpus = read({f"{name}/1.txt": "a ride" for name in classes}, "travel")
    assert (corpus.labels, corpus.split) == (classes, None)


def test_a_competition_folder(read):
    unlabelled = delimited([("id", "text"), *enumerate(TEXTS)])
    files = {"train.csv": CLEAN, "valid.csv": CLEAN, "test.csv": unlabelled, "sample_submission.csv": "id,y"}
    corpus = read(files, "contest")
    assert corpus.split == ["train"] * 8 + ["dev"] * 8
    assert "contest/test.csv is not read, since it has no labels" in corpus.notes


def test_a_table_for_each_class(read):
    files = {f"{name}.csv": f"text,subject\n{name} one,a\n{name} two,a\n" for name in ("Fake", "True")}
    corpus = read(files, "news")
    assert (corpus.texts[1:3], corpus.labels) == (["Fake two", "True one"], ["Fake", "Fake", "True", "True"])


def test_parts_of_one_table(read):
    assert read({"part-0.csv": CLEAN, "part-1.csv": CLEAN}, "parts").labels == LABELS * 2


@pytest.mark.parametrize("name", ["", "reviews", "reviews.pos"])
def test_files_whose_suffix_is_their_class(save, name):
    folder = save({"reviews.pos": "good, really\n\nfine\n", "reviews.neg": "bad"}, "data")
    corpus = load_corpus(folder / name)
    assert (corpus.texts, corpus.labels) == (["bad", "good, really", "fine"], ["neg", "pos", "pos"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({".hidden": "x"}, "holds no data files"),
        ({"a.csv": CLEAN, "b.txt": "x"}, "different kinds"),
        ({"a.csv": CLEAN, "b.csv": "id,text\n1,x\n"}, "unlike columns"),
        ({"a/x.csv": CLEAN, "b/x.csv": CLEAN}, "has tables among its documents"),
        ({f"doc{index}.txt": "one\ntwo\n" for index in range(12)}, "name no classes"),
        (
            {"train/1.txt": "a\nb", "train/2.txt": "c", "test/3.txt": "d", "test/4.txt": "e"},
            "no label in common",
        ),
    ],
)
def test_unclear_folders_are_refused(read, files, message):
    with pytest.raises(ValueError, match=message):
        read(files, "folder")
