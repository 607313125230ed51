"""Data as its makers and their tools lay it out."""

import io
import json
import subprocess
import sys
import tarfile
import zipfile

import pyarrow as pa
import pytest

from ibplane.datasets import load_corpus
from tests.datasets.writers import (
    HEADER,
    LABELS,
    ROWS,
    TEXTS,
    archive,
    arrow_parquet,
    arrow_stream,
    delimited,
    jsonl,
    lines,
    parquet,
    table,
    workbook,
)

CODES = [int(label == "spam") for label in LABELS]
TAGS = lines(" ".join("O" for _ in text.split()) for text in TEXTS)
NUMBERED = {"text": TEXTS, "label": CODES}
CLASSES = ["ham", "spam"]
OF = {name: [text for text, label in ROWS if label == name] for name in CLASSES}


def tar(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as out:
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content.encode())
            out.addfile(member, io.BytesIO(content.encode()))
    return data.getvalue()


def task(text, *labels, **more):
    results = [[{"from_name": "kind", "type": "choices", "value": {"choices": [label]}}] for label in labels]
    return {"id": 1, "data": {"text": text}, "annotations": [{"result": one} | more for one in results]}


def arff_cell(text):
    return "'" + text.replace("'", "\\'") + "'"


SAME_ROWS = {
    "parallel": {"sentences.txt": lines(TEXTS), "labels.txt": lines(LABELS)},
    "parallel by suffix": {"mail.text": lines(TEXTS), "mail.label": lines(["label", *LABELS])},
    "parallel with tags": {"seq.in": lines(TEXTS), "seq.out": TAGS, "label": lines(LABELS)},
    "parallel with a mapping": {
        "text.txt": lines(TEXTS),
        "y.txt": lines(CODES),
        "mapping.txt": "0\tham\n1\tspam",
    },
    "parallel tables": {"X.csv": table(id=range(8), text=TEXTS), "y.csv": table(id=range(8), kind=LABELS)},
    "a table beside its class names": {"train.csv": delimited([HEADER, *ROWS]), "labels.txt": lines(CLASSES)},
    "tar": tar({f"mail/{name}.txt": lines(OF[name]) for name in CLASSES}),
    "labelled files": {
        "may.txt": lines(f"{t}\t{y}" for t, y in ROWS[:4]),
        "june.txt": lines(f"{t}\t{y}" for t, y in ROWS[4:]),
    },
    "class names in parquet": arrow_parquet(NUMBERED, label=CLASSES),
    "class names of another column": arrow_parquet(
        {"text": TEXTS, "odd": CODES, "n": [1, 2] * 4}, odd=CLASSES
    ),
    "save_to_disk": {
        "data-00000-of-00001.arrow": arrow_stream(NUMBERED, label=CLASSES),
        "cache-1a2b.arrow": arrow_stream(NUMBERED),
        "dataset_info.json": "{}",
        "state.json": "{}",
    },
    "spark": {
        "part-00000-ab.snappy.parquet": parquet({"text": TEXTS, "label": LABELS}),
        "part-00001-ab.snappy.parquet": parquet({"text": [], "label": []}),
        ".part-00000-ab.snappy.parquet.crc": "x",
        "_SUCCESS": "",
    },
    "spark csv": {
        "part-00000-c000.csv": "",
        "part-00001-c000.csv": delimited(ROWS[:6], doublequote=False, escapechar="\\", quoting=1),
        "part-00002-c000.csv": delimited(ROWS[6:]),
    },
    "spark partitions": {f"label={y}/part-0.parquet": parquet({"text": OF[y]}) for y in CLASSES}
    | {"_SUCCESS": ""},
    "spark partitions of lines": {f"label={y}/part-0.txt": lines(OF[y]) for y in CLASSES},
    "spark partitions of csv": {f"label={y}/part-0.csv": delimited(zip(OF[y])) for y in CLASSES},
    "spark partitions by other columns": {
        f"year=1/kind={y}/part-0.json": jsonl({"text": t} for t in OF[y]) for y in CLASSES
    },
    "label studio": json.dumps([task(*row) for row in ROWS]),
    "label studio, short": json.dumps(
        [{"text": t, "sentiment": {"choices": [y]}, "annotator": 1} for t, y in ROWS]
    ),
    "prodigy's choices": jsonl(
        {"text": t, "options": [{"id": y}], "accept": [y], "answer": "accept"} for t, y in ROWS
    ),
    "doccano": jsonl({"id": 1, "text": text, "label": [label], "Comments": []} for text, label in ROWS),
    "rasa": 'version: "3.1"\nnlu:\n- synonym: x\n  examples: |\n    - y\n'
    + "".join(f"- intent: {y}\n  examples: |\n" + lines(f"    - {t}" for t in OF[y]) for y in CLASSES)
    .replace("noon", "[noon](time)")
    .replace("station", '[station]{"entity": "place"}'),
    "rasa's json": json.dumps(
        {"rasa_nlu_data": {"common_examples": [{"text": t, "intent": y, "entities": []} for t, y in ROWS]}}
    ),
    "intents": json.dumps(
        {"intents": [{"tag": y, "patterns": OF[y], "responses": ["Fine"]} for y in CLASSES]}
    ),
    "yaml records": lines(f"- text: {json.dumps(text)}\n  label: {label}" for text, label in ROWS),
    "arff": "% mail\n@RELATION mail\n@ATTRIBUTE\t'the words'\tSTRING\n@attribute sent date 'yyyy'\n"
    "@attribute kind {ham, spam}\n@DATA\n" + lines(f"{arff_cell(text)},2020,{label}" for text, label in ROWS),
    "unquoted, with spaces": lines(f"{label}, {text}" for text, label in [HEADER, *ROWS]),
}


@pytest.mark.parametrize("form", SAME_ROWS)
def test_the_same_rows_in_every_layout(read, form):
    corpus = read(SAME_ROWS[form], "data")
    assert sorted(zip(corpus.texts, corpus.labels, strict=True)) == sorted(ROWS)


def by_split(make):
    return {name: make(rows) for name, rows in (("train", ROWS[:4]), ("val", ROWS[4:6]), ("test", ROWS[6:]))}


def columns(rows):
    return {"text": [text for text, _ in rows], "label": [CLASSES.index(label) for _, label in rows]}


SAME_SPLITS = {
    "json pairs": json.dumps(by_split(list)),
    "json columns": json.dumps(
        by_split(lambda rows: dict(zip(HEADER, zip(*rows, strict=True), strict=True)))
    ),
    "parallel in folders": by_split(
        lambda rows: {"seq.in": lines(t for t, _ in rows), "label": lines(y for _, y in rows)}
    ),
    "parallel side by side": {
        f"{name}_{role}.txt": lines(row[index] for row in rows)
        for name, rows in by_split(list).items()
        for index, role in enumerate(("text", "labels"))
    },
    "save_to_disk": by_split(
        lambda rows: {"data-00000-of-00001.arrow": arrow_stream(columns(rows), label=CLASSES)}
    )
    | {"dataset_dict.json": "{}"},
    "hub": {
        f"data/{k}-00000-of-00001.parquet": arrow_parquet(columns(rows), label=CLASSES)
        for k, rows in by_split(list).items()
    },
    "two formats of each": {
        f"{k}{end}": delimited([HEADER, *rows])
        for k, rows in by_split(list).items()
        for end in (".csv", ".txt")
    },
    "beside another folder": {f"{k}.csv": delimited([HEADER, *rows]) for k, rows in by_split(list).items()}
    | {"raw/a.txt": "x"},
}


@pytest.mark.parametrize("form", SAME_SPLITS)
def test_the_same_splits_in_every_layout(read, form):
    corpus = read(SAME_SPLITS[form], "data")
    assert (corpus.texts, corpus.labels, corpus.split) == (
        TEXTS,
        LABELS,
        ["train"] * 4 + ["dev"] * 2 + ["test"] * 2,
    )


def test_one_of_parallel_files_stands_for_both(save):
    folder = save(
        SAME_SPLITS["parallel side by side"] | {"mail.txt": lines(f"{y} {t}" for t, y in ROWS)}, "data"
    )
    assert load_corpus(folder / "train_text.txt").labels == LABELS[:4]
    assert load_corpus(save(SAME_ROWS["parallel with tags"]) / "seq.in").labels == LABELS
    folder = save({"data.txt": lines(f"{y} {t}" for t, y in ROWS), "labels.txt": lines(CLASSES)})
    assert load_corpus(folder / "data.txt").labels == LABELS


@pytest.mark.parametrize("options", [{}, {"label_column": 2, "text_column": 4}])
def test_a_test_file_with_other_columns_and_no_labels(read, options):
    rows = lines(
        f"src{n // 4}\t{1 - y}\t{'*' * y}\t{text}"
        for n, (text, y) in enumerate(zip(TEXTS, CODES, strict=True))
    )
    test = "index\tsentence\n" + lines(f"{n}\t{text}" for n, text in enumerate(TEXTS))
    corpus = read(
        {"train.tsv": rows, "dev.tsv": rows, "test.tsv": test, "original/raw/a.tsv": rows}, "cola", **options
    )
    assert (corpus.texts, corpus.labels) == (TEXTS * 2, [str(1 - y) for y in CODES] * 2)
    assert "cola/test.tsv is not read, since it has no labels" in corpus.notes


def test_a_test_file_of_ids_and_texts_without_a_header(read):
    files = {"train.csv": delimited(zip(CODES, TEXTS, strict=True)), "test.csv": delimited(enumerate(TEXTS))}
    assert read(files, "data").texts == TEXTS


def test_class_files_that_only_seem_to_be_something_else(read):
    assert set(read({f"{y}.csv": table(text=TEXTS) for y in ("bus", "train")}, "data").labels) == {
        "bus",
        "train",
    }
    assert read({"gold.txt": lines(TEXTS), "iron.txt": lines(TEXTS)}, "data").labels[7:9] == ["gold", "iron"]
    assert len(read({"a.txt": "yes\nfine\n" * 4, "b.txt": "no\nbad\n" * 4}, "data").texts) == 16
    assert len(read({"code.txt": lines(TEXTS), "text.txt": lines(TEXTS)}, "data", format="lines").texts) == 16


@pytest.mark.parametrize("name", ["{}_{}.txt", "{}.{}", "{1}.{0}.txt"])
def test_a_file_for_each_class_and_split(read, name):
    corpus = read({name.format(part, y): lines(OF[y]) for part in ("train", "test") for y in CLASSES}, "data")
    assert (corpus.labels, corpus.split) == (sorted(LABELS) * 2, ["train"] * 8 + ["test"] * 8)


def test_several_files_of_one_split_may_overlap(read):
    corpus = read({f"{name}.csv": table(**NUMBERED) for name in ("train", "train_small", "test")}, "data")
    assert corpus.warnings == [
        "data: train.csv, train_small.csv make one split; check that they do not overlap"
    ]


def test_hidden_test_labels(read):
    hidden = arrow_parquet(NUMBERED | {"label": [-1] * 8}, label=CLASSES)
    corpus = read({"train.parquet": SAME_ROWS["class names in parquet"], "test.parquet": hidden}, "data")
    assert (corpus.labels, corpus.split) == (LABELS, None)
    assert "data/test.parquet is not read, since it has no labels" in corpus.notes


def test_verdicts_of_annotators(read):
    answers = ["accept"] * 5 + ["reject", "reject", "ignore"]
    corpus = read(
        jsonl({"text": t, "label": y, "answer": a} for (t, y), a in zip(ROWS, answers, strict=True))
    )
    assert (corpus.labels, len(corpus.left_out)) == (LABELS[:5], 3)
    corpus = read(
        jsonl({"text": t, "label": "RUDE", "answer": a} for t, a in zip(TEXTS, answers, strict=True))
    )
    assert corpus.labels == ["RUDE"] * 5 + ["not RUDE"] * 2
    tasks = [
        task("a", "x", "y", "y"),
        task("b", "x", "y"),
        task("c"),
        task("d", "x", was_cancelled=True),
        task("e", "x"),
    ]
    corpus = read(json.dumps(tasks))
    assert (corpus.labels, corpus.left_out[0].reason) == (["y", "x"], "no label")


@pytest.mark.parametrize(
    "names",
    [("premise", "hypothesis"), ("sentence1", "sentence2"), ("text_a", "text_b"), ("#1 String", "#2 String")],
)
def test_pairs_are_joined(read, names):
    pairs = dict(zip(names, ([TEXTS[0]] * 4 + [TEXTS[1]] * 4, TEXTS), strict=True))
    corpus = read(table(genre="aabbaabb", sentence1_parse=TEXTS, **pairs, gold_label=LABELS))
    assert (corpus.texts[2], corpus.labels) == (f"{TEXTS[0]} {TEXTS[2]}", LABELS)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_lone_carriage_return_stays_in_its_text(read, end, order):
    rows = [HEADER, ("one\rtwo\rthree", "a"), ("four", "b"), ("five\rsix", "a")]
    content = "".join(",".join(row[::order]) + end for row in rows)
    assert read(content).texts == [text for text, _ in rows[1:]]
    assert read(content + ",".join(("x", "a")[::order]) + "\r" + ",".join(("y", "b")[::order])).texts[3:] == [
        "x",
        "y",
    ]


def test_a_rejoined_text_keeps_its_own_spacing(read):
    assert read("label, text\na, 1,000 cups,  or so, then\nb, fine\n").texts == [
        "1,000 cups,  or so, then",
        "fine",
    ]


def test_a_typed_escape_in_a_workbook_stays(read):
    with zipfile.ZipFile(io.BytesIO(workbook(A=[HEADER, ("aXb", "x"), ("cYd", "y")]))) as book:
        files = {
            name: book.read(name).replace(b"aXb", b"a_x005F_x0020_b").replace(b"cYd", b"c_x000D_d")
            for name in book.namelist()
        }
    assert read(archive(files)).texts == ["a_x0020_b", "c\rd"]


def test_nanoseconds_without_pandas_and_plain_csv_without_heavy_libraries(save):
    kinds = pa.duration("ns"), pa.timestamp("ns", "UTC"), pa.time64("ns")
    times = {f"t{n}": pa.array(range(8), kind) for n, kind in enumerate(kinds)}
    path = save(arrow_parquet(NUMBERED | times | {"laps": pa.array([[1]] * 8, pa.list_(kinds[0]))}))
    code = f"""
import sys
sys.modules["pandas"] = None
from ibplane.datasets import describe, load_corpus
heavy = {{"pyarrow", "openpyxl", "pooch", "yaml", "arff", "sklearn", "numba"}}
corpus = load_corpus({str(save(table(**NUMBERED)))!r})
describe(corpus)
print(heavy & {{*sys.modules}})
print(load_corpus({str(path)!r}))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True)
        == "set()\n<Corpus 'data': 8 documents, 2 classes>\n"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"a.txt": lines(TEXTS), "b.txt": lines(LABELS)}, "b.txt holds labels or numbers.*`labels`"),
        ({"text.txt": lines(TEXTS), "labels.txt": lines(LABELS[:5])}, "has 5 rows, .* has 8 rows"),
        ({"text.txt": lines(TEXTS), "vocab.txt": "one\ntwo\n"}, "name no classes"),
        ({"doc1.txt": lines(TEXTS), "doc2.txt": lines(TEXTS)}, "name no classes"),
        ({"text.txt": lines(TEXTS), "labels.txt": lines(TEXTS)}, "holds prose"),
        ({"seq.in": lines(TEXTS), "seq.out": TAGS}, "name no classes"),
        (
            {"a": SAME_ROWS["parallel with tags"], "b": SAME_ROWS["parallel with tags"]},
            "tables among its documents",
        ),
        ({"mail.csv": table(**NUMBERED), "notes/a.txt": "x"}, "give one of them"),
        (
            {"X.csv": table(id=range(8), text=TEXTS), "y.csv": table(id=range(7, -1, -1), y=LABELS)},
            "same order",
        ),
        (lines(f"{word} is thing {n}?" for n, word in enumerate(["What", "Who", "Where"] * 4)), "no labels"),
        ("name: app\nservices:\n  web:\n    image: a\n  db:\n    image: b\n", "several columns"),
        (lines(f"{t} {n}\t{'O ' * 6}{y}" for n, (t, y) in enumerate(ROWS)), "a tag for each word"),
        (
            {f"lang={code}/part-0.csv": delimited(ROWS) for code in ("en", "de")},
            "could be the labels: .*'lang'",
        ),
        ("a:\n- &x b\nc: *x\n", "aliases"),
        ("nlu:\n- intent: a\n  examples: [b\n", "YAML is broken"),
        ("@relation r\n@attribute a {x}\n@data\ny\n", "ARFF file is broken"),
        ('<?xml version="1.0"?>\n' + "<row a/>\n<item b/>\n" * 4, "XML"),
    ],
    ids=range(17),
)
def test_a_guess_that_does_not_prove_itself_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "data")
