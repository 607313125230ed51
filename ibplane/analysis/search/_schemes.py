"""Which schemes a search compares and at which sizes, with adapters for a user's own schemes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ibplane._types import Longs
from ibplane.analysis.running._study import chosen_schemes
from ibplane.analysis.search._metric import doubles
from ibplane.schemes import (
    MAX_SIZE,
    BuiltIn,
    Code,
    PrecomputedScheme,
    Scheme,
    TransformerScheme,
    VectorScheme,
    built_in,
    schemes_for,
)

_ROUND_BYTES = sorted({factor * 2**power for factor in (1, 3) for power in range(11)})
_MOST_SIZES = 11  # the largest are kept; they stop below a byte per coordinate, which loses next to nothing
_MAIN_SCHEME = "trellis"
_BITS_PER_UNIT = {"bits": 1, "coordinates": 8}


def _quantisers() -> list[str]:
    names = [name for name in schemes_for(["vectors"]) if isinstance(built_in(name), VectorScheme)]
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


def search_schemes(
    given: Any, sizes: Sequence[int] | None, width: int, max_bytes: float | None
) -> list[Scheme]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]
    entries = []
    for entry in listed:
        every = entry is None or (isinstance(entry, str) and entry == "all")
        for one in _quantisers() if every else [entry]:
            if isinstance(one, str):
                one = built_in(one, sizes or _default_sizes(one, width, max_bytes, not every))
            _check_decodes(one)
            entries.append(one)
    chosen = chosen_schemes(entries, ["vectors"], None)
    return [scheme if isinstance(scheme, BuiltIn) else _UserScheme(scheme) for scheme in chosen]


def _check_decodes(scheme: Any) -> None:
    if isinstance(scheme, BuiltIn | PrecomputedScheme) and not isinstance(scheme, VectorScheme):
        cause = "has codes that do not decode to vectors"
    elif getattr(scheme, "uses_labels", None):
        cause = "reads labels"
    else:
        return
    raise ValueError(
        f"{scheme.name} {cause}, so it cannot be searched; choose from {', '.join(_quantisers())}, "
        "or faiss:FACTORY"
    )


class _TransformerCodec:
    """A transformer as a scheme: its output is the code, and `inverse_transform` decodes it."""

    def __init__(self, adapted: TransformerScheme) -> None:
        self.name, self.transformer, self.parameter = (
            adapted.name,
            adapted.transformer,
            adapted.size_parameter,
        )
        self.sizes = adapted.sizes if self.parameter else (1,)
        self.size_unit = self.parameter or "code"

    def fit(self, vectors: Any, labels: Longs) -> None:
        from sklearn.base import clone

        if not hasattr(self.transformer, "inverse_transform"):
            raise ValueError("it has no inverse_transform, which search needs to decode its output")
        self.fitted = {size: clone(self.transformer, safe=False) for size in self.sizes}
        for size, own in self.fitted.items():
            (own.set_params(**{self.parameter: size}) if self.parameter else own).fit(vectors, None)

    def encode(self, vectors: Any, size: int) -> Code:
        own = self.fitted[size]
        output = own.transform(vectors)
        stored = np.ascontiguousarray(output.toarray() if hasattr(output, "toarray") else output)
        return Code(stored.view(np.uint8), own.inverse_transform(output), getattr(own, "stored_bits_", None))


class _UserScheme:
    """A user's scheme. Its decoded vectors are checked, and its stored bits are counted if it gives none."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme: Any = _TransformerCodec(scheme) if isinstance(scheme, TransformerScheme) else scheme
        self.name = scheme.name

    def __getattr__(self, name: str) -> Any:
        if name not in ("sizes", "size_unit", "warnings", "encoder_bytes"):
            raise AttributeError(name)
        return getattr(self.scheme, name)

    def fit(self, vectors: Any, labels: Longs) -> None:
        self.scheme.fit(vectors, labels)

    def encode(self, vectors: Any, size: int) -> Code:
        code = self.scheme.encode(vectors, size)
        if not isinstance(code, Code) or code.vectors is None:
            raise ValueError(
                "search needs the vectors that codes decode to; have encode return "
                "ibplane.schemes.Code(values, vectors=..., stored_bits=...)"
            )
        decoded = doubles(code.vectors)
        if decoded.shape != vectors.shape or not np.isfinite(decoded).all():
            raise ValueError(
                f"its decoded vectors have shape {decoded.shape}, and must be finite numbers of shape "
                f"{vectors.shape}, in the space of the vectors that were coded"
            )
        bits = 8 * np.asarray(code.values)[:1].nbytes if code.stored_bits is None else code.stored_bits
        return Code(code.values, decoded, bits)
