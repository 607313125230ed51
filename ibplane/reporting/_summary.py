"""A result in plain words, for the terminal and the report."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from ibplane._columns import aligned
from ibplane.analysis import Curve, LayerResult, Plane, Result, SearchResult, Trajectory, label_reading
from ibplane.reporting._columns import Rules, columns_part, rules_of
from ibplane.reporting._decision import Decision, decision
from ibplane.reporting._section import Fact, Section
from ibplane.reporting._wording import (
    TITLES,
    best_first,
    bits,
    dataset_name,
    kept,
    measure_of,
    one_line,
    percent,
    ratio,
    ratio_range,
    ratio_with_error,
    reference_name,
    size_name,
    sized,
)
from ibplane.reporting.figures._choices import AnyResult, check_results
from ibplane.reporting.search._answer import search_decision
from ibplane.reporting.search._tables import search_sections
from ibplane.reporting.search._wording import search_headline
from ibplane.reporting.tables._overview import overview_tables
from ibplane.reporting.tables._scores import (
    SHUFFLED_RULE,
    beyond_budget_note,
    costs_table,
    layers_table,
    paper_table,
    ranking_table,
    shuffled_lead,
)
from ibplane.reporting.tables._table import WIDTH, Table

IPAR_MEANING = (
    "Attained is the area under a scheme's curve (Region II), as a share of the area under the boundary, so "
    "100% is best. IPAR is the area of the gap between the two (Region I), divided by Region II, so 0 is "
    "best. An IPAR above about 20 is mostly noise."
)
_ESTIMATORS = {
    "binned": "Each unit's activity is cut into bins, and the patterns are counted. Once each of the N "
    "samples has its own pattern, this gives I(X;T) = log2 N and I(Y;T) = H(Y), even for pure noise.",
    "kde": "Gaussian noise is added to the activity, and I(X;T) is bounded from both sides by pairwise "
    "distances. The bounds depend on the noise's variance, and cannot pass log2 N for N samples.",
    "held-out": "Each unit's activity is cut into bins. Models are fitted to those on some samples and "
    "scored on others, so I(X;T) tends to come out too high, and I(Y;T) too low.",
}
_LISTED_CLASSES, _LISTED_COLUMNS, _LISTED_RULES = 6, 15, 16


def _solver_error(boundary: Curve) -> Iterator[Fact]:
    if boundary.bound is not None:
        gap = f"{math.ceil(1000 * boundary.bound) / 1000:.3f} bits"
        error = f"at most {gap} (proven)" if boundary.rigorous else f"about {gap} (an estimate, not proven)"
        yield "Boundary", f"computed with an error of {error}"


def _scheme_facts(plane: Plane, path: Trajectory) -> Iterator[Fact]:
    """The scores of a scheme that is alone on its plane. Each protocol has only some of them."""
    if path.attained is not None:
        yield "Attained", f"{percent(path.attained)} of the area under the boundary"
    if path.ipar_interval:
        yield "IPAR", f"{ratio(path.ipar)} (95% interval {ratio_range(path.ipar_interval)})"
    else:
        detail = "" if path.ipar_exact is None else f" by Monte Carlo, {ratio(path.ipar_exact)} exactly"
        yield "IPAR", ratio_with_error(path) + detail * (path.ipar is not None)
    if (shuffled := path.shuffled) is not None:
        yield (
            "Shuffled labels",
            f"IPAR {ratio_with_error(shuffled)}, relevance up to {bits(shuffled.relevance.max())} bits",
        )
    if lead := shuffled_lead(path):
        yield "Real labels' lead", f"{lead} of the area, computed exactly"
    yield "Best relevance", _point(path, int(path.relevance.argmax()))
    if path.sufficient_size is not None and plane.majority is None:  # an old result, with no recommendation
        index = path.sizes.index(path.sufficient_size)
        facts = [_point(path, index), measure_of(path).named(path, index)]
        yield "95% of the best", ", ".join(filter(None, facts))


def _facts(plane: Plane) -> Iterator[Fact]:
    if len(plane.schemes) == 1:
        yield from _scheme_facts(plane, *plane.schemes.values())
        yield from (("Beyond the budget", text) for text in beyond_budget_note(plane))
    if (reference := plane.reference) is not None:
        low, high = map(bits, reference.relevance_interval)
        yield (
            "Reference model",
            f"{reference_name(reference)}: {bits(reference.relevance)} bits (95% interval {low} to {high}), "
            f"{measure_of(reference).named(reference)}",
        )
    else:
        yield "Counted I(X;Y)", f"{bits(plane.boundary.relevance.max())} bits, where the boundary ends"
    if plane.whole is not None:
        yield "Whole vector", kept(plane.whole)


def _point(path: Trajectory, index: int) -> str:
    return (
        f"{bits(path.relevance[index])} bits with {size_name(path.sizes[index], path.size_unit)}, "
        f"at a complexity of {path.complexity[index]:,.1f} bits"
    )


def _meaning(result: Result, protocol: str) -> str:
    plane = result.planes[protocol]
    if protocol == "paper":
        advice = "" if "held-out" in result.planes else " To choose a scheme, run the held-out protocol."
        return (
            "This protocol scores the same rows that it fits on, as the LZW paper does. That rewards "
            f"memorising, so use it only to compare with that paper.{advice} {SHUFFLED_RULE}"
        )
    advice = " Base your decisions on this protocol." if "paper" in result.planes else ""
    return (
        f"Each of {plane.documents:,} test rows is scored by models that were not fitted on it.{advice} The "
        "boundary is the most relevance known to be possible at each complexity. It comes from the reference "
        "model, so a better model would raise it, and every scheme would attain less. Areas run from a "
        f"complexity of 0 to the budget, {plane.budget:,g} bits."
    )


def _tables(plane: Plane, protocol: str) -> dict[str, Table]:
    if len(plane.schemes) == 1:
        return {}
    if protocol == "paper":
        return {"paper-scores": paper_table(plane)}
    ranking, costs = ranking_table(plane, measured=not plane.recommendations), costs_table(plane)
    return {"ranking": ranking} | ({"costs": costs} if costs else {})


def sections(result: Result) -> dict[str, Section]:
    """A section for each protocol, with the held-out one first."""
    found = {}
    for protocol in sorted(result.planes, key=lambda protocol: protocol != "held-out"):
        plane = result.planes[protocol]
        facts = [*_facts(plane), *_solver_error(plane.boundary)]
        if (truth := result.dataset.get("true_information")) is not None:
            facts.append(("True I(X;Y)", f"{bits(truth)} bits"))
        subject = (
            f"{len(plane.schemes)} schemes" if len(plane.schemes) > 1 else one_line(best_first(plane)[0])
        )
        title = f"{TITLES[protocol]}: {subject}"
        found[protocol] = Section(title, _meaning(result, protocol), facts, _tables(plane, protocol))
    return found


def layers_section(result: LayerResult) -> Section:
    facts = [] if result.boundary is None else list(_solver_error(result.boundary))
    title = f"The {one_line(result.estimator)} estimator"
    return Section(title, _ESTIMATORS.get(result.estimator, ""), facts, {"layers": layers_table(result)})


def headline(result: Result | LayerResult) -> str:
    if isinstance(result, LayerResult):
        return (
            f"{sized(len(result.layers), 'layers')} at {sized(len(result.steps), 'steps')}, "
            f"N = {result.samples:,} samples, H(Y) = {bits(result.label_entropy)} bits"
        )
    data = result.dataset
    entropy = f", label entropy H(Y) = {bits(data['label_entropy'])} bits" if "label_entropy" in data else ""
    return f"{data['rows']:,} rows, {label_reading(data)}{entropy}"


def label_values(dataset: dict[str, Any]) -> str:
    if extent := dataset.get("label_range"):
        return "from {0:,.6g} to {2:,.6g}, with the median {1:,.6g}".format(*extent)
    counts = dataset["classes"]
    largest = sorted(counts, key=lambda label: -counts[label])
    rest = f", and {len(largest) - _LISTED_CLASSES:,} more" if len(largest) > _LISTED_CLASSES else ""
    return ", ".join(f"{one_line(label)} ({counts[label]:,})" for label in largest[:_LISTED_CLASSES]) + rest


def _wrapped(text: str, indent: str = "", hanging: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=hanging or indent, break_on_hyphens=False
    )


def _table_text(table: Table) -> str:
    return textwrap.indent(table.text(WIDTH - 2), "  ")


def _decision_text(made: Decision) -> str:
    parts = [f"{_wrapped(made.verdict)}\n{_wrapped(made.meaning, '  ')}"]
    parts += [_table_text(made.table)] if made.table else []
    parts += [_wrapped(made.winners, "  ")] if made.winners else []
    lines = []
    for one in made.take_aways:
        lines += [_wrapped(one.title, "  "), *([f"    {one_line(one.command)}"] if one.command else [])]
    parts += ["\n".join(lines)] if lines else []
    return "\n\n".join(parts)


def _rules_text(rules: Rules) -> str:
    lines = [_wrapped(one_line(line), "  ", "      ") for line in rules.lines[:_LISTED_RULES]]
    if more := len(rules.lines) - len(lines):
        lines.append(f"  report.html has {more:,} more, and the rules of every size.")
    lines.append("  These are one fold's rules. `ibplane fit` learns from all the rows, and prints its own.")
    return "\n".join([_wrapped(f"Rules of {rules.title}"), *lines])


def _section_text(part: Section) -> str:
    hanging = " " * (4 + max((len(name) for name, _ in part.facts), default=0))
    facts = (_wrapped(line, "  ", hanging) for line in aligned(part.facts))
    head = "\n".join([part.title, _wrapped(part.meaning, "  "), *facts])
    return "\n\n".join([head, *map(_table_text, part.tables.values())])


def summary(result: AnyResult) -> str:
    """A result as text for the terminal: the decision, then each protocol's numbers and the ranking.

    Parameters
    ----------
    result
        From `analyze`, `analyze_layers`, `analyze_search` or `load_result`.

    Returns
    -------
    str
        Without the warnings, which are in `result.warnings`.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> "Held-out protocol: words-chi2" in summary(result)
    True
    """
    check_results([result])
    if isinstance(result, LayerResult):
        return f"{headline(result)}\n\n{_section_text(layers_section(result))}"
    if isinstance(result, SearchResult):
        parts = [_wrapped(f"{dataset_name(result)}: {search_headline(result)}")]
        parts += [
            _decision_text(search_decision(result)),
            *map(_section_text, search_sections(result).values()),
        ]
        return "\n\n".join(parts)
    parts = [f"{dataset_name(result)}: {headline(result)}\n{_wrapped(label_values(result.dataset), '  ')}"]
    if columns := columns_part(result):
        parts += [_wrapped(columns.verdict), _table_text(columns.table(_LISTED_COLUMNS))]
    parts += [_decision_text(made)] if (made := decision(result)) else []
    parts += [_rules_text(one) for sizes in rules_of(result).values() for one in sizes if one.chosen]
    parts += map(_section_text, sections(result).values())
    if result.failures:
        parts.append(_wrapped(f"Failed, and left out: {one_line(', '.join(result.failures))}"))
    return "\n\n".join([*parts, _wrapped(IPAR_MEANING)])


def overview(results: Iterable[Result]) -> str:
    """The share of the area that each scheme attains on each dataset, as text for the terminal.

    Parameters
    ----------
    results
        One for each dataset, or for each dataset and seed, with a protocol in common.

    Returns
    -------
    str
        A row for each dataset, which also names its reference model.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> overview([result]).split()[:2]
    ['dataset', 'reference']
    """
    return overview_tables(list(results))[0].text()
