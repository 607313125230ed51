import re

import pytest

from ibplane.reporting import plot_plane, score_table
from tests.reporting.figures.seeded import seeded_results
from tests.reporting.results import decided_result, layer_result, make_result, with_path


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


def test_an_authors_choices_reach_the_figure(cli, saved):
    decided_result(["a", "b"]).save("result.json")
    words = ["--title", "Mine", "--name", "a=PQ (m=8)", "--color", "b=#123456", "--font", "serif"]
    axes = ["--x", "stored-bytes", "--xscale", "linear", "--xlim", "0", "50", "--ylim", "-0.5", "2"]
    assert cli("plot", ".", "--out", "a.svg", *words, *axes).status == 0
    svg = (saved / "a.svg").read_text("utf-8")
    texts = ["Mine", "PQ (m=8)", "Stored bytes of one code", "50", "−0.5"]
    assert [text for text in texts if f"<!-- {text} -->" not in svg] == []
    assert ["#123456" in svg, "DejaVuSerif" in svg, "DejaVuSans" in svg] == [True, True, False]


def test_layers_are_drawn_again(cli, saved):
    layer_result().save("result.json")
    assert cli("plot", ".", "--out", "a.svg", "--scheme", "wide", "-q") == (0, "", "")
    assert "<!-- Step -->" in (saved / "a.svg").read_text("utf-8")


def test_the_folder_of_a_run_gives_a_panel_for_each_dataset_in_its_order_and_a_caption(cli, tmp_path):
    for result in seeded_results(["zebra", "ant"]):
        result.save(
            tmp_path / "run" / f"{result.dataset['name']}-seed-{result.settings['seed']}" / "result.json"
        )
    (tmp_path / "run" / "overview.csv").write_text("dataset,rows\nzebra,1024\nant,1024\n")
    out, again = tmp_path / "a.svg", tmp_path / "run" / "ant-seed-0"
    options = ["--style", "paper", "--width", "4.5", "--highlight", "mine", "--name", "ant=Ants"]
    assert cli("plot", str(tmp_path / "run"), str(again), "--out", str(out), *options).status == 0
    svg = out.read_text("utf-8")
    assert re.findall(r"<!-- (\([a-z]\) .*) -->", svg) == ["(a) zebra", "(b) Ants"]
    assert 'width="324pt"' in svg
    assert "means over 3 seeds" in (tmp_path / "a-caption.txt").read_text()


@pytest.mark.filterwarnings("default:No installed font")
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
        (["result.json", "--x", "stored-bits"], "holds no stored bits"),
        (["result.json", "--name", "First"], "--name First lacks an ="),
        (["result.json", "--color", "first=bleu"], "not a colour"),
        (["result.json", "--xlim", "8", "2"], "the lower first"),
        (["result.json", "--font", "No Such Font"], "no font named"),
        (["result.json", "--scheme", "bpe"], "choose from first, second, third"),
        (["result.json", "--title", "a", "--title", "b"], "each of the 1 panels"),
        (["result.json"], "will not replace it"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(cli, saved, arguments, message):
    (saved / "plane.png").write_text("earlier")
    before = {file: file.read_bytes() for file in saved.iterdir()}
    run = cli("plot", *arguments)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err
    assert {file: file.read_bytes() for file in saved.iterdir()} == before


def test_python_takes_a_folder_or_a_file_as_the_commands_do(tmp_path):
    for result in seeded_results(["ant", "zebra"]):
        result.save(tmp_path / f"{result.dataset['name']}-seed-{result.settings['seed']}" / "result.json")
    assert [ax.get_title() for ax in plot_plane(str(tmp_path), style="paper").axes] == [
        "(a) ant",
        "(b) zebra",
    ]
    assert score_table(tmp_path).to_csv() == score_table(seeded_results(["ant", "zebra"])).to_csv()
    assert len(plot_plane([tmp_path / "ant-seed-0" / "result.json"]).axes) == 1


def test_a_scheme_without_a_stored_size_keeps_its_name_and_is_escaped_in_the_caption(cli, saved):
    with_path(decided_result(["a", "my_own"]), "my_own", stored_bits=None).save("result.json")
    options = ["--x", "stored-bits", "--name", "my_own=Ours", "--style", "paper"]
    assert cli("plot", ".", *options).status == 0
    assert r"unknown: my\_own." in (saved / "plane-caption.txt").read_text()
