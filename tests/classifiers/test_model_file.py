"""Saved models predict as before; any other file is refused."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from ibplane.classifiers import DictionaryClassifier, load_model, save_model
from tests.classifiers.samples import MODELS, corpus

KEPT = Path(__file__).parent / "models"
TEXTS, LABELS = corpus(60)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("labels", [LABELS, [label == "food" for label in LABELS]], ids=["three", "two"])
def test_a_saved_model_predicts_exactly_as_before(tmp_path, name, labels):
    texts = [text + "\ud83d\ude00\x00" * (label == "food") for text, label in zip(TEXTS, LABELS, strict=True)]
    model = clone(MODELS[name]).fit(texts, labels)
    save_model(model, tmp_path / "a")
    loaded = load_model(tmp_path / "a")
    assert (loaded.predict_proba(texts) == model.predict_proba(texts)).all()
    assert repr(loaded.predict(texts)) == repr(model.predict(texts))
    assert (loaded.explain(texts[0]), loaded.top_atoms()) == (model.explain(texts[0]), model.top_atoms())
    assert loaded.get_params() == model.get_params()
    save_model(loaded, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("name", ["weighted-svm", "svm", "network", "genco"])
@pytest.mark.parametrize("version", [1, 2])
def test_files_of_every_format_still_open(version, name):
    then = json.loads((KEPT / f"format-{version}.json").read_text(encoding="utf-8"))
    chances = load_model(KEPT / f"format-{version}-{name}.ibp").predict_proba(then["texts"])
    assert chances == pytest.approx(np.array(then[name]), abs=1e-5)


def test_settings_changed_after_fitting_do_not_reach_the_file(tmp_path):
    model = DictionaryClassifier(np.int64(40), level="char").fit(TEXTS, LABELS).set_params(coding="mdlm")
    save_model(model, tmp_path / "model")
    assert (load_model(tmp_path / "model").predict_proba(TEXTS) == model.predict_proba(TEXTS)).all()


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model").write_text("old")
    with pytest.raises(NotFittedError):
        save_model(DictionaryClassifier(), path)
    with pytest.raises(TypeError, match="not str"):
        save_model("model", path)
    assert path.read_text() == "old"


def rewritten(path, name, changes, version=1):
    """A copy of a kept model with other header fields or arrays."""
    with zipfile.ZipFile(KEPT / f"format-{version}-{name}.ibp") as source:
        members = {member: source.read(member) for member in source.namelist()}
    header = json.loads(members["model.json"])
    for key, value in changes.items():
        if key.endswith(".npy"):
            np.save(buffer := io.BytesIO(), value(np.load(io.BytesIO(members[key]))))
            members[key] = buffer.getvalue()
        else:
            header[key] = value(header[key])
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in (members | {"model.json": json.dumps(header)}).items():
            archive.writestr(member, content)
    return path


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ValueError, match=r"format 4.*upgrade"):
        load_model(rewritten(tmp_path / "model", "svm", {"format": lambda _: 4}))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("svm", {"atoms": lambda atoms: ["", *atoms[1:]]}),
        ("svm", {"atoms": lambda atoms: [atoms[1], *atoms[1:]]}),
        ("svm", {"classes": lambda classes: [*classes, "zoo"]}),
        ("svm", {"temperature": lambda _: 0}),
        ("svm", {"model": lambda _: "other"}),
        ("svm", {"parameters": lambda _: []}),
        ("svm", {"weights.npy": lambda weights: weights[:, 1:]}),
        ("svm", {"weights.npy": lambda weights: weights * np.nan}),
        ("svm", {"weights.npy": lambda weights: weights.astype(object)}),  # which NumPy pickles
        ("svm", {"homes.npy": lambda homes: homes - 9}),
        ("weighted-svm", {"squares.npy": lambda squares: -squares}),
        ("network", {"outer.npy": lambda outer: outer.T}),
        ("genco", {"counts.npy": lambda counts: -counts}),
        ("genco", {"bags.npy": lambda bags: bags[:, 1:]}),
    ],
)
def test_inconsistent_files_are_refused(tmp_path, name, changes):
    with pytest.raises(ValueError, match="damaged"):
        load_model(rewritten(tmp_path / "model", name, changes))


@pytest.mark.parametrize("name", ["weight_columns.npy", "weight_counts.npy"])
def test_sparse_weights_out_of_bounds_are_refused(tmp_path, name):
    with pytest.raises(ValueError, match="damaged"):
        load_model(rewritten(tmp_path / "model", "svm", {name: lambda array: array + 1}, version=2))


def test_damage_is_noticed_or_changes_nothing(tmp_path):
    source, path = KEPT / "format-1-weighted-svm.ibp", tmp_path / "model"
    whole, expected = source.read_bytes(), load_model(source).predict_proba(TEXTS[:3])
    for at in range(0, len(whole), 13):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(content)
            try:
                outcome = (load_model(path).predict_proba(TEXTS[:3]) == expected).all()
            except ValueError as error:
                outcome = str(error).startswith(str(path)) and "\n" not in str(error)
            assert outcome


def test_a_folder_is_no_place_to_save(tmp_path):
    (tmp_path / "models").mkdir()
    with pytest.raises(IsADirectoryError, match="give the name of a file"):
        save_model(load_model(KEPT / "format-1-svm.ibp"), tmp_path / "models")
    assert [path.name for path in tmp_path.rglob("*")] == ["models"]
