"""Running schemes as steps of tasks, for either protocol."""

import copy
import json
import os
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ibplane._samples import DataTable, Samples, Target
from ibplane._types import Floats, Longs
from ibplane.analysis.results._result import Documents, Plane
from ibplane.analysis.running._study import Study, checked_sizes
from ibplane.analysis.running._tasks import Step, Task
from ibplane.estimators import Code, Codes, as_codes, fits_stored_bits, stored_bits_warning
from ibplane.schemes import BuiltIn, Scheme, target_for

_RECODED_ROWS = 200  # coded twice, to see whether the encoder is random
_OPAQUE_BYTES = 16  # the decoders can read shorter strings place by place
_CONTROL_BYTES = [*range(1, 9), *range(14, 32)]  # a tenth of random bytes, and none of a text
_FILE_STARTS = b"\xff\xd8\xff", b"\x89PNG", b"\x1f\x8b\x08", b"/9j/", b"iVBOR", b"H4sI"  # also in base 64


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Trace:
    """One fit of a scheme. Each protocol adds what it measured at each size."""

    sizes: Longs
    size_unit: str
    random: bool
    undecoded: bool
    warnings: str  # the scheme's own, one to a line
    atoms: str | None = None  # as JSON, the top ones of each class
    rules: str | None = None  # as JSON, those of each size
    stored_bits: Floats | None = None
    encoder_bytes: Longs | None = None


@dataclass(frozen=True, eq=False)
class Finished:
    """What a protocol makes of its traces."""

    plane: Plane
    warnings: list[str]
    documents: Documents | None = None
    notes: list[str] = field(default_factory=list)


Outcomes = Mapping[Step, Any]
Tracer = Callable[[Study, Scheme, Any], Trace]


class ProtocolRun(Protocol):
    """One protocol on one study."""

    tasks: list[Task]
    steps: dict[str, list[Step]]  # by name, each fit of a scheme; the first one describes it

    def last_step(self, outcomes: Outcomes, names: Sequence[str]) -> Step:
        """The step that makes a `Finished` of the tasks' outcomes, for the schemes that did not fail."""


class _SchemeError(Exception):
    """The scheme itself failed, and not the code that measures it."""


@contextmanager
def _blaming(scheme: Scheme) -> Iterator[None]:
    """A user's scheme may raise anything. A built-in one may only refuse the data; all else is our bug."""
    its_own = (ValueError, MemoryError) if isinstance(scheme, BuiltIn) else (Exception,)
    try:
        yield
    except its_own as error:
        raise _SchemeError(f"{type(error).__name__}: {error}") from error


def _guarded(trace: Tracer, index: int, study: Study, prepared: Any) -> Trace | Failure:
    """A scheme's failure must not cost the others their results."""
    scheme = study.schemes[index]
    try:
        with _blaming(scheme):
            own = copy.deepcopy(scheme)
        return trace(study, own, prepared)
    except _SchemeError as error:
        if os.environ.get("IBPLANE_DEBUG") == "1":
            traceback.print_exception(error.__cause__)
        return Failure(str(error))
    except ValueError as error:  # which would pass for a fault in the input
        raise RuntimeError(f"ibplane failed to measure the codes of {scheme.name}: {error}") from error


def scheme_tasks(
    study: Study, stage: str, prepare: Callable[..., Any], trace: Tracer, outcome: type[Trace]
) -> tuple[list[Task], dict[str, Step]]:
    """A task for each family of schemes, and each scheme's step."""
    families: dict[object, list[Step]] = defaultdict(list)
    steps = {}
    for index, scheme in enumerate(study.schemes):
        # The user's code may have changed since the last run, so its steps are never kept.
        family, key = (
            (scheme.family, study.key(stage, scheme.name)) if isinstance(scheme, BuiltIn) else (index, None)
        )
        steps[scheme.name] = Step(partial(_guarded, trace, index), key, outcome)
        families[family].append(steps[scheme.name])
    return [Task(members, prepare) for members in families.values()], steps


def _are_opaque(codes: Codes) -> bool:
    """Whether the codes are compressed files, in which a byte's meaning depends on all before it.

    They start as JPEG, PNG or gzip does, or are random-looking bytes of many lengths. Few of them repeat.
    """
    if codes.vectors is not None or sparse.issparse(codes.values) or codes.values.shape[1] < _OPAQUE_BYTES:
        return False
    if codes.ids.max() < len(codes) / 2:
        return False
    cells = codes.values[:_RECODED_ROWS].astype(np.uint8)
    if all(row.tobytes().startswith(_FILE_STARTS) for row in cells):
        return True
    if codes.strings is None:
        return False
    lengths = np.bincount([len(string) for string in codes.strings])
    content = np.frombuffer(b"".join(codes.strings[:_RECODED_ROWS]), np.uint8)
    looks_random = np.isin(content, _CONTROL_BYTES).mean() > 0.05 and np.mean(content == 0) < 0.25
    return bool(looks_random and lengths.max() < lengths.sum() / 2)


class Fit:
    """A scheme fitted on some samples, which notes what it learns of the scheme as it codes others."""

    def __init__(self, scheme: Scheme, samples: Samples, target: Target, *, describe: bool) -> None:
        self.scheme, self.samples, self.target, self.describe = scheme, samples, target, describe
        self.coarse = target_for(scheme, target)
        with _blaming(scheme):
            scheme.fit(self._input(samples), self.coarse.labels.copy())
            self.sizes = checked_sizes(scheme.sizes)
        self.stored_bits: dict[int, float | None] = {}
        self.size_warning, self.undecoded = "", False

    def form(self, samples: Samples) -> Samples:
        """The view of the samples that the scheme takes."""
        return samples.views()[getattr(self.scheme, "takes", None) or samples.kind]

    def _input(self, samples: Samples) -> Any:
        form = self.form(samples)
        if isinstance(self.scheme, BuiltIn):
            return form
        # A user's scheme expects the array that the user gave, even where that is read as a table.
        if isinstance(form, DataTable) and form.is_array and getattr(self.scheme, "takes", None) is None:
            return form.numbers
        return form.plain()

    def encode(self, samples: Samples, size: int) -> Codes:
        with _blaming(self.scheme):
            given = self.scheme.encode(self._input(samples), size)
            codes = as_codes(given if isinstance(given, Code) else Code(given))
            if len(codes) != len(samples):
                raise ValueError(f"encode gave {len(codes)} codes for {len(samples)} {samples.kind}")
        if not isinstance(self.scheme, BuiltIn) and not fits_stored_bits(codes):
            self.size_warning = f"The codes of {self.scheme.name} at size {size} {stored_bits_warning(codes)}"
            codes = replace(codes, stored_bits=None)
        self.undecoded |= _are_opaque(codes)
        self.stored_bits[size] = codes.stored_bits
        return codes

    def _is_random(self) -> bool:
        """Whether one sample gets two codes: within a call, as from a generator seeded anew, or in two."""
        rows = np.tile(np.arange(min(_RECODED_ROWS, len(self.samples))), 2)
        for size in {self.sizes[0], self.sizes[-1]}:
            first, second = (
                as_codes(self.scheme.encode(self._input(self.samples.take(rows)), size)).ids.reshape(2, -1)
                for _ in range(2)
            )
            if (first[0] != first[1]).any() or (first != second).any():
                return True
        return False

    def facts(self) -> dict[str, Any]:
        """The fields of `Trace`, for the sizes that were coded."""
        scheme, sizes, bits = self.scheme, list(self.stored_bits), list(self.stored_bits.values())
        with _blaming(scheme):
            facts = {
                "sizes": np.array(sizes),
                "size_unit": str(getattr(scheme, "size_unit", "size")),
                "warnings": "\n".join(filter(None, [*getattr(scheme, "warnings", ()), self.size_warning])),
                "stored_bits": None if None in bits else np.array(bits, np.float64),
                "random": self.describe and not isinstance(scheme, BuiltIn) and self._is_random(),
                "undecoded": self.undecoded,
            }
            if self.describe and isinstance(scheme, BuiltIn):
                facts["encoder_bytes"] = np.array(
                    [scheme.encoder_bytes(size, self.samples) for size in sizes]
                )
                facts |= self._in_words(scheme, sizes)
            elif self.describe and hasattr(scheme, "encoder_bytes"):
                facts["encoder_bytes"] = np.array([scheme.encoder_bytes(size) for size in sizes], np.int64)
        return facts

    def _in_words(self, scheme: BuiltIn, sizes: list[int]) -> dict[str, str]:
        """The rules or the top atoms of a scheme that has them."""
        samples = self._input(self.samples)
        if scheme.readable and hasattr(scheme, "rule_lines"):
            return {"rules": json.dumps([scheme.rule_lines(size, samples, self.target) for size in sizes])}
        if hasattr(scheme, "top_atoms"):
            top = scheme.top_atoms(samples, self.coarse.labels)
            return {"atoms": json.dumps(dict(zip(self.coarse.classes.tolist(), top, strict=False)))}
        return {}


def shared_sizes(traces: Sequence[Trace]) -> list[int]:
    return sorted(set.intersection(*(set(trace.sizes.tolist()) for trace in traces)))


def described(scheme: Scheme, traces: Sequence[Trace]) -> dict[str, Any]:
    """The fields of a `Trajectory` that do not depend on the protocol. The first fit speaks for all."""
    first, sizes = traces[0], shared_sizes(traces)
    kept = np.isin(first.sizes, sizes)
    bits = [
        trace.stored_bits[np.isin(trace.sizes, sizes)] for trace in traces if trace.stored_bits is not None
    ]
    flags = {name: getattr(scheme, name, None) for name in ("uses_labels", "readable")}
    return {
        "sizes": sizes,
        "size_unit": first.size_unit,
        "random": first.random,
        "undecoded": any(trace.undecoded for trace in traces),
        "takes": getattr(scheme, "takes", None),
        "built_in": isinstance(scheme, BuiltIn),
        "stored_bits": np.max(bits, axis=0).tolist() if len(bits) == len(traces) else None,
        "encoder_bytes": None if first.encoder_bytes is None else first.encoder_bytes[kept].tolist(),
        "rules": None if first.rules is None else list(compress(json.loads(first.rules), kept)),
        **{name: None if flag is None else bool(flag) for name, flag in flags.items()},
    }


def failure_of(outcomes: Sequence[Any]) -> str | None:
    """Why a scheme's steps make no trajectory, if they do not."""
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            return outcome.reason
    return None if shared_sizes(outcomes) else "its fits have no size in common; give it fixed sizes"
