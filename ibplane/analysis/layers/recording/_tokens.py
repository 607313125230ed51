"""Which positions of a padded sequence are tokens, as the arguments of a forward pass show it."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

_TARGET_MASKS = ("tgt_key_padding_mask", "decoder_attention_mask")
_ENCODED_SOURCE = ("memory", "encoder_hidden_states")  # A module that is given one of these is a decoder.


def parameters(module: Any) -> list[inspect.Parameter]:
    """The named parameters of a module's forward pass, in order."""
    try:
        found = inspect.signature(getattr(module, "_orig_mod", module).forward).parameters.values()
    except (TypeError, ValueError):  # a traced module has no signature
        return []
    return [one for one in found if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]


def named(module: Any, positional: Sequence[Any]) -> dict[str, Any]:
    """The positional arguments of a forward pass, by name."""
    names = [one.name for one in parameters(module)] + [f"argument {at}" for at in range(len(positional))]
    return dict(zip(names, positional, strict=False))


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
    """The padding masks seen so far in one forward pass, each True at tokens.

    A model with a decoder has two sequences, its source and its target. Any other has a source alone.
    """

    def __init__(self, model: Any, rows: int) -> None:
        self._rows = rows
        self.source: list[Any] = []
        self.target: list[Any] = []
        self.guessed: list[Any] = []
        self.lengths: Any = None  # of the rows of a packed sequence
        self._decoding = False
        self._encoders = 0  # how many of PyTorch's own encoders are running
        self._has_decoder = any(
            one.name == "memory" for module in model.modules() for one in parameters(module)
        )

    def enter(self, module: Any, positional: Sequence[Any], keywords: dict[str, Any]) -> None:
        """Take note of what any module is called with, since a model may work out its mask itself."""
        arguments = named(module, positional) | keywords
        self._encoders += _is_encoder(module)
        encoded = [
            arguments[name] for name in _ENCODED_SOURCE if getattr(arguments.get(name), "ndim", 0) == 3
        ]
        starts_decoding = bool(encoded) and not self._decoding
        self._decoding |= starts_decoding
        attends_to_source = self._decoding and arguments.get("key") is not arguments.get("query")
        for name, value in arguments.items():
            if is_packed(value):
                self.lengths = unpacked(value)[1]
            elif getattr(value, "ndim", 0) == 2 and len(value) == self._rows and not attends_to_source:
                masks = self.target if self._decoding or name in _TARGET_MASKS else self.source
                if name in ("attention_mask", "decoder_attention_mask"):
                    masks.append(value != 0)
                elif name.endswith("key_padding_mask") and not name.startswith("memory"):
                    masks.append(value == 0)
        if starts_decoding:  # A sequence that has no mask by now has no padding.
            first = next(value for value in arguments.values() if getattr(value, "ndim", 0) > 1)
            self.target = self.target or [self._unpadded(first)]
            self.source = self.source or [self._unpadded(encoded[0])]

    def leave(self, module: Any, *_: object) -> None:
        self._encoders -= _is_encoder(module)

    def _unpadded(self, sequence: Any) -> Any:
        import torch

        length = sequence.shape[1] if len(sequence) == self._rows else len(sequence)
        return torch.ones((self._rows, length), dtype=torch.bool)

    def guess(self, arguments: Iterable[tuple[str, Any]]) -> None:
        """Take note of the model's own arguments that seem to be masks, for use if no other is found."""
        self.guessed += [
            _guessed_tokens(value)
            for name, value in arguments
            if looks_like_mask(value)
            and len(value) == self._rows
            and "type" not in name
            and "seg" not in name
        ]

    def side(self) -> str | None:
        """The sequence that the running module works on, or None if it could be either."""
        if self._decoding:
            return "target"
        return "source" if self._encoders or not self._has_decoder else None

    def stated(self, side: str | None, length: int) -> Any:
        """The latest mask of so many positions for this side, or None."""
        found = [
            fitting[-1].cpu()
            for name, masks in (("source", self.source), ("target", self.target))
            if side in (name, None) and (fitting := [mask for mask in masks if mask.shape[1] == length])
        ]
        if len(found) == 2 and not found[0].equal(found[1]):
            raise ValueError(
                "runs outside the encoder and the decoder, and the source's mask and the target's both fit "
                "it; record layers inside those two, or pad source and target to different lengths"
            )
        return found[0] if found else None


def _is_encoder(module: Any) -> bool:
    import torch

    return isinstance(module, torch.nn.TransformerEncoder | torch.nn.TransformerEncoderLayer)
