"""`Encoder.search`, against decoding every vector and sorting."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ibplane.schemes import Encoder

RNG = np.random.default_rng(0)
DOCUMENTS, QUERIES = np.split(RNG.normal(size=(2520, 20)) * np.linspace(3, 0.3, 20) + 0.5, [2500])
SCORES = {
    "cosine": lambda queries, documents: 1 - cdist(queries, documents, "cosine"),
    "dot": lambda queries, documents: queries @ documents.T,
    "euclidean": cdist,
}


@pytest.mark.parametrize(
    ("scheme", "size"),
    [("trellis", 3), ("trellis", 61), ("trellis", 96), ("pca", 20), ("pq", 20), ("sign", 12), ("prefix", 7)],
)
def test_the_scores_are_those_of_the_decoded_vectors_for_any_number_of_queries(scheme, size):
    encoder = Encoder(scheme, size).fit(DOCUMENTS[:300])
    packed = encoder.pack(DOCUMENTS)
    decoded = encoder.inverse_transform(encoder.unpack(packed))
    for metric, score in SCORES.items():
        for queries in QUERIES, QUERIES[:2]:
            scores, rows = encoder.search(packed, queries, 12, metric=metric)
            every = score(queries, decoded)
            best = np.sort(every)[:, :12] if metric == "euclidean" else -np.sort(-every)[:, :12]
            assert scores == pytest.approx(best, abs=1e-4)
            assert scores == pytest.approx(np.take_along_axis(every, rows, axis=1), abs=1e-4)


def test_one_query_few_codes_and_bad_input():
    encoder = Encoder("pca", 64).fit(DOCUMENTS[:300])
    packed = encoder.pack(DOCUMENTS[:4])
    assert encoder.search([*map(bytes, packed)], DOCUMENTS[2])[1].shape == (1, 4)
    assert encoder.search(packed, DOCUMENTS[2].tolist(), k=1)[1].tolist() == [[2]]
    for arguments, message in [
        ((packed, QUERIES, 0), "at least 1"),
        ((packed[:0], QUERIES), "no codes"),
        ((packed[:, :3], QUERIES), "8 byte"),
        ((packed, QUERIES[:, :3]), "3 features"),
    ]:
        with pytest.raises(ValueError, match=message):
            encoder.search(*arguments)


@pytest.mark.parametrize("n_queries", [1, 20])
def test_the_documents_are_never_all_decoded(n_queries):
    encoder = Encoder("trellis", 48).fit(DOCUMENTS[:300])
    packed = RNG.integers(256, size=(1_500_000, 6), dtype=np.uint8)
    encoder.search(packed[:3000], QUERIES[:n_queries])  # compiles the kernels
    tracemalloc.start()
    encoder.search(packed, QUERIES[:n_queries])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(packed) * 20 * 4 / 3
