import pytest
from sklearn.metrics import mutual_info_score

from ibplane.datasets import _generated, make_demo


def test_the_stated_information_is_that_of_a_large_sample():
    corpus = make_demo(60_000)
    cues = [phrase for table, _ in _generated._CUES for phrases in table for phrase in phrases]
    found = [" ".join(cue for cue in cues if cue in text) for text in corpus.texts]
    assert mutual_info_score(found, corpus.labels) * 1.442695 == pytest.approx(
        corpus.true_information, abs=0.015
    )


def test_the_seed_decides():
    assert make_demo(20).texts == make_demo(20).texts != make_demo(20, rng=1).texts
