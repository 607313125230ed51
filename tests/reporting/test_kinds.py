"""A new kind of result needs a class and a presenter, and no change to a renderer."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

import ibplane
from ibplane.analysis.results._file import Saved
from ibplane.reporting import Table, summary, write_outputs
from ibplane.reporting._page import Command, Page, Plot, Section, present
from ibplane.reporting.figures._chart import Chart, Series

TESTS = Path(__file__).parents[1]
STORED = sorted(path for path in TESTS.rglob("*.json") if '"unit": "bits"' in path.read_text("utf-8")[:80])


@dataclass(frozen=True, repr=False)
class Tosses(Saved):
    kind = "tosses"

    heads: list[int]
    settings: dict[str, int] = field(default_factory=dict)


@present.register
def tosses_page(result: Tosses):
    def chart(axis):
        x, y = np.arange(1.0, len(result.heads) + 1), np.array(result.heads, float)
        coin = Series(name="coin", x=x, y=y, readings=list(map(str, result.heads)))
        return Chart(dataset="", subject="tosses", x_label="Round", log=False, series=[coin], guides=[])

    table = Table(["round", "heads"], list(enumerate(result.heads, 1)))
    return Page(
        title="A <coin>",
        read=f"{len(result.heads)} rounds",
        answer=[f"It fell heads {sum(result.heads)} times.", Command("To toss again:", "toss --again")],
        evidence=[table],
        plots=[Plot(name="tosses", chart=chart)],
        details=[Section("Method", ["By thumb."])],
        files={"heads.csv": table.to_csv, "heads.tex": table.to_latex},
    )


def test_a_toy_kind_is_saved_printed_drawn_and_reported(tmp_path):
    write_outputs(Tosses([3, 4]), tmp_path)
    result = ibplane.load_result(tmp_path / "result.json")
    assert result == Tosses([3, 4])
    report = (tmp_path / "report.html").read_text("utf-8")
    for shown in str(result), summary(result), result._repr_html_(), report:
        assert "It fell heads 7 times." in shown
        assert "toss --again" in shown
    assert ["By thumb." in shown for shown in (str(result), summary(result), report)] == [False, True, True]
    assert "A &lt;coin&gt;" in report
    assert (tmp_path / "heads.csv").read_text() == "round,heads\n1,3\n2,4\n"
    assert r"2 & 4 \\" in (tmp_path / "heads.tex").read_text()
    assert b"Round" in (tmp_path / "plane.svg").read_bytes()


@pytest.mark.parametrize("stored", STORED, ids=lambda path: str(path.relative_to(TESTS)))
def test_every_stored_result_of_every_release_opens_and_draws(stored):
    result = ibplane.load_result(stored)
    assert len(str(result).splitlines()) <= 40
    assert all(ax.lines for ax in ibplane.plot_plane(result).axes[:1])
