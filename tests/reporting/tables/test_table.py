import csv
import io
import shutil
import subprocess

import pytest
from hypothesis import given, strategies as st

from ibplane.reporting import Table, score_table
from ibplane.reporting.planes._scores import ranking_table
from tests.reporting.results import AWKWARD, make_result


def test_text_aligns_numbers_right_and_counts_wide_characters_twice():
    table = Table(["name", "IPAR"], [["垃圾邮", 0.5], ["a\nb", "12.25"], ["c", None]], notes=["In bits."])
    assert str(table).split("\n") == [
        "name     IPAR",
        "垃圾邮    0.5",
        r"a\nb    12.25",
        "c",
        "In bits.",
    ]


def test_a_wide_table_goes_on_in_blocks_that_repeat_the_names():
    lines = str(
        Table(["name", *(letter * 40 for letter in "abc")], [["x" * 90 + "end", 1, 2, 3]])
    ).splitlines()
    assert max(map(len, lines)) <= 100
    assert [line.split() for line in lines[1::3]] == [[f"{'x' * 35}…xxxxxxxxxend", digit] for digit in "123"]


def test_csv_guards_formulas_and_leaves_numbers():
    cells = ["=1+1", "+A1", "-A1", "@x", " =1", "a;=1", "-0.5", -1e-06, 'a,"b"']
    _, row = csv.reader(io.StringIO(Table(list("123456789"), [cells]).to_csv()))
    assert row == ["'=1+1", "'+A1", "'-A1", "'@x", "' =1", "a;'=1", "-0.5", "-1e-06", 'a,"b"']


@given(st.lists(st.text(st.characters(exclude_categories=())), min_size=2, max_size=2))
def test_any_text_stays_in_its_row(cells):
    table = Table(cells, [cells])
    assert [len(row) for row in csv.reader(table.to_csv().splitlines())] == [2, 2]
    assert len(table.to_markdown().splitlines()) == 3
    assert sum(line.endswith(r" \\") for line in table.to_latex().splitlines()) == 2
    assert all(text.encode() for text in (table.to_csv(), table.to_markdown(), table.to_latex()))


def test_markdown_escapes_its_own_signs_and_html():
    assert Table(["a|b", "n"], [["<b>_x_ $y$", 1]]).to_markdown().splitlines() == [
        r"| a\|b | n |",
        "| --- | --: |",
        r"| \<b\>\_x\_ \$y\$ | 1 |",
    ]


def test_latex_names_a_font_for_other_scripts():
    assert "Noto Sans CJK" in Table(["a"], [["垃圾"]]).to_latex()
    assert "Noto" not in Table(["a"], [["café ± ∞"]]).to_latex()


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext"
)
def test_latex_compiles_and_shows_the_text_as_typed(tmp_path):
    names = [*AWKWARD, r"\input{x}", "[a]", "*b", "a&b#c", "x--y", "a|b", "~^"]
    signs = Table(["signs"], [["\"`' ␣ ± ∞ £é"]], notes=["one\n\\bad"])
    tables = (
        ranking_table(make_result(names).planes["held-out"]),
        Table(["x"], [[name] for name in names]),
        signs,
    )
    head = r"\documentclass{article}\usepackage[T1]{fontenc}\begin{document}"
    (tmp_path / "t.tex").write_text(
        "\n\n".join([head, *(t.to_latex() for t in tables), r"\end{document}"]), "utf-8"
    )
    run = {"cwd": tmp_path, "check": True, "capture_output": True}
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "t.tex"], **run
    )
    shown = subprocess.run(["pdftotext", "-layout", "t.pdf", "-"], **run).stdout.decode()
    assert [name for name in names if shown.count(name) < 2] == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_fits_the_width_of_an_article(tmp_path):
    names = [f"words-frequent-{number}" for number in range(18)]
    prose = ["WIN A £1000 PRIZE, call now " * 7, "http://" + "w" * 150]
    tables = [
        ranking_table(make_result(names).planes["held-out"]),
        score_table([make_result(names, name="conference-papers")], transpose=True),
        Table(["row", "label", "prediction", "text"], [[1, "ham", "spam", text] for text in prose]),
        *(Table(["scheme", *["00.0%"] * count], [["mw", *["0.000"] * count]]) for count in range(5, 13)),
    ]
    body = "\n\n".join(table.to_latex() for table in tables)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "t.tex"]
    assert (
        b"Overfull \\hbox"
        not in subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout
    )
    assert all(name in tables[1].to_latex() for name in names)
