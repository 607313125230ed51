"""`ibplane train` and `ibplane predict`."""

import csv
import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from ibplane.classifiers import DictionaryClassifier, load_model, save_model
from ibplane.cli._reader import Reader
from tests.classifiers.samples import corpus

TEXTS, LABELS = corpus(100, noise=0.2)


def write(path, **columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def rows_of(out):
    return list(csv.DictReader(io.StringIO(out)))


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "data.csv", text=TEXTS, label=LABELS)


@pytest.fixture
def saved(tmp_path):
    save_model(DictionaryClassifier().fit(TEXTS, LABELS), tmp_path / "saved.ibp")
    return tmp_path / "saved.ibp"


@pytest.mark.parametrize("model", ["dictionary", "lzw-dpm", "genco"])
def test_printed_scores_are_the_saved_models_on_the_test_rows(cli, tmp_path, model):
    data = write(tmp_path / "data.csv", text=TEXTS, label=LABELS, split=["train"] * 70 + ["test"] * 30)
    run = cli("train", data, "--model", model, "--atoms", 30, "--out", tmp_path / "new" / "model")
    predicted = [row["prediction"] for row in rows_of(cli("predict", tmp_path / "new" / "model", data).out)]
    matrix = confusion_matrix(LABELS[70:], predicted[70:])
    lines = [line.split() for line in run.out.splitlines()]
    assert f"Accuracy    {matrix.trace() / 30:.2%}" in run.out
    *rates, rows = precision_recall_fscore_support(LABELS[70:], predicted[70:], average=None, zero_division=0)
    assert ["food", *(f"{rate[0]:.2%}" for rate in rates), str(rows[0])] in lines
    assert ["sport", *map(str, matrix[1])] in lines


def test_copies_of_a_text_do_not_lift_the_score(cli, tmp_path):
    texts, labels = corpus(300, n_classes=2, noise=1.0)
    run = cli("train", write(tmp_path / "d.csv", text=texts * 3, label=labels * 3), "--out", tmp_path / "m")
    assert float(re.search(r"Accuracy +([\d.]+)%", run.out)[1]) < 68


def test_a_given_split_that_only_repeats_its_test_rows_is_refused(cli, tmp_path):
    data = write(tmp_path / "d.csv", text=TEXTS * 2, label=LABELS * 2, split=["train"] * 100 + ["test"] * 100)
    assert "every training row is a copy" in cli("train", data, "--out", tmp_path / "m").err


def test_refit_saves_the_model_of_all_rows(cli, data, saved, tmp_path):
    assert cli("train", data, "--refit", "--out", tmp_path / "m").status == 0
    assert (load_model(tmp_path / "m").predict_proba(TEXTS) == load_model(saved).predict_proba(TEXTS)).all()


def test_many_classes_list_their_errors(cli, tmp_path):
    labels = [f"c{row % 25}" for row in range(250)]
    data = write(tmp_path / "d.csv", text=corpus(250)[0], label=labels)
    assert re.search(r"\n  c\d+ -> c\d+ +\d", cli("train", data, "--out", tmp_path / "m").out)


def test_one_prediction_for_each_row(cli, saved, tmp_path):
    texts = ["soup", "", "a\nb", "a\u2028b", 'say "goal", then', "\x1b[2J"]
    data = write(tmp_path / "new.csv", id=range(6), text=texts)
    out = cli("predict", saved, data, "--explain").out
    assert len(out.splitlines()) == 7
    assert "\x1b" not in out
    assert [row["row"] for row in rows_of(out)] == list("123456")
    assert [row["prediction"] for row in rows_of(out)] == load_model(saved).predict(texts).tolist()
    first = json.loads(rows_of(out)[0]["explanation"])[0]
    assert (first["atom"], first["spans"]) == ("soup", [[0, 4]])
    assert cli("predict", saved, data, "--explain", "--out", tmp_path / "out.csv").out == ""
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == out


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_can_run_as_a_formula(cli, tmp_path, separator):
    texts = ["=1+1", " +A1", "-A1", "@A1", "\t=A1", "a;=A1", 'a;"=A1', "a\t=A1", "a\r=A1"]
    save_model(DictionaryClassifier(keep_unique=True).fit(texts, ["=B1", "-1", "@B1"] * 3), tmp_path / "m")
    data = write(tmp_path / "new.csv", id=range(9), text=texts)
    out = cli("predict", tmp_path / "m", data, "--explain", "--separator", ",").out
    cells = [cell for row in csv.reader(out.splitlines(), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@")) and cell != "-1"] == []
    assert {row["prediction"] for row in rows_of(out)} == {"'=B1", "-1", "'@B1"}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"text": TEXTS, "label": ["a"] * 100}, [], "class"),
        ({"text": ["hot soup", "own goal"], "label": ["a", "b"]}, [], "too few"),
        ({"text": TEXTS, "label": LABELS}, ["--segments", 3], "GenCo alone"),
        ({"text": TEXTS, "label": LABELS}, ["--model", "genco", "--level", "word"], "do not apply"),
        ({"text": TEXTS, "label": LABELS}, ["--jobs", 0], "jobs"),
    ],
)
def test_bad_training_input_leaves_the_old_model(cli, saved, tmp_path, columns, options, message):
    before = saved.read_bytes()
    run = cli("train", write(tmp_path / "d.csv", **columns), "--out", saved, *options)
    assert run.status == 2
    assert message in run.err.splitlines()[-1]
    assert saved.read_bytes() == before


def test_inputs_are_not_overwritten_or_mistaken(cli, data, saved):
    for arguments, message in [
        (["train", data, "--out", data], "is an input"),
        (["train", data, "--out", data.parent], "is a folder"),
        (["train", data, "--out", data / "model"], "not a folder"),
        (["predict", saved, data, "--out", saved], "is an input"),
        (["predict", data, saved], "not an ibplane model"),
        (["predict", data.parent / "absent", data], "absent"),
    ]:
        run = cli(*arguments)
        assert (run.status, message in run.err) == (2, True)


def test_floods_of_one_text_weigh_in_the_score_as_in_the_traffic(cli, tmp_path):
    texts, labels = corpus(600, n_classes=2)
    texts = [f"{text} {row}" for row, text in enumerate(texts)] + [""] * 400 + ["ok"] * 300
    run = cli(
        "train", write(tmp_path / "d.csv", text=texts, label=labels + ["food"] * 700), "--out", tmp_path / "m"
    )
    assert "Held out    260 of 1,300 rows" in run.out
    assert "700 rows repeat" in run.err


@pytest.mark.parametrize(("model", "warnings"), [("dictionary", 1), ("genco", 2)])
def test_rare_classes_are_kept_with_one_warning_and_a_poor_model_says_why(cli, tmp_path, model, warnings):
    texts, labels = corpus(400)
    labels[:50] = [f"rare {label}" for label in range(20) for _ in range(1 + label % 4)]
    run = cli(
        "train",
        write(tmp_path / "d.csv", text=texts, label=labels),
        "--model",
        model,
        "--out",
        tmp_path / "m",
    )
    assert (run.status, run.err.count("warning:"), run.err.count("20 rare class")) == (0, warnings, 1)
    assert ("largest class: GenCo divides" in run.err) == (model == "genco")
    assert len(load_model(tmp_path / "m").classes_) == 23


def test_a_class_that_only_the_test_rows_have_is_scored_and_named(cli, tmp_path):
    columns = {"label": LABELS[:80] + ["new"] * 20, "split": ["train"] * 70 + ["test"] * 30}
    run = cli("train", write(tmp_path / "d.csv", text=TEXTS, **columns), "--out", tmp_path / "m")
    assert "'new' (0)" in run.err


def test_groups_stay_on_one_side_and_a_split_that_shares_them_is_refused(cli, tmp_path):
    rng, authors = np.random.default_rng(0), np.repeat(np.arange(200), 4)
    signatures = ["".join(rng.choice(list("abcdefghij"), 8)) for _ in range(200)]
    texts = [f"{signatures[author]} {row % 4}" for row, author in enumerate(authors)]
    columns = {"text": texts, "label": rng.choice(["a", "b"], 200)[authors], "author": authors}
    options = "--group-column", "author", "--out", tmp_path / "m"
    run = cli("train", write(tmp_path / "d.csv", **columns), *options)
    assert "800 of 800 rows (a fifth at a time" in run.out
    assert float(re.search(r"Accuracy +([\d.]+)%", run.out)[1]) < 62
    split = write(tmp_path / "s.csv", **columns, split=["train", "test"] * 400)
    assert "cuts through the groups" in cli("train", split, *options).err


def test_vectors_are_refused_with_the_remedy(cli, saved, tmp_path):
    np.savez(data := tmp_path / "d.npz", X=np.eye(20), y=np.arange(20) % 2)
    for run in cli("train", data, "--out", tmp_path / "m"), cli("predict", saved, data):
        assert (run.status, run.out, "holds vectors" in run.err) == (2, "", True)


def test_predictions_are_written_batch_by_batch_and_a_late_error_keeps_the_old_file(
    cli, saved, data, tmp_path, monkeypatch
):
    whole, batches = cli("predict", saved, data).out, Reader.batches

    def twice(*arguments, **options):
        yield from batches(*arguments, **options)
        yield from batches(*arguments, **options)
        raise ValueError("row 201 is cut short")

    monkeypatch.setattr(Reader, "batches", twice)
    run = cli("predict", saved, data)
    assert (run.status, run.out.startswith(whole)) == (2, True)
    assert [row["row"] for row in rows_of(run.out)] == [*map(str, range(1, 201))]
    (out := tmp_path / "out.csv").write_text("old")
    assert (cli("predict", saved, data, "--out", out).status, out.read_text()) == (2, "old")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of a file as POSIX does")
def test_an_unbuffered_stdout_that_fills_up_is_an_error(saved, tmp_path):
    data = write(tmp_path / "new.csv", text=TEXTS * 200)
    limited = ["sh", "-c", 'ulimit -f 800; exec "$@"', "sh", sys.executable, "-u", "-m", "ibplane"]
    with (tmp_path / "out.csv").open("wb") as out:
        run = subprocess.run(
            [*limited, "predict", saved, data], stdout=out, stderr=subprocess.PIPE, check=False
        )
    assert (run.returncode != 0, b"cut short" in run.stderr) == (True, True)
