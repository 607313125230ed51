import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def no_pictures(monkeypatch):
    """Figures are slow to render, and most tests of a folder do not look at them."""
    blank = dict.fromkeys(["png", "pdf", "svg"], b"a figure")
    monkeypatch.setattr("ibplane.reporting._outputs._pictures", lambda *_: blank)
