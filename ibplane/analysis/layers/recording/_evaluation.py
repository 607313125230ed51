"""A model in evaluation mode, and afterwards exactly as it was."""

import contextlib
import copy
import random
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np


def _has_own_switch(module: Any) -> bool:
    """Whether switching its mode may do more than set a flag, such as merge an adapter into its weights.

    The models of `transformers` only choose their kernels, and are too large to copy without need.
    """
    homes = (getattr(type(module), name).__module__.partition(".")[0] for name in ("train", "eval"))
    return any(home not in ("torch", "transformers") for home in homes)


def _restore(module: Any, attributes: dict[str, Any]) -> None:
    vars(module).clear()
    vars(module).update(attributes)


def _evaluate(model: Any, stack: contextlib.ExitStack) -> None:
    """Call `eval`, on copies of what it or a forward pass might change. The stack puts the originals back."""
    for module in model.modules():
        stack.callback(setattr, module, "training", module.training)
        # Writing to a buffer would also spoil a backward pass that waits on it.
        for name, buffer in list(module.named_buffers(recurse=False)):
            stack.callback(setattr, module, name, buffer)
            setattr(module, name, buffer.clone())
    switching = [module for module in model.modules() if _has_own_switch(module)]
    for module in {inner for outer in switching for inner in outer.modules()}:
        stack.callback(_restore, module, dict(vars(module)))
        module._parameters = {name: copy.deepcopy(weight) for name, weight in module._parameters.items()}
    try:
        model.eval()
    except TypeError as error:
        raise ValueError(
            f"the model cannot be put in evaluation mode, as its eval() fails: {error}; a module that "
            "overrides train() must take the argument mode"
        ) from error
    for module in model.modules():
        module.training = False  # A module's own `train` may keep it, or those inside it, in training mode.


@contextlib.contextmanager
def undisturbed(model: Any, inputs: Any) -> Iterator[None]:
    """Evaluation mode without gradients. Afterwards the model and the random state are as they were."""
    import torch

    with contextlib.ExitStack() as stack:
        devices = {
            one.device for one in chain(model.parameters(), model.buffers()) if one.device.type != "cpu"
        }
        kind = next((device.type for device in devices), "cuda")
        stack.enter_context(torch.random.fork_rng(list(devices), device_type=kind))
        # A loader's transforms may draw from any of these.
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if (generator := getattr(inputs, "generator", None)) is not None:
            stack.callback(generator.set_state, generator.get_state())
        # Compiled code and the fused transformer layers do not call the hooks of the modules inside them.
        if "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance"):
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        if attention := getattr(torch.backends, "mha", None):
            stack.callback(attention.set_fastpath_enabled, attention.get_fastpath_enabled())
            attention.set_fastpath_enabled(False)
        stack.enter_context(torch.no_grad())
        _evaluate(model, stack)
        yield
