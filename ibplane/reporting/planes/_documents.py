"""Each scored row under the reference model: all of them for a spreadsheet, and the doubtful ones."""

import csv
import functools
import io

import numpy as np

from ibplane._files import inert
from ibplane.analysis import Documents
from ibplane.reporting._page import Section
from ibplane.reporting._wording import one_line
from ibplane.reporting.tables._table import Table

_COLUMNS = ("row", "label", "prediction", "information", "text")
_SHOWN = 20


def _cell(text: str) -> str:
    return inert(one_line(text))


def documents_csv(documents: Documents, *, quoted: bool) -> str:
    """Written column by column, which for a million rows is several times faster than a `Table`."""
    file, label = io.StringIO(), functools.cache(_cell)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows(
        zip(
            documents.row.astype(np.int64).tolist(),
            map(label, documents.label),
            map(label, documents.prediction),
            (f"{value:z.6f}" for value in documents.information.tolist()),
            map(_cell, documents.text if quoted and documents.text else [""] * len(documents.row)),
            strict=True,
        )
    )
    return file.getvalue()


def doubtful_section(documents: Documents, *, classes: bool, quoted: bool) -> Section:
    """The rows whose label the reference model contradicts most."""
    wrong = np.flatnonzero(np.array(documents.label, object) != np.array(documents.prediction, object))
    worst = wrong[np.argsort(documents.information[wrong], kind="stable")[:_SHOWN]]
    rows = [
        [
            int(documents.row[at]),
            documents.label[at],
            documents.prediction[at],
            f"{documents.information[at]:z.2f}",
            documents.text[at] if quoted and documents.text else None,
        ]
        for at in worst
        if documents.information[at] < 0
    ]
    count = (
        f"The reference model disagrees with the label of {len(wrong):,} of {len(documents.row):,} test rows."
    )
    return Section(
        "The likeliest wrong labels",
        [
            count if classes else None,  # a number is never predicted exactly
            "The lower its information, the more a row points to another label; or it may just be hard. Rows "
            "count from 1. documents.csv has them all, and --quote-rows adds their content.",
            Table(_COLUMNS, rows, name="doubtful-labels").without_empty_columns() if rows else None,
        ],
    )
