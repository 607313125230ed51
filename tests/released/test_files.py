"""Files that a release wrote open whole, and give what they gave then."""

import json
from pathlib import Path

import pytest

from ibplane import load_result
from ibplane.schemes import Encoder
from tests.released.stored import within

KEPT = Path(__file__).with_name("ac55056")
CODES = json.loads((KEPT / "codes.json").read_text("utf-8"))


@pytest.mark.parametrize("scheme", CODES["encoders"])
def test_an_encoder_gives_the_codes_that_it_gave(scheme):
    then = CODES["encoders"][scheme]
    encoder = Encoder.load(KEPT / f"{scheme}.encoder")
    assert encoder.transform(CODES["inputs"][then["takes"]]).tolist() == then["codes"]


def test_a_result_of_vectors_opens_whole(tmp_path):
    stored = KEPT / "result-of-vectors.json"
    load_result(stored).save(tmp_path / "result.json")
    assert within(json.loads(stored.read_bytes()), json.loads((tmp_path / "result.json").read_bytes()))
