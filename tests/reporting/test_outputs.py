import csv
import os
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest
from PIL import Image

from ibplane import load_result
from ibplane._files import write_files
from ibplane.reporting import _outputs, write_outputs, write_overview
from ibplane.reporting._commands import python_call
from tests.reporting.results import decided_result, layer_result, make_result, undefined_result

FILES = ["result.json", "plane.png", "plane.pdf", "plane.svg", "report.html", "ranking.csv", "ranking.tex"]

_WRITE_AGAIN = """
import sys
from ibplane import load_result
from ibplane.reporting import write_outputs
write_outputs(load_result(sys.argv[1]), sys.argv[2])
assert "matplotlib.pyplot" not in sys.modules
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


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


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    """A folder of earlier output. Only the SVG is really drawn from now on, which is quicker."""
    monkeypatch.setattr(_outputs, "_FORMATS", ["svg"])
    write_files(tmp_path, dict.fromkeys([*FILES, "notes.txt"], "earlier"))
    return tmp_path


def test_each_scored_row_has_a_line_that_a_spreadsheet_leaves_alone(earlier):
    write_outputs(decided_result(["a"]), earlier)
    assert [list(row.values()) for row in rows(earlier / "documents.csv")][:3] == [
        ["1", "ham", "ham", "0.500000", "fine"],
        ["2", "'@spam", "ham", "-1.000000", "'=1+1"],
        ["5", "ham", "'@spam", "-4.250000", 'a,"b"\\nc'],
    ]
    assert "plane-stored.svg" not in contents(earlier)


def test_vectors_get_a_plane_by_stored_bytes_too(earlier):
    write_outputs(decided_result(["a"], vectors=True), earlier)
    assert b"Stored bytes" in contents(earlier)["plane-stored.svg"]


def test_layers_are_written_and_open_again(earlier):
    assert [file.name for file in write_outputs(layer_result(), earlier)] == [
        "result.json",
        "plane.svg",
        "report.html",
    ]
    assert load_result(earlier / "result.json").steps == [0, 10, 1000]


def test_a_result_of_format_1_is_written_with_its_numbers(earlier):
    old = load_result(Path(__file__).parents[1] / "analysis" / "results" / "result-format-1.json")
    write_outputs(old, earlier)
    paths = old.planes["held-out"].schemes
    scores = {row["scheme"]: float(row["ipar"]) for row in rows(earlier / "ranking.csv")}
    assert scores == pytest.approx({name: path.ipar for name, path in paths.items()}, abs=1e-6)


def test_a_failure_in_rendering_leaves_earlier_output_whole(earlier, monkeypatch):
    before = contents(earlier)
    monkeypatch.setattr(_outputs, "report", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_outputs(make_result(protocols=["paper"]), earlier)
    assert contents(earlier) == before


def test_a_failure_in_writing_a_later_file_replaces_none(earlier):
    before = contents(earlier)
    with pytest.raises(TypeError):
        write_files(earlier, {"result.json": b"new", "plane.png": None})
    (earlier / "taken").mkdir()
    with pytest.raises(OSError, match="taken is a folder"):
        write_files(earlier, {"result.json": b"new", "taken": b"new"})
    with pytest.raises(OSError, match="is a file, not a folder"):
        write_files(earlier / "notes.txt", {"result.json": b"new"})
    assert contents(earlier) == before


def test_the_overview_has_a_row_and_a_section_for_each_dataset(earlier):
    part = make_result(["a"], ["held-out"], name="a_b%", dataset={"subset": "A tenth."})
    names = [file.name for file in write_overview([part, undefined_result()], earlier)]
    assert names == ["overview.csv", "overview.tex", "overview.md", "plane.svg", "report.html"]
    table = [(row["dataset"], row["subset"], row["a"]) for row in rows(earlier / "overview.csv")]
    first = rows(earlier / "overview.csv")[0]
    assert (first["ipar_a"], first["attained_a"]) == ("0.521472", "0.657258")  # 16.3 / 24.8
    assert table == [("a_b%", "true", "0.521472"), ("toy", "false", "")]
    assert r"a\_b\% (subset) & n-grams & 0.800 & 95.0\% & 65.7\% \\" in (earlier / "overview.tex").read_text(
        "utf-8"
    )
    assert "| toy | n-grams | 0.000 | 95.0% | undefined |" in (earlier / "overview.md").read_text("utf-8")
    assert (earlier / "report.html").read_text("utf-8").count("<article") == 2


def test_the_reports_python_call_gives_the_result_again():
    import ibplane

    corpus = ibplane.datasets.make_demo(120)
    data = {"ibplane": ibplane, "texts": corpus.texts, "labels": corpus.labels}
    first = ibplane.analyze(
        corpus, schemes="words-chi2", protocol="held-out", rng=3, sizes=[4], budget=9, folds=2
    )
    again = eval(python_call(first), data)
    assert again.settings == first.settings
    paths = [result.planes["held-out"].schemes["words-chi2"] for result in (first, again)]
    assert paths[0].relevance == paths[1].relevance
