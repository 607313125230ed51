import numpy as np
import pytest
from scipy import sparse

from ibplane.datasets import as_corpus, load_corpus
from ibplane.datasets._arrays import load_codes, load_probabilities

CORPUS = as_corpus(["a", "b", "c"], [0, 1, 1])
VALUES = [[0.5, 0.5], [0.25, 0.75], [0.0, 1.0]]


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0.5\n0.25,0.75\n0,1\n",
        "\ufeffx,y\r\n0.5,0.5\r\n\r\n0.25,0.75\r\n0,1\r\n,\r\n",
        "0,5;0,5\n0,25;0,75\n0;1\n",
        "0.5\t0.5\t\n0.25\t0.75\t\n0\t1\t\n",
        "5e-01 5e-01\n2.5e-01 7.5e-01\n0 1\n",
        ",0,1\n0,0.5,0.5\n1,0.25,0.75\n2,0,1\n",
        "0,1\n0.5,0.5\n0.25,0.75\n0,1\n",
    ],
)
def test_tables_as_programs_save_them(tmp_path, text):
    (tmp_path / "values.csv").write_bytes(text.encode())
    assert load_codes(tmp_path / "values.csv", CORPUS).tolist() == VALUES


def test_numpy_files(tmp_path):
    np.savez(tmp_path / "one.npz", VALUES)
    np.savez(tmp_path / "sized.npz", **{"2": [0, 0, 1], "8": [0, 1, 2]})
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csc_matrix(VALUES))
    assert load_codes(tmp_path / "one.npz", CORPUS).tolist() == VALUES
    assert load_codes(tmp_path / "sparse.npz", CORPUS).toarray().tolist() == VALUES
    assert load_codes(tmp_path / "sized.npz", CORPUS)[8].tolist() == [0, 1, 2]


def test_numeric_class_names_are_a_header(tmp_path):
    (tmp_path / "p.csv").write_text("1,0\n0.5,0.5\n0.25,0.75\n0,1\n")
    assert load_probabilities(tmp_path / "p.csv", CORPUS)["1"].tolist() == [0.5, 0.25, 0]


def test_rows_left_out_of_the_data_are_left_out_here(tmp_path):
    (tmp_path / "data.csv").write_text("text,label\nfirst one,a\nno label,\nthird one,b\n")
    np.save(tmp_path / "codes.npy", [10, 20, 30])
    assert load_codes(tmp_path / "codes.npy", load_corpus(tmp_path / "data.csv")).tolist() == [10, 30]


@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), ("1\n2\n", "needs 3 rows"), ("1\nx\n3\n", "'x'")]
)
def test_a_bad_table_is_named(tmp_path, text, message):
    (tmp_path / "codes.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_codes(tmp_path / "codes.csv", CORPUS)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "codes.npy", np.array([{}, {}, {}]), allow_pickle=True)
    with pytest.raises(ValueError, match="cannot read"):
        load_codes(tmp_path / "codes.npy", CORPUS)
