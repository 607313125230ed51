"""The names by which an author refers to datasets, schemes and layers."""

from collections.abc import Iterable, Sequence

from ibplane.reporting._wording import one_line


def check_names(given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            choices = one_line(", ".join(dict.fromkeys(known)))
            raise ValueError(f"nothing is named {name!r}; choose from {choices}")


def distinct(names: Sequence[str]) -> list[str]:
    """A name that comes again gets a number, as in "sms-spam 2", so that it can be told apart and renamed."""
    counts = [names[: place + 1].count(name) for place, name in enumerate(names)]
    return [
        f"{name} {count}" if name and count > 1 else name for name, count in zip(names, counts, strict=True)
    ]
