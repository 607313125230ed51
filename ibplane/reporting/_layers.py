"""The page of a network's layers."""

from functools import partial

from ibplane.analysis import LayerResult
from ibplane.reporting._commands import facts_of
from ibplane.reporting._page import Page, Plot, Section, present
from ibplane.reporting._wording import (
    PLANE_TERMS,
    bits,
    measure_of,
    sized,
    solver_error,
    step_name,
)
from ibplane.reporting.figures._layer_chart import layer_chart, layer_point
from ibplane.reporting.tables._table import Table

_ESTIMATORS = {
    "binned": "Each unit's activity is cut into bins, and the patterns are counted. Once each of the N "
    "samples has its own pattern, this gives I(X;T) = log2 N and I(Y;T) = H(Y), even for pure noise.",
    "kde": "Gaussian noise is added to the activity, and I(X;T) is bounded from both sides by pairwise "
    "distances. The bounds depend on the noise's variance, and cannot pass log2 N for N samples.",
    "held-out": "Each unit's activity is cut into bins. Models are fitted to those on some samples and "
    "scored on others. So I(X;T) is at most the value shown, and in a wide layer may be far less. I(Y;T) is "
    "at least the value shown, and can rise with depth where reading gets easier.",
}


def _point(result: LayerResult, layer: int, step: int) -> dict[str, object]:
    measure = measure_of(result)
    scores = getattr(result, measure.field)
    return {
        "layer": result.layers[layer],
        **layer_point(result, layer, step),
        measure.name: None if scores is None else measure.spelt(scores[layer, step]),
    }


def _last_step(result: LayerResult) -> Table:
    """Where each layer ends, and with several steps where it started and how high its complexity rose."""
    records = [_point(result, layer, -1) for layer in range(len(result.layers))]
    if len(result.steps) > 1:
        for record, x, y in zip(records, result.complexity, result.relevance, strict=True):
            record["first I(X;T), I(Y;T)"] = f"{bits(x[0])}, {bits(y[0])}"
            record["peak I(X;T)"] = f"{bits(x.max())} at step {step_name(result.steps[x.argmax()])}"
    return Table.of(records, name="layers").without_empty_columns()


@present.register
def layers_page(result: LayerResult) -> Page:
    best = int(result.relevance[:, -1].argmax())
    points = [
        {"step": step, **_point(result, layer, at)}
        for layer in range(len(result.layers))
        for at, step in enumerate(result.steps)
    ]
    facts = {
        "boundary's error": result.boundary and solver_error(result.boundary),
        "settings": result.settings,
        "versions": result.versions,
    }
    every_point = Section("Every point", [Table.of(points, keys=2, name="points").without_empty_columns()])
    return Page(
        title=f"Layers by the {result.estimator} estimator",
        read=f"{sized(len(result.layers), 'layers')} at {sized(len(result.steps), 'steps')}, "
        f"{result.samples:,} samples, H(Y) = {bits(result.label_entropy)} bits",
        answer=[
            f"At step {step_name(result.steps[-1])}, the layer that tells most about the label is "
            f"{result.layers[best]}: {bits(result.relevance[best, -1])} bits.",
            None
            if result.input_bits is None
            else f"I(X;T) is capped at the input's {bits(result.input_bits)} bits.",
        ],
        evidence=[_last_step(result)],
        plots=[
            Plot(
                name="layers",
                chart=partial(layer_chart, result),
                axes=["depth", "complexity"]
                if len(result.layers) > len(result.steps) == 1
                else ["complexity", "depth"],
            )
        ],
        details=[Section("Method", [_ESTIMATORS.get(result.estimator), facts_of(facts), every_point])],
        terms=PLANE_TERMS,
        warnings=result.warnings,
    )
