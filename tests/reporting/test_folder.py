"""A run into a folder that holds another kind of run."""

import os
from dataclasses import replace

import pytest

from ibplane.reporting import write_outputs, write_overview
from tests.reporting.results import decided_result, make_result

PLANES = {"plane.png", "plane.pdf", "plane.svg", "report.html"}
PAPER = {*PLANES, "result.json"}
HELD_OUT = {*PAPER, "ranking.csv", "ranking.tex", "documents.csv"}
OVERVIEW = {*PLANES, "overview.csv", "overview.tex", "overview.md"}


pytestmark = pytest.mark.usefixtures("no_pictures")


def tree(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*")}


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
    theirs = {"ranking.csv", "overview.md", "documents.csv", "plane-stored.png", "notes.txt"}
    for name in theirs:
        (tmp_path / name).write_text("mine")
    paper_run(tmp_path)
    paper_run(tmp_path)
    assert tree(tmp_path) == PAPER | theirs
    with pytest.raises(FileExistsError, match=r"ranking\.csv"):
        write_outputs(decided_result(), tmp_path)
    assert {(tmp_path / name).read_text() for name in theirs} == {"mine"}


def test_what_is_removed_is_told(tmp_path):
    write_outputs(decided_result(), tmp_path)
    removed = []
    write_outputs(make_result(protocols=["paper"]), tmp_path, on_removed=removed.extend)
    assert {path.name for path in removed} == HELD_OUT - PAPER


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


def test_a_loaded_result_written_again_keeps_the_rows_that_its_file_does_not_hold(tmp_path):
    write_outputs(decided_result(), tmp_path)
    write_outputs(replace(decided_result(), documents=None), tmp_path)
    assert tree(tmp_path) == HELD_OUT


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
def test_pipes_and_links_are_neither_read_nor_removed(tmp_path):
    compare(tmp_path / "out", "a")
    (tmp_path / "out" / "a").rename(tmp_path / "moved")
    (tmp_path / "out" / "a").symlink_to(tmp_path / "moved")
    os.mkfifo(tmp_path / "out" / "ranking.csv")
    paper_run(tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == PAPER | {"a", "ranking.csv"}
    assert tree(tmp_path / "moved") == HELD_OUT
