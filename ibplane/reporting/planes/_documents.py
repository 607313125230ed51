"""Each scored row under the reference model: all of them for a spreadsheet, and the doubtful ones."""

from collections.abc import Iterable

import numpy as np

from ibplane.analysis import Documents
from ibplane.reporting._page import Section
from ibplane.reporting.tables._table import Table

_SHOWN = 20


def _table(documents: Documents, places: Iterable[int], quoted: bool) -> Table:
    texts = documents.text if quoted else []
    rows = [
        [
            int(documents.row[at]),
            documents.label[at],
            documents.prediction[at],
            f"{documents.information[at]:z.6f}",
            texts[at] if texts else None,
        ]
        for at in places
    ]
    return Table(["row", "label", "prediction", "information", "text"], rows, name="doubtful-labels")


def documents_csv(documents: Documents, *, quoted: bool) -> str:
    return _table(documents, range(len(documents.row)), quoted).to_csv()


def doubtful_section(documents: Documents, *, classes: bool, quoted: bool) -> Section:
    """The rows whose label the reference model contradicts most."""
    wrong = np.flatnonzero(np.array(documents.label, object) != np.array(documents.prediction, object))
    worst = wrong[np.argsort(documents.information[wrong], kind="stable")[:_SHOWN]]
    table = _table(documents, worst[documents.information[worst] < 0], quoted)
    count = (
        f"The reference model disagrees with the label of {len(wrong):,} of {len(documents.row):,} test rows."
    )
    return Section(
        "The likeliest wrong labels",
        [
            count if classes else None,  # a number is never predicted exactly
            "The lower its information, the more a row points to another label; or it may just be hard. Rows "
            "count from 1. documents.csv has them all, and --quote-rows adds their content.",
            table.without_empty_columns() if table.rows else None,
        ],
    )
