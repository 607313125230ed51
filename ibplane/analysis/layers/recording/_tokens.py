"""Which positions of a padded sequence are tokens, and pooling over those."""

import inspect
from collections.abc import Mapping
from typing import Any

POOLS = ("mean", "first", "last")


def parameters(module: Any) -> list[inspect.Parameter]:
    """The named parameters of a module's forward pass, in order."""
    try:
        found = inspect.signature(getattr(module, "_orig_mod", module).forward).parameters.values()
    except (TypeError, ValueError):  # a traced module has no signature
        return []
    return [one for one in found if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]


def is_packed(value: Any) -> bool:
    return type(value).__name__ == "PackedSequence"


def unpacked(packed: Any) -> tuple[Any, Any]:
    """A `PackedSequence` as rows padded with zeros, in their first order, and their lengths."""
    import torch

    return torch.nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)


def looks_like_mask(value: Any) -> bool:
    """Rows of 0 and 1 that change at most once, as they do where padding starts or ends."""
    if getattr(value, "ndim", 0) != 2 or value.shape[1] < 2:
        return False
    changes = (value[:, 1:] != value[:, :-1]).sum(1)
    return bool(((value == 0) | (value == 1)).all() and (changes <= 1).all())


def _guessed_tokens(mask: Any) -> Any:
    """Tokenizers mark tokens with a whole 1. Others may mark the padding, and then no row starts marked."""
    import torch

    marked, whole = mask != 0, not (mask.is_floating_point() or mask.dtype == torch.bool)
    if marked.any(1).all() and (whole or marked[:, 0].any()):
        return marked
    return ~marked


class Masks:
    """The padding masks that have been seen so far in one forward pass."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._stated: list[Any] = []  # True at tokens, by a convention that the argument's name fixes
        self._guessed: list[Any] = []
        self._lengths: Any = None

    def read(self, arguments: Mapping[str, Any]) -> None:
        """Take note of what any module is called with, since a model may work out its mask itself."""
        for name, value in arguments.items():
            if is_packed(value):
                self._lengths = unpacked(value)[1]
            elif getattr(value, "ndim", 0) == 2 and len(value) == self._rows:
                if name == "attention_mask":
                    self._stated.append(value != 0)
                elif name.endswith("key_padding_mask") and not name.startswith("memory"):
                    self._stated.append(value == 0)

    def guess(self, arguments: Mapping[str, Any]) -> None:
        """Take note of the model's own arguments that seem to be masks, for use if no other is found."""
        self._guessed += [
            _guessed_tokens(value)
            for name, value in arguments.items()
            if looks_like_mask(value)
            and len(value) == self._rows
            and "type" not in name
            and "seg" not in name
        ]

    def stated(self, length: int) -> Any:
        """The latest mask of so many positions, or None."""
        return next((mask for mask in reversed(self._stated) if mask.shape[1] == length), None)

    def tokens(self, values: Any) -> tuple[int, Any]:
        """The axis of the tokens, which channels may come before, and which positions on it are tokens."""
        import torch

        for masks in (self._stated[::-1], self._guessed):
            for axis in range(1, values.ndim):
                for mask in masks:
                    if mask.shape[1] == values.shape[axis]:
                        return axis, mask
            if self._lengths is not None and self._lengths.max() <= values.shape[1]:
                return 1, torch.arange(values.shape[1]) < self._lengths[:, None]
        if self._stated:
            raise ValueError(
                f"has shape {tuple(values.shape)}, which fits no mask of {self._stated[-1].shape[1]} "
                "tokens, so its padding cannot be left out; record it without pool="
            )
        return 1, torch.ones(values.shape[:2], dtype=torch.bool)


def pooled(values: Any, masks: Masks, pool: str) -> Any:
    """One vector for each row, from its tokens alone."""
    import torch

    if values.ndim < 3:
        return values
    axis, tokens = masks.tokens(values)
    values, tokens = values.movedim(axis, 1), tokens.to(values.device)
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
