import gzip

import numpy as np
import pytest

from ibplane.datasets import load_id_list, load_ids, load_judgments

EXPECTED = [("1", "007", 2), ("q2", "d", 0)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("qrels", b"1 0 007 2\nq2  Q0 d 0\n\n"),
        ("mixed", b"1\t 0 007\t2\nq2 Q0\td  0\n"),
        ("qrels.txt", b"1\t0\t007\t2\r\nq2\t0\td\t0"),
        ("test.tsv", b"\xef\xbb\xbfquery-id\tcorpus-id\tscore\n1\t007\t2\nq2\td\t0\n"),
        ("test.tsv.gz", gzip.compress(b"1\t007\t2\nq2\td\t0\n")),
        ("test.tsv", "query-id\tcorpus-id\tscore\r\n1\t007\t2\r\nq2\td\t0\r\n".encode("utf-16")),
        ("qrels.csv", b'doc_id,query_id,relevance\n"007",1,2.0\nd,q2,0\n'),
        (
            "test.jsonl",
            b'{"query-id":1,"corpus-id":"007","score":2}\n{"query-id":"q2","corpus-id":"d","score":0}',
        ),
    ],
)
def test_qrels_as_they_are_saved(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert load_judgments(tmp_path / name) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 Q0 d 1 0.9 run\n", "line 1 .* is no judgment"),
        ("1 0 d 1\n2 0 3\n", "line 2 .* is no judgment"),
        ("1 0 d 1\n2 0 e yes\n", "line 2 .* is no judgment"),
        ("query-id\tcorpus-id\tscore\n", "holds no judgments"),
    ],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "qrels").write_text(content)
    with pytest.raises(ValueError, match=message):
        load_judgments(tmp_path / "qrels")


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.jsonl", '{"_id": "007", "text": "one more"}\n{"_id": 8, "text": "and two"}', ["007", "8"]),
        ("a.csv", "text,Doc ID\none more,007\nand two,8\n", ["007", "8"]),
        ("a.tsv", "007\tone more of these texts\n8\tand two of those texts\n", ["007", "8"]),
        ("a.csv", "text,author\none more,x\nand two,y\n", None),
    ],
)
def test_the_id_column_is_found(name, content, ids, tmp_path):
    (tmp_path / name).write_text(content)
    assert load_ids(tmp_path / name, "document") == ids


def test_ids_beside_an_array_or_in_a_list(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.eye(2), ids=["x", "y"])
    np.save(tmp_path / "ids.npy", ["x", "y"])
    (tmp_path / "ids.txt").write_text("x\ny\n")
    assert [load_id_list(path, "document") for path in tmp_path.iterdir()] == [["x", "y"]] * 3
