"""A number as the label, from the analysis to a shipped predictor."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.metrics import r2_score

from benchmarks.information_sources import SOURCES
from ibplane import analyze, analyze_layers, load_result
from ibplane.reporting import summary
from ibplane.schemes import Encoder, Predictor


def gaussian(bits, rows=4000, seed=0):
    """Ten columns, and a label that has so many bits in common with them."""
    rng, explained = np.random.default_rng(seed), 1 - 4.0**-bits
    X = rng.normal(size=(rows, 10))
    return X, np.sqrt(explained / 10) * X.sum(axis=1) + np.sqrt(1 - explained) * rng.normal(size=rows)


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "tolerance"), [(0, 0.02), (0.1, 0.02), (1, 0.06), (2, 0.12)])
def test_the_boundary_is_the_gaussian_one(bits, tolerance):
    plane = analyze(*gaussian(bits), "sign", "held-out", sizes=[2]).planes["held-out"]
    x = np.linspace(0, 10, 101)
    expected = -np.log2(1 - (1 - 4.0**-bits) * (1 - 4.0**-x)) / 2
    assert np.interp(x, plane.boundary.complexity, plane.boundary.relevance) == pytest.approx(
        expected, abs=tolerance
    )
    assert plane.reference.r2 == pytest.approx(1 - 4.0**-bits, abs=0.03)


def test_a_rising_function_of_the_label_changes_only_r2():
    X, y = gaussian(1, 600)
    plain, raised = (
        analyze(X, one, "pca", "held-out", sizes=[4, 16], folds=2).planes["held-out"]
        for one in (y, np.exp(y))
    )
    assert raised.reference.relevance == plain.reference.relevance > 0.7
    assert np.array_equal(raised.schemes["pca"].relevance, plain.schemes["pca"].relevance)
    assert raised.reference.r2 != plain.reference.r2


def test_the_promised_r2_is_shipped_by_the_commands(cli, tmp_path):
    X, y = gaussian(1, 900)
    frame = pd.DataFrame(X, columns=[f"e{at}" for at in range(10)]).assign(label=100 + 10 * y)
    frame.assign(split=["train"] * 600 + ["test"] * 300).to_csv(data := tmp_path / "all.csv", index=False)
    frame[600:].drop(columns="label").to_csv(tmp_path / "new.csv", index=False)
    run = cli("analyze", data, "--scheme", "scalar", "--sizes", "3", "--out", tmp_path / "out")
    assert "numeric label cut into 32 bins" in run.out
    assert "R²" in run.out
    assert "accuracy" not in run.out.lower() + (tmp_path / "out" / "ranking.csv").read_text("utf-8")
    plane = json.loads((tmp_path / "out" / "result.json").read_bytes())["planes"]["held-out"]
    assert plane["reference"]["accuracy"] is plane["schemes"]["scalar"]["accuracy"] is None
    assert "R²" in summary(load_result(tmp_path / "out" / "result.json"))

    assert cli("fit", data, "--scheme", "scalar", "--size", "3", "--out", tmp_path / "model").status == 0
    assert cli("predict", tmp_path / "model", tmp_path / "new.csv", "--out", tmp_path / "y.csv").status == 0
    shipped = r2_score(frame.label[600:], pd.read_csv(tmp_path / "y.csv").prediction)
    assert shipped == pytest.approx(plane["schemes"]["scalar"]["r2"][0], abs=1e-4)
    assert shipped == pytest.approx(0.75, abs=0.08)


def test_texts_tell_a_number_and_ratings_are_numbers_on_request():
    rng, words = np.random.default_rng(0), np.array(["awful", "poor", "fair", "good", "superb"])
    stars = rng.integers(5, size=(500, 2))
    texts = [
        f"{a} food, {b} service, table {rng.integers(10**6)} {rng.integers(10**6)}" for a, b in words[stars]
    ]
    ratings = stars.sum(axis=1)
    assert Predictor("words-chi2", 5).fit(texts, ratings).classes_.tolist() == [*range(9)]
    result = analyze(
        texts, ratings, "words-frequent", "held-out", target="number", sizes=[8], folds=2, repeats="draws"
    )
    assert result.planes["held-out"].reference.r2 > 0.95
    model = Predictor("words-frequent", 9, target="number", repeats="draws").fit(texts[:400], ratings[:400])
    assert is_regressor(model)
    assert model.score(texts[400:], ratings[400:]) == pytest.approx(
        r2_score(ratings[400:], model.predict(texts[400:]))
    )
    assert model.score(texts[400:], ratings[400:]) > 0.9


def test_an_encoder_that_reads_labels_takes_a_number():
    X, y = gaussian(2, 400)
    cells = Encoder("posterior", 4).fit_transform(X, y).argmax(axis=1)
    assert r2_score(y, pd.Series(y).groupby(cells).transform("mean")) > 0.7


def test_your_own_predictions_give_the_boundary():
    X, y = gaussian(1, 1000)
    result = analyze(X[:, :2], y, "pca", "held-out", sizes=[2], folds=2, reference=np.exp(X.sum(axis=1)))
    assert result.planes["held-out"].reference.relevance == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", ["random sign", "spread alone", "zero in a fifth"])
def test_a_label_of_any_shape_is_found_by_the_reference_and_in_a_code(name):
    x, y, truth = SOURCES[name](np.random.default_rng(0), 3000)
    X = np.column_stack([np.random.default_rng(1).normal(size=(3000, 2)), x])
    split = ["train"] * 1500 + ["test"] * 1500
    plane = analyze(X, y, "scalar", "held-out", sizes=[5], split=split).planes["held-out"]
    for relevance in (plane.reference.relevance, plane.schemes["scalar"].relevance[0]):
        assert 0.75 * truth < relevance < truth + 0.06


def test_a_layer_tells_a_label_that_has_two_branches():
    x, y, truth = SOURCES["random sign"](np.random.default_rng(0), 1000)
    result = analyze_layers([(0, {"layer": np.tanh(x / 2)[:, None]})], y, "held-out", n_jobs=1)
    assert result.relevance.item() == pytest.approx(truth, rel=0.25)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["number", "classes"])
def test_the_reference_of_wide_vectors_is_not_below_one_column(kind):
    rng = np.random.default_rng(0)
    X, split = rng.normal(size=(1500, 200)), ["train"] * 500 + ["test"] * 1000
    y = np.sin(5 * X[:, 7]) + 0.3 * rng.normal(size=1500)
    wide, alone = (
        analyze(columns, y if kind == "number" else y > 0, "sign", "held-out", sizes=[1], split=split)
        .planes["held-out"]
        .reference.relevance
        for columns in (X, X[:, [7]])
    )
    assert wide > 0.88 * alone > 0.4


def test_a_word_that_only_splits_the_label_into_branches_is_found(tmp_path):
    rng = np.random.default_rng(0)
    split, words = rng.random(1200) < 0.5, [f"w{number}" for number in range(200)]
    texts = [" ".join([*rng.choice(words, 8), "wild" if one else "calm"]) for one in split]
    y = 3 * split * rng.choice([-1, 1], 1200) + rng.normal(0, 0.3, 1200)  # It tells the word, so 1 bit.
    plane = analyze(texts, y, "words-chi2", "held-out", sizes=[64], folds=2).planes["held-out"]
    assert 0.8 < plane.reference.relevance < 1.02
    assert 0.8 < plane.schemes["words-chi2"].relevance[0] < 1.02
    model = Predictor("words-chi2", 64).fit(texts, y)
    model.save(tmp_path / "model.ibp")
    assert (Predictor.load(tmp_path / "model.ibp").predict_proba(texts) == model.predict_proba(texts)).all()
