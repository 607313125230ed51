"""Each scored row under the reference model: all of them for a spreadsheet, and the doubtful ones."""

import functools
from itertools import chain, repeat

import numpy as np

from ibplane._files import inert
from ibplane.analysis import Documents
from ibplane.reporting._page import Section
from ibplane.reporting._wording import one_line
from ibplane.reporting.tables._table import Table, csv_text

_HEADER = "row", "label", "prediction", "information", "text"
_SHOWN = 20


def _cell(text: object) -> str:
    return inert(one_line(text))


def documents_csv(documents: Documents, *, quoted: bool) -> str:
    """It may have millions of rows, so each label is made safe once and numbers are not examined."""
    label = functools.cache(_cell)
    rows = zip(
        documents.row.astype(int).tolist(),
        map(label, documents.label),
        map(label, documents.prediction),
        map("{:z.6f}".format, documents.information.tolist()),
        map(_cell, documents.text) if quoted and documents.text else repeat(""),
        strict=False,
    )
    return csv_text(chain([_HEADER], rows))


def doubtful_section(documents: Documents, *, classes: bool, quoted: bool) -> Section:
    """The rows whose label the reference model contradicts most."""
    wrong = np.flatnonzero(np.array(documents.label, object) != np.array(documents.prediction, object))
    worst = wrong[np.argsort(documents.information[wrong], kind="stable")[:_SHOWN]]
    rows = [
        [
            int(documents.row[at]),
            documents.label[at],
            documents.prediction[at],
            f"{documents.information[at]:.6f}",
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
            Table(_HEADER, rows, name="doubtful-labels").without_empty_columns() if rows else None,
        ],
    )
