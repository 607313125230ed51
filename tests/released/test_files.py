"""Files that a release wrote open whole, and give what they gave then."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ibplane import load_result
from ibplane.schemes import Encoder, Predictor
from tests.released.stored import within

HERE = Path(__file__).parent
EARLIER, LATER = HERE / "ac55056", HERE / "a6b8362"
CODES = json.loads((EARLIER / "codes.json").read_text("utf-8"))
EXPECTED = {
    f"{path.parent.name}/{name}": then
    for path in sorted(HERE.glob("*/expected.json"))
    for name, then in json.loads(path.read_bytes()).items()
}


def assert_predicts(run, then):
    assert run.status == 0, run.err
    now = pd.read_csv(io.StringIO(run.out))
    if "probability" in then:
        assert now["prediction"].tolist() == then["prediction"]
        assert now["probability"].tolist() == pytest.approx(then["probability"], abs=2e-4)
    else:
        assert now["prediction"].tolist() == pytest.approx(then["prediction"], rel=1e-5)


@pytest.mark.parametrize("scheme", CODES["encoders"])
def test_an_encoder_gives_the_codes_that_it_gave(scheme):
    then = CODES["encoders"][scheme]
    encoder = Encoder.load(EARLIER / f"{scheme}.encoder")
    assert encoder.transform(CODES["inputs"][then["takes"]]).tolist() == then["codes"]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_commands_give_the_codes_and_predictions_that_they_gave(cli, tmp_path, name):
    then = EXPECTED[name]
    model = HERE / f"{name}.ibp"
    data = model.parent / then["data"]
    if "prediction" in then:
        assert_predicts(cli("predict", model, data), then)
    if "packed" in then:
        assert cli("encode", model, data, "--packed", "--out", tmp_path / "codes.npy").status == 0
        assert [code.tobytes().hex() for code in np.load(tmp_path / "codes.npy")] == then["packed"]


@pytest.mark.parametrize(
    "codes", sorted(HERE.glob("*/packed.*")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_packed_codes_give_the_predictions_that_they_gave(cli, codes):
    name = "a6b8362/vectors-scalar" if codes.parent == LATER else "format-3/texts-greedy"
    assert_predicts(cli("predict", HERE / f"{name}.ibp", codes), EXPECTED[name])


def test_a_model_of_a_frame_with_dates_gives_the_same_probabilities_and_can_be_saved_again(tmp_path):
    frame = pd.read_csv(LATER / "table.csv", parse_dates=["joined"])
    then = json.loads((LATER / "frame-columns.json").read_bytes())
    Predictor.load(LATER / "frame-columns.ibp").save(tmp_path / "again.ibp")
    for path in LATER / "frame-columns.ibp", tmp_path / "again.ibp":
        np.testing.assert_allclose(Predictor.load(path).predict_proba(frame), then, atol=1e-5)


@pytest.mark.parametrize(
    "stored", sorted(HERE.glob("*/result-of-*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_result_opens_whole(tmp_path, stored):
    load_result(stored).save(tmp_path / "result.json")
    assert within(json.loads(stored.read_bytes()), json.loads((tmp_path / "result.json").read_bytes()))
