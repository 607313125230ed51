"""What a search is judged by: qrels files, the ids of rows, and folders in BEIR's layout."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ibplane._samples import Cells, name_key, number
from ibplane.datasets._bytes import File
from ibplane.datasets._clues import is_number
from ibplane.datasets._formats import binary_format, read_tables
from ibplane.datasets._load import load_texts
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._tree import dataset_name
from ibplane.datasets._words import about, listing, spelling

# Names of an id column without spaces or marks, the likeliest first.
_ID_NAMES = {
    "document": ("id", "ids", "docid", "documentid", "corpusid", "pid", "passageid", "docno"),
    "query": ("id", "ids", "qid", "queryid", "topicid"),
}
_QRELS_COLUMNS = {"q(?!0$)|topic": 0, "doc|corpus|p": -2, "score|rel|grade|label": -1}
_QRELS_SPLITS = ("test", "dev", "train")
_QRELS_FORMS = "a line is 'query 0 document grade' as in TREC, or 'query<tab>document<tab>grade' as in BEIR"


def _tables(path: Path, **options: Any) -> Iterator[Table]:
    return read_tables(File(path.name, path), Options.of(labelled=False, streamed=True, **options))


def _lines(path: Path) -> list[str]:
    with spelling("none"):  # the options of the data do not reach this file
        return load_texts(path, format="lines", header=False).texts


def _key(name: str) -> str:
    return name_key(name).replace(" ", "")


def _fields(line: str) -> list[str]:
    """Tabs come first, as an id between them may hold spaces."""
    words = line.split()
    if len(words) == 4 and words[1] in ("0", "Q0"):  # TREC's, with any mix of tabs and spaces
        return words
    for separator in "\t", ",", ";":
        if len(parts := line.strip().split(separator)) in (3, 4):
            return [part.strip().strip('"') for part in parts]
    return words


def _qrels_rows(path: Path) -> Iterator[list[str]]:
    """The fields of each line. A table of records gives its names as a first line."""
    if binary_format(File(path.name, path)) or {".json", ".jsonl"} & {*path.suffixes}:
        for piece, table in enumerate(_tables(path)):
            if not piece:
                yield table.names
            yield from map(list, zip(*(cells.texts for cells in table.columns), strict=True))
    else:
        yield from map(_fields, _lines(path))


def _column_named(header: list[str], start: str, usual: int) -> int:
    """The first column whose name starts with this pattern, or else its place in TREC's order."""
    return next((at for at, name in enumerate(header) if re.match(start, _key(name))), usual)


def load_judgments(path: str | os.PathLike[str]) -> list[tuple[str, str, float]]:
    """The query, the document and the grade of each line of a qrels file, with or without a header."""
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"{path} is not a file; give a qrels file, in which {_QRELS_FORMS}")
    judgments, columns, width = [], list(_QRELS_COLUMNS.values()), None
    for line, fields in enumerate(_qrels_rows(path), 1):
        if not fields:
            continue
        if width is None and (width := len(fields)) in (3, 4) and not any(map(is_number, fields)):
            columns = [_column_named(fields, *usual) for usual in _QRELS_COLUMNS.items()]
        elif len(fields) == width in (3, 4) and is_number(fields[columns[2]]):
            query, document, grade = (fields[column] for column in columns)
            judgments.append((query, document, number(grade) or 0.0))
        else:
            raise ValueError(
                f"{path.name}: line {line} ({' '.join(fields)!r:.60}) is no judgment; {_QRELS_FORMS}"
            )
    if not judgments:
        raise ValueError(f"{path.name} holds no judgments; {_QRELS_FORMS}")
    return judgments


def _id_column(table: Table, noun: str) -> Cells | None:
    columns = {_key(cells.name): cells for cells in reversed(table.columns)}
    if table.names == ["", ""]:  # as in MS MARCO: an id, a tab and the text
        ids = table.columns[0].texts
        return table.columns[0] if len(set(ids)) == len(ids) and " " not in "".join(ids) else None
    return next((columns[name] for name in _ID_NAMES[noun] if name in columns), None)


def load_ids(path: str | os.PathLike[str], noun: str, **options: Any) -> list[str] | None:
    """The id column of a file of documents or of queries, as `noun` says; None if it has none."""
    if not (path := Path(path).expanduser()).is_file():
        return None
    ids: list[str] = []
    with about(path.name):
        for table in _tables(path, **options):
            if (column := _id_column(table, noun)) is None:
                return None
            ids += column.texts
    return ids


def load_id_list(path: str | os.PathLike[str], noun: str) -> list[str]:
    """From a file that is given for its ids: a table's id column, or else one id a line."""
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"{path} is not a file; give one with the id of each {noun}, one a line")
    if (ids := load_ids(path, noun)) is not None:
        return ids
    return load_texts(path).texts if binary_format(File(path.name, path)) else [*filter(None, _lines(path))]


@dataclass(frozen=True)
class BeirFolder:
    corpus: Path
    text_columns: list[str]  # BEIR puts a document's title before its text
    queries: Path | None
    judgments: Path | None


def beir_folder(folder: str | os.PathLike[str]) -> BeirFolder | None:
    """The files of a folder that holds corpus.jsonl, and perhaps queries.jsonl and qrels/test.tsv."""

    def files(place: Path) -> dict[str, Path]:
        children = sorted(place.iterdir(), reverse=True) if place.is_dir() else []
        found = {dataset_name(child.name): child for child in children if child.is_file()}
        return found | {child.stem: child for child in children if child.suffix == ".jsonl"}

    own = files(folder := Path(folder).expanduser())
    if "corpus" not in own:
        return None
    qrels = files(folder / "qrels")
    chosen = [qrels[split] for split in _QRELS_SPLITS if split in qrels][:1] or [*qrels.values()]
    if len(chosen) > 1:
        raise ValueError(
            f"{folder / 'qrels'} holds {listing(sorted(path.name for path in chosen))}; "
            "name the one to use test.tsv"
        )
    with about(own["corpus"].name):
        names = next(_tables(own["corpus"])).names
    return BeirFolder(
        own["corpus"],
        [name for name in ("title", "text") if name in names],
        own.get("queries"),
        chosen[0] if chosen else own.get("qrels"),
    )
