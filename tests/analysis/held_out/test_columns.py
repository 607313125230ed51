import csv

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import ibplane
from ibplane._references import _table_columns
from ibplane._samples import TableScores
from ibplane.reporting import summary, write_outputs


def analyze(frame, y, schemes="columns", **options):
    return ibplane.analyze(frame, y, schemes, "held-out", **{"sizes": [2], "folds": 2, **options})


def columns(result):
    return {one.column: one for one in result.planes["held-out"].columns}


def exclusive_or(n=2000, noise=4):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, noise))).add_prefix("noise ")
    frame["=kind"], frame["<size>"] = rng.choice(list("abcdefgh"), n), rng.lognormal(size=n)
    return frame, frame["=kind"].isin(list("adeg")) ^ (frame["<size>"] > 1)


@pytest.fixture(scope="module")
def found():
    return analyze(*exclusive_or())


def test_an_exclusive_or_is_lost_without_either_column_and_neither_tells_alone(found):
    for name, one in columns(found).items():
        assert one.alone == pytest.approx(0, abs=0.01)
        assert one.lost_without == pytest.approx(0 if "noise" in name else 1, abs=0.08)
        assert one.score_alone == pytest.approx(0.5, abs=0.04)
        assert one.score_lost == pytest.approx(0 if "noise" in name else 0.5, abs=0.04)
        assert one.lost_without_interval[0] <= one.lost_without <= one.lost_without_interval[1]
    assert not [text for text in found.warnings if "gives the label away" in text]


def test_the_outputs_hold_the_columns_and_the_rules_as_text(found, tmp_path):
    write_outputs(found, tmp_path)
    with (tmp_path / "columns.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["column"] for row in rows[:2]} == {"'=kind", "<size>"}
    expected = [one.lost_without for one in columns(found).values()]
    assert [float(row["lost_without"]) for row in rows] == pytest.approx(expected, abs=1e-6)
    loaded, page = (
        ibplane.load_result(tmp_path / "result.json"),
        (tmp_path / "report.html").read_text("utf-8"),
    )
    assert columns(loaded) == columns(found)
    assert "a, d, e, g (" in page or "b, c, f, h (" in page
    assert "No column tells anything alone" in " ".join(summary(loaded).split())
    assert "&lt;size&gt;" in page
    assert "<size>" not in page


def test_past_the_limit_of_refits_the_pair_is_still_singled_out(monkeypatch):
    monkeypatch.setattr(_table_columns, "MOST_REFITS", 3)
    first, second, *rest = columns(analyze(*exclusive_or(noise=30))).values()
    assert {first.column, second.column} == {"=kind", "<size>"}
    assert second.refitted
    assert second.lost_without > 0.9
    assert max(one.lost_without for one in rest) < 0.02
    assert sum(one.refitted for one in rest) <= 1


def test_gaussian_columns_have_their_closed_form_and_a_copy_loses_nothing():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 4000))
    got = columns(analyze(pd.DataFrame({"a": a, "copy": np.exp(a), "b": b}), a + b + noise))
    for one in got.values():  # I = -log2(1 - R²) / 2
        assert one.alone == pytest.approx(np.log2(3 / 2) / 2, abs=0.05)
    assert [got[name].lost_without for name in ("a", "copy", "b")] == pytest.approx([0, 0, 0.5], abs=0.05)
    assert [got["b"].score_alone, got["b"].score_lost] == pytest.approx([1 / 3, 1 / 3], abs=0.04)


def test_the_reference_and_posterior_know_what_a_column_of_any_shape_tells():
    x, noise, other = np.random.default_rng(0).normal(size=(3, 1500))
    y = np.sign(other) * 0.9 * x + np.sqrt(0.19) * noise  # two branches, which hold 0.59 bits
    result = analyze(pd.DataFrame({"x": x, "noise": noise[::-1]}), y, "posterior", sizes=[8])
    plane, alone = result.planes["held-out"], columns(result)["x"].alone
    assert 0.4 < alone < plane.reference.relevance + 0.02 < 0.66
    assert plane.schemes["posterior"].relevance[0] > 0.85 * plane.reference.relevance


def test_a_survey_reaches_its_possible_accuracy():
    rng = np.random.default_rng(0)
    answers, truth = rng.integers(4, size=(3, 1500)), rng.random((4, 4, 4)) < 0.5
    frame = pd.DataFrame(np.array(["no", "rarely", "often", "yes"])[answers.T], columns=["tea", "jam", "ale"])
    result = analyze(frame, truth[*answers] ^ (rng.random(1500) < 0.15), "posterior")
    assert result.planes["held-out"].reference.accuracy == pytest.approx(0.85, abs=0.03)
    assert result.recommend()["smallest"].accuracy == pytest.approx(0.85, abs=0.03)


def test_the_reference_reads_many_categories_and_finds_nothing_in_ids():
    rng = np.random.default_rng(0)
    towns, effects = rng.integers(300, size=6000), rng.choice([-2, 2], 300)
    ids = rng.integers(3000, size=6000)
    frame = pd.DataFrame({"town": pd.Categorical(towns), "id": pd.Categorical(ids)})
    result = analyze(frame, rng.random(6000) < special.expit(effects[towns]))
    truth = 1 - stats.entropy(special.expit([-2, 2]), base=2)
    assert truth - 0.1 < result.planes["held-out"].reference.relevance < truth + 0.03
    assert columns(result)["id"].alone == pytest.approx(0, abs=0.01)


def test_a_table_gets_four_schemes_and_its_answer_is_its_rules():
    X = np.random.default_rng(0).normal(size=(300, 2)) * [1, 1000]
    result = analyze(pd.DataFrame(X, columns=["age", "pay"]), X[:, 0] > 0, "all")
    plane = result.planes["held-out"]
    assert [path.uses_labels for path in plane.schemes.values()] == [True, True, True, False]
    assert f"Use {plane.recommendations['readable'].scheme} at size 2" in summary(result)


def test_a_column_made_from_the_label_gets_a_warning():
    frame, y = exclusive_or(400, 1)
    warnings = analyze(frame.assign(refund=np.where(y, 5.0, np.nan)), y).warnings
    assert ["'refund'" in text for text in warnings if "gives the label away" in text] == [True]


def test_no_unit_changes_a_score_and_no_view_is_fitted_on_test_rows(monkeypatch):
    frame, y = exclusive_or(400, 1)
    fitted, fit = [], TableScores.fit
    monkeypatch.setattr(TableScores, "fit", lambda table: fitted.append(len(table)) or fit(table))
    one, other = (
        analyze(own, y, ["tree", "pca"], repeats="draws")  # the search for near copies reads all rows
        for own in (frame, frame.assign(**{"<size>": frame["<size>"] * 1000}))
    )
    assert 0 < max(fitted) < 200
    assert columns(one) == columns(other)
    one, other = one.planes["held-out"], other.planes["held-out"]
    assert one.reference == other.reference
    for name, path in one.schemes.items():
        np.testing.assert_array_equal(path.relevance, other.schemes[name].relevance)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "label", "least"), [("adult", "income-per-year", 0.38), ("housing", "median_house_value", 1.38)]
)
def test_the_reference_matches_scikit_learns_boosted_trees(real_data, name, label, least):
    corpus = ibplane.datasets.load_corpus(real_data / "raw" / f"{name}.csv.gz", label_column=label)
    reference = ibplane.analyze(corpus, None, "tree", "held-out", sizes=[2]).planes["held-out"].reference
    assert reference.relevance > least
    assert name == "adult" or reference.r2 > 0.82


@pytest.mark.slow
def test_the_intervals_of_useless_columns_hold_0():
    held = []
    for seed in range(4):
        X = np.random.default_rng(seed).normal(size=(1500, 9))
        frame = pd.DataFrame(X[:, 1:], columns=[*"abcdefgh"])
        got = columns(analyze(frame, frame.a * frame.b + frame.a + X[:, 0] > 0))
        held += [np.prod(got[name].lost_without_interval) <= 0 for name in "cdefgh"]
    assert np.mean(held) > 0.85
