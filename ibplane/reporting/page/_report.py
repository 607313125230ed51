"""report.html: one file that needs no network."""

import base64
import functools
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ibplane.analysis import LayerResult, Result, SearchResult
from ibplane.reporting._columns import columns_part, rules_of
from ibplane.reporting._commands import python_call
from ibplane.reporting._decision import decision
from ibplane.reporting._section import Fact
from ibplane.reporting._seeds import by_dataset, seed_of
from ibplane.reporting._summary import IPAR_MEANING, headline, label_values, layers_section, sections
from ibplane.reporting._wording import (
    TITLES,
    UNNAMED,
    best_first,
    dataset_name,
    file_stems,
    one_line,
    percent,
    visible_atom,
)
from ibplane.reporting.figures._chart import COMPLEXITY, X_AXES, Look
from ibplane.reporting.figures._choices import AnyResult, chosen_charts, chosen_styles
from ibplane.reporting.figures._scheme_chart import has_stored_bits
from ibplane.reporting.figures._styles import Style
from ibplane.reporting.page._chart_json import chart_json
from ibplane.reporting.search._answer import search_call, search_decision
from ibplane.reporting.search._tables import search_points, search_sections
from ibplane.reporting.search._wording import search_headline
from ibplane.reporting.tables._documents import doubtful_table
from ibplane.reporting.tables._overview import overview_tables
from ibplane.reporting.tables._scores import (
    points_table,
    steps_table,
)
from ibplane.reporting.tables._table import Table

# Each script uses those before it.
_SCRIPTS = ("dom", "frame", "chart", "legend", "reading", "export", "explorer", "tables")


def _views(result: AnyResult, protocol: str | None, styles: dict[str, Style]) -> list[dict[str, Any]]:
    """One plane by each x axis that it has."""
    stored = isinstance(result, Result) and has_stored_bits(result.planes[protocol or ""])
    axes = X_AXES if stored else [COMPLEXITY]
    return [chart_json(chosen_charts(result, protocol, styles, Look(x=x))[0]) for x in axes]


def _listed(values: Mapping[str, Any]) -> str:
    shown = (f"{value:.4g}" if isinstance(value, float) else value for value in values.values())
    return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in zip(values, shown, strict=True))


def _data_facts(result: Result) -> Iterator[Fact]:
    data = result.dataset
    for title, key, words in (
        ("Vectors", "dimensions", "coordinates"),
        ("Duplicates", "duplicates", "rows repeat an earlier sample"),
        ("Conflicts", "conflicts", "samples have more than one label"),
        ("Groups", "groups", "groups"),
    ):
        if data.get(key) is not None:
            yield title, f"{data[key]:,} {words}"
    for title, key in ("Splits", "splits"), ("Samples in two splits", "split_overlap"):
        if data.get(key):
            yield title, _listed(data[key])
    if "sha256" in data:
        yield "SHA-256", data["sha256"]


def _method(result: Result) -> Iterator[Fact]:
    for protocol, plane in result.planes.items():
        yield TITLES[protocol], _listed(plane.method)
    if model := result.settings.get("embed"):
        yield "Embedding model", f"{model}, revision {result.settings.get('embed_revision') or 'unknown'}"
    yield "Versions", _listed(result.versions)


def _saved_forms(table: Table) -> dict[str, Any]:
    """The table as it is shown, in each format that the page can save."""
    return {"csv": [asdict(table.csv_lines())], "tex": [asdict(part) for part in table.latex_lines()]}


def _dataset(result: Result, stem: str, styles: dict[str, Style]) -> dict[str, Any]:
    """The names of the files that are saved from its part of the page start with `stem`."""
    found, rows = sections(result), result.dataset["rows"]
    order = best_first(first := result.planes[next(iter(found))])
    classes = [
        [label, f"{count:,}", percent(count / rows)] for label, count in result.dataset["classes"].items()
    ]
    planes = [
        {
            "section": section,
            "views": _views(result, protocol, styles),
            "points": points_table(result.planes[protocol]),
            "stem": f"{stem}-{protocol}",
        }
        for protocol, section in found.items()
    ]
    return {
        "name": dataset_name(result),
        "stem": stem,
        "headline": headline(result),
        "columns": columns_part(result),
        "rules": rules_of(result),
        "decision": decision(result),
        "warnings": result.warnings,
        "planes": planes,
        "doubtful": result.documents and doubtful_table(result.documents),
        "failures": result.failures,
        "atoms": {name: result.atoms[name] for name in order if name in result.atoms},
        "without_atoms": [name for name in order if name not in result.atoms],
        "unreadable": [name for name in order if first.schemes[name].readable is False],
        "classes": Table(["class", "rows", "share"], classes) if classes else None,
        "label_values": label_values(result.dataset),
        "data": list(_data_facts(result)),
        "command": result.command,
        "call": python_call(result),
        "method": list(_method(result)),
    }


def _network(result: LayerResult) -> dict[str, Any]:
    views = _views(result, None, chosen_styles([result], None, Look()))
    plane = {
        "section": layers_section(result),
        "views": views,
        "points": steps_table(result),
        "stem": f"layers-{file_stems([result.estimator])[0]}",
    }
    method = [("Settings", _listed(result.settings)), ("Versions", _listed(result.versions))]
    return {"headline": headline(result), "warnings": result.warnings, "plane": plane, "method": method}


def _search(result: SearchResult) -> dict[str, Any]:
    styles, (stem,) = chosen_styles([result], None, Look()), file_stems([result.dataset["name"]])
    planes = [
        {
            "section": section,
            "views": _views(result, measure, styles),
            "points": search_points(result, measure),
            "stem": f"{stem}-{measure}",
        }
        for measure, section in search_sections(result).items()
    ]
    settings = {key: value for key, value in result.settings.items() if value not in (None, "")}
    return {
        "stem": stem,
        "headline": search_headline(result),
        "decision": search_decision(result),
        "warnings": result.warnings,
        "planes": planes,
        "command": result.command or search_call(result),
        "method": [
            ("Settings", _listed(settings)),
            ("SHA-256", result.dataset["sha256"]),
            ("Versions", _listed(result.versions)),
        ],
    }


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ibplane.reporting", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # which takes longer than the one rendering that it would speed up
    )
    environment.filters.update(one_line=one_line, visible_atom=visible_atom, saved_forms=_saved_forms)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("report.html")


def _page(title: str, svg: bytes, listing: Mapping[str, str], **content: Any) -> str:
    folder = files("ibplane.reporting") / "page"
    parts = ((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    script = "\n".join(['"use strict";', *parts])
    return _template().render(
        {"overview": None, "network": None, "search": None, "datasets": [], **content},
        title=title,
        picture=f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
        listing=listing,
        style=Markup((folder / "report.css").read_text(encoding="utf-8")),
        script=Markup(script),
        # The page's policy lets this one script run, and loads nothing.
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        ipar_meaning=IPAR_MEANING,
    )


def report(result: AnyResult, svg: bytes, listing: Mapping[str, str]) -> str:
    """`svg` stands in where scripts do not run; `listing` is the SHA-256 of each file beside the report."""
    if isinstance(result, LayerResult):
        return _page(dataset_name(result), svg, listing, network=_network(result))
    title = f"the {UNNAMED}" if dataset_name(result) == UNNAMED else dataset_name(result)
    if isinstance(result, SearchResult):
        return _page(title, svg, listing, search=_search(result))
    (stem,) = file_stems([result.dataset["name"]])
    return _page(
        title, svg, listing, datasets=[_dataset(result, stem, chosen_styles([result], None, Look()))]
    )


def overview_report(results: Sequence[Result], svg: bytes, listing: Mapping[str, str]) -> str:
    styles, (shares, ratios) = chosen_styles(results, None, Look()), overview_tables(results)
    datasets, parts = by_dataset(results), []
    for runs, stem in zip(datasets, file_stems([runs[0].dataset["name"] for runs in datasets]), strict=True):
        parts.append(part := _dataset(runs[0], stem, styles))
        if len(runs) > 1:  # its part of the page is that of the first seed
            part["name"] += f", seed {seed_of(runs[0])}"
    title = f"{len(datasets)} dataset{'s' * (len(datasets) > 1)}"
    return _page(title, svg, listing, overview={"shares": shares, "ratios": ratios}, datasets=parts)
