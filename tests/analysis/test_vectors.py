"""Arrays and groups go in as texts do."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special, stats
from sklearn.preprocessing import FunctionTransformer

from ibplane import analyze
from ibplane.analysis.results._file import result_json
from ibplane.datasets import as_corpus
from ibplane.schemes import PrecomputedScheme, Predictor, TransformerScheme

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 4))
CHANCE = special.expit(3 * X[:, 0])
Y = RNG.random(1500) < CHANCE


def held_out(*data, **options):
    result = analyze(*data, **{"protocol": "held-out", "sizes": [2, 8], "folds": 3, **options})
    return result.planes["held-out"], " ".join(result.warnings)


def test_the_reference_and_the_whole_vector_find_what_the_true_model_does():
    truth = stats.entropy(np.bincount(Y), base=2) + np.log2(np.where(Y, CHANCE, 1 - CHANCE)).mean()
    plane, _ = held_out(as_corpus(X * [1e-4, 1e3, 1, 1] + 7, Y, columns_as="vectors"))
    assert list(plane.schemes) == ["rq"]
    assert plane.reference.relevance == pytest.approx(truth, abs=0.02)
    assert plane.whole.relevance == pytest.approx(truth, abs=0.02)


def test_the_reference_and_the_whole_vector_bend_where_a_linear_probe_finds_nothing():
    plane, _ = held_out(X, X[:, 0] * X[:, 1] > 0)
    assert plane.whole.relevance > 0.85
    assert plane.reference.relevance > 0.85


@pytest.mark.parametrize("form", [pd.DataFrame, np.ndarray.tolist, lambda values: pd.Series(list(values))])
def test_frames_and_lists_give_the_numbers_of_the_array(form):
    before = X.copy()
    first, second = (
        result_json(analyze(one, Y[:60], sizes=[1, 4], folds=2)) for one in (X[:60], form(X[:60]))
    )
    assert first == second
    assert np.array_equal(X, before)


def test_wide_sparse_vectors_run_under_both_protocols():
    noise = sparse.random(300, 2000, 0.005, rng=0)
    result = analyze(sparse.hstack([noise, 3.0 * Y[:300, None]]), Y[:300], sizes=[1, 4], folds=2)
    assert result.planes["held-out"].reference.accuracy > 0.97
    assert result.planes["paper"].schemes["rq"].relevance[0] == pytest.approx(result.dataset["label_entropy"])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((X, Y), {"schemes": "lzw-dpm"}, "lzw-dpm is a scheme of texts, and these samples are vectors"),
        ((np.where(np.arange(1500)[:, None] == 6, np.nan, X), Y), {}, "row 7 .* NaN"),
        ((X, Y[1:]), {}, "labels has 1,499 entries for 1,500 samples"),
        ((X, Y), {"groups": [1, 2]}, "groups has 2 entries for 1,500 samples"),
        ((X, Y), {"embed": "any"}, "only texts can be embedded"),
    ],
)
def test_wrong_arrays_are_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        analyze(*data, **options)


def signed_texts():
    """Texts that carry only their author's signature, with a random label for each author."""
    authors = np.arange(800) % 40
    texts = [f"note {row} by writer{author}x" for row, author in enumerate(authors)]
    return texts, np.random.default_rng(1).permutation(np.arange(40) % 2)[authors], authors


def test_groups_stop_a_signature_from_giving_the_label_away():
    texts, labels, authors = signed_texts()
    leaky, grouped = (
        held_out(texts, labels, "words-chi2", sizes=[64], groups=one)[0] for one in (None, authors)
    )
    assert leaky.reference.relevance > 0.9
    assert max(grouped.reference.relevance, *grouped.schemes["words-chi2"].relevance) < 0.05
    assert grouped.method["bootstrap_units"] == 40


@pytest.mark.slow
def test_digits_are_compared_from_the_command_line(cli, tmp_path):
    from sklearn.datasets import load_digits

    from ibplane import load_result

    digits = load_digits()
    np.savez(tmp_path / "digits.npz", X=digits.data, y=digits.target)
    assert cli("compare", tmp_path / "digits.npz", "--out", tmp_path / "out").status == 0
    plane = load_result(tmp_path / "out" / "result.json").planes["held-out"]
    assert plane.reference.relevance > 3
    assert plane.schemes["rq"].relevance.max() > 2.5
    assert (tmp_path / "out" / "plane.png").exists()


def test_an_array_in_unlike_units_is_a_table_for_every_scheme_and_for_the_predictor():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4)) * [1e-3, 1, 10, 1e4]
    y, split = X[:, 0] > 0, ["train"] * 400 + ["test"] * 200
    schemes = [
        "pq",
        PrecomputedScheme(X, y.astype(int), name="given"),
        TransformerScheme(FunctionTransformer(lambda rows: rows[:, :1] > 0), name="sign"),
    ]
    result = analyze(X, y, schemes, "held-out", split=split, sizes=[8])
    paths = result.planes["held-out"].schemes
    assert result.dataset["kind"] == "tables"
    assert paths["given"].accuracy[0] == paths["sign"].accuracy[0] == 1
    model = Predictor("pq", 8).fit(X, y, split=split)
    assert model.score(X[400:], y[400:]) == pytest.approx(paths["pq"].accuracy[0])
    assert paths["pq"].accuracy[0] > 0.85


@pytest.mark.parametrize(("cells", "value"), [((70, 0), -9999), (70, 1e6), (np.s_[::20, 0], -9999)])
def test_wild_cells_of_an_array_cost_little_and_need_no_warning(cells, value):
    X = np.random.default_rng(0).normal(size=(600, 4))
    y = X[:, 0] + X[:, 1] > 0
    X[cells] = value
    result = analyze(X, y, ["scalar", "pca"], "held-out", sizes=[32], folds=2)
    assert min(path.accuracy[0] for path in result.planes["held-out"].schemes.values()) > 0.92
    assert result.warnings == []
