import numpy as np
import pytest

from benchmarks.corpora import generate
from benchmarks.untidy import KINDS
from ibplane import analyze
from ibplane.classifiers import Assessment, DictionaryClassifier
from ibplane.datasets import as_corpus


def run(X, y, **options):
    scheme = "words-chi2" if isinstance(X, list) else "pca"
    result = analyze(X, y, scheme, options.pop("protocol", "held-out"), sizes=[16], folds=3, **options)
    return result.planes, " ".join(result.warnings + result.notes)


def copied_coin_flips(kind):
    rng = np.random.default_rng(0)
    labels = np.tile(rng.integers(2, size=200), 4)
    if kind == "texts":
        return [f"{text} http://t.co/{row}" for row, text in enumerate(generate(200).texts * 4)], labels
    return np.tile(rng.normal(size=(200, 128)), (4, 1)) + rng.normal(0, 0.001, (800, 128)), labels


@pytest.mark.parametrize("kind", ["texts", "vectors"])
def test_near_copies_of_coin_flips_hold_no_information(kind):
    X, y = copied_coin_flips(kind)
    (planes, warnings), (originals, _) = run(X, y), run(X[:200], y[:200])
    found = planes["held-out"].reference.relevance
    assert found < 0.05
    assert found == pytest.approx(originals["held-out"].reference.relevance, abs=0.03)
    assert planes["held-out"].method["bootstrap_units"] == 200
    assert "600 rows are copies or near copies" in warnings


def test_draws_and_the_paper_protocol_leave_near_copies_alone():
    planes, warnings = run(*copied_coin_flips("texts"), repeats="draws", protocol="both")
    assert planes["held-out"].reference.relevance > 0.5
    assert "near copies" not in warnings
    shared, _ = run(*copied_coin_flips("texts"), protocol="both")
    assert shared["paper"].schemes["words-chi2"].ipar == planes["paper"].schemes["words-chi2"].ipar


@pytest.mark.parametrize("split", [None, ["train"] * 700 + ["test"] * 100])
def test_training_scores_near_copies_of_coin_flips_at_chance(split):
    rows = Assessment(as_corpus(*copied_coin_flips("texts"), split).labelled(), 0)
    assert not set(rows.training % 200) & set(rows.held % 200)
    rows.fit(model := DictionaryClassifier(), rows.training)
    assert rows.score(model).accuracy < 0.7
    assert model.predict_proba(rows.texts.take(rows.held)).max(axis=1).mean() < 0.65


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("50% positives to train, 5% to test", "but 5% of the test rows"),
        ("a telling column shifts by 2", "column 1 (X[:, 0]) shifts"),
        ("test labels swapped", "the labels follow another rule"),
    ],
)
def test_a_shifted_split_is_not_blamed_on_unrelated_labels(kind, cause):
    case = KINDS[kind](np.random.default_rng(0))
    _, warnings = run(case.X, case.y, **case.beside)
    assert cause in warnings
    assert "unrelated" not in warnings
