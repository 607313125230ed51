"""The warning about classes with too few samples to learn from."""

from collections.abc import Iterator, Sequence

import numpy as np

from ibplane._types import Longs

_FEW = 5  # distinct samples
_NAMED = 3


def rare_class_warnings(names: Sequence[object], distinct: Longs) -> Iterator[str]:
    """One warning or none, from each class's number of distinct training samples."""
    rare = [label for label in np.argsort(distinct, kind="stable") if distinct[label] < _FEW]
    if rare:
        named = ", ".join(f"{names[label]!r} ({distinct[label]})" for label in rare[:_NAMED])
        more = f" and {len(rare) - _NAMED:,} more" if len(rare) > _NAMED else ""
        yield (
            f"{len(rare):,} rare class(es), with fewer than {_FEW} distinct samples to learn from: "
            f"{named}{more}. Check their spelling, or merge them into larger classes."
        )
