"""report.html as headless Chromium shows it, used as a reader would."""

import csv
import io
import itertools
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from ibplane import load_result
from ibplane._files import inert
from ibplane.reporting import write_outputs, write_overview
from tests.reporting.results import (
    AWKWARD,
    awkward_result,
    decided_result,
    layer_result,
    undefined_result,
)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")]

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SEARCH = Path(__file__).parents[2] / "analysis" / "search" / "search-format-2.json"
TEN = [*(f"scheme-{letter}" for letter in "abcdefghi"), "lzw-greedy"]  # the best is last
BEST_AT_4 = (
    "lzw-greedy, 4 atoms\ncomplexity 8.000 bits, relevance 0.500 bits\naccuracy 80.0%, stored in 2 bytes"
)


def _seeds(to):
    first = decided_result(TEN, data_arguments=["my.csv"])
    write_overview([replace(first, settings={**first.settings, "seed": seed}) for seed in range(3)], to)


WRITERS = {
    "comparison": lambda to: write_outputs(decided_result(TEN, data_arguments=["my.csv"]), to),
    "awkward": lambda to: write_outputs(awkward_result(), to, quote_rows=True),
    "seeds": _seeds,
    "layers": lambda to: write_outputs(layer_result("kde", complexity_low=np.ones((2, 3))), to),
    "search": lambda to: write_outputs(load_result(SEARCH), to),
    "overview": lambda to: write_overview([decided_result(TEN), undefined_result()], to),
}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    return tmp_path_factory.mktemp("reports")


@pytest.fixture
def opened(browser, reports):
    """Opens a report offline, and fails the test if the page loads anything else or reports an error."""
    pages, events = [], []

    def open_report(name, width=1280, **options):
        if not (file := reports / name / "report.html").exists():
            WRITERS[name](file.parent)
        page = browser.new_page(offline=True, viewport={"width": width, "height": 800}, **options)
        page.set_default_timeout(20_000)
        for event in "request", "console", "pageerror":
            page.on(event, lambda what: events.append(str(getattr(what, "url", what))))
        page.goto(file.as_uri())
        pages.append(page)
        return page

    yield open_report
    assert [event for event in events if not event.startswith("data:")] == [page.url for page in pages]
    for page in pages:
        page.close()


def marker(page, start):
    return page.locator(f".point[aria-label^='{start}']").first


def centre(point):
    point.evaluate("point => point.scrollIntoView({block: 'center'})")
    return point.evaluate("point => [point.getScreenCTM().e, point.getScreenCTM().f]")


def opacities(page):
    pairs = "all => all.map(one => [one.dataset.name, +one.getAttribute('opacity')])"
    return dict(page.locator(".explorer").first.locator(".series").evaluate_all(pairs))


def table(page, name):
    return page.locator(f".table[data-name='{name}']").first


def column(block, number):
    return block.locator(f"td:nth-child({number})").all_inner_texts()


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.suggested_filename, download.value.path().read_text("utf-8")


@pytest.mark.parametrize("report", WRITERS)
def test_the_answer_and_its_chart_are_on_the_first_screen_of_a_laptop(opened, report):
    page = opened(report)
    answer, chart = (page.locator(part).first.bounding_box() for part in (".answer", ".plot svg, .still img"))
    assert min(chart["width"], chart["height"]) >= 350
    for box in answer, chart:
        assert box["y"] + box["height"] <= 800
        assert box["x"] + box["width"] <= 1280


def test_a_comparison_opens_with_the_decision_and_its_terms_are_a_click_away(opened):
    page = opened("comparison")
    answer = page.get_by_role("region", name="Answer")
    assert answer.inner_text().startswith(
        "Use lzw-greedy at size 4: accuracy 80.0%. Each sample then takes 2"
    )
    assert "ibplane fit my.csv --scheme" in answer.inner_text()
    assert "Region II" not in answer.inner_text()
    answer.get_by_text("What the terms mean").click()
    assert "Region II" in answer.inner_text()
    assert {name for name, opacity in opacities(page).items() if opacity == 1} == {
        "lzw-greedy",
        "scheme-i",
        "scheme-a",
    }
    assert column(table(page, "doubtful-labels"), 1) == ["5", "9", "2"]


def test_schemes_are_hidden_shown_alone_and_pinned(opened):
    page = opened("comparison")
    page.get_by_label("Show scheme-b").uncheck()
    assert set(opacities(page)) == set(TEN) - {"scheme-b"}
    assert page.locator(".region").count() == 0
    page.get_by_label("Only scheme-c").click()
    assert opacities(page) == {"scheme-c": 1}
    assert page.locator(".region").count() == 2
    page.get_by_text("Show all").click()
    page.get_by_text("Fade none").click()
    assert opacities(page) == dict.fromkeys(TEN, 1)
    page.mouse.click(*centre(marker(page, "scheme-d, 8")))
    assert [name for name, opacity in opacities(page).items() if opacity == 1] == ["scheme-d"]
    assert page.get_by_label("Pin scheme-d").get_attribute("aria-pressed") == "true"


def test_the_point_meant_is_the_point_read(opened):
    page = opened("comparison")
    assert not page.is_visible("#tip")
    page.get_by_text("Fade none").click()
    for name in TEN:  # these markers are about 7 pixels apart
        x, y = centre(marker(page, f"{name}, 2"))
        page.mouse.move(x + 1, y - 1)
        assert page.locator("#tip div").count() == 1
        assert page.inner_text("#tip").startswith(f"{name}, 2 atoms")
    page.mouse.move(0, 0)  # the tip would cover the marker
    x, y = centre(marker(page, "scheme-a, 4"))
    pixel = Image.open(io.BytesIO(page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})))
    assert pixel.getpixel((0, 0))[:3] == pytest.approx((0x00, 0x72, 0xB2), abs=30)
    page.get_by_label("Only lzw-greedy").click()
    page.mouse.move(*centre(marker(page, "lzw-greedy, 4")))
    assert page.inner_text("#tip").startswith(BEST_AT_4)


def test_pinned_schemes_keep_the_pointer_and_the_arrow_keys_until_the_pins_are_cleared(opened):
    page = opened("comparison")
    before = opacities(page)
    for name in "scheme-c", "scheme-g":
        page.get_by_label(f"Pin {name}").click()
    page.mouse.move(*centre(marker(page, "scheme-d, 2")))
    assert page.inner_text("#tip").startswith("scheme-c, 2")
    page.get_by_text("Save SVG").focus()
    for key, name in ("Tab", "scheme-g"), ("ArrowDown", "scheme-c"), ("ArrowDown", "scheme-c"):
        page.keyboard.press(key)
        assert page.inner_text("#tip").startswith(name)
    page.get_by_role("button", name="Clear pins").click()
    assert opacities(page) == before


def test_each_point_of_a_search_gives_its_command(opened):
    page = opened("search")
    commands = set()
    for point in page.locator(".explorer").first.locator(".point").all():
        point.evaluate("one => (one.setAttribute('tabindex', 0), one.focus())")
        page.keyboard.press("Enter")
        commands.add(page.inner_text(".point-command"))
    assert len(commands) == sum(len(curve.sizes) for curve in load_result(SEARCH).schemes.values())


def test_markers_that_hide_each_other_are_read_together(opened):
    page = opened("awkward")
    page.mouse.move(*centre(page.locator(".explorer").last.locator(".point").first))
    assert page.locator("#tip div").count() == len(AWKWARD)


def test_the_axis_can_be_linear_or_by_stored_size(opened):
    page = opened("comparison")

    def spacing():
        a, b, c = (centre(marker(page, f"lzw-greedy, {size}"))[0] for size in (2, 4, 8))
        return (c - b) / (b - a)

    assert spacing() == pytest.approx(1 / 2, abs=0.01)  # at 2, 8 and 16 bits
    assert "areas are scored on a linear one" in page.inner_text("figcaption")
    page.get_by_label("Scale").select_option("linear")
    assert spacing() == pytest.approx(8 / 6, abs=0.01)
    page.get_by_label("Axis").select_option("Stored bytes of one code")
    assert spacing() == pytest.approx(6, abs=0.01)  # at 1, 2 and 8 bytes


def test_a_table_sorts_by_any_column_and_is_saved_in_that_order(opened):
    page = opened("comparison")
    ranking, costs = table(page, "ranking"), table(page, "costs")
    assert column(ranking, 2) == TEN[::-1]
    ranking.get_by_role("button", name="attained").click()
    assert column(ranking, 2) == TEN
    assert column(ranking, 9)[:2] == ["", "beats"]
    name, text = saved(page, ranking.get_by_text("Save CSV"))
    rows = list(csv.DictReader(text.splitlines()))
    assert (name, [row["scheme"] for row in rows], rows[-1]["IPAR"]) == (
        "toy-ranking.csv",
        TEN,
        "0.521",
    )
    name, text = saved(page, ranking.get_by_text("Save LaTeX"))
    assert (name, re.findall(r"^\d+ & (\S+)", text, re.MULTILINE)[:10]) == ("toy-ranking.tex", TEN)
    for order in TEN, TEN[::-1]:  # 900 B comes before 9 kB
        costs.get_by_role("button", name="encoder").click()
        assert column(costs, 1) == order


@pytest.mark.parametrize("report", ["overview", "layers"])
def test_every_table_is_saved_as_it_is_shown_under_a_name_of_its_own(opened, report):
    page = opened(report)
    page.evaluate("() => void (download = (...file) => (window.files ??= []).push(file))")
    shown = page.locator(".table").evaluate_all(
        """all => all.map((block) => {
            block.querySelector("th:last-child button").click();
            for (const save of block.querySelectorAll(".controls button")) save.click();
            const rows = [...block.querySelector("table").rows];
            return rows.map((row) => [...row.cells].map((cell) => cell.textContent));
        })"""
    )
    files = page.evaluate("files")
    assert len({name for name, _, _ in files}) == len(files) == 2 * len(shown) > 0
    for cells, (_, _, as_csv), (_, _, as_latex) in zip(shown, files[::2], files[1::2], strict=True):
        assert list(csv.reader(io.StringIO(as_csv))) == [list(map(inert, row)) for row in cells]
        assert len(re.findall(r" \\\\$", as_latex, re.MULTILINE)) == len(cells)


def test_the_first_pin_replaces_the_leading_schemes(opened):
    page = opened("comparison")
    for name in "scheme-c", "scheme-d":
        page.get_by_label(f"Pin {name}").click()
    assert {name for name, opacity in opacities(page).items() if opacity == 1} == {"scheme-c", "scheme-d"}


def test_on_a_phone_a_tap_reads_its_own_marker_and_names_stay_in_sight(opened):
    page = opened("comparison", width=390, has_touch=True, is_mobile=True)
    page.get_by_text("Fade none").tap()
    for name in TEN:
        x, y = centre(marker(page, f"{name}, 2"))
        page.touchscreen.tap(x + 3, y)
        assert page.inner_text("#tip").startswith(f"{name}, 2 atoms")
    ranking = table(page, "ranking")
    assert ranking.locator(".scroll").evaluate("one => (one.scrollLeft = 9999, one.scrollLeft)") > 100
    box = ranking.locator("td:nth-child(2)").first.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 390


def test_the_figure_is_saved_as_it_is_shown(opened):
    page = opened("awkward")
    page.get_by_label("Show _x").first.uncheck()
    name, text = saved(page, page.get_by_text("Save SVG").first)
    picture = ElementTree.fromstring(text)
    words = "".join(picture.itertext())
    assert (name, picture.tag) == ("a-b-held-out-by-complexity.svg", "{http://www.w3.org/2000/svg}svg")
    assert sum(one.get("class") == "point" for one in picture.iter()) == 4 * 3
    assert all(part in words for part in ["$a$ <b>&", AWKWARD[0], "n-grams, 0.800 bits", "on a linear one"])
    assert "_x" not in words


def test_a_phone_shows_a_readable_plot_and_the_whole_decision(opened):
    page = opened("comparison", width=390, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".answer").evaluate("one => one.scrollWidth <= one.clientWidth")
    assert page.locator(".plot svg").bounding_box()["width"] > 350
    ticks = [one.bounding_box() for one in page.locator(".x-tick").all()]
    assert min(box["height"] for box in ticks) >= 12
    assert all(a["x"] + a["width"] < b["x"] for a, b in itertools.pairwise(ticks))
    page.touchscreen.tap(*centre(marker(page, "lzw-greedy, 4")))
    assert page.inner_text("#tip").startswith(BEST_AT_4)
    tip = page.locator("#tip").bounding_box()
    assert 0 <= tip["x"] <= 390 - tip["width"]


def test_the_keyboard_alone_reaches_every_point_and_control(opened):
    page = opened("comparison")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    page.get_by_text("Fade none").press("Enter")
    press("Tab", "Tab")
    readings = set()
    for _ in TEN:
        for key in "Home", "ArrowRight", "ArrowRight":
            press(key)
            readings.add(page.inner_text("#tip").split("\n")[0])
        press("ArrowDown")
    assert readings == {f"{name}, {size} atoms" for name in TEN for size in (2, 4, 8)}
    press("ArrowUp", "Enter")
    assert [name for name, opacity in opacities(page).items() if opacity == 1] == ["scheme-b"]
    assert page.inner_text("#tip").startswith("scheme-b, 8")
    press("Escape")
    assert not page.is_visible("#tip")
    press("Tab", "Space")
    assert "lzw-greedy" not in opacities(page)
    table(page, "ranking").get_by_role("button", name="scheme").press("Enter")
    assert column(table(page, "ranking"), 2) == sorted(TEN)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
@pytest.mark.parametrize(
    ("name", "last"),
    [("comparison", "vs next"), ("comparison", "bits (log above 1)"), ("overview", "undefined")],
)
def test_printing_cuts_no_table(opened, name, last):
    page = opened(name)
    pdf = page.pdf(format="A4", margin=dict.fromkeys(["left", "right"], "1cm"))
    text = subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, capture_output=True, check=True).stdout
    words = " ".join(text.decode().split())
    assert last in words
    assert "Save" not in words
    page.set_viewport_size({"width": 718, "height": 900})  # A4 within those margins
    page.emulate_media(media="print")
    page.wait_for_function(
        "() => [...document.querySelectorAll('table')].every(one => one.getBoundingClientRect().right <= 718)"
    )


def test_the_users_text_stays_text(opened):
    page = opened("awkward")
    result, text = awkward_result(), page.inner_text("main")
    assert page.evaluate("[window.hit, document.images.length]") == [None, 0]
    for expected in ["$a$ <b>&", "垃圾", *result.warnings, *result.failures, "{{ 7 * 7 }}", result.command]:
        assert expected in text
    atoms = page.locator("details dd", has_text="␣to␣").first.text_content()
    assert atoms.split(" · ") == [*AWKWARD, "␣to␣", r"a\nb", r"\ud800"]
    assert column(table(page, "ranking"), 2) == AWKWARD[::-1]
    assert "'=1+1" in saved(page, table(page, "ranking").get_by_text("Save CSV"))[1]


def test_without_scripts_the_figure_and_tables_remain(opened):
    page = opened("comparison", java_script_enabled=False)
    assert page.locator(".explorer img").bounding_box()["height"] > 300
    assert column(table(page, "ranking"), 2) == TEN[::-1]


def test_the_slider_moves_the_layers_through_their_steps(opened):
    page = opened("layers")
    current = page.locator(".series[data-name='$narrow$'] [aria-current]")
    assert current.get_attribute("aria-label").startswith("$narrow$, step 1,000\nI(X;T) 1.000 to 2.000 bits")
    last = centre(current)
    page.get_by_role("slider").press("ArrowLeft")
    assert page.inner_text(".slider") == "Step 10"
    assert page.locator(".score").all_inner_texts() == ["9.50, 0.800", "5.00, 0.500"]
    assert centre(current)[0] > last[0]
    assert "Step" in saved(page, page.get_by_text("Save SVG"))[1]
