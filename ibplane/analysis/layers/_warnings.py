"""What a reader of the layers' paths should be told."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ibplane._types import Floats
from ibplane.analysis.layers._estimators import Estimator

_STALLED = 0.5  # bits under log2 N; by then half of the samples or more have a pattern of their own
_WIDE = 4096  # units, which is more than one token has in most transformers
_PAST_THE_JOINT = 0.5  # bits; several times what sampling adds to the counted entropy of a few hundred rows


def clipping_warnings(layers: list[str], steps: list[Any], outside: Floats) -> list[str]:
    return [
        f"layer {name!r} leaves bin_range from step {steps[(shares > 0).argmax()]} on: up to "
        f"{100 * shares.max():.2g}% of its activity is counted in the end bins; widen the range, or give none"
        for name, shares in zip(layers, outside, strict=True)
        if shares.any()
    ]


def width_warnings(estimator: str, widths: Mapping[str, int]) -> Iterator[str]:
    widest = max(widths, key=widths.__getitem__)
    if estimator == "held-out" and widths[widest] > _WIDE:
        yield (
            f"layer {widest!r} has {widths[widest]:,} units, which takes much time and memory and gives "
            "loose bounds; if it holds a sequence, pool over the tokens with record_layers(..., pool='mean')"
        )


def estimator_warnings(estimator: Estimator, layers: list[str], complexity: Floats) -> Iterator[str]:
    n, paths = len(estimator.target), zip(layers, complexity, strict=True)
    stalled = [repr(name) for name, path in paths if path.max() > math.log2(n) - _STALLED]
    if stalled and not estimator.held_out:
        yield (
            f"complexity stalls at log2 N = {math.log2(n):.1f} bits in {', '.join(stalled)}: there this "
            "estimator tells most samples apart, and finds label information even in noise; compare with "
            "'held-out'"
        )
    for name, spans in estimator.spans.items():
        bins = estimator.bins[name]
        width = (bins.high - bins.low).max() / bins.count
        if faint := [step for step, span in spans.items() if 0 < span < width]:
            yield (
                f"the activity of layer {name!r} is narrower than a bin at {len(faint)} step(s) "
                f"from {min(faint)} to {max(faint)}, since the bins span all steps and any outlier, so the "
                "estimator sees little of it there; 'held-out' has bins that follow each step"
            )


def joint_warning(input_entropy: float, layers: list[str], least: Floats) -> str | None:
    """Where a layer tells apart more samples than a function of the joint's X could."""
    if least.max() <= input_entropy + _PAST_THE_JOINT:
        return None
    return (
        f"layer {layers[least.max(axis=1).argmax()]!r} holds {least.max():.1f} bits or more, but the joint "
        f"of boundary= has H(X) = {input_entropy:.1f} bits, so its rows are not this network's inputs and it "
        "does not cap the complexity; give a joint with a row for each input, or give inputs="
    )


def cap_warnings(estimator: Estimator, layers: list[str], complexity: Floats) -> Iterator[str]:
    """Where nothing caps a held-out complexity, and codes seldom repeat so that no table can model them."""
    limit = math.log2(len(estimator.target))
    loose = [repr(name) for name, path in zip(layers, complexity, strict=True) if path.max() > limit]
    if estimator.held_out and loose:
        remedy = (
            "to cap I(X;T) at the bits of the network's input, give that as inputs="
            if estimator.inputs is None
            else "the inputs are continuous, so they give no cap, but fewer bins give a closer bound"
        )
        yield (
            f"I(X;T) is at most what is shown, and may be far less: in {', '.join(loose)} most samples have "
            "a pattern of activity of their own, which is costly to write down. I(Y;T) is not affected; "
            f"{remedy}"
        )
