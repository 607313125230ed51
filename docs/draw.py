"""Draw the pictures of the README and the manual. It needs the datasets sms-spam and sst2."""

from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import ibplane
from ibplane.datasets import load_corpus, make_demo

IMAGES = Path(__file__).with_name("images")

compared = ibplane.analyze(load_corpus("sms-spam"), schemes="all", protocol="held-out")
recommended = list(dict.fromkeys(best.scheme for best in compared.recommend().values()))
ibplane.plot_plane(compared, schemes=recommended).savefig(IMAGES / "sms-spam.png", dpi=130)

messages = replace(make_demo(2000), name="messages", true_information=None)  # as the tutorial's file is read
compared = ibplane.analyze(messages, schemes=["words-chi2", "lzw-greedy", "hashing"], protocol="held-out")
ibplane.plot_plane(compared).savefig(IMAGES / "tutorial.png", dpi=130)

ibplane.plot_plane(ibplane.analyze(make_demo())).savefig(IMAGES / "reading-a-plane.png", dpi=150)

real = load_corpus("sst2")
shuffled = replace(
    real, name="sst2 shuffled", labels=np.random.default_rng(0).permutation(real.labels).tolist()
)
figure, rows = plt.subplots(2, 2, figsize=(7, 7.4), layout="constrained")
for corpus, axes in zip((real, shuffled), rows, strict=True):
    ibplane.plot_plane(ibplane.analyze(corpus, schemes="lzw-dpm"), ax=axes)
figure.savefig(IMAGES / "real-and-shuffled.png", dpi=150)
