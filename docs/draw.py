"""Draw the pictures of the README and the manual: all of them, or those whose functions are named.

It needs the datasets sms-spam, apple-twitter, conference-papers and sst2, and the extras `pretrained` and
`vectors`. The picture of a search comes from the command that its page shows.
"""

import sys
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

import ibplane
from ibplane.datasets import load_corpus, make_demo

IMAGES = Path(__file__).with_name("images")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PAPER = {"style": "paper", "font": "STIXGeneral"}  # the font that `ibplane plot` takes for this style


class FourGrams:
    """A user's scheme: a bit for each of the runs of four characters that best tell the classes apart."""

    name, sizes = "mine", (2, 4, 8, 16, 32, 64, 128, 256)

    def fit(self, texts: list[str], labels: np.ndarray) -> None:
        self.counter = CountVectorizer(analyzer="char_wb", ngram_range=(4, 4), binary=True, min_df=3)
        self.order = np.argsort(-chi2(self.counter.fit_transform(texts), labels)[0], kind="stable")

    def encode(self, texts: list[str], size: int) -> np.ndarray:
        return self.counter.transform(texts)[:, self.order[:size]].toarray()


def sms_spam() -> Figure:
    result = ibplane.compare(load_corpus("sms-spam"), schemes="lzw-dpm")
    ipar = result.planes["held-out"].schemes["lzw-dpm"].ipar
    title = f"sms-spam: IPAR = Region I / Region II = {ipar:.2f}"
    return ibplane.plot_plane(result, title=title, width=4.6, font_size=9, xlim=(0, 40), **PAPER)


def paper_style() -> Figure:
    names = {"mine": "Ours", "words-chi2": r"$\chi^2$ words", "lzw-greedy": "LZW", "hashing": "Hashing"}
    schemes = [FourGrams(), "words-chi2", "lzw-greedy", "hashing"]
    corpora = [load_corpus(name) for name in ("sms-spam", "apple-twitter", "conference-papers")]
    results = [ibplane.compare(corpus, schemes=schemes, rng=seed) for corpus in corpora for seed in range(3)]
    return ibplane.plot_plane(results, names=names, math=True, width=4.75, **PAPER)


def tutorial() -> Figure:
    messages = replace(make_demo(2000), name="messages", true_information=None)  # as its file is read
    return ibplane.plot_plane(ibplane.compare(messages, schemes=["words-chi2", "lzw-greedy", "hashing"]))


def reading_a_plane() -> Figure:
    return ibplane.plot_plane(ibplane.analyze(make_demo()))


def real_and_shuffled() -> Figure:
    real = load_corpus("sst2")
    labels = np.random.default_rng(0).permutation(real.labels).tolist()
    figure, rows = plt.subplots(2, 2, figsize=(7, 7.8), layout="constrained")
    for corpus, axes in zip((real, replace(real, name="sst2 shuffled", labels=labels)), rows, strict=True):
        ibplane.plot_plane(ibplane.analyze(corpus, schemes="lzw-dpm"), ax=axes)
    return figure


def embeddings() -> Figure:
    schemes = ["pca", "pq", "sign", "scalar", "prefix", "faiss:PCA64,SQ4"]
    result = ibplane.compare(load_corpus("sst2"), schemes=schemes, embed=MODEL)
    return ibplane.plot_plane(result, x="stored-bytes", ylim=(0, 0.6))


def layers() -> Figure:
    from transformers import AutoModel, AutoTokenizer

    corpus = load_corpus("sst2", sample=2000)
    batch = AutoTokenizer.from_pretrained(MODEL)(corpus.texts, padding=True, return_tensors="pt")
    blocks = [f"encoder.layer.{depth}" for depth in range(6)]
    model = AutoModel.from_pretrained(MODEL)
    activity = ibplane.record_layers(model, batch, blocks, pool="mean", batch_size=64)
    return ibplane.plot_plane(ibplane.analyze_layers([(0, activity)], corpus.labels))


for draw in sms_spam, paper_style, tutorial, reading_a_plane, real_and_shuffled, embeddings, layers:
    if draw.__name__ in sys.argv or len(sys.argv) == 1:
        draw().savefig(IMAGES / f"{draw.__name__.replace('_', '-')}.png", dpi=160)
