from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from ibplane._samples import Labelled, Texts, Vectors, _folds, as_vectors, hold_out, make_folds, training_fold


def labelled(texts, labels, groups=None, split=None):
    return Labelled.of(Texts(map(str, texts)), list(map(str, labels)), groups, split)


@given(st.integers(0, 2**32 - 1), st.integers(40, 400), st.booleans())
def test_every_row_is_scored_once_and_never_beside_its_copy_or_its_group(seed, vocabulary, grouped):
    rng = np.random.default_rng(seed)
    texts, groups = rng.integers(vocabulary, size=120), rng.integers(30, size=120)
    data = labelled(texts, rng.integers(3, size=120), groups.tolist() if grouped else None)
    folds, _ = make_folds(data, 4, rng)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(120))
    for fold in folds:
        train = np.concatenate([fold.fit, fold.validation])
        assert len(fold.validation)
        assert not set(texts[fold.fit]) & set(texts[fold.validation])
        assert not set(texts[train]) & set(texts[fold.test])
        assert not (grouped and set(groups[train]) & set(groups[fold.test]))


def test_a_text_that_every_author_wrote_does_not_make_them_one_group():
    texts = ["ok" if row % 5 == 0 else row for row in range(200)]
    data = labelled(texts, np.arange(200) % 2, (np.arange(200) // 10).tolist())
    assert [len(fold.test) for fold in make_folds(data, 5, np.random.default_rng(0))[0]] == [40] * 5


def test_copies_teach_in_proportion_to_their_labels():
    texts, labels = np.arange(5000) // 10, np.arange(5000) % 10 == 0
    fold = make_folds(labelled(texts, labels), 5, np.random.default_rng(0))[0][0]
    assert np.bincount(texts[fold.fit]).max() == 2
    assert labels[fold.fit].mean() == pytest.approx(0.1, abs=0.03)


def test_training_on_all_rows_validates_on_a_seventh_and_scores_none():
    fold = training_fold(labelled(range(140), np.arange(140) % 2), np.random.default_rng(0))
    assert (len(fold.validation), len(fold.test)) == (20, 0)
    assert sorted([*fold.fit, *fold.validation]) == list(range(140))


def test_large_data_are_split_once(monkeypatch):
    monkeypatch.setattr(_folds, "CROSS_FIT_SAMPLES", 100)
    [fold], method = make_folds(labelled(range(200), np.arange(200) % 2), 5, np.random.default_rng(0))
    assert (len(fold.test), method["split"]) == (40, "once")


@pytest.mark.parametrize("share", [0.2, 0.3])
def test_a_flood_is_held_out_like_other_rows_and_a_lone_class_trains(share):
    texts, labels = [*range(600), *[""] * 400, "lone"], [*np.arange(1000) % 2, 2]
    data = labelled(texts, labels).counting("shared")
    train, held, split = hold_out(data, np.random.default_rng(0), share)
    assert (len(train) + len(held), 1000 in train, split) == (1001, True, None)
    assert len(held) == pytest.approx(1000 * share, abs=2)
    assert np.mean(held >= 600) == pytest.approx(0.4, abs=0.08)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (labelled([0, 1] * 20, [0, 1] * 20), "2 distinct sample.*'draws'"),
        (labelled(range(30), [0, 1] * 15, [0, 1, 2] * 10), "3 group.*lower the number of folds"),
        (labelled(range(30), [0, 1] * 10 + [0] * 10, None, ["train"] * 20 + ["test"] * 10), "one class"),
    ],
)
def test_data_that_cannot_be_dealt_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        make_folds(data, 5, np.random.default_rng(0))


def test_equal_vectors_are_one_sample_whatever_the_sign_of_zero():
    first, second, third = as_vectors([[0.0, 1], [-0.0, 1], [1, 0]]).keys()
    assert first == second != third
    assert Vectors(np.array([[0, 1]], np.int8)).keys() == [first]


def dated(labels, groups=None, drifts=True):
    """In a shuffled order, so that only the times tell which rows are neighbours."""
    order = np.random.default_rng(0).permutation(len(labels))
    groups = None if groups is None else groups[order].tolist()
    texts = Texts(f"note {day} of week w{day // 40 if drifts else ''}" for day in order)
    return Labelled.of(texts, list(map(str, labels[order])), groups, times=order), order


SPELLS = np.random.default_rng(0).integers(2, size=40).repeat(25)


def test_rows_that_resemble_their_neighbours_are_held_out_by_periods():
    data, day = dated(SPELLS)
    for fold in make_folds(data, 5, np.random.default_rng(0))[0]:
        assert np.ptp(day[fold.test]) + 1 == len(fold.test) == 200
    assert sorted(day[hold_out(data, np.random.default_rng(0))[1]]) == list(range(800, 1000))


@given(st.integers(0, 100))
def test_dated_rows_that_do_not_are_dealt_as_undated_ones(seed):
    data, _ = dated(np.random.default_rng(seed).integers(3, size=300))
    with_dates, without = (
        make_folds(one, 2, np.random.default_rng(0))[0][0] for one in (data, replace(data, times=None))
    )
    assert np.array_equal(with_dates.test, without.test)


def test_labels_in_spells_need_no_periods_unless_the_samples_drift_too():
    assert dated(SPELLS, drifts=False)[0].blocks(np.arange(1000)) is None


def test_classes_that_were_recorded_in_turn_are_all_trained_on():
    data, _ = dated(np.arange(5).repeat(200))
    for fold in make_folds(data, 5, np.random.default_rng(0))[0]:
        assert len(set(data.labels[fold.fit])) == 5


@pytest.mark.parametrize("groups", [np.arange(1000) // 4, np.arange(1000) % 250], ids=["brief", "lasting"])
def test_periods_keep_groups_apart_too(groups):
    data, day = dated(SPELLS, groups)
    for fold in make_folds(data, 5, np.random.default_rng(0))[0]:
        parts = [set(data.groups[rows]) for rows in (fold.fit, fold.validation, fold.test)]
        assert sum(map(len, parts)) == len(set.union(*parts))
        assert not ((day[fold.test].min() < day[fold.fit]) & (day[fold.fit] < day[fold.test].max())).any()


def test_a_split_loses_the_training_rows_of_its_tested_groups_or_is_refused():
    groups, split = (np.arange(240) % 40).tolist(), ["train"] * 230 + ["test"] * 10
    data = labelled(range(240), np.arange(240) % 2, groups, split)
    [fold], _ = make_folds(data, 5, np.random.default_rng(0))
    for train in np.append(fold.fit, fold.validation), hold_out(data, np.random.default_rng(0))[0]:
        assert sorted(train) == [row for row in range(230) if row % 40 < 30]
    with pytest.raises(ValueError, match=r"only 0 of 200 training rows.*--group-column none"):
        hold_out(replace(data, split=np.repeat(["train", "test"], [200, 40])), np.random.default_rng(0))


RNG = np.random.default_rng(0)
ANSWERS = RNG.integers(8, size=(900, 3))
SKEWED = RNG.geometric(0.6, size=(300, 8))


@pytest.mark.parametrize(
    ("values", "by_chance"),
    [
        (ANSWERS, True),
        (np.where(RNG.random((900, 3)) < 0.6, ANSWERS[:, :1], ANSWERS), True),
        (np.eye(8)[ANSWERS].reshape(900, -1), True),
        (RNG.normal(size=(900, 2)).round(1), True),
        (RNG.normal(size=(900, 1)).round(1), True),
        (np.tile(ANSWERS[:180], (5, 1)), False),
        (np.tile(SKEWED, (3, 1)), False),
        (np.tile(RNG.normal(size=(180, 1)), (5, 1)), False),
    ],
)
def test_rows_that_agree_by_chance_are_no_copies(values, by_chance):
    data = Labelled.of(Vectors(values), ["a", "b"] * 450).counting("shared")
    assert (len(set(data.units)) == 900) == by_chance
