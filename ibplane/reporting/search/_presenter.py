"""The page of a search."""

from functools import partial

from ibplane.analysis import SearchChoice, SearchResult
from ibplane.reporting._commands import rerun_section
from ibplane.reporting._page import Page, Plot, Section, present
from ibplane.reporting._wording import dataset_name, share, sized
from ibplane.reporting.search._answer import answer
from ibplane.reporting.search._chart import search_chart
from ibplane.reporting.search._commands import point_commands, search_call
from ibplane.reporting.search._wording import LIMIT, MEASURES, metric_name, quality
from ibplane.reporting.tables._table import Table

_FIRST_ROWS = 8  # of the table on the first screen
_TERMS = {
    "exact search": "Search by the original vectors. Here every search compares each query with every "
    "document: no approximate index is built, and no speed is measured.",
    "recall@10": "The share of exact search's first ten documents that are still among the first ten.",
    "nDCG@10": "How well the first ten documents agree with the judgments, as trec_eval scores it. It is 1 "
    "for the best possible order.",
    "rescoring": "Taking the best candidates by the codes, and ranking those by the original vectors.",
    LIMIT: "What an ideal code would reach if the vectors were normally distributed. It is a guide to what "
    "is left to gain; vectors that form clusters can beat it.",
}


def _candidates(result: SearchResult, choice: SearchChoice) -> str:
    if choice.share >= result.rescoring_share and not result.settings["rescore"]:
        return "not needed"
    needed = choice.rescore_needed
    return f"over {result.dataset['most_rescored']:,}" if needed is None else f"{needed:,}"


def _size(result: SearchResult, choice: SearchChoice) -> str | None:
    unit = result.schemes[choice.scheme].size_unit
    return None if unit == "code" else sized(choice.size, unit)


def _best_codes(result: SearchResult) -> Table:
    """An engine's codes, or else the best code of each size; of many, those nearest to the answer."""
    choices = result.choices()
    if not result.settings["engine"] and len(choices) > _FIRST_ROWS:
        choices = [*{one.stored_bytes: one for one in reversed(choices)}.values()][::-1]
        chosen = choices.index(result.recommendation) if result.recommendation in choices else 0
        choices = choices[: max(chosen + 3, _FIRST_ROWS)][-_FIRST_ROWS:]
    rescoring = f"to rescore for {share(result.rescoring_share)}"
    records = [
        {
            "code": one.scheme,
            "size": _size(result, one),
            "bytes": f"{one.stored_bytes:,}",
            **{MEASURES[measure]: quality(getattr(one, measure)) for measure in result.measures},
            rescoring: _candidates(result, one) if result.dataset["most_rescored"] else None,
        }
        for one in choices
    ]
    return Table.of(records, name="best-codes").without_empty_columns()


def _by_bytes(result: SearchResult, measure: str) -> Table:
    """Where a scheme has two sizes of equal bytes, the larger is shown."""
    rows: dict[int, dict[str, str]] = {count: {"bytes": f"{count:,}"} for count in result.limit.stored_bytes}
    curves = {**result.schemes, LIMIT: result.limit}
    for name, curve in curves.items():
        for count, value in zip(curve.stored_bytes, getattr(curve, measure), strict=True):
            rows[count][name] = quality(value)
    header = ["bytes", *curves]
    return Table(header, [list(map(row.get, header)) for row in rows.values()], name=measure)


def _every_point(result: SearchResult) -> Table:
    names = [f"{measure}{end}" for measure in result.measures for end in ("", "_low", "_high")]
    records = [
        {
            "scheme": name,
            "size": size,
            "stored_bits": curve.stored_bits[at],
            **{one: float(getattr(curve, one)[at]) for one in names},
            "rescore_needed": curve.rescore_needed[at] if curve.rescore_needed else None,
            "encoder_bytes": curve.encoder_bytes[at] if curve.encoder_bytes else None,
        }
        for name, curve in {**result.schemes, LIMIT: result.limit}.items()
        for at, size in enumerate(curve.sizes)
    ]
    return Table.of(records, keys=2, name="search")


def _notes(result: SearchResult) -> list[str]:
    data, whole, notes = result.dataset, result.whole, []
    if data["corpus_size"]:
        notes.append(f"The figures for {data['corpus_size']:,} documents follow the trend among fewer.")
    if data["queries_left_out_of_results"]:
        count = data["queries_left_out_of_results"]
        notes.append(f"Queries that are documents too ({count:,}) do not find themselves.")
    if data["judgments"] and data["queries_given"] > data["queries"]:
        notes.append(f"Queries without judgments ({data['queries_given'] - data['queries']:,}) are left out.")
    if whole.ndcg is not None:
        notes.append(f"Exact search has an nDCG@10 of {whole.ndcg:.4f}.")
    return notes


@present.register
def search_page(result: SearchResult) -> Page:
    data, commands, points = result.dataset, point_commands(result), _every_point(result)
    queries = f"{data['queries']:,} " + ("held-out " if data["queries_given"] is None else "")
    tables = [block for one in result.measures for block in (f"{MEASURES[one]}:", _by_bytes(result, one))]
    return Page(
        title=dataset_name(result),
        read=f"{data['searched']:,} distinct documents of {sized(data['dimensions'], 'coordinates')}, "
        f"{queries}{'query' if data['queries'] == 1 else 'queries'}, by {metric_name(result)}",
        notes=_notes(result),
        answer=answer(result),
        evidence=[_best_codes(result)],
        plots=[
            Plot(
                name=measure,
                chart=partial(search_chart, result, measure),
                axes=["stored-bytes", "stored-bits"],
                commands=commands,
            )
            for measure in sorted(result.measures, key=lambda measure: measure != result.measure)
        ],
        details=[
            Section("By stored bytes", [*tables, Section("Every point", [points])]),
            rerun_section(result, search_call(result)),
        ],
        terms=_TERMS,
        warnings=result.warnings,
        files={"search.csv": points.to_csv},
    )
