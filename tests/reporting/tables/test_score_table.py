import csv
import statistics
from dataclasses import replace

import numpy as np
import pytest

from ibplane.reporting import score_table
from tests.reporting.figures.seeded import SCALES, seeded_results
from tests.reporting.results import held_out_path, layer_result, make_result, with_plane

RESULTS = seeded_results(["one", "two"])
IPARS = {name: [24.8 / (16.3 * scale) - 1 for scale in scales] for name, scales in SCALES.items()}


def test_the_csv_has_the_mean_and_the_deviation_as_plain_numbers():
    rows = list(csv.DictReader(score_table(RESULTS).to_csv().splitlines()))
    assert [row["dataset"] for row in rows] == ["one", "two"]
    for name, values in IPARS.items():
        assert float(rows[1][name]) == pytest.approx(statistics.mean(values), abs=1e-6)
        assert float(rows[1][f"{name} sd"]) == pytest.approx(statistics.stdev(values), abs=1e-6)


def test_it_is_named_and_turned_as_asked_with_the_best_of_each_dataset_in_bold():
    table = score_table(RESULTS, "attained", {"mine": "Ours", "two": "Second"}, transpose=True)
    assert table.to_markdown().splitlines()[:4] == [
        "| scheme | one | Second |",
        "| --- | --: | --: |",
        "| Ours | **59.2 ± 6.6** | **59.2 ± 6.6** |",  # 16.3 / 24.8 times 0.9, and times 0.1
        "| words-chi2 | 46.0 ± 0.0 | 46.0 ± 0.0 |",
    ]


def test_many_schemes_stay_one_tabular_and_only_the_authors_maths_is_typeset():
    result = make_result(["$data$", *(f"scheme-{number}" for number in range(20))])
    names = {"scheme-0": r"50% of $\chi^2$"}
    literal, typeset = (score_table(result, names=names, math=math).to_latex() for math in (False, True))
    assert typeset.count(r"\begin{tabular}") == 1
    assert r"dataset & \$data\$ & 50\% of $\chi^2$ & " in typeset
    assert r"\chi" not in literal


def test_noise_has_no_decimals_and_a_score_that_says_little_is_marked():
    first, second, _ = RESULTS[:3]
    paths = first.planes["held-out"].schemes
    late = replace(paths["words-chi2"], complexity=np.array([42.0, 60, 90]))
    first = with_plane(first, schemes={**paths, "words-chi2": late, "hashing": held_out_path(0.02)})
    lost = with_plane(second, schemes={**paths, "mine": replace(paths["mine"], ipar=None, attained=None)})
    table = score_table([first, lost])
    assert table.rows == [["one", "0.902 (1 of 2)", "1.174 ± 0.000†", "41"]]
    assert "**0.902" not in table.to_markdown()


def test_two_studies_of_one_dataset_are_told_apart_and_a_scheme_without_rivals_is_not_the_best():
    table = score_table([make_result(["a", "b"]), make_result(["a"])], names={"toy 2": "Again"})
    assert [row[0] for row in table.rows] == ["toy", "Again"]
    assert [line.count("**") for line in table.to_markdown().splitlines()[2:4]] == [2, 0]
    assert "| **0.521** |" in table.to_markdown()


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, result in enumerate(RESULTS):
        result.save(f"run/{number}/result.json")
    layer_result().save("layers/result.json")
    return tmp_path


def test_the_command_writes_the_format_of_the_name_or_prints(cli, saved):
    table = score_table(RESULTS, "attained", {"mine": "Ours"}, transpose=True)
    options = ["run", "--score", "attained", "--name", "mine=Ours", "--transpose"]
    for name, text in ("a.tex", table.to_latex()), ("a.MD", table.to_markdown()), ("a.csv", table.to_csv()):
        assert cli("table", *options, "--out", name) == (0, "", f"Wrote {name}\n")
        assert (saved / name).read_text("utf-8") == text
    assert cli("table", *options).out == f"{table}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--out", "a.xlsx"], ".tex, .md or .csv"),
        (["run", "--score", "accuracy"], "ipar or attained"),
        (["run", "--name", "mien=Ours"], "'mien'; choose from mine"),
        (["layers"], "only the results of analyze and compare"),
        (["run/0/result.json", "absent"], "absent is not a file"),
    ],
)
def test_bad_input_is_one_line(cli, saved, arguments, message):
    run = cli("table", *arguments)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err
