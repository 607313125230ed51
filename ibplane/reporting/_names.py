"""The names by which an author refers to datasets, schemes and layers."""

from collections.abc import Iterable, Sequence

from ibplane.reporting._wording import one_line


def check_names(given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            choices = one_line(", ".join(dict.fromkeys(known)))
            raise ValueError(f"nothing is named {name!r}; choose from {choices}")
