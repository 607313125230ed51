"""Search by compressed vectors: nDCG beside trec_eval, `trellis` beside faiss, and time and memory.

python -m benchmarks.search [ndcg] [recall] [residual] [speed] [scale] [compare]

`recall` and `residual` take long, as faiss trains OPQ and RQ slowly.
"""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import faiss
import numpy as np
import pytrec_eval
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks._common import print_table, run_command, run_parts
from benchmarks.vectors import embeddings
from ibplane import analyze, load_result
from ibplane._samples import Vectors
from ibplane._text import embed
from ibplane.datasets import load_corpus, load_ids, load_judgments, load_texts
from ibplane.schemes import Encoder, IdealCode, schemes_for

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_DATASETS = "sst2", "ag-news"
_BYTES = 16, 48, 96
_WIDTH = 384
_OPQ_WIDTHS = {16: (64, 96), 48: (192,), 96: (384,)}  # the coordinates that OPQ keeps; few, as it is slow
_FITTING, _SEARCHED = 5000, 4200
# In the timing, OPQ gets less work than by default, so the true ratio is lower than the one shown.
_OPQ_ROUNDS, _OPQ_ROWS = 10, 10_000  # faiss would use 50 rounds, and 65,536 of the rows


def _cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def ndcg() -> None:
    """Needs the collection as $IBPLANE_DATA/cranfield, in BEIR's layout."""
    folder = Path(os.environ["IBPLANE_DATA"], "cranfield")
    with tempfile.TemporaryDirectory() as out:
        run_command("search", folder, "--embed", _MODEL, "--scheme", "trellis", "--sizes", 384, "--out", out)
        ours = load_result(Path(out, "result.json")).whole.ndcg
    files = {"query": folder / "queries.jsonl", "document": folder / "corpus.jsonl"}
    query_ids, document_ids = (load_ids(path, noun) for noun, path in files.items())
    queries, documents = (embed(load_texts(path).texts, _MODEL).vectors for path in files.values())
    scores = (normalize(queries) @ normalize(documents).T).tolist()
    run = {
        name: dict(zip(document_ids, own, strict=True)) for name, own in zip(query_ids, scores, strict=True)
    }
    grades: dict[str, dict[str, int]] = {}
    for query, document, grade in load_judgments(folder / "qrels" / "test.tsv"):
        grades.setdefault(query, {})[document] = int(grade)
    found = pytrec_eval.RelevanceEvaluator(grades, {"ndcg_cut_10"}).evaluate(run)
    theirs = np.mean([one["ndcg_cut_10"] for one in found.values()])
    print_table(
        "nDCG@10 of exact search on cranfield", ["ibplane", "trec_eval"], [[f"{ours:.6f}", f"{theirs:.6f}"]]
    )


@cache
def _split(dataset: str) -> tuple[np.ndarray, np.ndarray]:
    """The vectors that codecs are fitted on, and other vectors that are searched. No text occurs twice."""
    texts = sorted(set(load_corpus(dataset).texts))
    rows = np.random.default_rng(0).permutation(len(texts))[: _SEARCHED + _FITTING]
    vectors = embed([texts[row] for row in rows], _MODEL).vectors
    return vectors[_SEARCHED:], vectors[:_SEARCHED]


def _recall(searched: np.ndarray, decoded: np.ndarray) -> float:
    """Each vector is a query for the others, and every code is scaled back to unit length."""

    def nearest(documents: np.ndarray) -> np.ndarray:
        scores = searched @ normalize(documents).astype(np.float32).T
        np.fill_diagonal(scores, -np.inf)
        return np.argpartition(scores, -10, axis=1)[:, -10:]

    return float((nearest(decoded)[:, :, None] == nearest(searched)[:, None]).any(axis=2).mean())


def _index(factory: str, width: int) -> faiss.Index:
    faiss.omp_set_num_threads(1)
    return faiss.index_factory(width, factory)


def faiss_recall(dataset: str, factory: str, n_bytes: int) -> float:
    fitting, searched = _split(dataset)
    index = _index(factory, fitting.shape[1])
    assert index.sa_code_size() <= n_bytes
    index.train(fitting)
    return _recall(searched, index.sa_decode(index.sa_encode(searched)))


def our_recalls(dataset: str, n_bytes: int) -> dict[str, float]:
    fitting, searched = _split(dataset)
    decoded = {
        name: Encoder(name, 8 * n_bytes, output="decoded").fit(fitting).transform(searched)
        for name in ("trellis", "pca")
    }
    (decoded["limit"],) = IdealCode(Vectors(fitting)).simulate(
        Vectors(searched), [8 * n_bytes], np.random.default_rng(0)
    )
    return {name: _recall(searched, one) for name, one in decoded.items()}


def product_quantisers(n_bytes: int) -> dict[str, list[str]]:
    """Factory strings for each kind of faiss codec, all of at most `n_bytes`.

    "np" skips a slow renumbering of the centroids, which changes no decoded vector. RaBitQ spends 8 of
    its bytes on two floats.
    """
    pq, widths = f"PQ{n_bytes}np", [each * n_bytes for each in (2, 3, 4, 6, 8) if each * n_bytes <= _WIDTH]
    return {
        "PQ": [pq],
        "OPQ": [f"OPQ{n_bytes}_{count},{pq}" for count in _OPQ_WIDTHS[n_bytes]],
        "PCA, PQ": [f"PCAR{count},{pq}" for count in widths],
        "PCA, SQ4": [f"{pca}{2 * n_bytes},SQ4" for pca in ("PCA", "PCAR")],
        "RaBitQ": [f"PCAR{min(8 * (n_bytes - 8), _WIDTH)},RaBitQ"],
    }


def residual_quantiser(n_bytes: int) -> dict[str, list[str]]:
    return {"RQ": [f"RQ{n_bytes}x8"]}


def recalls(peers: Callable[[int], dict[str, list[str]]], sizes: Sequence[int] = _BYTES) -> None:
    """Each kind of peer is shown by its best factory string."""

    def row(dataset: str, n_bytes: int) -> list[str]:
        theirs = [
            max(faiss_recall(dataset, factory, n_bytes) for factory in factories)
            for factories in peers(n_bytes).values()
        ]
        figures = [*our_recalls(dataset, n_bytes).values(), *theirs]
        return [dataset, str(n_bytes), *(f"{one:.3f}" for one in figures)]

    header = ["Data", "Bytes", "trellis", "pca", "Gaussian limit", *peers(_BYTES[0])]
    rows = (row(dataset, n_bytes) for dataset in _DATASETS for n_bytes in sizes)
    print_table("Recall@10 beside faiss", header, rows)


def speed() -> None:
    vectors, _ = embeddings(100_000, 384, 4)
    ours, rotated, plain = Encoder("trellis", 384), _index("OPQ48,PQ48np", 384), _index("PQ48np", 384)
    faiss.downcast_VectorTransform(rotated.chain.at(0)).niter = _OPQ_ROUNDS
    ours.fit(vectors[:100]).pack(vectors[:100])  # compiles the kernels
    with threadpool_limits(1):
        plain.train(vectors[:1000])  # only its encoding is timed
        peer_fitting = _cpu_seconds(partial(rotated.train, vectors[:_OPQ_ROWS]))
        fitting, encoding, peer_encoding, pq_encoding = (
            _cpu_seconds(partial(work, vectors))
            for work in (ours.fit, ours.pack, rotated.sa_encode, plain.sa_encode)
        )
    rows = [
        [work, peer, f"{own / theirs:.3f}", f"{own:.1f}", f"{theirs:.1f}"]
        for work, peer, own, theirs in [
            (
                "Fit and encode",
                f"OPQ48,PQ48, {_OPQ_ROUNDS} rounds on {_OPQ_ROWS:,} rows",
                fitting + encoding,
                peer_fitting + peer_encoding,
            ),
            ("Encode", "PQ48", encoding, pq_encoding),
        ]
    ]
    header = ["Work", "Peer", "Times the peer", "CPU seconds", "Peer, CPU seconds"]
    print_table("`trellis` at 48 bytes on 100,000 vectors of 384 coordinates, on one thread", header, rows)


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        vectors, _ = embeddings(1_001_000, 384, 4)
        np.save(documents := Path(folder, "documents.npy"), vectors[1000:])
        np.save(queries := Path(folder, "queries.npy"), vectors[:1000])
        del vectors
        schemes = "--scheme", "trellis", "--scheme", "pca", "--sizes", 384
        seconds, gigabytes = run_command(
            "search", documents, "--queries", queries, *schemes, "--out", Path(folder, "out")
        )
    title = "`ibplane search` of a million vectors of 384 coordinates by 1,000 queries, 2 schemes at 48 bytes"
    print_table(title, ["Seconds", "Peak GB"], [[f"{seconds:.0f}", f"{gigabytes:.2f}"]])


def compare() -> None:
    corpus, every = load_corpus("sst2"), schemes_for(["vectors"])
    vectors = embed(corpus.texts, _MODEL).vectors
    run = partial(analyze, vectors, corpus.labels, protocol="held-out", split=corpus.split, n_jobs=1)
    run(schemes=every, sizes=[16])  # compiles the kernels
    others = [name for name in every if name != "trellis"]
    without, with_it = (_cpu_seconds(partial(run, schemes=schemes)) for schemes in (others, every))
    row = [f"{with_it / without:.2f}", f"{with_it:.1f}", f"{without:.1f}"]
    header = ["Times as long", "CPU seconds", "Without it"]
    print_table("The schemes of vectors compared on sst2's embeddings, with `trellis`", header, [row])


if __name__ == "__main__":
    parts = {
        "ndcg": ndcg,
        "recall": partial(recalls, product_quantisers),
        "residual": partial(recalls, residual_quantiser, _BYTES[:2]),
        "speed": speed,
        "scale": scale,
        "compare": compare,
    }
    run_parts(parts, __doc__)
