"""Several seeds and datasets: the overview's table, and which findings hold."""

import csv
import re
import statistics
from dataclasses import replace

import numpy as np
import pytest

from ibplane import load_result
from ibplane.datasets import make_demo
from ibplane.reporting import overview, write_outputs, write_overview
from ibplane.reporting._seeds import by_dataset
from ibplane.reporting.planes._overview import leads
from tests.reporting.results import decided_result, held_out_path, held_out_plane, result_of, with_plane

FULL = 100 * 16.3 / 24.8  # the percentage that a path of scale 1 attains


def run(name, seed, **scales):
    plane = held_out_plane({scheme: held_out_path(scale) for scheme, scale in scales.items()})
    result = result_of({"held-out": plane}, name)
    return replace(result, settings={**result.settings, "seed": seed})


def study(datasets, seeds):
    """Scheme a beats b on every dataset and seed, and c is above b on every other dataset."""
    return [
        run(
            f"set{at}",
            seed,
            a=0.9 - seed / 100,
            b=0.6 + at / 50,
            c=0.6 + at / 50 + (-1) ** at * (at + 1) / 200,
        )
        for at in range(datasets)
        for seed in range(seeds)
    ]


def test_a_dataset_has_one_row_of_means_and_deviations_with_the_best_in_bold(tmp_path, no_pictures):
    scales = {"one": [(0.5, 0.8), (0.6, 0.9), (0.7, 0.7)], "two": [(0.9, 0.2), (0.9, 0.3), (0.9, 0.4)]}
    results = [run(name, seed, a=a, b=b) for name in scales for seed, (a, b) in enumerate(scales[name])]
    write_overview(results[::2] + results[1::2], tmp_path)
    spread = f"{0.1 * FULL:.1f}"
    assert (tmp_path / "overview.md").read_text("utf-8").splitlines()[2:4] == [
        f"| one | {0.6 * FULL:.1f} ± {spread} | **{0.8 * FULL:.1f} ± {spread}** |",
        f"| two | **{0.9 * FULL:.1f} ± 0.0** | {0.3 * FULL:.1f} ± {spread} |",
    ]
    assert "Mean ranks: a 1.50, b 1.50." in " ".join(overview(results).split())
    with (tmp_path / "overview.csv").open() as file:
        first, _ = csv.DictReader(file)
    assert (first["seeds"], float(first["rank_b"])) == ("3", 1)
    assert float(first["attained_sd_a"]) == pytest.approx(FULL / 1000, abs=1e-5)


def test_only_the_seed_may_differ_within_a_row():
    first, second = run("one", 0, a=1), run("one", 1, a=1)
    finer = replace(second, settings={**second.settings, "sizes": [1, 2]})
    assert [len(runs) for runs in by_dataset([first, second, finer, run("two", 1, a=1)])] == [2, 1, 1]


def test_other_rows_under_one_name_and_another_budget_are_no_seeds():
    first, second = run("train", 0, a=1), run("train", 1, a=1)
    others = replace(second, dataset={**second.dataset, "sha256": "of other rows"})
    wider = replace(second, settings={**second.settings, "budget": 64.0})
    assert [len(by_dataset([first, one])) for one in (second, others, wider)] == [1, 2, 2]
    drawn = [replace(one, dataset={**one.dataset, "subset": "A sample."}) for one in (first, others)]
    assert len(by_dataset(drawn)) == 1


def test_many_seeds_do_not_make_up_for_few_datasets():
    text = " ".join(overview(study(5, 20)).split())
    assert "holds across datasets takes 6 of them" in text
    assert "Leads that hold" not in text


def test_a_lead_on_every_dataset_holds_and_one_on_half_of_them_does_not():
    text = " ".join(overview(study(7, 2)).split())
    assert re.search(r"Leads that hold across the 7 datasets: a leads [bc], [bc]\.$", text)


def test_a_lead_must_survive_the_number_of_pairs():
    """Six wins of six have p = 2 / 64. That passes alone, but not as the best of three pairs."""
    ahead, behind = np.arange(6) * 2 + 1.0, np.arange(6.0)
    assert leads({"behind": behind, "ahead": ahead}) == {"ahead": ["behind"]}
    erratic = behind + 10 * np.array([1, -2, 3, -4, 5, -6])
    assert leads({"behind": behind, "ahead": ahead, "erratic": erratic}) == {}


def test_the_report_says_whether_the_winner_and_the_size_hold_and_links_to_each_seed(tmp_path, no_pictures):
    first = decided_result(data_arguments=["my.csv"])
    runs = [replace(first, settings={**first.settings, "seed": seed}) for seed in range(3)]
    larger = replace(first.planes["held-out"].recommendations["smallest"], size=8)
    runs[0] = with_plane(runs[0], recommendations={"smallest": larger})
    for seed, result in enumerate(runs):
        write_outputs(result, tmp_path / f"toy-seed-{seed}")
    write_overview(runs, tmp_path, command="ibplane compare my.csv --seeds 3")
    page = (tmp_path / "report.html").read_text("utf-8")
    for expected in [
        "The winner by IPAR holds in all 3 seeds: lzw-greedy.",
        "changes with the seed: lzw-greedy at size 4 (2 seeds) or lzw-greedy at size 8 (1 seed).",
        "ibplane fit my.csv --scheme lzw-greedy --size 4 --seed 1 ",
        "<pre>ibplane compare my.csv --seeds 3</pre>",
    ]:
        assert expected in page
    assert page.index(">lzw-greedy</td>") < page.index(">words-chi2</td>") < page.index(">bpe</td>")
    assert [(tmp_path / link).is_file() for link in re.findall('href="([^#].*?)"', page)] == [True] * 3


@pytest.mark.slow
def test_compare_repeats_what_each_seed_gives_alone(cli, tmp_path):
    corpus = make_demo(150)
    with (data := tmp_path / "texts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)])
    command = "compare", data, "--scheme", "words-chi2", "--sizes", "4", "--folds", 2, "--jobs", 1
    done = cli(*command, "--seed", 3, "--seeds", 2, "--details", "--out", tmp_path / "both")
    assert cli(*command, "--seed", 4, "--out", tmp_path / "alone").status == done.status == 0
    folders = "both/texts-seed-3", "both/texts-seed-4", "alone"
    *shares, alone = (
        100 * load_result(tmp_path / folder / "result.json").planes["held-out"].schemes["words-chi2"].attained
        for folder in folders
    )
    assert shares[0] != shares[1] == alone
    assert f"{statistics.mean(shares):.1f} ± {statistics.stdev(shares):.1f}" in done.out
