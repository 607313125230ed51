import re
from dataclasses import replace

import pytest

from ibplane.reporting import summary
from ibplane.reporting._summary import overview
from ibplane.reporting._wording import ratio_with_error
from tests.reporting.results import make_result, path, undefined_result


def squeezed(text):
    return re.sub(r"\s+", " ", text)


def test_one_scheme_gets_each_protocols_numbers_and_advice():
    text = summary(make_result(dataset={"true_information": 0.9}, warnings=["Beware."]))
    for expected in [
        "toy: 1,024 rows, 2 classes, H(Y) = 1.000 bits",
        "IPAR 0.334 ± 0.002 by Monte Carlo, 0.333 exactly; 75.0% of the area attained",
        "Shuffled labels IPAR 3.200 ± 0.020",
        "IPAR 0.521 (95% interval 0.421 to 0.621); 65.7% of the area attained",
        "95% of the best 0.600 bits with 8 atoms, at a complexity of 16.0 bits, accuracy 85.0%",
        "Reference model 0.800 bits (95% interval 0.770 to 0.830), accuracy 95.0%",
        "True I(X;Y) 0.900 bits",
        "Decide by this one.",
    ]:
        assert expected in squeezed(text)
    assert "Beware" not in text
    assert max(map(len, text.splitlines())) <= 100


def test_several_schemes_are_ranked_with_their_ties():
    text = summary(make_result(["c", "b", "a"], ["held-out"], failures={"mine": "it broke"}))
    rows = [squeezed(line).strip() for line in text.splitlines() if re.match(r" +\d  ", line)]
    assert rows[0] == "1 a 0.521 0.421 to 0.621 65.7% 0.300 0.500 0.600 85.0% tied"
    assert [row.split()[1] + " " + row.split()[-1] for row in rows[1:]] == ["b ahead", "c 85.0%"]
    assert "Failed, and left out: mine" in text


def test_undefined_scores_are_called_so():
    text = squeezed(summary(undefined_result()))
    assert text.count("IPAR undefined") == 3  # both protocols, and the twin
    assert not re.search("None|nan|attained", text)


def test_the_paper_protocol_alone_points_to_the_other():
    assert "run the held-out protocol" in squeezed(summary(make_result(protocols=["paper"])))


def test_many_classes_are_cut_short_and_controls_are_escaped():
    text = squeezed(summary(make_result(labels=["\x1b[2J", *map(str, range(99))])))
    assert r"\x1b[2J (10)" in text
    assert "and 94 more" in text


def test_an_unbounded_interval_and_a_tiny_error_are_not_rounded_away():
    assert ratio_with_error(path([1], [1], 250.0, ipar_interval=(12.0, None))) == "250 (12.000 to ∞)"
    assert ratio_with_error(path([1], [1], 0.01, ipar_error=0.0002)) == "0.010 ± 0.0002"


def test_the_overview_marks_subsets_failures_and_ties():
    part = make_result(["a"], name="part", dataset={"subset": "A tenth of the rows."}, failures={"b": "no"})
    lines = [squeezed(line) for line in overview([make_result(["b", "a"]), part]).splitlines()]
    assert lines[:3] == ["dataset b a lowest", "toy 4.072 0.521 a (tied)", "part (subset) failed 0.521 a"]
    assert "A tenth of the rows." in " ".join(lines)


def test_the_overview_never_mixes_protocols():
    both, paper = make_result(), make_result(protocols=["paper"])
    assert overview([both, paper]).count("0.334") == 2
    with pytest.raises(ValueError, match="share no protocol"):
        overview([paper, replace(both, planes={"held-out": both.planes["held-out"]})])
