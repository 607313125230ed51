"""`ibplane predict`: one prediction for each row, as CSV."""

import csv
import io
import json
import re
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane._files import inert, writing
from ibplane.cli._console import note, printable, write_out
from ibplane.cli._destination import check_file
from ibplane.cli._encode import in_blocks
from ibplane.cli._options import Jobs, Quiet
from ibplane.cli._reader import Reader, with_reader_options

if TYPE_CHECKING:
    from ibplane.classifiers import DictionaryClassifier, Explanation, GenCoClassifier

_ATOMS_SHOWN = 5
_MOST_CHANCES = 1 << 22  # texts times classes, at once


@with_reader_options
def predict(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A model that `ibplane train` saved.")],
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder or the name of a dataset.")],
    reader: Reader,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the atoms that decided each row: weights and positions.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here instead of to stdout.")] = None,
    jobs: Jobs = -1,
    quiet: Quiet = False,
) -> None:
    """Classify each row of DATA, and print CSV: row, prediction, probability, text."""
    from ibplane.classifiers import DictionaryClassifier, load_model

    if out:
        check_file(out, file, data, reader.test, reader.labels)
    model = load_model(file)
    if isinstance(model, DictionaryClassifier):
        model.set_params(n_jobs=jobs)
    batches = map(_texts, in_blocks(reader.batches(data, quiet), _MOST_CHANCES // len(model.classes_)))
    first, done = next(batches, list[str]()), 0  # read now, so that bad input writes nothing
    with ExitStack() as stack:
        write = stack.enter_context(writing(out)).write if out else write_out
        write(
            (
                ",".join(["row", "prediction", "probability", "text", *["explanation"] * explain]) + "\n"
            ).encode()
        )
        for texts in chain([first], batches):
            write(_lines(model, texts, done + 1, explain).encode())  # UTF-8 whatever the locale
            done += len(texts)
    if out:
        note(f"Wrote {done:,} predictions to {out}", quiet=quiet)


def _texts(samples: Any) -> list[str]:
    if (texts := samples.views().get("texts")) is None:
        raise ValueError(
            f"the data holds {samples.kind}, and this model reads texts; give a column of texts, "
            f"or code the {samples.kind} with `ibplane fit` and `ibplane encode`"
        )
    return list(texts)


def _lines(
    model: "DictionaryClassifier | GenCoClassifier", texts: list[str], first: int, explain: bool
) -> str:
    chances, labels = model.predict_proba(texts), [_inert(str(label)) for label in model.classes_]
    writer = csv.writer(table := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    rows = zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), texts, strict=True)
    for row, (best, chance, text) in enumerate(rows, start=first):
        reasons = [_reasons(model.explain(text))] if explain else []
        writer.writerow([row, labels[best], round(chance, 4), _inert(text), *reasons])
    return table.getvalue()


def _inert(text: str) -> str:
    """The text on one line, which neither a terminal nor a spreadsheet will run."""
    return inert(printable(re.sub(r"\r\n|[\t\r\n\x85\u2028\u2029]", " ", text)))


def _reasons(explanation: "Explanation") -> str:
    """The atoms of most weight, for the label or against it, as JSON."""
    strongest = sorted(explanation.evidence, key=lambda part: -abs(part.weight))[:_ATOMS_SHOWN]
    parts = [part._asdict() | {"weight": round(part.weight, 3)} for part in strongest]
    text = json.dumps(parts, ensure_ascii=False)
    return re.sub(r"[;\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)
