import json
from pathlib import Path

import pytest

from ibplane import analyze, ipar, load_result
from ibplane.datasets import make_demo
from tests.released.stored import within

STORED = Path(__file__).with_name("result-format-1.json")


def test_is_strict_json_with_the_promised_fields_and_reads_back_whole(tmp_path):
    corpus = make_demo(90)
    result = analyze(corpus.texts, [label + "\ud800<b>" for label in corpus.labels], sizes=[2, 16])
    result.save(tmp_path / "new" / "result.json")
    content = json.loads((tmp_path / "new" / "result.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert (content["format"], content["kind"], content["dataset"]["rows"]) == (3, "plane", 90)
    assert sum(content["dataset"]["classes"].values()) == 90
    assert len(content["dataset"]["sha256"]) == 64
    assert content["settings"]["seed"] == 0
    for protocol in ("paper", "held-out"):
        assert {"complexity", "relevance"} <= content["planes"][protocol]["boundary"].keys()
        assert {"sizes", "complexity", "relevance", "ipar"} <= content["planes"][protocol]["schemes"][
            "lzw-dpm"
        ].keys()
    load_result(tmp_path / "new" / "result.json").save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "new" / "result.json").read_bytes()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_opens_whole(tmp_path, version):
    stored = STORED.with_name(f"result-format-{version}.json")
    load_result(stored).save(tmp_path / "result.json")
    assert within(json.loads(stored.read_bytes()), json.loads((tmp_path / "result.json").read_bytes()))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_plane_is_scored_as_it_was(version):
    plane = load_result(STORED.with_name(f"result-format-{version}.json")).planes["held-out"]
    for path in plane.schemes.values():
        assert ipar(plane.boundary, path, "exact", budget=plane.budget) == pytest.approx(path.ipar)


def test_format_1_cannot_recommend_and_says_why():
    with pytest.raises(ValueError, match="run the analysis again"):
        load_result(STORED).recommend()


def test_a_folder_is_no_place_to_save(tmp_path):
    (tmp_path / "results").mkdir()
    with pytest.raises(IsADirectoryError, match="give the name of a file"):
        load_result(STORED).save(tmp_path / "results")
    assert [path.name for path in tmp_path.rglob("*")] == ["results"]


def test_shows_itself_in_a_notebook_with_text_as_text():
    result = load_result(STORED)
    result.dataset["name"] = "<script>"
    assert "&lt;script&gt;" in result._repr_html_()
    assert f"{result.planes['held-out'].schemes['lzw-dpm'].ipar:.3f}" in result._repr_html_()
    assert "held-out" in repr(result)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "not valid JSON"),
        (lambda text: "[]", "no format number"),
        (lambda text: text.replace('"format": 1', '"format": 4'), "upgrade ibplane"),
        (lambda text: text.replace('"format": 1', '"format": 3, "kind": "new"'), "unknown kind 'new'"),
        (lambda text: text.replace('"boundary"', '"edge"'), "damaged"),
        (lambda text: text.replace('"relevance": [', '"relevance": [0,'), "damaged"),
        (lambda text: text.replace('"scheme": "lzw-dpm"', '"scheme": "mine"'), "damaged"),
        (lambda text: text.replace('"rows": ', '"rows": "many", "was": '), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_named(tmp_path, damage, message):
    (tmp_path / "result.json").write_text(damage(STORED.read_text("utf-8")), "utf-8")
    with pytest.raises(ValueError, match=message):
        load_result(tmp_path / "result.json")
