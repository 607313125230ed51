"""Write labelled texts in each format, with other libraries' writers."""

import csv
import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

TEXTS = [
    "Lunch at noon, or later?",
    'She said "call me" and left',
    "You won a £900 prize; reply now",
    "NA",
    "It’s raining in the café garden",
    "Claim your free ringtone today",
    "See you at the station tonight",
    "Urgent: your account is locked",
]
LABELS = ["ham", "ham", "spam", "ham", "ham", "spam", "ham", "spam"]
ROWS = list(zip(TEXTS, LABELS, strict=True))
HEADER = ("text", "label")


def delimited(rows, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(data := io.BytesIO())
    return data.getvalue()


def parquet(columns):
    pl.DataFrame(columns).write_parquet(data := io.BytesIO())
    return data.getvalue()


def arrow_table(columns, **features):
    """With the metadata of Hugging Face's `datasets`, if class names are given for a column."""
    about = {name: {"names": names, "_type": "ClassLabel"} for name, names in features.items()}
    return pa.table(columns).replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": about}})}
    )


def arrow_parquet(columns, **features):
    pq.write_table(arrow_table(columns, **features), data := io.BytesIO())
    return data.getvalue()


def arrow_stream(columns, **features):
    table = arrow_table(columns, **features)
    with pa.ipc.new_stream(data := io.BytesIO(), table.schema) as writer:
        writer.write(table)
    return data.getvalue()


def npy(array):
    np.save(data := io.BytesIO(), array)
    return data.getvalue()


def npz(**arrays):
    np.savez(data := io.BytesIO(), **arrays)
    return data.getvalue()


def lines(items):
    return "".join(f"{item}\n" for item in items)


def jsonl(records):
    return lines(map(json.dumps, records))


def table(**columns):
    return delimited([columns, *zip(*columns.values(), strict=True)])


def archive(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as out:
        for name, content in files.items():
            out.writestr(name, content)
    return data.getvalue()


def write(path, content):
    """Write text, bytes, or a folder given as a dict by relative path."""
    if isinstance(content, dict):
        for name, inner in content.items():
            write(path / name, inner)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _frame(rows):
    return pd.DataFrame(rows, columns=HEADER)


def _class_files(rows):
    return {f"{name}.txt": "".join(f"{t}\n" for t, y in rows if y == name) for _, name in rows}


TABLES = {
    "csv": lambda rows: delimited([HEADER, *rows], lineterminator="\r\n"),
    "csv.gz": lambda rows: gzip.compress(delimited([HEADER, *rows], quoting=csv.QUOTE_ALL).encode()),
    "tsv": lambda rows: delimited([HEADER, *rows], delimiter="\t"),
    "semicolons": lambda rows: delimited([HEADER, *rows], delimiter=";").encode("utf-16"),
    "json": lambda rows: _frame(rows).to_json(orient="records", indent=1),
    "jsonl": lambda rows: "".join(
        json.dumps({"text": t, "label": y}, ensure_ascii=False) + "\n" for t, y in rows
    ),
    "json-columns": lambda rows: _frame(rows).to_json(),
    "parquet": lambda rows: parquet({"text": [t for t, _ in rows], "label": [y for _, y in rows]}),
    "xlsx": lambda rows: workbook(Data=[HEADER, *rows]),
}
LINES = {
    "fasttext": lambda rows: "".join(f"__label__{y} {t}\n" for t, y in rows),
    "labelled": lambda rows: "".join(f"{y} {t}\n" for t, y in rows),
    "tabbed": lambda rows: "".join(f"{y}\t{t}\n" for t, y in rows),
    "class-files": _class_files,
    "class-folders": lambda rows: {f"{y}/{index}.txt": t for index, (t, y) in enumerate(rows)},
}


def said(corpus):
    return "\n".join(corpus.notes + corpus.warnings)


def numbers(corpus):
    """The vectors, or the numeric columns of a table."""
    return corpus.vectors if corpus.other is None else corpus.other.numbers
