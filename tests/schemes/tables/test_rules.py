import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.metrics import mutual_info_score, r2_score

import ibplane
from ibplane.schemes import Encoder, Predictor
from ibplane.schemes.tables._cuts import _RIDGE, _best_ends, _summed

SCHEMES = ["columns", "tree"]


def people(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n).astype(float),
            "pay": rng.lognormal(size=n),
            "town": rng.choice(["Ayr", "Bath", "Cork", "Derby", "Ely"], n),
        }
    )
    frame.loc[rng.random(n) < 0.1, "pay"] = np.nan
    frame.loc[rng.random(n) < 0.1, "town"] = None
    score = frame.age / 20 + frame.town.isin(["Ayr", "Ely"]) + np.log(frame.pay).fillna(1.5)
    return frame, score.to_numpy() + 0.3 * rng.normal(size=n)


def meets(frame, rule):
    """A printed rule of a tree, read as a person would read it."""
    found = pd.Series(True, frame.index)
    for part in rule.split(" and "):
        words = part.strip("()").removesuffix(" or missing")
        column = frame[re.search("age|pay|town", words)[0]]
        if words.endswith("missing"):
            found &= column.isna() != ("not" in words)
            continue
        if column.name == "town":
            own = column.isin(re.findall("[A-Z][a-z]+", words)) != bool(re.search("not|!=", words))
        else:
            own = frame.eval(words)
        found &= own.where(column.notna(), part.endswith("or missing)"))
    return found.to_numpy()


def test_a_trees_printed_rules_are_its_code():
    (frame, score), (other, _) = people(), people(seed=1)
    other.loc[:50, "town"] = "Fife"
    encoder = Encoder("tree", 40).fit(frame, score > 3)
    by_hand = np.column_stack([meets(other, rule) for rule in encoder.get_feature_names_out()])
    assert by_hand.shape[1] == 40
    np.testing.assert_array_equal(encoder.transform(other), by_hand)


def test_the_printed_levels_of_columns_are_its_code():
    (frame, score), (other, _) = people(), people(seed=1)
    other.loc[:50, "town"] = "Fife"
    encoder = Encoder("columns", 7).fit(frame, score > 3)

    def holds(level, value):
        if pd.isna(value):
            return "missing" in level
        words = level.removesuffix(" or missing")
        if isinstance(value, str):
            return words == "any other" or value in words.split(", ")
        return words[0] in "<>" and (value <= float(words.split()[1])) == (words[0] == "<")

    for rule, codes in zip(encoder.get_feature_names_out(), encoder.transform(other).T, strict=True):
        name, levels = rule.split(": ")
        by_hand = [
            [holds(level, value) for level in levels.split(" | ")].index(True) for value in other[name]
        ]
        assert codes.tolist() == by_hand
    assert encoder.stored_bits_ == 7


def lines_of(scheme, size, frame, y):
    result = ibplane.analyze(frame, y, scheme, "paper", sizes=[size])
    return result.planes["paper"].schemes[scheme].rules[0]


def test_each_leaf_says_what_its_rows_hold_in_sorted_order():
    frame, score = people(300)
    frame["pay"] = frame.pay.round(3)  # a printed rule rounds a threshold of many digits
    y, found = pd.Series(np.where(score > 3, "rich", "poor")), []
    for line in lines_of("tree", 5, frame, y):
        label, share, count, rule = re.fullmatch(
            r"(\w+) ([\d.]+)% in (\d+) rows: (.*) \(leaf \d\)", line
        ).groups()
        rows = y[meets(frame, rule)]
        assert (len(rows), 100 * (rows == label).mean()) == pytest.approx((int(count), float(share)), abs=0.5)
        found.append((label, -float(share)))
    assert found == sorted(found)
    assert len(found) == 5


def test_each_level_says_which_way_it_moves_the_label():
    frame, _ = people(300)
    heading, line = lines_of("columns", 1, frame, np.where(frame.age > 41, 900, 100) + np.arange(300) / 1e3)
    assert line == "age: <= 41 (100, lower) | > 41 (900, higher)"
    assert heading.endswith(f"{100 + 800 * (frame.age > 41).mean():.0f}.")


@pytest.mark.parametrize(("scheme", "size"), [("columns", 6), ("tree", 30), ("posterior", 4), ("pca", 8)])
def test_no_saved_model_holds_a_category_of_one_sample(scheme, size, tmp_path):
    frame, score = people(200)
    frame.loc[:1] = 50.0, 1.0, "Zennor"  # one record, entered twice
    frame.loc[2, "town"] = "Quarff"
    Encoder(scheme, size).fit(frame, score > 3).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert [town in content for town in (b"Ayr", b"Zennor", b"Quarff")] == [True, False, False]


def test_one_bit_finds_a_threshold_in_the_datas_unit_and_missing_values():
    frame, _ = people()
    assert Encoder("columns", 1).fit(frame, frame.age > 41).get_feature_names_out()[0] == "age: <= 41 | > 41"
    rules = Encoder("tree", 2).fit(frame, frame.pay.isna()).get_feature_names_out()
    assert rules.tolist() == ["pay is not missing", "pay is missing"]


@pytest.mark.parametrize(("scheme", "size"), [("columns", 2), ("tree", 4)])
def test_two_bits_hold_an_exclusive_or_among_noise(scheme, size):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 20))).add_prefix("noise ")
    frame["zip"] = [f"z{code}" for code in rng.integers(300, size=3000)]
    frame["kind"], frame["size"] = rng.choice(list("abcdefghij"), 3000), rng.normal(size=3000)
    y = frame.kind.isin(list("acegi")) ^ (frame["size"] > 0)
    codes = Encoder(scheme, size).fit(frame[:2000], y[:2000]).pack(frame[2000:])
    assert mutual_info_score(y[2000:], codes[:, 0]) / np.log(2) > 0.9


def test_posterior_of_vectors_holds_an_exclusive_or_and_keeps_its_codes_once_saved(tmp_path):
    X = np.random.default_rng(0).normal(size=(1600, 8)).astype(np.float32)
    y, encoder = X[:, 0] * X[:, 1] > 0, Encoder("posterior", 2)
    codes = encoder.fit(X[:1000], y[:1000]).pack(X)
    assert mutual_info_score(y[1000:], codes[1000:, 0]) / np.log(2) > 0.8
    encoder.save(tmp_path / "model")
    np.testing.assert_array_equal(Encoder.load(tmp_path / "model").pack(X), codes)


def test_a_category_that_is_padded_or_in_capitals_is_the_same():
    frame, _ = people(200)
    encoder = Encoder("tree", 2).fit(frame, frame.town == "Ayr")
    padded = frame.assign(town=frame.town + " \0")
    np.testing.assert_array_equal(encoder.transform(padded), encoder.transform(frame))
    capitals = frame.assign(town=frame.town.str.upper())
    np.testing.assert_array_equal(encoder.transform(capitals), encoder.transform(frame))


def test_no_bit_goes_to_the_copy_of_a_chosen_column():
    frame, _ = people()
    frame["months"] = 12 * frame.age
    y = (frame.age > 40).astype(int) * 2 + (frame.town == "Ayr")
    names = Encoder("columns", 2).fit(frame, y).get_feature_names_out()
    assert [name.split(":")[0] for name in names] == ["age", "town"]


@pytest.mark.parametrize("scheme", SCHEMES)
@settings(max_examples=5)
@given(factor=st.sampled_from([1000, 0.001, 2.54]), size=st.integers(1, 12))
def test_no_unit_changes_a_code_and_packing_loses_nothing(scheme, factor, size):
    frame, score = people(300)
    scaled = frame.assign(age=frame.age * factor, pay=frame.pay * factor)
    one, other = (Encoder(scheme, size).fit(own[:200], score[:200] > 3) for own in (frame, scaled))
    np.testing.assert_array_equal(one.pack(frame), other.pack(scaled))
    np.testing.assert_array_equal(one.unpack(one.pack(frame)), one.transform(frame))
    assert one.stored_bits_ == (size if scheme == "columns" else max(np.ceil(np.log2(size)), 1))


@pytest.mark.parametrize(("scheme", "size"), [("columns", 8), ("tree", 64), ("scalar", 4), ("posterior", 16)])
def test_a_saved_predictor_predicts_numbers_from_columns_in_any_order(scheme, size, tmp_path):
    (frame, score), (other, truth) = people(), people(seed=1)
    other.loc[:20, "town"] = "Fife"
    model = Predictor(scheme, size).fit(frame, score)
    model.save(tmp_path / "model")
    predictions = Predictor.load(tmp_path / "model").predict(other[["town", "pay", "age"]])
    np.testing.assert_array_equal(predictions, model.predict_packed(model.encoder_.pack(other)))
    assert r2_score(truth, predictions) > 0.8


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_array_is_read_as_a_table(scheme):
    X = np.random.default_rng(0).integers(10, size=(200, 3))
    encoder = Encoder(scheme, 2).fit(X, X[:, 1] > 4)
    assert re.match("column 2:? <= 4", encoder.get_feature_names_out()[0])
    frame, score = people(300)
    of_frame, of_objects = (Predictor(scheme, 4).fit(own, score) for own in (frame, frame.to_numpy()))
    np.testing.assert_array_equal(of_frame.predict(frame), of_objects.predict(frame.to_numpy()))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_table_that_does_not_vary_is_refused(scheme):
    with pytest.raises(ValueError, match="no column tells rows apart"):
        Encoder(scheme, 2).fit(pd.DataFrame({"a": [1.0] * 20, "b": ["x"] * 20}), [0, 1] * 10)


def test_a_stored_file_keeps_its_rules_and_a_damaged_one_is_refused(tmp_path):
    stored = Path(__file__).with_name("tree-format-2.encoder")
    frame = pd.DataFrame({"age": [30, 50, 50], "pay": [1.0, 1.0, 1.0], "town": ["Ayr", "Ayr", "Fife"]})
    encoder = Encoder.load(stored)
    rules = encoder.get_feature_names_out()[encoder.transform(frame).argmax(axis=1)]
    assert rules.tolist() == ["age <= 41", "age > 41 and town = Ayr", "age > 41 and (town != Ayr or missing)"]
    with zipfile.ZipFile(stored) as whole, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        header = json.loads(whole.read("encoder.json"))
        header["state"]["splits"][0][0] = 5
        for name in whole.namelist():
            bad.writestr(name, json.dumps(header) if name == "encoder.json" else whole.read(name))
    with pytest.raises(ValueError, match="damaged"):
        Encoder.load(tmp_path / "bad")


def test_the_kernels_match_plain_sums():
    rng = np.random.default_rng(0)
    bins, contexts = rng.integers(6, size=200, dtype=np.int32), rng.integers(3, size=200, dtype=np.int32)
    rows, channels = np.arange(50, 200, dtype=np.int32), rng.random((150, 3), np.float32)
    sums, plain, order = np.zeros((6, 3, 3)), np.zeros((6, 3, 3)), rng.permutation(6)
    _summed(bins, contexts, rows, channels, sums)
    np.add.at(plain, (bins[rows], contexts[rows]), channels)
    np.testing.assert_allclose(sums, plain)

    def worth(own):
        total = plain[own].sum(axis=0)
        return (total[:, 1:] ** 2 / (total[:, :1] + _RIDGE)).sum()

    found, ends = np.empty(2), np.zeros(2, np.int64)
    _best_ends(sums, order, np.array([0, 1, 6]), found, ends)
    gains = [worth(order[1:end]) + worth(order[end:]) - worth(order[1:]) - 2 * 3 for end in range(2, 6)]
    assert (*found, ends[1]) == pytest.approx((-np.inf, max(gains), np.argmax(gains) + 2))


@pytest.mark.parametrize("seed", range(4))
def test_the_levels_of_a_category_follow_the_label(seed):
    rng = np.random.default_rng(seed)
    chances = dict(zip("abcd", rng.permutation([0.1, 0.35, 0.6, 0.9]), strict=True))
    frame = pd.DataFrame({"plan": rng.choice(list(chances), 1500), "noise": rng.normal(size=1500)})
    truth = frame.plan.map(chances).to_numpy()
    encoder = Encoder("columns", 2).fit(frame, rng.random(1500) < truth)
    assert np.array_equal(encoder.transform(frame)[:, 0], np.unique(truth, return_inverse=True)[1])
