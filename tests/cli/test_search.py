import json
import shlex
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

import ibplane
from ibplane import analyze_search, plot_plane
from ibplane._text import Embedding
from ibplane.reporting import plot_planes, summary
from ibplane.schemes import Encoder

RNG = np.random.default_rng(0)
DOCUMENTS, QUERIES = (RNG.normal(size=(n, 12)) * RNG.uniform(0.1, 9, (n, 1)) for n in (900, 200))


def nearest(documents):
    return NearestNeighbors(n_neighbors=10, metric="cosine").fit(documents).kneighbors(QUERIES)[1]


def take_away(cli, run):
    """The exit status of each command that the answer shows."""
    lines = [line for line in run.out.splitlines() if line.startswith("    ibplane ")]
    return [cli(*shlex.split(line)[1:]).status for line in lines]


def write_records(path, prefix, vectors):
    records = ({"_id": f"{prefix}{row}", "embedding": own.tolist()} for row, own in enumerate(vectors))
    path.write_text("\n".join(map(json.dumps, records)))


@pytest.mark.slow
def test_from_a_beir_folder_to_packed_codes_that_search_as_promised(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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
    assert "Use trellis at size 32. Each vector then takes 4 bytes instead of 48" in run.out
    content = json.loads((tmp_path / "results" / "result.json").read_text())
    assert content["whole"]["ndcg"] == pytest.approx(1 / np.log2(3))  # the relevant one is always second
    assert content["limit"]["stored_bits"] == content["schemes"]["trellis"]["stored_bits"] == [8, 32, 64]
    assert "<docs>" not in (tmp_path / "results" / "report.html").read_text()

    assert take_away(cli, run) == [0, 0]
    encoder, codes = Encoder.load("encoder.ibp"), np.load("codes.npy")
    found = zip(nearest(encoder.inverse_transform(encoder.unpack(codes))), nearest(DOCUMENTS), strict=True)
    assert codes.shape == (900, 4)
    assert np.mean([np.isin(*pair) for pair in found]) == pytest.approx(
        content["recommendation"]["recall"], abs=0.04
    )
    assert cli("plot", "results", "--protocol", "ndcg", "--out", "again.svg").status == 0


def test_a_table_of_numbers_is_searched_and_taken_away_in_its_own_units(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ibplane.reporting._outputs, "_pictures", lambda *_: {"plane.svg": b""})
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
    (tmp_path / "qrels").write_text("0 0 900 1\n")
    files = [tmp_path / "docs.npy", "--queries", tmp_path / "queries.npy", "--judgments", tmp_path / "qrels"]
    run = cli("search", *files, "--out", tmp_path / "out")
    assert (run.status, run.out) == (2, "")
    assert "unknown document id ('900')" in run.err
    assert not (tmp_path / "out").exists()


def test_the_figure_shows_the_results_numbers_and_the_python_take_away_runs():
    found = analyze_search(DOCUMENTS, QUERIES, dict(enumerate(nearest(DOCUMENTS))), "pca", [16, 48], keep=0.5)
    axes = plot_plane(found).axes
    assert [ax.get_ylabel() for ax in axes] == ["Recall@10", "nDCG@10"]
    for ax, measure in zip(axes, ["recall", "ndcg"], strict=True):
        lines = {line.get_label(): line for line in ax.lines}
        assert lines["pca"].get_xydata().T.tolist() == [
            [2, 6],
            getattr(found.schemes["pca"], measure).tolist(),
        ]
        assert lines["Gaussian limit"].get_ydata()[0] == getattr(found.limit, measure)[0]
    assert len(plot_planes([found, found]).axes) == 2
    names = {"ibplane": ibplane, "vectors": DOCUMENTS}
    exec(
        "\n".join(
            line.strip() for line in summary(found).splitlines() if line.startswith("    ") and " = " in line
        ),
        names,
    )
    assert names["codes"].shape == (900, found.recommendation.stored_bytes)


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"keep": 1}, "No code that was tried keeps 100% of exact search's recall@10. The best is pca"),
        ({"max_bytes": 1}, "Nothing is recommended: the smallest code tried takes 2 bytes."),
        ({"rescore": 200, "keep": 0.9}, "Rescoring needs the original vectors"),
    ],
)
def test_the_answer_says_what_it_cannot_give(options, verdict):
    assert verdict in " ".join(
        summary(analyze_search(DOCUMENTS, schemes="pca", sizes=[16], **options)).split()
    )


@pytest.mark.filterwarnings("always:texts were cut")
@pytest.mark.parametrize(("model", "prefixes"), [("plain", ("", "")), ("e5-small", ("query: ", "passage: "))])
def test_texts_are_embedded_with_their_titles_and_prefixes(model, prefixes, cli, tmp_path, monkeypatch):
    calls = []

    def embed(texts, name, prefix, progress):
        prefix = "query: " * ("e5" in name) if prefix is None else prefix
        calls.append((prefix, texts[0], len(texts)))
        if warning := "texts were cut" if len(texts) > 1 else None:
            warnings.warn(warning, stacklevel=2)
        vectors = DOCUMENTS[[int(text.split()[-1]) for text in texts]].astype(np.float32)
        return Embedding(vectors, prefix, "1", warning)

    monkeypatch.setattr("ibplane._references._texts.embed", embed)
    monkeypatch.setattr(ibplane.reporting._outputs, "_pictures", lambda *_: {"plane.svg": b""})
    for name, more in ("corpus", {"title": "On"}), ("queries", {}):
        records = ({"_id": f"{name}{row}", **more, "text": f"the number {row}"} for row in range(30))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels" / "dev.tsv").write_text("queries3\tcorpus3\t1\n")
    run = cli("search", tmp_path, "--embed", model, "--scheme", "sign", "--out", tmp_path / "out")
    assert calls == [(prefixes[0], "the number 3", 1), (prefixes[1], "On the number 0", 30)]
    assert "1.0000" in run.out
    assert run.err.count("warning: texts were cut") == run.err.count("warning: there is only 1 query") == 1
    assert ("--embed-prefix 'passage: '" in run.out) == any(prefixes)
