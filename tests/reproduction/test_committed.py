"""The set in figures/ is what its measurements give; docs/reproduction.md has the command that renews it."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.special import entr

from ibplane.reproduction import _measurements, _printed
from ibplane.reproduction._claims import claims, tally
from ibplane.reproduction._figures import figures
from ibplane.reproduction._page import claims_page
from ibplane.reproduction._tables import tables

FIGURES = Path(__file__).parents[2] / "figures"


@pytest.fixture(scope="module")
def found():
    return _measurements.read_all(FIGURES)


def test_the_page_is_a_fresh_rendering_and_its_links_work(found):
    text = (FIGURES / "claims.md").read_text("utf-8")
    assert text == claims_page(found)
    links = re.findall(r"\]\(([^)#]+)\)", text)
    assert links
    assert all((FIGURES / link).is_file() for link in links)


def test_no_profanity_is_committed():
    written = [path for path in FIGURES.rglob("*") if path.suffix in (".json", ".md", ".csv", ".tex")]
    assert [path.name for path in written if re.search(r"(?i)fuc|shit|bitch", path.read_text("utf-8"))] == []


def test_the_tables_are_fresh_renderings(found):
    for stem, table in tables(found).items():
        for suffix, text in ("csv", table.to_csv()), ("md", table.to_markdown()), ("tex", table.to_latex()):
            assert (FIGURES / f"{stem}.{suffix}").read_text("utf-8") == text


def test_the_set_is_whole_and_small(found):
    assert {one.name for one in found} == {*_printed.DATASETS, *_printed.VARIANTS.values()}
    assert len({(one.key.seed, one.key.code) for one in found}) == 1
    assert not re.search("Not measured|not run|Not tried", claims_page(found))
    assert {path.stem for path in FIGURES.glob("*.png")} == figures(found).keys()
    assert sum(path.stat().st_size for path in FIGURES.rglob("*.*")) < 5e6


def test_the_figures_that_need_several_datasets_can_be_drawn(found):
    draw = figures(found)
    titles = [ax.get_title() for ax in draw["lzw-fig4-planes-paper"]().axes]
    assert titles == [
        f"({letter}) {name}" for letter, name in zip("abcdef", _printed.LZW_DATASETS, strict=True)
    ]
    printed = draw["lzw-ipar-and-accuracy"]().axes[0]
    assert {x for line in printed.lines for x in line.get_xdata()} == set(_printed.IPAR.values())


def test_fig_2_has_the_best_of_all_deterministic_codes(found):
    joint = next(one.joint for one in found if one.name == "apple-twitter")
    p = np.array(joint.counts) / np.sum(joint.counts)
    codes = [[0]]
    for _ in p[1:]:  # every partition of the rows
        codes = [[*code, t] for code in codes for t in range(max(code) + 2)]
    p_ty = np.einsum("cxt,xy->cty", np.eye(len(p))[codes], p)
    h_t = entr(p_ty.sum(axis=2)).sum(axis=1) / np.log(2)
    i_ty = h_t + (entr(p.sum(axis=0)).sum() - entr(p_ty).sum(axis=(1, 2))) / np.log(2)
    assert (i_ty <= np.interp(h_t, *joint.deterministic) + 1e-3).all()
    for x, y in zip(*joint.deterministic, strict=True):
        assert np.hypot(h_t - x, i_ty - y).min() < 1e-5
        assert joint.shift(x) > -1e-3


def test_the_manuals_summary_counts_the_pages_verdicts(found):
    sections = claims(found)
    summarised = {
        "LZW, accuracies": sections["Accuracy of the dictionary"],
        "LZW, IPAR of each dataset": sections["IPAR of each dataset"],
        "GenCo, accuracies": [row for row in sections["GenCo"] if row.subject == "accuracy"],
    }
    manual = (FIGURES.parent / "docs/reproduction.md").read_text("utf-8")
    for title, *counts in tally(summarised).rows:
        assert f"| {title} | {' | '.join(str(count).split()[0] for count in counts)} |" in manual
