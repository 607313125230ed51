import json

import pandas as pd
import pytest

from ibplane.datasets import load_texts
from tests.datasets.writers import HEADER, LABELS, LINES, ROWS, TABLES, TEXTS, archive, parquet, workbook

FRAME = pd.DataFrame(ROWS, columns=HEADER)
RECORDS = FRAME.to_dict("records")


@pytest.mark.parametrize(
    "content",
    [
        *(FRAME.to_json(orient=o) for o in ("records", "columns", "index", "split", "table", "values")),
        json.dumps(FRAME.to_dict("list")),
        f"```json\n// exported today\n{json.dumps(RECORDS)}\n```\n",
        json.dumps({"version": 1, "rows": RECORDS}),
        json.dumps([{"text": text, "meta": {"label": [label]}} for text, label in ROWS]),
        json.dumps([*RECORDS[:-1], {"Label": LABELS[-1], "TEXT": TEXTS[-1]}]),
        "\r\n\r\n".join(json.dumps(record, indent=2) for record in RECORDS).encode("utf-16"),
    ],
)
def test_shapes_of_json(read, content):
    corpus = read(content, "data.txt")
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_json_of_classes_and_of_splits(read):
    assert read(json.dumps({"a": TEXTS[:2], "b": TEXTS[2:4]})).labels == ["a", "a", "b", "b"]
    assert read(json.dumps({"train": RECORDS[:7], "val": RECORDS[7:]})).split == ["train"] * 7 + ["dev"]


def test_mixed_json_types(read):
    pairs = [
        ('"a"', "1"),
        ("1.50", '"1"'),
        ("null", "1.0"),
        ('"\\ud83d"', "0"),
        ('"d"', "null"),
        ('"e"', "NaN"),
    ]
    corpus = read("".join(f'{{"text": {text}, "label": {label}}}\n' for text, label in pairs))
    assert (corpus.texts, corpus.labels) == (["a", "1.50", "", "\ufffd"], ["1", "1", "1", "0"])
    assert [row.place for row in corpus.left_out] == ["data.csv, record 5", "data.csv, record 6"]


def test_numbers_in_workbooks_and_parquet_are_whole_labels(read):
    labels = [1.0, 0.0, None, 2.5]
    for content in (
        workbook(A=[HEADER, *zip("abcd", labels, strict=True)]),
        parquet({"text": list("abcd"), "label": labels}),
    ):
        corpus = read(content)
        assert (corpus.labels, corpus.positions) == (["1", "0", "2.5"], [0, 1, 3])


def test_a_workbook_with_a_cover_sheet_and_a_table_away_from_the_corner(read):
    rows = [["Messages"], [], *([None, *row] for row in [HEADER, *ROWS])]
    corpus = read(workbook(Cover=[["About this"], ["Made in March"]], Data=rows))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert "sheet 'Data'" in corpus.notes[0]


def test_several_sheets_need_a_choice(read):
    content = workbook(May=[HEADER, *ROWS[:3]], June=[HEADER, *ROWS[3:]])
    with pytest.raises(ValueError, match=r"'May', 'June'.*`sheet`"):
        read(content)
    assert read(content, sheet="june").texts == TEXTS[3:]


def test_fasttext_labels_may_follow_the_text(read):
    corpus = read("good, very __label__a\n__label__b bad, very\nno label\n__label__a\n")
    assert (corpus.texts, corpus.labels) == (["good, very", "bad, very", ""], ["a", "b", "a"])
    assert corpus.left_out == [("data.csv, line 3", "no label")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLES["jsonl"](ROWS)[:-9], "JSON is broken at line 8"),
        ('[{"text": "a", "label": ["x", "y"]}]', "row 1 has several labels.*`positive`"),
        ('{"text": ["a", "b"], "label": ["x"]}', "lists differ in length"),
        ('[{"text": "a", "label": "x"}, "b"]', "record 2 is not an object"),
        ('{"a":' * 5000, "nested too deeply"),
        ("__label__a __label__b both\n__label__a one\n", r"row 1 has several labels \('a', 'b'\)"),
        (TABLES["parquet"](ROWS)[:-30], "Parquet file is cut off"),
        (archive({"[Content_Types].xml": "<"}), "xlsx workbook is cut off or damaged"),
        (archive({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "an OpenDocument"),
        ("\n".join(TEXTS), "no labels"),
        ("@united late again\n@delta thank you\n" * 5, "no labels"),
        ("text\n" + "What is it\nHow is it\n" * 5, "no labels"),
    ],
    ids=range(12),
)
def test_bad_input_names_its_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "data")


@pytest.mark.parametrize(
    ("content", "name", "texts"),
    [
        ("one\n\nthree\u2028still\x85three\r\n", "a.txt", ["one", "", "three\u2028still\x85three"]),
        ("Hi, you\nHi, me\nOh, no\nOh, yes\n", "a.txt", ["Hi, you", "Hi, me", "Oh, no", "Oh, yes"]),
        ("Hi, you\nOh, no\n", "a.csv", ["Hi, you", "Oh, no"]),
        ('"Hello\nbye"\n', "a.txt", ['"Hello', 'bye"']),
        ("[urgent] call me\n{name} won\n", "a.txt", ["[urgent] call me", "{name} won"]),
        ("just one", "a", ["just one"]),
        ("I won\nI lost\nWe won\nWe lost\n", "a.txt", ["I won", "I lost", "We won", "We lost"]),
        ('text\n"a\nb"\n""\n\nc, d\n', "a.csv", ["a\nb", "", "", "c, d"]),
        ('"a, b"\n"c\nd"\n', "a.csv", ["a, b", "c\nd"]),
        ("id,text\n1,a\n2,\n3,c\n", "a.csv", ["a", "", "c"]),
        ("1,see you soon\n2,win a prize\n", "a.csv", ["see you soon", "win a prize"]),
        ("text,label\na,\nb,x\n", "a.csv", ["a", "b"]),
        ('["a", "", null]', "a.json", ["a", "", ""]),
        ('"a"\n"b\\nc"\n', "a.jsonl", ["a", "b\nc"]),
        ('{"text": "a"}\n{}\n', "a.jsonl", ["a", ""]),
        (workbook(A=[["Text"], ["a"], [], ["c"]]), "a.xlsx", ["a", "", "c"]),
        ("0 a b\n1 c d\n0 e f\n1 g\n", "a.txt", ["a b", "c d", "e f", "g"]),
        (LINES["fasttext"](ROWS), "a.txt", TEXTS),
        (LINES["tabbed"](ROWS), "a", TEXTS),
        ({"b.txt": "two", "a.txt": "one\n"}, "inbox", ["one", "two"]),
    ],
    ids=range(20),
)
def test_one_text_for_each_row(save, content, name, texts):
    assert load_texts(save(content, name)).texts == texts


def test_texts_that_may_start_with_a_label_are_kept_whole_with_a_warning(save):
    path = save(LINES["labelled"](ROWS * 2), "a.txt")
    assert "`format='labelled-lines'`" in load_texts(path).warnings[0]
    assert load_texts(path, format="labelled-lines").texts == TEXTS * 2


def test_a_table_has_no_texts_to_load(save):
    with pytest.raises(ValueError, match=r"no column .* holds texts"):
        load_texts(save("age,height\n31,1.7\n45,1.8\n"))


def test_a_cell_that_is_merged_down_belongs_to_each_of_its_rows(read, tmp_path):
    frame = FRAME.assign(shop=["north"] * 3 + ["south"] * 5, visit=range(8)).set_index(["shop", "visit"])
    frame.to_excel(tmp_path / "merged.xlsx", merge_cells=True)
    corpus = read((tmp_path / "merged.xlsx").read_bytes(), group_column="shop")
    assert (corpus.texts, corpus.groups) == (TEXTS, ["north"] * 3 + ["south"] * 5)
