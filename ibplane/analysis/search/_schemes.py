"""Which searchers are compared and at which sizes."""

from collections.abc import Sequence
from typing import Any

from ibplane.analysis.running._study import as_list, check_names, chosen_schemes
from ibplane.analysis.search._collection import Collection
from ibplane.analysis.search._scanning import SchemeSearcher
from ibplane.analysis.search._searcher import Searcher
from ibplane.analysis.search._user_schemes import UserSearcher
from ibplane.analysis.search.engines import _faiss, _pgvector, _qdrant
from ibplane.schemes import (
    MAX_SIZE,
    BuiltIn,
    PrecomputedScheme,
    Projected,
    built_in,
    schemes_for,
)

# For each engine: the codes that it offers for a collection, and what searches by one of them.
ENGINES: dict[str, tuple[Any, Any]] = {
    "faiss": (_faiss.codes, _faiss.FaissSearcher),
    "qdrant": (_qdrant.codes, _qdrant.QdrantSearcher),
    "pgvector": (_pgvector.codes, _pgvector.PgvectorSearcher),
}
_ROUND_BYTES = sorted({factor * 2**power for factor in (1, 3) for power in range(11)})
_MOST_SIZES = 11  # the largest are kept; they stop below a byte per coordinate, which loses next to nothing
_MAIN_SCHEME = "trellis"
_BITS_PER_UNIT = {"bits": 1, "coordinates": 8}


def _quantisers() -> list[str]:
    names = [name for name in schemes_for(["vectors"]) if isinstance(built_in(name), Projected)]
    return sorted(names, key=lambda name: name != _MAIN_SCHEME)


def _default_sizes(name: str, width: int, max_bytes: float | None, every_step: bool) -> list[int] | None:
    """Round numbers of bytes, in the scheme's own unit.

    Each size costs a whole search. So without `every_step`, only the main scheme gets all of them.
    """
    unit = built_in(name).size_unit
    if unit not in _BITS_PER_UNIT:
        return [1, 2, 4, 8] if name == "scalar" else None
    steps = [count for count in _ROUND_BYTES if count < max(width, 2)][-_MOST_SIZES:]
    if not every_step and name != _MAIN_SCHEME and len(steps) > 2:
        steps = steps[-2::-2]
    if max_bytes is not None and max_bytes >= 1:
        steps.append(min(int(max_bytes), width, MAX_SIZE // 8))
    return sorted({8 * count // _BITS_PER_UNIT[unit] for count in steps})


def _engine_of(entry: Any) -> str | None:
    engine = entry.partition(":")[0] if isinstance(entry, str) and ":" in entry else None
    return engine if engine in ENGINES else None


def listed_schemes(given: Any, engine: str | None) -> list[Any]:
    """The caller's schemes as a list, in which "all" stands for the default ones."""
    if engine not in (None, *ENGINES):
        raise ValueError(f"the engine must be {', '.join(ENGINES)} or none, not {engine!r:.40}")
    listed = ["all"] if given is None else as_list(given)
    for entry in listed:
        if engine and _engine_of(entry) != engine and entry != "all":
            raise ValueError(
                f"{engine} cannot read the codes of {getattr(entry, 'name', entry)!s:.60}; name its own as "
                f"{engine}:CODE, or name no engine"
            )
    return listed


def searchers_of(
    listed: list[Any],
    engine: str | None,
    sizes: Sequence[int] | None,
    collection: Collection,
    max_bytes: float | None,
) -> list[Searcher]:
    searchers: list[Searcher] = []
    for entry in listed:
        every = isinstance(entry, str) and entry == "all"
        defaults = ENGINES[engine][0](collection) if every and engine else _quantisers()
        for one in defaults if every else [entry]:
            if own_engine := _engine_of(one):
                searchers.append(ENGINES[own_engine][1](one, collection, sizes))
            elif isinstance(one, str):
                own_sizes = sizes or _default_sizes(one, collection.dimensions, max_bytes, not every)
                searchers.append(_scheme_searcher(built_in(one, own_sizes)))
            else:
                searchers.append(_scheme_searcher(one))
    check_names(searchers)
    return searchers


def _scheme_searcher(scheme: Any) -> SchemeSearcher:
    if isinstance(scheme, Projected):
        return SchemeSearcher(scheme)
    if isinstance(scheme, BuiltIn | PrecomputedScheme):
        cause = "has codes that do not decode to vectors"
    elif getattr(scheme, "uses_labels", None):
        cause = "reads labels"
    else:
        return UserSearcher(chosen_schemes([scheme], ["vectors"], None)[0])
    raise ValueError(
        f"{scheme.name} {cause}, so it cannot be searched; choose from {', '.join(_quantisers())}, "
        "or an engine's code such as faiss:PQ16"
    )
