"""The warning about classes with too few samples to learn from."""

from collections.abc import Iterator, Sequence

import numpy as np

from ibplane._types import Longs

_FEW = 5  # distinct samples
_NAMED = 5


def rare_class_warnings(names: Sequence[object], distinct: Longs) -> Iterator[str]:
    """One warning or none, from each class's number of distinct training samples."""
    if rare := [label for label in np.argsort(distinct, kind="stable") if distinct[label] < _FEW]:
        named = ", ".join(f"{names[label]!r} ({distinct[label]})" for label in rare[:_NAMED])
        more = f" and {len(rare) - _NAMED:,} more" * (len(rare) > _NAMED)
        yield (
            f"{len(rare):,} rare class(es), with fewer than {_FEW} distinct samples to learn from: "
            f"{named}{more}. Their rows are kept and scored, but will mostly be predicted wrongly. "
            "Check whether these labels are misspelt, or merge them into larger classes."
        )
