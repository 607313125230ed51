"""The activity of a PyTorch model's modules, read without a trace."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ibplane._samples import as_array
from ibplane.analysis.layers.recording._batches import Batch, batches
from ibplane.analysis.layers.recording._evaluation import undisturbed
from ibplane.analysis.layers.recording._forward import ForwardPass
from ibplane.analysis.layers.recording._pooling import POOLS

_ROUNDING = 0.02  # of a layer's largest value; a few times the step of the coarsest precision, bfloat16


def _torch() -> Any:
    try:
        import torch
    except ImportError:
        raise ImportError("record_layers needs PyTorch; install it by: pip install torch") from None
    return torch


def _plain_name(name: str) -> str:
    """Without the part that `torch.compile` adds."""
    return ".".join(part for part in name.split(".") if part != "_orig_mod")


def _chosen(model: Any, layers: Any) -> dict[str, Any]:
    modules = {_plain_name(name): one for name, one in model.named_modules(remove_duplicate=False)}
    if layers is None:
        return {
            _plain_name(name) or "output": one
            for name, one in model.named_modules()
            if not list(one.children())
        }
    layers = [layers] if isinstance(layers, str) else layers
    wanted = layers if isinstance(layers, Mapping) else {str(name): name for name in layers}
    chosen = {}
    for name, given in wanted.items():
        chosen[name] = (
            given if isinstance(given, _torch().nn.Module) else modules.get(_plain_name(str(given)))
        )
        if chosen[name] is None:
            raise ValueError(f"the model has no module {given!r}; choose from {list(modules)[1:]!r:.600}")
    return chosen


def _sample_axes(model: Any, chosen: Mapping[str, Any], batch: Batch) -> dict[str, int | None]:
    """The axis of each layer that runs over the samples, if one does.

    A shape cannot tell, since a sequence may be as long as the batch. So one sample goes through the model
    twice over and three times over, and the axis is the one that grows.
    """

    def outputs(batch: Batch) -> dict[str, Any]:
        with undisturbed(model, None):  # Each trial gets the same random numbers.
            return ForwardPass(model, chosen, batch).outputs

    try:
        two, three, mixed = (outputs(batch.take(rows)) for rows in ([0, 0], [0, 0, 0], [len(batch) - 1, 0]))
    except Exception:  # the model may take one size of batch alone; any other fault comes up again here
        return {name: _only_axis(name, one.shape, len(batch)) for name, one in outputs(batch).items()}
    axes: dict[str, int | None] = {}
    for name, values in two.items():
        sizes = zip(values.shape, three.get(name, values).shape, strict=False)
        growing = [axis for axis, pair in enumerate(sizes) if pair == (2, 3)]
        axes[name] = growing[0] if len(growing) == 1 else None
    for name, axis in axes.items():
        if axis is not None and name in mixed and mixed[name].shape == two[name].shape:
            own, beside = (one[name].select(axis, 1).cpu().double().nan_to_num() for one in (two, mixed))
            if own.numel() and (own - beside).abs().max() > _ROUNDING * own.abs().max():
                warnings.warn(
                    f"a sample's activity in layer {name!r} depends on the other rows of its batch, so the "
                    "model may be taking the samples for the steps of one sequence; put the samples on the "
                    "first axis of the inputs, and set batch_first=True",
                    stacklevel=3,
                )
                break
    return axes


def _only_axis(name: str, shape: tuple[int, ...], rows: int) -> int | None:
    if shape.count(rows) > 1 and len(shape) > 2:
        raise ValueError(
            f"layer {name!r} has shape {tuple(shape)} for {rows} samples, and the model takes no other "
            "batch, so the axis of the samples is unknown; use another size of batch"
        )
    return shape.index(rows) if rows in shape else None


def _recorded(axes: Mapping[str, int | None], asked: Iterable[str], pool: str | None) -> dict[str, int]:
    """The layers that have a row for each sample. Any other is an error if it was `asked` for by name."""
    kept = {name: axis for name, axis in axes.items() if axis == 0 or (pool and axis is not None)}
    for name in asked:
        if name not in axes:
            raise ValueError(f"layer {name!r} does not run in the model's forward pass; record one that does")
        for call in (one for one in axes if one.partition("#")[0] == name and one not in kept):
            remedy = "record another module" if axes[call] is None else "give pool=, or set batch_first=True"
            raise ValueError(f"layer {call!r} does not have the samples on its first axis; {remedy}")
    return kept


def _joined(name: str, parts: list[Any], *, packed: bool) -> NDArray[Any]:
    if packed and all(part is not None for part in parts):
        longest = max(part.shape[1] for part in parts)
        parts = [
            np.pad(one, [(0, 0), (0, longest - one.shape[1])] + [(0, 0)] * (one.ndim - 2)) for one in parts
        ]
    if len({None if part is None else part.shape[1:] for part in parts}) > 1:
        raise ValueError(
            f"layer {name!r} changes shape between batches; give pool=, or pad every input to one size"
        )
    return np.concatenate(parts)


def record_layers(
    model: Any,
    inputs: Any,
    layers: Iterable[str] | Mapping[str, Any] | None = None,
    *,
    pool: Literal["mean", "first", "last"] | None = None,
    batch_size: int = 1024,
) -> dict[str, NDArray[Any]]:
    """One snapshot for `analyze_layers`: what modules of a PyTorch model put out, in evaluation mode.

    The model's modes, hooks, buffers and gradients, and the random state, stay as they were, so
    training goes on exactly as it would have.

    Parameters
    ----------
    model : torch.nn.Module
    inputs
        A tensor or array of shape (n, ...), or a `PackedSequence`; a tuple or mapping of them, such as a
        tokenizer gives; or a `Dataset` or unshuffled `DataLoader`. Of a loader's tuples the model gets the
        parts that it requires, and a padding mask or lengths if it takes them. The rest are targets.
    layers
        Names from ``model.named_modules()``, or a mapping from your own names to those or to modules. By
        default every module that runs and has none inside it.
    pool
        Reduce a sequence to the mean of its tokens, or to its first or last token. Padding is left out, as
        shown by an attention mask, a key padding mask or a `PackedSequence`. A layer whose first axis is the
        sequence is recorded only with `pool`. A convolution is pooled over its positions, not its channels.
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
    if pool is not None and pool not in POOLS:
        raise ValueError(f"pool must be 'mean', 'first', 'last' or None, not {pool!r}")
    model = getattr(model, "_orig_mod", model)
    chosen, axes = _chosen(model, layers), None
    parts: list[dict[str, NDArray[Any]]] = []
    with undisturbed(model, inputs):
        for batch in batches(model, inputs, batch_size):
            if axes is None:
                axes = _recorded(_sample_axes(model, chosen, batch), () if layers is None else chosen, pool)
            done = ForwardPass(model, chosen, batch, axes, pool)
            for name, values in done.outputs.items():
                if len(values) != len(batch):
                    raise ValueError(
                        f"layer {name!r} gives {len(values)} rows for {len(batch)} samples; "
                        "record another module"
                    )
            parts.append({name: as_array(values) for name, values in done.outputs.items()})
    if axes is None:
        raise ValueError("there are no inputs; an iterator serves once, so give a tensor or a DataLoader")
    order = sorted(
        axes, key=lambda name: list(chosen).index(name if name in chosen else name.rpartition("#")[0])
    )
    return {
        name: _joined(name, [part.pop(name, None) for part in parts], packed=not pool and name in done.packed)
        for name in order
    }
