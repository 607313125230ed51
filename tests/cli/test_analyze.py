import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

from ibplane import analyze, load_result
from ibplane.cli._app import app
from ibplane.cli._help import GROUPS
from ibplane.datasets import make_demo
from ibplane.reporting import summary

QUICK = ("--sizes", "4,32", "--folds", "2")
OWN_SCHEME = """
class Length:
    name, sizes = "length", (2, 8)

    def fit(self, texts, labels):
        print("chatter")

    def encode(self, texts, size):
        return [len(text) % size for text in texts]
"""


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """The demo as data.csv, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    demo = make_demo(200)
    write_rows(tmp_path / "data.csv", [("text", "label"), *zip(demo.texts, demo.labels, strict=True)])
    return demo


def write_rows(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def result_in(folder):
    return json.loads((folder / "result.json").read_text("utf-8"))


def test_help_groups_the_options_and_keeps_the_first_group_short(cli):
    commands = get_command(app).commands
    flags = {option.opts[0] for command in commands.values() for option in command.params}
    assert flags >= set(" ".join(GROUPS.values()).split())
    for command in commands.values():
        assert sum(option.rich_help_panel is None for option in command.params) <= 8, command.name
    text = cli("compare", "--help").out
    places = [text.index(words) for words in ("Options", "What to recommend", "File format", "Running")]
    assert places == sorted(places)


def test_help_loads_neither_numba_nor_matplotlib():
    command = [sys.executable, "-X", "importtime", "-m", "ibplane", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(
        name in done.stdout
        for name in ("analyze", "compare", "plot", "inspect", "train", "predict", "reproduce")
    )
    assert not any(name in done.stderr for name in ("numba", "matplotlib", "numpy"))


def test_the_demo_prints_the_truth_beside_its_estimates(cli, tmp_path):
    run = cli("analyze", "--out", tmp_path, *QUICK)
    assert run.status == 0
    assert f"{make_demo(1).true_information:.3f}" in run.out
    assert "bits" in run.out
    assert {"result.json", "plane.png", "plane.pdf", "plane.svg", "report.html"} <= {
        path.name for path in tmp_path.iterdir()
    }
    assert list(result_in(tmp_path)["planes"]) == ["paper", "held-out"]
    assert not (tmp_path / ".checkpoints").exists()


@pytest.mark.parametrize(
    "words", [["analyze", "data.csv"], ["compare", *["data.csv"] * 4, "--scheme", "hashing"]]
)
def test_the_answer_with_its_notes_and_warnings_fits_one_screen(cli, corpus, monkeypatch, words):
    monkeypatch.setattr("ibplane.reporting._outputs._pictures", lambda *_: {})
    rows = [(text, label, "x") for text, label in zip(corpus.texts, corpus.labels, strict=True)]
    write_rows(
        Path("data.csv"), [("text", "label", "constant " * 20), *rows[:80], *rows[:9], ("one", "rare", "x")]
    )
    run = cli(*words, *QUICK, "--jobs", 1)
    lines = (run.out + run.err).splitlines()
    assert (run.status, len(lines) <= 40, max(map(len, lines)) <= 100) == (0, True, True)
    assert all(part in run.out + run.err for part in ["IPAR", "warning: ", "report.html", "--details"])


def test_details_print_the_rest_and_rows_are_quoted_only_on_request(cli, corpus, tmp_path):
    command = "compare", "data.csv", "--scheme", "hashing", *QUICK, "--jobs", 1

    def quoted():
        page = (tmp_path / "results" / "report.html").read_text("utf-8")
        return any(text[:40] in page for text in corpus.texts)

    assert ("Terms" in cli(*command).out, quoted()) == (False, False)
    assert ("Terms" in cli(*command, "--details", "--quote-rows").out, quoted()) == (True, True)


@pytest.mark.parametrize("name", ["report.html", "result.json", "documents.csv", "plane.pdf"])
def test_a_file_of_the_users_stops_the_run_before_any_work(cli, corpus, tmp_path, monkeypatch, name):
    monkeypatch.setattr("ibplane.analysis.analyze_corpus", pytest.fail)
    (tmp_path / name).write_text("mine")
    run = cli("compare", "data.csv", "--out", ".")
    assert (run.status, name in run.err, (tmp_path / name).read_text()) == (2, True, "mine")


def test_a_run_says_what_it_removes_and_leaves_another_commands_files(cli, corpus, monkeypatch):
    monkeypatch.setattr("ibplane.reporting._outputs._pictures", lambda *_: {})
    command = "analyze", "data.csv", "--scheme", "hashing", *QUICK, "--jobs", 1, "--quiet"
    cli(*command, "--protocol", "held-out")
    assert "left: documents.csv, ranking.csv, ranking.tex." in cli(*command, "--protocol", "paper").err
    assert "was written by `analyze`" in cli("compare", "data.csv").err


def test_the_stored_command_gives_the_same_file(cli, corpus, tmp_path):
    cli("analyze", "data.csv", "--seed", 3, "--protocol", "paper", "--text-column", "text", *QUICK)
    first = result_in(tmp_path / "results")
    assert cli(*shlex.split(first["command"])[1:], "--out", "again", "--jobs", 1).status == 0
    assert result_in(tmp_path / "again") == first


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, (), "bad.csv"),
        ("", (), "no rows"),
        (
            "text,label\n" + "".join(f"message {n},{n % 2}\n" for n in range(20)),
            ("--label-column", "kind"),
            "kind",
        ),
        ("text,label\n" + "".join(f"message {n},spam\n" for n in range(20)), (), "one class"),
        ("text,label\ngood day,a\nbad day,b\n", (), "too few rows"),
        (
            "text,label\n" + "".join(f"message {n},{n % 2}\n" for n in range(20)),
            ("--sizes", "2.5"),
            "--sizes",
        ),
        (
            "text,label\n" + "".join(f"message {n},{n % 2}\n" for n in range(20)),
            ("--scheme", "no:such"),
            "no:such",
        ),
    ],
    ids=["missing", "empty", "column", "one class", "few rows", "sizes", "scheme"],
)
def test_bad_input_is_one_line_and_leaves_earlier_output_whole(cli, tmp_path, content, options, message):
    (tmp_path / "overview.csv").write_text("earlier")
    if content is not None:
        (tmp_path / "bad.csv").write_text(content)
    run = cli("analyze", tmp_path / "bad.csv", "--out", tmp_path, "--quiet", *options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err
    assert (tmp_path / "overview.csv").read_text() == "earlier"


@pytest.mark.parametrize("command", ["analyze", "compare"])
@pytest.mark.parametrize(
    ("out", "message"), [(".", "ranking.csv is an input"), ("ranking.csv/x", "not a folder")]
)
def test_an_output_never_replaces_the_data(cli, corpus, tmp_path, command, out, message):
    before = (tmp_path / "data.csv").rename(tmp_path / "ranking.csv").read_bytes()
    run = cli(command, "ranking.csv", "--out", out)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err
    assert (tmp_path / "ranking.csv").read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that nobody can write in")
@pytest.mark.parametrize(
    "command", [["analyze"], ["compare", "absent.csv"], ["train", "absent.csv"], ["reproduce"]]
)
def test_an_unwritable_folder_is_refused_before_any_work(cli, command):
    run = cli(*command, "--out", "/proc/results")
    assert (run.status, run.err.startswith("error: cannot write in /proc")) == (2, True)


def test_compare_takes_the_users_scheme_codes_and_reference(cli, corpus, tmp_path):
    (tmp_path / "own_scheme.py").write_text(OWN_SCHEME)
    classes, labels = np.unique(corpus.labels, return_inverse=True)
    np.save(tmp_path / "oracle.npy", labels)
    write_rows(tmp_path / "model.csv", [classes[::-1], *(0.85 * np.eye(3)[labels] + 0.05)[:, ::-1]])
    options = ("--scheme", "own_scheme:Length", "--codes", "oracle.npy", "--reference", "model.csv")
    run = cli("compare", "data.csv", *options, *QUICK)
    plane = result_in(tmp_path / "results")["planes"]["held-out"]
    assert [rank["scheme"] for rank in plane["ranking"]] == ["oracle", "length"]
    assert (plane["reference"]["source"], plane["reference"]["accuracy"]) == ("user", 1)
    assert "chatter" not in run.out
    assert "oracle" in (tmp_path / "results" / "ranking.csv").read_text()


def test_several_datasets_get_a_folder_each_and_one_table(cli, corpus, tmp_path):
    run = cli("compare", "data.csv", "./data.csv", "--scheme", "hashing", "--scheme", "words-chi2", *QUICK)
    first, second = (result_in(tmp_path / "results" / name) for name in ("data", "data-2"))
    assert first["planes"] == second["planes"]
    assert "data-2" in run.out
    assert "words-chi2" in (tmp_path / "results" / "overview.csv").read_text()


def no_room(*_):
    raise OSError("no room")


def test_after_a_failed_write_the_rerun_resumes(cli, corpus, tmp_path, monkeypatch):
    from ibplane.analysis.held_out import _run as _held_out

    command = ("compare", "data.csv", "--scheme", "hashing", *QUICK)
    with monkeypatch.context() as patch:
        patch.setattr("ibplane.reporting._outputs.report", no_room)
        failed = cli(*command)
    assert (failed.status, "no room" in failed.err) == (2, True)
    monkeypatch.setattr(_held_out, "_tracer", pytest.fail)
    assert cli(*command).status == 0
    assert not (tmp_path / "results" / ".checkpoints").exists()


def test_every_file_is_written_before_anything_is_printed(cli, corpus, tmp_path, monkeypatch):
    def closed(content):
        raise OSError("the reader has gone")

    monkeypatch.setattr("ibplane.cli._console.write_out", closed)
    assert cli("compare", "data.csv", "./data.csv", "--scheme", "hashing", *QUICK).status == 2
    assert len(list((tmp_path / "results").glob("*/result.json"))) == 2
    assert (tmp_path / "results" / "overview.csv").exists()


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(KeyError("oops"), 1, "a bug in ibplane"), (ValueError("oops"), 2, "error: oops")],
)
@pytest.mark.parametrize("debug", ["", "0", "1"])
def test_our_own_fault_is_called_ours_and_debugging_gives_any_traceback(
    cli, monkeypatch, error, status, words, debug
):
    def broken(path):
        raise error

    monkeypatch.setattr("ibplane.reporting._saved.load_result", broken)
    monkeypatch.setenv("IBPLANE_DEBUG", debug)
    run = cli("plot", "result.json")
    assert (run.status, words in run.err, "Traceback" in run.err) == (status, True, debug == "1")


@pytest.mark.parametrize(
    ("words", "warned"),
    [
        (["analyze", "absent.csv", "--seed", 0, "--seed=1"], ["--seed"]),
        (["inspect", "absent.csv", "--header", "--no-header"], ["--header/--no-header"]),
        (["fit", "absent.csv", "--out", "a", "--scheme", "bpe", "--scheme", "pq"], ["--scheme"]),
        (["compare", "absent.csv", "--scheme", "bpe", "--scheme", "pq", "-q", "-q"], []),
        (["plot", "absent.json", "--title", "--title"], []),
    ],
)
def test_a_repeated_option_that_takes_one_value_is_named(cli, tmp_path, monkeypatch, words, warned):
    monkeypatch.chdir(tmp_path)
    assert re.findall(r"warning: (\S+) is given 2 times", cli(*words).err) == warned


@pytest.mark.parametrize(
    "words",
    [
        ("--budget", "1e308"),
        ("--budget", "5e-324"),
        ("--keep", "nan"),
        ("--max-bytes", "inf"),
        ("--folds", 10**400),
    ],
)
def test_an_extreme_number_is_refused_in_one_line(cli, corpus, words):
    run = cli("analyze", "data.csv", "--quiet", *words)
    assert (run.status, run.err.count("\n")) == (2, 1)


@pytest.mark.parametrize(("budget", "others"), [(1e12, 1e308), (1e-9, 5e-324)])
def test_the_most_extreme_numbers_allowed_give_a_result_that_opens(tmp_path, budget, others):
    options = {"budget": budget, "bandwidth": others, "max_bits": others, "folds": 2, "sizes": [4]}
    analyze(make_demo(60), schemes="words-chi2", **options).save(tmp_path / "result.json")
    assert f"budget {budget:,g} bits" in " ".join(summary(load_result(tmp_path / "result.json")).split())
