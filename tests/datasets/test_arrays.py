import numpy as np
import pytest
from scipy import sparse

from ibplane.datasets import as_corpus, load_codes, load_corpus, load_probabilities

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
        "id,0,1\n17,0.5,0.5\n4,0.25,0.75\n9,0,1\n",
        "Unnamed: 0,x,y\n0,0.5,0.5\n1,0.25,0.75\n2,0,1\n",
        "1,0.5,0.5\n2,0.25,0.75\n3,0,1\n",
        '"x" "y"\n"1" 0.5 0.5\n"2" 0.25 0.75\n"3" 0 1\n',
        "sep=;\nx;y\n0,5;0,5\n0,25;0,75\n0;1\n",
        "Vectors, third run\n\nx,y\n0.5,0.5\n0.25,0.75\n0,1\n",
        "# x y\n0.5 0.5\n0.25 0.75\n0 1\n",
        "x|text|y\n0.5|a|0.5\n0.25|b|0.75\n0|c|1\n",
    ],
)
def test_tables_as_programs_save_them(tmp_path, text):
    (tmp_path / "values.csv").write_bytes(text.encode())
    assert load_codes(tmp_path / "values.csv", CORPUS).tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0,5\n0,05\n1\n", [[0.5], [0.05], [1]]),
        ("score\n0,5\n0,25\n1,5\n", [[0.5], [0.25], [1.5]]),
        ("0,5\n0,25\n1,5\n", [[0, 5], [0, 25], [1, 5]]),
        ("0\n1\n2\n", [[0], [1], [2]]),
    ],
)
def test_a_comma_is_decimal_on_evidence_and_a_lone_column_is_no_index(tmp_path, text, values):
    (tmp_path / "values.csv").write_text(text)
    assert load_codes(tmp_path / "values.csv", CORPUS).tolist() == values


def test_probabilities_beside_texts_of_several_lines_and_labels(tmp_path):
    corpus = as_corpus(["one; two", "three\n\nfour", "five"], ["ham", "spam", "spam"])
    rows = 'text,label,spam\none; two,ham,0.25\n"three\n\nfour",spam,0.5\nfive,spam,1\n'
    (tmp_path / "p.csv").write_text(rows)
    [(name, column)] = load_probabilities(tmp_path / "p.csv", corpus).items()
    assert (name, column.tolist()) == ("spam", [0.25, 0.5, 1])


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
    ("text", "message"),
    [
        ("", "empty"),
        ("1\n2\n", "needs 3 rows"),
        ("1\nx\n3\n", "row 2 is 'x'"),
        ("1,2\n3\n4,5\n", "line 2 has 1 cells"),
        (",x\n2,0.5\n0,0.25\n1,0\n", "another order"),
        ("text,x\nb,0.5\na,0.25\nc,0\n", "another order"),
        ("x,Label\n0.5,0\n0.25,1\n0,1\n", "'Label' seems to hold the labels"),
        ("x,y\n", "empty"),
        ("2,0.5\n0,0.25\n1,0\n", "another order"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, message):
    (tmp_path / "codes.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_codes(tmp_path / "codes.csv", CORPUS)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "codes.npy", np.array([{}, {}, {}]), allow_pickle=True)
    with pytest.raises(ValueError, match="cannot read"):
        load_codes(tmp_path / "codes.npy", CORPUS)
