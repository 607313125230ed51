"""One batch through a model, with hooks that keep what the chosen modules put out."""

import contextlib
from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import chain
from typing import Any

from ibplane.analysis.layers.recording._batches import Batch
from ibplane.analysis.layers.recording._tokens import Masks, is_packed, parameters, pooled, unpacked


class ForwardPass:
    """One batch through the model. `outputs` then has each call of each chosen module.

    Given the `axes` of the samples, it keeps only the layers that have one, with that axis first.
    """

    def __init__(self, axes: Mapping[str, int] | None = None, pool: str | None = None) -> None:
        self.axes, self.pool = axes, pool
        self.outputs: dict[str, Any] = {}
        self.packed: set[str] = set()  # the layers that were padded here, with zeros
        self._calls: Counter[str] = Counter()
        self._unpooled: list[str] = []

    def run(self, model: Any, chosen: Mapping[str, Any], batch: Batch) -> "ForwardPass":
        import torch

        batch, self._masks = batch.placed(model), Masks(len(batch))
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
                        hooks.enter_context(module.register_forward_pre_hook(self._read, with_kwargs=True))
            model(*batch.positional, **batch.keywords)
        for name in self._unpooled:
            self.outputs[name] = self._pooled(name, self.outputs[name])
        return self

    def _read(self, module: Any, positional: tuple[Any, ...], keywords: Mapping[str, Any]) -> None:
        self._masks.read(_named(module, positional, keywords))

    def _pooled(self, name: str, values: Any) -> Any:
        try:
            return pooled(values, self._masks, str(self.pool))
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
            if self._masks.stated(output.shape[1]) is not None:
                output = self._pooled(name, output)  # at once, so that one layer's tokens are held at a time
            else:
                self._unpooled.append(name)
        self.outputs[name] = output.clone()  # the next module may change it in place


def _named(module: Any, positional: tuple[Any, ...], keywords: Mapping[str, Any]) -> dict[str, Any]:
    names = chain(
        (one.name for one in parameters(module)), (f"argument {at}" for at in range(len(positional)))
    )
    return {**dict(zip(names, positional, strict=False)), **keywords}
