"""One batch through a model, with hooks that keep what the chosen modules put out."""

import contextlib
from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import chain
from typing import Any

from ibplane.analysis.layers.recording._batches import Batch
from ibplane.analysis.layers.recording._pooling import Layouts, pooled, puts_channels_first
from ibplane.analysis.layers.recording._tokens import Masks, is_packed, parameters, unpacked


class ForwardPass:
    """One batch through the model. `outputs` then has each call of each chosen module.

    Given the `axes` of the samples, it keeps only the layers that have one, with that axis first.
    """

    def __init__(self, axes: Mapping[str, int] | None = None, pool: str | None = None) -> None:
        self.axes, self.pool = axes, pool
        self.outputs: dict[str, Any] = {}
        self.packed: set[str] = set()  # the layers that were padded here, with zeros
        self._calls: Counter[str] = Counter()
        self._layouts = Layouts()
        self._unpooled: list[tuple[str, Any, str | None]] = []  # the layer, its module and its sequence

    def run(self, model: Any, chosen: Mapping[str, Any], batch: Batch) -> "ForwardPass":
        import torch

        batch, self._masks = batch.placed(model), Masks(model, len(batch))
        with contextlib.ExitStack() as hooks:
            for name, module in chosen.items():
                hooks.enter_context(module.register_forward_hook(partial(self._keep, name)))
            if self.pool:
                others = {str(at): part for at, part in enumerate(batch.spare)}
                self._masks.guess(
                    dict(list((_named(model, batch.positional, batch.keywords) | others).items())[1:])
                )
                for module in model.modules():
                    if not isinstance(module, torch.jit.ScriptModule):
                        hooks.enter_context(module.register_forward_pre_hook(self._enter, with_kwargs=True))
                        hooks.enter_context(module.register_forward_hook(self._leave))
            model(*batch.positional, **batch.keywords)
        for name, module, side in self._unpooled:
            self.outputs[name] = self._pooled(name, module, side, self.outputs[name])
        return self

    def _enter(self, module: Any, positional: tuple[Any, ...], keywords: Mapping[str, Any]) -> None:
        self._masks.enter(module, _named(module, positional, keywords))

    def _leave(self, module: Any, arguments: Any, output: Any) -> None:
        self._masks.leave(module)
        if puts_channels_first(module):
            self._layouts.note(*arguments, output)

    def _pooled(self, name: str, module: Any, side: str | None, values: Any) -> Any:
        try:
            channels_first = self._layouts.channels_first(module, values)
            return pooled(values, str(self.pool), self._masks, side, channels_first)
        except ValueError as error:
            raise ValueError(f"layer {name!r} {error}") from None

    def _keep(self, name: str, module: Any, arguments: Any, output: Any) -> None:
        import torch

        self._calls[name] += 1
        name = name if self._calls[name] == 1 else f"{name}#{self._calls[name]}"
        while isinstance(output, tuple | list | Mapping) and output and not is_packed(output):
            output = next(iter(output.values() if isinstance(output, Mapping) else output))
        if is_packed(output):
            output = unpacked(output)[0]
            self.packed.add(name)
        if not torch.is_tensor(output):
            raise ValueError(
                f"layer {name!r} gives {type(output).__name__}, not a tensor; record another module"
            )
        if self.axes is not None:
            if name not in self.axes:
                return
            output = output.movedim(self.axes[name], 0)
        if self.pool and output.ndim > 2:
            side = self._masks.side()
            # Pooling at once holds one layer's tokens at a time. Otherwise a later module may show the mask.
            if side and self._masks.stated(side, output.shape[1]) is not None:
                output = self._pooled(name, module, side, output)
            else:
                self._unpooled.append((name, module, side))
        self.outputs[name] = output.clone()  # the next module may change it in place


def _named(module: Any, positional: tuple[Any, ...], keywords: Mapping[str, Any]) -> dict[str, Any]:
    names = chain(
        (one.name for one in parameters(module)), (f"argument {at}" for at in range(len(positional)))
    )
    return {**dict(zip(names, positional, strict=False)), **keywords}
