import pytest

from tests.reporting.results import make_result


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_result(["first", "second", "third"], ["held-out"]).save("result.json")
    return tmp_path


def test_a_folder_is_enough_and_png_is_the_default(cli, saved):
    assert cli("plot", ".") == (0, "", "Wrote plane.png\n")
    assert (saved / "plane.png").read_bytes().startswith(b"\x89PNG")


def test_the_name_gives_the_format_in_any_case(cli, saved):
    assert cli("plot", "result.json", "--out", "new/a.PDF", "--protocol", "both", "-q") == (0, "", "")
    assert (saved / "new" / "a.PDF").read_bytes().startswith(b"%PDF")


def test_only_the_chosen_schemes_are_drawn(cli, saved):
    assert cli("plot", "result.json", "--out", "a.svg", "--scheme", "first", "--scheme", "third").status == 0
    svg = (saved / "a.svg").read_text("utf-8")  # which holds each text in a comment
    assert [entry in svg for entry in ("1. third", "second", "3. first")] == [True, False, True]


def test_a_missing_font_is_one_warning(cli, saved):
    make_result(protocols=["paper"], name="\U0010fff0").save("result.json")
    run = cli("plot", "result.json", "--out", "a.svg", "-q")
    assert (run.status, run.err.count("\n")) == (0, 1)
    assert run.err.startswith("warning: No installed font")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "is not a file"),
        (["plane.png"], "not valid JSON"),
        (["result.json", "--out", "result.json"], "end it in .png, .pdf or .svg"),
        (["result.json", "--protocol", "paper"], "choose held-out"),
        (["result.json", "--scheme", "bpe"], "choose from first, second, third"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(cli, saved, arguments, message):
    (saved / "plane.png").write_text("earlier")
    before = {file: file.read_bytes() for file in saved.iterdir()}
    run = cli("plot", *arguments)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err
    assert {file: file.read_bytes() for file in saved.iterdir()} == before
