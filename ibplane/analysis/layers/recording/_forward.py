"""One batch through a model, with hooks that keep what the chosen modules put out."""

import contextlib
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ibplane.analysis.layers.recording._batches import Batch
from ibplane.analysis.layers.recording._pooling import Layout, Layouts, pooled
from ibplane.analysis.layers.recording._tokens import Masks, is_packed, named, unpacked


class ForwardPass:
    """One batch through the model. `outputs` then has each call of each chosen module.

    Given the `axes` of the samples, it keeps only the layers that have one, with that axis first.
    """

    def __init__(
        self,
        model: Any,
        chosen: Mapping[str, Any],
        batch: Batch,
        axes: Mapping[str, int] | None = None,
        pool: str | None = None,
    ) -> None:
        import torch

        self.axes, self.pool = axes, pool
        self.outputs: dict[str, Any] = {}
        self.packed: set[str] = set()  # the layers that were padded here, with zeros
        self._calls: Counter[str] = Counter()
        self._unpooled: dict[str, Callable[[Any], Any]] = {}  # how to pool each layer that waits
        self._masks, self._layouts, batch = Masks(model, len(batch)), Layouts(), batch.placed(model)
        with contextlib.ExitStack() as hooks:
            for name, module in chosen.items():
                hooks.enter_context(module.register_forward_hook(partial(self._keep, name)))
            if pool:
                _, *others = {**named(model, batch.positional), **batch.keywords}.items()
                self._masks.guess(others + [("", part) for part in batch.spare])
                for module in model.modules():
                    if not isinstance(module, torch.jit.ScriptModule):
                        hooks.enter_context(
                            module.register_forward_pre_hook(self._masks.enter, with_kwargs=True)
                        )
                        hooks.enter_context(module.register_forward_hook(self._masks.leave))
                        hooks.enter_context(module.register_forward_hook(self._layouts.note))
            model(*batch.positional, **batch.keywords)
        for name, reduce in self._unpooled.items():
            self.outputs[name] = reduce(self.outputs[name])

    def _pooled(self, name: str, module: Any, side: str | None, before: Layout | None, values: Any) -> Any:
        try:
            channels_first = self._layouts.channels_first(module, values, before)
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
            reduce = partial(self._pooled, name, module, side, self._layouts.latest)
            # Pooling at once holds one layer's tokens at a time. Otherwise a later module may show the mask.
            if side and self._masks.stated(side, output.shape[1]) is not None:
                output = reduce(output)
            else:
                self._unpooled[name] = reduce
        self.outputs[name] = output.clone()  # the next module may change it in place
