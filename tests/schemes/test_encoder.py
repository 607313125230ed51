import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from benchmarks.corpora import generate
from ibplane._samples import as_samples
from ibplane._text import Embedding
from ibplane.schemes import BUILT_IN, Encoder, _inputs, built_in, schemes_for
from ibplane.schemes.vectors._projection import dense

NAMES = schemes_for(["texts", "vectors"])
CORPUS = generate(240, (0.3, 0.3, 0.4), words=4, loyalty=0.99)
TEXTS, LABELS = [*CORPUS.texts[:-2], "", "\ud800 =新😀"], np.array(CORPUS.labels)
VECTORS = np.random.default_rng(0).normal(size=(240, 6)) + 5 * (LABELS[:, None] == np.unique(LABELS)).repeat(
    2, 1
)


def samples_for(name):
    return TEXTS if name in BUILT_IN else VECTORS


@pytest.fixture(scope="module", params=NAMES)
def saved(request, tmp_path_factory):
    encoder = Encoder(request.param, 6).fit(samples_for(request.param)[:160], LABELS[:160])
    encoder.save(path := tmp_path_factory.mktemp("encoders") / "encoder")
    return encoder, path


def test_codes_are_those_of_the_analysis_before_and_after_saving(saved):
    encoder, path = saved
    X, scheme = samples_for(encoder.scheme), built_in(encoder.scheme, [2, 6])
    scheme.fit(as_samples(X[:160]), np.unique(LABELS[:160], return_inverse=True)[1])
    measured, codes, names = (
        scheme.encode(as_samples(X), 6),
        encoder.transform(X),
        encoder.get_feature_names_out(),
    )
    assert np.array_equal(
        dense(measured.values), codes.argmax(axis=1) if "posterior" in scheme.name else codes
    )
    assert (codes.dtype, codes.shape[1], encoder.stored_bits_) == (
        np.uint8,
        len(set(names)),
        measured.stored_bits,
    )
    for twin in (Encoder.load(path), pickle.loads(pickle.dumps(encoder))):
        assert np.array_equal(twin.transform(X), codes)
        assert np.array_equal(twin.transform(X[-1:]), codes[-1:])
        assert np.array_equal(twin.unpack(encoder.pack(X)), codes)
        assert twin.unpack(twin.pack(X[:0])).shape == (0, len(names))
        assert twin.pack(X).shape == (len(X), -(-measured.stored_bits // 8))
        assert twin.transform(X[:0]).shape == (0, len(names))
        assert (twin.get_params(), list(twin.get_feature_names_out())) == (encoder.get_params(), list(names))


def rewritten(path, target, name, content):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return target


def test_a_file_with_a_wrong_array_is_refused_or_still_codes(saved, tmp_path):
    encoder, path = saved
    with np.load(path) as members:
        arrays = {name: members[name] for name in members if name != "encoder.json"}
    for name, array in arrays.items():
        for wrong in (array[:-1], np.full_like(array, 100), array.astype(object)):
            np.save(content := io.BytesIO(), wrong)
            try:
                loaded = Encoder.load(rewritten(path, tmp_path / "wrong", f"{name}.npy", content.getvalue()))
            except ValueError as error:
                outcome = "damaged" in str(error)
            else:
                outcome = (
                    wrong.dtype != object and len(loaded.transform(samples_for(encoder.scheme)[-9:])) == 9
                )
            assert outcome, name


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 4}, "upgrade"),
        ({"scheme": "new"}, "no scheme"),
        ({"size": 10**9}, "damaged"),
        ({"width": 3}, "damaged"),
    ],
)
def test_a_wrong_header_is_refused(change, message, tmp_path):
    path = Path(__file__).with_name("texts-format-1.encoder")
    with zipfile.ZipFile(path) as members:
        header = json.loads(members.read("encoder.json")) | change
    with pytest.raises(ValueError, match=message):
        Encoder.load(rewritten(path, tmp_path / "wrong", "encoder.json", json.dumps(header)))


@pytest.mark.parametrize(
    ("kind", "X", "expected"),
    [
        ("texts", ["Win now", "see you", ""], [[1, 0], [0, 1], [0, 0]]),
        ("vectors", [[0, 0], [2.1, 2.1], [9, 9]], [[0], [2], [3]]),
    ],
)
def test_files_of_format_1_code_as_they_did(kind, X, expected):
    assert (
        Encoder.load(Path(__file__).with_name(f"{kind}-format-1.encoder")).transform(X).tolist() == expected
    )


@pytest.mark.parametrize(
    ("name", "output"), [("lzw-greedy", "sparse"), ("lzw-posterior", "dense"), ("pq", "decoded")]
)
def test_a_grid_search_over_a_pipeline_finds_the_size_that_keeps_the_label(name, output):
    pipeline = make_pipeline(Encoder(name, output=output), LogisticRegression())
    search = GridSearchCV(pipeline, {"encoder__size": [1, 18]}, cv=2).fit(samples_for(name), LABELS)
    assert search.best_params_ == {"encoder__size": 18}
    assert search.best_score_ > 0.85


def test_an_iterator_is_read_once():
    assert Encoder("hashing", 1).fit_transform(iter(["a", ""])).tolist() == [[1], [0]]


def test_frames_go_in_and_come_out():
    frame = pd.DataFrame(VECTORS, columns=list("abcdef"))
    encoder = (
        Encoder("scalar", 8, output="decoded", columns_as="vectors").set_output(transform="pandas").fit(frame)
    )
    pd.testing.assert_frame_equal(encoder.transform(frame), frame, atol=0.03)
    pd.testing.assert_frame_equal(
        encoder.transform(frame.assign(id="x").iloc[:, ::-1]), encoder.transform(frame)
    )
    for other in ("bcdefg", "aabcdef"):
        with pytest.raises(ValueError, match=r"column.*'a'"):
            encoder.transform(frame.assign(g=0)[list(other)])
    with pytest.raises(ValueError, match="5 features"):
        encoder.transform(VECTORS[:, :5])
    with pytest.raises(NotFittedError):
        clone(encoder).transform(frame)


def test_embedded_texts_keep_their_model_and_notice_a_new_revision(monkeypatch, tmp_path):
    calls, revision = [], "first"

    def embed(texts, model, prefix):
        calls.append((model, prefix))
        return Embedding(np.array([[len(text)] for text in texts], np.float32), "query: ", revision)

    monkeypatch.setattr(_inputs, "embed", embed)
    Encoder("sign", embed="some/model").fit(["a", "long text"]).save(tmp_path / "encoder")
    encoder = Encoder.load(tmp_path / "encoder")
    assert sorted(encoder.transform(["b", "much longer"]).ravel()) == [0, 1]
    assert calls == [("some/model", None), ("some/model", "query: ")]
    assert np.array_equal(encoder.pack([[1], [11]]), encoder.pack(["b", "much longer"]))
    revision = "second"
    with pytest.warns(UserWarning, match="revision first"):
        encoder.transform(["b"])


@pytest.mark.parametrize(
    ("encoder", "X", "y", "message"),
    [
        (Encoder("zip"), TEXTS, LABELS, "no scheme 'zip'"),
        (Encoder(size=0), TEXTS, LABELS, "size must be"),
        (Encoder(), TEXTS, None, "reads labels"),
        (Encoder(), TEXTS, LABELS[1:], "239 labels"),
        (Encoder(), VECTORS, LABELS, "takes texts"),
        (Encoder(), "one text", ["a"], "single string"),
        (Encoder(), [], [], "no samples"),
        (Encoder("words-chi2"), ["", ""], [0, 1], "blank"),
        (Encoder("pca"), TEXTS, None, "embed"),
        (Encoder("pca"), VECTORS * np.nan, None, "NaN"),
        (Encoder("bpe", output="decoded"), TEXTS, LABELS, "do not decode"),
    ],
)
def test_bad_input_is_named(encoder, X, y, message):
    with pytest.raises(ValueError, match=message):
        encoder.fit(X, y)


@pytest.mark.parametrize("name", ["lzw-posterior", "posterior"])
def test_a_few_fractions_are_classes_before_and_after_saving(name, tmp_path):
    stars = 0.5 + np.unique(LABELS, return_inverse=True)[1] / 2
    Encoder(name, 3).fit(samples_for(name), stars).save(tmp_path / "encoder")
    encoder = Encoder.load(tmp_path / "encoder")
    assert encoder.classes_.tolist() == [0.5, 1.0, 1.5]
    assert encoder.get_feature_names_out()[0].startswith("cell 0: 0.5 ")
