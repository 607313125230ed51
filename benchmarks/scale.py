"""Time and peak memory of `ibplane analyze`, both protocols, as generated corpora grow.

python -m benchmarks.scale [growth] [classes] [million]
"""

import csv
import tempfile
from pathlib import Path

from benchmarks._common import print_table, run_command, run_parts
from benchmarks.corpora import generate

_HEADER = ["Documents", "Characters each", "Classes", "Seconds", "Peak GB"]
SHORT = 38  # words in about 250 characters


def write_corpus(path: Path, documents: int, words: int, classes: int) -> float:
    """Write a generated corpus as CSV, and give the mean length of its texts."""
    corpus = generate(documents, [1 / classes] * classes, words=words)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)])
    return sum(map(len, corpus.texts)) / documents


def _row(documents: int, words: int, classes: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        length = write_corpus(path := Path(folder, "data.csv"), documents, words, classes)
        seconds, gigabytes = run_command("analyze", path, "--out", folder)
    return [f"{documents:,}", f"{length:,.0f}", f"{classes:,}", f"{seconds:.1f}", f"{gigabytes:.2f}"]


def growth() -> None:
    _row(200, SHORT, 4)  # compiles the kernels
    cases = (120_000, SHORT, 4), (12_000, SHORT, 100), (1000, 4000, 4)
    print_table("Growth", _HEADER, (_row(*case) for case in cases))


def classes() -> None:
    print_table("A thousand classes", _HEADER, [_row(8000, 8, 1000)])


def million() -> None:
    print_table("A million documents", _HEADER, [_row(1_000_000, SHORT, 4)])


if __name__ == "__main__":
    run_parts({"growth": growth, "classes": classes, "million": million}, __doc__)
