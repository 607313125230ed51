"""Several results together: which of them differ in their seed alone, and what they have in common."""

from collections.abc import Sequence
from typing import Any

from ibplane.analysis import Result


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
