"""What is said of a result: on the first screen, which `print` shows, and in all, which `summary` gives."""

import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from rich.cells import cell_len

from ibplane import load_result
from ibplane.reporting import overview, summary
from ibplane.reporting._wording import ratio_with_error
from tests.reporting.results import (
    curve,
    decided_result,
    layer_result,
    make_result,
    path,
    undefined_result,
    with_path,
    with_plane,
)

FORMAT_1 = Path(__file__).parents[1] / "analysis" / "results" / "result-format-1.json"


def squeezed(text):
    return re.sub(r"\s+", " ", str(text))


def test_a_comparison_opens_with_the_code_its_command_and_the_ranking():
    result = decided_result(
        data_arguments=["data.csv"], notes=["Copies stay in one fold."], warnings=["Beware."]
    )
    assert [squeezed(line).strip() for line in str(result).splitlines() if line] == [
        "toy: 1,024 rows, 2 classes",
        "Copies stay in one fold.",
        "Use lzw-greedy at size 4: accuracy 80.0%. Each sample then takes 2 bytes.",
        "Always predicting the largest class scores 50.0%, and the reference model on whole samples 95.0%.",
        "To fit and save it:",
        "ibplane fit data.csv --scheme lzw-greedy --size 4 --seed 7 --out model.ibp",
        "# scheme attained 95% interval IPAR at 4 at 8 at 32 vs next",
        "1 lzw-greedy 65.7% 61.7% to 70.3% 0.521 0.300 0.500 0.600 ties",  # 1 / 1.621 and 1 / 1.421
        "2 words-chi2 42.7% 41.0% to 44.6% 1.341 0.300 0.500 0.600 beats",
        "3 bpe 19.7% 19.3% to 20.1% 4.072 0.300 0.500 0.600",
        "need scheme size bytes accuracy relevance encoder",
        "least complex lzw-greedy 4 2 80.0% 0.500 200.0 kB",
        "reads no labels bpe 2 1 60.0% 0.060 900 bytes",
        "warning: Beware.",
    ]


def test_the_details_have_the_other_commands_the_costs_and_the_terms():
    text = squeezed(summary(decided_result(data_arguments=["data.csv"], failures={"mine": "it broke"})))
    for expected in [
        "ibplane fit data.csv --scheme bpe --size 2 --seed 7 --out model-label-free.ibp",
        "bpe atoms no yes 4.0 kB",
        "bpe from 0 bits, lzw-greedy from 2.5 bits",
        "n-grams: 0.800 bits, accuracy 95.0% its 95% interval 0.770 to 0.830 bits",
        "mine it broke",
        "IPAR The area between",
    ]:
        assert expected in text


def test_an_analysis_opens_with_its_ipar_and_leaves_the_choice_to_compare():
    result = decided_result(["a"], protocols=["paper", "held-out"], dataset={"true_information": 0.9})
    text = squeezed(replace(result, compared=False, data_arguments=["data.csv"]))
    assert text.startswith(
        "toy: 1,024 rows, 2 classes By the held-out protocol, a has IPAR 0.521 (0.421 to 0.621), so it "
    )
    for expected in "true I(X;Y) is 0.900 bits", "IPAR 0.334 ± 0.002", "ibplane compare data.csv":
        assert expected in text
    assert "Use " not in text


def test_a_share_has_one_value_wherever_it_stands():
    """The Monte Carlo share, which the legend shows, is 32.2% here, and the exact one 32.3%."""
    result = make_result(["a"], ["paper"])
    one = replace(result.planes["paper"].schemes["a"], ipar=2.106, attained=1 / 3.106, ipar_exact=2.1)
    assert set(re.findall(r"32\.\d%", summary(with_plane(result, "paper", schemes={"a": one})))) == {"32.2%"}


_NAMES = st.text("ab 垃\n'", min_size=1, max_size=130)


@settings(max_examples=15)
@given(st.lists(_NAMES, min_size=1, max_size=45, unique=True), st.lists(_NAMES, max_size=30))
def test_the_first_screen_fits_whatever_the_result_holds(schemes, remarks):
    texts = [text * 3 for text in remarks]
    result = decided_result([*schemes, "best"], name=schemes[0], notes=texts, warnings=texts)
    lines = str(with_path(result, "best", built_in=False)).splitlines()
    assert len(lines) <= 40
    assert max(map(cell_len, lines)) <= 100
    assert "Use best" in squeezed(" ".join(lines))
    assert any(re.match(r" ?1  best", line) for line in lines)
    assert any(line.startswith("warning") for line in lines) == bool(texts)


def test_a_long_command_is_broken_so_that_a_shell_reads_it_whole():
    arguments = ["my own data's folder/" * 3, "--text-column", "a b", "--label-column", "c" * 60]
    (command,) = re.findall(
        r"ibplane fit.*?model\.ibp", str(decided_result(data_arguments=arguments)), re.DOTALL
    )
    assert max(map(len, command.splitlines())) <= 100
    assert shlex.split(command.replace("\\\n", ""))[2:7] == arguments


def test_uneven_classes_get_their_recalls_and_a_useless_prediction_is_called_so():
    recalls = [{"fair": 1.0, "fraud": 1 / 154}] * 3
    text = squeezed(with_path(decided_result(), "lzw-greedy", recalls=recalls, beats_majority=[False] * 3))
    assert "Recall by class: fraud 0.6%, fair 100.0%." in text
    assert "no better than always naming the largest class" in text
    assert "Use " not in text


def test_undecoded_codes_have_no_rank():
    result = with_path(
        decided_result(), "words-chi2", undecoded=True, ipar=None, attained=None, ipar_interval=None
    )
    ranking = [rank for rank in result.planes["held-out"].ranking if rank.scheme != "words-chi2"]
    assert "2 bpe 19.7% 19.3% to 20.1% 4.072 0.300 0.500 0.600 words-chi2 undecoded" in squeezed(
        with_plane(result, ranking=ranking)
    )


def test_needs_that_pick_the_same_code_share_a_row():
    result = decided_result()
    best = result.planes["held-out"].recommendations["smallest"]
    text = squeezed(with_plane(result, recommendations={"smallest": best, "readable": best}))
    assert "least complex, readable lzw-greedy 4" in text


def test_undefined_scores_are_called_so():
    text = squeezed(summary(undefined_result()))
    assert text.count("has IPAR undefined") == 2
    assert not re.search(r"None|\bnan|% of the area", text)


def test_controls_are_escaped():
    assert r"\x1b[2J 512" in squeezed(summary(make_result(labels=["\x1b[2J", "b"])))


def test_an_ipar_that_is_noise_has_no_decimals_and_a_tiny_error_is_not_rounded_away():
    assert ratio_with_error(path([1], [1], 25.432, ipar_interval=(12.0, None))) == "25 (12.000 to ∞)"
    assert ratio_with_error(path([1], [1], 25.432, ipar_error=1.234)) == "25 ± 1.2"
    assert ratio_with_error(path([1], [1], 0.01, ipar_error=0.0002)) == "0.010 ± 0.0002"


def test_the_overview_never_mixes_protocols():
    both, paper = make_result(), make_result(protocols=["paper"])
    assert overview([both, paper]).count("75.0") == 2
    with pytest.raises(ValueError, match="share no protocol"):
        overview([paper, replace(both, planes={"held-out": both.planes["held-out"]})])


def test_a_limit_that_no_code_meets_is_named():
    result = replace(with_plane(decided_result(), recommendations={}), settings={"max_bits": 0.5})
    assert "Nothing is recommended: no code of at most 0.5 bits of complexity keeps" in squeezed(result)


@pytest.mark.parametrize(
    ("rigorous", "words"), [(True, "at most 0.013 bits (proven)"), (False, "about 0.013 bits (an estimate")]
)
def test_a_bound_is_called_proven_only_if_it_is(rigorous, words):
    boundary = curve([0, 2], [0, 0.8], bound=0.0121, rigorous=rigorous)
    assert words in summary(with_plane(make_result(), boundary=boundary))


def test_the_rankings_columns_follow_the_budget():
    result = make_result()
    levels = dict.fromkeys(["4", "8", "32", "64", "512", "4096"], 0.5)
    ranking = [replace(rank, relevance_at=levels) for rank in result.planes["held-out"].ranking]
    assert "IPAR at 64 at 512 at 4096 1" in squeezed(with_plane(result, budget=4096.0, ranking=ranking))


def test_a_result_of_format_1_keeps_its_numbers():
    old = load_result(FORMAT_1)
    assert all(
        f"{one.ipar:.3f}" in str(old) for plane in old.planes.values() for one in plane.schemes.values()
    )
    assert "recommended" not in str(old)


def test_layers_are_summed_up_by_their_last_first_and_peak_values():
    text = squeezed(layer_result())
    assert "2 layers at 3 steps, 1,024 samples, H(Y) = 1.000 bits" in text
    assert "$narrow$ 2.000 0.900 3.000, 0.100 5.000 at step 10" in text


def test_a_scheme_that_starts_beyond_the_budget_is_marked_and_can_be_recommended():
    result = decided_result(["early", "late"])
    text = squeezed(
        with_path(result, "late", complexity=result.planes["held-out"].schemes["late"].complexity + 40)
    )
    for expected in "Use late", "1* late", " 2 early", "beyond the budget of 32 bits":
        assert expected in text


@pytest.mark.slow
def test_printing_loads_nothing_that_draws():
    script = "import sys, ibplane; print(ibplane.load_result(sys.argv[1])); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, FORMAT_1], capture_output=True, text=True, check=True
    )
    assert "IPAR" in done.stdout
    assert {"matplotlib", "jinja2", "scipy.stats", "sklearn"}.isdisjoint(done.stdout.split())
