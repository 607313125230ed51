"""The schemes of vectors: beside faiss on sst2, their time with cached vectors, and on large data.

python -m benchmarks.vectors [codecs] [speed] [scale]
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks._common import print_table, run_command, run_parts, timed
from benchmarks.classifiers import splits_of, tfidf
from ibplane import analyze
from ibplane._text import embed
from ibplane.datasets import load_corpus

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_QUANTISERS = ("pca", "rq", "trellis", "pq", "sign", "scalar", "prefix")
_FACTORIES = ("PQ8x4", "PCA8,SQ4", "PCA64,SQ4", "LSH", "PQ96x4", "RaBitQ", "SQ4")
_BITS = (32, 256, 384, 448, 1536)


def codecs() -> None:
    schemes = [*_QUANTISERS, *(f"faiss:{factory}" for factory in _FACTORIES)]
    plane = analyze(load_corpus("sst2"), schemes=schemes, protocol="held-out", embed=_MODEL).planes[
        "held-out"
    ]
    rows = []
    for name, path in plane.schemes.items():
        kept = dict(zip(path.stored_bits, path.relevance, strict=True))
        rows.append([name, *(f"{kept[bits]:.3f}" if bits in kept else "" for bits in _BITS)])
    title = f"Relevance on sst2 by stored bits; the whole vector has {plane.whole.relevance:.3f}"
    print_table(title, ["scheme", *map(str, _BITS)], rows)


def speed() -> None:
    embed(load_corpus("sst2").texts, _MODEL)  # fills the cache
    split = splits_of("sst2")[0]
    _, peer = timed(
        lambda: tfidf().fit(split.texts, split.labels).score(split.test_texts, split.test_labels), 3
    )
    with tempfile.TemporaryDirectory() as folder:
        seconds, gigabytes = run_command("compare", "sst2", "--embed", _MODEL, "--out", folder)
    header = ["Times the peer", "Seconds", "Peer, seconds", "Peak GB"]
    row = [f"{figure:.1f}" for figure in (seconds / peer, seconds, peer, gigabytes)]
    print_table("`ibplane compare sst2 --embed`, vectors cached, beside TF-IDF and LinearSVC", header, [row])


def embeddings(n: int, width: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors whose variances fall as a power law, with a mean for each class."""
    rng = np.random.default_rng(0)
    y, X = rng.integers(n_classes, size=n), rng.standard_normal((n, width), np.float32)
    X += 0.1 * rng.standard_normal((n_classes, width), np.float32)[y]
    X = X @ (
        np.linalg.qr(rng.standard_normal((width, width)))[0] / np.sqrt(np.arange(width) + 5)[:, None]
    ).astype(np.float32)
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        X, y = embeddings(100_000, 768, 4)
        np.savez(path := Path(folder, "vectors.npz"), X=X, y=y)
        del X
        seconds, gigabytes = run_command("compare", path, "--out", Path(folder, "out"))
    row = [f"{seconds:.0f}", f"{gigabytes:.1f}"]
    print_table("`ibplane compare` on 100,000 vectors of 768 coordinates", ["Seconds", "Peak GB"], [row])


if __name__ == "__main__":
    run_parts({"codecs": codecs, "speed": speed, "scale": scale}, __doc__)
