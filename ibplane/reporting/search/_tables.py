"""The figures of a search, by size and scheme."""

from typing import Any

from ibplane.analysis import SearchCurve, SearchResult
from ibplane.reporting._section import Section
from ibplane.reporting._wording import byte_size, size_name
from ibplane.reporting.search._wording import LIMIT, MEASURES, measures, quality
from ibplane.reporting.tables._table import Table

_MEANINGS = {
    "recall": "Recall@10 is the share of a query's ten nearest documents, by the original vectors, that are "
    "also its ten nearest by the codes. Each document is compressed by an encoder that was fitted on other "
    "documents. Each query is compared with every document: no index is built, and no speed is measured. "
    f"The {LIMIT} is what an ideal code would reach if the vectors were normally distributed. It is a guide "
    "to what is left to gain, and vectors that form clusters can beat it.",
    "ndcg": "nDCG@10 scores a query's first ten documents against the judgments, as trec_eval does. It is 1 "
    "for the best possible order. An interval shows how sure a code's difference from exact search is. A "
    "code can score above exact search by luck.",
}


def _by_bytes(result: SearchResult, measure: str) -> Table:
    """A row for each number of bytes. Where a scheme has two sizes of equal bytes, the larger is shown."""
    curves = [*result.schemes.values(), result.limit]
    columns = [dict(zip(curve.stored_bytes, getattr(curve, measure), strict=True)) for curve in curves]
    rows = [
        [f"{count:,}", *(quality(column.get(count)) for column in columns)] for count in sorted(columns[-1])
    ]
    return Table(["bytes", *result.schemes, LIMIT], rows)


def search_sections(result: SearchResult) -> dict[str, Section]:
    found = {}
    for measure in measures(result):
        facts, whole, given = [], result.whole, result.dataset["queries_given"]
        if measure == "ndcg":
            ends = f"95% interval {quality(whole.ndcg_low)} to {quality(whole.ndcg_high)}"
            facts.append(("Exact search", f"{whole.ndcg:.4f} ({ends})"))
            if unjudged := given - result.dataset["queries"]:
                facts.append(("Left out", f"{unjudged:,} of the {given:,} queries, which have no judgments"))
        title = f"{MEASURES[measure]} by stored bytes".replace("recall", "Recall")
        found[measure] = Section(title, _MEANINGS[measure], facts, {measure: _by_bytes(result, measure)})
    return found


def _curves(result: SearchResult) -> list[tuple[str, SearchCurve]]:
    return [*result.schemes.items(), (LIMIT, result.limit)]


def search_points(result: SearchResult, measure: str) -> Table:
    rows = []
    for name, curve in _curves(result):
        values, low, high = curve.measured(measure)
        rows += [
            [
                name,
                size_name(size, curve.size_unit).removeprefix("size "),
                f"{curve.stored_bytes[at]:,}",
                quality(values[at]),
                f"{quality(low[at])} to {quality(high[at])}",
                None if curve.encoder_bytes is None else byte_size(curve.encoder_bytes[at]),
            ]
            for at, size in enumerate(curve.sizes)
        ]
    header = ["scheme", "size", "bytes", MEASURES[measure], "95% interval", "encoder"]
    return Table(header, rows, keys=2).without_empty_columns()


def search_data(result: SearchResult) -> Table:
    """Every point as plain numbers, for a spreadsheet."""
    names = [f"{measure}{end}" for measure in measures(result) for end in ("", "_low", "_high")]
    rows: list[list[Any]] = [
        [name, size, curve.stored_bits[at], *(round(float(getattr(curve, one)[at]), 6) for one in names)]
        for name, curve in _curves(result)
        for at, size in enumerate(curve.sizes)
    ]
    return Table(["scheme", "size", "stored_bits", *names], rows)
