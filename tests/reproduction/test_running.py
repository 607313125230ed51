import csv
import gzip
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from matplotlib.image import imread

from ibplane import load_result
from ibplane.datasets import as_corpus, make_demo
from ibplane.reproduction import _measure, _measurements, reproduce


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("[!.]*.json")}


def save_as(folder, name, corpus):
    with gzip.open(folder / f"{name}.csv.gz", "wt", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)])


@pytest.fixture
def genco_only(monkeypatch):
    monkeypatch.setattr(
        _measure, "EXPERIMENTS", {name: _measure.EXPERIMENTS[name] for name in ("data", "genco")}
    )


def test_figures_come_as_png_and_pdf_at_a_journal_width(demo_run):
    files = demo_run[1].files
    pictures = [path for path in files.values() if path.suffix == ".png"]
    assert len(pictures) == 9
    for path in pictures:
        assert imread(path).shape[1] in (3.5 * 300, 7 * 300)
        assert files[f"{path.stem}.pdf"].read_bytes().startswith(b"%PDF")


def test_a_corpus_of_ones_own_has_no_printed_values_beside_it(demo_run):
    out, made = demo_run
    assert made.failures == {}
    assert "| Printed |" not in made.files["claims.md"].read_text("utf-8")
    tables = [path.read_text("utf-8").lower() for path in out.glob("*.csv")]
    assert len(tables) == 10
    assert not any(",printed," in table for table in tables)


def test_no_document_is_written(demo_run, demo):
    written = "".join(
        path.read_text("utf-8")
        for path in demo_run[0].rglob("*")
        if path.suffix in (".json", ".md", ".csv", ".tex")
    )
    assert not any(text in written for text in demo.texts)


def test_the_stored_planes_are_a_result_file(demo_run):
    assert list(load_result(demo_run[0] / "measurements/demo/planes.json").planes) == ["paper", "held-out"]


def test_only_absent_and_damaged_experiments_are_redone_and_jobs_change_nothing(stored, demo):
    before = contents(stored)
    (stored / "measurements/demo/orders.json").unlink()
    (stored / "measurements/demo/ablation.json").write_text('{"measurement": {"form')
    steps = []
    made = reproduce(stored, demo, n_jobs=1, progress=lambda *counts: steps.append(counts))
    assert "2 measured, 9 reused" in made.summary
    assert (
        "code (--fresh measures again): demo (data, atoms, accuracy, joint, planes, genco, " in made.summary
    )
    assert steps == [(done, 11) for done in range(12)]
    assert contents(stored) == before


@pytest.mark.parametrize("change", ["seed", "label", "code"])
def test_a_run_with_another_key_reuses_nothing_and_is_not_mixed_with_the_last(
    stored, demo, genco_only, monkeypatch, change
):
    if change == "code":
        monkeypatch.setattr(_measurements, "code_digest", lambda: "another")
    corpus = replace(demo, labels=demo.labels[::-1]) if change == "label" else demo
    made = reproduce(stored, corpus, rng=int(change == "seed"))
    assert "2 measured, 0 reused" in made.summary
    assert "genco-table4-accuracy.csv" in made.files
    assert "lzw-table2-accuracy.csv" not in made.files


def test_an_interrupted_run_keeps_what_it_finished(tmp_path, demo, genco_only, no_figures):
    def interrupt(done, total):
        if done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reproduce(tmp_path, demo, progress=interrupt)
    assert "1 measured, 1 reused" in reproduce(tmp_path, demo).summary


def test_one_dataset_leaves_the_others_and_a_missing_one_costs_nothing(stored, tmp_path, demo, cli):
    save_as(tmp_path, "conference-papers", demo)
    before = contents(stored)
    run = cli("reproduce", "--dataset", "sst2", "--dataset", "conference-papers", "--out", stored)
    assert run.status == 2
    assert "sst2 was not measured: could not download sst2; set IBPLANE_DATA" in run.err
    assert "2 measured" in run.out
    assert "Not measured now, but drawn as an earlier run stored them: demo." in run.out
    assert "--readings tries" in run.out
    assert before.items() < contents(stored).items()
    table = (stored / "genco-table4-accuracy.csv").read_text()
    assert "conference-papers,GenCo,printed,89.90" in table
    assert "demo,GenCo,measured" in table
    assert "120 of 2,507" in (stored / "datasets.csv").read_text()
    alone = cli("reproduce", "--dataset", "conference-papers", "--out", stored, "--quiet")
    assert (alone.status, "1 measured, 2 reused" in alone.out, "not run" in alone.out) == (0, True, False)


def test_fresh_reuses_nothing(tmp_path, demo, no_figures, cli):
    save_as(tmp_path, "us-airline", demo)
    command = "reproduce", "--dataset", "us-airline", "--no-readings", "--out", tmp_path / "out"
    assert "2 measured, 0 reused" in cli(*command).out
    assert "(--fresh measures again): us-airline." in cli(*command).out
    assert "2 measured, 0 reused" in cli(*command, "--fresh").out


def test_a_variant_is_measured_for_the_readings_and_is_not_needed(
    tmp_path, demo, genco_only, no_figures, monkeypatch
):
    monkeypatch.setattr("ibplane.reproduction._reproduce.OF_A_VARIANT", ["data"])
    made = reproduce(tmp_path / "out", replace(demo, name="sst2"))
    assert made.failures == {}
    assert "The reading sst2-phrases was left out: could not download" in made.summary
    save_as(tmp_path, "sst2-phrases", demo)
    assert "0 measured" in reproduce(tmp_path / "out", replace(demo, name="sst2"), readings=False).summary
    assert "1 measured" in reproduce(tmp_path / "out", replace(demo, name="sst2")).summary


def test_the_pages_links_survive_a_renamed_folder(demo_run, tmp_path):
    moved = shutil.copytree(demo_run[0], tmp_path / "another name")
    links = re.findall(r"\]\(([^)#]+)\)", (moved / "claims.md").read_text("utf-8"))
    assert len(links) > 40
    assert all("/" not in link and (moved / link).is_file() for link in links)


def test_vectors_are_refused_by_name(tmp_path):
    with pytest.raises(ValueError, match="need texts"):
        reproduce(tmp_path, as_corpus([[row, 1.0] for row in range(20)], ["a", "b"] * 10))


def test_with_no_data_and_nothing_stored_there_is_one_line_and_no_folder(tmp_path, cli):
    run = cli("reproduce", "--out", tmp_path / "out")
    assert (run.status, run.out) == (2, "")
    assert run.err == "error: sms-spam: could not download sms-spam; set IBPLANE_DATA\n"
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("labels", "cause"), [("a" * 12, "fewer than two classes"), ("a" * 10 + "bb", "class 'b' has 2 row")]
)
def test_unsuitable_data_are_named_and_the_rest_is_written(stored, labels, cause):
    made = reproduce(stored, as_corpus([f"text {i}" for i in range(12)], list(labels), name="mine"))
    assert cause in made.failures["mine"]
    assert made.files["claims.md"].is_file()


def test_an_experiment_that_fails_does_not_stop_the_next(stored, demo, monkeypatch):
    def refuse(setup):
        raise ValueError("too few rows")

    monkeypatch.setitem(_measure.EXPERIMENTS, "joint", (refuse, ()))
    for name in "joint", "genco":
        (stored / f"measurements/demo/{name}.json").unlink()
    made = reproduce(stored, demo)
    assert made.failures == {"demo (joint)": "too few rows"}
    assert "genco-table4-accuracy.md" in made.files


def test_any_name_stays_inside_the_folder_and_stays_text(tmp_path, demo, genco_only, no_figures):
    names = ["../a|b", "../A|B"]
    made = reproduce(tmp_path / "out", [replace(demo, name=name) for name in names])
    assert len(list(tmp_path.glob("out/measurements/*/genco.json"))) == 2
    assert r"| ../a\|b | accuracy |" in made.files["claims.md"].read_text("utf-8")


def test_bad_arguments_are_refused_before_any_work(tmp_path, demo):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError, match="is a file"):
        reproduce(tmp_path / "file", demo)
    with pytest.raises(ValueError, match="number of jobs"):
        reproduce(tmp_path, demo, n_jobs=0)
    with pytest.raises(ValueError, match="seed"):
        reproduce(tmp_path, demo, rng=-1)
    with pytest.raises(ValueError, match="two different datasets are called 'demo'"):
        reproduce(tmp_path, [demo, make_demo(50)])
    with pytest.raises(TypeError, match="a name, a path or a Corpus"):
        reproduce(tmp_path, [3])
    assert not (tmp_path / "measurements").exists()


@pytest.mark.parametrize(("version", "experiments"), [(1, 8), (2, 11)])
def test_each_format_opens_whole_and_is_drawn_but_never_reused(
    tmp_path, demo, genco_only, no_figures, version, experiments
):
    out = shutil.copytree(Path(__file__).parent / f"format-{version}", tmp_path / "out")
    [one] = _measurements.read_all(out)
    assert (one.name, one.data.rows, len(one.experiments)) == ("demo", 120, experiments)
    redrawn = reproduce(out, [])
    assert "drawn as other code stored them: demo." in redrawn.summary
    assert "lzw-table2-accuracy.csv" in redrawn.files
    assert "2 measured, 0 reused" in reproduce(out, demo).summary


def test_a_later_format_is_refused_and_kept(stored, demo):
    path = stored / "measurements/demo/joint.json"
    path.write_text(later := json.dumps({"measurement": {"format": _measurements.FORMAT + 1}}))
    with pytest.raises(ValueError, match="upgrade ibplane"):
        reproduce(stored, demo)
    assert path.read_text() == later
