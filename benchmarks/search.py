"""Search by compressed vectors: beside trec_eval, faiss and the real engines, and its time and memory.

python -m benchmarks.search [ndcg] [recall] [engines] [growth] [packed] [speed] [scale]

`engines` needs PostgreSQL, as tests/analysis/search/test_engines.py does.
"""

import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import pytrec_eval
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks._common import print_table, run_command, run_parts
from benchmarks.vectors import embeddings
from ibplane import analyze_search, load_result
from ibplane._text import embed
from ibplane.datasets import load_corpus, load_ids, load_judgments, load_texts
from ibplane.schemes import Encoder
from tests.analysis.search import test_engines

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# "np" skips a slow renumbering of the centroids, which changes no distance. SQtqmse is TurboQuant.
_FACTORIES = (
    *("PCAR64,PQ16np", "PQ48np", "PCAR192,PQ48np", "OPQ48_192,PQ48np", "PCAR96,SQ4"),
    *("RR,SQtqmse1", "PCAR192,SQtqmse2", "PCAR160,EDEN2", "RR,EDEN1", "RR,RaBitQ", "PCAR144,RaBitQ2"),
    *("RR,SQtqmse2", "PCAR256,SQtqmse3", "RR,EDEN2", "PCAR256,EDEN3", "RR,RaBitQ2", "PCAR256,RaBitQ3"),
    "RR,RaBitQ4",
)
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


def _embedded(*datasets: str, count: int | None = None) -> np.ndarray:
    """The shortest distinct texts of some datasets, in a random order."""
    texts = {text.strip().lower() for name in datasets for text in load_corpus(name).texts} - {""}
    vectors = embed(sorted(texts, key=lambda text: (len(text), text))[:count], _MODEL).vectors
    return np.random.default_rng(0).permutation(vectors)


def _index(factory: str, width: int) -> faiss.Index:
    faiss.omp_set_num_threads(1)
    return faiss.index_factory(width, factory)


def recall() -> None:
    """faiss searches by distance, which on unit vectors suits PCA far better than the inner product does."""
    search = partial(analyze_search, _embedded("sst2"), metric="euclidean")
    theirs = search(schemes=[f"faiss:{factory}" for factory in _FACTORIES]).choices()
    found = search(schemes="trellis", sizes=[one.stored_bits for one in theirs])
    ours, limit = (
        dict(zip(c.stored_bits, c.recall, strict=True)) for c in (found.schemes["trellis"], found.limit)
    )
    rows = [
        [
            str(one.stored_bytes),
            one.scheme,
            *(f"{x:.3f}" for x in (one.recall, ours[one.stored_bits], limit[one.stored_bits])),
        ]
        for one in theirs
    ]
    print_table("Recall@10 on sst2", ["Bytes", "Code", "Its recall", "trellis", "Gaussian limit"], rows)


def engines() -> None:
    queries, documents = np.split(_embedded("sst2"), [1000])
    nearest, rows = np.argsort(-queries @ documents.T)[:, :10], []
    with test_engines.postgres() as psql:
        searches = {
            "pgvector": partial(test_engines.search_in_postgres, psql),
            "qdrant": test_engines.search_in_qdrant,
            "faiss": test_engines.search_in_faiss,
        }
        for engine, search in searches.items():
            result = analyze_search(documents, queries, engine=engine)
            alone, rescored = result.recommendation, result.rescored_recommendation
            for choice, field in (alone, "setting"), (rescored, "rescored_setting"):
                curve = result.schemes[choice.scheme]
                found = search(getattr(curve, field)[curve.sizes.index(choice.size)], documents, queries)
                real = np.mean([np.isin(*pair) for pair in zip(found, nearest, strict=True)])
                promise = (
                    [f"{choice.recall:.3f}", ""] if choice is alone else ["0.950", str(choice.rescore_needed)]
                )
                rows.append([choice.scheme, str(choice.stored_bytes), *promise[::-1], f"{real:.3f}"])
    print_table(
        "The printed settings on sst2", ["Code", "Bytes", "Rescored", "Promised", "In the engine"], rows
    )


def growth() -> None:
    queries, documents = np.split(_embedded("sst2-phrases", "clinc150", "fake-news", count=101_000), [1000])
    rows = []
    for schemes, rescore in (["trellis", "pgvector:bit", "faiss:RR,EDEN2"], None), (["pgvector:bit"], 50):
        search = partial(
            analyze_search, queries=queries, schemes=schemes, sizes=[128, 384, 1024], rescore=rescore
        )
        results = (
            search(documents[::10]),
            search(documents[::10], corpus_size=len(documents)),
            search(documents),
        )
        for same in zip(*(result.choices() for result in results), strict=True):
            code = [same[0].scheme, str(same[0].stored_bytes), str(rescore or "")]
            rows.append([*code, *(f"{one.recall:.3f}" for one in same)])
    header = ["Code", "Bytes", "Rescored", "Among 10,000", "Promised for 100,000", "Among 100,000"]
    print_table("Recall@10 from a tenth of the documents", header, rows)


def packed() -> None:
    queries, documents = np.split(embeddings(101_000, 384, 4)[0], [1000])
    encoder, peer = Encoder("trellis", 384, normalize=True).fit(documents), _index("PQ48np", 384)
    peer.train(documents[:2000])
    peer.add(documents)
    codes, rows = encoder.pack(documents), []
    for asked, repeats in (queries, 3), (queries[:1], 101):
        searches = partial(encoder.search, codes, asked), partial(peer.search, asked, 10)
        searches[0]()  # compiles the kernels
        with threadpool_limits(1):
            ours, theirs = np.median([[*map(_cpu_seconds, searches)] for _ in range(repeats)], axis=0)
        tracemalloc.start()
        searches[0]()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        rows.append(
            [str(len(asked)), f"{ours / theirs:.2f}", f"{ours:.4f}", f"{theirs:.4f}", f"{megabytes:.0f}"]
        )
    header = ["Queries", "Times IndexPQ", "CPU seconds", "IndexPQ, CPU seconds", "Peak MB"]
    print_table("`Encoder.search` of 100,000 `trellis` codes of 48 bytes, on one thread", header, rows)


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


if __name__ == "__main__":
    run_parts(
        {part.__name__: part for part in (ndcg, recall, engines, growth, packed, speed, scale)}, __doc__
    )
