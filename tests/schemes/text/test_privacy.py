"""What only one sample holds is in no file that is passed on."""

import json
import zipfile

import numpy as np
import pytest

import ibplane
from ibplane.classifiers import DictionaryClassifier, GenCoClassifier, save_model
from ibplane.schemes import BUILT_IN, Encoder

WORDS = [
    ["rain", "wind", "cloud", "storm", "frost", "mist"],
    ["goal", "match", "coach", "team", "score", "cup"],
]
# No other text has an x, y, z, q or j. The word is repeated, so that LZW learns all of it.
SECRET = "write to xyzzyqj xyzzyqj xyzzyqj about the long lost blue parcel before noon"
COPIES = [SECRET] * 3 + [SECRET.upper(), f"{SECRET} !"]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 2
    texts = [" ".join(rng.choice(WORDS[label], 4)) for label in labels]
    return [*texts, *COPIES], [*labels.tolist(), *[2] * len(COPIES)]


def stored_text(path):
    """The pieces of text in a file: the strings of every list in its header."""

    def strings(value):
        if isinstance(value, dict):
            return [
                one
                for key, inner in value.items()
                if key not in ("views", "schema")
                for one in strings(inner)
            ]
        return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []

    with zipfile.ZipFile(path) as members:
        return " ".join(strings(json.loads(members.read(members.namelist()[0])))).lower()


@pytest.mark.parametrize("scheme", sorted(set(BUILT_IN) - {"hashing"}))
def test_an_encoder_holds_nothing_of_a_single_message_however_often_it_was_copied(data, tmp_path, scheme):
    Encoder(scheme, 4 if scheme == "lzw-posterior" else 2000).fit(*data).save(tmp_path / "file")
    stored = stored_text(tmp_path / "file")
    assert "rain" in stored
    assert not set("xyzqj") & set(stored)


@pytest.mark.parametrize(
    "model",
    [DictionaryClassifier(), DictionaryClassifier.paper(2000, decoder="svm"), GenCoClassifier()],
    ids=["dictionary", "paper", "genco"],
)
@pytest.mark.parametrize("keep_unique", [False, True])
def test_a_classifier_holds_a_single_message_only_when_asked(data, tmp_path, model, keep_unique):
    save_model(model.set_params(keep_unique=keep_unique).fit(*data), tmp_path / "file")
    assert bool(set("xyzqj") & set(stored_text(tmp_path / "file"))) == keep_unique


def test_a_text_that_is_much_of_the_traffic_is_learnt(data):
    texts, labels = data
    model = DictionaryClassifier().fit(texts + ["zzq"] * 30, labels + [3] * 30)
    assert model.predict(["zzq"]).tolist() == [3]


def test_a_result_lists_no_atom_of_a_single_message(data):
    result = ibplane.analyze(*data, ["words-chi2", "lzw-presence", "lzw-posterior"], "paper", sizes=[64])
    shown = " ".join(
        atom for by_class in result.atoms.values() for atoms in by_class.values() for atom in atoms
    )
    assert "rain" in shown
    assert not set("xyzqj") & set(shown.lower())
