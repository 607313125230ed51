"""What `fit` chooses and promises, and the files that it and `train` leave."""

import os
import re
import signal
import subprocess
import sys
import time
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ibplane
from ibplane._files import Archive, _archive, archive_bytes, read_archive
from ibplane.analysis import headline
from ibplane.classifiers import DictionaryClassifier, save_model
from ibplane.datasets import load_corpus, make_demo
from ibplane.schemes import Encoder, Predictor

DEMO = make_demo(150)
SMALL = "--scheme", "words-chi2", "--size", 8, "--jobs", 1


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": DEMO.texts, "label": DEMO.labels}).to_csv("texts.csv", index=False)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (["--scheme", "words-chi2"], {"schemes": ["words-chi2"]}),
        pytest.param(["--size", 4], {"sizes": [4]}, marks=pytest.mark.slow),
        pytest.param([], {}, marks=pytest.mark.slow),
    ],
)
def test_it_fits_the_code_that_compare_recommends_and_prints_the_same_accuracy(cli, options, settings):
    run = cli("fit", "texts.csv", *options, "--seed", 2, "--jobs", 1)
    plane = ibplane.compare(load_corpus("texts.csv"), rng=2, n_jobs=1, **settings).planes["held-out"]
    advice, model = plane.recommendations[headline(plane)], Predictor.load("model.ibp")
    assert (model.scheme, model.size) == (advice.scheme, advice.size)
    assert f"Accuracy {advice.accuracy:.1%} on 150 held-out rows" in run.out


def test_labels_that_the_texts_do_not_tell_get_a_model_and_no_promise(cli):
    labels = np.random.default_rng(0).permutation(["fraud"] * 15 + ["honest"] * 135)
    pd.DataFrame({"text": DEMO.texts, "label": labels}).to_csv("noise.csv", index=False)
    run = cli("fit", "noise.csv", "--scheme", "hashing", "--jobs", 1)
    assert "no better than 90.0%" in run.out
    assert re.search(r"Recall: fraud \d\.\d%", run.out)


def test_the_printed_probabilities_are_those_that_the_model_gives(cli):
    run = cli("fit", "texts.csv", "--scheme", "lzw-posterior", "--size", 3)
    chances = Predictor.load("model.ibp").predict_proba(DEMO.texts).max(axis=1)
    printed = sorted(float(share) for share in re.findall(r"([\d.]+)% in \d+ rows", run.out))
    assert printed == pytest.approx(100 * np.unique(chances.round(6)), abs=0.5)


def test_train_scores_people_with_coin_flip_labels_at_chance_and_is_not_sure_of_new_ones(cli):
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(80), 6)
    habits = ["".join(rng.choice(list("abcdefghijklmnop"), 7)) for _ in range(80)]
    texts = [f"{habits[person]} {text}" for person, text in zip(people, make_demo(480).texts, strict=True)]
    labels = rng.choice(["heads", "tails"], 80)[people]
    pd.DataFrame({"text": texts, "label": labels, "who": people}).to_csv("people.csv", index=False)
    run = cli("train", "people.csv", "--group-column", "who", "--jobs", 1)
    assert "no better than" in run.err
    assert ibplane.classifiers.load_model("model.ibp").predict_proba(DEMO.texts).max(axis=1).mean() < 0.65


@pytest.mark.parametrize("origin", ["fit", "python", "notes"])
def test_train_replaces_no_model_but_its_own_unless_it_is_named(cli, origin):
    path, train = Path("model.ibp"), ["train", "texts.csv", "--atoms", 20, "--jobs", 1]
    if origin == "fit":
        assert [cli("fit", "texts.csv", *SMALL).status for _ in range(2)] == [0, 0]
    elif origin == "python":
        save_model(DictionaryClassifier(20).fit(DEMO.texts, DEMO.labels), path)
    else:
        path.write_text("notes")
    before, run = path.read_bytes(), cli(*train)
    assert (run.status, path.read_bytes()) == (2, before)
    assert "rows" not in run.err  # the data were not even read
    assert [cli(*train, "--out", path).status, cli(*train).status] == [0, 0]
    assert cli("fit", "texts.csv", *SMALL).status == 2


@pytest.mark.parametrize("suffix", ["npy", "csv", "bin"])
def test_packed_codes_serve_only_the_model_that_packed_them(cli, suffix):
    for scheme in "words-chi2", "hashing":
        Predictor(scheme, 16).fit(DEMO.texts, DEMO.labels).save(scheme)
    Predictor.load("hashing").save("copy")
    codes = f"codes.{suffix}"
    cli("encode", "hashing", "texts.csv", "--packed", "--out", codes)
    read = {"npy": np.load, "csv": pd.read_csv, "bin": lambda path: np.fromfile(path, np.uint8)}[suffix]
    assert np.array_equal(np.reshape(read(codes), (-1, 2)), Encoder.load("hashing").pack(DEMO.texts))
    assert cli("predict", "copy", codes).status == 0
    run = cli("predict", "words-chi2", codes)
    assert (run.status, run.out) == (2, "")
    assert "another encoder" in run.err


def test_the_mark_of_a_bin_file_does_not_outlive_its_codes(cli):
    models = [Predictor(scheme, 16).fit(DEMO.texts, DEMO.labels) for scheme in ("words-chi2", "hashing")]
    models[0].save("first")
    models[1].save("second")
    cli("encode", "first", "texts.csv", "--packed", "--out", "codes.bin")
    models[1].encoder_.pack(DEMO.texts).tofile("codes.bin")
    assert cli("predict", "second", "codes.bin").status == 0


@pytest.mark.parametrize("lies", [False, True])
def test_a_file_that_expands_past_its_limit_is_refused_unread(monkeypatch, lies):
    monkeypatch.setattr(_archive, "_HARMLESS_BYTES", 1 << 20)
    with zipfile.ZipFile("large.ibp", "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("model.json", b" " * (16 << 20))
        if lies:
            members.getinfo("model.json").file_size = 100
    tracemalloc.start()
    with pytest.raises(ValueError, match="damaged" if lies else "unpacks to 16 MiB"):
        ibplane.classifiers.load_model("large.ibp")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 << 20


def test_a_file_of_our_own_is_never_past_that_limit(monkeypatch):
    monkeypatch.setattr(_archive, "_HARMLESS_BYTES", 1000)
    Path("zeros").write_bytes(archive_bytes("model", 1, Archive({}, {"zeros": np.zeros(100_000)})))
    assert read_archive("zeros", "model", 1).arrays["zeros"].shape == (100_000,)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot catch a request to end")
def test_a_run_that_is_told_to_end_leaves_no_unfinished_file(tmp_path):
    Encoder("hashing", 8).fit(DEMO.texts).save("encoder")
    os.mkfifo("pipe.txt")  # nothing is ever written to it, so the run waits with its output open
    command = [sys.executable, "-m", "ibplane", "encode", "encoder", "pipe.txt", "--out", "codes.npy"]
    with subprocess.Popen(command) as run:
        while not list(tmp_path.glob(".*.part")) and run.poll() is None:
            time.sleep(0.05)
        run.terminate()
    assert run.returncode == 128 + signal.SIGTERM
    assert sorted(path.name for path in tmp_path.iterdir()) == ["encoder", "pipe.txt", "texts.csv"]
