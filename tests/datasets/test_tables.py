import io

import numpy as np
import pandas as pd
import pytest
import scipy.io

from ibplane.datasets import as_corpus, describe, load_batches, load_corpus
from tests.datasets.writers import archive, lines, npz, numbers

RNG = np.random.default_rng(0)
X = RNG.normal(5, 2, (40, 4)).round(2)
Y = ["cod", "eel"] * 20
FISH = pd.DataFrame(X, columns=["length", "depth", "fin", "jaw"])
MIXED = FISH.assign(sea=["North", "North", "Irish", "?"] * 10, fin=[None, *X[1:, 2]], label=Y)


def rows(form, separator=" "):
    return lines(form.format(n=n, x=separator.join(map(str, x)), y=Y[n]) for n, x in enumerate(X))


def matlab(**arrays):
    scipy.io.savemat(file := io.BytesIO(), arrays)
    return file.getvalue()


ARFF = "@relation r\n" + lines(f"@attribute\t{name}\tinteger [0,9] % cm" for name in FISH)
ARFF += "@attribute kind {cod,eel}\n@data\n"
SAME_NUMBERS = {
    "write.table": '"a" "b" "c" "d" "kind"\n' + rows('"{n}" {x} "{y}"'),
    "write.table with tabs": "a\tb\tc\td\tkind\n" + rows("f{n}\t{x}\t{y}", "\t"),
    "aligned": rows("  F{n}_X   {x}\t\t{y} ", "   "),
    "word2vec": {
        "words.vec": "40 4\n" + rows("w{n} {x}").replace("w0", "#").replace("w25", '"'),
        "y.txt": lines(Y),
    },
    "write.csv": {
        "xtrain.csv": '"","V1","V2","V3","V4"\n' + rows('"{n}",{x}', ","),
        "ytrain.csv": '"","x"\n' + rows('"{n}","{y}"'),
    },
    "typed cells": pd.DataFrame({"v": [str(list(row)) for row in X], "label": Y}).to_csv(index=False),
    "bare cells": "pixels,label\n" + rows("{x},{y}"),
    "arff": ARFF + rows("{x},{y}", ","),
    "mat": matlab(X=X, y=np.array(Y, object)),
    "mat by columns": matlab(data={"fea": X.T, "gnd": Y}),
    "numbered ids": FISH.assign(label=Y, tag_number=RNG.permutation(9000)[:40]).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAME_NUMBERS)
def test_numbers_as_programs_write_them(read, form):
    corpus = read(SAME_NUMBERS[form], "data")
    assert (corpus.texts, corpus.labels, numbers(corpus).tolist()) == ([], Y, X.tolist())


@pytest.mark.parametrize("write", ["to_csv", "to_parquet", "to_json"])
def test_a_file_gives_the_table_that_its_frame_gives(read, write):
    corpus = read(getattr(MIXED, write)(), "data")
    assert corpus.samples().keys() == as_corpus(MIXED.drop(columns="label"), Y).samples().keys()
    assert (corpus.columns, describe(corpus)["dimensions"]) == ([*FISH, "sea"], 5)
    np.testing.assert_equal(numbers(corpus), MIXED[list(FISH)].to_numpy(float))


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (FISH, "tables"),
        (pd.DataFrame(X).add_prefix("V"), "vectors"),
        (pd.DataFrame(X).add_prefix("V").assign(V0=MIXED.fin), "tables"),
        (pd.DataFrame(X).add_prefix("emb_").assign(depth=X[:, 0]), "vectors"),
    ],
)
def test_names_and_gaps_tell_a_table_from_an_embedding(read, frame, kind):
    content = frame.assign(label=Y).to_csv(index=False)
    assert read(content).samples().kind == as_corpus(frame, Y).samples().kind == kind
    assert read(content, columns_as="table").samples().kind == "tables"


def test_an_array_with_gaps_can_be_a_table(read):
    corpus = read(npz(X=MIXED[list(FISH)].to_numpy(float), y=Y), columns_as="table")
    assert np.isnan(corpus.samples().column(2)).tolist() == [True] + [False] * 39


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1,204", "87"], [1204, 87]),
        (",", ["$1,204.50", "-$3"], [1204.5, -3]),
        (",", ["12.5%", "50%"], [0.125, 0.5]),
        (";", ["1.204,5", "2.000"], [1204.5, 2000]),
        (";", ["1,204", "3,100"], [1.204, 3.1]),
        ("\t", ["1,204", "0,310"], [1.204, 0.31]),
        ("\t", ["1\u00a0204,5", "1'000"], [1204.5, 1000]),
    ],
)
def test_decimal_marks_and_thousands(read, separator, cells, values):
    frame = pd.DataFrame(
        {
            "catch": cells * 20,
            "boats": np.arange(40) % 7,
            "depth": np.arange(40) % 9,
            "label": Y[:1] * 20 + Y[1:2] * 20,
        }
    )
    assert numbers(read(frame.to_csv(index=False, sep=separator)))[:2, 0].tolist() == values


def test_a_comma_that_nothing_explains_is_asked_about(read):
    content = "catch\tboats\tlabel\n" + lines(f"{n + 1},204\t{n % 7}\t{y}" for n, y in enumerate(Y))
    with pytest.raises(ValueError, match=r"'1,204'.*`decimal`"):
        read(content)
    assert [numbers(read(content, decimal=mark))[0, 0] for mark in ("point", "comma")] == [1204, 1.204]


def test_a_column_is_left_out_only_with_a_note_that_can_be_undone(read):
    amounts = RNG.permutation(90_000)[:40]
    content = (
        pd.DataFrame({"wage": amounts, "crew_id": amounts, "day": "2020-01-02"})
        .join(MIXED)
        .to_csv(index=False)
    )
    corpus = read(content)
    assert corpus.columns == ["wage", *FISH, "sea"]
    assert "time from 'day'; not used: 'crew_id'" in corpus.notes[0]
    assert read(content, keep_column="crew_id", drop_column=["wage", "s*"]).columns == ["crew_id", *FISH]


def test_a_test_file_is_matched_by_name(save):
    test = save(MIXED[MIXED.columns[::-1]].to_csv(index=False))
    keys = load_corpus(save(MIXED.to_csv(index=False)), test=test).samples().keys()
    assert keys[:40] == keys[40:]


def test_fitted_columns_are_read_by_name_and_an_empty_row_keeps_its_place(save):
    path = save("id,size,note,doors\n1,2.5,a long remark on it,2\n,,,\n3,4.5,and one more of them,04\n,,,\n")
    [batch] = load_batches(path, columns=["doors", "size"], categories=["doors"], columns_as="table")
    assert (batch.columns, batch.samples().levels) == (["doors", "size"], (("04", "2"), None))
    np.testing.assert_equal(np.asarray(batch.samples()), [[1, 2.5], [np.nan, np.nan], [0, 4.5]])
    with pytest.raises(ValueError, match="vector of line 3 has a missing"):
        list(load_batches(path, columns=["size"], columns_as="vectors"))
    with pytest.raises(ValueError, match="no column 'seats'"):
        list(load_batches(path, columns=["seats"], columns_as="table"))


def test_a_sample_of_a_table_in_pieces(read, small_pieces):
    frame = pd.DataFrame(
        {"x": RNG.random(300), "sea": RNG.choice(list("abc"), 300), "label": RNG.lognormal(size=300)}
    )
    whole, some = (read(frame.to_csv(index=False), sample=size) for size in (None, 60))
    assert some.samples().keys() == whole.samples().take(np.array(some.positions)).keys()
    assert (some.target, list(map(float, some.labels))) == ("number", frame.label[some.positions].tolist())


def test_svmlight_files_share_their_columns(read):
    corpus = read({"train.svm": "1 0:1E-1\t2:2\n-1 1:1\n", "test.svm": "1 1:5\n-1 3:1\n"}, "data")
    assert corpus.vectors.toarray().tolist() == [[0.1, 0, 2, 0], [0, 1, 0, 0], [0, 5, 0, 0], [0, 0, 0, 1]]
    long = " ".join(f"{index}:0.125" for index in range(1, 12_001))
    assert read(f"1 {long}\n0 {long}\n", "data").vectors.shape == (2, 12_000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1:1 2000000000:1\n0 1:2 2:1\n", "limit of 20,000,000 columns"),
        (b'\x10\0\0\0\0\0\0\0{"X":{"dtype":1}}', r"safetensors.*\.npz"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5 file is cut off"),
        (archive({"x/data.pkl": b"\x80\x02", "x/version": "3"}), r"PyTorch.*\.npz"),
        (lines(f"{'MF'[n % 2]},{a},{b},{n % 3}" for n, (a, b, *_) in enumerate(X)), "`label_column`"),
        (MIXED.assign(jaw=["3 cm", *X[1:, 3]]).to_csv(), "'jaw' is '3 cm' in line 2"),
        (rows("{x} {y}") + "1.5 2.5 cod\n", "line 41 has 3 cells"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_refused_with_its_remedy(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "data")


@pytest.mark.parametrize(
    ("labels", "target"),
    [
        (np.arange(600) % 5 + 1, "classes"),
        (np.arange(600) % 19 / 2, "classes"),
        (np.arange(600) % 150, "classes"),
        (np.arange(600) % 30 * 37 + 1000, "classes"),
        (RNG.normal(size=600), "number"),
        (RNG.lognormal(12, 0.5, 600).round(), "number"),
        (RNG.lognormal(12, 0.5, 600).round(-3), "number"),
    ],
)
def test_classes_or_a_number(labels, target):
    corpus = as_corpus(["a"] * 600, labels)
    assert (corpus.target, list(map(float, corpus.labels))) == (target, labels.tolist())
    assert as_corpus(["a"] * 600, labels, target="number").target == "number"


@pytest.mark.parametrize("ids", [RNG.permutation(600) + 5000, RNG.choice(10**8, 600, replace=False)])
def test_ids_are_no_amounts(ids):
    with pytest.raises(ValueError, match="look like ids"):
        as_corpus(["a"] * 600, ids)


def test_inspect_shows_a_numeric_label_and_the_row_without_one(cli, save):
    content = FISH.assign(price=["NA", *(f"{n},250.50" for n in range(1, 40))]).to_csv(index=False)
    out = cli("inspect", save(content), "--label-column", "price", "--drop-column", "jaw").out
    for line in "Dimensions  3", "from 1,250.5 to 39,250.5, with median 20,250.5", "with the label 'NA'":
        assert line in out


def test_spellings_of_a_category(read):
    seas = ["Ré", "Re\u0301", "north", "North", "off the far coast"] * 8
    corpus = read(MIXED.assign(sea=seas).to_csv(index=False))
    assert corpus.samples().levels[-1] == ("North", "Ré", "off the far coast")
