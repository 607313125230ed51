"""Each printed setting, pasted into its real engine, searches as was promised."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ibplane import analyze_search

RNG = np.random.default_rng(0)
VECTORS = (RNG.normal(size=(1500, 12)) @ RNG.normal(size=(12, 64)) + RNG.normal(size=(1500, 64)) + 0.5) / 30
QUERIES, DOCUMENTS = np.split(VECTORS.astype(np.float32), [300])
METRICS = ["cosine", "dot", "euclidean"]


def recall(found, metric):
    distances = -QUERIES @ DOCUMENTS.T if metric == "dot" else cdist(QUERIES, DOCUMENTS, metric)
    return np.mean([np.isin(*pair) for pair in zip(found, np.argsort(distances)[:, :10], strict=True)])


def promises(result):
    """Each setting, with the recall that it is to give."""
    for curve in result.schemes.values():
        yield from zip(curve.setting, curve.recall, strict=True)
        for setting, needed in zip(curve.rescored_setting, curve.rescore_needed, strict=True):
            if needed and needed > 20:
                yield setting, 0.95


def test_pgvectors_bits_are_compared_by_hamming_distance():
    distances = cdist(QUERIES > 0, DOCUMENTS > 0, "hamming") + RNG.uniform(0, 1e-3, (300, 1200))
    curve = analyze_search(DOCUMENTS, QUERIES, schemes="pgvector:bit").schemes["pgvector:bit"]
    assert curve.stored_bytes == [8]
    assert curve.recall == pytest.approx([recall(np.argsort(distances)[:, :10], "cosine")], abs=0.01)


def test_pgvector_fits_nothing_and_so_needs_no_more_documents():
    assert analyze_search(DOCUMENTS[:100], QUERIES, engine="pgvector").warnings == []


@contextmanager
def postgres():
    """Runs SQL on a server that listens only on a socket in its own folder."""
    initdb = shutil.which("initdb", path=os.environ.get("IBPLANE_POSTGRES"))
    if initdb is None:
        pytest.skip("needs PostgreSQL with pgvector; set IBPLANE_POSTGRES to the folder of its programs")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments, sql=None):
            command = [Path(initdb).with_name(program), *arguments]
            done = subprocess.run(command, input=sql, user=user, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            return done.stdout

        if user:
            shutil.chown(folder, user)
        run("initdb", "-D", "data", "-U", "test", "--auth=trust", "--no-sync", "--no-locale")
        run(
            "pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-c listen_addresses= -k {folder} -p 5432 -F"
        )
        try:
            connection = "-h", folder, "-p", "5432", "-U", "test", "postgres"
            yield lambda sql: run("psql", "-qAtX", "-v", "ON_ERROR_STOP=1", *connection, sql=sql)
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


@pytest.fixture(scope="module")
def psql():
    with postgres() as run:
        yield run


def search_in_postgres(psql, setting, documents, queries):
    *preparation, select = filter(None, setting.split(";"))
    rows = "".join(f"{row}\t{vector}\n" for row, vector in enumerate(documents.tolist()))
    script = [
        "BEGIN; CREATE EXTENSION vector",
        f"CREATE TABLE items (id int, embedding vector({documents.shape[1]}))",
        f"COPY items FROM stdin;\n{rows}\\.\nSET enable_seqscan = off",
        *preparation,
        f"PREPARE nearest AS {select}",
        *(f"EXECUTE nearest('{query}')" for query in queries.tolist()),
        "ROLLBACK;",
    ]
    return np.array(psql(";\n".join(script)).split(), int).reshape(-1, 10)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "schemes"),
    [("cosine", None), ("dot", "pgvector:subvector"), ("euclidean", "pgvector:subvector")],
)
def test_pgvector(psql, metric, schemes):
    result = analyze_search(DOCUMENTS, QUERIES, None, schemes, [16], engine="pgvector", metric=metric)
    for setting, promised in promises(result):
        found = search_in_postgres(psql, setting, DOCUMENTS, QUERIES)
        assert recall(found, metric) == pytest.approx(promised, abs=0.01), setting


def search_in_qdrant(setting, documents, queries, links=16):
    """Qdrant reads the printed JSON itself, as the configuration of a stored shard."""
    import qdrant_edge as edge

    created, asked = (json.loads(body.replace("QUERY", "0")) for body in re.split(r"P\w+ /\S+", setting)[1:])
    with tempfile.TemporaryDirectory() as folder:
        config = created | {"vectors": {"": created["vectors"]}, "optimizers": {"indexing_threshold": 1}}
        config["hnsw_config"] = {
            "m": links,
            "ef_construct": 100,
            "full_scan_threshold": 10,
            "max_indexing_threads": 1,
        }
        Path(folder, "edge_config.json").write_text(json.dumps(config))
        shard = edge.EdgeShard.load(folder)
        shard.update(
            edge.UpdateOperation.upsert_points([*map(edge.Point, range(len(documents)), documents.tolist())])
        )
        shard.optimize()
        rescoring = edge.QuantizationSearchParams(**asked["params"].get("quantization", {}))
        params = edge.SearchParams(asked["params"]["hnsw_ef"], quantization=rescoring)
        requests = (
            edge.QueryRequest(asked["limit"], query=edge.Query.Nearest(one), params=params)
            for one in queries.tolist()
        )
        found = [[hit.id for hit in shard.query(request)] for request in requests]
        shard.close()
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "schemes"), [("cosine", None), ("dot", "qdrant:int8"), ("euclidean", "qdrant:int8")]
)
def test_qdrant(metric, schemes):
    result = analyze_search(DOCUMENTS, QUERIES, None, schemes, engine="qdrant", metric=metric)
    assert (result.failures, result.schemes["qdrant:int8"].stored_bytes) == ({}, [68])
    for setting, promised in promises(result):
        found = search_in_qdrant(setting, DOCUMENTS, QUERIES, links=0)  # graphs are slow to build
        # The centres of a product code start at random, and Qdrant takes no seed.
        tolerance = 0.025 if "product" in setting else 0.01
        assert recall(found, metric) == pytest.approx(promised, abs=tolerance), setting


def search_in_faiss(setting, documents, queries):
    import faiss

    exec(setting, names := {"faiss": faiss, "vectors": documents.copy(), "queries": queries.copy()})
    names["index"].train(names["vectors"])
    names["index"].add(names["vectors"])
    return names["index"].search(names["queries"], 10)[1]


@pytest.mark.slow
def test_faiss_rescores_a_number_of_candidates_that_is_no_multiple_of_ten():
    curve = analyze_search(DOCUMENTS, QUERIES, schemes="faiss:SQ4", rescore=15).schemes["faiss:SQ4"]
    found = search_in_faiss(curve.setting[0], DOCUMENTS, QUERIES)
    assert recall(found, "cosine") == pytest.approx(curve.recall[0], abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "factories"),
    [
        ("cosine", ["LSH", "PCA16,SQ4", "PCAW16,SQ8", "HNSW16,SQ4", "RR,RaBitQ2", "LSH,Refine(SQ8)"]),
        ("dot", ["SQ4", "IVF8,SQ4"]),
        ("euclidean", ["PCA16,SQ4", "IVF16_HNSW8,SQ4"]),
    ],
)
def test_faiss(metric, factories):
    result = analyze_search(DOCUMENTS, QUERIES, None, [f"faiss:{one}" for one in factories], metric=metric)
    assert len(result.schemes) == len(factories)
    for setting, promised in promises(result):
        found = search_in_faiss(setting, DOCUMENTS, QUERIES)
        assert recall(found, metric) == pytest.approx(promised, abs=0.01), setting


@pytest.mark.slow
def test_faiss_takes_any_valid_string_and_offers_its_own_codes():
    sizes = {"IVF1k_HNSW32,SQ4": 34, "RQ4x4fs_Nrq2x4": 3, "IDMap,SQ8": 64, "IVF4,PQ4+4": 9, "NSG16,Flat": 256}
    result = analyze_search(DOCUMENTS, QUERIES, None, [f"faiss:{one}" for one in sizes])
    assert [curve.stored_bytes[0] for curve in result.schemes.values()] == [*sizes.values()]
    assert analyze_search(DOCUMENTS[:300, :16], engine="faiss").schemes["faiss:SQ8"].recall > 0.95
    with pytest.raises(ValueError, match="faiss:LSH is refused by faiss"):
        analyze_search(DOCUMENTS, schemes="faiss:LSH", metric="dot")
