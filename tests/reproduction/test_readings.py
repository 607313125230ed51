import csv
from dataclasses import replace

import pytest

from ibplane._samples import Texts
from ibplane._text import Dictionary
from ibplane.classifiers import DictionaryClassifier, GenCoClassifier
from ibplane.datasets import as_corpus
from ibplane.reproduction import _lzw_readings as readings
from ibplane.reproduction._genco_experiment import preprocessed
from ibplane.reproduction._pipeline import Pipeline, Setting
from ibplane.reproduction._records import Reading
from ibplane.reproduction._setup import Setup


def test_readings_csv_has_one_row_for_each_reading_and_covers_the_open_choices(demo_run):
    with demo_run[1].files["readings.csv"].open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len({(row["Dataset"], row["Quantity"], row["Reading"]) for row in rows}) == len(rows)
    assert sum(row["Reading"] == "default" for row in rows) == 4
    assert {row["Choice"] for row in rows} >= {
        *("case", "scan", "eq. 5", "MDLM's step", "poor matches", "classifier", "size", "split"),
        *("stemming", "stop words", "smoothing", "bandwidth", "sizes"),
    }


@pytest.mark.parametrize("level", ["word", "char"])
def test_each_reading_changes_one_choice(demo, level):
    setup = Setup(
        replace(
            demo, texts=[f"{text.title()}!" for text in demo.texts[:60]] * 2, labels=demo.labels[:60] * 2
        ),
        0,
    )
    default, rows = vars(Pipeline(level, 0)), setup.split(0.2).test
    for reading, pipeline, split in readings._refitted(setup, level):
        assert len(vars(pipeline).items() - default.items()) + (split.test != rows) == 1, reading


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, {"a b", "c"}),  # "a x" is taken for "a b"
        ({"stride": 1}, {"a b", "b", "c"}),
        ({"tolerance": 0.5}, {"a b", "c"}),
        ({"tolerance": 0.0}, {"c"}),
        ({"presence": True}, {"c"}),
    ],
)
def test_the_codes_of_a_poor_match(fields, expected):
    dictionary = Dictionary(["a b", "b", "c"], ["word"] * 3)
    text = "a b c" if "stride" in fields else "a x c"
    codes = Pipeline("word", 0, **fields)._codes(dictionary, Texts([text]), 3)
    assert {dictionary.atoms[rank] for rank in codes.columns} == expected


def test_no_atom_spans_two_documents_where_the_reading_says_so():
    split = Setup(as_corpus(["ab", "cd"] * 10, ["x", "y"] * 10), 0).split(0.2)
    assert set(Pipeline("char", 0, across=False).dictionary(split).atoms) == {*"abcd", "ab", "cd"}
    assert "bc" in Pipeline("char", 0).dictionary(split).atoms


def test_raw_counts_are_eq_5_as_printed(demo):
    uneven = replace(
        demo, labels=[label if row % 2 else demo.labels[0] for row, label in enumerate(demo.labels)]
    )
    split, setting = Setup(uneven, 0).split(0.2), Setting(23, "svm")
    model = DictionaryClassifier.paper(23, class_weight=None, decoder="svm", keep_unique=True)
    assert Pipeline("char", 0, balanced=False).tested(split, [setting])[setting].score == split.score(model)
    assert Pipeline("char", 0, balanced=False).dictionary(split).atoms[:23] == model.vectorizer_.atoms_
    assert Pipeline("char", 0).dictionary(split).atoms[:23] != model.vectorizer_.atoms_


def test_a_reading_that_changes_nothing_is_retuned_to_the_default(measured, demo, monkeypatch):
    setup = Setup(demo, 0, done={"accuracy": measured.accuracy})
    same = Reading("none", "the same"), Pipeline("word", 0), setup.split(0.2)
    monkeypatch.setattr(readings, "_refitted", lambda *_: [same])
    trial, *free = readings._trials(setup, "word")
    model, by_name = measured.accuracy.models["word"], {one.reading.name: one for one in free}
    assert (trial.atoms, trial.decoder, trial.score) == (model.atoms, model.decoder, model.score)
    assert trial.few == by_name["23 atoms"].score
    assert by_name["the whole dictionary"].atoms == trial.scanned
    assert by_name["the best on the test rows"].score.correct == max(
        one.score.correct for one in [trial, *free]
    )


def test_a_wider_kernel_lowers_ipar_and_sizes_past_unique_codes_change_nothing(measured):
    ipars = {trial.reading.name: trial.ipar for trial in measured.ipar_readings.trials}
    path = measured.planes.planes["paper"].schemes["lzw-dpm"]
    assert ipars["up to 1,024 atoms"] == pytest.approx(path.ipar_exact, rel=0.05)
    assert ipars["bandwidth × 4"] < ipars["bandwidth × 2"] <= path.ipar_exact


def test_gencos_preprocessing_comes_apart_into_its_two_steps():
    corpus = as_corpus(["The flights were DELAYED, again!", "Waiting for my bags"] * 10, ["x", "y"] * 10)
    split = Setup(corpus, 0).split(0.3)

    def words(split, **settings):
        return GenCoClassifier(**settings, keep_unique=True).fit(split.train, split.train_labels).vocabulary_

    assert words(preprocessed(split), english=False) == words(split) == ["bag", "delay", "flight", "wait"]
    assert words(preprocessed(split, stem=False), english=False) == ["bags", "delayed", "flights", "waiting"]
    assert {"the", "delay"} < set(words(preprocessed(split, stop=False), english=False))
