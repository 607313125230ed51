import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from ibplane import analyze
from ibplane._samples import Texts
from ibplane.schemes import BUILT_IN, Encoder, Predictor, built_in, fit_and_score, schemes_for
from tests.schemes.test_encoder import LABELS, TEXTS, VECTORS, rewritten

SPLIT = np.array(["train", "train", "test"] * 80)
EVERY_SCHEME = schemes_for(["texts", "tables", "vectors"])
NOISY = VECTORS + 5 * np.random.default_rng(1).normal(size=VECTORS.shape)


@pytest.mark.parametrize("name", [*EVERY_SCHEME, pytest.param("faiss:PCA4,SQ4", marks=pytest.mark.slow)])
def test_it_is_the_model_that_the_analysis_scored_also_from_a_file_and_from_bytes(name, tmp_path):
    X, test = np.array(TEXTS, object) if name in BUILT_IN else NOISY, SPLIT == "test"
    Predictor(name, 6, random_state=2).fit(X, LABELS, split=SPLIT).save(tmp_path / "model")
    model = pickle.loads(pickle.dumps(Predictor.load(tmp_path / "model")))
    result = analyze(X, LABELS, [name], "held-out", sizes=[6], split=SPLIT, rng=2, repeats="shared")
    plane, chances = result.planes["held-out"], model.predict_proba(X[test])
    loss = -np.log2(chances[LABELS[test, None] == model.classes_])
    path = plane.schemes[name]
    assert model.score(X[test], LABELS[test]) == pytest.approx(path.accuracy[0])
    assert plane.label_entropy - loss.mean() == pytest.approx(path.relevance[0], abs=1e-5)
    packed = Encoder.load(tmp_path / "model").pack(X[test])
    assert model.predict_proba_packed(packed) == pytest.approx(chances, abs=1e-6)
    assert np.array_equal(model.predict_packed(packed[:1]), model.predict(X[test][:1]))
    assert (len(model.predict(X[:0])), len(model.predict_packed([]))) == (0, 0)


@pytest.mark.parametrize("number", [False, True])
def test_a_fits_held_out_score_is_the_one_that_the_analysis_promised(number):
    y, steps = NOISY[:, 0] + NOISY[:, 1] if number else LABELS, []
    model = Predictor("pca", 6, random_state=3)
    score = fit_and_score(model, NOISY, y, progress=lambda *step: steps.append(step), n_jobs=2)
    path = analyze(NOISY, y, "pca", "held-out", sizes=[6], rng=3).planes["held-out"].schemes["pca"]
    assert (score.r2 if number else score.accuracy) == pytest.approx(
        (path.r2 if number else path.accuracy)[0]
    )
    assert sorted(steps) == [(done, 6) for done in range(7)]
    plain = Predictor("pca", 6, random_state=3).fit(NOISY, y)
    assert np.array_equal(model.predict_proba(NOISY), plain.predict_proba(NOISY))


@pytest.mark.parametrize(("noise", "grouped"), [(0, False), (1e-3, False), (0.3, True)])
def test_copies_near_copies_and_groups_do_not_make_noise_look_certain(noise, grouped):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 40)).repeat(6, 0), rng.integers(2, size=100).repeat(6)
    groups = np.arange(100).repeat(6) if grouped else None
    model = Predictor("scalar", 4).fit(X + noise * rng.normal(size=X.shape), y, groups)
    assert model.predict_proba(rng.normal(size=(500, 40))).max(axis=1).mean() < 0.65


def test_as_draws_the_share_of_each_label_is_learnt():
    X, y = np.arange(40).repeat(50)[:, None], np.tile(np.arange(50) < 5, 40)
    model = Predictor("scalar", 8, repeats="draws").fit(X, y)
    assert model.predict_proba(X)[:, 1] == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("labels", [[0.5, 1.0, 1.5], [2, 10, 33], ["a", "b", "é"]])
def test_labels_keep_their_type_and_a_new_one_is_a_miss(labels, tmp_path):
    y = np.array(labels)[np.unique(LABELS, return_inverse=True)[1]].tolist()
    Predictor("pca").fit(VECTORS, y).save(tmp_path / "model")
    model = Predictor.load(tmp_path / "model")
    assert (model.classes_.tolist(), model.predict(VECTORS).tolist()) == (labels, y)
    assert model.score(VECTORS[:4], [*y[:3], 2 * labels[-1]]) == 0.75


def test_a_frame_is_a_table_whose_units_change_no_prediction(tmp_path):
    frame = pd.DataFrame(NOISY[:, ::2], columns=["age", "income", "height"])
    Predictor("pq", 4).fit(rescaled := frame * [1, 1024, 1], LABELS).save(tmp_path / "model")
    chances = Predictor.load(tmp_path / "model").predict_proba(rescaled.iloc[:, ::-1])
    assert chances == pytest.approx(Predictor("pq", 4).fit(frame, LABELS).predict_proba(frame))


@pytest.mark.parametrize("X", [[{"age": 1.0, "pay": 2.0}], {"age": [1.0], "pay": [2.0]}])
def test_dicts_are_refused_with_the_remedy(X):
    model = Predictor("pca", 4).fit(pd.DataFrame(NOISY[:, :2], columns=["age", "pay"]), LABELS)
    with pytest.raises(ValueError, match="as a data frame"):
        model.predict(X)
    assert len(model.predict(pd.DataFrame(X))) == 1


def test_a_few_samples_all_teach():
    model = Predictor("words-chi2", 2).fit(["win cash", "win a car", "see you", "see me"], [1, 1, 0, 0])
    assert model.predict(["win", "see"]).tolist() == [1, 0]


def test_a_file_of_format_2_predicts_as_it_did():
    model = Predictor.load(Path(__file__).with_name("vectors-format-2.encoder"))
    assert model.encoder_.pack([[0, 0], [9, 9]]).tolist() == [[0], [0b11110000]]
    assert model.predict([[0, 0], [9, 9]]).tolist() == ["low", "high"]


def test_a_decoder_with_a_wrong_array_is_refused_or_still_predicts(tmp_path):
    Predictor("pq", 8).fit(NOISY, LABELS).save(path := tmp_path / "model")
    with np.load(path) as members:
        arrays = {name: members[name] for name in members if name.startswith("decoder.")}
    assert arrays
    for name, array in arrays.items():
        np.save(content := io.BytesIO(), array[:-1])
        try:
            model = Predictor.load(rewritten(path, tmp_path / "wrong", f"{name}.npy", content.getvalue()))
        except ValueError as error:
            outcome = "damaged" in str(error)
        else:
            outcome = len(model.predict(NOISY)) == len(NOISY)
        assert outcome, name


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"y": None}, "reads labels"),
        ({"y": ["a"] * 240}, "one class"),
        ({"y": LABELS, "groups": [1, 2]}, "groups has 2 entries"),
        ({"y": LABELS, "split": ["later"] * 240}, "'train', 'dev' or 'test'"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        Predictor("pca").fit(VECTORS, **given)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator", [Encoder(), Predictor(), Encoder("pq", 8), Predictor("pq", 16, target="classes")], ids=repr
)
def test_scikit_learn_finds_no_fault(estimator):
    assert {check["status"] for check in check_estimator(estimator)} <= {"passed", "skipped"}


def test_the_posterior_lists_its_classifiers_atoms_under_each_class_that_it_saw():
    texts = Texts(f"{word} {number}" for number in range(20) for word in ("apple", "stone"))
    (scheme := built_in("lzw-posterior", [2])).fit(texts, labels := np.array([0, 2] * 20))
    apples, unseen, stones = scheme.top_atoms(texts, labels)
    assert (apples[0].strip() in "apple", unseen, stones[0].strip() in "stone") == (True, [], True)


def test_labels_are_tidied_as_in_the_analysis():
    y = np.where(NOISY[:, 0] > 0, "spam", "ham").astype(object)
    y[::7], y[:3] = [label.upper() for label in y[::7]], "#N/A"
    model = Predictor("scalar", 8).fit(NOISY, y)
    assert model.classes_.tolist() == ["ham", "spam"]
    assert model.score(NOISY, y) > 0.95
    amounts = np.where(np.arange(240) % 10, NOISY[:, 0], -9999)
    assert Predictor("scalar", 8).fit(NOISY, amounts).score(NOISY, NOISY[:, 0]) > 0.8


def test_answers_and_percentages_in_another_spelling_are_read_rightly_or_refused():
    rng = np.random.default_rng(0)
    member, rate = rng.random(200) < 0.5, rng.integers(100, size=200)
    fitted = pd.DataFrame({"member": np.where(member, "Yes", "No"), "rate": [f"{one}%" for one in rate]})
    model = Predictor("columns", 2).fit(fitted, member & (rate > 50))
    typed = pd.DataFrame({"member": member, "rate": rate / 100})
    assert model.predict(typed).tolist() == model.predict(fitted).tolist()
    assert model.score(typed, member & (rate > 50)) > 0.95
    with pytest.raises(ValueError, match="lacks the %"):
        model.predict(typed.assign(rate=rate))


def test_codes_that_lost_their_leading_zeros_are_the_fitted_ones():
    fitted = pd.DataFrame({"zip": ["02139", "01234", "90210"] * 40, "floor": [1, 2] * 60})
    y = ["a", "b", "c"] * 40
    assert Predictor("tree", 4).fit(fitted, y).predict(fitted.astype(int)).tolist() == y


def test_labels_with_a_unit_are_amounts():
    amounts = NOISY[:, 0].round(3)
    model = Predictor("scalar", 8).fit(NOISY, [f"{amount} kg" for amount in amounts])
    assert model.score(NOISY, amounts) > 0.8
