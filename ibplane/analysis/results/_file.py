"""The result file: dataclasses to versioned, strict JSON and back."""

import json
from collections.abc import Iterator
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import cattrs
import numpy as np

from ibplane._files import write_file

T = TypeVar("T")
Matrix = Annotated[np.ndarray, "two dimensions"]

Rules = Iterator[tuple[str, object]]  # each a sentence, with whether it holds

FORMAT = 3
RESULT_KINDS: dict[str, type["Saved"]] = {}


class Saved:
    """What every kind of result shares: its file, and how it shows itself.

    A kind is a dataclass with `repr=False` that names itself in `kind`. A new field needs a default, which
    files that lack it then get.
    """

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        RESULT_KINDS.setdefault(cls.kind, cls)

    @staticmethod
    def upgrade(content: dict[str, Any]) -> None:
        """Change the content of a file of an earlier format, in place, to what is written today."""

    def rules(self) -> Rules:
        """How the fields that were read from a file must agree. A rule may rely on those before it."""
        yield from ()

    def save(self, path: str | PathLike[str]) -> None:
        """Write strict JSON, atomically, for `load_result`."""
        write_file(path, result_json(self))

    # `reporting` is a layer above this one, so it is loaded only when a result is shown.
    def __repr__(self) -> str:
        return import_module("ibplane.reporting").prompt_text(self)

    def _repr_html_(self) -> str:
        return import_module("ibplane.reporting").notebook_html(self)


def _array(values: Any, kind: Any) -> np.ndarray:
    array = np.array(values)
    if array.ndim != (2 if kind == Matrix else 1) or array.dtype.kind not in "iuf" or not array.size:
        raise ValueError("expected a list of numbers")
    return array.astype(np.float64)


def _exactly(value: Any, kind: type) -> Any:
    """Left to itself, cattrs would read null as "None" and "no" as True."""
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise ValueError(f"expected {kind.__name__}")
    return kind(value)


_converter = cattrs.Converter()
_converter.register_unstructure_hook(np.ndarray, np.ndarray.tolist)
_converter.register_structure_hook_func(lambda kind: kind in (np.ndarray, Matrix), _array)
_converter.register_structure_hook(
    int | float, lambda value, _: value if type(value) is int else _exactly(value, float)
)
for _kind in str, bool, int, float:
    _converter.register_structure_hook(_kind, _exactly)


def result_json(result: Any) -> bytes:
    content = {
        "format": FORMAT,
        "kind": result.kind,
        "unit": "bits",
        **_converter.unstructure(result),
    }
    content.pop("documents", None)
    # A lone surrogate in a label or atom has no UTF-8 form; its backslash escape is valid JSON.
    return json.dumps(content, allow_nan=False, ensure_ascii=False, indent=1).encode(
        errors="backslashreplace"
    )


def read_content(path: str | PathLike[str]) -> dict[str, Any]:
    if not Path(path).is_file():
        raise FileNotFoundError(f"{path} is not a file; give the result.json that analyze or compare wrote")
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON ({error}); give a whole result.json") from None
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError(f"{path} is not an ibplane result: it has no format number")
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version} and this ibplane reads up to {FORMAT}; upgrade ibplane"
        )
    return content


def structured(content: dict[str, Any], kind: type[T]) -> T:
    """Raises a ValueError that names the first field that is missing or is not of its declared type."""
    try:
        return _converter.structure(content, kind)
    except cattrs.BaseValidationError as error:
        raise ValueError(cattrs.transform_error(error)[0]) from None
