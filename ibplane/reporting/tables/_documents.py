"""Each scored row under the reference model: all of them for a spreadsheet, and the doubtful ones."""

import csv
import functools
import io

import numpy as np

from ibplane._files import inert
from ibplane.analysis import Documents
from ibplane.reporting._wording import one_line
from ibplane.reporting.tables._table import Table

COLUMNS = ("row", "label", "prediction", "information", "text")
_SHOWN = 20


def _cell(text: str) -> str:
    return inert(one_line(text))


def documents_csv(documents: Documents) -> str:
    file, label = io.StringIO(), functools.cache(_cell)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows(
        zip(
            documents.row.astype(np.int64).tolist(),
            map(label, documents.label),
            map(label, documents.prediction),
            (f"{value:z.6f}" for value in documents.information.tolist()),
            map(_cell, documents.text or [""] * len(documents.row)),
            strict=True,
        )
    )
    return file.getvalue()


def doubtful_table(documents: Documents) -> Table | None:
    """The rows whose label the reference model contradicts most; None if it contradicts none."""
    wrong = np.array(documents.label, object) != np.array(documents.prediction, object)
    doubtful = np.flatnonzero(wrong & (documents.information < 0))
    if not len(doubtful):
        return None
    worst = doubtful[np.argsort(documents.information[doubtful], kind="stable")[:_SHOWN]]
    texts = any(documents.text)
    rows = [
        [
            int(documents.row[at]),
            documents.label[at],
            documents.prediction[at],
            f"{documents.information[at]:z.2f}",
            *([documents.text[at]] if texts else []),
        ]
        for at in worst
    ]
    notes = [
        f"The reference model disagrees with the label of {len(doubtful):,} of {len(wrong):,} test rows.",
        "Information is log2 p(label | sample) - log2 p(label), in bits. The lower it is, the more the "
        "sample points to another label. The label may be wrong, or the row may just be hard.",
        "Rows count from 1, and documents.csv has them all.",
    ]
    return Table(COLUMNS[: 4 + texts], rows, notes)
