"""A run into a folder that holds another kind of run."""

import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ibplane.reporting import _folder, _outputs, write_outputs, write_overview
from tests.reporting.results import decided_result, make_result

PLANES = {"plane.png", "plane.pdf", "plane.svg", "report.html"}
PAPER = {*PLANES, "result.json"}
HELD_OUT = {*PAPER, "ranking.csv", "ranking.tex", "documents.csv"}
OVERVIEW = {*PLANES, "overview.csv", "overview.tex", "overview.md"}


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    for name in "planes_sheet", "grid_sheet":
        monkeypatch.setattr(_outputs, name, lambda *_, **__: SimpleNamespace(figure=None))
    monkeypatch.setattr(_outputs, "render", lambda _, formats: dict.fromkeys(formats, b"a figure"))


def tree(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def inside(name, files=HELD_OUT):
    return {name, *(f"{name}/{file}" for file in files)}


def compare(folder, *names):
    results = [decided_result(name=name) for name in names]
    for result in results:
        write_outputs(result, folder / result.dataset["name"])
    write_overview(results, folder)


def paper_run(folder):
    write_outputs(make_result(protocols=["paper"]), folder)


def test_each_kind_of_run_leaves_only_its_own_files(tmp_path):
    write_outputs(decided_result(vectors=True), tmp_path)
    compare(tmp_path, "a", "b")
    assert tree(tmp_path) == OVERVIEW | inside("a") | inside("b")
    compare(tmp_path, "b", "c")
    assert tree(tmp_path) == OVERVIEW | inside("b") | inside("c")
    write_outputs(decided_result(), tmp_path)
    assert tree(tmp_path) == HELD_OUT
    paper_run(tmp_path)
    assert tree(tmp_path) == PAPER


def test_the_users_files_stay_whatever_their_names(tmp_path):
    theirs = {"ranking.csv", "overview.md", "overview.csv", "documents.csv", "plane-stored.png", "notes.txt"}
    for name in theirs:
        (tmp_path / name).write_text("mine")
    paper_run(tmp_path)
    paper_run(tmp_path)
    assert tree(tmp_path) == PAPER | theirs
    (tmp_path / "result.json").write_text('{"format": 1}')
    compare(tmp_path, "a")
    assert (tmp_path / "result.json").read_text() == '{"format": 1}'


def test_what_the_user_edited_added_or_ran_apart_stays(tmp_path):
    compare(tmp_path, "a", "b")
    with (tmp_path / "overview.tex").open("a") as file:
        file.write("% for the paper")
    (tmp_path / "a" / "notes.txt").write_text("mine")
    paper_run(tmp_path / "b")
    paper_run(tmp_path / "apart")
    paper_run(tmp_path)
    paper_run(tmp_path)
    kept = inside("a", ["notes.txt"]) | inside("b", PAPER) | inside("apart", PAPER)
    assert tree(tmp_path) == PAPER | {"overview.tex"} | kept


def test_the_users_own_documents_csv_is_not_overwritten(tmp_path):
    (tmp_path / "documents.csv").write_text("text,label\n")
    with pytest.warns(UserWarning, match="the new rows are in ibplane-documents.csv"):
        write_outputs(decided_result(), tmp_path)
    assert (tmp_path / "documents.csv").read_text() == "text,label\n"
    assert tree(tmp_path) == HELD_OUT | {"ibplane-documents.csv"}


def test_a_loaded_result_written_again_keeps_the_rows_that_its_file_does_not_hold(tmp_path):
    write_outputs(decided_result(), tmp_path)
    write_outputs(replace(decided_result(), documents=None), tmp_path)
    assert tree(tmp_path) == HELD_OUT


def test_files_of_the_first_release_are_known_without_a_listing(tmp_path):
    rules = r"\providecommand{\toprule}{\hline}"
    page = "<!DOCTYPE html>\n<title>a: ibplane report</title>\n</head>"
    files = {
        "report.html": page,
        "overview.csv": "dataset,rows,subset,protocol,bpe\na,9,false,held-out,1\n..,9,false,held-out,1\n",
        "overview.tex": f"% IPAR by the held-out protocol; lower is better.\n% Tied\n{rules}",
        "overview.md": "| dataset | bpe |\n\nIPAR by the held-out protocol; lower is better.\n",
        "a/report.html": page,
        "a/result.json": '{\n "format": 1,\n "unit": "bits",\n',
        "a/plane.svg": "<svg><dc:title>Matplotlib v3.9",
        "a/ranking.csv": "rank,scheme,ipar,ipar_low,ipar_high,attained,accuracy\n",
        "a/ranking.tex": f"% A column headed by a number of bits gives\n{rules}",
    }
    (tmp_path / "out" / "a").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / "out" / name).write_text(content)
    (tmp_path / "result.json").write_text(files["a/result.json"])
    paper_run(tmp_path / "out")
    assert tree(tmp_path) == inside("out", PAPER) | {"result.json"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
def test_pipes_and_links_are_neither_read_nor_removed(tmp_path):
    compare(tmp_path / "out", "a")
    (tmp_path / "out" / "a").rename(tmp_path / "moved")
    (tmp_path / "out" / "a").symlink_to(tmp_path / "moved")
    os.mkfifo(tmp_path / "out" / "ranking.csv")
    paper_run(tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == PAPER | {"a", "ranking.csv"}
    assert tree(tmp_path / "moved") == HELD_OUT


def test_nothing_is_removed_if_the_new_files_cannot_be_written(tmp_path, monkeypatch):
    compare(tmp_path, "a")
    before = tree(tmp_path)
    monkeypatch.setattr(_folder, "write_files", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        paper_run(tmp_path)
    assert tree(tmp_path) == before
