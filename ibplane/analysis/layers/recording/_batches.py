"""A caller's inputs as batches of a model's arguments, with the rows in the order of the labels."""

import warnings
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from ibplane._samples import as_array
from ibplane.analysis.layers.recording._tokens import is_packed, looks_like_mask, named, parameters, unpacked

_SHUFFLES = "the loader shuffles, so its rows would not match the labels; set shuffle=False"
_PADDING_MASKS = ("attention_mask", "src_key_padding_mask", "key_padding_mask")


def _row_count(value: Any) -> int | None:
    if is_packed(value):
        return int(value.batch_sizes[0])
    return len(value) if getattr(value, "shape", ()) else None


def _rows_of(value: Any, rows: Any) -> Any:
    import torch

    if not is_packed(value):
        return value[rows]
    padded, lengths = unpacked(value)
    return torch.nn.utils.rnn.pack_padded_sequence(padded[rows], lengths[rows], True, enforce_sorted=False)


def _placed(model: Any, name: str, value: Any) -> Any:
    """A copy for the model's device and precision, which a first layer may then change in place."""
    import torch

    if is_packed(value):
        data = _placed(model, "", value.data)
        orders = (None if order is None else order.to(data.device) for order in value[2:])
        return type(value)(data, value.batch_sizes, *orders)
    if not hasattr(value, "shape"):
        return value
    value = value if torch.is_tensor(value) else torch.from_numpy(np.array(value))
    if "len" in name and any(isinstance(module, torch.nn.RNNBase) for module in model.modules()):
        return value.to("cpu", copy=True)  # packing takes its lengths from the CPU
    like = next((one for one in model.parameters() if one.is_floating_point()), value)
    return value.to(like.device, like.dtype if value.is_floating_point() else None, copy=True)


@dataclass(frozen=True, eq=False)
class Batch:
    positional: tuple[Any, ...]
    keywords: Mapping[str, Any] = field(default_factory=dict)
    spare: tuple[Any, ...] = ()  # a loader's parts that the model does not take, such as the targets

    @property
    def row_counts(self) -> list[int]:
        """Of each argument that has rows."""
        counts = map(_row_count, (*self.positional, *self.keywords.values()))
        return [count for count in counts if count is not None]

    def __len__(self) -> int:
        if not self.row_counts:
            raise ValueError("the inputs must be a tensor, an array, or batches of those")
        return self.row_counts[0]

    def take(self, rows: Any) -> "Batch":
        def own(value: Any) -> Any:
            return _rows_of(value, rows) if _row_count(value) == len(self) else value

        keywords = {name: own(value) for name, value in self.keywords.items()}
        return Batch(tuple(map(own, self.positional)), keywords, tuple(map(own, self.spare)))

    def placed(self, model: Any) -> "Batch":
        return Batch(
            tuple(_placed(model, name, value) for name, value in named(model, self.positional).items()),
            {name: _placed(model, name, value) for name, value in self.keywords.items()},
            tuple(_placed(model, "", value) for value in self.spare if looks_like_mask(value)),
        )


def _of_parts(model: Any, parts: Sequence[Any]) -> Batch:
    """A loader's tuple: what the model requires, then a mask or lengths if it takes them, then targets."""
    if isinstance(parts[0], Mapping):
        return Batch((), parts[0])
    taken = parameters(model)
    required = max(sum(one.default is one.empty for one in taken), 1)
    optional = [one.name for one in taken[required:] if one.default is None]
    keywords, spare = {}, []
    for part in parts[required:]:
        names = []
        if looks_like_mask(part) and getattr(parts[0], "shape", ())[:2] == part.shape:
            names = [name for name in optional if name in _PADDING_MASKS]
            names = names or [name for name in optional if "mask" in name or "pad" in name] or optional
        elif getattr(part, "ndim", 0) == 1 and getattr(parts[0], "ndim", 0) > 1:
            names = [
                name
                for name in optional
                if "len" in name and 0 < part.min() <= part.max() <= parts[0].shape[1]
            ]
        if names and names[0] not in keywords:
            keywords[names[0]] = part
        else:
            spare.append(part)
    if len(spare) > 1 and optional and getattr(spare[0], "ndim", 0) > 1:
        warnings.warn(
            f"the last {len(spare)} of a batch's {len(parts)} parts were taken for targets, and the model "
            "did not get them; if it needs them, give each batch as a dict of its keywords",
            stacklevel=4,
        )
    return Batch(tuple(parts[:required]), keywords, tuple(spare))


def _check_order(loader: Any) -> None:
    """Read the indices that a loader will ask for, since a sampler of any class may shuffle."""
    import torch

    if not isinstance(loader, torch.utils.data.DataLoader):
        return
    if loader.num_workers > 1 and not getattr(loader, "in_order", True):
        raise ValueError("the loader's workers may give their rows in any order; set in_order=True")
    if isinstance(loader.dataset, torch.utils.data.IterableDataset):
        return
    sampler = loader.sampler if loader.batch_sampler is None else loader.batch_sampler
    source = getattr(sampler, "sampler", sampler)
    if isinstance(source, Iterator):
        raise ValueError(
            "the loader's sampler can be read only once, so its order is unknown; make it a list"
        )
    most = len(loader.dataset) if isinstance(loader.dataset, Sized) else None  # a sampler may never end
    keys = np.array([key for one in islice(sampler, most) for key in np.ravel(one)])
    if keys.dtype.kind not in "iu" or (keys[1:] > keys[:-1]).all():
        return
    if not (isinstance(source, Sequence) or hasattr(source, "shape")):
        raise ValueError(f"{_SHUFFLES}, or give no sampler")
    warnings.warn(
        "the loader's sampler lists the rows in another order than the dataset's; put the labels in that "
        "order too, or give no sampler",
        stacklevel=4,
    )


def _whole(inputs: Any) -> Batch:
    import torch

    def checked(part: Any) -> Any:
        as_it_is = torch.is_tensor(part) or is_packed(part) or part is None or np.isscalar(part)
        return part if as_it_is else as_array(part)

    if isinstance(inputs, Mapping):
        batch = Batch((), {name: checked(part) for name, part in inputs.items()})
    else:
        several = isinstance(inputs, tuple) and not is_packed(inputs)
        batch = Batch(tuple(map(checked, inputs if several else [inputs])))
    if len(counts := set(batch.row_counts)) > 1:
        raise ValueError(f"the inputs have {sorted(counts)} rows; give each a row for every sample")
    return batch


def batches(model: Any, inputs: Any, size: int) -> Iterator[Batch]:
    import torch

    if isinstance(inputs, Mapping | tuple) or hasattr(inputs, "shape"):
        whole = _whole(inputs)
        yield from (whole.take(np.s_[first : first + size]) for first in range(0, len(whole), size))
        return
    data = torch.utils.data
    loader = data.DataLoader(inputs, size) if isinstance(inputs, data.Dataset) else inputs
    _check_order(loader)
    for batch in loader:
        yield _of_parts(model, batch if isinstance(batch, tuple | list) and not is_packed(batch) else [batch])
