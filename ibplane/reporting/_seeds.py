"""Several results together: which of them differ in their seed alone, and what they have in common."""

from collections.abc import Sequence
from typing import Any

from ibplane.analysis import Result
from ibplane.reporting._wording import UNNAMED


def seed_of(result: Any) -> object:
    return result.settings.get("seed")


def _checksum(result: Any) -> str | None:
    return getattr(result, "dataset", {}).get("sha256")


def _study(result: Any) -> object:
    """What seeds share. Sampled data change with the seed, so a dataset that has a name is known by it."""
    name = getattr(result, "dataset", {}).get("name")
    data = _checksum(result) if name == UNNAMED else name
    layout = [getattr(result, part, None) for part in ("kind", "estimator", "layers", "steps")]
    return data, layout, {**result.settings, "seed": None, "budget": None}


def by_dataset(results: Sequence[Any]) -> list[list[Any]]:
    """The results of any kind, with those that differ only by seed together."""
    datasets: list[list[Any]] = []
    for result in results:
        fitting = [
            runs
            for runs in datasets
            if _study(runs[0]) == _study(result) and seed_of(result) not in map(seed_of, runs)
        ]
        if fitting:  # of two datasets with one name, the one with the same content
            max(fitting, key=lambda runs: _checksum(runs[0]) == _checksum(result)).append(result)
        else:
            datasets.append([result])
    return datasets


def shared_protocol(results: Sequence[Result]) -> str:
    """The protocol by which to compare datasets: held-out, if all have it."""
    if not results:
        raise ValueError("give at least one result")
    if not all(isinstance(result, Result) for result in results):
        raise TypeError("only the results of analyze and compare have scores to set side by side")
    for protocol in ("held-out", "paper"):
        if all(protocol in result.planes for result in results):
            return protocol
    raise ValueError("the results share no protocol; analyse every dataset by the same one")


def scheme_names(results: Sequence[Result]) -> list[str]:
    """Every scheme of the results, failed ones too, in the order in which they were asked for."""
    asked = (name for result in results for name in result.settings.get("schemes", ()))
    traced = [name for result in results for plane in result.planes.values() for name in plane.schemes]
    known = [*traced, *(name for result in results for name in result.failures)]
    return [name for name in dict.fromkeys([*asked, *known]) if name in known]
