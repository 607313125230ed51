"""One vector for each row of a layer that holds a sequence or an image."""

import re
from typing import Any, NamedTuple

from ibplane.analysis.layers.recording._tokens import Masks

POOLS = ("mean", "first", "last")

_CHANNELS_FIRST = re.compile(r"(Conv|ConvTranspose|(Batch|Instance)Norm|\w+Pool)[123]d|GroupNorm")


def _puts_channels_first(module: Any) -> bool:
    return any(
        kind.__module__.startswith("torch.") and _CHANNELS_FIRST.fullmatch(kind.__name__)
        for kind in type(module).__mro__
    )


def _puts_channels_last(module: Any) -> bool:
    from torch import nn

    return isinstance(module, nn.Embedding | nn.Linear | nn.LayerNorm | nn.RNNBase | nn.MultiheadAttention)


class Layout(NamedTuple):
    """The sizes that a module of a known kind gave."""

    channels: int
    positions: tuple[int, ...]
    channels_first: bool


class Layouts:
    """Which layers have their channels before their positions, as a convolution does."""

    def __init__(self) -> None:
        self._shapes: set[tuple[int, ...]] = set()  # that convolutions took and gave, without the rows
        self.latest: Layout | None = None

    def note(self, module: Any, arguments: Any, output: Any) -> None:
        output = output[0] if isinstance(output, tuple) and output else output
        if getattr(output, "ndim", 0) < 3:
            return
        if _puts_channels_first(module):
            self._shapes |= {tuple(one.shape[1:]) for one in (*arguments, output) if hasattr(one, "shape")}
            self.latest = Layout(output.shape[1], tuple(output.shape[2:]), True)
        elif _puts_channels_last(module):
            self.latest = Layout(output.shape[-1], tuple(output.shape[1:-1]), False)

    def channels_first(self, module: Any, values: Any, before: Layout | None) -> bool:
        """Any other module is told by where it keeps the channels or the positions from `before`."""
        if _puts_channels_first(module):
            return True
        if _puts_channels_last(module) or not self._shapes:
            return False
        shape = tuple(values.shape[1:])
        if before:
            first = (shape[0] == before.channels) + (shape[1:] == before.positions)
            last = (shape[-1] == before.channels) + (shape[:-1] == before.positions)
            if first != last:
                return first > last
        if shape in self._shapes and shape[1:] + shape[:1] == shape:
            raise ValueError(
                f"has {shape[0]} channels and as many positions, so it is unknown which to pool over; "
                "pad the inputs to another length, or record the convolution itself"
            )
        if shape not in self._shapes and before and before.channels_first:
            raise ValueError(
                f"has shape {tuple(values.shape)}, which does not show which axis holds the channels of the "
                "convolution before it; record that convolution, or leave out pool="
            )
        return shape in self._shapes


def _tokens(values: Any, masks: Masks, side: str | None, channels_first: bool) -> tuple[Any, Any]:
    """The values with their positions on the second axis, and which of those positions are tokens."""
    import torch

    axes = range(2 if channels_first else 1, values.ndim)
    for axis in axes:
        if (mask := masks.stated(side, values.shape[axis])) is not None:
            return values.movedim(axis, 1), mask
    if masks.lengths is not None and masks.lengths.max() <= values.shape[axes[0]]:
        return values.movedim(axes[0], 1), torch.arange(values.shape[axes[0]]) < masks.lengths[:, None]
    for axis in axes:
        for mask in masks.guessed:
            if mask.shape[1] == values.shape[axis]:
                return values.movedim(axis, 1), mask
    if padded := [mask for mask in masks.source + masks.target if not mask.all()]:
        raise ValueError(
            f"has shape {tuple(values.shape)}, which fits no mask of {padded[-1].shape[1]} tokens, so its "
            "padding cannot be left out; record it without pool="
        )
    values = values.flatten(2).movedim(2, 1) if channels_first else values
    return values, torch.ones(values.shape[:2], dtype=torch.bool)


def pooled(values: Any, pool: str, masks: Masks, side: str | None, channels_first: bool) -> Any:
    """One vector for each row, from its tokens alone."""
    import torch

    values, tokens = _tokens(values, masks, side, channels_first)
    tokens = tokens.to(values.device)
    if not tokens.any(1).all():
        raise ValueError("has a row whose mask leaves it no token; drop empty inputs, or check the mask")
    if pool == "mean":
        tokens = tokens.reshape(*tokens.shape, *[1] * (values.ndim - 2))
        # Padding may hold NaN, so it is replaced and not multiplied by 0. Half precision would lose the sum.
        precision = torch.promote_types(values.dtype, torch.float32)
        return values.masked_fill(~tokens, 0).sum(1, dtype=precision) / tokens.sum(1)
    counts = tokens.cumsum(1)
    wanted = 1 if pool == "first" else counts[:, -1:]
    return values[torch.arange(len(values)), (counts < wanted).sum(1)]
