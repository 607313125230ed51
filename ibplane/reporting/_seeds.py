"""Several results together: which of them differ in their seed alone, and what they have in common."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import Any

from ibplane.analysis import Result
from ibplane.reporting._wording import distinct


def seed_of(result: Any) -> object:
    return result.settings.get("seed")


def _study(result: Any) -> object:
    """All that two results must share to be seeds of one study."""
    dataset = getattr(result, "dataset", {})
    # The seed draws sampled and generated rows, so those are known by how they were read, not by checksum.
    drawn = dataset.get("subset") or dataset.get("true_information") is not None
    rows = getattr(result, "data_arguments", None) if drawn else dataset.get("sha256")
    layout = [getattr(result, part, None) for part in ("kind", "estimator", "layers", "steps")]
    return dataset.get("name"), rows, layout, {**result.settings, "seed": None}


def by_dataset(results: Sequence[Any]) -> list[list[Any]]:
    """The results of any kind, with those that differ only by seed together."""
    datasets: list[list[Any]] = []
    for result in results:
        for runs in datasets:
            if _study(runs[0]) == _study(result) and seed_of(result) not in map(seed_of, runs):
                runs.append(result)
                break
        else:
            datasets.append([result])
    return datasets


def scheme_names(results: Sequence[Result]) -> list[str]:
    """Every scheme of the results, failed ones too, in the order in which they were asked for."""
    asked = (name for result in results for name in result.settings.get("schemes", ()))
    traced = [name for result in results for plane in result.planes.values() for name in plane.schemes]
    known = [*traced, *(name for result in results for name in result.failures)]
    return [name for name in dict.fromkeys([*asked, *known]) if name in known]


class Survey:
    """Results of `analyze` or `compare` side by side. `datasets` has the runs of each, by a distinct name."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.results = list(results)
        if not self.results:
            raise ValueError("give at least one result")
        if not all(isinstance(result, Result) for result in self.results):
            raise TypeError("only the results of analyze and compare have scores to set side by side")
        shared = set.intersection(*(set(result.planes) for result in self.results))
        if not shared:
            raise ValueError("the results share no protocol; analyse every dataset by the same one")
        self.protocol = "held-out" if "held-out" in shared else "paper"
        self.schemes = scheme_names(self.results)
        datasets = by_dataset(self.results)
        self.datasets = dict(
            zip(distinct([runs[0].dataset["name"] for runs in datasets]), datasets, strict=True)
        )

    def values(self, runs: Sequence[Result], scheme: str, score: str) -> list[float]:
        """Of the runs in which the scheme has that score."""
        found = (getattr(run.planes[self.protocol].schemes.get(scheme), score, None) for run in runs)
        return [value for value in found if value is not None]


def mean_and_deviation(values: Sequence[float]) -> tuple[float | None, float | None]:
    """None where there are too few values."""
    return fmean(values) if values else None, stdev(values) if len(values) > 1 else None
