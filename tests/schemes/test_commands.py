import csv
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file

from benchmarks.corpora import generate
from ibplane.cli import _encode, _predict
from ibplane.schemes import Encoder, Predictor

CORPUS = generate(120, words=4)
X = (
    np.rint(64 * np.random.default_rng(0).normal(size=(120, 8))).astype(np.float32) / 64
)  # exact in a CSV file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": CORPUS.texts, "label": CORPUS.labels}).to_csv("texts.csv", index=False)
    pd.DataFrame(X).add_prefix("e").assign(label=CORPUS.labels).to_csv("table.csv", index=False)
    np.savez("vectors.npz", X=X, y=CORPUS.labels)
    np.save("bare.npy", X)


@pytest.mark.parametrize(
    ("data", "scheme"),
    [
        ("texts.csv", "lzw-greedy"),
        ("texts.csv", "hashing"),
        ("vectors.npz", "posterior"),
        ("table.csv", "posterior"),
        ("table.csv", "pq"),
        ("bare.npy", "pca"),
    ],
)
def test_the_commands_give_the_codes_of_python_in_any_number_of_blocks(cli, monkeypatch, data, scheme):
    samples = CORPUS.texts if data == "texts.csv" else X
    expected = Encoder(scheme, 8).fit_transform(samples, CORPUS.labels)
    monkeypatch.setattr(_encode, "_CELLS", 100)
    assert cli("fit", data, "--scheme", scheme, "--size", 8, "--no-decoder", "--out", "encoder").status == 0
    assert cli("encode", "encoder", data, "--out", "codes.npy").status == 0
    printed = pd.read_csv(io.StringIO(cli("encode", "encoder", data).out))
    assert printed.columns.tolist() == Encoder.load("encoder").get_feature_names_out().tolist()
    assert np.array_equal(printed, np.load("codes.npy"))
    assert np.array_equal(printed, expected)


@pytest.mark.parametrize(("data", "scheme"), [("texts.csv", "words-chi2"), ("vectors.npz", "pca")])
def test_samples_and_each_packed_file_give_the_predictions_of_python(
    cli, monkeypatch, tmp_path, data, scheme
):
    samples = CORPUS.texts if data == "texts.csv" else X
    model = Predictor(scheme, 11, random_state=3).fit(samples, CORPUS.labels)
    monkeypatch.setattr(_predict, "_MOST_CHANCES", 100)
    cli("fit", data, "--scheme", scheme, "--size", 11, "--seed", 3, "--out", "model")
    for name in ("packed.npy", "packed.bin", "packed.csv"):
        assert cli("encode", "model", data, "--packed", "--out", name).status == 0
    assert np.array_equal(np.load("packed.npy"), model.encoder_.pack(samples))
    assert (tmp_path / "packed.bin").stat().st_size == 2 * len(X)
    for given in (data, "packed.npy", "packed.bin", "packed.csv", "packed.npy --packed"):
        printed = pd.read_csv(
            io.StringIO(cli("predict", "model", *given.split()).out), dtype={"prediction": str}
        )
        assert printed["row"].tolist() == list(range(1, len(X) + 1))
        assert printed["prediction"].tolist() == model.predict(samples).tolist()
        assert printed["probability"].tolist() == pytest.approx(
            model.predict_proba(samples).max(axis=1), abs=1e-4
        )
        assert ("text" in printed) == (given == "texts.csv")


@pytest.mark.parametrize("data", ["bare.npy", "bare.csv", "one-class.npz"])
def test_without_labels_to_learn_the_encoder_alone_is_fitted_on_every_row(cli, data):
    pd.DataFrame(X).add_prefix("e").to_csv("bare.csv", index=False)
    np.savez("one-class.npz", X=X, y=np.zeros(len(X), int))
    assert "No decoder is stored" in cli("fit", data, "--scheme", "pca", "--out", "encoder").err
    assert np.array_equal(Encoder.load("encoder").transform(X), Encoder("pca").fit_transform(X))


def test_packed_bytes_as_wide_as_the_vectors_are_read_as_codes(cli):
    cli("fit", "vectors.npz", "--scheme", "scalar", "--size", 8, "--out", "model")
    cli("encode", "model", "bare.npy", "--packed", "--out", "packed.npy")
    assert cli("predict", "model", "packed.npy").out == cli("predict", "model", "bare.npy").out


def test_test_rows_are_not_fitted_on_and_an_atom_is_no_formula(cli):
    rows = [("=1+1", "a", "train"), ("two", "b", "train"), ("leak", "a", "test")] * 10
    pd.DataFrame(rows, columns=["text", "label", "split"]).to_csv("split.csv", index=False)
    assert (
        "10 test rows"
        in cli("fit", "split.csv", "--scheme", "lzw-dpm-word", "--size", 32, "--out", "encoder").err
    )
    header, *codes = csv.reader(io.StringIO(cli("encode", "encoder", "split.csv").out))
    assert ("'=1+1" in header, "leak" in header, len(codes)) == (True, False, 30)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit texts.csv --scheme pca --size 8 --out new", "embed"),
        ("fit vectors.npz --scheme lzw-dpm --size 8 --out new", "takes texts"),
        ("fit texts.csv --scheme zip --out new", "no scheme"),
        ("fit texts.csv --out texts.csv", "is an input"),
        ("encode texts.csv texts.csv --out new", "not an ibplane encoder"),
        ("encode narrow bare.npy --out new", "8 features"),
        ("encode narrow texts.csv --out new", "takes vectors"),
        ("encode narrow bare.npy --out new.xlsx", ".npy or .csv"),
        ("encode narrow bare.npy --out new.bin", "--packed"),
        ("predict narrow bare.npy --out new", "no decoder"),
        ("predict model bare.npy --explain --out new", "`ibplane train`"),
        ("predict model texts.csv --out new", "takes vectors"),
        ("predict model texts.csv --packed --out new", "not this encoder's packed"),
        ("predict model bare.npy --packed --out new", "rows of 2 byte"),
        ("predict model short.bin --out new", "cut short"),
        ("encode narrow bare.npy --embed model", "without a model"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(cli, tmp_path, arguments, message):
    Encoder("sign").fit(X[:, :3]).save("narrow")
    Predictor("pca", 12).fit(X, CORPUS.labels).save("model")
    (tmp_path / "short.bin").write_bytes(bytes(3))
    run = cli(*arguments.split())
    assert (run.status, message in run.err, list(tmp_path.glob("*new*"))) == (2, True, [])


TABLE = pd.DataFrame(
    {
        "income": np.where(X[:, 2] > 1, np.nan, 1000 * X[:, 0]),
        "height": X[:, 1],
        "town": np.where(X[:, 3] > 0, "Bath", "York"),
        "label": np.where(X[:, 0] + X[:, 3] > 0, "yes", "no"),
    }
)


@pytest.mark.parametrize("options", ["", "--no-decoder"])
@pytest.mark.parametrize("table", [TABLE, pd.DataFrame(X).add_prefix("e").assign(label=CORPUS.labels)])
def test_columns_are_matched_by_name_in_any_company_or_refused(cli, table, options):
    table.to_csv("known.csv", index=False)
    cli("fit", "known.csv", "--scheme", "pq", "--size", 32, "--out", "model", *options.split())
    expected = Encoder.load("model").transform(table.iloc[:, ::-1])
    assert len(np.unique(expected, axis=0)) > len(X) / 2
    for rows in (np.s_[:], np.s_[5:6]):
        table.iloc[rows, ::-1].drop(columns="label").assign(other=1.5).to_csv("new.csv", index=False)
        assert cli("encode", "model", "new.csv", "--out", "codes.npy").status == 0
        assert np.array_equal(np.load("codes.npy"), expected[rows])
    table.rename(columns={table.columns[1]: "renamed"}).to_csv("new.csv", index=False)
    run = cli("encode", "model", "new.csv")
    assert (run.status, table.columns[1] in run.err, run.out) == (2, True, "")


def test_a_pattern_of_columns_is_matched_by_name_too(cli):
    cli("fit", "table.csv", "--scheme", "pq", "--size", 32, "--out", "model")
    pd.read_csv("table.csv").iloc[:, ::-1].to_csv("new.csv", index=False)
    assert (
        cli("predict", "model", "new.csv", "--vector-column", "e*").out
        == cli("predict", "model", "bare.npy").out
    )


def test_an_empty_row_of_a_table_shifts_no_later_prediction(cli, tmp_path):
    TABLE.to_csv("known.csv", index=False)
    cli("fit", "known.csv", "--scheme", "scalar", "--size", 4, "--out", "model")
    (tmp_path / "new.csv").write_text("income,height,town\n-2000,0,York\n,,\n2000,0,Bath\n")
    assert pd.read_csv(io.StringIO(cli("predict", "model", "new.csv").out))["prediction"][
        [0, 2]
    ].tolist() == ["no", "yes"]


def test_a_tables_codes_are_free_of_units_and_decode_to_them():
    numbers = TABLE[["income", "height"]].dropna()
    encoder = Encoder("scalar", 8, columns_as="table").fit(numbers)
    codes = encoder.transform(numbers.to_numpy())
    assert np.array_equal(codes, clone(encoder).fit_transform(numbers * [1 / 1024, 8]))
    assert (np.abs(encoder.inverse_transform(codes) - numbers).mean() < 0.02 * numbers.std()).all()


def test_a_frame_of_named_numbers_is_a_table_unless_told_otherwise():
    numbers = TABLE[["income", "height"]].dropna()
    codes = Encoder("pq", 4).fit_transform(numbers)
    assert np.array_equal(codes, Encoder("pq", 4, columns_as="table").fit_transform(numbers.to_numpy()))
    codes = Encoder("pq", 4, columns_as="vectors").fit_transform(numbers)
    assert np.array_equal(codes, Encoder("pq", 4).fit_transform(numbers.to_numpy()))
    y = numbers.height > numbers.height.median()
    of_frame, of_array = Predictor("pq", 4).fit(numbers, y), Predictor("pq", 4, columns_as="table")
    assert np.array_equal(of_frame.predict(numbers), of_array.fit(numbers.to_numpy(), y).predict(numbers))
    assert of_frame.score(numbers, y) > Predictor("pq", 4, columns_as="vectors").fit(numbers, y).score(
        numbers, y
    )


@pytest.mark.parametrize("zero_based", [False, True])
def test_an_svmlight_file_need_not_use_the_first_or_the_last_fitted_column(cli, zero_based):
    inner, y = X[:9] * [0, 1, 1, 1, 1, 1, 0, 0], np.arange(120) % 2
    dump_svmlight_file(X, y, "known.svm", zero_based=zero_based)
    dump_svmlight_file(inner, y[:9], "narrow.svm", zero_based=zero_based)
    dump_svmlight_file(np.c_[inner, np.zeros(9), np.ones(9)], y[:9], "wide.svm", zero_based=zero_based)
    cli("fit", "known.svm", "--scheme", "prefix", "--size", 8, "--out", "model")
    for name in "narrow.svm", "wide.svm":
        run = cli("encode", "model", name, "--out", "codes.npy")
        assert ("are ignored" in run.err) == (name == "wide.svm")
        assert np.array_equal(np.load("codes.npy"), Encoder.load("model").transform(inner))


def test_a_narrow_svmlight_file_gets_a_warning_where_its_first_index_is_a_guess(cli):
    dump_svmlight_file(inner := X * [1, 1, 1, 1, 1, 1, 0, 0], np.zeros(120), "new.svm", zero_based=False)
    cli("fit", "bare.npy", "--scheme", "prefix", "--size", 8, "--out", "model")
    assert "taken to start at 1" in cli("encode", "model", "new.svm", "--out", "codes.npy").err
    assert np.array_equal(np.load("codes.npy"), Encoder.load("model").transform(inner))


def test_predictions_are_not_written_under_the_name_of_another_format(cli, tmp_path):
    run = cli("predict", "model.ibp", "rows.csv", "--out", tmp_path / "predictions.xlsx")
    assert "cannot be written as .xlsx" in run.err
    assert not (tmp_path / "predictions.xlsx").exists()
