"""Results that differ in their seed alone, and which schemes lead across datasets."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ibplane.analysis import Result
from ibplane.reporting._wording import UNNAMED, file_stems

LEVEL = 0.05
FEWEST_DATASETS = 6  # a scheme that wins on all of n datasets has p = 2 / 2^n, which is over 5% for five

Runs = list[Result]  # of one dataset


def seed_of(result: Result) -> object:
    return result.settings.get("seed")


def _is_another_seed(result: Result, runs: Runs) -> bool:
    """Generated or sampled data change with the seed, so named datasets are known by their names."""
    first, name = runs[0], result.dataset["name"]
    same_data = name != UNNAMED or result.dataset.get("sha256") == first.dataset.get("sha256")
    settings = [{**one.settings, "seed": None, "budget": None} for one in (result, first)]
    alike = name == first.dataset["name"] and same_data and settings[0] == settings[1]
    return alike and seed_of(result) not in map(seed_of, runs)


def by_dataset(results: Sequence[Result]) -> list[Runs]:
    datasets: list[Runs] = []
    for result in results:
        # Of two datasets with one name, the one with the same content.
        fitting = [runs for runs in datasets if _is_another_seed(result, runs)]
        fitting.sort(key=lambda runs: runs[0].dataset.get("sha256") != result.dataset.get("sha256"))
        if fitting:
            fitting[0].append(result)
        else:
            datasets.append([result])
    return datasets


def has_seeds(results: Sequence[Result]) -> bool:
    return len(by_dataset(results)) < len(results)


def folder_name(result: Result, *, seeded: bool) -> str:
    """Where `compare` keeps a result among several."""
    name = result.dataset["name"]
    return f"{file_stems([name])[0]}-seed-{seed_of(result)}" if seeded else name


def leads(scores: Mapping[str, Sequence[float]]) -> dict[str, list[str]]:
    """For each scheme, those that it beats across datasets. `scores` has one number for each dataset.

    Each pair gets Wilcoxon's signed-rank test. With many pairs some would pass by chance, so Benjamini and
    Hochberg's rule keeps the expected share of false leads at the level.
    """
    from scipy import stats  # slow to import, and only several seeds need it

    pairs, chances = [], []
    for one, other in combinations(scores, 2):
        differences = np.subtract(scores[one], scores[other]).round(9)
        differences = differences[differences != 0]
        signed_ranks = np.sign(differences) @ stats.rankdata(np.abs(differences))
        pairs.append((one, other) if signed_ranks > 0 else (other, one))
        chances.append(stats.wilcoxon(differences).pvalue if len(differences) >= FEWEST_DATASETS else 1.0)
    found: dict[str, list[str]] = {}
    for (winner, loser), chance in zip(
        pairs, stats.false_discovery_control(chances) if pairs else (), strict=True
    ):
        if chance <= LEVEL:
            found.setdefault(winner, []).append(loser)
    return found
