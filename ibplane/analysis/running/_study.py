"""The checked inputs of one analysis."""

import math
import numbers
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from ibplane._options import LARGEST, SMALLEST, Options
from ibplane._samples import Kind, Labelled, Samples
from ibplane._types import Floats
from ibplane.analysis.results._recommend import check_limits
from ibplane.estimators import CORRECTIONS
from ibplane.schemes import (
    MAX_SIZE,
    BuiltIn,
    Scheme,
    as_scheme,
    compared_schemes,
    default_schemes,
    schemes_for,
)

PROTOCOLS = {"paper": ("paper",), "held-out": ("held-out",), "both": ("paper", "held-out")}
MIN_ROWS = 10
_REMEDIES = {  # by the kind of sample that a scheme lacks
    "vectors": "embed the texts with a model (embed=, --embed), or ",
    "tables": "read the columns as a table (columns_as=, --columns-as), or ",
}
_NAMING = "ibplane.schemes.TransformerScheme(transformer, name=...) names a transformer"


def checked_options(given: Options) -> Options:
    """The options alone, without what a subclass adds, and as the plain types that JSON holds."""
    plain: dict[Any, Any] = {
        float: float,
        float | None: float,
        int: operator.index,
        Sequence[int] | None: checked_sizes,
    }
    values: dict[str, Any] = {}
    for field in fields(Options):
        value = getattr(given, field.name)
        values[field.name] = plain[field.type](value) if value is not None and field.type in plain else value
    options = Options(**values)
    _check_ranges(options)
    check_limits(options.max_bits, options.max_bytes, options.keep)
    if options.correction is not None and options.protocol == "held-out":
        raise ValueError("a correction belongs to the paper protocol's count; choose paper or both")
    if options.embed_prefix is not None and options.embed is None:
        raise ValueError("a prefix is for the model that embeds the texts; name the model too")
    return options


def _check_ranges(options: Options) -> None:
    if options.protocol not in PROTOCOLS:
        raise ValueError(f"the protocol must be paper, held-out or both, not {options.protocol!r}")
    if options.budget is not None and not SMALLEST <= options.budget <= LARGEST:
        raise ValueError(
            f"the budget must be a positive number of bits, from {SMALLEST:g} to {LARGEST:g}, not "
            f"{options.budget}"
        )
    if options.folds < 2:
        raise ValueError(f"folds must be a whole number, at least 2, not {options.folds}")
    if options.bandwidth is not None and not 0 < options.bandwidth < math.inf:
        raise ValueError(f"the bandwidth must be a positive number, not {options.bandwidth}")
    if options.sizes is not None and max(options.sizes) > MAX_SIZE:
        raise ValueError(f"the largest size may be {MAX_SIZE:,}, not {max(options.sizes):,}")
    if options.correction not in (None, *CORRECTIONS):
        raise ValueError(
            f"the correction must be one of {', '.join(CORRECTIONS)}, not {options.correction!r}"
        )
    if options.repeats not in ("shared", "draws"):
        raise ValueError(f"repeats must be 'shared' or 'draws', not {options.repeats!r}")
    if options.seed < 0:
        raise ValueError(f"the seed must not be negative, but is {options.seed}")


def checked_sizes(sizes: Sequence[int]) -> list[int]:
    if not isinstance(sizes, Iterable):
        raise ValueError(f"sizes must be a list such as [2, 8, 32], not {sizes!r}")
    given = list(sizes)
    if not given or not all(isinstance(size, numbers.Integral) and size >= 1 for size in given):
        raise ValueError(f"sizes must be one or more positive whole numbers, not {given!r:.60}")
    return sorted({int(size) for size in given})


@dataclass(frozen=True, eq=False)
class Study:
    """Labelled samples, with what is to be measured on them."""

    data: Labelled
    schemes: list[Scheme]
    settings: Options
    reference: Floats | None = None  # the user's p(y|x), a column for each class
    embed_revision: str | None = None  # of the model that embedded the texts

    @cached_property
    def drawn(self) -> Labelled:
        """The data as the held-out protocol counts them."""
        return self.data.counting(self.settings.repeats)

    @property
    def key(self) -> object:
        """All that a task's outcome depends on, besides the task's own key."""
        return self.data.digest, self.settings


def check_data(data: Labelled) -> None:
    if len(data) < MIN_ROWS:
        raise ValueError(f"too few rows: {len(data)}; an analysis needs at least {MIN_ROWS}")
    data.target.require_variety()


def as_list(schemes: Any) -> list[Any]:
    if isinstance(schemes, Mapping):
        raise ValueError(f"give the schemes as a list; {_NAMING}")
    return list(schemes) if isinstance(schemes, Iterable) and not isinstance(schemes, str) else [schemes]


def check_names(schemes: Iterable[Any]) -> None:
    names = [scheme.name for scheme in schemes]
    if not names or len(set(names)) < len(names) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"give one or more schemes, each with a name of its own, not {names}; {_NAMING}")


def chosen_schemes(given: Any, kinds: Collection[Kind], sizes: Sequence[int] | None) -> list[Scheme]:
    """The user's schemes, checked against the kinds of sample that there are."""
    chosen = [
        as_scheme(one, sizes)
        for entry in (default_schemes(kinds) if given is None else as_list(given))
        for one in (compared_schemes(kinds) if isinstance(entry, str) and entry == "all" else [entry])
    ]
    check_names(chosen)
    for scheme in chosen:
        if (takes := getattr(scheme, "takes", None)) not in (None, *kinds):
            raise ValueError(
                f"{scheme.name} is a scheme of {takes}, and these samples are {' and '.join(kinds)}; "
                f"{_REMEDIES.get(str(takes), '')}choose from {', '.join(schemes_for(kinds))}"
            )
    return chosen


def check_suited(schemes: Iterable[Scheme], samples: Samples) -> None:
    """Refuse, before any work, a codec that cannot take these samples."""
    for scheme in schemes:
        if isinstance(scheme, BuiltIn) and hasattr(scheme, "check"):
            scheme.check(samples.views()[scheme.takes])
