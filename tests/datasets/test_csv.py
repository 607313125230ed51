import bz2
import csv
import gzip
import lzma

import pytest

from ibplane.datasets import load_batches, load_texts
from tests.datasets.writers import HEADER, LABELS, ROWS, TEXTS, archive, delimited, said

CLEAN = delimited([HEADER, *ROWS])
BODY = delimited(ROWS)
FLIPPED = [(label, text) for text, label in ROWS]
NUMBERED = [(index, *row) for index, row in enumerate(ROWS)]

SAME_DATA = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("ham\n", "ham\r\n"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": delimited([HEADER, *ROWS], delimiter=";"),
    "bars": delimited([HEADER, *ROWS], delimiter="|"),
    "tabs": delimited([HEADER, *ROWS], delimiter="\t"),
    "tabs without quoting": "".join(f"{text}\t{label}\n" for text, label in [HEADER, *ROWS]),
    "sep line": "sep=~\n" + delimited([HEADER, *ROWS], delimiter="~"),
    "title": "Messages\n\n" + CLEAN,
    "padded title": "Messages,\n,\n" + CLEAN,
    "title with a comma": "Messages, March\nTitle,My export\n" + CLEAN,
    "title, unusual header": "Export\nWortlaut,Sorte\n" + BODY,
    "title, no header": "My messages\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("spam\n", "spam\n\n,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": "text,label\n" + BODY.replace("\n", ",\n"),
    "header case and spaces": " TEXT , Label \n" + BODY,
    "space after separator": "".join(f'{y}, "{t.replace(chr(34), chr(34) * 2)}"\n' for t, y in ROWS),
    "other names": "reviewText,airline_sentiment\n" + BODY,
    "unusual names": "Wortlaut,Sorte\n" + BODY,
    "column named after a class": "text,spam\n" + BODY,
    "pandas' default names": "0,1\n" + BODY,
    "no header": BODY,
    "no header, label first": delimited(FLIPPED),
    "no header, ids": delimited(NUMBERED),
    "no header, semicolons": delimited(FLIPPED, delimiter=";"),
    "reordered": delimited([("label", "text"), *FLIPPED]),
    "index column": delimited([("", *HEADER), *NUMBERED]),
    "extra columns": delimited(
        [("user_id", "Wortlaut", "Sorte", "when"), *((i % 2, t, y, f"2024-01-0{i}") for i, t, y in NUMBERED)]
    ),
    "all quoted": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "unquoted commas": "".join(f"{text},{label}\n" for text, label in [HEADER, *ROWS]),
    "unquoted commas, no header": "".join(f"{label},{text}\n" for text, label in ROWS),
    "header repeated": delimited([HEADER, *ROWS[:4], HEADER, *ROWS[4:]]),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": archive({"messages.csv": CLEAN, "README.md": "About", "__MACOSX/._messages.csv": "x"}),
}


@pytest.mark.parametrize("name", ["data.csv", "data", "data.json"])
@pytest.mark.parametrize("variant", SAME_DATA)
def test_files_as_people_save_them(read, variant, name):
    corpus = read(SAME_DATA[variant], name)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_a_clean_file_has_notes_and_no_warnings(read):
    corpus = read(CLEAN)
    assert corpus.notes == ["data.csv (CSV): text from 'text'; label from 'label'"]
    assert (corpus.name, corpus.warnings, corpus.left_out, corpus.positions) == ("data", [], [], None)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (SAME_DATA["windows-1252"], "(CSV, cp1252)"),
        (SAME_DATA["unquoted commas"], "spills into further cells in 1 row (data.csv, line 2)"),
        (SAME_DATA["title, no header"], "1 title row skipped, no header"),
        (SAME_DATA["header repeated"], "left out 1 row (data.csv, line 6) with the header again"),
        (
            CLEAN + "Hello there,ham,check this\n",
            "beyond the last column are not read in 1 row (data.csv, line 10)",
        ),
        ('label,text\nham,"Hello\nspam,win\nham,bye"\nspam,cash\n', "look like rows of their own"),
    ],
)
def test_doubtful_readings_are_told(read, content, warning):
    assert warning in said(read(content))


@pytest.mark.parametrize(
    ("end", "inner", "expected"), [("\n", "\n", "\n"), ("\r\n", "\r\n", "\n"), ("\n", "\r\n", "\r\n")]
)
def test_quoted_line_breaks(read, end, inner, expected):
    corpus = read(f'text,label{end}"a{inner}{inner}b",x{end}c,y{end}')
    assert corpus.texts == [f"a{expected}{expected}b", "c"]


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("closing", ["bye", 'he said "bye" twice'])
def test_a_stray_quote_merges_no_rows(read, separator, closing):
    texts = ['"Hello there', "win cash", closing, "free entry"]
    corpus = read("".join(f"{y}{separator}{t}\n" for y, t in zip("abab", texts, strict=True)))
    assert corpus.texts == texts


def test_two_stray_quotes_in_a_tsv_file_merge_no_rows(read):
    assert read('a\t"Hello\nb\twin\na\tbye"\nb\tcash\n').texts == ['"Hello', "win", 'bye"', "cash"]


def test_a_tsv_file_may_open_with_a_quoted_line_break(read):
    assert read('"one\ntwo"\ta\nthree\tb\nfour\ta\n').texts == ["one\ntwo", "three", "four"]


def test_a_first_row_of_a_rare_class_is_not_a_header(read):
    assert read("This first message is of its own kind,other\n" + BODY).labels == ["other", *LABELS]


def test_a_first_row_without_a_label_is_no_sample(read):
    assert read(",Hello there\n" + delimited(FLIPPED)).texts == TEXTS


def test_texts_keep_their_leading_spaces(read):
    assert read("label,text\n" + "a, one\nb, two\n" * 10).texts == [" one", " two"] * 10


def test_a_short_first_row_is_not_a_header(read):
    assert read("Ok,ham\n" + BODY).texts == ["Ok", *TEXTS]


def test_a_text_that_is_a_column_name_is_not_a_header(read):
    assert read(BODY + "message,ham\n" + BODY).texts == [*TEXTS, "message", *TEXTS]


def test_a_class_that_is_a_column_name_is_not_a_header(read):
    rows = [(text, {"ham": "question", "spam": "comment"}[label]) for text, label in ROWS]
    assert read(delimited(rows)).texts == TEXTS


def test_rows_without_a_label_are_reported_with_their_place(read):
    corpus = read('label,text\na,one\n,"two\nlines"\n\n ,three\nb,four\nstray line\n')
    assert (corpus.texts, corpus.positions) == (["one", "four"], [0, 3])
    assert corpus.left_out == [
        ("data.csv, line 3", "no label"),
        ("data.csv, line 6", "no label"),
        ("data.csv, line 8", "too few cells"),
    ]
    assert "left out 2 rows (from data.csv, line 3) with no label" in said(corpus)


def test_options_override_each_choice(read):
    content = 'a~b\nż~x\n"q~y\n'.encode("cp1250")
    options = {"separator": "~", "encoding": "cp1250", "header": False, "quotes": False, "skip_rows": 1}
    corpus = read(content, text_column=1, label_column=2, **options)
    assert (corpus.texts, corpus.labels) == (["ż", '"q'], ["x", "y"])


def test_long_documents_leave_the_csv_module_as_it_was(read):
    before = csv.field_size_limit()
    assert len(read(f"text,label\n{'word ' * 100_000},a\nshort,b\n").texts[0]) == 500_000
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no rows of data"),
        ("text,label\n", {}, "no rows of data"),
        ("label\na\nb\n", {}, "no column holds texts"),
        ("text,label\n,a\n,b\n", {}, "every text of data is empty"),
        ("text,label\na,\nb,\n", {}, "no row of data has a label"),
        (CLEAN + '"cut off in the mid', {}, "a quote in line 10 does not close"),
        ("label,text,source\na,one, two,web\nb,three,app\n", {}, "line 2 has 4 cells where the table has 3"),
        (gzip.compress(CLEAN.encode())[:-20], {}, "cut off or damaged"),
        (archive({"a.csv": CLEAN})[:-20], {}, "zip archive or workbook is cut off"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", {}, "save it as xlsx or CSV"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not text in utf-8"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding"),
        (CLEAN, {"separator": "::"}, "one character"),
        (CLEAN, {"format": "xml"}, "unknown format"),
    ],
)
def test_bad_input_names_its_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize("fence", ["```", "```csv"])
@pytest.mark.parametrize("dialect", [{}, {"delimiter": "\t"}, {"lineterminator": "\r\n"}])
@pytest.mark.parametrize("columns", [1, 2])
def test_a_markdown_fence_around_the_table_is_no_text(save, small_pieces, fence, dialect, columns):
    end, rows = dialect.get("lineterminator", "\n"), [row[:columns] for row in [HEADER, *ROWS * 20]]
    name = "data.tsv" if "delimiter" in dialect else "data.csv"
    path = save(f"{fence}{end}{delimited(rows, **dialect)}```{end}", name)
    assert load_texts(path).texts == TEXTS * 20
    assert [text for batch in load_batches(path) for text in batch.texts] == TEXTS * 20


def test_backticks_are_a_text_where_no_fence_opens(save):
    texts = ["See you soon", "```", "Call me later"]
    assert load_texts(save("\n".join(["text", *texts]))).texts == texts


@pytest.mark.parametrize(
    "content",
    [
        f"``` CSV\n{CLEAN}```",
        f"````csv\n{CLEAN}````\n",
        f"~~~\n{CLEAN}~~~\n\n",
        f"Sure, here is the table:\n\n```csv\n{CLEAN}```\n",
        f"```csv\n{CLEAN}```\n".replace("\n", "\r"),
        f"```\n{BODY}```\n",
    ],
)
def test_other_ways_to_fence_a_table(save, content):
    assert load_texts(save(content)).texts == TEXTS


def test_words_after_the_closing_fence_are_no_rows(save, small_pieces):
    batches = list(load_batches(save(f"```csv\n{CLEAN}{BODY * 19}```\n\nAsk for more\nGoodbye\n")))
    assert [text for batch in batches for text in batch.texts] == TEXTS * 20
    assert "only what is inside its fence" in said(batches[0])


def test_a_code_block_inside_a_cell_stays_whole(save):
    rows = [("Try\n```python\nprint(1)\n```\nand see", "ham"), ("```", "spam"), *ROWS]
    table = delimited([HEADER, *rows])
    for content in (table, f"```csv\n{table}```\n"):
        assert load_texts(save(content)).texts == [text for text, _ in rows]
