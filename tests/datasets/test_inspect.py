import json
import re
from pathlib import Path

import numpy as np
import pytest

from ibplane import datasets
from ibplane.cli._reader import Reader
from ibplane.datasets import load_corpus
from tests.datasets.writers import ROWS, delimited, npz

CONTENT = "text,label,split\nhi,a,train\nwin,b,train\nhi,b,test\nlost,,test\nyo,a,test\n"


def test_the_summary(cli, save):
    run = cli("inspect", save(CONTENT))
    assert run.status == 0
    for line in (
        "Rows        4",
        "H(Y)        1.000 bits",
        "Conflicts   1",
        "train/test 1",
        "1 with no label, from data.csv, line 5",
    ):
        assert line in run.out


def test_json_is_alone_on_stdout(cli, save):
    summary = json.loads(cli("inspect", save(CONTENT), "--json").out)
    assert (summary["rows"], summary["classes"]) == (4, {"a": 2, "b": 2})
    assert summary["left_out"] == [{"place": "data.csv, line 5", "reason": "no label"}]


def test_one_class_can_be_inspected(cli, save):
    assert "H(Y)        0.000 bits" in cli("inspect", save("text,label\na,x\nb,x\n")).out


def test_a_reader_gives_the_arguments_that_repeat_it(cli, save):
    reader = Reader(text_column=["3", "2"], label_column="1", header=False, skip_rows=0, separator="tab")
    path = save("label\ttext\tmore\nx\ta\tb\n")
    assert reader.corpus(str(path), quiet=True).texts == ["more text", "b a"]
    assert "  label: 'more text'\n  x: 'b a'" in cli("inspect", path, *reader.arguments()).out


@pytest.mark.parametrize("content", ["", "text\nhello\n", b"\x1f\x8b\x08"])
def test_bad_input_is_one_line_and_status_2(cli, save, content):
    run = cli("inspect", save(content))
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert run.err.startswith("error: data.csv: ")


def test_vectors_and_groups(cli, save):
    content = npz(
        X=np.eye(4, 7), y=list("abab"), groups=[1, 1, 2, 1], split=["train", "train", "test", "test"]
    )
    out = cli("inspect", save(content, "data.npz")).out
    for line in "Dimensions  7", "Groups      2 (in both splits: train/test 1)", "b: 0 1 0 0 0 0 ...":
        assert line in out


def test_python_hears_of_arguments_and_the_command_line_of_flags(cli, save):
    path = save(delimited([("pros", "cons", "label"), *((text, text, label) for text, label in ROWS)]))
    with pytest.raises(ValueError, match="give `text_column`"):
        load_corpus(path)
    assert "give --text-column" in cli("inspect", path).err
    assert "give --split-column none" in cli("inspect", path, "--split-column", 1, "--text-column", 1).err


def test_the_library_names_only_options_that_exist():
    files = [path for path in Path(datasets.__file__).parent.rglob("*.py") if path.name != "_words.py"]
    source = "".join(path.read_text() for path in files)
    assert not re.search(r"(?<![-\w])--[a-z]", source)
    named = re.findall(r"""option\(['"](\w+)""", source)
    assert len(named) > 20
    assert set(named) <= vars(Reader()).keys()


def test_a_cell_that_spells_an_argument_is_quoted_as_it_is(cli, save):
    run = cli("inspect", save("text,label\na,x\nb,`header`\n"), "--positive", "z")
    assert "give --positive one of '`header`', 'x'" in run.err
