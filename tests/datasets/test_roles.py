"""Untidy tables give the clean table's result with no option, and a table of two readings is refused."""

import datetime
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from ibplane.datasets import as_corpus, load_corpus
from ibplane.schemes import Encoder, Predictor
from tests.datasets.writers import npz, numbers, said, workbook, write

N = 300
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "height": RNG.normal(170, 9, N).round(1),
        "visits": RNG.poisson(30, N),
        "plan": RNG.choice(["basic", "plus", "family pack"], N),
    }
)
Y = np.where(CLEAN.plan == "basic", "ham", np.where(CLEAN.height > 170, "spam", "ham")).tolist()
WORDS = ["the", "parcel", "came", "late", "and", "nobody", "answered", "my", "calls", "very", "good"]
PROSE = [" ".join(RNG.choice(WORDS, 8)) for _ in range(N)]
NAMES = [f"Ab{chr(97 + n % 26)}{chr(97 + n // 26)}, Mrs. Cd Ef" for n in range(N)]
DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(n) for n in range(N)]


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def respelt(values):
    return [(str.upper, str.title, "{}.".format, str, str)[n % 5](one) for n, one in enumerate(values)]


def test_spellings_are_one_class_and_one_category(read):
    corpus = read(csv(CLEAN.assign(plan=respelt(CLEAN.plan), label=respelt(Y))))
    assert (corpus.labels, corpus.warnings) == (Y, [])
    assert corpus.samples().keys() == as_corpus(CLEAN, Y).samples().keys()


@pytest.mark.parametrize(
    ("labels", "classes"), [("aAbB", 4), (["AABB", "AaBb", "aabb"], 3), ("YyNn", 2), (["US", "us", "UK"], 2)]
)
def test_case_is_kept_where_it_carries_meaning(labels, classes):
    assert len(set(as_corpus(["x"] * len(labels), list(labels)).labels)) == classes


@pytest.mark.parametrize("mark", ["NA", "null", "nan", "#N/A", "\\N", "?"])
@pytest.mark.parametrize("classes", [("ham", "spam"), ("no", "yes"), ("0", "1"), ("10", "20")])
def test_a_missing_label_is_no_class(read, mark, classes):
    labels = [*classes, mark] * 100
    assert read(csv(CLEAN.assign(label=labels))).labels == [*classes] * 100


def test_a_mark_that_may_be_a_class_is_asked_about(read):
    content = csv(CLEAN.assign(label=["EU", "AS", "NA"] * 100))
    with pytest.raises(ValueError, match=r"`no_label='none'`.*`no_label='NA'`"):
        read(content)
    assert [len(read(content, no_label=mark).labels) for mark in ("none", "NA")] == [300, 200]


@pytest.mark.parametrize(
    ("values", "marker", "missing"),
    [
        (RNG.normal(0, 3, N), -9999, True),
        (RNG.uniform(0, 40, N), -200, True),
        (RNG.uniform(2, 1500, N), -200, True),
        (RNG.uniform(18, 90, N).round(), 999, True),
        (RNG.normal(20, 3, N), -777, True),
        (RNG.normal(1500, 250, N), -1, True),
        (RNG.exponential(30, N), -1, False),
        (RNG.normal(1000, 30, N), 0, False),
        (RNG.uniform(0, 41_000, N).round(), 99_999, False),  # the cap of a scale
        (RNG.normal(0, 150, N), -200, False),
    ],
)
def test_a_marker_far_outside_a_column_or_a_label_is_missing(read, values, marker, missing):
    values = np.where(np.arange(N) % 6 == 0, marker, values)
    feature = read(csv(CLEAN.assign(height=values, label=Y)))
    assert np.isnan(numbers(feature)[:, 0]).sum() == 50 * missing
    label = read(csv(CLEAN.assign(label=values)))
    assert (label.target, len(label.labels)) == ("number", N - 50 * missing)


def test_a_marker_that_only_a_late_piece_has_is_missing(read, monkeypatch):
    monkeypatch.setattr("ibplane.datasets._options._PIECE_CELLS", 600)
    frame = CLEAN.assign(a=RNG.random(N), b=RNG.random(N), c=RNG.random(N), label=Y)
    corpus = read(csv(frame.assign(visits=[*CLEAN.visits[:-10], *[-9999] * 10])))
    assert np.isnan(numbers(corpus)).sum(axis=0).tolist() == [0, 10, 0, 0, 0]
    assert corpus.schema.types["visits"].markers == (-9999,)
    assert "-9999 is missing in 'visits'" in corpus.notes


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["02134", "10001", "94110"], ("02134", "10001", "94110")),
        (["01", "07", "12"], None),
        (["0930", "1200", "1745"], None),
        (["000125", "000990", "012000"], None),
    ],
)
def test_zip_codes_are_categories_and_other_padded_numbers_are_not(read, cells, levels):
    assert read(csv(CLEAN.assign(extra=cells * 100, label=Y))).samples().levels[-1] == levels


@pytest.mark.parametrize("first", ["", "Total"])
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_a_row_of_sums_is_left_out(read, first, options):
    frame = CLEAN.assign(label=RNG.normal(5, 3, N).round(2))
    total = frame.sum(numeric_only=True).round(2).to_frame().T.assign(plan=first)
    for parts in [frame, total], [total[list(frame)], frame]:
        corpus = read(csv(pd.concat(parts), **options))
        assert (list(map(float, corpus.labels)), corpus.left_out[0].reason) == (
            frame.label.tolist(),
            "a total",
        )


ZIPF = 1 / np.arange(1, 61) / (1 / np.arange(1, 61)).sum()
CODES = np.sort(RNG.choice(np.arange(1000, 9000, 10), 60, replace=False))


@pytest.mark.parametrize(
    ("labels", "target"),
    [
        (np.minimum(1 + RNG.exponential(140, 8000).astype(int), 650), "number"),
        (RNG.integers(1, 651, 3000), "number"),
        (RNG.poisson(RNG.gamma(3, 5, 2000)), "number"),
        (RNG.integers(18, 90, 2000), "number"),
        (np.arange(600) % 60 + 1960, "number"),
        (RNG.integers(-1, 4, 2000), "classes"),
        (RNG.choice(CODES, 1000, p=ZIPF), "classes"),
        (RNG.choice(RNG.permutation(CODES), 600, p=ZIPF), "classes"),
        (RNG.choice(RNG.permutation(60), 2000, p=ZIPF), "classes"),
        (RNG.integers(0, 100, 3000), "classes"),
    ],
)
def test_counts_are_a_number_and_codes_are_classes(labels, target):
    corpus = as_corpus(["a"] * len(labels), labels)
    assert (corpus.target, len(corpus.labels)) == (target, len(labels))


@pytest.mark.parametrize("name", ["time", "index", "key", "target_market", "house.price.idx", "row"])
def test_a_name_alone_leaves_no_feature_out(read, name):
    for values in (
        RNG.integers(0, 12, N),
        RNG.integers(90, 3000, N),
        RNG.normal(size=N),
        RNG.choice(["north", "south"], N),
    ):
        assert name in read(csv(CLEAN.assign(**{name: values}, label=Y))).columns


@pytest.mark.parametrize(
    "extra",
    [
        {"n": range(N)},
        {"shuffled": RNG.permutation(N)},
        {"key": RNG.permutation(10**6)[:N]},
        {"who": NAMES},
        {"name": [text[:20] + str(n) for n, text in enumerate(PROSE)]},
        {"email": [f"u{n}@example.org" for n in range(N)]},
        {"sent": [day.strftime("%A, %B %d, %Y") for day in DAYS]},
        {"booked": [int(day.strftime("%Y%m%d")) for day in DAYS]},
        {"class_code": [label == "ham" for label in Y]},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_ids_names_dates_and_the_label_again_are_no_samples(read, extra):
    frame = CLEAN.assign(**extra)
    for corpus in read(csv(frame.assign(label=Y))), as_corpus(frame, Y):
        assert (corpus.texts, corpus.columns) == ([], list(CLEAN))
    assert Predictor("tree", 2).fit(frame, Y).feature_names_in_.tolist() == list(CLEAN)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (CLEAN.assign(comment=PROSE, label=Y), "`text_column='comment'` or `columns_as='table'`"),
        (pd.DataFrame({"title": PROSE, "comment": PROSE[::-1], "label": Y}), "text: 'title'.*'comment'"),
        (CLEAN.rename(columns={"plan": "category"}).assign(churned=[0, 1] * 150), "'category'.*'churned'"),
        (CLEAN.rename(columns={"plan": "genre"}).assign(revenue=RNG.random(N)), "'genre'.*'revenue'"),
        (CLEAN.assign(charges=RNG.random(N)), "'plan'.*'charges'"),
    ],
    ids=range(5),
)
def test_two_plausible_readings_are_named(read, frame, message):
    with pytest.raises(ValueError, match=message):
        read(csv(frame))


@pytest.mark.parametrize("name", ["text", "Review Text", "message"])
def test_a_column_that_is_plainly_named_is_the_text(read, name):
    assert read(csv(CLEAN.assign(**{name: PROSE}, comment=PROSE[::-1], label=Y))).texts == PROSE


@pytest.mark.parametrize("form", ["Town{}", "Little Wick on Sea, {}"])
def test_many_towns_are_a_category(read, form):
    towns = [
        form.format("".join(chr(65 + int(d)) for d in str(n)).title()) for n in RNG.zipf(1.2, 6000) % 400
    ]
    corpus = read(csv(pd.DataFrame({"town": towns, "label": [0, 1] * 3000})))
    assert len(corpus.samples().levels[0]) == len(set(towns))


def test_numbered_columns_in_unlike_units_are_a_table(read):
    frame = pd.DataFrame(RNG.normal(size=(N, 8))).add_prefix("V")
    for scales, kind in (1, "vectors"), (10.0 ** np.arange(8), "tables"):
        assert read(csv((frame * scales).assign(label=Y))).samples().kind == kind
        assert as_corpus(frame * scales, Y).samples().kind == kind


def test_recurring_people_are_the_groups_and_dates_the_times(read):
    frame = CLEAN.assign(PatientNo=np.arange(N) // 5, seen=[day.strftime("%d/%m/%Y 3:30 PM") for day in DAYS])
    content = csv(frame.assign(label=Y))
    for corpus in read(content), as_corpus(frame, Y):
        assert (len(set(corpus.groups)), corpus.columns) == (60, list(CLEAN))
        assert corpus.times == [1_577_836_800 + 55_800 + 86_400 * n for n in range(N)]
        assert "so it is the groups" in said(corpus)
    for corpus in (
        read(content, group_column="none", time_column="none"),
        as_corpus(frame, Y, groups="none", times="none"),
    ):
        assert (corpus.groups, corpus.times) == (None, None)


HOURS = pd.date_range("2021-12-28", periods=N, freq="37min")


@pytest.mark.parametrize(
    "times",
    [
        {"Time (s)": np.arange(N) / 10},
        {"created_utc": 1.6e9 + 3601 * np.arange(N)},
        {"time": pd.date_range("2021-01-01", periods=N, freq="min").strftime("%H:%M:%S")},
        {"exported": "2024-01-01", "joined": np.random.default_rng(0).permutation(DAYS), "seen": DAYS},
        {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H:%M")},
        {unit: getattr(HOURS, unit) for unit in ("year", "month", "day", "hour", "minute")},
    ],
    ids=lambda times: next(iter(times)),
)
@pytest.mark.parametrize("step", [1, -1])
def test_the_order_in_time_is_found_however_it_is_written(read, times, step):
    frame = CLEAN.assign(**times, label=np.where(np.arange(N) // 25 % 2, "high", "low"))
    assert (step * np.diff(read(csv(frame[::step])).times) > 0).all()


def test_an_index_of_dates_is_the_time():
    assert np.diff(as_corpus(CLEAN.set_index(HOURS), Y).times).tolist() == [37 * 60] * (N - 1)
    assert as_corpus(CLEAN.set_index(HOURS), Y, times="none").times is None


def test_people_in_an_index_are_the_groups_and_towns_are_not():
    people = pd.Index(NAMES[:30] * 10, name="patient")
    for X in CLEAN.set_index(people), CLEAN.set_index([people, HOURS]), pd.Series(PROSE, people):
        corpus = as_corpus(X, Y)
        assert corpus.groups == list(people)
        assert "the index 'patient' is the groups" in " ".join(corpus.notes)
    assert as_corpus(CLEAN.set_index([people, people]), Y).groups == list(people)
    assert as_corpus(CLEAN.set_index(people), Y, groups="none").groups is None
    assert as_corpus(CLEAN.set_index(people.rename("town")), Y).groups is None


def test_authors_beside_a_column_of_yes_and_no_are_the_groups_and_alone_the_label(read):
    frame = pd.DataFrame({"text": PROSE, "author": NAMES[:30] * 10})
    assert read(csv(frame)).labels == NAMES[:30] * 10
    corpus = read(csv(frame.assign(flagged=Y)))
    assert (corpus.labels, corpus.groups) == (Y, NAMES[:30] * 10)


def test_a_folder_of_data_names_and_test(read):
    rows = CLEAN.assign(label=Y)
    test = rows[200:].assign(label=rows.label + ".")
    files = {"a.data": csv(rows[:200], header=False), "a.test": "|A title\n" + csv(test, header=False)}
    corpus = read(files | {"a.names": "ham, spam.\nheight: continuous.\n"}, "uci", label_column=4)
    assert (corpus.labels, corpus.split) == (Y, ["train"] * 200 + ["test"] * 100)


def predictions(cli, model, path):
    return pd.read_csv(io.StringIO(cli("predict", model, path).out)).prediction.tolist()


def test_a_model_reads_later_rows_as_it_read_the_fitted_ones(cli, save, tmp_path):
    cost, grade = RNG.integers(1000, 9999, N), RNG.choice(["1", "2", "other"], N)
    frame = pd.DataFrame({"cost": [f"{n // 1000}.{n % 1000:03}" for n in cost], "grade": grade, "x": 0.5})
    frame["label"] = np.where((cost > 5000) & (grade != "2"), "hi", "lo")
    known, model = save(csv(frame, sep=";", decimal=",")), tmp_path / "model"
    cli("fit", known, "--scheme", "tree", "--size", 3, "--out", model)
    rows = {"7.512;1.0;1": "hi", "7.512;2.0;1": "lo", "7.512;OTHER;1": "hi", "1.512;1;1": "lo"}
    for some in [rows, *([row] for row in rows)]:
        assert predictions(cli, model, save("\n".join(["cost;grade;x", *some]))) == list(map(rows.get, some))
    assert predictions(cli, model, save('[{"cost": 7.512, "grade": 1, "x": 1}]')) == ["lo"]


def test_a_model_of_a_frame_with_dates_and_markers_works_on_a_file(cli, save, tmp_path):
    frame = CLEAN.assign(day=DAYS, height=np.where(np.arange(N) % 9, CLEAN.height, -9999))
    model = Predictor("tree", 3).fit(frame.assign(visits=["missing", *CLEAN.visits[1:]]), Y)
    model.save(tmp_path / "model")
    assert predictions(cli, tmp_path / "model", save(csv(frame))) == model.predict(frame).tolist()
    encoder = Encoder("scalar", 8).fit(frame)
    assert np.array_equal(encoder.transform(frame[:1]), encoder.transform(frame[:1].assign(height=None)))


def test_a_class_that_a_spreadsheet_would_run_is_changed_aloud_or_written_exactly(cli, save, tmp_path):
    Predictor("tree", 2).fit(CLEAN, np.where(CLEAN.height > 170, "+ve", "-ve")).save(tmp_path / "model")
    path = save(csv(CLEAN))
    assert ".jsonl" in cli("predict", tmp_path / "model", path).err
    cli("predict", tmp_path / "model", path, "--out", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert {json.loads(line)["prediction"] for line in lines} == {"+ve", "-ve"}


ROWS = 24
CELLS = {
    "amount": st.integers(-(10**6), 10**6).map(lambda n: n / 64) | st.none(),
    "count": st.integers(0, 9) | st.none(),
    "flag": st.booleans() | st.none(),
    "town": st.sampled_from(["Ely", "ELY", "Rye", "St. Ives", 'é;"x"', "NA", None]),
    "spelt": st.sampled_from(["1.5", "2", "missing", "-3.25", "7", "n/a"]),
    "day": st.dates(datetime.date(1990, 1, 1), datetime.date(2030, 1, 1)),
    "record_id": st.integers(0, 10**9),
}


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.fixed_dictionaries(
        {}, optional={k: st.lists(v, min_size=ROWS, max_size=ROWS) for k, v in CELLS.items()}
    )
)
def test_every_format_and_frame_gives_the_same_samples(drawn):
    columns, labels = {"size": [n / 4 for n in range(ROWS)], **drawn}, ["a", "b", "c"] * (ROWS // 3)
    whole = columns | {"label": labels}
    pl.DataFrame(whole).write_parquet(parquet := io.BytesIO())
    files = (
        csv(pd.DataFrame(whole)),
        parquet.getvalue(),
        workbook(A=[list(whole), *zip(*whole.values(), strict=True)]),
    )
    with tempfile.TemporaryDirectory() as folder:
        corpora = [load_corpus(write(Path(folder, "data"), content)) for content in files]
    corpora += [as_corpus(frame(columns), labels) for frame in (pd.DataFrame, pl.DataFrame)]
    found = [(c.columns, c.other.levels, c.other.keys(), c.labels, c.groups, c.times) for c in corpora]
    assert found == found[:1] * 5


def test_a_model_of_texts_finds_its_text_in_other_company(cli, save, tmp_path):
    labels = ["late" if "late" in text else "other" for text in PROSE]
    known = save(csv(pd.DataFrame({"text": PROSE, "label": labels}), header=False))
    cli("fit", known, "--scheme", "words-chi2", "--size", 2, "--out", tmp_path / "model")
    for content in csv(CLEAN.assign(comment=PROSE)), pd.DataFrame(PROSE).to_csv(header=False):
        assert predictions(cli, tmp_path / "model", save(content)) == labels


def test_a_model_of_a_column_of_lists_takes_an_array_beside_its_labels(cli, save, tmp_path):
    vectors = RNG.normal(size=(N, 4))
    model = Predictor("sign", 4).fit(pd.DataFrame({"id": range(N), "embedding": list(vectors)}), Y)
    model.save(tmp_path / "model")
    assert predictions(cli, tmp_path / "model", save(npz(X=vectors, y=Y))) == model.predict(vectors).tolist()


def test_a_copy_of_the_label_is_left_out_of_a_file_and_a_birth_date_is_a_feature(read):
    frame = CLEAN.assign(born=DAYS, alive=[label == "ham" for label in Y])
    assert read(csv(frame.assign(label=Y))).columns == [*CLEAN, "born"]
    assert as_corpus(frame, Y).columns == list(frame)
