"""Pretrained encoders. The slow tests run a real one, and need the extra."""

import json
from pathlib import Path

import numpy as np
import pytest

from ibplane import analyze, load_result
from ibplane._text import _pretrained, embed
from ibplane.datasets import make_demo
from ibplane.schemes import Encoder

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["a fine film", "", "a fine film", "dull and long"]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IBPLANE_CACHE", str(tmp_path / "cache"))


def test_a_missing_extra_is_one_line_with_its_remedy(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(_pretrained, "find_spec", lambda name: None)
    run = cli("analyze", "--embed", MODEL, "--out", tmp_path, "--quiet")
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert "pip install sentence-transformers" in run.err


@pytest.mark.slow
def test_vectors_are_the_librarys_and_are_made_once_for_each_model_and_text(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    model, counts = SentenceTransformer(MODEL), []
    made = embed(TEXTS, MODEL, "query: ", lambda done, total: counts.append(total))
    assert made.vectors == pytest.approx(model.encode([f"query: {text}" for text in TEXTS]), abs=1e-5)
    model.save(str(tmp_path / "folder"), create_model_card=False)
    assert embed(TEXTS, str(tmp_path / "folder")).vectors == pytest.approx(model.encode(TEXTS), abs=1e-5)
    embed([*TEXTS, "new"], MODEL, "query: ", lambda done, total: counts.append(total))
    assert counts == [3, 1]
    monkeypatch.setattr(_pretrained, "_load", pytest.fail)
    assert np.array_equal(embed(TEXTS, MODEL, "query: ").vectors, made.vectors)


@pytest.fixture
def tiny(tmp_path):
    """Saves a small random model that reads 8 tokens, with a token for each letter."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "query", ":", *"abcdef"]
    BertTokenizer({token: at for at, token in enumerate(tokens)}).save_pretrained(tmp_path / "bert")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        BertModel(BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(tmp_path / "bert")

    def save(name, dtype="float32", **options):
        model = SentenceTransformer(str(tmp_path / "bert"), **options).to(getattr(torch, dtype))
        model.max_seq_length = 8
        model.save(str(tmp_path / name), create_model_card=False)
        return model, str(tmp_path / name)

    return save


@pytest.mark.slow
def test_cut_texts_are_counted_also_from_the_cache(tiny, monkeypatch):
    _, folder = tiny("model")
    texts = ["a b c d e f", "a b c d e f a", "a b c d e f a", "a b c d e"]  # each gets two more tokens
    with pytest.warns(UserWarning, match="3 of 4 texts"):
        embed(texts, folder, "a ")
    for _ in range(2):
        with pytest.warns(UserWarning, match="2 of 4 texts are longer than the 8 tokens"):
            embed(texts, folder)
        monkeypatch.setattr(_pretrained, "_load", pytest.fail)


@pytest.mark.slow
def test_a_prefix_replaces_the_default_prompt_however_the_folder_is_named(tiny, monkeypatch):
    model, folder = tiny("e5-small-v2", prompts={"query": "query: "}, default_prompt_name="query")
    once = model.encode(["query: a b"], prompt="")
    monkeypatch.chdir(folder)
    for name in folder, f"{folder}/", ".":
        made = embed(["a b"], name)
        assert (made.prefix, made.vectors) == ("query: ", pytest.approx(once, abs=1e-5))
    assert embed(["a b"], folder, "").vectors == pytest.approx(model.encode(["a b"], prompt=""), abs=1e-5)
    assert embed(["a b"], folder, role="document").prefix == "passage: "
    assert embed(["b"], folder, "a ").vectors == pytest.approx(model.encode(["a b"], prompt=""), abs=1e-5)


@pytest.mark.slow
def test_queries_and_documents_get_their_own_prompts_and_towers(tiny, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Router

    towers = Router.for_query_document([Dense(32, 8)], [Dense(32, 8)])
    model = SentenceTransformer(
        modules=[*tiny("plain")[0], towers], prompts={"query": "a ", "document": "b "}
    )
    model.save(folder := str(tmp_path / "towers"), create_model_card=False)
    texts = ["c d", "e"]
    for role, encode in ("query", model.encode_query), ("document", model.encode_document):
        for prefix in None, "":
            made = embed(texts, folder, prefix, role=role, document_prefix="f ")
            assert made.vectors == pytest.approx(encode(texts, prompt=prefix), abs=1e-5)
    assert embed(texts, str(tmp_path / "plain"), role="query", document_prefix="f ").prefix == "f "
    encoder = Encoder("scalar", 8, embed=folder, embed_prefix="b ").fit(documents := [*"abcdef"])
    scores, rows = encoder.search(encoder.pack(documents), texts, metric="dot")
    expected = model.encode_query(texts) @ model.encode_document(documents).T
    assert scores == pytest.approx(np.take_along_axis(expected, rows, axis=1), abs=0.01)


@pytest.mark.slow
def test_16_bit_weights_are_run_in_single_precision(tiny):
    model, folder = tiny("model", "bfloat16")
    alone = model.float().encode(["a b"])[0]
    assert embed(["a b", "c d e f a b"], folder).vectors[0] == pytest.approx(alone, abs=1e-5)


@pytest.mark.slow
def test_no_code_runs_from_a_models_folder(tiny, tmp_path):
    folder, mark = Path(tiny("model")[1]), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w').close()\nclass Module: pass")
    modules = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([modules[0], {**modules[1], "type": "own.Module"}]))
    with pytest.raises(OSError, match="cannot load the model"):
        embed(["a"], str(folder))
    assert not mark.exists()


def test_a_version_that_runs_a_folders_code_is_refused(monkeypatch):
    monkeypatch.setattr(_pretrained, "version", lambda name: "5.7.0")
    with pytest.raises(ValueError, match="upgrade"):
        _pretrained._load("any/model", "revision")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "name", "file"),
    [
        ("owner/static", "owner/static", "modules.json"),
        ("bert-base-uncased", "bert-base-uncased", "config.json"),
        ("all-MiniLM-L6-v2", MODEL, "config.json"),
    ],
)
def test_a_hub_model_is_found_by_either_file_and_by_a_bare_name(monkeypatch, given, name, file):
    def download(*asked):
        if asked != (name, file):
            raise OSError("404")
        return f"snapshots/commit/{file}"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert _pretrained._locate(given) == (name, "commit")


@pytest.mark.slow
def test_schemes_of_texts_and_of_vectors_share_a_plane(cli, tmp_path):
    schemes = ("--scheme", "words-chi2", "--scheme", "rq", "--scheme", "faiss:PQ4x2")
    run = cli("analyze", "--embed", MODEL, *schemes, "--sizes", "4,8", "--folds", 2, "--out", tmp_path)
    result = load_result(tmp_path / "result.json")
    plane = result.planes["held-out"]
    assert (run.status, len(plane.schemes), plane.reference.name) == (0, 3, f"n-grams and {MODEL}")
    assert (result.settings["embed"], len(result.settings["embed_revision"])) == (MODEL, 40)
    assert 0 < plane.whole.relevance < plane.reference.relevance


@pytest.mark.slow
def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(OSError, match="cannot load the model"):
        analyze(make_demo(30), embed=tmp_path)
