import gzip
import json
import lzma
import os
import threading
import tracemalloc
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from ibplane.datasets import load_batches, load_codes, load_corpus, load_probabilities, load_texts
from tests.datasets.writers import LINES, TABLES, archive, delimited, jsonl, lines, npy, parquet, table

pytestmark = pytest.mark.usefixtures("small_pieces")

ROWS = [(f"message number {n}, of many words", "abc"[n % 3]) for n in range(600)]
TEXTS, LABELS = map(list, zip(*ROWS, strict=True))
FORMS = {
    name: (TABLES | LINES)[name] for name in ("csv", "csv.gz", "semicolons", "jsonl", "parquet", "fasttext")
}
FORMS["jsonl.xz"] = lambda rows: lzma.compress(TABLES["jsonl"](rows).encode())
FORMS["csv.zst"] = lambda rows: pa.compress(TABLES["csv"](rows).encode(), "zstd", asbytes=True)
FORMS["zip"] = lambda rows: archive({"mail/all.csv": TABLES["csv"](rows), "README": "About"})
FORMS["parts"] = lambda rows: {f"part-{n}.csv": TABLES["csv"](rows[n * 300 :][:300]) for n in range(2)}


@pytest.mark.parametrize("form", FORMS)
def test_a_sample_is_the_same_in_every_format_and_passes_the_limits(save, limit, form):
    expected = load_corpus(save(TABLES["json"](ROWS)), sample=40, rng=3)
    path = save(FORMS[form](ROWS))
    limit("rows", 400)
    with pytest.raises(ValueError, match="limit of 400 rows; give `sample`"):
        load_corpus(path)
    limit("bytes after decompression", 25_000)
    corpus = load_corpus(path, sample=40, rng=3)
    assert corpus.positions == expected.positions == sorted(corpus.positions)
    assert list(zip(corpus.texts, corpus.labels, strict=True)) == [ROWS[row] for row in corpus.positions]
    assert corpus.subset.startswith("These data are a sample of 40 of 600 rows, drawn with seed 3")


def test_every_row_is_as_likely(save):
    path = save(TABLES["csv"](ROWS))
    drawn = [row for seed in range(10) for row in load_corpus(path, sample=60, rng=seed).positions]
    # Each third holds a binomial count of mean 200 and deviation 11.5.
    assert all(abs(count - 200) < 45 for count in np.bincount(np.array(drawn) // 200))
    assert len(set(drawn)) > 330  # 600 (1 - 0.9^10) = 391


def test_groups_and_copies_are_drawn_whole(read):
    corpus = read(
        table(text=TEXTS, label=LABELS, by=[n % 100 for n in range(600)]), sample=50, group_column="by"
    )
    assert list(Counter(corpus.groups).values()) == [6] * 8
    corpus = read(table(text=TEXTS[:150] * 4, label=LABELS), sample=50)
    assert list(Counter(corpus.texts).values()) == [4] * 12


@pytest.mark.parametrize("seed", range(6))
def test_a_flood_of_copies_does_not_shrink_the_sample(read, seed):
    corpus = read(table(text=TEXTS[:100] + ["ok"] * 500, label=LABELS), sample=45, rng=seed)
    assert len(set(corpus.texts)) == 45


def test_a_sample_of_more_than_there_is(read):
    corpus = read(TABLES["csv"](ROWS), sample=1000)
    assert (corpus.texts, corpus.subset, corpus.positions) == (TEXTS, None, None)


@pytest.mark.parametrize("size", [0, -1, 2.5, 10**9])
def test_bad_sizes(read, size):
    with pytest.raises(ValueError, match="`sample` must be"):
        read(TABLES["csv"](ROWS), sample=size)


def test_codes_line_up_with_a_sample_that_has_rows_left_out(read, save):
    corpus = read(table(text=TEXTS, label=[y * (n % 4 > 0) for n, y in enumerate(LABELS)]), sample=30)
    assert "left out 150 rows (from data.csv, line 2) with no label" in corpus.notes
    assert len(corpus.left_out) < 150
    numbers = [[int(text.split()[2][:-1]) * 2, 7] for text in corpus.texts]
    every = [[n * 2, 7] for n in range(600)]
    for content in (
        npy(every),
        npy(numbers),
        delimited(every),
        delimited([(0, 1), *every]),
        parquet({"v": every}),
    ):
        assert load_codes(save(content), corpus).tolist() == numbers
    found = load_probabilities(save(table(text=TEXTS, a=range(0, 1200, 2))), corpus)
    assert found["a"].tolist() == [row[0] for row in numbers]


def test_vectors_are_sampled(read):
    vectors = np.arange(1200.0).reshape(600, 2)
    corpus = read(jsonl({"v": v, "y": y} for v, y in zip(vectors.tolist(), LABELS, strict=True)), sample=20)
    assert np.array_equal(corpus.vectors, vectors[corpus.positions])


@pytest.mark.parametrize(
    "work", [lambda path: load_corpus(path, sample=50), lambda path: sum(1 for _ in load_batches(path))]
)
def test_memory_does_not_grow_with_the_file(save, work):
    def peak(count):
        path = save(
            gzip.compress(
                delimited((f"text {n} {'of many words ' * 9}", n % 2) for n in range(count)).encode()
            )
        )
        tracemalloc.start()
        try:
            work(path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(100)
    assert peak(9000) < 1.2 * peak(3000)


@pytest.mark.parametrize("form", FORMS)
def test_batches_hold_every_row_once(save, form):
    batches = list(load_batches(save(FORMS[form](ROWS))))
    assert [text for batch in batches for text in batch.texts] == TEXTS
    assert len(batches) > 1
    assert batches[0].notes


def test_batches_keep_empty_lines_and_late_faults_name_their_line(save):
    texts = [text * (n % 7 > 0) for n, text in enumerate(TEXTS)]
    for path in save(lines(texts), "a.txt"), save(delimited([("text",), *zip(texts)])):
        assert (
            [text for batch in load_batches(path) for text in batch.texts] == load_texts(path).texts == texts
        )
    with pytest.raises(ValueError, match="broken at line 601"):
        list(load_batches(save(TABLES["jsonl"](ROWS) + "{oops")))
    with pytest.raises(ValueError, match="compressed file is cut off"):
        list(load_batches(save(TABLES["csv.gz"](ROWS)[:-30])))


@pytest.mark.parametrize(
    ("separator", "late", "encoding"),
    [
        (",", ["un café très apprécié à côté"] * 3, "cp1252"),
        (",", ['"he said \\"no\\", twice"'], "utf-8"),
        (",", ['"no" he said'], "utf-8"),
        ("\t", ['"no"'], "utf-8"),
        ("\t", ['"an open quote', "between", 'a closing one"'], "utf-8"),
        ("\t", ['"a ""quoted"" cell"'], "utf-8"),
    ],
)
def test_batches_equal_the_whole_where_only_late_rows_show_the_layout(save, separator, late, encoding):
    texts = [text.replace(",", "") for text in TEXTS * 10] + late + ["the last one"]
    rows = [f"id{separator}text", *(f"{n}{separator}{text}" for n, text in enumerate(texts))]
    path = save("\n".join(rows).encode(encoding))
    batches, whole = list(load_batches(path)), load_texts(path)
    assert len(batches) > 1
    assert [text for batch in batches for text in batch.texts] == whole.texts
    assert len(whole.texts) == len(texts)
    assert set(whole.warnings) <= {warning for batch in batches for warning in batch.warnings}


def test_batches_stop_where_late_rows_would_change_the_earlier_ones(save):
    rows = [
        "id,text",
        "0,déjà vu à côté",
        *(f"{n},{text}".replace(", ", " ") for n, text in enumerate(TEXTS * 10)),
    ]
    path = save("\n".join(rows).encode() + "\n601,un café très apprécié".encode("cp1252") * 50)
    with pytest.raises(ValueError, match="not text in utf-8"):
        list(load_batches(path))


def test_warnings_count_the_rows_of_all_pieces(read):
    corpus = read(lines(["label,text", *(f"{label},{text}" for text, label in ROWS)]), sample=10)
    assert (
        "rejoined the text that spills into further cells in 600 rows (from data.csv, line 2)" in corpus.notes
    )


@pytest.mark.parametrize("sample", [None, 10])
def test_a_pipe(tmp_path, sample):
    os.mkfifo(path := tmp_path / "pipe")
    writer = threading.Thread(target=path.write_text, args=[TABLES["csv"](ROWS)])
    writer.start()
    assert len(load_corpus(path, sample=sample).texts) == (sample or 600)
    writer.join()


def test_the_commands_seed_draws_the_sample(cli, save):
    path = save(TABLES["csv"](ROWS))
    summary = json.loads(cli("inspect", path, "--sample", 30, "--seed", 5, "--json").out)
    assert summary["classes"] == Counter(load_corpus(path, sample=30, rng=5).labels)
    assert "seed 5" in summary["subset"]
