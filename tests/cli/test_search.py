import json
import shlex
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

import ibplane
from ibplane import analyze_search, plot_plane
from ibplane._text import Embedding
from ibplane.reporting import present, summary
from ibplane.schemes import Encoder

RNG = np.random.default_rng(0)
DOCUMENTS, QUERIES = (RNG.normal(size=(n, 12)) * RNG.uniform(0.1, 9, (n, 1)) for n in (900, 200))


@pytest.fixture(autouse=True)
def no_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ibplane.reporting._outputs._pictures", lambda *_: {"svg": b""})


def nearest(documents):
    return NearestNeighbors(n_neighbors=10, metric="cosine").fit(documents).kneighbors(QUERIES)[1]


def take_away(cli, run):
    """The exit status of each command that the answer shows."""
    lines = [line for line in run.out.replace("\\\n", "").splitlines() if line.startswith("  ibplane ")]
    return [cli(*shlex.split(line)[1:]).status for line in lines]


def write_records(path, prefix, vectors):
    records = ({"_id": f"{prefix}{row}", "embedding": own.tolist()} for row, own in enumerate(vectors))
    path.write_text("\n".join(map(json.dumps, records)))


@pytest.mark.slow
def test_from_a_beir_folder_to_packed_codes_that_search_as_promised(cli, tmp_path):
    (folder := tmp_path / "my <docs>" / "qrels").mkdir(parents=True)
    write_records(folder.parent / "corpus.jsonl", "d", DOCUMENTS)
    write_records(folder.parent / "queries.jsonl", "q", QUERIES)
    lines = [f"q{query}\td{near[1]}\t1\n" for query, near in enumerate(nearest(DOCUMENTS))]
    (folder / "test.tsv").write_text("".join(["query-id\tcorpus-id\tscore\n", *lines]))

    run = cli(
        "search",
        "my <docs>",
        "--scheme",
        "trellis",
        "--scheme",
        "pca",
        "--sizes",
        "8,32,64",
        "--max-bytes",
        4,
    )
    assert run.status == 0, run.err
    assert "Use trellis at size 32: 4 bytes a vector instead of 48" in run.out
    content = json.loads((tmp_path / "results" / "result.json").read_text())
    assert content["whole"]["ndcg"] == pytest.approx(1 / np.log2(3))  # the relevant one is always second
    assert content["limit"]["stored_bits"] == content["schemes"]["trellis"]["stored_bits"] == [8, 32, 64]
    assert "<docs>" not in (tmp_path / "results" / "report.html").read_text()

    assert take_away(cli, run) == [0, 0]
    encoder, codes = Encoder.load("encoder.ibp"), np.load("codes.npy")
    found = zip(encoder.search(codes, QUERIES)[1], nearest(DOCUMENTS), strict=True)
    assert codes.shape == (900, 4)
    assert np.mean([np.isin(*pair) for pair in found]) == pytest.approx(
        content["recommendation"]["recall"], abs=0.04
    )
    assert cli("plot", "results", "--protocol", "ndcg", "--out", "again.svg").status == 0


def test_a_table_of_numbers_is_searched_and_taken_away_in_its_own_units(cli):
    documents, queries = (np.round(100 * one[:, :4] * [1, 2, 30, 4]) / 4 for one in (DOCUMENTS, QUERIES))
    pd.DataFrame(documents, columns=[*"abcd"]).to_csv("docs.csv", index=False)
    pd.DataFrame(queries, columns=[*"abcd"])[[*"dcba"]].to_csv("queries.csv", index=False)
    run = cli(
        "search", "docs.csv", "--queries", "queries.csv", "--metric", "dot", "--scheme", "pca", "--sizes", 8
    )
    expected = analyze_search(documents, queries, None, "pca", [8], metric="dot")
    assert np.array_equal(
        ibplane.load_result("results/result.json").schemes["pca"].recall, expected.schemes["pca"].recall
    )
    assert take_away(cli, run) == [0, 0]
    assert np.array_equal(np.load("codes.npy"), Encoder("pca", 8).fit(documents).pack(documents))


def test_unknown_ids_exit_2_and_write_nothing(cli, tmp_path):
    np.save(tmp_path / "docs.npy", DOCUMENTS)
    np.save(tmp_path / "queries.npy", QUERIES)
    (tmp_path / "qrels").write_text("0 0 950 1\n")
    files = [tmp_path / "docs.npy", "--queries", tmp_path / "queries.npy", "--judgments", tmp_path / "qrels"]
    run = cli("search", *files, "--out", tmp_path / "out")
    assert (run.status, run.out) == (2, "")
    assert "unknown document id ('950')" in run.err
    assert not (tmp_path / "out").exists()


def test_the_figure_shows_the_results_numbers_and_every_point_has_a_command_that_runs():
    found = analyze_search(DOCUMENTS, QUERIES, dict(enumerate(nearest(DOCUMENTS))), "pca", [16, 48], keep=0.5)
    axes, plots = plot_plane(found).axes, present(found).plots
    assert [ax.get_ylabel() for ax in axes] == ["Recall@10", "nDCG@10"]
    for ax, measure in zip(axes, ["recall", "ndcg"], strict=True):
        lines = {line.get_label(): line for line in ax.lines}
        assert lines["pca"].get_xydata().T.tolist() == [
            [2, 6],
            getattr(found.schemes["pca"], measure).tolist(),
        ]
        assert lines["Gaussian limit"].get_ydata()[0] == getattr(found.limit, measure)[0]
    assert [plot.chart(None).series[0].recommended for plot in plots] == [[1], []]
    for size, command in zip([16, 48], plots[0].commands["pca"], strict=True):
        exec(command, names := {"ibplane": ibplane, "vectors": DOCUMENTS, "queries": QUERIES})
        assert (names["encoder"].stored_bits_, names["rows"].shape) == (size, (200, 10))


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"keep": 1}, "No code that was tried keeps 100% of exact search's quality. The best is pca"),
        ({"max_bytes": 1}, "Nothing is recommended: the smallest code tried takes 2 bytes."),
        ({"rescore": 200, "keep": 0.9}, "That scans 2 bytes of each vector and stores 50."),
    ],
)
def test_the_answer_says_what_it_cannot_give(options, verdict):
    assert verdict in " ".join(
        summary(analyze_search(DOCUMENTS, schemes="pca", sizes=[16], **options)).split()
    )


@pytest.mark.filterwarnings("always:texts were cut")
def test_texts_are_embedded_with_their_titles_and_in_their_roles(cli, tmp_path, monkeypatch):
    calls = []

    def embed(texts, name, prefix, progress, role, document_prefix=None):
        calls.append((role, texts[0], len(texts)))
        if warning := "texts were cut" if len(texts) > 1 else None:
            warnings.warn(warning, stacklevel=2)
        vectors = DOCUMENTS[[int(text.split()[-1]) for text in texts]].astype(np.float32)
        return Embedding(vectors, f"{role}: ", "1", warning)

    monkeypatch.setattr("ibplane.analysis.search._embedding.embed", embed)
    for name, more in ("corpus", {"title": "On"}), ("queries", {}):
        records = ({"_id": f"{name}{row}", **more, "text": f"the number {row}"} for row in range(30))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels" / "dev.tsv").write_text("queries3\tcorpus3\t1\n")
    run = cli("search", tmp_path, "--embed", "model", "--scheme", "sign", "--out", tmp_path / "out")
    assert calls == [("query", "the number 3", 1), ("document", "On the number 0", 30)]
    assert "1.0000" in run.out
    assert run.err.count("warning: texts were cut") == run.err.count("warning: there is only 1 query") == 1
    assert "'document: '" in run.out


def test_a_sample_chooses_for_the_whole_file_and_has_every_judged_document(cli, tmp_path):
    np.save("docs.npy", np.vstack([DOCUMENTS, RNG.normal(size=(45_000, 12))]))
    np.save("queries.npy", DOCUMENTS[:60] + 1e-6)
    (tmp_path / "qrels").write_text("".join(f"{row} 0 {row} 1\n" for row in range(60)))
    files = "docs.npy", "--queries", "queries.npy", "--judgments", "qrels"
    run = cli("search", *files, "--sample", 2000, "--for", "pgvector")
    found = ibplane.load_result("results/result.json")
    assert (found.dataset["documents"], found.corpus_size, found.whole.ndcg) == (2060, 45_900, 1)
    assert "Among 45,900 documents" in " ".join(run.out.split())
    assert len((run.out + run.err).splitlines()) <= 40


@pytest.mark.parametrize(("rows", "first"), [(range(7, 800, 9), 0), (range(7, 800, 9), 1), ([50, 899], 1)])
def test_a_sample_refuses_judgments_that_count_from_one(cli, tmp_path, rows, first):
    np.save("docs.npy", DOCUMENTS)
    np.save("queries.npy", DOCUMENTS[rows] + 1e-3)
    (tmp_path / "qrels").write_text("".join(f"{at} 0 {row + first} 1\n" for at, row in enumerate(rows)))
    files = "docs.npy", "--queries", "queries.npy", "--judgments", "qrels"
    run = cli("search", *files, "--sample", 300, "--scheme", "pgvector:halfvec")
    assert (run.status, "each document from 1" in run.err) == ((2, True) if first else (0, False))
    assert first or ibplane.load_result("results/result.json").whole.ndcg == 1


def test_an_ann_benchmark_brings_its_queries_and_its_metric(cli):
    with h5py.File("toy.hdf5", "w") as file:
        file.attrs["distance"] = "euclidean"
        file["train"], file["test"], file["neighbors"] = DOCUMENTS, QUERIES, nearest(DOCUMENTS)
        file["distances"] = np.zeros((200, 10))
    assert cli("search", "toy.hdf5", "--scheme", "pgvector:bit").status == 0
    expected = analyze_search(DOCUMENTS, QUERIES, None, "pgvector:bit", metric="euclidean")
    assert ibplane.load_result("results/result.json").recommendation == expected.recommendation


def test_a_users_file_is_not_replaced(cli, tmp_path):
    (tmp_path / "search.csv").write_text("mine")
    run = cli("search", "absent.npy", "--out", tmp_path)
    assert (run.status, (tmp_path / "search.csv").read_text()) == (2, "mine")
    assert "search.csv" in run.err
