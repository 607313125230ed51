import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

from ibplane._samples import DataTable, TableScores, as_samples

COLUMNS = {
    "age": [30, 41, None, 30],
    "town": ["Ely", None, " Rye", "Ely"],
    "owner": [True, False, None, True],
}
FRAME = pd.DataFrame(COLUMNS)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.astype({"town": "category"}),
        FRAME.assign(age=["30", "41", "?", "30"]),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"town": pl.Categorical}),
        pa.table(COLUMNS),
    ],
    ids=range(7),
)
def test_frames_of_any_library(frame):
    table = as_samples(frame)
    assert (table.names, table.levels) == (tuple(COLUMNS), (None, ("Ely", "Rye"), None))
    np.testing.assert_equal(np.asarray(table), [[30, 0, 1], [41, np.nan, 0], [np.nan, 1, np.nan], [30, 0, 1]])
    assert table.keys() == DataTable.of(FRAME).keys()


def test_parts_with_other_categories_join_and_keep_their_keys():
    parts = [DataTable.of(FRAME[:2]), DataTable.of(FRAME[2:])]
    whole = DataTable.joined(parts)
    assert whole.levels[1] == ("Ely", "Rye")
    assert whole.keys() == parts[0].keys() + parts[1].keys()
    assert len(set(whole.keys())) == 3


@settings(max_examples=25)
@given(st.lists(st.integers(-50, 50), min_size=1, max_size=40), st.sampled_from([1e-3, 1, 1e3]))
def test_a_number_becomes_the_normal_score_of_its_rank_in_any_unit(values, unit):
    table = DataTable.of(np.array(values)[:, None] * unit)
    expected = stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))
    np.testing.assert_allclose(table.views()["vectors"].plain()[:, 0], expected, atol=1e-6)


def test_one_wild_cell_barely_moves_the_scores():
    values = np.random.default_rng(0).lognormal(size=(5000, 1))
    wild = np.vstack([[[1e30]], values[1:]])
    clean, moved = (DataTable.of(one).views()["vectors"].plain()[1:] for one in (values, wild))
    assert np.quantile(np.abs(clean - moved), 0.99) < 0.03  # the distance between two knots
    assert np.abs(clean - moved).max() < 0.5


def test_stored_scores_find_columns_by_name_and_give_a_new_category_no_indicator():
    scores = TableScores.restore(TableScores.fit(DataTable.of(pd.concat([FRAME] * 5))).state())
    new = DataTable.of(pd.DataFrame({"owner": [None, None], "town": ["Ayr", "Rye"], "age": [1e9, None]}))
    assert scores.coordinates[:5] == ["age", "age is missing", "town=Ely", "town=Rye", "town is missing"]
    top = stats.norm.ppf(2.5 / 3)
    np.testing.assert_allclose(scores(new).plain(), [[top, 0, 0, 0, 0, 0, 1], [0, 1, 0, 1, 0, 0, 1]], 1e-6)
    with pytest.raises(ValueError, match="no column 'age'"):
        scores(DataTable.from_columns([new.named("town")]))
    with pytest.raises(ValueError, match="damaged"):
        TableScores.restore(scores.state() | {"gaps": np.zeros(1)})


def test_rows_of_different_rare_categories_are_no_near_copies():
    frame = pd.DataFrame({"town": [f"town {at % 400}" for at in range(500)], "rooms": 3})
    assert DataTable.of(frame).near_copies().tolist() == [at % 400 for at in range(500)]
