"""Whether a user gets what `ibplane compare` promises, through the real commands.

python -m benchmarks.shipping [DATASET ...]

`compare` sees 70% of the distinct rows. Each recommendation is fitted on those, and predicts the others.
clinc150.csv.gz, raw/adult.csv.gz and raw/housing.csv.gz are read from $IBPLANE_DATA.
"""

import io
import math
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from benchmarks._common import DATASETS, print_table
from ibplane import load_result
from ibplane._text import embed
from ibplane.cli import main
from ibplane.datasets import load_corpus

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_NAMES = (*DATASETS, "clinc150", "digits", "adult", "housing")
_TOLERANCE = 0.02
_HEADER = ("Data", "Need", "Scheme, size", "Promised", "Got", "Interval", "Bytes promised", "Written", "Kept")


def labelled_rows(name: str) -> pd.DataFrame:
    """The samples' columns, and `label`."""
    if name in DATASETS:
        corpus = load_corpus(name)
        return pd.DataFrame({"text": corpus.texts, "label": corpus.labels})
    if name == "digits":
        X, y = load_digits(return_X_y=True)
        return pd.DataFrame(X).add_prefix("e").assign(label=y)
    folder = Path(os.environ["IBPLANE_DATA"])
    if name == "clinc150":
        table = pd.read_csv(folder / "clinc150.csv.gz", keep_default_na=False)
        vectors = embed(table["text"].tolist(), _MODEL).vectors
        return pd.DataFrame(vectors).add_prefix("e").assign(label=table["label"])
    table = pd.read_csv(folder / "raw" / f"{name}.csv.gz")
    if name == "adult":
        label = table.pop("income-per-year")
    else:
        label = pd.qcut(table.pop("median_house_value"), 4, ["lowest", "low", "high", "highest"])
    return table.assign(label=label)


class CommandError(Exception):
    """What a command that failed printed."""


def command(*arguments: object) -> None:
    """In this process, since most of these commands take less time than Python needs to start."""
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(errors := io.StringIO()):
            main([*map(str, arguments), "--quiet"])
    except SystemExit as stop:
        if stop.code:
            raise CommandError(errors.getvalue()) from None


def shipped(name: str, folder: Path) -> Iterator[list[str]]:
    rows = labelled_rows(name).astype({"label": str})
    rows = rows.drop_duplicates(rows.columns.drop("label")).sample(frac=1, random_state=0)
    n_known = round(0.7 * len(rows))
    known, new, model = folder / "known.parquet", folder / "new.parquet", folder / "model.ibp"
    rows[:n_known].to_parquet(known, index=False)
    rows[n_known:].drop(columns="label").to_parquet(new, index=False)
    truth = rows["label"][n_known:].to_numpy()

    command("compare", known, "--label-column", "label", "--out", folder / "result")
    result = load_result(folder / "result" / "result.json")
    needs: dict[object, list[str]] = {}
    for need, choice in result.recommend().items():
        needs.setdefault(choice, []).append(need)
    for choice, own in needs.items():
        scheme = "--scheme", choice.scheme, "--size", choice.size
        command("fit", known, "--label-column", "label", *scheme, "--out", model)
        command("encode", model, new, "--packed", "--out", packed := folder / "codes.bin")
        predictions = []
        for given in (new, packed):
            command("predict", model, given, "--out", folder / "predictions.csv")
            predictions.append(pd.read_csv(folder / "predictions.csv", dtype=str, keep_default_na=False))
        alike = predictions[0]["prediction"].equals(predictions[1]["prediction"])
        promised, got = choice.accuracy, np.mean(predictions[0]["prediction"] == truth)
        # The 95% interval of the difference between two shares, each of its own rows.
        scored = result.planes["held-out"].documents
        interval = 1.96 * math.sqrt(promised * (1 - promised) * (1 / scored + 1 / len(truth)))
        n_bytes, written = math.ceil(choice.stored_bits / 8), packed.stat().st_size / len(truth)
        near = abs(got - promised) <= max(_TOLERANCE, interval)
        kept = "yes" if near else "no, higher" if got > promised else "no, LOWER"
        shares = f"{promised:.1%}", f"{got:.1%}", f"±{100 * interval:.1f}"
        sizes = str(n_bytes), f"{written:g}"
        yield [
            name,
            ", ".join(own),
            f"{choice.scheme}, {choice.size}",
            *shares,
            *sizes,
            kept if written == n_bytes and alike else "no, WRONG BYTES",
        ]


def every_row(names: list[str]) -> Iterator[list[str]]:
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            yield from shipped(name, Path(folder))


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(_NAMES):
        sys.exit(__doc__)
    print_table(
        "Accuracy and size: as promised, and as shipped", _HEADER, every_row(sys.argv[1:] or [*_NAMES])
    )
