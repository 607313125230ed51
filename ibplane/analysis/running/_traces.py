"""Fitting a scheme and coding samples at each size, for either protocol."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

import numpy as np
from scipy import sparse

from ibplane._samples import DataTable, Samples, Target
from ibplane.analysis.running._failures import blaming, guarded
from ibplane.analysis.running._study import Study, checked_sizes
from ibplane.analysis.running._tasks import Task
from ibplane.estimators import Code, Codes, as_codes, fits_stored_bits, stored_bits_warning
from ibplane.schemes import BuiltIn, Scheme, target_for

_RECODED_ROWS = 200  # coded twice, to see whether the encoder is random
_OPAQUE_BYTES = 16  # the decoders can read shorter strings place by place
_CONTROL_BYTES = [*range(1, 9), *range(14, 32)]  # a tenth of random bytes, and none of a text
_FILE_STARTS = b"\xff\xd8\xff", b"\x89PNG", b"\x1f\x8b\x08", b"/9j/", b"iVBOR", b"H4sI"  # also in base 64

Point = dict[str, Any]  # a scheme's `size`, with all that was found of its code of that size


class Trace(TypedDict):
    """One fit of a scheme."""

    facts: dict[str, Any]  # the fields of `Trajectory` that hold for all sizes
    points: list[Point]
    warnings: list[str]  # the scheme's own
    atoms: dict[str, list[str]] | None  # the top ones of each class


Traces = dict[str, list[Trace]]  # by name, each fit of a scheme; the first one describes it


def _trace_family(tracer: Callable[..., Any], members: list[int], study: Study, **needed: Any) -> Any:
    trace, schemes = tracer(study, **needed), [study.schemes[at] for at in members]
    return {scheme.name: guarded(scheme.name, trace, scheme) for scheme in schemes}


def scheme_tasks(study: Study, stage: str, tracer: Callable[..., Any], **needs: list[Task]) -> list[Task]:
    """A task for each family of schemes, which gives each member's `Trace` by name.

    The `tracer` prepares what a family shares, and returns the function that traces one scheme.
    """
    families = defaultdict(list)
    for at, scheme in enumerate(study.schemes):
        families[scheme.family if isinstance(scheme, BuiltIn) else at].append(at)
    tasks = []
    for family, members in families.items():
        # The user's code may have changed since the last run, so its traces are never kept.
        key = (stage, [study.schemes[at].name for at in members]) if isinstance(family, str) else None
        tasks.append(Task(partial(_trace_family, tracer, members), key, needs))
    return tasks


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

    def __init__(
        self, scheme: Scheme, samples: Samples, target: Target, *, keep_unique: bool = False
    ) -> None:
        self.samples, self.target, self.built_in = samples, target, isinstance(scheme, BuiltIn)
        with blaming(built_in=self.built_in):
            self.scheme: Any = copy.deepcopy(scheme)
            if isinstance(self.scheme, BuiltIn):
                self.scheme.keep_unique = keep_unique
            self.coarse = target_for(self.scheme, target)
            self.scheme.fit(self._input(samples), self.coarse.labels.copy())
            self.sizes = checked_sizes(self.scheme.sizes)
        self.stored_bits: dict[int, float | None] = {}
        self.size_warning, self.undecoded = "", False

    def form(self, samples: Samples) -> Samples:
        """The view of the samples that the scheme takes."""
        return samples.views()[getattr(self.scheme, "takes", None) or samples.kind]

    def _input(self, samples: Samples) -> Any:
        form = self.form(samples)
        if self.built_in:
            return form
        # A user's scheme expects the array that the user gave, even where that is read as a table.
        if isinstance(form, DataTable) and form.is_array and getattr(self.scheme, "takes", None) is None:
            return form.numbers
        return form.plain()

    def encode(self, samples: Samples, size: int) -> Codes:
        with blaming(built_in=self.built_in):
            given = self.scheme.encode(self._input(samples), size)
            codes = as_codes(given if isinstance(given, Code) else Code(given))
            if len(codes) != len(samples):
                raise ValueError(f"encode gave {len(codes)} codes for {len(samples)} {samples.kind}")
        if not self.built_in and not fits_stored_bits(codes):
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

    def trace(self, measured: Iterable[Point], *, describe: bool) -> Trace:
        """From what was measured at each size that was coded. One fit is enough to `describe` a scheme."""
        scheme, atoms = self.scheme, None
        with blaming(built_in=self.built_in):
            points = [
                {"size": size, "stored_bits": bits, **own, **(self._encoder(size) if describe else {})}
                for (size, bits), own in zip(self.stored_bits.items(), measured, strict=True)
            ]
            facts = {
                "size_unit": str(getattr(scheme, "size_unit", "size")),
                "takes": getattr(scheme, "takes", None),
                "built_in": self.built_in,
                "random": describe and not self.built_in and self._is_random(),
                "undecoded": self.undecoded,
            }
            for name in "uses_labels", "readable":
                if getattr(scheme, name, None) is not None:
                    facts[name] = bool(getattr(scheme, name))
            if describe and self.built_in and hasattr(scheme, "top_atoms"):
                top = scheme.top_atoms(self._input(self.samples), self.coarse.labels)
                atoms = dict(zip(self.coarse.classes.tolist(), top, strict=False))
            warnings = [str(text) for text in (*getattr(scheme, "warnings", ()), self.size_warning) if text]
        return Trace(facts=facts, points=points, warnings=warnings, atoms=atoms)

    def _encoder(self, size: int) -> Point:
        """Its bytes, and its rules if it has any."""
        scheme = self.scheme
        if not self.built_in:
            return (
                {"encoder_bytes": int(scheme.encoder_bytes(size))} if hasattr(scheme, "encoder_bytes") else {}
            )
        point = {"encoder_bytes": scheme.encoder_bytes(size, self.samples)}
        if scheme.readable and hasattr(scheme, "rule_lines"):
            point["rules"] = scheme.rule_lines(size, self._input(self.samples), self.target)
        return point


def listed(records: Iterable[Mapping[str, Any]], name: str) -> Any:
    """One entry of each record, or None if any lacks it."""
    values = [record.get(name) for record in records]
    return None if any(value is None for value in values) else values


def shared_points(traces: Sequence[Trace]) -> list[list[Point]]:
    """Each fit's points at the sizes that all fits have."""
    sizes = set.intersection(*(set(listed(trace["points"], "size")) for trace in traces))
    return [[point for point in trace["points"] if point["size"] in sizes] for trace in traces]


def described(traces: Sequence[Trace]) -> dict[str, Any]:
    """The fields of a `Trajectory` that do not depend on the protocol. The first fit speaks for all."""
    fits = shared_points(traces)
    bits = [listed(points, "stored_bits") for points in fits]
    return traces[0]["facts"] | {
        "sizes": listed(fits[0], "size"),
        "encoder_bytes": listed(fits[0], "encoder_bytes"),
        "rules": listed(fits[0], "rules"),
        "stored_bits": None if None in bits else np.max(bits, axis=0).astype(float).tolist(),
        "undecoded": any(trace["facts"]["undecoded"] for trace in traces),
    }
