"""A researcher's whole job: three commands, and their files in an article, unedited."""

import csv
import shutil
import subprocess

import pytest

from ibplane.datasets import make_demo

SCHEME = """
import numpy as np

class Length:
    name, sizes = "my_length", (2, 4, 8)

    def fit(self, texts, labels):
        self.lengths = [len(text) for text in texts]

    def encode(self, texts, size):
        edges = np.quantile(self.lengths, np.arange(1, size) / size)
        return np.digitize([len(text) for text in texts], edges)
"""
ARTICLE = r"""\documentclass[%s]{article}
\usepackage{graphicx}
\begin{document}
\begin{figure}\centering\includegraphics{plane}\caption{\protect\input{plane-caption.txt}}\end{figure}
\begin{table}\centering\input{ipar}\caption{IPAR}\end{table}
\end{document}
"""
DATASETS = ["sms-spam-like", "apple_twitter", "conference-papers"]


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext"
)
def test_the_figure_and_the_table_fit_an_article_of_one_column_and_of_two(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_scheme.py").write_text(SCHEME)
    for seed, name in enumerate(DATASETS):
        corpus = make_demo(200, rng=seed)
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)])
    schemes = [
        f"--scheme={name}" for name in ("own_scheme:Length", "words-chi2", "words-frequent", "hashing")
    ]
    files = [f"{name}.csv" for name in DATASETS]
    assert (
        cli("compare", *files, *schemes, "--seeds=3", "--sizes=2,8,32", "--folds=2", "--jobs=1").status == 0
    )
    names = ["--name", r"words-chi2=$\chi^2$ words", "--math"]
    assert cli("table", "results", *names, "--out", "ipar.tex").status == 0
    for columns, width in ("onecolumn", "4.75"), ("twocolumn", "3.15"):  # the lines are 4.77 and 3.17 inches
        assert (
            cli("plot", "results", *names, "--style=paper", "--width", width, "--out=plane.pdf").status == 0
        )
        (tmp_path / "paper.tex").write_text(ARTICLE % columns)
        latex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "paper.tex"]
        log = subprocess.run(latex, check=True, capture_output=True).stdout
        assert b"Overfull" not in log
        assert b"Float too large" not in log
        shown = subprocess.run(
            ["pdftotext", "paper.pdf", "-"], check=True, capture_output=True
        ).stdout.decode()
        assert [
            text for text in ("(a) sms-spam-like", "my_length", "3 seeds", "±") if text not in shown
        ] == []
