"""How a result shows itself at a prompt and in a notebook."""

import html
from collections.abc import Iterable, Iterator
from typing import Any

from ibplane._columns import aligned
from ibplane.analysis.results._ipar import beyond_budget
from ibplane.analysis.results._recommend import FEWEST_BYTES, packed_bytes


def label_reading(dataset: dict[str, Any]) -> str:
    """How the label was read."""
    bins = dataset.get("label_bins")
    return f"a numeric label cut into {bins} bins" if bins else f"{len(dataset['classes']):,} classes"


def _quality(scored: Any) -> str:
    return f"accuracy {scored.accuracy:.1%}" if scored.r2 is None else f"R² {scored.r2:z.3f}"


def _heading(result: Any) -> Iterator[str]:
    data = result.dataset
    yield f"{data['name']}: {data['rows']:,} rows, {label_reading(data)}"
    if plane := result.planes.get("held-out"):
        model = plane.reference
        yield f"held-out reference ({model.name}): {model.relevance:.3f} bits, {_quality(model)}"
        for need, best in plane.recommendations.items():
            stored = "" if best.stored_bits is None else f", stored in {packed_bytes(best.stored_bits):,} B"
            yield (
                f"{need}: {best.scheme} at size {best.size:,}{stored}; {_quality(best)}, "
                f"relevance {best.relevance:.3f} and complexity {best.complexity:,.1f} bits"
            )
        if plane.whole and "keep" in result.settings and FEWEST_BYTES not in plane.recommendations:
            yield f"{FEWEST_BYTES}: without reading labels, no code here keeps enough of the whole vector"
        if late := beyond_budget(plane):
            yield f"starting beyond the budget, so that the score says little: {', '.join(late)}"


def _scores(result: Any) -> Iterator[list[str]]:
    yield ["protocol", "scheme", "attained", "IPAR", "95% interval", "best I(Y;T), bits"]
    for protocol, plane in result.planes.items():
        for name in [rank.scheme for rank in plane.ranking] or plane.schemes:
            path = plane.schemes[name]
            ends = ("unbounded" if end is None else f"{end:.3f}" for end in path.ipar_interval or ())
            scores = ["", "undefined"] if path.ipar is None else [f"{path.attained:.1%}", f"{path.ipar:.3f}"]
            yield [protocol, name, *scores, " to ".join(ends), f"{path.relevance.max():.3f}"]


def as_text(result: Any) -> str:
    warnings = (f"warning: {text}" for text in result.warnings)
    return "\n".join([*_heading(result), *aligned(list(_scores(result))), *warnings])


def as_html(result: Any) -> str:
    def tagged(tag: str, texts: Iterable[str]) -> str:
        return "".join(f"<{tag} style='text-align:left'>{html.escape(text)}</{tag}>" for text in texts)

    (title, *lines), (head, *body) = _heading(result), _scores(result)
    rows = "".join(f"<tr>{tagged('td', row)}</tr>" for row in body)
    return (  # the classes keep MathJax away from labels that hold dollar signs
        f"<div class='tex2jax_ignore mathjax_ignore'>{tagged('h4', [title])}{tagged('div', lines)}"
        f"<table><thead><tr>{tagged('th', head)}</tr></thead><tbody>{rows}</tbody></table>"
        f"<ul>{tagged('li', result.warnings)}</ul></div>"
    )
