"""Each take-away runs as it is printed, and gives the code that was recommended."""

import csv
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ibplane
from ibplane.datasets import load_corpus, make_demo
from ibplane.reporting import summary
from ibplane.schemes import Predictor
from tests.reporting.results import decided_result, with_path

QUICK = ("--details", "--sizes", "2,8", "--folds", "2", "--jobs", "1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, no_pictures):
    monkeypatch.chdir(tmp_path)


def take_aways(text):
    """As a shell or Python joins their lines."""
    joined = re.sub(r"( \\)?\n    +", " ", text)
    return re.findall(r"^  (ibplane(?: fit|\.schemes).*)", joined, re.MULTILINE)


def fitted(cli, text):
    """Runs each command, and returns what it saved, by scheme and size."""
    commands = [shlex.split(line)[1:] for line in take_aways(text)]
    assert [cli(*words).status for words in commands] == [0] * len(commands)
    models = {(one.scheme, one.size): one for one in (Predictor.load(words[-1]) for words in commands)}
    chosen = ibplane.load_result("results/result.json").planes["held-out"].recommendations.values()
    assert chosen
    assert models.keys() >= {(one.scheme, one.size) for one in chosen}
    return models


def assert_same(model, samples, labels, seed):
    again = Predictor(model.scheme, size=model.size, random_state=seed).fit(samples, labels)
    assert model.predict_proba(samples) == pytest.approx(again.predict_proba(samples))


def test_the_demos_take_away_fits_on_the_demo_of_its_seed(cli):
    run = cli("analyze", "--protocol", "held-out", "--scheme", "words-chi2", "--seed", 3, *QUICK)
    (model,), demo = fitted(cli, run.out).values(), make_demo(rng=3)
    assert_same(model, demo.texts, demo.labels, 3)


def test_each_take_away_reads_the_rows_that_were_analysed(cli):
    demo = make_demo(600)
    with Path("my data.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows(zip(demo.texts, demo.labels, strict=True))
    reading = ["my data.csv", "--no-header", "--separator", ";", "--sample", 400, "--seed", 5]
    schemes = [
        "--scheme",
        "words-chi2",
        "--scheme",
        "words-frequent",
        "--sizes",
        "8,64",
        "--folds",
        2,
        "--details",
    ]
    models = fitted(cli, cli("compare", *reading, *schemes).out)
    drawn = load_corpus("my data.csv", header=False, separator=";", sample=400, rng=5)
    assert len(models) > 1
    for model in models.values():
        assert_same(model, drawn.texts, drawn.labels, 5)


@pytest.fixture
def vectors():
    X = np.random.default_rng(0).normal(size=(300, 4)) * [4, 1, 1, 1]
    np.savez("data.npz", X=X, y=X[:, 0] > 0)
    return X, X[:, 0] > 0


def test_the_headline_for_vectors_packs_into_the_bytes_that_it_promises(cli, vectors):
    run = cli("compare", "data.npz", "--scheme", "pca", "--keep", 0.5, "--max-bytes", 1, *QUICK)
    assert "takes 1 byte. It keeps" in " ".join(run.out.split())
    assert "fewest-bytes" in ibplane.load_result("results/result.json").planes["held-out"].recommendations
    assert {one.encoder_.pack(vectors[0]).shape for one in fitted(cli, run.out).values()} == {(300, 1)}


def test_codes_named_as_a_built_in_scheme_get_no_command_for_it(cli, vectors):
    np.save("bpe.npy", vectors[1].astype(int))
    run = cli("analyze", "data.npz", "--protocol", "held-out", "--codes", "bpe.npy", *QUICK)
    assert take_aways(run.out) == []
    assert "bpe at size 1 is your own code" in run.out


def test_the_take_away_from_python_runs_with_the_callers_variables(vectors):
    (X, labels), groups = vectors, np.arange(300) // 3
    result = ibplane.analyze(
        X, labels, "pca", "held-out", 4, groups=groups, sizes=[8], folds=2, repeats="draws"
    )
    (line,) = take_aways(summary(result))
    model = eval(line, {"ibplane": ibplane, "X": X, "labels": labels, "groups": groups})
    assert (model.random_state, model.repeats, "groups=groups" in line) == (4, "draws", True)
    assert model.score(X, labels) == pytest.approx(result.recommend()["smallest"].accuracy, abs=0.05)


@pytest.mark.parametrize(
    ("scheme", "takes", "embedding"),
    [("bpe", "texts", ""), ("pq", "vectors", "--embed m --embed-prefix 'query: ' ")],
)
def test_only_a_scheme_of_vectors_needs_the_model_that_embeds(scheme, takes, embedding):
    result = with_path(decided_result([scheme], data_arguments=["sst2"]), scheme, takes=takes)
    result = replace(result, settings={"embed": "m", "embed_prefix": "query: "})
    expected = f"ibplane fit sst2 --scheme {scheme} --size 4 {embedding}--out model.ibp"
    assert take_aways(summary(result))[0] == expected
