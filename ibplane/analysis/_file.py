"""The result file: dataclasses to versioned, strict JSON and back."""

import json
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import cattrs
import numpy as np
from boltons.fileutils import atomic_save

T = TypeVar("T")

FORMAT = 1
_SUMMARY: dict[str, Any] = {"name": str, "rows": int, "classes": dict, "true_information": float | int | None}


def _array(values: Any, _: type) -> np.ndarray:
    array = np.array(values, dtype=np.float64)
    if array.ndim != 1 or not np.isfinite(array).all():
        raise ValueError("expected a list of finite numbers")
    return array


_converter = cattrs.Converter()
_converter.register_unstructure_hook(np.ndarray, np.ndarray.tolist)
_converter.register_structure_hook(np.ndarray, _array)


def result_json(result: Any) -> bytes:
    content = {"format": FORMAT, "unit": "bits", **_converter.unstructure(result)}
    # A lone surrogate in a label or atom has no UTF-8 form; its backslash escape is valid JSON.
    return json.dumps(content, allow_nan=False, ensure_ascii=False, indent=1).encode(
        errors="backslashreplace"
    )


def write_result(result: Any, path: str | PathLike[str]) -> None:
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file, such as result.json")
    content = result_json(result)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with atomic_save(str(path), overwrite_part=True) as file:
        file.write(content)


def read_result(path: str | PathLike[str], kind: type[T]) -> T:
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
    try:
        result = _converter.structure(content, kind)
    except cattrs.BaseValidationError as error:
        raise ValueError(
            f"{path} is damaged: {cattrs.transform_error(error)[0]}; run the analysis again"
        ) from None
    summary = content["dataset"]
    if not content["planes"] or not all(isinstance(summary.get(key), of) for key, of in _SUMMARY.items()):
        raise ValueError(
            f"{path} is damaged: it lacks its planes or its data's summary; run the analysis again"
        )
    return result
