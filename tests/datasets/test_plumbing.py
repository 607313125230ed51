"""Code pages, compression, and files of arrays."""

import bz2
import gzip
import io
import lzma
import tracemalloc

import h5py
import numpy as np
import pyarrow as pa
import pytest
from scipy.io import savemat

from ibplane.datasets import load_batches, load_corpus
from ibplane.datasets._formats._arrays import benchmark_queries

SENTENCES = {
    "cp1250": [
        "Zamówienie dotarło szybko, dziękuję bardzo",
        "Książka była zniszczona i żądam zwrotu pieniędzy",
    ],
    "cp1251": ["Заказ пришёл быстро, большое спасибо", "Книга была порвана, и я хочу вернуть деньги"],
    "cp1252": ["La commande est arrivée très vite, merci", "Le livre était abîmé, je veux être remboursé"],
    "cp1253": [
        "Η παραγγελία έφτασε γρήγορα, ευχαριστώ πολύ",
        "Το βιβλίο ήταν σκισμένο και θέλω τα χρήματά μου",
    ],
    "cp1254": [
        "Sipariş çok hızlı geldi, teşekkür ederim",
        "Kitap yırtılmıştı ve paramı geri istiyorum değil",
    ],
    "cp1256": ["وصل الطلب بسرعة شكرا جزيلا لكم", "كان الكتاب ممزقا وأريد استرداد نقودي"],
    "cp949": ["주문한 물건이 빨리 도착했습니다 감사합니다", "책이 찢어져 있어서 환불을 받고 싶습니다"],
}
X, Y = np.arange(60, dtype=np.float32).reshape(20, 3) / 7, np.arange(20) % 2


@pytest.mark.parametrize("code_page", SENTENCES)
def test_excels_csv_in_each_language(tmp_path, code_page):
    texts = [f"{text} {row}" for row, text in enumerate(SENTENCES[code_page] * 6)]
    rows = "".join(f"{text};{'ab'[row % 2]}\r\n" for row, text in enumerate(texts))
    (tmp_path / "data.csv").write_bytes(f"text;label\r\n{rows}".encode(code_page))
    assert load_corpus(tmp_path / "data.csv").texts == texts


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd])
def test_the_content_and_not_the_name_says_how_a_file_is_compressed(tmp_path, pack):
    packed = pack(b"text,label\n" + b"see you soon,ham\nyou have won,spam\n" * 50)
    (path := tmp_path / "data.csv.gz").write_bytes(packed)
    assert load_corpus(path).labels == ["ham", "spam"] * 50
    if pack is not bytes:
        path.write_bytes(packed[:-15])
        with pytest.raises(ValueError, match="cut off or damaged"):
            load_corpus(path)


def vecs(values):
    return b"".join(np.int32(len(row)).tobytes() + row.tobytes() for row in values)


def all_rows(path):
    return np.concatenate([batch.vectors for batch in load_batches(path)])


@pytest.mark.parametrize(("name", "number"), [("a.fvecs", "f4"), ("a.bvecs", "u1"), ("a.fvecs.gz", "f4")])
def test_vectors_that_each_follow_their_width(tmp_path, name, number):
    pack = gzip.compress if name.endswith(".gz") else bytes
    (path := tmp_path / name).write_bytes(pack(vecs(X.astype(number))))
    assert np.array_equal(all_rows(path), X.astype(number))
    path.write_bytes(pack(vecs(X.astype(number))[:-1]))
    with pytest.raises(ValueError, match="cut off"):
        all_rows(path)


def test_a_file_of_the_ann_benchmarks(tmp_path):
    with h5py.File(path := tmp_path / "toy.hdf5", "w") as file:
        file.update(train=X, test=X[:4] + 1, neighbors=np.zeros((4, 2), int), distances=np.zeros((4, 2)))
        file.attrs["distance"] = "angular"
    queries, distance = benchmark_queries(path)
    assert np.array_equal(all_rows(path), X)
    assert np.array_equal(queries, X[:4] + 1)
    assert distance == "angular"


def test_labelled_hdf5_and_no_other_file_that_it_links_to(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["groups"] = np.arange(20) // 2
    with h5py.File(path := tmp_path / "data.h5", "w") as file:
        file.update(X=X, y=[b"no", b"yes"] * 10, groups=h5py.ExternalLink(tmp_path / "other.h5", "groups"))
    corpus = load_corpus(path)
    assert np.array_equal(corpus.vectors, X)
    assert (corpus.labels, corpus.groups, benchmark_queries(path)) == (["no", "yes"] * 10, None, None)


def hdf5(stream, values):
    with h5py.File(stream, "w") as file:
        file["X"] = values


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npy", np.save),
        ("a.npz", lambda stream, values: np.savez_compressed(stream, X=values)),
        ("a.mat", lambda stream, values: savemat(stream, {"X": values})),
        ("a.h5", hdf5),
        ("a.fvecs", lambda stream, values: stream.write(vecs(values))),
    ],
)
def test_too_many_cells_are_refused_before_they_are_held(tmp_path, limit, name, write):
    write(stream := io.BytesIO(), np.zeros((1000, 1000), np.float32))
    (path := tmp_path / name).write_bytes(stream.getvalue())
    np.save(tmp_path / "labels.npy", np.arange(1000) % 2)
    limit("cells", 999_999)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="limit of 999,999 cells"):
            load_corpus(path, labels=tmp_path / "labels.npy")
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
