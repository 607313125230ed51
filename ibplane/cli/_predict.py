"""`ibplane predict`: one prediction for each row, as CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane._files import inert, is_archive_of, writing
from ibplane.cli._console import note, printable, warn, write_out
from ibplane.cli._destination import check_file
from ibplane.cli._encode import MovedModel, move_model, samples_for
from ibplane.cli._options import Data, Jobs, Quiet
from ibplane.cli._packed import is_packed, packed_blocks
from ibplane.cli._reader import Reader, with_model_options

if TYPE_CHECKING:
    from ibplane.classifiers import Explanation

_ATOMS_SHOWN = 5
_NOT_WRITTEN = (".xlsx", ".xls", ".parquet", ".feather", ".json", ".npy", ".npz", ".gz", ".zip")
_MOST_CHANCES = 1 << 22  # rows times classes, at once


@with_model_options
def predict(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="What `ibplane fit` or `ibplane train` saved.")
    ],
    data: Data,
    reader: Reader,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the atoms that decided each row: weights and positions.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write here instead of to stdout. A .jsonl file keeps every text exact."
        ),
    ] = None,
    packed: Annotated[
        bool, typer.Option("--packed", help="DATA is what `ibplane encode --packed` wrote.")
    ] = False,
    embed: MovedModel = None,
    jobs: Jobs = -1,
    quiet: Quiet = False,
) -> None:
    """Predict each row of DATA, and print CSV: row, prediction, a class's probability, and any text."""
    if out and out.suffix.lower() in _NOT_WRITTEN:
        raise ValueError(f"predictions cannot be written as {out.suffix}; give --out a .csv or .jsonl file")
    if out:
        check_file(out, file, data, reader.test)
    model = _load(file, jobs)
    move_model(model, embed, file)
    encoder, most = getattr(model, "encoder_", None), _MOST_CHANCES // len(model.classes_)
    if explain and encoder:
        raise ValueError("--explain is for the classifiers of `ibplane train`; leave it out, or train one")
    if packed and not encoder:
        raise ValueError(f"{file} reads texts, not packed codes; give the file that packed them")
    if encoder and (packed or is_packed(data, encoder, quiet)):
        blocks = (
            _outcomes(model, model.predict_proba_packed(one)) for one in packed_blocks(data, encoder, most)
        )
    else:
        blocks = (_of_samples(model, one, explain) for one in samples_for(encoder, data, reader, quiet, most))

    # The first block is read now, so that bad input writes nothing.
    no_rows: dict[str, list[Any]] = {name: [] for name in ("prediction", "probability", "text")}
    first, done = next(blocks, no_rows | ({"explanation": []} if explain else {})), 0
    exact = out is not None and out.suffix.lower() == ".jsonl"
    changed = [] if exact else [name for name in map(str, model.classes_) if _inert(name) != name]
    if changed and "probability" in first:
        warn(
            f"the class {changed[0]!r} is written as {_inert(changed[0])!r}, so that no spreadsheet runs it; "
            "for the exact names, give --out a file that ends in .jsonl"
        )
    with ExitStack() as stack:
        write = stack.enter_context(writing(out)).write if out else write_out
        write(b"" if exact else (",".join(["row", *first]) + "\n").encode())
        for columns in chain([first], blocks):
            rows = zip(count(done + 1), *columns.values())
            write((_json_lines(["row", *columns], rows) if exact else _csv_lines(rows)).encode())
            done += len(columns["prediction"])
    if out:
        note(f"Wrote {done:,} predictions to {out}", quiet=quiet)


def _load(file: Path, jobs: int) -> Any:
    """A `Predictor` or a classifier."""
    from ibplane.classifiers import DictionaryClassifier, load_model
    from ibplane.schemes import Predictor

    if is_archive_of(file, "encoder"):
        return Predictor.load(file)
    model = load_model(file)
    return model.set_params(n_jobs=jobs) if isinstance(model, DictionaryClassifier) else model


def _outcomes(model: Any, chances: Any) -> dict[str, list[Any]]:
    if getattr(model, "target", None) == "number":
        return {"prediction": [float(f"{value:.7g}") for value in model._target.predict(chances)]}
    labels = list(map(str, model.classes_))
    return {
        "prediction": [labels[best] for best in chances.argmax(axis=1).tolist()],
        "probability": [round(chance, 4) for chance in chances.max(axis=1).tolist()],
    }


def _of_samples(model: Any, samples: Any, explain: bool) -> dict[str, list[Any]]:
    texts = samples if samples.kind == "texts" else None
    if texts is None and not hasattr(model, "encoder_"):
        raise ValueError(
            f"the data holds {samples.kind}, and this model reads texts; give a column of texts, "
            f"or make a model of the {samples.kind} with `ibplane fit`"
        )
    columns = _outcomes(model, model.predict_proba(samples))
    if texts is not None:
        columns["text"] = list(texts)
    if explain:
        columns["explanation"] = [_reasons(model.explain(text)) for text in samples]
    return columns


def _csv_lines(rows: Iterable[tuple[Any, ...]]) -> str:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(value) for value in row] for row in rows)
    return table.getvalue()


def _json_lines(names: list[str], rows: Iterable[tuple[Any, ...]]) -> str:
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, list):  # an explanation, as JSON without what could end a cell or a line
        text = json.dumps(value, ensure_ascii=False)
        return re.sub(r"[;\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", text)
    return _inert(value) if isinstance(value, str) else value


def _inert(text: str) -> str:
    """The text on one line, which neither a terminal nor a spreadsheet will run."""
    return inert(printable(re.sub(r"\r\n|[\t\r\n\x85\u2028\u2029]", " ", text)))


def _reasons(explanation: "Explanation") -> list[dict[str, Any]]:
    """The atoms of most weight, for the label or against it."""
    strongest = sorted(explanation.evidence, key=lambda part: -abs(part.weight))[:_ATOMS_SHOWN]
    return [part._asdict() | {"weight": round(part.weight, 3)} for part in strongest]
