"""The estimators as scikit-learn users meet them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit, cross_val_score
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline

from benchmarks.corpora import generate
from ibplane._samples import as_texts
from ibplane.classifiers import (
    DictionaryClassifier,
    DictionaryVectorizer,
    GenCoClassifier,
    _fitting,
    _linear,
    cross_fit,
    load_model,
    save_model,
)
from ibplane.datasets import load_corpus
from tests.classifiers import twins
from tests.classifiers.samples import MODELS, TOPICS, corpus

TEXTS, LABELS = corpus(150)
NEW_TEXTS, NEW_LABELS = corpus(60, seed=1)
ODD_TEXTS = ["", " ", "a\nb", "a\u2028b", "\x00", "\ud800", "ᚠᚢᚦ 🦆", "İİ SOUP café"]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return clone(MODELS[request.param]).fit(TEXTS, LABELS)


def test_new_texts_are_classified(model):
    assert is_classifier(model)
    assert model.score(NEW_TEXTS, NEW_LABELS) >= 0.9


def test_every_text_gets_one_prediction_whatever_its_company(model):
    texts = ODD_TEXTS + NEW_TEXTS[:5]
    chances = model.predict_proba(texts)
    assert chances.sum(axis=1) == pytest.approx(np.ones(len(texts)))
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(texts)).all()
    assert (chances == np.vstack([model.predict_proba([text]) for text in texts])).all()
    assert model.predict([]).shape == (0,)


def test_clones_and_pickles_predict_the_same(model):
    twin, state = clone(model), np.random.get_state()[1].copy()  # noqa: NPY002
    with pytest.raises(NotFittedError):
        twin.predict(["a"])
    twin.fit(pd.Series(TEXTS, index=range(150, 0, -1)), pd.Categorical(LABELS))
    for other in (twin, pickle.loads(pickle.dumps(model))):
        assert (other.predict_proba(np.array(NEW_TEXTS)) == model.predict_proba(NEW_TEXTS)).all()
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_explanations_add_up_to_the_log_odds(model):
    for text in NEW_TEXTS[:5] + ODD_TEXTS:
        why = model.explain(text)
        chances = dict(zip(model.classes_, model.predict_proba([text])[0], strict=True))
        assert (why.label, why.probability) == (
            model.predict([text])[0],
            pytest.approx(max(chances.values())),
        )
        total = why.baseline + sum(part.weight for part in why.evidence)
        assert total == pytest.approx(np.log2(chances[why.label] / chances[why.rival]))
        assert all(
            part.spans and all(0 <= a < b <= len(text) for a, b in part.spans) for part in why.evidence
        )


@pytest.mark.parametrize("name", ["default", "greedy", "paper-word", "genco"])
def test_the_baseline_is_the_score_of_an_empty_text(name):
    model = clone(MODELS[name]).fit(TEXTS, LABELS)
    why, empty = (
        model.explain(NEW_TEXTS[0]),
        dict(zip(model.classes_, *model.predict_proba([""]), strict=True)),
    )
    assert why.baseline == pytest.approx(np.log2(empty[why.label] / empty[why.rival]), abs=1e-4)


def test_evidence_points_at_the_deciding_word():
    text = "İ think Tennis, good tennis"
    why = DictionaryClassifier().fit(TEXTS, LABELS).explain(text)
    assert (why.label, why.evidence[0].atom, why.evidence[0].spans) == (
        "sport",
        "tennis",
        [(8, 14), (21, 27)],
    )
    for atom, _, spans in why.evidence:
        assert {text[a:b].lower().replace(" ", "") for a, b in spans} == {atom.lower().replace(" ", "")}


def test_mdlm_evidence_tiles_the_text():
    model = DictionaryClassifier.paper(32).fit(TEXTS, LABELS)
    text, atoms = NEW_TEXTS[0], model.vectorizer_.atoms_
    steps = sorted((span, part.atom) for part in model.explain(text).evidence for span in part.spans)
    assert "".join(text[a:b] for (a, b), _ in steps) == text
    assert [atom for _, atom in steps] == [atoms[rank] for rank in twins.mdlm(atoms, text)]


def test_the_top_atom_of_a_class_is_of_its_topic(model):
    for label, [(atom, weight)] in model.top_atoms(1).items():
        assert weight > 0
        assert any(atom.strip() in word or word in atom for word in TOPICS[label])


def test_top_atoms_are_whole_words_without_their_fragments():
    top = DictionaryClassifier().fit(TEXTS, LABELS).top_atoms(4)
    assert {atom.strip() for atom, _ in top["sport"]} == set(TOPICS["sport"])


def test_threads_change_nothing():
    texts = corpus(30, seed=2)[0] * 150  # more than one batch
    one, two = (DictionaryClassifier(n_jobs=n).fit(TEXTS, LABELS).predict_proba(texts) for n in (1, 2))
    assert (one == two).all()
    assert (one[:30] == one[-30:]).all()


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (DictionaryClassifier(), {"n_atoms": np.array([1, 200])}),
        (
            make_pipeline(DictionaryClassifier.paper(decoder="svm")),
            {"dictionaryclassifier__n_atoms": [1, 200]},
        ),
        (make_pipeline(DictionaryVectorizer(), BernoulliNB()), {"dictionaryvectorizer__n_atoms": [1, 200]}),
        (GenCoClassifier(), {"n_words": [1, 200]}),
    ],
)
def test_grid_search_prefers_enough_atoms(estimator, grid):
    search = GridSearchCV(estimator, grid, cv=2, error_score="raise").fit(TEXTS, LABELS)
    assert list(search.best_params_.values()) == [200]


def test_vectorizer_names_its_columns():
    columns = ColumnTransformer([("text", DictionaryVectorizer(), "body")], sparse_threshold=1.0)
    codes = columns.fit_transform(pd.DataFrame({"body": TEXTS}), LABELS)
    names = columns.get_feature_names_out().tolist()
    assert len(set(names)) == codes.shape[1]
    assert codes[:, names.index("text__folded-word:soup")].toarray().ravel().tolist() == [
        "soup" in t for t in TEXTS
    ]


def test_smaller_dictionaries_are_prefixes_of_larger_ones():
    for selection in ("information", "dpm"):
        small, large = (DictionaryVectorizer(n, selection=selection).fit(TEXTS, LABELS) for n in (5, 50))
        assert small.atoms_ == large.atoms_[:5]


def test_validation_chooses_the_size_and_prefers_the_simplest():
    marks = [("", 0), ("#", 1), ("%", 1), ("#%", 0)] * 30
    texts = [f"{' '.join(mark)}{' ' * row}" for row, (mark, _) in enumerate(marks)]
    vectors = {"level": "word", "coding": "presence"}
    labels = [label for _, label in marks]
    model = DictionaryClassifier.paper((1, 50), **vectors).fit(texts, labels)
    assert model.n_atoms_ > 1
    assert model.score(texts, labels) == 1
    # Where all do equally well, the smallest and earliest wins.
    model = DictionaryClassifier.paper((50, 2), **vectors).fit(
        [f"{'ab'[row % 2]} {row}" for row in range(40)], [0, 1] * 20
    )
    assert (model.n_atoms_, model.decoder_) == (2, "svm")


@pytest.mark.parametrize("name", ["default", "paper", "genco"])
def test_identical_texts_with_two_labels_score_a_half(name):
    texts, labels = ["same words"] * 40, [0, 1] * 20
    model = clone(MODELS[name]).fit(texts, labels)
    assert model.score(texts, labels) == 0.5
    assert model.predict_proba(texts[:1])[0] == pytest.approx([0.5, 0.5], abs=0.05)


def test_repeated_texts_with_random_labels_give_no_confidence():
    texts, labels = corpus(200, n_classes=2, noise=1.0)
    model = DictionaryClassifier().fit(texts * 3, labels * 3)
    assert model.predict_proba(corpus(100, seed=1, n_classes=2)[0]).max(axis=1).mean() < 0.6


def test_probabilities_match_the_noise_in_the_labels():
    model = DictionaryClassifier().fit(*corpus(1500, n_classes=2, noise=0.4))
    texts, labels = corpus(1000, seed=1, n_classes=2, noise=0.4)
    assert model.predict_proba(texts).max(axis=1).mean() == pytest.approx(
        model.score(texts, labels), abs=0.04
    )


def test_many_classes_without_spaces_and_one_with_a_single_text():
    rng = np.random.default_rng(0)
    labels = [*np.tile(np.arange(50), 7), 50]
    texts = [
        "".join(map(chr, 0x4E00 + rng.permutation([label, *rng.integers(100, 110, 5)]))) for label in labels
    ]
    model = DictionaryClassifier().fit(texts[50:], labels[50:])
    assert model.score(texts[:50], labels[:50]) >= 0.95


@pytest.mark.parametrize("labels", [[True, False], [7, -1], [2.0, 1.0], ["01", "1"]])
@pytest.mark.parametrize("kind", [DictionaryClassifier, GenCoClassifier])
def test_labels_come_back_as_given(kind, labels):
    predicted = kind().fit(["soup", "goal"] * 2, labels * 2).predict(["soup", "goal"]).tolist()
    assert (predicted, type(predicted[0])) == (labels, type(labels[0]))


def test_binary_decision_function_ranks_the_second_class():
    scores = cross_val_score(DictionaryClassifier(), *corpus(60, n_classes=2), cv=2, scoring="roc_auc")
    assert scores.min() > 0.95


@pytest.mark.parametrize("kind", [DictionaryClassifier, DictionaryVectorizer, GenCoClassifier])
@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("ab", ["x", "y"], "single string"),
        (pd.DataFrame({"text": ["aa", "bb"]}), ["x", "y"], "one column"),
        (["aa", None], ["x", "y"], "text 1 is None"),
        (["aa", "bb"], ["x"], "2 texts but 1 labels"),
        (["aa", "bb"], None, "needs labels"),
        (["aa", "bb"], ["x", "x"], "two classes"),
        (["aa", "bb"], ["x", float("nan")], "without a label"),
        (["aa", "bb"], ["x", 1], "mix strings and numbers"),
        (["aa", "bb"], [np.inf, 1], "without a label"),
        (["", ""], ["x", "y"], "no atom|no word"),
        ([], [], "no texts"),
        (["aa"] * 2001, range(2001), "limit is 2,000"),
    ],
)
def test_bad_data_is_refused(kind, texts, labels, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(texts, labels)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (DictionaryClassifier(0), "n_atoms"),
        (DictionaryClassifier([]), "n_atoms"),
        (DictionaryClassifier(C=0), "C must"),
        (DictionaryClassifier(decoder="tree"), "decoder"),
        (DictionaryClassifier(coding="mdlm"), "one kind"),
        (DictionaryVectorizer(level="byte"), "level"),
        (GenCoClassifier(alpha=0), "alpha"),
        (GenCoClassifier(max_df=1.5), "max_df"),
        (GenCoClassifier(vocabulary=["a", "a"]), "repeats"),
    ],
)
def test_bad_settings_are_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(TEXTS, LABELS)


def test_a_string_and_a_list_are_not_confused(model):
    with pytest.raises(ValueError, match="single string"):
        model.predict("soup")
    with pytest.raises(TypeError, match="one text"):
        model.explain(["soup"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("estimator", "least"), [(DictionaryClassifier(), 0.985), (DictionaryClassifier.paper(23), 0.97)]
)
def test_sms_spam(real_data, estimator, least):
    data = load_corpus(real_data / "sms-spam.csv.gz")
    splits = StratifiedShuffleSplit(3, test_size=0.2, random_state=0)
    assert cross_val_score(estimator, data.texts, data.labels, cv=splits).mean() >= least


@pytest.mark.parametrize(("noise", "attainable"), [(0.4, 0.8), (1.0, 0.5)])
def test_cross_fitted_probabilities_do_not_know_their_own_labels(noise, attainable):
    texts, names = corpus(900, n_classes=2, noise=noise)
    labels = np.where(np.array(names) == "food", 2, 5)
    model, chances = cross_fit(as_texts(texts), labels)
    assert model.classes_.tolist() == [2, 5]
    accuracy = (model.classes_[chances.argmax(axis=1)] == labels).mean()
    assert attainable - 0.1 < accuracy < attainable + 0.05
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize("kind", [DictionaryClassifier, DictionaryVectorizer, GenCoClassifier])
@pytest.mark.parametrize("spell", [float, str])
def test_continuous_labels_are_refused(kind, spell):
    with pytest.raises(ValueError, match="continuous"):
        kind().fit(TEXTS, [*map(spell, np.random.default_rng(0).normal(size=150))])


@pytest.mark.parametrize("kind", [DictionaryClassifier, GenCoClassifier])
def test_a_few_fractions_are_classes_also_in_a_saved_model(kind, tmp_path):
    texts, stars = ["dull plot", "fair acting", "superb ending"] * 4, [0.5, 1.0, 1.5] * 4
    save_model(kind().fit(texts, stars), tmp_path / "stars.ibp")
    model = load_model(tmp_path / "stars.ibp")
    assert model.classes_.tolist() == [0.5, 1.0, 1.5]
    assert model.predict(texts).tolist() == stars
    assert model.score(texts[:3], [0.5, 1, 1]) == pytest.approx(2 / 3)


def test_pruned_weights_predict_explain_and_save(monkeypatch, tmp_path):
    monkeypatch.setattr(_linear, "_MOST_WEIGHTS", 3000)
    monkeypatch.setattr(_fitting, "_JUDGED_CLASSES", 12)
    data = generate(1200, [1 / 30] * 30, words=4, loyalty=0.99)
    model = DictionaryClassifier(4000).fit(data.texts[:1000], data.labels[:1000])
    assert model.n_parameters_ == 3000 + 30 + 4000
    assert model.score(data.texts[1000:], data.labels[1000:]) > 0.95
    save_model(model, tmp_path / "model")
    why = load_model(tmp_path / "model").explain(data.texts[-1])
    assert why == model.explain(data.texts[-1])
    assert why.evidence[0].atom in data.texts[-1]


@pytest.mark.slow
def test_short_requests_in_many_classes(real_data):
    data = load_corpus(real_data / "clinc150.csv.gz")
    texts, labels, split = (np.array(column, object) for column in (data.texts, data.labels, data.split))
    model = DictionaryClassifier().fit(texts[split == "train"], labels[split == "train"])
    assert model.score(texts[split == "dev"], labels[split == "dev"]) >= 0.928  # TF-IDF's, on the same rows
