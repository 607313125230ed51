"""The activity of a PyTorch model's modules, read without a trace. No other module needs torch."""

import contextlib
import random
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._samples import as_array


def _torch() -> Any:
    try:
        import torch
    except ImportError:
        raise ImportError("record_layers needs PyTorch; install it by: pip install torch") from None
    return torch


def _chosen(model: Any, layers: Any) -> dict[str, Any]:
    modules = dict(model.named_modules(remove_duplicate=False))
    if layers is None:
        return {
            name or "output": one
            for name, one in model.named_modules()
            if not any(True for _ in one.children())
        }
    layers = [layers] if isinstance(layers, str) else layers
    wanted = layers if isinstance(layers, Mapping) else {str(name): name for name in layers}
    chosen = {}
    for name, given in wanted.items():
        chosen[name] = given if isinstance(given, _torch().nn.Module) else modules.get(str(given))
        if chosen[name] is None:
            raise ValueError(f"the model has no module {given!r}; choose from {list(modules)[1:]!r:.600}")
    return chosen


@contextlib.contextmanager
def _undisturbed(model: Any, inputs: Any) -> Iterator[None]:
    """Evaluation mode without gradients, after which modes, buffers and random state are as they were."""
    torch = _torch()
    with contextlib.ExitStack() as stack:
        for module in model.modules():
            # Not `eval`, which a module may override to do more, such as merging its weights.
            stack.callback(setattr, module, "training", module.training)
            module.training = False
            # The pass gets copies, since writing to a buffer would spoil a backward pass that waits on it.
            for name, buffer in list(module.named_buffers(recurse=False)):
                stack.callback(setattr, module, name, buffer)
                setattr(module, name, buffer.clone())
        devices = {
            one.device for one in chain(model.parameters(), model.buffers()) if one.device.type != "cpu"
        }
        kind = next((device.type for device in devices), "cuda")
        stack.enter_context(torch.random.fork_rng(list(devices), device_type=kind))
        stack.callback(random.setstate, random.getstate())  # a loader's transforms may draw from any of these
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if (generator := getattr(inputs, "generator", None)) is not None:
            stack.callback(generator.set_state, generator.get_state())
        stack.enter_context(torch.no_grad())
        yield


def _batches(inputs: Any, size: int) -> Iterator[Any]:
    """Each is a tuple of the model's arguments, or a mapping of its keywords."""
    torch = _torch()
    if isinstance(inputs, Mapping):
        for batch in _batches(tuple(inputs.values()), size):
            yield dict(zip(inputs, batch, strict=True))
    elif isinstance(inputs, tuple) or hasattr(inputs, "shape"):
        parts = inputs if isinstance(inputs, tuple) else (inputs,)
        parts = tuple(part if torch.is_tensor(part) else as_array(part) for part in parts)
        if len(lengths := {len(part) for part in parts}) != 1:
            raise ValueError(f"the inputs have {sorted(lengths)} rows; give each a row for every sample")
        for first in range(0, len(parts[0]), size):
            yield tuple(part[first : first + size] for part in parts)
    else:
        data = torch.utils.data
        loader = data.DataLoader(inputs, size) if isinstance(inputs, data.Dataset) else inputs
        sampler = getattr(getattr(loader, "batch_sampler", None), "sampler", getattr(loader, "sampler", None))
        drawing = data.RandomSampler | data.SubsetRandomSampler | data.WeightedRandomSampler
        if isinstance(sampler, drawing) or getattr(sampler, "shuffle", False):
            raise ValueError("the loader shuffles, so its rows would not match the labels; set shuffle=False")
        for batch in loader:
            batch = batch[0] if isinstance(batch, tuple | list) else batch  # the rest are targets
            if not isinstance(batch, Mapping) and not getattr(batch, "shape", ()):
                raise ValueError("the inputs must be a tensor, an array, or batches of those")
            yield batch if isinstance(batch, Mapping) else (batch,)


def _placed(model: Any, value: Any) -> Any:
    """A copy for the model's device and precision, which a first layer may then change in place."""
    torch = _torch()
    if not hasattr(value, "shape"):
        return value
    tensor = value if torch.is_tensor(value) else torch.from_numpy(np.array(value))
    like = next((one for one in model.parameters() if one.is_floating_point()), tensor)
    return tensor.to(like.device, like.dtype if tensor.is_floating_point() else None, copy=True)


def _keep(outputs: list[NDArray[Any]], name: str, module: Any, arguments: Any, output: Any) -> None:
    while isinstance(output, tuple | list | Mapping) and output:
        output = next(iter(output.values() if isinstance(output, Mapping) else output))
    if not _torch().is_tensor(output):
        raise ValueError(f"layer {name!r} gives {type(output).__name__}, not a tensor; record another module")
    outputs.append(as_array(output).copy())  # the next module may change it in place


def record_layers(
    model: Any,
    inputs: Any,
    layers: Iterable[str] | Mapping[str, Any] | None = None,
    *,
    batch_size: int = 1024,
) -> dict[str, NDArray[Any]]:
    """One snapshot for `analyze_layers`: what modules of a PyTorch model put out, in evaluation mode.

    The model's modes, hooks, buffers and gradients, and the random state, stay as they were, so
    training goes on exactly as it would have.

    Parameters
    ----------
    model : torch.nn.Module
    inputs
        A tensor or array of shape (n, ...); a tuple or mapping of them, for several arguments; or a
        `Dataset` or unshuffled `DataLoader`, of whose (input, target) pairs the first part is taken.
    layers
        Names from ``model.named_modules()``, or a mapping from your own names to those or to modules. By
        default every module that runs and has none inside it.
    batch_size
        How many rows go through the model at a time, unless a loader decides.

    Returns
    -------
    dict of str to ndarray of shape (n, ...)
        Of a tuple, the first part. A module that runs several times in a pass, such as a shared ReLU, gives
        "name", "name#2" and so on.

    Examples
    --------
    >>> import torch
    >>> model = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.ReLU())
    >>> record_layers(model, torch.zeros(100, 3), {"hidden": "1"})["hidden"].shape
    (100, 8)
    """
    if not isinstance(model, _torch().nn.Module):
        raise ValueError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    if batch_size < 1:
        raise ValueError(f"batch_size must be positive, not {batch_size}")
    chosen, parts = _chosen(model, layers), list[dict[str, NDArray[Any]]]()
    outputs: dict[str, list[NDArray[Any]]] = {name: [] for name in chosen}
    with _undisturbed(model, inputs), contextlib.ExitStack() as hooks:
        for name, module in chosen.items():
            hooks.enter_context(module.register_forward_hook(partial(_keep, outputs[name], name)))
        for batch in _batches(inputs, batch_size):
            if isinstance(batch, Mapping):
                model(**{key: _placed(model, value) for key, value in batch.items()})
            else:
                model(*(_placed(model, value) for value in batch))
            rows = len(next(iter(batch.values() if isinstance(batch, Mapping) else batch)))
            parts.append(_collected(outputs, rows, required=layers is not None))
    if not parts:
        raise ValueError("there are no inputs; an iterator serves once, so give a tensor or a DataLoader")
    for name in {name for part in parts for name in part}:
        if len({part[name].shape[1:] if name in part else None for part in parts}) > 1:
            raise ValueError(f"layer {name!r} changes shape between batches; pad every input to one size")
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def _collected(
    outputs: dict[str, list[NDArray[Any]]], rows: int, *, required: bool
) -> dict[str, NDArray[Any]]:
    """Take one batch's outputs. Those that are not of the samples are left out, unless asked for by name."""
    found = {}
    for name, calls in outputs.items():
        if required and not calls:
            raise ValueError(f"layer {name!r} does not run in the model's forward pass; record one that does")
        for call, output in enumerate(calls, 1):
            if output.shape[:1] == (rows,):
                found[name if call == 1 else f"{name}#{call}"] = output
            elif required:
                raise ValueError(
                    f"layer {name!r} gives shape {output.shape} for {rows} samples; "
                    "record a module whose first axis is the batch, as with batch_first=True"
                )
        calls.clear()
    return found
