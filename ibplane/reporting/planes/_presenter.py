"""The page of one dataset's planes."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import partial
from typing import Any

from ibplane._options import Options
from ibplane._samples import kind_named
from ibplane.analysis import CLEAR_LEAD, Plane, Result
from ibplane.reporting._columns import columns_data, columns_table, columns_verdict, rules_section
from ibplane.reporting._commands import call, command_line, facts_of, rerun_section
from ibplane.reporting._page import Block, Command, Page, Plot, Section, present
from ibplane.reporting._wording import (
    PLANE_TERMS,
    best_first,
    bits,
    dataset_name,
    kept,
    percent,
    ratio_with_error,
    solver_error,
    visible_atom,
)
from ibplane.reporting.figures._scheme_chart import scheme_chart
from ibplane.reporting.planes._decision import decision, needs_table, other_commands, row_arguments
from ibplane.reporting.planes._documents import documents_csv, doubtful_section
from ibplane.reporting.planes._scores import (
    costs_table,
    paper_table,
    points_table,
    ranking_data,
    ranking_table,
)

TERMS = {
    **PLANE_TERMS,
    "boundary": "The most relevance known to be possible at each complexity. On held-out rows it comes from "
    "the reference model, so a better model would raise it.",
    "attained": "The area under a scheme's curve (Region II), as a share of the area under the boundary, "
    "from a complexity of 0 to the budget. 100% is best.",
    "IPAR": "The area between the boundary and the curve (Region I), divided by Region II. 0 is best, and "
    "above 20 it is mostly noise. ± is the error of measuring the areas with random points.",
    "at N": "The relevance of a scheme's curve at a complexity of N bits.",
    "vs next": "A scheme ties with the next in rank if the difference between them could be chance.",
    "accuracy, R²": "The share of the test rows' labels that are predicted from the code alone, or of the "
    "variance of a numeric label. A class's recall is the accuracy on its rows.",
    "size, bytes, encoder": "A scheme's own setting; the room that one code takes on disk; and the room "
    "that the fitted scheme takes. The file of a model also holds the decoder, and so is larger.",
    "need": "Each need gets the cheapest code that keeps 95% (--keep) of the best relevance among the "
    "schemes that meet it, or for vectors of the whole vector's. Codes are chosen on validation rows, and "
    "their figures are from the test rows.",
}
_MEANINGS = {
    "held-out": "Each of {:,} test rows is scored by models that were not fitted on it.",
    "paper": "This protocol scores the {:,} rows that it fits on, as the LZW paper does. That rewards "
    "memorising, so base no decision on it. Each scheme is scored over its own range of complexity, so the "
    "scores of two schemes cannot be compared. As a check, each is also run on shuffled labels; the real "
    f"ones count as better only if they attain over {100 * CLEAR_LEAD:.0f} percentage points more.",
}


def _read(dataset: dict[str, Any]) -> str:
    bins = dataset.get("label_bins")
    label = f"a numeric label cut into {bins} bins" if bins else f"{len(dataset['classes']):,} classes"
    return f"{dataset['rows']:,} rows, {label}"


def score_sentence(plane: Plane, protocol: str) -> str:
    """The IPAR of the best scheme."""
    name = best_first(plane)[0]
    path, of = plane.schemes[name], f", the best of {len(plane.schemes)}," if len(plane.schemes) > 1 else ""
    share = "" if path.attained is None else f", so it attains {percent(path.attained)} of the area"
    return f"By the {protocol} protocol, {name}{of} has IPAR {ratio_with_error(path)}{share}."


def _boundary_sentence(result: Result, plane: Plane) -> str:
    truth, reference = result.dataset.get("true_information"), plane.reference
    end = f"{bits(plane.boundary.relevance.max())} bits, the counted I(X;Y)"
    if reference:
        end = f"{kept(reference)}, by the reference model ({reference.name})"
    return f"The boundary ends at {end}." + (
        "" if truth is None else f" The true I(X;Y) is {bits(truth)} bits."
    )


def _scores_first(result: Result, planes: dict[str, Plane]) -> list[Block]:
    """The answer of `analyze`, which was asked for a plane and not for a choice."""
    pointer: Block = "To choose among all the schemes, call ibplane.compare."
    if result.data_arguments:
        line = command_line("compare", *result.data_arguments)
        pointer = Command("To choose among all the schemes, and get the command that fits the best:", line)
    elif result.command:
        pointer = "To choose among all the schemes for your own data, run: ibplane compare DATA"
    first, *others = (score_sentence(plane, protocol) for protocol, plane in planes.items())
    return [first, _boundary_sentence(result, next(iter(planes.values()))), *others, pointer]


def _protocol_section(plane: Plane, protocol: str) -> Section:
    reference = plane.reference
    leaders = [f"{one.scheme} from {one.from_bits:,g} bits" for one in plane.leaders]
    facts = {
        "label entropy": f"{bits(plane.label_entropy)} bits",
        "reference model": reference and f"{reference.name}: {kept(reference)}",
        "its 95% interval": reference and f"{' to '.join(map(bits, reference.relevance_interval))} bits",
        "whole vector": kept(plane.whole) if plane.whole and not plane.columns else None,
        "budget": plane.budget and f"{plane.budget:,g} bits",
        "leads on validation rows": ", ".join(leaders),
        "boundary's error": solver_error(plane.boundary),
        "method": plane.method,
    }
    points = Section("Every point", [points_table(plane, f"{protocol}-points")])
    meaning = _MEANINGS[protocol].format(plane.documents)
    return Section(f"{protocol.capitalize()} protocol", [meaning, facts_of(facts), points])


def _atom_sections(result: Result) -> Iterator[Section]:
    for scheme, classes in result.atoms.items():
        yield Section(scheme, [{label: " · ".join(map(visible_atom, top)) for label, top in classes.items()}])


def python_call(result: Result, *seed: str) -> str:
    """With variables for the user's own data. `seed` replaces the result's own, as in "rng=seed"."""
    options = {field.name: result.settings.get(field.name) for field in fields(Options)}
    options["rng"] = None if seed else options["seed"]
    own_reference = any(
        plane.reference and plane.reference.source == "user" for plane in result.planes.values()
    )
    return call(
        "ibplane.compare" if result.compared else "ibplane.analyze",
        kind_named(result.dataset["kind"]).variable,
        "labels",
        *row_arguments(result),
        *(["reference=reference"] if own_reference else []),
        *seed,
        schemes=result.settings.get("schemes"),
        target="number" if result.dataset.get("target") == "number" else None,
        **options | {"seed": None},
    )


def _axes(plane: Plane) -> list[str]:
    stored = plane.reference and any(path.stored_bits for path in plane.schemes.values())
    return ["complexity", "stored-bits", "stored-bytes"] if stored else ["complexity"]


@present.register
def plane_page(result: Result, *, quote_rows: bool = False) -> Page:
    planes = dict(sorted(result.planes.items()))  # This puts "held-out" before "paper".
    held_out, paper = planes.get("held-out"), planes.get("paper")
    answer = _scores_first(result, planes)
    evidence: list[Block] = [
        ranking_table(held_out) if held_out else None,
        paper_table(paper) if paper else None,
    ]
    details = [rules_section(held_out or result.planes["paper"])]
    files: dict[str, Callable[[], str]] = {}
    pictures: dict[str, str | None] = {"plane": None}
    if held_out:
        files |= {
            "ranking.csv": ranking_data(held_out).to_csv,
            "ranking.tex": ranking_table(held_out).to_latex,
        }
        codes = [needs_table(held_out), *other_commands(result)]
        if result.compared:
            answer = decision(result)
            evidence.append(codes.pop(0))
        elif held_out.recommendations:
            codes = [*decision(result), *codes]
        if held_out.columns:
            answer.append(columns_verdict(held_out))
            details.insert(0, Section("Columns", [columns_table(held_out)]))
            files["columns.csv"] = columns_data(held_out).to_csv
        elif held_out.whole and "stored-bytes" in _axes(held_out):
            pictures["plane-stored"] = "stored-bytes"
        details.insert(0, Section("Codes and their costs", [*codes, costs_table(held_out)]))
    details += [_protocol_section(plane, protocol) for protocol, plane in planes.items()]
    if documents := result.documents:
        files["documents.csv"] = partial(documents_csv, documents, quoted=quote_rows)
        details.append(
            doubtful_section(documents, classes=bool(result.dataset["classes"]), quoted=quote_rows)
        )
    return Page(
        title=dataset_name(result),
        read=_read(result.dataset),
        notes=result.notes,
        answer=answer,
        evidence=evidence,
        plots=[
            Plot(name=protocol, chart=partial(scheme_chart, result, protocol), axes=_axes(plane))
            for protocol, plane in planes.items()
        ],
        details=[
            *details,
            Section("Schemes that failed", [result.failures]),
            Section("Top atoms of each class", list(_atom_sections(result))),
            Section("Data", [facts_of(result.dataset | {"sha256": None})]),
            rerun_section(result, python_call(result)),
        ],
        terms=TERMS,
        warnings=result.warnings,
        files=files,
        pictures=pictures,
    )
