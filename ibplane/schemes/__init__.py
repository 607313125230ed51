"""Compression schemes: samples to codes at growing sizes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ibplane.estimators import Code
from ibplane.schemes._adapters import PrecomputedScheme, TransformerScheme
from ibplane.schemes._fold import FoldData as FoldData, FoldRows as FoldRows
from ibplane.schemes._protocol import (
    MAX_SIZE as MAX_SIZE,
    BuiltIn as BuiltIn,
    Scheme,
    target_for as target_for,
)
from ibplane.schemes._registry import (
    BUILT_IN,
    as_scheme as as_scheme,
    built_in as built_in,
    compared_schemes as compared_schemes,
    default_schemes as default_schemes,
    schemes_for as schemes_for,
)
from ibplane.schemes.vectors import _faiss_index
from ibplane.schemes.vectors._nearest import Nearest as Nearest
from ibplane.schemes.vectors._products import (
    MetricName as MetricName,
    Products as Products,
    check_metric as check_metric,
    lengths_of as lengths_of,
    unit_rows as unit_rows,
)
from ibplane.schemes.vectors._quantisers import Projected as Projected, VectorScheme as VectorScheme
from ibplane.schemes.vectors._trellis_rates import IdealCode as IdealCode

if TYPE_CHECKING:
    from ibplane.schemes._encoder import Encoder
    from ibplane.schemes._inputs import Named as Named, as_target as as_target
    from ibplane.schemes._predictor import (
        HeldOutScore as HeldOutScore,
        Predictor,
        fit_and_score as fit_and_score,
    )

faiss_index = _faiss_index

# Imported on first use, as they load scikit-learn.
_LATE = {
    "Encoder": "_encoder",
    "Predictor": "_predictor",
    "Named": "_inputs",
    "as_target": "_inputs",
    "fit_and_score": "_predictor",
}

__all__ = ["BUILT_IN", "Code", "Encoder", "PrecomputedScheme", "Predictor", "Scheme", "TransformerScheme"]


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
