"""Tables as people keep them give the samples of the clean table."""

import numpy as np
import pytest

from ibplane.datasets import load_batches
from tests.datasets.writers import table

ROWS = 200
AMOUNTS = np.random.default_rng(0).normal(50, 9, ROWS).round(2)
ANSWERS = ["yes", "no"] * (ROWS // 2)


def written(form):
    return [form.format(amount) for amount in AMOUNTS]


@pytest.mark.parametrize("form", ["{} kg", "{}kg", "{}\xa0kg", "USD {}", "{} m2", "{} sq ft"])
def test_amounts_in_one_unit_are_numbers(read, form):
    corpus = read(table(size=written(form), answer=ANSWERS, label=written(form)[::-1]))
    assert corpus.other.column(0) == pytest.approx(AMOUNTS)
    assert list(map(float, corpus.labels)) == AMOUNTS[::-1].tolist()


def test_later_amounts_need_the_fitted_unit(read, save):
    schema = read(table(size=written("{} kg"), label=ANSWERS)).schema
    [batch] = load_batches(save(table(size=["7KG", "0"])), schema=schema)
    assert batch.other.column(0).tolist() == [7, 0]
    for cell, message in ("7 lb", "no amount in 'kg'"), ("7", "lacks the unit 'kg'"):
        with pytest.raises(ValueError, match=message):
            list(load_batches(save(table(size=[cell])), schema=schema))


def test_a_multiple_among_bare_numbers_is_no_unit(read):
    with pytest.raises(ValueError, match=r"'1\.2k' in line 2, which is no number"):
        read(table(fans=["1.2k", *AMOUNTS[1:]], label=ANSWERS))


@pytest.mark.parametrize(
    ("spellings", "count"),
    [
        (["spam", "'spam'", "spam,", "Spam...", "ham"], 2),
        (["İyi", "iyi", "KIRMIZI", "kırmızı"], 2),
        (["M", "m", "Male", "F", "female"], 2),
        (["y", "Y", "n", "maybe"], 3),
        (["true", "false", "true", "maybe"], 3),
        (["a", "A", "y", "Y"], 4),
    ],
)
def test_spellings_are_one_category(read, spellings, count):
    corpus = read(table(kind=np.resize(spellings, ROWS), amount=AMOUNTS, label=ANSWERS))
    assert len(corpus.other.levels[0]) == count


@pytest.mark.parametrize(("marker", "spread"), [(-999.25, 1), (-777.7, 1), (-9999, 200), (-200, 2)])
def test_markers_beside_negative_values(read, marker, spread):
    values = np.where(np.arange(ROWS) < 9, marker, (AMOUNTS - 50) * spread)
    corpus = read(table(reading=values, label=ANSWERS))
    assert np.flatnonzero(np.isnan(corpus.other.column(0))).tolist() == list(range(9))


def test_a_total_above_notes_is_left_out(read):
    rows = table(region=ANSWERS, units=range(0, 2 * ROWS, 2), label=AMOUNTS)
    foot = f"Total,39800,{AMOUNTS.sum()}\nMax,398,{AMOUNTS.max()}\nSource: a survey,,\n"
    assert list(map(float, read(rows + foot).labels)) == AMOUNTS.tolist()


def test_blank_labels_are_the_rest_beside_ticks(read):
    corpus = read(table(amount=AMOUNTS, label=["x", "", "X", ""] * (ROWS // 4)), positive="x")
    assert corpus.labels == ["x", "not x"] * (ROWS // 2)


def test_ids_with_gaps_are_left_out_and_even_steps_stay(read):
    steps = np.random.default_rng(0).integers(1, 6, ROWS)
    columns = {"invoice": steps.cumsum(), "customerid": (997 * steps).cumsum(), "dose": range(0, 5 * ROWS, 5)}
    assert read(table(**columns, amount=AMOUNTS, label=ANSWERS)).columns == ["dose", "amount"]


def test_a_first_class_may_be_a_feature_of_a_last_outcome(read):
    columns = {"class": np.resize(["1st", "2nd", "crew"], ROWS), "fare": AMOUNTS, "survived": ANSWERS}
    with pytest.raises(ValueError, match=r"labels: 'class' .*, 'survived'"):
        read(table(**columns))


@pytest.mark.parametrize(
    "rows", ["1\t'5 % off'\tx\n2\t'a, b'\ty\n", "1,'5 % off',x % it's one\n2,'a, b',y\t% two, too\n"]
)
def test_arff_with_tabs_or_comments(read, rows):
    header = (
        "@relation r\n@attribute a real\n@attribute b string\n@attribute class {x,y} % the label\n@data\n"
    )
    corpus = read(header + rows * 9, columns_as="table")
    assert (corpus.labels, corpus.other.levels[1]) == (["x", "y"] * 9, ("5 % off", "a, b"))


def test_rows_without_labels_are_not_advised_to_become_a_table(tmp_path):
    np.save(tmp_path / "rows.npy", [[1, 2], [3, np.nan]])
    with pytest.raises(ValueError, match=r"row 2 .* or leave it out"):
        list(load_batches(tmp_path / "rows.npy"))


def test_a_header_of_unusual_names_before_trailing_separators(read):
    rows = "".join(f"{amount};{answer};;\n" for amount, answer in zip(AMOUNTS, ANSWERS, strict=True))
    corpus = read(f"CO(GT);Alarm;;\n{rows};;;\n", label_column=2)
    assert (corpus.columns, corpus.labels) == (["CO(GT)"], ANSWERS)


@pytest.mark.parametrize("names", [["2019", "2020", "2021"], ["How old are you in years"]])
def test_a_header_of_years_or_of_questions(read, names):
    corpus = read(table(**{name: AMOUNTS + index for index, name in enumerate(names)}, Alarm=ANSWERS))
    assert (corpus.columns, corpus.labels) == (names, ANSWERS)


def test_a_first_row_of_rising_numbers_is_data_if_its_label_recurs(read):
    rows = "".join(f"{amount},7,5,{'ab'[index > 3]}\n" for index, amount in enumerate(AMOUNTS))
    assert read(f"1,2,3,a\n{rows}").labels.count("a") == 5
