"""A caller's snapshots of a network: checked, one at a time, and replayed from disk where need be."""

import contextlib
import math
import numbers
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._samples import as_array

Activity = NDArray[np.floating]  # finite, contiguous, of shape (n, units)

_FORM = "each snapshot must be a pair (step, {layer: array with a row for each sample})"


@dataclass(frozen=True, eq=False)
class Snapshot:
    step: int | float
    layers: dict[str, Activity]  # in the same order at every step


def _as_step(step: Any) -> int | float:
    value = step.item() if getattr(step, "shape", None) == () else step
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"a step must be a number, such as the epoch, not {step!r:.40}; {_FORM}")
    return int(float(value)) if float(value).is_integer() else float(value)


def _as_activity(given: Any, samples: int) -> Activity:
    try:
        values = given.toarray() if sparse.issparse(given) else as_array(given)
    except (TypeError, ValueError):
        raise ValueError("is not an array of numbers; give one array, with a row for each sample") from None
    if values.dtype.kind not in "biuf":
        raise ValueError(f"holds {values.dtype}, not real numbers")
    if values.shape[:1] != (samples,) or not values.size:
        raise ValueError(
            f"has shape {values.shape}, and there are {samples} labels; "
            "give the activity of every sample, in the labels' order along the first axis"
        )
    single = np.can_cast(values.dtype, np.float32)
    values = np.ascontiguousarray(values.reshape(samples, -1), np.float32 if single else np.float64)
    if not np.isfinite(values).all():
        raise ValueError(
            f"holds NaN or infinity, first in row {np.isfinite(values).all(axis=1).argmin() + 1}; "
            "if training diverged, end the snapshots before this step"
        )
    return values


class Snapshots:
    """Iterates over checked snapshots, and holds none of them while the next one is made."""

    def __init__(self, given: Any, samples: int) -> None:
        if not isinstance(given, Iterable) or isinstance(given, str):
            raise ValueError(f"the snapshots must be a list or a generator, not {given!r:.40}; {_FORM}")
        self._given, self._samples = given.items() if isinstance(given, Mapping) else given, samples
        self.total = len(given) if isinstance(given, Sequence | Mapping) else None
        self.widths: dict[str, int] = {}

    def _checked(self, pair: Any) -> Snapshot:
        if not (isinstance(pair, Sequence) and len(pair) == 2 and isinstance(pair[1], Mapping)):
            raise ValueError(f"{_FORM}, not {pair!r:.60}")
        step, named = _as_step(pair[0]), {str(name): values for name, values in pair[1].items()}
        if not named or len(named) < len(pair[1]):
            raise ValueError(f"step {step} needs one or more layers, each with a name of its own")
        if self.widths and named.keys() != self.widths.keys():
            changes = [f"lacks layer {name!r}" for name in self.widths if name not in named]
            changes += [f"adds layer {name!r}" for name in named if name not in self.widths]
            raise ValueError(f"step {step} {' and '.join(changes)}; give the same layers at every step")
        layers = {}
        for name in list(self.widths or named):
            try:
                layers[name] = values = _as_activity(named[name], self._samples)
            except ValueError as error:
                raise ValueError(f"at step {step}, layer {name!r} {error}") from None
            if values.shape[1] != self.widths.setdefault(name, values.shape[1]):
                raise ValueError(
                    f"at step {step}, layer {name!r} has {values.shape[1]} units where it had "
                    f"{self.widths[name]}; give the same units at every step"
                )
        return Snapshot(step, layers)

    def __iter__(self) -> Iterator[Snapshot]:
        steps = set()
        for snapshot in map(self._checked, self._given):
            if snapshot.step in steps:
                raise ValueError(f"step {snapshot.step} comes twice; number each snapshot by its own time")
            steps.add(snapshot.step)
            yield snapshot
            del snapshot
        if not steps:
            raise ValueError("there are no snapshots; a generator serves once, so make one for each call")
        self.total = len(steps)

    @contextlib.contextmanager
    def twice(self) -> Iterator[tuple[Iterable[Snapshot], Iterable[Snapshot]]]:
        """Two passes, to be made in turn. What can be read only once waits in a temporary file."""
        if self.total is not None:  # a list gives the same numbers again
            yield self, self
            return
        dtypes: dict[Any, list[np.dtype]] = {}  # of each step's layers
        with tempfile.TemporaryFile() as file:
            yield self._keeping(file, dtypes), self._replaying(file, dtypes)

    def _keeping(self, file: IO[bytes], dtypes: dict[Any, Any]) -> Iterator[Snapshot]:
        for snapshot in self:
            try:
                file.writelines(values.data for values in snapshot.layers.values())
                file.flush()
            except OSError as error:
                with contextlib.suppress(OSError):  # or closing it later would fail again, without the remedy
                    file.close()
                raise OSError(
                    f"cannot keep step {snapshot.step} in {tempfile.gettempdir()} ({error.strerror}); "
                    "give bin_range, which needs no file, or set TMPDIR to a larger disk"
                ) from None
            dtypes[snapshot.step] = [values.dtype for values in snapshot.layers.values()]
            yield snapshot
            del snapshot

    def _replaying(self, file: IO[bytes], dtypes: dict[Any, Any]) -> Iterator[Snapshot]:
        def read(name: str, dtype: np.dtype) -> tuple[str, Activity]:
            values = np.empty((self._samples, self.widths[name]), dtype)
            file.readinto(values)  # type: ignore[attr-defined]
            return name, values

        file.seek(0)
        for step, own in dtypes.items():
            yield Snapshot(step, dict(map(read, self.widths, own)))
