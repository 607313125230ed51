import json

import pytest

from ibplane.cli._reader import Reader

CONTENT = "text,label,split\nhi,a,train\nwin,b,train\nhi,b,test\nlost,,test\nyo,a,test\n"


def test_the_summary(cli, save):
    run = cli("inspect", save(CONTENT))
    assert run.status == 0
    for line in (
        "Rows        4",
        "H(Y)        1.000 bits",
        "Conflicts   1",
        "train/test 1",
        "line 5: no label",
    ):
        assert line in run.out
    assert "warning: left out 1 row" in run.err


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
