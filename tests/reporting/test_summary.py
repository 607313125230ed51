import re
from dataclasses import replace
from pathlib import Path

import pytest

from ibplane import load_result
from ibplane.analysis import Leader
from ibplane.reporting import overview, summary
from ibplane.reporting._wording import ratio_with_error
from ibplane.reporting.tables._scores import ranking_data, ranking_table
from tests.reporting.results import (
    curve,
    decided_result,
    layer_result,
    make_result,
    path,
    undefined_result,
    with_plane,
)


def squeezed(text):
    return re.sub(r"\s+", " ", text)


def test_one_scheme_gets_each_protocols_numbers_and_advice():
    text = summary(make_result(dataset={"true_information": 0.9}, warnings=["Beware."]))
    for expected in [
        "toy: 1,024 rows, 2 classes, label entropy H(Y) = 1.000 bits",
        "Attained 75.0% of the area under the boundary IPAR 0.334 ± 0.002 by Monte Carlo, 0.333 exactly",
        "Shuffled labels IPAR 3.200 ± 0.020",
        "Real labels' lead 51.2 points (75.0% against 23.8%)",
        "only if they attain over 10 percentage points more",
        "Attained 65.7% of the area under the boundary IPAR 0.521 (95% interval 0.421 to 0.621)",
        "95% of the best 0.600 bits with 8 atoms, at a complexity of 16.0 bits, accuracy 85.0%",
        "Reference model n-grams: 0.800 bits (95% interval 0.770 to 0.830), accuracy 95.0%",
        "True I(X;Y) 0.900 bits",
        "Base your decisions on this protocol.",
    ]:
        assert expected in squeezed(text)
    assert not re.search(r"Beware|strong|\btexts?\b|documents", text)
    assert max(map(len, text.splitlines())) <= 100


def test_several_schemes_are_ranked_with_their_ties():
    text = summary(make_result(["c", "b", "a"], ["held-out"], failures={"mine": "it broke"}))
    rows = [squeezed(line).strip() for line in text.splitlines() if re.match(r" +\d  ", line)]
    assert rows[0] == "1 a 65.7% 0.521 0.421 to 0.621 0.300 0.500 0.600 85.0% ties b"
    assert [row.split()[1] + row.partition("85.0%")[2] for row in rows[1:]] == ["b beats c", "c"]
    assert "Failed, and left out: mine" in text


def test_undefined_scores_are_called_so():
    text = squeezed(summary(undefined_result()))
    assert text.count("IPAR undefined") == 3  # both protocols, and the twin
    assert not re.search("None|nan|% of the area", text)


def test_the_held_out_protocol_alone_is_not_set_against_another():
    assert "Base your decisions" not in squeezed(summary(make_result(protocols=["held-out"])))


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
    assert lines[:3] == [
        "dataset best reference its relevance its accuracy b a",
        "toy a (tied) n-grams 0.800 95.0% 19.7% 65.7%",
        "part (subset) a n-grams 0.800 95.0% failed 65.7%",
    ]
    assert "A tenth of the rows." in " ".join(lines)


def test_the_overview_never_mixes_protocols():
    both, paper = make_result(), make_result(protocols=["paper"])
    assert overview([both, paper]).count("75.0%") == 2
    with pytest.raises(ValueError, match="share no protocol"):
        overview([paper, replace(both, planes={"held-out": both.planes["held-out"]})])


def test_the_summary_opens_with_the_decision():
    text = summary(decided_result(data_arguments=["data.csv"]))
    opening, rest = map(squeezed, text.split("Held-out protocol"))
    assert text.split("\n\n")[1].startswith(
        "Use lzw-greedy at size 4: accuracy 80.0%. Each sample then takes 2 bytes."
    )
    for expected in [
        "largest class scores 50.0%.",
        "The reference model (n-grams) sees the uncompressed samples, and scores 95.0%",
        "least complex lzw-greedy 4 atoms 2 80.0% 0.500 8.0 200 kB",
        "reads no labels bpe 2 atoms 1 60.0% 0.060 2.0 900 B",
        "the least complex code that keeps 95% of the best relevance among the schemes that meet",
        "No scheme here meets the need: readable.",
        "bpe at first, then lzw-greedy from 2.5 bits",
        "ibplane fit data.csv --scheme lzw-greedy --size 4 --seed 7 --out model.ibp",
        "ibplane fit data.csv --scheme bpe --size 2 --seed 7 --out model-label-free.ibp",
    ]:
        assert expected in opening
    assert "85.0%" not in rest  # the accuracy at the budget, which would rival the decision's
    assert "bpe no yes 1 to 8 900 B to 4 kB" in rest
    assert max(map(len, text.splitlines())) <= 100


def test_a_limit_that_no_code_meets_is_named():
    result = with_plane(decided_result(), recommendations={})
    text = summary(replace(result, settings={**result.settings, "max_bits": 0.5}))
    assert "Nothing is recommended: no code with a complexity of at most 0.5 bits keeps label" in squeezed(
        text
    )


@pytest.mark.parametrize(("rigorous", "words"), [(True, "at most 0.013 bits"), (False, "about 0.013 bits")])
def test_a_bound_is_called_proven_only_if_it_is(rigorous, words):
    boundary = curve([0, 2], [0, 0.8], bound=0.0121, rigorous=rigorous)
    (fact,) = re.findall(r"Boundary +(.*)", summary(with_plane(make_result(), boundary=boundary)))
    assert fact.startswith(f"computed with an error of {words}")
    assert fact.endswith("(proven)" if rigorous else "not proven)")


def test_the_rankings_columns_follow_the_budget():
    plane = make_result().planes["held-out"]
    levels = dict.fromkeys(["4", "8", "32", "64", "512", "4096"], 0.5)
    ranking = [replace(rank, relevance_at=levels) for rank in plane.ranking]
    latex = ranking_table(replace(plane, budget=4096.0, ranking=ranking)).latex()
    assert "95\\% interval & at 64 & at 512 & at 4096 & accuracy" in latex
    assert "(n-grams): 0.800 bits, accuracy 95.0%" in latex


def test_a_result_of_format_1_keeps_its_numbers():
    old = load_result(Path(__file__).parents[1] / "analysis" / "results" / "result-format-1.json")
    text = summary(old)
    assert all(f"{one.ipar:.3f}" in text for plane in old.planes.values() for one in plane.schemes.values())
    assert "recommended" not in text


def test_layers_are_summed_up_by_their_first_peak_and_last_values():
    text = squeezed(summary(layer_result()))
    assert text.startswith("2 layers at 3 steps, N = 1,024 samples, H(Y) = 1.000 bits")
    assert "$narrow$ 3.000 5.000 10 2.000 0.100 0.900" in text


def test_a_scheme_that_starts_beyond_the_budget_is_marked_and_can_be_recommended():
    result = decided_result(["early", "late"])
    paths = result.planes["held-out"].schemes
    late = replace(paths["late"], complexity=paths["late"].complexity + 40)
    result = with_plane(result, schemes={**paths, "late": late})
    text = squeezed(summary(result))
    for expected in "Use late", "1* late", " 2 early", "beyond the budget of 32 bits (late at 42.0)":
        assert expected in text
    assert "beyond the budget, so that the score says little: late" in repr(result)
    assert [row[-1] for row in ranking_data(result.planes["held-out"]).rows] == ["true", "false"]
    alone = with_plane(decided_result(["late"]), schemes={"late": late})
    assert "(late at 42.0)" in squeezed(summary(alone))


@pytest.mark.parametrize(
    ("leader", "settings", "expected"),
    [
        ("b", {"max_bits": 2, "keep": 0.95}, "from 1 to 32 bits, no scheme clearly beats b."),
        ("b", {"max_bits": 2}, "from 1 to 2 bits, no scheme clearly beats b."),  # as older files followed it
        ("a", {}, "beats a. But on test rows it attains 19.7% of the area, and b 65.7%."),
    ],
)
def test_the_sentence_on_the_leader_claims_only_what_was_measured(leader, settings, expected):
    result = with_plane(decided_result(["a", "b"]), leaders=[Leader(scheme=leader, from_bits=0.0)])
    assert expected in squeezed(summary(replace(result, settings=settings)))
