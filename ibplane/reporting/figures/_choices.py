"""From results and an author's choices to charts."""

from collections.abc import Iterable, Sequence

from ibplane.analysis import LayerResult, Result, SearchResult
from ibplane.reporting._wording import dataset_name, one_line
from ibplane.reporting.figures._chart import COMPLEXITY, Chart, Look
from ibplane.reporting.figures._encoder_chart import PlacedEncoders, encoder_chart
from ibplane.reporting.figures._layer_chart import layer_chart
from ibplane.reporting.figures._scheme_chart import scheme_chart
from ibplane.reporting.figures._styles import Style, layer_style, scheme_style
from ibplane.reporting.search._chart import search_chart
from ibplane.reporting.search._wording import measures
from ibplane.reporting.tables._scores import scheme_names

AnyResult = Result | LayerResult | SearchResult
Drawable = AnyResult | PlacedEncoders
SchemeNames = str | Iterable[str] | None  # of schemes or layers


def check_results(results: Sequence[object]) -> None:
    if not results:
        raise ValueError("give at least one result")
    for result in results:
        if not isinstance(result, AnyResult):
            raise TypeError(f"expected a Result from analyze or load_result, not {type(result).__name__}")
    if len({type(result) for result in results}) > 1:
        raise ValueError("results of schemes, of searches and of layers share no legend; draw them apart")


def _traced(result: Drawable) -> list[str]:
    if isinstance(result, PlacedEncoders):
        return [*result.points]
    if isinstance(result, LayerResult):
        return result.layers
    if isinstance(result, SearchResult):
        return [*result.schemes]
    return [name for plane in result.planes.values() for name in plane.schemes]


def chosen_styles(results: Sequence[Drawable], schemes: SchemeNames, look: Look) -> dict[str, Style]:
    """The chosen schemes' styles, which do not depend on the choice unless it is a single scheme."""
    if not (len(results) == 1 and isinstance(results[0], PlacedEncoders)):
        check_results(results)
    traced = list(dict.fromkeys(name for result in results for name in _traced(result)))
    names = scheme_names([result for result in results if isinstance(result, Result)]) or traced
    places = {name: place for place, name in enumerate(names)}
    traced = sorted(traced, key=places.__getitem__)
    look.check_names(names)
    chosen = (
        traced if schemes is None else [schemes] if isinstance(schemes, str) else list(dict.fromkeys(schemes))
    )
    unknown = [name for name in chosen if name not in traced]
    if unknown or (traced and not chosen):
        cause = f"there is no trajectory of {unknown[0]!r}" if unknown else "no scheme was chosen"
        raise ValueError(f"{cause}; choose from {one_line(', '.join(traced))}")
    style = layer_style if isinstance(results[0], LayerResult) else scheme_style
    return {name: style(places[name] if len(chosen) > 1 else 0, look.colour(name)) for name in chosen}


def chosen_charts(
    result: Drawable, protocol: str | None, styles: dict[str, Style], look: Look, *, single: bool = False
) -> list[Chart]:
    """Of one protocol or of all. Where a `single` one is needed, the held-out plane is preferred."""
    if look.by_depth and not isinstance(result, LayerResult):
        raise ValueError("only layers have a depth; draw this result by complexity")
    if isinstance(result, PlacedEncoders):
        return [encoder_chart(result, [*styles], look)]
    if not (styles := {name: style for name, style in styles.items() if name in _traced(result)}):
        raise ValueError(f"{dataset_name(result)} has none of the chosen schemes; leave that result out")
    if isinstance(result, LayerResult):
        return [layer_chart(result, styles, look)]
    if isinstance(result, SearchResult):
        if protocol not in (None, "held-out", *measures(result)):
            raise ValueError(f"this search has no {protocol!r} plane; choose {' or '.join(measures(result))}")
        chosen = (
            [protocol]
            if protocol in measures(result)
            else [result.measure]
            if single or protocol
            else measures(result)
        )
        return [search_chart(result, str(measure), styles, look) for measure in chosen]
    if protocol is not None and protocol not in result.planes:
        choices = " or ".join(result.planes)
        raise ValueError(f"the result for {dataset_name(result)} has no {protocol!r} plane; choose {choices}")
    if protocol is None and "held-out" in result.planes and (single or look.x != COMPLEXITY):
        protocol = "held-out"
    return [scheme_chart(result, one, styles, look) for one in ([protocol] if protocol else result.planes)]
