import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ibplane import analyze
from ibplane._samples import as_samples
from ibplane.schemes import Encoder, built_in
from tests.schemes.test_encoder import rewritten

X = (np.random.default_rng(0).normal(size=(900, 16)) * np.linspace(2, 0.5, 16)).astype(np.float32)


def test_a_missing_faiss_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.raises(ValueError, match=r"pip install faiss-cpu$"):
        analyze(X, X[:, 0] > 0, ["faiss:SQ8"])


@pytest.fixture
def faiss():
    return pytest.importorskip("faiss")


@pytest.mark.slow
@pytest.mark.parametrize(
    "factory",
    [
        *("SQ4", "PQ4x4np", "PCA4,SQ4", "RaBitQ", "IVF8,SQ8", "LSH"),
        *("RQ2x4_Nqint8", "IVF8,RQ2x4_Nqint4", "RQ4x4_Nrq2x4"),
    ],
)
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
        "IVF1k_HNSW32,SQ4": 10,
        "PCA8,HNSW8,SQ8": 8,
        "PCAW8,SQ8": 8,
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "factory", ["RaBitQ2", "RaBitQ4", "RaBitQ9", "IVF8,RaBitQ5", "RR13,RaBitQ3", "SQ4,Refine(RaBitQ4)"]
)
def test_rabitq_is_decoded_from_every_bit_that_it_is_charged(faiss, factory):
    def error(name):
        return np.square(Encoder(f"faiss:{name}", output="decoded").fit_transform(X) - X).mean()

    assert error(factory) < error(factory.rstrip(")0123456789") + ")" * factory.endswith(")")) / 2


@pytest.mark.slow
@pytest.mark.parametrize("bits", [2, 4, 7])
def test_decoded_rabitq_has_the_inner_products_that_faiss_searches_by(faiss, bits):
    index = faiss.index_factory(16, f"RaBitQ{bits}")
    index.train(X)
    index.add(X[:50])
    index.qb = 0  # queries stay floats
    distances, rows = index.search(X[50:55], 50)
    centre = faiss.vector_to_array(index.center)
    decoded = Encoder(f"faiss:RaBitQ{bits}", output="decoded").fit(X).transform(X[:50]) - centre
    queries, norms = X[50:55] - centre, np.square(X[:55] - centre).sum(axis=1)
    expected = norms[50:, None] + norms[:50] - 2 * queries @ decoded.T
    assert distances == pytest.approx(np.take_along_axis(expected, rows, 1), rel=1e-3)


@pytest.mark.slow
def test_one_wrong_byte_of_each_code_is_noticed(faiss, tmp_path):
    Encoder("faiss:RQ8x4_Nqint8").fit(X).save(path := tmp_path / "encoder")
    np.save(content := io.BytesIO(), np.array([0, 1000], np.float32))
    with pytest.raises(ValueError, match="the codes that this faiss gives"):
        Encoder.load(rewritten(path, tmp_path / "wrong", "faiss.aq.norm_range.npy", content.getvalue()))


@pytest.mark.slow
def test_a_file_without_the_range_of_norms_opens_with_a_warning(faiss):
    with pytest.warns(UserWarning, match="range of norms"):
        encoder = Encoder.load(Path(__file__).with_name("norms-format-1.encoder"))
    assert encoder.transform(X[:2]).tolist() == [[146, 228, 26, 189, 93], [131, 86, 212, 115, 77]]


@pytest.mark.slow
def test_on_macos_torch_is_loaded_before_faiss(faiss):
    lines = """
import sys, types, ibplane.schemes.vectors._faiss_index as index
index.sys = types.SimpleNamespace(platform="darwin", modules=sys.modules)
with index.using_faiss("faiss:SQ8"): print(*sys.modules)
"""
    loaded = subprocess.run(
        [sys.executable, "-c", lines], capture_output=True, text=True, check=True
    ).stdout.split()
    assert loaded.index("torch") < loaded.index("faiss")
