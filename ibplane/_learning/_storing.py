"""Fitted models, which are dataclasses of arrays and numbers, to an archive and back."""

from typing import Any, TypeVar, get_args, get_origin

import cattrs
import numpy as np

from ibplane._files import Archive, require

T = TypeVar("T")


def _checked_array(array: Any, kind: Any) -> np.ndarray:
    """Finite, and of the annotated type where that is a single one."""
    (dtype,) = get_args(get_args(kind)[1])
    require(
        isinstance(array, np.ndarray) and array.dtype.kind in "biuf" and np.isfinite(array).all(), "an array"
    )
    return array.astype(dtype, order="C", casting="equiv") if dtype in np.sctypeDict.values() else array


_converter = cattrs.Converter(detailed_validation=False)
_converter.register_structure_hook_func(lambda kind: get_origin(kind) is np.ndarray, _checked_array)


def as_archive(record: Any, prefix: str) -> Archive:
    """Nested dataclasses, lists and dicts as a header, in which {"array": NAME} stands for each array."""
    arrays = {}

    def named(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[path] = value
            return {"array": path}
        if isinstance(value, dict):
            return {key: named(one, f"{path}.{key}") for key, one in value.items()}
        return (
            [named(one, f"{path}.{at}") for at, one in enumerate(value)] if isinstance(value, list) else value
        )

    return Archive(named(_converter.unstructure(record), prefix), arrays)


def from_archive(archive: Archive, kind: type[T]) -> T:
    """The reverse of `as_archive`. Call it inside `checking`, which reports any fault."""

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return (
                archive.arrays[value["array"]]
                if "array" in value
                else {k: filled(v) for k, v in value.items()}
            )
        return [*map(filled, value)] if isinstance(value, list) else value

    return _converter.structure(filled(archive.header), kind)
