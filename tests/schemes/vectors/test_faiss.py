import sys

import numpy as np
import pytest

from ibplane import analyze
from ibplane._samples import as_samples
from ibplane.schemes import Encoder, built_in

X = (np.random.default_rng(0).normal(size=(900, 16)) * np.linspace(2, 0.5, 16)).astype(np.float32)


def test_a_missing_faiss_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.raises(ValueError, match=r"pip install faiss-cpu$"):
        analyze(X, X[:, 0] > 0, ["faiss:SQ8"])


@pytest.fixture
def faiss():
    return pytest.importorskip("faiss")


@pytest.mark.slow
@pytest.mark.parametrize("factory", ["SQ4", "PQ4x4np", "PCA4,SQ4", "RaBitQ", "IVF8,SQ8", "LSH"])
def test_codes_and_reconstruction_are_faiss_own(faiss, factory):
    index = faiss.index_factory(16, factory)
    index.train(X)
    encoder = Encoder(f"faiss:{factory}").fit(X)
    codes = encoder.transform(X)
    assert np.mean(codes == index.sa_encode(X)) > 0.99
    assert encoder.inverse_transform(codes) == pytest.approx(index.sa_decode(codes), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("factory", "n_bytes"),
    {
        "Flat": 64,
        "SQfp16": 32,
        "PQ4": 4,
        "PQ8x4fs": 4,
        "RaBitQ": 10,
        "IVF8,RaBitQ": 11,
        "OPQ2_8,IVF8_HNSW8,PQ2x4": 2,
        "IVF8,PQ8x4fsr,RFlat": 69,
        "IVF8(PQ4x4fs,RFlat),SQ8": 17,
        "PQ2x4,Refine(SQ8)": 17,
        "IMI2x2,PQ2x4": 2,
        "HNSW16": 64,
        "HNSW16,SQ8": 16,
        "IDMap,HNSW16_PQ4": 4,
        "NSG16,Flat": 64,
        "L2norm,PCAR8,SQ6": 6,
        "ITQ8,LSHt": 1,
        "LSHrt": 2,
        "RQ2x4": 1,
        "LSQ2x4": 1,
        "PRQ2x2x4": 2,
    }.items(),
)
def test_deployed_indexes_are_saved_and_code_alike_in_any_batch(faiss, factory, n_bytes, tmp_path, capfd):
    threads = faiss.omp_get_max_threads()
    encoder = Encoder(f"faiss:{factory}").fit(X[:100])  # fewer rows than some have centroids
    encoder.save(tmp_path / "encoder")
    codes, direct = encoder.transform(X), built_in(f"faiss:{factory}")
    direct.fit(as_samples(X[:100]), None)
    assert (encoder.stored_bits_, codes.shape) == (8 * n_bytes, (len(X), n_bytes))
    assert np.array_equal(direct.encode(as_samples(X), 1).values, codes)
    assert np.array_equal(Encoder.load(tmp_path / "encoder").transform(X), codes)
    assert factory.startswith("LSQ") or np.array_equal(encoder.transform(X[301:304]), codes[301:304])
    assert (faiss.omp_get_max_threads(), capfd.readouterr().err) == (threads, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("factory", "cause"),
    [
        ("nonsense", "parse"),
        ("", "faiss:"),
        ("PQ5", "multiple"),
        ("PCA99,SQ4", "99 components"),
        ("IVF9,PQ4+4", "Refine"),
    ],
)
def test_a_bad_factory_is_one_line(faiss, factory, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        Encoder(f"faiss:{factory}").fit(X)
    assert "\n" not in str(caught.value)


@pytest.mark.slow
def test_a_codec_is_a_point_in_the_plane(faiss):
    result = analyze(X, X[:, 0] > 0, ["faiss:PCA2,SQ4"], "held-out", folds=2)
    path = result.planes["held-out"].schemes["faiss:PCA2,SQ4"]
    assert (path.stored_bits, path.uses_labels) == ([8], False)
    assert path.relevance[0] > 0.5
