import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from ibplane import analyze
from ibplane.datasets import load_corpus
from ibplane.schemes import Encoder

pytestmark = pytest.mark.slow


def test_the_quantised_posterior_nears_the_boundary(real_data):
    result = analyze(load_corpus(real_data / "conference-papers.csv.gz"), None, "lzw-posterior", "held-out")
    assert result.planes["held-out"].schemes["lzw-posterior"].attained > 0.9


def test_the_notebook_shrinks_real_embeddings_and_its_encoder_can_be_saved(real_data, monkeypatch, tmp_path):
    pytest.importorskip("sentence_transformers")
    monkeypatch.setenv("IBPLANE_DATA", str(real_data))
    notebook, names = Path(__file__).parents[3] / "notebooks" / "5-how-small-can-my-embeddings-be.ipynb", {}
    for cell in json.loads(notebook.read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    plt.close("all")
    encoder, texts = names["model"].encoder_, names["X"][:50]
    assert encoder.stored_bits_ <= 384
    assert names["choice"].relevance > 0.9 * names["whole"].relevance
    encoder.save(tmp_path / "encoder")
    assert np.array_equal(Encoder.load(tmp_path / "encoder").transform(texts), encoder.transform(texts))
