"""The papers' datasets by name: from $IBPLANE_DATA, then the cache, then by download."""

import csv
import gzip
import hashlib
import io
import os
import time
from collections.abc import Iterator
from pathlib import Path

from ibplane._files import cache_folder, write_file
from ibplane.datasets._bytes import File
from ibplane.datasets._catalog import DATASETS, Dataset, Source
from ibplane.datasets._corpus import concatenate
from ibplane.datasets._formats import read_tables
from ibplane.datasets._rows import Rows

_HOST = "https://raw.githubusercontent.com"
_TIMEOUT = 30
_PAUSES = (1.0, 3.0)  # seconds before each further attempt


def find_dataset(name: str) -> Path | None:
    """The dataset's file, downloaded if need be; None if there is no dataset of that name."""
    folder = os.environ.get("IBPLANE_DATA")
    if folder and (path := Path(folder, f"{name}.csv.gz").expanduser()).is_file():
        return path
    if name not in DATASETS:
        return None
    if not (path := cache_folder() / f"{name}.csv.gz").is_file():
        _save(path, list(_rows(name, DATASETS[name])))
    return path


def subset_sentence(file_name: str, rows: int) -> str | None:
    name = file_name.removesuffix(".csv.gz")
    if name == file_name or name not in DATASETS or rows >= DATASETS[name].rows:
        return None
    return f"These data are a subset of {name}: {rows:,} of its {DATASETS[name].rows:,} rows."


def _rows(name: str, dataset: Dataset) -> Iterator[list[str]]:
    rows = []
    for source in dataset.sources:
        tables = read_tables(File(name, _download(name, source)), dataset.options)
        corpus = concatenate(Rows(dataset.options).parts(tables))
        for text, code in zip(corpus.texts, corpus.labels, strict=True):
            label = source.label or (dataset.classes[code] if dataset.classes else code)
            if label is not None:
                rows.append([text, label, *filter(None, [source.split])])
    yield ["text", "label", "split"][: len(rows[0])]
    yield from sorted(rows, key=lambda row: row[1]) if dataset.by_class else rows


def _download(name: str, source: Source) -> bytes:
    import pooch

    url = f"{_HOST}/{source.path}"
    remedy = f"try again, or set IBPLANE_DATA to a folder that holds {name}.csv.gz (columns text and label)"
    # pooch.retrieve would log to stderr, which only a change of global state could stop.
    fetch = pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=1 << 16)
    for pause in 0, *_PAUSES:
        time.sleep(pause)
        try:
            fetch(url, content := io.BytesIO(), None)
        except OSError as error:
            response = getattr(error, "response", None)
            cause = error.strerror or getattr(response, "reason", None) or "no connection, or it was cut off"
            fault = f"could not download {name} from {url} ({cause})"
            if getattr(response, "status_code", None) in (404, 410):
                break
        else:
            if hashlib.sha256(content.getvalue()).hexdigest() == source.sha256:
                return content.getvalue()
            fault = f"the download of {name} from {url} has the wrong checksum"
    raise OSError(f"{fault}; {remedy}")


def _save(path: Path, rows: list[list[str]]) -> None:
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    write_file(path, gzip.compress(text.getvalue().encode(), compresslevel=6, mtime=0))
