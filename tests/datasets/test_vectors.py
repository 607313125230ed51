import gzip
import io
import json
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from ibplane.datasets import as_corpus, describe, load_batches, load_codes, load_corpus, load_probabilities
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
    npy,
    npz,
    parquet,
    table,
    workbook,
)

X = np.random.default_rng(0).integers(-64, 64, (8, 9)).astype(np.float32) / 16
Y = np.array(LABELS)
CODES = (Y == "spam").astype(int)
NAMED = pd.DataFrame(X).add_prefix("e").assign(label=Y)
LISTS = {"embedding": X.tolist(), "label": LABELS}
CSR = sparse.csr_matrix(X)
PARTS = {"data": CSR.data, "indices": CSR.indices, "indptr": CSR.indptr, "shape": CSR.shape}


def records(columns):
    return jsonl(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def saved_text(array, **options):
    np.savetxt(text := io.StringIO(), array, **options)
    return text.getvalue()


def dense(vectors):
    return vectors.toarray() if sparse.issparse(vectors) else vectors


SAME_VECTORS = {
    "npz": npz(X=X, y=Y),
    "npz of other names": npz(embeddings=X, labels=Y.astype("S"), feature_names=np.arange(9)),
    "npz without names": npz(arr_0=X, arr_1=Y),
    "npz of images": npz(x=X.reshape(8, 3, 3), y=Y[:, None]),
    "npz, half precision": npz(X=X.astype(np.float16), y=Y),
    "npz beside a pickle": npz(X=X, y=Y, about=np.array({})),
    "npz, sparse": npz(**PARTS, format="csr", y=Y),
    "npz, sparse with a prefix": npz(**{f"X_{name}": part for name, part in PARTS.items()}, y=Y),
    "npz, gzip": gzip.compress(npz(X=X, y=Y)),
    "npy and lines": {"vectors.npy": npy(X), "labels.txt": lines(LABELS) + "\n"},
    "npy and npy": {"X.npy": npy(X), "y.npy": npy(Y)},
    "npy and a table": {"emb.npy": npy(X), "meta.csv": table(id=range(8), label=LABELS)},
    "npy and a series": {"emb.npy": npy(X), "y.csv": pd.Series(Y).to_csv(index=False)},
    "npy and lines, zipped": archive({"X.npy": npy(X), "y.txt": lines(LABELS)}),
    "sparse and lines": {"X.npz": npz(**PARTS, format="csr"), "y.txt": lines(LABELS)},
    "csv and lines": {"features.csv": saved_text(X, delimiter=","), "labels.txt": lines(LABELS)},
    "savetxt and lines": {"X.txt": saved_text(X), "y.txt": lines(LABELS)},
    "parquet lists": parquet(LISTS | {"id": range(8)}),
    "parquet arrays": arrow_parquet({"v": pa.FixedSizeListArray.from_arrays(X.ravel(), 9), "y": Y}),
    "parquet columns": NAMED.set_axis(list("abcdefgh")).to_parquet(),
    "arrow": arrow_stream(LISTS),
    "jsonl": records(LISTS | {"input_ids": [[101, 7, 102]] * 8, "probs": [[0.25, 0.75]] * 8}),
    "json columns": json.dumps({"X": X.tolist(), "y": LABELS}),
    "json pairs": json.dumps(list(zip(X.tolist(), LABELS, strict=True))),
    "csv of lists": table(**LISTS),
    "csv of printed arrays": table(vector=list(X), label=LABELS),
    "csv": NAMED.to_csv(index=False),
    "csv with an index": NAMED.to_csv(),
    "csv saved twice": NAMED.reset_index(names="Unnamed: 0").to_csv(),
    "csv with ids": NAMED.assign(sample_id=[9, 3, 5, 5, 1, 0, 2, 7], n=range(1, 9)).to_csv(index=False),
    "csv with file names": NAMED.assign(file=[f"{n}.png" for n in range(8)]).to_csv(index=False),
    "csv with numbered labels too": NAMED.assign(label_code=CODES).to_csv(index=False),
    "csv of pandas' names": pd.DataFrame(X).assign(kind=Y).to_csv(index=False),
    "csv without a header": NAMED.to_csv(index=False, header=False),
    "csv with decimal commas": NAMED.to_csv(index=False, sep=";", decimal=","),
    "csv with decimal commas, no header": NAMED.to_csv(index=False, header=False, sep=";", decimal=","),
    "csv with a true minus": NAMED.to_csv(index=False).replace("-", "−"),
    "spaces": NAMED.to_csv(index=False, header=False, sep=" "),
    "xlsx": workbook(A=[list(NAMED), *NAMED.to_numpy().tolist()]),
    "arff": "@relation r\n"
    + lines(f"@attribute a{n} numeric" for n in range(9))
    + "@attribute kind {ham,spam}\n@data\n"
    + NAMED.to_csv(index=False, header=False),
}


@pytest.mark.parametrize("form", SAME_VECTORS)
def test_vectors_as_users_store_them(save, form):
    corpus = load_corpus(path := save(SAME_VECTORS[form], "data"))
    assert (corpus.texts, corpus.labels) == ([], LABELS)
    assert np.array_equal(dense(corpus.vectors), X)
    assert corpus.vectors.dtype.itemsize <= 4
    assert np.array_equal(dense(next(load_batches(path)).vectors), X)


def test_svmlight(read):
    corpus = read("1 1:0.5 3:2\n-1 2:1\n1 1:1 2:1\n", "data.txt")
    assert (corpus.labels, dense(corpus.vectors).tolist()) == (
        ["1", "-1", "1"],
        [[0.5, 0, 2], [0, 1, 0], [1, 1, 0]],
    )


@pytest.mark.parametrize("kind", [np.int8, np.float16])
@pytest.mark.parametrize("write", [npz, lambda X, y: arrow_parquet({"X": list(X), "y": y})])
def test_small_types_stay_small(read, kind, write):
    corpus = read(write(X=(X * 16).astype(kind), y=Y))
    assert corpus.vectors.dtype == kind
    assert np.array_equal(corpus.vectors, X * 16)


@pytest.mark.parametrize(("form", "copies"), [("npz", 1), ("npy", 1), ("parquet", 2)])
def test_a_large_array_is_copied_at_most_once(save, form, copies):
    large, y = np.random.default_rng(0).random((8000, 768), np.float32), np.arange(8000) % 2
    content = {
        "npz": lambda: npz(X=large, y=y),
        "npy": lambda: {"X.npy": npy(large), "y.npy": npy(y)},
        "parquet": lambda: arrow_stream({"X": pa.FixedSizeListArray.from_arrays(large.ravel(), 768), "y": y}),
    }
    path = save(content[form](), "data")
    tracemalloc.start()
    try:
        vectors = load_corpus(path).vectors
        assert tracemalloc.get_traced_memory()[1] < (copies + 0.3) * large.nbytes
    finally:
        tracemalloc.stop()
    assert np.array_equal(vectors, large)


def test_an_array_finds_the_labels_beside_it_or_is_given_them(save):
    folder = save(
        {"X_train.npy": npy(X), "y_train.npy": npy(Y), "X_test.npy": npy(X[:2]), "y_test.npy": npy(Y[:2])}
    )
    assert load_corpus(folder / "X_train.npy").labels == LABELS
    split = ["train"] * 8 + ["test"] * 2
    assert (
        load_corpus(folder).split
        == load_corpus(folder / "X_train.npy", test=folder / "X_test.npy").split
        == split
    )
    assert load_corpus(folder / "X_train.npy", labels=save(lines(CODES))).labels == list(map(str, CODES))


def test_groups_and_splits_of_an_npz_file(read):
    content = npz(X=X, y=CODES, groups=[1, 1, 2, 2, 3, 3, 1, 4], split=["train"] * 6 + ["test"] * 2)
    summary = describe(read(content))
    assert (summary["dimensions"], summary["groups"], summary["group_overlap"]) == (9, 4, {"train/test": 1})
    assert read(content, group_column="none").groups is None
    corpus = read(npz(x_test=X[6:], y_test=Y[6:], x_train=X[:6], y_train=Y[:6]))
    assert (corpus.labels, corpus.split) == (LABELS, ["train"] * 6 + ["test"] * 2)


def test_one_hot_labels(read):
    assert read(npz(X=X, y=np.eye(2)[CODES])).labels == list(map(str, CODES))


def test_a_row_without_a_label_takes_its_vector_along(read):
    corpus = read(records(LISTS | {"label": [None, *LABELS[1:]], "embedding": [None, *X[1:].tolist()]}))
    assert np.array_equal(corpus.vectors, X[1:])


@pytest.mark.parametrize(
    ("columns", "embedded"),
    [
        ({"embedding": X[:, :3].tolist()}, True),
        ({"minilm": X.tolist()}, True),
        ({"embedding": (X * 16).astype(int).tolist()}, True),
        ({f"dim_{n}": X[:, n].tolist() for n in range(9)}, True),
        ({"input_ids": (X * 16 + 64).astype(int).tolist()}, False),
        ({"encoded": (X * 16 + 64).astype(int).tolist()}, False),
        ({"output": (np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)).tolist()}, False),
        ({"logits": X.tolist()}, False),
        ({"place": X[:, :2].tolist()}, False),
        ({"length": X[:, 0].tolist(), "stars": X[:, 1].tolist()}, False),
    ],
)
def test_beside_a_text_only_an_evident_embedding_is_read(read, columns, embedded):
    content = records({"text": TEXTS, "label": LABELS} | columns)
    corpus = read(content)
    assert (corpus.texts, corpus.vectors is not None) == (TEXTS, embedded)
    assert read(content, vector_column="none").vectors is None


def test_columns_of_vectors_can_be_chosen(read):
    content = NAMED.assign(text=TEXTS).to_csv()
    assert np.array_equal(read(content, vector_column=["e[12]", "e0"]).vectors, X[:, [1, 2, 0]])
    corpus = read(content, text_column="none")
    assert (corpus.texts, corpus.vectors.shape) == ([], (8, 9))


def test_an_array_beside_a_labelled_table_of_texts(read):
    corpus = read({"emb.npy": npy(X), "mail.csv": delimited([HEADER, *ROWS])}, "mail")
    assert (corpus.texts, corpus.labels, corpus.vectors.shape) == (TEXTS, LABELS, (8, 9))


def test_a_wide_table_sorted_by_class_is_read_in_pieces(read, small_pieces):
    wide = np.random.default_rng(0).random((160, 40)).round(6)
    labels = ["a"] * 80 + ["b"] * 80
    corpus = read(pd.DataFrame(wide).assign(y=labels).to_csv(index=False, header=False))
    assert (corpus.labels, corpus.vectors.tolist()) == (labels, wide.tolist())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npz(X=X, y=Y.astype(object)), r"'y' is pickled.*astype\(str\)"),
        (npz(X=CSR, y=Y), "'X' is pickled.*indptr"),
        (npy(Y.astype(object)), "pickled"),
        (npz(X=X, y=Y[:7]), r"'X' has 8 rows but 'y' has shape \(7,\)"),
        (npz(X=X[:, 0], y=Y), "needs a row of numbers"),
        (npz(a=X, b=X, y=Y), "name the samples X"),
        (npz(X=X), "no labels.*`labels`"),
        (npz(X=np.where(np.arange(8)[:, None] == 2, np.nan, X), y=Y), "row 3 has a missing"),
        (npz(**PARTS | {"indices": CSR.indices + 5}, y=Y), "damaged"),
        (npz(X=X, y=Y)[:-40], "cut off"),
        (npz(X=np.tile(X, (9, 1)), y=np.arange(72)), "look like ids"),
        ({"X.npy": npy(X), "y.txt": lines(LABELS[:6])}, "y.txt has 6 rows, .*X.npy has 8 rows"),
        (
            records(LISTS | {"embedding": [*X[:7].tolist(), [1, 2]]}),
            "in record 8, which has 2 numbers where the first has 9",
        ),
        (records({"input_ids": [[101, 7, 102]] * 8, "label": LABELS}), "no column holds"),
        (records(LISTS | {"vector": X.tolist()}), "several columns could be the vectors"),
        (table(vector=["[0.1 0.2 ... 0.3]"] * 8, label=LABELS), "cut short"),
        (NAMED.mask(X[2, 1] == NAMED).to_csv(), r"line \d has a missing"),
    ],
    ids=range(17),
)
def test_bad_vectors_name_their_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "data")


COLUMNS = NAMED.drop(columns="label").assign(text=TEXTS)


@pytest.mark.parametrize(
    "content",
    [
        COLUMNS.to_csv(),
        COLUMNS.to_parquet(),
        COLUMNS.to_json(orient="records", lines=True),
        gzip.compress(COLUMNS.to_csv(sep="\t").encode()),
        archive({"codes.csv": COLUMNS.to_csv()}),
        workbook(A=[list(COLUMNS), *COLUMNS.to_numpy().tolist()]),
        parquet(LISTS),
        arrow_stream(LISTS),
        records(LISTS),
        table(**LISTS),
        table(embedding=X.tolist()),
        json.dumps(X.tolist()),
        jsonl(X.tolist()),
        {
            "part-0.parquet": COLUMNS[:3].to_parquet(),
            "part-1.parquet": COLUMNS[3:].to_parquet(),
            "_SUCCESS": "",
        },
        {"part-0.csv": COLUMNS[:3].to_csv(), "part-1.csv": COLUMNS[3:].to_csv()},
    ],
    ids=range(15),
)
def test_codes_in_every_format(save, content):
    assert np.array_equal(load_codes(save(content, "codes"), as_corpus(TEXTS, LABELS)), X)


def test_probabilities_in_other_formats(save):
    corpus, spam = as_corpus(TEXTS, LABELS), np.arange(8) / 8
    nested = jsonl({"id": f"r{n}", "p": {"spam": p, "ham": 1 - p}} for n, p in enumerate(spam))
    for content in nested, parquet({"ham": 1 - spam, "spam": spam, "label": LABELS}):
        found = load_probabilities(save(content), corpus)
        assert (found.keys(), found["spam"].tolist()) == ({"ham", "spam"}, spam.tolist())
    both = np.column_stack([1 - spam, spam])
    assert np.array_equal(load_probabilities(save(records(LISTS | {"p": both.tolist()})), corpus), both)


def test_large_whole_codes_keep_their_last_bits(save):
    codes = [2**63 + n for n in range(8)]
    assert load_codes(save(lines(codes)), as_corpus(TEXTS, LABELS)).ravel().tolist() == codes


class Column:
    """Like a column of a Hugging Face `Dataset`: a sequence, and no more."""

    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return iter(self.items)

    def __len__(self):
        return len(self.items)


@pytest.mark.parametrize(
    "given",
    [
        X,
        X.tolist(),
        list(X),
        CSR,
        pd.DataFrame(X),
        pd.DataFrame(X).convert_dtypes(),
        pd.Series(list(X)),
        pl.DataFrame(X),
        pl.Series(X.tolist()),
        pl.Series(X),
        pa.chunked_array([X.tolist()]),
        Column(X.tolist()),
    ],
    ids=range(12),
)
def test_vectors_of_any_library(given):
    assert np.array_equal(dense(as_corpus(given, LABELS).vectors), X)


@pytest.mark.parametrize(
    "column", [pd.DataFrame, pl.DataFrame, pa.array, Column, lambda v: np.array(v)[:, None]]
)
def test_other_columns_of_any_library(column):
    corpus = as_corpus(column(TEXTS), column(CODES.tolist()), groups=column([1.0, 2.0] * 4))
    assert (corpus.texts, corpus.labels, corpus.groups) == (TEXTS, list(map(str, CODES)), ["1", "2"] * 4)


@pytest.mark.slow
def test_tensors():
    torch = pytest.importorskip("torch")
    tensor, labels = torch.tensor(X, requires_grad=True), torch.tensor(CODES)
    for given, classes in (
        (tensor, labels),
        (tensor.bfloat16(), labels[:, None]),
        (list(tensor), list(labels)),
    ):
        corpus = as_corpus(given, classes, groups=labels.float())
        assert np.array_equal(corpus.vectors, X)
        assert corpus.labels == corpus.groups == list(map(str, CODES))
