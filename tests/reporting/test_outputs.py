import csv
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib
import pytest
from PIL import Image

from ibplane import load_result
from ibplane.reporting import _outputs, summary, write_outputs, write_overview
from tests.reporting.results import decided_result, layer_result, make_result, undefined_result, with_plane

FILES = ["result.json", "plane.png", "plane.pdf", "plane.svg", "report.html", "ranking.csv", "ranking.tex"]

_WRITE_AGAIN = """
import sys
from ibplane import load_result
from ibplane.reporting import write_outputs
write_outputs(load_result(sys.argv[1]), sys.argv[2])
assert "matplotlib.pyplot" not in sys.modules
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("[!.]*")}


def rows(file):
    return list(csv.DictReader(file.read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs") / "new" / "folder"
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True, "savefig.bbox": "tight"}):
        before = dict(matplotlib.rcParams)
        assert write_outputs(make_result(["=1+1", "b"]), folder) == [folder / name for name in FILES]
        assert dict(matplotlib.rcParams) == before
    return folder


def test_the_files_are_fit_to_print(written):
    assert sorted(contents(written)) == sorted(FILES)
    with Image.open(written / "plane.png") as image:
        assert image.width == 7 * 300
    pdf = (written / "plane.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert list(load_result(written / "result.json").planes) == ["paper", "held-out"]


def test_the_ranking_has_a_number_in_each_cell(written):
    best, other = rows(written / "ranking.csv")
    assert (best["rank"], best["scheme"], other["scheme"]) == ("1", "b", "'=1+1")
    assert float(best["ipar"]) == pytest.approx(8.5 / 16.3, abs=1e-6)
    assert float(best["attained_low"]) == pytest.approx(1 / (1 + float(best["ipar_high"])), abs=1e-6)
    assert (best["lead_low"], best["tied_with_next"], other["lead_low"]) == ("-0.01", "true", "")
    assert (best["reference"], best["reference_relevance"], best["reference_accuracy"]) == (
        "n-grams",
        "0.8",
        "0.95",
    )


@pytest.mark.slow
def test_another_process_with_other_settings_writes_the_same_bytes(written, tmp_path):
    command = [sys.executable, "-c", _WRITE_AGAIN, written / "result.json", tmp_path]
    subprocess.run(command, check=True, env={**os.environ, "SOURCE_DATE_EPOCH": "1"})
    first, again = contents(written), contents(tmp_path)
    assert [name for name in FILES if first[name] != again[name]] == []


def test_rows_are_numbered_and_not_quoted(tmp_path, no_pictures):
    write_outputs(result := decided_result(["a"]), tmp_path)
    assert [list(row.values()) for row in rows(tmp_path / "documents.csv")][:2] == [
        ["1", "ham", "ham", "0.500000", ""],
        ["2", "'@spam", "ham", "-1.000000", ""],
    ]
    shown = [*contents(tmp_path).values(), summary(result).encode(), result._repr_html_().encode()]
    assert not any(b"window.hit" in content for content in shown)
    assert "plane-stored.svg" not in contents(tmp_path)


def test_rows_are_quoted_on_request_as_text_that_a_spreadsheet_leaves_alone(tmp_path, no_pictures):
    write_outputs(decided_result(["a"]), tmp_path, quote_rows=True)
    assert [row["text"] for row in rows(tmp_path / "documents.csv")][:3] == ["fine", "'=1+1", 'a,"b"\\nc']
    assert b"&lt;script&gt;window.hit" in contents(tmp_path)["report.html"]


def test_the_count_of_disagreements_is_that_of_the_rows_file(tmp_path, no_pictures):
    """A rare class's row can be predicted wrongly and still have positive information."""
    result = decided_result(["a"])
    result.documents.information[1] = 0.25
    write_outputs(result, tmp_path)
    wrong = sum(row["label"] != row["prediction"] for row in rows(tmp_path / "documents.csv"))
    assert f"the label of {wrong} of 4 test rows" in (tmp_path / "report.html").read_text("utf-8")


def test_vectors_get_a_plane_by_stored_bytes_too(tmp_path):
    write_outputs(decided_result(["a"], vectors=True), tmp_path)
    assert b"Stored bytes" in contents(tmp_path)["plane-stored.svg"]


def test_layers_are_written_and_open_again(tmp_path, no_pictures):
    assert [file.name for file in write_outputs(layer_result(), tmp_path)] == FILES[:5]
    assert load_result(tmp_path / "result.json").steps == [0, 10, 1000]


def test_a_result_of_format_1_is_written_with_its_numbers(tmp_path, no_pictures):
    old = load_result(Path(__file__).parents[1] / "analysis" / "results" / "result-format-1.json")
    write_outputs(old, tmp_path)
    paths = old.planes["held-out"].schemes
    scores = {row["scheme"]: float(row["ipar"]) for row in rows(tmp_path / "ranking.csv")}
    assert scores == pytest.approx({name: path.ipar for name, path in paths.items()}, abs=1e-6)


def test_a_failure_in_rendering_leaves_earlier_output_whole(tmp_path, monkeypatch, no_pictures):
    write_outputs(make_result(), tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(_outputs, "report", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_outputs(make_result(protocols=["paper"]), tmp_path)
    assert contents(tmp_path) == before


def test_the_overview_has_a_row_for_each_dataset_and_names_each_quantity(tmp_path, no_pictures):
    part = make_result(["a"], ["held-out"], name="a_b%", dataset={"subset": "A tenth."})
    write_overview([part, undefined_result()], tmp_path)
    first, second = rows(tmp_path / "overview.csv")
    assert (first["ipar_a"], first["attained_a"]) == ("0.521472", "0.657258")  # 16.3 / 24.8
    assert [first["subset"], second["subset"], second["ipar_a"], "a" in first] == ["true", "false", "", False]
    assert r"a\_b\% & " in (tmp_path / "overview.tex").read_text("utf-8")
    assert "| toy | undefined |" in (tmp_path / "overview.md").read_text("utf-8")


def test_accuracy_and_r2_have_a_column_each_in_the_overview(tmp_path, no_pictures):
    classes = make_result(protocols=["held-out"], name="classes")
    reference = replace(classes.planes["held-out"].reference, accuracy=None, r2=0.25)
    numbers = with_plane(make_result(protocols=["held-out"], name="numbers"), reference=reference)
    write_overview([numbers, classes], tmp_path)
    scores = [(row["reference_accuracy"], row["reference_r2"]) for row in rows(tmp_path / "overview.csv")]
    assert scores == [("", "0.25"), ("0.95", "")]


@pytest.mark.parametrize("function", ["analyze", "compare"])
def test_the_python_call_that_is_printed_gives_the_result_again(function):
    import ibplane

    corpus = ibplane.datasets.make_demo(120)
    first = getattr(ibplane, function)(
        corpus, None, "words-chi2", "held-out", 3, sizes=[4], budget=9, folds=2
    )
    (line,) = re.findall(rf"ibplane\.{function}\(.*?\)", summary(first), re.DOTALL)
    again = eval(line, {"ibplane": ibplane, "texts": corpus.texts, "labels": corpus.labels})
    assert summary(again).replace("data:", "demo:").split("\n\n")[2] == summary(first).split("\n\n")[2]
    assert again.settings == first.settings
