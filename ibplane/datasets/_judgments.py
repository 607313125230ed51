"""What a search is judged by: qrels files, the ids of rows, and folders in BEIR's layout."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ibplane.datasets._bytes import File
from ibplane.datasets._clues import is_number, name_key
from ibplane.datasets._formats import is_binary_table, read_tables
from ibplane.datasets._layouts._opener import about
from ibplane.datasets._load import load_texts
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, cell_text, column_of
from ibplane.datasets._tree import dataset_name
from ibplane.datasets._words import listing, spelling

# Names of an id column without spaces or marks, the likeliest first.
_ID_NAMES = {
    "document": ("id", "ids", "docid", "documentid", "corpusid", "pid", "passageid", "docno"),
    "query": ("id", "ids", "qid", "queryid", "topicid"),
}
_QRELS_SPLITS = ("test", "dev", "train")
_QRELS_FORMS = "a line is 'query 0 document grade' as in TREC, or 'query<tab>document<tab>grade' as in BEIR"


def _tables(path: Path, **options: Any) -> Iterator[RawTable]:
    return read_tables(File(path.name, path), Options.of(labelled=False, streamed=True, **options))


def _lines(path: Path) -> list[str]:
    with spelling("none"):  # the options of the data do not reach this file
        return load_texts(path, format="lines", header=False).texts


def _key(name: str) -> str:
    return name_key(name).replace(" ", "")


def _fields(line: str) -> list[str]:
    """Tabs come first, as an id between them may hold spaces."""
    for separator in "\t", ",", ";":
        if len(parts := line.strip().split(separator)) in (3, 4):
            return [part.strip().strip('"') for part in parts]
    return line.split()


def _qrels_rows(path: Path) -> Iterator[list[str]]:
    """The fields of each line. A table of records gives its names as a first line."""
    if is_binary_table(File(path.name, path)) or {".json", ".jsonl"} & {*path.suffixes}:
        for piece, table in enumerate(_tables(path)):
            yield from [table.names] * (not piece)
            yield from ([cell_text(cell) or "" for cell in row] for row in table.rows)
    else:
        yield from map(_fields, _lines(path))


def _named_columns(header: list[str]) -> tuple[int, int, int]:
    """Those of the query, the document and the grade. Without telling names, they are in TREC's order."""
    keys = [*map(_key, header)]
    query = next((at for at, key in enumerate(keys) if key.startswith(("q", "topic")) and key != "q0"), 0)
    document = next((at for at, key in enumerate(keys) if key.startswith(("doc", "corpus", "p"))), -2)
    grade = next(
        (at for at, key in enumerate(keys) if key.startswith(("score", "rel", "grade", "label"))), -1
    )
    return query, document, grade


def load_judgments(path: str | os.PathLike[str]) -> list[tuple[str, str, float]]:
    """The query, the document and the grade of each line of a qrels file, with or without a header."""
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"{path} is not a file; give a qrels file, in which {_QRELS_FORMS}")
    judgments, columns, width = [], (0, -2, -1), None
    for number, fields in enumerate(_qrels_rows(path), 1):
        if not fields:
            continue
        if width is None and (width := len(fields)) in (3, 4) and not any(map(is_number, fields)):
            columns = _named_columns(fields)
        elif len(fields) == width in (3, 4) and is_number(fields[columns[2]]):
            query, document, grade = (fields[column] for column in columns)
            judgments.append((query, document, float(grade)))
        else:
            raise ValueError(
                f"{path.name}: line {number} ({' '.join(fields)!r:.60}) is no judgment; {_QRELS_FORMS}"
            )
    if not judgments:
        raise ValueError(f"{path.name} holds no judgments; {_QRELS_FORMS}")
    return judgments


def _id_column(table: RawTable, noun: str) -> int | None:
    keys = [*map(_key, table.names)]
    if named := [keys.index(name) for name in _ID_NAMES[noun] if name in keys]:
        return named[0]
    if len(keys) == 2 and not any(keys):  # as in MS MARCO: an id, a tab and the text
        cells = table.samples[0]
        return 0 if len(set(cells)) == len(cells) and not any(" " in cell for cell in cells) else None
    return None


def load_ids(path: str | os.PathLike[str], noun: str, **options: Any) -> list[str] | None:
    """The id column of a file of documents or of queries, as `noun` says; None if it has none."""
    if not (path := Path(path).expanduser()).is_file():
        return None
    ids: list[str] = []
    column = None
    with about(path.name):
        for table in _tables(path, **options):
            if column is None and (column := _id_column(table, noun)) is None:
                return None
            ids += [cell_text(cell) or "" for cell in column_of(table.rows, column)]
    return ids


def load_id_list(path: str | os.PathLike[str], noun: str) -> list[str]:
    """From a file that is given for its ids: a table's id column, or else one id a line."""
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"{path} is not a file; give one with the id of each {noun}, one a line")
    if (ids := load_ids(path, noun)) is not None:
        return ids
    return load_texts(path).texts if is_binary_table(File(path.name, path)) else [*filter(None, _lines(path))]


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
