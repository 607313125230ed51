"""Information planes of texts, vectors, tables and the layers of a network. Every quantity is in bits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ibplane._version import __version__

if TYPE_CHECKING:
    from ibplane.analysis import (
        LayerResult,
        Plane,
        Recommendation,
        Result,
        SearchResult,
        Trajectory,
        analyze,
        analyze_layers,
        analyze_search,
        compare,
        ipar,
        load_result,
        mutual_information,
        record_layers,
    )
    from ibplane.boundary import ib_boundary
    from ibplane.reporting import plot_plane

__all__ = [
    "LayerResult",
    "Plane",
    "Recommendation",
    "Result",
    "SearchResult",
    "Trajectory",
    "__version__",
    "analyze",
    "analyze_layers",
    "analyze_search",
    "compare",
    "ib_boundary",
    "ipar",
    "load_result",
    "mutual_information",
    "plot_plane",
    "record_layers",
]

# Names are loaded on first use, so that `import ibplane` and `ibplane --help` start neither numba nor
# matplotlib. Those that are not listed here come from `analysis`.
_HOMES = {"ib_boundary": "boundary", "plot_plane": "reporting"}
_PACKAGES = (
    "analysis",
    "boundary",
    "classifiers",
    "datasets",
    "estimators",
    "reporting",
    "reproduction",
    "schemes",
)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"ibplane.{name}")
    if name in __all__:
        return getattr(import_module(f"ibplane.{_HOMES.get(name, 'analysis')}"), name)
    raise AttributeError(f"module 'ibplane' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
